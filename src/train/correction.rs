//! Ridge least squares on a tree of rules, by coordinate descent.

use std::collections::BTreeMap;

use super::problem::Problem;
use crate::binning::codes::Codes;
use crate::data::Selection;
use crate::defaults::reweigh::*;
use crate::kernels::kernel;
use crate::logistic::moments;
use crate::model::rules::{MAX_DEPTH, Rule};

const LANES: usize = 32;

/// What a row asks to have added to its score.
pub(super) struct Wish {
    pub row: u32,
    pub score: f64,
    /// The wish times its weight.
    pub pull: f64,
    pub weight: f64,
}

/// Takes out what a line of the scores can grant, and returns its slope. That is above −1, so the
/// scores keep their order.
pub(super) fn remove_line(wishes: &mut [Wish]) -> f64 {
    let total: f64 = wishes.iter().map(|it| it.weight).sum();
    let (centre, spread) = moments(wishes.iter().map(|it| (it.score, it.weight)));
    let mean = wishes.iter().map(|it| it.pull).sum::<f64>() / total;
    let slope = wishes.iter().map(|it| (it.score - centre) * it.pull).sum::<f64>() / total;
    let slope = (slope / (spread * spread)).max(crate::defaults::bend::LEAST_SLOPE - 1.0);
    wishes.iter_mut().for_each(|it| it.pull -= it.weight * (mean + slope * (it.score - centre)));
    slope
}

/// What to add to each rule, so that with a constant they grant the wishes. A rule on a constrained
/// feature may only grow, in the direction of its value.
pub(super) fn correction(
    tree: &[Rule],
    columns: &[Codes],
    wishes: &[Wish],
    problem: Problem,
) -> Vec<f32> {
    let total: f64 = wishes.iter().map(|it| it.weight).sum();
    let rows = Vec::from_iter(wishes.iter().map(|it| it.row));
    let (selection, mut selected) = (Selection::new(&rows), BTreeMap::new());
    let (mut pulls, mut weights): (Vec<_>, Vec<_>) =
        wishes.iter().map(|it| ((it.pull / total) as f32, (it.weight / total) as f32)).unzip();
    for each in [&mut pulls, &mut weights] {
        each.resize(rows.len().next_multiple_of(LANES), 0.0);
    }
    // For each depth: −1 on the rows that meet every condition so far, and whether one is constrained.
    let (mut masks, mut constrained) =
        (vec![vec![-1; pulls.len()]; MAX_DEPTH + 1], [false; MAX_DEPTH + 1]);
    let ridge = RIDGE_PER_RULE * tree.len() as f32;
    let (mut changes, mut mean_left) = (vec![0.0; tree.len()], pulls.iter().sum::<f32>());
    for _ in 0..PASSES {
        for (Rule { depth, condition, value }, change) in tree.iter().zip(&mut changes) {
            let depth = usize::from(*depth);
            let [parent, mask] = masks.get_disjoint_mut([depth, depth + 1]).expect("they differ");
            let feature = condition.feature as usize;
            let codes =
                selected.entry(feature).or_insert_with(|| columns[feature].select(&selection));
            codes.narrow_down(&condition.bins, parent, mask);
            constrained[depth + 1] =
                constrained[depth] || problem.config.rising.contains_key(&feature);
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
