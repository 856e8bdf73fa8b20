//! How much less grouped rows tell about one column than independent rows would.

use crate::binning::codes::Codes;
use crate::data::Mass;
use crate::problem::Problem;

struct BandedRow {
    group: u32,
    band: usize,
    /// Times the row's weight.
    residual: f64,
}

#[derive(Clone, Copy, Default)]
struct BandTotal {
    weight: f64,
    events: f64,
}

/// The variance of the contrasts between a column's `bands` of bins when it is summed by group,
/// over that when it is summed by row: Rao and Scott's correction. `masses` are the bins'.
pub(super) fn of_bands(
    problem: Problem,
    codes: &Codes,
    bands: &[Vec<usize>],
    masses: &[Mass<f64>],
) -> f64 {
    let Problem { population, sampler, .. } = problem;
    // A sparse table is too wide for a pass over all its rows for each column.
    let Some(groups) = sampler.groups().filter(|_| codes.unstored_bin().is_none()) else {
        return sampler.redundancy();
    };
    let mut band_of = vec![0; masses.len()];
    let mut totals = vec![BandTotal::default(); bands.len()];
    for (band, bins) in bands.iter().enumerate() {
        for &bin in bins {
            let [others, events] = masses[bin];
            band_of[bin] = band;
            totals[band].weight = totals[band].weight + others + events;
            totals[band].events += events;
        }
    }
    let mut banded = Vec::new();
    for (label, rows) in [0.0, 1.0].into_iter().zip(&population.rows) {
        codes.visit(rows, rows, |&row, bin| {
            let band = band_of[bin as usize];
            let rate = totals[band].events / totals[band].weight;
            let residual = population.weights.of(row) * (label - rate);
            banded.push(BandedRow { group: groups[row as usize], band, residual });
        });
    }
    banded.sort_by_key(|row| (row.group, row.band));
    let whole: f64 = population.total.iter().sum();
    let square = |rows: &[BandedRow]| rows.iter().map(|row| row.residual).sum::<f64>().powi(2);
    let variance = |group: &[BandedRow]| {
        let by_band = group.chunk_by(|a, b| a.band == b.band);
        let scaled = |rows: &[BandedRow]| square(rows) * whole / totals[rows[0].band].weight;
        by_band.map(scaled).sum::<f64>() - square(group)
    };
    let by_group: f64 = banded.chunk_by(|a, b| a.group == b.group).map(variance).sum();
    let by_row: f64 = banded.chunks(1).map(variance).sum();
    // Bands that are each of one class leave no residuals to go by.
    if by_row > 0.0 { (by_group / by_row).max(1.0) } else { sampler.redundancy() }
}
