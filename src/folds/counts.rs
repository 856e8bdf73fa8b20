//! Weights that count rows.

use ndarray::Array1;

use crate::data::{Column, Dataset, Population, Table, Values};
use crate::defaults::groups::{SPELLED_CELLS, SPELLED_PER_CLASS};

/// A remainder below this share of the lightest weight is rounding error.
const ROUNDING: f64 = 1e-6;

/// What all the weights are multiples of, and at most 1: counts may have been scaled to shares.
pub(super) fn common_unit(data: &Dataset) -> Option<f64> {
    let weights = data.weights.into_iter().flatten().copied().filter(|&weight| weight > 0.0);
    if weights.clone().all(|weight| weight.fract() == 0.0) {
        return Some(1.0);
    }
    let lightest = weights.clone().fold(f64::MAX, f64::min);
    let divisor = weights.fold(lightest, |mut divisor, mut rest| {
        while rest > lightest * ROUNDING {
            (divisor, rest) = (rest, (divisor - rest * (divisor / rest).round()).abs());
        }
        divisor
    });
    // A unit that is hardly more than that error is an accident of it.
    (divisor > 100.0 * ROUNDING * lightest).then_some(divisor.min(1.0))
}

/// A table in which each row is repeated as often as its weight counts, or as memory allows.
pub(crate) struct SpelledOut {
    rows: Vec<u32>,
    labels: Array1<bool>,
    weights: Array1<f64>,
    init_score: Option<Array1<f64>>,
    time: Option<Array1<f64>>,
}

impl SpelledOut {
    /// `one` is the weight of one observation.
    pub fn new(data: &Dataset, population: &Population, one: f64) -> Self {
        let most = SPELLED_PER_CLASS.min(SPELLED_CELLS / 2.0 / data.table.columns.len() as f64);
        let mut parts = Vec::new();
        for (rows, total) in population.rows.iter().zip(population.total) {
            for &row in rows {
                let weight = population.weights.of(row);
                let count = (weight / one.max(total / most)).round().max(1.0);
                let part = (row, weight / count / population.scale);
                parts.extend(std::iter::repeat_n(part, count as usize));
            }
        }
        parts.sort_by_key(|part| part.0);
        let each = || parts.iter().map(|part| part.0 as usize);
        Self {
            rows: parts.iter().map(|part| part.0).collect(),
            labels: each().map(|row| data.labels[row]).collect(),
            time: data.time.map(|time| each().map(|row| time[row]).collect()),
            weights: parts.iter().map(|part| part.1).collect(),
            init_score: data.table.init_score.map(|scores| each().map(|row| scores[row]).collect()),
        }
    }

    pub fn view<'a>(&'a self, data: &'a Dataset<'a>) -> Dataset<'a> {
        let picked = |column| Column(Values::Picked { column, rows: &self.rows });
        let table = Table {
            columns: data.table.columns.iter().map(picked).collect(),
            names: data.table.names.clone(),
            init_score: self.init_score.as_ref().map(|scores| scores.view()),
            orders: data.table.orders.clone(),
            n_jobs: data.table.n_jobs,
            control: None,
        };
        let groups = |groups: &[u32]| self.rows.iter().map(|&row| groups[row as usize]).collect();
        Dataset {
            table,
            labels: self.labels.view(),
            weights: Some(self.weights.view()),
            time: self.time.as_ref().map(|time| time.view()),
            groups: data.groups.as_deref().map(groups),
            ..*data
        }
    }
}
