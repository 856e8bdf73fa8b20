//! Training.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::model::PyModel;
use super::params::booster;
use super::signals::{ProgressCallback, interruptible};
use super::tables::PyDataset;
use crate::data::Dataset;
use crate::error::Result;

/// An `exactboost._inputs.tables.Training`.
#[derive(FromPyObject)]
pub(super) struct PyTraining<'py> {
    data: PyDataset<'py>,
    eval_set: Option<PyDataset<'py>>,
    progress: ProgressCallback,
    warn: Bound<'py, PyAny>,
}

impl PyTraining<'_> {
    /// Runs `fit` without the GIL, on the data with its evaluation set and its control.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        fit: impl FnOnce(&Dataset) -> Result<T> + Send,
    ) -> PyResult<T> {
        let data = self.data.view()?;
        let eval_set = self.eval_set.as_ref().map(PyDataset::view).transpose()?;
        let (fitted, warnings) = interruptible(py, self.progress, |control| {
            let data = Dataset { eval_set: eval_set.as_ref(), ..data }.with_control(control);
            Ok((fit(&data)?, control.warnings()))
        })?;
        warnings.into_iter().try_for_each(|message| self.warn.call1((message,)).map(drop))?;
        Ok(fitted)
    }
}

#[pyfunction]
fn fit(params: &Bound<'_, PyDict>, training: PyTraining<'_>) -> PyResult<PyModel> {
    let booster = booster(params)?;
    training.run(params.py(), |data| booster.fit(data)).map(PyModel)
}

/// The cores that this process may use, within its affinity mask and CPU quota.
#[pyfunction]
fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(available_cores, module)?)
}
