//! The spread of a metric on held-out rows.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::params;
use super::signals::interruptible;
use crate::error::Result;
use crate::metric::Metric;
use crate::metric::spread::{Bootstrap, Ranks, Sample};
use crate::workers::Workers;

/// An `exactboost._statistics.intervals._Trial`.
#[derive(FromPyObject)]
struct PyTrial<'py> {
    metric: Bound<'py, PyAny>,
    k: Option<Bound<'py, PyAny>>,
    max_fpr: Option<Bound<'py, PyAny>>,
    labels: PyReadonlyArray1<'py, bool>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    resamples: usize,
    seed: u64,
    n_jobs: Option<usize>,
}

impl PyTrial<'_> {
    fn run<T: Send>(&self, work: impl FnOnce(Metric, &Sample) -> Result<T> + Send) -> PyResult<T> {
        let metric = params::metric(&self.metric, self.k.as_ref(), self.max_fpr.as_ref())?;
        let groups = self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?;
        let (labels, Self { resamples, seed, n_jobs, .. }) = (self.labels.as_array(), self);
        interruptible(self.metric.py(), None, |control| {
            let workers = &Workers::new(*n_jobs, labels.len() / 1_000)?;
            let bootstrap = Bootstrap { resamples: *resamples, seed: *seed, workers, control };
            work(metric, &Sample::new(labels, groups, bootstrap)?)
        })
    }
}

/// The independent rows that the rarer class is worth.
#[pyfunction]
fn effective_rows(trial: PyTrial<'_>) -> PyResult<f64> {
    trial.run(|_, sample| Ok(sample.effective().into_iter().fold(f64::MAX, f64::min)))
}

#[pyfunction]
fn limits(
    trial: PyTrial<'_>,
    scores: PyReadonlyArray1<'_, f64>,
    tail: f64,
) -> PyResult<(f64, f64)> {
    let scores = scores.as_array();
    trial.run(|metric, sample| metric.limits(sample, &Ranks::new(scores), tail))
}

#[pyfunction]
fn standard_error(trial: PyTrial<'_>, scores: [PyReadonlyArray1<'_, f64>; 2]) -> PyResult<f64> {
    let scores = scores.each_ref().map(|scores| scores.as_array());
    trial.run(|metric, sample| metric.standard_error(sample, scores.map(Ranks::new).each_ref()))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(effective_rows, module)?)?;
    module.add_function(wrap_pyfunction!(limits, module)?)?;
    module.add_function(wrap_pyfunction!(standard_error, module)?)
}
