//! The affine map from averaged scores to log-odds.

use ndarray::Array2;

use crate::data::Mass;
use crate::defaults::scores::FARTHEST;
use crate::logistic::{Regression, moments};
use crate::metric::{Groups, Objective, Sweep};
use crate::workers::{Control, Workers};

/// So many bands of score lose nothing that a line or a metric could tell.
const BANDS: usize = 1_024;
/// Log-odds per standard deviation of the scores, at least. The ranking must survive.
const MIN_SLOPE: f64 = 1e-3;

/// `offset + slope · score` is the log-odds of a positive. The slope is finite and positive.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Calibration {
    pub offset: f64,
    pub slope: f64,
}

impl Calibration {
    pub const SAME: Self = Self { offset: 0.0, slope: 1.0 };

    pub fn at(self, score: f64) -> f64 {
        self.offset + self.slope * score
    }

    pub fn after(self, first: Self) -> Self {
        Self { offset: self.at(first.offset), slope: self.slope * first.slope }
    }
}

/// Rows pooled by score, from the highest, so that a fit to them or a metric takes next to no time.
/// Each band has its mean score, and its weight in each class.
pub(crate) struct Bands(Vec<(f64, Mass<f64>)>);

impl Bands {
    /// From rows of (is positive, score, weight). Outliers are brought in, so that none decides a fit.
    pub fn new(rows: &[(bool, f64, f64)]) -> Self {
        Self::within(rows, FARTHEST)
    }

    fn within(rows: &[(bool, f64, f64)], farthest: f64) -> Self {
        let rows = rows.iter().map(|row| (row.0, row.1.clamp(-farthest, farthest), row.2));
        let (least, most) =
            rows.clone().fold((f64::MAX, f64::MIN), |(a, b), row| (a.min(row.1), b.max(row.1)));
        let (mut bands, per_score) = (vec![(0.0, [0.0; 2]); BANDS], BANDS as f64 / (most - least));
        for (positive, score, weight) in rows {
            let band = &mut bands[(((most - score) * per_score) as usize).min(BANDS - 1)];
            band.0 += weight * score;
            band.1[usize::from(positive)] += weight;
        }
        bands.retain(|(_, mass)| mass[0] + mass[1] > 0.0);
        Self(bands.into_iter().map(|(sum, mass)| (sum / (mass[0] + mass[1]), mass)).collect())
    }

    /// A row for each class in each band.
    pub fn halves(&self) -> impl Iterator<Item = (bool, f64, f64)> {
        self.0.iter().flat_map(|&(score, mass)| [(false, score, mass[0]), (true, score, mass[1])])
    }

    pub fn value(&self, objective: Objective) -> f64 {
        let total = [0, 1].map(|class| self.0.iter().map(|band| band.1[class]).sum::<f64>());
        let whole = total[0] + total[1];
        Objective { prior: total.map(|it| it / whole), ..objective }.value((self, whole))
    }
}

impl Groups<f64> for (&Bands, f64) {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut above = [0.0; 2];
        for (_, mass) in &self.0.0 {
            above = [above[0] + mass[0] / self.1, above[1] + mass[1] / self.1];
            sweep.pass(above);
        }
    }
}

/// Platt's logistic fit to rows of (is positive, score, weight), which hold both classes.
///
/// The labels are softened by each class's number of rows, so separated scores get a finite slope.
pub(crate) fn calibrate(rows: &[(bool, f64, f64)]) -> Calibration {
    calibrate_within(rows, FARTHEST)
}

/// The same for scores that may be further from 0 than log-odds are.
pub(crate) fn calibrate_within(rows: &[(bool, f64, f64)], farthest: f64) -> Calibration {
    let (mut count, mut mass) = ([0.0; 2], [0.0; 2]);
    for &(positive, _, weight) in rows {
        count[usize::from(positive)] += 1.0;
        mass[usize::from(positive)] += weight;
    }
    // One row's worth of the rarer class's weight is mislabelled, in each class.
    let slip = f64::min(mass[0] / (count[0] + 2.0), mass[1] / (count[1] + 2.0));
    let (label, Bands(bands)) =
        ([slip / mass[0], 1.0 - slip / mass[1]], Bands::within(rows, farthest));
    let soft = |&(_, [a, b]): &(f64, Mass<f64>)| {
        ((label[0] * a + label[1] * b) / (a + b), (a + b) / (mass[0] + mass[1]))
    };
    let (labels, weights): &(Vec<_>, Vec<_>) = &bands.iter().map(soft).unzip();
    let (mean, spread) = moments(bands.iter().map(|band| band.0).zip(weights.iter().copied()));
    let spread = if spread > 1e-9 { spread } else { 1.0 };

    let inputs = Array2::from_shape_fn((1, bands.len()), |(_, at)| (bands[at].0 - mean) / spread);
    let (inputs, floor) = (inputs.view(), MIN_SLOPE);
    let line = Regression { inputs, labels, weights, offsets: &[], ridges: &[1e-12], floor };
    let (offset, slope) =
        line.fit(1.0, &Workers::SERIAL, &Control::default()).expect("nothing cancels it");
    Calibration { offset: offset - slope[0] * mean / spread, slope: slope[0] / spread }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logistic::probability;
    use crate::metric::{Ranking, Target};
    use crate::workers::Workers;

    #[test]
    fn bands_recover_the_line_and_the_metric() {
        let row = |at: i32| {
            let score = f64::from(at / 2) / 500.0 - 2.0;
            let chance = probability(1.5 * score - 1.0);
            (at % 2 == 1, score, if at % 2 == 1 { chance } else { 1.0 - chance })
        };
        let rows = Vec::from_iter((0..4_000).map(row));
        let Calibration { offset, slope } = calibrate(&rows);
        assert!((offset + 1.0).abs() < 0.01 && (slope - 1.5).abs() < 0.01, "{offset} {slope}");
        let auc = Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };
        let exact = Target::Auc.value(&Ranking::weighted(rows.clone(), &Workers::SERIAL));
        assert!((Bands::new(&rows).value(auc) - exact).abs() < 1e-5);
    }
}
