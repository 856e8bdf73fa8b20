//! From a weighted sum of parts to a model: its probabilities, its cut-off, and its rules.

use super::neutral::neutralise;
use super::prepared::Prepared;
use super::unseen::line_and_cut_off;
use crate::defaults::distil::RULES_PER_SPARE;
use crate::error::Result;
use crate::metric::Ranking;
use crate::model::curve::Curve;
use crate::model::{Checkpoint, Model, Parts};
use crate::problem::Problem;
use crate::refit::calibrate::Calibration;
use crate::refit::{Part, distil};

/// What a model tells of its runs.
pub(super) struct Account {
    pub n_runs: usize,
    /// The rounds that were kept of each of the leading runs.
    pub rounds: usize,
    /// Every checkpoint but that one.
    pub history: Vec<Checkpoint>,
    /// What near copies do to the log-odds.
    pub caution: Option<Calibration>,
}

pub(super) fn model(
    prepared: &Prepared,
    mut part: Part,
    account: Account,
    curves: &[Curve],
) -> Result<Model> {
    let Account { n_runs, rounds, mut history, caution } = account;
    let (judge, start) = (&prepared.judge(), &prepared.start);
    let Problem { config, data, given_rows, workers, .. } = judge.problem;
    let mut spare_rules = usize::MAX;
    if let Some(most) = config.tuning.max_rules {
        spare_rules = prepared.unseen_bins.len().min(most / RULES_PER_SPARE);
        part = distil(judge, part, &start.scores, most - spare_rules)?;
    }
    let exact = |rows| config.target.value(&Ranking::weighted(rows, workers));
    let last = || judge.checkpoint(rounds, &part.scores, exact);
    let (mut term, (last, (line, cut_off))) = workers.both(
        || part.summed(|term| config.event.turn(term.weight), workers),
        || workers.both(last, || line_and_cut_off(prepared, &part)),
    );
    let line = caution.map_or(line, |it| Calibration {
        offset: it.at(line.offset),
        slope: it.slope * line.slope,
    });
    history.retain(|it| it.round != rounds);
    history.insert(history.partition_point(|it| it.round < rounds), last);

    let (event, start_weight) = (config.event, line.slope * part.start_weight);
    term.weight *= line.slope;
    let offset =
        event.turn(line.offset + start_weight * start.line.offset) - term.weight * term.centre;
    neutralise(prepared, &mut term, offset, spare_rules);
    let start_weight = start_weight * start.line.slope;
    Ok(Model::new(Parts {
        metric: config.target,
        event,
        names: data.table.names.clone(),
        features: judge.binned.features.clone(),
        rules: term.rules,
        curves: curves.iter().map(|curve| curve.clone().scaled(start_weight)).collect(),
        offset,
        scale: term.weight,
        init_weight: data.table.init_score.map(|_| start_weight),
        threshold: event.turn(line.at(cut_off)),
        class_rows: event.by_label(given_rows.map(|rows| rows as u64)),
        weighted: data.weights.is_some() || judge.problem.has_given_units,
        n_estimators: n_runs,
        n_rounds: rounds,
        history,
        card: None,
        reference: None,
        derived: prepared.derived.clone(),
        estimator: serde_json::Value::Null,
    }))
}
