//! Monotone readings of one column of scores, whatever its scale.
//!
//! Each class has half of the rows' weight.

use crate::binning::cuts::Tally;
use crate::data::Column;
use crate::defaults::{blend::KNOT_SPACING, scores::TRIMMED};
use crate::logistic::{log_odds, moments};
use crate::model::curve::Curve;
use crate::rows::WeightedRow;

/// Larger values count as this one, so that no difference of two overflows.
const LARGEST: f64 = 1e150;
/// Knots beyond the training values, in units of their range, and what the rank's log-odds gain from
/// one to the next. They only keep new extremes in order.
const OVERHANGS: [f64; 2] = [1.0, 1000.0];
const OVERHANG_RISE: f64 = 0.05;

fn value_at(column: &Column, row: u32) -> f64 {
    column.get(row as usize).clamp(-LARGEST, LARGEST)
}

/// Three rising functions of a column that has two distinct values or more: its rank, the log-odds of
/// that rank, and the value itself. Each has mean 0 and variance 1, and reads a
/// gap as 0. The second rises strictly, also beyond the training values.
pub(super) fn shapes(feature: usize, column: &Column, rows: &[WeightedRow]) -> [Curve; 3] {
    let read = |row: &WeightedRow| Tally { value: value_at(column, row.index), weight: row.weight };
    let mut values: Vec<_> = rows.iter().map(read).filter(|row| !row.value.is_nan()).collect();
    values.sort_by(|a, b| a.value.total_cmp(&b.value));
    let ranks = ranks_at_knots(&values);
    let (low, high) = (quantile(&values, TRIMMED), quantile(&values, 1.0 - TRIMMED));

    let mut knots: Vec<(f64, [f64; 3])> =
        ranks.iter().map(|&(x, rank)| (x, [rank, log_odds(rank), x.clamp(low, high)])).collect();
    let (first, last) = (knots[0], knots[knots.len() - 1]);
    for (step, overhang) in (1..).zip(OVERHANGS) {
        let beyond = |(x, [rank, log_odds, value]): (f64, [f64; 3]), side: f64| {
            let rise = side * OVERHANG_RISE * f64::from(step);
            (x + side * overhang * (last.0 - first.0), [rank, log_odds + rise, value])
        };
        knots.insert(0, beyond(first, -1.0));
        knots.push(beyond(last, 1.0));
    }
    knots.dedup_by_key(|knot| knot.0);
    std::array::from_fn(|shape| {
        let knots = knots.iter().map(|(x, heights)| (*x, heights[shape])).collect();
        standardised(Curve { feature, knots, missing: 0.0, mean: 0.0 }, &values)
    })
}

/// (value, mid-rank) for some of the ascending values, always with the first and last.
fn ranks_at_knots(values: &[Tally]) -> Vec<(f64, f64)> {
    let total: f64 = values.iter().map(|row| row.weight).sum();
    // Padding keeps a row of tiny weight from a rank of 0 or 1.
    let padding = 0.25 * total / values.len() as f64;
    let mut below = padding;
    let ranked = values.chunk_by(|a, b| a.value == b.value).map(|tied| {
        let weight: f64 = tied.iter().map(|row| row.weight).sum();
        below += weight;
        (tied[0].value, (below - weight / 2.0) / (total + 2.0 * padding))
    });
    let ranked: Vec<_> = ranked.collect();
    let mut knots = vec![ranked[0]];
    for (at, &(value, rank)) in ranked.iter().enumerate().skip(1) {
        let kept = knots[knots.len() - 1].1;
        let spacing = KNOT_SPACING.0 * (log_odds(kept).abs() / KNOT_SPACING.1).max(1.0);
        if ranked.get(at + 1).is_none_or(|next| log_odds(next.1) - log_odds(kept) > spacing) {
            knots.push((value, rank));
        }
    }
    knots
}

fn quantile(values: &[Tally], share: f64) -> f64 {
    let mut left = share * values.iter().map(|row| row.weight).sum::<f64>();
    let reached = values.iter().find(|row| {
        left -= row.weight;
        left <= 0.0
    });
    reached.unwrap_or(&values[values.len() - 1]).value
}

fn standardised(mut curve: Curve, values: &[Tally]) -> Curve {
    let (low, high) = (curve.knots[0].1, curve.knots[curve.knots.len() - 1].1);
    // Going through [0, 1] keeps the squares of tiny or huge values in range.
    let unit = |height: f64| if high > low { (height - low) / (high - low) } else { 0.0 };
    curve.knots.iter_mut().for_each(|knot| knot.1 = unit(knot.1));
    let (mean, spread) = moments(values.iter().map(|row| (curve.at(row.value), row.weight)));
    curve.knots.iter_mut().for_each(|knot| knot.1 -= mean);
    curve.scaled(if spread > 1e-9 { spread.recip() } else { 0.0 })
}
