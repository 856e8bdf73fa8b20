//! Combines other models' scores: a blend first, and then the classifier's own fits join it.

mod blend;
mod shapes;
mod shares;

use std::collections::BTreeSet;

use ndarray::Array1;

use crate::binning::Feature;
use crate::data::{Dataset, Table};
use crate::error::{Result, ensure, require};
use crate::explain::importance::typical_height;
use crate::logistic::moments;
use crate::model::Model;
use crate::params::{Booster, ColumnKey, Config};
use crate::problem::Problem;
use crate::train::{self, Given};
use blend::Blend;

/// Fits a [`Model`] on other models' out-of-fold scores.
///
/// Scores may be on any scale, point either way and have gaps. Each becomes a monotone curve,
/// the curves are blended on the exact metric, and boosted models join it as far as they help on unseen rows.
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
    /// Boosts with these parameters.
    pub fn new(booster: Booster) -> Self {
        Self { booster, score_columns: None }
    }

    /// The columns that are scores; by default, all. The others are raw features for the boosting.
    #[must_use]
    pub fn score_columns(
        mut self,
        columns: impl IntoIterator<Item = impl Into<ColumnKey>>,
    ) -> Self {
        self.score_columns = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// Trains a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::fit(&self.booster, data, |problem| self.solve(problem))?.with_reference(data)
    }

    fn solve(&self, problem: Problem) -> Result<Model> {
        let data = problem.data;
        let columns = self.checked_columns(problem.config, &data.table)?;
        let blend = Blend::fit(problem, &columns)?;
        let is_presumed_best =
            columns.len() == data.table.columns.len() && !blend.curves.is_empty();
        let unseen = |row| blend.unseen(&data.table, row);
        let given = Given {
            curves: blend.curves.clone(),
            unseen_start: Some(&unseen),
            is_presumed_best,
            ..Given::default()
        };
        train::fit(problem, &given)
    }

    fn checked_columns(&self, config: &Config, table: &Table) -> Result<Vec<usize>> {
        ensure!(
            table.init_score.is_none(),
            "an ensembler takes no init_score: make it a column of X"
        );
        let width = table.columns.len();
        let position = |column: &ColumnKey| column.among(table.names.as_deref());
        let columns: BTreeSet<usize> = match &self.score_columns {
            Some(columns) => columns.iter().map(position).collect::<Result<_>>()?,
            None => (0..width).collect(),
        };
        require("score_columns", "none", !columns.is_empty(), "at least one column")?;
        for &feature in &columns {
            require("score_columns", feature, feature < width, &format!("a column below {width}"))?;
            let categorical = config.bins.is_categorical(table, feature);
            let special = !config.bins.special(feature).is_empty();
            let time = table.columns[feature].time();
            require(
                "score_columns",
                table.describe(feature),
                time.is_none(),
                "free of dates and times",
            )?;
            ensure!(
                !categorical && !special,
                "{} {}, so it cannot be a score: list the scores in score_columns",
                table.describe(feature),
                if categorical { "is categorical" } else { "has special values" },
            );
        }
        Ok(columns.into_iter().collect())
    }
}

impl Model {
    /// Each column's share of an [`Ensembler`]'s blend: its curve's standard deviation over the
    /// training rows, negative if the log-odds of `true` fall as the column grows.
    ///
    /// The absolute values sum to 1. They are all 0 for a model that has no blend.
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
