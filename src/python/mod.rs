//! The extension module `exactboost._core`. It converts, releases the GIL and calls.

mod columns;
mod decisions;
mod ensembler;
mod errors;
mod explain;
mod fit;
mod history;
mod intervals;
mod members;
mod metrics;
mod model;
mod onnx;
mod params;
mod pmml;
mod rows;
mod scorecard;
mod signals;
mod tables;
mod theory;
mod times;
mod upkeep;

use pyo3::prelude::*;

// It has never been tested on a free-threaded Python.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    decisions::register(module)?;
    explain::register(module)?;
    pmml::register(module)?;
    ensembler::register(module)?;
    fit::register(module)?;
    history::register(module)?;
    intervals::register(module)?;
    members::register(module)?;
    metrics::register(module)?;
    model::register(module)?;
    onnx::register(module)?;
    rows::register(module)?;
    scorecard::register(module)?;
    tables::register(module)?;
    theory::register(module)?;
    times::register(module)?;
    upkeep::register(module)?;
    Ok(())
}
