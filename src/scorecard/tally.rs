//! The weight of each class in each bin, and what it says.

use super::segments::added;
use crate::binning::codes::Codes;
use crate::data::Mass;
use crate::train::Problem;

/// The training weight of the non-events and of the events in each bin.
pub(super) fn tally(codes: &Codes, n_bins: u32, problem: Problem) -> Vec<Mass<f64>> {
    let Problem { population, data, config, .. } = problem;
    let mut masses = vec![[0.0; 2]; n_bins as usize];
    if let Codes::Sparse { rows, bins, zero } = codes {
        masses[*zero as usize] = population.total;
        for (&row, &bin) in rows.iter().zip(bins) {
            let class = usize::from(config.event.is(data.labels[row as usize]));
            masses[bin as usize][class] += population.weights.of(row);
            masses[*zero as usize][class] -= population.weights.of(row);
        }
        return masses;
    }
    for (class, rows) in population.rows.iter().enumerate() {
        codes.visit(rows, rows, |&row, bin| {
            masses[bin as usize][class] += population.weights.of(row)
        });
    }
    masses
}

/// The weight that tells as much about an event rate as one independent row does.
pub(super) fn weight_of_a_row(Problem { population, holdout, .. }: Problem) -> f64 {
    let (prior, mut squares, mut sum) = (population.prior(), 0.0, 0.0);
    for (class, rows) in population.rows.iter().enumerate() {
        let residual = prior[1 - class] * prior[1 - class];
        squares +=
            residual * rows.iter().map(|&row| population.weights.of(row).powi(2)).sum::<f64>();
        sum += residual * population.total[class];
    }
    holdout.redundancy() * squares / sum
}

pub(super) fn total(masses: &[Mass<f64>]) -> Mass<f64> {
    masses.iter().copied().fold([0.0; 2], added)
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
