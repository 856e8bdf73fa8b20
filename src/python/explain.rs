//! What a model says about itself: contributions, tables and SQL.

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::model::PyModel;
use super::tables::PyTable;
use crate::explain::{DerivedFeature, StepRow};

/// Fewer rows are explained so soon that a thread to watch for Ctrl-C would only delay them.
const ROWS_TO_WATCH: usize = 16;

#[pyfunction]
fn explain<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: PyTable<'py>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    Ok(table.run_if_over(ROWS_TO_WATCH, py, |table| model.0.explain(table))?.into_pyarray(py))
}

#[pyfunction]
fn reasons(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    top: usize,
) -> PyResult<Vec<Vec<usize>>> {
    table.run_if_over(ROWS_TO_WATCH, py, |table| model.0.reasons(table, top))
}

#[pyfunction]
fn intercept(py: Python<'_>, model: &PyModel) -> f64 {
    py.detach(|| model.0.intercept())
}

#[pyfunction]
fn feature_importances<'py>(py: Python<'py>, model: &PyModel) -> Bound<'py, PyArray1<f64>> {
    py.detach(|| model.0.feature_importances()).into_pyarray(py)
}

/// The fields of `exactboost.DerivedFeature`.
#[derive(IntoPyObject)]
struct PyDerivedFeature {
    name: String,
    inputs: Vec<String>,
    worth: f64,
}

#[pyfunction]
fn derived_features(py: Python<'_>, model: &PyModel) -> Vec<PyDerivedFeature> {
    let named = |DerivedFeature { name, inputs, worth }| {
        let inputs = inputs.into_iter().map(|input| model.0.parts.name(input)).collect();
        PyDerivedFeature { name, inputs, worth }
    };
    py.detach(|| model.0.derived_features()).into_iter().map(named).collect()
}

#[pyfunction]
fn rule_rows(py: Python<'_>, model: &PyModel) -> Vec<(String, usize, f64)> {
    let rows = py.detach(|| model.0.rule_table());
    rows.into_iter().map(|row| (row.rule, row.n_features, row.log_odds)).collect()
}

#[pyfunction]
fn step_rows(py: Python<'_>, model: &PyModel) -> Vec<(usize, String, f64, f64, f64, f64)> {
    let flat = |row: StepRow| {
        let (lower, upper) = row.interval.unwrap_or((f64::NAN, f64::NAN));
        (row.feature, row.bin, lower, upper, row.share, row.log_odds)
    };
    py.detach(|| model.0.step_table()).into_iter().map(flat).collect()
}

#[pyfunction]
fn to_sql(
    py: Python<'_>,
    model: &PyModel,
    dialect: &str,
    init_score: Option<&str>,
) -> PyResult<String> {
    Ok(py.detach(|| model.0.to_sql(dialect.parse()?, init_score))?)
}

#[pyfunction]
fn to_sql_query(
    py: Python<'_>,
    model: &PyModel,
    dialect: &str,
    table: &str,
    init_score: Option<&str>,
    prefix: &str,
) -> PyResult<String> {
    Ok(py.detach(|| model.0.to_sql_query(dialect.parse()?, table, init_score, prefix))?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(explain, module)?)?;
    module.add_function(wrap_pyfunction!(reasons, module)?)?;
    module.add_function(wrap_pyfunction!(intercept, module)?)?;
    module.add_function(wrap_pyfunction!(feature_importances, module)?)?;
    module.add_function(wrap_pyfunction!(derived_features, module)?)?;
    module.add_function(wrap_pyfunction!(rule_rows, module)?)?;
    module.add_function(wrap_pyfunction!(step_rows, module)?)?;
    module.add_function(wrap_pyfunction!(to_sql_query, module)?)?;
    module.add_function(wrap_pyfunction!(to_sql, module)?)
}
