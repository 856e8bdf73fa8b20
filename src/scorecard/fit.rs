//! A card's fit: bin each column, leave out noise and copies, and weigh the rest together.

use super::characteristic::Characteristic;
use super::classing::Classing;
use super::constraints::{Constraints, constraints};
use super::cross_fit::{CardCandidate, plain_trends};
use super::sample::CardSample;
use super::select::{Standardised, select, without_copies};
use super::significance::{admission, design_effect, test};
use super::stability::InPeriods;
use super::woe::tally;
use super::{ScorecardBuilder, local_search, points, teacher, top};
use crate::binning::codes::Binned;
use crate::checks::warn_if_mostly_rare;
use crate::defaults::card::*;
use crate::defaults::{folds::CROSS_FITTED, rows};
use crate::error::{Result, ensure};
use crate::folds::{Folds, Sampler, Timeline};
use crate::model::Parts;
use crate::model::card::{Finding, LeftOut, Trend};
use crate::problem::Problem;
use crate::random::Stream;

/// With an `earlier` card, its features keep their bins and no others join them, unless the builder
/// names them. The points still lack their constant.
pub(super) fn fit(
    builder: &ScorecardBuilder,
    problem: Problem,
    earlier: Option<&Parts>,
) -> Result<Parts> {
    let Problem { data, population, workers, control, .. } = problem;
    // No draw follows the seed, so that the same rows always give the same card.
    let sampler = &Sampler::new(data, population, 0)?;
    let mut binnings = Problem { sampler, ..problem }.choose_bins()?;
    let said = builder.by_column(&problem.data.table)?;
    let mut constraints = constraints(builder, &said, problem, earlier, &mut binnings);
    let Binned { features, columns } =
        Binned::new(&data.table, binnings, population, workers, control)?;
    for (input, feature) in features.iter().enumerate() {
        warn_if_mostly_rare(problem.config, &data.table, input, feature, control);
    }
    let timeline = data.time.map(|times| Timeline::of_rows(sampler, times.to_vec()));
    let periods = timeline.map(|it| it.periods(CROSS_FITTED)).filter(|it| it.count() > 1);
    let periods = periods.as_ref().map(Folds::of_rows);
    // Periods only validate the columns. The points and their level come from all the rows alike.
    let folds = sampler.folds(CROSS_FITTED, 0);
    let [sample, compared] = [FITTED_PER_CLASS, rows::SOME].map(|cap| {
        CardSample::new(problem, &columns, folds.of_rows(), sampler.rows(Stream::Validation, cap))
    });

    let one = population.weight_of_a_row();
    let tests = workers.try_map(&mut constraints, |each| {
        control.check()?;
        let masses = tally(&columns[each.position], each.n_bins, problem, None).remove(0);
        each.count_in(one * design_effect(&sample, each, &masses), one, population);
        Ok(test(each.n_ordered, &each.counted(masses)))
    })?;
    let admission = admission(tests.iter().flatten().copied());
    let screened = workers.try_map(constraints.iter().zip(tests), |(each, test)| {
        control.check()?;
        Ok(screen(&sample, each, test.map(|it| admission.admits(it)), periods))
    })?;
    let (mut findings, candidates): (Vec<_>, Vec<_>) = screened.into_iter().unzip();
    let candidates = Vec::from_iter(candidates.into_iter().flatten());

    let cap = builder.max_n_features.filter(|_| earlier.is_none()).unwrap_or(usize::MAX);
    let distinct = without_copies(&compared, &candidates)?;
    let focus = top::focus(&sample, builder.max_n_features).filter(|_| !distinct.is_empty());
    let taught = focus.map(|_| teacher::taught(&sample, &distinct)).transpose()?;
    let (mut card, is_full) =
        select(taught.as_ref().unwrap_or(&sample), distinct, &said.keep, cap, focus)?;
    match &taught {
        Some(taught) => top::fit_to_the_limit(&sample, taught, &mut card)?,
        None => local_search::improve(&sample, &mut card)?,
    }

    points::round(&mut card, builder.scaling.affine(problem.config.event).1)?;
    if card.is_empty() {
        card.push(placeholder(&sample, &constraints)?);
    }

    // Only now is it known which columns a reason may speak of.
    let on_card = Vec::from_iter(card.iter().map(|it| (it, Standardised::new(&compared, it))));
    for CardCandidate { bins, .. } in &candidates {
        let own = Standardised::new(&compared, bins);
        findings[bins.position()].left_out =
            Some(match on_card.iter().find(|it| own.is_copy_of(&it.1)) {
                Some((original, _)) => LeftOut::CopyOf(original.position()),
                None if is_full => LeftOut::NoRoom,
                None if bins.constraints.may_join => LeftOut::Redundant,
                None => LeftOut::NotRefitted,
            });
    }
    // A refit does not evaluate the other columns again, so a reason stays while it holds.
    let before = earlier.and_then(|it| it.card.as_ref()).map_or(&[][..], |it| &it.findings);
    for ((new, old), asked) in findings.iter_mut().zip(before).zip(&constraints) {
        let holds = match old.left_out {
            None | Some(LeftOut::CopyOf(_)) => false,
            Some(LeftOut::Redundant | LeftOut::NoRoom) => said.drop.is_empty(),
            Some(_) => true,
        };
        *new = if holds && !asked.is_kept && !asked.is_dropped { *old } else { *new };
    }
    points::lay_out(builder, problem, features, findings, &card)
}

