//! Where to cut a derived column.

use crate::binning::Binning;
use crate::binning::cuts::{Tally, tallies};
use crate::data::Time;

/// To about this many significant digits, so that no cut parts two values that differ only by rounding.
pub(crate) fn rounded(value: f64, digits: i32) -> f64 {
    let decimals =
        digits - 1 - (f64::from(libm::ilogb(value)) * std::f64::consts::LOG10_2).floor() as i32;
    if !value.is_normal() || decimals.abs() > 18 {
        return value;
    }
    let power = 10u64.pow(decimals.unsigned_abs()) as f64;
    if decimals >= 0 { (value * power).round() / power } else { (value / power).round() * power }
}

/// Intervals of about equal weight, for pairs of a value and its weight.
pub(crate) fn intervals(
    values: impl Iterator<Item = (f64, f64)>,
    max_bins: usize,
    time: Option<Time>,
) -> Binning {
    let tallies = tallies(values.map(|(value, weight)| Tally { value, weight }));
    let mut binning = Binning::of_tallies(&tallies, max_bins, Vec::new(), time);
    let twinned = binning.aliases(false);
    if let Binning::Numeric { cuts, .. } = &mut binning {
        twinned.iter().rev().for_each(|alias| _ = cuts.remove(alias.1 as usize));
    }
    binning
}

/// Weighs each value so that bins of equal weight lose the least of the values' variance: by the cube root
/// of its own weight times the square of the room around it. A few outlying levels then get their own bin.
pub(crate) fn by_spread(values: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let sorted = tallies(values.map(|(value, weight)| Tally { value, weight }));
    let weighed = |(at, tally): (usize, &Tally)| {
        let room =
            sorted[(at + 1).min(sorted.len() - 1)].value - sorted[at.saturating_sub(1)].value;
        (tally.value, libm::cbrt(tally.weight * room * room).max(f64::MIN_POSITIVE))
    };
    sorted.iter().enumerate().map(weighed).collect()
}
