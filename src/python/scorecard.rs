//! The scorecard's fit, table, points and reasons.

use std::collections::BTreeMap;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fit::PyTraining;
use super::model::PyModel;
use super::params::{booster, number};
use super::tables::PyTable;
use crate::data::Dataset;
use crate::model::card::Reason;
use crate::scorecard::{
    Baseline, LeftOut, Level, NewPoints, Scaling, ScorecardBuilder, ScorecardRow, SummaryRow,
};

/// A level, as the Python package has converted it.
#[derive(FromPyObject)]
enum PyLevel {
    Text(String),
    Number(f64),
}

impl From<PyLevel> for Level {
    fn from(level: PyLevel) -> Self {
        match level {
            PyLevel::Text(text) => Self::Text(text),
            PyLevel::Number(number) => Self::Number(number),
        }
    }
}

/// A choice by the name that it has in the model file.
fn choice<T: DeserializeOwned>(name: &str, rule: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    let known =
        value.extract::<String>().ok().and_then(|it| serde_json::from_value(it.into()).ok());
    known.ok_or_else(|| {
        PyValueError::new_err(format!("invalid {name}: must be {rule}, got {value:?}"))
    })
}

fn name_of(choice: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(choice).ok()?.as_str()?.to_owned())
}

fn builder(params: &Bound<'_, PyDict>) -> PyResult<ScorecardBuilder> {
    // Here `max_bins` is the card's, not the number of candidates.
    let boosting = params.copy()?;
    boosting.del_item("max_bins")?;
    let mut card = ScorecardBuilder::new(booster(&boosting)?);
    let given = |name: &str| params.as_any().get_item(name);
    let by_column = |name: &str| given(name)?.extract::<BTreeMap<usize, Bound<'_, PyAny>>>();
    macro_rules! set {
        ($rule:literal: $($name:ident),+) => {$(
            card = card.$name(number(stringify!($name), $rule, &given(stringify!($name))?)?);
        )+};
    }
    set!("a number": min_bin_share, pdo, base_points, base_odds);
    set!("an integer that is not negative": decimals, min_bin_events);
    if given("max_bins")?.is_instance_of::<PyDict>() {
        for (feature, count) in by_column("max_bins")? {
            card = card.max_bins_of(feature, number("max_bins", "a positive integer", &count)?);
        }
    } else {
        set!("a positive integer, or a dict of them by column": max_bins);
    }
    if !given("max_n_features")?.is_none() {
        set!("a positive integer or None": max_n_features);
    }
    for (feature, cuts) in by_column("cut_points")? {
        card = card.cut_points(feature, cuts.extract::<Vec<f64>>()?);
    }
    for (feature, groups) in by_column("level_groups")? {
        card = card.level_groups(feature, groups.extract::<Vec<Vec<PyLevel>>>()?);
    }
    for (feature, trend) in by_column("trends")? {
        let rule = "'auto', 'rising', 'falling', 'peak', 'valley' or 'free'";
        card = card.trend(feature, choice("trends", rule, &trend)?);
    }
    let columns = |name: &str| given(name)?.extract::<Vec<usize>>();
    card = columns("keep")?.into_iter().fold(card, ScorecardBuilder::keep);
    card = columns("drop")?.into_iter().fold(card, ScorecardBuilder::drop);
    card = columns("bin_anew")?.into_iter().fold(card, ScorecardBuilder::bin_anew);
    let rule = "'neutral', 'worst' or 'error'";
    Ok(card.unseen(choice("unseen", rule, &given("unseen")?)?))
}

#[pyfunction]
#[pyo3(signature = (params, training, earlier=None))]
fn fit_scorecard(
    params: &Bound<'_, PyDict>,
    training: PyTraining<'_>,
    earlier: Option<&PyModel>,
) -> PyResult<PyModel> {
    let (builder, earlier) = (builder(params)?, earlier.map(|it| it.0.scorecard()).transpose()?);
    let fit = |data: &Dataset| {
        earlier.map_or_else(|| builder.fit(data), |card| builder.refit(&card, data))
    };
    training.run(params.py(), fit).map(PyModel)
}

/// The training rows' weights of evidence for a card's features, each from the other folds.
#[pyfunction]
fn card_held_out_woe<'py>(
    params: &Bound<'py, PyDict>,
    training: PyTraining<'py>,
    card: &PyModel,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (builder, features) = (builder(params)?, card.0.parts.used_features());
    let woe = training.run(params.py(), |data| builder.held_out_woe(data, &features))?;
    Ok(woe.into_pyarray(params.py()))
}

#[pyfunction]
fn card_unseen(model: &PyModel) -> Option<String> {
    name_of(model.0.parts.card.as_ref()?.unseen)
}

