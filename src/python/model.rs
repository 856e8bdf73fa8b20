//! A fitted model: its scores, its attributes and its file.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use super::errors::at_path;
use super::metrics::PyScored;
use super::tables::PyTable;
use crate::binning::Binning;
use crate::binning::spelling::has_long_code;
use crate::error::Error;
use crate::metric::{MAX_FPR, Metric, TopK};
use crate::model::{Checkpoint, Model, Parts};

#[pyclass(frozen, name = "Model", module = "exactboost._core")]
pub(super) struct PyModel(pub Model);

#[pymethods]
impl PyModel {
    #[new]
    fn from_json(py: Python<'_>, json: &str) -> PyResult<Self> {
        Ok(Self(py.detach(|| Model::from_json(json))?))
    }

    /// Pickles hold the model file, so they last as long as its format. skops stores it likewise.
    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (py.detach(|| self.0.to_json()),))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| Model::load(&path)).map(Self).map_err(|error| at_path(error, &path))
    }

    /// The model with the JSON that describes its Python estimator, as its file holds it.
    fn with_estimator(&self, estimator: &str) -> PyResult<Self> {
        let estimator = serde_json::from_str(estimator).map_err(|e| Error::Data(e.to_string()))?;
        Ok(Self(self.0.with_parts(Parts { estimator, ..self.0.parts.clone() })))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(|error| at_path(error, &path))
    }

    fn checksum(&self, py: Python<'_>) -> u32 {
        py.detach(|| self.0.checksum())
    }

    fn decision_function<'py>(
        &self,
        py: Python<'py>,
        table: PyTable<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(table.run(py, |table| self.0.decision_function(table))?.into_pyarray(py))
    }

    fn flag<'py>(
        &self,
        py: Python<'py>,
        table: PyTable<'py>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        Ok(table.run(py, |table| self.0.flag(table))?.into_pyarray(py))
    }

    /// The model's metric of some log-odds of `true`. Without `has_k`, `k` follows their labels.
    fn measure(&self, rows: PyScored<'_>, has_k: bool) -> PyResult<f64> {
        let Parts { metric, event, .. } = self.0.parts;
        let k = metric.cut().filter(|_| has_k).map_or(TopK::Positives, TopK::Share);
        let metric =
            Metric::named(metric.names().0, k, self.max_fpr()).expect("every metric has a name");
        rows.read_for(event, |ranking, scale| metric.of_ranking(ranking, scale))
    }

    fn with_threshold(&self, log_odds: f64) -> PyResult<Self> {
        Ok(Self(self.0.clone().with_threshold(log_odds)?))
    }

    /// The columns that scoring reads.
    fn used_features(&self) -> Vec<usize> {
        self.0.parts.used_inputs()
    }

    /// The text columns with a level that is a whole number too long for a float.
    #[getter]
    fn long_codes(&self) -> Vec<usize> {
        let features = self.0.parts.features.iter().enumerate();
        features.filter(|(_, it)| it.inexact && has_long_code(&it.binning)).map(|it| it.0).collect()
    }

    /// The columns of numbers that are categories.
    #[getter]
    fn coded_features(&self) -> Vec<usize> {
        let parts = &self.0.parts;
        let is_coded = |&at: &usize| matches!(parts.features[at].binning, Binning::Coded { .. });
        (0..parts.n_inputs()).filter(is_coded).collect()
    }

    #[getter]
    fn estimator(&self) -> String {
        self.0.parts.estimator.to_string()
    }

    #[getter]
    fn metric(&self) -> &'static str {
        self.0.parts.metric.names().0
    }

    /// As a share, if the metric has one.
    #[getter]
    fn k(&self) -> Option<f64> {
        self.0.parts.metric.cut()
    }

    /// The default, for a metric that has none.
    #[getter]
    fn max_fpr(&self) -> f64 {
        self.0.parts.metric.max_fpr().unwrap_or(MAX_FPR)
    }

    #[getter]
    fn metric_label(&self) -> &'static str {
        self.0.parts.metric.names().1
    }

    /// In words.
    #[getter]
    fn policy(&self) -> Option<String> {
        self.0.policy().map(ToString::to_string)
    }

    #[getter]
    fn is_card(&self) -> bool {
        self.0.parts.card.is_some()
    }

    #[getter]
    fn pos_label(&self) -> bool {
        self.0.parts.event.0
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.0.parts.n_inputs()
    }

    #[getter]
    fn feature_names(&self) -> Option<&[String]> {
        self.0.feature_names()
    }

    #[getter]
    fn threshold(&self) -> f64 {
        self.0.threshold()
    }

    #[getter]
    fn init_weight(&self) -> Option<f64> {
        self.0.init_weight()
    }

    #[getter]
    fn n_estimators(&self) -> usize {
        self.0.parts.n_estimators
    }

    #[getter]
    fn time_column(&self) -> Option<usize> {
        self.0.time_column()
    }

    #[getter]
    fn n_rounds(&self) -> usize {
        self.0.parts.n_rounds
    }

    #[getter]
    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (points, series) = (self.0.history(), PyDict::new(py));
        let of = |read: fn(&Checkpoint) -> Option<f64>| Vec::from_iter(points.iter().map(read));
        if !points.is_empty() {
            series.set_item("round", Vec::from_iter(points.iter().map(|point| point.round)))?;
        }
        let (train, out_of_bag) = (of(|it| Some(it.train)), of(|it| it.out_of_bag));
        for (name, values) in
            [("train", train), ("out_of_bag", out_of_bag), ("eval", of(|it| it.eval))]
        {
            if values.iter().any(Option::is_some) {
                series.set_item(name, values)?;
            }
        }
        Ok(series)
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyModel>()
}
