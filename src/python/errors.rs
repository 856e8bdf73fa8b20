//! The crate's errors as Python exceptions.

use std::path::Path;

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::error::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error.into(),
            Error::Cancelled => PyKeyboardInterrupt::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

/// The exception for an error with this file. An `OSError` names the file, as Python's own do.
pub(super) fn at_path(error: Error, path: &Path) -> PyErr {
    match error {
        Error::Io(error) => std::io::Error::new(error.kind(), format!("{error}: {path:?}")).into(),
        other => other.into(),
    }
}
