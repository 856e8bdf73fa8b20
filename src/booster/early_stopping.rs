//! Finds how many rounds help, by scoring rows that were not trained on.

use super::{GradientBooster, Snapshot};
use crate::defaults::stopping::CATCHING_UP;
use crate::error::Result;
use crate::workers::{Control, Workers};

#[derive(Clone, Copy, Debug)]
pub(crate) struct EarlyStopping {
    pub max_rounds: usize,
    /// No checkpoint comes before this round, unless it is the only one.
    pub first_checkpoint: usize,
    /// Training neither stops nor is cut back before this round.
    pub min_rounds: usize,
    /// It stops when doubling the rounds removes less than this share of the validation loss.
    pub tolerance: f64,
    /// From `patience` rounds on, it also stops if it could not catch up with this validation value.
    pub to_beat: Option<f64>,
    pub patience: usize,
}

impl EarlyStopping {
    /// Each is about twice the one before, and the last is `max_rounds`.
    pub fn checkpoints(&self) -> Vec<usize> {
        let halve = |round: &usize| Some(round / 2).filter(|&half| half >= self.first_checkpoint);
        let mut rounds = Vec::from_iter(std::iter::successors(Some(self.max_rounds.max(1)), halve));
        rounds.reverse();
        rounds
    }
}

pub(crate) struct Stopped {
    pub best_round: usize,
    /// Each booster as it was then.
    pub snapshots: Vec<Snapshot>,
    /// Where training ended.
    pub last_round: usize,
}

/// Trains some boosters in step, and stops them all at the same round.
///
/// At each checkpoint, `validate` gets the round and the boosters' snapshots. It returns the objective
/// on the validation rows, or `None` to let training go on.
pub(crate) fn fit_with_early_stopping(
    mut boosters: Vec<GradientBooster>,
    stopping: &EarlyStopping,
    mut validate: impl FnMut(usize, &[Snapshot]) -> Option<f64>,
    workers: &Workers,
    control: &Control,
) -> Result<Stopped> {
    // Threads that have no booster of their own share the work of each tree.
    let spare = workers.spare(boosters.len());
    let mut stopped = Stopped { best_round: 0, snapshots: Vec::new(), last_round: 0 };
    let mut best = f64::NEG_INFINITY;
    control.plan(boosters.len() * stopping.max_rounds);
    for round in stopping.checkpoints() {
        let snapshots = workers.try_map(&mut boosters, |booster| {
            booster.train_until(round, spare, control)?;
            Ok(booster.snapshot())
        })?;
        let value = validate(round, &snapshots).filter(|_| round >= stopping.min_rounds);
        let latest = Stopped { best_round: round, snapshots, last_round: round };
        let Some(value) = value else {
            stopped = latest;
            continue;
        };
        let gain = value - best;
        let slight = stopping.tolerance * (1.0 - value);
        // A slight fall is forgiven: each validation score is that of one booster, and the average of
        // several bears more rounds than one does.
        if gain >= -slight {
            stopped = latest;
            best = best.max(value);
        }
        stopped.last_round = round;
        let is_behind = stopping.to_beat.is_some_and(|other| value + CATCHING_UP * gain < other);
        if gain <= slight || (is_behind && round >= stopping.patience) {
            break;
        }
    }
    Ok(stopped)
}
