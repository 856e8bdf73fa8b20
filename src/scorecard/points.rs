//! Rounds effects to points, and lays them out as a model with one rule for each row of the table.

use super::ScorecardBuilder;
use super::characteristic::Characteristic;
use super::trend::simplest;
use super::woe::{sum_over, tally};
use crate::binning::codes::Binned;
use crate::binning::{Binning, Feature, levels};
use crate::data::{Mass, Table};
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::card::{Card, Finding};
use crate::model::rules::{Condition, Rule};
use crate::problem::Problem;

/// Makes the values whole numbers of `scale` around 0, and drops a feature that this flattens.
pub(super) fn round(card: &mut Vec<Characteristic>, scale: f64) -> Result<()> {
    let mut could_rank = false;
    for each in card.iter_mut() {
        let mean = each.mean();
        could_rank |=
            each.groups.iter().any(|it| it.mass != [0.0; 2] && (it.value - mean).abs() > 0.05);
        each.groups.iter_mut().for_each(|it| it.value = ((it.value - mean) / scale).round());
    }
    ensure!(
        !could_rank || card.iter().any(Characteristic::varies),
        "after rounding, every row gets the same points. To make the scale finer, raise pdo or \
         decimals."
    );
    card.retain(|each| each.constraints.is_kept || each.varies());
    Ok(())
}

/// `features` has every column on its fine bins.
pub(super) fn lay_out(
    builder: &ScorecardBuilder,
    problem: Problem,
    mut features: Vec<Feature>,
    mut findings: Vec<Finding>,
    card: &[Characteristic],
) -> Result<Parts> {
    let (event, scaling, unseen) = (problem.config.event, builder.scaling, builder.unseen);
    let (mut rules, mut counts, mut magnitude) = (Vec::new(), Vec::new(), 0.0);
    for each in card {
        let at = each.position();
        let (binning, groups) = final_bins(each, &features[at].binning, problem);
        let (mut feature, masses) = counted(binning, at, problem)?;
        let value = |bin: usize| each.groups[groups[bin]].value;
        let risks = Vec::from_iter((0..feature.binning.n_ordered() as usize).map(value));
        findings[at].trend =
            each.constraints.trend.or(simplest(&risks)).filter(|_| !risks.is_empty());
        findings[at].left_out = None;
        for bins in table_rows(each, &feature, &groups) {
            let ranges = bins.iter().map(|&bin| (bin as u32, bin as u32 + 1));
            let (condition, value) = (Condition::new(at, ranges), event.turn(value(bins[0])));
            counts.push(sum_over(&bins, &masses).map(|weight| weight / problem.population.scale));
            rules.push(Rule { depth: 0, condition, value: value as i32 });
            magnitude += value.abs();
        }
        (0..groups.len()).for_each(|bin| feature.stand_for_itself(bin));
        features[at] = feature;
    }
    // With room for the rows of unseen values to take other points.
    ensure!(
        magnitude < f64::from(i32::MAX / 2),
        "the points are too large to store. Lower pdo, base_points or decimals."
    );
    let (offset, scale) = scaling.affine(event);
    let notes = Card { scaling, counts, unseen, edits: Vec::new(), findings, reasons: Vec::new() };
    let mut parts = Parts {
        names: problem.data.table.names.clone(),
        features,
        rules,
        curves: Vec::new(),
        offset,
        scale,
        metric: problem.config.target,
        event,
        init_weight: None,
        threshold: 0.0,
        class_rows: event.by_label(problem.given_rows.map(|rows| rows as u64)),
        weighted: problem.is_weighted(),
        n_estimators: 0,
        n_rounds: 0,
        time: problem.time_column,
        history: Vec::new(),
        card: None,
        derived: Vec::new(),
        reference: None,
        policy: None,
        reasons: Vec::new(),
        changes: Vec::new(),
        estimator: serde_json::Value::Null,
    };
    card.iter().for_each(|each| notes.follow_unseen(&mut parts, each.position()));
    Ok(Parts { card: Some(notes), ..parts })
}

/// The feature's bins on the card, and the group of each.
fn final_bins(each: &Characteristic, fine: &Binning, problem: Problem) -> (Binning, Vec<usize>) {
    let (mut binning, mut groups) = (fine.clone(), each.group_of_bins());
    if let Binning::Numeric { cuts, .. } | Binning::Ordered { cuts, .. } = &mut binning {
        let mut parts_groups = groups.windows(2).map(|pair| pair[0] != pair[1]);
        cuts.retain(|_| parts_groups.next() == Some(true));
        groups.dedup();
    } else {
        // With the rare levels listed too, the other levels are just the unseen ones.
        let column = &problem.data.table.columns[each.position()];
        let (find, other) = (levels::finder(fine), groups.len() - 2);
        let seen = levels::seen(column, problem.population).into_iter();
        levels::list(&mut binning, seen.filter(|level| find(level) == other));
        let listed = levels::listed(&binning).into_iter().map(|level| find(&level));
        groups = listed.chain([other, other + 1]).map(|bin| groups[bin]).collect();
    }
    (binning, groups)
}

fn counted(binning: Binning, at: usize, problem: Problem) -> Result<(Feature, Vec<Mass<f64>>)> {
    let Problem { data, population, workers, control, .. } = problem;
    let table = Table::new([data.table.columns[at].clone()]);
    let mut binned = Binned::new(&table, vec![binning], population, workers, control)?;
    let feature = binned.features.remove(0);
    let masses = tally(&binned.columns[0], feature.shares.len(), problem, None).remove(0);
    Ok((feature, masses))
}

/// The bins of each row of the table. Groups of levels go from the safest.
fn table_rows(each: &Characteristic, feature: &Feature, groups: &[usize]) -> Vec<Vec<usize>> {
    let n_levels = if feature.binning.n_ordered() > 0 { 0 } else { groups.len() - 2 };
    let mut levels = Vec::from_iter(0..n_levels);
    levels.sort_by_key(|&bin| (each.groups[groups[bin]].value as i64, groups[bin]));
    let grouped = levels.chunk_by(|&a, &b| groups[a] == groups[b]).map(Vec::from);
    grouped.chain((n_levels..groups.len()).map(|bin| vec![bin])).collect()
}
