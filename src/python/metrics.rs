//! The metrics of any scores.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::params;
use crate::binning::widths::twin;
use crate::data::Event;
use crate::error::Result;
use crate::metric::capture::capture;
use crate::metric::{MAX_FPR, Ranking, ScoreTrend, ks};

/// An `exactboost._inputs.labels.Scored`.
#[derive(FromPyObject)]
pub(super) struct PyScored<'py> {
    pub labels: PyReadonlyArray1<'py, bool>,
    pub scores: PyReadonlyArray1<'py, f64>,
    pub weights: Option<PyReadonlyArray1<'py, f64>>,
    pub n_jobs: Option<usize>,
    /// Called if the scores clearly run against the event.
    on_reversed: Option<Bound<'py, PyAny>>,
}

impl PyScored<'_> {
    /// Sorts the scores without the GIL, and reads the ranking and its weights' scale.
    pub fn read<T: Send>(
        &self,
        read: impl FnOnce(&Ranking, f64) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.read_for(Event(true), read)
    }

    /// The same for scores of `true`, when this is the event.
    pub fn read_for<T: Send>(
        &self,
        event: Event,
        read: impl FnOnce(&Ranking, f64) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (labels, scores, n_jobs) =
            (self.labels.as_array(), self.scores.as_array(), self.n_jobs);
        let weights = self.weights.as_ref().map(|weights| weights.as_array());
        let is_in_doubt = self.on_reversed.is_some();
        let (found, is_reversed) = self.labels.py().detach(|| -> Result<_> {
            let (ranking, scale) = Ranking::checked(labels, scores, weights, event, n_jobs)?;
            let is_in_doubt = is_in_doubt && !ranking.medians_are_in_order();
            Ok((read(&ranking, scale)?, is_in_doubt && ScoreTrend::of(&ranking).clearly_falls()))
        })?;
        self.on_reversed
            .iter()
            .filter(|_| is_reversed)
            .try_for_each(|warn| warn.call0().map(drop))?;
        Ok(found)
    }
}

#[pyfunction(signature = (rows, metric, k, max_fpr=None))]
fn evaluate(
    rows: PyScored<'_>,
    metric: &Bound<'_, PyAny>,
    k: Option<&Bound<'_, PyAny>>,
    max_fpr: Option<&Bound<'_, PyAny>>,
) -> PyResult<f64> {
    let metric = params::metric(metric, k, max_fpr)?;
    rows.read(|ranking, scale| metric.of_ranking(ranking, scale))
}

#[pyfunction]
fn capture_at_k(
    rows: PyScored<'_>,
    k: Option<&Bound<'_, PyAny>>,
    values: PyReadonlyArray1<'_, f64>,
) -> PyResult<f64> {
    let (k, scores, values) = (params::top_k(k)?, rows.scores.as_array(), values.as_array());
    rows.read(|ranking, scale| capture((ranking, scale), k, scores, values))
}

#[pyfunction]
fn two_sided_ks(rows: PyScored<'_>) -> PyResult<f64> {
    rows.read(|ranking, _| Ok(ks::two_sided(ranking)))
}

/// Each distinct score from the highest, with the negatives' and positives' weight at or above it.
#[pyclass(frozen, get_all, name = "Sweep", module = "exactboost._core")]
struct PySweep {
    scores: Py<PyArray1<f64>>,
    others: Py<PyArray1<f64>>,
    events: Py<PyArray1<f64>>,
}

#[pyfunction]
fn sweep(py: Python<'_>, rows: PyScored<'_>) -> PyResult<PySweep> {
    let columns = rows.read(|ranking, scale| {
        let mut columns = (Vec::new(), Vec::new(), Vec::new());
        ranking.for_each_group(|score, above| {
            columns.extend([(score, above[0] / scale, above[1] / scale)]);
        });
        Ok(<[_; 3]>::from(columns))
    })?;
    let [scores, others, events] = columns.map(|column| column.into_pyarray(py).unbind());
    Ok(PySweep { scores, others, events })
}

#[pyfunction]
fn margin_loss(
    rows: PyScored<'_>,
    metric: &Bound<'_, PyAny>,
    k: Option<&Bound<'_, PyAny>>,
    max_fpr: Option<&Bound<'_, PyAny>>,
    margin: &Bound<'_, PyAny>,
) -> PyResult<f64> {
    let (py, metric) = (metric.py(), params::metric(metric, k, max_fpr)?);
    let margin = params::number("margin", "a number", margin)?;
    let (labels, scores) = (rows.labels.as_array(), rows.scores.as_array());
    let weights = rows.weights.as_ref().map(|weights| weights.as_array());
    Ok(py.detach(|| metric.margin_loss(labels, scores, weights, margin))?)
}

/// Each decimal in the other float width, or NaN if that is the same number.
#[pyfunction]
fn twins<'py>(values: PyReadonlyArray1<'py, f64>) -> Bound<'py, PyArray1<f64>> {
    values.as_array().mapv(|value| twin(value).unwrap_or(f64::NAN)).into_pyarray(values.py())
}

#[pyfunction]
fn check_metric(
    metric: &Bound<'_, PyAny>,
    k: Option<&Bound<'_, PyAny>>,
    max_fpr: Option<&Bound<'_, PyAny>>,
) -> PyResult<()> {
    params::metric(metric, k, max_fpr).map(drop)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_FPR", MAX_FPR)?;
    module.add_class::<PySweep>()?;
    module.add_function(wrap_pyfunction!(evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(capture_at_k, module)?)?;
    module.add_function(wrap_pyfunction!(two_sided_ks, module)?)?;
    module.add_function(wrap_pyfunction!(sweep, module)?)?;
    module.add_function(wrap_pyfunction!(margin_loss, module)?)?;
    module.add_function(wrap_pyfunction!(twins, module)?)?;
    module.add_function(wrap_pyfunction!(check_metric, module)?)
}
