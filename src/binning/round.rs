//! Cuts at round numbers, for a model that people will read.

use super::cuts::{Tally, quantile_starts};
use super::widths::as_decimal;

/// As `quantile_cuts`, but each cut is the roundest number between the middles of the two bins that it
/// parts. So every very round number in a column's range is one of its cuts.
pub(super) fn round_cuts(tallies: &[Tally], max_bins: usize) -> Option<Vec<f64>> {
    let weights = Vec::from_iter(tallies.iter().map(|tally| tally.weight));
    let edges = [vec![0], quantile_starts(&weights, max_bins), vec![tallies.len()]].concat();
    let middle =
        |bin: &[usize]| tallies.get(bin[0].midpoint(bin[1])).map(|it| as_decimal(it.value));
    let middles: Vec<f64> = edges.windows(2).map(middle).collect::<Option<_>>()?;
    middles.windows(2).map(|pair| roundest(pair[0], pair[1])).collect()
}

/// In `[low, high)`. `None` for numbers too large or too close to have a short decimal between them.
fn roundest(low: f64, high: f64) -> Option<f64> {
    if low <= 0.0 && 0.0 < high {
        return Some(0.0);
    }
    // An infinite value has a bin of its own, next to the last finite one.
    let high = high.min(low + 1.0 + 10.0 * low.abs());
    let low = low.max(high - 1.0 - 10.0 * high.abs());
    let largest = libm::log10(low.abs().max(high.abs())).floor().clamp(-300.0, 300.0) as i32;
    let steps = (largest - 14..=largest).rev().flat_map(|exponent| [(5, exponent), (1, exponent)]);
    let mut candidates = steps.flat_map(|(step, exponent)| {
        let unit = f64::from(step) * libm::exp10(exponent.into());
        let nearest = (low.midpoint(high) / unit).round() as i64;
        // Parsing gives the very float that the decimal stands for.
        [0, -1, 1].map(|by| format!("{}e{exponent}", (nearest + by) * i64::from(step)).parse())
    });
    candidates.find_map(|cut| cut.ok().filter(|cut| (low..high).contains(cut)))
}

/// A number's significant digits. A last 5 counts half.
pub(crate) fn digits(value: f64) -> f64 {
    if value == 0.0 {
        return 0.0;
    }
    let text = format!("{value:e}");
    let mantissa = text.split('e').next().unwrap_or_default();
    let count = mantissa.chars().filter(char::is_ascii_digit).count() as f64;
    if mantissa.ends_with('5') { count - 0.5 } else { count }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuts(values: impl IntoIterator<Item = f64>, max_bins: usize) -> Option<Vec<f64>> {
        let tallies = values.into_iter().map(|value| Tally { value, weight: 1.0 });
        round_cuts(&Vec::from_iter(tallies), max_bins)
    }

    #[test]
    fn round_numbers_are_among_the_cuts_and_few_values_stay_apart() {
        let found = cuts((0..5_000).map(|at| 1.618 * f64::from(at) - 1_234.5), 255).unwrap();
        assert!(found.is_sorted_by(|a, b| a < b) && found.len() > 240);
        assert!([-1_000.0, 0.0, 500.0, 2_500.0, 6_000.0].iter().all(|it| found.contains(it)));
        assert_eq!(cuts([0.0, 1.0, 2.0, 37.0, 37.3], 255).unwrap(), [0.0, 1.0, 10.0, 37.0]);
        assert_eq!([0.0, 500.0, 0.3, -2.5, 1_234.0].map(digits), [0.0, 0.5, 1.0, 1.5, 4.0]);
    }
}
