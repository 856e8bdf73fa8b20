//! Groups and time in, row numbers out: the folds and samples of a fit.
//!
//! A group is never split. It is one that the user gave, or a set of copies that [`Reading`] found.
//! Without either, each row is its own group. The order of the rows means nothing here.

mod copies;
mod counts;
mod groups;
mod neighbours;
mod reading;
mod split;
#[cfg(feature = "python")]
pub(crate) mod tasks;
mod timeline;

use rand::seq::SliceRandom;

use crate::data::{ByClass, Dataset, Population};
use crate::error::Result;
use crate::random::{Random, Stream, choose, random};
use crate::rows::WeightedRow;
pub(crate) use counts::SpelledOut;
use groups::Groups;
pub(crate) use reading::{Reading, near_copies};
pub(crate) use split::{CvSplit, Folds};
pub(crate) use timeline::Timeline;

/// Draws a fit's samples, and deals its folds.
pub(crate) struct Sampler<'a> {
    population: &'a Population,
    groups: Option<Groups<'a>>,
    n_rows: usize,
    seed: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(data: &'a Dataset, population: &'a Population, seed: u64) -> Result<Self> {
        let groups = data.groups.as_deref().map(|of_row| Groups::new(of_row, population));
        let n_rows = data.table.n_rows();
        Ok(Self { population, groups: groups.transpose()?, n_rows, seed })
    }

    /// Each row's group, if there are groups.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups.as_ref().map(|groups| groups.of_row)
    }

    /// How many groups have rows of each class.
    pub fn group_counts(&self) -> [usize; 2] {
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
    pub fn rows(&self, purpose: Stream, cap: usize) -> Vec<WeightedRow> {
        let mut rows = self.population.represented(&self.sample(purpose, cap));
        rows.sort_by_key(|row| row.index);
        rows
    }

    /// Deals all the groups into `count` folds at random. Each `index` is independent of the others.
    pub fn folds(&self, count: usize, index: usize) -> Folds {
        self.deal(count, &mut self.dealer(index))
    }

    /// The generator behind [`Self::folds`], for a caller that goes on to draw from it.
    pub fn dealer(&self, index: usize) -> Random {
        random(self.seed, Stream::Folds, index)
    }

    pub fn deal(&self, count: usize, random: &mut Random) -> Folds {
        let (strata, n_groups) = match &self.groups {
            // Those with both classes go between the others, so that each class is dealt in turn.
            Some(groups) => (Vec::from([0, 2, 1].map(|at| &groups.strata[at])), groups.count),
            None => (Vec::from_iter(&self.population.rows), self.n_rows),
        };
        let mut of_group = vec![0; n_groups];
        let mut folds = (0..count as u8).cycle();
        for stratum in strata {
            let mut groups = stratum.clone();
            groups.shuffle(random);
            for (group, fold) in groups.into_iter().zip(&mut folds) {
                of_group[group as usize] = fold;
            }
        }
        let of_row = match self.groups() {
            Some(groups) => groups.iter().map(|&group| of_group[group as usize]).collect(),
            None => of_group,
        };
        Folds { of_row, count }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;
    use crate::data::Event;

    /// The work is done on 240 rows, of which every fourth is an event.
    fn with_sampler(with: impl Fn(Dataset) -> Dataset, work: impl FnOnce(&Sampler)) {
        let table = Array2::<f64>::zeros((240, 1));
        let labels = Array1::from_shape_fn(240, |row| row % 4 == 0);
        let data = with(Dataset::new(table.view(), labels.view()));
        let population = Population::new(&data, Event(true)).unwrap();
        work(&Sampler::new(&data, &population, 0).unwrap());
    }

    fn timeline<'a>(sampler: &'a Sampler, time: fn(u32) -> u32) -> Timeline<'a> {
        Timeline::new(sampler, (0..240).map(|row| f64::from(time(row))).collect())
    }

    #[test]
    fn random_folds_share_each_class_equally() {
        with_sampler(
            |data| data,
            |sampler| {
                let folds = sampler.folds(3, 0);
                let events =
                    |fold| (0..240).step_by(4).filter(|&row| folds.of(row) == fold).count();
                assert_eq!([0, 1, 2].map(events), [20; 3]);
                assert!(!(0..240).map(|row| folds.of(row)).is_sorted());
            },
        );
    }

    #[test]
    fn blocks_follow_the_time_and_a_forward_split_trains_on_earlier_rows() {
        with_sampler(
            |data| data,
            |sampler| {
                let blocks = timeline(sampler, |row| 240 - row).blocks(3).unwrap();
                assert!((0..240).rev().map(|row| blocks.of(row)).is_sorted());
                let split = blocks.forward_to(1);
                assert_eq!([30, 120, 210].map(|row| split.trains_on(row)), [false, false, true]);
                assert_eq!([30, 120, 210].map(|row| split.holds_out(row)), [false, true, false]);
                assert!(timeline(sampler, |row| row % 4).blocks(3).is_none());
            },
        );
    }

    #[test]
    fn blocks_follow_the_events_if_the_latest_rows_have_none() {
        with_sampler(
            |data| data,
            |sampler| {
                let early_events = |row| if row % 4 == 0 { row / 3 } else { row };
                let blocks = timeline(sampler, early_events).blocks(3).unwrap();
                assert_eq!([0, 120, 236].map(|row| blocks.of(row)), [0, 1, 2]);
            },
        );
    }

    #[test]
    fn rows_of_one_time_share_a_period_but_not_a_block() {
        with_sampler(
            |data| data,
            |sampler| {
                let timeline = timeline(sampler, |row| row / 120);
                let periods = timeline.periods(10);
                assert!((0..240).all(|row| periods.of(row) == row as usize / 120));
                assert_eq!(timeline.blocks(6).unwrap().count(), 6);
            },
        );
    }

    #[test]
    fn a_timeline_of_rows_leaves_each_row_at_its_own_time() {
        with_sampler(
            |data| data.with_groups((0..240).map(|row| row % 60)),
            |sampler| {
                let times = (0..240).map(|row| f64::from(row / 120)).collect();
                let periods = Timeline::of_rows(sampler, times).periods(10);
                assert!((0..240).all(|row| periods.of(row) == row as usize / 120));
            },
        );
    }

    #[test]
    fn a_group_is_never_split() {
        with_sampler(
            |data| data.with_groups((0..240).map(|row| row % 60)),
            |sampler| {
                for folds in [sampler.folds(3, 0), timeline(sampler, |row| row).blocks(3).unwrap()]
                {
                    assert!((60..240).all(|row| folds.of(row) == folds.of(row - 60)));
                }
            },
        );
    }
}
