//! The base learners of the stack, behind one interface.

mod additive;
mod average;
mod bagging;
mod initial;
mod rare_values;
mod trees;

use super::context::Context;
use super::validation::Predictions;
use crate::data::Mass;
use crate::error::Result;
use crate::model::Checkpoint;
use crate::rule_sum::RuleSum;
pub(super) use additive::Additive;
pub(super) use initial::InitialScore;
pub(super) use rare_values::RareValues;
pub(super) use trees::{Depth, Trees};

pub(super) trait Learner: Send + Sync {
    /// Fits on the training rows of each validation split, and scores the rows that it holds out.
    /// `None` if there is nothing for this learner to find.
    ///
    /// It may stop early once its validation value could not reach `to_beat`.
    fn validate(&mut self, context: &Context, to_beat: Option<f64>) -> Result<Option<Fitted>>;

    /// Its part of the final model. The out-of-fold scores of this are from the random folds. Only
    /// trees read `n_boosters`.
    fn refit(&mut self, context: &Context, validated: Fitted, n_boosters: usize) -> Result<Fitted>;

    fn as_trees(&self) -> Option<&Trees> {
        None
    }

    fn is_initial_score(&self) -> bool {
        false
    }
}

/// A learner's model, or a weighted sum of several. Its score is `initial_weight · initial score`, plus
/// each of its sums of rules.
#[derive(Clone, Default)]
pub(super) struct Fitted {
    pub rules: Vec<RuleSum>,
    pub initial_weight: f64,
    pub predictions: Predictions,
    /// An out-of-fold score averages fewer boosters than a new row's score does, so it is noisier. This
    /// is the extra variance, by class.
    pub noise: Mass<f64>,
}

impl Fitted {
    pub fn add(&mut self, other: Self, weight: f64) {
        self.rules.extend(other.rules.into_iter().map(|sum| sum.times(weight)));
        self.initial_weight += weight * other.initial_weight;
        self.predictions.add(&other.predictions, weight);
        self.noise = [0, 1].map(|class| self.noise[class] + weight * weight * other.noise[class]);
    }
}

/// How a learner of trees fared in validation.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// The rounds that are kept of each booster.
    pub best_round: usize,
    /// Those that all its validation boosters made.
    pub rounds_spent: usize,
    pub history: Vec<Checkpoint>,
}
