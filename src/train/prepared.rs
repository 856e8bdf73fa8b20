//! What is settled before the first run: the plan, the folds, and the rows that judge the fit.

use super::clocks::Clocks;
use super::periods::Periods;
use super::start::{Given, Start};
use crate::binning::codes::Binned;
use crate::data::{Dataset, Population, Row, Selection};
use crate::defaults::{folds, is_on, time::JUDGED};
use crate::derived::{self, Column, Search};
use crate::error::{Error, Result, ensure};
use crate::holdout::{Folds, Validation};
use crate::model::derived::Derived;
use crate::params::Plan;
use crate::problem::Problem;
use crate::random::Stream;
use crate::refit::Judge;

pub(super) struct Prepared<'a> {
    pub problem: Problem<'a>,
    pub binned: Binned,
    /// The definitions of its last features.
    pub derived: Vec<Derived>,
    /// Whether the fit looks for derived columns.
    pub derives: bool,
    /// The features that rules may read, ascending, and those that only the effects may.
    pub features: Vec<u32>,
    pub crosses: Vec<u32>,
    /// For some features, the bin of the values that training never saw.
    pub unseen_bins: Vec<(usize, u32)>,
    pub plan: Plan,
    pub start: Start,
    pub periods: Option<Periods>,
    is_in_time: bool,
    folds: Folds<'a>,
    validation: Validation,
    eval: Option<Validation>,
    judged: Vec<Row>,
}

impl<'a> Prepared<'a> {
    pub fn new(problem: Problem<'a>, mut binned: Binned, given: &Given) -> Result<Self> {
        let Problem { config, data, population, holdout, workers, .. } = problem;
        let mut features = binned.varying();
        let clocks = Clocks::find(problem, &binned, &features);
        let mut unseen_bins = Vec::new();
        for (at, feature) in binned.features.iter_mut().enumerate() {
            // Unseen levels share the bin of the rare ones, even if that is empty.
            unseen_bins.extend(feature.binning.other_levels().map(|bin| (at, bin)));
            feature.binning.other_levels().inspect(|&bin| feature.stand_for_itself(bin as usize));
        }
        let mut is_in_time = data.time.is_some();
        if is_in_time {
            features.retain(|feature| !clocks.0.contains(feature));
        } else {
            let (bins, is_category) =
                clocks.add_bins_for_the_future(problem, &mut binned, given.binnings.is_none());
            let is_spelled_out = problem.given_rows != population.counts();
            is_in_time = is_on("order") && !is_category && !is_spelled_out;
            unseen_bins.extend(bins);
        }

        let has_start = data.table.init_score.is_some() || !given.curves.is_empty();
        let plan = Plan::new(
            config,
            population,
            holdout.redundancy(),
            &binned,
            data.eval_set.is_some(),
            has_start,
        );
        let folds = if is_in_time {
            holdout.folds_in_order(plan.folds)
        } else {
            holdout.folds(plan.folds, 0).0
        };
        let drawn = holdout.sample(Stream::Validation, plan.validated);
        let validation = Validation::new(population, &drawn, &binned.columns, workers);
        let eval = data.eval_set.map(|eval| eval_rows(problem, &binned, eval)).transpose()?;
        let periods = Periods::new(problem);
        let unseen_by_pilots = || {
            let mut rows = periods.as_ref().map_or(validation.rows.clone(), |it| {
                it.latest(&validation.rows, JUDGED, folds::JUDGED)
            });
            rows.iter_mut()
                .filter(|row| folds.of(row.1) < plan.fold(plan.pilots - 1))
                .for_each(|row| row.2 = 0.0);
            rows
        };
        let judged = eval.as_ref().map_or_else(unseen_by_pilots, |eval| eval.rows.clone());
        let start = Start::new(problem, given, &validation, eval.as_ref());
        let derives = config.tuning.derived_features != Some(false) && given.binnings.is_none();
        let mut prepared = Self {
            problem,
            binned,
            derived: Vec::new(),
            derives,
            crosses: Vec::new(),
            is_in_time,
            features,
            unseen_bins,
            plan,
            start,
            periods,
            folds,
            validation,
            eval,
            judged,
        };
        let search = prepared.search();
        let agreed = workers.map(given.derived.clone(), |(it, binning)| search.column(it, binning));
        let crosses = match derives && prepared.plan.early_stopping {
            true => search.crosses(&prepared.features, &prepared.validation.rows)?,
            false => Vec::new(),
        };
        let agreed = prepared.append(agreed)?;
        prepared.features.extend(agreed);
        prepared.crosses = prepared.append(crosses)?;
        Ok(prepared)
    }

    pub fn search(&self) -> Search<'_> {
        Search { problem: self.problem, binned: &self.binned, is_in_time: self.is_in_time }
    }

    /// Adds derived columns to the table and to the watched rows. Returns their features.
    pub fn append(&mut self, columns: Vec<Column>) -> Result<Vec<u32>> {
        let (first, known, numbers) =
            (self.binned.features.len(), self.derived.len(), self.validation.numbers());
        for Column { derived, feature, codes } in columns {
            self.validation.columns.push(codes.select(&Selection::new(&numbers)));
            self.binned.columns.push(codes);
            self.binned.features.push(feature);
            self.derived.push(derived);
        }
        let new = &self.derived[known..];
        if let Some((rows, set)) = self.eval.as_mut().zip(self.problem.data.eval_set)
            && !new.is_empty()
        {
            let (numbers, columns) =
                (rows.numbers(), derived::encode(&self.binned, &self.derived, &set.table)?);
            rows.columns
                .extend(columns[known..].iter().map(|it| it.select(&Selection::new(&numbers))));
        }
        Ok((first as u32..self.binned.features.len() as u32).collect())
    }

    pub fn judge(&self) -> Judge<'_> {
        let Self { problem, binned, plan, folds, validation, eval, judged, .. } = self;
        Judge {
            problem: *problem,
            binned,
            objective: plan.objective,
            folds,
            validation,
            eval: eval.as_ref(),
            rows: judged,
        }
    }
}

fn eval_rows(problem: Problem, binned: &Binned, eval: &Dataset) -> Result<Validation> {
    let (table, training, workers) = (&eval.table, &problem.data.table, problem.workers);
    let rows = || {
        let population = Population::new(eval, problem.config.event)?;
        table.check_like(training.columns.len(), training.names.as_deref())?;
        ensure!(
            table.init_score.is_some() == training.init_score.is_some(),
            "it needs an init_score if the training rows have one, and only then"
        );
        let columns = binned.encode(table, workers, problem.control)?;
        Ok(Validation::new(&population, &population.rows, &columns, workers))
    };
    rows().map_err(|error| match error {
        Error::Data(message) => Error::Data(format!("eval_set: {message}")),
        other => other,
    })
}
