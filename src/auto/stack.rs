//! Stacking: one logistic regression on the learners' validation scores gives each its weight.

use ndarray::{Array2, Axis};

use super::context::Context;
use super::learners::{Fitted, Learner, Trees};
use super::validation::Predictions;
use super::{near_copies, probabilities};
use crate::defaults::stacking::{MIN_SHARE, RIDGE};
use crate::defaults::{rows, scores::FARTHEST};
use crate::error::Result;
use crate::logistic::{Regression, moments};
use crate::metric::Ranking;
use crate::model::Checkpoint;
use crate::rows::{ScoredRow, WeightedRow, with_scores};

/// Learners that have been validated.
#[derive(Default)]
pub(super) struct Stack {
    entries: Vec<Entry>,
}

struct Entry {
    learner: Box<dyn Learner>,
    validated: Fitted,
    /// From 0 to 1. Those of a stack add up to 1.
    weight: f64,
    n_boosters: usize,
}

/// The weighted sum of the learners, after they were fitted again.
pub(super) struct Stacked {
    pub model: Fitted,
    /// The same sum of their validation scores.
    pub validated: Predictions,
    /// The share of its slope that it keeps on later rows, if validation went by time.
    pub fading: Option<f64>,
    /// If some rows have near copies, the scores that a careful calibration needs.
    pub near_copies: Option<near_copies::NearCopyScores>,
    /// All the boosters.
    pub n_estimators: usize,
    /// These are of the learner of trees that weighs most.
    pub n_rounds: usize,
    checkpoints: Vec<Checkpoint>,
}

impl Stack {
    /// Validates a learner, and keeps it if it has found anything.
    pub fn add(&mut self, mut learner: impl Learner + 'static, context: &Context) -> Result<()> {
        let values = self
            .entries
            .iter()
            .filter_map(|it| context.validation.value(&it.validated.predictions));
        if let Some(validated) = learner.validate(context, values.reduce(f64::max))? {
            self.entries.push(Entry {
                learner: Box::new(learner),
                validated,
                weight: 0.0,
                n_boosters: 0,
            });
        }
        Ok(())
    }

    /// The same, but it is kept only if the stack is clearly better with it.
    pub fn add_if_clearly_better(
        &mut self,
        learner: impl Learner + 'static,
        context: &Context,
    ) -> Result<()> {
        self.weigh(context)?;
        let (before, count) = (self.validation_scores(), self.entries.len());
        self.add(learner, context)?;
        self.weigh(context)?;
        if !context.validation.gain(context.problem, &before, &self.validation_scores()).is_clear()
        {
            self.entries.truncate(count);
        }
        Ok(())
    }

    pub fn weigh(&mut self, context: &Context) -> Result<()> {
        let scores =
            self.entries.iter().map(|it| context.validation.scores(&it.validated.predictions));
        let mut weights = regress(context, &Vec::from_iter(scores))?;
        // Trees always get some weight: the other learners give many rows equal scores, among which no
        // cut-off can choose.
        let mut trees =
            (0..weights.len()).filter(|&at| self.entries[at].learner.as_trees().is_some());
        if trees.clone().all(|at| weights[at] == 0.0)
            && let Some(first) = trees.next()
        {
            weights[first] = (MIN_SHARE * weights.iter().sum::<f64>()).max(f64::MIN_POSITIVE);
        }
        let total: f64 = weights.iter().sum();
        self.entries
            .iter_mut()
            .zip(weights)
            .for_each(|(entry, weight)| entry.weight = weight / total);
        Ok(())
    }

    /// An ensembler's blend of scores is hard to beat, and easy to spoil with noise.
    pub fn keep_initial_score_unless_clearly_beaten(&mut self, context: &Context) {
        let Some(initial) = self.entries.iter().find(|it| it.learner.is_initial_score()) else {
            return;
        };
        let alone = &initial.validated.predictions;
        if !context.validation.gain(context.problem, alone, &self.validation_scores()).is_clear() {
            self.entries.iter_mut().for_each(|it| it.weight = it.learner.is_initial_score().into());
        }
    }

    fn validation_scores(&self) -> Predictions {
        let mut sum = Predictions::default();
        for entry in self.entries.iter().filter(|entry| entry.weight > 0.0) {
            sum.add(&entry.validated.predictions, entry.weight);
        }
        sum
    }

    /// The weighted sum of the models that were validated.
    pub fn validated_model(&self) -> Fitted {
        let mut sum = Fitted::default();
        for entry in self.entries.iter().filter(|entry| entry.weight > 0.0) {
            sum.add(entry.validated.clone(), entry.weight);
        }
        sum
    }

    /// Each learner of trees, with its validated model.
    pub fn trees(&self) -> impl Iterator<Item = (&Trees, &Fitted)> {
        self.entries.iter().filter_map(|entry| Some((entry.learner.as_trees()?, &entry.validated)))
    }

    pub fn rounds_spent(&self) -> usize {
        self.trees().map(|(trees, _)| trees.progress.rounds_spent).sum()
    }

    /// Fits again each learner that has a weight, and adds them up.
    pub fn refit(mut self, context: &Context) -> Result<Stacked> {
        self.share_out_boosters(context);
        let validated = self.validation_scores();
        let mut model = Fitted::default();
        // The heaviest come first.
        self.entries.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for Entry { learner, validated, weight, n_boosters } in &mut self.entries {
            if *weight > 0.0 {
                model.add(learner.refit(context, std::mem::take(validated), *n_boosters)?, *weight);
            }
        }
        let (leading, weight) = (self.entries.iter())
            .find_map(|entry| Some((entry.learner.as_trees()?, entry.weight)))
            .expect("every stack has trees");
        Ok(Stacked {
            fading: probabilities::fading_in_time(context, &validated, &model.predictions),
            model,
            validated,
            near_copies: near_copies::NearCopyScores::new(context, leading)?,
            n_estimators: self.entries.iter().map(|entry| entry.n_boosters).sum(),
            n_rounds: if weight > 0.0 { leading.rounds(context) } else { 0 },
            checkpoints: leading.progress.history.clone(),
        })
    }

