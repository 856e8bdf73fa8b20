//! What a date, or the time itself, scores past its last value in training.
//!
//! It keeps the level of the last period, as far as each earlier period's level carried over into the
//! next. So a trend or a break lasts, and a passing shock does not.

use super::context::Context;
use super::what_if::{Override, WhatIf};
use crate::binning::cuts::{Tally, quantile_cuts, quantile_starts};
use crate::binning::{Binning, Feature};
use crate::data::Mass;
use crate::defaults::future::{EVENTS_PER_PERIOD, PERIODS};
use crate::defaults::{is_on, scores::POINTS};
use crate::encode::BinnedRows;
use crate::logistic::{log_odds, probability};
use crate::model::rules::{Condition, Rule};
use crate::rule_sum::RuleSum;

#[derive(Default)]
pub(super) struct Future {
    columns: Vec<FutureBin>,
}

struct FutureBin {
    input: usize,
    /// The column's last ordered bin, and the cut that will part it from the future.
    last_bin: u32,
    cut: f64,
    /// The log-odds of the event that the future has beyond that bin's.
    shift: f64,
}

impl Future {
    pub fn new(context: &Context, what_if: &WhatIf) -> Self {
        let is_free = |input: &usize| !context.problem.config.rising.contains_key(input);
        let inputs =
            context.time_columns().into_iter().filter(|&it| what_if.uses(it) && is_on("future"));
        Self {
            columns: inputs
                .filter(is_free)
                .filter_map(|it| FutureBin::new(context, what_if, it))
                .collect(),
        }
    }

    /// Each column takes one.
    pub fn n_rules(&self) -> usize {
        self.columns.len()
    }

    pub fn keep_at_most(&mut self, rules: usize) {
        self.columns.sort_by(|a, b| b.shift.abs().total_cmp(&a.shift.abs()));
        self.columns.truncate(rules);
    }

    /// By how much each row's score would change if an `input` lay in the future. `None` if by nothing.
    pub fn change_of_scores(
        &self,
        input: usize,
        rows: &BinnedRows,
        what_if: &WhatIf,
    ) -> Option<Vec<f64>> {
        let column = self.columns.iter().find(|column| column.input == input)?;
        let at_end =
            what_if.scores(rows, &[Override { feature: input, bins: vec![column.last_bin] }]);
        let shift = column.shift / what_if.calibration.slope;
        Some(
            at_end
                .into_iter()
                .zip(what_if.scores(rows, &[]))
                .map(|(end, now)| end + shift - now)
                .collect(),
        )
    }

    /// Gives each column a bin for the future, which meets every condition that its last bin does.
    /// Returns the rules that then shift those bins.
    pub fn add_bins(&self, features: &mut [Feature], sums: &mut [RuleSum]) -> RuleSum {
        let mut rules = Vec::new();
        for &FutureBin { input, last_bin, cut, shift } in &self.columns {
            let Feature { binning: Binning::Numeric { cuts, .. }, shares, .. } =
                &mut features[input]
            else {
                continue;
            };
            cuts.push(cut);
            shares.insert(last_bin as usize + 1, 0.0);
            let conditions =
                sums.iter_mut().flat_map(|sum| &mut sum.rules).map(|it| &mut it.condition);
            for condition in conditions.filter(|condition| condition.feature as usize == input) {
                let moved = |edge: u32| edge + u32::from(edge > last_bin);
                condition
                    .bins
                    .iter_mut()
                    .for_each(|(start, end)| (*start, *end) = (moved(*start), moved(*end)));
            }
            let condition = Condition::new(input, [(last_bin + 1, last_bin + 2)]);
            rules.push(Rule { depth: 0, condition, value: (POINTS * shift).round() as i32 });
        }
        RuleSum { rules, centre: 0.0, scale: 1.0 / POINTS }
    }
}

