//! A model's rules and step functions, as rows for people to read.

use super::importance::typical_height;
use crate::binning::encoder::stand_ins;
use crate::binning::{Binning, Feature};
use crate::model::Parts;
use crate::model::rules::{Condition, for_each_path};

/// A rule in words, its number of features, and the log-odds that it adds.
pub(crate) type RuleRow = (String, usize, f64);
/// A bin in words, its ends (NaN unless it is an interval), its share and its log-odds.
pub(crate) type StepRow = (String, f64, f64, f64, f64);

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

/// The constant, and then every rule from the largest effect to the smallest.
pub(crate) fn rule_rows(parts: &Parts) -> Vec<RuleRow> {
    let stand_ins: Vec<_> = parts.features.iter().map(stand_ins).collect();
    let mut rows = vec![("always".to_owned(), 0, parts.offset)];
    for_each_path(&parts.rules, |path, value| {
        let words = |condition: &Condition| {
            let at = condition.feature as usize;
            let bins = in_words(condition, &parts.features[at].binning, &stand_ins[at]);
            format!("{} in {{{bins}}}", parts.name(at))
        };
        let conditions: Vec<_> = by_feature(path).iter().map(words).collect();
        rows.push((conditions.join(" and "), conditions.len(), parts.scale * f64::from(value)));
    });
    rows[1..].sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    rows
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
fn main_effects(parts: &Parts) -> Vec<Vec<f64>> {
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

/// Each feature's main effect, with neighbouring intervals of equal effect joined.
pub(crate) fn step_rows(parts: &Parts) -> Vec<Vec<StepRow>> {
    let rows = |(effects, Feature { binning, shares }): (Vec<f64>, &Feature)| {
        let (ordered, unordered) = effects.split_at(binning.n_ordered() as usize);
        let mut end = 0;
        let row = |same: &[f64]| {
            let start = end;
            end += same.len() as u32;
            let (lower, upper) = binning.interval(start, end).unwrap_or((f64::NAN, f64::NAN));
            let share = shares[start as usize..end as usize].iter().sum();
            (binning.label(start, end), lower, upper, share, same[0])
        };
        ordered.chunk_by(|a, b| a == b).chain(unordered.chunks(1)).map(row).collect()
    };
    main_effects(parts).into_iter().zip(&parts.features).map(rows).collect()
}
