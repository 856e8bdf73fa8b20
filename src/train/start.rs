//! The scores that a fit may start from: an `init_score`, or an ensembler's curves.

use crate::binning::Binning;
use crate::data::Table;
use crate::defaults::scores::{FARTHEST, TRIMMED};
use crate::holdout::Validation;
use crate::logistic::log_odds;
use crate::model::curve::Curve;
use crate::model::derived::Derived;
use crate::model::start_score;
use crate::problem::Problem;
use crate::refit::calibrate::{Calibration, calibrate_within};
use crate::refit::{Judge, Part, Watched};

/// What a caller has settled before the boosting.
#[derive(Default)]
pub(crate) struct Given<'a> {
    /// The runs start from the sum of these, in log-odds of `true`.
    pub curves: Vec<Curve>,
    /// If the curves were fitted on the rows: each row's start from a fit that did not see it.
    pub unseen_start: Option<&'a (dyn Fn(usize) -> f64 + Sync)>,
    /// Whether other parts must be clearly better, to join the start.
    pub is_presumed_best: bool,
    /// Bins to use instead of choosing them.
    pub binnings: Option<Vec<Binning>>,
    /// With those: the derived columns to use, and their bins. The model lists even the unused ones.
    pub derived: Vec<(Derived, Binning)>,
}

#[derive(Default)]
pub(super) struct Start {
    /// From the given score of `true`, turned to the event, to the event's log-odds.
    pub line: Calibration,
    /// Those of each row, and the same by a fit that did not see it. Empty if there is no start.
    pub log_odds: Vec<f64>,
    pub unseen: Vec<f64>,
    pub scores: Watched,
}

impl Start {
    pub fn new(Judge { problem, validation, eval, .. }: &Judge, given: &Given) -> Self {
        let Problem { config, data, population, workers, .. } = *problem;
        if data.table.init_score.is_none() && given.curves.is_empty() {
            return Self::default();
        }
        let each = |table: &Table, score: &(dyn Fn(usize) -> f64 + Sync)| {
            let (mut all, height) =
                (vec![0.0; table.n_rows()], workers.chunk_len(table.n_rows(), 1024));
            workers.map(all.chunks_mut(height).zip((0..).step_by(height)), |(some, first)| {
                some.iter_mut()
                    .zip(first..)
                    .for_each(|(it, row)| *it = config.event.turn(score(row)));
            });
            all
        };
        let of = |table: &Table| each(table, &|row| start_score(&given.curves, 1.0, table, row));
        let at = |all: &[f64], of: &Validation| {
            Vec::from_iter(of.rows.iter().map(|it| all[it.1 as usize]))
        };
        let (mut own, mut of_eval) =
            (of(&data.table), data.eval_set.map_or(Vec::new(), |it| of(&it.table)));
        let mut unseen = given.unseen_start.map_or_else(|| own.clone(), |it| each(&data.table, it));

        // The score may be on any scale, and its few extremes must not decide the line.
        let mut sorted = at(&unseen, validation);
        sorted.sort_unstable_by(f64::total_cmp);
        let trimmed = (sorted.len() as f64 * TRIMMED) as usize + usize::from(sorted.len() > 9);
        let (least, most) = (sorted[trimmed], sorted[sorted.len() - 1 - trimmed]);
        let reach = if most > least { most - least } else { FARTHEST };
        let near = |row: u32| unseen[row as usize].clamp(least - reach, most + reach);
        let rows = Vec::from_iter(validation.rows.iter().map(|row| (row.0, near(row.1), row.2)));
        let mut line = calibrate_within(&rows, f64::MAX);
        // As a run's scores are, it is centred between the classes.
        line.offset -= log_odds(population.prior()[1]);
        own.iter_mut().chain(&mut unseen).chain(&mut of_eval).for_each(|it| *it = line.at(*it));
        let eval = eval.as_ref().map_or(Vec::new(), |rows| at(&of_eval, rows));
        let scores = Watched { train: at(&own, validation), unseen: at(&unseen, validation), eval };
        Self { line, log_odds: own, unseen, scores }
    }

    pub fn part(&self) -> Option<Part> {
        let scores = self.scores.clone();
        self.exists().then_some(Part { start_weight: 1.0, scores, ..Part::default() })
    }

    pub fn exists(&self) -> bool {
        !self.log_odds.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::Example;
    use crate::refit::judging;

    #[test]
    fn a_score_on_any_scale_becomes_log_odds() {
        judging(&Example::new(8_000, 1, |x| 2.0 * x[0]), |judge| {
            let knots = vec![(-1.0, 300.0), (1.0, 700.0)];
            let curves = vec![Curve { feature: 0, knots, missing: 0.0, mean: 0.0 }];
            let line = Start::new(&judge, &Given { curves, ..Given::default() }).line;
            assert!((line.at(700.0) - 2.0).abs() < 0.15 && (line.at(300.0) + 2.0).abs() < 0.15);
        });
    }
}
