//! A card as PMML's own Scorecard element.

use super::decision;
use super::fields::{Fields, apply, computed, constant, predicted, reference, text};
use super::predicate::holds;
use super::xml::{Element, check_spelling};
use crate::error::Result;
use crate::export::source::Source;
use crate::model::card::{Card, Reason};

pub(super) fn scorecard(source: &Source, card: &Card, fields: &Fields) -> Result<Element> {
    let (parts, unit) = (source.parts, card.scaling.unit(source.parts.event));
    let (reasons, of_row) = card.reason_codes(parts);
    for text in reasons.iter().flat_map(|it| [&it.code, &it.text]) {
        check_spelling(text, format_args!("the reason {text:?}"))?;
    }
    // An engine may list a loss of 0 as a reason, and rounding would break its ties. So each reason's
    // loss is lowered by a hair, less than any real loss, which grows down the card.
    let hairs = f64::from(10u32.pow(reasons.len().ilog10() + 2));
    let is_sole = |at: usize, reason: usize| {
        (0..of_row.len()).all(|row| (of_row[row] == reason) == parts.card_rows(at).contains(&row))
    };
    let characteristic = |name: &str, reason: usize, best: f64, has_hair: bool| {
        let hair = if has_hair { reason as f64 + 1.0 } else { 0.0 };
        Element::new("Characteristic")
            .set("name", name)
            .set("reasonCode", &reasons[reason].code)
            .number("baselineScore", (best * hairs - hair) / (hairs * unit.abs()))
    };
    let (mut characteristics, mut is_shared) = (Vec::new(), vec![true; reasons.len()]);
    for (&at, column) in &source.columns {
        let (rows, refused) = (parts.card_rows(at), parts.refused_bins(at));
        let (first, best) = (of_row[rows.start], card.reason_baseline(parts, at));
        // With no attribute for a value, the engine refuses the row.
        let scored =
            |&row: &usize| !refused.iter().any(|&bin| parts.rules[row].condition.holds(bin));
        let attribute = |row: usize| {
            Element::new("Attribute")
                .set("reasonCode", &reasons[of_row[row]].code)
                .number("partialScore", f64::from(parts.rules[row].value) / unit + 0.0)
                .child(holds(column, &parts.rules[row].condition))
        };
        is_shared[first] = !is_sole(at, first);
        let own =
            characteristic(&column.name, first, f64::from(best) * unit.signum(), !is_shared[first]);
        characteristics.push(own.children(rows.filter(scored).map(attribute)));
    }
    // A reason that is not one whole feature's gets its hair from a characteristic of no points.
    for reason in (0..reasons.len()).filter(|&reason| is_shared[reason]) {
        let always =
            Element::new("Attribute").number("partialScore", 0.0).child(Element::new("True"));
        let name = format!("{}tie_break_{}", fields.private, reason + 1);
        characteristics.push(characteristic(&name, reason, 0.0, true).child(always));
    }
    let output = output(source, unit, fields)
        .children(reason_outputs(&reasons, fields))
        .children(decision::outputs(source, fields));
    Ok(Element::new("Scorecard")
        .set("functionName", "regression")
        .set("useReasonCodes", true)
        .set("reasonCodeAlgorithm", "pointsBelow")
        .set("baselineMethod", "other")
        .children([fields.whole_schema(), output])
        .child(Element::new("Characteristics").children(characteristics)))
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
    output
        .child(computed(score, apply("+", [constant(source.parts.offset), scaled])))
        .child(fields.probability())
}

/// Each rank's code, and then its text if there are outputs for those.
fn reason_outputs(reasons: &[Reason], fields: &Fields) -> Vec<Element> {
    let (codes, texts) = fields.outputs[3..].split_at(fields.n_reasons);
    let worked_out = |name: &str, expression: Element| {
        text("OutputField", name).set("feature", "transformedValue").child(expression)
    };
    let ranked = |name: &str, rank: usize| {
        text("OutputField", name).set("feature", "reasonCode").set("rank", rank)
    };
    let (mut outputs, mut before) = (vec![ranked(&codes[0], 1)], codes[0].clone());
    // Past a row's last reason, some engines repeat it.
    for (name, rank) in codes.iter().zip(1..).skip(1) {
        let raw = format!("{}rank_{rank}", fields.private);
        let is_new = apply("notEqual", [reference(&raw), reference(&before)]);
        outputs.push(ranked(&raw, rank).set("isFinalResult", false));
        // Others refuse to compare a missing value.
        let (is_there, new) =
            (apply("isNotMissing", [reference(&raw)]), apply("if", [is_new, reference(&raw)]));
        outputs.push(worked_out(name, apply("if", [is_there, new])));
        before = raw;
    }
    for (name, code) in texts.iter().zip(codes) {
        let row = |it: &Reason| {
            let cell = |column, content: &String| Element::new(column).text(content.clone());
            Element::new("row").children([cell("code", &it.code), cell("text", &it.text)])
        };
        let lookup = Element::new("MapValues")
            .set("outputColumn", "text")
            .set("dataType", "string")
            .child(Element::new("FieldColumnPair").set("field", code).set("column", "code"))
            .child(Element::new("InlineTable").children(reasons.iter().map(row)));
        outputs.push(worked_out(name, lookup));
    }
    outputs
}
