//! Turns the stacked learners into a [`Model`].

use super::context::Context;
use super::future::Future;
use super::given::Given;
use super::stack::Stacked;
use super::what_if::WhatIf;
use super::{probabilities, unseen_levels};
use crate::calibration::Calibration;
use crate::defaults::levels::MAX_INLINED;
use crate::defaults::scores::POINTS;
use crate::derived::crosses::tabulate;
use crate::error::Result;
use crate::model::{Model, Parts};
use crate::problem::Problem;
use crate::rule_sum::RuleSum;

/// It may add up to `spare_rules` rules, for values that training has not seen.
pub(super) fn finish(
    context: Context,
    stacked: Stacked,
    spare_rules: usize,
    given: &Given,
) -> Result<Model> {
    let Problem { config, data, workers, .. } = context.problem;
    let (event, model) = (config.event, &stacked.model);

    // Calibrate on out-of-fold scores.
    let rules = RuleSum::merged(&model.rules, workers);
    let training_scores = context.score(&rules, model.initial_weight, &context.regression_sample);
    let mut as_new = probabilities::scores_as_if_new(&context, model, &rules);
    let mut calibration = probabilities::calibrate(&context, &stacked, &as_new);
    let mut what_if = WhatIf::new(&context, &rules, model.initial_weight, calibration);
    calibration.offset += probabilities::shift_from_last_period(&context, &stacked, &what_if);
    what_if.calibration = calibration;

    // Give unseen levels and future dates their scores, and then place the cut-off.
    let mut future = match given.agreed {
        // The members of one model must keep the bins that they have agreed on.
        Some(_) => Future::default(),
        None => Future::new(&context, &what_if),
    };
    future.keep_at_most(spare_rules);
    let neutral = unseen_levels::neutral_rules(&context, &what_if, spare_rules - future.n_rules());
    if !probabilities::heavy_ties(&training_scores).is_empty() {
        let of_model = context.score(&rules, model.initial_weight, &context.scored_sample);
        probabilities::rejoin_ties(&of_model, &mut as_new);
    }
    let cut_off = probabilities::cut_off(&context, model, &as_new, &future, &what_if);
    let history = stacked.history(&context, &training_scores);

    // Put it all into one sum of rules, in log-odds of `true`. Those of the event are
    //   calibration(initial_weight · initial score + rules) + neutral rules + the future's shifts,
    // where the initial score is itself a calibration of the user's.
    let initial = context.initial.as_ref().map_or(Calibration::IDENTITY, |it| it.calibration);
    let start = Calibration { slope: calibration.slope * model.initial_weight, ..calibration }
        .after(initial);
    let max_inlined = if context.writes_lookups() { MAX_INLINED } else { usize::MAX };
    let time = context.time_column();
    let mut table = context.table;
    let mut rules = [
        rules.times(calibration.slope),
        RuleSum { rules: neutral, centre: 0.0, scale: 1.0 / POINTS },
    ];
    let shifts = future.add_bins(&mut table.binned.features, &mut rules);
    let rules = rules.into_iter().chain([shifts]).map(|sum| sum.times(event.turn(1.0)));
    let mut rules = RuleSum::merged(&Vec::from_iter(rules), workers);
    table.inline_rates(&mut rules.rules, max_inlined, workers);

    let mut parts = Parts {
        metric: config.target,
        event,
        names: data.table.names.clone(),
        features: table.binned.features,
        derived: table.derived,
        curves: given.curves.iter().map(|curve| curve.clone().scaled(start.slope)).collect(),
        offset: event.turn(start.offset) + rules.at(0),
        scale: rules.scale,
        rules: rules.rules,
        init_weight: data.table.init_score.map(|_| start.slope),
        threshold: event.turn(calibration.at(cut_off)),
        class_rows: event.by_label(context.problem.given_rows.map(|rows| rows as u64)),
        weighted: context.problem.is_weighted(),
        time,
        n_estimators: stacked.n_estimators,
        n_rounds: stacked.n_rounds,
        history,
        card: None,
        reference: None,
        policy: None,
        reasons: Vec::new(),
        changes: Vec::new(),
        estimator: serde_json::Value::Null,
    };
    tabulate(&mut parts);
    match &given.agreed {
        // The members of one model must list the same columns, used or not.
        Some(agreed) => parts.keep_first_derived(agreed.derived.len()),
        None => parts.drop_unused_derived(),
    }
    Ok(Model::new(parts))
}

impl Parts {
    fn keep_first_derived(&mut self, count: usize) {
        self.features.truncate(self.n_inputs() + count);
        self.derived.truncate(count);
    }
}
