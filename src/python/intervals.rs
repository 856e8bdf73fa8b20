//! The spread of a metric on held-out rows.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::params;
use super::signals::interruptible;
use crate::error::Result;
use crate::metric::Metric;
use crate::metric::intervals::Capture;
use crate::metric::spread::{Bootstrap, Errors, Ranks, Sample};
use crate::workers::Workers;

/// An `exactboost._statistics.intervals._Trial`.
#[derive(FromPyObject)]
struct PyTrial<'py> {
    metric: Bound<'py, PyAny>,
    k: Option<Bound<'py, PyAny>>,
    max_fpr: Option<Bound<'py, PyAny>>,
    labels: PyReadonlyArray1<'py, bool>,
    weights: PyReadonlyArray1<'py, f64>,
    /// Given for capture, which is then the metric.
    amounts: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    resamples: usize,
    seed: u64,
    n_jobs: Option<usize>,
}

enum Statistic<'a> {
    Metric(Metric),
    Capture(Capture<'a>),
}

impl PyTrial<'_> {
    fn run<T: Send>(
        &self,
        work: impl FnOnce(Statistic, &Sample) -> Result<T> + Send,
    ) -> PyResult<T> {
        let metric = params::metric(&self.metric, self.k.as_ref(), self.max_fpr.as_ref())?;
        let amounts = self.amounts.as_ref().map(|amounts| amounts.as_slice()).transpose()?;
        let k = self.k.as_ref().filter(|_| amounts.is_some()).map(|k| k.extract()).transpose()?;
        let weights = self.weights.as_array();
        let groups = self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?;
        let (labels, Self { resamples, seed, n_jobs, .. }) = (self.labels.as_array(), self);
        interruptible(self.metric.py(), None, |control| {
            let workers = &Workers::new(*n_jobs, labels.len() / 1_000)?;
            let bootstrap = Bootstrap { resamples: *resamples, seed: *seed, workers, control };
            let sample = &Sample::new(labels, weights, groups, bootstrap)?;
            let capture = amounts.map(|amounts| Statistic::Capture(Capture { sample, k, amounts }));
            work(capture.unwrap_or(Statistic::Metric(metric)), sample)
        })
    }
}

/// The independent rows that the rarer class is worth.
#[pyfunction]
fn effective_rows(trial: PyTrial<'_>) -> PyResult<f64> {
    trial.run(|_, sample| Ok(sample.effective().into_iter().fold(f64::MAX, f64::min)))
}

#[pyclass(frozen, get_all, name = "Limits", module = "exactboost._core")]
struct PyLimits {
    low: f64,
    high: f64,
}

#[pyfunction]
fn limits(trial: PyTrial<'_>, scores: PyReadonlyArray1<'_, f64>, tail: f64) -> PyResult<PyLimits> {
    let scores = scores.as_array();
    let (low, high) = trial.run(|statistic, sample| match statistic {
        Statistic::Metric(metric) => metric.limits(sample, &Ranks::new(scores), tail),
        Statistic::Capture(capture) => capture.limits(&Ranks::new(scores), tail),
    })?;
    Ok(PyLimits { low, high })
}

#[pyclass(frozen, get_all, name = "Errors", module = "exactboost._core")]
struct PyErrors {
    bias: f64,
    variance: f64,
}

#[pyfunction]
fn difference_errors(
    trial: PyTrial<'_>,
    scores: [PyReadonlyArray1<'_, f64>; 2],
) -> PyResult<PyErrors> {
    let scores = scores.each_ref().map(|scores| scores.as_array());
    let Errors { bias, variance } = trial.run(|statistic, sample| {
        let ranks = scores.map(Ranks::new);
        match statistic {
            Statistic::Metric(metric) => metric.errors(sample, ranks.each_ref()),
            Statistic::Capture(capture) => capture.errors(ranks.each_ref()),
        }
    })?;
    Ok(PyErrors { bias, variance })
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyLimits>()?;
    module.add_class::<PyErrors>()?;
    module.add_function(wrap_pyfunction!(effective_rows, module)?)?;
    module.add_function(wrap_pyfunction!(limits, module)?)?;
    module.add_function(wrap_pyfunction!(difference_errors, module)?)
}
