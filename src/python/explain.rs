//! What a model says about itself: contributions, tables and SQL.

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::model::PyModel;
use super::tables::PyTable;
use crate::explain::{DerivedFeature, RuleRow, StepRow};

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

#[derive(IntoPyObject)]
struct PyRuleRow {
    rule: String,
    n_features: usize,
    log_odds: f64,
}

#[pyfunction]
fn rule_rows(py: Python<'_>, model: &PyModel) -> Vec<PyRuleRow> {
    let named =
        |RuleRow { rule, n_features, log_odds, .. }| PyRuleRow { rule, n_features, log_odds };
    py.detach(|| model.0.rule_table()).into_iter().map(named).collect()
}

#[derive(IntoPyObject)]
struct PyStepRow {
    feature: usize,
    bin: String,
    lower: f64,
    upper: f64,
    share: f64,
    log_odds: f64,
}

#[pyfunction]
fn step_rows(py: Python<'_>, model: &PyModel) -> Vec<PyStepRow> {
    let named = |StepRow { feature, bin, interval, share, log_odds, .. }| {
        let (lower, upper) = interval.unwrap_or((f64::NAN, f64::NAN));
        PyStepRow { feature, bin, lower, upper, share, log_odds }
    };
    py.detach(|| model.0.step_table()).into_iter().map(named).collect()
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
