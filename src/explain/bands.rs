//! A feature's bins in a few bands, for pictures and checks of stability.

use super::tables::main_effects;
use crate::binning::Feature;
use crate::binning::encoder::{Detours, Encoder};
use crate::data::Table;
use crate::error::{Result, require};
use crate::model::Model;

/// About as many intervals, or levels, as a picture can show.
const BANDS: usize = 10;

pub(crate) struct Bands {
    pub labels: Vec<String>,
    /// Each band's mean main effect on the log-odds of `true`.
    pub effects: Vec<f64>,
    /// Each row's band.
    pub places: Vec<u32>,
}

/// The label and the bins of each band: deciles of the training rows, or their most frequent levels.
fn bands_of(Feature { binning, shares, .. }: &Feature) -> Vec<(String, Vec<usize>)> {
    let (n_ordered, missing) = (binning.n_ordered() as usize, shares.len() - 1);
    let alone = |bin: usize| (binning.label(bin as u32, bin as u32 + 1), vec![bin]);
    if n_ordered == 0 {
        let mut levels = Vec::from_iter(0..missing - 1);
        levels.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let mut others = alone(missing - 1);
        others.1.extend(levels.drain(BANDS.min(levels.len())..));
        return levels.into_iter().map(alone).chain([others, alone(missing)]).collect();
    }
    let width = shares[..n_ordered].iter().sum::<f64>() / BANDS as f64;
    let (mut bands, mut start, mut held) = (Vec::new(), 0, 0.0);
    for end in 1..=n_ordered {
        held += shares[end - 1];
        if end == n_ordered || (held > 0.0 && held + shares[end] / 2.0 >= width) {
            bands.push((binning.label(start as u32, end as u32), Vec::from_iter(start..end)));
            (start, held) = (end, 0.0);
        }
    }
    bands.into_iter().chain((n_ordered..=missing).map(alone)).collect()
}

impl Model {
    pub(crate) fn bands(&self, table: &Table, features: &[usize]) -> Result<Vec<Bands>> {
        self.lenient_encoders(table)?;
        let (effects, width) = (main_effects(&self.parts), self.parts.features.len());
        let of_feature = |&at: &usize| {
            table.check_cancelled()?;
            require("feature", at, at < width, &format!("a column below {width}"))?;
            let feature = &self.parts.features[at];
            let (labels, members): (Vec<_>, Vec<_>) = bands_of(feature).into_iter().unzip();
            let mut band_of = vec![0; feature.shares.len()];
            for (band, bins) in (0..).zip(&members) {
                bins.iter().for_each(|&bin| band_of[bin] = band);
            }
            let mean = |bins: &Vec<usize>| {
                let weight = |&bin: &usize| feature.shares[bin].max(1e-30);
                let sum: f64 = bins.iter().map(|bin| weight(bin) * effects[at][*bin]).sum();
                sum / bins.iter().map(weight).sum::<f64>()
            };
            let detours = Detours::fitted_bins(feature);
            let bins = Encoder::new(table, at, &feature.binning, &detours)?.bins();
            let places = bins.into_iter().map(|bin| band_of[bin as usize]).collect();
            Ok(Bands { labels, effects: members.iter().map(mean).collect(), places })
        };
        features.iter().map(of_feature).collect()
    }
}
