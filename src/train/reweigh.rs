//! Re-weighs the rules on unseen rows, so that their plain sum follows the true log-odds.
//!
//! A ranking loss fixes only the order of the scores. A curve on top of the sum would give the
//! right probabilities too, but the model would no longer be a sum of rules.

use super::bend::Bend;
use super::calibrate::{Calibration, bands};
use super::correction::{Wish, correction, remove_line};
use super::judge::Judge;
use super::member::{Member, Term};
use crate::boost::{Path, Step};
use crate::defaults::reweigh::*;
use crate::logistic::{intercept, probability};
use crate::metric::{Ranking, Scored};
use crate::model::rules::{Rule, merge};

/// The steps' points in one unit of log-odds.
const POINTS: f64 = 4096.0;

/// Corrects the member, if its `unseen` rows show a bend from their `line`, and then rank no
/// worse. It returns their new scores, and the new line.
pub(super) fn reweigh(
    judge: &Judge,
    member: &mut Member,
    unseen: &Scored,
    line: Calibration,
) -> Option<(Scored, Calibration)> {
    let Judge { validation, problem, .. } = *judge;
    let straight = Vec::from_iter(unseen.iter().map(|row| (row.0, line.at(row.1), row.2)));
    let bend = Bend::find(&straight)?;

    let steps =
        member.steps().take(RULES).map(|(step, _)| (step.path.conditions(), step.shift.signum()));
    let tree = merge(steps, problem.workers);

    // A row wishes for the bend, and for part of one Newton step from there towards its label.
    let rows =
        Vec::from_iter((0..).zip(&member.scores.unseen).filter(|it| !it.1.is_nan()).map(|it| it.0));
    let label_share = 1.0 / (1.0 + tree.len() as f64 / RULES_TO_HALVE_LABELS);
    let wish = |(&row, &(positive, log_odds, weight)): (&u32, &(bool, f64, f64))| {
        let bent = bend.at(log_odds);
        let chance = probability(bent);
        let curvature = weight * chance * (1.0 - chance);
        let own = label_share * weight * (f64::from(positive) - chance);
        Wish { row, score: log_odds, pull: curvature * (bent - log_odds) + own, weight: curvature }
    };
    let mut wishes = Vec::from_iter(rows.iter().zip(&straight).map(wish));
    let tilt = remove_line(&mut wishes);

    let changes = correction(&tree, &validation.columns, &wishes, problem);
    let (mut steps, mut paths) = (Vec::new(), vec![Path::default()]);
    for (Rule { depth, condition, .. }, change) in tree.into_iter().zip(changes) {
        paths.truncate(usize::from(depth) + 1);
        let path = paths[usize::from(depth)].and(condition);
        paths.push(path.clone());
        steps.push(Step { path, shift: (f64::from(change) * POINTS).round() as i32 });
    }

    let slope = line.slope * (1.0 + tilt);
    let term = Term { steps, per_point: 1.0 / (POINTS * slope) };
    let mut scores = judge.scores(&term.steps, term.per_point);
    let moved = |(&row, &(positive, score, weight)): (&u32, _)| {
        (positive, score + scores.train[row as usize], weight)
    };
    let corrected: Scored = rows.iter().zip(unseen).map(moved).collect();
    let objective = judge.objective.for_acceptance();
    let loss = |rows: &Scored| {
        1.0 - objective.value(&Ranking::weighted(rows.iter().copied(), problem.workers))
    };
    let ranks_worse = |before: &Scored, after: &Scored| {
        let (before, after) = problem.workers.both(|| loss(before), || loss(after));
        after > (1.0 + RANKING_TOLERANCE) * before
    };
    // Few runs make an unseen score, and their noise reorders rows that the bend brings closer. The
    // whole model's scores have none of it, so they must agree.
    let whole = |share: f64| -> Scored {
        let score = |row: usize| member.scores.train[row] + share * scores.train[row];
        rows.iter().zip(unseen).map(|(&row, it)| (it.0, score(row as usize), it.2)).collect()
    };
    if ranks_worse(unseen, &corrected) && ranks_worse(&whole(0.0), &whole(1.0)) {
        return None;
    }
    // The correction has seen these rows' labels, so the history keeps their figure from before it.
    scores.unseen.fill(0.0);
    member.mix(1.0, Member::of_steps(term, 0.0, scores), 1.0);
    let near = Calibration { offset: line.offset * (1.0 + tilt), slope };
    let bands = bands(corrected.iter().map(|row| (row.0, near.at(row.1), row.2)));
    let halves = bands.iter().flat_map(|&(at, mass)| [(false, at, mass[0]), (true, at, mass[1])]);
    let offset = near.offset + intercept(halves);
    Some((corrected, Calibration { offset, slope }))
}
