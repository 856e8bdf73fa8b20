//! Short runs that are thrown away, once they have shown which features of a wide table matter.

use super::Fit;
use super::branch::{Branch, Credit};
use super::focus::Focus;
use super::ground::Ground;
use super::plan::SCOUT_ROUNDS;
use super::watch::Watch;
use crate::error::Result;
use crate::sample::{ByClass, Stream, choose, random};
use crate::workers::Workers;

/// Each wave of scouts draws by what the earlier ones found, and so can find interactions.
const WAVES: usize = 2;
/// The share of a scout's draws that follow the earlier waves.
const TRUST: f64 = 0.3;
/// A scout's rounds search this many times the usual rows and features.
const MORE_ROWS: usize = 2;
const MORE_FEATURES: usize = 3;
/// The share of each class that the scouts may see, and the most rows of it that one of them takes.
const SEEN: f64 = 0.75;
const ROWS_PER_CLASS: usize = 3_000;
/// The share of its features that a later round can do without, if it fully trusts the scouts.
const SAVED_DRAWS: f64 = 0.4;
/// Every feature starts with this many draws of average gain.
const PRIOR_DRAWS: f64 = 5.0;
/// At this many times the median gain per draw, a feature has half of the greatest appeal.
const CLEARLY_USEFUL: f64 = 20.0;

pub(crate) struct Scouted {
    /// How the fit's runs are to draw their features.
    pub focus: Focus,
    /// For each watched row, whether the scouts left it alone. The others are never out of bag:
    /// the features were chosen on them, so they would flatter any run.
    pub unseen: Vec<bool>,
}

pub(super) fn scout(fit: &Fit, watch: &Watch, workers: &Workers) -> Result<Scouted> {
    let plan = &fit.plan;
    if plan.trust_in_scouts == 0.0 {
        let focus = Focus::even(plan.features_per_round, 1);
        return Ok(Scouted { focus, unseen: vec![true; watch.len()] });
    }
    fit.control.plan(WAVES * plan.scouts * SCOUT_ROUNDS + plan.pilots * plan.n_rounds);
    let stream = |index| random(fit.params.random_state, Stream::Scout, index);
    let mut random = stream(WAVES * plan.scouts);
    let seen: ByClass = fit.population.rows.each_ref().map(|rows| {
        let count = ((SEEN * rows.len() as f64) as usize).min(plan.scouts * ROWS_PER_CLASS);
        choose(rows, count, &mut random)
    });
    let mut credits = vec![Credit::default(); fit.binned.features.len()];
    for wave in 0..WAVES {
        let focus = Focus::even(MORE_FEATURES * plan.features_per_round, MORE_ROWS)
            .favouring(&appeal(&credits, &fit.varying), TRUST);
        let found = workers.try_map(wave * plan.scouts..(wave + 1) * plan.scouts, |index| {
            let mut random = stream(index);
            let bag = seen.each_ref().map(|rows| choose(rows, ROWS_PER_CLASS, &mut random));
            let spare = workers.spare(plan.scouts);
            let (ground, ledger) = Ground::new(fit, &focus, bag, spare);
            let mut scout = Branch::new(&ground, ledger, random);
            scout.credits = vec![Credit::default(); credits.len()];
            scout.play(&ground, None, 0..SCOUT_ROUNDS, spare)?;
            Ok(scout.credits)
        })?;
        for found in found {
            for (sum, credit) in credits.iter_mut().zip(found) {
                *sum = Credit { draws: sum.draws + credit.draws, gain: sum.gain + credit.gain };
            }
        }
    }
    let fewer = (1.0 - SAVED_DRAWS * plan.trust_in_scouts) * plan.features_per_round as f64;
    let appeal = appeal(&credits, &fit.varying);
    let focus = Focus::even(fewer.ceil() as usize, 1).favouring(&appeal, plan.trust_in_scouts);
    Ok(Scouted { focus, unseen: watch.outside(&seen) })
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