impl FutureBin {
    fn new(context: &Context, what_if: &WhatIf, input: usize) -> Option<Self> {
        let feature = &context.table.features()[input];
        let last_bin = feature.binning.n_ordered().checked_sub(1)?;
        let cut = cut_after_last_value(context, input, last_bin)?;

        let sample = &context.scored_sample;
        let bins = sample.columns[input].to_vec(sample.rows.len());
        let n_periods =
            (context.problem.population.rarer() / EVENTS_PER_PERIOD).clamp(PERIODS.0, PERIODS.1);
        let period_of = periods(&feature.shares[..=last_bin as usize], n_periods);
        let last_period = period_of[last_bin as usize];
        let mut masses = vec![[0.0; 2]; last_period + 1];
        for (row, &bin) in sample.rows.iter().zip(&bins).filter(|(_, bin)| **bin <= last_bin) {
            masses[period_of[bin as usize]][row.class()] +=
                row.weight / context.problem.population.scale;
        }
        let lasting = persistence(&masses, context.problem.population.prior());

        let in_last_period = (0..=last_bin).filter(|&bin| period_of[bin as usize] == last_period);
        let level = |overrides: &[Override]| log_odds(what_if.mean_probability(overrides));
        let usual = level(&[]);
        let latest = level(&[Override { feature: input, bins: in_last_period.collect() }]);
        let wanted = probability(usual + lasting * (latest - usual));
        let shift = what_if.shift_to(wanted, &[Override { feature: input, bins: vec![last_bin] }]);
        Some(Self { input, last_bin, cut, shift })
    }
}

/// A date's own last value. After a number, a round one that leaves half of the last bin's width.
fn cut_after_last_value(context: &Context, input: usize, last_bin: u32) -> Option<f64> {
    let binning = &context.table.features()[input].binning;
    let before = *binning.cuts()?.last()?;
    let column = &context.problem.data.table.columns[input];
    let mut last = before;
    context.table.binned.columns[input].for_each_stored(|row, bin| {
        if bin == last_bin && context.problem.population.weights.of(row as u32) > 0.0 {
            last = last.max(column.get(row));
        }
    });
    let cut = match binning.time() {
        Some(_) => last,
        None => {
            let ends =
                [last, last + 2.0 * (last - before)].map(|value| Tally { value, weight: 1.0 });
            *quantile_cuts(&ends, 2).first()?
        }
    };
    (cut > before && cut.is_finite()).then_some(cut)
}

/// Each bin's period, of up to `count` of about equal weight, numbered without gaps.
fn periods(shares: &[f64], count: usize) -> Vec<usize> {
    let starts = quantile_starts(shares, count);
    (0..shares.len()).map(|bin| starts.partition_point(|&start| start <= bin)).collect()
}

/// The share of a period's level that best predicts the next one's, from 0 to 1. A level is the log-odds
/// of the period's event rate, less that of all the periods up to it.
fn persistence(periods: &[Mass<f64>], prior: Mass<f64>) -> f64 {
    let log_odds = |mass: Mass<f64>| libm::log((mass[1] + prior[1]) / (mass[0] + prior[0]));
    // With no evidence either way, half lasts.
    let (mut products, mut squares) = (0.5e-3, 1e-3);
    let mut so_far = [0.0; 2];
    for pair in periods.windows(2) {
        so_far = [so_far[0] + pair[0][0], so_far[1] + pair[0][1]];
        let [now, next] = [pair[0], pair[1]].map(|mass| log_odds(mass) - log_odds(so_far));
        products += now * next;
        squares += now * now;
    }
    (products / squares).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_or_a_break_lasts_and_a_shock_does_not() {
        let lasting = |levels: &[f64]| {
            let masses =
                levels.iter().map(|&it| [1_000.0 * probability(-it), 1_000.0 * probability(it)]);
            persistence(&Vec::from_iter(masses), [0.5; 2])
        };
        assert_eq!(lasting(&[-0.5, -0.3, -0.1, 0.1, 0.3, 0.5]), 1.0);
        assert!(lasting(&[-0.1, -0.15, -0.1, -0.12, 0.8, 0.8]) > 0.9);
        assert!(lasting(&[-0.9, 0.4, -0.2, 0.7, -0.6, 0.8]) < 0.1);
    }
}
