//! The probabilities and the cut-off, from rows that the runs did not see.

use std::cell::LazyCell;

use super::prepared::Prepared;
use crate::data::{Mass, Row};
use crate::defaults::calibration::LEAST_VARIANCE_KEPT;
use crate::defaults::time::{CALIBRATED, LEAST_ROWS};
use crate::holdout::Validation;
use crate::logistic::moments;
use crate::metric::Ranking;
use crate::problem::Problem;
use crate::refit::calibrate::{Calibration, calibrate};
use crate::refit::{Judge, Part, Term, Unseen, scored};
use crate::workers::Workers;

/// Whether some rows have enough of each class, and a fifth of that in this share of it.
pub(super) fn suffice(rows: &[Row], shares: Mass<f64>) -> bool {
    let count =
        |class: bool| rows.iter().filter(|row| row.0 == class && row.2 > 0.0).count() as f64;
    [false, true]
        .into_iter()
        .zip(shares)
        .all(|(class, share)| count(class) * (5.0 * share).min(1.0) >= LEAST_ROWS)
}

/// Each comes from the evaluation set where that has the rows for it, and otherwise from all the
/// unseen rows, or with a `time` from the latest of those.
pub(super) fn line_and_cut_off(prepared: &Prepared, part: &Part) -> (Calibration, f64) {
    let (judge, periods) = (prepared.judge(), prepared.periods.as_ref());
    let eval = |shares| {
        scored(&judge.eval.filter(|it| suffice(&it.rows, shares))?.rows, &part.scores.eval)
    };
    let unseen = LazyCell::new(|| unseen_scores(prepared, part));
    let latest = |shares| {
        let (rows, scores) = &*unseen;
        let latest =
            periods.map(|it| it.latest(rows, CALIBRATED)).filter(|rows| suffice(rows, shares));
        // If a class has no unseen row, the others must do.
        let seen =
            || scored(&judge.validation.rows, &part.scores.train).expect("there are both classes");
        scored(latest.as_ref().unwrap_or(rows), scores).unwrap_or_else(seen)
    };
    let line = eval([1.0; 2]).map(|rows| calibrate(&rows)).unwrap_or_else(|| {
        let (line, (rows, scores)) = (calibrate(&latest([1.0; 2])), &*unseen);
        let log_odds = || Vec::from_iter(scores.iter().map(|&score| line.at(score)));
        Calibration {
            offset: line.offset + periods.map_or(0.0, |it| it.shock(rows, &log_odds())),
            ..line
        }
    });
    // A cut-off that is set by a share needs rows beyond it, and no events.
    let target = judge.problem.config.target;
    let deciding =
        target.max_fpr().or(target.cut()).map_or([1.0; 2], |share| [share, f64::INFINITY]);
    let rows = eval(deciding).unwrap_or_else(|| latest(deciding));
    (line, target.cut_off(&Ranking::weighted(rows, judge.problem.workers)))
}

/// The training rows, each with its score by the runs that left it out.
fn unseen_scores(prepared: &Prepared, part: &Part) -> (Vec<Row>, Vec<f64>) {
    let Judge { problem: Problem { population, .. }, validation, .. } = prepared.judge();
    let is_sample = validation.len() < population.counts().iter().sum();
    let all = (is_sample && part.terms.iter().any(|term| term.fold().is_some()))
        .then(|| of_all_rows(prepared, part));
    let (rows, mut scores) =
        all.unwrap_or_else(|| (validation.rows.clone(), part.scores.unseen.clone()));

    // Few runs make an unseen score, so each class is drawn in to the spread that new rows will have.
    for (class, noise) in [false, true].into_iter().zip(part.noise).filter(|it| it.1 > 0.0) {
        let members =
            rows.iter().zip(&scores).filter(|(row, score)| row.0 == class && !score.is_nan());
        let (mean, spread) = moments(members.map(|(row, &score)| (score, row.2)));
        let kept = (1.0 - crate::params::tune("denoise", 1.0) * noise / (spread * spread))
            .max(LEAST_VARIANCE_KEPT)
            .sqrt();
        let own = rows.iter().zip(&mut scores).filter(|(row, _)| row.0 == class);
        own.for_each(|(_, score)| *score = mean + kept * (*score - mean));
    }
    (rows, scores)
}

/// The same for every row, where the validation rows are a sample.
fn of_all_rows(prepared: &Prepared, part: &Part) -> (Vec<Row>, Vec<f64>) {
    let Judge {
        problem: Problem { data, population, workers, .. }, binned, folds, validation, ..
    } = prepared.judge();
    let (mut scores, mut is_left_out) =
        (vec![f64::NAN; data.table.n_rows()], vec![false; prepared.plan.folds]);
    let known = || validation.rows.iter().zip(&part.scores.unseen).filter(|it| !it.1.is_nan());
    known().for_each(|(row, _)| is_left_out[folds.of(row.1)] = true);
    let of_folds = workers.map((0..is_left_out.len()).filter(|&fold| is_left_out[fold]), |fold| {
        let weight = |term: &Term| match term.unseen {
            Unseen::All => term.weight,
            Unseen::Fold(own, weight) if own == fold => weight,
            _ => 0.0,
        };
        let (term, serial) = (part.summed(weight, &Workers::SERIAL), &Workers::SERIAL);
        let rows = population
            .rows
            .each_ref()
            .map(|class| class.iter().copied().filter(|&row| folds.of(row) == fold).collect());
        let rows = Validation::new(population, &rows, &binned.columns, serial);
        let points = rows.points(&term.rules, &binned.features, serial).into_iter();
        Vec::from_iter(
            rows.numbers()
                .into_iter()
                .zip(points.map(|it| (f64::from(it) - term.centre) * term.weight)),
        )
    });
    for (row, score) in of_folds.into_iter().flatten() {
        scores[row as usize] = score
            + prepared.start.unseen.get(row as usize).map_or(0.0, |it| it * part.start_weight);
    }
    // The effects have learned from the validation rows, whose own unseen scores allow for that.
    known().for_each(|(row, &score)| scores[row.1 as usize] = score);
    let rows = population.represented(&population.rows);
    let scores = rows.iter().map(|row| scores[row.1 as usize]).collect();
    (rows, scores)
}
