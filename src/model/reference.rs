//! How the training rows were spread, which later rows are compared with.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Model;
use crate::binning::cuts::quantile_starts;
use crate::binning::encoder::{Detours, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::{Column, DAY, Dataset, Event, Population, Table, Time, Values};
use crate::defaults::rows::ENOUGH;
use crate::error::Result;
use crate::random::Random;

/// Deciles, as is usual for the population stability index.
pub(crate) const BANDS: usize = 10;
/// A draw of this many rows adds about 0.002 to that index.
const DRAWN_ROWS: usize = 5_000;
/// No model is in use for twenty years, so a date that far beyond its training rows is a mistake,
/// such as a year of two digits in the wrong century.
const FAR_SECONDS: f64 = 20.0 * 365.25 * DAY;
/// A constant has changed if it has moved by this share of its size, which is more than a float32's
/// rounding, and by this much in any case.
const CHANGED_SHARE: f64 = 1e-6;
const LEAST_CHANGE: f64 = 1e-12;

/// What the features' own shares do not say of the training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reference {
    /// Of the log-odds of `true`.
    pub score: Deciles,
    /// Of the columns whose own bins would hide a change, ascending: dates, numbers that were
    /// constant, and the numbers on a card, whose few bins might not notice another unit.
    pub columns: Vec<(usize, Deciles)>,
    /// The log-odds of `true` among the rows that placed the probabilities. Absent before version 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prior: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deciles {
    /// Ascending. Each lies midway between two values, so that rounding moves no row across it.
    pub cuts: Vec<f64>,
    /// The share of the weight in each band between the cuts.
    pub shares: Vec<f64>,
    pub mean: f64,
}

impl Deciles {
    /// From pairs of a value and its weight, of which there is at least one.
    fn new(mut rows: Vec<(f64, f64)>) -> Self {
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = rows.iter().map(|&(_, weight)| weight).sum();
        let (values, shares): (Vec<f64>, Vec<f64>) = rows
            .chunk_by(|a, b| b.0 - a.0 <= 1e-9 * (1.0 + a.0.abs()))
            .map(|tie| (tie[0].0, tie.iter().map(|&(_, weight)| weight).sum::<f64>() / total))
            .unzip();
        let bands = even_bands(&shares);
        let cut =
            |band: &std::ops::Range<usize>| values[band.start - 1].midpoint(values[band.start]);
        Self {
            cuts: bands[1..].iter().map(cut).collect(),
            mean: values.iter().zip(&shares).map(|(value, share)| value * share).sum(),
            shares: bands.into_iter().map(|band| shares[band].iter().sum()).collect(),
        }
    }

    /// Those of a column. Dates and constants get an empty band at each end, for values that are
    /// too far from any in training.
    fn of_column(rows: Vec<(f64, f64)>, is_date: bool) -> Self {
        let values = || rows.iter().map(|&(value, _)| value);
        let least = values().fold(f64::INFINITY, f64::min);
        let greatest = values().fold(f64::NEG_INFINITY, f64::max);
        let mut deciles = Self::new(rows);
        if is_date || deciles.cuts.is_empty() {
            let rounding = CHANGED_SHARE * least.abs().max(greatest.abs()) + LEAST_CHANGE;
            let margin = if is_date { FAR_SECONDS } else { rounding };
            deciles.cuts = [&[least - margin], &*deciles.cuts, &[greatest + margin]].concat();
            deciles.shares = [&[0.0], &*deciles.shares, &[0.0]].concat();
        }
        deciles
    }
}

/// Joins neighbouring shares into at most [`BANDS`] bands, as evenly as they allow. A heavy value
/// takes one band, and the others divide what is left.
pub(crate) fn even_bands(shares: &[f64]) -> Vec<std::ops::Range<usize>> {
    let weight = |part: &[f64]| part.iter().sum::<f64>();
    // A thinner band would mostly measure chance.
    let least = weight(shares) / (BANDS * BANDS) as f64;
    let (mut bands, mut start) = (Vec::new(), 0);
    for end in quantile_starts(shares, BANDS) {
        if weight(&shares[start..end]).min(weight(&shares[end..])) > least {
            bands.push(start..end);
            start = end;
        }
    }
    if bands.is_empty() {
        return around_the_heaviest(shares);
    }
    bands.push(start..shares.len());
    bands
}

/// Where one value holds nearly everything, a single band would hide any move away from it.
fn around_the_heaviest(shares: &[f64]) -> Vec<std::ops::Range<usize>> {
    let heaviest = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
    let bands = [0..heaviest, heaviest..heaviest + 1, heaviest + 1..shares.len()];
    bands.into_iter().filter(|band| !band.is_empty()).collect()
}

