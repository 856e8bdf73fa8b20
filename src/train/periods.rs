//! Rows in time: the latest of them, and whether what sets those apart will last.

use crate::data::{Mass, Population, Row};
use crate::defaults::time::{PERIODS, SHOCK};
use crate::defaults::{evidence::CLEAR, folds::FOLDS, rows::ENOUGH};
use crate::logistic::intercept;
use crate::refit::calibrate::Bands;
use crate::refit::{Gain, scored, suffice};

/// Each row's period.
pub(super) struct Periods(pub Vec<u8>);

impl Periods {
    /// The same rows, of which only those in some periods have weight.
    fn within(&self, rows: &[Row], periods: std::ops::Range<u8>) -> Vec<Row> {
        let row =
            |it: &Row| (it.0, it.1, it.2 * f64::from(periods.contains(&self.0[it.1 as usize])));
        rows.iter().map(row).collect()
    }

    /// The fewest latest periods that have as many rows as a fold, and at `least` so many of each class:
    /// the first of them, and their rows.
    pub fn latest(&self, rows: &[Row], least: Mass<f64>) -> (u8, Vec<Row>) {
        let is_large =
            |rows: &[Row]| FOLDS * rows.iter().filter(|it| it.2 > 0.0).count() >= rows.len();
        let mut tails = (1..PERIODS as u8).rev().map(|it| (it, self.within(rows, it..u8::MAX)));
        tails.find(|it| is_large(&it.1) && suffice(&it.1, least)).unwrap_or((0, rows.to_vec()))
    }

    /// What to add to `log_odds` that suit the latest rows, if their event rate is no further from
    /// that of all the rows than earlier periods' passing shocks were.
    pub fn shock(&self, rows: &[Row], log_odds: &[f64]) -> f64 {
        let offset = |rows: &[Row]| Some(intercept(Bands::new(&scored(rows, log_odds)?).halves()));
        let earlier = (0..self.latest(rows, ENOUGH).0).map(|it| self.within(rows, it..it + 1));
        let earlier = Vec::from_iter(earlier.filter_map(|rows| offset(&rows)));
        offset(rows).filter(|&to_all| !is_lasting(to_all, &earlier)).unwrap_or(0.0)
    }
}

/// The log-odds in each of the first `count` of the rows' `periods`, less those of all the rows.
pub(super) fn effects(population: &Population, periods: &[u8], count: usize) -> Vec<f64> {
    let mut masses = [population.prior(); 256];
    for (class, rows) in population.rows.iter().enumerate() {
        for &row in rows {
            let mass = &mut masses[usize::from(periods[row as usize])][class];
            *mass += population.weights.of(row) / population.scale;
        }
    }
    let log_odds = |mass: &Mass<f64>| libm::log(mass[1] / mass[0]);
    masses[..count].iter().map(|it| log_odds(it) - log_odds(&population.total)).collect()
}

/// Whether some periods' `effects` jump about, by clearly more than chance would make them.
pub(super) fn have_shocks(effects: &[f64], population: &Population) -> bool {
    let by_chance = effects.len() as f64 / population.rarer() as f64;
    shock_size(effects).powi(2) > SHOCK * SHOCK + CLEAR * by_chance
}

/// Whether the latest period's `effect` is clearly more than the shocks of the `earlier` ones, which
/// came and went.
pub(super) fn is_lasting(effect: f64, earlier: &[f64]) -> bool {
    Gain { mean: effect.abs(), standard_error: shock_size(earlier) }.is_clear()
}

/// The standard deviation of what comes and goes in a series. Second differences know nothing of a trend.
fn shock_size(series: &[f64]) -> f64 {
    let squares = series.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).powi(2) / 6.0);
    (squares.clone().sum::<f64>() / squares.count().max(1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_or_a_break_lasts_and_a_shock_does_not() {
        assert!(is_lasting(0.5, &[-0.5, -0.3, -0.1, 0.1, 0.3]));
        assert!(is_lasting(0.8, &[-0.1, -0.15, -0.1, -0.12, -0.1]));
        assert!(!is_lasting(0.8, &[-0.9, 0.4, -0.2, 0.7, -0.6]));
    }

    #[test]
    fn the_latest_rows_reach_back_as_far_as_they_must() {
        let periods = Periods((0..80).map(|row| row / 20).collect());
        let rows = Vec::from_iter((0..80).map(|row| (row % 4 == 0, row, 1.0)));
        for (least, first) in [(5.0, 3), (6.0, 2), (21.0, 0)] {
            let (found, rows) = periods.latest(&rows, [least; 2]);
            assert!(
                found == first && rows.iter().all(|it| (it.2 > 0.0) == (it.1 >= 20 * first as u32))
            );
        }
    }
}
