//! Combines other models' scores: a blend first, and then the classifier's own fits join it.

mod blend;
mod shapes;
mod shares;

use std::collections::BTreeSet;

use ndarray::Array1;

use crate::auto::{self, Given};
use crate::binning::Feature;
use crate::data::{Dataset, Table};
use crate::error::{Result, ensure, require, require_column};
use crate::explain::importance::typical_height;
use crate::logistic::moments;
use crate::model::Model;
use crate::params::{Booster, ColumnKey, Config};
use crate::problem::Problem;
use blend::Blend;

/// Combines the scores of other models into one [`Model`]. Fit it on their out-of-fold scores.
///
/// The scores may be on any scale, may rise or fall with the risk, and may have missing values.
/// Each score is mapped through a monotone curve, and the curves are blended so as to maximise the
/// exact metric. Boosted models are then added to the blend, to the extent that they help on
/// held-out rows.
///
/// ```
/// use exactboost::{Booster, Dataset, Ensembler, Metric};
/// use ndarray::array;
///
/// // A probability, and a rank in which 1 is the likeliest.
/// let scores = array![[0.1, 6.0], [0.4, 4.0], [0.3, 5.0], [0.6, 3.0], [0.9, 2.0], [0.8, 1.0]];
/// let labels = array![false, false, false, true, true, true];
/// let data = Dataset::new(scores.view(), labels.view());
/// let model = Ensembler::new(Booster::new(Metric::Auc)).fit(&data)?;
/// let weights = model.blend_weights();
/// assert!(weights[0] > 0.0 && weights[1] < 0.0);
/// # Ok::<(), exactboost::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ensembler {
    booster: Booster,
    score_columns: Option<Vec<ColumnKey>>,
}

impl Ensembler {
    /// Makes an ensembler that takes its metric and boosting parameters from `booster`.
    pub fn new(booster: Booster) -> Self {
        Self { booster, score_columns: None }
    }

    /// Sets which columns hold scores. By default, every column does except the time column. The
    /// other columns are ordinary features, which only the boosted models use.
    #[must_use]
    pub fn score_columns(
        mut self,
        columns: impl IntoIterator<Item = impl Into<ColumnKey>>,
    ) -> Self {
        self.score_columns = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// Checks the parameters and trains a model on `data`.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::fit(&self.booster, data, |problem| self.solve(problem))?.with_reference(data)
    }

    fn solve(&self, problem: Problem) -> Result<Model> {
        let data = problem.data;
        let named_time = self.booster.placed(&data.table)?.time;
        let columns = self.checked_columns(problem.config, &data.table, named_time)?;
        let blend = Blend::fit(problem, &columns)?;
        let is_presumed_best = columns.len() + usize::from(named_time.is_some())
            >= data.table.columns.len()
            && !blend.curves.is_empty();
        let out_of_fold = |row| blend.out_of_fold(&data.table, row);
        let given = Given {
            curves: blend.curves.clone(),
            out_of_fold_start: Some(&out_of_fold),
            is_presumed_best,
            ..Given::default()
        };
        auto::fit(problem, &given)
    }

    fn checked_columns(
        &self,
        config: &Config,
        table: &Table,
        time: Option<usize>,
    ) -> Result<Vec<usize>> {
        ensure!(
            table.init_score.is_none(),
            "an ensembler takes no init_score. Add that score to X as a column instead."
        );
        let width = table.columns.len();
        let position = |column: &ColumnKey| column.among(table.names.as_deref());
        let columns: BTreeSet<usize> = match &self.score_columns {
            Some(columns) => columns.iter().map(position).collect::<Result<_>>()?,
            None => (0..width).filter(|&column| Some(column) != time).collect(),
        };
        require("score_columns", "none", !columns.is_empty(), "at least one column")?;
        for &feature in &columns {
            require_column("score_columns", feature, width)?;
            let categorical = config.bins.is_categorical(table, feature);
            let special = !config.bins.special(feature).is_empty();
            let time = table.columns[feature].time();
            require(
                "score_columns",
                table.describe(feature),
                time.is_none(),
                "columns that do not hold dates or times",
            )?;
            ensure!(
                !categorical && !special,
                "{} {}, so it cannot be used as a score. List only the columns that hold scores in \
                 score_columns.",
                table.describe(feature),
                if categorical { "is categorical" } else { "has special values" },
            );
        }
        Ok(columns.into_iter().collect())
    }
}

impl Model {
    /// Each column's weight in the blend of an [`Ensembler`]. A weight is proportional to the
    /// standard deviation of the column's curve over the training rows. It is negative if the
    /// log-odds of `true` fall as the column grows.
    ///
    /// The absolute weights sum to 1. They are all 0 for a model that has no blend.
    pub fn blend_weights(&self) -> Array1<f64> {
        let mut weights = Array1::<f64>::zeros(self.parts.n_inputs());
        for curve in &self.parts.curves {
            let Feature { binning, shares, .. } = &self.parts.features[curve.feature];
            let heights =
                (0..shares.len()).map(|bin| (typical_height(curve, binning, bin), shares[bin]));
            weights[curve.feature] = moments(heights).1.copysign(curve.rise());
        }
        let total = weights.abs().sum();
        if total > 0.0 { weights / total } else { weights }
    }
}
