//! The affine map from averaged scores to log-odds.

use ndarray::Array2;

use crate::data::Mass;
use crate::defaults::calibration::*;
use crate::logistic::{Regression, moments};
use crate::metric::Scored;
use crate::workers::{Control, Workers};

/// `offset + slope · score` is the log-odds of a positive. The slope is finite and positive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calibration {
    pub offset: f64,
    pub slope: f64,
}

impl Calibration {
    pub fn at(self, score: f64) -> f64 {
        self.offset + self.slope * score
    }
}

/// Brings outliers in, so that no one row decides the map. A score within `span` of 0 is none.
pub(super) fn limited(mut rows: Scored, span: f64) -> Scored {
    let farthest = span.max(FARTHEST);
    rows.iter_mut().for_each(|row| row.1 = row.1.clamp(-farthest, farthest));
    rows
}

/// Rows with about the same score: their mean score, and their weight in each class.
pub(super) type Band = (f64, Mass<f64>);

/// Pools rows of (is positive, score, weight), so that a fit to them takes next to no time.
pub(super) fn bands(rows: impl Iterator<Item = (bool, f64, f64)> + Clone) -> Vec<Band> {
    let (least, most) =
        rows.clone().fold((f64::MAX, f64::MIN), |(a, b), row| (a.min(row.1), b.max(row.1)));
    let (mut bands, per_score) = (vec![(0.0, [0.0; 2]); BANDS], BANDS as f64 / (most - least));
    for (positive, score, weight) in rows {
        let band = &mut bands[(((score - least) * per_score) as usize).min(BANDS - 1)];
        band.0 += weight * score;
        band.1[usize::from(positive)] += weight;
    }
    bands.retain(|(_, mass)| mass[0] + mass[1] > 0.0);
    bands.into_iter().map(|(sum, mass)| (sum / (mass[0] + mass[1]), mass)).collect()
}

/// Platt's logistic fit to rows of (is positive, score, weight), which hold both classes.
///
/// The labels are softened by each class's number of rows, so separated scores get a finite slope.
pub(crate) fn calibrate(rows: &[(bool, f64, f64)]) -> Calibration {
    let (mut count, mut mass) = ([0.0; 2], [0.0; 2]);
    for &(positive, _, weight) in rows {
        count[usize::from(positive)] += 1.0;
        mass[usize::from(positive)] += weight;
    }
    let total = mass[0] + mass[1];
    // One row's worth of the rarer class's weight is mislabelled, in each class.
    let slip = f64::min(mass[0] / (count[0] + 2.0), mass[1] / (count[1] + 2.0));
    let label = [slip / mass[0], 1.0 - slip / mass[1]];
    let bands = bands(rows.iter().map(|row| (row.0, row.1, row.2 / total)));
    let weights = Vec::from_iter(bands.iter().map(|(_, mass)| mass[0] + mass[1]));
    let mean_label =
        |(_, mass): &Band| (label[0] * mass[0] + label[1] * mass[1]) / (mass[0] + mass[1]);
    let labels = Vec::from_iter(bands.iter().map(mean_label));
    let (mean, spread) =
        moments(bands.iter().zip(&weights).map(|(band, &weight)| (band.0, weight)));
    let spread = if spread > 1e-9 { spread } else { 1.0 };

    let inputs = Array2::from_shape_fn((1, bands.len()), |(_, at)| (bands[at].0 - mean) / spread);
    let line = Regression {
        inputs: inputs.view(),
        labels: &labels,
        weights: &weights,
        offsets: &[],
        ridges: &[1e-12],
        floor: MIN_SLOPE,
    };
    let (offset, slope) =
        line.fit(1.0, &Workers::SERIAL, &Control::default()).expect("nothing cancels it");
    Calibration { offset: offset - slope[0] * mean / spread, slope: slope[0] / spread }
}
