//! Which of the informative columns get on the card.

use super::joint::Joint;
use super::profile::Profile;
use super::sample::Sample;
use crate::defaults::card::*;
use crate::error::Result;
use crate::model::card::LeftOut;

/// The position of a column, and why it is not on the card.
pub(super) type Dropped = Vec<(usize, LeftOut)>;

/// Centred, and of length 1 or 0, so that a dot product is a correlation.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let length = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
    let factor = if length > 1e-9 { 1.0 / length } else { 0.0 };
    values.iter_mut().for_each(|value| *value = (*value - mean) * factor);
    values
}

/// Of columns that rank the rows alike, or give them the same risks, keeps the first, unless the user
/// has shaped another or it is clearly more informative. Returns them from the most informative.
pub(super) fn without_copies(
    sample: &Sample,
    mut profiles: Vec<Profile>,
    dropped: &mut Dropped,
) -> Result<Vec<Profile>> {
    let is_shaped = |it: &Profile| it.wishes.by_hand || it.wishes.trend.is_some();
    profiles.sort_by_key(|it| (!it.wishes.by_hand, !is_shaped(it)));
    let mut kept: Vec<(Profile, [Vec<f64>; 2])> = Vec::new();
    for profile in profiles {
        sample.problem.control.check()?;
        let views = [profile.ranks(), profile.by_bin(|group| group.marginal)];
        let views = views.map(|by_bin| standardised(sample.read(profile.position, &by_bin)));
        let is_like = |others: &[Vec<f64>; 2]| {
            let correlation =
                |at: usize| views[at].iter().zip(&others[at]).map(|(a, b)| a * b).sum::<f64>();
            correlation(0).abs() >= COPY_CORRELATIONS[0] || correlation(1) >= COPY_CORRELATIONS[1]
        };
        let Some(other) =
            kept.iter_mut().find(|other| !profile.wishes.by_hand && is_like(&other.1))
        else {
            kept.push((profile, views));
            continue;
        };
        let is_better = profile.information_value() > BETTER_COPY * other.0.information_value();
        let mut loser = (profile, views);
        if is_better && !is_shaped(&other.0) {
            std::mem::swap(other, &mut loser);
        }
        dropped.push((loser.0.position, LeftOut::CopyOf(other.0.position)));
    }
    let mut kept = Vec::from_iter(kept.into_iter().map(|each| each.0));
    kept.sort_by(|a, b| b.information_value().total_cmp(&a.information_value()));
    Ok(kept)
}

/// Drops the features that add next to nothing to the others.
pub(super) fn prune(joint: &mut Joint, dropped: &mut Dropped) -> Result<()> {
    loop {
        let workers = joint.sample.problem.workers;
        let worths = workers.map(0..joint.profiles.len(), |at| joint.worth(at));
        let best = worths.iter().copied().fold(0.0, f64::max);
        let least = MIN_WORTH.0.max(MIN_WORTH.1 * worths.iter().sum::<f64>()).min(best);
        let is_idle = |&at: &usize| worths[at] < least && !joint.profiles[at].wishes.by_hand;
        let mut idle = Vec::from_iter((0..worths.len()).filter(is_idle));
        if idle.is_empty() {
            return Ok(());
        }
        // The worse half goes first: those that shared an effect with them may then be worth more.
        idle.sort_by(|&a, &b| worths[a].total_cmp(&worths[b]));
        idle.truncate(idle.len().div_ceil(2));
        idle.sort_unstable();
        dropped.extend(
            idle.into_iter().rev().map(|at| (joint.remove(at).position, LeftOut::Redundant)),
        );
        joint.settle()?;
    }
}

/// A fit, and how good it is.
struct Judged<'a> {
    joint: Joint<'a>,
    likelihood: f64,
    exact: f64,
    /// A lead on the exact objective that is seldom luck.
    clear_lead: f64,
}

impl<'a> Judged<'a> {
    fn new(joint: Joint<'a>) -> Self {
        let (sample, scores) = (joint.sample, joint.scores());
        let (exact, clear_lead) =
            (sample.merit(sample.scored(&scores)), GAIN_PER_FEATURE * sample.least_gain(&scores));
        Self { likelihood: joint.likelihood(), joint, exact, clear_lead }
    }

    /// The one that is clearly ahead on the exact objective, or else the likelier, which is steadier.
    fn or_better(self, other: Self) -> Self {
        let is_clear = (other.exact - self.exact).abs() > self.clear_lead;
        let gives_way =
            if is_clear { other.exact > self.exact } else { other.likelihood > self.likelihood };
        if gives_way { other } else { self }
    }
}

/// The best fit with one more of the candidates. Only the most promising are tried.
fn extended<'a>(joint: &Joint<'a>, candidates: &[Profile]) -> Result<Judged<'a>> {
    let workers = joint.sample.problem.workers;
    let is_new = |it: &&Profile| joint.profiles.iter().all(|held| held.position != it.position);
    let mut promising = workers.map(candidates.iter().filter(is_new), |it| (it, joint.promise(it)));
    promising.sort_by(|a, b| b.1.total_cmp(&a.1));
    promising.truncate(TRIED);
    let tried = workers.try_map(promising, |(profile, _)| {
        let mut joint = joint.clone();
        joint.profiles.push(profile.clone());
        joint.settle()?;
        Ok(Judged::new(joint))
    })?;
    Ok(tried.into_iter().reduce(Judged::or_better).expect("the cap is below the candidates"))
}

/// A fit of `cap` of the candidates, added one at a time. Then the first ones may give way to
/// others that suit the later ones better.
pub(super) fn best_few<'a>(
    sample: &'a Sample<'a>,
    candidates: &[Profile],
    cap: usize,
) -> Result<Joint<'a>> {
    let mut best = extended(&Joint::new(sample, Vec::new()), candidates)?;
    for _ in 1..cap {
        best = extended(&best.joint, candidates)?;
    }
    let chosen = Vec::from_iter(best.joint.profiles.iter().map(|profile| profile.position));
    for position in &chosen[..(cap - 1).min(REOPENED)] {
        let mut without = best.joint.clone();
        let at = without.profiles.iter().position(|it| it.position == *position);
        without.remove(at.expect("each is swapped only once"));
        without.settle()?;
        best = best.or_better(extended(&without, candidates)?);
    }
    Ok(best.joint)
}
