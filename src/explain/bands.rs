//! Rows counted in a few bands of the score or of a feature, beside the training rows.

use std::ops::RangeInclusive;

use ndarray::{Array1, Array2, ArrayView1};

use super::tables::main_effects;
use crate::binning::Feature;
use crate::binning::encoder::{BLOCK, Detours, Encoder};
use crate::data::{Column, Table, Time};
use crate::error::{Result, ensure, require_column};
use crate::model::reference::{BANDS, Reference, even_bands};
use crate::model::rules::Rule;
use crate::model::{Model, Parts, WORK_PER_TASK};
use crate::workers::Workers;

/// Rows in separate sets, such as months or classes.
#[derive(Clone, Copy)]
pub(crate) struct Sets<'a> {
    /// Each row's set, below `count`.
    pub of_row: ArrayView1<'a, u32>,
    pub count: usize,
    pub weights: ArrayView1<'a, f64>,
}

pub(crate) struct Band {
    pub label: String,
    bins: Vec<usize>,
    pub training_share: f64,
    /// A card's points, or else the mean main effect on the log-odds of the event.
    pub height: f64,
}

pub(crate) struct BandCounts {
    pub bands: Vec<Band>,
    /// The weight in each set and band.
    pub counts: Array2<f64>,
    /// The bands that hold just the missing values, and just the levels that are not listed.
    pub missing: Option<usize>,
    pub unseen: Option<usize>,
    /// For a column of dates, the bands from the earliest in training to the latest.
    pub dates: Option<RangeInclusive<usize>>,
    /// For each set, how far its mean log-odds of the event lie from those of training, or this
    /// feature's main effect from its own.
    pub shifts: Array1<f64>,
}

/// What a derived column has done to the mean score, as in [`BandCounts::shifts`].
pub(crate) struct DerivedShift {
    pub inputs: Vec<usize>,
    pub shifts: Array1<f64>,
}

impl Sets<'_> {
    fn totals(&self, table: &Table) -> Result<Array1<f64>> {
        let n_rows = table.n_rows();
        let fits = self.of_row.len() == n_rows && self.weights.len() == n_rows;
        let known = self.of_row.iter().all(|&set| (set as usize) < self.count);
        ensure!(fits && known, "each of the {n_rows} rows needs a set and a weight");
        Ok(self.sums(|_| 1.0))
    }

    fn sums(&self, value: impl Fn(usize) -> f64) -> Array1<f64> {
        let mut sums = Array1::zeros(self.count);
        for (row, (&set, weight)) in self.of_row.iter().zip(self.weights).enumerate() {
            sums[set as usize] += weight * value(row);
        }
        sums
    }
}

/// The label and the bins of each band: a card's rows, deciles, or the most frequent levels.
/// The missing values and the other levels always stand alone.
fn bands_of(Feature { binning, shares, .. }: &Feature, rows: &[Rule]) -> Vec<(String, Vec<usize>)> {
    let label = |bin: usize| binning.label(bin as u32, bin as u32 + 1);
    let alone = |bin: usize| (label(bin), vec![bin]);
    let n_ordered = binning.n_ordered() as usize;
    let apart = binning.other_levels().map_or(shares.len() - 1, |bin| bin as usize);
    let mut bands: Vec<_>;
    if !rows.is_empty() {
        let listed = rows.iter().map(|row| row.condition.each_bin().filter(|&bin| bin < apart));
        let joined =
            |bins: Vec<_>| (Vec::from_iter(bins.iter().map(|&it| label(it))).join(", "), bins);
        bands = listed.map(Vec::from_iter).filter(|bins| !bins.is_empty()).map(joined).collect();
    } else if n_ordered > 0 {
        let deciles = even_bands(&shares[..n_ordered]).into_iter();
        let deciles =
            deciles.map(|it| (binning.label(it.start as u32, it.end as u32), it.collect()));
        bands = deciles.chain((n_ordered..apart).map(alone)).collect();
    } else {
        let mut levels = Vec::from_iter(0..apart);
        levels.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let rest = levels.split_off(if apart > 2 * BANDS { 2 * BANDS - 1 } else { apart });
        bands = levels.into_iter().map(alone).collect();
        bands.extend((!rest.is_empty()).then(|| (format!("{} more levels", rest.len()), rest)));
    }
    bands.extend((apart..shares.len()).map(alone));
    bands
}

