//! Which rows each part of a fit may see. No other module sets rows aside.
//!
//! A row is unseen only if its whole unit is. A unit is a group, whether the user gave it or
//! [`Reading`] found it, and otherwise a row.

mod copies;
mod counts;
mod design_effect;
mod groups;
mod neighbours;
mod order;
mod reading;
#[cfg(feature = "python")]
pub(crate) mod tasks;
mod validation;

use rand::seq::SliceRandom;

use crate::data::{ByClass, Dataset, Population};
use crate::error::Result;
use crate::random::{Random, Stream, choose, random};
pub(crate) use counts::SpelledOut;
use groups::Groups;
pub(crate) use reading::{Reading, near_copies};
pub(crate) use validation::Validation;

pub(crate) struct Holdout<'a> {
    population: &'a Population,
    groups: Option<Groups<'a>>,
    time: Option<Vec<f64>>,
    n_rows: usize,
    seed: u64,
}

/// Each unit's fold. The folds share each class about equally.
pub(crate) struct Folds<'a> {
    of_unit: Vec<u8>,
    groups: Option<&'a [u32]>,
}

impl Folds<'_> {
    pub fn of(&self, row: u32) -> usize {
        self.of_unit[self.groups.map_or(row, |groups| groups[row as usize]) as usize].into()
    }
}

impl<'a> Holdout<'a> {
    pub fn new(data: &'a Dataset, population: &'a Population, seed: u64) -> Result<Self> {
        let groups = data.groups.as_deref().map(|of_row| Groups::new(of_row, population));
        let (n_rows, time) = (data.table.n_rows(), data.time.map(|time| time.to_vec()));
        Ok(Self { population, groups: groups.transpose()?, time, n_rows, seed })
    }

    /// Each row's group, if there are groups.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups.as_ref().map(|groups| groups.of_row)
    }

    /// With a `time`, each row's period among up to `count`, from 0 for the earliest. They hold about
    /// equally many rows of the rarer class, and rows of one time are in one period.
    pub fn periods(&self, count: usize) -> Option<Vec<u8>> {
        Some(order::periods(self.time.as_ref()?, self.population, count))
    }

    /// The units that have rows of each class.
    pub fn units(&self) -> [usize; 2] {
        self.groups.as_ref().map_or_else(|| self.population.counts(), Groups::holders)
    }

    /// The rows that are worth one independent row.
    pub fn redundancy(&self) -> f64 {
        self.groups.as_ref().map_or(1.0, |groups| groups.redundancy)
    }

    /// At most `cap` rows of each class, to estimate something from. They are not set aside.
    pub fn sample(&self, purpose: Stream, cap: usize) -> ByClass {
        let random = &mut random(self.seed, purpose, 0);
        self.population.rows.each_ref().map(|class| choose(class, cap, random))
    }

    /// Deals all the units into `count` folds at random. Each `index` is independent of the others.
    pub fn folds(&self, count: usize, index: usize) -> (Folds<'a>, Random) {
        let mut random = random(self.seed, Stream::Blend, 1 + index);
        let (strata, n_units) = match &self.groups {
            // Those with both classes go between the others, so that each class is dealt in turn.
            Some(groups) => (Vec::from([0, 2, 1].map(|at| &groups.strata[at])), groups.count),
            None => (Vec::from_iter(&self.population.rows), self.n_rows),
        };
        let (mut of_unit, mut folds) = (vec![0; n_units], (0..count as u8).cycle());
        for stratum in strata {
            let mut units = stratum.clone();
            units.shuffle(&mut random);
            units
                .into_iter()
                .zip(&mut folds)
                .for_each(|(unit, fold)| of_unit[unit as usize] = fold);
        }
        (Folds { of_unit, groups: self.groups() }, random)
    }

    /// Folds of consecutive units, by `time` or else in the table's order, so that what holds only for a
    /// while earns nothing. On a shuffled table they are random ones, and on one that is sorted by class
    /// random ones stand in.
    pub fn folds_in_order(&self, count: usize) -> Folds<'a> {
        let random = &mut random(self.seed, Stream::Order, 0);
        let rows = (self.population, self.n_rows, self.groups());
        match order::stretches(rows, self.time.as_deref(), count, random) {
            Some(of_unit) => Folds { of_unit, groups: self.groups() },
            None => self.folds(count, 0).0,
        }
    }

    /// Up to `counts` rows for one run, from outside a fold if there is one to leave out, and the
    /// generator of its rounds. A class that lies wholly in that fold cannot be left out.
    pub fn bag(
        &self,
        run: usize,
        without: Option<(&Folds, usize)>,
        counts: [usize; 2],
    ) -> (ByClass, Random) {
        let mut random = random(self.seed, Stream::Run, run);
        let rows = [0, 1].map(|class| {
            let all = &self.population.rows[class];
            let is_kept = |row: &u32| without.is_none_or(|(folds, fold)| folds.of(*row) != fold);
            let kept = Vec::from_iter(all.iter().copied().filter(is_kept));
            choose(if kept.is_empty() { all } else { &kept }, counts[class], &mut random)
        });
        (rows, random)
    }
}
