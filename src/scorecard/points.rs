//! Rounds effects to points, and lays them out as a model with one rule for each row of the table.

use std::collections::BTreeMap;

use super::ScorecardBuilder;
use super::edit::{neutral, worst};
use super::fit::Effects;
use super::levels;
use super::profile::Profile;
use super::tally::{tally, total};
use super::trend::simplest;
use crate::binning::codes::Binned;
use crate::binning::{Binning, Feature};
use crate::data::{Mass, Table};
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::card::{Card, LeftOut, Unseen};
use crate::model::rules::{Condition, Rule};
use crate::train::Problem;

pub(super) fn lay_out(
    card: &ScorecardBuilder,
    effects: Effects,
    problem: Problem,
) -> Result<Parts> {
    let Effects { mut features, mut findings, mut profiles, offset } = effects;
    let event = problem.config.event;
    let (card_offset, scale) = card.scaling.affine(event);
    profiles.iter().for_each(|it| findings[it.position].left_out = Some(LeftOut::Redundant));
    let could_rank = profiles.iter().any(varies);
    round(&mut profiles, offset - event.turn(card_offset), scale);
    if could_rank && !profiles.iter().any(varies) {
        problem
            .control
            .warn("rounding gives every row the same points: raise pdo or decimals".into());
    }

    let (mut rules, mut counts, mut magnitude) = (Vec::new(), Vec::new(), 0.0);
    for profile in &profiles {
        let at = profile.position;
        let (binning, groups) = final_bins(profile, &features[at].binning, card.unseen, problem);
        let (feature, masses) = counted(binning, at, problem)?;
        let value = |bin: u32| profile.groups[groups[bin as usize]].value;
        let risks = Vec::from_iter((0..feature.binning.n_ordered()).map(value));
        (findings[at].trend, findings[at].left_out) =
            (profile.wishes.trend.or(simplest(&risks)), None);
        for bins in table_rows(profile, &feature, &groups, card.unseen) {
            let mass = total(&Vec::from_iter(bins.iter().map(|&bin| masses[bin as usize])));
            let scored_as = bins.iter().copied().find(|&bin| feature.saw(bin as usize));
            let value = event.turn(value(scored_as.unwrap_or(feature.stand_in(bins[0]))));
            let condition = Condition::new(at, bins.iter().map(|&bin| (bin, bin + 1)));
            counts.push(mass.map(|weight| weight / problem.population.scale));
            rules.push(Rule { depth: 0, condition, value: value as i32 });
            magnitude += value.abs();
        }
        features[at] = feature;
    }
    // With room for the unseen rows to take other points.
    ensure!(
        magnitude < f64::from(i32::MAX / 2),
        "the points are too large: lower pdo, base_points or decimals"
    );
    let (scaling, unseen) = (card.scaling, card.unseen);
    let card = Card { scaling, counts, unseen, edits: Vec::new(), findings };
    let mut parts = Parts {
        names: problem.data.table.names.clone(),
        features,
        rules,
        curves: Vec::new(),
        offset: card_offset,
        scale,
        metric: problem.config.target,
        event,
        init_weight: None,
        threshold: 0.0,
        class_rows: event.by_label(problem.given_rows.map(|rows| rows as u64)),
        weighted: problem.data.weights.is_some() || problem.data.groups.is_some(),
        n_estimators: 0,
        n_rounds: 0,
        history: Vec::new(),
        card: None,
        derived: Vec::new(),
        reference: None,
        estimator: serde_json::Value::Null,
    };
    apply_unseen(&mut parts, &card);
    Ok(Parts { card: Some(card), ..parts })
}

fn varies(profile: &Profile) -> bool {
    profile.variance() > 1e-12
}

/// Turns the values, which lack `constant`, into whole numbers of `scale`. Drops a feature that
/// rounding flattens.
fn round(profiles: &mut Vec<Profile>, constant: f64, scale: f64) {
    let at_mean = constant + profiles.iter().map(Profile::mean).sum::<f64>();
    for profile in profiles.iter_mut() {
        let mean = profile.mean();
        profile.groups.iter_mut().for_each(|it| it.value = ((it.value - mean) / scale).round());
    }
    let first = profiles[0].clone();
    profiles.retain(|profile| profile.wishes.by_hand || varies(profile));
    if profiles.is_empty() {
        profiles.push(first);
    }
    // Each feature gets an equal part of the average row's points, so the table needs no base row.
    let mut left = (at_mean / scale - profiles.iter().map(Profile::mean).sum::<f64>()).round();
    for (after, profile) in profiles.iter_mut().rev().enumerate().rev() {
        let part = (left / (after + 1) as f64).round();
        profile.groups.iter_mut().for_each(|group| group.value += part);
        left -= part;
    }
}

