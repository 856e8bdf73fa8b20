//! One fit: bins, runs, their average and its calibration.

mod branch;
pub(crate) mod calibrate;
mod effects;
mod ensemble;
mod focus;
mod ground;
mod histogram;
mod join;
mod ledger;
mod plan;
#[cfg(feature = "python")]
pub(crate) mod pool;
mod rare;
mod regions;
mod round;
mod run;
mod scout;
mod start;
mod watch;

use crate::binning::codes::{Binned, encode};
use crate::binning::encoder::{Encoder, stand_ins};
use crate::binning::{Binning, choose_bins};
use crate::data::Dataset;
use crate::error::{Error, Result, ensure};
use crate::metric::objective::Objective;
use crate::model::curve::Curve;
use crate::model::rules::merge;
use crate::model::{Model, Parts};
use crate::params::Booster;
use crate::sample::{Population, Stream, random};
use crate::workers::{Control, Workers};
use calibrate::map_and_threshold;
use ensemble::Ensemble;
use plan::Plan;
use start::Start;
use watch::Watch;

/// Training rows of each class that give the history, the calibration and the threshold.
const WATCHED_PER_CLASS: usize = 8_000;
/// A run's points are multiplied by a whole number, so that rows that tie stay tied. Rounding a
/// smaller factor than this would misstate the whole run, so then each of its rules is rounded.
const LEAST_WHOLE_FACTOR: f64 = 500.0;
const MAX_THREADS: usize = 1024;

/// What a caller has settled before the boosting.
#[derive(Default)]
pub(crate) struct Given {
    /// The runs start from the sum of these, in log-odds of `true`.
    pub curves: Vec<Curve>,
    /// Bins to use instead of choosing them.
    pub binnings: Option<Vec<Binning>>,
}

/// What all the runs of a fit share. In training, the event is the positive class.
struct Fit<'a> {
    params: &'a Booster,
    data: &'a Dataset<'a>,
    n_rows: usize,
    population: Population,
    binned: Binned,
    /// The features that have more than one bin in use.
    varying: Vec<u32>,
    start: Start<'a>,
    objective: Objective,
    plan: Plan,
    control: &'a Control,
}

impl Booster {
    /// Trains a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        fit(self, data, Given::default())
    }
}

pub(crate) fn fit(params: &Booster, data: &Dataset, given: Given) -> Result<Model> {
    let workers = Workers::new(data.table.n_jobs, MAX_THREADS)?;
    workers.enter(|| fit_on(params, data, given, &workers))
}

fn fit_on(params: &Booster, data: &Dataset, given: Given, workers: &Workers) -> Result<Model> {
    let (table, unwatched) = (&data.table, Control::default());
    let control = data.control.unwrap_or(&unwatched);
    let population = Population::new(data, params.pos_label)?;
    params.check(table)?;
    let target = params.metric.target(population.total, population.scale)?;

    let binnings = match given.binnings {
        Some(binnings) => binnings,
        None => choose_bins(table, &population, params, workers, control)?,
    };
    let binned = Binned::new(table, binnings, &population, workers, control)?;
    let bins_in_use: Vec<usize> = binned
        .features
        .iter()
        .map(|feature| feature.shares.iter().filter(|&&share| share > 0.0).count())
        .collect();
    let varying =
        (0..).zip(&bins_in_use).filter(|(_, bins)| **bins > 1).map(|(at, _)| at).collect();
    let watched =
        population.capped(WATCHED_PER_CLASS, &mut random(params.random_state, Stream::Watch, 0));
    let start = Start::new(table, &given.curves, &watched, params.pos_label);
    let watch = Watch::new(&population, &watched, &binned.columns, &start, workers);
    let plan = Plan::new(params, &population, &bins_in_use, target, data.eval_set.is_some());
    let objective = Objective { target, auc_weight: plan.auc_weight, prior: population.prior() };
    let fit = Fit {
        params,
        data,
        n_rows: table.n_rows(),
        population,
        binned,
        varying,
        start,
        objective,
        plan,
        control,
    };

    let eval = data.eval_set.map(|eval| fit.watch_eval_set(eval, workers)).transpose();
    let eval = eval.map_err(|error| match error {
        Error::Data(message) => Error::Data(format!("eval_set: {message}")),
        other => other,
    })?;
    let scouted = scout::scout(&fit, &watch, workers)?;
    let ensemble = Ensemble::train(&fit, &scouted, &watch, eval.as_ref(), workers)?;
    Ok(fit.average(&ensemble, &watch, &given.curves, workers))
}

