//! Moves a fitted model's probabilities, and keeps the order of its scores.

use ndarray::{ArrayView1, Axis};

use super::reference::Reference;
use super::{Model, Parts};
use crate::data::{Dataset, Table, weight_scale};
use crate::error::{Result, ensure, require};
use crate::logistic::{Regression, log_odds, probability};
use crate::workers::{Control, Workers};

/// The least by which the log-odds are multiplied.
const MIN_SLOPE: f64 = 1e-3;
/// A share of the log-odds that only rounding explains.
const ROUNDING: f64 = 1e-13;

impl Model {
    /// The model whose probabilities fit these rows best: its log-odds are a rising line of this
    /// one's. It flags the same rows.
    ///
    /// A scorecard keeps its scale, so every total moves by the same whole number of points.
    pub fn calibrate(&self, data: &Dataset) -> Result<Self> {
        let (given, n_rows) = (data.labels.len(), data.table.n_rows());
        ensure!(given == n_rows, "y has {given} labels for {n_rows} rows");
        let labels = Vec::from_iter(data.labels.iter().map(|&label| f64::from(label)));
        self.fitted_to(&data.table, &labels, data.weights, self.parts.card.is_none())
    }

    /// The same, when all that is known of these rows is the share that are events. Every row's
    /// log-odds move by the same amount.
    pub fn calibrate_to_rate(
        &self,
        table: &Table,
        event_rate: f64,
        weights: Option<ArrayView1<f64>>,
    ) -> Result<Self> {
        let is_rate = (1e-9..=1.0 - 1e-9).contains(&event_rate);
        require("event_rate", event_rate, is_rate, "a share above 0 and below 1")?;
        let [_, rate] = self.parts.event.by_label([1.0 - event_rate, event_rate]);
        self.fitted_to(table, &vec![rate; table.n_rows()], weights, false)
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
        ensure!(has(0.0) && has(1.0), "y has only one class with any weight: give an event_rate");
        let scores = self.decision_function(table)?;
        let mean = |values: ArrayView1<f64>| {
            values.iter().zip(&weights).map(|(it, w)| it * w).sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        let start = log_odds(mean(labels.into())) - mean(scores.view());
        let offsets = Vec::from_iter(scores.iter().map(|score| score + start));
        let inputs = scores.view().insert_axis(Axis(0));
        // The coefficient is the slope less 1. Its ridge keeps it finite on a few separated rows.
        let line = Regression {
            inputs: inputs.slice_axis(Axis(0), (0..usize::from(fits_slope)).into()),
            labels,
            weights: &weights,
            offsets: &offsets,
            ridges: if fits_slope { &[1.0] } else { &[] },
            floor: MIN_SLOPE - 1.0,
        };
        let idle = Control::default();
        let (shift, change) = line.fit(0.0, &Workers::SERIAL, table.control.unwrap_or(&idle))?;
        let slope = 1.0 + change.sum();
        ensure!(
            slope > 2.0 * MIN_SLOPE,
            "the scores do not rank these rows' events above the others, so no calibration keeps \
             their order. Check the labels, and then fit again or give an event_rate"
        );
        // One more Newton step, so that the probabilities add up to the events in every digit.
        let chances = scores.mapv(|score| probability(start + shift + slope * score));
        let curvature = mean(chances.mapv(|p| p * (1.0 - p)).view()).max(1e-12);
        let step = (mean(labels.into()) - mean(chances.view())) / curvature;
        self.moved(start + shift + step, slope)
    }

    /// With `shift + slope · log-odds` in place of the log-odds.
    fn moved(&self, mut shift: f64, slope: f64) -> Result<Self> {
        let mut parts = self.parts.clone();
        if parts.card.is_some() {
            let units = (shift / parts.scale).round();
            parts.shift_points(units)?;
            shift = units * parts.scale;
        } else {
            (parts.offset, parts.scale) = (shift + slope * parts.offset, slope * parts.scale);
            parts.curves = parts.curves.into_iter().map(|curve| curve.scaled(slope)).collect();
            parts.init_weight = parts.init_weight.map(|weight| slope * weight);
        }
        if let Some(Reference { score, .. }) = &mut parts.reference {
            let scores = score.cuts.iter_mut().chain([&mut score.mean]);
            scores.for_each(|score| *score = shift + slope * *score);
        }
        // The rows that score exactly the threshold must stay on its side.
        let Parts { threshold, offset, event, .. } = parts;
        let slack = ROUNDING * (1.0 + offset.abs() + shift.abs() + (slope * threshold).abs());
        parts.threshold = shift + slope * threshold - event.turn(slack);
        parts.validate()?;
        let threshold = parts.threshold;
        Model::new(parts).with_threshold(threshold)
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
