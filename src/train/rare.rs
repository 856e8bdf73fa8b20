//! Values too rare to be learned one by one, which as a group may point to the rarer class.

use super::Fit;
use super::branch::{Step, rules_of};
use super::calibrate::calibrate;
use super::ensemble::{Ensemble, Stage};
use super::watch::Watch;
use crate::binning::Feature;
use crate::model::rules::Condition;
use crate::workers::Workers;

/// Each class is taken to have this many more rows with every value.
const PSEUDO_ROWS: f64 = 0.3;
/// The steps' points in one unit of log-odds.
const POINTS: f64 = 32.0;
/// In log-odds: the least that one value is worth, and that the mean row gets from them all.
const LEAST_STEP: f64 = 0.05;
const LEAST_MEAN: f64 = 0.02;
/// The weights tried for the steps, and the share of the loss that they must remove.
const WEIGHTS: [f64; 3] = [0.25, 0.5, 1.0];
const LEAST_GAIN: f64 = 0.03;

/// Steps that move rows with rare values towards the rarer class.
#[derive(Default)]
pub(crate) struct Lean {
    pub steps: Vec<Step>,
    /// What each of their points adds to the average of the runs.
    pub per_point: f64,
}

/// The kept stage with a lean added, and that lean, if one clearly helps on unseen rows.
pub(super) fn lean(ensemble: &Ensemble, workers: &Workers) -> Option<(Stage, Lean)> {
    let (fit, stage) = (ensemble.fit, &ensemble.stages[ensemble.kept]);
    let steps = rare_steps(fit, 0.0);
    if steps.is_empty() {
        return None;
    }
    // Runs that found nothing have next to no slope, which would stretch the steps without limit.
    let log_odds_per_unit = calibrate(&stage.out_of_bag.scored(ensemble.watch)?).slope.max(1.0);
    let points = |steps: &[Step], watch: &Watch| {
        let mut points = vec![0; watch.len()];
        watch.add_rules(&rules_of(steps, workers), &fit.binned.features, &mut points, workers);
        points
    };
    let train = points(&steps, ensemble.watch);
    // A training row has made its own values less rare than a new row will find them.
    let unseen = points(&rare_steps(fit, 1.0), ensemble.watch);
    let eval = ensemble.eval.map(|watch| points(&steps, watch)).unwrap_or_default();
    let tried = workers.map(WEIGHTS, |weight| {
        let (mut stage, per_point) = (stage.clone(), weight / (POINTS * log_odds_per_unit));
        stage.train.shift(&train, per_point);
        stage.out_of_bag.shift(&unseen, per_point);
        stage.eval.iter_mut().for_each(|average| average.shift(&eval, per_point));
        Some((1.0 - ensemble.merit(&stage, workers)?, stage, per_point))
    });
    let (loss, leaning, per_point) =
        tried.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let helps = loss < (1.0 - LEAST_GAIN) * (1.0 - ensemble.merit(stage, workers)?);
    helps.then_some((leaning, Lean { steps, per_point }))
}

/// For each rare value, a step of the log-odds that smoothing alone would give it, had it
/// `left_out` rows fewer. Empty if they are too few to matter.
fn rare_steps(fit: &Fit, left_out: f64) -> Vec<Step> {
    let rows = fit.population.rows.each_ref().map(|rows| rows.len() as f64);
    let total = rows[0] + rows[1];
    let (mut steps, mut mean) = (Vec::new(), 0.0);
    let features = fit.varying.iter().map(|&feature| feature as usize);
    for feature in features.filter(|feature| !fit.params.monotonic_cst.contains_key(feature)) {
        let described = &fit.binned.features[feature];
        for condition in unusual_values(feature, described) {
            let share: f64 = condition.each_bin().map(|bin| described.shares[bin]).sum();
            let count = (share * total).round() - left_out;
            let [other, event] = rows.map(|rows| (PSEUDO_ROWS * total / (count * rows)).ln_1p());
            let log_odds = event - other;
            if count > 0.0 && log_odds.abs() > LEAST_STEP {
                mean += share * log_odds.abs();
                let shift = (log_odds * POINTS).round() as i32;
                steps.push(Step { path: [condition].into(), shift });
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
