//! The logistic regression that weighs the characteristics together.

use ndarray::ArrayView2;

use super::characteristic::Characteristic;
use super::sample::CardSample;
use crate::defaults::card::*;
use crate::error::Result;
use crate::logistic::{Regression, dot, probability, softplus};
use crate::problem::Problem;
use crate::rows::WeightedRow;

/// A regression on held-out evidence, so that a column gets no credit for what it only memorised.
pub(super) struct Fit {
    /// The candidates that are in it.
    pub members: Vec<usize>,
    /// None is negative.
    pub coefficients: Vec<f64>,
    /// Each row's.
    pub log_odds: Vec<f64>,
}

/// Fits coefficients that are at least 0 and are pulled towards `centre`, on top of `log_odds`,
/// which then hold the result.
fn solve(
    sample: &CardSample,
    inputs: &[f64],
    (centre, ridges): (f64, &[f64]),
    log_odds: &mut [f64],
) -> Result<Vec<f64>> {
    let Problem { workers, control, .. } = sample.problem;
    let (labels, weights): (Vec<_>, Vec<_>) =
        sample.rows.iter().map(|row| (f64::from(row.is_event), row.weight)).unzip();
    let add = |log_odds: &mut [f64], factors: &[f64]| {
        for (input, factor) in inputs.chunks(labels.len()).zip(factors) {
            log_odds.iter_mut().zip(input).for_each(|(sum, value)| *sum += factor * value);
        }
    };
    add(log_odds, &vec![centre; ridges.len()]);
    let regression = Regression {
        inputs: ArrayView2::from_shape((ridges.len(), labels.len()), inputs).expect("one for each"),
        labels: &labels,
        weights: &weights,
        offsets: log_odds,
        ridges,
        floor: -centre,
    };
    let (intercept, moves) = regression.fit(0.0, workers, control)?;
    add(log_odds, &moves.to_vec());
    log_odds.iter_mut().for_each(|sum| *sum += intercept);
    Ok(moves.iter().map(|by| centre + by).collect())
}

impl Fit {
    /// `held_out` has every candidate's evidence.
    pub fn new(sample: &CardSample, held_out: &[Vec<f64>], members: Vec<usize>) -> Result<Self> {
        let inputs = Vec::from_iter(members.iter().flat_map(|&at| &held_out[at]).copied());
        let ridges = vec![COEFFICIENT_PRIOR.1; members.len()];
        let base = crate::logistic::log_odds(sample.problem.population.prior()[1]);
        let mut log_odds = vec![base; sample.rows.len()];
        let coefficients = solve(sample, &inputs, (COEFFICIENT_PRIOR.0, &ridges), &mut log_odds)?;
        Ok(Self { members, coefficients, log_odds })
    }

    pub fn loss(&self, sample: &CardSample) -> f64 {
        let rows = sample.rows.iter().zip(&self.log_odds);
        rows.map(|(row, &z)| row.weight * softplus(if row.is_event { -z } else { z })).sum()
    }

    /// For any input, the gradient and the Hessian of the log-likelihood in its coefficient.
    pub fn derivatives(&self, sample: &CardSample) -> impl Fn(&[f64]) -> (f64, f64) + use<> {
        let of_row = |(row, &log_odds): (&WeightedRow, &f64)| {
            let chance = probability(log_odds);
            (row.weight * (f64::from(row.is_event) - chance), row.weight * chance * (1.0 - chance))
        };
        let (residuals, hessians): (Vec<_>, Vec<_>) =
            sample.rows.iter().zip(&self.log_odds).map(of_row).unzip();
        move |input| {
            let mean = dot(input, &hessians) / hessians.iter().sum::<f64>();
            let squares = input.iter().zip(&hessians).map(|(x, by)| by * (x - mean).powi(2));
            (dot(input, &residuals), squares.sum())
        }
    }

    /// Gives the members their values. Where the rows are many, each step from one bin to the next
    /// riskier one then departs from the evidence, since other columns explain some steps more.
    pub fn set_values(
        mut self,
        sample: &CardSample,
        held_out: &[Vec<f64>],
        card: &mut [Characteristic],
    ) -> Result<()> {
        for ((each, &coefficient), &at) in
            card.iter_mut().zip(&self.coefficients).zip(&self.members)
        {
            each.revalue(|group| coefficient * group.evidence);
            if each.constraints.n_ordered > 0 {
                let own = sample.read(each.position(), &each.by_bin(|group| group.value));
                let rows = self.log_odds.iter_mut().zip(own).zip(&held_out[at]);
                rows.for_each(|((sum, own), held_out)| *sum += own - coefficient * held_out);
            }
        }
        for _ in 0..SWEEPS {
            // Levels were grouped by their event rates, so the same rows would confirm any step.
            for each in card.iter_mut().filter(|it| it.constraints.n_ordered > 0) {
                fit_steps(sample, each, &mut self.log_odds)?;
            }
        }
        Ok(())
    }
}

/// Widens or narrows each step from one group to the next riskier one, given the other features.
fn fit_steps(sample: &CardSample, each: &mut Characteristic, log_odds: &mut [f64]) -> Result<()> {
    let (ranked, mut inputs) = (each.ranked(), Vec::new());
    let step = |pair: &[usize]| each.groups[pair[1]].value - each.groups[pair[0]].value;
    let steps = Vec::from_iter(ranked.windows(2).map(step));
    if steps.len() > MAX_STEPS {
        return Ok(());
    }
    for (below, &step) in steps.iter().enumerate() {
        let mut by_bin = vec![0.0; each.masses.len()];
        let bins = ranked[below + 1..].iter().flat_map(|&at| &each.groups[at].bins);
        bins.for_each(|&bin| by_bin[bin] = step);
        let input = sample.read(each.position(), &by_bin);
        log_odds.iter_mut().zip(&input).for_each(|(sum, step)| *sum -= step);
        inputs.extend(input);
    }
    let ridges = Vec::from_iter(steps.iter().map(|step| STEP_PRECISION * step * step));
    let (factors, mean) = (solve(sample, &inputs, (1.0, &ridges), log_odds)?, each.mean());
    for (pair, (step, factor)) in ranked.windows(2).zip(steps.iter().zip(factors)) {
        each.groups[pair[1]].value = each.groups[pair[0]].value + step * factor;
    }
    // The groups of a few rows stay where they were, relative to the mean.
    let drift = each.mean() - mean;
    ranked.iter().for_each(|&at| each.groups[at].value -= drift);
    Ok(())
}
