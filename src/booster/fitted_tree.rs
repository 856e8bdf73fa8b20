//! A tree's splits, applied to all of a booster's rows: each row's leaf, each node's value, and the rules.

use std::ops::Range;

use rand::RngExt;

use super::gradients::Gradients;
use super::matrix::Matrix;
use super::scores::LeafValues;
use crate::defaults::scores::POINTS;
use crate::model::rules::Rule;
use crate::random::Random;
use crate::tree::{GradientPair, Node, Split};
use crate::workers::Workers;

/// So many rows' leaves stay in the cache while every split passes over them. It is fixed, so that the
/// order of the sums does not depend on the threads.
const ROWS_PER_CHUNK: usize = 16_384;

pub(super) struct FittedTree {
    splits: Vec<Split>,
    pub leaf_of_row: Vec<u8>,
    /// For each node, the leaf that is reached by always taking the low side.
    lowest_leaf: Vec<u8>,
    /// For each node, the points that it adds to its parent's.
    steps: Vec<i32>,
}

#[derive(Clone, Copy)]
pub(super) struct StepSize {
    pub learning_rate: f32,
    pub ridge: f32,
    /// In points.
    pub most: f64,
}

/// The nodes that split number `at` makes.
fn children(at: usize) -> [usize; 2] {
    [2 * at + 1, 2 * at + 2]
}

impl FittedTree {
    /// Each node takes a share of its Newton step on all the training rows.
    pub fn new(
        splits: Vec<Split>,
        size: StepSize,
        matrix: &Matrix,
        gradients: &Gradients,
        random: &mut Random,
        workers: &Workers,
    ) -> Self {
        // The low side of a split keeps its parent's leaf, and the high side gets a new one.
        let mut lowest_leaf = vec![0];
        for (new_leaf, split) in (1..).zip(&splits) {
            lowest_leaf.extend([lowest_leaf[split.node], new_leaf]);
        }
        let mut tree = Self { splits, leaf_of_row: Vec::new(), lowest_leaf, steps: vec![0] };
        let leaf_sums = tree.assign_rows(matrix, gradients, workers);
        let sums = tree.node_sums(&leaf_sums);

        let mut nodes = vec![Node::root(sums[0])];
        for split in &tree.splits {
            let parent = nodes[split.node];
            // Steps are rounded at random, so that short ones are right on average.
            let rounding = random.random::<f64>();
            for child in &split.children {
                let node = parent.child(sums[nodes.len()], child.freedom, size.ridge);
                let step = child.shift.unwrap_or(size.learning_rate * (node.value - parent.value));
                let points = (f64::from(step) * POINTS).clamp(-size.most, size.most);
                tree.steps.push((points + rounding).floor() as i32);
                nodes.push(node);
            }
        }
        tree
    }

    /// Finds every row's leaf. Returns the sum of the training rows' gradients in each.
    fn assign_rows(
        &mut self,
        matrix: &Matrix,
        gradients: &Gradients,
        workers: &Workers,
    ) -> Vec<GradientPair> {
        let n_leaves = self.splits.len() + 1;
        let mut leaf_of_row = vec![0; matrix.n_rows()];
        let workers =
            if leaf_of_row.len() > 2 * ROWS_PER_CHUNK { workers } else { &Workers::SERIAL };
        let chunks = leaf_of_row.chunks_mut(ROWS_PER_CHUNK).enumerate();
        let by_chunk = workers.map(chunks, |(chunk, leaves)| {
            let first = chunk * ROWS_PER_CHUNK;
            for (new_leaf, Split { node, children: [_, high] }) in (1..).zip(&self.splits) {
                let column = &matrix.columns[high.condition.feature as usize];
                let parent = self.lowest_leaf[*node];
                column.relabel(first, &high.condition.bins, parent, new_leaf, leaves);
            }
            leaf_sums(first..first + leaves.len(), leaves, n_leaves, matrix, gradients)
        });
        self.leaf_of_row = leaf_of_row;
        (0..n_leaves).map(|leaf| by_chunk.iter().map(|sums| sums[leaf]).sum()).collect()
    }

    fn node_sums(&self, leaf_sums: &[GradientPair]) -> Vec<GradientPair> {
        let mut sums =
            Vec::from_iter(self.lowest_leaf.iter().map(|&it| leaf_sums[usize::from(it)]));
        for (at, split) in self.splits.iter().enumerate().rev() {
            let [low, high] = children(at);
            sums[split.node] = sums[low] + sums[high];
        }
        sums
    }

