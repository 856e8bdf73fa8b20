//! A card's fit: bin each column, leave out noise and copies, and weigh the rest together.

use super::characteristic::Characteristic;
use super::classing::Classing;
use super::constraints::{Constraints, constraints};
use super::cross_fit::{Candidate, plain_trends};
use super::sample::Sample;
use super::select::{Selection, Standardised, without_copies};
use super::significance::{admitted_level, design_effect, test};
use super::woe::{tally, weight_of_a_row};
use super::{ScorecardBuilder, local_search, points};
use crate::binning::codes::Binned;
use crate::defaults::card::*;
use crate::error::{Result, ensure};
use crate::holdout::Holdout;
use crate::model::Parts;
use crate::model::card::{Finding, LeftOut, Trend};
use crate::random::Stream;
use crate::train::Problem;

/// With an `earlier` card, its features keep their bins and no others join them, unless the builder
/// names them. The points still lack their constant.
pub(super) fn fit(
    builder: &ScorecardBuilder,
    problem: Problem,
    earlier: Option<&Parts>,
) -> Result<Parts> {
    let Problem { data, population, workers, control, .. } = problem;
    // No draw follows the seed, so that the same rows always give the same card.
    let holdout = &Holdout::new(data, population, 0)?;
    let mut binnings = Problem { holdout, ..problem }.choose_bins()?;
    let mut constraints = constraints(builder, problem, earlier, &mut binnings);
    let Binned { features, columns } =
        Binned::new(&data.table, binnings, population, workers, control)?;
    let periods = holdout.periods(PERIODS).filter(|it| it.contains(&1));
    let is_timed = periods.is_some();
    let folds = periods.unwrap_or_else(|| {
        let folds = holdout.folds(FOLDS, 0).0;
        (0..data.table.n_rows() as u32).map(|row| folds.of(row) as u8).collect()
    });
    let [sample, compared] = [FITTED_PER_CLASS, COMPARED_PER_CLASS].map(|cap| {
        let rows = population.represented(&holdout.sample(Stream::Validation, cap));
        Sample::new(problem, &columns, (&folds, is_timed), rows)
    });

    let one = weight_of_a_row(population);
    let tests = workers.try_map(&mut constraints, |each| {
        control.check()?;
        let masses = tally(&columns[each.position], each.n_bins, problem, None).remove(0);
        each.count_in(one * design_effect(&sample, each, &masses), one, population);
        Ok(test(each.n_ordered, &each.counted(masses)))
    })?;
    let level = admitted_level(tests.iter().flatten().copied());
    let screened = workers.try_map(constraints.iter().zip(tests), |(each, test)| {
        control.check()?;
        Ok(screen(&sample, each, test.map(|it| it.p_value <= level)))
    })?;
    let (mut findings, candidates): (Vec<_>, Vec<_>) = screened.into_iter().unzip();
    let candidates = Vec::from_iter(candidates.into_iter().flatten());
    let joining =
        Vec::from_iter(candidates.iter().filter(|it| it.bins.constraints.may_join).cloned());

    let mut chosen = without_copies(&compared, &joining)?;
    let n_kept = chosen.partition_point(|it| it.bins.constraints.is_kept);
    let cap = builder.max_n_features.filter(|_| earlier.is_none()).unwrap_or(usize::MAX);
    ensure!(
        builder.keep.len() <= cap,
        "keep names {} columns, but max_n_features is {cap}",
        builder.keep.len()
    );
    // Bins by hand keep a column only where there is room for all such columns.
    chosen.sort_by_key(|it| !builder.keep.contains(&it.bins.position()));
    let n_kept = if n_kept > cap { builder.keep.len() } else { n_kept };
    let is_full = chosen.len() > cap.min(MAX_CANDIDATES);
    chosen.truncate(MAX_CANDIDATES.max(n_kept));
    let held_out = &workers.map(&chosen, |it| it.held_out(&sample));
    let selection = Selection { sample: &sample, held_out, n_kept };
    let fit = selection.pruned(match cap < chosen.len() {
        true => selection.best_few(cap)?,
        false => selection.fit((0..chosen.len()).collect())?,
    })?;
    let mut card = Vec::from_iter(fit.members.iter().map(|&at| chosen[at].bins.clone()));
    let is_full = is_full && (card.len() == cap || chosen.len() == MAX_CANDIDATES);
    fit.set_values(&sample, held_out, &mut card)?;
    card.sort_by_key(Characteristic::position);
    local_search::improve(&sample, &mut card)?;

    points::round(&mut card, builder.scaling.affine(problem.config.event).1)?;
    if card.is_empty() {
        card.push(placeholder(&sample, &constraints)?);
    }
    // Only now is it known which columns a reason may speak of.
    let on_card = Vec::from_iter(card.iter().map(|it| (it, Standardised::new(&compared, it))));
    let still_holds =
        |why| builder.drop.is_empty() && matches!(why, LeftOut::Redundant | LeftOut::NoRoom);
    for Candidate { bins, .. } in &candidates {
        let (own, at) = (Standardised::new(&compared, bins), bins.position());
        let original = on_card.iter().find(|it| own.is_copy_of(&it.1));
        let before = earlier.and_then(|it| it.card.as_ref()?.findings.get(at)?.left_out);
        findings[at].left_out = Some(match original {
            Some((original, _)) => LeftOut::CopyOf(original.position()),
            None if is_full => LeftOut::NoRoom,
            None if bins.constraints.may_join => LeftOut::Redundant,
            None => before.filter(|it| still_holds(*it)).unwrap_or(LeftOut::NotRefitted),
        });
    }
    // A refit does not judge a column on its own again: its reason stays, with its figures.
    let before = earlier.and_then(|it| it.card.as_ref()).map_or(&[][..], |it| &it.findings);
    for ((new, old), asked) in findings.iter_mut().zip(before).zip(&constraints) {
        use LeftOut::{AgainstTrend, Constant, Dropped, Noise, Unstable};
        let is_its_own =
            matches!(old.left_out, Some(Constant | Noise | AgainstTrend | Unstable | Dropped));
        if is_its_own && !asked.is_kept && !asked.is_dropped {
            *new = *old;
        }
    }
    points::lay_out(builder, problem, features, findings, &card)
}

