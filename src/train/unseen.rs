//! The probabilities and the cut-off, from rows that the runs did not see.

use std::cell::LazyCell;

use super::prepared::Prepared;
use crate::data::{Mass, Row};
use crate::defaults::calibration::{LEAST_VARIANCE_KEPT, TIE};
use crate::defaults::time::{CALIBRATED, LEAST_ROWS};
use crate::holdout::Validation;
use crate::logistic::moments;
use crate::metric::{Ranking, Target};
use crate::problem::Problem;
use crate::refit::calibrate::{Calibration, calibrate};
use crate::refit::{Judge, Part, Term, Unseen, scored};
use crate::workers::Workers;

/// Whether some rows have this many of each class.
pub(super) fn suffice(rows: &[Row], least: Mass<f64>) -> bool {
    let count =
        |class: bool| rows.iter().filter(|row| row.0 == class && row.2 > 0.0).count() as f64;
    count(false) >= least[0] && count(true) >= least[1]
}

/// The rows of each class that can place a cut-off. One that is set by a share needs a fifth of the
/// usual number beyond it, and no events.
pub(super) fn deciding(target: Target) -> Mass<f64> {
    let share = target.max_fpr().or(target.cut());
    share.map_or([LEAST_ROWS; 2], |share| [LEAST_ROWS / (5.0 * share).min(1.0), 1.0])
}

/// Each comes from the evaluation set where that has the rows for it, and otherwise from all the
/// unseen rows, or with a `time` from the latest of those.
pub(super) fn line_and_cut_off(prepared: &Prepared, part: &Part) -> (Calibration, f64) {
    let (judge, periods) = (prepared.judge(), prepared.periods.as_ref());
    let eval =
        |least| scored(&judge.eval.filter(|it| suffice(&it.rows, least))?.rows, &part.scores.eval);
    let unseen = LazyCell::new(|| unseen_scores(prepared, part));
    let latest = |least| {
        let (rows, scores) = &*unseen;
        let latest = periods
            .map(|it| it.latest(rows, CALIBRATED, LEAST_ROWS))
            .filter(|rows| suffice(rows, least));
        // If a class has no unseen row, the others must do.
        let seen =
            || scored(&judge.validation.rows, &part.scores.train).expect("there are both classes");
        scored(latest.as_ref().unwrap_or(rows), scores).unwrap_or_else(seen)
    };
    let line = eval([LEAST_ROWS; 2]).map(|rows| calibrate(&rows)).unwrap_or_else(|| {
        let (line, (rows, scores)) = (calibrate(&latest([LEAST_ROWS; 2])), &*unseen);
        let log_odds = || Vec::from_iter(scores.iter().map(|&score| line.at(score)));
        Calibration {
            offset: line.offset + periods.map_or(0.0, |it| it.shock(rows, &log_odds())),
            ..line
        }
    });
    let (target, deciding) = (judge.problem.config.target, deciding(judge.problem.config.target));
    let rows = eval(deciding).unwrap_or_else(|| latest(deciding));
    (line, target.cut_off(&Ranking::weighted(rows, judge.problem.workers)))
}

/// The training rows, each with its score by the runs that left it out.
fn unseen_scores(prepared: &Prepared, part: &Part) -> (Vec<Row>, Vec<f64>) {
    let Judge { problem: Problem { population, .. }, validation, .. } = prepared.judge();
    let has_runs = part.terms.iter().any(|term| term.fold().is_some());
    let is_sample = has_runs && validation.len() < population.counts().iter().sum();
    let (rows, mut scores) = match is_sample {
        true => of_all_rows(prepared, part),
        false => (validation.rows.clone(), part.scores.unseen.clone()),
    };

    // Few runs make an unseen score, so each class is drawn in to the spread that new rows will have.
    for (class, noise) in [false, true].into_iter().zip(part.noise).filter(|it| it.1 > 0.0) {
        let members =
            rows.iter().zip(&scores).filter(|(row, score)| row.0 == class && !score.is_nan());
        let (mean, spread) = moments(members.map(|(row, &score)| (score, row.2)));
        let kept = (1.0 - noise / (spread * spread)).max(LEAST_VARIANCE_KEPT).sqrt();
        let own = rows.iter().zip(&mut scores).filter(|(row, _)| row.0 == class);
        own.for_each(|(_, score)| *score = mean + kept * (*score - mean));
    }
    if is_sample && rejoin_ties(&part.scores.train, &mut []) {
        let all = Validation::new(
            population,
            &population.rows,
            &prepared.binned.columns,
            prepared.problem.workers,
        );
        let mut seen = vec![0.0; prepared.problem.data.table.n_rows()];
        score(prepared, part, &all, |term| term.weight, &prepared.start.log_odds)
            .for_each(|(row, score)| seen[row as usize] = score);
        rejoin_ties(&Vec::from_iter(rows.iter().map(|row| seen[row.1 as usize])), &mut scores);
    } else if !is_sample {
        rejoin_ties(&part.scores.train, &mut scores);
    }
    (rows, scores)
}

/// Gives the rows that the whole model scores alike that score, where they are many. Different runs
/// scatter their unseen scores, and a cut-off among those would take the whole tie or none by luck.
/// Returns whether there is any such tie.
pub(super) fn rejoin_ties(seen: &[f64], unseen: &mut [f64]) -> bool {
    let least = TIE.max((seen.len() as f64).sqrt() as usize / 2);
    let mut sorted = seen.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let ties =
        Vec::from_iter(sorted.chunk_by(f64::eq).filter(|tie| tie.len() >= least).map(|tie| tie[0]));
    for (seen, unseen) in seen.iter().zip(unseen).filter(|it| !it.1.is_nan()) {
        *unseen =
            if ties.binary_search_by(|tie| tie.total_cmp(seen)).is_ok() { *seen } else { *unseen };
    }
    !ties.is_empty()
}

/// Some rows' numbers, with their scores by the terms so weighted and by a `start`.
fn score(
    prepared: &Prepared,
    part: &Part,
    rows: &Validation,
    weight: impl Fn(&Term) -> f64,
    start: &[f64],
) -> impl Iterator<Item = (u32, f64)> {
    let term = part.summed(weight, &Workers::SERIAL);
    let points = rows.points(&term.rules, &prepared.binned.features, &Workers::SERIAL);
    rows.numbers().into_iter().zip(points).map(move |(row, points)| {
        let start = start.get(row as usize).map_or(0.0, |it| it * part.start_weight);
        (row, start + (f64::from(points) - term.centre) * term.weight)
    })
}

/// The unseen scores of every row, where the validation rows are a sample.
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
        let rows = population
            .rows
            .each_ref()
            .map(|class| class.iter().copied().filter(|&row| folds.of(row) == fold).collect());
        let rows = Validation::new(population, &rows, &binned.columns, &Workers::SERIAL);
        Vec::from_iter(score(prepared, part, &rows, weight, &prepared.start.unseen))
    });
    of_folds.into_iter().flatten().for_each(|(row, score)| scores[row as usize] = score);
    // The effects have learned from the validation rows, whose own unseen scores allow for that.
    known().for_each(|(row, &score)| scores[row.1 as usize] = score);
    let rows = population.represented(&population.rows);
    let scores = rows.iter().map(|row| scores[row.1 as usize]).collect();
    (rows, scores)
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