    /// The tree as rules, and what those add to each leaf.
    pub fn rules(&self, is_monotone: bool) -> (Vec<Rule>, LeafValues) {
        let mut rules = Vec::new();
        let mut values = [0; 256];
        values[0] = -self.list_rules(0, 0, is_monotone, &mut rules);
        for (at, split) in self.splits.iter().enumerate() {
            let parent = values[usize::from(self.lowest_leaf[split.node])];
            for child in children(at) {
                values[usize::from(self.lowest_leaf[child])] = parent + self.steps[child];
            }
        }
        (rules, values)
    }

    /// Lists the rules below a node. A child that is a leaf needs no rule if its step is given to the
    /// whole node instead. That step is returned.
    fn list_rules(&self, node: usize, depth: u8, is_monotone: bool, rules: &mut Vec<Rule>) -> i32 {
        let split_of = |node: usize| self.splits.iter().position(|split| split.node == node);
        let Some(at) = split_of(node) else { return 0 };
        // Under a constraint every rule must be monotone by itself, so each child keeps its own.
        let implied = children(at).into_iter().find(|&it| !is_monotone && split_of(it).is_none());
        let shared = implied.map_or(0, |child| self.steps[child]);
        for (number, child) in children(at).into_iter().zip(&self.splits[at].children) {
            if Some(number) != implied {
                let position = rules.len();
                let value = self.steps[number] - shared;
                rules.push(Rule { depth, condition: child.condition.clone(), value });
                rules[position].value += self.list_rules(number, depth + 1, is_monotone, rules);
            }
        }
        shared
    }
}

/// The sum of the gradients in each leaf, over the training rows of a `chunk`, which have these `leaves`.
fn leaf_sums(
    chunk: Range<usize>,
    leaves: &[u8],
    n_leaves: usize,
    matrix: &Matrix,
    gradients: &Gradients,
) -> Vec<GradientPair> {
    // Four sums side by side, so that no addition waits for the one before.
    let mut sums = [[GradientPair::ZERO; 256]; 4];
    for (rows, of_band) in matrix.classes_within(chunk.clone()).into_iter().zip(&gradients.of_band)
    {
        let leaves = &leaves[rows.start - chunk.start..rows.end - chunk.start];
        let bands = &gradients.band_of_row[rows.clone()];
        let mut add = |way: usize, leaf: u8, pair| sums[way % 4][usize::from(leaf)] += pair;
        if let Some(weights) = matrix.weights.as_ref().filter(|_| !rows.is_empty()) {
            for (at, ((&leaf, &band), &weight)) in
                leaves.iter().zip(bands).zip(&weights[rows]).enumerate()
            {
                add(at, leaf, of_band[usize::from(band)] * weight as f32);
            }
            continue;
        }
        let (leaf_fours, last_leaves) = leaves.as_chunks::<4>();
        let (band_fours, last_bands) = bands.as_chunks::<4>();
        for (leaves, bands) in leaf_fours.iter().zip(band_fours) {
            (0..4).for_each(|way| add(way, leaves[way], of_band[usize::from(bands[way])]));
        }
        for (&leaf, &band) in last_leaves.iter().zip(last_bands) {
            add(0, leaf, of_band[usize::from(band)]);
        }
    }
    (0..n_leaves).map(|leaf| sums.iter().map(|sums| sums[leaf]).sum()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::{Condition, for_each_path};
    use crate::tree::{Child, Freedom};

    /// The root is split on feature 0, its high side on feature 1, and the low side of that on 2.
    #[test]
    fn the_rules_add_up_to_each_leafs_value() {
        let split = |node, feature| Split {
            node,
            children: [0, 1].map(|bin| Child {
                condition: Condition::new(feature, [(bin, bin + 1)]),
                freedom: Freedom::FULL,
                shift: None,
            }),
        };
        let tree = FittedTree {
            splits: vec![split(0, 0), split(2, 1), split(3, 2)],
            leaf_of_row: Vec::new(),
            lowest_leaf: vec![0, 0, 1, 1, 2, 1, 3],
            steps: vec![0, -3, 5, 7, -11, 13, 17],
        };
        for (is_monotone, n_rules) in [(false, 3), (true, 6)] {
            let (rules, values) = tree.rules(is_monotone);
            let leaves = [([0, 0, 0], -3), ([1, 0, 0], 25), ([1, 1, 0], -6), ([1, 0, 1], 29)];
            for (leaf, (bins, steps)) in leaves.into_iter().enumerate() {
                let mut sum = 0;
                for_each_path(&rules, |path, value| {
                    if path.iter().all(|it| it.holds(bins[it.feature as usize])) {
                        sum += value;
                    }
                });
                assert_eq!((sum, sum - values[0]), (values[leaf], steps + 3));
            }
            assert_eq!(rules.len(), n_rules);
        }
    }
}
