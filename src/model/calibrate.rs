//! Moves a fitted model's probabilities, and keeps the order of its scores.

use ndarray::ArrayView1;

use super::reference::Reference;
use super::{ChangeKind, Model, Parts};
use crate::calibration::LaterRows;
use crate::data::{Dataset, Table, weight_scale};
use crate::error::{Error, Result, ensure, require};
use crate::logistic::log_odds;
use crate::workers::Control;

/// A share of the log-odds that only rounding explains.
const ROUNDING: f64 = 1e-13;

impl Model {
    /// Returns a copy of the model whose probabilities are calibrated on these labelled rows. The
    /// new log-odds are an increasing linear function of the old ones, so the ranking does not
    /// change. The threshold moves with the scores and flags the same rows as before. A policy uses
    /// the new probabilities.
    ///
    /// A scorecard keeps its scale of points, so calibration only moves every total by the same
    /// whole number of points.
    pub fn calibrate(&self, data: &Dataset) -> Result<Self> {
        let (given, n_rows) = (data.labels.len(), data.table.n_rows());
        ensure!(given == n_rows, "y has {given} labels for {n_rows} rows");
        let labels = Vec::from_iter(data.labels.iter().map(|&label| f64::from(label)));
        self.fitted_to(&data.table, &labels, data.weights, self.parts.card.is_none())
    }

    /// Like [`Model::calibrate`], for rows whose labels are unknown but whose overall event rate is
    /// known. Every row's log-odds move by the same amount, so that the mean probability of the
    /// event matches `event_rate`.
    pub fn calibrate_to_rate(
        &self,
        table: &Table,
        event_rate: f64,
        weights: Option<ArrayView1<f64>>,
    ) -> Result<Self> {
        let rate = self.rate_of_true(event_rate)?;
        self.fitted_to(table, &vec![rate; table.n_rows()], weights, false)
    }

    /// Returns a copy of the model for a population with this event rate, assuming that the
    /// features of each class are distributed as in training. Use it to correct for undersampling.
    /// It needs no data.
    ///
    /// Every row's log-odds move by the log-odds of `event_rate` minus the log-odds of the rate
    /// that the model currently assumes. That is the weighted event rate of the training set,
    /// unless an evaluation set or a later calibration has set the probabilities, in which case it
    /// is their rate. Model files older than format version 4 do not store the rate, so they give
    /// an error.
    pub fn calibrate_to_prior(&self, event_rate: f64) -> Result<Self> {
        let wanted = log_odds(self.rate_of_true(event_rate)?);
        let Some(prior) = self.parts.reference.as_ref().and_then(|it| it.prior) else {
            return Err(Error::Data(
                "this model was saved by an earlier release, which did not store the event rate of \
                 its training set. Fit the model again, or give calibrate X as well as event_rate. \
                 X must be a representative sample of the rows you will score, not the \
                 undersampled training set."
                .into(),
            ));
        };
        self.moved(wanted - prior, 1.0, wanted)
    }

    fn rate_of_true(&self, event_rate: f64) -> Result<f64> {
        let is_rate = (1e-9..=1.0 - 1e-9).contains(&event_rate);
        require("event_rate", event_rate, is_rate, "a share above 0 and below 1")?;
        let [_, rate] = self.parts.event.by_label([1.0 - event_rate, event_rate]);
        Ok(rate)
    }

    fn fitted_to(
        &self,
        table: &Table,
        labels: &[f64],
        weights: Option<ArrayView1<f64>>,
        fits_slope: bool,
    ) -> Result<Self> {
        ensure!(!labels.is_empty(), "X has no rows");
        let weights = as_rows(weights, labels.len())?;
        let has = |end: f64| labels.iter().zip(&weights).any(|(&y, &w)| y != end && w > 0.0);
        ensure!(
            has(0.0) && has(1.0),
            "y has only one class with any weight, but calibration needs both classes. Add rows of \
             the other class, or pass event_rate instead of y."
        );
        let scores = self.decision_function(table)?;
        let rows = LaterRows { log_odds: scores.view(), labels, weights: &weights };
        let idle = Control::default();
        let line = rows.calibration(fits_slope, table.control.unwrap_or(&idle))?;
        self.moved(line.offset, line.slope, rows.prior())
    }

    /// With `shift + slope · log-odds` in place of the log-odds, which makes them those of rows
    /// with this [`Reference::prior`].
    fn moved(&self, mut shift: f64, slope: f64, mut prior: f64) -> Result<Self> {
        let mut parts = self.parts.clone();
        if let Some(card) = &self.parts.card {
            let units = (shift / parts.scale).round();
            parts.shift_points(units)?;
            prior += units * parts.scale - shift;
            shift = units * parts.scale;
            let points = units / card.scaling.unit(parts.event) + 0.0;
            parts
                .record(ChangeKind::Calibration, format!("Every total moved by {points:+} points"));
        } else {
            (parts.offset, parts.scale) = (shift + slope * parts.offset, slope * parts.scale);
            parts.curves = parts.curves.into_iter().map(|curve| curve.scaled(slope)).collect();
            parts.init_weight = parts.init_weight.map(|weight| slope * weight);
            let added = parts.event.turn(shift);
            let detail = format!(
                "The event's log-odds were multiplied by {slope:.4}, and moved by {added:+.4}"
            );
            parts.record(ChangeKind::Calibration, detail);
        }
        if let Some(Reference { score, prior: known, .. }) = &mut parts.reference {
            *known = Some(prior);
            let scores = score.cuts.iter_mut().chain([&mut score.mean]);
            scores.for_each(|score| *score = shift + slope * *score);
        }
        // The rows that score exactly the threshold must stay on its side.
        let Parts { threshold, offset, event, .. } = parts;
        let slack = ROUNDING * (1.0 + offset.abs() + shift.abs() + (slope * threshold).abs());
        parts.threshold = shift + slope * threshold - event.turn(slack);
        parts.validate()?;
        let threshold = parts.threshold;
        self.with_parts(parts).with_threshold_kept_at(threshold)
    }
}

/// Weights that sum to the number of equal rows that they are worth (Kish).
fn as_rows(weights: Option<ArrayView1<f64>>, n_rows: usize) -> Result<Vec<f64>> {
    let Some(weights) = weights else { return Ok(vec![1.0; n_rows]) };
    let scale = weight_scale(weights, n_rows)?;
    let scaled = || weights.iter().map(|weight| weight * scale);
    let factor = scaled().sum::<f64>() / scaled().map(|weight| weight * weight).sum::<f64>();
    Ok(scaled().map(|weight| weight * factor).collect())
}
