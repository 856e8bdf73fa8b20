//! Ridge logistic regression by conjugate gradients, for eight folds at once: one in each lane.
//!
//! Each step moves every feature, so a few suffice however many there are. It stops when the rows
//! that each fold left out stop gaining.

use super::shapes::{Shapes, add_heights};
use crate::defaults::effects::*;
use crate::error::Result;
use crate::kernels::kernel;
use crate::kernels::lanes::{Lanes, Number};
use crate::workers::{Control, Workers};

/// The features are shared out in at most this many tasks, of at least this many cells.
const MAX_TASKS: usize = 8;
const CELLS_PER_TASK: usize = 100_000;
/// In root-mean-square log-odds: a longer Newton step overshoots.
const LONGEST_STEP: f64 = 1.5;
const NEWTON_STEPS: usize = 3;

pub(super) struct Row {
    pub label: f32,
    pub weight: f32,
    /// 1 in the lanes that train on it, and 0 in its own fold's.
    pub seen: Lanes,
}

#[derive(Clone)]
pub(super) struct Fit {
    /// For each feature.
    pub coefficients: Vec<Vec<Lanes>>,
    pub intercept: Lanes,
}

/// `None` if no step helps the rows that were left out.
pub(super) fn fit(
    features: &[Shapes],
    rows: &[Row],
    workers: &Workers,
    control: &Control,
) -> Result<Option<Fit>> {
    let cells: usize = features.iter().map(Shapes::n_cells).sum();
    let per_task = features.len().div_ceil((cells / CELLS_PER_TASK).clamp(1, MAX_TASKS));
    let zeros =
        || Vec::from_iter(features.iter().map(|it| vec![Lanes::default(); it.variances().count()]));
    let events: f64 = rows.iter().map(|row| f64::from(row.label * row.weight)).sum();
    let total: f64 = rows.iter().map(|row| f64::from(row.weight)).sum();
    let intercept = Lanes::of(libm::log(events / (total - events)));
    let (mut now, mut best) = (Fit { coefficients: zeros(), intercept }, None);
    let (mut direction, mut last_gradient, mut last_size) =
        (zeros(), zeros(), Lanes::splat(f32::INFINITY));
    let (mut scores, mut residuals) =
        (vec![intercept; rows.len()], vec![Lanes::default(); rows.len()]);
    let (mut least_error, mut failures, mut lift) = (f32::INFINITY, 0, Lanes::default());
    let ridge = Lanes::of(RIDGE);
    for step in 0..MAX_STEPS {
        control.check()?;
        let (pull, curvature, error) = judge(rows, &scores, &mut residuals);
        failures = if error < least_error * (1.0 - LEAST_GAIN) { 0 } else { failures + 1 };
        if error < least_error {
            (least_error, best) = (error, (step > 0).then(|| now.clone()));
        }
        if failures == PATIENCE {
            break;
        }
        // Each coefficient's gradient, and the move that it would make alone.
        let tasks = features.chunks(per_task).zip(now.coefficients.chunks(per_task));
        let proposals = workers.map(tasks, |(features, coefficients)| {
            let propose = |(feature, coefficients): (&Shapes, &Vec<Lanes>)| {
                let pulls = feature.pulls(&residuals, pull).into_iter().zip(coefficients);
                Vec::from_iter(pulls.zip(feature.variances()).map(|((pull, &value), variance)| {
                    let gradient = pull - ridge * value;
                    (gradient, gradient / (curvature * Lanes::splat(variance) + ridge))
                }))
            };
            Vec::from_iter(features.iter().zip(coefficients).flat_map(propose))
        });
        let proposals = || proposals.iter().flatten();
        let (mut size, mut overlap) = (pull * pull / curvature, Lanes::default());
        for (&(gradient, alone), last) in proposals().zip(last_gradient.iter_mut().flatten()) {
            (size, overlap, *last) = (size + gradient * alone, overlap + *last * alone, gradient);
        }
        let momentum =
            ((size - overlap) / last_size).larger(Lanes::default()).smaller(Lanes::splat(2.0));
        (last_size, lift) = (size, pull / curvature + momentum * lift);
        let (mut along, mut length) = (Lanes::default(), Lanes::default());
        let values = now.coefficients.iter().flatten();
        for ((way, &(_, alone)), &value) in
            direction.iter_mut().flatten().zip(proposals()).zip(values)
        {
            *way = alone + momentum * *way;
            (along, length) = (along + *way * value, length + *way * *way);
        }

        let moves = moves(
            features.chunks(per_task).zip(direction.chunks(per_task)),
            lift,
            rows.len(),
            workers,
        );
        let share = line_search(rows, &mut scores, &moves, ridge * along, ridge * length);
        now.intercept = now.intercept + share * lift;
        for (value, &way) in now.coefficients.iter_mut().flatten().zip(direction.iter().flatten()) {
            *value = *value + share * way;
        }
    }
    Ok(best)
}

