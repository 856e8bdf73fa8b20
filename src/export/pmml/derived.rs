//! Derived columns as derived fields.

use std::collections::BTreeSet;

use super::fields::{apply, constant, double, reference, unless_missing};
use super::xml::Element;
use crate::export::column::RawColumn;
use crate::export::search::Search;
use crate::export::source::Source;
use crate::model::derived::{LARGEST, LATEST, Recipe, SMALLEST, Step};

/// A field for each derived column, after those for the operands and the bins that it reads.
pub(super) fn derived_fields(source: &Source, private: &str) -> Vec<Element> {
    let (mut fields, mut written) = (Vec::new(), BTreeSet::new());
    for (at, column) in &source.columns {
        let Some(derived) = source.parts.definition(*at) else { continue };
        let recipe = derived.kind.recipe();
        let (role, prepare): (_, fn(&RawColumn) -> Element) =
            if let Recipe::Lookup = recipe { ("bin", bin) } else { ("operand", operand) };
        let names = Vec::from_iter(derived.inputs.iter().map(|it| format!("{private}{role}_{it}")));
        for (input, name) in derived.inputs.iter().zip(&names) {
            if written.insert(name.clone()) {
                fields.push(double("DerivedField", name).child(prepare(&source.columns[input])));
            }
        }
        let both = || names.iter().map(|name| reference(name));
        let value = match recipe {
            Recipe::Formula('/') => {
                let is_defined = apply("notEqual", [reference(&names[1]), constant(0.0)]);
                unless_missing(&names[1], apply("if", [is_defined, apply("/", both())]))
            }
            Recipe::Formula(operator) => apply(&operator.to_string(), both()),
            Recipe::Calendar(steps) => {
                let part = steps.iter().fold(reference(&names[0]), take_step);
                unless_missing(
                    &names[0],
                    apply("if", [is_within(&names[0], "lessOrEqual", LATEST), part]),
                )
            }
            Recipe::Lookup => {
                let digits = both().zip(source.parts.strides(derived));
                let digits = digits.map(|(bin, stride)| apply("*", [bin, constant(stride as f64)]));
                let key = format!("{private}key_{at}");
                let sum = digits.reduce(|sum, digit| apply("+", [sum, digit]));
                fields.push(double("DerivedField", &key).children(sum));
                let cells = derived.cells.iter();
                mapped(
                    &key,
                    cells.flat_map(|(value, keys)| keys.iter().map(|it| (it.to_string(), *value))),
                )
            }
        };
        fields.push(double("DerivedField", &column.field).child(value));
    }
    fields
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
        let Search { edges, results } = Search::of_column(column, |bin| bin as usize);
        // The search leaves out a last interval that has the missing values' bin.
        let rest = results[edges.len()];
        let lower = [f64::NEG_INFINITY].into_iter().chain(edges.iter().copied());
        let intervals = lower.zip(&edges).zip(results).map(|((lower, &upper), bin)| {
            let ends = [("leftMargin", lower), ("rightMargin", upper)].into_iter();
            let interval = Element::new("Interval").set("closure", "openClosed");
            let interval = ends
                .filter(|end| end.1.is_finite())
                .fold(interval, |it, end| it.number(end.0, end.1));
            Element::new("DiscretizeBin").set("binValue", bin).child(interval)
        });
        let discretize = Element::new("Discretize").set("field", &column.field);
        discretize.set("dataType", "double").set("defaultValue", rest).children(intervals)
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
