//! One run. A long one forks into branches, which play side by side and are joined again.

use rand::RngExt;

use super::Inputs;
use super::bag::Bag;
use super::branch::Branch;
use super::features::FeatureDraw;
use super::join::{Joined, QUARTERS};
use super::path::Step;
use crate::data::ByClass;
use crate::error::Result;
use crate::random::Random;
use crate::workers::Workers;

/// A run at one checkpoint.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    pub n_steps: usize,
    /// The points by which the run is divided in the average.
    pub unit: usize,
    /// The starting score's weight in the run, once that is so divided.
    pub start_weight: f64,
    /// The middle of the run's scores. Runs are centred so that any subset of them agrees.
    pub centre: i32,
    /// The range of the run's scores, in units.
    pub span: f64,
}

pub(crate) struct Run<'a> {
    bag: Bag<'a>,
    trunk: Branch,
    /// How many runs, this one included, are under way together.
    side_by_side: usize,
    /// What one of the trunk's points is worth in `steps`: a run that may fork counts quarters.
    fineness: i32,
    /// From the first fork on, the true scores. The trunk has them rounded down.
    joined: Option<Joined>,
    round: usize,
    pub steps: Vec<Step>,
}

impl<'a> Run<'a> {
    pub fn new(
        inputs: &'a Inputs<'a>,
        feature_draw: &'a FeatureDraw,
        rows: ByClass,
        random: Random,
        side_by_side: usize,
        workers: &Workers,
    ) -> Self {
        let (bag, scores) = Bag::new(inputs, feature_draw, rows, workers.spare(side_by_side));
        Self {
            trunk: Branch::new(&bag, scores, random),
            bag,
            side_by_side,
            fineness: if inputs.plan.first_fork(side_by_side) < inputs.plan.n_rounds {
                QUARTERS
            } else {
                1
            },
            joined: None,
            round: 0,
            steps: Vec::new(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let (inputs, unit) = (self.bag.inputs, self.trunk.unit(self.bag.inputs));
        Snapshot {
            n_steps: self.steps.len(),
            unit: unit * self.fineness as usize,
            start_weight: f64::from(!inputs.start.is_constant()) * inputs.plan.levels as f64
                / unit as f64,
            centre: self.trunk.scores.centre() * self.fineness,
            span: self.trunk.scores.range() as f64 / unit as f64,
        }
    }

    pub fn advance_to(&mut self, last: usize, workers: &Workers) -> Result<()> {
        let (inputs, first) = (self.bag.inputs, self.round);
        self.round = inputs.plan.first_fork(self.side_by_side).clamp(first, last);
        self.trunk.play(&self.bag, None, first..self.round, self.spare(workers))?;
        self.steps.extend(self.trunk.take_steps(self.fineness));
        while self.round < last {
            self.fork(last, workers)?;
        }
        Ok(())
    }

    /// The threads that the other runs leave free.
    pub fn spare<'w>(&self, workers: &'w Workers) -> &'w Workers {
        workers.spare(self.side_by_side)
    }

    /// Shares some of the rounds up to `last` among branches, and keeps as much of their steps as
    /// helps most.
    fn fork(&mut self, last: usize, workers: &Workers) -> Result<()> {
        let Self { bag, trunk, .. } = self;
        let (branches, rounds) = bag.inputs.plan.fork(self.side_by_side, self.round, last);
        let (first, last) = (self.round, self.round + rounds);
        let spare = workers.spare(self.side_by_side * branches);
        let seeds: Vec<u64> = (0..branches).map(|_| trunk.random.random()).collect();
        let grown = workers.try_map((first..).zip(seeds), |(first, seed)| {
            let mut branch = trunk.fork(bag, seed);
            branch.play(bag, Some(&trunk.regions), (first..last).step_by(branches), spare)?;
            Ok(branch)
        })?;
        self.round = last;

        let joined = self.joined.get_or_insert_with(|| Joined::new(&trunk.scores));
        let scores: Vec<_> = grown.iter().map(|branch| &branch.scores).collect();
        let spare = workers.spare(self.side_by_side);
        if let Some(quarters) =
            joined.add(&trunk.scores, &scores, bag.root.rows(), &bag.weights, spare)
        {
            trunk.scores = joined.rounded();
            for mut branch in grown {
                self.steps.extend(branch.take_steps(quarters));
                trunk.regions.absorb(branch.regions);
            }
        }
        Ok(())
    }
}
