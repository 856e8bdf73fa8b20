//! Decision trees on a table of doubles, as ONNX's `TreeEnsemble` takes them.

use crate::export::search::EdgeSearch;

/// A position among a forest's nodes or among its leaves.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub at: usize,
    pub is_leaf: bool,
}

/// Values up to the edge take the low branch. The others, and NaN, take the high one.
pub(crate) struct ForestNode {
    pub column: usize,
    pub edge: f64,
    pub low: Branch,
    pub high: Branch,
}

#[derive(Clone, Copy)]
pub(crate) struct ForestLeaf {
    pub target: usize,
    pub value: f64,
}

/// Each target is the sum of its leaves that a row reaches.
#[derive(Default)]
pub(crate) struct Forest {
    pub n_targets: usize,
    pub roots: Vec<usize>,
    pub nodes: Vec<ForestNode>,
    pub leaves: Vec<ForestLeaf>,
}

impl Forest {
    /// Begins another target, to which the leaves that follow add.
    pub(super) fn next_target(&mut self) -> &mut Self {
        self.n_targets += 1;
        self
    }

    fn leaf(&mut self, value: f64) -> Branch {
        self.leaves.push(ForestLeaf { target: self.n_targets - 1, value });
        Branch { at: self.leaves.len() - 1, is_leaf: true }
    }

    fn node(&mut self, node: ForestNode) -> Branch {
        self.nodes.push(node);
        Branch { at: self.nodes.len() - 1, is_leaf: false }
    }

    fn plant(&mut self, mut tree: Branch) {
        // A root must be a node.
        if tree.is_leaf {
            tree = self.node(ForestNode { column: 0, edge: 0.0, low: tree, high: tree });
        }
        // ONNX Runtime 1.22 silently misreads a root whose branches have one number.
        let ForestNode { low, high, .. } = &mut self.nodes[tree.at];
        if low.at == high.at {
            let leaf = if low.is_leaf { low } else { high };
            self.leaves.push(self.leaves[leaf.at]);
            leaf.at = self.leaves.len() - 1;
        }
        self.roots.push(tree.at);
    }

    /// Adds a tree that gives every row this value.
    pub(super) fn constant(&mut self, value: f64) {
        let leaf = self.leaf(value);
        self.plant(leaf);
    }

    /// Adds a tree that searches a column by bisection, and gives the value of the result.
    pub(super) fn search(
        &mut self,
        column: usize,
        search: &EdgeSearch,
        value: impl Fn(usize) -> f64,
    ) {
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
        self.node(ForestNode { column, edge: edges[middle], low, high })
    }
}