/// A band for each bin.
fn bins_of(Feature { binning, .. }: &Feature) -> Vec<(String, Vec<usize>)> {
    (0..binning.n_bins()).map(|bin| (binning.label(bin, bin + 1), vec![bin as usize])).collect()
}

impl Model {
    /// Counts the rows in the bands of some features. A card refuses no value here, and
    /// `in_deciles` passes over its own rows.
    pub(crate) fn tally(
        &self,
        table: &Table,
        features: &[usize],
        sets: Sets,
        in_deciles: bool,
    ) -> Result<Vec<BandCounts>> {
        let encoders = self.lenient_encoders(table)?;
        let (totals, effects) = (sets.totals(table)?, main_effects(&self.parts));
        let (parts, width) = (&self.parts, self.parts.features.len());
        let tasks = table.n_rows().saturating_mul(64 * features.len()) / WORK_PER_TASK;
        Workers::new(table.n_jobs, tasks)?.try_map(features, |&at| {
            table.check_cancelled()?;
            require_column("feature", at, width)?;
            let (feature, effects) = (&parts.features[at], &effects[at]);
            let by_bin = if at < parts.n_inputs() {
                count_bins(table, at, feature, sets, &totals)?
            } else {
                let values = self.deriver().values(at, &parts.features, &encoders);
                let as_times = |time| Column::times(time, values.iter().copied());
                let column =
                    feature.binning.time().map_or(ndarray::aview1(&values).into(), as_times);
                count_bins(&Table::new([column]), 0, feature, sets, &totals)?
            };
            let mean: f64 = effects.iter().zip(&feature.shares).map(|(effect, p)| effect * p).sum();
            let shifts = Array1::from_shape_fn(sets.count, |set| {
                let sum: f64 =
                    by_bin.row(set).iter().zip(effects).map(|(n, effect)| n * effect).sum();
                parts.event.turn(sum / totals[set] - mean)
            });
            let reference = parts.reference.as_ref().filter(|_| in_deciles);
            let fine = reference.and_then(|reference| reference.in_deciles(at, feature));
            let (feature, by_bin) = match &fine {
                Some(fine) => (fine, count_bins(table, at, fine, sets, &totals)?),
                None => (feature, by_bin),
            };
            let rows = if parts.card.is_some() { &parts.rules[parts.card_rows(at)] } else { &[] };
            let bands = if fine.is_some() { bins_of(feature) } else { bands_of(feature, rows) };
            let band = |(label, bins): (String, Vec<usize>)| {
                let share = |&bin: &usize| if feature.saw(bin) { feature.shares[bin] } else { 0.0 };
                let height =
                    if fine.is_some() { f64::NAN } else { height(parts, at, &bins, effects) };
                Band { label, training_share: bins.iter().map(share).sum(), height, bins }
            };
            let bands = Vec::from_iter(bands.into_iter().map(band));
            let counts = Array2::from_shape_fn((sets.count, bands.len()), |(set, band)| {
                bands[band].bins.iter().map(|&bin| by_bin[[set, bin]]).sum()
            });
            let (missing, unseen) =
                (Some(bands.len() - 1), feature.binning.other_levels().map(|_| bands.len() - 2));
            let is_date = feature.binning.time().is_some_and(Time::is_date);
            let is_trained = |band: &Band| {
                band.bins[0] < feature.binning.n_ordered() as usize && band.training_share > 0.0
            };
            let ends = bands.iter().position(is_trained).zip(bands.iter().rposition(is_trained));
            let dates = ends.filter(|_| is_date).map(|(earliest, latest)| earliest..=latest);
            Ok(BandCounts { bands, counts, missing, unseen, dates, shifts })
        })
    }

