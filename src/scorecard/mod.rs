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
mod named;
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

pub use crate::binning::levels::Level;
use crate::data::Dataset;
use crate::defaults::card::MIN_BIN_EVENTS;
use crate::error::{Result, ensure};
use crate::model::Model;
pub use crate::model::card::{LeftOut, NewPoints, Reason, Scaling, Trend, Unseen};
use crate::params::{Booster, ColumnKey};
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
    min_bin_share: f64,
    min_bin_events: usize,
    max_n_features: Option<usize>,
    settings: Vec<(ColumnKey, named::Setting)>,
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
            min_bin_share: 0.01,
            min_bin_events: MIN_BIN_EVENTS,
            max_n_features: None,
            settings: Vec::new(),
            unseen: Unseen::Neutral,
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

    /// The fewest events in such a bin, and the fewest non-events. The default is 5.
    #[must_use]
    pub fn min_bin_events(self, min_bin_events: usize) -> Self {
        Self { min_bin_events, ..self }
    }

    /// The most features on the card.
    #[must_use]
    pub fn max_n_features(self, count: usize) -> Self {
        Self { max_n_features: Some(count), ..self }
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
