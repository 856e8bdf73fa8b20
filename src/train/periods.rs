//! With a `time`: the latest rows, and whether what sets them apart will last.

use crate::data::{Population, Row};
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

    /// The first of the latest periods that hold this share of each class, and at `least` so many rows of it.
    fn first_of_latest(&self, rows: &[Row], share: f64, least: f64) -> u8 {
        let mut counts = [[0.0; 2]; PERIODS];
        rows.iter()
            .for_each(|row| counts[usize::from(self.0[row.1 as usize])][usize::from(row.0)] += 1.0);
        let from = |first: usize| {
            [0, 1].map(|class| counts[first..].iter().map(|it| it[class]).sum::<f64>())
        };
        let rarer = usize::from(from(0)[1] <= from(0)[0]);
        let is_enough = |&first: &usize| {
            from(first)[rarer] >= share * from(0)[rarer]
                && from(first).iter().all(|&rows| rows >= least)
        };
        (0..PERIODS).rev().find(is_enough).unwrap_or(0) as u8
    }

    /// The same rows, of which only the latest share has weight.
    pub fn latest(&self, rows: &[Row], share: f64, least: f64) -> Vec<Row> {
        let first = self.first_of_latest(rows, share, least);
        rows.iter()
            .map(|&(event, row, weight)| {
                (event, row, weight * f64::from(self.0[row as usize] >= first))
            })
            .collect()
    }

    /// Whether the event rate jumps about from period to period. With too few to tell, it may.
    pub fn have_shocks(&self, population: &Population) -> bool {
        let mut masses = [[0.0; 2]; PERIODS];
        for (class, rows) in population.rows.iter().enumerate() {
            for &row in rows {
                masses[usize::from(self.0[row as usize])][class] += population.weights.of(row);
            }
        }
        let log_odds = masses.iter().map(|mass| libm::log(mass[1] / mass[0]));
        let log_odds = Vec::from_iter(log_odds.filter(|it| it.is_finite()));
        let by_chance = log_odds.len() as f64 / population.rarer() as f64;
        log_odds.len() < PERIODS / 2 || shock_size(&log_odds).powi(2) > SHOCK * SHOCK + by_chance
    }

    /// What to add to `log_odds` that suit the latest rows, if their event rate is no further from
    /// that of all the rows than earlier periods' passing shocks were.
    pub fn shock(&self, rows: &[Row], log_odds: &[f64]) -> f64 {
        let first = self.first_of_latest(rows, CALIBRATED, LEAST_ROWS);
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
    Gain { mean: effect.abs(), standard_error: shock_size(earlier) }.is_clear()
}

/// The standard deviation of what comes and goes in a series. Second differences know nothing of a trend.
pub(super) fn shock_size(series: &[f64]) -> f64 {
    let squares = series.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).powi(2) / 6.0);
    (squares.clone().sum::<f64>() / squares.count().max(1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::is_lasting;

    #[test]
    fn a_trend_or_a_break_lasts_and_a_shock_does_not() {
        assert!(is_lasting(0.5, &[-0.5, -0.3, -0.1, 0.1, 0.3]));
        assert!(is_lasting(0.8, &[-0.1, -0.15, -0.1, -0.12, -0.1]));
        assert!(!is_lasting(0.8, &[-0.9, 0.4, -0.2, 0.7, -0.6]));
    }
}
