//! Any model as a sum of segments: its start, each feature's steps, and each deeper rule.

use std::collections::BTreeSet;

use super::decision;
use super::fields::{Fields, double, predicted};
use super::predicate::{first_match, holds, joined};
use super::xml::Element;
use crate::export::source::Source;
use crate::model::curve::Curve;
use crate::model::rules::{Condition, for_each_path};

pub(super) fn mining_model(source: &Source, fields: &Fields) -> Element {
    let scale = source.parts.scale;
    let segment = |predicate, model| Element::new("Segment").children([predicate, model]);
    let mut segments = vec![segment(Element::new("True"), start(source, fields))];
    for (at, sums) in source.steps() {
        // Only a card refuses a value.
        let log_odds = Vec::from_iter(sums.iter().map(|sum| scale * f64::from(sum.unwrap_or(0))));
        segments.push(segment(Element::new("True"), steps(source, at, &log_odds, fields)));
    }
    for_each_path(&source.parts.rules, |path, value| {
        if path.len() > 1 {
            let test = |it: &&Condition| holds(&source.columns[&(it.feature as usize)], it);
            let table =
                Element::new("RegressionTable").number("intercept", scale * f64::from(value));
            let constant = regression("RegressionModel").children([fields.schema([]), table]);
            segments.push(segment(joined("and", path.iter().map(test)), constant));
        }
    });
    let sum = Element::new("Segmentation")
        .set("multipleModelMethod", "sum")
        .set("missingPredictionTreatment", "returnMissing")
        .children(segments);
    let output = Element::new("Output")
        .children([predicted(&fields.outputs[0]), fields.probability()])
        .children(decision::outputs(source, fields));
    regression("MiningModel").children([fields.whole_schema(), output, sum])
}

fn regression(kind: &'static str) -> Element {
    Element::new(kind).set("functionName", "regression")
}

/// The offset, the curves and `init_score`.
fn start(source: &Source, fields: &Fields) -> Element {
    let term = |name: &str, weight| {
        Element::new("NumericPredictor").set("name", name).number("coefficient", weight)
    };
    let mut inputs = BTreeSet::from_iter(source.init.map(|init| init.0));
    let mut terms = Vec::from_iter(source.init.map(|(name, weight)| term(name, weight)));
    let mut derived = Vec::new();
    for (at, curve) in source.parts.curves.iter().enumerate() {
        let (input, name) =
            (&source.columns[&curve.feature].name, format!("{}curve_{at}", fields.private));
        inputs.insert(input);
        terms.push(term(&name, 1.0));
        derived.push(double("DerivedField", &name).child(interpolation(input, curve)));
    }
    let derived =
        (!derived.is_empty()).then(|| Element::new("LocalTransformations").children(derived));
    let table =
        Element::new("RegressionTable").number("intercept", source.parts.offset).children(terms);
    regression("RegressionModel").child(fields.schema(inputs)).children(derived).child(table)
}

fn interpolation(input: &str, curve: &Curve) -> Element {
    // PMML asks for two knots or more.
    let flat = [0.0, 1.0].map(|value| (value, curve.knots[0].1));
    let knots = if curve.knots.len() > 1 { &curve.knots[..] } else { &flat };
    let knot =
        |&(x, y): &(f64, f64)| Element::new("LinearNorm").number("orig", x).number("norm", y);
    Element::new("NormContinuous")
        .set("field", input)
        .number("mapMissingTo", curve.missing)
        .set("outliers", "asExtremeValues")
        .children(knots.iter().map(knot))
}

fn steps(source: &Source, at: usize, log_odds: &[f64], fields: &Fields) -> Element {
    let column = &source.columns[&at];
    let inputs = source.parts.definition(at).map_or(std::slice::from_ref(&at), |it| &it.inputs);
    let inputs = BTreeSet::from_iter(inputs.iter().map(|input| &*source.columns[input].name));
    let leaves = first_match(column, log_odds)
        .map(|(predicate, &score)| Element::new("Node").number("score", score).child(predicate));
    let root = Element::new("Node").child(Element::new("True")).children(leaves);
    regression("TreeModel").children([fields.schema(inputs), root])
}
