//! Scorecards: additive models with a few bins to a feature, in points that a person can add up.

mod chance;
mod climb;
mod edit;
mod fit;
mod fitted;
mod joint;
mod levels;
mod points;
mod profile;
mod reasons;
mod sample;
mod segments;
mod select;
mod summary;
mod tally;
mod trend;
mod wishes;

use std::collections::BTreeMap;

use crate::data::{Dataset, Population, Table};
use crate::error::{Result, ensure};
use crate::metric::Ranking;
use crate::model::card::Scaling;
pub use crate::model::card::{LeftOut, NewPoints, Trend, Unseen};
use crate::model::{Model, Parts};
use crate::params::Booster;
use crate::train::Problem;
use crate::workers::Workers;
pub use fitted::{Scorecard, ScorecardRow};
pub use levels::Level;
pub use reasons::Baseline;
pub use summary::SummaryRow;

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
    max_bins_of: BTreeMap<usize, usize>,
    min_bin_share: f64,
    max_n_features: Option<usize>,
    cut_points: BTreeMap<usize, Vec<f64>>,
    level_groups: BTreeMap<usize, Vec<Vec<Level>>>,
    trends: BTreeMap<usize, Trend>,
    unseen: Unseen,
    scaling: Scaling,
}

impl ScorecardBuilder {
    /// Takes the booster's metric, event and settings by column. Its `max_bins` bounds the
    /// candidate cuts.
    pub fn new(booster: Booster) -> Self {
        Self {
            booster,
            max_bins: 8,
            max_bins_of: BTreeMap::new(),
            min_bin_share: 0.01,
            max_n_features: None,
            cut_points: BTreeMap::new(),
            level_groups: BTreeMap::new(),
            trends: BTreeMap::new(),
            unseen: Unseen::Neutral,
            scaling: Scaling { pdo: 20.0, base_points: 600.0, base_odds: 50.0, decimals: 0 },
        }
    }

    /// The most bins of a feature, besides its missing and special values. The default is 8.
    #[must_use]
    pub fn max_bins(self, max_bins: usize) -> Self {
        Self { max_bins, ..self }
    }

    /// The same limit for one column.
    #[must_use]
    pub fn max_bins_of(mut self, feature: usize, max_bins: usize) -> Self {
        self.max_bins_of.insert(feature, max_bins);
        self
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

    /// Makes each group of this categorical column's levels a bin, whatever the limits on bins.
    /// The fit groups the levels that are not listed.
    #[must_use]
    pub fn level_groups(
        mut self,
        feature: usize,
        groups: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Level>>>,
    ) -> Self {
        let groups = groups.into_iter().map(|group| group.into_iter().map(Into::into).collect());
        self.level_groups.insert(feature, groups.collect());
        self
    }

    /// How the event's risk may move along this numeric column. By default it follows
    /// [`Booster::monotonic_cst`], or else takes the simplest shape that the data supports.
    #[must_use]
    pub fn trend(mut self, feature: usize, trend: Trend) -> Self {
        self.trends.insert(feature, trend);
        self
    }

    /// What a value earns if training never saw it. The default is [`Unseen::Neutral`].
    #[must_use]
    pub fn unseen(self, unseen: Unseen) -> Self {
        Self { unseen, ..self }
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
        self.fit_after(None, data)
    }

    /// Fits a card's points again, with the columns that have [`Self::cut_points`] or
    /// [`Self::level_groups`] binned anew. Its other features keep their bins and their edits, and
    /// its other columns stay off the card.
    pub fn refit(&self, card: &Scorecard, data: &Dataset) -> Result<Model> {
        data.table.check()?;
        let parts = &card.model.parts;
        data.table.check_like(parts.features.len(), parts.names.as_deref())?;
        let is_kept =
            |at| !self.cut_points.contains_key(&at) && !self.level_groups.contains_key(&at);
        let (model, lost) =
            card.pass_on_edits(&self.fit_after(Some(card.model), data)?, is_kept)?;
        if let Some(control) = data.control.filter(|_| !lost.is_empty()) {
            control.warn(format!(
                "these bins were made anew, so their edits are gone: {}",
                lost.join("; ")
            ));
        }
        Ok(model)
    }

    fn fit_after(&self, earlier: Option<&Model>, data: &Dataset) -> Result<Model> {
        Problem::pose(&self.booster, data, |problem| {
            wishes::check(self, problem.config, &data.table)?;
            // The kept trends and edits speak of the card's event.
            ensure!(
                earlier.is_none_or(|model| model.parts.event == problem.config.event),
                "a refit keeps the card's event, but pos_label names the other class: fit a new card"
            );
            let effects = fit::fit(self, problem, earlier)?;
            // The rows of weight 0 may hold values that the finished card refuses.
            let mut parts = points::lay_out(self, effects, problem)?;
            let card = parts.card.take();
            let model = Model::new(parts);
            let threshold = threshold(&model, &problem.data.table, problem.population)?;
            Ok(Model::new(Parts { threshold, card, ..model.parts }))
        })?
        .with_reference(data)
    }
}

/// The metric's cut-off on the rounded points, so that it falls between two totals that occur.
fn threshold(model: &Model, table: &Table, population: &Population) -> Result<f64> {
    let scores = model.decision_function(table)?;
    let (event, rows) = (model.parts.event, population.represented(&population.rows));
    let scored = rows.iter().map(|row| (row.0, event.turn(scores[row.1 as usize]), row.2));
    Ok(event.turn(model.parts.metric.cut_off(&Ranking::weighted(scored, &Workers::SERIAL))))
}
