//! A card's constant and its cut-off, from all the rows that are most like the future.

use crate::data::{Population, Table};
use crate::defaults::card::{CUT_OFF_ROWS, PERIODS};
use crate::error::{Error, Result};
use crate::logistic::{intercept, log_odds};
use crate::metric::{Ranking, Scored};
use crate::model::{Model, Parts};
use crate::train::Problem;

/// The rows of the `eval_set`, or else of the latest period, or else all: the first that are enough.
/// Their scores are the event's log-odds.
fn scored(parts: &Parts, problem: Problem, is_enough: impl Fn(&Scored) -> bool) -> Result<Scored> {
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

/// The rows of each class.
fn counts(rows: &Scored) -> [f64; 2] {
    [false, true].map(|class| rows.iter().filter(|row| row.0 == class).count() as f64)
}

/// Shares out the points with which the probabilities add up to the events.
pub(super) fn set_constant(parts: &mut Parts, problem: Problem) -> Result<()> {
    let rows = scored(parts, problem, |rows| counts(rows).iter().all(|&it| it >= CUT_OFF_ROWS))?;
    // The search starts near its answer, however far the scaling's own offset is from it.
    let start = log_odds(problem.population.prior()[1]) - parts.event.turn(parts.offset);
    let rest =
        intercept(rows.into_iter().map(|(event, score, weight)| (event, score + start, weight)));
    parts.shift_points((parts.event.turn(start + rest) / parts.scale).round())
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
pub(super) fn threshold(parts: &Parts, problem: Problem) -> Result<f64> {
    let is_enough = |rows: &Scored| {
        let [others, events] = counts(rows);
        let limit = parts.metric.max_fpr().map(|rate| rate * others);
        let limit = limit.or(parts.metric.cut().map(|share| share * (others + events)));
        limit.unwrap_or(others.min(events)) >= CUT_OFF_ROWS
    };
    let ranking = Ranking::weighted(scored(parts, problem, is_enough)?, problem.workers);
    Ok(parts.event.turn(parts.metric.cut_off(&ranking)))
}