/// The position in the table of a feature's bin, which is given by its label or its position.
#[pyfunction]
fn card_find(model: &PyModel, feature: usize, bin: &Bound<'_, PyAny>) -> PyResult<usize> {
    let card = model.0.scorecard()?;
    if let Ok(label) = bin.extract::<&str>() {
        return Ok(card.find(feature, label)?);
    }
    let (mut rows, name) = (card.rows_of(feature)?, model.0.parts.name(feature));
    let rule = format!("the label of a bin of {name}, or a position below {}", rows.len());
    let row = rows.nth(number("bin", &rule, bin)?);
    row.ok_or_else(|| PyValueError::new_err(format!("invalid bin: must be {rule}, got {bin}")))
}

/// Each edit is a position in the table, and its new points.
#[pyfunction]
fn card_edit(
    model: &PyModel,
    edits: Vec<(usize, Bound<'_, PyAny>)>,
    reason: Option<String>,
) -> PyResult<PyModel> {
    let rule = "a number, 'neutral' or 'worst'";
    let converted =
        |(row, points): (usize, Bound<'_, PyAny>)| match points.is_instance_of::<PyString>() {
            true => Ok((row, choice("points", rule, &points)?)),
            false => Ok((row, NewPoints::Exactly(number("points", rule, &points)?))),
        };
    let edits = edits.into_iter().map(converted).collect::<PyResult<Vec<_>>>()?;
    let edits = edits.into_iter().map(|(row, points)| (row, points, reason.clone()));
    Ok(PyModel(model.0.scorecard()?.edit_with_reasons(edits)?))
}

#[pyfunction]
fn card_rescale(model: &PyModel, scaling: &Bound<'_, PyDict>) -> PyResult<PyModel> {
    let given = |name: &str| scaling.as_any().get_item(name);
    let [pdo, base_points, base_odds] =
        ["pdo", "base_points", "base_odds"].map(|name| number(name, "a number", &given(name)?));
    let decimals = number("decimals", "an integer that is not negative", &given("decimals")?)?;
    let scaling = Scaling { pdo: pdo?, base_points: base_points?, base_odds: base_odds?, decimals };
    Ok(PyModel(model.0.scorecard()?.rescale(scaling)?))
}

/// Each is a column, one of its rows in the table or else all, a code and a text.
#[pyfunction]
fn card_with_reasons(
    model: &PyModel,
    reasons: Vec<(usize, Option<usize>, String, String)>,
) -> PyResult<PyModel> {
    let worded = |(feature, row, code, text)| (feature, row, Reason { code, text });
    Ok(PyModel(model.0.scorecard()?.with_reasons(reasons.into_iter().map(worded))?))
}

/// What the table says of edits and reasons, by column.
#[derive(IntoPyObject)]
struct Notes {
    edit_reason: Vec<Option<String>>,
    code: Vec<String>,
    text: Vec<String>,
    points_lost: Vec<f64>,
}

#[pyfunction]
fn card_notes(model: &PyModel) -> PyResult<Notes> {
    let card = model.0.scorecard()?;
    let (code, text) = card.reason_codes().into_iter().map(|it| (it.code, it.text)).unzip();
    let edit_reason = card.table().into_iter().map(|row| row.edit_reason).collect();
    Ok(Notes { edit_reason, code, text, points_lost: card.points_lost(Baseline::Best) })
}

#[derive(IntoPyObject)]
struct Summary {
    feature: String,
    iv: f64,
    trend: Option<String>,
    min_points: f64,
    max_points: f64,
    left_out: Option<String>,
    stable: Option<bool>,
}

#[pyfunction]
fn card_summary(model: &PyModel) -> PyResult<Vec<Summary>> {
    let in_words = |why: Option<LeftOut>| match why {
        Some(LeftOut::Constant) => "constant, or its other values are too rare".into(),
        Some(LeftOut::Noise) => "too weakly related to the label, or only noise".into(),
        Some(LeftOut::AgainstTrend) => "its event rates contradict the required trend".into(),
        Some(LeftOut::CopyOf(other)) => format!("near copy of {}", model.0.parts.name(other)),
        Some(LeftOut::Redundant) => "adds nothing to the features on the card".into(),
        Some(LeftOut::NoRoom) => "beyond max_n_features".into(),
        Some(LeftOut::Unstable) => "unstable: its trend does not hold in every period".into(),
        Some(LeftOut::Dropped) => "dropped by hand".into(),
        Some(LeftOut::NotRefitted) => "not on the card that was refitted".into(),
        None => "not recorded".into(),
    };
    let named = |(at, row): (usize, SummaryRow)| Summary {
        feature: model.0.parts.name(at),
        iv: row.iv.unwrap_or(f64::NAN),
        trend: row.trend.and_then(name_of),
        min_points: row.points.map_or(f64::NAN, |(least, _)| least),
        max_points: row.points.map_or(f64::NAN, |(_, most)| most),
        left_out: row.points.is_none().then(|| in_words(row.left_out)),
        stable: row.is_stable,
    };
    Ok(model.0.scorecard()?.summary().into_iter().enumerate().map(named).collect())
}

#[derive(IntoPyObject)]
struct PyScaling {
    pdo: f64,
    base_points: f64,
    base_odds: f64,
    decimals: usize,
}

#[pyfunction]
fn card_scaling(model: &PyModel) -> PyResult<PyScaling> {
    let Scaling { pdo, base_points, base_odds, decimals } = model.0.scorecard()?.scaling();
    Ok(PyScaling { pdo, base_points, base_odds, decimals })
}

#[derive(IntoPyObject)]
struct PyCardRow {
    feature: usize,
    bin: String,
    lower: f64,
    upper: f64,
    count: f64,
    events: f64,
    points: f64,
    woe: f64,
    iv: f64,
    /// Before an edit, if there was one.
    fitted_points: Option<f64>,
}

#[pyfunction]
fn card_table(model: &PyModel) -> PyResult<Vec<PyCardRow>> {
    let named = |row: ScorecardRow| {
        let (lower, upper) = row.interval.unwrap_or((f64::NAN, f64::NAN));
        let ScorecardRow { feature, bin, count, events, points, woe, iv, fitted_points, .. } = row;
        PyCardRow { feature, bin, lower, upper, count, events, points, woe, iv, fitted_points }
    };
    Ok(model.0.scorecard()?.table().into_iter().map(named).collect())
}

#[pyfunction]
fn card_locate<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: PyTable<'py>,
    others_apart: bool,
) -> PyResult<Bound<'py, PyArray2<isize>>> {
    let places = table.run(py, |table| model.0.scorecard()?.places(table, others_apart))?;
    Ok(places.mapv(usize::cast_signed).into_pyarray(py))
}

