//! A card's constant and its cut-off.

use crate::data::{Mass, Population, Table};
use crate::defaults::rows::ENOUGH;
use crate::error::{Error, Result};
use crate::logistic::{intercept, log_odds};
use crate::metric::Ranking;
use crate::model::{Model, Parts};
use crate::problem::Problem;
use crate::rows::{ScoredRow, suffice};

/// The rows of the `eval_set` if it has at `least` so many of each class, or else the training rows.
/// Scores are the event's log-odds.
fn scored(
    parts: &Parts,
    problem: Problem,
    least: Mass<f64>,
    n_jobs: Option<usize>,
) -> Result<Vec<ScoredRow>> {
    // Without its notes, a card refuses no value: these rows may hold some that training lacks.
    let mut model = Model::new(Parts { card: None, ..parts.clone() });
    model.n_jobs = n_jobs;
    let of = |table: &Table, population: &Population| {
        let scores = model.decision_function(table)?;
        let rows = population.represented(&population.rows).into_iter();
        Ok(Vec::from_iter(rows.map(|row| row.scored(parts.event.turn(scores[row.index as usize])))))
    };
    if let Some(set) = problem.data.eval_set {
        let rows = Population::new(set, parts.event).and_then(|it| of(&set.table, &it));
        let rows = rows.map_err(Error::in_eval_set)?;
        if suffice(&rows, least) {
            return Ok(rows);
        }
    }
    of(&problem.data.table, problem.population)
}

/// Shares out the points with which the probabilities add up to the events.
pub(super) fn set_constant(
    parts: &mut Parts,
    problem: Problem,
    n_jobs: Option<usize>,
) -> Result<()> {
    let rows = scored(parts, problem, ENOUGH, n_jobs)?;
    // The search starts near its answer, however far the scaling's own offset is from it.
    let start = log_odds(problem.population.prior()[1]) - parts.event.turn(parts.offset);
    let rest = intercept(rows.into_iter().map(|row| ScoredRow { score: row.score + start, ..row }));
    parts.shift_points((parts.event.turn(start + rest) / parts.scale).round())
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
pub(super) fn threshold(parts: &Parts, problem: Problem, n_jobs: Option<usize>) -> Result<f64> {
    let rows = scored(parts, problem, parts.metric.deciding_rows(), n_jobs)?;
    let ranking = Ranking::weighted(rows, problem.workers);
    Ok(parts.event.turn(parts.metric.cut_off(&ranking)))
}
