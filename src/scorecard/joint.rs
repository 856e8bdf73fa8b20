//! The features' effects together: a logistic fit, one feature at a time, in which each feature's
//! values stay in the order of its event rates.

use super::profile::{Group, Profile};
use super::sample::Sample;
use super::trend::never_falling;
use crate::data::Mass;
use crate::defaults::card::*;
use crate::error::Result;
use crate::logistic::intercept;

/// What is left to explain in a bin.
#[derive(Clone, Copy, Default)]
struct Residual {
    /// The expected events among its non-events, and the expected non-events among its events.
    surprise: Mass<f64>,
    curvature: f64,
}

#[derive(Clone)]
pub(super) struct Joint<'a> {
    pub sample: &'a Sample<'a>,
    pub profiles: Vec<Profile>,
    /// Each row's odds of the event. Multiplying them spares an `exp` for each row and step.
    odds: Vec<f64>,
}

impl<'a> Joint<'a> {
    /// From profiles whose values are all 0.
    pub fn new(sample: &'a Sample<'a>, profiles: Vec<Profile>) -> Self {
        let total = sample.problem.population.total;
        Self { sample, profiles, odds: vec![total[1] / total[0]; sample.rows.len()] }
    }

    fn residuals(&self, position: usize, n_bins: usize) -> Vec<Residual> {
        let (Sample { columns, rows, cases, .. }, mut sums) =
            (self.sample, vec![Residual::default(); n_bins]);
        columns[position].visit(
            rows,
            cases.iter().zip(&self.odds),
            |(&(event, weight), &odds), bin| {
                let (sum, safe) = (&mut sums[bin as usize], 1.0 / (1.0 + odds));
                let chances = [odds * safe, safe];
                sum.surprise[usize::from(event)] += weight * chances[usize::from(event)];
                sum.curvature += weight * chances[0] * safe;
            },
        );
        sums
    }

    /// Adds to each row's log-odds what its bin has.
    fn shift(&mut self, position: usize, by_bin: impl IntoIterator<Item = f64>) {
        let factors = Vec::from_iter(by_bin.into_iter().map(libm::exp));
        let multiply =
            |odds: &mut f64, bin: u32| *odds = (*odds * factors[bin as usize]).clamp(1e-300, 1e300);
        self.sample.columns[position].visit(&self.sample.rows, &mut self.odds, multiply);
    }

    /// Each group's slope and curvature of the log-likelihood, with a ridge that undoes its luck.
    fn slopes(&self, profile: &Profile) -> Vec<(f64, f64)> {
        let residuals = self.residuals(profile.position, profile.masses.len());
        let of_group = |group: &Group| {
            let bins = group.bins.iter().map(|&bin| residuals[bin]);
            bins.fold((0.0, 0.0), |sum, it| {
                (sum.0 + it.surprise[1] - it.surprise[0], sum.1 + it.curvature)
            })
        };
        let mut slopes = Vec::from_iter(profile.groups.iter().map(of_group));
        let ridges = Vec::from_iter(
            profile.groups.iter().zip(&slopes).map(|(it, slope)| (it.luck * slope.1, it.value)),
        );
        let centre = ridges.iter().map(|it| it.0 * it.1).sum::<f64>()
            / ridges.iter().map(|it| it.0).sum::<f64>().max(f64::MIN_POSITIVE);
        for (slope, (ridge, value)) in slopes.iter_mut().zip(ridges) {
            *slope = (slope.0 - ridge * (value - centre), slope.1 + ridge);
        }
        slopes
    }

    /// About how much log-likelihood a feature that is not in the fit would add.
    pub fn promise(&self, profile: &Profile) -> f64 {
        let slopes = self.slopes(profile);
        let gains = newton_step(profile, &slopes).into_iter().zip(&slopes);
        gains.map(|(step, (slope, curvature))| step * (slope - step * curvature / 2.0)).sum()
    }

    /// About how much log-likelihood would be lost without the `at`-th feature.
    pub fn worth(&self, at: usize) -> f64 {
        let (groups, slopes) = (&self.profiles[at].groups, self.slopes(&self.profiles[at]));
        let sum = |term: &dyn Fn(f64) -> f64| {
            groups.iter().zip(&slopes).map(|(it, slope)| slope.1 * term(it.value)).sum::<f64>()
        };
        let mean = sum(&|value| value) / sum(&|_| 1.0).max(f64::MIN_POSITIVE);
        sum(&|value| (value - mean).powi(2)) / 2.0
    }

    /// Moves one feature's values, and returns the mean squared move.
    fn improve(&mut self, at: usize) -> f64 {
        let profile = &self.profiles[at];
        let steps = newton_step(profile, &self.slopes(profile));
        let share =
            LONGEST_STEP / steps.iter().fold(LONGEST_STEP, |most, step| most.max(step.abs()));
        let by_bin =
            Vec::from_iter(profile.group_of_bins().into_iter().map(|it| share * steps[it]));
        self.shift(profile.position, by_bin);
        let (mut squares, mut rows) = (0.0, 0.0);
        for (group, step) in self.profiles[at].groups.iter_mut().zip(steps) {
            group.value += share * step;
            squares += (group.mass[0] + group.mass[1]) * step * step;
            rows += group.mass[0] + group.mass[1];
        }
        squares / rows
    }

