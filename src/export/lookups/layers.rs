//! The rules of several conditions, one depth at a time.

use std::collections::HashMap;

use ndarray::Array2;

use super::keys::Keys;
use crate::export::classes::nested;
use crate::model::rules::Rule;

/// The rules of one depth. Each holds where its condition and its parent do.
#[derive(Default)]
pub(crate) struct Layer {
    /// Positions among the conditions of all the keys.
    pub conditions: Vec<usize>,
    /// Positions in the layer above, if there is one.
    pub parents: Vec<usize>,
    pub values: Vec<i64>,
}

/// A condition as a key, and its truth at each value of that key.
type Truth = (usize, Vec<bool>);

struct Node {
    depth: usize,
    parent: Option<usize>,
    truth: Truth,
    value: i64,
    has_children: bool,
}

/// For each key, the truth of its conditions as (values, conditions); and the layers.
pub(super) fn layers(rules: &[Rule], keys: &Keys) -> (Vec<Array2<bool>>, Vec<Layer>) {
    let mut nodes = nodes(rules, keys);
    fold_opposites(&mut nodes);
    let needed = |node: &&Node| node.has_children || node.value != 0;
    let mut truths = Vec::from_iter(nodes.iter().filter(needed).map(|node| &node.truth));
    truths.sort_unstable();
    truths.dedup();

    let (mut layers, mut places) = (Vec::<Layer>::new(), vec![0; nodes.len()]);
    for (at, node) in nodes.iter().enumerate().filter(|each| needed(&each.1)) {
        layers.resize_with(layers.len().max(node.depth + 1), Layer::default);
        let layer = &mut layers[node.depth];
        places[at] = layer.values.len();
        layer.conditions.push(truths.partition_point(|&truth| truth < &node.truth));
        layer.parents.extend(node.parent.map(|parent| places[parent]));
        layer.values.push(node.value);
    }
    let table = |(key, &size): (usize, &usize)| {
        let own = Vec::from_iter(truths.iter().filter(|truth| truth.0 == key));
        Array2::from_shape_fn((size, own.len()), |(value, at)| own[at].1[value])
    };
    (keys.sizes.iter().enumerate().map(table).collect(), layers)
}

/// The tree without its one-condition rules' values, which are in the steps.
fn nodes(rules: &[Rule], keys: &Keys) -> Vec<Node> {
    let (mut nodes, mut path) = (Vec::<Node>::new(), Vec::new());
    for rule in nested(rules) {
        let (depth, digit) = (rule.depth.into(), &keys.digits[&(rule.condition.feature as usize)]);
        path.truncate(depth);
        let parent: Option<usize> = path.last().copied();
        parent.inspect(|&parent| nodes[parent].has_children = true);
        path.push(nodes.len());
        let holds = digit
            .cycle()
            .take(keys.sizes[digit.key])
            .map(|class| rule.condition.holds(digit.classes.bins[class]));
        let value = if depth == 0 { 0 } else { rule.value.into() };
        let truth = (digit.key, holds.collect());
        nodes.push(Node { depth, parent, truth, value, has_children: false });
    }
    nodes
}

/// A rule beside its opposite is their parent less that opposite, and so need not be tested.
fn fold_opposites(nodes: &mut [Node]) {
    let mut earlier = HashMap::new();
    for at in 0..nodes.len() {
        let Node { parent: Some(parent), truth: (key, ref holds), .. } = nodes[at] else {
            continue;
        };
        let opposite = (parent, key, Vec::from_iter(holds.iter().map(|holds| !holds)));
        let Some(other) = earlier.remove(&opposite) else {
            earlier.insert((parent, key, holds.clone()), at);
            continue;
        };
        let (kept, folded) = if nodes[at].has_children { (at, other) } else { (other, at) };
        let value = std::mem::take(&mut nodes[folded].value);
        nodes[parent].value += value;
        nodes[kept].value -= value;
    }
}
