//! Picks the few rules whose weighted sum best follows some targets: orthogonal matching pursuit.

use std::collections::BinaryHeap;

use super::part::Term;
use crate::binning::codes::Codes;
use crate::defaults::distil::RIDGE;
use crate::error::Result;
use crate::kernels::kernel;
use crate::model::rules::{Conditions, Rule, merge};
use crate::problem::Problem;

/// The rules' points in one unit of score.
const POINTS: f32 = 16_384.0;
/// Of coordinate descent, whenever a quarter more rules have been taken.
const PASSES: usize = 10;

struct Candidate<'a> {
    path: Conditions<'a>,
    /// The sign that a monotone constraint asks of its weight, or 0.
    sign: f32,
    /// A bit for each row on which it holds, and those rows' share of the weight.
    rows: Vec<u16>,
    share: f32,
    weight: f32,
}

/// What is left to explain, apart from a constant.
pub(super) struct Pursuit {
    weights: Vec<f32>,
    /// Each row's residual times its weight, and the sum of those.
    pulls: Vec<f32>,
    total: f32,
}

impl Pursuit {
    /// From rows of (target, weight), which number a multiple of 32.
    pub fn new(rows: &[(f64, f64)]) -> Self {
        let total: f64 = rows.iter().map(|row| row.1).sum();
        let row = |&(target, weight)| ((weight / total) as f32, (target * weight / total) as f32);
        let (weights, pulls): (_, Vec<f32>) = rows.iter().map(row).unzip();
        Self { total: pulls.iter().sum(), pulls, weights }
    }

    /// At most `most` of the rules of a `tree`. The `columns` are those of the rows.
    pub fn few(
        &mut self,
        tree: &[Rule],
        columns: &[Codes],
        most: usize,
        problem: Problem,
    ) -> Result<Term> {
        let (mut rules, mut kept) = (self.candidates(tree, columns, most, problem)?, Vec::new());
        let mut waiting = Vec::from_iter(0..rules.len());
        while kept.len() < most {
            problem.control.check()?;
            let gain = |&at: &usize| (self.best_change(&rules[at]).1, at);
            let gains = |some: &[usize]| Vec::from_iter(some.iter().map(gain));
            let mut heap =
                BinaryHeap::from(problem.workers.map(waiting.chunks(256), gains).concat());
            // The best is judged again after those before it, so that no near copy follows them.
            let before = kept.len();
            while kept.len() < most.min(before + before / 4 + 2)
                && let Some((1.., at)) = heap.pop()
            {
                let (change, gain) = self.best_change(&rules[at]);
                if heap.peek().is_some_and(|next| gain < next.0) {
                    heap.push((gain, at));
                } else {
                    self.change(&mut rules[at], change);
                    kept.push(at);
                }
            }
            if kept.len() == before {
                break;
            }
            waiting = heap.into_iter().map(|it| it.1).collect();
            for &at in kept.iter().cycle().take(PASSES * kept.len()) {
                let (change, _) = self.best_change(&rules[at]);
                self.change(&mut rules[at], change);
            }
        }
        let rule = |at: usize| (rules[at].path.clone(), (rules[at].weight * POINTS).round() as i32);
        Ok(Term::new(
            merge(kept.into_iter().map(rule), problem.workers),
            0.0,
            POINTS.recip().into(),
        ))
    }

    /// The shortest rules, twice as many as the rows. One under a monotone constraint must keep its sign.
    fn candidates<'a>(
        &self,
        tree: &'a [Rule],
        columns: &[Codes],
        most: usize,
        problem: Problem,
    ) -> Result<Vec<Candidate<'a>>> {
        let (mut path, mut all) = (Conditions::new(), Vec::new());
        for rule in tree {
            path.truncate(rule.depth.into());
            path.push(&rule.condition);
            let is_free =
                path.iter().all(|it| !problem.config.rising.contains_key(&(it.feature as _)));
            all.extend((is_free || rule.value != 0).then(|| (path.clone(), rule.value, is_free)));
        }
        all.sort_by_key(|(path, value, _)| (path.len(), -value.abs()));
        all.truncate(2 * most.max(self.pulls.len()));
        problem.workers.try_map(all, |(path, value, is_free)| {
            problem.control.check()?;
            let mut met = vec![0; self.pulls.len()];
            for (count, it) in (0..).zip(&path) {
                columns[it.feature as usize].relabel(&it.bins, count, count + 1, &mut met);
            }
            let (rows, sign) =
                (packed(&met, path.len() as u8), value.signum() * i32::from(!is_free));
            let share = masked_sum(&rows, &self.weights);
            Ok(Candidate { path, sign: sign as f32, rows, share, weight: 0.0 })
        })
    }

    /// The best change to a rule's weight, and the bits of what it would gain, which sort as that does.
    fn best_change(&self, rule: &Candidate) -> (f32, u32) {
        let Candidate { sign, share, weight, .. } = *rule;
        let pull = masked_sum(&rule.rows, &self.pulls) - share * self.total - RIDGE * weight;
        let change = pull / (share * (1.0 - share) + RIDGE);
        let change = if sign * (weight + change) < 0.0 { -weight } else { change };
        (change, (change * pull).abs().to_bits())
    }

    fn change(&mut self, rule: &mut Candidate, change: f32) {
        subtract_masked(&rule.rows, change, &self.weights, &mut self.pulls);
        (rule.weight, self.total) = (rule.weight + change, self.total - change * rule.share);
    }
}

kernel! {
    fn packed(met: &[u8], all: u8) -> Vec<u16> {
        let word = |rows: &[u8; 16]| (0..16).fold(0, |word, bit| word | u16::from(rows[bit] == all) << bit);
        met.as_chunks().0.iter().map(word).collect()
    }
}

#[inline(always)]
fn if_set(word: u16, bit: usize, value: f32) -> f32 {
    if u32::from(word) & 1 << bit != 0 { value } else { 0.0 }
}

kernel! {
    fn masked_sum(rows: &[u16], values: &[f32]) -> f32 {
        let mut sums = [0.0; 32];
        for (words, values) in rows.as_chunks::<2>().0.iter().zip(values.as_chunks::<32>().0) {
            for lane in 0..32 {
                sums[lane] += if_set(words[lane / 16], lane % 16, values[lane]);
            }
        }
        sums.iter().sum()
    }
}

kernel! {
    fn subtract_masked(rows: &[u16], times: f32, values: &[f32], sums: &mut [f32]) {
        for ((&word, values), sums) in rows.iter().zip(values.as_chunks::<16>().0).zip(sums.as_chunks_mut::<16>().0) {
            for lane in 0..16 {
                sums[lane] -= times * if_set(word, lane, values[lane]);
            }
        }
    }
}
