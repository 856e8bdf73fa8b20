//! A model as PMML.

use pyo3::prelude::*;

use super::model::PyModel;

#[pyfunction]
fn to_pmml(
    py: Python<'_>,
    model: &PyModel,
    init_score: Option<&str>,
    prefix: &str,
    classes: [String; 2],
) -> PyResult<String> {
    let classes = classes.each_ref().map(String::as_str);
    Ok(py.detach(|| model.0.to_pmml_of_classes(init_score, prefix, classes))?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(to_pmml, module)?)
}
