//! The model: a member, as log-odds of `true`.

use super::calibrate::Calibration;
use super::distil::distil;
use super::judge::Judge;
use super::member::{Member, Term};
use super::problem::Problem;
use super::reweigh::reweigh;
use super::runs::Account;
use crate::boost::{Start, Step};
use crate::error::Result;
use crate::metric::{Ranking, Scored};
use crate::model::curve::Curve;
use crate::model::rules::{Rule, merge};
use crate::model::{Model, Parts};

/// A term's points are multiplied by a whole number, so that rows that tie stay tied. Rounding a
/// smaller factor than this would misstate the whole term, so then each of its rules is rounded.
const LEAST_WHOLE_FACTOR: f64 = 500.0;

pub(super) fn model(
    judge: &Judge,
    mut member: Member,
    account: Account,
    start: &Start,
    curves: &[Curve],
) -> Result<Model> {
    let Problem { config, data, given_rows, workers, .. } = judge.problem;
    let (mut unseen, mut line) = calibrated(judge, &mut member);
    if let Some(most) = config.tuning.max_rules
        && let Some(small) = distil(judge, &member, line, most)?
    {
        member = small;
        (unseen, line) = straight(judge, &member);
    }
    let Account { n_runs, rounds, mut history } = account;
    let (event, start) = (config.event, start.scaling);
    let last = || judge.checkpoint(rounds, &member.scores);
    let threshold = || line.at(config.target.cut_off(&Ranking::weighted(unseen, workers)));
    let ((rules, points_per_unit), (last, threshold)) = workers
        .both(|| summed_rules(judge.problem, &member.terms), || workers.both(last, threshold));
    history.insert(history.partition_point(|it| it.round < rounds), last);

    let start_weight = event.turn(line.slope) * member.start_weight * start.factor;
    Ok(Model::new(Parts {
        metric: config.target,
        event,
        names: data.table.names.clone(),
        features: judge.binned.features.clone(),
        rules,
        curves: curves.iter().map(|curve| curve.clone().scaled(start_weight)).collect(),
        offset: event.turn(line.at(member.constant)) - start_weight * start.centre,
        scale: line.slope / points_per_unit,
        init_weight: data.table.init_score.map(|_| start_weight),
        threshold: event.turn(threshold),
        class_rows: event.by_label(given_rows.map(|rows| rows as u64)),
        weighted: data.weights.is_some() || data.groups.is_some(),
        n_estimators: n_runs,
        n_rounds: rounds,
        history,
        card: None,
        derived: Vec::new(),
        reference: None,
        estimator: serde_json::Value::Null,
    }))
}

/// The scores of unseen rows, and their line to log-odds. If no row is unseen, the others must do.
fn straight(judge: &Judge, member: &Member) -> (Scored, Calibration) {
    let sets = [&member.scores.unseen, &member.scores.train];
    sets.into_iter()
        .find_map(|scores| judge.calibrated(member, scores))
        .expect("there are both classes")
}

/// The same, once the rules are re-weighed to suit a line.
fn calibrated(judge: &Judge, member: &mut Member) -> (Scored, Calibration) {
    match judge.calibrated(member, &member.scores.unseen) {
        Some((rows, line)) => reweigh(judge, member, &rows, line).unwrap_or((rows, line)),
        None => straight(judge, member),
    }
}

/// The rules of the terms' sum, and their points in one unit of score.
fn summed_rules(problem: Problem, terms: &[Term]) -> (Vec<Rule>, f64) {
    let length = |steps: &[Step]| steps.iter().map(|step| f64::from(step.shift.abs())).sum::<f64>();
    let travel: f64 = terms.iter().map(|term| length(&term.steps) * term.per_point).sum();
    let points_per_unit = 2f64.powi(30) / travel.max(1.0);
    let mut rules = Vec::new();
    for Term { steps, per_point } in terms {
        let factor = points_per_unit * per_point;
        let factor = if factor < LEAST_WHOLE_FACTOR { factor } else { factor.round() };
        let factor = problem.config.event.turn(factor);
        let value = |shift: i32| (f64::from(shift) * factor).round() as i32;
        rules.extend(steps.iter().map(|step| (step.path.conditions(), value(step.shift))));
    }
    (merge(rules, problem.workers), points_per_unit)
}
