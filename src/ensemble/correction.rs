//! Ridge least squares on a tree of rules, by coordinate descent.

use crate::binning::codes::Codes;
use crate::defaults::reweigh::*;
use crate::kernels::kernel;
use crate::logistic::dot;
use crate::model::rules::{MAX_DEPTH, Rule};

const LANES: usize = 32;

/// What each row asks to have added to its score. Every list is padded to whole lanes.
pub(super) struct Wishes {
    scores: Vec<f64>,
    /// Each wish times its weight.
    pulls: Vec<f64>,
    weights: Vec<f64>,
}

impl Wishes {
    pub fn none(rows: usize) -> Self {
        let [scores, pulls, weights] = [(); 3].map(|()| vec![0.0; rows.next_multiple_of(LANES)]);
        Self { scores, pulls, weights }
    }

    pub fn set(&mut self, row: usize, score: f64, pull: f64, weight: f64) {
        (self.scores[row], self.pulls[row], self.weights[row]) = (score, pull, weight);
    }

    /// Takes out what a line of the scores can grant, and returns its slope. That is above −1, so
    /// the scores keep their order.
    pub fn remove_line(&mut self) -> f64 {
        let total: f64 = self.weights.iter().sum();
        let (centre, mean) =
            (dot(&self.scores, &self.weights) / total, self.pulls.iter().sum::<f64>() / total);
        self.scores.iter_mut().for_each(|score| *score -= centre);
        let squares = Vec::from_iter(self.scores.iter().map(|score| score * score));
        let slope = dot(&self.scores, &self.pulls) / dot(&squares, &self.weights);
        let slope = slope.max(crate::defaults::bend::LEAST_SLOPE - 1.0);
        for ((pull, weight), score) in
            self.pulls.iter_mut().zip(&mut self.weights).zip(&self.scores)
        {
            (*pull, *weight) =
                ((*pull - *weight * (mean + slope * score)) / total, *weight / total);
        }
        slope
    }
}

/// What to add to each rule, so that with a constant they grant the wishes. A rule on a constrained
/// feature may only grow, in the direction of its value.
pub(super) fn correction(
    tree: &[Rule],
    columns: &[Codes],
    wishes: Wishes,
    is_constrained: impl Fn(u32) -> bool,
) -> Vec<f32> {
    let [mut pulls, weights] = [wishes.pulls, wishes.weights]
        .map(|each| Vec::from_iter(each.into_iter().map(|it| it as f32)));
    // For each depth: −1 on the rows that meet every condition so far, and whether one is constrained.
    let (mut masks, mut constrained) =
        (vec![vec![-1; pulls.len()]; MAX_DEPTH + 1], [false; MAX_DEPTH + 1]);
    let ridge = RIDGE_PER_RULE * tree.len() as f32;
    let (mut changes, mut mean_left) = (vec![0.0; tree.len()], 0.0);
    for _ in 0..PASSES {
        for (Rule { depth, condition, value }, change) in tree.iter().zip(&mut changes) {
            let depth = usize::from(*depth);
            let [parent, mask] = masks.get_disjoint_mut([depth, depth + 1]).expect("they differ");
            columns[condition.feature as usize].narrow_down(&condition.bins, parent, mask);
            constrained[depth + 1] = constrained[depth] || is_constrained(condition.feature);
            let [pull, share] = sums(mask, &pulls, &weights);
            let mut step =
                (pull - share * mean_left - ridge * *change) / (share * (1.0 - share) + ridge);
            if constrained[depth + 1] && (*change + step) * *value as f32 <= 0.0 {
                step = -*change;
            }
            grant(mask, step, &weights, &mut pulls);
            (*change, mean_left) = (*change + step, mean_left - step * share);
        }
    }
    changes
}

#[inline(always)]
fn masked(mask: i8, value: f32) -> f32 {
    f32::from_bits(i32::from(mask).cast_unsigned() & value.to_bits())
}

kernel! {
    fn sums(mask: &[i8], pulls: &[f32], weights: &[f32]) -> [f32; 2] {
        let (mut pull, mut weight) = ([0.0; LANES], [0.0; LANES]);
        let lanes = mask.as_chunks::<LANES>().0.iter().zip(pulls.as_chunks::<LANES>().0);
        for ((mask, pulls), weights) in lanes.zip(weights.as_chunks::<LANES>().0) {
            for lane in 0..LANES {
                pull[lane] += masked(mask[lane], pulls[lane]);
                weight[lane] += masked(mask[lane], weights[lane]);
            }
        }
        [pull.iter().sum(), weight.iter().sum()]
    }
}

kernel! {
    fn grant(mask: &[i8], step: f32, weights: &[f32], pulls: &mut [f32]) {
        for ((pull, &mask), &weight) in pulls.iter_mut().zip(mask).zip(weights) {
            *pull -= step * masked(mask, weight);
        }
    }
}
