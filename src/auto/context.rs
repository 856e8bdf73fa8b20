//! What every learner is given: the table, the folds, the rows to score, and the policy.

use super::given::Given;
use super::initial_scores::InitialScores;
use super::policy::FitPolicy;
use super::resampling::Resampling;
use super::validation::{Validation, validation_splits};
use crate::binning::Binning;
use crate::binning::codes::Binned;
use crate::checks::warn_if_mostly_rare;
use crate::data::{Dataset, Population};
use crate::defaults::folds::FOLDS;
use crate::defaults::is_on;
use crate::defaults::rows::PROBED;
use crate::derived::{self, ColumnSearch};
use crate::encode::{BinnedRows, Category, DerivedColumn, FeatureTable, encode_categories};
use crate::error::{Error, Result, ensure};
use crate::folds::{CvSplit, Folds};
use crate::model::derived::Derived;
use crate::problem::Problem;
use crate::random::Stream;
use crate::rows::WeightedRow;
use crate::rule_sum::RuleSum;
use crate::tree::TreeConstraints;

pub(super) struct Context<'a> {
    pub problem: Problem<'a>,
    pub resampling: Resampling<'a>,
    pub table: FeatureTable,
    pub policy: FitPolicy,
    pub validation: Validation,
    /// The training rows that get out-of-fold scores: all of them, unless they are many.
    pub scored_sample: BinnedRows,
    /// Fewer of those, for the regressions that read every column of every row: the additive model's,
    /// and the search for derived columns.
    pub regression_sample: BinnedRows,
    /// Their positions in the scored sample.
    pub regression_positions: Vec<usize>,
    /// A few hundred, to measure what a change does to a score.
    pub probe: BinnedRows,
    pub eval_set: Option<BinnedRows>,
    pub initial: Option<InitialScores>,
    /// Whether the fit looks for derived columns.
    pub derives: bool,
    /// The columns of many levels.
    pub categories: Vec<Category>,
    /// Derived features that only the additive model may read.
    pub crosses: Vec<usize>,
}

impl<'a> Context<'a> {
    pub fn new(problem: Problem<'a>, given: &Given) -> Result<Self> {
        let Problem { config, data, sampler, workers, .. } = problem;
        let resampling = Resampling::new(problem);
        let (table, categories) = encode_table(problem, &resampling, given)?;
        let policy = FitPolicy::new(problem, &table, &resampling);
        let rows = sampler.rows(Stream::Validation, policy.scored_per_class);
        let binned = |rows| BinnedRows::new(rows, &table.binned.columns, workers);
        let (regression_positions, regression_rows) = thinned(&rows, policy.regressed_per_class);
        let (_, probe) = thinned(&rows, PROBED);
        let eval_set = data.eval_set.map(|set| eval_rows(problem, &table, set));
        let eval_set = eval_set.transpose().map_err(Error::in_eval_set)?;
        Ok(Self {
            problem,
            validation: Validation::new(&policy, &resampling, &rows, eval_set.as_ref()),
            initial: InitialScores::new(problem, given, &regression_rows, eval_set.as_ref()),
            scored_sample: binned(rows),
            regression_sample: binned(regression_rows),
            regression_positions,
            probe: binned(probe),
            eval_set,
            derives: config.tuning.derived_features != Some(false) && given.agreed.is_none(),
            categories,
            crosses: Vec::new(),
            policy,
            resampling,
            table,
        })
    }

    /// Adds the crosses of the categories of many levels. Only the additive model will read them.
    pub fn add_crosses(&mut self) -> Result<()> {
        if !self.derives || !self.policy.early_stopping {
            return Ok(());
        }
        let categories = self.categories.iter().filter(|it| it.may_have_effects);
        let inputs = Vec::from_iter(categories.map(|it| it.input));
        let blocks = self.screening_blocks();
        let crosses = self.search(&blocks).crosses(&inputs, &self.regression_sample.rows)?;
        self.crosses = self.append(crosses)?;
        Ok(())
    }

    /// The blocks of rows that must agree on a derived column.
    pub fn screening_blocks(&self) -> Folds {
        match &self.resampling.time {
            Some(time) => time.blocks.clone(),
            // Not the fit's own folds: a model that has learned one fold's noise errs against it in the next.
            None => self.problem.sampler.folds(FOLDS, 1),
        }
    }

