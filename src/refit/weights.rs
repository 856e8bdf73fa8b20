//! The weights of a model's parts.

use ndarray::{Array2, ArrayView1, Axis};

use super::judge::Judge;
use super::part::Watched;
use crate::defaults::refit::*;
use crate::defaults::scores::FARTHEST;
use crate::error::Result;
use crate::logistic::{Regression, moments};

/// One logistic regression of the labels on the parts' unseen log-odds. No weight is negative, so
/// constraints hold, and the ridge shares the weight among parts that agree.
pub(crate) fn weights(judge: &Judge, parts: &[&Watched]) -> Result<Vec<f64>> {
    let (rows, problem) = (judge.rows, judge.problem);
    let scores = Vec::from_iter(parts.iter().map(|part| judge.judged(part)));
    let is_known = |&at: &usize| rows[at].2 > 0.0 && scores.iter().all(|part| !part[at].is_nan());
    let known = Vec::from_iter((0..rows.len()).filter(is_known));
    let by_class = [false, true]
        .map(|class| Vec::from_iter(known.iter().copied().filter(|&at| rows[at].0 == class)));
    if parts.len() == 1 || by_class.iter().any(Vec::is_empty) {
        return Ok(vec![1.0 / parts.len() as f64; parts.len()]);
    }

    // The classes weigh the same, as in AUC, and together as much as their evidence.
    let evidence = by_class[0].len().min(by_class[1].len()) as f64 / problem.holdout.redundancy();
    let (mut known, mut weights) = (Vec::new(), Vec::new());
    for class in &by_class {
        let taken = class.iter().step_by(class.len().div_ceil(ROWS_PER_CLASS));
        // A guide that leans to the top counts a false alarm for more.
        let evidence = evidence * if rows[class[0]].0 { 1.0 } else { 1.0 + judge.objective.tilt };
        let total: f64 = taken.clone().map(|&at| rows[at].2).sum();
        weights.extend(taken.clone().map(|&at| rows[at].2 * evidence / total));
        known.extend(taken);
    }
    let score = |(part, row): (usize, usize)| {
        let at: usize = known[row];
        scores[part][at].clamp(-FARTHEST, FARTHEST)
    };
    let inputs = Array2::from_shape_fn((parts.len(), known.len()), score);
    let regression = Regression {
        inputs: inputs.view(),
        labels: &Vec::from_iter(known.iter().map(|&at| f64::from(rows[at].0))),
        weights: &weights,
        offsets: &[],
        ridges: &vec![RIDGE; parts.len()],
        floor: 0.0,
    }
    .fit(1.0 / parts.len() as f64, problem.workers, problem.control)?;
    // A part's share is that of the spread which it adds.
    let spread =
        |scores: ArrayView1<f64>| moments(scores.iter().copied().zip(weights.iter().copied())).1;
    let spreads = &regression.1 * inputs.map_axis(Axis(1), spread);
    let is_kept = |spread: &f64| *spread > LEAST_SHARE * spreads.sum();
    let mut weights = Vec::from_iter(
        regression.1.iter().zip(&spreads).map(|(weight, it)| weight * f64::from(is_kept(it))),
    );
    let total: f64 = weights.iter().sum();
    // Where nothing ranks, the first part stands.
    weights[0] += f64::from(total <= 0.0);
    weights.iter_mut().filter(|_| total > 0.0).for_each(|weight| *weight /= total);
    Ok(weights)
}
