//! The rows that a fit watches, and what they say of some scores.

use super::calibrate::{Bands, Calibration, calibrate};
use super::evidence::Gain;
use super::part::{Term, Watched};
use crate::binning::codes::Binned;
use crate::data::Row;
use crate::holdout::{Folds, Validation};
use crate::metric::{Objective, Scored};
use crate::model::Checkpoint;
use crate::problem::Problem;

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub problem: Problem<'a>,
    pub binned: &'a Binned,
    pub objective: Objective,
    pub folds: &'a Folds<'a>,
    pub validation: &'a Validation,
    pub eval: Option<&'a Validation>,
    /// The rows that the fit's choices go by: the evaluation set, or else the validation rows, of
    /// which with a `time` only the latest have weight.
    pub rows: &'a [Row],
}

impl Judge<'_> {
    /// What a term gives the watched rows. Unseen rows get the same.
    pub fn scores(&self, term: &Term) -> Watched {
        let of = |rows: &Validation| {
            let points = rows.points(&term.rules, &self.binned.features, self.problem.workers);
            Vec::from_iter(points.into_iter().map(|it| (f64::from(it) - term.centre) * term.weight))
        };
        let train = of(self.validation);
        Watched { unseen: train.clone(), train, eval: self.eval.map_or(Vec::new(), of) }
    }

    /// The scores of [`Self::rows`].
    pub fn judged<'s>(&self, scores: &'s Watched) -> &'s [f64] {
        if self.eval.is_some() { &scores.eval } else { &scores.unseen }
    }

    /// What steps are accepted on, on those rows. `None` if a class has no unseen row.
    pub fn value(&self, scores: &Watched) -> Option<f64> {
        Some(
            Bands::new(&scored(self.rows, self.judged(scores))?)
                .value(self.objective.for_acceptance()),
        )
    }

    pub fn gain(&self, before: &Watched, after: &Watched) -> Gain {
        let groups = self.problem.holdout.groups().filter(|_| self.eval.is_none());
        Gain::in_ranking(
            &self.objective,
            self.rows,
            groups,
            self.judged(before),
            self.judged(after),
        )
    }

    /// The map from these scores to log-odds.
    pub fn line(&self, scores: &Watched) -> Option<Calibration> {
        Some(calibrate(&scored(self.rows, self.judged(scores))?))
    }

    /// `metric` tells the metric of some rows.
    pub fn checkpoint(
        &self,
        round: usize,
        scores: &Watched,
        metric: impl Fn(Scored) -> f64,
    ) -> Checkpoint {
        let of = |rows: &Validation, scores| scored(&rows.rows, scores).map(&metric);
        Checkpoint {
            round,
            train: of(self.validation, &scores.train).unwrap_or(0.0),
            out_of_bag: of(self.validation, &scores.unseen),
            eval: self.eval.and_then(|rows| of(rows, &scores.eval)),
        }
    }
}

/// The rows that have any weight and a score, with each class weighted as a whole. `None` if a class
/// has no such row.
pub(crate) fn scored(rows: &[Row], scores: &[f64]) -> Option<Scored> {
    let (mut all, mut kept) = ([0.0; 2], [0.0; 2]);
    let mut scored = Vec::with_capacity(rows.len());
    for (&(positive, _, weight), &score) in rows.iter().zip(scores) {
        all[usize::from(positive)] += weight;
        if weight > 0.0 && !score.is_nan() {
            kept[usize::from(positive)] += weight;
            scored.push((positive, score, weight));
        }
    }
    let factors = [0, 1].map(|class| all[class] / kept[class]);
    scored.iter_mut().for_each(|row| row.2 *= factors[usize::from(row.0)]);
    (kept[0] > 0.0 && kept[1] > 0.0).then_some(scored)
}
