//! A characteristic: one column, whose fine bins are grouped into the few bins of the card.

use std::sync::Arc;

use super::constraints::Constraints;
use super::trend::{keeps, never_falling, simplest};
use super::woe::{information_value, rate, sum_over, total};
use crate::data::Mass;
use crate::defaults::rows;
use crate::model::card::Trend;

/// Fine bins that have the same points.
#[derive(Clone)]
pub(super) struct BinGroup {
    pub bins: Vec<usize>,
    pub mass: Mass<f64>,
    /// Its event rate, or that of the neighbours with which a trend pools it.
    pub rate: f64,
    /// Its own log-odds of the event less those of all rows, shrunk: a weight of evidence, negated.
    pub evidence: f64,
    /// Its log-odds of the event on the card, up to a constant.
    pub value: f64,
}

/// A step function of one column. Its masses count independent rows.
#[derive(Clone)]
pub(super) struct Characteristic<'a> {
    pub constraints: &'a Constraints,
    /// Those of the fine bins.
    pub masses: Vec<Mass<f64>>,
    /// The intervals or the searched groups of levels first, and then those that stand apart.
    pub groups: Vec<BinGroup>,
    pub n_searched: usize,
    /// What the event rates of the first `n_searched` groups keep.
    pub trend: Trend,
    /// For a column of levels, the groups that the cross-fit found without each fold. The last of
    /// each is for the levels that only that fold has.
    pub by_fold: Vec<Vec<BinGroup>>,
    /// The ascending rows of the table that have such a level, among those too rare for a bin.
    pub new_to_other_folds: Arc<[u32]>,
}

