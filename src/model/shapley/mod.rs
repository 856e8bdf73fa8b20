//! The Shapley values of a model's rules. They are slow to prepare, so a model keeps them.

mod interactions;

use crate::binning::Feature;
use crate::model::Parts;
use crate::model::rules::{Condition, steps};
use interactions::InteractionRules;

/// Rows explained at a time.
pub(crate) const ROWS: usize = 64;

impl Feature {
    /// The share of the training weight that passes a condition on this feature.
    pub(crate) fn share_of(&self, condition: &Condition) -> f64 {
        condition.each_bin().fold(0.0, |sum, bin| sum + self.shares[bin])
    }
}

/// The contributions of a model's rules, from binned rows.
#[derive(Debug)]
pub(crate) struct Explainer {
    /// The features in use, ascending.
    pub columns: Vec<usize>,
    /// For some columns, what the one-condition rules add in each bin, less its mean.
    steps: Vec<(usize, Vec<f64>)>,
    interactions: InteractionRules,
    pub intercept: f64,
}

impl Explainer {
    pub(super) fn new(parts: &Parts) -> Self {
        let columns = parts.used_features();
        let interactions =
            InteractionRules::new(&parts.rules, &parts.features, &columns, parts.scale);
        let curve_means: f64 = parts.curves.iter().map(|curve| curve.mean).sum();
        let mut intercept = parts.offset + interactions.mean + curve_means;
        let centre = |(feature, sums): (usize, Vec<i32>)| {
            let (values, mean) = centred(&sums, &parts.features[feature], parts.scale);
            intercept += mean;
            (columns.partition_point(|&used| used < feature), values)
        };
        let steps = steps(&parts.rules, &parts.features).into_iter().map(centre).collect();
        Self { columns, steps, interactions, intercept }
    }

    pub fn work_per_row(&self) -> usize {
        self.interactions.work_per_row() + 256 * (1 + self.columns.len())
    }

    /// Overwrites each column's contributions, given each column's bins.
    pub fn fill<const N: usize>(&self, contributions: &mut [[f64; N]], bins: &[[u32; N]]) {
        contributions.fill([0.0; N]);
        for (column, values) in &self.steps {
            contributions[*column] = bins[*column].map(|bin| values[bin as usize]);
        }
        self.interactions.add_to(contributions, bins);
    }
}

/// A step function in log-odds less its training mean, and that mean.
fn centred(sums: &[i32], feature: &Feature, scale: f64) -> (Vec<f64>, f64) {
    let values = sums.iter().map(|&sum| scale * f64::from(sum));
    let mean: f64 = values.clone().zip(&feature.shares).map(|(value, share)| value * share).sum();
    (values.map(|value| value - mean).collect(), mean)
}
