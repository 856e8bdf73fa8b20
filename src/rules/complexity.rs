//! How hard a rule is to read.

use super::{Conjunction, RuleLimits};
use crate::binning::Feature;
use crate::binning::round::digits;
use crate::defaults::rules::{DIGIT_COST, LEVEL_COST};
use crate::model::rules::Condition;

/// In conditions. Each level that one lists, and each digit of its cut, counts as a part of one more.
pub(super) fn complexity(conjunction: &Conjunction, limits: RuleLimits) -> f64 {
    let of_condition = |condition: &Condition| {
        let feature = &limits.features[condition.feature as usize];
        let levels = listed(condition, feature).count();
        let digits = cut_of(condition, feature).map_or(0.0, |cut| cut_digits(feature, cut));
        1.0 + LEVEL_COST * levels as f64 + DIGIT_COST * digits
    };
    conjunction.conditions.iter().map(of_condition).sum()
}

/// The first bin above the condition's cut, if it has one.
pub(super) fn cut_of(condition: &Condition, feature: &Feature) -> Option<u32> {
    let mut edges = condition.bins.iter().flat_map(|&(start, end)| [start, end]);
    edges.find(|edge| (1..feature.binning.n_ordered()).contains(edge))
}

/// Those of the cut below a `bin`. Only a plain number has any: one date is as easy to read as another.
pub(super) fn cut_digits(feature: &Feature, bin: u32) -> f64 {
    let is_number = feature.binning.time().is_none() && !feature.binning.is_text();
    feature.binning.cuts().filter(|_| is_number).map_or(0.0, |cuts| digits(cuts[bin as usize - 1]))
}

/// The levels, or the missing and special values, that a condition names.
pub(super) fn listed(condition: &Condition, feature: &Feature) -> impl Iterator<Item = usize> {
    let n_ordered = feature.binning.n_ordered();
    let unordered = move |&(start, end): &(u32, u32)| start.max(n_ordered) as usize..end as usize;
    condition.bins.iter().flat_map(unordered)
}
