//! A card's constant and its cut-off, from all the rows that are most like the future.

use crate::data::{Mass, Population, Table};
use crate::defaults::card::PERIODS;
use crate::defaults::time::LEAST_ROWS;
use crate::error::{Error, Result};
use crate::logistic::{intercept, log_odds};
use crate::metric::{Ranking, Scored};
use crate::model::{Model, Parts};
use crate::problem::Problem;

/// The rows of the `eval_set`, or else of the latest period, or else all: the first that have
/// enough of each class, and a fifth of that in these `shares` of it. Scores are the event's log-odds.
fn scored(parts: &Parts, problem: Problem, shares: Mass<f64>) -> Result<Scored> {
    let is_enough = |rows: &Scored| {
        let count = |class: usize| rows.iter().filter(|row| usize::from(row.0) == class).count();
        (0..2).all(|class| count(class) as f64 * (5.0 * shares[class]).min(1.0) >= LEAST_ROWS)
    };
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
        let rows = rows.map_err(|error| match error {
            Error::Data(message) => Error::Data(format!("eval_set: {message}")),
            other => other,
        })?;
        if is_enough(&rows) {
            return Ok(rows);
        }
    }
    if let Some(periods) = problem.holdout.periods(PERIODS) {
        let last = periods.iter().copied().max();
        let is_late = |row: u32| Some(periods[row as usize]) == last;
        let rows = of(&problem.data.table, problem.population, &is_late)?;
        if is_enough(&rows) {
            return Ok(rows);
        }
    }
    of(&problem.data.table, problem.population, &|_| true)
}

/// Shares out the points with which the probabilities add up to the events.
pub(super) fn set_constant(parts: &mut Parts, problem: Problem) -> Result<()> {
    let rows = scored(parts, problem, [1.0; 2])?;
    // The search starts near its answer, however far the scaling's own offset is from it.
    let start = log_odds(problem.population.prior()[1]) - parts.event.turn(parts.offset);
    let rest =
        intercept(rows.into_iter().map(|(event, score, weight)| (event, score + start, weight)));
    parts.shift_points((parts.event.turn(start + rest) / parts.scale).round())
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
pub(super) fn threshold(parts: &Parts, problem: Problem) -> Result<f64> {
    let shares = parts.metric.max_fpr().or(parts.metric.cut()).map_or([1.0; 2], |it| [it, 1.0]);
    let ranking = Ranking::weighted(scored(parts, problem, shares)?, problem.workers);
    Ok(parts.event.turn(parts.metric.cut_off(&ranking)))
}
