//! Which features each learner may read. A category of many levels is the only hard case: its levels
//! can be learned as a rate, as sets in a tree, or as effects in the additive model.

use super::context::Context;
use crate::additive::Term;
use crate::defaults::additive::RIDGE;

/// Trees split on the rates. They also sort into sets the levels of a category that has no more than
/// `max_levels`.
pub(super) fn for_trees(context: &Context, max_levels: usize) -> Vec<u32> {
    let mut features = context.table.binned.varying();
    features.retain(|&feature| match context.category(feature as usize) {
        Some(category) => category.n_levels <= max_levels,
        None => !context.crosses.contains(&(feature as usize)),
    });
    features
}

/// The additive model learns each level's effect itself, shrunk as much as its rate is.
pub(super) fn for_additive_model(context: &Context) -> Vec<Term> {
    // Near the overall rate, one row's Hessian is this.
    let hessian = context.problem.population.prior().iter().product::<f64>() as f32;
    let term = |feature: usize| match context.category(feature) {
        Some(category) => {
            let shrinkage = category.shrinkage.filter(|_| category.may_have_effects)?;
            Some(Term { feature, ridge: RIDGE.max(shrinkage * hessian) })
        }
        None if context.table.is_lookup(feature) || context.crosses.contains(&feature) => None,
        None => Some(Term { feature, ridge: RIDGE }),
    };
    context.table.binned.varying().into_iter().filter_map(|it| term(it as usize)).collect()
}

/// The same and the crosses. `None` if there are no crosses.
pub(super) fn for_additive_model_with_crosses(context: &Context) -> Option<Vec<Term>> {
    let crosses = context.crosses.iter().map(|&feature| Term { feature, ridge: RIDGE });
    let terms = || for_additive_model(context).into_iter().chain(crosses).collect();
    (!context.crosses.is_empty()).then(terms)
}
