//! Borrows the arrays that `exactboost._inputs.tables` prepares. They are aligned, in native byte order.

use std::borrow::Cow;

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::columns::ColumnArrays;
use super::rows::Columns;
use super::signals::interruptible;
use crate::data::{Column, Dataset, MAX_FEATURES, MAX_ROWS, Table, Time};
use crate::error::{self, Error, require_memory};

/// What it takes to view and to encode one column, whatever it holds.
const BYTES_PER_COLUMN: usize = 256;
/// Fewer rows are scored so soon that a thread that checks for Ctrl-C would only delay them.
const INTERRUPTIBLE_ROWS: usize = 4_096;

/// A matrix in compressed sparse columns.
#[derive(FromPyObject)]
struct SparseArrays<'py> {
    n_rows: usize,
    starts: PyReadonlyArray1<'py, i64>,
    rows: PyReadonlyArray1<'py, u32>,
    values: PyReadonlyArray1<'py, f64>,
}

impl SparseArrays<'_> {
    fn view(&self) -> PyResult<Table<'_>> {
        let (rows, values) = (self.rows.as_slice()?, self.values.as_slice()?);
        let width = self.starts.as_slice()?.len().saturating_sub(1);
        require_memory(width * BYTES_PER_COLUMN, format_args!("a table of {width} columns"))?;
        let columns = self.starts.as_slice()?.windows(2).map(|ends| {
            let span = ends[0] as usize..ends[1] as usize;
            match (rows.get(span.clone()), values.get(span)) {
                (Some(rows), Some(values)) => Column::sparse(self.n_rows, rows, values),
                _ => Err(Error::Data(
                    "the sparse matrix has a damaged indptr array. Build the matrix again.".into(),
                )),
            }
        });
        Ok(Table::new(columns.collect::<Result<Vec<_>, _>>()?))
    }
}

enum Features<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    Sparse(SparseArrays<'py>),
    Columns(Vec<ColumnArrays<'py>>),
    Read(Bound<'py, Columns>),
}

impl<'py> Features<'py> {
    fn borrow(features: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(columns) = features.cast::<Columns>() {
            return Ok(Self::Read(columns.clone()));
        }
        if let Ok(columns) = features.cast::<PyList>() {
            let borrowed = columns.iter().map(|column| ColumnArrays::borrow(&column));
            return borrowed.collect::<PyResult<_>>().map(Self::Columns);
        }
        if features.is_instance_of::<PyTuple>() {
            return features.extract().map(Self::Sparse);
        }
        features.extract().map(Self::F64).or_else(|_| features.extract().map(Self::F32))
    }
}

/// An `exactboost._inputs.tables.Table`.
#[derive(FromPyObject)]
pub(super) struct PyTable<'py> {
    #[pyo3(from_py_with = Features::borrow)]
    features: Features<'py>,
    names: Option<Vec<String>>,
    init_score: Option<PyReadonlyArray1<'py, f64>>,
    n_jobs: Option<usize>,
}

impl PyTable<'_> {
    /// Does `work` on the table without the GIL. Ctrl-C stops it.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Table) -> error::Result<T> + Send,
    ) -> PyResult<T> {
        self.run_if_over(INTERRUPTIBLE_ROWS, py, work)
    }

    /// The same, for work that is slow from this many rows.
    pub fn run_if_over<T: Send>(
        &self,
        rows: usize,
        py: Python<'_>,
        work: impl FnOnce(&Table) -> error::Result<T> + Send,
    ) -> PyResult<T> {
        let table = self.view()?;
        if table.n_rows() <= rows {
            return Ok(py.detach(|| work(&table))?);
        }
        interruptible(py, None, |control| work(&Table { control: Some(control), ..table }))
    }

    /// A view that can be used without the GIL.
    pub fn view(&self) -> PyResult<Table<'_>> {
        let table = match &self.features {
            Features::F64(matrix) => matrix.as_array().into(),
            Features::F32(matrix) => matrix.as_array().into(),
            Features::Sparse(matrix) => matrix.view()?,
            Features::Read(columns) => columns.get().view(),
            Features::Columns(columns) => {
                Table::new(columns.iter().map(ColumnArrays::view).collect::<PyResult<Vec<_>>>()?)
            }
        };
        Ok(Table {
            names: self.names.clone(),
            init_score: self.init_score.as_ref().map(|scores| scores.as_array()),
            n_jobs: self.n_jobs,
            ..table
        })
    }
}

/// An `exactboost._inputs.tables.Dataset`.
#[derive(FromPyObject)]
pub(super) struct PyDataset<'py> {
    table: PyTable<'py>,
    labels: PyReadonlyArray1<'py, bool>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    time: Option<PyReadonlyArray1<'py, f64>>,
}

impl PyDataset<'_> {
    /// A view that can be used without the GIL.
    pub fn view(&self) -> PyResult<Dataset<'_>> {
        let data = Dataset::new(self.table.view()?, self.labels.as_array());
        let groups = self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?;
        let weights = self.weights.as_ref().map(|weights| weights.as_array());
        let time = self.time.as_ref().map(|time| time.as_array());
        Ok(Dataset { weights, time, groups: groups.map(Cow::Borrowed), ..data })
    }
}

/// A column as the model reads it: numbers, or positions in its levels. NaN is a missing value.
#[pyclass(frozen, get_all, name = "Cells", module = "exactboost._core")]
struct PyCells {
    values: Py<PyArray1<f64>>,
    levels: Option<Vec<String>>,
}

/// Dates are in years, times of day in hours, and durations in days.
#[pyfunction]
fn cells(py: Python<'_>, table: PyTable<'_>) -> PyResult<Vec<PyCells>> {
    const DAY: f64 = 86_400.0;
    let of = |column: &Column| {
        let (origin, unit) = match column.time() {
            None => (0.0, 1.0),
            Some(Time::Date | Time::Instant) => (1970.0, 365.2425 * DAY),
            Some(Time::TimeOfDay) => (0.0, DAY / 24.0),
            Some(Time::Duration) => (0.0, DAY),
        };
        let values = (0..column.len()).map(|row| origin + column.get(row) / unit);
        PyCells {
            values: PyArray1::from_iter(py, values).unbind(),
            levels: column.levels().map(<[String]>::to_vec),
        }
    };
    Ok(table.view()?.columns.iter().map(of).collect())
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyCells>()?;
    module.add_function(wrap_pyfunction!(cells, module)?)?;
    module.add("MAX_ROWS", MAX_ROWS)?;
    module.add("MAX_FEATURES", MAX_FEATURES)
}
