//! A model in Spark SQL, as constant arrays that a few lambda functions walk.
//!
//! Spark takes a minute to parse thousands of `CASE`s, and then runs out of memory as it compiles
//! them to Java. It reads a JSON constant once, and quickly. `zip_with` binds the variables, because
//! it is interpreted: the Java for `transform` would be one method, too long for the JIT compiler.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::column::SqlColumn;
use super::find::{constant, hex};
use crate::export::classes::{Classes, nested};
use crate::export::search::EdgeSearch;
use crate::export::source::Source;
use crate::model::curve::Curve;
use crate::model::rules::Rule;

/// The sum of the rules.
pub(super) fn rules(source: &Source, columns: &BTreeMap<usize, SqlColumn>) -> String {
    let mut classes = Vec::from_iter(Classes::of_columns(source));
    classes.sort_by_key(|(at, _)| source.columns[at].is_text);
    let (numbers, texts) =
        classes.split_at(classes.partition_point(|it| !source.columns[&it.0].is_text));
    let mut row = Vec::from_iter(classes_of_numbers(numbers, columns));
    row.extend(
        texts
            .iter()
            .map(|(at, classes)| format!("array({})", class_of_text(&columns[at], classes))),
    );
    if row.is_empty() {
        return "0".to_owned();
    }
    let steps = constant(classes.iter().map(|it| json!(it.1.steps)), "ARRAY<INT>");
    let mut total =
        added(format!("zip_with(classes, {steps}, (class, steps) -> steps[class])"), "0");
    let mut deeper = String::new();
    for (depth, lists) in layers(&source.parts.rules, &classes).into_iter().enumerate().rev() {
        let (rule, sum) = (format!("rule{depth}"), format!("sum{depth}"));
        let list = depth.checked_sub(1).map_or("0".to_owned(), |above| format!("rule{above}[4]"));
        let lists = constant(lists.into_iter().map(|list| json!(list)), "ARRAY<ARRAY<INT>>");
        deeper = format!(
            "\n+ aggregate({lists}[{list}], 0, ({sum}, {rule}) ->\n  \
             IF(classes[{rule}[0]] >= {rule}[1] AND classes[{rule}[0]] < {rule}[2], \
             {sum} + {rule}[3]{deeper}, {sum}))"
        );
    }
    total += &deeper;
    format!(
        "zip_with(array(concat({})), array(0), (classes, unused) ->\n{total})[0]",
        row.join(",\n")
    )
}

/// The sum of the curves, if there are any.
pub(super) fn curves(curves: &[Curve], columns: &BTreeMap<usize, SqlColumn>) -> Option<String> {
    let values = array(curves.iter().map(|curve| columns[&curve.feature].value.clone()))?;
    let pieces = |curve: &Curve| {
        let piece = |pair: &[(f64, f64)]| [pair[0].0, pair[1].0 - pair[0].0, pair[1].1 - pair[0].1];
        let pieces = Vec::from_iter(curve.knots.windows(2).map(piece));
        json!({ "missing": curve.missing, "height": curve.knots[0].1, "pieces": pieces })
    };
    let kind = "STRUCT<missing: DOUBLE, height: DOUBLE, pieces: ARRAY<ARRAY<DOUBLE>>>";
    let curves = constant(curves.iter().map(pieces), kind);
    let each = format!(
        "zip_with({values}, {curves}, (x, curve) ->\n  \
         IF(x IS NULL OR isnan(x), curve.missing, aggregate(curve.pieces, curve.height, (y, piece) -> \
         y + piece[2] * least(1D, greatest(0D, (x - piece[0]) / piece[1])))))"
    );
    Some(added(each, "0D"))
}

fn added(array: String, zero: &str) -> String {
    format!("aggregate({array}, {zero}, (total, term) -> total + term)")
}

fn array(items: impl Iterator<Item = String>) -> Option<String> {
    let items = Vec::from_iter(items);
    (!items.is_empty()).then(|| format!("array({})", items.join(", ")))
}

fn classes_of_numbers(
    features: &[(usize, Classes)],
    columns: &BTreeMap<usize, SqlColumn>,
) -> Option<String> {
    let values = array(features.iter().map(|(at, _)| columns[at].value.clone()))?;
    let search = |(at, classes): &(usize, Classes)| {
        let EdgeSearch { edges, results } =
            EdgeSearch::of_column(&columns[at].raw, |bin| classes.of_bin(bin));
        let edge = |edge| match edge {
            f64::INFINITY => json!("Infinity"),
            f64::NEG_INFINITY => json!("-Infinity"),
            _ => json!(edge),
        };
        json!({ "edges": Value::from_iter(edges.into_iter().map(edge)), "classes": results })
    };
    let searches =
        constant(features.iter().map(search), "STRUCT<edges: ARRAY<DOUBLE>, classes: ARRAY<INT>>");
    Some(format!(
        "zip_with({values}, {searches}, (x, search) ->\n  \
         search.classes[size(filter(search.edges, edge -> (edge < x) IS NOT FALSE))])"
    ))
}

fn class_of_text(SqlColumn { raw, value, .. }: &SqlColumn, classes: &Classes) -> String {
    let levels = constant(raw.levels().map(|level| json!(hex(level.0))), "STRING");
    let bins = [raw.rest].into_iter().chain(raw.levels().map(|level| level.1));
    let found = constant(bins.map(|bin| json!(classes.of_bin(bin))), "INT");
    format!(
        "coalesce({found}[INT(array_position({levels}, hex({value})))], {})",
        classes.of_bin(raw.missing)
    )
}

/// For each depth, lists of the rules that have one parent. A rule is its feature's place in
/// `classes`, the two ends of a range of its classes, its value, and its list at the next depth.
/// One with several ranges is listed for each.
fn layers(rules: &[Rule], classes: &[(usize, Classes)]) -> Vec<Vec<Vec<[i64; 5]>>> {
    let place_of = BTreeMap::from_iter(classes.iter().map(|it| it.0).zip(0..));
    let mut layers: Vec<Vec<Vec<[i64; 5]>>> = vec![vec![Vec::new()]];
    for Rule { depth, condition, value } in nested(rules) {
        let (depth, place) = (usize::from(*depth), place_of[&(condition.feature as usize)]);
        layers.resize(layers.len().max(depth + 2), Vec::new());
        let children = layers[depth + 1].len() as i64;
        layers[depth + 1].push(Vec::new());
        let ranges = classes[place].1.passing(condition).bins;
        // The values of one-condition rules are in the steps.
        let value = if depth == 0 { 0 } else { i64::from(*value) };
        let list = layers[depth].last_mut().expect("its parent began a list");
        list.extend(
            ranges.iter().map(|it| [place as i64, it.0.into(), it.1.into(), value, children]),
        );
    }
    layers.pop();
    layers
}
