//! The calibration and the cut-off, from rows that the models did not train on.

use super::context::Context;
use super::future::Future;
use super::learners::Fitted;
use super::stack::Stacked;
use super::validation::Predictions;
use super::what_if::{Override, WhatIf};
use crate::calibration::Calibration;
use crate::data::Mass;
use crate::defaults::calibration::{LEAST_SLOPE_KEPT, LEAST_VARIANCE_KEPT};
use crate::defaults::rows::ENOUGH;
use crate::logistic::moments;
use crate::metric::Ranking;
use crate::rows::{ScoredRow, WeightedRow, suffice, with_scores};
use crate::rule_sum::RuleSum;

/// What the model would give each row of the scored sample if that row were new, or NaN if that is not
/// known.
pub(super) fn scores_as_if_new(context: &Context, model: &Fitted, rules: &RuleSum) -> Vec<f64> {
    let sample = &context.scored_sample;
    let mut scores = model.predictions.out_of_fold.clone();
    if with_scores(&sample.rows, &scores).is_none() {
        // A class is too small for any of it to have been held out.
        return context.score(rules, model.initial_weight, sample);
    }
    remove_noise(&sample.rows, &mut scores, model.noise);
    scores
}

/// Draws each class's scores in towards their mean, until their variance has lost the `noise`.
fn remove_noise(rows: &[WeightedRow], scores: &mut [f64], noise: Mass<f64>) {
    for (class, noise) in noise.into_iter().enumerate().filter(|(_, noise)| *noise > 0.0) {
        let known =
            rows.iter().zip(&*scores).filter(|(row, it)| row.class() == class && !it.is_nan());
        let (mean, spread) = moments(known.map(|(row, &score)| (score, row.weight)));
        let kept = (1.0 - noise / (spread * spread)).max(LEAST_VARIANCE_KEPT).sqrt();
        for (_, score) in rows.iter().zip(&mut *scores).filter(|(row, _)| row.class() == class) {
            *score = mean + kept * (*score - mean);
        }
    }
}

/// The scores that many rows share, ascending.
pub(super) fn heavy_ties(scores: &[f64]) -> Vec<f64> {
    let least = 2 + scores.len().isqrt() / 2;
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.chunk_by(f64::eq).filter(|tie| tie.len() >= least).map(|tie| tie[0]).collect()
}

/// Where the model gives many rows one score, this gives them that score out of fold too. Different
/// boosters scatter such rows, and a cut-off among them would take the whole tie or none by chance.
pub(super) fn rejoin_ties(of_model: &[f64], out_of_fold: &mut [f64]) {
    let ties = heavy_ties(of_model);
    for (score, out_of_fold) in of_model.iter().zip(out_of_fold) {
        if !out_of_fold.is_nan() && ties.binary_search_by(|tie| tie.total_cmp(score)).is_ok() {
            *out_of_fold = *score;
        }
    }
}

/// The evaluation set with its scores, if it has at `least` so many rows of each class.
fn eval_rows(context: &Context, model: &Fitted, least: Mass<f64>) -> Option<Vec<ScoredRow>> {
    let rows = with_scores(&context.eval_set.as_ref()?.rows, &model.predictions.eval)?;
    suffice(&rows, least).then_some(rows)
}

/// From the evaluation set if that is large enough, and otherwise from the scores `as_new`.
pub(super) fn calibrate(context: &Context, stacked: &Stacked, as_new: &[f64]) -> Calibration {
    if let Some(rows) = eval_rows(context, &stacked.model, ENOUGH) {
        return Calibration::fit(&rows);
    }
    let rows = with_scores(&context.scored_sample.rows, as_new).expect("both classes have scores");
    let mut calibration = Calibration::fit(&rows);
    if let Some(fading) = stacked.fading {
        calibration = Calibration::with_slope(fading * calibration.slope, &rows);
    }
    match &stacked.near_copies {
        Some(scores) => scores.caution(context.problem).after(calibration),
        None => calibration,
    }
}