/// Bins a column on its own. `is_real` is whether its event rates differ by more than chance, if it
/// has more than one value. With a `time`, `periods` has that of each row.
fn screen<'a>(
    sample: &CardSample,
    constraints: &'a Constraints,
    is_real: Option<bool>,
    periods: Option<&[u8]>,
) -> (Finding, Option<CardCandidate<'a>>) {
    let candidate = (is_real == Some(true) || constraints.is_kept).then(|| {
        let (codes, folds) = (&sample.columns[constraints.position], Some(sample.folds));
        let masses = tally(codes, constraints.n_bins, sample.problem, folds).into_iter();
        let masses = Vec::from_iter(masses.map(|it| constraints.counted(it)));
        CardCandidate::new(sample, constraints, &masses)
    });
    // Noise is binned only for its row of the summary.
    let bins = candidate
        .as_ref()
        .map_or_else(|| roughly(sample, constraints, TESTED_BANDS), |it| it.bins.clone());
    let iv = bins.information_value();
    let in_periods = candidate.as_ref().zip(periods).map(|(it, by)| InPeriods::new(it, sample, by));
    let is_stable = in_periods.as_ref().and_then(InPeriods::is_stable);
    let is_strong = iv >= MIN_IV || bins.has_exception();
    let is_forced = constraints.trend.is_some_and(|trend| trend != Trend::Free);
    let left_out = match is_real {
        _ if constraints.is_dropped => Some(LeftOut::Dropped),
        _ if constraints.is_kept => None,
        Some(true) if is_strong => (is_stable == Some(false)).then_some(LeftOut::Unstable),
        Some(true) if is_forced && bins.n_searched == 1 => Some(LeftOut::AgainstTrend),
        Some(true) if iv == 0.0 => Some(LeftOut::Constant),
        Some(_) => Some(LeftOut::Noise),
        None => Some(LeftOut::Constant),
    };
    // It may be a rate that has simply not moved, so it is marked, and not left out.
    let is_dead = in_periods.is_some_and(|it| it.has_gone_constant());
    let is_stable = if is_dead { Some(false) } else { is_stable };
    let finding = Finding { iv, trend: bins.shown_trend(), left_out, is_stable };
    (finding, candidate.filter(|_| left_out.is_none()))
}

fn roughly<'a>(
    sample: &CardSample,
    constraints: &'a Constraints,
    pieces: usize,
) -> Characteristic<'a> {
    let codes = &sample.columns[constraints.position];
    let masses =
        constraints.counted(tally(codes, constraints.n_bins, sample.problem, None).remove(0));
    Classing::new(constraints, masses, pieces, None).grouped(plain_trends(constraints))
}

/// Even a card that tells nothing apart needs one feature to hold its points. A numeric one lists
/// no levels, which may be identifiers.
fn placeholder<'a>(sample: &CardSample, all: &'a [Constraints]) -> Result<Characteristic<'a>> {
    let first =
        all.iter().min_by_key(|it| (it.is_dropped, it.n_ordered == 0)).expect("X has a column");
    ensure!(
        !first.is_dropped,
        "drop names every column, but a scorecard needs at least one. Remove a column from drop."
    );
    sample.problem.control.warn(format!(
        "no column is informative enough for the scorecard, so it ranks nothing: {} only holds the \
         constant points that every row gets. Call summary() to see why each other column was left \
         out.",
        sample.problem.data.table.describe(first.position)
    ));
    Ok(roughly(sample, first, 1))
}
