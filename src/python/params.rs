//! Python's parameter values as Rust's. Ranges are checked by [`Booster`].

use std::collections::{BTreeMap, BTreeSet};

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use crate::metric::{MAX_FPR, Metric, TopK};
use crate::params::{Booster, Interactions, Monotone, Search};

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

pub(super) fn top_k(k: Option<&Bound<'_, PyAny>>) -> PyResult<TopK> {
    let rule = "a positive number of rows (int), a share in (0, 1] (float) or None";
    match k {
        None => Ok(TopK::Positives),
        Some(k) if k.hasattr("__index__")? => number("k", rule, k).map(TopK::Rows),
        Some(k) => number("k", rule, k).map(TopK::Share),
    }
}

pub(super) fn metric(
    name: &Bound<'_, PyAny>,
    k: Option<&Bound<'_, PyAny>>,
    max_fpr: Option<&Bound<'_, PyAny>>,
) -> PyResult<Metric> {
    let k = top_k(k)?;
    let max_fpr =
        max_fpr.map_or(Ok(MAX_FPR), |rate| number("max_fpr", "a rate in (0, 1]", rate))?;
    // As XGBoost and CatBoost spell them.
    let named = |name: &str| match &*name.to_ascii_lowercase() {
        "aucpr" | "prauc" => Metric::named("average_precision", k, max_fpr),
        name => Metric::named(name, k, max_fpr),
    };
    name.extract().ok().and_then(named).ok_or_else(|| {
        let [others @ .., last] = Metric::by_name(k, max_fpr).map(|(name, _)| format!("'{name}'"));
        PyValueError::new_err(refusal("metric", &format!("{} or {last}", others.join(", ")), name))
    })
}

fn search(name: &Bound<'_, PyAny>) -> PyResult<Search> {
    match name.extract() {
        Ok("greedy") => Ok(Search::Greedy),
        Ok("optimal") => Ok(Search::Optimal),
        _ => Err(PyValueError::new_err(refusal("search", "'greedy' or 'optimal'", name))),
    }
}

/// From the dictionary of `exactboost._inputs.params.core_params`. A parameter that is absent or `None`
/// keeps its default, and keys that are not a booster's are left to the caller.
pub(super) fn booster(params: &Bound<'_, PyDict>) -> PyResult<Booster> {
    let given = |name: &str| PyResult::Ok(params.get_item(name)?.filter(|value| !value.is_none()));
    let metric = metric(
        &params.as_any().get_item("metric")?,
        given("k")?.as_ref(),
        given("max_fpr")?.as_ref(),
    )?;
    let mut booster = Booster::new(metric);
    macro_rules! set {
        ($rule:literal: $($name:ident),+) => {$(
            if let Some(value) = given(stringify!($name))? {
                booster = booster.$name(number(stringify!($name), $rule, &value)?);
            }
        )+};
    }
    set!("a number": margin, subsample, max_features, max_shift, max_samples, auc_weight, effort);
    set!("a positive integer": n_estimators, n_rounds, max_depth, max_bins, max_rules);
    set!("an integer from 0 to 2**64 - 1": random_state);
    if let Some(value) = given("search")? {
        booster = booster.search(search(&value)?);
    }
    macro_rules! switch {
        ($rule:literal: $($name:ident),+) => {$(
            if let Some(value) = given(stringify!($name))? {
                let refused = |_| PyTypeError::new_err(refusal(stringify!($name), $rule, &value));
                booster = booster.$name(value.extract().map_err(refused)?);
            }
        )+};
    }
    switch!("a bool or None": early_stopping, count_weights);
    switch!("a bool": rescale, pos_label);
    if let Some(value) = given("derived_features")? {
        let is_on = value.extract().or_else(|_| match value.extract() {
            Ok("auto") => Ok(true),
            _ => Err(PyValueError::new_err(refusal("derived_features", "'auto' or False", &value))),
        });
        booster = booster.derived_features(is_on?);
    }
    if let Some(features) = given("categorical_features")? {
        let features: BTreeSet<usize> = features.extract()?;
        booster = features.into_iter().fold(booster, Booster::categorical_feature);
    }
    if let Some(column) = given("time")? {
        booster = booster.time(column.extract::<usize>()?);
    }
    if let Some(values) = given("special_values")? {
        for (feature, values) in values.extract::<BTreeMap<usize, Vec<f64>>>()? {
            booster = booster.special_values(feature, values);
        }
    }
    if let Some(orders) = given("ordered_levels")? {
        for (feature, levels) in orders.extract::<BTreeMap<usize, Vec<String>>>()? {
            booster = booster.ordered_levels(feature, levels);
        }
    }
    if let Some(rising) = given("monotonic_cst")? {
        for (feature, rises) in rising.extract::<BTreeMap<usize, bool>>()? {
            let direction = if rises { Monotone::Increasing } else { Monotone::Decreasing };
            booster = booster.monotonic_cst(feature, direction);
        }
    }
    if let Some(allowed) = given("interaction_cst")? {
        let allowed = allowed
            .extract()
            .map(Interactions::AtMost)
            .or_else(|_| allowed.extract::<Vec<BTreeSet<usize>>>().map(Interactions::within))?;
        booster = booster.interaction_cst(allowed);
    }
    Ok(booster)
}
