//! Values too rare to be learned one by one, which as a group may point to the rarer class.

use std::collections::BTreeMap;

use super::judge::Judge;
use super::part::{Part, Term};
use crate::binning::Feature;
use crate::defaults::refit::{LEAST_RARITY, PSEUDO_ROWS};
use crate::model::rules::{Condition, Rule};

/// The rules' points in one unit of log-odds.
const POINTS: f64 = 16.0;

/// Moves each rare value by the log-odds that smoothing alone would give it. `None` if that comes to
/// next to nothing.
pub(crate) fn rarity(judge: &Judge, features: &[u32]) -> Option<Part> {
    let [all, unseen] = [0.0, 1.0].map(|left_out| term(judge, features, left_out));
    let (all, unseen) = (all?, unseen?);
    let mut scores = judge.scores(&all);
    // A training row has made its own values less rare than a new row will find them.
    scores.unseen = judge.scores(&Term { centre: all.centre, ..unseen }).train;
    Some(Part::of(all, scores))
}

/// As if each value had `left_out` units fewer.
fn term(judge: &Judge, features: &[u32], left_out: f64) -> Option<Term> {
    let units = judge.problem.holdout.units().map(|units| units as f64);
    let (total, mut rules, mut centre) = (units[0] + units[1], Vec::new(), 0.0);
    let features = features.iter().map(|&feature| feature as usize);
    for feature in features.filter(|feature| !judge.problem.config.rising.contains_key(feature)) {
        let (described, mut by_value) =
            (&judge.binned.features[feature], BTreeMap::<i32, Vec<_>>::new());
        for ranges in unusual_values(described) {
            let share: f64 =
                ranges.iter().flat_map(|it| &described.shares[it.0 as usize..it.1 as usize]).sum();
            let count = (share * total).round() - left_out;
            let [other, event] =
                units.map(|rows| libm::log1p(PSEUDO_ROWS * total / (count * rows)));
            let value = ((event - other) * POINTS) as i32;
            if count > 0.0 && value != 0 {
                centre += share * f64::from(value);
                by_value.entry(value).or_default().extend(ranges);
            }
        }
        rules.extend(by_value.into_iter().map(|(value, ranges)| Rule {
            depth: 0,
            condition: Condition::new(feature, ranges),
            value,
        }));
    }
    (centre.abs() > LEAST_RARITY * POINTS).then_some(Term {
        rules,
        centre,
        weight: 1.0 / POINTS,
        ..Term::default()
    })
}

/// All the numbers that differ from the commonest; and each category, special value and gap.
fn unusual_values(described: &Feature) -> impl Iterator<Item = [(u32, u32); 2]> {
    let (n_ordered, shares) = (described.binning.n_ordered(), &described.shares);
    let commonest =
        (0..n_ordered).max_by(|&a, &b| shares[a as usize].total_cmp(&shares[b as usize]));
    let others = commonest.map(|bin| [(0, bin), (bin + 1, n_ordered)]);
    others
        .into_iter()
        .chain((n_ordered..shares.len() as u32).map(|bin| [(bin, bin), (bin, bin + 1)]))
}
