//! A model's columns in layers: each is read once, and the derived ones are worked out from those.

use std::collections::BTreeMap;

use super::Dialect;
use super::column::SqlColumn;
use super::layers::{Layers, Stage};
use crate::error::Result;
use crate::export::column::Value;
use crate::export::source::Source;
use crate::model::derived::{Derived, LARGEST, LATEST, Recipe, SMALLEST, Step};

/// The features that the model uses, by position, in terms of the names in `layers`.
pub(super) fn layered_columns<'a>(
    source: &Source<'a>,
    dialect: Dialect,
    layers: &mut Layers,
) -> Result<BTreeMap<usize, SqlColumn<'a>>> {
    let (parts, mut columns) = (source.parts, BTreeMap::<_, SqlColumn>::new());
    let (mut operands, mut bins) = (BTreeMap::new(), BTreeMap::new());
    for (&at, raw) in &source.columns {
        let Some(derived) = parts.definition(at) else {
            columns.insert(at, SqlColumn::layered(dialect, raw.clone(), layers)?);
            continue;
        };
        let inputs = derived.inputs.iter().map(|input| {
            let column = &columns[input];
            let name = match derived.kind.recipe() {
                Recipe::Lookup => bins.entry(*input).or_insert_with(|| column.bin(layers)),
                _ => operands.entry(*input).or_insert_with(|| operand(dialect, column, layers)),
            };
            name.clone()
        });
        let inputs = Vec::from_iter(inputs);
        let value = value(source, derived, &inputs, dialect, layers);
        columns.insert(at, SqlColumn::derived(dialect, raw.clone(), value));
    }
    Ok(columns)
}

/// As [`operands`](crate::model::derived::operands) makes it.
fn operand(
    dialect: Dialect,
    SqlColumn { raw, value, .. }: &SqlColumn,
    layers: &mut Layers,
) -> String {
    let [largest, smallest, zero] = [LARGEST, SMALLEST, 0.0].map(|it| dialect.number(it));
    let special =
        raw.special().into_iter().map(|it| format!(" OR {value} = {}", dialect.number(it)));
    let sql = format!(
        "CASE WHEN abs({value}) > {largest}{} THEN NULL \
         WHEN abs({value}) < {smallest} THEN {zero} ELSE {value} END",
        String::from_iter(special)
    );
    layers.bind(Stage::Prepare, sql)
}

/// From each input's operand or bin.
fn value(
    source: &Source,
    derived: &Derived,
    inputs: &[String],
    dialect: Dialect,
    layers: &mut Layers,
) -> String {
    let (first, last) = (&inputs[0], &inputs[inputs.len() - 1]);
    let whole = |sql: &str| format!("CAST({sql} AS BIGINT)");
    let sql = match derived.kind.recipe() {
        Recipe::Formula('/') => format!("CASE WHEN {last} <> 0 THEN {first} / {last} END"),
        Recipe::Formula(operator) => format!("{first} {operator} {last}"),
        Recipe::Calendar(steps) => {
            let part = steps.iter().fold(whole(first), |sql, step| match step {
                Step::Plus(term) => format!("({sql} + {term})"),
                Step::Times(factor) => format!("{sql} * {factor}"),
                Step::Over(divisor) => format!("{sql} {} {divisor}", dialect.whole_division()),
                Step::Modulo(divisor) => format!("{sql} % {divisor}"),
            });
            let (latest, part) =
                (dialect.number(LATEST), format!("{} * ({part})", dialect.number(1.0)));
            format!("CASE WHEN abs({first}) <= {latest} THEN {part} END")
        }
        Recipe::Lookup => {
            let digits = inputs.iter().zip(source.parts.strides(derived));
            let digits = digits.map(|(bin, stride)| format!("{} * {stride}", whole(bin)));
            let key = layers.bind(Stage::Derive, Vec::from_iter(digits).join(" + "));
            let cell = |(value, keys): &(f64, Vec<u64>)| {
                (*value, Vec::from_iter(keys.iter().map(|&key| Value::Number(key as f64))))
            };
            let cells = Vec::from_iter(derived.cells.iter().map(cell));
            return layers.bind(Stage::LookUp, dialect.find(&key, &cells));
        }
    };
    layers.bind(Stage::Derive, sql)
}
