//! Rows in time, cut into consecutive blocks and periods.

use rand::RngExt;

use super::Sampler;
use super::split::Folds;
use crate::binning::cuts::quantile_values;
use crate::defaults::rows;
use crate::random::{Stream, random};

/// The random order among rows of one time has this many steps.
const TIE_BREAKS: usize = 240;
/// A class is dealt to consecutive folds, so this stride spreads a small one over all the steps.
const STRIDE: usize = 149;

/// When each row happened.
pub(crate) struct Timeline<'a> {
    sampler: &'a Sampler<'a>,
    times: Vec<f64>,
}

/// A row's place in time. Rows of one time may be told apart by a random number.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Moment {
    time: f64,
    tie_break: usize,
}

impl<'a> Timeline<'a> {
    /// A group counts at the time of one of its rows, so that it is never split.
    pub fn new(sampler: &'a Sampler<'a>, mut times: Vec<f64>) -> Self {
        if let Some(groups) = &sampler.groups {
            let random = &mut random(sampler.seed, Stream::Order, 1);
            let mut sizes = vec![0; groups.count];
            let mut of_group = vec![0.0; groups.count];
            for &row in sampler.population.rows.iter().flatten() {
                let group = groups.of_row[row as usize] as usize;
                sizes[group] += 1;
                if random.random_ratio(1, sizes[group]) {
                    of_group[group] = times[row as usize];
                }
            }
            times = groups.of_row.iter().map(|&group| of_group[group as usize]).collect();
        }
        Self { sampler, times }
    }

    /// Each row keeps its own time, so a group may be split. That suits comparing one period with
    /// another, but not validating a model.
    pub fn of_rows(sampler: &'a Sampler<'a>, times: Vec<f64>) -> Self {
        Self { sampler, times }
    }

    /// Up to `count` consecutive periods of about equal size. Rows of one time share a period.
    pub fn periods(&self, count: usize) -> Folds {
        self.cut(count, &[0, 1], |_| 0)
    }

    /// `count` consecutive blocks, each with both classes. Where one ends among the rows of one time,
    /// those are shared out at random. `None` if there are no such blocks, as when the times follow the
    /// label.
    pub fn blocks(&self, count: usize) -> Option<Folds> {
        let population = self.sampler.population;
        let tie_breaks = self.sampler.folds(TIE_BREAKS, 2);
        let has_both_classes = |blocks: &Folds| {
            let holds = |block, class: &Vec<u32>| class.iter().any(|&row| blocks.of(row) == block);
            (0..count).all(|block| population.rows.iter().all(|class| holds(block, class)))
        };
        // If the latest rows have no events yet, the rarer class alone must say where the blocks end.
        [&[0, 1][..], &[population.rarer_class()]]
            .into_iter()
            .map(|classes| self.cut(count, classes, |row| tie_breaks.of(row) * STRIDE % TIE_BREAKS))
            .find(has_both_classes)
    }

    /// Each of the `classes` has the same say in where the parts end.
    fn cut(&self, count: usize, classes: &[usize], tie_break: impl Fn(u32) -> usize) -> Folds {
        let moment =
            |row: u32| Moment { time: self.times[row as usize], tie_break: tie_break(row) };
        let sample = self.sampler.sample(Stream::Order, rows::SOME);
        let per_class = sample[0].len().max(sample[1].len());
        let mut moments = Vec::with_capacity(2 * per_class);
        for class in classes.iter().map(|&class| &sample[class]) {
            moments.extend((0..per_class).map(|at| moment(class[at * class.len() / per_class])));
        }
        moments.sort_by(|a, b| a.partial_cmp(b).expect("times are finite"));
        let starts = quantile_values(&moments, count);
        let part = |row: u32| starts.partition_point(|start| *start <= moment(row)) as u8;
        Folds { of_row: (0..self.times.len() as u32).map(part).collect(), count: starts.len() + 1 }
    }
}
