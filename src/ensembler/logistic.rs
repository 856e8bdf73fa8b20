//! Ridge logistic regression with non-negative coefficients: where the blend's search starts.

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

use crate::error::Result;
use crate::workers::Control;

const NEWTON_STEPS: usize = 25;
const SWEEPS: usize = 2_000;
/// Longer Newton steps, in root-mean-square log-odds, overshoot.
const LONGEST_STEP: f64 = 1.5;

/// `inputs` has a row, and `ridges` a penalty, for each coefficient. The intercept is free, and is not returned.
pub(super) fn non_negative_fit(
    inputs: &Array2<f64>,
    ridges: &Array1<f64>,
    labels: ArrayView1<f64>,
    weights: ArrayView1<f64>,
    control: &Control,
) -> Result<Array1<f64>> {
    let mut coefficients = Array1::zeros(inputs.nrows());
    let mut scores = Array1::<f64>::zeros(inputs.ncols());
    for _ in 0..NEWTON_STEPS {
        control.check()?;
        let chances = scores.mapv(|score| 1.0 / (1.0 + (-score).exp()));
        let residuals = (&labels - &chances) * weights;
        let curvatures = chances.mapv(|chance| (chance * (1.0 - chance)).max(1e-9)) * weights;
        // Centring by curvature separates the intercept from the coefficients.
        let centres = inputs.dot(&curvatures) / curvatures.sum();
        let mut centred = inputs - &centres.view().insert_axis(Axis(1));
        let gradient = centred.dot(&residuals) - ridges * &coefficients;
        centred *= &curvatures.mapv(f64::sqrt);
        let hessian = centred.dot(&centred.t()) + Array2::from_diag(ridges);
        let step = constrained_step(&hessian, gradient, &coefficients);
        let moves = step.dot(inputs) + (residuals.sum() / curvatures.sum() - step.dot(&centres));
        let length = (moves.pow2().dot(&weights) / weights.sum()).sqrt();
        let share = (LONGEST_STEP / length).min(1.0);
        coefficients.scaled_add(share, &step);
        scores.scaled_add(share, &moves);
        if length < 1e-4 {
            break;
        }
    }
    Ok(coefficients.mapv(|coefficient| coefficient.max(0.0)))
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
                Zip::from(&mut gradient).and(row).for_each(|slope, bend| *slope -= change * bend);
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
        // Each pattern appears with both labels, so that the free intercept is 0 by symmetry.
        let wave =
            |at: usize, row: usize| ((row / 2 * (at + 2)) as f64).sin() + [0.6, 0.3, -0.5][at];
        let sign = |row: usize| if row.is_multiple_of(2) { 1.0 } else { -1.0 };
        let inputs = Array2::from_shape_fn((3, 200), |(at, row)| sign(row) * wave(at, row));
        let labels = Array1::from_shape_fn(200, |row| sign(row).max(0.0));
        let (weights, ridges) = (Array1::ones(200), ndarray::array![1.0, 8.0, 3.0]);
        let fitted =
            non_negative_fit(&inputs, &ridges, labels.view(), weights.view(), &Control::default())
                .unwrap();
        let residuals = labels - fitted.dot(&inputs).mapv(|score| 1.0 / (1.0 + (-score).exp()));
        let gradient = inputs.dot(&residuals) - ridges * &fitted;
        assert!(fitted[0] > 0.0 && fitted[1] > 0.0 && fitted[2] == 0.0, "{fitted}");
        assert!(gradient[0].abs() < 1e-3 && gradient[1].abs() < 1e-3 && gradient[2] < 0.0);
    }
}
