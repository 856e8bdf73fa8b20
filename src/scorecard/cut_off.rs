//! A card's constant and its cut-off, from all the rows that are most like the future.

use crate::data::{Mass, Population, Table};
use crate::defaults::folds::CROSS_FITTED;
use crate::defaults::rows::ENOUGH;
use crate::error::{Error, Result};
use crate::logistic::{intercept, log_odds};
use crate::metric::{Ranking, Scored};
use crate::model::{Model, Parts};
use crate::problem::Problem;
use crate::refit::suffice;

/// The rows of the `eval_set`, or else of the latest period, or else all: the first that have
/// at `least` so many of each class. Scores are the event's log-odds.
fn scored(parts: &Parts, problem: Problem, least: Mass<f64>) -> Result<Scored> {
    // Without its notes, a card refuses no value: these rows may hold some that training lacks.
    let model = Model::new(Parts { card: None, ..parts.clone() });
    let of = |table: &Table, population: &Population, takes: &dyn Fn(u32) -> bool| {
        let scores = model.decision_function(table)?;
        let rows = population.represented(&population.rows).into_iter().filter(|row| takes(row.1));
        let row = |(event, row, weight)| (event, parts.event.turn(scores[row as usize]), weight);
        Ok(Scored::from_iter(rows.map(row)))
    };
    if let Some(set) = problem.data.eval_set {
        let rows = Population::new(set, parts.event).and_then(|it| of(&set.table, &it, &|_| true));
        let rows = rows.map_err(Error::in_eval_set)?;
        if suffice(&rows, least) {
            return Ok(rows);
        }
    }
    if let Some(periods) = problem.holdout.periods(CROSS_FITTED) {
        let last = periods.iter().copied().max();
        let is_late = |row: u32| Some(periods[row as usize]) == last;
        let rows = of(&problem.data.table, problem.population, &is_late)?;
        if suffice(&rows, least) {
            return Ok(rows);
        }
    }
    of(&problem.data.table, problem.population, &|_| true)
}

/// Shares out the points with which the probabilities add up to the events.
pub(super) fn set_constant(parts: &mut Parts, problem: Problem) -> Result<()> {
    let rows = scored(parts, problem, ENOUGH)?;
    // The search starts near its answer, however far the scaling's own offset is from it.
    let start = log_odds(problem.population.prior()[1]) - parts.event.turn(parts.offset);
    let rest =
        intercept(rows.into_iter().map(|(event, score, weight)| (event, score + start, weight)));
    parts.shift_points((parts.event.turn(start + rest) / parts.scale).round())
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
pub(super) fn threshold(parts: &Parts, problem: Problem) -> Result<f64> {
    let ranking =
        Ranking::weighted(scored(parts, problem, parts.metric.deciding_rows())?, problem.workers);
    Ok(parts.event.turn(parts.metric.cut_off(&ranking)))
}
