//! The affine map from averaged scores to log-odds.

use ndarray::Array2;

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
    let (mean, spread) = moments(rows.iter().map(|row| (row.1, row.2 / total)));
    let spread = if spread > 1e-9 { spread } else { 1.0 };

    let inputs = Array2::from_shape_fn((1, rows.len()), |(_, at)| (rows[at].1 - mean) / spread);
    let (labels, weights): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| (label[usize::from(row.0)], row.2 / total)).unzip();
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
