//! Python's parameter values as Rust's. Ranges are checked by [`Booster`].

use std::collections::BTreeMap;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use crate::metric::{Metric, TopK};
use crate::params::{Booster, Monotone, Search};

fn refusal(name: &str, rule: &str, value: &Bound<'_, PyAny>) -> String {
    format!("invalid {name}: must be {rule}, got {value:?}")
}

/// Extracts a number. Python counts a boolean as one, but here it is a mistake.
pub(super) fn number<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    rule: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    match value.extract::<T>().map_err(Into::<PyErr>::into) {
        Ok(number) if !value.is_instance_of::<PyBool>() => Ok(number),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(PyValueError::new_err(refusal(name, rule, value)))
        }
        _ => Err(PyTypeError::new_err(refusal(name, rule, value))),
    }
}

fn top_k(k: Option<&Bound<'_, PyAny>>) -> PyResult<TopK> {
    let rule = "a positive number of rows (int), a share in (0, 1] (float) or None";
    match k {
        None => Ok(TopK::Positives),
        Some(k) if k.hasattr("__index__")? => number("k", rule, k).map(TopK::Rows),
        Some(k) => number("k", rule, k).map(TopK::Share),
    }
}

pub(super) fn metric(name: &Bound<'_, PyAny>, k: Option<&Bound<'_, PyAny>>) -> PyResult<Metric> {
    let k = top_k(k)?;
    match name.extract() {
        Ok("auc") => Ok(Metric::Auc),
        Ok("ks") => Ok(Metric::Ks),
        Ok("precision_at_k") => Ok(Metric::PrecisionAtK(k)),
        _ => Err(PyValueError::new_err(refusal("metric", "'auc', 'ks' or 'precision_at_k'", name))),
    }
}

fn search(name: &Bound<'_, PyAny>) -> PyResult<Search> {
    match name.extract() {
        Ok("greedy") => Ok(Search::Greedy),
        Ok("optimal") => Ok(Search::Optimal),
        _ => Err(PyValueError::new_err(refusal("search", "'greedy' or 'optimal'", name))),
    }
}

/// From the dictionary of `exactboost._params.core_params`. A parameter that is absent or `None`
/// keeps its default, and keys that are not a booster's are left to the caller.
pub(super) fn booster(params: &Bound<'_, PyDict>) -> PyResult<Booster> {
    let given = |name: &str| PyResult::Ok(params.get_item(name)?.filter(|value| !value.is_none()));
    let metric = metric(&params.as_any().get_item("metric")?, given("k")?.as_ref())?;
    let mut booster = Booster::new(metric);
    macro_rules! set {
        ($rule:literal: $($name:ident),+) => {$(
            if let Some(value) = given(stringify!($name))? {
                booster = booster.$name(number(stringify!($name), $rule, &value)?);
            }
        )+};
    }
    set!("a number": margin, subsample, max_features, max_shift, max_samples, auc_weight);
    set!("a positive integer": n_estimators, n_rounds, max_depth, max_bins);
    set!("an integer from 0 to 2**64 - 1": random_state);
    if let Some(value) = given("search")? {
        booster = booster.search(search(&value)?);
    }
    let switch = |name: &str, rule: &str| -> PyResult<Option<bool>> {
        let Some(value) = given(name)? else { return Ok(None) };
        value.extract().map(Some).map_err(|_| PyTypeError::new_err(refusal(name, rule, &value)))
    };
    booster.early_stopping = switch("early_stopping", "a bool or None")?;
    booster.rescale = switch("rescale", "a bool")?.unwrap_or(booster.rescale);
    if let Some(value) = given("pos_label")? {
        booster = booster.pos_label(value.extract()?);
    }
    if let Some(features) = given("categorical_features")? {
        booster.categorical_features = features.extract()?;
    }
    if let Some(values) = given("special_values")? {
        booster.special_values = values.extract()?;
    }
    if let Some(rising) = given("monotonic_cst")? {
        for (feature, rises) in rising.extract::<BTreeMap<usize, bool>>()? {
            let direction = if rises { Monotone::Increasing } else { Monotone::Decreasing };
            booster = booster.monotonic_cst(feature, direction);
        }
    }
    Ok(booster)
}
