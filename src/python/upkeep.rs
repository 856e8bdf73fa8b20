//! What follows a fit: calibration, and the counts from which drift is measured.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::model::PyModel;
use super::tables::PyTable;
use crate::data::Dataset;
use crate::explain::bands::{BandCounts, DerivedShift, Sets};

#[pyfunction]
fn calibrate(
    model: &PyModel,
    table: PyTable<'_>,
    labels: PyReadonlyArray1<'_, bool>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
) -> PyResult<PyModel> {
    let (py, labels) = (labels.py(), labels.as_array());
    let weights = weights.as_ref().map(|weights| weights.as_array());
    let model = table.run(py, |table| {
        let mut data = Dataset::new(table.clone(), labels.view());
        data.weights = weights.as_ref().map(|weights| weights.view());
        model.0.calibrate(&data)
    });
    model.map(PyModel)
}

#[pyfunction]
fn calibrate_to_rate(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    event_rate: f64,
    weights: Option<PyReadonlyArray1<'_, f64>>,
) -> PyResult<PyModel> {
    let weights = weights.as_ref().map(|weights| weights.as_array());
    table.run(py, |table| model.0.calibrate_to_rate(table, event_rate, weights)).map(PyModel)
}

#[pyfunction]
fn calibrate_to_prior(model: &PyModel, event_rate: f64) -> PyResult<PyModel> {
    Ok(PyModel(model.0.calibrate_to_prior(event_rate)?))
}

/// An `exactboost._statistics.drift.Sets`.
#[derive(FromPyObject)]
struct PySets<'py> {
    of_row: PyReadonlyArray1<'py, u32>,
    n_sets: usize,
    weights: PyReadonlyArray1<'py, f64>,
}

impl PySets<'_> {
    fn view(&self) -> Sets<'_> {
        Sets {
            of_row: self.of_row.as_array(),
            count: self.n_sets,
            weights: self.weights.as_array(),
        }
    }
}

#[pyclass(frozen, get_all, name = "Tally", module = "exactboost._core")]
struct PyTally {
    labels: Vec<String>,
    training_shares: Py<PyArray1<f64>>,
    heights: Py<PyArray1<f64>>,
    counts: Py<PyArray2<f64>>,
    missing: Option<usize>,
    unseen: Option<usize>,
    dates: Option<(usize, usize)>,
    shifts: Py<PyArray1<f64>>,
}

impl PyTally {
    fn new(
        py: Python<'_>,
        BandCounts { bands, counts, missing, unseen, dates, shifts }: BandCounts,
    ) -> Self {
        Self {
            training_shares: PyArray1::from_iter(py, bands.iter().map(|it| it.training_share))
                .unbind(),
            heights: PyArray1::from_iter(py, bands.iter().map(|band| band.height)).unbind(),
            labels: bands.into_iter().map(|band| band.label).collect(),
            counts: counts.into_pyarray(py).unbind(),
            missing,
            unseen,
            dates: dates.map(|bands| bands.into_inner()),
            shifts: shifts.into_pyarray(py).unbind(),
        }
    }
}

#[pyfunction(signature = (model, table, features, sets, *, in_deciles=false))]
fn tally(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    features: Vec<usize>,
    sets: PySets<'_>,
    in_deciles: bool,
) -> PyResult<Vec<PyTally>> {
    let sets = sets.view();
    let found = table.run(py, |table| model.0.tally(table, &features, sets, in_deciles))?;
    Ok(found.into_iter().map(|tally| PyTally::new(py, tally)).collect())
}

#[pyfunction]
fn tally_score(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    sets: PySets<'_>,
) -> PyResult<Option<PyTally>> {
    let sets = sets.view();
    let found = table.run(py, |table| model.0.tally_score(table, sets))?;
    Ok(found.map(|tally| PyTally::new(py, tally)))
}

#[pyclass(frozen, get_all, name = "DerivedShift", module = "exactboost._core")]
struct PyDerivedShift {
    inputs: Vec<usize>,
    shifts: Py<PyArray1<f64>>,
}

#[pyfunction]
fn derived_shifts(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    sets: PySets<'_>,
) -> PyResult<Vec<PyDerivedShift>> {
    let sets = sets.view();
    let found = table.run(py, |table| model.0.derived_shifts(table, sets))?;
    let convert = |DerivedShift { inputs, shifts }| PyDerivedShift {
        inputs,
        shifts: shifts.into_pyarray(py).unbind(),
    };
    Ok(found.into_iter().map(convert).collect())
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(derived_shifts, module)?)?;
    module.add_class::<PyTally>()?;
    module.add_class::<PyDerivedShift>()?;
    module.add_function(wrap_pyfunction!(calibrate, module)?)?;
    module.add_function(wrap_pyfunction!(calibrate_to_prior, module)?)?;
    module.add_function(wrap_pyfunction!(calibrate_to_rate, module)?)?;
    module.add_function(wrap_pyfunction!(tally, module)?)?;
    module.add_function(wrap_pyfunction!(tally_score, module)?)
}
