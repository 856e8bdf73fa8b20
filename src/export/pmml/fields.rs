//! The fields of a PMML document: its inputs, its target, and outputs computed from that.

use super::xml::{Element, check_spelling};
use crate::error::Result;
use crate::export::decision::Decision;
use crate::export::search::EdgeSearch;
use crate::export::source::Source;

pub(super) struct Fields<'a> {
    inputs: Vec<(&'a str, bool)>,
    /// The log-odds, the probability and, for a card, the points, each reason and maybe each text.
    pub outputs: Vec<String>,
    pub n_reasons: usize,
    /// A policy's expected value, and the flag.
    pub decisions: Vec<String>,
    /// The class of the log-odds and the probability.
    class: &'a str,
    /// Begins the name of every other field.
    pub private: String,
    target: String,
}

impl<'a> Fields<'a> {
    pub fn new(source: &'a Source, prefix: &str, class: &'a str) -> Result<Self> {
        let mut outputs = source.outputs(prefix);
        let n_reasons = source.parts.card.as_ref().map_or(0, |_| source.columns.len());
        let ranks = (1..=n_reasons).map(|rank| format!("{prefix}reason_{rank}"));
        outputs.extend(ranks.clone());
        let reasons = source.parts.card.iter().flat_map(|card| card.reason_codes(source.parts).0);
        if reasons.into_iter().any(|it| it.code != it.text) {
            outputs.extend(ranks.map(|name| name + "_text"));
        }
        let decisions = Decision::outputs(source.parts, prefix);
        let inputs = source.inputs("PMML", &[&outputs[..], &decisions].concat())?;
        for name in inputs.iter().map(|input| input.0).chain([prefix]) {
            check_spelling(name, format_args!("the name {name:?}"))?;
        }
        let private = source.private_prefix(prefix);
        Ok(Self {
            inputs,
            outputs,
            n_reasons,
            decisions,
            class,
            target: format!("{private}target"),
            private,
        })
    }

    pub fn dictionary(&self) -> Element {
        let field = |&(name, is_text): &(&str, bool)| match is_text {
            true => text("DataField", name),
            false => double("DataField", name)
                .child(Element::new("Value").set("value", "NaN").set("property", "missing")),
        };
        let fields = self.inputs.iter().map(field).chain([double("DataField", &self.target)]);
        Element::new("DataDictionary").set("numberOfFields", self.inputs.len() + 1).children(fields)
    }

    /// The schema of a model that reads these inputs.
    pub fn schema<'n>(&self, inputs: impl IntoIterator<Item = &'n str>) -> Element {
        let field = |name: &str| Element::new("MiningField").set("name", name);
        let target = field(&self.target).set("usageType", "target");
        Element::new("MiningSchema").children(inputs.into_iter().map(field)).child(target)
    }

    pub fn whole_schema(&self) -> Element {
        self.schema(self.inputs.iter().map(|input| input.0))
    }

    /// The output that turns the log-odds into a probability.
    pub fn probability(&self) -> Element {
        let against = apply("exp", [apply("*", [constant(-1.0), reference(&self.outputs[0])])]);
        computed(
            &self.outputs[1],
            apply("/", [constant(1.0), apply("+", [constant(1.0), against])]),
        )
        .set("displayName", format_args!("probability of {}", self.class))
    }
}

pub(super) fn double(kind: &'static str, name: &str) -> Element {
    Element::new(kind).set("name", name).set("optype", "continuous").set("dataType", "double")
}

pub(super) fn text(kind: &'static str, name: &str) -> Element {
    Element::new(kind).set("name", name).set("optype", "categorical").set("dataType", "string")
}

pub(super) fn predicted(name: &str) -> Element {
    double("OutputField", name).set("feature", "predictedValue")
}

pub(super) fn computed(name: &str, expression: Element) -> Element {
    double("OutputField", name).set("feature", "transformedValue").child(expression)
}

pub(super) fn reference(name: &str) -> Element {
    Element::new("FieldRef").set("field", name)
}

pub(super) fn constant(value: f64) -> Element {
    Element::new("Constant").set("dataType", "double").text(format!("{value:?}"))
}

pub(super) fn apply(function: &str, arguments: impl IntoIterator<Item = Element>) -> Element {
    Element::new("Apply").set("function", function).children(arguments)
}

/// Most functions refuse a missing argument, and the engine then refuses the row.
pub(super) fn unless_missing(field: &str, expression: Element) -> Element {
    apply("if", [apply("isNotMissing", [reference(field)]), expression])
}

/// Gives a field's number the `value` of its result in a search.
pub(super) fn discretize(
    field: &str,
    search: &EdgeSearch,
    value: impl Fn(usize) -> f64,
) -> Element {
    let EdgeSearch { edges, results } = search;
    let mut bins = Vec::new();
    let mut add = |margins: &[(&'static str, f64)], result: usize| {
        let mut interval = Element::new("Interval").set("closure", "openClosed");
        for &(side, margin) in margins.iter().filter(|(_, margin)| margin.is_finite()) {
            interval = interval.number(side, margin);
        }
        bins.push(Element::new("DiscretizeBin").set("binValue", value(result)).child(interval));
    };
    // The last interval is the default, so each of the others has the margin that PMML requires.
    let n_bounded = edges.partition_point(|&edge| edge < f64::INFINITY);
    let mut lower = f64::NEG_INFINITY;
    for (&upper, &result) in edges[..n_bounded].iter().zip(results) {
        add(&[("leftMargin", lower), ("rightMargin", upper)], result);
        lower = upper;
    }
    Element::new("Discretize")
        .set("field", field)
        .set("dataType", "double")
        .set("defaultValue", value(results[n_bounded]))
        .children(bins)
}
