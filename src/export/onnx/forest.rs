//! Decision trees on a table of doubles, as ONNX's `TreeEnsemble` takes them.

use crate::export::search::Search;

/// Parts the values up to an edge from those above it. ONNX has other kinds of test, but a forest
/// that mixes them takes about half as long again.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub column: usize,
    pub edge: f64,
    pub nan_is_low: bool,
}

impl Test {
    /// The test with the other low side, on a column that holds this one's negatives. There is
    /// none at an infinite edge, and one at 0 would fail where tiny numbers are flushed to 0.
    pub(super) fn mirrored(self, column: usize) -> Option<Self> {
        let edge = (-self.edge).next_down();
        edge.is_normal().then_some(Self { column, edge, nan_is_low: !self.nan_is_low })
    }
}

/// A position among a forest's nodes or among its leaves.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub at: usize,
    pub is_leaf: bool,
}

pub(crate) struct Node {
    pub test: Test,
    pub low: Branch,
    pub high: Branch,
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub target: usize,
    pub value: f64,
}

/// Each target is the sum of its leaves that a row reaches.
#[derive(Default)]
pub(crate) struct Forest {
    pub n_targets: usize,
    pub roots: Vec<usize>,
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

impl Forest {
    /// Begins another target, to which the leaves that follow add.
    pub(super) fn next_target(&mut self) -> &mut Self {
        self.n_targets += 1;
        self
    }

    pub(super) fn leaf(&mut self, value: f64) -> Branch {
        self.leaves.push(Leaf { target: self.n_targets - 1, value });
        Branch { at: self.leaves.len() - 1, is_leaf: true }
    }

    pub(super) fn node(&mut self, test: Test, low: Branch, high: Branch) -> Branch {
        self.nodes.push(Node { test, low, high });
        Branch { at: self.nodes.len() - 1, is_leaf: false }
    }

    pub(super) fn plant(&mut self, mut tree: Branch) {
        // A root must be a node.
        if tree.is_leaf {
            tree = self.node(Test { column: 0, edge: 0.0, nan_is_low: false }, tree, tree);
        }
        // ONNX Runtime 1.22 silently misreads a root whose branches have one number.
        let Node { low, high, .. } = &mut self.nodes[tree.at];
        if low.at == high.at {
            let leaf = if low.is_leaf { low } else { high };
            self.leaves.push(self.leaves[leaf.at]);
            leaf.at = self.leaves.len() - 1;
        }
        self.roots.push(tree.at);
    }

    /// Adds a tree that searches a column by bisection, and gives the value of the result.
    pub(super) fn search(&mut self, column: usize, search: &Search, value: impl Fn(usize) -> f64) {
        let values = Vec::from_iter(search.results.iter().map(|&result| value(result)));
        let tree = self.bisect(column, &search.edges, &values);
        self.plant(tree);
    }

    fn bisect(&mut self, column: usize, edges: &[f64], values: &[f64]) -> Branch {
        if edges.is_empty() {
            return self.leaf(values[0]);
        }
        let middle = edges.len() / 2;
        let low = self.bisect(column, &edges[..middle], &values[..=middle]);
        let high = self.bisect(column, &edges[middle + 1..], &values[middle + 1..]);
        self.node(Test { column, edge: edges[middle], nan_is_low: false }, low, high)
    }
}
