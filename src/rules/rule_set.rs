//! The rules so far, and the scores that they give the examples.

use super::RuleTask;
use super::trial::{Background, ValuedRule};
use crate::defaults::is_on;
use crate::defaults::rules::VALUE_RIDGE;
use crate::defaults::scores::POINTS;
use crate::tree::GradientPair;

/// Of coordinate descent, in one refit of the values.
const PASSES: usize = 6;

pub(super) struct RuleSet {
    pub rules: Vec<ValuedRule>,
    points: Vec<i32>,
}

impl RuleSet {
    pub fn new(task: &RuleTask) -> Self {
        Self { rules: Vec::new(), points: task.examples.initial_points.clone() }
    }

    pub fn background<'a>(&self, task: &'a RuleTask) -> Background<'a> {
        Background::new(task, &self.points)
    }

    pub fn push(&mut self, rule: ValuedRule) {
        rule.rows.iter().for_each(|&row| self.points[row as usize] += rule.value);
        self.rules.push(rule);
    }

    /// Takes out the rule that has waited longest since it was added or revisited.
    pub fn take_oldest(&mut self) -> Option<ValuedRule> {
        let rule = (!self.rules.is_empty()).then(|| self.rules.remove(0))?;
        rule.rows.iter().for_each(|&row| self.points[row as usize] -= rule.value);
        Some(rule)
    }

    /// Takes one Newton step of the log loss in all the values together, unless the exact objective
    /// would be worse for it. A rule whose value would change its sign is dropped.
    pub fn refit_values(&mut self, task: &RuleTask) {
        let before = self.background(task);
        let mut refitted = Self::new(task);
        for (rule, value) in self.rules.iter().zip(self.newton_values(&before)) {
            if value != 0 {
                refitted.push(ValuedRule { value, ..rule.clone() });
            }
        }
        if refitted.background(task).value >= before.value || !is_on("acceptance") {
            *self = refitted;
        }
    }

    fn newton_values(&self, background: &Background) -> Vec<i32> {
        let mut pairs =
            Vec::from_iter((0..self.points.len() as u32).map(|it| background.gradient(it)));
        let mut total: GradientPair = pairs.iter().copied().sum();
        let mut values =
            Vec::from_iter(self.rules.iter().map(|it| it.value as f32 / POINTS as f32));
        for _ in 0..PASSES {
            for (rule, value) in self.rules.iter().zip(&mut values) {
                let rows = || rule.rows.iter().map(|&row| row as usize);
                let own: GradientPair = rows().map(|row| pairs[row]).sum();
                // The constant moves with each value, so that a broad rule converges too.
                let share = own.hessian / total.hessian.max(f32::MIN_POSITIVE);
                let gradient = own.gradient - share * total.gradient - VALUE_RIDGE * *value;
                let step = gradient / (own.hessian * (1.0 - share) + VALUE_RIDGE);
                let keeps_sign = (*value + step > 0.0) == rule.conjunction.raises;
                let step = if keeps_sign { step } else { -*value };
                rows().for_each(|row| pairs[row].gradient -= step * pairs[row].hessian);
                total.gradient -= step * own.hessian;
                *value += step;
            }
        }
        values.into_iter().map(|value| (value * POINTS as f32).round() as i32).collect()
    }
}
