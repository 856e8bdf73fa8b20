//! Scorecards: additive models with a few bins to a feature, in points that a person can add up.

mod fit;
mod fitted;
mod points;
mod profile;
mod segments;

use std::collections::BTreeMap;

use crate::data::{Dataset, Population, Table};
use crate::ensemble::Problem;
use crate::error::{Result, ensure, require};
use crate::metric::Ranking;
use crate::model::Model;
use crate::model::card::Scaling;
pub use crate::model::card::{LeftOut, NewPoints, Trend, Unseen};
use crate::params::{Booster, Config};
use crate::workers::Workers;
use fit::Fitter;
pub use fitted::{Scorecard, ScorecardRow};

const MAX_BINS: usize = 255;

/// The limits and scaling of a [`Scorecard`].
///
/// ```
/// use exactboost::{Booster, Dataset, Metric, ScorecardBuilder, Table};
/// use ndarray::{Array1, Array2};
///
/// let debt = Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let defaulted = Array1::from_shape_fn(200, |row| row > 120 || row % 10 == 0);
/// let model = ScorecardBuilder::new(Booster::new(Metric::Ks))
///     .cut_points(0, [120.0])
///     .fit(&Dataset::new(debt.view(), defaulted.view()))?;
/// let card = model.scorecard()?;
/// let (rows, points) = (card.table(), card.points(&Table::from(debt.view()))?);
/// assert_eq!([points[0], points[199]], [rows[0].points, rows[1].points]);
/// assert!(points[0] > points[199]);
/// # Ok::<(), exactboost::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScorecardBuilder {
    booster: Booster,
    max_bins: usize,
    min_bin_share: f64,
    max_n_features: Option<usize>,
    cut_points: BTreeMap<usize, Vec<f64>>,
    scaling: Scaling,
}

impl ScorecardBuilder {
    /// Boosts with these parameters, always at depth 1. Their `max_bins` bounds the candidate cuts.
    pub fn new(booster: Booster) -> Self {
        Self {
            booster: booster.max_depth(1),
            max_bins: 8,
            min_bin_share: 0.01,
            max_n_features: None,
            cut_points: BTreeMap::new(),
            scaling: Scaling { pdo: 20.0, base_points: 600.0, base_odds: 50.0, decimals: 0 },
        }
    }

    /// The most bins of a feature, besides its missing and special values. The default is 8.
    #[must_use]
    pub fn max_bins(self, max_bins: usize) -> Self {
        Self { max_bins, ..self }
    }

    /// The least share of the training weight in such a bin. The default is 0.01.
    #[must_use]
    pub fn min_bin_share(self, min_bin_share: f64) -> Self {
        Self { min_bin_share, ..self }
    }

    /// The most features on the card.
    #[must_use]
    pub fn max_n_features(self, count: usize) -> Self {
        Self { max_n_features: Some(count), ..self }
    }

    /// Cuts this numeric column at exactly these ascending values, whatever the limits on bins.
    /// A value equal to a cut falls below it.
    #[must_use]
    pub fn cut_points(mut self, feature: usize, cuts: impl IntoIterator<Item = f64>) -> Self {
        self.cut_points.insert(feature, cuts.into_iter().collect());
        self
    }

    /// The points that double the odds against the event. The default is 20.
    #[must_use]
    pub fn pdo(self, pdo: f64) -> Self {
        Self { scaling: Scaling { pdo, ..self.scaling }, ..self }
    }

    /// The points of a row whose odds are `base_odds`. The default is 600.
    #[must_use]
    pub fn base_points(self, base_points: f64) -> Self {
        Self { scaling: Scaling { base_points, ..self.scaling }, ..self }
    }

    /// The odds against the event at `base_points`. The default is 50.
    #[must_use]
    pub fn base_odds(self, base_odds: f64) -> Self {
        Self { scaling: Scaling { base_odds, ..self.scaling }, ..self }
    }

    /// The decimal places of the points, up to 4. The default is 0.
    #[must_use]
    pub fn decimals(self, decimals: usize) -> Self {
        Self { scaling: Scaling { decimals, ..self.scaling }, ..self }
    }

    /// Trains a model that has a [`Model::scorecard`].
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::pose(&self.booster, data, |problem| {
            self.check(problem.config, &data.table)?;
            let effects = Fitter { card: self, problem }.fit()?;
            let mut model = Model::new(points::lay_out(self, effects, problem.population.scale)?);
            model.parts.threshold = threshold(&model, &problem.data.table, problem.population)?;
            Ok(model)
        })
    }

    fn check(&self, config: &Config, table: &Table) -> Result<()> {
        self.scaling.check()?;
        ensure!(
            table.init_score.is_none(),
            "a scorecard takes no init_score: make it a column of X"
        );
        let (bins, share, width) = (self.max_bins, self.min_bin_share, table.columns.len());
        require(
            "max_bins",
            bins,
            (2..=MAX_BINS).contains(&bins),
            &format!("from 2 to {MAX_BINS}"),
        )?;
        require("min_bin_share", share, (0.0..=0.5).contains(&share), "from 0 to 0.5")?;
        require("max_n_features", 0, self.max_n_features != Some(0), "at least 1")?;
        for (&feature, cuts) in &self.cut_points {
            require(
                "cut_points",
                feature,
                feature < width,
                &format!("for a column below {width}"),
            )?;
            let numeric = !config.bins.is_categorical(table, feature);
            let column = format_args!("the categorical {}", table.describe(feature));
            require("cut_points", column, numeric, "for numeric columns")?;
            let rule = format!("fewer than {MAX_BINS} to a column");
            require("cut_points", cuts.len(), cuts.len() < MAX_BINS, &rule)?;
            let ascend = cuts.iter().all(|cut| cut.is_finite()) && cuts.is_sorted_by(|a, b| a < b);
            require(
                "cut_points",
                format_args!("{cuts:?}"),
                ascend,
                "finite and strictly ascending",
            )?;
        }
        Ok(())
    }
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
fn threshold(model: &Model, table: &Table, population: &Population) -> Result<f64> {
    let scores = model.decision_function(table)?;
    let (event, rows) = (model.parts.event, population.represented(&population.rows));
    let scored = rows.iter().map(|row| (row.0, event.turn(scores[row.1 as usize]), row.2));
    Ok(event.turn(model.parts.metric.cut_off(&Ranking::weighted(scored, &Workers::SERIAL))))
}
