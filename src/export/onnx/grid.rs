//! Packs rules into grids: small tables that hold the sum of some rules for every kind of row.
//!
//! A grid has an axis for each feature that its rules test. The axis divides the feature's classes
//! into the fewest parts that decide those tests, so one cell stands for one part of each axis.

use std::collections::{BTreeMap, VecDeque};

use crate::model::rules::Condition;

/// A byte can number these. Larger grids would be fewer, but ONNX Runtime adds bytes far more quickly.
pub(super) const MAX_CELLS: usize = 256;
/// The rules that are considered for one grid. Neighbours in the model share their conditions.
const CANDIDATES: usize = 1000;

/// A rule with at most one condition on each feature. Its conditions list classes, not bins.
pub(super) struct FlatRule {
    pub conditions: Vec<Condition>,
    pub value: i32,
}

/// The number of classes of each feature.
pub(super) type ClassCounts = BTreeMap<usize, usize>;

/// A row's cell is the sum of the `offsets` of its classes.
pub(super) struct Grid {
    /// For each feature, by class.
    pub offsets: BTreeMap<usize, Vec<usize>>,
    pub cells: Vec<i32>,
}

impl Grid {
    /// For a rule of too many conditions to give each an axis. Its cell is the number that are met.
    fn counting(rule: &FlatRule, counts: &ClassCounts) -> Self {
        let offsets = |condition: &Condition| {
            let feature = condition.feature as usize;
            let classes = 0..counts[&feature] as u32;
            (feature, classes.map(|class| usize::from(condition.holds(class))).collect())
        };
        let mut cells = vec![0; rule.conditions.len()];
        cells.push(rule.value);
        Self { offsets: rule.conditions.iter().map(offsets).collect(), cells }
    }
}

/// Grids whose cells add up to these rules.
pub(super) fn pack(rules: Vec<FlatRule>, counts: &ClassCounts) -> Vec<Grid> {
    let (mut waiting, long): (VecDeque<_>, VecDeque<_>) =
        rules.into_iter().partition(|rule| 1 << rule.conditions.len() <= MAX_CELLS);
    let mut grids = Vec::from_iter(long.iter().map(|rule| Grid::counting(rule, counts)));
    while !waiting.is_empty() {
        let candidates = Vec::from_iter(waiting.drain(..CANDIDATES.min(waiting.len())));
        let (grid, is_packed) = pack_one(&candidates, counts);
        grids.push(grid);
        for (rule, _) in candidates.into_iter().zip(is_packed).rev().filter(|(_, packed)| !packed) {
            waiting.push_front(rule);
        }
    }
    grids
}

/// One grid, and which of the candidates it holds. It begins with the longest rule, and then takes
/// those that enlarge it least. Long rules are favoured, since short ones will fit almost anywhere.
fn pack_one(candidates: &[FlatRule], counts: &ClassCounts) -> (Grid, Vec<bool>) {
    let length = |at: usize| candidates[at].conditions.len();
    let (mut axes, mut is_packed) = (Axes::default(), vec![false; candidates.len()]);
    let mut open = Vec::from_iter(0..candidates.len());
    let mut next = open.iter().copied().rev().max_by_key(|&at| length(at));
    while let Some(chosen) = next.take() {
        axes.divide(&candidates[chosen], counts);
        is_packed[chosen] = true;
        let (n_cells, mut least_cost) = (axes.n_cells(), f64::INFINITY);
        open.retain(|&at| {
            let Some(needed) = axes.n_cells_with(&candidates[at], n_cells) else { return false };
            is_packed[at] |= needed == n_cells;
            let cost = libm::log(needed as f64 / n_cells as f64) / length(at).pow(2) as f64;
            if !is_packed[at] && cost < least_cost {
                (next, least_cost) = (Some(at), cost);
            }
            !is_packed[at]
        });
    }
    let rules = candidates.iter().zip(&is_packed).filter_map(|(rule, &is)| is.then_some(rule));
    (axes.fill(rules, counts), is_packed)
}

/// For each feature, the parts of its axis.
#[derive(Default)]
struct Axes(BTreeMap<u32, Vec<Condition>>);

impl Axes {
    fn n_cells(&self) -> usize {
        self.0.values().map(Vec::len).product()
    }

    /// The most cells that they would have with this rule too, unless that is too many.
    fn n_cells_with(&self, rule: &FlatRule, n_cells: usize) -> Option<usize> {
        let is_new = |condition: &&Condition| !self.0.contains_key(&condition.feature);
        let mut needed = n_cells << rule.conditions.iter().filter(is_new).count();
        for condition in &rule.conditions {
            if let Some(parts) = self.0.get(&condition.feature).filter(|_| needed <= MAX_CELLS) {
                let is_divided = |part: &&Condition| {
                    let inside = part.and(condition);
                    !inside.bins.is_empty() && inside != **part
                };
                needed += needed / parts.len() * parts.iter().filter(is_divided).count();
            }
        }
        (needed <= MAX_CELLS).then_some(needed)
    }

    /// Divides the parts so that the rule holds on whole cells.
    fn divide(&mut self, rule: &FlatRule, counts: &ClassCounts) {
        for condition in &rule.conditions {
            let feature = condition.feature as usize;
            let classes = 0..counts[&feature] as u32;
            let whole = Condition::new(feature, [(0, classes.end)]);
            let failing = classes.filter(|&class| !condition.holds(class));
            let opposite = Condition::new(feature, failing.map(|class| (class, class + 1)));
            let parts = self.0.entry(condition.feature).or_insert_with(|| vec![whole]);
            let halves = parts.iter().flat_map(|part| [part.and(condition), part.and(&opposite)]);
            *parts = halves.filter(|half| !half.bins.is_empty()).collect();
        }
    }

    fn fill<'a>(&self, rules: impl Iterator<Item = &'a FlatRule>, counts: &ClassCounts) -> Grid {
        let (mut offsets, mut stride) = (BTreeMap::new(), 1);
        for (&feature, parts) in &self.0 {
            let mut by_class = vec![0; counts[&(feature as usize)]];
            for (at, part) in parts.iter().enumerate() {
                part.each_bin().for_each(|class| by_class[class] = at * stride);
            }
            offsets.insert(feature as usize, by_class);
            stride *= parts.len();
        }
        let mut cells = vec![0; self.n_cells()];
        for rule in rules {
            let mut covered = vec![0];
            for (&feature, parts) in &self.0 {
                let condition = rule.conditions.iter().find(|it| it.feature == feature);
                let firsts = parts.iter().map(|part| part.bins[0].0);
                let passing = firsts.filter(|&class| condition.is_none_or(|it| it.holds(class)));
                let steps = passing.map(|class| offsets[&(feature as usize)][class as usize]);
                covered =
                    steps.flat_map(|step| covered.iter().map(move |cell| cell + step)).collect();
            }
            covered.into_iter().for_each(|cell| cells[cell] += rule.value);
        }
        Grid { offsets, cells }
    }
}
