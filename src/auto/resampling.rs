//! Which rows validate the fit, and which rows each of the final models leaves out.

use crate::data::Time;
use crate::defaults::folds::{BATCHES, FOLDS, SMALL_FOLD_SUFFICES};
use crate::defaults::{is_on, levels::PERIODS};
use crate::encode::Batches;
use crate::folds::{CvSplit, Folds, Timeline};
use crate::problem::Problem;

const NO_BLOCKS: &str = "the fit could not validate on later rows, because the two classes hardly \
    overlap in time, or one class has very few rows. It used randomly chosen validation rows \
    instead. Check that time holds the moment when each row was scored, not the moment when its \
    outcome became known.";

pub(super) struct Resampling<'a> {
    /// Random, even with a time: every row then has an out-of-fold score from a model that knows its
    /// period, so the probabilities have the level of all the rows.
    pub folds: Folds,
    pub time: Option<InTime>,
    /// For the rates of levels.
    pub batches: Batches<'a>,
}

pub(super) struct InTime {
    /// Consecutive, from the earliest.
    pub blocks: Folds,
    /// The column that holds the time, if one does.
    pub column: Option<usize>,
    /// False if the table is merely in the order of a column of dates.
    pub is_stated: bool,
}

impl<'a> Resampling<'a> {
    pub fn new(problem: Problem<'a>) -> Self {
        let random_batches = problem.sampler.folds(BATCHES, 0);
        let events = problem.population.rarer() as f64 / problem.sampler.redundancy();
        let folds =
            random_batches.coarsened(if events > SMALL_FOLD_SUFFICES { BATCHES } else { FOLDS });
        match is_on("time").then(|| cut_in_time(problem)).flatten() {
            Some((time, periods)) => {
                Self { folds, time: Some(time), batches: Batches::new(problem, periods, true) }
            }
            None => {
                Self { folds, time: None, batches: Batches::new(problem, random_batches, false) }
            }
        }
    }

    /// The split of the final model number `number`.
    pub fn random_split(&self, number: usize) -> CvSplit<'_> {
        self.folds.leave_out(number % self.folds.count())
    }

    /// Those of the first six models: all that there are, unless the table is large.
    pub fn first_random_splits(&self) -> Vec<CvSplit<'_>> {
        (0..FOLDS).map(|number| self.random_split(number)).collect()
    }

    /// With a time: the split that validates on the latest block but `number`, after training on those
    /// before it.
    pub fn forward_split(&self, number: usize) -> Option<CvSplit<'_>> {
        Some(self.time.as_ref()?.blocks.forward_to(FOLDS - 1 - number))
    }
}

/// The blocks for validation, and the periods for the rates of levels. `None` if there is no time, if it
/// never changes, or if it leaves a block without one of the classes.
fn cut_in_time(problem: Problem) -> Option<(InTime, Folds)> {
    let (times, column) = match problem.data.time {
        Some(times) => (times.to_vec(), problem.time_column),
        None => {
            let at = sorted_dates(problem)?;
            let dates = &problem.data.table.columns[at];
            ((0..dates.len()).map(|row| dates.get(row)).collect(), Some(at))
        }
    };
    let timeline = Timeline::new(problem.sampler, times);
    let periods = Some(timeline.periods(PERIODS)).filter(|periods| periods.count() > 1)?;
    let is_stated = problem.data.time.is_some();
    let blocks = timeline.blocks(FOLDS);
    if blocks.is_none() && is_stated {
        problem.control.warn(NO_BLOCKS.into());
    }
    Some((InTime { blocks: blocks?, column, is_stated }, periods))
}

/// The first column of dates that has no gap, and in whose order the rows are, from either end.
fn sorted_dates(problem: Problem) -> Option<usize> {
    let Problem { data, population, .. } = problem;
    data.table.columns.iter().position(|column| {
        let rows = (0..column.len()).filter(|&row| population.weights.of(row as u32) > 0.0);
        let dates = rows.map(|row| column.get(row));
        // NaN is in no order, and a constant is in both.
        column.time().is_some_and(Time::is_date)
            && dates.clone().is_sorted() != dates.rev().is_sorted()
    })
}
