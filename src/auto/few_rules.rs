//! For `max_rules`: the stacked model becomes the teacher of a few rules, which take its place.

use super::context::Context;
use super::learners::Fitted;
use crate::calibration::Calibration;
use crate::defaults::rules::*;
use crate::defaults::trees::MAX_DEPTH;
use crate::error::Result;
use crate::metric::Objective;
use crate::model::rules::for_each_path;
use crate::rule_sum::RuleSum;
use crate::rules::{self, RuleLimits, Teacher, TeacherScores, without_optimism};

/// Returns how many more rules the model may have, for values that it has not seen.
pub(super) fn keep_few_rules(model: &mut Fitted, context: &Context) -> Result<usize> {
    let tuning = &context.problem.config.tuning;
    let Some(max_rules) = tuning.max_rules else { return Ok(usize::MAX) };
    let spare = context.columns_with_unseen_values().min(max_rules / RULES_PER_SPARE);
    let mut all = RuleSum::merged(&model.rules, context.problem.workers);
    let is_short = max_rules <= SHORT;
    // A short model is always searched for, so that its rules are short too. It must see how many
    // levels a condition on a rate would list.
    if is_short {
        context.table.inline_rates(&mut all.rules, usize::MAX, context.problem.workers);
    } else if all.count() + spare <= max_rules {
        return Ok(spare);
    }

    // The teacher speaks in log-odds.
    let sample = &context.scored_sample;
    let calibration = context.validation.calibration(&model.predictions);
    let calibration = calibration.unwrap_or(Calibration::IDENTITY);
    let in_log_odds = |scores: &[f64]| Vec::from_iter(scores.iter().map(|&it| calibration.at(it)));
    let by_all = context.score(&all, model.initial_weight, sample);
    let teacher = Teacher {
        rules: &all.clone().times(calibration.slope),
        sample,
        log_odds: &in_log_odds(&by_all),
        initial_log_odds: &in_log_odds(&context.initial_scores(sample, model.initial_weight)),
    };
    let limits = RuleLimits {
        max_rules: max_rules - spare,
        max_conditions: tuning.max_depth.unwrap_or(if is_short {
            SHORT_CONDITIONS
        } else {
            MAX_DEPTH
        }),
        is_short,
        features: context.table.features(),
        usable: &usable_features(context, &all, is_short),
        constraints: context.constraints(),
    };
    let few = rules::search(context.problem, &teacher, limits, objective(context))?;
    let few = few.times(1.0 / calibration.slope);

    let by_few = context.score(&few, model.initial_weight, sample);
    let teacher = TeacherScores { training: &by_all, out_of_fold: &model.predictions.out_of_fold };
    let most = OPTIMISM_PER_RULE * few.count() as f64 * context.problem.independent_weight();
    model.predictions.out_of_fold = without_optimism(&sample.rows, &teacher, &by_few, most);
    model.predictions.eval = context.score_eval_set(&few, model.initial_weight);
    model.rules = vec![few];
    model.noise = [0.0; 2];
    Ok(spare)
}

/// The metric itself, with a little of its guide to choose among rules that tie on it.
fn objective(context: &Context) -> Objective {
    let (problem, mut objective) = (context.problem, context.policy.loss.objective);
    objective.auc_weight = problem.config.tuning.auc_weight.unwrap_or(GUIDE_WEIGHT);
    if let Some(max_fpr) = objective.target.max_fpr() {
        // New rows may hold more false alarms than these, and a tie that passes the limit is lost whole.
        let negatives = problem.population.counts()[0] as f64 / problem.sampler.redundancy();
        let error = (max_fpr * (1.0 - max_fpr) / negatives.min(FPR_NEGATIVES)).sqrt();
        let cautious = (max_fpr - FPR_ERRORS * error).max(max_fpr / 2.0);
        objective.target = objective.target.with_share_beyond(|_| cautious);
    }
    objective
}

/// Those that the teacher leans on, from the most.
///
/// A short model does not read the time, since every later row is on one side of its cuts.
fn usable_features(context: &Context, teacher: &RuleSum, is_short: bool) -> Vec<usize> {
    let table = &context.table;
    let mut worth = vec![0.0; table.features().len()];
    for_each_path(&teacher.rules, |path, value| {
        let shares = path.iter().map(|it| table.features()[it.feature as usize].share_of(it));
        let covered: f64 = shares.product();
        let spread = f64::from(value).abs() * (covered * (1.0 - covered)).max(1e-6).sqrt();
        path.iter().for_each(|condition| worth[condition.feature as usize] += spread);
    });
    let time = context.time_column().filter(|_| is_short);
    let is_usable = |&at: &usize| worth[at] > 0.0 && Some(at) != time;
    let mut usable = Vec::from_iter((0..worth.len()).filter(is_usable));
    usable.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
    usable
}
