//! Rounds effects to points, and lays them out as a model with one rule for each row of the table.

use std::collections::BTreeMap;

use super::ScorecardBuilder;
use super::fit::Effects;
use super::profile::Profile;
use crate::binning::{Binning, Feature};
use crate::data::Mass;
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::card::{Card, Unseen};
use crate::model::rules::{Condition, Rule};

/// `weight_scale` is what a user's weight of 1 has become in the profiles.
pub(super) fn lay_out(
    card: &ScorecardBuilder,
    effects: Effects,
    weight_scale: f64,
) -> Result<Parts> {
    let Effects { mut profiles, offset, unrestricted, refitted } = effects;
    let (card_offset, scale) = card.scaling.affine(refitted.parts.event);
    let at_mean = offset + profiles.iter().map(Profile::mean).sum::<f64>();
    for profile in &mut profiles {
        let mean = profile.mean();
        profile.values.iter_mut().for_each(|value| *value = ((*value - mean) / scale).round());
    }
    let hand_set = |profile: &Profile| card.cut_points.contains_key(&profile.position);
    let first = profiles[0].clone();
    profiles.retain(|profile| hand_set(profile) || profile.variance() > 1e-12);
    if profiles.is_empty() {
        profiles.push(first);
    }
    // Each feature gets an equal part of the average row's points, so the table needs no base row.
    let mut left =
        ((at_mean - card_offset) / scale - profiles.iter().map(Profile::mean).sum::<f64>()).round();
    for (after, profile) in profiles.iter_mut().rev().enumerate().rev() {
        let part = (left / (after + 1) as f64).round();
        profile.values.iter_mut().for_each(|value| *value += part);
        left -= part;
    }

    let (mut features, mut rules, mut counts) =
        (unrestricted.parts.features, Vec::new(), Vec::new());
    let mut magnitude = 0.0;
    for profile in profiles {
        let keep_cuts = hand_set(&profile);
        let profile = merged(profile, keep_cuts);
        for bins in table_rows(&profile) {
            let value = profile.values[profile.feature.stand_in(bins[0]) as usize];
            let weight = |class: usize| {
                bins.iter().map(|&bin| profile.masses[bin as usize][class]).sum::<f64>()
            };
            counts.push([0, 1].map(|class| weight(class) / weight_scale));
            let condition =
                Condition::new(profile.position, bins.iter().map(|&bin| (bin, bin + 1)));
            rules.push(Rule { depth: 0, condition, value: value as i32 });
            magnitude += value.abs();
        }
        features[profile.position] = profile.feature;
    }
    ensure!(
        magnitude < f64::from(i32::MAX),
        "the points are too large: lower pdo, base_points or decimals"
    );
    let (names, scaling, (edits, findings)) =
        (unrestricted.parts.names, card.scaling, Default::default());
    let card = Some(Card { scaling, counts, unseen: Unseen::Missing, edits, findings });
    Ok(Parts {
        names,
        features,
        rules,
        curves: Vec::new(),
        offset: card_offset,
        scale,
        card,
        ..refitted.parts
    })
}

/// Removes the cuts that have equal points on both sides.
fn merged(mut profile: Profile, keep_cuts: bool) -> Profile {
    let Profile { feature: Feature { binning, shares }, masses, values, .. } = &mut profile;
    if let (Binning::Numeric { cuts, .. }, false) = (binning, keep_cuts) {
        for cut in (0..cuts.len()).rev() {
            if values[cut] == values[cut + 1] {
                cuts.remove(cut);
                values.remove(cut + 1);
                let (share, mass): (f64, Mass<f64>) =
                    (shares.remove(cut + 1), masses.remove(cut + 1));
                shares[cut] += share;
                masses[cut] = [masses[cut][0] + mass[0], masses[cut][1] + mass[1]];
            }
        }
    }
    profile
}

/// The bins of each row of the table. Levels with equal points share a row.
fn table_rows(profile: &Profile) -> Vec<Vec<u32>> {
    let (feature, missing) = (&profile.feature, profile.feature.binning.n_bins() - 1);
    if feature.binning.n_ordered() > 0 {
        return (0..=missing).map(|bin| vec![bin]).collect();
    }
    let mut rows = BTreeMap::<_, Vec<u32>>::new();
    for bin in 0..=missing {
        let scored_as = feature.stand_in(bin);
        let key =
            (bin == missing || scored_as == missing, profile.values[scored_as as usize] as i64);
        rows.entry(key).or_default().push(bin);
    }
    rows.into_values().collect()
}
