//! The weight of each class in each bin, and what it says.

use crate::binning::codes::Codes;
use crate::binning::cuts::quantile_starts;
use crate::data::Mass;
use crate::problem::Problem;

/// The training weight of the non-events and of the events in each bin: for each fold, if each row's
/// is given, or else once.
pub(super) fn tally(
    codes: &Codes,
    n_bins: usize,
    Problem { population, data, config, .. }: Problem,
    folds: Option<&[u8]>,
) -> Vec<Vec<Mass<f64>>> {
    let n_folds = folds.and_then(|it| it.iter().max()).map_or(1, |&last| usize::from(last) + 1);
    let mut masses = vec![vec![[0.0; 2]; n_bins]; n_folds];
    if let (Codes::Sparse { rows, bins, zero }, None) = (codes, folds) {
        masses[0][*zero as usize] = population.total;
        for (&row, &bin) in rows.iter().zip(bins) {
            let class = usize::from(config.event.is(data.labels[row as usize]));
            masses[0][bin as usize][class] += population.weights.of(row);
            masses[0][*zero as usize][class] -= population.weights.of(row);
        }
        return masses;
    }
    for (class, rows) in population.rows.iter().enumerate() {
        codes.visit(rows, rows, |&row, bin| {
            let fold = folds.map_or(0, |folds| folds[row as usize].into());
            masses[fold][bin as usize][class] += population.weights.of(row);
        });
    }
    masses
}

pub(super) fn added(a: Mass<f64>, b: Mass<f64>) -> Mass<f64> {
    [a[0] + b[0], a[1] + b[1]]
}

pub(super) fn total(masses: &[Mass<f64>]) -> Mass<f64> {
    masses.iter().copied().fold([0.0; 2], added)
}

pub(super) fn sum_over(bins: &[usize], masses: &[Mass<f64>]) -> Mass<f64> {
    bins.iter().map(|&bin| masses[bin]).fold([0.0; 2], added)
}

/// Each bin's mass over some of the `parts` of the rows, such as folds or periods.
pub(super) fn sum_of_parts(
    parts: &[Vec<Mass<f64>>],
    takes: impl Fn(usize) -> bool,
) -> Vec<Mass<f64>> {
    let taken = || parts.iter().enumerate().filter(|&(at, _)| takes(at));
    let of_bin = |bin: usize| taken().map(|(_, masses)| masses[bin]).fold([0.0; 2], added);
    (0..parts[0].len()).map(of_bin).collect()
}

pub(super) fn rate([others, events]: Mass<f64>) -> f64 {
    events / (others + events)
}

/// The log-likelihood of rows at their own event rate.
pub(super) fn likelihood(mass: Mass<f64>) -> f64 {
    let term =
        |part: f64| if part > 0.0 { part * libm::log(part / (mass[0] + mass[1])) } else { 0.0 };
    term(mass[0]) + term(mass[1])
}

/// Each bin's weight of evidence, which is positive where it is safer, and its information value.
/// A bin that lacks a class gets half of `row`, the weight of one row, of each. An empty one has 0.
pub(super) fn evidence(masses: &[Mass<f64>], row: f64) -> Vec<(f64, f64)> {
    let total = total(masses);
    let of_bin = |&mass: &Mass<f64>| {
        let padded = if mass.contains(&0.0) { added(mass, [row / 2.0; 2]) } else { mass };
        let [others, events] = [0, 1].map(|class| padded[class] / total[class]);
        let woe = libm::log(others / events);
        if mass == [0.0; 2] || !woe.is_finite() {
            (0.0, 0.0)
        } else {
            (woe, (others - events) * woe)
        }
    };
    masses.iter().map(of_bin).collect()
}

pub(super) fn information_value(masses: &[Mass<f64>], row: f64) -> f64 {
    evidence(masses, row).iter().map(|bin| bin.1).sum()
}

/// At most `count` runs of these bins, each with some weight unless none has any.
pub(super) fn runs(line: &[usize], masses: &[Mass<f64>], count: usize) -> Vec<Vec<usize>> {
    let weight = |bin: usize| masses[bin][0] + masses[bin][1];
    let filled = Vec::from_iter((0..line.len()).filter(|&at| weight(line[at]) > 0.0));
    let weights = Vec::from_iter(filled.iter().map(|&at| weight(line[at])));
    // An empty bin goes with the run before it.
    let ends = quantile_starts(&weights, count).into_iter().map(|first| filled[first]);
    let (mut runs, mut start) = (Vec::new(), 0);
    for end in ends.chain((!line.is_empty()).then_some(line.len())) {
        runs.push(line[start..end].to_vec());
        start = end;
    }
    runs
}
