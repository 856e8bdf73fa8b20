//! Which rows each part of a fit may see. No other module sets rows aside.
//!
//! A row is unseen only if its whole unit is. A unit is a group, whether the user gave it or
//! [`Reading`] found it, and otherwise a row.

mod copies;
mod counts;
mod groups;
mod neighbours;
mod order;
mod reading;
#[cfg(feature = "python")]
pub(crate) mod tasks;
mod validation;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::data::{ByClass, Dataset, Population, Row, View};
use crate::defaults::{folds::FOLDS, folds::LEAST_SHARE, rows};
use crate::error::Result;
use crate::random::{Random, Stream, choose, random};
pub(crate) use counts::SpelledOut;
use groups::Groups;
pub(crate) use reading::{Reading, near_copies};
pub(crate) use validation::Validation;

pub(crate) struct Holdout<'a> {
    population: &'a Population,
    groups: Option<Groups<'a>>,
    time: Option<View<'a, f64>>,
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
        self.of_unit[self.unit(row)].into()
    }

    fn unit(&self, row: u32) -> usize {
        self.groups.map_or(row, |groups| groups[row as usize]) as usize
    }
}

impl<'a> Holdout<'a> {
    pub fn new(data: &'a Dataset, population: &'a Population, seed: u64) -> Result<Self> {
        let groups = data.groups.as_deref().map(|of_row| Groups::new(of_row, population));
        let (n_rows, time) = (data.table.n_rows(), data.time);
        Ok(Self { population, groups: groups.transpose()?, time, n_rows, seed })
    }

    /// Each row's group, if there are groups.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups.as_ref().map(|groups| groups.of_row)
    }

    /// With a `time`, each row's period among up to `count`, from 0 for the earliest. They hold about
    /// equally many rows of the rarer class, and rows of one time are in one period.
    pub fn periods(&self, count: usize) -> Option<Vec<u8>> {
        Some(order::periods(self.time?, self.population, count))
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

    /// The same as ascending rows, which are weighted to stand for their class.
    pub fn rows(&self, purpose: Stream, cap: usize) -> Vec<Row> {
        let mut rows = self.population.represented(&self.sample(purpose, cap));
        rows.sort_by_key(|row| row.1);
        rows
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
        let random = &mut random(self.seed, Stream::Order, 1);
        let units = self.groups.as_ref().map_or(self.n_rows, |groups| groups.count);
        let mut folds = Folds { of_unit: vec![0; units], groups: self.groups() };
        let mut sizes = vec![0; self.groups.as_ref().map_or(0, |groups| groups.count)];
        order::stretches(self.population, self.time, count, |row, fold| {
            // A group goes with one of its rows, at random.
            let unit = folds.unit(row);
            sizes.get_mut(unit).into_iter().for_each(|size| *size += 1);
            if sizes.get(unit).is_none_or(|&size| random.random_ratio(1, size)) {
                folds.of_unit[unit] = fold;
            }
        });
        let least = if self.time.is_some() { 0.0 } else { LEAST_SHARE / count as f64 };
        let is_shared = self.sample(Stream::Order, rows::AMPLE).iter().all(|class| {
            let held = |fold| class.iter().filter(|&&row| folds.of(row) == fold).count() as f64;
            (0..count).all(|fold| held(fold) > least * class.len() as f64)
        });
        if is_shared { folds } else { self.folds(count, 0).0 }
    }

    /// About `counts` rows for one run, from outside a fold if there is one to leave out, and the
    /// generator of its rounds. A class that lies wholly in that fold cannot be left out.
    pub fn bag(
        &self,
        run: usize,
        without: Option<(&Folds, usize)>,
        counts: [usize; 2],
    ) -> (ByClass, Random) {
        let mut random = random(self.seed, Stream::Run, run);
        let rows = [0, 1].map(|class| {
            let count = counts[class] + without.map_or(0, |_| counts[class].div_ceil(FOLDS - 1));
            let drawn = choose(&self.population.rows[class], count, &mut random);
            let is_kept = |row: &u32| without.is_none_or(|(folds, fold)| folds.of(*row) != fold);
            if drawn.iter().any(is_kept) {
                drawn.into_iter().filter(is_kept).collect()
            } else {
                drawn
            }
        });
        (rows, random)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;
    use crate::data::Event;

    /// Each of 240 rows' fold, of three in order.
    fn folds(is_event: fn(usize) -> bool, with: impl Fn(Dataset) -> Dataset) -> Vec<usize> {
        let (table, labels) =
            (Array2::<f64>::zeros((240, 1)), Array1::from_shape_fn(240, is_event));
        let data = with(Dataset::new(table.view(), labels.view()));
        let population = Population::new(&data, Event(true)).unwrap();
        let folds = Holdout::new(&data, &population, 0).unwrap().folds_in_order(3);
        (0..240).map(|row| folds.of(row)).collect()
    }

    #[test]
    fn folds_follow_the_time_or_else_the_rows_unless_those_are_sorted_by_class() {
        let by_row = folds(|row| row % 4 == 0, |data| data);
        assert!(by_row.is_sorted() && [by_row[70], by_row[90], by_row[170]] == [0, 1, 2]);
        let backwards: &[f64] = Vec::from_iter((0..240).map(|row| -f64::from(row))).leak();
        assert!(
            folds(|row| row % 4 == 0, |data| data.with_time(backwards)).iter().rev().is_sorted()
        );
        let by_class = folds(|row| row < 60, |data| data);
        assert!((0..3).all(|fold| by_class[..60].iter().filter(|&&it| it == fold).count() == 20));
    }

    #[test]
    fn a_group_is_never_split() {
        let found =
            folds(|row| row % 4 == 0, |data| data.with_groups((0..240).map(|row| row % 60)));
        assert!(
            found.chunks(60).all(|it| it == &found[..60]) && (0..3).all(|it| found.contains(&it))
        );
    }
}
