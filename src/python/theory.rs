//! Margin curves and generalisation bounds.

use pyo3::prelude::*;

use super::model::PyModel;
use super::tables::PyDataset;

#[pyfunction]
fn margin_curve(
    py: Python<'_>,
    model: &PyModel,
    data: PyDataset<'_>,
    margins: Option<Vec<f64>>,
) -> PyResult<Vec<(f64, f64)>> {
    let data = data.view()?;
    Ok(py.detach(|| model.0.margin_curve(&data, margins.as_deref()))?)
}

/// The margin, and then the three terms.
#[pyfunction]
fn generalization_bound(
    py: Python<'_>,
    model: &PyModel,
    data: PyDataset<'_>,
    delta: f64,
) -> PyResult<(f64, f64, f64, f64)> {
    let data = data.view()?;
    let found = py.detach(|| model.0.generalization_bound(&data, delta))?;
    Ok((found.theta, found.margin_loss, found.complexity, found.confidence))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(margin_curve, module)?)?;
    module.add_function(wrap_pyfunction!(generalization_bound, module)?)
}
