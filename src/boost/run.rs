//! One run: the crate's one training loop.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Inputs;
use super::bag::Bag;
use super::columns::Column;
use super::cut::Cutter;
use super::sample::Sample;
use super::scores::Scores;
use super::slopes::Slopes;
use super::steps::Steps;
use super::tree::Tree;
use crate::data::ByClass;
use crate::defaults::scores::{FARTHEST, POINTS, UNIT};
use crate::error::Result;
use crate::holdout::Folds;
use crate::model::rules::Rule;
use crate::params::Style;
use crate::random::Random;
use crate::workers::Workers;

pub(crate) struct Run<'a> {
    inputs: Inputs<'a>,
    bag: Bag<'a>,
    scores: Scores,
    random: Random,
    round: usize,
    /// The features that may be cut. Each tree shuffles its draw to the front.
    features: Vec<u32>,
    /// The accepted steps, in points.
    pub rules: Vec<Rule>,
}

/// A row's first score. It is rounded only while training.
fn start(inputs: &Inputs, row: u32) -> i32 {
    inputs
        .start
        .get(row as usize)
        .map_or(0, |it| (it.clamp(-FARTHEST, FARTHEST) * POINTS).round() as i32)
}

impl<'a> Run<'a> {
    /// It learns from `rows`, and keeps the scores of the `watched` ones too.
    pub fn new(
        inputs: Inputs<'a>,
        rows: ByClass,
        folds: &Folds,
        watched: &[u32],
        random: Random,
        workers: &Workers,
    ) -> Self {
        let bag = Bag::new(&inputs, rows, folds, watched, workers);
        let points = bag.origins.iter().map(|&row| start(&inputs, row)).collect();
        let scores =
            Scores::new(inputs.plan.objective.for_acceptance(), points, &bag.rows, &bag.weights);
        let features = inputs.features.to_vec();
        Self { inputs, bag, scores, random, round: 0, features, rules: Vec::new() }
    }

    /// The points that `margin` and `max_shift` are shares of.
    fn unit(&self) -> f64 {
        let range = self.scores.histogram.range() as f64;
        if self.inputs.config.tuning.rescale { range.max(UNIT * POINTS) } else { UNIT * POINTS }
    }

    /// What a point is worth, the points that centre the scores so that all runs agree, and the
    /// weight of the start in those scores.
    pub fn scale(&self) -> (f64, f64, f64) {
        let (worth, has_start) = (UNIT / self.unit(), !self.inputs.start.is_empty());
        (worth, self.scores.centre(), f64::from(has_start) * worth * POINTS)
    }

    /// What the rules give each watched row.
    pub fn watched(&self) -> Vec<i32> {
        let added = |at: usize| self.scores.points[at] - start(&self.inputs, self.bag.origins[at]);
        self.bag.watched.iter().map(|&row| added(row as usize)).collect()
    }

    /// Plays the rounds up to `last`. A round is one step, and the steps of a tree share a sample.
    pub fn advance_to(&mut self, last: usize, workers: &Workers) -> Result<()> {
        let (inputs, mut sample) = (self.inputs, Sample::default());
        let (plan, mut cutter) = (inputs.plan, Cutter::new(&inputs));
        while self.round < last {
            inputs.control.check()?;
            let (rounds, unit) = (inputs.style.steps.min(last - self.round), self.unit());
            let features = self.draw_features();
            let Self { bag, scores, random, .. } = self;

            // Draw the rows that the margin loss cares about, and grow a tree of steps on them.
            let slopes = Slopes::new(scores, &plan.objective, plan.margin * unit, plan.evidence);
            sample.draw(&inputs, bag, &slopes, random);
            let column = |&at: &usize| Column::new(&inputs, at, &bag.columns[at], &sample, random);
            let columns = Vec::from_iter(features.iter().map(column));
            cutter.begin(&sample, &slopes, unit);
            let tree = Tree::new(&inputs, &sample, &columns, random, workers);
            let steps = tree.grow(rounds, &mut cutter, random);

            // Size them on all the run's rows, and take them if the exact objective is then no worse.
            let steps = Steps::new(steps, (&inputs, bag, &slopes), plan.max_shift * unit, random);
            let (rules, shifts) = steps.rules(!inputs.config.rising.is_empty());
            if scores.try_shifts(&steps.leaves, &shifts, &bag.rows, &bag.weights) {
                self.rules.extend(rules);
            }
            self.round += rounds;
            inputs.control.advance(rounds);
        }
        Ok(())
    }

    /// Some at random, and on a wide table as many again from those that have been cut.
    fn draw_features(&mut self) -> Vec<usize> {
        let (Style { features, redrawn, .. }, all) = (self.inputs.style, self.features.len());
        let count = features.min(all);
        (0..count).for_each(|at| self.features.swap(at, self.random.random_range(at..all)));
        let mut drawn = Vec::from_iter(self.features[..count].iter().map(|&it| it as usize));
        for rule in self.rules.choose_iter(&mut self.random).into_iter().flatten().take(redrawn) {
            let feature = rule.condition.feature as usize;
            drawn.extend((!drawn.contains(&feature)).then_some(feature));
        }
        drawn
    }
}