/// Bins a column on its own. `is_real` is whether its event rates differ by more than chance, if it
/// has more than one value.
fn screen<'a>(
    sample: &Sample,
    constraints: &'a Constraints,
    is_real: Option<bool>,
) -> (Finding, Option<Candidate<'a>>) {
    let candidate = (is_real == Some(true) || constraints.is_kept).then(|| {
        let (codes, folds) = (&sample.columns[constraints.position], Some(sample.folds));
        let masses = tally(codes, constraints.n_bins, sample.problem, folds).into_iter();
        Candidate::new(
            sample,
            constraints,
            &Vec::from_iter(masses.map(|it| constraints.counted(it))),
        )
    });
    // Noise is binned only for its row of the summary.
    let bins = candidate
        .as_ref()
        .map_or_else(|| roughly(sample, constraints, TESTED_BANDS), |it| it.bins.clone());
    let iv = bins.information_value();
    let is_stable = candidate.as_ref().filter(|_| sample.is_timed).map(|it| it.is_stable(sample));
    let is_forced = constraints.trend.is_some_and(|trend| trend != Trend::Free);
    let left_out = match is_real {
        _ if constraints.is_dropped => Some(LeftOut::Dropped),
        _ if constraints.is_kept => None,
        Some(true) if iv >= MIN_IV => (is_stable == Some(false)).then_some(LeftOut::Unstable),
        Some(true) if is_forced && bins.n_searched == 1 => Some(LeftOut::AgainstTrend),
        Some(true) if iv == 0.0 => Some(LeftOut::Constant),
        Some(_) => Some(LeftOut::Noise),
        None => Some(LeftOut::Constant),
    };
    let finding = Finding { iv, trend: bins.shown_trend(), left_out, is_stable };
    (finding, candidate.filter(|_| left_out.is_none()))
}

fn roughly<'a>(sample: &Sample, constraints: &'a Constraints, pieces: usize) -> Characteristic<'a> {
    let codes = &sample.columns[constraints.position];
    let masses =
        constraints.counted(tally(codes, constraints.n_bins, sample.problem, None).remove(0));
    Classing::new(constraints, masses, pieces, None).grouped(plain_trends(constraints))
}

/// Even a card that tells nothing apart needs one feature to hold its points. A numeric one lists
/// no levels, which may be identifiers.
fn placeholder<'a>(sample: &Sample, all: &'a [Constraints]) -> Result<Characteristic<'a>> {
    let first =
        all.iter().min_by_key(|it| (it.is_dropped, it.n_ordered == 0)).expect("X has a column");
    ensure!(!first.is_dropped, "drop names every column, and a card needs one");
    sample.problem.control.warn(format!(
        "no column is informative enough for the card, so it ranks nothing: {} only holds its \
         points. The summary says why each other column is left out.",
        sample.problem.data.table.describe(first.position)
    ));
    Ok(roughly(sample, first, 1))
}