impl Fit<'_> {
    fn watch_eval_set(&self, eval: &Dataset, workers: &Workers) -> Result<Watch> {
        let (table, features) = (&eval.table, &self.binned.features);
        let population = Population::new(eval, self.params.pos_label)?;
        let training = &self.data.table;
        table.check_like(features.len(), training.names.as_deref())?;
        ensure!(
            table.init_score.is_some() == training.init_score.is_some(),
            "it needs an init_score if the training rows have one, and only then"
        );
        let stand_ins: Vec<_> = features.iter().map(stand_ins).collect();
        let encoders = (0..features.len())
            .map(|at| Encoder::new(table, at, &features[at].binning, &stand_ins[at]));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        let columns =
            encode(&encoders, table, |at| features[at].binning.n_bins(), workers, self.control)?;
        Ok(Watch::new(&population, &population.rows, &columns, &self.start.on(table), workers))
    }

    /// The model: the runs' average at the best checkpoint, as log-odds of `true`.
    fn average(
        &self,
        ensemble: &Ensemble,
        watch: &Watch,
        curves: &[Curve],
        workers: &Workers,
    ) -> Model {
        let (kept, stage) = (ensemble.kept, &ensemble.stages[ensemble.kept]);

        let marks = ensemble.runs.iter().map(|run| run.marks[kept]);
        let runs = ensemble.runs.iter().zip(marks.clone());
        let lean = &ensemble.lean;
        let terms = runs
            .map(|(run, mark)| (&run.steps[..mark.n_steps], 1.0 / mark.unit as f64))
            .chain([(&lean.steps[..], lean.per_point * ensemble.runs.len() as f64)]);
        let length = |steps: &[branch::Step]| {
            steps.iter().map(|step| f64::from(step.shift.abs())).sum::<f64>()
        };
        let travel: f64 = terms.clone().map(|(steps, per_point)| length(steps) * per_point).sum();
        let points_per_unit = 2f64.powi(30) / travel.max(1.0);
        let sign = if self.params.pos_label { 1 } else { -1 };
        let mut rules = Vec::new();
        for (steps, per_point) in terms {
            let factor = points_per_unit * per_point;
            let factor = if factor < LEAST_WHOLE_FACTOR { factor } else { factor.round() };
            let value = |shift: i32| sign * (f64::from(shift) * factor).round() as i32;
            rules.extend(steps.iter().map(|step| (&step.path[..], value(step.shift))));
        }
        let history = || workers.map(&ensemble.stages, |stage| ensemble.checkpoint(stage, workers));
        let calibrated = || {
            let unseen = stage.out_of_bag.scored(watch).or_else(|| stage.train.scored(watch));
            let unseen = unseen.expect("the watched rows hold both classes");
            let span = marks.clone().map(|mark| mark.span).fold(0.0, f64::max);
            map_and_threshold(unseen, span, self.objective.target, workers)
        };
        let (rules, (history, (calibration, threshold))) =
            workers.both(|| merge(rules, workers), || workers.both(history, calibrated));

        let start_weight: f64 = marks.clone().map(|mark| mark.start_weight).sum();
        let centre: f64 = marks.map(|mark| f64::from(mark.centre) / mark.unit as f64).sum();
        let (sign, slope) = (f64::from(sign), calibration.slope / ensemble.runs.len() as f64);
        let start_weight = sign * slope * start_weight * self.start.factor;
        let mut class_rows = self.population.rows.each_ref().map(|rows| rows.len() as u64);
        class_rows.rotate_left(usize::from(!self.params.pos_label));
        Model::new(Parts {
            metric: self.objective.target,
            pos_label: self.params.pos_label,
            names: self.data.table.names.clone(),
            features: self.binned.features.clone(),
            rules,
            curves: curves.iter().map(|curve| curve.clone().scaled(start_weight)).collect(),
            offset: sign * (calibration.offset - slope * centre) - start_weight * self.start.centre,
            scale: slope / points_per_unit,
            init_weight: self.data.table.init_score.map(|_| start_weight),
            threshold: sign * threshold,
            class_rows,
            weighted: self.data.weights.is_some(),
            n_estimators: ensemble.runs.len(),
            n_rounds: stage.round,
            history,
            card: None,
            estimator: serde_json::Value::Null,
        })
    }
}
