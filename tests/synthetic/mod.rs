//! Small seeded data, and parameters that are quick to fit.

use exactboost::{Booster, Dataset, Metric, Model, TopK};
use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub const METRICS: [Metric; 3] = [Metric::Auc, Metric::Ks, Metric::PrecisionAtK(TopK::Positives)];

pub fn quick(metric: Metric) -> Booster {
    Booster::new(metric).n_estimators(8).n_rounds(40)
}

/// Four features in (−1, 1). The label is whether `risk`, with a little noise, is positive.
pub fn sample(rows: usize, seed: u64, risk: fn(&[f64]) -> f64) -> (Array2<f64>, Array1<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let x = Array2::from_shape_simple_fn((rows, 4), || random.random_range(-1.0..1.0));
    let label = |row: &[f64]| risk(row) + random.random_range(-0.3..0.3) > 0.0;
    let y = x.as_slice().unwrap().chunks(4).map(label).collect();
    (x, y)
}

pub fn linear(row: &[f64]) -> f64 {
    row[0] - 0.5 * row[1] - 0.3
}

pub fn fit(booster: &Booster, x: &Array2<f64>, y: &Array1<bool>) -> Model {
    booster.fit(&Dataset::new(x.view(), y.view())).unwrap()
}

pub fn scores(model: &Model, x: &Array2<f64>) -> Array1<f64> {
    model.decision_function(&x.view().into()).unwrap()
}

pub fn auc(y: &Array1<bool>, scores: &Array1<f64>) -> f64 {
    Metric::Auc.evaluate(y.view(), scores.view(), None).unwrap()
}