    /// The same for the score, unless the model's file is too old to say how training scored.
    pub(crate) fn tally_score(&self, table: &Table, sets: Sets) -> Result<Option<BandCounts>> {
        let Some(Reference { score: reference, .. }) = &self.parts.reference else {
            return Ok(None);
        };
        let (totals, unedited) = (sets.totals(table)?, self.unedited());
        let scores = unedited.as_ref().unwrap_or(self).decision_function(table)?;
        let mut counts = Array2::zeros((sets.count, reference.shares.len()));
        for ((score, &set), weight) in scores.iter().zip(sets.of_row).zip(sets.weights) {
            counts[[set as usize, reference.cuts.partition_point(|cut| cut < score)]] += weight;
        }
        let band = |(at, &training_share): (usize, &f64)| Band {
            label: (at + 1).to_string(),
            bins: vec![at],
            training_share,
            height: f64::NAN,
        };
        let means = sets.sums(|row| scores[row]) / totals;
        // A card knows its mean over every training row, and not just over those that were drawn.
        let before = unedited.map_or(reference.mean, |card| card.intercept());
        Ok(Some(BandCounts {
            bands: reference.shares.iter().enumerate().map(band).collect(),
            counts,
            missing: None,
            unseen: None,
            dates: None,
            shifts: means.mapv(|mean| self.parts.event.turn(mean - before)),
        }))
    }

    pub(crate) fn derived_shifts(&self, table: &Table, sets: Sets) -> Result<Vec<DerivedShift>> {
        let (parts, encoders) = (&self.parts, self.lenient_encoders(table)?);
        if parts.derived.is_empty() {
            return Ok(Vec::new());
        }
        let (totals, effects) = (sets.totals(table)?, main_effects(parts));
        let mut sums = Array2::<f64>::zeros((parts.derived.len(), sets.count));
        for first in (0..table.n_rows()).step_by(BLOCK) {
            table.check_cancelled()?;
            let bins = &mut [0; BLOCK][..BLOCK.min(table.n_rows() - first)];
            let rows = self.deriver().rows(&parts.features, &encoders, first..first + bins.len());
            for (at, mut sums) in (parts.n_inputs()..).zip(sums.outer_iter_mut()) {
                rows.read(at, 0, bins);
                for (row, &bin) in (first..).zip(&*bins) {
                    sums[sets.of_row[row] as usize] +=
                        sets.weights[row] * effects[at][bin as usize];
                }
            }
        }
        let means = (sums / totals).mapv_into(|mean| parts.event.turn(mean));
        let each = parts.derived.iter().zip(means.outer_iter());
        Ok(each
            .map(|(it, means)| DerivedShift { inputs: it.inputs.clone(), shifts: means.to_owned() })
            .collect())
    }

    /// A card as it scored the training rows, without the power to refuse a value.
    fn unedited(&self) -> Option<Self> {
        let (card, mut parts) = (self.parts.card.as_ref()?, self.parts.clone());
        card.edits.iter().for_each(|edit| parts.rules[edit.rule].value = edit.fitted);
        Some(self.with_parts(Parts { card: None, ..parts }))
    }
}

/// The weight in each set and bin.
fn count_bins(
    table: &Table,
    at: usize,
    feature: &Feature,
    sets: Sets,
    totals: &Array1<f64>,
) -> Result<Array2<f64>> {
    let detours = Detours::fitted_bins(feature);
    let encoder = Encoder::new(table, at, &feature.binning, &detours)?;
    let mut counts = Array2::zeros((sets.count, feature.shares.len()));
    let mut add = |row: usize, bin: u32| {
        counts[[sets.of_row[row] as usize, bin as usize]] += sets.weights[row];
    };
    let Some(zero) = encoder.unstored_bin() else {
        encoder.bins().into_iter().enumerate().for_each(|(row, bin)| add(row, bin));
        return Ok(counts);
    };
    encoder.for_each_stored(0..table.n_rows(), add);
    for (mut bins, total) in counts.outer_iter_mut().zip(totals) {
        let unstored = total - bins.sum();
        bins[zero as usize] += if unstored > 1e-12 * total { unstored } else { 0.0 };
    }
    Ok(counts)
}

fn height(parts: &Parts, at: usize, bins: &[usize], effects: &[f64]) -> f64 {
    if let Some(card) = &parts.card {
        let mut rows = parts.rules[parts.card_rows(at)].iter();
        let value = rows.find(|row| row.condition.holds(bins[0] as u32)).map_or(0, |row| row.value);
        return f64::from(value) / card.scaling.unit(parts.event) + 0.0;
    }
    let weight = |&bin: &usize| parts.features[at].shares[bin].max(1e-30);
    let sum: f64 = bins.iter().map(|bin| weight(bin) * effects[*bin]).sum();
    parts.event.turn(sum / bins.iter().map(weight).sum::<f64>())
}
