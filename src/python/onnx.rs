//! The plan of an ONNX graph, as the records of `exactboost._exports.onnx_plan`.

use std::collections::BTreeMap;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::model::PyModel;
use crate::export::onnx::{self, derived, forest};
use crate::model::derived::{self as recipes, LATEST, Recipe};

#[derive(IntoPyObject)]
struct PyForest {
    n_targets: usize,
    roots: Vec<usize>,
    columns: Vec<usize>,
    edges: Vec<f64>,
    low: Vec<usize>,
    low_is_leaf: Vec<bool>,
    high: Vec<usize>,
    high_is_leaf: Vec<bool>,
    targets: Vec<usize>,
    values: Vec<f64>,
}

impl From<forest::Forest> for PyForest {
    fn from(forest::Forest { n_targets, roots, nodes, leaves }: forest::Forest) -> Self {
        Self {
            n_targets,
            roots,
            columns: nodes.iter().map(|it| it.column).collect(),
            edges: nodes.iter().map(|it| it.edge).collect(),
            low: nodes.iter().map(|it| it.low.at).collect(),
            low_is_leaf: nodes.iter().map(|it| it.low.is_leaf).collect(),
            high: nodes.iter().map(|it| it.high.at).collect(),
            high_is_leaf: nodes.iter().map(|it| it.high.is_leaf).collect(),
            targets: leaves.iter().map(|it| it.target).collect(),
            values: leaves.iter().map(|it| it.value).collect(),
        }
    }
}

#[derive(IntoPyObject)]
struct PyStep {
    operator: &'static str,
    operand: i64,
}

#[derive(IntoPyObject)]
struct PyGroup {
    operator: Option<char>,
    steps: Vec<PyStep>,
    offsets: Option<PyForest>,
    width: usize,
}

impl From<derived::RecipeGroup> for PyGroup {
    fn from(derived::RecipeGroup { recipe, width, offsets }: derived::RecipeGroup) -> Self {
        let step = |step: &recipes::Step| match *step {
            recipes::Step::Plus(operand) => PyStep { operator: "Add", operand },
            recipes::Step::Times(operand) => PyStep { operator: "Mul", operand },
            recipes::Step::Over(operand) => PyStep { operator: "Div", operand },
            recipes::Step::Modulo(operand) => PyStep { operator: "Mod", operand },
        };
        let (operator, steps) = match recipe {
            Recipe::Formula(operator) => (Some(operator), &[][..]),
            Recipe::Calendar(steps) => (None, steps),
            Recipe::Lookup | Recipe::Relative => unreachable!("look-ups are in no group"),
        };
        let offsets = offsets.map(PyForest::from);
        Self { operator, steps: steps.iter().map(step).collect(), offsets, width }
    }
}

#[derive(IntoPyObject)]
struct PyDerived {
    groups: Vec<PyGroup>,
    operands: Vec<usize>,
    factors: PyForest,
    latest: f64,
    relatives: usize,
    keys: PyForest,
    starts: Vec<u64>,
    cells: Vec<u64>,
    values: Vec<f64>,
}

impl From<derived::DerivedPlan> for PyDerived {
    fn from(plan: derived::DerivedPlan) -> Self {
        let derived::DerivedPlan { operands, relatives, starts, cells, values, .. } = plan;
        let (factors, keys) = (plan.factors.into(), plan.keys.into());
        let groups = plan.groups.into_iter().map(PyGroup::from).collect();
        Self { groups, operands, factors, latest: LATEST, relatives, keys, starts, cells, values }
    }
}

#[derive(IntoPyObject)]
struct PyGrids {
    count: usize,
    bundles: PyForest,
    offsets: Py<PyArray1<u8>>,
    cells: Py<PyArray1<i32>>,
}

#[derive(IntoPyObject)]
struct PyText {
    name: String,
    levels: BTreeMap<String, u32>,
    other: u32,
}

#[derive(IntoPyObject)]
struct PyWholeDays {
    columns: Vec<usize>,
    offsets: Option<PyForest>,
}

#[derive(IntoPyObject)]
struct PyCurves {
    columns: Vec<usize>,
    search: PyForest,
    pieces: Vec<[f64; 4]>,
}

#[derive(IntoPyObject)]
struct Init {
    name: String,
    weight: f64,
}

#[derive(IntoPyObject)]
struct PyPlan {
    numbers: Vec<String>,
    texts: Vec<PyText>,
    whole_days: PyWholeDays,
    derived: PyDerived,
    steps: PyForest,
    grids: PyGrids,
    curves: PyCurves,
    init: Option<Init>,
    outputs: Vec<String>,
    private: String,
    offset: f64,
    scale: f64,
    unit: Option<f64>,
    flagged_points: Option<f64>,
}

#[pyfunction]
fn onnx_plan(
    py: Python<'_>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    missing_text: &str,
    packed: bool,
) -> PyResult<PyPlan> {
    let plan =
        py.detach(|| onnx::Plan::new(&model.0.parts, init_score, prefix, missing_text, packed))?;
    let text = |onnx::Text { name, levels, other }| PyText { name, levels, other };
    let onnx::Curves { columns, search, pieces } = plan.curves;
    Ok(PyPlan {
        numbers: plan.numbers,
        texts: plan.texts.into_iter().map(text).collect(),
        whole_days: PyWholeDays {
            columns: plan.whole_days.columns,
            offsets: plan.whole_days.offsets.map(PyForest::from),
        },
        derived: plan.derived.into(),
        steps: plan.steps.into(),
        grids: PyGrids {
            count: plan.grids.count,
            bundles: plan.grids.bundles.into(),
            offsets: plan.grids.offsets.into_pyarray(py).unbind(),
            cells: plan.grids.cells.into_pyarray(py).unbind(),
        },
        curves: PyCurves { columns, search: search.into(), pieces },
        init: plan.init.map(|(name, weight)| Init { name, weight }),
        outputs: plan.outputs,
        private: plan.private,
        offset: plan.offset,
        scale: plan.scale,
        unit: plan.unit,
        flagged_points: plan.flagged_points,
    })
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(onnx_plan, module)?)
}
