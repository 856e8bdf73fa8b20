//! Where to cut a numeric feature.

use super::Binning;
use super::widths::{as_decimal, has_twin_above};
use crate::data::{Calendar, Column, DAY, Time, Values};
use crate::metric::Ranking;
use crate::rows::{ScoredRow, WeightedRow};
use crate::workers::Workers;

/// One distinct value of a column, with its weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub value: f64,
    pub weight: f64,
}

/// Ascending rows, with whole-number weights.
pub(crate) struct Survey {
    rows: Vec<WeightedRow>,
    numbers: Vec<u32>,
    weight: f64,
}

impl Survey {
    pub fn new(mut rows: Vec<WeightedRow>) -> Self {
        rows.sort_by_key(|row| row.index);
        let numbers = rows.iter().map(|row| row.index).collect();
        let weight = rows.iter().map(|row| row.weight).sum();
        Self { rows, numbers, weight }
    }

    /// The column's distinct values on these rows, ascending, without NaN.
    pub fn tally(&self, column: &Column) -> Vec<Tally> {
        let valued = |(row, value): (&WeightedRow, f64)| row.scored(value);
        let Values::Sparse { rows, values, .. } = column.0 else {
            return distinct_scores(self.rows.iter().zip(column.gather(&self.numbers)).map(valued));
        };
        let surveyed =
            |(row, &value)| Some((&self.rows[self.numbers.binary_search(row).ok()?], value));
        let stored = Vec::from_iter(rows.iter().zip(values).filter_map(surveyed).map(valued));
        let stored_weight: f64 = stored.iter().map(|row| row.weight).sum();
        let zeros = ScoredRow { is_event: false, score: 0.0, weight: self.weight - stored_weight };
        distinct_scores(stored.into_iter().chain([zeros]))
    }
}

/// Adds up the weights of equal values. The result ascends, and has no NaN.
pub(crate) fn tallies(values: impl Iterator<Item = Tally>) -> Vec<Tally> {
    let as_row = |Tally { value, weight }| ScoredRow { is_event: false, score: value, weight };
    distinct_scores(values.map(as_row))
}

/// The same for labelled rows. They sort faster where each class's rows have one weight.
fn distinct_scores(rows: impl Iterator<Item = ScoredRow>) -> Vec<Tally> {
    let (mut tallies, mut before) = (Vec::with_capacity(rows.size_hint().0), 0.0);
    let ranking = Ranking::weighted(rows.filter(|row| !row.score.is_nan()), &Workers::SERIAL);
    ranking.for_each_group(|value, above| {
        tallies.push(Tally { value, weight: above[0] + above[1] - before });
        before = above[0] + above[1];
    });
    tallies.reverse();
    tallies
}

impl Binning {
    /// Intervals of about equal weight. Whole days, or whole seconds, are cut at whole ones.
    pub(crate) fn of_tallies(
        tallies: &[Tally],
        max_bins: usize,
        special: Vec<f64>,
        time: Option<Time>,
    ) -> Self {
        let mut cuts = quantile_cuts(tallies, max_bins);
        let is_unit = |unit: &f64| tallies.iter().all(|tally| tally.value % unit == 0.0);
        if let Some(unit) = time.and_then(|_| [DAY, 1.0].into_iter().find(is_unit)) {
            cuts.iter_mut().for_each(|cut| *cut = (*cut / unit).floor() * unit);
        }
        Self::Numeric { cuts, special, time, calendar: Calendar::PLAIN }
    }
}

/// Finite cuts that make at most `max_bins` bins of about equal weight.
pub(crate) fn quantile_cuts(tallies: &[Tally], max_bins: usize) -> Vec<f64> {
    let weights = Vec::from_iter(tallies.iter().map(|tally| tally.weight));
    let cut_before = |first: usize| cut_between(tallies[first - 1].value, tallies[first].value);
    let mut cuts = Vec::from_iter(quantile_starts(&weights, max_bins).into_iter().map(cut_before));
    cuts.dedup();
    cuts
}

/// The crate's one quantile binner. It joins neighbouring values, which have these `weights`, into at
/// most `max_bins` bins of about equal weight. Returns where each bin but the first starts.
pub(crate) fn quantile_starts(weights: &[f64], max_bins: usize) -> Vec<usize> {
    // A value that would fill several bins takes one, and leaves the others to the rest.
    let most = weights.iter().sum::<f64>() / max_bins as f64;
    let mut weight_left: f64 = weights.iter().map(|weight| weight.min(most)).sum();
    let mut in_bin = 0.0;
    let mut starts = Vec::new();
    for next in 1..weights.len() {
        let bins_left = max_bins - starts.len();
        in_bin += weights[next - 1].min(most);
        let is_full = in_bin + weights[next].min(most) / 2.0 >= weight_left / bins_left as f64;
        let has_bins_to_spare = weights.len() - next < bins_left;
        if bins_left > 1 && (is_full || has_bins_to_spare) {
            starts.push(next);
            weight_left -= in_bin;
            in_bin = 0.0;
        }
    }
    starts
}

/// The same for `sorted` values of equal weight, which may repeat. Returns each later bin's first value.
pub(crate) fn quantile_values<T: Copy + PartialEq>(sorted: &[T], max_bins: usize) -> Vec<T> {
    let ties = Vec::from_iter(sorted.chunk_by(T::eq));
    let weights = Vec::from_iter(ties.iter().map(|tie| tie.len() as f64));
    quantile_starts(&weights, max_bins).into_iter().map(|first| ties[first][0]).collect()
}

/// A short decimal in `[low, high)`, near the middle: cuts are read by people and by databases.
fn cut_between(low: f64, high: f64) -> f64 {
    if low.is_infinite() || high.is_infinite() {
        return low.max(f64::MIN);
    }
    // So that a column gets the same cuts in either float width.
    let (from, to) = (as_decimal(low), as_decimal(high));
    let (middle, quarter) = (from.midpoint(to), to / 4.0 - from / 4.0);
    let coarsest = (-libm::log10(quarter)).floor() - 1.0;
    if coarsest.abs() < 20.0 {
        for decimals in coarsest as i32..coarsest as i32 + 4 {
            let power = 10u128.pow(decimals.unsigned_abs()) as f64;
            let near = |steps: f64| match decimals {
                0.. => ((middle * power).round() + steps) / power,
                _ => ((middle / power).round() + steps) * power,
            };
            // A twin above the cut would need a test of its own, here and in every export.
            let suits = |&cut: &f64| {
                (cut - middle).abs() <= quarter
                    && (low..high).contains(&cut)
                    && !has_twin_above(cut)
            };
            if let Some(cut) = [0.0, -1.0, 1.0, -2.0, 2.0].into_iter().map(near).find(suits) {
                return cut + 0.0;
            }
        }
    }
    // A float32 has no twin above it.
    [f64::from(middle as f32), middle]
        .into_iter()
        .find(|cut| (low..high).contains(cut))
        .unwrap_or(low)
}
