//! What every estimator's fit starts from.

#[cfg(test)]
pub(crate) mod tests;
mod time;

use crate::binning::Binning;
use crate::checks::check_sense;
use crate::data::{Dataset, Population, Time, Values};
use crate::error::{Result, require_memory};
use crate::folds::{Reading, Sampler, SpelledOut};
use crate::model::Model;
use crate::params::{Booster, Config};
use crate::random::Stream;
use crate::workers::{Control, Workers};

const MAX_THREADS: usize = 1024;
/// What a fit takes for one column, besides a byte for each dense cell.
const BYTES_PER_COLUMN: usize = 640;

/// Checked parameters and rows, and the threads that work on them.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub config: &'a Config,
    pub data: &'a Dataset<'a>,
    pub population: &'a Population,
    /// The user's rows of each class, before any counts were spelled out.
    pub given_rows: [usize; 2],
    pub sampler: &'a Sampler<'a>,
    /// Whether the user has said how the rows relate, or their weights count them.
    pub has_given_groups: bool,
    /// The column that holds the stated time, if one does.
    pub time_column: Option<usize>,
    pub workers: &'a Workers,
    pub control: &'a Control,
}

impl Problem<'_> {
    /// The model that `solve` makes, with the fit's warnings and its threads.
    pub fn fit(
        booster: &Booster,
        data: &Dataset,
        solve: impl FnOnce(Problem) -> Result<Model> + Send,
    ) -> Result<Model> {
        Problem::pose(booster, data, |problem| {
            let mut model = solve(problem)?;
            (model.warnings, model.n_jobs) = (problem.control.warnings(), booster.n_jobs);
            Ok(model)
        })
    }

    /// Checks the data and the parameters, and hands them to `solve`.
    pub fn pose<T: Send>(
        booster: &Booster,
        data: &Dataset,
        solve: impl FnOnce(Problem) -> Result<T> + Send,
    ) -> Result<T> {
        let booster = &*booster.placed(&data.table)?;
        let (workers, idle) =
            (&Workers::new(booster.n_jobs.or(data.table.n_jobs), MAX_THREADS)?, Control::default());
        let control = data.control.unwrap_or(&idle);
        workers.enter(|| {
            let mut population = Population::new(data, booster.event())?;
            let data = &*data.with_dates_read(|at| booster.lists_as_categorical(at))?;
            let config = Config::new(booster, &data.table, &population)?;
            let (width, n_rows) = (data.table.columns.len(), data.table.n_rows());
            let dense =
                data.table.columns.iter().filter(|it| !matches!(it.0, Values::Sparse { .. }));
            let bytes = BYTES_PER_COLUMN * width + dense.count().saturating_mul(n_rows);
            require_memory(bytes, format_args!("a fit on {n_rows} × {width} values"))?;
            let time_column = time::column(booster, data);
            let times = time::of_column(data, time_column)?;
            let data =
                &Dataset { time: data.time.or(times.as_ref().map(|it| it.view())), ..data.clone() };
            let (mut data, given_rows) = (data, population.counts());
            let (spelled_out, view);
            let mut has_given_groups = data.groups.is_some();
            match Reading::of(data, &population, &config, workers)? {
                Reading::AsGiven => {}
                Reading::Groups(groups) => {
                    view = Dataset { groups: Some(groups.into()), ..data.clone() };
                    data = &view;
                }
                Reading::Counts(one) => {
                    has_given_groups = true;
                    spelled_out = SpelledOut::new(data, &population, one);
                    view = spelled_out.view(data);
                    (data, population) = (&view, Population::new(&view, config.event)?);
                }
            }
            let (config, population) = (&config, &population);
            let sampler = &Sampler::new(data, population, config.seed)?;
            let problem = Problem {
                config,
                data,
                population,
                given_rows,
                sampler,
                has_given_groups,
                time_column,
                workers,
                control,
            };
            check_sense(config, &data.table, sampler, population.rarer(), control)?;
            solve(problem)
        })
    }

    /// Whether the model's counts of rows say less than they seem to.
    pub fn is_weighted(&self) -> bool {
        self.data.weights.is_some() || self.has_given_groups
    }

    /// Whether a column holds dates or the stated time, so that new rows lie past its last value.
    pub fn is_time(&self, input: usize) -> bool {
        self.data.table.columns[input].time().is_some_and(Time::is_date)
            || self.time_column == Some(input)
    }

    /// The weight that tells as much as one row that is unrelated to the others.
    pub fn independent_weight(&self) -> f64 {
        self.sampler.redundancy() * self.population.weight_of_a_row()
    }

    pub fn choose_bins(&self) -> Result<Vec<Binning>> {
        let Self { config: Config { bins, .. }, data, sampler, workers, control, .. } = *self;
        let surveyed = sampler.sample(Stream::Binning, bins.surveyed_per_class());
        bins.choose(&data.table, self.population, &surveyed, sampler.groups(), workers, control)
    }
}
