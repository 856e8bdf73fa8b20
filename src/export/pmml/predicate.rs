//! Tests of raw values as PMML predicates. Nothing is negated, so one that is unknown for a missing
//! value acts as a false one.

use super::xml::Element;
use crate::export::column::{RawColumn, Test, Value};
use crate::model::rules::Condition;

/// The predicates joined by "and" or "or". There must be some.
pub(super) fn joined(operator: &str, predicates: impl IntoIterator<Item = Element>) -> Element {
    match <[Element; 1]>::try_from(Vec::from_iter(predicates)) {
        Ok([only]) => only,
        Err(all) => {
            Element::new("CompoundPredicate").set("booleanOperator", operator).children(all)
        }
    }
}

fn simple(column: &RawColumn, operator: &str) -> Element {
    Element::new("SimplePredicate").set("field", &column.field).set("operator", operator)
}

/// A value as an item of an `Array`, unless engines could differ on its quoting.
fn item(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(format!("{number:?}")),
        Value::Text(text) => {
            let awkward = |it: char| matches!(it, '"' | '\\') || it.is_control();
            let plain = !text.is_empty()
                && !text.contains(awkward)
                && text.split(' ').all(|word| !word.is_empty());
            plain.then(|| format!("\"{text}\""))
        }
    }
}

fn among(column: &RawColumn, values: &[Value], inside: bool) -> Element {
    let (one, several, operator) =
        if inside { ("equal", "isIn", "or") } else { ("notEqual", "isNotIn", "and") };
    let (mut items, mut predicates) = (Vec::new(), Vec::new());
    for value in values {
        match (item(value).filter(|_| values.len() > 1), value) {
            (Some(item), _) => items.push(item),
            (None, Value::Text(text)) => predicates.push(simple(column, one).set("value", text)),
            (None, &Value::Number(it)) => predicates.push(simple(column, one).number("value", it)),
        }
    }
    if !items.is_empty() {
        let array =
            Element::new("Array").set("type", if column.is_text { "string" } else { "real" });
        let set = Element::new("SimpleSetPredicate").set("field", &column.field);
        predicates.push(set.set("booleanOperator", several).child(array.text(items.join(" "))));
    }
    joined(operator, predicates)
}

fn passes(column: &RawColumn, test: &Test) -> Element {
    match test {
        Test::Above(cut) => simple(column, "greaterThan").number("value", *cut),
        Test::AtMost(cut) => simple(column, "lessOrEqual").number("value", *cut),
        Test::Among(values) => among(column, values, true),
        Test::NotAmong(values) => among(column, values, false),
    }
}

/// True exactly where the condition holds.
pub(super) fn holds(column: &RawColumn, condition: &Condition) -> Element {
    let region = column.region(condition);
    let all = |way: &Vec<Test>| match way.as_slice() {
        [] => simple(column, "isNotMissing"),
        tests => joined("and", tests.iter().map(|test| passes(column, test))),
    };
    let mut ways = Vec::from_iter(region.ways.iter().map(all));
    ways.extend(region.missing.then(|| simple(column, "isMissing")));
    if ways.is_empty() { Element::new("False") } else { joined("or", ways) }
}

/// Predicates, of which the first true one gives a value `results[bin]`.
pub(super) fn first_match<'a, T: PartialEq>(
    column: &'a RawColumn,
    results: &'a [T],
) -> impl Iterator<Item = (Element, &'a T)> {
    let cases = column.cases(results);
    let arms = cases.arms.into_iter().map(|(test, result)| (passes(column, &test), result));
    let missing = (simple(column, "isMissing"), cases.missing);
    [missing].into_iter().chain(arms).chain([(Element::new("True"), cases.rest)])
}
