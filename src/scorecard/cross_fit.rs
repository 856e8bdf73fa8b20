//! Bins a column again without each fold, to see what its bins say of rows that did not shape them.

use std::collections::HashMap;

use super::characteristic::{BinGroup, Characteristic};
use super::classing::Classing;
use super::constraints::Constraints;
use super::sample::CardSample;
use super::woe::{rate, sum_of_parts, total};
use crate::data::Mass;
use crate::defaults::card::*;
use crate::defaults::{evidence::CLEAR, rows};
use crate::evidence::Gain;
use crate::logistic::log_odds;
use crate::model::card::Trend;

const MONOTONE: [Trend; 2] = [Trend::Rising, Trend::Falling];
pub(super) const TURNING: [Trend; 2] = [Trend::Peak, Trend::Valley];

/// A column that may get on the card.
pub(super) struct CardCandidate<'a> {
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

impl<'a> CardCandidate<'a> {
    /// `masses` has those of the fine bins in each fold.
    pub fn new(
        sample: &CardSample,
        constraints: &'a Constraints,
        masses: &[Vec<Mass<f64>>],
    ) -> Self {
        let without = |fold: Option<usize>| sum_of_parts(masses, |at| Some(at) != fold);
        let (all, fixed) = (without(None), constraints.fixed.as_deref());
        let (whole, plain) = (total(&all), plain_trends(constraints));
        let classing = |fold: usize| {
            let masses = Some(without(Some(fold))).filter(|it| !total(it).contains(&0.0));
            classing_of_part(constraints, masses.unwrap_or_else(|| all.clone()), whole)
        };
        let folds = Vec::from_iter((0..masses.len()).map(classing));
        let final_classing = Classing::new(constraints, all, pieces(whole), fixed);
        let under = |trends: &[Trend]| {
            let mut bins = final_classing.grouped(trends);
            let folds = Vec::from_iter(folds.iter().map(|it| it.grouped(trends)));
            let by_fold = folds.iter().map(|it| it.by_bin(|group| group.evidence)).collect();
            if constraints.n_ordered == 0 {
                let unseen = BinGroup {
                    bins: vec![],
                    mass: [0.0; 2],
                    rate: rate(whole),
                    evidence: 0.0,
                    value: 0.0,
                };
                let with_unseen = |it: Characteristic| [it.groups, vec![unseen.clone()]].concat();
                bins.by_fold = folds.into_iter().map(with_unseen).collect();
                bins.new_to_other_folds = new_to_other_folds(sample, constraints).into();
            }
            Self { bins, by_fold }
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
        let groups = sample.problem.sampler.groups();
        let gain = Gain::in_log_loss(&sample.rows, groups, &before, &after);
        if gain.is_clear() { turning } else { candidate }
    }

    /// Each row's evidence, from bins and event rates that never saw the row.
    pub fn held_out(&self, sample: &CardSample) -> Vec<f64> {
        if !self.bins.by_fold.is_empty() {
            let evidence = Vec::from_iter(self.bins.held_out_groups().map(|group| group.evidence));
            return sample.held_out_groups(&self.bins).into_iter().map(|at| evidence[at]).collect();
        }
        let bins = sample.bins(self.bins.position()).into_iter().zip(sample.row_folds());
        bins.map(|(bin, fold)| self.by_fold[fold][bin as usize]).collect()
    }

    /// Each fine bin's evidence, if the column is binned under the same trend on other `masses`.
    pub fn evidence_from(&self, masses: Vec<Mass<f64>>) -> Vec<f64> {
        let classing = classing_of_part(self.bins.constraints, masses, total(&self.bins.masses));
        classing.grouped(&[self.bins.trend]).by_bin(|group| group.evidence)
    }
}

/// The rare levels share a bin, but a level that training never saw is neutral. These ascending rows
/// have a rare level that no other fold has, so they are validated as such new rows will be scored.
fn new_to_other_folds(sample: &CardSample, constraints: &Constraints) -> Vec<u32> {
    let (position, rare_bin) = (constraints.position, constraints.n_bins as u32 - 2);
    let mut rare = Vec::new();
    for rows in &sample.problem.population.rows {
        let take = |&row: &u32, bin: u32| rare.extend((bin == rare_bin).then_some(row));
        sample.columns[position].visit(rows, rows, take);
    }
    let column = &sample.problem.data.table.columns[position];
    let level = |row: u32| (column.get(row as usize) + 0.0).to_bits();
    // A bit for each fold that has the level.
    let mut folds = HashMap::<u64, u32>::new();
    for &row in &rare {
        *folds.entry(level(row)).or_default() |= 1 << sample.folds[row as usize];
    }
    rare.retain(|&row| folds[&level(row)].count_ones() == 1);
    rare.sort_unstable();
    rare
}

/// The pieces between which cuts may fall, in a table of this mass.
pub(super) fn pieces([others, events]: Mass<f64>) -> usize {
    (((others + events) / rows::FEW) as usize).clamp(PIECES.0, PIECES.1)
}

/// The search on a part of a table, whose mass is `whole`.
fn classing_of_part(
    constraints: &Constraints,
    masses: Vec<Mass<f64>>,
    whole: Mass<f64>,
) -> Classing<'_> {
    // Bins that an earlier fit found were shaped by the rows too, so a part searches anew.
    let given = constraints.fixed.as_deref().filter(|_| !constraints.is_retained);
    Classing::new(constraints, masses, pieces(whole).min(FOLD_PIECES), given)
}
