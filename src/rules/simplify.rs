//! The small changes that make a rule easier to read.

use super::complexity::{cut_digits, cut_of, listed};
use super::trial::{Background, Trial};
use crate::binning::Feature;
use crate::model::rules::Condition;

/// A cut may move by this many bins to become rounder.
const REACH: u32 = 8;

/// Drops conditions and levels, and rounds cuts, wherever the rule's merit gains by it.
pub(super) fn simplify(background: &Background, mut trial: Trial) -> Trial {
    for at in (0..trial.rule.conjunction.conditions.len()).rev() {
        if !try_instead(background, &mut trial, at, None) {
            drop_levels(background, &mut trial, at);
            round_cut(background, &mut trial, at);
        }
    }
    for condition in &mut trial.rule.conjunction.conditions {
        settle_unseen_levels(
            condition,
            &background.task.limits.features[condition.feature as usize],
        );
    }
    trial
}

/// If no training row had a rare level, the search cannot tell where unseen ones belong. They then go
/// with most of the rows.
fn settle_unseen_levels(condition: &mut Condition, feature: &Feature) {
    let Some(other) = feature.binning.other_levels().filter(|&it| !feature.saw(it as usize)) else {
        return;
    };
    let is_common = feature.share_of(condition) > 0.5;
    let is_met = |&bin: &u32| if bin == other { is_common } else { condition.holds(bin) };
    let ranges = (0..feature.binning.n_bins()).filter(is_met).map(|bin| (bin, bin + 1));
    *condition = Condition::new(condition.feature as usize, ranges);
}

/// Tries the rule with another condition in the place `at`, or with none. Returns whether it has gained.
fn try_instead(
    background: &Background,
    trial: &mut Trial,
    at: usize,
    condition: Option<Condition>,
) -> bool {
    let mut conjunction = trial.rule.conjunction.clone();
    conjunction.conditions.splice(at..=at, condition);
    let simpler = background.try_rule(conjunction).filter(|it| it.merit > trial.merit);
    trial.improve(simpler)
}

/// From the rarest. A long list loses many at a time.
fn drop_levels(background: &Background, trial: &mut Trial, at: usize) {
    let condition = &trial.rule.conjunction.conditions[at];
    let feature = &background.task.limits.features[condition.feature as usize];
    let mut levels = Vec::from_iter(listed(condition, feature));
    levels.sort_by(|&a, &b| feature.shares[a].total_cmp(&feature.shares[b]));
    for dropped in levels.chunks(levels.len().div_ceil(16).max(1)) {
        let condition = &trial.rule.conjunction.conditions[at];
        let kept = condition.each_bin().filter(|bin| !dropped.contains(bin));
        let ranges = kept.map(|bin| (bin as u32, bin as u32 + 1));
        let shorter = Condition::new(condition.feature as usize, ranges);
        try_instead(background, trial, at, Some(shorter));
    }
}

fn round_cut(background: &Background, trial: &mut Trial, at: usize) {
    let condition = trial.rule.conjunction.conditions[at].clone();
    let feature = &background.task.limits.features[condition.feature as usize];
    let Some(cut) = cut_of(&condition, feature) else { return };
    let nearby =
        cut.saturating_sub(REACH).max(1)..(cut + REACH + 1).min(feature.binning.n_ordered());
    for other in nearby.filter(|&other| cut_digits(feature, other) < cut_digits(feature, cut)) {
        let moved = |edge: u32| if edge == cut { other } else { edge };
        let ranges = condition.bins.iter().map(|&(start, end)| (moved(start), moved(end)));
        try_instead(
            background,
            trial,
            at,
            Some(Condition::new(condition.feature as usize, ranges)),
        );
    }
}