/// The log-odds that bring the model back to the level of all the periods.
///
/// With a time, trees can tell a row's period by how far its level's rate or count has come. The finished
/// model has the last period's rates, and so would have its level too, even if its labels are immature.
pub(super) fn shift_from_last_period(
    context: &Context,
    stacked: &Stacked,
    what_if: &WhatIf,
) -> f64 {
    let Context { table, probe, resampling, .. } = context;
    let rows = Vec::from_iter(probe.rows.iter().map(|row| row.index));
    let (mut then, mut now) = (Vec::new(), Vec::new());
    for feature in (0..table.features().len()).filter(|&feature| what_if.uses(feature)) {
        if let Some([old, new]) = table.bins_then_and_now(feature, &rows, &resampling.batches) {
            then.push(Override { feature, bins: old });
            now.push(Override { feature, bins: new });
        }
    }
    // An evaluation set is scored with the finished rates, so its calibration needs no shift.
    if then.is_empty() || eval_rows(context, &stacked.model, ENOUGH).is_some() {
        return 0.0;
    }
    what_if.shift_to(what_if.mean_probability(&then), &now)
}

/// The share of its slope that a model keeps on later rows, as validation by time has found it.
/// The `forward` scores are from the validation splits, and the `random` ones from the final model's folds.
pub(super) fn fading_in_time(
    context: &Context,
    forward: &Predictions,
    random: &Predictions,
) -> Option<f64> {
    if !context.policy.validates_in_time {
        return None;
    }
    let later = context.validation.calibration(forward)?;
    let same_period = context.validation.calibration(random)?;
    Some((later.slope / same_period.slope).clamp(LEAST_SLOPE_KEPT, 1.0))
}

/// The metric's own cut-off, as a score. With a stated time it suits the latest rows.
pub(super) fn cut_off(
    context: &Context,
    model: &Fitted,
    as_new: &[f64],
    future: &Future,
    what_if: &WhatIf,
) -> f64 {
    let target = context.problem.config.target;
    let least = target.deciding_rows();
    let rows = eval_rows(context, model, least)
        .or_else(|| latest_rows(context, as_new, least, future, what_if))
        .or_else(|| with_scores(&context.scored_sample.rows, as_new))
        .expect("both classes have scores");
    target.cut_off(&Ranking::weighted(rows, context.problem.workers))
}

/// Those of the fewest latest blocks that have at `least` so many of each class, scored as if they came
/// after the training rows. `None` without a stated time.
fn latest_rows(
    context: &Context,
    as_new: &[f64],
    least: Mass<f64>,
    future: &Future,
    what_if: &WhatIf,
) -> Option<Vec<ScoredRow>> {
    let time = context.resampling.time.as_ref().filter(|time| time.is_stated)?;
    let changes = time
        .column
        .and_then(|column| future.change_of_scores(column, &context.scored_sample, what_if));
    let from_block = |first: usize| {
        let rows = context
            .scored_sample
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| time.blocks.of(row.index) >= first);
        let score = |at: usize| as_new[at] + changes.as_ref().map_or(0.0, |changes| changes[at]);
        let (rows, scores): (Vec<_>, Vec<_>) = rows.map(|(at, row)| (*row, score(at))).unzip();
        with_scores(&rows, &scores)
            .filter(|rows| suffice(rows, [0, 1].map(|class| least[class].max(ENOUGH[class]))))
    };
    (0..time.blocks.count()).rev().find_map(from_block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_heavy_tie_is_put_together_again() {
        let of_model =
            Vec::from_iter((0..40).map(|row| if row < 20 { 0.5 } else { f64::from(row / 2) }));
        let mut out_of_fold = Vec::from_iter((0..40).map(|row| -f64::from(row)));
        rejoin_ties(&of_model, &mut out_of_fold);
        assert_eq!(out_of_fold[..20], [0.5; 20]);
        assert!(out_of_fold[20..].iter().all(|&score| score <= -20.0));
    }

    #[test]
    fn each_class_loses_its_own_noise_and_keeps_its_mean() {
        let rows = [false, false, true, true].map(|is_event| WeightedRow {
            is_event,
            index: 0,
            weight: 1.0,
        });
        let mut scores = [-5.0, 5.0, 1.0, 3.0];
        remove_noise(&rows, &mut scores, [9.0, 0.0]);
        assert_eq!(scores, [-4.0, 4.0, 1.0, 3.0]);
    }
}
