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
    squares: Vec<f32>,
    eval: Vec<f32>,
    /// For each validation row, of the runs that left it out: their scores, and their number.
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
        for (sums, scores, squared) in [
            (&mut self.train, train, false),
            (&mut self.squares, train, true),
            (&mut self.eval, eval, false),
        ] {
            sums.resize(scores.len(), 0.0);
            sums.iter_mut()
                .zip(scores)
                .for_each(|(sum, &it)| *sum += if squared { it * it } else { it });
        }
        self.unseen.resize(train.len(), [0.0; 2]);
        let Some(fold) = term.fold() else { return };
        for ((sum, score), row) in self.unseen.iter_mut().zip(train).zip(&judge.validation.rows) {
            let counts = f32::from(judge.folds.of(row.1) == fold);
            *sum = [sum[0] + counts * score, sum[1] + counts];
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

    /// See [`crate::refit::Part::noise`].
    pub fn noise(&self, judge: &Judge) -> Mass<f64> {
        let (mut excess, mut weights) = ([0.0; 2], [f64::MIN_POSITIVE; 2]);
        for (at, &(event, _, weight)) in judge.validation.rows.iter().enumerate() {
            let [sum, squares, runs] =
                [self.train[at], self.squares[at], self.unseen[at][1]].map(f64::from);
            if runs > 0.0 && self.count > runs {
                let variance = (squares - sum * sum / self.count).max(0.0) / (self.count - 1.0);
                excess[usize::from(event)] += weight * variance * (1.0 / runs - 1.0 / self.count);
                weights[usize::from(event)] += weight;
            }
        }
        [0, 1].map(|class| excess[class] / weights[class])
    }
}
