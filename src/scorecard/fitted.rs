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

/// A model from a [`ScorecardBuilder`](crate::ScorecardBuilder), read in points.
#[derive(Clone, Copy, Debug)]
pub struct Scorecard<'a> {
    pub(super) model: &'a Model,
    pub(super) card: &'a Card,
}

/// One bin of one feature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScorecardRow {
    /// The feature's column.
    pub feature: usize,
    /// The bin in words.
    pub bin: String,
    /// `(lower, upper]`, if the bin is an interval.
    pub interval: Option<(f64, f64)>,
    /// The training rows in the bin, or their weight.
    pub count: f64,
    /// How much of the count is events.
    pub events: f64,
    /// What the bin adds to a row's points.
    pub points: f64,
    /// The weight of evidence: the log of its share of the non-events over its share of the events.
    pub woe: f64,
    /// Its term of the feature's information value.
    pub iv: f64,
    /// Its points before an edit, if it has had one.
    pub fitted_points: Option<f64>,
    /// Why it was edited, if that was said.
    pub edit_reason: Option<String>,
}

impl Model {
    /// The model's scorecard. It is an error if the model was not fitted as one.
    pub fn scorecard(&self) -> Result<Scorecard<'_>> {
        let card = self.parts.card.as_ref();
        let card = card.ok_or_else(|| Error::Data("the model is not a scorecard".into()))?;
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

    /// Where each row's values fall: positions in [`Self::table`], as (rows, features on the card).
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

    /// Each row's points: the sum over its bins in [`Self::table`]. More points are safer.
    pub fn points(&self, table: &Table) -> Result<Array1<f64>> {
        let (offset, scale) = (self.model.parts.offset, self.model.parts.scale);
        // Rounding recovers the whole-number sum, and the scorer is quicker than a look-up.
        let points = |log_odds: f64| self.in_points(((log_odds - offset) / scale).round() as i32);
        Ok(self.model.decision_function(table)?.mapv_into(points))
    }

    /// One SQL expression that equals [`Self::points`]. Columns are named as in [`Model::to_sql`].
    /// It is NULL where the card refuses an unseen value.
    #[cfg(feature = "export")]
    pub fn to_sql(&self, dialect: Dialect) -> Result<String> {
        sql::points(&self.model.parts, self.unit(), dialect)
    }

    /// A whole query, for the columns of `table`, then `points`, and then the codes of so many
    /// [`Self::losses`] as `reason_1` and so on. Texts that differ from their codes follow, as
    /// `reason_1_text`. `prefix` goes before each of those names.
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
