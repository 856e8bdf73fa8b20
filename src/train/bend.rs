//! How far the true log-odds bend away from a straight line of the scores.

use ndarray::Array2;

use super::calibrate::{Band, bands};
use crate::defaults::bend::*;
use crate::logistic::{Regression, probability, softplus};
use crate::metric::Scored;
use crate::workers::{Control, Workers};

/// A rising, piecewise-linear function of log-odds.
pub(super) struct Bend {
    constant: f64,
    /// From minus infinity to infinity.
    knots: Vec<f64>,
    /// Between each two knots, what is added to a slope of 1.
    slopes: Vec<f64>,
}

impl Bend {
    /// From unseen rows and their log-odds by the line, if they clearly show a bend.
    pub fn find(rows: &Scored) -> Option<Self> {
        let (bands, worth_per_weight) = worths(rows);
        let (offsets, worths): (Vec<f64>, Vec<[f64; 2]>) = bands.iter().copied().unzip();
        let weights = Vec::from_iter(worths.iter().map(|worth| worth[0] + worth[1]));
        let labels = Vec::from_iter(worths.iter().map(|worth| worth[1] / (worth[0] + worth[1])));
        let constant = libm::log(worth_per_weight[0] / worth_per_weight[1]);
        let variance = |(log_odds, rows): (&f64, &f64)| {
            let chance = probability(log_odds - constant);
            rows * chance * (1.0 - chance)
        };
        if offsets.iter().zip(&weights).map(variance).sum::<f64>() < LEAST_INFORMATION {
            return None;
        }
        let fit = |knots: Vec<f64>| {
            let ramp = |(at, band): (usize, usize)| offsets[band].clamp(knots[at], knots[at + 1]);
            let inputs = Array2::from_shape_fn((knots.len() - 1, bands.len()), ramp);
            let regression = Regression {
                inputs: inputs.view(),
                labels: &labels,
                weights: &weights,
                offsets: &offsets,
                ridges: &vec![SLOPE_SPREAD.powi(-2); knots.len() - 1],
                floor: LEAST_SLOPE - 1.0,
            };
            let (constant, slopes) =
                regression.fit(0.0, &Workers::SERIAL, &Control::default()).ok()?;
            let bend = Self { constant, knots, slopes: slopes.to_vec() };
            let loss = |&(log_odds, worth): &Band| {
                let bent = bend.at(log_odds);
                worth[0] * softplus(bent) + worth[1] * softplus(-bent)
            };
            Some((bands.iter().map(loss).sum::<f64>(), bend))
        };
        let (straight, _) = fit(vec![f64::NEG_INFINITY, f64::INFINITY])?;
        let (bent, bend) = fit(knots(&bands))?;
        (straight - bent > LEAST_EVIDENCE)
            .then_some(Self { constant: constant + bend.constant, ..bend })
    }

    pub fn at(&self, log_odds: f64) -> f64 {
        let ramps = self.knots.windows(2).map(|ends| log_odds.clamp(ends[0], ends[1]));
        let added: f64 = ramps.zip(&self.slopes).map(|(ramp, slope)| ramp * slope).sum();
        self.constant + log_odds + added
    }
}

/// Each class counts as the independent rows that it is worth, whatever it stands for. That only
/// moves the log-odds by a constant, and tells how much evidence there is. Also returns what a
/// weight of 1 is so worth in each class.
fn worths(rows: &Scored) -> (Vec<Band>, [f64; 2]) {
    let (mut sums, mut squares) = ([0.0; 2], [0.0; 2]);
    for &(positive, _, weight) in rows {
        sums[usize::from(positive)] += weight;
        squares[usize::from(positive)] += weight * weight;
    }
    let worth_per_weight = [0, 1].map(|class| sums[class] / squares[class]);
    let worth = |&(positive, log_odds, weight): &(bool, f64, f64)| {
        (
            positive,
            log_odds.clamp(-WIDEST, WIDEST),
            weight * worth_per_weight[usize::from(positive)],
        )
    };
    (bands(rows.iter().map(worth)), worth_per_weight)
}

fn knots(bands: &[Band]) -> Vec<f64> {
    let total = [0, 1].map(|class| bands.iter().map(|band| band.1[class]).sum::<f64>());
    let quantile = |mut share: f64| {
        let reached = bands.iter().find(|(_, worth)| {
            share -= (worth[0] / total[0]).midpoint(worth[1] / total[1]);
            share <= 0.0
        });
        reached.map_or(WIDEST, |band| band.0)
    };
    let inner = KNOTS.into_iter().map(quantile);
    let mut knots =
        Vec::from_iter([f64::NEG_INFINITY].into_iter().chain(inner).chain([f64::INFINITY]));
    knots.dedup();
    knots
}
