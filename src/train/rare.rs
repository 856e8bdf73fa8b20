//! Values too rare to be learned one by one, which as a group may point to the rarer class.

use super::judge::Judge;
use super::member::{Member, Term};
use crate::binning::Feature;
use crate::boost::{Inputs, Step};
use crate::defaults::calibration::WEAK_SLOPE;
use crate::defaults::rare::*;
use crate::model::rules::Condition;

/// The steps' points in one unit of log-odds.
const POINTS: f64 = 32.0;

/// Adds steps that move rows with rare values towards the rarer class, if they clearly help on
/// unseen rows.
pub(super) fn add_if_helpful(judge: &Judge, inputs: &Inputs, main: &mut Member) -> Option<()> {
    let units = judge.problem.holdout.units();
    let steps = rare_steps(inputs, units, 0.0);
    if steps.is_empty() {
        return None;
    }
    let per_point = 1.0 / (POINTS * judge.slope(main)?.max(WEAK_SLOPE));
    let mut scores = judge.scores(&steps, per_point);
    // A training row has made its own values less rare than a new row will find them.
    scores.unseen = judge.scores(&rare_steps(inputs, units, 1.0), per_point).train;
    let loss =
        |weight| Some((1.0 - judge.merit(&main.scores.mixed(1.0, &scores, weight))?, weight));
    let tried = judge.problem.workers.map(WEIGHTS, loss);
    let (least, weight) = tried.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let helps = least < (1.0 - LEAST_GAIN) * loss(0.0)?.0;
    helps.then(|| main.mix(1.0, Member::of_steps(Term { steps, per_point }, 0.0, scores), weight))
}

/// For each rare value, a step of the log-odds that smoothing alone would give it, had it
/// `left_out` units fewer. Empty if they are too few to matter.
fn rare_steps(inputs: &Inputs, units: [usize; 2], left_out: f64) -> Vec<Step> {
    let rows = units.map(|rows| rows as f64);
    let total = rows[0] + rows[1];
    let (mut steps, mut mean) = (Vec::new(), 0.0);
    let features = inputs.varying.iter().map(|&feature| feature as usize);
    for feature in features.filter(|feature| !inputs.config.rising.contains_key(feature)) {
        let described = &inputs.binned.features[feature];
        for condition in unusual_values(feature, described) {
            let share: f64 = condition.each_bin().map(|bin| described.shares[bin]).sum();
            let count = (share * total).round() - left_out;
            let [other, event] = rows.map(|rows| libm::log1p(PSEUDO_ROWS * total / (count * rows)));
            let log_odds = event - other;
            if count > 0.0 && log_odds.abs() > LEAST_STEP {
                mean += share * log_odds.abs();
                let shift = (log_odds * POINTS).round() as i32;
                steps.push(Step::new([condition], shift));
            }
        }
    }
    if mean > LEAST_MEAN { steps } else { Vec::new() }
}

/// Each category, special value and gap; and all the numbers that differ from the commonest.
fn unusual_values(feature: usize, described: &Feature) -> impl Iterator<Item = Condition> {
    let (n_ordered, shares) = (described.binning.n_ordered(), &described.shares);
    let commonest =
        (0..n_ordered).max_by(|&a, &b| shares[a as usize].total_cmp(&shares[b as usize]));
    let others = commonest.map(|bin| Condition::new(feature, [(0, bin), (bin + 1, n_ordered)]));
    let unordered =
        (n_ordered..shares.len() as u32).map(move |bin| Condition::new(feature, [(bin, bin + 1)]));
    others.into_iter().chain(unordered)
}