impl Model {
    /// The finished model, with the [`Reference`] of the rows that it was fitted on.
    pub(crate) fn with_reference(mut self, data: &Dataset) -> Result<Self> {
        let (rows, weights): (Vec<u32>, Vec<f64>) = draw(data).into_iter().unzip();
        let table = &data.table;
        let picked = |column| Column(Values::Picked { column, rows: &rows });
        let init_score: Option<Array1<f64>> =
            table.init_score.map(|all| rows.iter().map(|&row| all[row as usize]).collect());
        let mut drawn = Table::new(table.columns.iter().map(picked));
        drawn.init_score = init_score.as_ref().map(|scores| scores.view());
        drawn.n_jobs = table.n_jobs;
        let scores = self.decision_function(&drawn)?;
        let score = Deciles::new(scores.into_iter().zip(weights.iter().copied()).collect());
        let on_card = if self.parts.card.is_some() { self.parts.used_features() } else { vec![] };
        let mut columns = Vec::new();
        for (at, feature) in self.parts.features[..self.parts.n_inputs()].iter().enumerate() {
            let is_date = feature.binning.time().is_some_and(Time::is_date);
            let is_constant = feature.binning.n_ordered() == 1;
            let numbers = match &table.columns[at].0 {
                // A wide sparse table has too many empty columns to read them all.
                Values::Sparse { rows, .. } if rows.is_empty() && is_constant => vec![(0.0, 1.0)],
                _ if is_date || is_constant || on_card.binary_search(&at).is_ok() => {
                    numbers(&drawn, at, feature, &weights)?
                }
                _ => Vec::new(),
            };
            if !numbers.is_empty() {
                columns.push((at, Deciles::of_column(numbers, is_date)));
            }
        }
        self.parts.reference = Some(Reference { score, columns, prior: Some(prior(data)?) });
        Ok(self)
    }
}

/// See [`Reference::prior`]. An evaluation set places the probabilities if it has the rows for that.
fn prior(data: &Dataset) -> Result<f64> {
    let is_ample = |rows: &Population| {
        rows.counts().iter().zip(ENOUGH).all(|(&count, least)| count as f64 >= least)
    };
    let eval_set = data.eval_set.map(|set| Population::new(set, Event(true))).transpose()?;
    let rows = eval_set.filter(is_ample).map_or_else(|| Population::new(data, Event(true)), Ok)?;
    Ok(libm::log(rows.total[1] / rows.total[0]))
}

/// A numeric column's values that are neither missing nor special, with their weights.
fn numbers(
    table: &Table,
    at: usize,
    feature: &Feature,
    weights: &[f64],
) -> Result<Vec<(f64, f64)>> {
    let (Binning::Numeric { .. }, detours) = (&feature.binning, Detours::fitted_bins(feature))
    else {
        return Ok(Vec::new());
    };
    let (encoder, mut values) =
        (Encoder::new(table, at, &feature.binning, &detours)?, vec![0.0; weights.len()]);
    encoder.read(0, &mut values);
    let rows = values.into_iter().zip(weights).zip(encoder.bins());
    let ordinary = rows.filter(|(_, bin)| *bin < feature.binning.n_ordered());
    Ok(ordinary.map(|((value, &weight), _)| (value.clamp(-1e300, 1e300), weight)).collect())
}

#[cfg(feature = "python")]
impl Reference {
    /// A feature with its deciles in place of its intervals, if those were kept.
    pub fn in_deciles(&self, at: usize, feature: &Feature) -> Option<Feature> {
        let found = self.columns.binary_search_by_key(&at, |&(column, _)| column).ok()?;
        let (_, deciles) = &self.columns[found];
        let (mut fine, n_ordered) = (feature.clone(), feature.binning.n_ordered() as usize);
        let Binning::Numeric { cuts, .. } = &mut fine.binning else { return None };
        cuts.clone_from(&deciles.cuts);
        let ordinary: f64 = feature.shares[..n_ordered].iter().sum();
        fine.shares.splice(..n_ordered, deciles.shares.iter().map(|share| ordinary * share));
        Some(fine)
    }
}

/// Rows and weights that stand for all: the rows themselves if they are few, and otherwise one
/// from each equal block of their weight.
fn draw(data: &Dataset) -> Vec<(u32, f64)> {
    let weight = |row: usize| data.weights.map_or(1.0, |weights| weights[row]);
    let rows =
        (0..data.table.n_rows()).map(|row| (row as u32, weight(row))).filter(|it| it.1 > 0.0);
    if rows.clone().nth(DRAWN_ROWS).is_none() {
        return rows.collect();
    }
    let block = rows.clone().map(|(_, weight)| weight).sum::<f64>() / DRAWN_ROWS as f64;
    let mut random = Random::seed_from_u64(0);
    let places = (0..DRAWN_ROWS).map(|at| (at as f64 + random.random::<f64>()) * block);
    let (mut places, mut drawn, mut reached) = (places.peekable(), Vec::new(), 0.0);
    for (row, weight) in rows {
        reached += weight;
        while places.next_if(|&place| place < reached).is_some() {
            drawn.push((row, 1.0));
        }
    }
    drawn
}
