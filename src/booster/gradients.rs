//! The gradients of the margin loss, which depend only on a row's class and score.
//!
//! The loss counts the pairs of a positive and a negative that miss the margin. Smoothed by a logistic
//! function, it gives a row the share of its pairs that miss as its gradient, and the share that lie at
//! the margin as its Hessian. That also puts the scores on the scale of log-odds.

use super::BoosterParams;
use super::scores::Scores;
use crate::data::Mass;
use crate::defaults::scores::{BANDS, POINTS, POINTS_PER_BAND};
use crate::defaults::{is_on, tree::NOISE_RIDGE};
use crate::kernels::kernel;
use crate::logistic::dot;
use crate::tree::{GradientPair, ScoreScale};

/// Scores are pooled into bands, counted from the highest, so that each pair of bands is met once.
pub(super) struct Gradients {
    points_per_band: usize,
    /// It means nothing for a row that is only scored.
    pub band_of_row: Vec<u8>,
    /// By class and band, for a row of weight 1.
    pub of_band: [[GradientPair; 256]; 2],
    /// By class and band: the share of a row's pairs that miss the margin.
    pub misses: [Vec<f32>; 2],
    /// The mean of that, which is the same in both classes.
    pub mean_miss: f64,
    /// The share of the population that a weight of 1 is, by class.
    pub class_scale: Mass<f32>,
}

impl Gradients {
    /// `margin` is in points.
    pub fn new(scores: &Scores, params: &BoosterParams, margin: f64) -> Self {
        let objective = &params.loss.objective;
        let points_per_band = scores.range().div_ceil(BANDS).max(POINTS_PER_BAND);
        let share_of_class = [0, 1].map(|class| scores.class_scale[class] / objective.prior[class]);
        let [mut negatives, mut positives] = [0, 1].map(|class| {
            let bands = scores.histogram.masses.chunks(points_per_band);
            let weights = bands.map(|band| band.iter().map(|mass| mass[class]).sum::<i64>());
            Vec::from_iter(weights.map(|weight| weight as f64 * share_of_class[class]))
        });
        let n_bands = negatives.len();

        // A metric of the top of the list counts a pair for more if its negative scores high.
        let emphasis = objective.emphasis(&negatives);
        negatives.iter_mut().zip(&emphasis).for_each(|(share, emphasis)| *share *= emphasis);
        positives.reverse();

        let pairs = PairLoss::new(n_bands, points_per_band as f64 / POINTS, margin / POINTS);
        let of_negative = |band: usize| pairs.against(&positives, band) * emphasis[band] as f32;
        let of_positive = |band: usize| pairs.against(&negatives, n_bands - 1 - band);
        let unsigned: [Vec<GradientPair>; 2] =
            [(0..n_bands).map(of_negative).collect(), (0..n_bands).map(of_positive).collect()];

        let misses = unsigned.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| it.gradient)));
        let of_positives = misses[1].iter().zip(positives.iter().rev());
        let mean_miss = of_positives.map(|(&miss, share)| f64::from(miss) * share).sum();

        let mut of_band = [[GradientPair::ZERO; 256]; 2];
        for (class, direction) in [(0, -1.0), (1, 1.0)] {
            let scale = (params.effective_rows * share_of_class[class]) as f32;
            for (to, &pair) in of_band[class].iter_mut().zip(&unsigned[class]) {
                *to = GradientPair { gradient: direction * pair.gradient, ..pair } * scale;
            }
        }
        Self {
            points_per_band,
            band_of_row: bands(&scores.points, scores.histogram.top, points_per_band),
            of_band,
            misses,
            mean_miss,
            class_scale: scores.class_scale.map(|it| it as f32),
        }
    }

    /// What to add to the ridge. It is a share of all the Hessian, so it holds small leaves back on a
    /// large or a noisy table, and fades as a clean one is learned.
    pub fn ridge_for_noise(&self, effective_rows: f64) -> f32 {
        if is_on("noise ridge") {
            (NOISE_RIDGE * effective_rows * self.mean_miss) as f32
        } else {
            0.0
        }
    }

    /// `unit` is that of `margin` and `max_shift`, in points.
    pub fn scale(&self, unit: f64) -> ScoreScale {
        ScoreScale {
            n_bands: self.misses[0].len(),
            band_width: (self.points_per_band as f64 / POINTS) as f32,
            unit: unit / self.points_per_band as f64,
        }
    }
}

/// The derivatives of one pair's loss, by the positive's lead in bands, from the least lead.
struct PairLoss {
    first: Vec<f64>,
    second: Vec<f64>,
}

impl PairLoss {
    /// `band_width` and `margin` are in log-odds.
    fn new(n_bands: usize, band_width: f64, margin: f64) -> Self {
        let least_odds = libm::exp((1.0 - n_bands as f64) * band_width - margin);
        let ratio = libm::exp(band_width);
        let odds = std::iter::successors(Some(least_odds), |odds| Some(odds * ratio));
        let first = Vec::from_iter(odds.take(2 * n_bands - 1).map(|odds| 1.0 / (1.0 + odds)));
        let second = first.iter().map(|miss| miss * (1.0 - miss)).collect();
        Self { first, second }
    }

    /// Their means over the other class, whose `shares` are in the order of a growing lead.
    fn against(&self, shares: &[f64], least_lead: usize) -> GradientPair {
        let mean = |by_lead: &[f64]| dot(shares, &by_lead[least_lead..][..shares.len()]) as f32;
        GradientPair { gradient: mean(&self.first), hessian: mean(&self.second) }
    }
}

kernel! {
    fn bands(points: &[i32], top: i32, points_per_band: usize) -> Vec<u8> {
        // Floats divide exactly here, since scores span less than 2^16 points.
        let per_point = 1.0 / points_per_band as f32;
        let mut bands = vec![0; points.len()];
        for (band, &points) in bands.iter_mut().zip(points) {
            let depth = ((top - points) as f32 + 0.5) * per_point - 0.5;
            // Adding 1.5 × 2^23 rounds to a whole number, and leaves it in the last bits.
            *band = (depth + 12_582_912.0).to_bits() as u8;
        }
        bands
    }
}
