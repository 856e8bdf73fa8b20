//! Ridge logistic regression by conjugate gradients, for eight folds at once: one in each lane.
//!
//! Each step moves every feature, so a few suffice however many there are. It stops when two steps in a
//! row gain little on the rows that each fold left out.

use super::design::Design;
use crate::defaults::{LEAST_GAIN, effects::RIDGE};
use crate::error::Result;
use crate::kernels::kernel;
use crate::kernels::lanes::{Lanes, Number};
use crate::workers::Control;

/// In root-mean-square log-odds: a longer Newton step overshoots.
const LONGEST_STEP: f32 = 1.5;
const NEWTON_STEPS: usize = 3;
const MAX_STEPS: usize = 30;

pub(super) struct Row {
    pub label: f32,
    pub weight: f32,
    /// 1 in the lanes that train on it, and 0 in its own fold's.
    pub seen: Lanes,
}

/// What to add to the log-odds of the `base` rate. `None` if no step helps the rows that were left out.
pub(super) fn fit(
    design: &Design,
    rows: &[Row],
    base: f64,
    control: &Control,
) -> Result<Option<Vec<Lanes>>> {
    let (zero, ridge, variances) = (Lanes::default(), Lanes::of(RIDGE), design.variances());
    let dot = |a: &[Lanes], b: &[Lanes]| a.iter().zip(b).fold(zero, |sum, (&a, &b)| sum + a * b);
    let [mut now, mut direction, mut last_gradient] = [(); 3].map(|_| vec![zero; variances.len()]);
    let [mut scores, mut residuals] = [Lanes::of(base), zero].map(|it| vec![it; rows.len()]);
    let (mut best, mut least, mut has_failed) = (None, f32::INFINITY, false);
    let mut last_size = Lanes::splat(f32::INFINITY);
    for step in 0..MAX_STEPS {
        control.check()?;
        let (curvature, error) = judge(rows, &scores, &mut residuals);
        let fails = error >= least * (1.0 - LEAST_GAIN as f32);
        if error < least {
            (least, best) = (error, (step > 0).then(|| now.clone()));
        }
        if std::mem::replace(&mut has_failed, fails) && fails {
            break;
        }
        // Each coefficient's gradient, and the move that it would make alone.
        let mut gradient = design.pulls(&residuals);
        gradient.iter_mut().zip(&now).for_each(|(pull, &value)| *pull = *pull - ridge * value);
        let alone = |(&pull, &variance)| pull / (curvature * Lanes::splat(variance) + ridge);
        let alone = Vec::from_iter(gradient.iter().zip(&variances).map(alone));
        let size = dot(&gradient, &alone);
        let momentum = (size - dot(&last_gradient, &alone)) / last_size;
        let momentum = momentum.larger(zero).smaller(Lanes::splat(2.0));
        direction.iter_mut().zip(alone).for_each(|(way, alone)| *way = alone + momentum * *way);
        (last_size, last_gradient) = (size, gradient);

        let [along, length] = [&now, &direction].map(|it| ridge * dot(it, &direction));
        let share = line_search(rows, &mut scores, &design.scores(&direction), along, length);
        now.iter_mut().zip(&direction).for_each(|(value, &way)| *value = *value + share * way);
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
    /// Fills `residuals`. Returns the curvature, and the squared error of the rows left out.
    fn judge(rows: &[Row], scores: &[Lanes], residuals: &mut [Lanes]) -> (Lanes, f32) {
        let [mut error, mut curvature, one] = [0.0, 1e-6, 1.0].map(Lanes::splat);
        for ((row, &score), residual) in rows.iter().zip(scores).zip(residuals) {
            let (chance, weight) = (chance(score), Lanes::splat(row.weight));
            let miss = Lanes::splat(row.label) - chance;
            *residual = weight * row.seen * miss;
            curvature = curvature + weight * row.seen * chance * (one - chance);
            error = error + weight * (one - row.seen) * miss * miss;
        }
        (curvature, error.0.iter().sum())
    }
}

kernel! {
    /// Adds to `scores` the best share of `moves`, and returns it. The ridge's slope is
    /// `along + share · length`.
    fn line_search(rows: &[Row], scores: &mut [Lanes], moves: &[Lanes], along: Lanes, length: Lanes) -> Lanes {
        let [zero, one, tiny] = [0.0, 1.0, 1e-20].map(Lanes::splat);
        let (squares, mut share) = (moves.iter().fold(tiny, |sum, &by| sum + by * by), zero);
        let longest = Lanes(squares.0.map(|sum| LONGEST_STEP / (sum / moves.len() as f32).sqrt()));
        for _ in 0..NEWTON_STEPS {
            let (mut slope, mut bend) = (zero - along - share * length, length + tiny);
            for ((row, &score), &by) in rows.iter().zip(&*scores).zip(moves) {
                let (chance, lever) = (chance(score + share * by), Lanes::splat(row.weight) * row.seen * by);
                slope = slope + lever * (Lanes::splat(row.label) - chance);
                bend = bend + lever * by * chance * (one - chance);
            }
            share = (share + (slope / bend).smaller(longest)).larger(share * Lanes::splat(0.25));
        }
        scores.iter_mut().zip(moves).for_each(|(score, &by)| *score = *score + share * by);
        share
    }
}
