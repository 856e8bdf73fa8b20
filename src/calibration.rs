//! Platt scaling: the rising line from a model's scores to log-odds.

use ndarray::{Array2, ArrayView1, Axis};

use crate::data::Mass;
use crate::defaults::scores::FARTHEST;
use crate::error::{Result, ensure};
use crate::logistic::{Regression, intercept, log_odds, moments, probability};
use crate::metric::{Objective, Sweep, TiedScores};
use crate::rows::ScoredRow;
use crate::workers::{Control, Workers};

/// So many bands of score lose nothing that a line or a metric could tell.
const BANDS: usize = 1_024;
/// Log-odds per standard deviation of the scores, at least. The ranking must survive.
const MIN_SLOPE: f64 = 1e-3;
/// The least by which later rows may multiply the log-odds, for the same reason.
const MIN_LATER_SLOPE: f64 = 1e-3;

/// `offset + slope · score` is the log-odds of a positive. The slope is finite and positive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calibration {
    pub offset: f64,
    pub slope: f64,
}

impl Calibration {
    pub const IDENTITY: Self = Self { offset: 0.0, slope: 1.0 };

    /// From rows that hold both classes, with scores on about the scale of log-odds.
    pub fn fit(rows: &[ScoredRow]) -> Self {
        Self::fit_within(rows, FARTHEST)
    }

    /// The same for scores on any scale. Those beyond `farthest` count as that far.
    pub fn fit_within(rows: &[ScoredRow], farthest: f64) -> Self {
        let (mut count, mut mass) = ([0.0; 2], [0.0; 2]);
        for row in rows {
            count[row.class()] += 1.0;
            mass[row.class()] += row.weight;
        }
        // As Platt did, take one row of each class to be mislabelled, so that separated scores get a
        // finite slope. It has the weight of the lighter class's rows.
        let slip = f64::min(mass[0] / (count[0] + 2.0), mass[1] / (count[1] + 2.0));
        let soft_label = [slip / mass[0], 1.0 - slip / mass[1]];

        let PooledScores(bands) = PooledScores::within(rows, farthest);
        let label = |band: &PooledBand| {
            (soft_label[0] * band.mass[0] + soft_label[1] * band.mass[1]) / band.weight()
        };
        let labels = Vec::from_iter(bands.iter().map(label));
        let weights = Vec::from_iter(bands.iter().map(|band| band.weight() / (mass[0] + mass[1])));
        let (mean, spread) = moments(bands.iter().map(|it| it.score).zip(weights.iter().copied()));
        let spread = if spread > 1e-9 { spread } else { 1.0 };
        let standardised = |(_, at): (usize, usize)| (bands[at].score - mean) / spread;

        let inputs = Array2::from_shape_fn((1, bands.len()), standardised);
        let regression = Regression {
            inputs: inputs.view(),
            labels: &labels,
            weights: &weights,
            offsets: &[],
            ridges: &[1e-12],
            floor: MIN_SLOPE,
        };
        let (offset, slope) =
            regression.fit(1.0, &Workers::SERIAL, &Control::default()).expect("nothing cancels it");
        Self { offset: offset - slope[0] * mean / spread, slope: slope[0] / spread }
    }

    /// The line of this slope whose probabilities add up to the rows' events.
    pub fn with_slope(slope: f64, rows: &[ScoredRow]) -> Self {
        let PooledScores(bands) = PooledScores::new(rows);
        let halves =
            bands.iter().flat_map(|band| ScoredRow::of_each_class(slope * band.score, band.mass));
        Self { offset: intercept(halves), slope }
    }

    pub fn at(self, score: f64) -> f64 {
        self.offset + self.slope * score
    }

    /// This line, applied to what the `first` gives.
    pub fn after(self, first: Self) -> Self {
        Self { offset: self.at(first.offset), slope: self.slope * first.slope }
    }
}

/// Rows that a calibrated model has scored, to calibrate it again. They may be few, so the slope is
/// drawn towards 1. None is pooled, so the probabilities add up to the events exactly.
pub(crate) struct LaterRows<'a> {
    pub log_odds: ArrayView1<'a, f64>,
    /// From 0 to 1, and not all at one end.
    pub labels: &'a [f64],
    /// They count rows.
    pub weights: &'a [f64],
}

