//! Borrows one column that `exactboost._inputs.columns` prepares.

use std::borrow::Cow;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::times::PyTimeKind;
use crate::data::{Column, Time, Values};

pub(super) enum ColumnArrays<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    F32(PyReadonlyArray1<'py, f32>),
    Text(PyReadonlyArray1<'py, i32>, Vec<String>),
    Times { seconds: PyReadonlyArray1<'py, f64>, time: Time, zone: Option<String> },
}

impl<'py> ColumnArrays<'py> {
    pub fn borrow(column: &Bound<'py, PyAny>) -> PyResult<Self> {
        if column.is_instance_of::<PyTuple>() {
            if column.len()? == 3 {
                let (seconds, PyTimeKind(time), zone) = column.extract()?;
                return Ok(Self::Times { seconds, time, zone });
            }
            return column.extract().map(|(codes, levels)| Self::Text(codes, levels));
        }
        column.extract().map(Self::F64).or_else(|_| column.extract().map(Self::F32))
    }

    pub fn view(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::F64(values) => values.as_array().into(),
            Self::F32(values) => values.as_array().into(),
            Self::Times { seconds, time, zone } => {
                Column::times_in(*time, zone.clone(), seconds.as_array().iter().copied())
            }
            Self::Text(codes, levels) => Column(Values::Text {
                codes: Cow::Borrowed(codes.as_slice()?),
                levels: levels.clone(),
            }),
        })
    }
}
