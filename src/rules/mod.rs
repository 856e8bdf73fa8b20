//! A model of a few rules, searched for on the exact metric. A large model teaches it.
//!
//! The teacher's probabilities are the labels, so the search has little noise to fit. Its own rules
//! are the proposals. The interval search places their cuts, and the exact objective decides what is kept.

mod complexity;
mod cuts;
mod examples;
mod optimism;
mod pool;
mod rule_set;
mod search;
mod simplify;
#[cfg(test)]
mod tests;
mod trial;

use crate::binning::Feature;
use crate::defaults::scores::POINTS;
use crate::encode::BinnedRows;
use crate::error::Result;
use crate::metric::Objective;
use crate::model::rules::{Condition, Conditions, merge};
use crate::problem::Problem;
use crate::rule_sum::RuleSum;
use crate::tree::TreeConstraints;
use examples::Examples;
pub(crate) use optimism::{TeacherScores, without_optimism};

/// The large model, with its scores in log-odds of the event.
pub(crate) struct Teacher<'a> {
    pub rules: &'a RuleSum,
    /// Some of its training rows.
    pub sample: &'a BinnedRows,
    /// Its log-odds for each of them, and the part of those that does not come from its rules.
    pub log_odds: &'a [f64],
    pub initial_log_odds: &'a [f64],
}

/// What the few rules must keep to.
#[derive(Clone, Copy)]
pub(crate) struct RuleLimits<'a> {
    pub max_rules: usize,
    pub max_conditions: usize,
    /// Whether it is a policy that a person may adopt, so that its lists of levels must be short.
    pub is_short: bool,
    /// Every feature's bins, and the features that a rule may read.
    pub features: &'a [Feature],
    pub usable: &'a [usize],
    pub constraints: TreeConstraints<'a>,
}

/// What every step of the search reads.
struct RuleTask<'a> {
    problem: Problem<'a>,
    limits: RuleLimits<'a>,
    examples: Examples,
    objective: Objective,
}

/// A rule without its value.
#[derive(Clone, Debug, PartialEq)]
struct Conjunction {
    conditions: Vec<Condition>,
    /// Whether its value is positive. Monotone constraints depend on that.
    raises: bool,
}

/// Rules whose sum, with the teacher's initial log-odds, is the log-odds of the event but for a constant.
pub(crate) fn search(
    problem: Problem,
    teacher: &Teacher,
    limits: RuleLimits,
    objective: Objective,
) -> Result<RuleSum> {
    let task = RuleTask::new(problem, teacher, limits, objective);
    let found = search::best_rules(&task, &teacher.rules.rules)?;
    let rules =
        found.iter().map(|it| (Conditions::from_iter(&it.conjunction.conditions), it.value));
    Ok(RuleSum { rules: merge(rules, problem.workers), centre: 0.0, scale: 1.0 / POINTS })
}

impl<'a> RuleTask<'a> {
    fn new(
        problem: Problem<'a>,
        teacher: &Teacher,
        limits: RuleLimits<'a>,
        objective: Objective,
    ) -> Self {
        let examples = Examples::new(problem, teacher, limits);
        Self {
            problem,
            limits,
            objective: Objective { prior: examples.prior, ..objective },
            examples,
        }
    }

    /// The examples that meet all the conditions, ascending.
    fn rows_meeting(&self, conditions: &[Condition]) -> Vec<u32> {
        let all = Vec::from_iter(0..self.examples.len() as u32);
        conditions.iter().fold(all, |rows, condition| self.narrowed(&rows, condition))
    }

    /// Those of some `rows` that meet one more condition.
    fn narrowed(&self, rows: &[u32], condition: &Condition) -> Vec<u32> {
        let feature = condition.feature as usize;
        let mut is_met = vec![false; self.limits.features[feature].shares.len()];
        condition.each_bin().for_each(|bin| is_met[bin] = true);
        // Every row is written and only some are counted, which takes no branch.
        let (mut kept, mut count) = (vec![0; rows.len()], 0);
        self.examples.columns[feature].visit(rows, rows, |&row, bin| {
            kept[count] = row;
            count += usize::from(is_met[bin as usize]);
        });
        kept.truncate(count);
        kept
    }

    /// Whether the interaction constraints let a rule with these conditions read one more feature.
    fn may_add(&self, conditions: &[Condition], feature: usize) -> bool {
        let path = Vec::from_iter(conditions.iter().map(|it| it.feature as usize));
        self.limits.constraints.may_split(&path, feature)
    }
}
