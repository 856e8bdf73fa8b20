//! The crate's one logistic regression: with a ridge, and a floor under each coefficient.
//!
//! Every sum has a fixed order, and `exp` is the same on every CPU.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use crate::error::Result;
use crate::kernels::kernel;
use crate::rows::ScoredRow;
use crate::workers::{Control, Workers};

const NEWTON_STEPS: usize = 50;
const SWEEPS: usize = 2_000;
/// In root-mean-square log-odds: longer Newton steps overshoot, and shorter ones do not matter.
const LONGEST_STEP: f64 = 4.0;
const SHORTEST_STEP: f64 = 1e-4;

/// The Hessian is summed over blocks of rows that stay in the cache.
const ROWS_PER_BLOCK: usize = 256;
const ROWS_PER_TASK: usize = 16 * ROWS_PER_BLOCK;

pub(crate) fn log_odds(share: f64) -> f64 {
    libm::log(share / (1.0 - share))
}

pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// The log loss of a negative with these log-odds.
pub(crate) fn softplus(log_odds: f64) -> f64 {
    log_odds.max(0.0) + libm::log1p(libm::exp(-log_odds.abs()))
}

/// The mean and standard deviation of (value, weight).
pub(crate) fn moments(values: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let total: f64 = values.clone().map(|(_, weight)| weight).sum();
    let mean = values.clone().map(|(value, weight)| value * weight).sum::<f64>() / total;
    let squares: f64 = values.map(|(value, weight)| (value - mean).powi(2) * weight).sum();
    (mean, (squares / total).sqrt())
}

/// The constant with which rows whose scores are log-odds give their labels' own mean.
pub(crate) fn intercept(rows: impl Iterator<Item = ScoredRow>) -> f64 {
    let (labels, offsets, weights): (Vec<_>, Vec<_>, Vec<_>) =
        rows.map(|row| (f64::from(row.is_event), row.score, row.weight)).collect();
    let inputs = ArrayView2::from_shape((0, labels.len()), &[]).expect("it has no cells");
    let (labels, offsets, weights) = (&labels, &offsets, &weights);
    let regression = Regression { inputs, labels, weights, offsets, ridges: &[], floor: 0.0 };
    regression.fit(0.0, &Workers::SERIAL, &Control::default()).expect("nothing cancels it").0
}

pub(crate) struct Regression<'a> {
    /// A contiguous row for each coefficient, and a column for each label.
    pub inputs: ArrayView2<'a, f64>,
    /// From 0 to 1, and not all at one end.
    pub labels: &'a [f64],
    pub weights: &'a [f64],
    /// What each row's log-odds hold besides, if anything.
    pub offsets: &'a [f64],
    /// The penalty on each coefficient's square, halved.
    pub ridges: &'a [f64],
    pub floor: f64,
}

