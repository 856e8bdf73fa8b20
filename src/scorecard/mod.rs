//! Scorecards: additive models with a few bins to a feature, in points that a person can add up.

mod characteristic;
mod classing;
mod constraints;
mod cross_fit;
mod cut_off;
mod design_effect;
mod edit;
mod fit;
mod fitted;
mod local_search;
mod partition;
mod points;
mod reasons;
mod regression;
mod sample;
mod select;
mod significance;
mod summary;
mod trend;
mod woe;

use std::collections::{BTreeMap, BTreeSet};

pub use crate::binning::levels::Level;
use crate::data::Dataset;
use crate::defaults::card::MIN_BIN_EVENTS;
use crate::error::{Result, ensure};
use crate::model::Model;
pub use crate::model::card::{LeftOut, NewPoints, Reason, Scaling, Trend, Unseen};
use crate::params::Booster;
use crate::problem::Problem;
pub use fitted::{Scorecard, ScorecardRow};
pub use reasons::{Baseline, Loss};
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
    min_bin_events: usize,
    keep: BTreeSet<usize>,
    drop: BTreeSet<usize>,
    binned_anew: BTreeSet<usize>,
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
            min_bin_events: MIN_BIN_EVENTS,
            keep: BTreeSet::new(),
            drop: BTreeSet::new(),
            binned_anew: BTreeSet::new(),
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

    /// The fewest events in such a bin, and the fewest non-events. The default is 5.
    #[must_use]
    pub fn min_bin_events(self, min_bin_events: usize) -> Self {
        Self { min_bin_events, ..self }
    }

    /// Puts this column on the card, whatever it tells.
    #[must_use]
    pub fn keep(mut self, feature: usize) -> Self {
        self.keep.insert(feature);
        self
    }

    /// Leaves this column off the card.
    #[must_use]
    pub fn drop(mut self, feature: usize) -> Self {
        self.drop.insert(feature);
        self
    }

    /// Makes [`Self::refit`] search this column's bins again, and put it on the card.
    #[must_use]
    pub fn bin_anew(mut self, feature: usize) -> Self {
        self.binned_anew.insert(feature);
        self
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

    /// How the event's risk may move along this ordered column. By default it follows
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

    /// Fits a card's points again. Its features keep their bins, edits and reasons, and its other
    /// columns stay off it, except as this builder says of them by name.
    pub fn refit(&self, card: &Scorecard, data: &Dataset) -> Result<Model> {
        data.table.check()?;
        let parts = &card.model.parts;
        data.table.check_like(parts.features.len(), parts.names.as_deref())?;
        self.fit_after(Some(card), data)
    }

    fn fit_after(&self, earlier: Option<&Scorecard>, data: &Dataset) -> Result<Model> {
        Problem::fit(&self.booster, data, |problem| {
            constraints::check(self, problem.config, &data.table)?;
            let before = earlier.map(|card| &card.model.parts);
            // The kept trends and edits speak of the card's event.
            ensure!(
                before.is_none_or(|parts| parts.event == problem.config.event),
                "a refit keeps the card's event, but pos_label names the other class: fit a new card"
            );
            let mut parts = fit::fit(self, problem, before)?;
            cut_off::set_constant(&mut parts, problem)?;
            if let Some(card) = earlier {
                parts = card.pass_on(Model::new(parts), problem.control)?.parts;
            }
            parts.threshold = cut_off::threshold(&parts, problem)?;
            Ok(Model::new(parts))
        })?
        .with_reference(data)
    }
}
