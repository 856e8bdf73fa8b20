//! How much each feature moves the score, from the model alone.

use std::cell::LazyCell;

use ndarray::Array1;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::credit;
use crate::binning::Binning;
use crate::model::Model;
use crate::model::curve::Curve;
use crate::model::derived::Derived;
use crate::model::shapley::ROWS;
use crate::random::Random;

/// Importances are means over this many blocks of drawn rows.
const BLOCKS: usize = 64;

/// A column that the model computes from its input columns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DerivedFeature {
    /// The name of the derived column, such as `debt / income`.
    pub name: String,
    /// The positions of the input columns that it is computed from.
    pub inputs: Vec<usize>,
    /// Its importance, as a share of the mean absolute Shapley contribution.
    /// [`Model::feature_importances`] divides this share equally among the inputs.
    pub worth: f64,
}

impl Model {
    /// The model's derived columns. [`Model::step_table`] numbers them in this order, after the
    /// input columns.
    pub fn derived_features(&self) -> Vec<DerivedFeature> {
        let (parts, shares) = (&self.parts, LazyCell::new(|| self.shares_of_contribution()));
        let describe = |(at, derived): (usize, &Derived)| DerivedFeature {
            name: parts.name(at),
            inputs: derived.inputs.clone(),
            worth: shares[at],
        };
        (parts.n_inputs()..).zip(&parts.derived).map(describe).collect()
    }

    /// Each feature's importance: its share of the mean absolute Shapley contribution. The
    /// importances sum to 1, or are all 0.
    ///
    /// The mean is taken over a fixed set of 4,096 simulated rows, in which each feature follows
    /// its training distribution independently of the others. The importance of a derived column is
    /// divided equally among its inputs.
    pub fn feature_importances(&self) -> Array1<f64> {
        let mut inputs = vec![0.0; self.parts.n_inputs()];
        let shares = self.shares_of_contribution().into_iter().enumerate();
        shares.for_each(|(feature, share)| credit(&self.parts, &mut inputs, feature, share));
        inputs.into()
    }

    /// Those of the inputs on their own, and then of the derived columns.
    fn shares_of_contribution(&self) -> Array1<f64> {
        let parts = &self.parts;
        let explainer = self.explainer();
        let columns = &explainer.columns;
        let running_shares = |&feature: &usize| {
            let mut shares = parts.features[feature].shares.clone();
            (1..shares.len()).for_each(|bin| shares[bin] += shares[bin - 1]);
            shares
        };
        let running_shares: Vec<_> = columns.iter().map(running_shares).collect();
        let mut random = Random::seed_from_u64(0);
        let mut bins = vec![[0; ROWS]; columns.len()];
        let mut contributions = vec![[0.0; ROWS]; columns.len()];
        let mut totals = Array1::zeros(parts.features.len());
        for block in 0..BLOCKS {
            // A Latin hypercube: over all the blocks, each feature takes each quantile once.
            for (bins, shares) in bins.iter_mut().zip(&running_shares) {
                *bins = std::array::from_fn(|row| {
                    let quantile = ((row * BLOCKS + block) as f64 + 0.5) / (ROWS * BLOCKS) as f64;
                    shares.partition_point(|&share| share < quantile) as u32
                });
                bins.shuffle(&mut random);
            }
            explainer.fill(&mut contributions, &bins);
            for curve in &parts.curves {
                let column = columns.partition_point(|&used| used < curve.feature);
                let binning = &parts.features[curve.feature].binning;
                for (contribution, &bin) in contributions[column].iter_mut().zip(&bins[column]) {
                    *contribution += typical_height(curve, binning, bin as usize) - curve.mean;
                }
            }
            for (&feature, lane) in columns.iter().zip(&contributions) {
                totals[feature] += lane.iter().map(|value| value.abs()).sum::<f64>();
            }
        }
        let total: f64 = totals.sum();
        if total > 0.0 { totals / total } else { totals }
    }
}

/// The curve in the middle of a bin. The outer bins end at the outer knots.
pub(crate) fn typical_height(curve: &Curve, binning: &Binning, bin: usize) -> f64 {
    let (first, last) = (curve.knots[0].0, curve.knots[curve.knots.len() - 1].0);
    let value = match binning {
        Binning::Numeric { cuts, .. } if bin <= cuts.len() => {
            let low = bin.checked_sub(1).map_or(first, |below| cuts[below]);
            Some(low.midpoint(*cuts.get(bin).unwrap_or(&last)))
        }
        Binning::Numeric { cuts, special, .. } => special.get(bin - cuts.len() - 1).copied(),
        Binning::Coded { levels } => levels.get(bin).copied(),
        Binning::Text { .. } | Binning::Ordered { .. } => None,
    };
    curve.at(value.unwrap_or(f64::NAN))
}
