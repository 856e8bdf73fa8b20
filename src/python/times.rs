//! The core's reader of dates, for `exactboost._inputs.times`.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::data::{OtherDates, ParsedTime, Time, commonest_zone};

/// A [`Time`] by the name that it has in the model file.
pub(super) struct PyTimeKind(pub Time);

impl FromPyObject<'_, '_> for PyTimeKind {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let time = serde_json::from_value(name.extract::<String>()?.into());
        time.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}

fn name_of(time: Time) -> Option<String> {
    serde_json::json!(time).as_str().map(str::to_owned)
}

/// The kind of time that one text is, if any.
#[pyfunction]
fn kind_of_time(text: &str) -> Option<String> {
    name_of(ParsedTime::of(text.trim())?.time)
}

/// The kind of time that a column of these levels holds, or `None` if it holds categories.
#[pyfunction]
fn kind_of_levels(levels: Vec<String>) -> Option<String> {
    name_of(Time::of_text(&levels)?)
}

/// If these levels are dates that are not in ISO 8601, a message that says how to convert them.
#[pyfunction]
fn refusal_of_dates(levels: Vec<String>, name: &str) -> Option<String> {
    Some(OtherDates::among(&levels)?.refusal(name))
}

#[pyclass(frozen, get_all, module = "exactboost._core")]
struct Readings {
    /// With their fractions. NaN for blank text.
    seconds: Py<PyArray1<f64>>,
    /// The seconds that each one's clock is ahead of UTC.
    offsets: Py<PyArray1<f64>>,
    zone: Option<String>,
}

#[pyfunction]
fn read_times(
    py: Python<'_>,
    texts: Vec<String>,
    kind: PyTimeKind,
    name: &str,
) -> PyResult<Readings> {
    let PyTimeKind(time) = kind;
    let readings = time.read_each(&texts).map_err(|text| {
        PyValueError::new_err(format!(
            "{name} must hold {}, written as in {}, but it has the value {text:?}. Convert it \
             first, for example with pandas.to_datetime(..., format=...).",
            time.plural(),
            time.example()
        ))
    })?;
    let seconds = readings.iter().map(|it| it.as_ref().map_or(f64::NAN, |it| it.seconds));
    let offsets = readings.iter().map(|it| it.as_ref().and_then(|it| it.offset));
    let offsets = offsets.map(|offset| offset.map_or(0.0, |it| it.seconds().into()));
    Ok(Readings {
        seconds: PyArray1::from_iter(py, seconds).unbind(),
        offsets: PyArray1::from_iter(py, offsets).unbind(),
        zone: commonest_zone(&readings),
    })
}

/// A cut point or a special value of a column of this kind.
#[pyfunction]
fn seconds_of(text: &str, kind: PyTimeKind) -> PyResult<f64> {
    Ok(kind.0.seconds(text)?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Readings>()?;
    module.add_function(wrap_pyfunction!(kind_of_time, module)?)?;
    module.add_function(wrap_pyfunction!(kind_of_levels, module)?)?;
    module.add_function(wrap_pyfunction!(refusal_of_dates, module)?)?;
    module.add_function(wrap_pyfunction!(read_times, module)?)?;
    module.add_function(wrap_pyfunction!(seconds_of, module)?)
}
