//! The scores that a fit may start from: an `init_score`, or an ensembler's curves.

use crate::binning::Binning;
use crate::data::Table;
use crate::defaults::scores::{FARTHEST, START_TRIMMED};
use crate::holdout::Validation;
use crate::logistic::log_odds;
use crate::model::curve::Curve;
use crate::model::derived::Derived;
use crate::model::start_score;
use crate::problem::Problem;
use crate::refit::calibrate::{Calibration, calibrate_within};
use crate::refit::{Part, Watched};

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
    pub fn new(
        problem: Problem,
        given: &Given,
        validation: &Validation,
        eval: Option<&Validation>,
    ) -> Self {
        let (Problem { config, data, workers, .. }, curves) = (problem, &given.curves);
        if data.table.init_score.is_none() && curves.is_empty() {
            return Self::default();
        }
        let each = |table: &Table, score: &(dyn Fn(usize) -> f64 + Sync)| {
            let (rows, height) = (0..table.n_rows(), workers.chunk_len(table.n_rows(), 1024));
            let chunk = |first: usize| {
                Vec::from_iter(
                    (first..rows.end.min(first + height)).map(|row| config.event.turn(score(row))),
                )
            };
            workers.map(rows.clone().step_by(height), chunk).concat()
        };
        let of = |table: &Table| each(table, &|row| start_score(curves, 1.0, table, row));
        let at = |scores: &[f64], rows: &Validation| {
            Vec::from_iter(rows.rows.iter().map(|row| scores[row.1 as usize]))
        };
        let own = of(&data.table);
        let unseen =
            given.unseen_start.map_or_else(|| own.clone(), |score| each(&data.table, score));

        // The score may be on any scale, and its few extremes must not decide the line.
        let (scores, mut sorted) = (at(&unseen, validation), at(&unseen, validation));
        sorted.sort_unstable_by(f64::total_cmp);
        let trimmed =
            (sorted.len() as f64 * START_TRIMMED) as usize + usize::from(sorted.len() > 9);
        let (least, most) = (sorted[trimmed], sorted[sorted.len() - 1 - trimmed]);
        let reach = if most > least { most - least } else { FARTHEST };
        let rows = validation
            .rows
            .iter()
            .zip(scores)
            .map(|(row, score)| (row.0, score.clamp(least - reach, most + reach), row.2));
        let mut line = calibrate_within(&Vec::from_iter(rows), f64::MAX);
        // As a run's scores are, it is centred between the classes.
        line.offset -= log_odds(problem.population.prior()[1]);
        let on_line =
            |scores: Vec<f64>| Vec::from_iter(scores.into_iter().map(|score| line.at(score)));
        let (log_odds, unseen) = (on_line(own), on_line(unseen));
        let eval = eval
            .zip(data.eval_set)
            .map_or(Vec::new(), |(rows, set)| at(&on_line(of(&set.table)), rows));
        let scores =
            Watched { train: at(&log_odds, validation), unseen: at(&unseen, validation), eval };
        Self { line, log_odds, unseen, scores }
    }

    pub fn part(&self) -> Option<Part> {
        self.exists().then(|| Part {
            start_weight: 1.0,
            scores: self.scores.clone(),
            ..Part::default()
        })
    }

    pub fn exists(&self) -> bool {
        !self.log_odds.is_empty()
    }
}
