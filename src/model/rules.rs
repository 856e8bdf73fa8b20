//! Rules: conditions on bins, and the whole numbers that they add to a score.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::binning::Feature;
use crate::workers::Workers;

/// The most conditions in one rule.
pub(crate) const MAX_DEPTH: usize = crate::kernels::nodes::MAX_DEPTH;

/// True where a feature falls in one of some bins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub feature: u32,
    /// Ascending half-open ranges that do not touch.
    pub bins: SmallVec<[(u32, u32); 2]>,
}

impl Ord for Condition {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // A booster's rules share most of their conditions.
        if std::ptr::eq(self, other) {
            return Ordering::Equal;
        }
        self.feature.cmp(&other.feature).then_with(|| self.bins.cmp(&other.bins))
    }
}

impl PartialOrd for Condition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Condition {
    /// From ascending ranges, which may touch or be empty.
    pub fn new(feature: usize, ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut bins = SmallVec::<[(u32, u32); 2]>::new();
        for (start, end) in ranges.into_iter().filter(|range| range.0 < range.1) {
            match bins.last_mut() {
                Some(last) if last.1 == start => last.1 = end,
                _ => bins.push((start, end)),
            }
        }
        Self { feature: feature as u32, bins }
    }

    #[inline(always)]
    pub fn holds(&self, bin: u32) -> bool {
        let next = self.bins.partition_point(|range| range.1 <= bin);
        self.bins.get(next).is_some_and(|range| range.0 <= bin)
    }

    /// True where both hold. They must be on the same feature.
    pub fn and(&self, other: &Self) -> Self {
        let overlaps = self.bins.iter().flat_map(|&(start, end)| {
            let from = other.bins.partition_point(|range| range.1 <= start);
            let near = other.bins[from..].iter().take_while(move |range| range.0 < end);
            near.map(move |range| (start.max(range.0), end.min(range.1)))
        });
        Self::new(self.feature as usize, overlaps)
    }

    pub fn each_bin(&self) -> impl Iterator<Item = usize> {
        self.bins.iter().flat_map(|range| range.0 as usize..range.1 as usize)
    }
}

/// Those of one rule, from the first.
pub(crate) type Conditions<'a> = SmallVec<[&'a Condition; 8]>;

/// One condition in a tree of rules, which is listed depth first. The rule is this condition and
/// the latest one listed at each smaller depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedRule", into = "SavedRule")]
pub(crate) struct Rule {
    pub depth: u8,
    pub condition: Condition,
    pub value: i32,
}

/// Depth, feature, bins and value. Rules are most of a model file, so they go without keys.
type SavedRule = (u8, u32, SmallVec<[(u32, u32); 2]>, i32);

impl From<SavedRule> for Rule {
    fn from((depth, feature, bins, value): SavedRule) -> Self {
        Self { depth, condition: Condition { feature, bins }, value }
    }
}

impl From<Rule> for SavedRule {
    fn from(Rule { depth, condition, value }: Rule) -> Self {
        (depth, condition.feature, condition.bins, value)
    }
}

/// Lists rules as a tree, adding up those that are the same.
pub(crate) fn merge<'a>(
    rules: impl IntoIterator<Item = (Conditions<'a>, i32)>,
    workers: &Workers,
) -> Vec<Rule> {
    let held = Vec::from_iter(rules);
    let mut rules = Vec::from_iter(held.iter().map(|(path, value)| (&path[..], *value)));
    workers.sort_by_key(&mut rules, |rule| rule.0);
    let mut tree: Vec<Rule> = Vec::with_capacity(rules.len());
    let mut previous: &[&Condition] = &[];
    for same in rules.chunk_by(|a, b| a.0 == b.0) {
        let (path, value) = (same[0].0, same.iter().map(|rule| rule.1).sum());
        if value == 0 {
            continue;
        }
        let shared = path.iter().zip(previous).take_while(|(a, b)| a == b).count();
        for (depth, &condition) in path.iter().enumerate().skip(shared) {
            let value = if depth + 1 == path.len() { value } else { 0 };
            tree.push(Rule { depth: depth as u8, condition: condition.clone(), value });
        }
        previous = path;
    }
    tree
}

/// For each feature that has one-condition rules, what they add up to in each of its bins.
pub(crate) fn steps(tree: &[Rule], features: &[Feature]) -> BTreeMap<usize, Vec<i32>> {
    let mut steps = BTreeMap::new();
    for rule in tree.iter().filter(|rule| rule.depth == 0 && rule.value != 0) {
        let feature = rule.condition.feature as usize;
        let sums = steps.entry(feature).or_insert_with(|| vec![0; features[feature].shares.len()]);
        rule.condition.each_bin().for_each(|bin| sums[bin] += rule.value);
    }
    steps
}

/// Visits every rule that has a value, with all of its conditions.
pub(crate) fn for_each_path<'a>(tree: &'a [Rule], mut visit: impl FnMut(&[&'a Condition], i32)) {
    let mut path = Vec::new();
    for rule in tree {
        path.truncate(rule.depth.into());
        path.push(&rule.condition);
        if rule.value != 0 {
            visit(&path, rule.value);
        }
    }
}
