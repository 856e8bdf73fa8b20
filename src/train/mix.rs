//! Mixes a second member into a model, in the share that the unseen rows support.

use super::calibrate::Calibration;
use super::judge::Judge;
use super::member::{Member, Watched};
use crate::defaults::calibration::WEAK_SLOPE;
use crate::defaults::mix::*;
use crate::logistic::{moments, probability};

/// Returns whether `other` got a share. It gets only `trust` of what those rows say.
pub(super) fn mix(judge: &Judge, main: &mut Member, other: Member, trust: f64) -> bool {
    let Some((share, scale)) = share(judge, main, &other) else { return false };
    main.mix(1.0 - trust * share, other, trust * share * scale);
    true
}

/// The other's share of the log-odds, and what turns its scores into the main member's units.
///
/// The best share on a few rows is mostly luck. So this is the mean of all the shares, each weighted
/// by how likely its loss makes it.
fn share(judge: &Judge, main: &Member, other: &Member) -> Option<(f64, f64)> {
    let workers = judge.problem.workers;
    let line = |member: &Member| Some(judge.calibrated(member, &member.scores.unseen)?.1);
    let (own, theirs) = workers.both(|| line(main), || line(other));
    let (own, theirs) = (own?, theirs?);
    let scale = theirs.slope / own.slope.max(WEAK_SLOPE);
    let gap =
        gap_variance(judge, [(main, own), (other, theirs)]) / own.slope.max(WEAK_SLOPE).powi(2);
    let noises = [main.noise / gap, other.noise * scale * scale / gap];
    let mixed = |share: f64| main.scores.mixed(1.0 - share, &other.scores, share * scale);
    let (mut found, mut best) = (Vec::new(), f64::NEG_INFINITY);
    for share in SHARES {
        let here = evidence(judge, &mixed(share))?;
        found.push(here);
        best = best.max(here);
        if here < best - HOPELESS {
            break;
        }
    }
    let chances = Vec::from_iter(found.iter().map(|it| libm::exp(it - best)));
    let weighted: f64 = chances.iter().zip(SHARES).map(|(chance, share)| chance * share).sum();
    let share = weighted / chances.iter().sum::<f64>();
    // Mixing also averages away the noise of the unseen scores, which new rows will not have.
    let [own, theirs] =
        noises.map(|noise| if judge.eval.is_some() { 0.0 } else { noise.min(MOST_NOISE) });
    let share =
        ((share - own) / (1.0 - own - theirs).max(1.0 - MOST_NOISE)).min(SHARES[SHARES.len() - 1]);
    (share >= LEAST_SHARE).then_some((share, scale))
}

/// The exact objective on the scale of a log-likelihood: what it takes to tell a gain from luck.
pub(super) fn evidence(judge: &Judge, scores: &Watched) -> Option<f64> {
    let rows =
        judge.eval.unwrap_or(judge.validation).rarer() as f64 / judge.problem.holdout.redundancy();
    Some(-SHARPNESS * rows * (1.0 - judge.merit(scores)?).max(0.0).sqrt())
}

/// The variance of the gap between two members' log-odds, on the unseen rows that are in doubt.
fn gap_variance(judge: &Judge, members: [(&Member, Calibration); 2]) -> f64 {
    let gap = |(row, &(_, _, weight)): (usize, &(bool, u32, f64))| {
        let [own, theirs] = members.map(|(member, line)| line.at(member.scores.unseen[row]));
        let chance = probability(own.midpoint(theirs));
        (!chance.is_nan()).then_some((own - theirs, weight * (chance * (1.0 - chance) + 1e-9)))
    };
    let gaps = Vec::from_iter(judge.validation.rows.iter().enumerate().filter_map(gap));
    moments(gaps.into_iter()).1.powi(2).max(f64::MIN_POSITIVE)
}