impl Regression<'_> {
    /// The intercept, which is free, and the coefficients. The search for those begins at `start`.
    pub fn fit(
        &self,
        start: f64,
        workers: &Workers,
        control: &Control,
    ) -> Result<(f64, Array1<f64>)> {
        let Self { inputs, labels, weights, offsets, ridges, floor } = *self;
        let total: f64 = weights.iter().sum();
        let rate = dot(labels, weights) / total;
        let mut coefficients = Array1::from_elem(inputs.nrows(), start);
        let mut scores = self.combined(&coefficients, 0.0);
        let guess = log_odds(rate) - dot(&scores, weights) / total;
        let mut intercept = if offsets.is_empty() { guess } else { 0.0 };
        scores.iter_mut().for_each(|score| *score += intercept);
        scores.iter_mut().zip(offsets).for_each(|(score, offset)| *score += offset);
        let (mut loss, mut chances) = self.evaluate(&scores, &coefficients);
        for _ in 0..NEWTON_STEPS {
            control.check()?;
            let by_row = |term: fn(f64, f64) -> f64| -> Vec<f64> {
                chances
                    .iter()
                    .zip(labels)
                    .zip(weights)
                    .map(|((&p, &y), w)| term(p, y) * w)
                    .collect()
            };
            let (residuals, row_hessians) =
                (by_row(|p, y| y - p), by_row(|p, _| (p * (1.0 - p)).max(1e-9)));
            let (residual, total_hessian) =
                (residuals.iter().sum::<f64>(), row_hessians.iter().sum::<f64>());
            // Centring by the rows' Hessians separates the intercept from the coefficients.
            let centres = Array1::from_shape_fn(ridges.len(), |at| {
                dot(self.input(at), &row_hessians) / total_hessian
            });
            let gradient = Array1::from_shape_fn(ridges.len(), |at| {
                dot(self.input(at), &residuals)
                    - centres[at] * residual
                    - ridges[at] * coefficients[at]
            });
            // A coefficient that presses against the floor sits this step out.
            let free = Vec::from_iter(
                (0..ridges.len()).filter(|&at| coefficients[at] > floor || gradient[at] > 0.0),
            );
            let hessian = self.hessian(&free, &centres, &row_hessians, workers);
            let [gradient, room] =
                [gradient, &coefficients - floor].map(|all| all.select(Axis(0), &free));
            let mut step = Array1::zeros(ridges.len());
            free.iter()
                .zip(constrained_step(&hessian, gradient, &room))
                .for_each(|(&at, by)| step[at] = by);
            let lift = residual / total_hessian - (&step * &centres).iter().sum::<f64>();
            let moves = self.combined(&step, lift);
            let squares: f64 = moves.iter().zip(weights).map(|(by, weight)| by * by * weight).sum();
            let length = (squares / total).sqrt();
            let mut share = (LONGEST_STEP / length).min(1.0);
            while share * length >= SHORTEST_STEP {
                let tried: Vec<f64> =
                    scores.iter().zip(&moves).map(|(z, by)| z + share * by).collect();
                let moved = &coefficients + share * &step;
                let there = self.evaluate(&tried, &moved);
                if there.0 <= loss {
                    (scores, coefficients, (loss, chances)) = (tried, moved, there);
                    intercept += share * lift;
                    break;
                }
                share /= 4.0;
            }
            if share * length < SHORTEST_STEP || length.is_nan() {
                break;
            }
        }
        Ok((intercept, coefficients.mapv(|coefficient| coefficient.max(floor))))
    }

    fn input(&self, at: usize) -> &[f64] {
        let width = self.labels.len();
        &self.inputs.as_slice().expect("the inputs are contiguous")[at * width..][..width]
    }

    fn combined(&self, coefficients: &Array1<f64>, constant: f64) -> Vec<f64> {
        let mut sums = vec![constant; self.labels.len()];
        for (at, &times) in coefficients.iter().enumerate().filter(|(_, times)| **times != 0.0) {
            sums.iter_mut().zip(self.input(at)).for_each(|(sum, input)| *sum += times * input);
        }
        sums
    }

    /// The penalised loss, and each row's probability.
    fn evaluate(&self, scores: &[f64], coefficients: &Array1<f64>) -> (f64, Vec<f64>) {
        let mut loss =
            coefficients.iter().zip(self.ridges).map(|(c, ridge)| ridge * c * c / 2.0).sum();
        let rows = scores.iter().zip(self.labels).zip(self.weights);
        let chances = rows.map(|((&z, label), weight)| {
            let small = libm::exp(-z.abs());
            loss += weight * (z.max(0.0) + libm::log1p(small) - label * z);
            (if z > 0.0 { 1.0 } else { small }) / (1.0 + small)
        });
        let chances = chances.collect();
        (loss, chances)
    }

    fn hessian(
        &self,
        free: &[usize],
        centres: &Array1<f64>,
        row_hessians: &[f64],
        workers: &Workers,
    ) -> Array2<f64> {
        let count = free.len();
        let parts =
            workers.map(row_hessians.chunks(ROWS_PER_TASK).enumerate(), |(task, row_hessians)| {
                let (mut lower, mut block) =
                    (Array2::<f64>::zeros((count, count)), vec![0.0; count * ROWS_PER_BLOCK]);
                for (at, row_hessians) in row_hessians.chunks(ROWS_PER_BLOCK).enumerate() {
                    let (first, rows) =
                        (task * ROWS_PER_TASK + at * ROWS_PER_BLOCK, row_hessians.len());
                    let roots = Vec::from_iter(row_hessians.iter().map(|it| it.sqrt()));
                    for (&input, cells) in free.iter().zip(block.chunks_mut(rows)) {
                        for ((cell, value), root) in
                            cells.iter_mut().zip(&self.input(input)[first..]).zip(&roots)
                        {
                            *cell = (value - centres[input]) * root;
                        }
                    }
                    for (a, b) in (0..count).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                        lower[[a, b]] +=
                            dot(&block[a * rows..][..rows], &block[b * rows..][..rows]);
                    }
                }
                lower
            });
        let ridges = Array1::from_iter(free.iter().map(|&at| self.ridges[at] + f64::MIN_POSITIVE));
        let lower = parts.iter().fold(Array2::from_diag(&ridges), |sum, part| sum + part);
        Array2::from_shape_fn((count, count), |(a, b)| lower[[a.max(b), a.min(b)]])
    }
}

