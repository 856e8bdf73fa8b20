//! A large model in DuckDB, as constant lists that a few list functions walk.
//!
//! DuckDB takes about a millisecond to plan each `CASE`, but reads a list from one string at once.
//! The walk goes down the tree of rules one depth at a time, and keeps the rules that hold.

use std::collections::{BTreeMap, HashMap};

use super::Dialect;
use super::column::SqlColumn;
use super::find::shortest;
use super::layers::{Layers, Stage};
use crate::export::classes::{Classes, nested};
use crate::export::search::EdgeSearch;
use crate::export::source::Source;
use crate::model::rules::{Condition, Rule};

/// The sum of the rules.
pub(super) fn rules(
    source: &Source,
    columns: &BTreeMap<usize, SqlColumn>,
    layers: &mut Layers,
) -> String {
    // The classes of all the features are numbered through from 1, as lists are.
    let classes = Classes::of_columns(source);
    let (mut row, mut steps, mut places) = (Vec::new(), Vec::new(), BTreeMap::new());
    let item = layers.variable("item");
    for (at, classes) in &classes {
        let first_class = steps.len() + 1;
        row.push(class_of(&columns[at], |bin| first_class + classes.of_bin(bin), &item));
        steps.extend(classes.steps.iter().map(|step| step.expect("only a card refuses values")));
        places.insert(*at, Place { in_row: row.len(), first_class });
    }
    let row = layers.bind(Stage::Classify, format!("[{}]", row.join(",\n")));
    let mut terms = vec![format!("list_select({}, {row})", integers(steps))];

    let tree = RuleTree::new(&source.parts.rules, &classes, &places);
    if tree.depth > 0 {
        let mut constant = |sql: String| layers.bind(Stage::Classify, sql);
        let masks = constant(format!("unhex('{}')::BIT", hexadecimal(&tree.masks)));
        let [places, mask_starts, values, children] =
            [tree.places, tree.mask_starts, tree.values, tree.first_children]
                .map(|list| constant(integers(list)));
        let holds =
            format!("get_bit({masks}, {mask_starts}[{item}] + {row}[{places}[{item}]]) = 1");
        let mut candidates = format!("range(1, {children}[1])");
        for depth in 0..tree.depth {
            let holding = layers.bind(Stage::Walk(depth), filtered(&candidates, &item, &holds));
            terms.push(format!("list_select({values}, {holding})"));
            candidates = format!(
                "flatten([range({children}[{item}], {children}[{item} + 1]) FOR {item} IN {holding}])"
            );
        }
    }
    format!("list_sum(flatten([{}]))::INTEGER", terms.join(",\n"))
}

/// Where a feature is in the list of a row's classes, and the number of its first class.
struct Place {
    in_row: usize,
    first_class: usize,
}

/// The rules that have a parent or children, one depth after another.
#[derive(Default)]
struct RuleTree {
    depth: usize,
    /// For each different condition, whether each class of its feature meets it.
    masks: Vec<bool>,
    /// For each rule: its feature's place in the row, what to add to that class to find its bit in
    /// `masks`, and its value.
    places: Vec<i64>,
    mask_starts: Vec<i64>,
    values: Vec<i64>,
    /// A rule's children run from its entry to the next one.
    first_children: Vec<i64>,
}

impl RuleTree {
    fn new(
        rules: &[Rule],
        classes: &BTreeMap<usize, Classes>,
        places: &BTreeMap<usize, Place>,
    ) -> Self {
        // For each depth, its rules and the number of their children.
        let mut by_depth: Vec<Vec<(&Rule, i64)>> = Vec::new();
        for rule in nested(rules) {
            let depth = usize::from(rule.depth);
            by_depth.resize(by_depth.len().max(depth + 1), Vec::new());
            by_depth[depth].push((rule, 0));
            if let Some(above) = depth.checked_sub(1) {
                by_depth[above].last_mut().expect("its parent came before it").1 += 1;
            }
        }
        let mut tree = Self { depth: by_depth.len(), ..Self::default() };
        let mut next_child = 1 + by_depth.first().map_or(0, Vec::len) as i64;
        let mut known = HashMap::new();
        for (Rule { depth, condition, value }, n_children) in by_depth.into_iter().flatten() {
            let feature = condition.feature as usize;
            let start =
                *known.entry(mask(condition, &classes[&feature])).or_insert_with_key(|mask| {
                    tree.masks.extend(mask);
                    tree.masks.len() - mask.len()
                });
            tree.places.push(places[&feature].in_row as i64);
            tree.mask_starts.push(start as i64 - places[&feature].first_class as i64);
            // The values of one-condition rules are in their features' steps.
            tree.values.push(if *depth == 0 { 0 } else { i64::from(*value) });
            tree.first_children.push(next_child);
            next_child += n_children;
        }
        tree.first_children.push(next_child);
        tree
    }
}

fn mask(condition: &Condition, classes: &Classes) -> Vec<bool> {
    classes.bins.iter().map(|&bin| condition.holds(bin)).collect()
}

/// Gives `class(bin)` for the column's value.
fn class_of(column: &SqlColumn, class: impl Fn(u32) -> usize, item: &str) -> String {
    let SqlColumn { raw, value, .. } = column;
    if let Some(bin) = &column.bin {
        // No value is scored in a bin before the first that can be reached.
        let first = raw.reachable_bins()[0];
        let by_bin = integers((0..raw.n_bins()).map(|bin| class(bin.max(first))));
        return format!("{by_bin}[{bin} + 1]");
    }
    let EdgeSearch { edges, results } = EdgeSearch::of_column(raw, class);
    let edges = Dialect::DuckDb.array(edges.into_iter().map(shortest), "float8");
    let below = filtered(&edges, item, &format!("({item} < {value}) IS NOT FALSE"));
    format!("{}[len({below}) + 1]", integers(results))
}

/// The items of a `list` that pass a `test`. Unlike a lambda, this has one spelling in every release.
fn filtered(list: &str, item: &str, test: &str) -> String {
    format!("[{item} FOR {item} IN {list} IF {test}]")
}

fn integers(items: impl IntoIterator<Item = impl ToString>) -> String {
    Dialect::DuckDb.array(items.into_iter().map(|item| item.to_string()), "integer")
}

fn hexadecimal(bits: &[bool]) -> String {
    let byte = |bits: &[bool]| {
        bits.iter().zip((0..8).rev()).map(|(&bit, shift)| u8::from(bit) << shift).sum::<u8>()
    };
    bits.chunks(8).map(|bits| format!("{:02X}", byte(bits))).collect()
}
