//! A fitted scorecard: its table, and each row's points and reasons.

use ndarray::{Array1, Array2};

use super::profile::bins_of;
use crate::binning::encoder::{Detours, Encoder};
use crate::data::Table;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::model::card::Card;
use crate::model::rules::{Rule, steps};
use crate::sql::{self, Dialect};

/// A model from a [`ScorecardBuilder`](crate::ScorecardBuilder), read in points.
#[derive(Clone, Copy, Debug)]
pub struct Scorecard<'a> {
    model: &'a Model,
    card: &'a Card,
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
    fn unit(&self) -> f64 {
        self.card.scaling.unit(self.model.parts.event)
    }

    fn in_points(&self, sum: i32) -> f64 {
        f64::from(sum) / self.unit() + 0.0
    }

    /// Each listed feature's rules, with their rows' positions in the table.
    fn by_feature(&self) -> Vec<Vec<(usize, &Rule)>> {
        let rules: Vec<_> = self.model.parts.rules.iter().enumerate().collect();
        rules
            .chunk_by(|a, b| a.1.condition.feature == b.1.condition.feature)
            .map(Vec::from)
            .collect()
    }

    /// Every bin of every feature on the card. Any value falls in exactly one bin of its feature.
    pub fn table(&self) -> Vec<ScorecardRow> {
        let parts = &self.model.parts;
        let row = |(Rule { condition, value, .. }, [others, events]): (&Rule, &[f64; 2])| {
            let feature = condition.feature as usize;
            let (binning, (start, end)) = (&parts.features[feature].binning, condition.bins[0]);
            let labels = condition.each_bin().map(|bin| binning.label(bin as u32, bin as u32 + 1));
            ScorecardRow {
                feature,
                bin: labels.collect::<Vec<_>>().join(", "),
                interval: binning.interval(start, end),
                count: others + events,
                events: *events,
                points: self.in_points(*value),
            }
        };
        parts.rules.iter().zip(&self.card.counts).map(row).collect()
    }

    /// Where each row's values fall: positions in [`Self::table`], as (rows, features on the card).
    pub fn locate(&self, table: &Table) -> Result<Array2<usize>> {
        self.places(table, false)
    }

    /// With `others_apart`, the rare and unseen levels of the card's `n`-th feature get the `n`-th
    /// position past the table. Otherwise they would hide in the row of the levels that score alike.
    pub(crate) fn places(&self, table: &Table, others_apart: bool) -> Result<Array2<usize>> {
        let (parts, features) = (&self.model.parts, self.by_feature());
        // An unseen value is just what a check of stability looks for.
        if others_apart { self.model.lenient_encoders(table) } else { self.model.encoders(table) }?;
        let mut places = Array2::zeros((table.n_rows(), features.len()));
        for (at, (rules, mut places)) in features.iter().zip(places.columns_mut()).enumerate() {
            let feature = rules[0].1.condition.feature as usize;
            let mut place_of = vec![0; parts.features[feature].shares.len()];
            for (place, rule) in rules {
                rule.condition.each_bin().for_each(|bin| place_of[bin] = *place);
            }
            let binning = &parts.features[feature].binning;
            if others_apart && binning.n_ordered() == 0 {
                place_of[binning.n_bins() as usize - 2] = parts.rules.len() + at;
            }
            // Without stand-ins, so that a first missing value is found in its own row.
            let detours = Detours::own_bins(binning);
            let encoder = Encoder::new(table, feature, binning, &detours)?;
            table.check_cancelled()?;
            let bins = bins_of(&encoder, table.n_rows());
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

    /// For each row, up to `top` columns in which it lost the most points against that column's
    /// best bin, from the largest loss. A column in its best bin is never a reason.
    pub fn reasons(&self, table: &Table, top: usize) -> Result<Vec<Vec<usize>>> {
        let towards_safety = self.unit().signum() as i64;
        let mut losses = Vec::new();
        for rules in self.by_feature() {
            let safety = |rule: &Rule| towards_safety * i64::from(rule.value);
            let feature = rules[0].1.condition.feature as usize;
            let best = towards_safety * i64::from(self.model.parts.reason_baseline(feature));
            losses.extend(
                rules
                    .iter()
                    .map(|(_, rule)| (best - safety(rule), rule.condition.feature as usize)),
            );
        }
        let of_row = |places: ndarray::ArrayView1<usize>| {
            let mut lost: Vec<_> =
                places.iter().map(|&place| losses[place]).filter(|loss| loss.0 > 0).collect();
            lost.sort_by_key(|loss| -loss.0);
            lost.iter().take(top).map(|loss| loss.1).collect()
        };
        Ok(self.locate(table)?.outer_iter().map(of_row).collect())
    }

    /// One SQL expression that equals [`Self::points`]. Columns are named as in [`Model::to_sql`].
    /// It is NULL where the card refuses an unseen value.
    pub fn to_sql(&self, dialect: Dialect) -> Result<String> {
        let (parts, unit) = (&self.model.parts, self.unit());
        let columns = sql::columns(parts, dialect)?;
        let lookup = |(feature, sums): (usize, Vec<i32>)| {
            let mut safety: Vec<_> =
                sums.iter().map(|sum| (sum * unit.signum() as i32).to_string()).collect();
            parts
                .refused_bins(feature)
                .into_iter()
                .for_each(|bin| safety[bin as usize] = "NULL".into());
            columns[&feature].lookup(&safety)
        };
        // A feature with no points at all may still refuse a value.
        let mut sums = steps(&parts.rules, &parts.features);
        for feature in parts.used_features() {
            sums.entry(feature).or_insert_with(|| vec![0; parts.features[feature].shares.len()]);
        }
        let sum = sql::sum(sums.into_iter().map(lookup).collect());
        Ok(match self.card.scaling.decimals {
            0 => format!("({sum})"),
            _ => format!("(({sum}) / {})", dialect.number(unit.abs())),
        })
    }
}
