//! One run. A long one forks into branches, which play side by side and are joined again.

use rand::RngExt;

use super::Fit;
use super::branch::{Branch, Step};
use super::focus::Focus;
use super::ground::Ground;
use super::join::{Joined, QUARTERS};
use crate::error::Result;
use crate::sample::{ByClass, Random};
use crate::workers::Workers;

/// A run at one checkpoint.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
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

pub(super) struct Run<'a> {
    ground: Ground<'a>,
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
        fit: &'a Fit<'a>,
        focus: &'a Focus,
        rows: ByClass,
        random: Random,
        side_by_side: usize,
        workers: &Workers,
    ) -> Self {
        let (ground, ledger) = Ground::new(fit, focus, rows, workers.spare(side_by_side));
        Self {
            trunk: Branch::new(&ground, ledger, random),
            ground,
            side_by_side,
            fineness: if fit.plan.first_fork(side_by_side) < fit.plan.n_rounds {
                QUARTERS
            } else {
                1
            },
            joined: None,
            round: 0,
            steps: Vec::new(),
        }
    }

    pub fn mark(&self) -> Mark {
        let (fit, unit) = (self.ground.fit, self.trunk.unit(self.ground.fit));
        Mark {
            n_steps: self.steps.len(),
            unit: unit * self.fineness as usize,
            start_weight: fit.plan.levels as f64 / unit as f64,
            centre: self.trunk.ledger.centre() * self.fineness,
            span: self.trunk.ledger.range() as f64 / unit as f64,
        }
    }

    pub fn advance_to(&mut self, last: usize, workers: &Workers) -> Result<()> {
        let (fit, first) = (self.ground.fit, self.round);
        self.round = fit.plan.first_fork(self.side_by_side).clamp(first, last);
        self.trunk.play(&self.ground, None, first..self.round, self.spare(workers))?;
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
        let Self { ground, trunk, .. } = self;
        let (branches, rounds) = ground.fit.plan.fork(self.side_by_side, self.round, last);
        let (first, last) = (self.round, self.round + rounds);
        let spare = workers.spare(self.side_by_side * branches);
        let seeds: Vec<u64> = (0..branches).map(|_| trunk.random.random()).collect();
        let grown = workers.try_map((first..).zip(seeds), |(first, seed)| {
            let mut branch = trunk.fork(ground, seed);
            branch.play(ground, Some(&trunk.regions), (first..last).step_by(branches), spare)?;
            Ok(branch)
        })?;
        self.round = last;

        let joined = self.joined.get_or_insert_with(|| Joined::new(&trunk.ledger));
        let ledgers: Vec<_> = grown.iter().map(|branch| &branch.ledger).collect();
        let spare = workers.spare(self.side_by_side);
        if let Some(quarters) =
            joined.add(&trunk.ledger, &ledgers, &ground.root.rows, &ground.weights, spare)
        {
            trunk.ledger = joined.rounded();
            for mut branch in grown {
                self.steps.extend(branch.take_steps(quarters));
                trunk.regions.absorb(branch.regions);
            }
        }
        Ok(())
    }
}
