//! Looks for derived columns in the residuals of the first learners.

use super::context::Context;
use super::stack::Stack;
use crate::error::Result;
use crate::model::derived::Derived;
use crate::rule_sum::RuleSum;

/// Those that clearly tell of what the `stack` got wrong.
pub(super) fn derived_columns(context: &Context, stack: &mut Stack) -> Result<Vec<Derived>> {
    if !context.derives {
        return Ok(Vec::new());
    }
    stack.weigh(context)?;
    let model = stack.validated_model();
    let Some(calibration) = context.validation.calibration(&model.predictions) else {
        return Ok(Vec::new());
    };

    // A row that no split held out must do with its training score.
    let mut scores = Vec::from_iter(
        context.regression_positions.iter().map(|&at| model.predictions.out_of_fold[at]),
    );
    if scores.iter().any(|score| score.is_nan()) {
        let rules = RuleSum::merged(&model.rules, context.problem.workers);
        let training = context.score(&rules, model.initial_weight, &context.regression_sample);
        scores.iter_mut().zip(training).filter(|(it, _)| it.is_nan()).for_each(|(it, to)| *it = to);
    }
    let log_odds = Vec::from_iter(scores.into_iter().map(|score| calibration.at(score)));
    let blocks = context.screening_blocks();
    context.search(&blocks).screen(
        &inputs_by_use(context, stack),
        &context.regression_sample.rows,
        &log_odds,
    )
}

/// The user's columns that vary, from the one that the trees have leaned on most.
fn inputs_by_use(context: &Context, stack: &Stack) -> Vec<usize> {
    let table = &context.table;
    let mut worth = vec![0; table.n_inputs()];
    for rule in stack.trees().flat_map(|(_, fitted)| &fitted.rules).flat_map(|sum| &sum.rules) {
        let feature = rule.condition.feature as usize;
        let input = table.definition(feature).map_or(feature, |rate| rate.inputs[0]);
        worth[input] += i64::from(rule.value.abs());
    }
    let varying = table.binned.varying().into_iter().map(|feature| feature as usize);
    let mut inputs = Vec::from_iter(varying.filter(|&feature| feature < table.n_inputs()));
    inputs.sort_by_key(|&input| -worth[input]);
    inputs
}
