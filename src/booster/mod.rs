//! One boosted model on given rows: the crate's one training loop.
//!
//! A booster knows nothing of folds, time or other learners. It is given a [`Matrix`] of rows to train
//! on and rows to score, and [`fit_with_early_stopping`] finds how long it should go on.
//!
//! A *round* is one split, so a tree takes several. Scores are whole numbers, called *points*, so that
//! their histogram gives the exact metric.

mod early_stopping;
mod fitted_tree;
mod gradients;
mod matrix;
mod sample;
mod scores;
#[cfg(test)]
mod tests;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::binning::Feature;
use crate::defaults::scores::{POINTS, UNIT};
use crate::error::Result;
use crate::model::rules::Rule;
use crate::random::Random;
use crate::rule_sum::RuleSum;
use crate::tree::{
    self, MarginLoss, ThresholdSearch, TreeConstraints, TreeFeature, TreeParams, TreeSample,
};
use crate::workers::{Control, Workers};
pub(crate) use early_stopping::{EarlyStopping, fit_with_early_stopping};
use fitted_tree::{FittedTree, StepSize};
use gradients::Gradients;
pub(crate) use matrix::Matrix;
pub(crate) use sample::SampleSize;
use scores::Scores;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoosterParams {
    pub loss: MarginLoss,
    pub tree: TreeParams,
    pub learning_rate: f32,
    pub sample_size: SampleSize,
    /// The features that each tree draws at random.
    pub features_per_tree: usize,
    /// How many more it draws from those that earlier trees have split on.
    pub reused_features: usize,
    /// The independent rows that the rarer class is worth. It scales the gradients against the ridge.
    pub effective_rows: f64,
}

pub(crate) struct GradientBooster<'a> {
    params: BoosterParams,
    constraints: TreeConstraints<'a>,
    /// Every feature's bins, and the features that may be split on.
    features: &'a [Feature],
    usable: Vec<u32>,
    matrix: Matrix,
    scores: Scores,
    random: Random,
    rounds: usize,
    /// The trees that were accepted, in points.
    rules: Vec<Rule>,
}

/// A booster as it was after some round.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// Its score is `initial_weight · initial score + rules`.
    pub rules: RuleSum,
    pub initial_weight: f64,
    /// What the rules give each of the matrix's rows that are only scored.
    pub predictions: Vec<f64>,
    /// The exact metric on its training rows.
    pub training_metric: f64,
}

impl<'a> GradientBooster<'a> {
    pub fn new(
        params: BoosterParams,
        constraints: TreeConstraints<'a>,
        features: &'a [Feature],
        usable: &[u32],
        matrix: Matrix,
        random: Random,
    ) -> Self {
        Self {
            scores: Scores::new(params.loss.objective, &matrix),
            params,
            constraints,
            features,
            usable: usable.to_vec(),
            matrix,
            random,
            rounds: 0,
            rules: Vec::new(),
        }
    }

    /// Adds trees until `last_round` rounds have been made.
    pub fn train_until(
        &mut self,
        last_round: usize,
        workers: &Workers,
        control: &Control,
    ) -> Result<()> {
        let mut sample = TreeSample::default();
        let mut search = ThresholdSearch::new(self.params.loss);
        while self.rounds < last_round {
            control.check()?;
            let max_splits = self.params.tree.max_splits.min(last_round - self.rounds);
            self.add_tree(max_splits, &mut sample, &mut search, workers);
            // A tree that is smaller, or is refused, still takes its rounds, so training always ends.
            self.rounds += max_splits;
            control.advance(max_splits);
        }
        Ok(())
    }

    /// `sample` and `search` are only space to work in.
    fn add_tree(
        &mut self,
        max_splits: usize,
        sample: &mut TreeSample,
        search: &mut ThresholdSearch,
        workers: &Workers,
    ) {
        let unit = self.unit();
        let drawn = self.draw_features();
        let Self { params, constraints, matrix, scores, random, .. } = self;

        // 1. Work out the gradients of the margin loss.
        let gradients = Gradients::new(scores, params, params.loss.margin * unit);
        let ridge = params.tree.ridge + gradients.ridge_for_noise(params.effective_rows);
        let tree_params = TreeParams { max_splits, ridge, ..params.tree };

        // 2. Sample rows, with more of those whose gradients are large.
        sample::draw(sample, params.sample_size, self.rounds, matrix, &gradients, random);

        // 3. Choose the splits on that sample.
        let features = Vec::from_iter(drawn.into_iter().map(|at| {
            TreeFeature::new(
                at,
                &self.features[at],
                &matrix.columns[at],
                sample,
                &tree_params,
                random,
            )
        }));
        search.begin(sample, gradients.scale(unit));
        let splits =
            tree::grow(&tree_params, constraints, sample, &features, search, random, workers);

        // 4. Give the nodes their values from all the training rows.
        let step = StepSize {
            learning_rate: params.learning_rate,
            ridge,
            most: params.loss.max_shift * unit,
        };
        let tree = FittedTree::new(splits, step, matrix, &gradients, random, workers);

        // 5. Keep the tree only if the exact objective is no worse for it.
        let (rules, leaf_values) = tree.rules(!constraints.rising.is_empty());
        if scores.add_unless_worse(&tree.leaf_of_row, &leaf_values, matrix, workers) {
            self.rules.extend(rules);
        }
    }

    /// Some features at random, and on a wide table some more from those that have been split on.
    fn draw_features(&mut self) -> Vec<usize> {
        let count = self.params.features_per_tree.min(self.usable.len());
        for at in 0..count {
            let other = self.random.random_range(at..self.usable.len());
            self.usable.swap(at, other);
        }
        let mut drawn = Vec::from_iter(self.usable[..count].iter().map(|&it| it as usize));
        let earlier = self.rules.choose_iter(&mut self.random).into_iter().flatten();
        for rule in earlier.take(self.params.reused_features) {
            let feature = rule.condition.feature as usize;
            if !drawn.contains(&feature) {
                drawn.push(feature);
            }
        }
        drawn
    }

    /// The points that `margin` and `max_shift` are shares of.
    fn unit(&self) -> f64 {
        let usual = UNIT * POINTS;
        if self.params.loss.rescale { usual.max(self.scores.range() as f64) } else { usual }
    }

    /// Its scores are centred between the classes, so that those of different boosters agree.
    pub fn snapshot(&self) -> Snapshot {
        let scale = UNIT / self.unit();
        let rules = RuleSum { rules: self.rules.clone(), centre: self.scores.centre(), scale };
        let scored_only = &self.scores.points[self.matrix.n_training()..];
        Snapshot {
            predictions: scored_only.iter().map(|&points| rules.at(points)).collect(),
            rules,
            initial_weight: if self.matrix.initial_scores.is_some() { scale * POINTS } else { 0.0 },
            training_metric: self.scores.metric(),
        }
    }
}