    /// Gives each learner of trees its number of boosters: by its weight, from the user's `n_estimators`
    /// or else from what is left of the budget.
    fn share_out_boosters(&mut self, context: &Context) {
        let spent = self.rounds_spent();
        let has_trees =
            |entry: &&mut Entry| entry.weight > 0.0 && entry.learner.as_trees().is_some();
        let mut entries = Vec::from_iter(self.entries.iter_mut().filter(has_trees));
        let Some(total) = context.problem.config.tuning.n_estimators else {
            for entry in entries {
                let rounds = entry.learner.as_trees().map_or(0, |trees| trees.rounds(context));
                entry.n_boosters = context.policy.n_boosters(entry.weight, rounds, spent);
            }
            return;
        };
        entries.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let all_weight: f64 = entries.iter().map(|entry| entry.weight).sum();
        let Some((heaviest, others)) = entries.split_first_mut() else { return };
        heaviest.n_boosters = total;
        for other in others {
            let due = (total as f64 * other.weight / all_weight) as usize;
            // It keeps the boosters that validation has trained already, if the heaviest can spare them.
            other.n_boosters =
                due.max(context.policy.n_validation_splits).min(heaviest.n_boosters / 2);
            heaviest.n_boosters -= other.n_boosters;
            if other.n_boosters == 0 {
                heaviest.weight += std::mem::take(&mut other.weight);
            }
        }
    }
}

/// Each learner's coefficient, from its `scores` of the validation rows. None is negative, so that
/// constraints hold, and a ridge shares the weight among learners that agree.
fn regress(context: &Context, scores: &[Vec<f64>]) -> Result<Vec<f64>> {
    let Context { problem, validation, .. } = context;
    let (rows, even) = (&validation.rows, 1.0 / scores.len() as f64);
    let is_known = |&at: &usize| scores.iter().all(|learner| !learner[at].is_nan());
    let (events, others): (Vec<_>, _) =
        (0..rows.len()).filter(is_known).partition(|&at| rows[at].is_event);
    let independent_rows = others.len().min(events.len()) as f64 / problem.sampler.redundancy();
    if scores.len() == 1 || independent_rows == 0.0 {
        return Ok(vec![even; scores.len()]);
    }

    // The classes weigh the same, as in AUC. But a metric of the top counts a false alarm for more.
    let (mut used, mut weights) = (Vec::<usize>::new(), Vec::new());
    for (class, worth) in [(others, 1.0 + context.policy.loss.objective.tilt), (events, 1.0)] {
        let taken = class.iter().step_by(class.len().div_ceil(2 * rows::SOME));
        let total: f64 = taken.clone().map(|&at| rows[at].weight).sum();
        weights.extend(taken.clone().map(|&at| rows[at].weight * worth * independent_rows / total));
        used.extend(taken);
    }
    let input =
        |(learner, at): (usize, usize)| scores[learner][used[at]].clamp(-FARTHEST, FARTHEST);
    let inputs = Array2::from_shape_fn((scores.len(), used.len()), input);
    let regression = Regression {
        inputs: inputs.view(),
        labels: &Vec::from_iter(used.iter().map(|&at| f64::from(rows[at].is_event))),
        weights: &weights,
        offsets: &[],
        ridges: &vec![RIDGE; scores.len()],
        floor: 0.0,
    };
    let (_, coefficients) = regression.fit(even, problem.workers, problem.control)?;

    // A learner that adds little to the spread of the scores would only add rules.
    let spreads =
        inputs.map_axis(Axis(1), |of| moments(of.iter().copied().zip(weights.iter().copied())).1);
    let added = &coefficients * &spreads;
    let least = MIN_SHARE * added.sum();
    Ok(coefficients
        .iter()
        .zip(added)
        .map(|(&it, added)| if added > least { it } else { 0.0 })
        .collect())
}

impl Stacked {
    /// That of the leading trees, with the whole model's at the round that was kept. `training_scores`
    /// are the model's, of the regression sample.
    pub fn history(&self, context: &Context, training_scores: &[f64]) -> Vec<Checkpoint> {
        let exact = |rows: Vec<ScoredRow>| {
            context.problem.config.target.value(&Ranking::weighted(rows, context.problem.workers))
        };
        let metric = |rows: &[WeightedRow], scores: &[f64]| with_scores(rows, scores).map(exact);
        // Validation by time is the more honest figure, so it stays.
        let held_out = if context.policy.validates_in_time {
            &self.validated
        } else {
            &self.model.predictions
        };
        let of_model = Checkpoint {
            round: self.n_rounds,
            train: metric(&context.regression_sample.rows, training_scores).unwrap_or(0.0),
            out_of_bag: metric(&context.scored_sample.rows, &held_out.out_of_fold),
            eval: context
                .eval_set
                .as_ref()
                .and_then(|set| metric(&set.rows, &self.model.predictions.eval)),
        };
        let mut history = self.checkpoints.clone();
        history.retain(|checkpoint| checkpoint.round != self.n_rounds);
        history.insert(history.partition_point(|it| it.round < self.n_rounds), of_model);
        history
    }
}
