//! The rows on which the fit makes its choices, and what they say of some predictions.

use super::policy::FitPolicy;
use super::resampling::Resampling;
use crate::calibration::{Calibration, PooledScores};
use crate::encode::BinnedRows;
use crate::evidence::Gain;
use crate::folds::CvSplit;
use crate::metric::Objective;
use crate::problem::Problem;
use crate::rows::{ScoredRow, WeightedRow, with_scores};

/// A learner's scores of rows that it did not train on.
#[derive(Clone, Default)]
pub(super) struct Predictions {
    /// For each row of the scored sample, by the models that held it out. NaN if none did.
    pub out_of_fold: Vec<f64>,
    /// For each row of the evaluation set, if there is one.
    pub eval: Vec<f64>,
}

impl Predictions {
    pub fn add(&mut self, other: &Self, weight: f64) {
        for (sums, scores) in
            [(&mut self.out_of_fold, &other.out_of_fold), (&mut self.eval, &other.eval)]
        {
            sums.resize(scores.len(), 0.0);
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += weight * score);
        }
    }
}

/// The user's evaluation set, or else the rows that the validation splits hold out.
pub(super) struct Validation {
    pub rows: Vec<WeightedRow>,
    /// Their positions in the scored sample. `None` for an evaluation set.
    positions: Option<Vec<usize>>,
    objective: Objective,
}

/// The splits on which every learner is validated.
pub(super) fn validation_splits<'a>(
    policy: &FitPolicy,
    resampling: &'a Resampling,
) -> Vec<CvSplit<'a>> {
    let split = |number| {
        let forward = policy.validates_in_time.then(|| resampling.forward_split(number)).flatten();
        forward.unwrap_or_else(|| resampling.random_split(number))
    };
    (0..policy.n_validation_splits).map(split).collect()
}

impl Validation {
    pub fn new(
        policy: &FitPolicy,
        resampling: &Resampling,
        sample: &[WeightedRow],
        eval_set: Option<&BinnedRows>,
    ) -> Self {
        let objective = policy.loss.objective;
        if let Some(set) = eval_set {
            return Self { rows: set.rows.clone(), positions: None, objective };
        }
        let splits = validation_splits(policy, resampling);
        let is_held_out =
            |&at: &usize| splits.iter().any(|split| split.holds_out(sample[at].index));
        let positions = Vec::from_iter((0..sample.len()).filter(is_held_out));
        let rows = positions.iter().map(|&at| sample[at]).collect();
        Self { rows, positions: Some(positions), objective }
    }

    /// Those of the validation rows.
    pub fn scores(&self, predictions: &Predictions) -> Vec<f64> {
        match &self.positions {
            Some(positions) => positions.iter().map(|&at| predictions.out_of_fold[at]).collect(),
            None => predictions.eval.clone(),
        }
    }

    fn scored(&self, predictions: &Predictions) -> Option<Vec<ScoredRow>> {
        with_scores(&self.rows, &self.scores(predictions))
    }

    /// The objective on which trees are accepted. `None` if a class has no row with a score.
    pub fn value(&self, predictions: &Predictions) -> Option<f64> {
        Some(PooledScores::new(&self.scored(predictions)?).value(self.objective.for_acceptance()))
    }

    pub fn calibration(&self, predictions: &Predictions) -> Option<Calibration> {
        Some(Calibration::fit(&self.scored(predictions)?))
    }

    pub fn gain(&self, problem: Problem, before: &Predictions, after: &Predictions) -> Gain {
        let groups = problem.sampler.groups().filter(|_| self.positions.is_some());
        Gain::in_ranking(
            &self.objective,
            &self.rows,
            groups,
            &self.scores(before),
            &self.scores(after),
        )
    }
}
