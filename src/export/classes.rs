//! Classes: the runs of a feature's bins that no rule tells apart.

use std::collections::{BTreeMap, BTreeSet};

use super::source::Source;
use crate::model::rules::{Condition, Rule};

pub(super) struct Classes {
    /// The first bin of each class, ascending.
    pub bins: Vec<u32>,
    /// What the one-condition rules add in each class: nothing where a card refuses the value.
    pub steps: Vec<Option<i32>>,
}

impl Classes {
    /// The classes of each of the source's columns.
    pub fn of_columns(source: &Source) -> BTreeMap<usize, Self> {
        let mut changes = BTreeMap::<usize, BTreeSet<u32>>::new();
        for Rule { condition, .. } in nested(&source.parts.rules) {
            let bins = condition.bins.iter().flat_map(|range| [range.0, range.1]);
            changes.entry(condition.feature as usize).or_default().extend(bins);
        }
        let steps = source.steps();
        let mut classes = BTreeMap::new();
        for (&at, column) in &source.columns {
            let step = |bin: &u32| steps.get(&at).map_or(Some(0), |sums| sums[*bin as usize]);
            let (changes, mut bins) = (changes.entry(at).or_default(), column.reachable_bins());
            bins.dedup_by(|next, first| {
                step(next) == step(first) && changes.range(*first + 1..=*next).next().is_none()
            });
            classes.insert(at, Self { steps: bins.iter().map(step).collect(), bins });
        }
        classes
    }

    /// The class of a bin that scores some value.
    pub fn of_bin(&self, bin: u32) -> usize {
        self.bins.partition_point(|&first| first <= bin) - 1
    }

    /// The same condition, with ranges of classes in place of ranges of bins.
    pub fn passing(&self, condition: &Condition) -> Condition {
        let class = |bin: u32| self.bins.partition_point(|&first| first < bin) as u32;
        let ranges = condition.bins.iter().map(|&(start, end)| (class(start), class(end)));
        Condition::new(condition.feature as usize, ranges)
    }
}

/// The rules that have a parent or children.
pub(super) fn nested(rules: &[Rule]) -> impl Iterator<Item = &Rule> {
    rules.chunk_by(|_, next| next.depth > 0).filter(|tree| tree.len() > 1).flatten()
}