kernel! {
    pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
        let mut sums = [0.0; 16];
        for (a, b) in a.iter().zip(b) {
            (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
        }
        sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
    }
}

/// The Newton step that keeps `from` non-negative, by coordinate descent.
fn constrained_step(
    hessian: &Array2<f64>,
    mut gradient: Array1<f64>,
    from: &Array1<f64>,
) -> Array1<f64> {
    let mut step = Array1::<f64>::zeros(from.len());
    for _ in 0..SWEEPS {
        let mut largest = 0f64;
        for (at, row) in hessian.outer_iter().enumerate() {
            let change = (gradient[at] / row[at]).max(-from[at] - step[at]);
            if change != 0.0 {
                step[at] += change;
                Zip::from(&mut gradient)
                    .and(row)
                    .for_each(|gradient, hessian| *gradient -= change * hessian);
                largest = largest.max(change.abs());
            }
        }
        if largest < 1e-7 {
            break;
        }
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meets_the_conditions_of_an_optimum() {
        let labels = Array1::from_shape_fn(200, |row| f64::from(row % 3 == 0));
        let wave = |(at, row): (usize, usize)| {
            ((row * (at + 2)) as f64).sin() + [0.6, 0.9, -0.5][at] * labels[row] + 2.0
        };
        let inputs = Array2::from_shape_fn((3, 200), wave);
        let weights = Array1::from_shape_fn(200, |row| 1.0 + (row % 7) as f64);
        let ridges = ndarray::array![1.0, 8.0, 3.0];
        let [y, w, r] = [&labels, &weights, &ridges].map(|values| values.as_slice().unwrap());
        let regression = Regression {
            inputs: inputs.view(),
            labels: y,
            weights: w,
            offsets: &[],
            ridges: r,
            floor: 0.1,
        };
        let (intercept, fitted) =
            regression.fit(1.0, &Workers::SERIAL, &Control::default()).unwrap();
        let residuals = (&labels - (fitted.dot(&inputs) + intercept).mapv(probability)) * &weights;
        let gradient = inputs.dot(&residuals) - &ridges * &fitted;
        assert!(fitted[0] > 0.1 && fitted[1] > 0.1 && (fitted[2] - 0.1).abs() < 1e-12, "{fitted}");
        assert!([residuals.sum(), gradient[0], gradient[1]].iter().all(|it| it.abs() < 0.05));
        assert!(gradient[2] < -1.0);
    }
}
