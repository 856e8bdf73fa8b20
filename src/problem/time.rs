//! The time that the user has stated, as a column or as values.

use ndarray::Array1;

use crate::data::{Column, Dataset};
use crate::error::{Result, ensure};
use crate::params::Booster;

/// The column that was named as the time, or that holds the very values that were given as it.
pub(super) fn column(booster: &Booster, data: &Dataset) -> Option<usize> {
    let Some(times) = data.time else { return booster.time };
    let is_same = |column: &Column| {
        // A column of dates keeps only whole seconds.
        let as_held = |time: f64| if column.time().is_some() { time.floor() } else { time };
        let is_equal = |(row, &time): (usize, &f64)| column.get(row) == as_held(time);
        column.levels().is_none() && times.iter().enumerate().all(is_equal)
    };
    data.table.columns.iter().position(is_same)
}

/// Each row's time, if it must be read from a column.
pub(super) fn of_column(data: &Dataset, column: Option<usize>) -> Result<Option<Array1<f64>>> {
    let Some(at) = column.filter(|_| data.time.is_none()) else { return Ok(None) };
    let (column, name) = (&data.table.columns[at], data.table.describe(at));
    ensure!(
        column.levels().is_none(),
        "time names {name}, which holds categories, but it must hold dates or numbers. Convert the \
         column first, for example with pandas.to_datetime(..., format=...)."
    );
    let times = Array1::from_shape_fn(column.len(), |row| column.get(row));
    let gap = times.iter().position(|time| !time.is_finite());
    ensure!(
        gap.is_none(),
        "time names {name}, which is missing or infinite in row {}. Fill in the value, or drop the \
         row.",
        gap.unwrap_or(0)
    );
    Ok(Some(times))
}
