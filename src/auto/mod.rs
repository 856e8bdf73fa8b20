//! The default fit. [`fit`] reads from top to bottom as docs/method.md does.
//!
//! Several learners are cross-validated, their out-of-fold scores are stacked, those that earn a
//! weight are fitted again, and the sum is calibrated.

mod context;
mod discover;
mod features;
mod few_rules;
mod finish;
mod future;
mod given;
mod initial_scores;
mod learners;
#[cfg(feature = "python")]
pub(crate) mod members;
mod near_copies;
mod policy;
mod probabilities;
mod resampling;
mod stack;
#[cfg(test)]
mod tests;
mod unseen_levels;
mod validation;
mod what_if;

use crate::data::Dataset;
use crate::defaults::is_on;
use crate::error::Result;
use crate::model::Model;
use crate::params::Booster;
use crate::problem::Problem;
use context::Context;
pub(crate) use given::Given;
use learners::{Additive, Depth, InitialScore, RareValues, Trees};
use stack::Stack;

impl Booster {
    /// Checks the parameters and trains a model on `data`.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::fit(self, data, |problem| fit(problem, &Given::default()))?.with_reference(data)
    }
}

pub(crate) fn fit(problem: Problem, given: &Given) -> Result<Model> {
    // 1. Folds and columns: deal the rows, bin the columns, and give categories their event rates.
    let mut context = Context::new(problem, given)?;
    context.add_crosses()?;

    // 2. Quick learners. If their residuals show a use for derived columns, add those and start again.
    let mut stack = quick_learners(&context)?;
    let found = discover::derived_columns(&context, &mut stack)?;
    if !found.is_empty() {
        context.add_derived(found)?;
        context.policy.spend(stack.rounds_spent());
        stack = quick_learners(&context)?;
    }

    // 3. Other learners, on the same validation splits.
    if context.policy.early_stopping {
        add_other_learners(&mut stack, &context)?;
    }

    // 4. Stacking: weigh the learners by their validation scores.
    stack.weigh(&context)?;
    if given.is_presumed_best {
        stack.keep_initial_score_unless_clearly_beaten(&context);
    }

    // 5. The final learners: fit again those that have earned a weight, with more boosters.
    let mut stacked = stack.refit(&context)?;

    // With `max_rules`, that model only teaches a few rules, which then take its place.
    let spare_rules = few_rules::keep_few_rules(&mut stacked.model, &context)?;

    // 6. Calibration, the cut-off, and what unseen levels and future dates score.
    finish::finish(context, stacked, spare_rules, given)
}

/// Shallow trees and the additive model. Without early stopping, the trees are the whole model.
fn quick_learners(context: &Context) -> Result<Stack> {
    let mut stack = Stack::default();
    if context.policy.early_stopping && is_on("additive") {
        stack.add(Additive::new(features::for_additive_model(context)), context)?;
    }
    stack.add(Trees::new(Depth::Shallow, context.initial.is_some()), context)?;
    Ok(stack)
}

fn add_other_learners(stack: &mut Stack, context: &Context) -> Result<()> {
    if let Some(terms) = features::for_additive_model_with_crosses(context) {
        stack.add_if_clearly_better(Additive::new(terms), context)?;
    }
    if is_on("rare values") {
        stack.add(RareValues, context)?;
    }
    if context.initial.is_some() {
        stack.add(InitialScore, context)?;
        // Trees stay near their initial score, so they miss what trees from nothing would find.
        stack.add(Trees::new(Depth::Shallow, false), context)?;
    }
    if is_on("deep trees") {
        stack.add(Trees::new(Depth::Deep, false), context)?;
    }
    Ok(())
}
