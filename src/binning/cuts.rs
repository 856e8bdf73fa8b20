//! Where to cut a numeric feature.

use super::Binning;
use super::widths::{as_decimal, has_twin_above};
use crate::data::{Column, DAY, Row, Time, Values};
use crate::metric::Ranking;
use crate::workers::Workers;

/// One distinct value of a column, with its weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub value: f64,
    pub weight: f64,
}

/// Ascending rows, with whole-number weights.
pub(crate) struct Survey {
    rows: Vec<Row>,
    numbers: Vec<u32>,
    weight: f64,
}

impl Survey {
    pub fn new(mut rows: Vec<Row>) -> Self {
        rows.sort_by_key(|row| row.1);
        let numbers = rows.iter().map(|row| row.1).collect();
        Self { weight: rows.iter().map(|row| row.2).sum(), numbers, rows }
    }

    /// The column's distinct values on these rows, ascending, without NaN.
    pub fn tally(&self, column: &Column) -> Vec<Tally> {
        let valued = |(&(class, _, weight), value): (&Row, f64)| (class, value, weight);
        let Values::Sparse { rows, values, .. } = column.0 else {
            return tallies(self.rows.iter().zip(column.gather(&self.numbers)).map(valued));
        };
        let surveyed =
            |(row, &value)| Some((&self.rows[self.numbers.binary_search(row).ok()?], value));
        let stored = Vec::from_iter(rows.iter().zip(values).filter_map(surveyed).map(valued));
        let zeros = (false, 0.0, self.weight - stored.iter().map(|row| row.2).sum::<f64>());
        tallies(stored.into_iter().chain([zeros]))
    }
}

/// The distinct values among rows of (class, value, weight), ascending, without NaN.
pub(crate) fn tallies(rows: impl Iterator<Item = (bool, f64, f64)>) -> Vec<Tally> {
    let (mut tallies, mut before) = (Vec::with_capacity(rows.size_hint().0), 0.0);
    let ranking = Ranking::weighted(rows.filter(|row| !row.1.is_nan()), &Workers::SERIAL);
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
        Self::Numeric { cuts, special, time }
    }
}

/// Finite cuts that make at most `max_bins` bins of about equal weight.
pub(crate) fn quantile_cuts(tallies: &[Tally], max_bins: usize) -> Vec<f64> {
    // A value that would fill several bins takes one, and leaves the others to the rest.
    let total: f64 = tallies.iter().map(|tally| tally.weight).sum();
    let weight_of = |tally: &Tally| tally.weight.min(total / max_bins as f64);
    let mut weight_left: f64 = tallies.iter().map(weight_of).sum();
    let mut in_bin = 0.0;
    let mut cuts = Vec::new();
    for (at, pair) in tallies.windows(2).enumerate() {
        let bins_left = max_bins - cuts.len();
        in_bin += weight_of(&pair[0]);
        let full = in_bin + weight_of(&pair[1]) / 2.0 >= weight_left / bins_left as f64;
        if bins_left > 1 && (full || tallies.len() - at <= bins_left) {
            cuts.push(cut_between(pair[0].value, pair[1].value));
            weight_left -= in_bin;
            in_bin = 0.0;
        }
    }
    cuts.dedup();
    cuts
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
