//! The outputs `flag` and, with a policy, `expected_value`.

use super::fields::{Fields, apply, computed, constant, reference, unless_missing};
use super::xml::Element;
use crate::export::decision::Decision;
use crate::export::source::Source;
use crate::model::{Amount, Policy};

pub(super) fn outputs(source: &Source, fields: &Fields) -> Vec<Element> {
    let names = &fields.decisions;
    let flag = |field: &str, comparison: &str, cut_off: f64| {
        let test = apply(comparison, [reference(field), constant(cut_off)]);
        Element::new("OutputField")
            .set("name", &names[names.len() - 1])
            .set("optype", "categorical")
            .set("dataType", "boolean")
            .set("feature", "transformedValue")
            .child(unless_missing(field, test))
    };
    let score = &fields.outputs[0];
    match Decision::of(source.parts) {
        Decision::Score { cut_off, is_above } => {
            vec![flag(score, if is_above { "greaterOrEqual" } else { "lessOrEqual" }, cut_off)]
        }
        Decision::Points(cut_off) => vec![flag(&fields.outputs[2], "lessOrEqual", cut_off)],
        Decision::Policy { policy, sign } => {
            let value = computed(&names[0], expected_value(policy, score, sign));
            vec![value, flag(&names[0], "greaterThan", 0.0)]
        }
    }
}

/// Missing for a row whose amount is missing or negative.
fn expected_value(policy: &Policy, score: &str, sign: f64) -> Element {
    let [value, cost, forgone] = policy.amounts().map(|(_, amount)| match amount {
        &Amount::Number(number) => constant(number),
        Amount::Column(name) => reference(name),
    });
    let chance = || {
        let against = apply("exp", [apply("*", [constant(-sign), reference(score)])]);
        apply("/", [constant(1.0), apply("+", [constant(1.0), against])])
    };
    let saved = apply("-", [apply("*", [chance(), value]), cost]);
    let lost = apply("*", [apply("-", [constant(1.0), chance()]), forgone]);
    policy.amount_columns().fold(apply("-", [saved, lost]), |inner, name| {
        let is_valid = apply("greaterOrEqual", [reference(name), constant(0.0)]);
        unless_missing(name, apply("if", [is_valid, inner]))
    })
}
