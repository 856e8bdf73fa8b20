//! Whether chance explains a column's event rates. Masses count independent rows.

use special::Gamma;

use super::constraints::Constraints;
use super::sample::CardSample;
use super::woe::{added, likelihood, rate, runs, sum_over, total};
use crate::data::Mass;
use crate::defaults::card::*;

/// Pearson's statistic for equal event rates in cells that all have some weight.
fn pearson(cells: &[Mass<f64>]) -> f64 {
    let base = rate(total(cells));
    let term = |cell: &Mass<f64>| (cell[0] + cell[1]) * (rate(*cell) - base).powi(2);
    cells.iter().map(term).sum::<f64>() / (base * (1.0 - base)).max(f64::MIN_POSITIVE)
}

fn tail(statistic: f64, freedom: usize) -> f64 {
    1.0 - (statistic.max(0.0) / 2.0).inc_gamma(freedom as f64 / 2.0)
}

/// The p-value of equal event rates. Small cells inflate each statistic in its own way, so the
/// lesser counts.
fn independence(cells: &[Mass<f64>]) -> f64 {
    let apart: f64 = cells.iter().map(|&cell| likelihood(cell)).sum();
    tail(pearson(cells).min(2.0 * (apart - likelihood(total(cells)))), cells.len() - 1)
}

/// The least p-value of any of these parts against the rest of the whole.
fn most_unusual(parts: impl Iterator<Item = Mass<f64>>, whole: Mass<f64>) -> f64 {
    let apart = |part: Mass<f64>| [part, [0, 1].map(|class| (whole[class] - part[class]).max(0.0))];
    let splits = parts.map(apart).filter(|cells| cells[1] != [0.0; 2]);
    splits.map(|cells| independence(&cells)).fold(1.0, f64::min)
}

/// The p-value of no link between the event and this function of the rank, from −1 to 1.
fn slope(ordered: &[Mass<f64>], shape: fn(f64) -> f64) -> f64 {
    let (whole, mut below, mut sums) = (total(ordered), 0.0, [0.0; 3]);
    let (rows, base) = (whole[0] + whole[1], rate(whole));
    for cell in ordered {
        let weight = cell[0] + cell[1];
        let height = shape((2.0 * below + weight) / rows - 1.0);
        sums[0] += height * (cell[1] - base * weight);
        sums[1] += height * weight;
        sums[2] += height * height * weight;
        below += weight;
    }
    let variance = base * (1.0 - base) * (sums[2] - sums[1] * sums[1] / rows);
    if variance > 1e-9 { tail(sums[0] * sums[0] / variance, 1) } else { 1.0 }
}

#[derive(Clone, Copy)]
pub(super) struct SignificanceTest {
    /// How often noise would look as informative as the column.
    pub p_value: f64,
    /// Pearson's statistic on a few bands, less what noise would give.
    pub strength: f64,
    /// The bands and levels that it was tested on.
    pub cells: usize,
}

