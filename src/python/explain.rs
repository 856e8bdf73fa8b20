//! What a model says about itself: contributions, tables and SQL.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::model::PyModel;
use super::signals::interruptible;
use super::tables::{PyDataset, PyTable};
use crate::data::{Dataset, Table};
use crate::explain::{DerivedFeature, RuleCoverage, RuleRow, StepRow};

/// Fewer rows are explained so soon that a thread that checks for Ctrl-C would only delay them.
const INTERRUPTIBLE_ROWS: usize = 16;

#[pyfunction]
fn explain<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: PyTable<'py>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    Ok(table.run_if_over(INTERRUPTIBLE_ROWS, py, |table| model.0.explain(table))?.into_pyarray(py))
}

#[pyfunction]
fn reasons(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    top: usize,
) -> PyResult<Vec<Vec<usize>>> {
    table.run_if_over(INTERRUPTIBLE_ROWS, py, |table| model.0.reasons(table, top))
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
struct PyRuleCoverage {
    rows: f64,
    events: f64,
    value: f64,
    metric_loss: f64,
}

#[pyfunction]
fn rule_coverage(
    py: Python<'_>,
    model: &PyModel,
    data: PyDataset<'_>,
    values: Option<PyReadonlyArray1<'_, f64>>,
) -> PyResult<Vec<PyRuleCoverage>> {
    let (data, values) = (data.view()?, values.as_ref().map(|values| values.as_array()));
    let found = interruptible(py, None, |control| {
        let table = Table { control: Some(control), ..data.table.clone() };
        model.0.rule_coverage(&Dataset { table, ..data.clone() }, values)
    })?;
    let named = |RuleCoverage { rows, events, value, metric_loss }| PyRuleCoverage {
        rows,
        events,
        value,
        metric_loss,
    };
    Ok(found.into_iter().map(named).collect())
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
    module.add_function(wrap_pyfunction!(rule_coverage, module)?)?;
    module.add_function(wrap_pyfunction!(step_rows, module)?)?;
    module.add_function(wrap_pyfunction!(to_sql_query, module)?)?;
    module.add_function(wrap_pyfunction!(to_sql, module)?)
}
