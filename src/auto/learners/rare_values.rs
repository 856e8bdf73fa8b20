//! Values too rare to learn one by one, such as flags that are seldom set, which together may tell much.
//!
//! They are treated as the levels of one category. Each one's event rate is shrunk as any level's is, but
//! towards the rate of all the rare values, and not the overall one.

use std::ops::Range;

use super::{Fitted, Learner};
use crate::auto::context::Context;
use crate::auto::validation::Predictions;
use crate::binning::codes::Codes;
use crate::defaults::levels::{RARE_EVENTS, RARE_SHARE, SHRINKAGES};
use crate::encode::{Batches, LevelTotal, LevelTotals};
use crate::error::Result;
use crate::folds::CvSplit;
use crate::logistic::log_odds;
use crate::model::rules::{Condition, Rule};
use crate::rule_sum::RuleSum;

/// The rules' points in one unit of log-odds.
const POINTS: f64 = 64.0;
/// No rare value's rate is taken to be nearer than this to 0 or 1.
const SUREST: f64 = 1e-4;

pub(in crate::auto) struct RareValues;

impl Learner for RareValues {
    fn validate(&mut self, context: &Context, _: Option<f64>) -> Result<Option<Fitted>> {
        Ok(fit(context, &context.splits_for_quick_validation()))
    }

    fn refit(&mut self, context: &Context, validated: Fitted, _: usize) -> Result<Fitted> {
        let again = context
            .policy
            .validates_in_time
            .then(|| fit(context, &context.resampling.first_random_splits()));
        Ok(again.flatten().unwrap_or(validated))
    }
}

/// `None` if the table has no rare value. The `splits` are of one set of folds.
fn fit(context: &Context, splits: &[CvSplit]) -> Option<Fitted> {
    let values = Some(rare_values(context)).filter(|values| !values.is_empty())?;
    let batches = Batches::new(context.problem, splits[0].folds.clone(), false);
    let totals = count(&values, &context.table.binned.columns, &batches);

    let overall = batches.overall_rate();
    let shrinkage =
        totals.best_shrinkage(pooled_effect(&totals.summed(|_| true)), overall, |_, _| true);
    let shrinkage = shrinkage.unwrap_or(SHRINKAGES[SHRINKAGES.len() - 1]);
    let effects = |totals: Vec<LevelTotal>| {
        let pooled = pooled_effect(&totals);
        Vec::from_iter(totals.into_iter().map(|total| {
            let rate = overall + f64::from(total.effect(pooled, shrinkage));
            context
                .problem
                .config
                .event
                .turn(log_odds(rate.clamp(SUREST, 1.0 - SUREST)) - log_odds(overall))
        }))
    };

    let sample = &context.scored_sample;
    let mut out_of_fold = vec![f64::NAN; sample.rows.len()];
    for split in splits {
        let effects = effects(totals.summed(|fold| split.trains_on_fold(fold)));
        let mut scores = vec![0.0; sample.rows.len()];
        for (value, effect) in values.iter().zip(effects) {
            for_each_row_with(value, &sample.columns, |position| scores[position] += effect);
        }
        for (position, row) in sample.rows.iter().enumerate() {
            if split.holds_out(row.index) {
                out_of_fold[position] = scores[position];
            }
        }
    }
    let rule = |(condition, effect): (Condition, f64)| Rule {
        depth: 0,
        condition,
        value: (effect * POINTS).round() as i32,
    };
    let rules = values.into_iter().zip(effects(totals.summed(|_| true))).map(rule).collect();
    let rules = RuleSum { rules, centre: 0.0, scale: 1.0 / POINTS };
    let predictions = Predictions { out_of_fold, eval: context.score_eval_set(&rules, 0.0) };
    Some(Fitted { rules: vec![rules], predictions, ..Fitted::default() })
}

/// In a column of numbers, all that differ from the commonest are one value. So is each special value,
/// and a gap. A value is rare if chance would give it hardly any row of the rarer class.
fn rare_values(context: &Context) -> Vec<Condition> {
    let rarer_groups = context.problem.sampler.group_counts().into_iter().min().unwrap_or(0) as f64;
    let max_share = RARE_SHARE.min(RARE_EVENTS / rarer_groups);
    let mut values = Vec::new();
    for (input, feature) in context.table.features()[..context.table.n_inputs()].iter().enumerate()
    {
        let (n_ordered, shares) = (feature.binning.n_ordered() as usize, &feature.shares);
        let commonest = (0..n_ordered).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let Some(commonest) =
            commonest.filter(|_| !context.problem.config.rising.contains_key(&input))
        else {
            continue;
        };
        let unusual = [0..commonest, commonest + 1..n_ordered];
        let unordered = (n_ordered..shares.len()).map(|bin| [bin..bin, bin..bin + 1]);
        for ranges in std::iter::once(unusual).chain(unordered) {
            let bins = ranges.iter().flat_map(Range::clone).filter(|&bin| feature.saw(bin));
            let share: f64 = bins.map(|bin| shares[bin]).sum();
            if share > 0.0 && share < max_share {
                values
                    .push(Condition::new(input, ranges.map(|it| (it.start as u32, it.end as u32))));
            }
        }
    }
    values
}

/// A sparse column leaves out only its commonest value, so a rare one is always stored.
fn for_each_row_with(value: &Condition, columns: &[Codes], mut visit: impl FnMut(usize)) {
    columns[value.feature as usize].for_each_stored(|row, bin| {
        if value.holds(bin) {
            visit(row);
        }
    });
}

fn count(values: &[Condition], columns: &[Codes], batches: &Batches) -> LevelTotals {
    let observations = batches.observations();
    let n_rows = observations.iter().map(|it| it.row as usize + 1).max().unwrap_or(0);
    let mut of_row = vec![None; n_rows];
    observations.iter().for_each(|it| of_row[it.row as usize] = Some(it));
    let mut totals = LevelTotals::empty(values.len(), batches.folds.count());
    for (level, value) in values.iter().enumerate() {
        for_each_row_with(value, columns, |row| {
            if let Some(Some(it)) = of_row.get(row) {
                let total = LevelTotal { groups: 1.0, weight: it.weight, excess: it.excess };
                totals.add(it.batch.into(), level, total);
            }
        });
    }
    totals
}

/// That of all the rare values together.
fn pooled_effect(totals: &[LevelTotal]) -> f32 {
    let mut pooled = LevelTotal::default();
    totals.iter().for_each(|&total| pooled += total);
    pooled.effect(0.0, SHRINKAGES[0])
}