/// Tests a column with these fine bins, unless it has only one value.
/// Several tests, each of which suits one kind of effect, share the error between them.
pub(super) fn test(n_ordered: usize, masses: &[Mass<f64>]) -> Option<SignificanceTest> {
    let pieces = runs(&Vec::from_iter(0..n_ordered), masses, TESTED_PIECES);
    let seen =
        |cells: Vec<Mass<f64>>| Vec::from_iter(cells.into_iter().filter(|&it| it != [0.0; 2]));
    let ordered = &seen(pieces.iter().map(|run| sum_over(run, masses)).collect())[..];
    let unordered = &seen(masses[n_ordered..].to_vec())[..];
    if ordered.len() + unordered.len() < 2 {
        return None;
    }
    let bands =
        Vec::from_iter(ordered.chunks(ordered.len().div_ceil(TESTED_BANDS).max(1)).map(total));
    let (mut tests, whole) = (Vec::new(), total(ordered));
    if ordered.len() > 1 {
        tests.push((PLAIN_TEST_PARTS, slope(ordered, |rank| rank)));
    }
    if ordered.len() > 2 {
        let lower = ordered[..ordered.len() - 1].iter().scan([0.0; 2], |sum, &cell| {
            *sum = added(*sum, cell);
            Some(*sum)
        });
        let tries = (ordered.len() as f64 - 1.0).min(INDEPENDENT_CUTS);
        tests.push((1.0, slope(ordered, |rank| rank * rank)));
        tests.push((1.0, tries * most_unusual(lower, whole)));
        tests.push((1.0, independence(&bands)));
    }
    let cells = [unordered, &[whole][..usize::from(!ordered.is_empty())]].concat();
    if cells.len() > 1 {
        tests.push((PLAIN_TEST_PARTS, independence(&cells)));
    }
    if cells.len() > 2 {
        tests.push((1.0, cells.len() as f64 * most_unusual(cells.iter().copied(), total(&cells))));
    }
    let shares: f64 = tests.iter().map(|test| test.0).sum();
    let cells = [unordered, &bands].concat();
    Some(SignificanceTest {
        p_value: tests.iter().map(|(share, p)| p * shares / share).fold(1.0, f64::min),
        strength: (pearson(&cells) - (cells.len() - 1) as f64).max(0.0),
        cells: cells.len(),
    })
}

/// How many rows tell as much about this column as one independent row would.
pub(super) fn design_effect(
    sample: &CardSample,
    column: &Constraints,
    masses: &[Mass<f64>],
) -> f64 {
    let mut bands = runs(&Vec::from_iter(0..column.n_ordered), masses, TESTED_BANDS);
    bands.extend((column.n_ordered..masses.len()).map(|bin| vec![bin]));
    super::design_effect::of_bands(sample.problem, &sample.columns[column.position], &bands, masses)
}

/// The greatest p-value that Benjamini and Hochberg's rule takes for a discovery.
fn discovery_level(ascending: &[f64], false_share: f64) -> f64 {
    let level = |rank: usize| false_share * rank as f64 / ascending.len() as f64;
    level((1..=ascending.len()).rfind(|&rank| ascending[rank - 1] <= level(rank)).unwrap_or(1))
}

/// The greatest p-values with which a column may get on the card.
#[derive(Clone, Copy)]
pub(super) struct Admission {
    sure: f64,
    doubtful: f64,
}

impl Admission {
    pub fn admits(self, test: SignificanceTest) -> bool {
        test.p_value <= if test.cells <= MOST_DOUBTFUL_CELLS { self.doubtful } else { self.sure }
    }
}

/// A doubtful column is trusted only where most columns tell something, and where so little is
/// known that it could matter.
pub(super) fn admission(tests: impl Iterator<Item = SignificanceTest>) -> Admission {
    let mut tests = Vec::from_iter(tests);
    tests.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let p_values = Vec::from_iter(tests.iter().map(|test| test.p_value));
    let [strict, lenient] = FALSE_SHARES.map(|share| discovery_level(&p_values, share));
    let known: f64 = tests.iter().filter(|it| it.p_value <= strict).map(|it| it.strength).sum();
    Admission { sure: strict, doubtful: tail(DOUBTFUL_SHARE * known, 1).min(lenient).max(strict) }
}

/// How many rows at the common rate each level's own rate must be weighed against, for chance to
/// explain none of their differences: the beta-binomial prior, by the method of moments.
pub(super) fn prior_rows(levels: &[Mass<f64>]) -> f64 {
    let (rows, freedom) = (total(levels).iter().sum::<f64>(), levels.len() as f64 - 1.0);
    let squares: f64 = levels.iter().map(|level| (level[0] + level[1]).powi(2)).sum();
    let excess = (pearson(levels) - freedom).max(LEAST_EXCESS * freedom);
    // The fit's own prior is enough for a few levels.
    if levels.len() < 3 {
        0.0
    } else {
        freedom / (freedom + FEW_LEVELS)
            * ((rows - squares / rows - freedom) / excess - 1.0).max(0.0)
    }
}
