//! The order in which the training rows' labels become known to the rates of levels.

use std::sync::OnceLock;

use rand::seq::SliceRandom;

use crate::data::ByClass;
use crate::folds::Folds;
use crate::problem::Problem;
use crate::random::Random;

/// With a time these are its periods, in their order. Otherwise they are random, and each booster takes
/// them in an order of its own. A group is in one batch.
pub(crate) struct Batches<'a> {
    pub(super) problem: Problem<'a>,
    pub folds: Folds,
    pub is_in_time: bool,
    /// Made on first use, since a table of numbers needs none.
    observations: OnceLock<Vec<Observation>>,
}

/// A training row, as the rates count it.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub row: u32,
    pub group: u32,
    pub batch: u8,
    /// An independent row has about 1.
    pub weight: f32,
    /// Its weight times how far its label is above the overall share of `true`.
    pub excess: f32,
}

/// A batch, in the order in which one booster takes them.
#[derive(Clone, Copy)]
pub(crate) struct BatchTurn {
    pub batch: usize,
    /// False if the booster trains on none of its rows. Its labels then reach no rate, as those of new
    /// rows would not.
    pub is_learned: bool,
}

impl<'a> Batches<'a> {
    pub fn new(problem: Problem<'a>, folds: Folds, is_in_time: bool) -> Self {
        Self { problem, folds, is_in_time, observations: OnceLock::new() }
    }

    /// For a booster with these `training` rows. Without a time the order is random, but the batches
    /// that it does not train on come last.
    pub fn order(&self, training: &ByClass, random: &mut Random) -> Vec<BatchTurn> {
        let turn = |batch| BatchTurn { batch, is_learned: false };
        let mut order = Vec::from_iter((0..self.folds.count()).map(turn));
        for &row in training.iter().flatten() {
            order[self.folds.of(row)].is_learned = true;
        }
        if !self.is_in_time {
            order.shuffle(random);
            order.sort_by_key(|turn| !turn.is_learned);
        }
        order
    }

    /// The share of `true` in all the rows.
    pub fn overall_rate(&self) -> f64 {
        self.problem.config.event.by_label(self.problem.population.prior())[1]
    }

    /// The rows that have any weight, group by group.
    pub fn observations(&self) -> &[Observation] {
        self.observations.get_or_init(|| self.observe())
    }

    fn observe(&self) -> Vec<Observation> {
        let Problem { data, population, sampler, .. } = self.problem;
        let rows = (0..data.labels.len() as u32).filter(|&row| population.weights.of(row) > 0.0);
        let independent_rows = population.n_rows() as f64 / sampler.redundancy();
        let scale = independent_rows / (population.total[0] + population.total[1]);
        let expected = self.overall_rate();
        let mut observations = Vec::from_iter(rows.map(|row| {
            let weight = population.weights.of(row) * scale;
            Observation {
                row,
                group: sampler.groups().map_or(row, |groups| groups[row as usize]),
                batch: self.folds.of(row) as u8,
                weight: weight as f32,
                excess: (weight * (f64::from(data.labels[row as usize]) - expected)) as f32,
            }
        }));
        observations.sort_by_key(|observation| observation.group);
        observations
    }
}