    pub fn settle(&mut self) -> Result<()> {
        for _ in 0..MAX_SWEEPS {
            let mut squares = 0.0;
            for at in 0..self.profiles.len() {
                self.sample.problem.control.check()?;
                squares += self.improve(at);
            }
            if squares < SETTLED * SETTLED {
                break;
            }
        }
        Ok(())
    }

    /// Takes a feature out, with its values back at 0. Its mean stays in the odds.
    pub fn remove(&mut self, at: usize) -> Profile {
        let mut profile = self.profiles.remove(at);
        let mean = profile.mean();
        self.shift(profile.position, profile.by_bin(|group| mean - group.value));
        profile.groups.iter_mut().for_each(|group| group.value = 0.0);
        profile
    }

    /// Moves each numeric feature's cuts to where they best explain what the others leave.
    pub fn recut(&mut self, pieces: usize) -> Result<()> {
        let total = self.sample.problem.population.total;
        for at in 0..self.profiles.len() {
            self.sample.problem.control.check()?;
            let profile = &self.profiles[at];
            if !profile.has_free_cuts() {
                continue;
            }
            // Masses whose odds are the feature's own, mended by Mantel and Haenszel's odds ratio.
            let (mean, residuals) =
                (profile.mean(), self.residuals(profile.position, profile.masses.len()));
            let old = profile.by_bin(|group| group.value);
            let mended = |(value, residual): (&f64, Residual)| {
                let odds = total[1] / total[0] * libm::exp(value - mean);
                [residual.surprise[0] * (1.0 + 1.0 / odds), residual.surprise[1] * (1.0 + odds)]
            };
            let unexplained = Vec::from_iter(old.iter().zip(residuals).map(mended));
            let mut profile = profile.clone().grouped(pieces, Some(&unexplained));
            for group in &mut profile.groups {
                let weight = |bin: usize| profile.masses[bin][0] + profile.masses[bin][1];
                let sum: f64 = group.bins.iter().map(|&bin| weight(bin) * old[bin]).sum();
                group.value = sum / (group.mass[0] + group.mass[1]).max(f64::MIN_POSITIVE);
            }
            let new = profile.by_bin(|group| group.value);
            self.shift(profile.position, new.iter().zip(old).map(|(new, old)| new - old));
            self.profiles[at] = profile;
            self.improve(at);
        }
        self.settle()
    }

    pub fn likelihood(&self) -> f64 {
        let of_row = |(event, odds, weight): (bool, f64, f64)| {
            weight * libm::log(if event { odds } else { 1.0 } / (1.0 + odds))
        };
        self.sample.scored(&self.odds).map(of_row).sum()
    }

    /// Each row's sum of values.
    pub fn scores(&self) -> Vec<f64> {
        let mut scores = vec![0.0; self.odds.len()];
        for profile in &self.profiles {
            let values = self.sample.read(profile.position, &profile.by_bin(|group| group.value));
            scores.iter_mut().zip(values).for_each(|(score, value)| *score += value);
        }
        scores
    }

    /// The constant with which the rows' mean probability is their share of events.
    pub fn offset(&self) -> f64 {
        intercept(self.sample.scored(&self.scores()))
    }
}

/// Each group's move. The prior is that values follow the marginal log-odds, times a factor that
/// is not negative. So few rows give a fit on weights of evidence, and many give each bin its own.
fn newton_step(profile: &Profile, slopes: &[(f64, f64)]) -> Vec<f64> {
    let (groups, stiffness) = (&profile.groups, BIN_PRECISION);
    let pull = |at: usize| slopes[at].0 + slopes[at].1 * groups[at].value;
    let (mut sums, mut targets) =
        ([f64::MIN_POSITIVE, 0.0, FACTOR_PRIOR.1], [0.0, FACTOR_PRIOR.1 * FACTOR_PRIOR.0]);
    for (at, group) in groups.iter().enumerate() {
        let (trust, x) = (stiffness / (slopes[at].1 + stiffness), group.marginal);
        let (weight, target) = (trust * slopes[at].1, trust * pull(at));
        sums = [sums[0] + weight, sums[1] + weight * x, sums[2] + weight * x * x];
        targets = [targets[0] + target, targets[1] + target * x];
    }
    let centre = sums[1] / sums[0];
    let factor = ((targets[1] - centre * targets[0]) / (sums[2] - centre * sums[1])).max(0.0);
    let constant = targets[0] / sums[0] - factor * centre;
    let firmness = |at: usize| slopes[at].1 + stiffness;
    let value = |at: usize| {
        (pull(at) + stiffness * (constant + factor * groups[at].marginal)) / firmness(at)
    };
    let mut values = Vec::from_iter((0..groups.len()).map(value));
    keep_order(profile, &mut values, firmness);
    values.iter().zip(groups).map(|(value, group)| value - group.value).collect()
}

/// Moves the groups' values as little as puts them in the order of their event rates.
pub(super) fn keep_order(profile: &Profile, values: &mut [f64], weight: impl Fn(usize) -> f64) {
    let ranked = profile.ranked();
    let ordered = never_falling(ranked.iter().map(|&at| (values[at], weight(at))));
    ranked.into_iter().zip(ordered).for_each(|(at, value)| values[at] = value);
}
