//! Borrows one column that `exactboost._inputs.columns` prepares.

use std::borrow::Cow;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::data::{Column, Time, Values};
use crate::error::Error;

pub(super) enum ColumnArrays<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    F32(PyReadonlyArray1<'py, f32>),
    Text(PyReadonlyArray1<'py, i32>, Vec<String>),
    Times(PyReadonlyArray1<'py, f64>, Time),
}

impl<'py> ColumnArrays<'py> {
    pub fn borrow(column: &Bound<'py, PyAny>) -> PyResult<Self> {
        if column.is_instance_of::<PyTuple>() {
            if let Ok((seconds, kind)) = column.extract::<(_, String)>() {
                let time = serde_json::from_value(kind.into());
                return Ok(Self::Times(seconds, time.map_err(|it| Error::Data(it.to_string()))?));
            }
            return column.extract().map(|(codes, levels)| Self::Text(codes, levels));
        }
        column.extract().map(Self::F64).or_else(|_| column.extract().map(Self::F32))
    }

    pub fn view(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::F64(values) => values.as_array().into(),
            Self::F32(values) => values.as_array().into(),
            Self::Times(seconds, time) => Column::times(*time, seconds.as_array().iter().copied()),
            Self::Text(codes, levels) => Column(Values::Text {
                codes: Cow::Borrowed(codes.as_slice()?),
                levels: levels.clone(),
            }),
        })
    }
}
