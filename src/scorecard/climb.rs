//! Moves single cuts and points, while that clearly raises the exact objective.

use super::profile::{Profile, keeping_spread};
use super::sample::Sample;
use super::segments::added;
use crate::data::Mass;
use crate::defaults::card::*;
use crate::error::Result;

/// The rows by one feature's group or fine bin, and then by the whole steps of the other features.
type Masses = Vec<Vec<Mass<f64>>>;

fn in_steps(value: f64) -> f64 {
    (value / CLIMB_STEP).round()
}

/// It draws nothing, so no seed changes its result.
pub(super) fn climb(sample: &Sample, profiles: &mut [Profile]) -> Result<()> {
    let steps = |it: &Profile| sample.read(it.position, &it.by_bin(|group| in_steps(group.value)));
    let add = |scores: &mut [f64], profile: &Profile, sign: f64| {
        scores.iter_mut().zip(steps(profile)).for_each(|(score, step)| *score += sign * step);
    };
    let mut scores = vec![0.0; sample.rows.len()];
    profiles.iter().for_each(|profile| add(&mut scores, profile, 1.0));
    let least_gain = sample.least_gain(&scores);
    keeping_spread(profiles, |profiles| {
        for _ in 0..CLIMB_PASSES {
            let mut has_moved = false;
            for profile in &mut *profiles {
                sample.problem.control.check()?;
                add(&mut scores, profile, -1.0);
                has_moved |= Slope::new(sample, profile, &scores).climb(profile, least_gain);
                add(&mut scores, profile, 1.0);
            }
            if !has_moved {
                break;
            }
        }
        Ok(())
    })
}

/// The objective as a function of one feature's groups and values.
struct Slope<'a> {
    sample: &'a Sample<'a>,
    by_group: Masses,
    /// Empty unless cuts may move.
    by_bin: Masses,
}

impl<'a> Slope<'a> {
    fn new(sample: &'a Sample<'a>, profile: &Profile, others: &[f64]) -> Self {
        let least = others.iter().copied().fold(f64::INFINITY, f64::min);
        let height = 1 + (others.iter().copied().fold(least, f64::max) - least) as usize;
        let (n_bins, group_of) = (
            if profile.has_free_cuts() { profile.masses.len() } else { 0 },
            profile.group_of_bins(),
        );
        let [mut by_group, mut by_bin] =
            [profile.groups.len(), n_bins].map(|count| vec![vec![[0.0; 2]; height]; count]);
        for ((bin, &(event, weight)), other) in
            sample.bins(profile.position).into_iter().zip(&sample.cases).zip(others)
        {
            for masses in [by_group.get_mut(group_of[bin as usize]), by_bin.get_mut(bin as usize)]
                .into_iter()
                .flatten()
            {
                masses[(other - least) as usize][usize::from(event)] += weight;
            }
        }
        Self { sample, by_group, by_bin }
    }

    fn merit(&self, profile: &Profile) -> f64 {
        let steps = Vec::from_iter(profile.groups.iter().map(|group| in_steps(group.value)));
        let least = steps.iter().copied().fold(f64::INFINITY, f64::min);
        let span = (steps.iter().copied().fold(least, f64::max) - least) as usize;
        let mut by_score = vec![[0.0; 2]; self.by_group[0].len() + span];
        for (masses, step) in self.by_group.iter().zip(steps) {
            let sums = by_score[(step - least) as usize..].iter_mut();
            sums.zip(masses).for_each(|(sum, &mass)| *sum = added(*sum, mass));
        }
        let rows = (0..).zip(by_score).flat_map(|(score, mass)| {
            [(false, f64::from(score), mass[0]), (true, f64::from(score), mass[1])]
        });
        self.sample.merit(rows)
    }

    /// Hands a fine bin from one searched group to its neighbour.
    fn hand_over(&mut self, profile: &mut Profile, from: usize, to: usize) {
        let bin = profile.hand_over(from, to);
        for (at, mass) in self.by_bin[bin].iter().enumerate() {
            self.by_group[to][at] = added(self.by_group[to][at], *mass);
            self.by_group[from][at] = added(self.by_group[from][at], mass.map(|it| -it));
        }
    }

    /// Tries each cut and each value once. Returns whether any has moved.
    fn climb(mut self, profile: &mut Profile, least_gain: f64) -> bool {
        let first = self.merit(profile);
        let mut merit = first;
        let cuts = if self.by_bin.is_empty() { 0..0 } else { 1..profile.n_searched() };
        for (from, to) in cuts.flat_map(|above| [(above, above - 1), (above - 1, above)]) {
            let (mut best, mut handed) = ((merit + least_gain, 0), 0);
            while handed < CLIMB_REACH
                && profile.groups[from].bins.len() > 1
                && profile.is_heavy(from)
            {
                self.hand_over(profile, from, to);
                handed += 1;
                if profile.is_heavy(from) && profile.is_in_order() {
                    let tried = self.merit(profile);
                    best = if tried > best.0 { (tried, handed) } else { best };
                }
            }
            (best.1..handed).for_each(|_| self.hand_over(profile, to, from));
            merit = if best.1 > 0 { best.0 } else { merit };
        }
        for at in 0..profile.groups.len() {
            let start = profile.groups[at].value;
            let mut best = (merit + least_gain, start);
            for steps in CLIMB_MOVES.into_iter().flat_map(|steps| [steps, -steps]) {
                profile.groups[at].value = start + steps * CLIMB_STEP;
                if profile.is_in_order() {
                    let tried = self.merit(profile);
                    best = if tried > best.0 { (tried, profile.groups[at].value) } else { best };
                }
            }
            profile.groups[at].value = best.1;
            merit = if best.1 != start { best.0 } else { merit };
        }
        merit > first
    }
}