/// What a direction adds to each row.
fn moves<'a>(
    tasks: impl Iterator<Item = (&'a [Shapes], &'a [Vec<Lanes>])>,
    lift: Lanes,
    n_rows: usize,
    workers: &Workers,
) -> Vec<Lanes> {
    let parts = workers.map(tasks, |(features, direction)| {
        let (mut sums, mut constant) = (vec![Lanes::default(); n_rows], Lanes::default());
        for (feature, direction) in features.iter().zip(direction) {
            let heights = feature.heights(direction);
            add_heights(feature, &heights, &mut sums);
            constant = constant + heights[feature.usual];
        }
        (sums, constant)
    });
    let mut moves = vec![lift; n_rows];
    for (sums, constant) in parts {
        moves.iter_mut().zip(sums).for_each(|(to, sum)| *to = *to + sum + constant);
    }
    moves
}

/// The logistic function to a part in a thousand, from arithmetic that is the same on every CPU.
#[inline(always)]
fn chance(log_odds: Lanes) -> Lanes {
    let (one, limit) = (Lanes::splat(1.0), Lanes::splat(16.0));
    let small =
        log_odds.larger(Lanes::default() - limit).smaller(limit) * Lanes::splat(-1.0 / 64.0);
    let mut odds_against = one + small * (one + small * Lanes::splat(0.5));
    for _ in 0..6 {
        odds_against = odds_against * odds_against;
    }
    one / (one + odds_against)
}

kernel! {
    /// Fills `residuals`. Returns their sum, the curvature, and the squared error of the rows left out.
    fn judge(rows: &[Row], scores: &[Lanes], residuals: &mut [Lanes]) -> (Lanes, Lanes, f32) {
        let ([mut pull, mut error], one) = ([Lanes::default(); 2], Lanes::splat(1.0));
        let mut curvature = Lanes::splat(1e-6);
        for ((row, &score), residual) in rows.iter().zip(scores).zip(residuals) {
            let (chance, weight) = (chance(score), Lanes::splat(row.weight));
            let miss = Lanes::splat(row.label) - chance;
            *residual = weight * row.seen * miss;
            pull = pull + *residual;
            curvature = curvature + weight * row.seen * chance * (one - chance);
            error = error + weight * (one - row.seen) * miss * miss;
        }
        (pull, curvature, error.0.iter().sum())
    }
}

kernel! {
    /// Adds to `scores` the best share of `moves`, and returns it. The ridge's slope is
    /// `along + share · length`.
    fn line_search(rows: &[Row], scores: &mut [Lanes], moves: &[Lanes], along: Lanes, length: Lanes) -> Lanes {
        let (zero, one) = (Lanes::default(), Lanes::splat(1.0));
        let mut squares = Lanes::splat(1e-20);
        for &by in moves {
            squares = squares + by * by;
        }
        let longest = Lanes(squares.0.map(|sum| LONGEST_STEP as f32 / (sum / moves.len() as f32).sqrt()));
        let mut share = zero;
        for _ in 0..NEWTON_STEPS {
            let (mut slope, mut bend) = (zero - along - share * length, length + Lanes::splat(1e-20));
            for ((row, &score), &by) in rows.iter().zip(&*scores).zip(moves) {
                let (chance, lever) = (chance(score + share * by), Lanes::splat(row.weight) * row.seen * by);
                slope = slope + lever * (Lanes::splat(row.label) - chance);
                bend = bend + lever * by * chance * (one - chance);
            }
            share = (share + (slope / bend).smaller(longest)).larger(share * Lanes::splat(0.25));
        }
        for (score, &by) in scores.iter_mut().zip(moves) {
            *score = *score + share * by;
        }
        share
    }
}
