//! Small simulated problems, for the tests of the fit's parts.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::{RngExt, SeedableRng};

use super::Problem;
use crate::data::Dataset;
use crate::logistic::probability;
use crate::metric::Metric;
use crate::params::Booster;
use crate::random::Random;

pub struct Example {
    pub table: Array2<f64>,
    pub log_odds: Array1<f64>,
    pub labels: Array1<bool>,
}

impl Example {
    /// The values are uniform between −1 and 1.
    pub fn new(rows: usize, width: usize, truth: impl Fn(ArrayView1<f64>) -> f64) -> Self {
        let mut random = Random::seed_from_u64(0);
        let table = Array2::from_shape_simple_fn((rows, width), || random.random_range(-1.0..1.0));
        let log_odds = table.map_axis(Axis(1), truth);
        let labels = log_odds.mapv(|it| random.random_bool(probability(it)));
        Self { table, log_odds, labels }
    }

    pub fn pose<T: Send>(&self, work: impl FnOnce(Problem) -> T + Send) -> T {
        let data = Dataset::new(self.table.view(), self.labels.view());
        Problem::pose(&Booster::new(Metric::Auc), &data, |problem| Ok(work(problem))).unwrap()
    }
}
