//! Bins a column again without each fold, to see what its bins say of rows that did not shape them.

use super::characteristic::Characteristic;
use super::classing::Classing;
use super::constraints::Constraints;
use super::sample::Sample;
use super::woe::{added, rate, total};
use crate::data::Mass;
use crate::defaults::card::*;
use crate::defaults::{evidence::CLEAR, rows};
use crate::logistic::log_odds;
use crate::model::card::Trend;
use crate::refit::Gain;

const MONOTONE: [Trend; 2] = [Trend::Rising, Trend::Falling];
const TURNING: [Trend; 2] = [Trend::Peak, Trend::Valley];

/// A column that may get on the card.
pub(super) struct Candidate<'a> {
    pub bins: Characteristic<'a>,
    /// For each fold, each fine bin's evidence as the other folds give it.
    by_fold: Vec<Vec<f64>>,
}

/// The trends that a column may take, unless a turn proves itself.
pub(super) fn plain_trends(constraints: &Constraints) -> &[Trend] {
    match &constraints.trend {
        _ if constraints.n_ordered == 0 => &[Trend::Free],
        Some(trend) => std::slice::from_ref(trend),
        None => &MONOTONE,
    }
}

impl<'a> Candidate<'a> {
    /// `masses` has those of the fine bins in each fold.
    pub fn new(sample: &Sample, constraints: &'a Constraints, masses: &[Vec<Mass<f64>>]) -> Self {
        let without = |fold: Option<usize>| {
            let others = || masses.iter().enumerate().filter(|(at, _)| Some(*at) != fold);
            let of_bin = |bin: usize| others().map(|(_, it)| it[bin]).fold([0.0; 2], added);
            Vec::from_iter((0..masses[0].len()).map(of_bin))
        };
        let (all, fixed) = (without(None), constraints.fixed.as_deref());
        let (whole, plain) = (total(&all), plain_trends(constraints));
        let pieces = (((whole[0] + whole[1]) / rows::FEW) as usize).clamp(PIECES.0, PIECES.1);
        // Bins that an earlier fit found were shaped by the rows too, so the folds search anew.
        let given = fixed.filter(|_| !constraints.is_retained);
        let classing = |fold: usize| {
            let masses = Some(without(Some(fold))).filter(|it| !total(it).contains(&0.0));
            let masses = masses.unwrap_or_else(|| all.clone());
            Classing::new(constraints, masses, pieces.min(FOLD_PIECES), given)
        };
        let folds = Vec::from_iter((0..masses.len()).map(classing));
        let final_classing = Classing::new(constraints, all, pieces, fixed);
        let under = |trends: &[Trend]| Self {
            bins: final_classing.grouped(trends),
            by_fold: folds.iter().map(|it| it.grouped(trends).by_bin(|it| it.evidence)).collect(),
        };
        let candidate = under(plain);
        // A turn that adds less than this on the rows that placed it cannot be clear on others.
        let lead = || folds[0].best(&TURNING).1.likelihood - folds[0].best(plain).1.likelihood;
        if plain != MONOTONE || lead() < CLEAR {
            return candidate;
        }
        let (turning, base) = (under(&TURNING), log_odds(rate(whole)));
        let [before, after] = [&candidate, &turning]
            .map(|it| Vec::from_iter(it.held_out(sample).into_iter().map(|it| base + it)));
        let groups = sample.problem.holdout.groups();
        let gain = Gain::in_log_loss(&sample.rows, groups, &before, &after);
        if gain.is_clear() { turning } else { candidate }
    }

    /// Each row's evidence, from bins and event rates that never saw the row.
    pub fn held_out(&self, sample: &Sample) -> Vec<f64> {
        let bins = sample.bins(self.bins.position()).into_iter().zip(sample.row_folds());
        bins.map(|(bin, fold)| self.by_fold[fold][bin as usize]).collect()
    }

    /// Whether what the other periods say of it holds within the periods, and clearly fails in none.
    pub fn is_stable(&self, sample: &Sample) -> bool {
        // For each period, the sums of 1, the label, the evidence, their product, and its square.
        let mut sums = vec![[0.0; 5]; sample.n_folds];
        let rows = sample.rows.iter().zip(sample.row_folds()).zip(self.held_out(sample));
        for ((&(event, _, weight), period), x) in rows {
            let terms = [1.0, f64::from(event), x, f64::from(event) * x, x * x];
            sums[period].iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let of_period = |&[rows, y, x, xy, xx]: &[f64; 5]| {
            let variance = y / rows * (1.0 - y / rows) * (xx - x * x / rows);
            (variance > 1e-9).then(|| [xy - x * y / rows, variance])
        };
        let periods = Vec::from_iter(sums.iter().filter_map(of_period));
        let gain = |[mean, variance]: [f64; 2]| Gain { mean, standard_error: variance.sqrt() };
        total(&periods)[0] > 0.0 && !periods.into_iter().any(|it| gain(it).is_clear_loss())
    }
}
