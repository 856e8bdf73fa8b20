//! A level that training never saw scores as its column's average.

use super::context::Context;
use super::what_if::{Override, WhatIf};
use crate::defaults::{rows::FEW, scores::POINTS};
use crate::model::rules::{Condition, Rule};

/// Up to `most` rules, one for each category, in points of the event's log-odds. With them, rows that
/// are given an unseen level keep their mean probability.
///
/// Unseen levels share a bin with the rare ones, so the rule fades as those gain rows of their own.
pub(super) fn neutral_rules(context: &Context, what_if: &WhatIf, most: usize) -> Vec<Rule> {
    let Context { problem, table, .. } = context;
    let categories = (0..table.n_inputs()).filter_map(|input| {
        let other = table.features()[input].binning.other_levels()?;
        let bins = table
            .bins_of_unseen_level(input)
            .into_iter()
            .filter(|(feature, _)| what_if.uses(*feature));
        let overrides =
            Vec::from_iter(bins.map(|(feature, bin)| Override { feature, bins: vec![bin] }));
        (!overrides.is_empty()).then_some((input, other, overrides))
    });
    let categories = Vec::from_iter(categories);
    if categories.is_empty() {
        return Vec::new();
    }
    let mean = what_if.mean_probability(&[]);
    let groups = problem.sampler.group_counts().iter().sum::<usize>() as f64;
    let mut rules = problem.workers.map(categories, |(input, other, overrides)| {
        let rare_groups = groups * table.features()[input].shares[other as usize];
        let shift = what_if.shift_to(mean, &overrides) / (1.0 + rare_groups / FEW);
        let condition = Condition::new(input, [(other, other + 1)]);
        Rule { depth: 0, condition, value: (POINTS * shift).round() as i32 }
    });
    rules.sort_by_key(|rule| -rule.value.abs());
    rules.truncate(most);
    rules
}
