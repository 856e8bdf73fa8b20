//! Writes a condition on a category's rate as the set of levels that meet it.
//!
//! The finished model then reads the user's own column, and its rules name the levels.

use std::collections::BTreeMap;

use super::FeatureTable;
use super::lookup::bin_of;
use crate::model::derived::Kind;
use crate::model::rules::{Condition, Conditions, Rule, for_each_path, merge};
use crate::workers::Workers;

impl FeatureTable {
    /// Does so for the rates of the categories that have at most `max_levels` levels.
    pub fn inline_rates(&self, rules: &mut Vec<Rule>, max_levels: usize, workers: &Workers) {
        let mut as_levels = BTreeMap::new();
        for rule in &*rules {
            if !as_levels.contains_key(&rule.condition)
                && let Some(levels) = self.levels_that_meet(&rule.condition, max_levels)
            {
                as_levels.insert(&rule.condition, levels);
            }
        }
        if as_levels.is_empty() {
            return;
        }
        let mut inlined = Vec::new();
        for_each_path(rules, |path, value| {
            let path =
                Conditions::from_iter(path.iter().map(|&it| as_levels.get(it).unwrap_or(it)));
            if path.iter().all(|condition| !condition.bins.is_empty()) {
                inlined.push((path, value));
            }
        });
        *rules = merge(inlined, workers);
    }

    fn levels_that_meet(&self, condition: &Condition, max_levels: usize) -> Option<Condition> {
        let rate = condition.feature as usize;
        let definition = self.definition(rate).filter(|it| it.kind == Kind::Rate)?;
        let &[input] = &definition.inputs[..] else { return None };
        if self.features()[input].shares.len() > max_levels {
            return None;
        }
        let binning = &self.features()[rate].binning;
        let met =
            definition.cells.iter().filter(|(value, _)| condition.holds(bin_of(*value, binning)));
        let mut levels =
            Vec::from_iter(met.flat_map(|(_, levels)| levels).map(|&level| level as u32));
        levels.sort_unstable();
        Some(Condition::new(input, levels.into_iter().map(|level| (level, level + 1))))
    }
}
