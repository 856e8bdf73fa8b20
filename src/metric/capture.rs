//! The share of the positives' value in the top `k`. It is reported, never trained on.

use ndarray::ArrayView1;

use super::{Ranking, TopK};
use crate::error::{Result, ensure};

/// `ranking` is that of `scores`, with weights scaled by `scale`. `values` hold each row's value
/// times its weight, and 0 for a negative. A tie across the cut counts by its expected value.
pub(crate) fn capture(
    (ranking, scale): (&Ranking, f64),
    k: TopK,
    scores: ArrayView1<f64>,
    values: ArrayView1<f64>,
) -> Result<f64> {
    ensure!(
        values.iter().all(|&value| value >= 0.0) && values.sum().is_finite(),
        "value must be finite and at least 0 for every event"
    );
    ensure!(
        values.sum() > 0.0,
        "value is 0 for every event, but at least one event needs a positive value"
    );
    let k = k.weight(ranking.total, scale)?;
    let (mut last_taken, mut before) = ((f64::INFINITY, 0.0), 0.0);
    ranking.for_each_group(|score, above| {
        let all = above[0] + above[1];
        if before < k {
            last_taken = (score, ((k - before) / (all - before)).min(1.0));
        }
        before = all;
    });
    let (cut, tied_share) = last_taken;
    let share = |score: f64| if score == cut { tied_share } else { f64::from(score > cut) };
    let caught: f64 = scores.iter().zip(values).map(|(&score, value)| share(score) * value).sum();
    Ok((caught / values.sum()).min(1.0))
}
