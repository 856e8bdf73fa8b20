//! What `exactboost.History` needs to write its SQL: lengths of time, and quoted names.

use std::collections::HashSet;

use jiff::{Span, SpanRelativeTo};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::export::sql::Dialect;

/// The microseconds of a text such as `7d`, `12 hours` or `P7D`. Months have no one length.
#[pyfunction]
fn microseconds_of(text: &str) -> Option<i128> {
    let span: Span = text.parse().ok()?;
    Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_micros())
}

#[pyfunction]
fn sql_table(dialect: &str, name: &str) -> PyResult<String> {
    Ok(dialect.parse::<Dialect>()?.table(name)?)
}

/// The quoted names of some columns, which the database must be able to tell apart.
#[pyfunction]
fn sql_columns(dialect: &str, names: Vec<String>) -> PyResult<Vec<String>> {
    let dialect: Dialect = dialect.parse()?;
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(dialect.folded(name))) {
        return Err(PyValueError::new_err(format!(
            "the database would confuse the column {name:?} with another column, because it \
             ignores their case or cuts long names short. Rename the input columns that this name \
             is built from."
        )));
    }
    names.iter().map(|name| Ok(dialect.identifier(name)?)).collect()
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(microseconds_of, module)?)?;
    module.add_function(wrap_pyfunction!(sql_table, module)?)?;
    module.add_function(wrap_pyfunction!(sql_columns, module)?)
}
