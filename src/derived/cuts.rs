//! Where to cut a derived column.

use crate::binning::Binning;
use crate::binning::cuts::tallies;
use crate::data::Time;

/// To about this many significant digits, so that no cut parts two values that differ only by rounding.
pub(super) fn rounded(value: f64, digits: i32) -> f64 {
    let decimals =
        digits - 1 - (f64::from(libm::ilogb(value)) * std::f64::consts::LOG10_2).floor() as i32;
    if !value.is_normal() || decimals.abs() > 18 {
        return value;
    }
    let power = 10u64.pow(decimals.unsigned_abs()) as f64;
    if decimals >= 0 { (value * power).round() / power } else { (value / power).round() * power }
}

/// Intervals of about equal weight, for pairs of a value and a whole weight.
pub(super) fn intervals(
    values: impl Iterator<Item = (f64, f64)>,
    max_bins: usize,
    time: Option<Time>,
) -> Binning {
    let tallies = tallies(values.map(|(value, weight)| (false, value, weight)));
    let mut binning = Binning::of_tallies(&tallies, max_bins, Vec::new(), time);
    let twinned = binning.aliases(false);
    if let Binning::Numeric { cuts, .. } = &mut binning {
        twinned.iter().rev().for_each(|alias| _ = cuts.remove(alias.1 as usize));
    }
    binning
}
