//! Seeded data and short timings, shared by the Rust benchmarks.

use std::time::Duration;

use criterion::Criterion;
use exactboost::{Metric, TopK};
use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub const METRICS: [(&str, Metric); 3] = [
    ("auc", Metric::Auc),
    ("ks", Metric::Ks),
    ("precision_at_k", Metric::PrecisionAtK(TopK::Positives)),
];

/// Uniform features, of which the first four decide a noisy label, partly by an interaction.
pub fn classification(rows: usize, features: usize) -> (Array2<f64>, Array1<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((rows, features), || random.random_range(-1.0..1.0_f64));
    let labels = x.rows().into_iter().map(|row| {
        let log_odds = 2.0 * row[0] - 2.0 * row[1].abs() + 3.0 * row[2] * row[3] - 1.0;
        random.random_bool(1.0 / (1.0 + (-log_odds).exp()))
    });
    let y = labels.collect();
    (x, y)
}

pub fn short_timings() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
}
