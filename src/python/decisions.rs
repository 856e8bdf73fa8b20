//! What turns a score into a decision: the policy, the reasons, the scale of points, and the record of
//! changes to those.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::model::PyModel;
use crate::data::{Column, Table};
use crate::model::card::{Reason, Scaling};
use crate::model::{Amount, Policy};

#[derive(FromPyObject, IntoPyObject)]
enum PyAmount {
    Number(f64),
    Column(String),
}

/// The arguments of `with_policy`.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct PyPolicy {
    value: PyAmount,
    cost: PyAmount,
    forgone: PyAmount,
    count: Option<u64>,
    per: Option<String>,
}

#[pyfunction]
fn with_policy(model: &PyModel, policy: PyPolicy) -> PyResult<PyModel> {
    let PyPolicy { value, cost, forgone, count, per } = policy;
    let [value, cost, forgone] = [value, cost, forgone].map(|amount| match amount {
        PyAmount::Number(number) => Amount::Number(number),
        PyAmount::Column(name) => Amount::Column(name),
    });
    Ok(PyModel(model.0.clone().with_policy(Policy { value, cost, forgone, count, per })?))
}

#[pyfunction]
fn policy(model: &PyModel) -> Option<PyPolicy> {
    let Policy { value, cost, forgone, count, per } = model.0.policy()?.clone();
    let [value, cost, forgone] = [value, cost, forgone].map(|amount| match amount {
        Amount::Number(number) => PyAmount::Number(number),
        Amount::Column(name) => PyAmount::Column(name),
    });
    Some(PyPolicy { value, cost, forgone, count, per })
}

/// Pairs of a name and a column.
type NamedColumns<'py> = Vec<(String, PyReadonlyArray1<'py, f64>)>;

fn table<'a>(columns: &'a NamedColumns) -> Table<'a> {
    Table::from_named(columns.iter().map(|(name, values)| (name, Column::from(values.as_array()))))
}

/// `risks` are log-odds of the event. They may be another model's.
#[pyfunction]
fn expected_values<'py>(
    model: &PyModel,
    risks: PyReadonlyArray1<'py, f64>,
    columns: NamedColumns<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    Ok(model
        .0
        .required_policy()?
        .expected_values(risks.as_array(), &table(&columns))?
        .into_pyarray(risks.py()))
}

#[pyfunction]
fn policy_flags<'py>(
    model: &PyModel,
    values: PyReadonlyArray1<'py, f64>,
    columns: NamedColumns<'py>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    Ok(model
        .0
        .required_policy()?
        .flags(values.as_array(), &table(&columns))?
        .into_pyarray(values.py()))
}

/// Each change's kind and detail.
#[pyfunction]
fn changes(model: &PyModel) -> Vec<(String, String)> {
    let kind = |kind| serde_json::to_string(&kind).expect("it is a name").replace('"', "");
    model.0.changes().iter().map(|change| (kind(change.kind), change.detail.clone())).collect()
}

/// From each feature's position, code and text.
#[pyfunction]
fn with_reasons(model: &PyModel, reasons: Vec<(usize, String, String)>) -> PyResult<PyModel> {
    let reasons = reasons.into_iter().map(|(feature, code, text)| (feature, Reason { code, text }));
    Ok(PyModel(model.0.with_reasons(reasons)?))
}

/// Each feature's code and text.
#[pyfunction]
fn reason_codes(model: &PyModel) -> Vec<(String, String)> {
    model.0.reason_codes().into_iter().map(|Reason { code, text }| (code, text)).collect()
}

/// The log-odds of the event at 0 points, and what one more point adds. A model that is no card has
/// the usual scale.
#[pyfunction]
fn risk_of_points(model: &PyModel) -> (f64, f64) {
    model.0.parts.card.as_ref().map_or(Scaling::USUAL, |card| card.scaling).risk_of_points()
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(with_policy, module)?)?;
    module.add_function(wrap_pyfunction!(policy, module)?)?;
    module.add_function(wrap_pyfunction!(expected_values, module)?)?;
    module.add_function(wrap_pyfunction!(policy_flags, module)?)?;
    module.add_function(wrap_pyfunction!(changes, module)?)?;
    module.add_function(wrap_pyfunction!(with_reasons, module)?)?;
    module.add_function(wrap_pyfunction!(reason_codes, module)?)?;
    module.add_function(wrap_pyfunction!(risk_of_points, module)?)
}