#[pyfunction]
fn card_points<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: PyTable<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    Ok(table.run(py, |table| model.0.scorecard()?.points(table))?.into_pyarray(py))
}

/// A line for each reason of each row, by column. `bin` is a position in the table.
#[derive(Default, IntoPyObject)]
struct Losses {
    row: Vec<usize>,
    rank: Vec<usize>,
    bin: Vec<usize>,
    points_lost: Vec<f64>,
}

#[pyfunction]
fn card_reasons(
    py: Python<'_>,
    model: &PyModel,
    table: PyTable<'_>,
    top: usize,
    from_mean: bool,
) -> PyResult<Losses> {
    let (card, mut lines) = (model.0.scorecard()?, Losses::default());
    let baseline = if from_mean { Baseline::Mean } else { Baseline::Best };
    for (row, losses) in table.run(py, |it| card.losses(it, top, baseline))?.iter().enumerate() {
        lines.row.extend(losses.iter().map(|_| row));
        lines.rank.extend(1..=losses.len());
        lines.bin.extend(losses.iter().map(|loss| loss.bin));
        lines.points_lost.extend(losses.iter().map(|loss| loss.points));
    }
    Ok(lines)
}

#[pyfunction]
fn card_sql(model: &PyModel, dialect: &str) -> PyResult<String> {
    Ok(model.0.scorecard()?.to_sql(dialect.parse()?)?)
}

#[pyfunction]
fn card_sql_query(
    model: &PyModel,
    dialect: &str,
    table: &str,
    prefix: &str,
    reasons: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let reasons = number("reasons", "an integer that is not negative", reasons)?;
    Ok(model.0.scorecard()?.to_sql_query(dialect.parse()?, table, prefix, reasons)?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_scorecard, module)?)?;
    module.add_function(wrap_pyfunction!(card_held_out_woe, module)?)?;
    module.add_function(wrap_pyfunction!(card_scaling, module)?)?;
    module.add_function(wrap_pyfunction!(card_unseen, module)?)?;
    module.add_function(wrap_pyfunction!(card_find, module)?)?;
    module.add_function(wrap_pyfunction!(card_edit, module)?)?;
    module.add_function(wrap_pyfunction!(card_rescale, module)?)?;
    module.add_function(wrap_pyfunction!(card_with_reasons, module)?)?;
    module.add_function(wrap_pyfunction!(card_notes, module)?)?;
    module.add_function(wrap_pyfunction!(card_summary, module)?)?;
    module.add_function(wrap_pyfunction!(card_table, module)?)?;
    module.add_function(wrap_pyfunction!(card_locate, module)?)?;
    module.add_function(wrap_pyfunction!(card_points, module)?)?;
    module.add_function(wrap_pyfunction!(card_reasons, module)?)?;
    module.add_function(wrap_pyfunction!(card_sql_query, module)?)?;
    module.add_function(wrap_pyfunction!(card_sql, module)?)
}
