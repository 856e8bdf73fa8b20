//! A fitted scorecard: its table, and each row's points and reasons.

use ndarray::{Array1, Array2};

use super::woe::{evidence, total};
use crate::binning::encoder::{Detours, Encoder};
use crate::data::Table;
use crate::error::{Error, Result};
#[cfg(feature = "export")]
use crate::export::sql::{self, Dialect};
use crate::model::Model;
use crate::model::card::Card;
use crate::model::rules::Rule;

/// A view of a model as a table of points. Fit the model with
/// [`ScorecardBuilder`](crate::ScorecardBuilder), and get the view from [`Model::scorecard`].
#[derive(Clone, Copy, Debug)]
pub struct Scorecard<'a> {
    pub(super) model: &'a Model,
    pub(super) card: &'a Card,
}

/// One bin of one feature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScorecardRow {
    /// The position of the feature's column.
    pub feature: usize,
    /// The bin in words.
    pub bin: String,
    /// `(lower, upper]`, if the bin is an interval.
    pub interval: Option<(f64, f64)>,
    /// The number of training rows in the bin, or the sum of their weights.
    pub count: f64,
    /// The number of those rows that are events, or the sum of their weights.
    pub events: f64,
    /// What the bin adds to a row's points.
    pub points: f64,
    /// The weight of evidence: the natural log of the bin's share of all non-events divided by its
    /// share of all events.
    pub woe: f64,
    /// The bin's contribution to the feature's information value.
    pub iv: f64,
    /// The bin's points before it was edited, or `None` if it was not edited.
    pub fitted_points: Option<f64>,
    /// The reason for the edit, if one was given.
    pub edit_reason: Option<String>,
}

impl Model {
    /// The model's scorecard. Returns an error if the model was not fitted as a scorecard.
    pub fn scorecard(&self) -> Result<Scorecard<'_>> {
        let card = self.parts.card.as_ref();
        let card = card.ok_or_else(|| {
            Error::Data("the model is not a scorecard, so it has no table of points".into())
        })?;
        Ok(Scorecard { model: self, card })
    }
}

impl Scorecard<'_> {
    pub(super) fn unit(&self) -> f64 {
        self.card.scaling.unit(self.model.parts.event)
    }

    pub(super) fn in_points(&self, sum: i32) -> f64 {
        f64::from(sum) / self.unit() + 0.0
    }

    /// A row of the table in words.
    pub(super) fn label(&self, row: usize) -> String {
        let condition = &self.model.parts.rules[row].condition;
        let binning = &self.model.parts.features[condition.feature as usize].binning;
        let labels = condition.each_bin().map(|bin| binning.label(bin as u32, bin as u32 + 1));
        labels.collect::<Vec<_>>().join(", ")
    }

    /// Every bin of every feature on the card. Any value falls in exactly one bin of its feature.
    pub fn table(&self) -> Vec<ScorecardRow> {
        let (parts, mut table) = (&self.model.parts, Vec::new());
        for feature in parts.used_features() {
            let rows = parts.card_rows(feature);
            let counts = &self.card.counts[rows.clone()];
            let mean_weight =
                total(counts).iter().sum::<f64>() / parts.class_rows.iter().sum::<u64>() as f64;
            for (row, (woe, iv)) in rows.zip(evidence(counts, mean_weight.min(1.0))) {
                let (Rule { condition, value, .. }, [others, events]) =
                    (&parts.rules[row], self.card.counts[row]);
                let (start, end) = condition.bins[0];
                let edit = self.card.edits.iter().find(|edit| edit.rule == row);
                table.push(ScorecardRow {
                    feature,
                    bin: self.label(row),
                    interval: parts.features[feature].binning.interval(start, end),
                    count: others + events,
                    events,
                    points: self.in_points(*value),
                    woe,
                    iv,
                    fitted_points: edit.map(|edit| self.in_points(edit.fitted)),
                    edit_reason: edit.and_then(|edit| edit.reason.clone()),
                });
            }
        }
        table
    }

    /// Finds the bin of each value. The result holds positions in [`Self::table`], and has the
    /// shape (rows, features on the scorecard).
    pub fn locate(&self, table: &Table) -> Result<Array2<usize>> {
        self.places(table, false)
    }

    /// With `others_apart`, the other levels of the card's `n`-th feature get the `n`-th
    /// position past the table. Otherwise they would hide in the row of the levels that score alike.
    pub(crate) fn places(&self, table: &Table, others_apart: bool) -> Result<Array2<usize>> {
        let (parts, features) = (&self.model.parts, self.model.parts.used_features());
        let table = &*self.model.arranged(table)?;
        // An unseen value is just what a check of stability looks for.
        if others_apart { self.model.lenient_encoders(table) } else { self.model.encoders(table) }?;
        let mut places = Array2::zeros((table.n_rows(), features.len()));
        for (at, (&feature, mut places)) in features.iter().zip(places.columns_mut()).enumerate() {
            let mut place_of = vec![0; parts.features[feature].shares.len()];
            for row in parts.card_rows(feature) {
                parts.rules[row].condition.each_bin().for_each(|bin| place_of[bin] = row);
            }
            let binning = &parts.features[feature].binning;
            if let Some(other) = binning.other_levels().filter(|_| others_apart) {
                place_of[other as usize] = parts.rules.len() + at;
            }
            // Without stand-ins, so that a first missing value is found in its own row.
            let detours = Detours::fitted_bins(&parts.features[feature]);
            let encoder = Encoder::new(table, feature, binning, &detours)?;
            table.check_cancelled()?;
            let bins = encoder.bins();
            places.iter_mut().zip(bins).for_each(|(place, bin)| *place = place_of[bin as usize]);
        }
        Ok(places)
    }

    /// Each row's total points: the sum of the points of its bins in [`Self::table`]. More points
    /// mean lower risk.
    pub fn points(&self, table: &Table) -> Result<Array1<f64>> {
        let (offset, scale) = (self.model.parts.offset, self.model.parts.scale);
        // Rounding recovers the whole-number sum, and the scorer is quicker than a look-up.
        let points = |log_odds: f64| self.in_points(((log_odds - offset) / scale).round() as i32);
        Ok(self.model.decision_function(table)?.mapv_into(points))
    }

    /// A SQL expression that computes [`Self::points`]. Columns are named as in [`Model::to_sql`].
    /// The expression is NULL for a row with an unseen value that the scorecard refuses to score.
    #[cfg(feature = "export")]
    pub fn to_sql(&self, dialect: Dialect) -> Result<String> {
        Ok(sql::signed(sql::points(&self.model.parts, self.unit(), dialect)?, &self.model.parts))
    }

    /// A complete SQL query that scores the database table `table`. It selects the table's columns,
    /// then `points`, and then the codes of the largest [`Self::losses`] as `reason_1`, `reason_2`
    /// and so on, up to the number `reasons`. If the reason texts differ from the codes, they
    /// follow as `reason_1_text` and so on. The query also has a `flag` column, as in
    /// [`Model::to_sql_query`]. `prefix` is put before the name of each added column.
    #[cfg(feature = "export")]
    pub fn to_sql_query(
        &self,
        dialect: Dialect,
        table: &str,
        prefix: &str,
        reasons: usize,
    ) -> Result<String> {
        sql::card::query((&self.model.parts, self.card), dialect, table, prefix, reasons)
    }
}
