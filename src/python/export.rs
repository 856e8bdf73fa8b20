//! A model as PMML, and as the look-ups of an ONNX graph.

use std::collections::BTreeMap;

use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use super::model::PyModel;
use crate::export::lookups::derived::Plan;
use crate::export::lookups::{Input, Layer, Lookups, Search};
use crate::model::derived::{LARGEST, LATEST, Recipe, SMALLEST, Step};

/// The fields of `exactboost._exports.onnx_derived.Plan`.
#[derive(IntoPyObject)]
struct PyPlan {
    columns: Vec<PyDerived>,
    special: Vec<Vec<f64>>,
    searches: Vec<PySearch>,
    largest: f64,
    smallest: f64,
    latest: f64,
}

#[derive(IntoPyObject)]
struct PyDerived {
    recipe: String,
    inputs: Vec<usize>,
    steps: Vec<(&'static str, i64)>,
    strides: Vec<u64>,
    cells: Vec<(f64, Vec<u64>)>,
}

fn plan(Plan { columns, special, searches: crossed }: Plan) -> PyPlan {
    let step = |step: &Step| match *step {
        Step::Plus(term) => ("Add", term),
        Step::Times(factor) => ("Mul", factor),
        Step::Over(divisor) => ("Div", divisor),
        Step::Modulo(divisor) => ("Mod", divisor),
    };
    let columns = columns.into_iter().map(|(derived, strides)| {
        let (recipe, steps) = match derived.kind.recipe() {
            Recipe::Formula(operator) => (operator.to_string(), Vec::new()),
            Recipe::Calendar(steps) => ("calendar".to_owned(), steps.iter().map(step).collect()),
            Recipe::Lookup => ("lookup".to_owned(), Vec::new()),
        };
        PyDerived { recipe, steps, strides, inputs: derived.inputs, cells: derived.cells }
    });
    PyPlan {
        columns: columns.collect(),
        special,
        searches: searches(crossed),
        largest: LARGEST,
        smallest: SMALLEST,
        latest: LATEST,
    }
}

#[pyfunction]
fn to_pmml(
    py: Python<'_>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    classes: [String; 2],
) -> PyResult<String> {
    let classes = classes.each_ref().map(String::as_str);
    Ok(py.detach(|| model.0.to_pmml_of_classes(init_score, prefix, classes))?)
}

/// The records of `exactboost._exports.lookups`.
#[derive(IntoPyObject)]
struct PyLookups {
    columns: Vec<PyInput>,
    derived: PyPlan,
    init_name: Option<String>,
    init_weight: Option<f64>,
    outputs: Vec<String>,
    private: String,
    key_searches: Vec<PySearch>,
    steps: Vec<Vec<f64>>,
    truths: Vec<Py<PyArray2<bool>>>,
    layers: Vec<PyLayer>,
    curve_searches: Vec<PySearch>,
    pieces: Vec<[f64; 4]>,
    offset: f64,
    scale: f64,
    unit: Option<f64>,
}

#[derive(IntoPyObject)]
struct PyInput {
    name: String,
    is_text: bool,
    is_used: bool,
    levels: BTreeMap<String, u32>,
    other: u32,
}

#[derive(IntoPyObject)]
struct PySearch {
    input: usize,
    target: usize,
    edges: Vec<f64>,
    results: Vec<usize>,
}

#[derive(IntoPyObject)]
struct PyLayer {
    conditions: Vec<usize>,
    parents: Vec<usize>,
    values: Vec<i64>,
}

fn search((input, target, Search { edges, results }): (usize, usize, Search)) -> PySearch {
    PySearch { input, target, edges, results }
}

/// Searches that each have a target to themselves.
fn searches(all: Vec<(usize, Search)>) -> Vec<PySearch> {
    all.into_iter().zip(0..).map(|((input, it), target)| search((input, target, it))).collect()
}

#[pyfunction]
fn lookups(
    py: Python<'_>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    missing_text: &str,
) -> PyResult<PyLookups> {
    let all = py.detach(|| Lookups::new(&model.0.parts, init_score, prefix, missing_text))?;
    let Lookups { outputs, private, steps, pieces, offset, scale, unit, .. } = all;
    let input = |Input { name, is_text, is_used, levels, other }| PyInput {
        name,
        is_text,
        is_used,
        levels,
        other,
    };
    let layer = |Layer { conditions, parents, values }| PyLayer { conditions, parents, values };
    let (init_name, init_weight) = all.init.unzip();
    Ok(PyLookups {
        columns: all.columns.into_iter().map(input).collect(),
        derived: plan(all.derived),
        key_searches: all.key_searches.into_iter().map(search).collect(),
        curve_searches: searches(all.curve_searches),
        truths: all.truths.into_iter().map(|table| table.into_pyarray(py).unbind()).collect(),
        layers: all.layers.into_iter().map(layer).collect(),
        init_name,
        init_weight,
        outputs,
        private,
        steps,
        pieces,
        offset,
        scale,
        unit,
    })
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_pmml, module)?)?;
    module.add_function(wrap_pyfunction!(lookups, module)?)
}
