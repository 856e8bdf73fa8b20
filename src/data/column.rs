//! One feature's values.

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::{ArrayView1, s};

use super::{Time, View};
use crate::error::{Result, ensure};

/// The values of one feature. A slice or a view of numbers is borrowed, never copied. NaN is a
/// missing value.
#[derive(Clone, Debug)]
pub struct Column<'a>(pub(crate) Values<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Values<'a> {
    F64(View<'a, f64>),
    F32(View<'a, f32>),
    Owned(Vec<f64>),
    Sparse {
        len: usize,
        rows: &'a [u32],
        values: &'a [f64],
    },
    Text {
        codes: Cow<'a, [i32]>,
        levels: Vec<String>,
    },
    Times {
        time: Time,
        /// The name or the offset of the zone that the values came in.
        zone: Option<String>,
        seconds: Vec<f64>,
    },
    /// Some rows of another column, which may repeat.
    Picked {
        column: &'a Column<'a>,
        rows: &'a [u32],
    },
}

impl<'a> From<ArrayView1<'a, f64>> for Column<'a> {
    fn from(values: ArrayView1<'a, f64>) -> Self {
        Self(Values::F64(values))
    }
}

impl<'a> From<ArrayView1<'a, f32>> for Column<'a> {
    fn from(values: ArrayView1<'a, f32>) -> Self {
        Self(Values::F32(values))
    }
}

impl<'a> From<&'a [f64]> for Column<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self(Values::F64(values.into()))
    }
}

impl<'a> From<&'a [f32]> for Column<'a> {
    fn from(values: &'a [f32]) -> Self {
        Self(Values::F32(values.into()))
    }
}

impl<'a> Column<'a> {
    /// Makes a numeric column by copying the values. `None` is a missing value.
    pub fn numbers(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self(Values::Owned(values.into_iter().map(|it| it.unwrap_or(f64::NAN)).collect()))
    }

    /// Makes a text column, which holds category levels or dates in ISO 8601 format. `None` is a
    /// missing value.
    pub fn text<'s>(values: impl IntoIterator<Item = Option<&'s str>>) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::new();
        let mut code = |level: &'s str| {
            *known.entry(level).or_insert_with(|| {
                levels.push(level.to_owned());
                levels.len() as i32 - 1
            })
        };
        let codes = values.into_iter().map(|value| value.map_or(-1, &mut code)).collect();
        Self(Values::Text { codes, levels })
    }

    /// Makes a sparse column of `len` numbers. It holds `values` at the indices `rows`, and zero
    /// everywhere else. The indices must be strictly increasing.
    pub fn sparse(len: usize, rows: &'a [u32], values: &'a [f64]) -> Result<Self> {
        ensure!(rows.len() == values.len(), "a sparse column needs one value for each row index");
        let in_range = rows.last().is_none_or(|&row| (row as usize) < len);
        ensure!(
            in_range && rows.is_sorted_by(|a, b| a < b),
            "the row indices of a sparse column must be strictly increasing, and less than its \
             length, {len}"
        );
        Ok(Self(Values::Sparse { len, rows, values }))
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Values::F64(values) => values.len(),
            Values::F32(values) => values.len(),
            Values::Sparse { len, .. } => *len,
            Values::Text { codes, .. } => codes.len(),
            Values::Times { seconds: values, .. } | Values::Owned(values) => values.len(),
            Values::Picked { rows, .. } => rows.len(),
        }
    }

    /// Whether it holds float32.
    pub(crate) fn is_narrow(&self) -> bool {
        match &self.0 {
            Values::Picked { column, .. } => column.is_narrow(),
            values => matches!(values, Values::F32(_)),
        }
    }

    pub(crate) fn levels(&self) -> Option<&[String]> {
        match &self.0 {
            Values::Text { levels, .. } => Some(levels),
            Values::Picked { column, .. } => column.levels(),
            _ => None,
        }
    }

    /// The value at `row`. Text reads as its position in [`Self::levels`].
    pub(crate) fn get(&self, row: usize) -> f64 {
        match &self.0 {
            Values::F64(values) => values[row],
            Values::F32(values) => values[row].into(),
            Values::Sparse { rows, values, .. } => {
                rows.binary_search(&(row as u32)).map_or(0.0, |at| values[at])
            }
            Values::Text { codes, .. } if codes[row] < 0 => f64::NAN,
            Values::Text { codes, .. } => codes[row].into(),
            Values::Times { seconds: values, .. } | Values::Owned(values) => values[row],
            Values::Picked { column, rows } => column.get(rows[row] as usize),
        }
    }

    /// The values at `rows`.
    pub(crate) fn gather(&self, rows: &[u32]) -> Vec<f64> {
        let rows = rows.iter().map(|&row| row as usize);
        // Short loops, so that many of their cache misses overlap.
        match &self.0 {
            Values::F64(values) => rows.map(|row| values[row]).collect(),
            Values::F32(values) => rows.map(|row| values[row].into()).collect(),
            _ => rows.map(|row| self.get(row)).collect(),
        }
    }

    /// Fills `out` with the values from row `start` on.
    pub(crate) fn read(&self, start: usize, out: &mut [f64]) {
        let end = start + out.len();
        let mut target = ndarray::aview_mut1(out);
        match &self.0 {
            Values::F64(values) => target.assign(&values.slice(s![start..end])),
            Values::F32(values) => {
                target.zip_mut_with(&values.slice(s![start..end]), |to, &from| *to = from.into());
            }
            Values::Text { codes, .. } => {
                let value = |code: i32| if code < 0 { f64::NAN } else { code.into() };
                out.iter_mut().zip(&codes[start..end]).for_each(|(to, &code)| *to = value(code));
            }
            Values::Times { seconds: values, .. } | Values::Owned(values) => {
                out.copy_from_slice(&values[start..end])
            }
            Values::Sparse { .. } | Values::Picked { .. } => {
                (start..).zip(out).for_each(|(row, to)| *to = self.get(row))
            }
        }
    }
}
