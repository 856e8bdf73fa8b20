//! Grows one tree on a sample of rows, from histograms of their gradients.
//!
//! This module chooses the splits. It does not choose the leaves' values: the booster does that, on
//! all its rows.

mod features;
mod gradient;
mod grow;
mod histogram;
mod node;
mod threshold;

use std::collections::BTreeMap;
use std::slice::from_ref;

use crate::metric::Objective;
use crate::model::derived::Derived;
use crate::model::rules::Condition;
use crate::params::{Allowed, Search};
pub(crate) use features::TreeFeature;
pub(crate) use gradient::GradientPair;
pub(crate) use grow::grow;
pub(crate) use node::{Freedom, Node};
pub(crate) use threshold::{ScoreScale, ThresholdSearch};

/// The size of a tree, and how its splits are found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeParams {
    pub max_splits: usize,
    pub max_depth: usize,
    /// The most bins in a number's histogram. Each pools several of the feature's own bins.
    pub histogram_bins: u32,
    /// The L2 penalty that holds a node's value near its parent's.
    pub ridge: f32,
    pub method: SplitMethod,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SplitMethod {
    /// Gradients choose the node, the feature and a histogram bin. The interval search then places
    /// the threshold within that bin.
    Gradient,
    /// The paper's: gradients choose only the node. The interval search tries every threshold of
    /// every feature, and chooses the size of the step too.
    Exact(Search),
}

/// The loss on which the interval search places thresholds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MarginLoss {
    pub objective: Objective,
    /// By how much a positive must win, and the largest step. Both are shares of a unit of score.
    pub margin: f64,
    pub max_shift: f64,
    /// Whether that unit is the current range of the scores, as in the paper.
    pub rescale: bool,
}

/// What the user allows a tree to do.
#[derive(Clone, Copy)]
pub(crate) struct TreeConstraints<'a> {
    /// For each monotone feature, whether the score must rise with it.
    pub rising: &'a BTreeMap<usize, bool>,
    pub interactions: &'a Allowed,
    /// The features after the first `n_inputs` are derived, and these are their definitions.
    pub n_inputs: usize,
    pub derived: &'a [Derived],
}

impl TreeConstraints<'_> {
    /// Whether a node that was reached by splits on `path` may be split on `feature`.
    /// A derived feature counts as all its inputs.
    pub fn may_split(&self, path: &[usize], feature: usize) -> bool {
        let inputs = path.iter().chain([&feature]).flat_map(|feature| self.inputs_of(feature));
        self.interactions.allow(inputs.copied())
    }

    /// The user's columns that a feature is made of.
    pub fn inputs_of<'s>(&'s self, feature: &'s usize) -> &'s [usize] {
        match feature.checked_sub(self.n_inputs) {
            Some(derived) => &self.derived[derived].inputs,
            None => from_ref(feature),
        }
    }
}

/// The rows that one tree is grown on.
#[derive(Default)]
pub(crate) struct TreeSample {
    /// Ascending, with the negatives first.
    pub rows: Vec<u32>,
    pub n_negatives: usize,
    /// For each row, scaled up to stand for the rows that were not drawn.
    pub gradients: Vec<GradientPair>,
    pub scores: Vec<SampledScore>,
}

/// What the interval search needs to know of a sampled row.
#[derive(Clone, Copy, Default)]
pub(crate) struct SampledScore {
    /// Its band of score, counted from the highest.
    pub band: u32,
    /// The share of all the weight that it stands for.
    pub mass: f32,
}

/// One split of a tree. The root is node 0, and split `i` makes the nodes `2i + 1` and `2i + 2`.
pub(crate) struct Split {
    pub node: usize,
    /// The low side, then the high side.
    pub children: [Child; 2],
}

pub(crate) struct Child {
    pub condition: Condition,
    pub freedom: Freedom,
    /// In log-odds, if [`SplitMethod::Exact`] has chosen it.
    pub shift: Option<f32>,
}
