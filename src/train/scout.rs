//! Short runs that are thrown away, once they have shown which features of a wide table matter.

use super::problem::Problem;
use crate::boost::{Bag, Branch, Credit, FeatureDraw, Inputs};
use crate::defaults::scouts::*;
use crate::error::Result;
use crate::holdout::Validation;

pub(super) struct Scouted {
    /// How the fit's runs are to draw their features.
    pub feature_draw: FeatureDraw,
    /// For each validation row, whether the scouts left it alone.
    pub unseen: Vec<bool>,
}

pub(super) fn scout(problem: Problem, inputs: &Inputs, validation: &Validation) -> Result<Scouted> {
    let (Problem { holdout, workers, control, .. }, plan) = (problem, &inputs.plan);
    if plan.trust_in_scouts == 0.0 {
        let feature_draw = FeatureDraw::even(plan.features_per_round, 1);
        return Ok(Scouted { feature_draw, unseen: vec![true; validation.len()] });
    }
    control.plan(plan.scouts * ROUNDS + plan.pilots * plan.n_rounds);
    let seen = holdout.scouted(plan.scouts);
    let mut credits = vec![Credit::default(); inputs.binned.features.len()];
    let even = FeatureDraw::even(plan.features_per_scouted_round, MORE_ROWS);
    let found = workers.try_map(0..plan.scouts, |index| {
        let (rows, random) = holdout.scout_bag(&seen, index);
        let spare = workers.spare(plan.scouts);
        let (bag, scores) = Bag::new(inputs, &even, rows, spare);
        let mut scout = Branch::new(&bag, scores, random);
        scout.credits = credits.clone();
        scout.play(&bag, None, 0..ROUNDS, spare)?;
        Ok(scout.credits)
    })?;
    for found in found {
        for (sum, credit) in credits.iter_mut().zip(found) {
            *sum = Credit { draws: sum.draws + credit.draws, gain: sum.gain + credit.gain };
        }
    }
    let fewer = (1.0 - SAVED_DRAWS * plan.trust_in_scouts) * plan.features_per_round as f64;
    let appeal = appeal(&credits, &inputs.varying);
    let feature_draw =
        FeatureDraw::even(fewer.ceil() as usize, 1).favouring(&appeal, plan.trust_in_scouts);
    Ok(Scouted { feature_draw, unseen: holdout.unseen(&validation.rows, &seen) })
}

/// Each column's appeal; empty if nothing has been gained. It grows with the gain per draw and
/// levels off, so that the strongest features do not crowd out the other useful ones.
fn appeal(credits: &[Credit], varying: &[u32]) -> Vec<f64> {
    let total = |of: fn(&Credit) -> f64| credits.iter().map(of).sum::<f64>();
    let usual = total(|credit| credit.gain) / total(|credit| credit.draws);
    if !usual.is_normal() {
        return Vec::new();
    }
    let rate = |&feature: &u32| {
        let Credit { draws, gain } = credits[feature as usize];
        (gain / usual + PRIOR_DRAWS) / (draws + PRIOR_DRAWS)
    };
    let mut rates: Vec<f64> = varying.iter().map(rate).collect();
    let median = *rates.select_nth_unstable_by(varying.len() / 2, f64::total_cmp).1;
    let mut appeal = vec![0.0; credits.len()];
    for feature in varying {
        let shortfall = CLEARLY_USEFUL * median / rate(feature);
        appeal[*feature as usize] = 1.0 / (1.0 + shortfall * shortfall);
    }
    let mean = appeal.iter().sum::<f64>() / varying.len() as f64;
    appeal.into_iter().map(|appeal| appeal / mean).collect()
}
