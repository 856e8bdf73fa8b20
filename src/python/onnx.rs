//! The plan of an ONNX graph, as the records of `exactboost._exports.onnx_plan`.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use super::model::PyModel;
use crate::export::onnx::rankings::{BLOCK_WIDTH, Blocks};
use crate::export::onnx::{self, derived, forest};
use crate::model::derived::{self as recipes, LATEST, Recipe};

#[derive(IntoPyObject)]
struct Forest {
    n_targets: usize,
    roots: Vec<usize>,
    columns: Vec<usize>,
    edges: Vec<f64>,
    nan_is_low: Vec<bool>,
    low: Vec<usize>,
    low_is_leaf: Vec<bool>,
    high: Vec<usize>,
    high_is_leaf: Vec<bool>,
    targets: Vec<usize>,
    values: Vec<f64>,
}

impl From<forest::Forest> for Forest {
    fn from(forest::Forest { n_targets, roots, nodes, leaves }: forest::Forest) -> Self {
        Self {
            n_targets,
            roots,
            columns: nodes.iter().map(|it| it.test.column).collect(),
            edges: nodes.iter().map(|it| it.test.edge).collect(),
            nan_is_low: nodes.iter().map(|it| it.test.nan_is_low).collect(),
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
struct Step {
    operator: &'static str,
    operand: i64,
}

#[derive(IntoPyObject)]
struct Group {
    operator: Option<char>,
    steps: Vec<Step>,
    width: usize,
}

impl From<derived::Group> for Group {
    fn from(derived::Group { recipe, width }: derived::Group) -> Self {
        let step = |step: &recipes::Step| match *step {
            recipes::Step::Plus(operand) => Step { operator: "Add", operand },
            recipes::Step::Times(operand) => Step { operator: "Mul", operand },
            recipes::Step::Over(operand) => Step { operator: "Div", operand },
            recipes::Step::Modulo(operand) => Step { operator: "Mod", operand },
        };
        let (operator, steps) = match recipe {
            Recipe::Formula(operator) => (Some(operator), &[][..]),
            Recipe::Calendar(steps) => (None, steps),
            Recipe::Lookup => unreachable!("look-ups are in no group"),
        };
        Self { operator, steps: steps.iter().map(step).collect(), width }
    }
}

#[derive(IntoPyObject)]
struct Derived {
    groups: Vec<Group>,
    operands: Vec<usize>,
    factors: Forest,
    latest: f64,
    keys: Forest,
    starts: Vec<u64>,
    cells: Vec<u64>,
    values: Vec<f64>,
}

impl From<derived::Plan> for Derived {
    fn from(plan: derived::Plan) -> Self {
        let derived::Plan { operands, starts, cells, values, .. } = plan;
        let (factors, keys) = (plan.factors.into(), plan.keys.into());
        let groups = plan.groups.into_iter().map(Group::from).collect();
        Self { groups, operands, factors, latest: LATEST, keys, starts, cells, values }
    }
}

#[derive(IntoPyObject)]
struct Rankings {
    classes: Forest,
    targets: Vec<usize>,
    starts: Vec<usize>,
    ranks: Vec<u8>,
    width: usize,
}

impl From<Blocks> for Rankings {
    fn from(Blocks { classes, targets, starts, ranks }: Blocks) -> Self {
        let (classes, ranks) = (classes.into(), ranks.into_flattened());
        Self { classes, targets, starts, ranks, width: BLOCK_WIDTH }
    }
}

#[derive(IntoPyObject)]
struct Text {
    name: String,
    levels: BTreeMap<String, u32>,
    other: u32,
}

#[derive(IntoPyObject)]
struct Curves {
    columns: Vec<usize>,
    search: Forest,
    pieces: Vec<[f64; 4]>,
}

#[derive(IntoPyObject)]
struct Init {
    name: String,
    weight: f64,
}

#[derive(IntoPyObject)]
struct Plan {
    numbers: Vec<String>,
    texts: Vec<Text>,
    derived: Derived,
    width: usize,
    rankings: Rankings,
    rules: Forest,
    curves: Curves,
    init: Option<Init>,
    outputs: Vec<String>,
    private: String,
    offset: f64,
    scale: f64,
    unit: Option<f64>,
}

#[pyfunction]
fn onnx_plan(
    py: Python<'_>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    missing_text: &str,
    packed: bool,
) -> PyResult<Plan> {
    let plan =
        py.detach(|| onnx::Plan::new(&model.0.parts, init_score, prefix, missing_text, packed))?;
    let text = |onnx::Text { name, levels, other }| Text { name, levels, other };
    let onnx::Curves { columns, search, pieces } = plan.curves;
    Ok(Plan {
        numbers: plan.numbers,
        texts: plan.texts.into_iter().map(text).collect(),
        derived: plan.derived.into(),
        width: plan.width,
        rankings: plan.rankings.into(),
        rules: plan.rules.into(),
        curves: Curves { columns, search: search.into(), pieces },
        init: plan.init.map(|(name, weight)| Init { name, weight }),
        outputs: plan.outputs,
        private: plan.private,
        offset: plan.offset,
        scale: plan.scale,
        unit: plan.unit,
    })
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(onnx_plan, module)?)
}