impl Characteristic<'_> {
    /// The column's position in the user's table.
    pub fn position(&self) -> usize {
        self.constraints.position
    }

    /// The groups that score the training rows when the card is validated on them. Levels are grouped
    /// by their event rates, so a row must be scored by groups that were found without it.
    pub fn held_out_groups(&self) -> impl Iterator<Item = &BinGroup> + Clone {
        let own = if self.by_fold.is_empty() { &self.groups[..] } else { &[] };
        own.iter().chain(self.by_fold.iter().flatten())
    }

    /// Gives each group a new value, in the folds too.
    pub fn revalue(&mut self, value: impl Fn(&BinGroup) -> f64) {
        for group in self.groups.iter_mut().chain(self.by_fold.iter_mut().flatten()) {
            group.value = value(group);
        }
    }

    /// The groups whose values must ascend, as their event rates do. A rate of a few rows says
    /// too little for that, but an interval has a trend to keep.
    pub fn ranked(&self) -> Vec<usize> {
        let counts = |&at: &usize| {
            at < self.n_searched || self.groups[at].mass.iter().sum::<f64>() >= rows::FEW
        };
        let mut ranked = Vec::from_iter((0..self.groups.len()).filter(counts));
        ranked.sort_by(|&a, &b| self.groups[a].rate.total_cmp(&self.groups[b].rate));
        ranked
    }

    /// Moves the evidence as little as puts it in the order of the event rates.
    pub fn in_order(mut self) -> Self {
        let ranked = self.ranked();
        let weighted = |it: &BinGroup| (it.evidence, (it.mass[0] + it.mass[1]).max(1e-9));
        let ordered = never_falling(ranked.iter().map(|&at| weighted(&self.groups[at])));
        ranked.into_iter().zip(ordered).for_each(|(at, it)| self.groups[at].evidence = it);
        self
    }

    /// Whether the event rates and the values keep the trend, and the values follow the rates.
    pub fn is_in_order(&self) -> bool {
        keeps(self.trend, &self.searched(|it| it.rate))
            && keeps(self.trend, &self.searched(|it| it.value))
            && self.ranked().into_iter().map(|at| self.groups[at].value).is_sorted()
    }

    pub fn searched(&self, of: fn(&BinGroup) -> f64) -> Vec<f64> {
        self.groups[..self.n_searched].iter().map(of).collect()
    }

    /// Moves the cut between two neighbouring intervals by one fine bin, and returns that bin.
    pub fn move_cut(&mut self, from: usize, to: usize) -> usize {
        let nearest = if to < from { 0 } else { self.groups[from].bins.len() - 1 };
        let bin = self.groups[from].bins.remove(nearest);
        let place = if to < from { self.groups[to].bins.len() } else { 0 };
        self.groups[to].bins.insert(place, bin);
        for at in [from, to] {
            let mass = sum_over(&self.groups[at].bins, &self.masses);
            (self.groups[at].mass, self.groups[at].rate) = (mass, rate(mass));
        }
        bin
    }

    /// Each fine bin's group.
    pub fn group_of_bins(&self) -> Vec<usize> {
        group_of_bins(&self.groups, self.masses.len(), 0)
    }

    /// Finds a row's place among the [`Self::held_out_groups`], from its number, fold and fine bin.
    pub fn held_out_group_finder(&self) -> impl Fn(u32, usize, u32) -> usize {
        let own = std::slice::from_ref(&self.groups);
        let (mut group_of, mut ends) = (Vec::new(), Vec::new());
        for groups in if self.by_fold.is_empty() { own } else { &self.by_fold } {
            let first = ends.last().copied().unwrap_or(0);
            group_of.push(group_of_bins(groups, self.masses.len(), first));
            ends.push(first + groups.len());
        }
        move |row, fold, bin| {
            if self.by_fold.is_empty() {
                group_of[0][bin as usize]
            } else if self.new_to_other_folds.binary_search(&row).is_ok() {
                ends[fold] - 1
            } else {
                group_of[fold][bin as usize]
            }
        }
    }

    /// Something of each fine bin's group.
    pub fn by_bin(&self, of: impl Fn(&BinGroup) -> f64) -> Vec<f64> {
        self.group_of_bins().into_iter().map(|at| of(&self.groups[at])).collect()
    }

    /// Each fine bin's middle rank, from −1 to 1. It is 0 for a bin that is not an interval.
    pub fn ranks(&self) -> Vec<f64> {
        let ordered = &self.masses[..self.constraints.n_ordered];
        let rows = total(ordered).iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let (mut ranks, mut below) = (vec![0.0; self.masses.len()], 0.0);
        for (rank, mass) in ranks.iter_mut().zip(ordered) {
            *rank = (2.0 * below + mass[0] + mass[1]) / rows - 1.0;
            below += mass[0] + mass[1];
        }
        ranks
    }

    pub fn information_value(&self) -> f64 {
        information_value(&Vec::from_iter(self.groups.iter().map(|group| group.mass)), 1.0)
    }

    /// The trend that was asked for, or else the one that its intervals' event rates keep.
    pub fn shown_trend(&self) -> Option<Trend> {
        let found = || simplest(&self.searched(|it| it.rate));
        self.constraints.trend.or_else(found).filter(|_| self.constraints.n_ordered > 0)
    }

    /// The values' mean over the training rows.
    pub fn mean(&self) -> f64 {
        let sum: f64 = self.groups.iter().map(|it| it.value * (it.mass[0] + it.mass[1])).sum();
        sum / total(&self.masses).iter().sum::<f64>()
    }

    /// Whether it has a bin that only overwhelming evidence allows, however few rows that is for.
    pub fn has_exception(&self) -> bool {
        let is_small = |it: &BinGroup| !self.constraints.is_large(it.mass);
        self.n_searched > 1 && self.groups[..self.n_searched].iter().any(is_small)
    }

    pub fn varies(&self) -> bool {
        let seen = self.groups.iter().filter(|it| it.mass != [0.0; 2]).map(|it| it.value);
        seen.clone().zip(seen.skip(1)).any(|(a, b)| a != b)
    }
}

/// The number of each fine bin's group, counting from `first`.
fn group_of_bins(groups: &[BinGroup], n_bins: usize, first: usize) -> Vec<usize> {
    let mut group_of = vec![first; n_bins];
    for (at, group) in (first..).zip(groups) {
        group.bins.iter().for_each(|&bin| group_of[bin] = at);
    }
    group_of
}