impl LaterRows<'_> {
    fn mean(&self, values: ArrayView1<f64>) -> f64 {
        let sum: f64 = values.iter().zip(self.weights).map(|(value, weight)| value * weight).sum();
        sum / self.weights.iter().sum::<f64>()
    }

    /// The log-odds of their mean label.
    pub fn prior(&self) -> f64 {
        log_odds(self.mean(self.labels.into()))
    }

    /// The line that fits them best. Its slope is 1 unless it `fits_slope`.
    pub fn calibration(&self, fits_slope: bool, control: &Control) -> Result<Calibration> {
        let start = self.prior() - self.mean(self.log_odds);
        let offsets = Vec::from_iter(self.log_odds.iter().map(|score| score + start));
        let inputs = self.log_odds.insert_axis(Axis(0));
        // The coefficient is the slope less 1. Its ridge keeps it finite on a few separated rows.
        let regression = Regression {
            inputs: inputs.slice_axis(Axis(0), (0..usize::from(fits_slope)).into()),
            labels: self.labels,
            weights: self.weights,
            offsets: &offsets,
            ridges: if fits_slope { &[1.0] } else { &[] },
            floor: MIN_LATER_SLOPE - 1.0,
        };
        let (shift, change) = regression.fit(0.0, &Workers::SERIAL, control)?;
        let line = Calibration { offset: start + shift, slope: 1.0 + change.sum() };
        ensure!(
            line.slope > 2.0 * MIN_LATER_SLOPE,
            "the model's scores do not rank the events above the non-events in these rows, so the \
             model cannot be calibrated on them without reversing or losing its ranking. Check the \
             labels. If they are right, fit the model again, or calibrate with event_rate instead \
             of y."
        );
        // One more Newton step, so that the probabilities add up to the events in every digit.
        let chances = self.log_odds.mapv(|score| probability(line.at(score)));
        let gradient = self.mean(self.labels.into()) - self.mean(chances.view());
        let hessian = self.mean(chances.mapv(|p| p * (1.0 - p)).view()).max(1e-12);
        Ok(Calibration { offset: line.offset + gradient / hessian, ..line })
    }
}

/// Rows pooled by score, from the highest, so that a fit to them or a metric takes next to no time.
pub(crate) struct PooledScores(Vec<PooledBand>);

#[derive(Clone, Copy, Default)]
struct PooledBand {
    /// The mean of its rows'.
    score: f64,
    mass: Mass<f64>,
}

impl PooledBand {
    fn weight(&self) -> f64 {
        self.mass[0] + self.mass[1]
    }
}

impl PooledScores {
    /// Outliers are brought in, so that none decides a fit.
    pub fn new(rows: &[ScoredRow]) -> Self {
        Self::within(rows, FARTHEST)
    }

    fn within(rows: &[ScoredRow], farthest: f64) -> Self {
        let near = |row: &ScoredRow| row.score.clamp(-farthest, farthest);
        let least = rows.iter().map(near).fold(f64::MAX, f64::min);
        let most = rows.iter().map(near).fold(f64::MIN, f64::max);
        let bands_per_unit = BANDS as f64 / (most - least);
        let mut bands = vec![PooledBand::default(); BANDS];
        for row in rows {
            let band = &mut bands[(((most - near(row)) * bands_per_unit) as usize).min(BANDS - 1)];
            band.score += row.weight * near(row);
            band.mass[row.class()] += row.weight;
        }
        bands.retain(|band| band.weight() > 0.0);
        bands.iter_mut().for_each(|band| band.score /= band.weight());
        Self(bands)
    }

    fn total(&self) -> Mass<f64> {
        [0, 1].map(|class| self.0.iter().map(|band| band.mass[class]).sum())
    }

    pub fn value(&self, objective: Objective) -> f64 {
        let [others, events] = self.total();
        let prior = [others, events].map(|mass| mass / (others + events));
        Objective { prior, ..objective }.value(self)
    }
}

impl TiedScores<f64> for &PooledScores {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let whole: f64 = self.total().iter().sum();
        let mut above = [0.0; 2];
        for band in &self.0 {
            above = [above[0] + band.mass[0] / whole, above[1] + band.mass[1] / whole];
            sweep.pass(above);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metric::{Ranking, Target};

    #[test]
    fn pooled_scores_recover_the_line_and_the_metric() {
        let row = |at: i32| {
            let (is_event, score) = (at % 2 == 1, f64::from(at / 2) / 500.0 - 2.0);
            let chance = probability(1.5 * score - 1.0);
            ScoredRow { is_event, score, weight: if is_event { chance } else { 1.0 - chance } }
        };
        let rows = Vec::from_iter((0..4_000).map(row));
        let Calibration { offset, slope } = Calibration::fit(&rows);
        assert!((offset + 1.0).abs() < 0.01 && (slope - 1.5).abs() < 0.01, "{offset} {slope}");
        assert!((Calibration::with_slope(1.5, &rows).offset + 1.0).abs() < 0.01);
        let auc = Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };
        let exact = Target::Auc.value(&Ranking::weighted(rows.iter().copied(), &Workers::SERIAL));
        assert!((PooledScores::new(&rows).value(auc) - exact).abs() < 1e-5);
    }
}
