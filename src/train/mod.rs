//! One fit: bins, many runs and the other members, their mix and its calibration.

mod bend;
mod calibrate;
mod correction;
mod distil;
mod doubts;
mod finish;
mod judge;
mod linear;
mod member;
#[cfg(feature = "python")]
pub(crate) mod merge;
mod mix;
mod problem;
mod pursuit;
mod rare;
mod reweigh;
mod runs;
mod scout;

use crate::binning::Binning;
use crate::binning::codes::Binned;
use crate::boost::{Inputs, Start};
use crate::data::{Dataset, Population};
use crate::defaults::rows::VALIDATED_PER_CLASS;
use crate::error::{Error, Result, ensure};
use crate::holdout::Validation;
use crate::model::Model;
use crate::model::curve::Curve;
use crate::params::{Booster, Config, Plan};
use crate::random::Stream;
use judge::Judge;
use member::Member;
pub(crate) use problem::Problem;
use runs::Account;

/// What a caller has settled before the boosting.
#[derive(Default)]
pub(crate) struct Given<'a> {
    /// The runs start from the sum of these, in log-odds of `true`.
    pub curves: Vec<Curve>,
    /// If the curves were fitted on the rows: each row's start from a fit that did not see it.
    pub unseen_start: Option<&'a (dyn Fn(usize) -> f64 + Sync)>,
    /// Bins to use instead of choosing them.
    pub binnings: Option<Vec<Binning>>,
}

/// What a fit's members may differ in.
pub(crate) struct Mixing<'a> {
    /// For the runs that have a start.
    pub from_start: &'a Config,
    /// For each fit from nothing: false for the columns that it may not read, and how far to trust
    /// the share that the unseen rows give it.
    pub views: Vec<(Vec<bool>, f64)>,
}

impl<'a> Mixing<'a> {
    /// One fit from nothing, on every column.
    pub fn of(problem: Problem<'a>) -> Self {
        Self { from_start: problem.config, views: vec![(Vec::new(), 1.0)] }
    }
}

impl Booster {
    /// Trains a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::pose(self, data, |problem| {
            fit_mixed(problem, Given::default(), Mixing::of(problem))
        })?
        .with_reference(data)
    }
}

/// A model of the runs alone.
pub(crate) fn fit(problem: Problem, given: Given) -> Result<Model> {
    fit_members(problem, given, None)
}

/// The same, mixed with the other members.
pub(crate) fn fit_mixed(problem: Problem, given: Given, mixing: Mixing) -> Result<Model> {
    fit_members(problem, given, Some(mixing))
}

fn fit_members(problem: Problem, given: Given, mixing: Option<Mixing>) -> Result<Model> {
    let Problem { config, data, population, holdout, workers, control, .. } = problem;
    let Given { curves, unseen_start, binnings } = given;
    let binnings = binnings.map_or_else(|| problem.choose_bins(), Ok)?;
    let binned = Binned::new(&data.table, binnings, population, workers, control)?;
    let validated = holdout.sample(Stream::Validation, VALIDATED_PER_CLASS);
    let start = Start::new(&data.table, &curves, workers).scaled_on(&validated, config.event);
    let mut validation = Validation::new(
        population,
        &validated,
        &binned.columns,
        |row| start.in_ranges(row),
        workers,
    );
    if let Some(unseen) = unseen_start {
        validation = validation.with_unseen_start(|row| start.scaling.of(unseen(row)));
    }
    let eval =
        data.eval_set.map(|eval| eval_rows(problem, &binned, &start, &curves, eval)).transpose();
    let eval = eval.map_err(|error| match error {
        Error::Data(message) => Error::Data(format!("eval_set: {message}")),
        other => other,
    })?;
    let (validation, eval, constant) = (&validation, eval.as_ref(), Start::default());
    let from_start = mixing.as_ref().map_or(config, |mixing| mixing.from_start);
    let all = inputs(Problem { config: from_start, ..problem }, &binned, &start, &[]);
    let judge = Judge { problem, binned: &binned, objective: all.plan.objective, validation, eval };
    let views =
        mixing.filter(|_| all.plan.early_stopping).map_or(Vec::new(), |mixing| mixing.views);

    let (mut member, mut account);
    if start.is_constant() && !views.is_empty() {
        (member, account) = from_nothing(judge, &all)?;
    } else {
        (member, account) = runs::average(judge, &all, None)?;
        // Runs stay near their start, so they miss what runs that start from nothing find.
        for (view, trust) in views {
            let (other, theirs) = from_nothing(judge, &inputs(problem, &binned, &constant, &view))?;
            if mix::mix(&judge, &mut member, other, trust) && account.rounds == 0 {
                account = theirs;
            }
        }
    }
    finish::model(&judge, member, account, &start, &curves)
}

/// The runs, with the rare values and the linear member.
fn from_nothing(judge: Judge, inputs: &Inputs) -> Result<(Member, Account)> {
    let linear = linear::member(&judge, &inputs.varying)?;
    let rival = linear.as_ref().and_then(|linear| judge.merit(&linear.scores));
    let (mut member, account) = runs::average(judge, inputs, rival)?;
    rare::add_if_helpful(&judge, inputs, &mut member);
    if let Some(linear) = linear {
        mix::mix(&judge, &mut member, linear, 1.0);
    }
    Ok((member, account))
}

/// For runs that begin at `start`. They leave out the columns where `view` is false.
fn inputs<'a>(
    problem: Problem<'a>,
    binned: &'a Binned,
    start: &'a Start,
    view: &[bool],
) -> Inputs<'a> {
    let Problem { config, data, population, holdout, control, .. } = problem;
    let mut bins_in_use = binned.bins_in_use();
    bins_in_use.iter_mut().zip(view).for_each(|(bins, &is_read)| *bins *= usize::from(is_read));
    let varying = (0..).zip(&bins_in_use).filter(|(_, n)| **n > 1).map(|(at, _)| at).collect();
    let units = (holdout.units(), holdout.redundancy());
    let plan = Plan::new(config, population, units, &bins_in_use, data.eval_set.is_some());
    Inputs {
        config,
        plan,
        n_rows: data.table.n_rows(),
        population,
        binned,
        varying,
        start,
        control,
    }
}

fn eval_rows(
    problem: Problem,
    binned: &Binned,
    training_start: &Start,
    curves: &[Curve],
    eval: &Dataset,
) -> Result<Validation> {
    let (table, training, workers) = (&eval.table, &problem.data.table, problem.workers);
    let population = Population::new(eval, problem.config.event)?;
    table.check_like(training.columns.len(), training.names.as_deref())?;
    ensure!(
        table.init_score.is_some() == training.init_score.is_some(),
        "it needs an init_score if the training rows have one, and only then"
    );
    let columns = binned.encode(table, workers, problem.control)?;
    let start = Start::new(table, curves, workers).scaled_like(training_start);
    Ok(Validation::new(
        &population,
        &population.rows,
        &columns,
        |row| start.in_ranges(row),
        workers,
    ))
}
