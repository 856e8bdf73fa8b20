//! What is settled before the first run: the bins, the plan, the folds, and the rows that judge the fit.

use super::clocks::Clocks;
use super::start::{Given, Start};
use crate::binning::codes::Binned;
use crate::data::Selection;
use crate::defaults::{evidence::SURE, folds::FOLDS};
use crate::derived::{self, Column, Search};
use crate::error::Result;
use crate::metric::Trend;
use crate::model::derived::Derived;
use crate::params::Plan;
use crate::problem::Problem;
use crate::refit::Judge;

pub(super) struct Prepared<'a> {
    pub judge: Judge<'a>,
    pub plan: Plan,
    pub start: Start,
    /// The definitions of the last features.
    pub derived: Vec<Derived>,
    /// Whether the fit looks for derived columns.
    pub derives: bool,
    /// The features that rules may read, ascending, and those that only the effects may.
    pub features: Vec<u32>,
    pub crosses: Vec<u32>,
    /// For some features, the bin of the values that training never saw.
    pub unseen_bins: Vec<(usize, u32)>,
    is_in_time: bool,
}

impl<'a> Prepared<'a> {
    pub fn new(problem: Problem<'a>, given: &Given) -> Result<Self> {
        let Problem { config, data, population, holdout, workers, control, .. } = problem;
        let binnings = given.binnings.clone().map_or_else(|| problem.choose_bins(), Ok)?;
        let mut binned = Binned::new(&data.table, binnings, population, workers, control)?;
        let Clocks { features, mut unseen_bins, is_in_time } =
            Clocks::read(problem, &mut binned, given.binnings.is_none());
        for (at, feature) in binned.features.iter_mut().enumerate() {
            // Unseen levels share the bin of the rare ones, even if that is empty.
            unseen_bins.extend(feature.binning.other_levels().map(|bin| (at, bin)));
            feature.binning.other_levels().inspect(|&bin| feature.stand_for_itself(bin as usize));
        }
        let has_start = data.table.init_score.is_some() || !given.curves.is_empty();
        let mut plan =
            Plan::new(config, data, population, holdout.redundancy(), &binned, has_start);
        let folds =
            if is_in_time { holdout.folds_in_order(FOLDS) } else { holdout.folds(FOLDS, 0).0 };
        let judge = Judge::new(problem, binned, &plan, folds)?;
        // The rows that the pilots leave out can speak for all only if they have the same event rate.
        let rows = judge.validation.rows.iter();
        let last = rows.map(|it| (it.0, f64::from(plan.is_piloted(judge.folds.of(it.1))), it.2));
        plan.needs_every_fold |= Trend::new(last).evidence.abs() > SURE;
        let (start, derived, crosses) = (Start::new(&judge, given), Vec::new(), Vec::new());
        let derives = config.tuning.derived_features != Some(false) && given.binnings.is_none();
        let mut it = Self {
            judge,
            plan,
            start,
            derived,
            derives,
            features,
            crosses,
            unseen_bins,
            is_in_time,
        };

        let search = it.search();
        let agreed = workers.map(given.derived.clone(), |(it, binning)| search.column(it, binning));
        let agreed = it.append(agreed)?;
        it.features.extend(agreed);
        if derives && it.plan.early_stopping {
            it.crosses =
                it.append(it.search().crosses(&it.features, &it.judge.validation.rows)?)?;
        }
        Ok(it)
    }

    pub fn search(&self) -> Search<'_> {
        let Judge { problem, ref binned, .. } = self.judge;
        Search { problem, binned, is_in_time: self.is_in_time }
    }

    /// Adds derived columns to the table and to the watched rows. Returns their features.
    pub fn append(&mut self, columns: Vec<Column>) -> Result<Vec<u32>> {
        let Judge { problem, binned, validation, eval, .. } = &mut self.judge;
        let (first, known, rows) =
            (binned.features.len(), self.derived.len(), validation.numbers());
        for Column { derived, feature, codes } in columns {
            validation.columns.push(codes.select(&Selection::new(&rows)));
            binned.columns.push(codes);
            binned.features.push(feature);
            self.derived.push(derived);
        }
        if let Some((eval, set)) = eval.as_mut().zip(problem.data.eval_set)
            && self.derived.len() > known
        {
            let (rows, all) = (eval.numbers(), derived::encode(binned, &self.derived, &set.table)?);
            eval.columns.extend(all[known..].iter().map(|it| it.select(&Selection::new(&rows))));
        }
        Ok((first as u32..binned.features.len() as u32).collect())
    }
}