/// The feature's bins on the card, and the group of each.
fn final_bins(
    profile: &Profile,
    fine: &Binning,
    unseen: Unseen,
    problem: Problem,
) -> (Binning, Vec<usize>) {
    let (mut binning, mut groups) = (fine.clone(), profile.group_of_bins());
    if let Binning::Numeric { cuts, .. } | Binning::Ordered { cuts, .. } = &mut binning {
        for cut in (0..cuts.len()).rev().filter(|_| !profile.wishes.by_hand) {
            if profile.groups[groups[cut]].value == profile.groups[groups[cut + 1]].value {
                cuts.remove(cut);
                groups.remove(cut + 1);
            }
        }
    } else if unseen != Unseen::Missing {
        // With the rare levels listed too, the other levels are just the unseen ones.
        let column = &problem.data.table.columns[profile.position];
        levels::list(&mut binning, levels::seen(column, problem.population));
        let other = groups.len() - 2;
        let listed = levels::listed(&binning).into_iter().map(|it| it.bin(fine).unwrap_or(other));
        groups = listed.chain([other, other + 1]).map(|bin| groups[bin]).collect();
    }
    (binning, groups)
}

fn counted(binning: Binning, at: usize, problem: Problem) -> Result<(Feature, Vec<Mass<f64>>)> {
    let Problem { data, population, workers, control, .. } = problem;
    let table = Table::new([data.table.columns[at].clone()]);
    let mut binned = Binned::new(&table, vec![binning], population, workers, control)?;
    let feature = binned.features.remove(0);
    let masses = tally(&binned.columns[0], feature.binning.n_bins(), problem);
    Ok((feature, masses))
}

/// The bins of each row of the table. Levels go from the safest, and those with equal points share
/// a row, unless their groups were given.
fn table_rows(
    profile: &Profile,
    feature: &Feature,
    groups: &[usize],
    unseen: Unseen,
) -> Vec<Vec<u32>> {
    let missing = feature.binning.n_bins() - 1;
    if feature.binning.n_ordered() > 0 {
        return (0..=missing).map(|bin| vec![bin]).collect();
    }
    let mut rows = BTreeMap::<_, Vec<u32>>::new();
    for bin in 0..=missing {
        let is_other = bin + 1 == missing;
        let like = if is_other && unseen == Unseen::Missing { feature.stand_in(bin) } else { bin };
        let stands_last = like == missing || (like + 1 == missing && !feature.saw(like as usize));
        let group = groups[like as usize];
        let given =
            (group >= profile.n_searched()).then(|| profile.groups[group].bins.iter().min());
        let key = (stands_last.then_some(like), profile.groups[group].value as i64, given);
        rows.entry(key).or_default().push(bin);
    }
    rows.into_values().collect()
}

/// Gives their points to the rows that training never saw.
fn apply_unseen(parts: &mut Parts, card: &Card) {
    for row in 0..parts.rules.len() {
        let (condition, follows) =
            (parts.rules[row].condition.clone(), card.follows_unseen(parts, row));
        let at = condition.feature as usize;
        match card.unseen {
            Unseen::Neutral | Unseen::Error if follows => {
                parts.rules[row].value = neutral(parts, card, at)
            }
            Unseen::Worst if follows => parts.rules[row].value = worst(parts, card, at),
            _ => {}
        }
        // Under the oldest rule the last bins borrow. A level that was listed by hand never does.
        let feature = &mut parts.features[at];
        let n_levels = if feature.binning.n_ordered() > 0 { 0 } else { feature.shares.len() - 2 };
        let owners =
            condition.each_bin().filter(|&bin| card.unseen != Unseen::Missing || bin < n_levels);
        owners.for_each(|bin| feature.stand_for_itself(bin));
    }
}
