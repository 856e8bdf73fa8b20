//! Margin curves and generalisation bounds.

use pyo3::prelude::*;

use super::model::PyModel;
use super::tables::PyDataset;
use crate::model::Model;
use crate::theory::GeneralizationBound;

#[derive(IntoPyObject)]
struct PyMarginCurve {
    margins: Vec<f64>,
    losses: Vec<f64>,
}

#[pyfunction]
fn margin_curve(
    py: Python<'_>,
    model: &PyModel,
    data: PyDataset<'_>,
    margins: Option<Vec<f64>>,
) -> PyResult<PyMarginCurve> {
    let data = data.view()?;
    let points = py.detach(|| model.0.margin_curve(&data, margins.as_deref()))?;
    let (margins, losses) = points.into_iter().unzip();
    Ok(PyMarginCurve { margins, losses })
}

#[derive(IntoPyObject)]
struct Terms {
    theta: f64,
    margin_loss: f64,
    complexity: f64,
    confidence: f64,
}

#[pyfunction]
fn generalization_bound(
    py: Python<'_>,
    model: &PyModel,
    data: PyDataset<'_>,
    delta: f64,
    held_out: bool,
) -> PyResult<Terms> {
    let data = data.view()?;
    let bound = if held_out { Model::held_out_bound } else { Model::generalization_bound };
    let GeneralizationBound { theta, margin_loss, complexity, confidence, .. } =
        py.detach(|| bound(&model.0, &data, delta))?;
    Ok(Terms { theta, margin_loss, complexity, confidence })
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(margin_curve, module)?)?;
    module.add_function(wrap_pyfunction!(generalization_bound, module)?)
}
