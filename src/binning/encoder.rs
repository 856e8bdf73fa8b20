//! From a column's values to bin numbers.

use super::{Binning, Feature};
use crate::data::{Column, Table};
use crate::error::{Result, ensure};

/// Rows encoded at a time.
pub(crate) const BLOCK: usize = 256;

pub(crate) struct Encoder<'a> {
    column: &'a Column<'a>,
    binning: &'a Binning,
    /// For text, the bin of each of the column's levels.
    level_bins: Vec<u32>,
    /// Where each unordered bin is sent. Empty if each stays as it is.
    stand_ins: &'a [u32],
}

/// [`Feature::stand_in`] for each unordered bin.
pub(crate) fn stand_ins(feature: &Feature) -> Vec<u32> {
    let unordered = feature.binning.n_ordered()..feature.binning.n_bins();
    unordered.map(|bin| feature.stand_in(bin)).collect()
}

impl<'a> Encoder<'a> {
    pub fn new(
        table: &'a Table<'a>,
        feature: usize,
        binning: &'a Binning,
        stand_ins: &'a [u32],
    ) -> Result<Self> {
        let column = &table.columns[feature];
        let is_text = matches!(binning, Binning::Text { .. });
        // A column of nothing but missing values has no type to speak of, now or in training.
        let was_blank = binning.n_ordered() == 1 && binning.n_bins() == 2;
        ensure!(
            is_text == column.levels().is_some()
                || was_blank
                || (0..column.len()).all(|row| column.get(row).is_nan()),
            "{} held {} when the model was fitted, but now holds {}",
            table.describe(feature),
            if is_text { "text" } else { "numbers" },
            if is_text { "numbers" } else { "text" },
        );
        let mut level_bins = Vec::new();
        if let (Binning::Text { levels }, Some(given)) = (binning, column.levels()) {
            let bin = |level| levels.binary_search(level).unwrap_or(levels.len()) as u32;
            level_bins = given.iter().map(bin).collect();
        }
        Ok(Self { column, binning, level_bins, stand_ins })
    }

    /// Fills `bins`, at most a [`BLOCK`] of them, for the rows from `start` on.
    pub fn encode(&self, start: usize, bins: &mut [u32]) {
        let values = &mut [0.0; BLOCK][..bins.len()];
        self.column.read(start, values);
        self.encode_values(values, bins);
    }

    pub fn encode_values(&self, values: &[f64], bins: &mut [u32]) {
        let (n_ordered, missing) = (self.binning.n_ordered(), self.binning.n_bins() - 1);
        let unordered = |bin: u32| *self.stand_ins.get((bin - n_ordered) as usize).unwrap_or(&bin);
        let find =
            |listed: &[f64], value: f64| listed.binary_search_by(|x| x.total_cmp(&(value + 0.0)));
        if let Binning::Numeric { cuts, special } = self.binning {
            count_cuts_below(cuts, values, bins);
            if special.is_empty() && !values.iter().fold(false, |seen, value| seen | value.is_nan())
            {
                return;
            }
        }
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = match self.binning {
                _ if value.is_nan() => unordered(missing),
                Binning::Numeric { special, .. } => {
                    find(special, value).map_or(*bin, |at| unordered(n_ordered + at as u32))
                }
                Binning::Coded { levels } => {
                    unordered(find(levels, value).unwrap_or(levels.len()) as u32)
                }
                Binning::Text { .. } => unordered(self.level_bins[value as usize]),
            };
        }
    }
}

/// Eight binary searches in step, so that their loads overlap.
fn count_cuts_below(cuts: &[f64], values: &[f64], counts: &mut [u32]) {
    let (groups, rest) = values.as_chunks::<8>();
    let (grouped, rest_counts) = counts.as_chunks_mut::<8>();
    for (values, counts) in groups.iter().zip(grouped) {
        let mut first = [0; 8];
        let mut candidates = cuts.len() + 1;
        while candidates > 1 {
            let half = candidates / 2;
            for (first, &value) in first.iter_mut().zip(values) {
                let middle = *first + half;
                *first = std::hint::select_unpredictable(cuts[middle - 1] < value, middle, *first);
            }
            candidates -= half;
        }
        *counts = first.map(|count| count as u32);
    }
    for (&value, count) in rest.iter().zip(rest_counts) {
        *count = cuts.partition_point(|&cut| cut < value) as u32;
    }
}