    pub fn search<'s>(&'s self, blocks: &'s Folds) -> ColumnSearch<'s> {
        search(self.problem, &self.table, &self.resampling, blocks)
    }

    pub fn add_derived(&mut self, definitions: Vec<Derived>) -> Result<()> {
        let columns = self.search(&self.resampling.folds).columns(definitions)?;
        self.append(columns).map(drop)
    }

    /// Adds columns to the table, and to every set of rows. Returns their features.
    fn append(&mut self, columns: Vec<DerivedColumn>) -> Result<Vec<usize>> {
        let Problem { data, workers, .. } = self.problem;
        let first = self.table.features().len();
        let added = Vec::from_iter(columns.into_iter().map(|column| self.table.push(column)));
        for rows in [&mut self.scored_sample, &mut self.regression_sample, &mut self.probe] {
            rows.append(&self.table.binned.columns[first..], workers);
        }
        if let Some((rows, set)) =
            self.eval_set.as_mut().zip(data.eval_set).filter(|_| !added.is_empty())
        {
            let derived = derived::encode(&self.table.binned, &self.table.derived, &set.table)?;
            rows.append(&derived[first - self.table.n_inputs()..], workers);
        }
        Ok(added)
    }

    pub fn constraints(&self) -> TreeConstraints<'_> {
        TreeConstraints {
            rising: &self.problem.config.rising,
            interactions: &self.problem.config.interactions,
            n_inputs: self.table.n_inputs(),
            derived: &self.table.derived,
        }
    }

    /// `None` for a feature that is no category of many levels.
    pub fn category(&self, feature: usize) -> Option<&Category> {
        self.categories.iter().find(|category| category.input == feature)
    }

    /// For a learner that fits all the random splits in the time of one, and so need not fit them again.
    pub fn splits_for_quick_validation(&self) -> Vec<CvSplit<'_>> {
        if self.policy.validates_in_time {
            validation_splits(&self.policy, &self.resampling)
        } else {
            self.resampling.first_random_splits()
        }
    }

    /// Whether the finished model may hold tables of levels. One that is meant to be read hides none
    /// behind its rules.
    pub fn writes_lookups(&self) -> bool {
        let tuning = &self.problem.config.tuning;
        self.derives && tuning.max_depth != Some(1) && tuning.max_rules.is_none()
    }

    /// The column that serves as the time, whether it was stated or the table is in its order.
    pub fn time_column(&self) -> Option<usize> {
        self.resampling.time.as_ref().map_or(self.problem.time_column, |time| time.column)
    }

    /// The time itself, and every column of dates.
    pub fn time_columns(&self) -> Vec<usize> {
        (0..self.table.n_inputs()).filter(|&input| self.problem.is_time(input)).collect()
    }

    /// The categories, and the columns that have a future.
    pub fn columns_with_unseen_values(&self) -> usize {
        let inputs = &self.table.features()[..self.table.n_inputs()];
        inputs.iter().filter(|it| it.binning.other_levels().is_some()).count()
            + self.time_columns().len()
    }

    /// What the initial score adds to some training rows, where it has this weight.
    pub fn initial_scores(&self, rows: &BinnedRows, weight: f64) -> Vec<f64> {
        let of = |row: &WeightedRow| {
            self.initial.as_ref().map_or(0.0, |it| it.training[row.index as usize])
        };
        rows.rows.iter().map(|row| weight * of(row)).collect()
    }

    /// A model's scores of some training rows.
    pub fn score(&self, rules: &RuleSum, initial_weight: f64, rows: &BinnedRows) -> Vec<f64> {
        let scores = rules.score(
            self.table.features(),
            &rows.columns,
            rows.rows.len(),
            self.problem.workers,
        );
        scores
            .into_iter()
            .zip(self.initial_scores(rows, initial_weight))
            .map(|(a, b)| a + b)
            .collect()
    }

    /// Empty if there is no evaluation set.
    pub fn score_eval_set(&self, rules: &RuleSum, initial_weight: f64) -> Vec<f64> {
        let Some(set) = &self.eval_set else { return Vec::new() };
        let mut scores =
            rules.score(self.table.features(), &set.columns, set.rows.len(), self.problem.workers);
        let initial = self.initial.iter().flat_map(|initial| &initial.eval);
        scores.iter_mut().zip(initial).for_each(|(score, it)| *score += initial_weight * it);
        scores
    }
}

