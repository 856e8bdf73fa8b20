//! The additive model, as a learner.

use super::{Fitted, Learner};
use crate::additive::{AdditiveModels, Term};
use crate::auto::context::Context;
use crate::auto::validation::Predictions;
use crate::defaults::additive::MIN_GROUPS;
use crate::error::Result;
use crate::folds::CvSplit;

pub(in crate::auto) struct Additive {
    terms: Vec<Term>,
    /// Of its descent, once validation has settled them.
    steps: Option<usize>,
}

impl Additive {
    pub fn new(terms: Vec<Term>) -> Self {
        Self { terms, steps: None }
    }

    fn fit(&mut self, context: &Context, splits: &[CvSplit]) -> Result<Option<Fitted>> {
        let Context { problem, table, regression_sample, .. } = context;
        let models = AdditiveModels::fit(
            *problem,
            table.features(),
            &self.terms,
            regression_sample,
            splits,
            self.steps,
        )?;
        let Some(models) = models else { return Ok(None) };
        self.steps = Some(models.steps);
        let rules = models.rules();
        let predictions = Predictions {
            out_of_fold: models.out_of_fold(&context.scored_sample, splits),
            eval: context.score_eval_set(&rules, 0.0),
        };
        Ok(Some(Fitted { rules: vec![rules], predictions, ..Fitted::default() }))
    }
}

impl Learner for Additive {
    fn validate(&mut self, context: &Context, _: Option<f64>) -> Result<Option<Fitted>> {
        let is_tiny =
            context.problem.sampler.group_counts().iter().any(|&groups| groups < MIN_GROUPS);
        if self.terms.is_empty() || is_tiny {
            return Ok(None);
        }
        self.fit(context, &context.splits_for_quick_validation())
    }

    fn refit(&mut self, context: &Context, validated: Fitted, _: usize) -> Result<Fitted> {
        if !context.policy.validates_in_time {
            return Ok(validated);
        }
        Ok(self
            .fit(context, &context.resampling.first_random_splits())?
            .expect("its steps are settled"))
    }
}
