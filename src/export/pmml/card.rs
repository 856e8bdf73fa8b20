//! A card as PMML's own Scorecard element.

use super::fields::{Fields, apply, computed, constant, predicted, reference, text};
use super::predicate::holds;
use super::xml::Element;
use crate::export::source::Source;
use crate::model::card::Card;
use crate::model::rules::Rule;

pub(super) fn scorecard(source: &Source, card: &Card, fields: &Fields) -> Element {
    let (parts, unit) = (source.parts, card.scaling.unit(source.parts.event));
    // An engine may list a loss of 0 as a reason, and rounding would break its ties. So each
    // baseline is lowered by a hair, less than any real loss, which grows down the card.
    let hairs = f64::from(10u32.pow(source.columns.len().ilog10() + 2));
    let characteristics = source.columns.iter().zip(1..).map(|((&at, column), place)| {
        let best = f64::from(card.reason_baseline(parts, at)) * unit.signum();
        let refused = parts.refused_bins(at);
        // With no attribute for a value, the engine refuses the row.
        let scored = |rule: &&Rule| !refused.iter().any(|&bin| rule.condition.holds(bin));
        let attribute = |rule: &Rule| {
            let points = f64::from(rule.value) / unit + 0.0;
            Element::new("Attribute")
                .number("partialScore", points)
                .child(holds(column, &rule.condition))
        };
        Element::new("Characteristic")
            .set("name", &column.name)
            .set("reasonCode", &column.name)
            .number("baselineScore", (best * hairs - f64::from(place)) / (hairs * unit.abs()))
            .children(parts.rules[parts.card_rows(at)].iter().filter(scored).map(attribute))
    });
    Element::new("Scorecard")
        .set("functionName", "regression")
        .set("useReasonCodes", true)
        .set("reasonCodeAlgorithm", "pointsBelow")
        .set("baselineMethod", "other")
        .children([fields.whole_schema(), output(source, unit, fields)])
        .child(Element::new("Characteristics").children(characteristics))
}

fn output(source: &Source, unit: f64, fields: &Fields) -> Element {
    let (score, points) = (&fields.outputs[0], &fields.outputs[2]);
    let mut output = Element::new("Output");
    if unit.abs() == 1.0 {
        output = output.child(predicted(points));
    } else {
        // A sum of decimal fractions is a little off, which would matter at a cut-off.
        let sum = format!("{}sum", fields.private);
        let units = apply("round", [apply("*", [reference(&sum), constant(unit.abs())])]);
        output = output
            .child(predicted(&sum).set("isFinalResult", false))
            .child(computed(points, apply("/", [units, constant(unit.abs())])));
    }
    let scaled = apply("*", [constant(source.parts.scale * unit), reference(points)]);
    let reasons = fields.outputs[3..].iter().zip(1..).map(|(name, rank): (_, usize)| {
        text("OutputField", name).set("feature", "reasonCode").set("rank", rank)
    });
    output
        .child(computed(score, apply("+", [constant(source.parts.offset), scaled])))
        .child(fields.probability())
        .children(reasons)
}
