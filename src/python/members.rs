//! The steps of a fit that is spread over processes: agree on bins, fit members, merge them.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::fit::PyTraining;
use super::model::PyModel;
use super::params::booster;
use super::tables::PyTable;
use crate::auto::members::{agree, can_hold_out, merged};
use crate::auto::{self, Given};
use crate::error::Error;
use crate::folds::tasks::Tasks;
use crate::model::{Model, Parts};
use crate::problem::Problem;

/// Refuses bad parameters before any rows are read.
#[pyfunction]
fn check_params(params: &Bound<'_, PyDict>, table: PyTable<'_>) -> PyResult<()> {
    Ok(booster(params)?.check(&table.view()?)?)
}

#[derive(IntoPyObject)]
struct PyDrawn<'py> {
    /// Whether each row of a partition is in each task's sample, and in the survey.
    sampled: Bound<'py, PyArray2<bool>>,
    /// The task that it is kept from.
    kept_from: Bound<'py, PyArray1<u32>>,
}

#[pyfunction]
fn draw_for_tasks<'py>(
    seed: u64,
    count: usize,
    class_rows: [u64; 2],
    rows_per_class: u64,
    partition: usize,
    labels: PyReadonlyArray1<'py, bool>,
    groups: Option<PyReadonlyArray1<'py, u64>>,
) -> PyDrawn<'py> {
    let py = labels.py();
    let (labels, groups) = (labels.as_array(), groups.as_ref().map(|groups| groups.as_array()));
    let tasks = Tasks { seed, count, class_rows, rows_per_class };
    let drawn = py.detach(|| tasks.draw(partition, labels, groups));
    PyDrawn { sampled: drawn.sampled.into_pyarray(py), kept_from: drawn.kept_from.into_pyarray(py) }
}

#[derive(IntoPyObject)]
struct PySurvey {
    /// Every feature's bins and the derived columns, as JSON for `fit_member`.
    bins: String,
    /// Whether rows can be kept from the members.
    can_hold_out: bool,
}

#[pyfunction]
fn survey(params: &Bound<'_, PyDict>, training: PyTraining<'_>) -> PyResult<PySurvey> {
    let booster = booster(params)?;
    training.run(params.py(), |data| {
        Problem::pose(&booster, data, |problem| {
            let bins = serde_json::to_string(&agree(problem)?);
            Ok(PySurvey {
                bins: bins.expect("every key is a string"),
                can_hold_out: can_hold_out(problem),
            })
        })
    })
}

#[pyfunction]
fn fit_member(
    params: &Bound<'_, PyDict>,
    training: PyTraining<'_>,
    bins: &str,
) -> PyResult<PyModel> {
    let booster = booster(params)?;
    let agreed = serde_json::from_str(bins).map_err(|error| Error::Format(error.to_string()))?;
    let given = Given { agreed: Some(agreed), ..Given::default() };
    training
        .run(params.py(), |data| {
            Problem::pose(&booster, data, |problem| auto::fit(problem, &given))
        })
        .map(PyModel)
}

/// `class_rows` and `weighted` describe the whole data, which no member has seen.
#[pyfunction]
fn merge_members(
    members: Vec<PyRef<'_, PyModel>>,
    sample: PyTraining<'_>,
    seen: PyReadonlyArray2<'_, bool>,
    class_rows: [u64; 2],
    weighted: bool,
) -> PyResult<PyModel> {
    let members: Vec<&Model> = members.iter().map(|member| &member.0).collect();
    let (py, seen) = (seen.py(), seen.as_array());
    let Model { mut parts, .. } =
        sample.run(py, |data| Model::new(merged(&members, data, seen)?).with_reference(data))?;
    parts.drop_unused_derived();
    let class_rows = class_rows.map(|rows| rows.min(u32::MAX.into()));
    Ok(PyModel(Model::new(Parts { class_rows, weighted, ..parts })))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check_params, module)?)?;
    module.add_function(wrap_pyfunction!(draw_for_tasks, module)?)?;
    module.add_function(wrap_pyfunction!(survey, module)?)?;
    module.add_function(wrap_pyfunction!(fit_member, module)?)?;
    module.add_function(wrap_pyfunction!(merge_members, module)?)
}
