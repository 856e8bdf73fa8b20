//! Exact Shapley values of the rules that have several conditions.
//!
//! Let `a` be 1 where a row passes a rule's conditions on one feature, and `p` the share of the
//! training weight that does. That feature's Shapley value is the integral over `t` in [0, 1] of
//! `value · (a − p) · Π q`, where `q = t·a + (1 − t)·p` for each of the rule's other features.
//! This is a polynomial, so Gauss–Legendre quadrature gives it exactly. Products are passed down
//! the tree of rules and their sums back up, so a rule costs one step, whatever its depth.

use std::f64::consts::PI;
use std::ops::Range;

use crate::binning::Feature;
use crate::kernels::kernel;
use crate::model::rules::{Condition, MAX_DEPTH, Rule};

const MAX_POINTS: usize = MAX_DEPTH.div_ceil(2);

#[derive(Debug)]
struct RuleNode {
    depth: usize,
    column: usize,
    /// The bins that pass this condition and the earlier ones on its feature.
    passing: Condition,
    /// One more than the depth of the latest earlier condition on its feature, or 0.
    earlier: usize,
    value: f64,
    points: Range<usize>,
}

/// One of the conditions that lead to a rule.
#[derive(Clone, Copy)]
struct OnPath {
    node: usize,
    /// Of the training weight: what passes on its feature, and what passes the whole rule so far.
    share: f64,
    reach: f64,
}

/// What a condition does at one point of the quadrature. Each is a sum: the first item for every
/// row, the second if it passes the earlier conditions on the feature, the third if this one too.
#[derive(Debug)]
struct QuadraturePoint {
    /// The change in the product of `q`.
    factor: [f64; 3],
    /// The change in the feature's `(a − p) / q`, times the point's weight.
    credit: [f64; 3],
}

impl QuadraturePoint {
    fn new((t, weight): (f64, f64), earlier_share: f64, share: f64) -> Self {
        let [earlier_q, q] = [earlier_share, share].map(|p| t + (1.0 - t) * p);
        let earlier_credit = (1.0 - earlier_share) / earlier_q;
        let failed_earlier = if earlier_share > 0.0 { share / earlier_share } else { 0.0 };
        let factor = [failed_earlier, (1.0 - t) * share / earlier_q, q / earlier_q];
        let credit =
            [-1.0 / (1.0 - t), (1.0 - share) / q].map(|new| weight * (new - earlier_credit));
        let differences = |[a, b, c]: [f64; 3]| [a, b - a, c - b];
        Self { factor: differences(factor), credit: differences([0.0, credit[0], credit[1]]) }
    }
}

#[derive(Debug, Default)]
pub(super) struct InteractionRules {
    nodes: Vec<RuleNode>,
    points: Vec<QuadraturePoint>,
    /// The expected sum of these rules.
    pub mean: f64,
}

impl InteractionRules {
    /// `columns` lists the features in use, ascending.
    pub fn new(rules: &[Rule], features: &[Feature], columns: &[usize], scale: f64) -> Self {
        let quadratures: Vec<_> = (0..=MAX_POINTS).map(gauss_legendre).collect();
        let mut all = Self::default();
        for tree in rules.chunk_by(|_, next| next.depth > 0).filter(|tree| tree.len() > 1) {
            let degree = tree.iter().map(|rule| usize::from(rule.depth)).max().unwrap_or(0);
            let mut path: Vec<OnPath> = Vec::new();
            for rule in tree {
                path.truncate(rule.depth.into());
                let feature = rule.condition.feature as usize;
                let column = columns.partition_point(|&used| used < feature);
                let earlier = path.iter().rposition(|step| all.nodes[step.node].column == column);
                let (passing, earlier_share) = match earlier.map(|depth| path[depth]) {
                    Some(OnPath { node, share, .. }) => {
                        (rule.condition.and(&all.nodes[node].passing), share)
                    }
                    None => (rule.condition.clone(), 1.0),
                };
                let share = features[feature].share_of(&passing);
                let above = path.last().map_or(1.0, |step| step.reach);
                let reach = if share > 0.0 { above * (share / earlier_share) } else { 0.0 };
                // The values of one-condition rules are in their feature's step function.
                let value = if rule.depth == 0 { 0.0 } else { scale * f64::from(rule.value) };
                all.mean += value * reach;
                path.push(OnPath { node: all.nodes.len(), share, reach });

                let first = all.points.len();
                let points = quadratures[degree / 2 + 1].iter();
                all.points
                    .extend(points.map(|&point| QuadraturePoint::new(point, earlier_share, share)));
                let (depth, points) = (rule.depth.into(), first..all.points.len());
                let earlier = earlier.map_or(0, |depth| depth + 1);
                all.nodes.push(RuleNode { depth, column, passing, earlier, value, points });
            }
        }
        all
    }

