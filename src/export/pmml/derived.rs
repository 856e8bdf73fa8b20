//! Derived columns as derived fields.

use std::collections::BTreeSet;

use super::dates::offset;
use super::fields::{apply, constant, discretize, double, reference, unless_missing};
use super::xml::Element;
use crate::export::column::RawColumn;
use crate::export::search::EdgeSearch;
use crate::export::source::Source;
use crate::model::derived::{Kind, LARGEST, LATEST, Recipe, SMALLEST, Step};

/// A field for each derived column, after those for the operands and the bins that it reads.
pub(super) fn derived_fields(source: &Source, private: &str) -> Vec<Element> {
    let (mut fields, mut written) = (Vec::new(), BTreeSet::new());
    for (at, column) in &source.columns {
        let Some(derived) = source.parts.definition(*at) else { continue };
        let recipe = derived.kind.recipe();
        let (_, keys) = derived.operands_and_keys();
        let mut names = Vec::new();
        for input in &derived.inputs {
            let (role, prepare): (_, fn(&RawColumn) -> Element) =
                if keys.contains(input) { ("bin", bin) } else { ("operand", operand) };
            let name = format!("{private}{role}_{input}");
            if written.insert(name.clone()) {
                fields.push(double("DerivedField", &name).child(prepare(&source.columns[input])));
            }
            names.push(name);
        }
        let both = || names.iter().map(|name| reference(name));
        let value = match recipe {
            Recipe::Formula('/') => quotient(derived.kind, &names[0], &names[1]),
            Recipe::Formula(operator) => apply(&operator.to_string(), both()),
            Recipe::Calendar(steps) => {
                let (input, mut clock) = (derived.inputs[0], names[0].clone());
                let calendar = source.columns[&input].calendar();
                if calendar.zone.is_some() {
                    clock = format!("{private}clock_{input}");
                    if written.insert(clock.clone()) {
                        let local = apply("+", [reference(&names[0]), offset(calendar, &names[0])]);
                        let local = unless_missing(&names[0], local);
                        fields.push(double("DerivedField", &clock).child(local));
                    }
                }
                let part = steps.iter().fold(reference(&clock), take_step);
                unless_missing(
                    &clock,
                    apply("if", [is_within(&clock, "lessOrEqual", LATEST), part]),
                )
            }
            Recipe::Lookup | Recipe::Relative => {
                let digits =
                    both().skip(names.len() - keys.len()).zip(source.parts.strides(derived));
                let digits = digits.map(|(bin, stride)| apply("*", [bin, constant(stride as f64)]));
                let key = format!("{private}key_{at}");
                let sum = digits.reduce(|sum, digit| apply("+", [sum, digit]));
                fields.push(double("DerivedField", &key).children(sum));
                let cells = derived.cells.iter();
                let pairs =
                    cells.flat_map(|(value, keys)| keys.iter().map(|it| (it.to_string(), *value)));
                let found = mapped(&key, pairs);
                if let Recipe::Relative = recipe {
                    let usual = format!("{private}usual_{at}");
                    fields.push(double("DerivedField", &usual).child(found));
                    apply("/", [reference(&names[0]), reference(&usual)])
                } else {
                    found
                }
            }
        };
        fields.push(double("DerivedField", &column.field).child(value));
    }
    fields
}

/// An engine refuses to divide by 0. The largest double stands for infinity: no cut parts the two.
fn quotient(kind: Kind, above: &str, below: &str) -> Element {
    let compared = |field, comparison| apply(comparison, [reference(field), constant(0.0)]);
    let mut branches =
        vec![compared(below, "notEqual"), apply("/", [reference(above), reference(below)])];
    if kind == Kind::Quotient {
        let least = apply("if", [compared(above, "lessThan"), constant(f64::MIN)]);
        let extreme = apply("if", [compared(above, "greaterThan"), constant(f64::MAX), least]);
        branches.push(unless_missing(above, extreme));
    }
    unless_missing(below, apply("if", branches))
}

fn take_step(number: Element, step: &Step) -> Element {
    let with = |function, other: i64| apply(function, [number, constant(other as f64)]);
    match *step {
        Step::Plus(term) => with("+", term),
        Step::Times(factor) => with("*", factor),
        Step::Over(divisor) => apply("floor", [with("/", divisor)]),
        Step::Modulo(divisor) => with("modulo", divisor),
    }
}

fn is_within(field: &str, comparison: &str, limit: f64) -> Element {
    apply(comparison, [apply("abs", [reference(field)]), constant(limit)])
}

/// As [`operands`](crate::model::derived::operands) makes it. An `if` with no third part is missing.
fn operand(column: &RawColumn) -> Element {
    let field = &column.field;
    let value =
        apply("if", [is_within(field, "lessThan", SMALLEST), constant(0.0), reference(field)]);
    // −0 and 0 are one special value, but an engine may tell them apart.
    let differs = |special| {
        apply(
            "greaterThan",
            [apply("abs", [apply("-", [reference(field), constant(special)])]), constant(0.0)],
        )
    };
    let mut tests = Vec::from_iter(column.special().into_iter().map(differs));
    let is_finite = is_within(field, "lessOrEqual", LARGEST);
    let is_usable = if tests.is_empty() {
        is_finite
    } else {
        tests.push(is_finite);
        apply("and", tests)
    };
    unless_missing(field, apply("if", [is_usable, value]))
}

fn bin(column: &RawColumn) -> Element {
    let found = if column.is_text {
        let levels = column.levels().map(|(level, bin)| (level.to_owned(), f64::from(bin)));
        mapped(&column.field, levels).set("defaultValue", column.rest)
    } else {
        let search = EdgeSearch::of_column(column, |bin| bin as usize);
        discretize(&column.field, &search, |bin| bin as f64)
    };
    found.set("mapMissingTo", column.missing)
}

/// Gives each listed value of a field its number.
fn mapped(field: &str, pairs: impl Iterator<Item = (String, f64)>) -> Element {
    let row = |(from, to): (String, f64)| {
        let cells = [Element::new("from").text(from), Element::new("to").text(format!("{to:?}"))];
        Element::new("row").children(cells)
    };
    Element::new("MapValues")
        .set("outputColumn", "to")
        .set("dataType", "double")
        .child(Element::new("FieldColumnPair").set("field", field).set("column", "from"))
        .child(Element::new("InlineTable").children(pairs.map(row)))
}
