//! A model's rules and step functions, as rows for people to read.

use super::importance::typical_height;
use crate::binning::encoder::stand_ins;
use crate::binning::{Binning, Feature};
use crate::model::rules::{Condition, for_each_path};
use crate::model::{Model, Parts};

/// One rule of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleRow {
    /// The rule in words.
    pub rule: String,
    /// The number of features that the rule uses.
    pub n_features: usize,
    /// What the rule adds to the log-odds of `true` for a row that meets its conditions.
    pub log_odds: f64,
}

/// One bin of one feature, with its main effect.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepRow {
    /// The position of the feature's column. Positions after the last input column refer to
    /// [`Model::derived_features`], in order.
    pub feature: usize,
    /// The bin in words.
    pub bin: String,
    /// `(lower, upper]`, if the bin is an interval.
    pub interval: Option<(f64, f64)>,
    /// The bin's share of the training weight.
    pub share: f64,
    /// The main effect: how much the expected log-odds of `true` change if all that is known of a
    /// row is that it falls in this bin.
    pub log_odds: f64,
}

impl Model {
    /// The model as a list of rules. The constant term comes first, followed by the rules from the
    /// largest absolute effect to the smallest.
    pub fn rule_table(&self) -> Vec<RuleRow> {
        let parts = &self.parts;
        let stand_ins: Vec<_> = parts.features.iter().map(stand_ins).collect();
        let words = |condition: &Condition| {
            let at = condition.feature as usize;
            let bins = in_words(condition, &parts.features[at].binning, &stand_ins[at]);
            format!("{} in {{{bins}}}", parts.name(at))
        };
        let mut rows =
            vec![RuleRow { rule: "always".into(), n_features: 0, log_odds: parts.offset }];
        for (path, value) in listed_rules(parts) {
            let conditions: Vec<_> = by_feature(&path).iter().map(words).collect();
            rows.push(RuleRow {
                rule: conditions.join(" and "),
                n_features: conditions.len(),
                log_odds: parts.scale * f64::from(value),
            });
        }
        rows
    }

    /// Each feature's main effect, bin by bin. Neighbouring intervals with the same effect are
    /// merged. In a model of depth 1, the main effect is the feature's whole contribution.
    pub fn step_table(&self) -> Vec<StepRow> {
        let mut rows = Vec::new();
        for (feature, effects) in main_effects(&self.parts).into_iter().enumerate() {
            let fitted @ Feature { binning, shares, .. } = &self.parts.features[feature];
            let (ordered, unordered) = effects.split_at(binning.n_ordered() as usize);
            let mut start = 0;
            for same in ordered.chunk_by(|a, b| a == b).chain(unordered.chunks(1)) {
                let end = start + same.len() as u32;
                rows.push(StepRow {
                    feature,
                    bin: binning.label(start, end),
                    interval: binning.interval(start, end),
                    share: (start as usize..end as usize)
                        .filter(|&bin| fitted.saw(bin))
                        .fold(0.0, |sum, bin| sum + shares[bin]),
                    log_odds: same[0],
                });
                start = end;
            }
        }
        rows
    }
}

/// Each rule's conditions and points, from the largest effect to the smallest.
pub(super) fn listed_rules(parts: &Parts) -> Vec<(Vec<&Condition>, i32)> {
    let mut rules = Vec::new();
    for_each_path(&parts.rules, |path, points| rules.push((path.to_vec(), points)));
    rules.sort_by_key(|(_, points)| std::cmp::Reverse(points.unsigned_abs()));
    rules
}

/// A rule's conditions with one for each feature.
fn by_feature(path: &[&Condition]) -> Vec<Condition> {
    let mut merged: Vec<Condition> = Vec::new();
    for &condition in path {
        match merged.iter_mut().find(|earlier| earlier.feature == condition.feature) {
            Some(earlier) => *earlier = earlier.and(condition),
            None => merged.push(condition.clone()),
        }
    }
    merged
}

fn in_words(condition: &Condition, binning: &Binning, stand_ins: &[u32]) -> String {
    let n_ordered = binning.n_ordered();
    let ordered = condition.bins.iter().filter(|range| range.0 < n_ordered);
    let intervals = ordered.map(|&(start, end)| binning.label(start, end.min(n_ordered)));
    let unordered = (n_ordered..).zip(stand_ins).filter(|bin| condition.holds(*bin.1));
    let singles = unordered.map(|(bin, _)| binning.label(bin, bin + 1));
    intervals.chain(singles).collect::<Vec<_>>().join(", ")
}

/// For each feature and bin, how far knowing only that bin moves the expected score.
pub(super) fn main_effects(parts: &Parts) -> Vec<Vec<f64>> {
    let mut effects: Vec<_> = parts.features.iter().map(|f| vec![0.0; f.shares.len()]).collect();
    for_each_path(&parts.rules, |path, value| {
        let conditions = by_feature(path);
        let share = |each: &Condition| parts.features[each.feature as usize].share_of(each);
        let shares: Vec<f64> = conditions.iter().map(share).collect();
        for (at, condition) in conditions.iter().enumerate() {
            let others: f64 = shares[..at].iter().chain(&shares[at + 1..]).product();
            let effects = &mut effects[condition.feature as usize];
            condition.each_bin().for_each(|bin| effects[bin] += f64::from(value) * others);
        }
    });
    for (effects, feature) in effects.iter_mut().zip(&parts.features) {
        let mean: f64 = effects.iter().zip(&feature.shares).map(|(effect, p)| effect * p).sum();
        let scored_as = (0..feature.binning.n_ordered()).chain(stand_ins(feature));
        *effects = scored_as.map(|bin| parts.scale * (effects[bin as usize] - mean)).collect();
    }
    for curve in &parts.curves {
        let binning = &parts.features[curve.feature].binning;
        for (bin, effect) in effects[curve.feature].iter_mut().enumerate() {
            *effect += typical_height(curve, binning, bin) - curve.mean;
        }
    }
    effects
}
