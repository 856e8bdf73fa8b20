//! The mean of a learner's boosters, and its out-of-fold scores.

use super::Fitted;
use super::bagging::{OtherScores, held_out_positions};
use super::initial::InitialScore;
use crate::auto::context::Context;
use crate::auto::validation::Predictions;
use crate::booster::Snapshot;
use crate::data::Mass;
use crate::folds::CvSplit;
use crate::rule_sum::RuleSum;

/// Boosters are added one at a time.
#[derive(Clone)]
pub(super) struct Average {
    rules: Vec<RuleSum>,
    initial_weight: f64,
    /// By row of the scored sample, over the boosters that held it out.
    out_of_fold: Vec<Moments>,
    /// By row of the probe, over the boosters that did not. They share its optimism, so that their
    /// spread is noise alone.
    probe: Vec<Moments>,
    eval: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, score: f64) {
        self.count += 1.0;
        self.sum += score;
        self.squares += score * score;
    }
}

impl Average {
    pub fn new(context: &Context) -> Self {
        Self {
            rules: Vec::new(),
            initial_weight: 0.0,
            out_of_fold: vec![Moments::default(); context.scored_sample.rows.len()],
            probe: vec![Moments::default(); context.probe.rows.len()],
            eval: vec![0.0; context.eval_set.as_ref().map_or(0, |set| set.rows.len())],
        }
    }

    /// Adds a booster that `Bagging::booster` made for this `split`.
    pub fn add(&mut self, context: &Context, split: Option<CvSplit>, snapshot: &Snapshot) {
        self.add_out_of_fold(context, split, snapshot);
        self.add_to_model(context, split, snapshot);
    }

    /// Takes only its scores of the rows that it held out.
    pub fn add_out_of_fold(
        &mut self,
        context: &Context,
        split: Option<CvSplit>,
        snapshot: &Snapshot,
    ) {
        let scores = OtherScores::new(context, snapshot).held_out;
        for (position, score) in held_out_positions(context, split).zip(scores) {
            self.out_of_fold[position].add(*score);
        }
    }

    /// Takes everything but those.
    pub fn add_to_model(&mut self, context: &Context, split: Option<CvSplit>, snapshot: &Snapshot) {
        let OtherScores { probe, eval_set, .. } = OtherScores::new(context, snapshot);
        for ((moments, row), &score) in self.probe.iter_mut().zip(&context.probe.rows).zip(probe) {
            if !split.is_some_and(|split| split.holds_out(row.index)) {
                moments.add(score);
            }
        }
        self.eval.iter_mut().zip(eval_set).for_each(|(sum, score)| *sum += score);
        self.initial_weight += snapshot.initial_weight;
        self.rules.push(snapshot.rules.clone());
    }

    pub fn predictions(&self, context: &Context) -> Predictions {
        let count = self.rules.len() as f64;
        let mut predictions = Predictions {
            out_of_fold: self.out_of_fold.iter().map(|it| it.sum / it.count).collect(),
            eval: self.eval.iter().map(|sum| sum / count).collect(),
        };
        if let Some(initial) =
            InitialScore::predictions(context).filter(|_| self.initial_weight > 0.0)
        {
            predictions.add(&initial, self.initial_weight / count);
        }
        predictions
    }

    pub fn into_fitted(self, context: &Context) -> Fitted {
        let count = self.rules.len() as f64;
        Fitted {
            predictions: self.predictions(context),
            noise: self.noise(context),
            initial_weight: self.initial_weight / count,
            rules: self.rules.into_iter().map(|sum| sum.times(1.0 / count)).collect(),
        }
    }

    /// See [`Fitted::noise`].
    fn noise(&self, context: &Context) -> Mass<f64> {
        let (mut squares, mut freedom) = ([0.0; 2], [0.0; 2]);
        for (row, moments) in
            context.probe.rows.iter().zip(&self.probe).filter(|(_, it)| it.count > 1.0)
        {
            squares[row.class()] +=
                row.weight * (moments.squares - moments.sum.powi(2) / moments.count);
            freedom[row.class()] += row.weight * (moments.count - 1.0);
        }
        // A mean of n boosters has 1/n of one booster's variance.
        let counts = self.out_of_fold.iter().map(|it| it.count).filter(|&count| count > 0.0);
        let out_of_fold =
            counts.clone().map(f64::recip).sum::<f64>() / counts.count().max(1) as f64;
        let extra = (out_of_fold - 1.0 / self.rules.len() as f64).max(0.0);
        [0, 1].map(|class| {
            if freedom[class] > 0.0 {
                extra * (squares[class] / freedom[class]).max(0.0)
            } else {
                0.0
            }
        })
    }
}
