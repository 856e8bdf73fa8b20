//! The average of some runs' scores on the watched rows, at one checkpoint.

use crate::data::Mass;
use crate::refit::{Judge, Term, Watched};

/// A run at one checkpoint.
pub(super) struct Snapshot {
    /// Without its rules, of which there were `n_rules`.
    pub term: Term,
    pub n_rules: usize,
    pub start_weight: f64,
    /// What its rules give the validation rows and the evaluation set.
    pub scores: [Vec<f32>; 2],
}

#[derive(Default)]
pub(super) struct Average {
    pub round: usize,
    /// These are sums over the runs that are in the model.
    pub count: f64,
    start_weight: f64,
    train: Vec<f32>,
    eval: Vec<f32>,
    /// For each validation row, of those that may have seen it: their scores, squares and number.
    seen: Vec<[f32; 3]>,
    /// And of the runs that left it out: their scores, and their number.
    unseen: Vec<[f32; 2]>,
}

impl Average {
    pub fn new(round: usize) -> Self {
        Self { round, ..Self::default() }
    }

    /// Keeps the runs so far for their unseen scores alone.
    pub fn keep_only_unseen(&mut self) {
        *self = Self { unseen: std::mem::take(&mut self.unseen), ..Self::new(self.round) };
    }

    pub fn add(
        &mut self,
        judge: &Judge,
        Snapshot { term, start_weight, scores: [train, eval], .. }: &Snapshot,
    ) {
        (self.count, self.start_weight) = (self.count + 1.0, self.start_weight + start_weight);
        for (sums, scores) in [(&mut self.train, train), (&mut self.eval, eval)] {
            sums.resize(scores.len(), 0.0);
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
        }
        self.seen.resize(train.len(), [0.0; 3]);
        self.unseen.resize(train.len(), [0.0; 2]);
        let (fold, sums) = (term.fold(), self.seen.iter_mut().zip(&mut self.unseen));
        for (((seen, unseen), &score), row) in sums.zip(train).zip(&judge.validation.rows) {
            let left_out = f32::from(Some(judge.folds.of(row.1)) == fold);
            let own = (1.0 - left_out) * score;
            *seen = [seen[0] + own, seen[1] + own * score, seen[2] + (1.0 - left_out)];
            *unseen = [unseen[0] + left_out * score, unseen[1] + left_out];
        }
    }

    pub fn start_weight(&self) -> f64 {
        self.start_weight / self.count
    }

    /// `start` is what the runs' start gives the watched rows.
    pub fn scores(&self, start: &Watched) -> Watched {
        let mean = |of: &[f32]| of.iter().map(|&sum| f64::from(sum) / self.count).collect();
        let unseen = self.unseen.iter().map(|&[sum, count]| f64::from(sum / count)).collect();
        let mut scores = Watched { train: mean(&self.train), unseen, eval: mean(&self.eval) };
        if self.start_weight > 0.0 {
            scores.add(start, self.start_weight());
        }
        scores
    }

    /// See [`crate::refit::Part::noise`]. Runs that saw a row share its luck, so their spread is noise alone.
    pub fn noise(&self, judge: &Judge) -> Mass<f64> {
        [false, true].map(|class| {
            let rows = judge.validation.rows.iter().zip(self.seen.iter().zip(&self.unseen));
            let (mut spread, mut freedom, mut excess, mut weights) = (0.0, 0.0, 0.0, 0.0);
            for (&(_, _, weight), (seen, unseen)) in rows.filter(|it| it.0.0 == class) {
                let ([sum, squares, runs], unseen_by) = (seen.map(f64::from), f64::from(unseen[1]));
                if runs > 1.0 {
                    spread += weight * (squares - sum * sum / runs);
                    freedom += weight * (runs - 1.0);
                }
                if unseen_by > 0.0 {
                    excess += weight * (1.0 / unseen_by - 1.0 / self.count);
                    weights += weight;
                }
            }
            // With nothing to go by, this is NaN and counts as 0.
            (spread / freedom * excess / weights).max(0.0)
        })
    }
}
