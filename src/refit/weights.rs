//! The weights of a model's parts.

use ndarray::{Array2, ArrayView1, Axis};

use super::judge::Judge;
use super::part::Watched;
use crate::defaults::refit::{LEAST_SHARE, RIDGE};
use crate::defaults::{rows, scores::FARTHEST};
use crate::error::Result;
use crate::logistic::{Regression, moments};

/// One logistic regression of the labels on the parts' unseen log-odds. No weight is negative, so
/// constraints hold, and the ridge shares the weight among parts that agree. They sum to 1.
pub(crate) fn weights(judge: &Judge, parts: &[&Watched]) -> Result<Vec<f64>> {
    let (rows, problem, even) = (&judge.rows, judge.problem, 1.0 / parts.len() as f64);
    let scores = Vec::from_iter(parts.iter().map(|part| judge.judged(part)));
    let is_known = |&at: &usize| rows[at].2 > 0.0 && scores.iter().all(|part| !part[at].is_nan());
    let (others, events): (Vec<_>, _) =
        (0..rows.len()).filter(is_known).partition(|&at| !rows[at].0);
    let evidence = others.len().min(events.len()) as f64 / problem.holdout.redundancy();
    if parts.len() == 1 || evidence == 0.0 {
        return Ok(vec![even; parts.len()]);
    }

    // The classes weigh the same, as in AUC, but a guide that leans to the top counts a false alarm for more.
    let (mut known, mut weights) = (Vec::<usize>::new(), Vec::new());
    for (class, worth) in [(others, 1.0 + judge.objective.tilt), (events, 1.0)] {
        let taken = class.iter().step_by(class.len().div_ceil(rows::SOME));
        let total: f64 = taken.clone().map(|&at| rows[at].2).sum();
        weights.extend(taken.clone().map(|&at| rows[at].2 * worth * evidence / total));
        known.extend(taken);
    }
    let score = |(part, at): (usize, usize)| scores[part][known[at]].clamp(-FARTHEST, FARTHEST);
    let inputs = Array2::from_shape_fn((parts.len(), known.len()), score);
    let labels = &Vec::from_iter(known.iter().map(|&at| f64::from(rows[at].0)));
    let (inputs, weights, ridges) = (inputs.view(), &weights, &vec![RIDGE; parts.len()]);
    let regression = Regression { inputs, labels, weights, offsets: &[], ridges, floor: 0.0 };
    let (_, mut found) = regression.fit(even, problem.workers, problem.control)?;

    // A part's share is that of the spread which it adds. Where nothing ranks, the first part stands.
    let spread = |of: ArrayView1<f64>| moments(of.iter().copied().zip(weights.iter().copied())).1;
    let spreads = &found * inputs.map_axis(Axis(1), spread);
    found *= &spreads.mapv(|it| f64::from(it > LEAST_SHARE * spreads.sum()));
    found[0] += f64::from(found.sum() <= 0.0);
    Ok((&found / found.sum()).to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::Example;
    use crate::refit::judging;

    #[test]
    fn parts_are_weighed_by_their_true_coefficients_and_none_is_negative() {
        let example = Example::new(8_000, 4, |x| 3.0 * x[0] + x[1] - 2.0 * x[2]);
        let found = judging(&example, |judge| {
            let part = |at: usize| {
                let rows = judge.validation.rows.iter();
                let unseen = rows.map(|row| example.table[[row.1 as usize, at]]).collect();
                Watched { unseen, ..Watched::default() }
            };
            weights(&judge, &[0, 1, 2, 3].map(part).each_ref()).unwrap()
        });
        assert!((found[0] - 0.75).abs() < 0.06 && found[2..] == [0.0; 2], "{found:?}");
        assert!((found.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    }
}
