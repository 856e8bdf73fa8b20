//! Rows in time: periods, and stretches of consecutive rows.

use ndarray::ArrayView1;

use crate::data::Population;
use crate::defaults::rows;

/// See [`super::Holdout::periods`].
pub(super) fn periods(time: ArrayView1<f64>, population: &Population, count: usize) -> Vec<u8> {
    let rarer = &population.rows[population.rarer_class()];
    let mut times = Vec::from_iter(rarer.iter().map(|&row| time[row as usize]));
    times.sort_unstable_by(f64::total_cmp);
    let mut starts = Vec::from_iter((0..count).map(|at| times[at * times.len() / count]));
    starts.dedup();
    time.iter().map(|time| starts[1..].partition_point(|start| start <= time) as u8).collect()
}

/// Visits each row with its stretch. Both classes have the same say in where those end.
pub(super) fn stretches(
    population: &Population,
    time: Option<ArrayView1<f64>>,
    count: usize,
    mut visit: impl FnMut(u32, u8),
) {
    // Rows of one time are scattered evenly, class by class, in case they are sorted by something else.
    let place = |rows: &[u32], at: usize| {
        let when = time.map_or(rows[at].into(), |time| time[rows[at] as usize]);
        (when, (at as u32).wrapping_mul(0x9e37_79b9))
    };
    let taken = population.counts()[0].max(population.counts()[1]).min(rows::SOME);
    let evenly = |rows| (0..taken).map(move |at| place(rows, at * rows.len() / taken));
    let mut places = Vec::from_iter(population.rows.iter().flat_map(|rows| evenly(rows)));
    places.sort_by(|a, b| a.partial_cmp(b).expect("times are finite"));
    let starts = Vec::from_iter((1..count).map(|at| places[at * places.len() / count]));
    for (rows, at) in population.rows.iter().flat_map(|it| (0..it.len()).map(move |at| (it, at))) {
        visit(rows[at], starts.partition_point(|start| *start <= place(rows, at)) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_one_time_share_a_period_and_are_dealt_into_stretches_by_class() {
        let time = ndarray::Array1::from_shape_fn(240, |row| (row / 120) as f64);
        let rows =
            [false, true].map(|class| (0..240).filter(|row| (row % 120 < 30) == class).collect());
        let population =
            Population { rows, weights: Default::default(), total: [180.0, 60.0], scale: 1.0 };
        assert!(
            periods(time.view(), &population, 10)
                .iter()
                .zip(&time)
                .all(|(&it, &time)| f64::from(it) == time)
        );
        let mut events = [0usize; 6];
        stretches(&population, Some(time.view()), 6, |row, it| {
            events[usize::from(it)] += usize::from(row % 120 < 30)
        });
        assert!(events.iter().all(|count| count.abs_diff(10) <= 2), "{events:?}");
    }
}
