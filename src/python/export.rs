//! A model as PMML, and as the look-ups of an ONNX graph.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::model::PyModel;
use crate::export::lookups::derived::Plan;
use crate::export::lookups::{Layer, Lookups};
use crate::model::derived::{LARGEST, LATEST, Recipe, SMALLEST, Step};

/// The fields of `exactboost._exports.onnx_derived.Plan`.
#[derive(IntoPyObject)]
struct PyPlan {
    columns: Vec<PyDerived>,
    special: Vec<Vec<f64>>,
    searches: Vec<(usize, usize, Vec<f64>, Vec<usize>)>,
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

fn plan(Plan { columns, special, searches }: Plan) -> PyPlan {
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
    let searches =
        searches.into_iter().zip(0..).map(|((at, it), to)| (at, to, it.edges, it.results));
    PyPlan {
        columns: columns.collect(),
        special,
        searches: searches.collect(),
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
) -> PyResult<String> {
    Ok(py.detach(|| model.0.to_pmml(init_score, prefix))?)
}

/// The fields of `exactboost._exports.onnx.Lookups`.
#[pyfunction]
fn lookups<'py>(
    py: Python<'py>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    missing_text: &str,
) -> PyResult<Bound<'py, PyDict>> {
    let all = py.detach(|| Lookups::new(&model.0.parts, init_score, prefix, missing_text))?;
    let layer = |Layer { conditions, parents, values }| (conditions, parents, values);
    let truths = all.truths.into_iter().map(|table| table.into_pyarray(py));
    let keys = all.key_searches.into_iter().map(|(at, key, it)| (at, key, it.edges, it.results));
    let curves = all.curve_searches.into_iter().enumerate();
    let curves = curves.map(|(curve, (at, it))| (at, curve, it.edges, it.results));
    let fields = PyDict::new(py);
    fields.set_item(
        "inputs",
        Vec::from_iter(all.inputs.into_iter().map(|it| (it.name, it.levels))),
    )?;
    fields.set_item("derived", plan(all.derived))?;
    fields.set_item("key_searches", Vec::from_iter(keys))?;
    fields.set_item("curve_searches", Vec::from_iter(curves))?;
    fields.set_item("truths", Vec::from_iter(truths))?;
    fields.set_item("layers", Vec::from_iter(all.layers.into_iter().map(layer)))?;
    macro_rules! copy {
        ($($name:ident),+) => { $(fields.set_item(stringify!($name), all.$name)?;)+ };
    }
    copy!(init, outputs, private, steps, pieces, offset, scale, unit);
    Ok(fields)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_pmml, module)?)?;
    module.add_function(wrap_pyfunction!(lookups, module)?)
}
