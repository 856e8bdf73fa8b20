//! Ridge logistic regression by conjugate gradients, for up to eight splits at once: one in each lane.
//!
//! Each step moves every feature, so a few suffice however many there are. It stops when two steps in a
//! row gain little on the rows that the splits hold out.

use super::design::Design;
use crate::defaults::LEAST_GAIN;
use crate::error::Result;
use crate::kernels::kernel;
use crate::kernels::lanes::{Lanes, Number};
use crate::workers::Control;

/// In root-mean-square log-odds: a longer Newton step overshoots.
const LONGEST_STEP: f32 = 1.5;
const NEWTON_STEPS: usize = 3;
const MAX_STEPS: usize = 30;

/// One row, as each lane's split sees it.
pub(super) struct LaneRow {
    pub label: f32,
    /// Its weight in the lanes that train on it, and in those that hold it out. Elsewhere 0.
    pub training: Lanes,
    pub held_out: Lanes,
}

pub(super) struct Descended {
    /// What to add to the log-odds of the base rate.
    pub coefficients: Vec<Lanes>,
    pub steps: usize,
}

/// Takes the given number of `steps`, or else as many as help the rows that are held out. `None` if
/// that is none. `base` is the log-odds of the base rate.
pub(super) fn fit(
    design: &Design,
    rows: &[LaneRow],
    base: f64,
    steps: Option<usize>,
    control: &Control,
) -> Result<Option<Descended>> {
    let zero = Lanes::default();
    let (variances, ridges) = (design.variances(), design.ridges());
    let dot = |a: &[Lanes], b: &[Lanes]| a.iter().zip(b).fold(zero, |sum, (&a, &b)| sum + a * b);
    let penalised = |of: &[Lanes]| {
        Vec::from_iter(of.iter().zip(&ridges).map(|(&value, &ridge)| value * Lanes::splat(ridge)))
    };
    let mut coefficients = vec![zero; variances.len()];
    let mut direction = coefficients.clone();
    let mut last_gradient = coefficients.clone();
    let mut last_size = Lanes::splat(f32::INFINITY);
    let mut scores = vec![Lanes::of(base); rows.len()];
    let mut residuals = vec![zero; rows.len()];
    let (mut best, mut least_error, mut idle_steps) = (None, f32::INFINITY, 0);

    for step in 0..MAX_STEPS {
        control.check()?;
        if steps == Some(step) {
            return Ok(Some(Descended { coefficients, steps: step }));
        }
        let (hessian, error) = evaluate(rows, &scores, &mut residuals);
        idle_steps =
            if error < least_error * (1.0 - LEAST_GAIN as f32) { 0 } else { idle_steps + 1 };
        if error < least_error {
            least_error = error;
            best =
                (step > 0).then(|| Descended { coefficients: coefficients.clone(), steps: step });
        }
        if idle_steps == 2 && steps.is_none() {
            break;
        }

        // Each coefficient's gradient, and the Newton step that it would take alone.
        let penalty = penalised(&coefficients);
        let mut gradient = design.gradient(&residuals);
        gradient.iter_mut().zip(&penalty).for_each(|(it, &penalty)| *it = *it - penalty);
        let alone = Vec::from_iter((0..gradient.len()).map(|at| {
            gradient[at] / (hessian * Lanes::splat(variances[at]) + Lanes::splat(ridges[at]))
        }));

        // Polak and Ribière's direction.
        let size = dot(&gradient, &alone);
        let momentum = (size - dot(&last_gradient, &alone)) / last_size;
        let momentum = momentum.larger(zero).smaller(Lanes::splat(2.0));
        direction.iter_mut().zip(alone).for_each(|(way, alone)| *way = alone + momentum * *way);
        (last_size, last_gradient) = (size, gradient);

        let along = dot(&penalty, &direction);
        let length = dot(&penalised(&direction), &direction);
        let share = line_search(rows, &mut scores, &design.scores(&direction), along, length);
        coefficients.iter_mut().zip(&direction).for_each(|(it, &way)| *it = *it + share * way);
    }
    Ok(best)
}

/// The logistic function to a part in a thousand, from arithmetic that is the same on every CPU.
#[inline(always)]
fn chance(log_odds: Lanes) -> Lanes {
    let [one, half, least, most] = [1.0, 0.5, -16.0, 16.0].map(Lanes::splat);
    let small = log_odds.larger(least).smaller(most) * Lanes::splat(-1.0 / 64.0);
    let mut odds_against = one + small * (one + small * half);
    for _ in 0..6 {
        odds_against = odds_against * odds_against;
    }
    one / (one + odds_against)
}

kernel! {
    /// Fills `residuals`. Returns the sum of the Hessians, and the squared error of the held-out rows.
    fn evaluate(rows: &[LaneRow], scores: &[Lanes], residuals: &mut [Lanes]) -> (Lanes, f32) {
        let [mut error, mut hessian, one] = [0.0, 1e-6, 1.0].map(Lanes::splat);
        for ((row, &score), residual) in rows.iter().zip(scores).zip(residuals) {
            let chance = chance(score);
            let miss = Lanes::splat(row.label) - chance;
            *residual = row.training * miss;
            hessian = hessian + row.training * chance * (one - chance);
            error = error + row.held_out * miss * miss;
        }
        (hessian, error.0.iter().sum())
    }
}

kernel! {
    /// Adds to `scores` the best share of `moves`, and returns it. The ridge's gradient is
    /// `along + share · length`.
    fn line_search(rows: &[LaneRow], scores: &mut [Lanes], moves: &[Lanes], along: Lanes, length: Lanes) -> Lanes {
        let [zero, one, tiny] = [0.0, 1.0, 1e-20].map(Lanes::splat);
        let (squares, mut share) = (moves.iter().fold(tiny, |sum, &by| sum + by * by), zero);
        let longest = Lanes(squares.0.map(|sum| LONGEST_STEP / (sum / moves.len() as f32).sqrt()));
        for _ in 0..NEWTON_STEPS {
            let (mut gradient, mut hessian) = (zero - along - share * length, length + tiny);
            for ((row, &score), &by) in rows.iter().zip(&*scores).zip(moves) {
                let (chance, lever) = (chance(score + share * by), row.training * by);
                gradient = gradient + lever * (Lanes::splat(row.label) - chance);
                hessian = hessian + lever * by * chance * (one - chance);
            }
            share = (share + (gradient / hessian).smaller(longest)).larger(share * Lanes::splat(0.25));
        }
        scores.iter_mut().zip(moves).for_each(|(score, &by)| *score = *score + share * by);
        share
    }
}
