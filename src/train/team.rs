//! Runs that advance side by side. Threads that they leave free share the work of a round.

use std::ops::Range;

use super::average::Snapshot;
use super::prepared::Prepared;
use crate::boost::{Inputs, Run};
use crate::error::Result;
use crate::holdout::Folds;
use crate::params::Style;
use crate::problem::Problem;
use crate::refit::{Judge, MODEL, Term};

pub(super) struct Team<'a> {
    judge: &'a Judge<'a>,
    inputs: Inputs<'a>,
    /// Each run leaves out one of these.
    folds: Option<&'a Folds<'a>>,
    /// Each one's number. It takes memory only from its first round to its last.
    runs: Vec<(usize, Option<Run<'a>>)>,
}

impl<'a> Team<'a> {
    pub fn new(
        of: &'a Prepared,
        style: Style,
        numbers: Range<usize>,
        folds: Option<&'a Folds>,
    ) -> Self {
        let Prepared { judge: judge @ Judge { binned, .. }, plan, derived, features, .. } = of;
        let Problem { config, population, control, .. } = judge.problem;
        let start = if style.from_start { &of.start.log_odds[..] } else { &[] };
        let inputs =
            Inputs { config, plan, style, population, binned, derived, features, start, control };
        control.plan(numbers.len() * style.rounds);
        Self { judge, inputs, folds, runs: numbers.map(|number| (number, None)).collect() }
    }

    pub fn advance_to(&mut self, round: usize) -> Result<Vec<Snapshot>> {
        let (Judge { problem, binned, validation, eval, .. }, inputs) = (self.judge, self.inputs);
        let (style, spare) = (inputs.style, problem.workers.spare(self.runs.len()));
        problem.workers.try_map(&mut self.runs, |(number, paused)| {
            let without = self.folds.map(|folds| (folds, inputs.plan.fold(*number)));
            let mut run = paused.take().unwrap_or_else(|| {
                let kind = 2 * usize::from(style.is_greedy) + usize::from(!style.from_start);
                let (rows, random) = problem.holdout.bag(4 * *number + kind, without, style.bag);
                Run::new(inputs, rows, &self.judge.folds, &validation.numbers(), random, spare)
            });
            run.advance_to(round, spare)?;
            let (weight, centre, start_weight) = run.scale();
            let mut term = Term { rules: run.rules.clone(), centre, ..Term::default() };
            without.iter().map(|it| it.1).chain([MODEL]).for_each(|of| term.weights[of] = weight);
            let eval = eval.as_ref().map(|it| it.points(&run.rules, &binned.features, spare));
            let points = [run.watched(), eval.unwrap_or_default()];
            *paused = (round < style.rounds).then_some(run);
            Ok(Snapshot { term, start_weight, points })
        })
    }
}
