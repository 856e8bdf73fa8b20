//! The ensembler's fit and its blend.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::fit::PyTraining;
use super::model::PyModel;
use super::params::booster;
use crate::ensembler::Ensembler;

#[pyfunction]
fn fit_ensembler(params: &Bound<'_, PyDict>, training: PyTraining<'_>) -> PyResult<PyModel> {
    let mut ensembler = Ensembler::new(booster(params)?);
    if let Some(columns) =
        params.as_any().get_item("score_columns")?.extract::<Option<Vec<usize>>>()?
    {
        ensembler = ensembler.score_columns(columns);
    }
    training.run(params.py(), |data| ensembler.fit(data)).map(PyModel)
}

#[pyfunction]
fn blend_weights<'py>(py: Python<'py>, model: &PyModel) -> Bound<'py, PyArray1<f64>> {
    model.0.blend_weights().into_pyarray(py)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_ensembler, module)?)?;
    module.add_function(wrap_pyfunction!(blend_weights, module)?)
}
