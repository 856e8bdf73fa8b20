//! What a model would give some training rows if a column had another value.

use super::context::Context;
use crate::calibration::Calibration;
use crate::encode::BinnedRows;
use crate::logistic::{intercept, probability};
use crate::model::scorer::Scorer;
use crate::rows::ScoredRow;
use crate::rule_sum::RuleSum;

pub(super) struct WhatIf<'a> {
    context: &'a Context<'a>,
    rules: &'a RuleSum,
    scorer: Scorer,
    is_used: Vec<bool>,
    initial_weight: f64,
    pub calibration: Calibration,
}

/// The bins that a feature is given instead of its own. The rows take them in turn.
pub(super) struct Override {
    pub feature: usize,
    pub bins: Vec<u32>,
}

impl<'a> WhatIf<'a> {
    pub fn new(
        context: &'a Context,
        rules: &'a RuleSum,
        initial_weight: f64,
        calibration: Calibration,
    ) -> Self {
        let features = context.table.features();
        let mut is_used = vec![false; features.len()];
        rules.rules.iter().for_each(|rule| is_used[rule.condition.feature as usize] = true);
        Self {
            context,
            rules,
            scorer: Scorer::new(&rules.rules, features),
            is_used,
            initial_weight,
            calibration,
        }
    }

    /// Whether any rule reads the feature.
    pub fn uses(&self, feature: usize) -> bool {
        self.is_used[feature]
    }

    /// Before calibration.
    pub fn scores(&self, rows: &BinnedRows, overrides: &[Override]) -> Vec<f64> {
        let mut points = vec![0; rows.rows.len()];
        self.scorer.add_to(&mut points, |feature, start, out| {
            match overrides.iter().find(|it| it.feature == feature) {
                Some(Override { bins, .. }) => {
                    (start..).zip(out).for_each(|(row, to)| *to = bins[row % bins.len()])
                }
                None => rows.columns[feature].read(start, out),
            }
        });
        let initial = self.context.initial_scores(rows, self.initial_weight);
        points
            .into_iter()
            .zip(initial)
            .map(|(points, initial)| self.rules.at(points) + initial)
            .collect()
    }

    fn probe_log_odds(&self, overrides: &[Override]) -> impl Iterator<Item = (f64, f64)> {
        let probe = &self.context.probe;
        let log_odds =
            self.scores(probe, overrides).into_iter().map(|score| self.calibration.at(score));
        log_odds.zip(probe.rows.iter().map(|row| row.weight))
    }

    /// Over the training rows.
    pub fn mean_probability(&self, overrides: &[Override]) -> f64 {
        let events: f64 =
            self.probe_log_odds(overrides).map(|(it, weight)| probability(it) * weight).sum();
        (events / self.context.problem.population.total.iter().sum::<f64>()).clamp(1e-9, 1.0 - 1e-9)
    }

    /// The log-odds to add, so that with these overrides the mean probability is `mean`.
    pub fn shift_to(&self, mean: f64, overrides: &[Override]) -> f64 {
        let halves = |(log_odds, weight)| {
            ScoredRow::of_each_class(log_odds, [weight * (1.0 - mean), weight * mean])
        };
        intercept(self.probe_log_odds(overrides).flat_map(halves))
    }
}
