//! Dicts of plain Python values, read without a call into Python for each column.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString};

use super::columns::ColumnArrays;
use crate::data::{Column, Table, Time, Values};

enum Owned {
    Numbers(Vec<f64>),
    Narrow(Vec<f32>),
    Text(Vec<i32>, Vec<String>),
    Times(Vec<f64>, Time),
}

impl From<ColumnArrays<'_>> for Owned {
    fn from(column: ColumnArrays<'_>) -> Self {
        match column {
            ColumnArrays::F64(values) => Self::Numbers(values.as_array().to_vec()),
            ColumnArrays::F32(values) => Self::Narrow(values.as_array().to_vec()),
            ColumnArrays::Text(codes, levels) => Self::Text(codes.as_array().to_vec(), levels),
            // These rows are only scored, and the model has its own zone.
            ColumnArrays::Times { seconds, time, .. } => {
                Self::Times(seconds.as_array().to_vec(), time)
            }
        }
    }
}

#[pyclass(frozen, module = "exactboost._core")]
pub(super) struct Columns(Vec<Owned>);

impl Columns {
    pub fn view(&self) -> Table<'_> {
        Table::new(self.0.iter().map(|column| match column {
            Owned::Numbers(values) => ndarray::aview1(values).into(),
            Owned::Narrow(values) => ndarray::aview1(values).into(),
            Owned::Times(seconds, time) => Column::times(*time, seconds.iter().copied()),
            Owned::Text(codes, levels) => {
                Column(Values::Text { codes: Cow::Borrowed(codes), levels: levels.clone() })
            }
        }))
    }
}

/// A column for each key. One that is not all plain numbers or all text is left to
/// `otherwise(key)`. If a row is no plain dict, or a key is absent, the result is `None`: the Python
/// package then reads the rows, or says what is wrong.
#[pyfunction]
fn read_rows(
    rows: Vec<Bound<'_, PyAny>>,
    keys: Vec<Bound<'_, PyAny>>,
    otherwise: Bound<'_, PyAny>,
) -> PyResult<Option<Columns>> {
    if !rows.iter().all(|row| row.is_exact_instance_of::<PyDict>()) {
        return Ok(None);
    }
    let column = |key| match read_column(&rows, key) {
        None if rows.iter().all(|row| row.get_item(key).is_ok()) => {
            Ok(Some(ColumnArrays::borrow(&otherwise.call1((key,))?)?.into()))
        }
        plain => Ok(plain),
    };
    Ok(keys.iter().map(column).collect::<PyResult<Option<_>>>()?.map(Columns))
}

fn read_column(rows: &[Bound<'_, PyAny>], key: &Bound<'_, PyAny>) -> Option<Owned> {
    let (mut numbers, mut codes) = (vec![f64::NAN; rows.len()], Vec::new());
    let mut levels = BTreeMap::<String, i32>::new();
    for (at, row) in rows.iter().enumerate() {
        let value = row.get_item(key).ok()?;
        if let Ok(text) = value.cast::<PyString>() {
            let (text, next) = (text.to_str().ok()?, levels.len() as i32);
            codes.resize(rows.len(), -1);
            codes[at] = levels
                .get(text)
                .copied()
                .unwrap_or_else(|| *levels.entry(text.into()).or_insert(next));
        } else if value.is_instance_of::<PyFloat>()
            || value.is_exact_instance_of::<PyInt>()
            || value.is_instance_of::<PyBool>()
        {
            numbers[at] = value.extract().ok()?;
        } else if !value.is_none() {
            return None;
        }
    }
    if levels.is_empty() {
        return Some(Owned::Numbers(numbers));
    }
    let mut names = vec![String::new(); levels.len()];
    levels.into_iter().for_each(|(name, code)| names[code as usize] = name);
    numbers.iter().all(|number| number.is_nan()).then_some(Owned::Text(codes, names))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Columns>()?;
    module.add_function(wrap_pyfunction!(read_rows, module)?)
}
