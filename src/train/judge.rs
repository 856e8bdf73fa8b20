//! The rows that a fit watches, and what they say of a member.

use super::calibrate::{Calibration, calibrate, limited};
use super::member::{Member, Watched};
use super::problem::Problem;
use crate::binning::codes::Binned;
use crate::boost::{Step, rules_of};
use crate::holdout::Validation;
use crate::metric::{Objective, Ranking, Scored};
use crate::model::Checkpoint;
use crate::model::rules::Rule;

#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub problem: Problem<'a>,
    pub binned: &'a Binned,
    pub objective: Objective,
    pub validation: &'a Validation,
    pub eval: Option<&'a Validation>,
}

impl Judge<'_> {
    /// Adds rules to the points of the validation rows, and of the evaluation set.
    pub fn add_rules(&self, rules: &[Rule], points: &mut [Vec<i32>; 2]) {
        for (rows, points) in [Some(self.validation), self.eval].into_iter().flatten().zip(points) {
            points.resize(rows.len(), 0);
            rows.add_rules(rules, &self.binned.features, points, self.problem.workers);
        }
    }

    /// The scores that some steps give. Unseen rows get the same ones.
    pub fn scores(&self, steps: &[Step], per_point: f64) -> Watched {
        let mut points = Default::default();
        self.add_rules(&rules_of(steps, self.problem.workers), &mut points);
        let [train, eval] = points
            .map(|points| Vec::from_iter(points.into_iter().map(|it| f64::from(it) * per_point)));
        Watched { unseen: train.clone(), train, eval }
    }

    /// What the fit's choices go by: the metric on the evaluation set, or else the objective on the
    /// unseen rows.
    pub fn merit(&self, scores: &Watched) -> Option<f64> {
        self.metric(self.eval, &scores.eval).or_else(|| {
            let rows = self.validation.scored(&scores.unseen)?;
            Some(self.objective.value(&Ranking::weighted(rows, self.problem.workers)))
        })
    }

    pub fn metric(&self, rows: Option<&Validation>, scores: &[f64]) -> Option<f64> {
        let ranking = Ranking::weighted(rows?.scored(scores)?, self.problem.workers);
        Some(self.problem.config.target.value(&ranking))
    }

    pub fn checkpoint(&self, round: usize, scores: &Watched) -> Checkpoint {
        let scored = [
            (Some(self.validation), &scores.train),
            (Some(self.validation), &scores.unseen),
            (self.eval, &scores.eval),
        ];
        let values = self.problem.workers.map(scored, |(rows, scores)| self.metric(rows, scores));
        Checkpoint {
            round,
            train: values[0].unwrap_or(0.0),
            out_of_bag: values[1],
            eval: values[2],
        }
    }

    /// The rows that have one of `scores`, which are the member's, and their map to log-odds.
    pub fn calibrated(&self, member: &Member, scores: &[f64]) -> Option<(Scored, Calibration)> {
        let rows = limited(self.validation.scored(scores)?, member.span);
        let line = calibrate(&rows);
        Some((rows, line))
    }

    /// The log-odds in one unit of a member's score, on unseen rows.
    pub fn slope(&self, member: &Member) -> Option<f64> {
        Some(self.calibrated(member, &member.scores.unseen)?.1.slope)
    }
}