/// The user's columns in bins, any derived ones that were agreed on, and the categories' rates.
fn encode_table(
    problem: Problem,
    resampling: &Resampling,
    given: &Given,
) -> Result<(FeatureTable, Vec<Category>)> {
    let Problem { config, data, population, workers, control, .. } = problem;
    let binnings = match &given.agreed {
        Some(agreed) => agreed.binnings.clone(),
        None => choose_bins(problem)?,
    };
    let mut table =
        FeatureTable::new(Binned::new(&data.table, binnings, population, workers, control)?);
    for agreed in given.agreed.iter().flat_map(|agreed| &agreed.derived) {
        let search = search(problem, &table, resampling, &resampling.folds);
        let column = search.column(agreed.definition.clone(), agreed.binning.clone());
        table.push(column);
    }
    let categories = match is_on("rates") {
        true => encode_categories(&mut table, &resampling.batches, given.agreed.is_none())?,
        false => Vec::new(),
    };
    let has_rate = |input| categories.iter().any(|it| it.input == input && it.shrinkage.is_some());
    for input in (0..table.n_inputs()).filter(|&input| !has_rate(input)) {
        warn_if_mostly_rare(config, &data.table, input, &table.features()[input], control);
    }
    // Unseen levels share the bin of the rare ones, even if that is empty.
    for feature in &mut table.binned.features {
        if let Some(other) = feature.binning.other_levels() {
            feature.stand_for_itself(other as usize);
        }
    }

    Ok((table, categories))
}

fn search<'s>(
    problem: Problem<'s>,
    table: &'s FeatureTable,
    resampling: &'s Resampling,
    blocks: &'s Folds,
) -> ColumnSearch<'s> {
    ColumnSearch { problem, binned: &table.binned, batches: &resampling.batches, blocks }
}

/// A column of time keeps room in its byte for one more bin: that of the future.
fn choose_bins(problem: Problem) -> Result<Vec<Binning>> {
    let mut binnings = problem.choose_bins()?;
    for (input, binning) in binnings.iter_mut().enumerate() {
        if binning.n_bins() == 256
            && problem.is_time(input)
            && let Binning::Numeric { cuts, .. } = binning
        {
            cuts.pop();
        }
    }
    Ok(binnings)
}

/// At most `cap` evenly spaced rows of each class, weighted to stand for it, and their positions.
fn thinned(rows: &[WeightedRow], cap: usize) -> (Vec<usize>, Vec<WeightedRow>) {
    let mut kept = Vec::new();
    for is_event in [false, true] {
        let class = Vec::from_iter((0..rows.len()).filter(|&at| rows[at].is_event == is_event));
        let count = class.len().min(cap);
        let taken = Vec::from_iter((0..count).map(|at| class[at * class.len() / count]));
        let weight_of =
            |positions: &[usize]| positions.iter().map(|&at| rows[at].weight).sum::<f64>();
        let factor = weight_of(&class) / weight_of(&taken);
        kept.extend(
            taken
                .iter()
                .map(|&at| (at, WeightedRow { weight: factor * rows[at].weight, ..rows[at] })),
        );
    }
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().unzip()
}

fn eval_rows(problem: Problem, table: &FeatureTable, set: &Dataset) -> Result<BinnedRows> {
    let Problem { config, data, workers, control, .. } = problem;
    let population = Population::new(set, config.event)?;
    set.table.check_like(data.table.columns.len(), data.table.names.as_deref())?;
    ensure!(
        set.table.init_score.is_some() == data.table.init_score.is_some(),
        "init_score must be given for both the training set and the evaluation set, or for \
         neither"
    );
    let mut columns = table.binned.encode(&set.table, workers, control)?;
    columns.extend(derived::encode(&table.binned, &table.derived, &set.table)?);
    let mut rows = population.represented(&population.rows);
    rows.sort_by_key(|row| row.index);
    Ok(BinnedRows::new(rows, &columns, workers))
}
