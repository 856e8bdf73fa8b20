//! How the training rows were spread, which later rows are compared with.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Model;
use crate::binning::encoder::{Detours, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::{Column, Dataset, Table, Values};
use crate::error::Result;
use crate::random::Random;

/// Deciles, as is usual for the population stability index.
pub(crate) const BANDS: usize = 10;
/// A draw of this many rows adds about 0.002 to that index.
const DRAWN_ROWS: usize = 5_000;

/// What the features' own shares do not say of the training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reference {
    /// Of the log-odds of `true`.
    pub score: Deciles,
    /// Of the numeric columns on a card, whose few bins might not notice another unit.
    pub columns: Vec<(usize, Deciles)>,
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
        let total: f64 = rows.iter().map(|row| row.1).sum();
        let (values, shares): (Vec<f64>, Vec<f64>) = rows
            .chunk_by(|a, b| b.0 - a.0 <= 1e-9 * (1.0 + a.0.abs()))
            .map(|tie| (tie[0].0, tie.iter().map(|row| row.1).sum::<f64>() / total))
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
}

/// Joins neighbouring shares into at most [`BANDS`] bands, as evenly as they allow. A heavy value
/// takes one band, and the others divide what is left.
pub(crate) fn even_bands(shares: &[f64]) -> Vec<std::ops::Range<usize>> {
    let (mut bands, mut start, mut held) = (Vec::new(), 0, 0.0);
    let mut left: f64 = shares.iter().sum();
    // A thinner band would mostly measure chance.
    let least = left / (BANDS * BANDS) as f64;
    for end in 1..shares.len() {
        held += shares[end - 1];
        let is_full = held + shares[end] / 2.0 >= left / (BANDS - bands.len()) as f64;
        if is_full && held.min(left - held) > least && bands.len() + 1 < BANDS {
            bands.push(start..end);
            (start, left, held) = (end, left - held, 0.0);
        }
    }
    bands.push(start..shares.len());
    bands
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
        let mut columns = Vec::new();
        for at in self.parts.used_features().into_iter().filter(|_| self.parts.card.is_some()) {
            let numbers = numbers(&drawn, at, &self.parts.features[at], &weights)?;
            columns.extend((!numbers.is_empty()).then(|| (at, Deciles::new(numbers))));
        }
        self.parts.reference = Some(Reference { score, columns });
        Ok(self)
    }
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
        let (_, deciles) = self.columns.iter().find(|column| column.0 == at)?;
        let (mut fine, n_ordered) = (feature.clone(), feature.binning.n_ordered() as usize);
        let Binning::Numeric { cuts, .. } = &mut fine.binning else { return None };
        cuts.clone_from(&deciles.cuts);
        let ordinary: f64 = feature.shares[..n_ordered].iter().sum();
        fine.shares.splice(..n_ordered, deciles.shares.iter().map(|share| ordinary * share));
        Some(fine)
    }
}

/// Rows and weights that stand for all: the rows themselves if they are few, and otherwise one
/// from each equal stretch of their weight.
fn draw(data: &Dataset) -> Vec<(u32, f64)> {
    let weight = |row: usize| data.weights.map_or(1.0, |weights| weights[row]);
    let rows =
        (0..data.table.n_rows()).map(|row| (row as u32, weight(row))).filter(|it| it.1 > 0.0);
    if rows.clone().nth(DRAWN_ROWS).is_none() {
        return rows.collect();
    }
    let stretch = rows.clone().map(|row| row.1).sum::<f64>() / DRAWN_ROWS as f64;
    let mut random = Random::seed_from_u64(0);
    let places = (0..DRAWN_ROWS).map(|at| (at as f64 + random.random::<f64>()) * stretch);
    let (mut places, mut drawn, mut reached) = (places.peekable(), Vec::new(), 0.0);
    for (row, weight) in rows {
        reached += weight;
        while places.next_if(|&place| place < reached).is_some() {
            drawn.push((row, 1.0));
        }
    }
    drawn
}
