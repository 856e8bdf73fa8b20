//! A card's fit: bin each column, leave out noise and copies, fit the rest together, and improve
//! them on the exact metric.

use super::ScorecardBuilder;
use super::chance::admitted_level;
use super::climb::climb;
use super::joint::Joint;
use super::profile::{Profile, Wishes};
use super::sample::Sample;
use super::select::{Dropped, best_few, prune, without_copies};
use super::tally::{tally, weight_of_a_row};
use super::wishes::wishes;
use crate::binning::Feature;
use crate::binning::codes::Binned;
use crate::defaults::card::*;
use crate::error::Result;
use crate::holdout::Holdout;
use crate::model::Model;
use crate::model::card::{Finding, LeftOut, Trend};
use crate::random::Stream;
use crate::train::Problem;

/// What a fit has found, before it is turned into points.
pub(super) struct Effects {
    /// Every column, on fine bins.
    pub features: Vec<Feature>,
    pub findings: Vec<Finding>,
    /// The features on the card, in the table's order.
    pub profiles: Vec<Profile>,
    /// What their values lack of the log-odds of the event.
    pub offset: f64,
}

/// With an `earlier` card, its features keep their bins and no others join them, unless the builder
/// sets their bins by hand.
pub(super) fn fit(
    card: &ScorecardBuilder,
    problem: Problem,
    earlier: Option<&Model>,
) -> Result<Effects> {
    let Problem { data, population, workers, control, .. } = problem;
    // These draws only spare time on a large table, so they do not follow the seed.
    let unseeded = Holdout::new(data, population, 0)?;
    let mut binnings = Problem { holdout: &unseeded, ..problem }.choose_bins()?;
    let wishes = wishes(card, problem, earlier, &mut binnings);
    let Binned { features, columns } =
        Binned::new(&data.table, binnings, population, workers, control)?;
    let one = weight_of_a_row(problem);
    let sample = |cap| {
        Sample::new(
            problem,
            &columns,
            population.represented(&unseeded.sample(Stream::Validation, cap)),
            one,
        )
    };
    let profiles = workers.try_map(wishes.into_iter().enumerate(), |(at, wishes)| {
        control.check()?;
        let binning = &features[at].binning;
        let masses = tally(&columns[at], binning.n_bins(), problem).into_iter();
        Ok(Profile::new(at, binning, masses.map(|mass| mass.map(|it| it / one)).collect(), wishes))
    })?;
    let rows = (population.total[0] + population.total[1]) / one;
    let pieces = ((rows / ROWS_PER_PIECE) as usize).clamp(PIECES.0, PIECES.1);
    // Even a card that tells nothing apart needs one feature to hold its points. A numeric one
    // lists no levels, which may be identifiers.
    let at = features.iter().position(|it| it.binning.n_ordered() > 0).unwrap_or(0);
    let flat =
        Profile::new(at, &features[at].binning, profiles[at].masses.clone(), Wishes::default());
    let (mut findings, mut candidates) = screen(problem, profiles, pieces)?;
    if let Some(earlier) = earlier.and_then(|model| model.parts.card.as_ref()) {
        candidates.retain(|profile| profile.wishes.by_hand);
        // A reason stays with the figures that it rests on.
        let pairs = findings.iter_mut().zip(&earlier.findings);
        pairs.filter(|(_, old)| old.left_out.is_some()).for_each(|(new, old)| *new = *old);
    }

    let mut dropped = Dropped::new();
    let mut candidates = without_copies(&sample(COMPARED_PER_CLASS), candidates, &mut dropped)?;
    if candidates.is_empty() {
        control.warn(format!(
            "no column is informative enough for the card, so it ranks nothing: {} only holds its \
             points. The summary says why each other column is left out.",
            data.table.describe(flat.position)
        ));
        candidates.push(flat.grouped(1, None));
    }
    let sample = sample(FITTED_PER_CLASS);
    let cap = card.max_n_features.filter(|&cap| cap < candidates.len() && earlier.is_none());
    let mut joint;
    if let Some(cap) = cap {
        dropped.extend(candidates.iter().map(|profile| (profile.position, LeftOut::NoRoom)));
        joint = best_few(&sample, &candidates, cap)?;
        // With many features, this would mostly fit their noise.
        joint.recut(pieces)?;
    } else {
        joint = Joint::new(&sample, candidates);
        joint.settle()?;
    }
    prune(&mut joint, &mut dropped)?;
    joint.profiles.sort_by_key(|profile| profile.position);
    climb(&sample, &mut joint.profiles)?;
    dropped.into_iter().for_each(|(at, why)| findings[at].left_out = Some(why));
    let (offset, profiles) = (joint.offset(), joint.profiles);
    Ok(Effects { features, findings, profiles, offset })
}

/// Bins every column on its own. Returns what that shows, and the columns that tell something.
fn screen(
    problem: Problem,
    profiles: Vec<Profile>,
    pieces: usize,
) -> Result<(Vec<Finding>, Vec<Profile>)> {
    let p_values = problem.workers.map(&profiles, Profile::test);
    let level = admitted_level(p_values.iter().flatten().copied());
    let screened =
        problem.workers.try_map(profiles.into_iter().zip(p_values), |(profile, p_value)| {
            problem.control.check()?;
            let is_real = p_value.is_some_and(|test| test.p_value <= level);
            // Noise is binned only for its row of the summary.
            let pieces = if is_real || profile.wishes.by_hand { pieces } else { TESTED_BANDS };
            let profile = profile.grouped(pieces, None);
            let iv = profile.information_value();
            let is_forced = profile.wishes.trend.is_some_and(|trend| trend != Trend::Free);
            let left_out = match p_value {
                _ if profile.wishes.by_hand || (is_real && iv >= MIN_IV) => None,
                Some(_) if is_real && is_forced && profile.n_searched() == 1 => {
                    Some(LeftOut::AgainstTrend)
                }
                Some(_) if is_real && iv == 0.0 => Some(LeftOut::Constant),
                Some(_) => Some(LeftOut::Noise),
                None => Some(LeftOut::Constant),
            };
            Ok((
                Finding { iv, trend: profile.trend(), left_out },
                left_out.is_none().then_some(profile),
            ))
        })?;
    let (findings, candidates): (Vec<_>, Vec<_>) = screened.into_iter().unzip();
    Ok((findings, candidates.into_iter().flatten().collect()))
}
