//! With a `time`: the latest rows, and whether what sets them apart will last.

use crate::data::Row;
use crate::defaults::time::*;
use crate::logistic::intercept;
use crate::problem::Problem;
use crate::refit::Gain;
use crate::refit::calibrate::Bands;

/// Each row's period.
pub(super) struct Periods(Vec<u8>);

impl Periods {
    pub fn new(problem: Problem) -> Option<Self> {
        problem.holdout.periods(PERIODS).map(Self)
    }

    /// The first of the latest periods that hold this share of each class, and enough rows of it.
    fn first_of_latest(&self, rows: &[Row], share: f64) -> u8 {
        let mut counts = [[0.0; 2]; PERIODS];
        rows.iter()
            .for_each(|row| counts[usize::from(self.0[row.1 as usize])][usize::from(row.0)] += 1.0);
        let from = |first: usize| {
            [0, 1].map(|class| counts[first..].iter().map(|it| it[class]).sum::<f64>())
        };
        let rarer = usize::from(from(0)[1] <= from(0)[0]);
        let is_enough = |&first: &usize| {
            from(first)[rarer] >= share * from(0)[rarer]
                && from(first).iter().all(|&rows| rows >= LEAST_ROWS)
        };
        (0..PERIODS).rev().find(is_enough).unwrap_or(0) as u8
    }

    /// The same rows, of which only the latest share has weight.
    pub fn latest(&self, rows: &[Row], share: f64) -> Vec<Row> {
        let first = self.first_of_latest(rows, share);
        rows.iter()
            .map(|&(event, row, weight)| {
                (event, row, weight * f64::from(self.0[row as usize] >= first))
            })
            .collect()
    }

    /// What to add to `log_odds` that suit the latest rows, if their event rate is no further from
    /// that of all the rows than earlier periods' passing shocks were.
    pub fn shock(&self, rows: &[Row], log_odds: &[f64]) -> f64 {
        let first = self.first_of_latest(rows, CALIBRATED);
        let offset = |kept: &dyn Fn(u8) -> bool| {
            let known = rows
                .iter()
                .zip(log_odds)
                .filter(|(row, it)| kept(self.0[row.1 as usize]) && !it.is_nan());
            let rows = Vec::from_iter(known.map(|(row, &log_odds)| (row.0, log_odds, row.2)));
            let bands = Bands::new(&rows);
            rows.iter().any(|row| row.0 != rows[0].0).then(|| intercept(bands.halves()))
        };
        let earlier = Vec::from_iter((0..first).filter_map(|period| offset(&|it| it == period)));
        let to_all = offset(&|_| true).unwrap_or(0.0);
        if is_lasting(to_all, &earlier) { 0.0 } else { to_all }
    }
}

/// Whether the latest period's `effect` is clearly more than the shocks of the `earlier` ones, which
/// came and went.
pub(super) fn is_lasting(effect: f64, earlier: &[f64]) -> bool {
    // Second differences know nothing of a trend.
    let squares = earlier.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).powi(2) / 6.0);
    let standard_error = (squares.clone().sum::<f64>() / squares.count().max(1) as f64).sqrt();
    Gain { mean: effect.abs(), standard_error }.is_clear()
}
