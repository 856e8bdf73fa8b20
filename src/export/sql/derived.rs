//! A model's columns in layers: each is read once, and the derived ones are worked out from those.

use std::collections::BTreeMap;

use super::Dialect;
use super::column::SqlColumn;
use super::layers::{Layers, Stage};
use crate::error::Result;
use crate::export::column::Value;
use crate::export::source::Source;
use crate::model::derived::{Derived, Kind, LARGEST, LATEST, Recipe, SMALLEST, Step};

/// The features that the model uses, by position, in terms of the names in `layers`.
pub(super) fn layered_columns<'a>(
    source: &Source<'a>,
    dialect: Dialect,
    numbers_levels: bool,
    layers: &mut Layers,
) -> Result<BTreeMap<usize, SqlColumn<'a>>> {
    let (parts, mut columns) = (source.parts, BTreeMap::<_, SqlColumn>::new());
    let (mut operands, mut clocks, mut bins) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (&at, raw) in &source.columns {
        let Some(derived) = parts.definition(at) else {
            columns.insert(at, SqlColumn::layered(dialect, raw.clone(), numbers_levels, layers)?);
            continue;
        };
        let (_, keys) = derived.operands_and_keys();
        let inputs = derived.inputs.iter().map(|input| {
            let column = &columns[input];
            let name = match (derived.kind.recipe(), &column.raw.calendar().zone) {
                _ if keys.contains(input) => {
                    bins.entry(*input).or_insert_with(|| column.bin(layers))
                }
                (Recipe::Calendar(_), Some(zone)) => clocks.entry(*input).or_insert_with(|| {
                    layers
                        .bind(Stage::Prepare, dialect.on_the_clock(&operand(dialect, column), zone))
                }),
                _ => operands
                    .entry(*input)
                    .or_insert_with(|| layers.bind(Stage::Prepare, operand(dialect, column))),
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
fn operand(dialect: Dialect, SqlColumn { raw, value, .. }: &SqlColumn) -> String {
    let [largest, smallest, zero] = [LARGEST, SMALLEST, 0.0].map(|it| dialect.number(it));
    let special =
        raw.special().into_iter().map(|it| format!(" OR {value} = {}", dialect.number(it)));
    format!(
        "CASE WHEN abs({value}) > {largest}{} THEN NULL \
         WHEN abs({value}) < {smallest} THEN {zero} ELSE {value} END",
        String::from_iter(special)
    )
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
    let sql = match derived.kind.recipe() {
        Recipe::Formula('/') if derived.kind == Kind::Ratio => {
            format!("CASE WHEN {last} <> 0 THEN {first} / {last} END")
        }
        Recipe::Formula('/') => format!(
            "CASE WHEN {last} <> 0 THEN {first} / {last} \
             WHEN {last} = 0 AND {first} <> 0 THEN {first} * {} END",
            dialect.infinity()
        ),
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
        Recipe::Lookup => return look_up(source, derived, inputs, dialect, layers),
        Recipe::Relative => {
            let usual = look_up(source, derived, &inputs[1..], dialect, layers);
            return layers.bind(Stage::Divide, format!("{first} / {usual}"));
        }
    };
    layers.bind(Stage::Derive, sql)
}

fn whole(sql: &str) -> String {
    format!("CAST({sql} AS BIGINT)")
}

/// The value of the cell that these `bins` have.
fn look_up(
    source: &Source,
    derived: &Derived,
    bins: &[String],
    dialect: Dialect,
    layers: &mut Layers,
) -> String {
    let digits = bins.iter().zip(source.parts.strides(derived));
    let digits = digits.map(|(bin, stride)| format!("{} * {stride}", whole(bin)));
    let key = layers.bind(Stage::Derive, Vec::from_iter(digits).join(" + "));
    let cell = |(value, keys): &(f64, Vec<u64>)| {
        (*value, Vec::from_iter(keys.iter().map(|&key| Value::Number(key as f64))))
    };
    let cells = Vec::from_iter(derived.cells.iter().map(cell));
    layers.bind(Stage::LookUp, dialect.find(&key, &cells))
}
