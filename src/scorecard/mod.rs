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
#[cfg(feature = "python")]
mod held_out;
mod local_search;
mod named;
mod partition;
mod points;
mod reasons;
mod rebin;
mod regression;
mod sample;
mod select;
mod significance;
mod stability;
mod summary;
mod teacher;
mod top;
mod trend;
mod woe;

pub use crate::binning::levels::Level;
use crate::data::Dataset;
use crate::defaults::card::MIN_BIN_EVENTS;
use crate::error::{Result, ensure};
pub use crate::model::card::{LeftOut, NewPoints, Scaling, Trend, Unseen};
use crate::model::{ChangeKind, Model, Parts};
use crate::params::{Booster, ColumnKey};
use crate::problem::Problem;
pub use fitted::{Scorecard, ScorecardRow};
pub use reasons::{Baseline, Loss};
pub use summary::SummaryRow;

/// Builds a [`Scorecard`]. Its methods set the limits on the bins and the scale of the points.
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
    settings: Vec<(ColumnKey, named::CardSetting)>,
    unseen: Unseen,
    scaling: Scaling,
}

impl ScorecardBuilder {
    /// Makes a builder that takes its metric, its event label and its per-column settings from
    /// `booster`. The booster's `max_bins` limits the number of candidate cut points.
    pub fn new(booster: Booster) -> Self {
        Self {
            booster,
            max_bins: 8,
            min_bin_share: 0.01,
            min_bin_events: MIN_BIN_EVENTS,
            max_n_features: None,
            settings: Vec::new(),
            unseen: Unseen::Neutral,
            scaling: Scaling::USUAL,
        }
    }

    /// The maximum number of bins per feature, not counting the bins for missing and special
    /// values. The default is 8.
    #[must_use]
    pub fn max_bins(self, max_bins: usize) -> Self {
        Self { max_bins, ..self }
    }

    /// The minimum share of the training weight in a bin, other than a bin for missing or special
    /// values. The default is 0.01.
    #[must_use]
    pub fn min_bin_share(self, min_bin_share: f64) -> Self {
        Self { min_bin_share, ..self }
    }

    /// The minimum number of events, and also of non-events, in a bin other than a bin for missing
    /// or special values. The default is 5.
    #[must_use]
    pub fn min_bin_events(self, min_bin_events: usize) -> Self {
        Self { min_bin_events, ..self }
    }

    /// The maximum number of features on the scorecard.
    #[must_use]
    pub fn max_n_features(self, count: usize) -> Self {
        Self { max_n_features: Some(count), ..self }
    }

    /// How to score a value that never occurred in training. The default is [`Unseen::Neutral`].
    #[must_use]
    pub fn unseen(self, unseen: Unseen) -> Self {
        Self { unseen, ..self }
    }

    /// The number of extra points that doubles the odds against the event. The default is 20.
    #[must_use]
    pub fn pdo(self, pdo: f64) -> Self {
        Self { scaling: Scaling { pdo, ..self.scaling }, ..self }
    }

    /// The total points of a row whose odds against the event are `base_odds`. The default is 600.
    #[must_use]
    pub fn base_points(self, base_points: f64) -> Self {
        Self { scaling: Scaling { base_points, ..self.scaling }, ..self }
    }

    /// The odds against the event at `base_points`. The default is 50.
    #[must_use]
    pub fn base_odds(self, base_odds: f64) -> Self {
        Self { scaling: Scaling { base_odds, ..self.scaling }, ..self }
    }

    /// The number of decimal places in the points, up to 4. The default is 0.
    #[must_use]
    pub fn decimals(self, decimals: usize) -> Self {
        Self { scaling: Scaling { decimals, ..self.scaling }, ..self }
    }

    /// Trains a scorecard on `data`. Call [`Model::scorecard`] on the result to read its points.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.fit_after(None, data)
    }

    /// Fits the points of an existing scorecard again, on `data`.
    ///
    /// The scorecard's features keep their bins, edits and reasons, and the columns that were left
    /// out stay out. To change that for a column, name it in this builder, for example with
    /// [`Self::keep`], [`Self::drop`] or [`Self::bin_anew`]. A threshold or a policy that you set
    /// on the scorecard is kept too.
    pub fn refit(&self, card: &Scorecard, data: &Dataset) -> Result<Model> {
        data.table.check()?;
        let parts = &card.model.parts;
        data.table.check_like(parts.features.len(), parts.names.as_deref())?;
        self.fit_after(Some(card), data)
    }

    fn fit_after(&self, earlier: Option<&Scorecard>, data: &Dataset) -> Result<Model> {
        Problem::fit(&self.booster, data, |problem| {
            constraints::check(self, problem.config, &problem.data.table)?;
            let before = earlier.map(|card| &card.model.parts);
            // The kept trends and edits speak of the card's event.
            ensure!(
                before.is_none_or(|parts| parts.event == problem.config.event),
                "a refit must keep the scorecard's event, but pos_label names the other class. Use \
                 the original pos_label, or fit a new scorecard."
            );
            let mut parts = fit::fit(self, problem, before)?;
            cut_off::set_constant(&mut parts, problem, self.booster.n_jobs)?;
            if let Some(card) = earlier {
                parts = card.pass_on(Model::new(parts), problem.control)?.parts;
            }
            parts.threshold = cut_off::threshold(&parts, problem, self.booster.n_jobs)?;
            match before {
                Some(before) => with_decision_of(before, parts),
                None => Ok(Model::new(parts)),
            }
        })?
        .with_reference(data)
    }
}

/// A refitted card, with the record of the one `before` it, and any decision that its user has set.
fn with_decision_of(before: &Parts, mut parts: Parts) -> Result<Model> {
    let is_set = before.changes.iter().any(|change| change.kind == ChangeKind::CutOff);
    let threshold = if is_set { before.threshold } else { parts.threshold };
    (parts.policy, parts.changes) = (before.policy.clone(), before.changes.clone());
    let rows: u64 = parts.class_rows.iter().sum();
    parts.record(ChangeKind::Refit, format!("The points were fitted again, on {rows} rows"));
    Model::new(parts).with_threshold_kept_at(threshold)
}