    pub fn work_per_row(&self) -> usize {
        16 * self.points.len()
    }

    /// Adds each column's contributions, given each column's bins.
    pub fn add_to<const N: usize>(&self, contributions: &mut [[f64; N]], bins: &[[u32; N]]) {
        if !self.nodes.is_empty() {
            let level = OpenNode {
                passes: [1.0; N],
                products: [[1.0; N]; MAX_POINTS],
                sums: [[0.0; N]; MAX_POINTS],
            };
            walk(self, bins, &mut vec![level; MAX_DEPTH + 1], contributions);
        }
    }
}

/// The state of the open node at one depth. Level 0 stands above the roots.
#[derive(Clone)]
struct OpenNode<const N: usize> {
    passes: [f64; N],
    products: [[f64; N]; MAX_POINTS],
    /// Value times product, over this node and those below it.
    sums: [[f64; N]; MAX_POINTS],
}

kernel! {
    fn walk[const N: usize](all: &InteractionRules, bins: &[[u32; N]], levels: &mut [OpenNode<N>], contributions: &mut [[f64; N]]) {
        let mut open: Vec<&RuleNode> = Vec::with_capacity(MAX_DEPTH);
        for next in all.nodes.iter().map(Some).chain([None]) {
            while let Some(node) = open.pop_if(|node| next.is_none_or(|next| next.depth <= node.depth)) {
                leave(node, &all.points[node.points.clone()], levels, &mut contributions[node.column]);
            }
            if let Some(node) = next {
                enter(node, &all.points[node.points.clone()], levels, &bins[node.column]);
                open.push(node);
            }
        }
    }
}

#[inline(always)]
fn enter<const N: usize>(
    node: &RuleNode,
    points: &[QuadraturePoint],
    levels: &mut [OpenNode<N>],
    bins: &[u32; N],
) {
    let (above, below) = levels.split_at_mut(node.depth + 1);
    let (earlier, parent, own) = (&above[node.earlier].passes, &above[node.depth], &mut below[0]);
    let mut passes = [0i32; N];
    for &(start, end) in &node.passing.bins {
        for row in 0..N {
            passes[row] |= i32::from(bins[row].wrapping_sub(start) < end - start);
        }
    }
    for (to, from) in own.passes.iter_mut().zip(passes) {
        *to = from.into();
    }
    for (at, &QuadraturePoint { factor: [base, first, second], .. }) in points.iter().enumerate() {
        let (products, sums) = (&mut own.products[at], &mut own.sums[at]);
        for row in 0..N {
            let factor = base + first * earlier[row] + second * own.passes[row];
            products[row] = parent.products[at][row] * factor;
            sums[row] = node.value * products[row];
        }
    }
}

#[inline(always)]
fn leave<const N: usize>(
    node: &RuleNode,
    points: &[QuadraturePoint],
    levels: &mut [OpenNode<N>],
    contributions: &mut [f64; N],
) {
    let (above, below) = levels.split_at_mut(node.depth + 1);
    let own = &below[0];
    for (at, &QuadraturePoint { credit: [_, first, second], .. }) in points.iter().enumerate() {
        let (earlier, sums) = (&above[node.earlier].passes, &own.sums[at]);
        for row in 0..N {
            contributions[row] += sums[row] * (first * earlier[row] + second * own.passes[row]);
        }
        for (parent, sum) in above[node.depth].sums[at].iter_mut().zip(sums) {
            *parent += sum;
        }
    }
}

/// Points in (0, 1) and weights that integrate a polynomial of degree below `2n` exactly.
fn gauss_legendre(n: usize) -> Vec<(f64, f64)> {
    let order = n as f64;
    let legendre = |x: f64| {
        let (mut value, mut previous) = (1.0, 0.0);
        for k in (1..=n).map(|k| k as f64) {
            (value, previous) = (((2.0 * k - 1.0) * x * value - (k - 1.0) * previous) / k, value);
        }
        (value, order * (x * value - previous) / (x * x - 1.0))
    };
    let point = |at: usize| {
        let mut root = (PI * (at as f64 + 0.75) / (order + 0.5)).cos();
        for _ in 0..8 {
            let (value, slope) = legendre(root);
            root -= value / slope;
        }
        ((1.0 - root) / 2.0, 1.0 / ((1.0 - root * root) * legendre(root).1.powi(2)))
    };
    (0..n).map(point).collect()
}
