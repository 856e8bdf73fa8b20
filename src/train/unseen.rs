//! The probabilities and the cut-off, from rows that the runs did not see.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::iter::repeat;

use super::periods::Periods;
use super::prepared::Prepared;
use crate::data::Row;
use crate::defaults::calibration::LEAST_VARIANCE_KEPT;
use crate::defaults::{rows::ENOUGH, time::PERIODS};
use crate::holdout::Validation;
use crate::logistic::moments;
use crate::metric::Ranking;
use crate::random::Stream;
use crate::refit::calibrate::{Calibration, calibrate};
use crate::refit::{Judge, MODEL, Part, Term, Watched, scored, suffice};
use crate::workers::Workers;

/// Each comes from the evaluation set where that has the rows for it, and otherwise from the unseen
/// rows, or with a `time` from the latest of those.
pub(super) fn line_and_cut_off(prepared: &Prepared, part: &Part) -> (Calibration, f64) {
    let Judge { problem, validation, eval, .. } = &prepared.judge;
    let (periods, target) = (problem.holdout.periods(PERIODS).map(Periods), problem.config.target);
    let eval = |least| {
        scored(&eval.as_ref().filter(|it| suffice(&it.rows, least))?.rows, &part.scores.eval)
    };
    let unseen = LazyCell::new(|| unseen_scores(prepared, part));
    let latest = |least| {
        let (rows, scores) = &*unseen;
        let latest = periods.as_ref().map(|it| it.latest(rows, least).1);
        // If a class has no unseen row, the others must do.
        let seen = || scored(&validation.rows, &part.scores.train).expect("there are both classes");
        scored(latest.as_ref().unwrap_or(rows), scores).unwrap_or_else(seen)
    };
    let line = eval(ENOUGH).map(|rows| calibrate(&rows)).unwrap_or_else(|| {
        let line = calibrate(&latest(ENOUGH));
        let Some(periods) = &periods else { return line };
        let log_odds = Vec::from_iter(part.scores.unseen_or_seen().map(|score| line.at(score)));
        Calibration { offset: line.offset + periods.shock(&validation.rows, &log_odds), ..line }
    });
    let deciding = target.deciding_rows();
    let rows = eval(deciding).unwrap_or_else(|| latest(deciding));
    (line, target.cut_off(&Ranking::weighted(rows, problem.workers)))
}

/// Training rows, each with its score by the runs that left it out.
fn unseen_scores(prepared: &Prepared, part: &Part) -> (Vec<Row>, Vec<f64>) {
    let Judge { problem, validation, .. } = &prepared.judge;
    let (mut rows, Watched { mut train, mut unseen, .. }) =
        (validation.rows.clone(), part.scores.clone());
    let more = problem.holdout.rows(Stream::Validation, prepared.plan.calibrated);
    let is_run = |term: &Term| term.weights[..MODEL].iter().filter(|&&it| it > 0.0).count() == 1;
    if more.len() > rows.len() && part.terms.iter().any(is_run) {
        let of_folds = problem.workers.map(0..MODEL, |fold| of_fold(prepared, part, &more, fold));
        (rows, train, unseen) = of_folds.into_iter().flatten().collect();
    }
    // Few runs make an unseen score, so each class is drawn in to the spread that new rows will have.
    for (class, noise) in [false, true].into_iter().zip(part.noise).filter(|it| it.1 > 0.0) {
        let known = rows.iter().zip(&unseen).filter(|(row, it)| row.0 == class && !it.is_nan());
        let (mean, spread) = moments(known.map(|(row, &score)| (score, row.2)));
        let kept = (1.0 - noise / (spread * spread)).max(LEAST_VARIANCE_KEPT).sqrt();
        let own = rows.iter().zip(&mut unseen).filter(|(row, _)| row.0 == class);
        own.for_each(|(_, score)| *score = mean + kept * (*score - mean));
    }
    rejoin_ties(&train, &mut unseen);
    (rows, unseen)
}

/// Those of some rows that are in one fold. Each has its score by the whole model, if that has ties
/// to rejoin, and its unseen one. A score that is not known is NaN.
fn of_fold(prepared: &Prepared, part: &Part, rows: &[Row], fold: usize) -> Vec<(Row, f64, f64)> {
    let (Judge { binned, folds, validation, .. }, serial) = (&prepared.judge, &Workers::SERIAL);
    let is_own = |row: &Row| folds.of(row.1) == fold;
    let watched = validation.rows.iter().zip(&part.scores.unseen);
    let known = HashMap::<_, _>::from_iter(
        watched.filter(|it| is_own(it.0) && !it.1.is_nan()).map(|it| (it.0.1, *it.1)),
    );
    let rows = rows.iter().copied().filter(is_own);
    if known.is_empty() {
        return rows.map(|row| (row, f64::NAN, f64::NAN)).collect();
    }
    let own = Validation::new(rows.collect(), &binned.columns, serial);
    let scores = |of: usize, start: &[f64]| {
        let term = part.summed(of, 1.0, serial);
        let start = |row: &Row| part.start_weight * start.get(row.1 as usize).unwrap_or(&0.0);
        let points = own.points(&term.rules, &binned.features, serial).into_iter().zip(&own.rows);
        Vec::from_iter(points.map(|(points, row)| start(row) + term.at(points)))
    };
    let has_ties = rejoin_ties(&part.scores.train, &mut []);
    let seen = if has_ties { scores(MODEL, &prepared.start.log_odds) } else { Vec::new() };
    let both = seen.into_iter().chain(repeat(f64::NAN)).zip(scores(fold, &prepared.start.unseen));
    // The effects have learned from the validation rows, whose own unseen scores allow for that.
    let row =
        |(&row, (seen, unseen)): (&Row, _)| (row, seen, *known.get(&row.1).unwrap_or(&unseen));
    own.rows.iter().zip(both).map(row).collect()
}

/// Gives the rows that the whole model scores alike that score, where they are many. Different runs
/// scatter their unseen scores, and a cut-off among those would take the whole tie or none by luck.
/// Returns whether there is any such tie.
pub(super) fn rejoin_ties(seen: &[f64], unseen: &mut [f64]) -> bool {
    let (least, mut sorted) = (2 + seen.len().isqrt() / 2, seen.to_vec());
    sorted.sort_unstable_by(f64::total_cmp);
    let ties =
        Vec::from_iter(sorted.chunk_by(f64::eq).filter(|it| it.len() >= least).map(|it| it[0]));
    let is_tied = |seen: &f64| ties.binary_search_by(|tie| tie.total_cmp(seen)).is_ok();
    let rows = seen.iter().zip(unseen).filter(|(seen, unseen)| !unseen.is_nan() && is_tied(seen));
    rows.for_each(|(seen, unseen)| *unseen = *seen);
    !ties.is_empty()
}

#[cfg(test)]
mod tests {
    use super::rejoin_ties;

    #[test]
    fn only_a_heavy_tie_is_put_together_again() {
        let seen =
            Vec::from_iter((0..40).map(|row| if row < 20 { 0.5 } else { f64::from(row / 2) }));
        let mut unseen = Vec::from_iter((0..40).map(|row| -f64::from(row)));
        assert!(rejoin_ties(&seen, &mut unseen));
        assert!(unseen[..20] == [0.5; 20] && unseen[20..].iter().all(|&it| it <= -20.0));
        assert!(!rejoin_ties(&seen[20..], &mut []));
    }
}
