//! The rules as look-ups, whose results add up to the same whole number.
//!
//! ONNX Runtime walks a tree with branches that the CPU cannot predict, and a model has hundreds of
//! trees' worth of rules. So a tree only finds each feature's class, and [`Grid`]s do the rest.

use std::collections::BTreeMap;

use super::Places;
use super::forest::Forest;
use super::grid::{ClassCounts, FlatRule, Grid, MAX_CELLS, pack};
use crate::error::{Result, ensure};
use crate::export::classes::{Classes, nested};
use crate::export::search::EdgeSearch;
use crate::export::source::Source;
use crate::model::rules::{Condition, Rule, for_each_path};

/// Features of few classes are bundled, with up to so many combinations. A row then reads fewer offsets.
const BUNDLE_ROWS: usize = 64;
/// Protocol Buffers hold 2 GiB, which leaves some room for the rest of the graph.
const MAX_TABLE_BYTES: usize = 1_900_000_000;

/// Each bundle of features picks a row of `offsets`. The sum of those rows has, for each grid, the
/// row of `cells` to take. Both tables have a column for each grid, and are stored row by row.
#[derive(Default)]
pub(crate) struct Grids {
    pub count: usize,
    /// Finds the row of `offsets` for each bundle.
    pub bundles: Forest,
    pub offsets: Vec<u8>,
    pub cells: Vec<i32>,
}

/// The rules are the sum of the forest and the grids. The forest has the one-condition rules that
/// no grid takes, and gives NaN where a card refuses a value.
pub(super) fn look_ups(source: &Source, places: &Places) -> Result<(Forest, Grids)> {
    let (rules, classes) = (&source.parts.rules, Classes::of_columns(source));
    let interacting = nested(rules).map(|rule| rule.condition.feature as usize);
    let counts = ClassCounts::from_iter(interacting.map(|at| (at, classes[&at].bins.len())));
    let mut grids = pack(flattened(rules, &classes), &counts);

    let mut steps = Forest { n_targets: 1, ..Forest::default() };
    for (&at, classes) in classes.iter().filter(|it| it.1.steps.iter().any(|it| *it != Some(0))) {
        match classes.steps.iter().copied().collect::<Option<Vec<_>>>() {
            Some(cells) if counts.contains_key(&at) && cells.len() <= MAX_CELLS => {
                grids.push(Grid { offsets: [(at, (0..cells.len()).collect())].into(), cells });
            }
            _ => add_steps(&mut steps, source, at, places[&at], classes),
        }
    }
    if grids.is_empty() {
        if steps.roots.is_empty() {
            steps.constant(0.0);
        }
        return Ok((steps, Grids::default()));
    }

    let bundles = bundled(&counts);
    let n_rows: usize = bundles.iter().map(|bundle| combinations(bundle, &counts)).sum();
    ensure!(
        (n_rows + size_of::<i32>() * MAX_CELLS) * grids.len() <= MAX_TABLE_BYTES,
        "the model is too large for an ONNX file: fit one with a lower effort, or with max_rules"
    );
    let mut tables = Grids { count: grids.len(), cells: cells(&grids), ..Grids::default() };
    for bundle in &bundles {
        let (mut first_row, mut stride) = (tables.offsets.len() / grids.len(), 1);
        let forest = tables.bundles.next_target();
        for at in bundle {
            let search = EdgeSearch::of_column(&source.columns[at], |bin| classes[at].of_bin(bin));
            let start = std::mem::take(&mut first_row);
            forest.search(places[at], &search, |class| (start + class * stride) as f64);
            stride *= counts[at];
        }
        tables.offsets.extend(offsets(bundle, &counts, &grids));
    }
    Ok((steps, tables))
}

/// The rules of more than one condition.
fn flattened(rules: &[Rule], classes: &BTreeMap<usize, Classes>) -> Vec<FlatRule> {
    let mut flat = Vec::new();
    for_each_path(rules, |path, value| {
        let mut by_feature = BTreeMap::<u32, Condition>::new();
        for &condition in path {
            by_feature
                .entry(condition.feature)
                .and_modify(|earlier| *earlier = earlier.and(condition))
                .or_insert_with(|| condition.clone());
        }
        if path.len() > 1 {
            let on_classes = |it: Condition| classes[&(it.feature as usize)].passing(&it);
            let conditions = by_feature.into_values().map(on_classes).collect();
            flat.push(FlatRule { conditions, value });
        }
    });
    flat
}

fn add_steps(forest: &mut Forest, source: &Source, at: usize, column: usize, classes: &Classes) {
    // Neighbours with one step get one number, and so one leaf.
    let runs = classes.steps.chunk_by(|a, b| a == b);
    let run_of = Vec::from_iter(runs.clone().zip(0..).flat_map(|(run, at)| vec![at; run.len()]));
    let values = Vec::from_iter(runs.map(|run| run[0].map_or(f64::NAN, f64::from)));
    let search = EdgeSearch::of_column(&source.columns[&at], |bin| run_of[classes.of_bin(bin)]);
    forest.search(column, &search, |run| values[run]);
}

fn combinations(bundle: &[usize], counts: &ClassCounts) -> usize {
    bundle.iter().map(|feature| counts[feature]).product()
}

fn bundled(counts: &ClassCounts) -> Vec<Vec<usize>> {
    let mut features = Vec::from_iter(counts.keys().copied());
    features.sort_by_key(|feature| counts[feature]);
    let mut bundles: Vec<Vec<usize>> = Vec::new();
    for feature in features {
        match bundles.last_mut() {
            Some(last) if combinations(last, counts) * counts[&feature] <= BUNDLE_ROWS => {
                last.push(feature);
            }
            _ => bundles.push(vec![feature]),
        }
    }
    bundles
}

/// A bundle's rows of offsets. Its first feature's class changes fastest.
fn offsets(bundle: &[usize], counts: &ClassCounts, grids: &[Grid]) -> Vec<u8> {
    let mut table = vec![0; combinations(bundle, counts) * grids.len()];
    let mut stride = 1;
    for feature in bundle {
        for (column, grid) in grids.iter().enumerate() {
            let Some(by_class) = grid.offsets.get(feature) else { continue };
            for (at, row) in table.chunks_mut(grids.len()).enumerate() {
                row[column] += by_class[at / stride % by_class.len()] as u8;
            }
        }
        stride *= counts[feature];
    }
    table
}

/// The grids side by side, each padded to its full size.
fn cells(grids: &[Grid]) -> Vec<i32> {
    let row = |at: usize| grids.iter().map(move |grid| grid.cells.get(at).copied().unwrap_or(0));
    (0..MAX_CELLS).flat_map(row).collect()
}
