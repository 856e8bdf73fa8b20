//! How much less grouped rows tell about one column than independent rows would.

use crate::binning::codes::Codes;
use crate::data::Mass;
use crate::problem::Problem;

/// A row's group, its band, and its weighted residual.
type Cell = (u32, usize, f64);

/// The variance of the contrasts between a column's `bands` of bins when it is summed by group,
/// over that when it is summed by row: Rao and Scott's correction. `masses` are the bins'.
pub(super) fn of_bands(
    problem: Problem,
    codes: &Codes,
    bands: &[Vec<usize>],
    masses: &[Mass<f64>],
) -> f64 {
    let Problem { population, holdout, .. } = problem;
    // A sparse table is too wide for a pass over all its rows for each column.
    let Some(groups) = holdout.groups().filter(|_| codes.unstored_bin().is_none()) else {
        return holdout.redundancy();
    };
    let (mut band_of, mut totals) = (vec![0; masses.len()], vec![(0.0, 0.0); bands.len()]);
    for (band, bins) in bands.iter().enumerate() {
        for &bin in bins {
            let ([others, events], (rows, sum)) = (masses[bin], totals[band]);
            (band_of[bin], totals[band]) = (band, (rows + others + events, sum + events));
        }
    }
    let mut cells = Vec::<Cell>::new();
    for (label, rows) in [0.0, 1.0].into_iter().zip(&population.rows) {
        codes.visit(rows, rows, |&row, bin| {
            let band = band_of[bin as usize];
            let residual = label - totals[band].1 / totals[band].0;
            cells.push((groups[row as usize], band, population.weights.of(row) * residual));
        });
    }
    cells.sort_by_key(|&(group, band, _)| (group, band));
    let whole: f64 = population.total.iter().sum();
    let variance = |unit: &[Cell]| {
        let square = |rows: &[Cell]| rows.iter().map(|it| it.2).sum::<f64>().powi(2);
        let by_band = unit.chunk_by(|a, b| a.1 == b.1);
        by_band.map(|it| square(it) * whole / totals[it[0].1].0).sum::<f64>() - square(unit)
    };
    let by_group: f64 = cells.chunk_by(|a, b| a.0 == b.0).map(variance).sum();
    let by_row: f64 = cells.chunks(1).map(variance).sum();
    // Bands that are each of one class leave no residuals to go by.
    if by_row > 0.0 { (by_group / by_row).max(1.0) } else { holdout.redundancy() }
}
