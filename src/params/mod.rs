//! The parameters of a fit: as the user gives them, checked, and completed from the data.

mod config;
mod interactions;
mod named;
mod plan;

use std::collections::BTreeMap;

use crate::binning::BinSpec;
use crate::metric::Metric;
pub(crate) use config::Config;
pub use interactions::Interactions;
pub use named::ColumnKey;
pub(crate) use plan::{Length, Plan, Style};

/// How the best stump is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// Follows the most promising interval of thresholds, and never returns.
    #[default]
    Greedy,
    /// Returns to every interval that the bound cannot rule out, so finds the best candidate.
    Optimal,
}

/// The way that the log-odds of `true` may move as a feature grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Monotone {
    /// They never fall.
    Increasing,
    /// They never rise.
    Decreasing,
}

/// The parameters of a fit. Those left unset follow the data.
///
/// Values are checked by [`Booster::fit`].
#[derive(Clone, Debug)]
pub struct Booster {
    metric: Metric,
    pos_label: bool,
    random_state: u64,
    count_weights: Option<bool>,
    tuning: Tuning,
    bins: BinSpec,
    monotonic_cst: BTreeMap<usize, Monotone>,
    interaction_cst: Interactions,
    /// What was said of columns by name, until a table gives their positions.
    by_name: Vec<(String, named::Setting)>,
    pub(crate) n_jobs: Option<usize>,
}

/// The parameters of the runs, of which a [`Plan`] fills in those that are `None`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tuning {
    pub margin: Option<f64>,
    pub n_estimators: Option<usize>,
    pub n_rounds: Option<usize>,
    pub subsample: Option<f64>,
    pub max_features: Option<f64>,
    pub max_depth: Option<usize>,
    pub max_shift: Option<f64>,
    pub max_samples: Option<f64>,
    pub search: Search,
    pub auc_weight: Option<f64>,
    pub early_stopping: Option<bool>,
    pub rescale: bool,
    pub effort: Option<f64>,
    pub max_rules: Option<usize>,
    pub derived_features: Option<bool>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident $(in $part:ident)?: $type:ty),* $(,)?) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, value: $type) -> Self {
            self$(.$part)?.$name = value.into();
            self
        }
    )*};
}

impl Booster {
    /// The defaults, for boosting on `metric`.
    pub fn new(metric: Metric) -> Self {
        let (tuning, bins, monotonic_cst, interaction_cst) = Default::default();
        Self {
            metric,
            pos_label: true,
            random_state: 0,
            count_weights: None,
            tuning,
            bins,
            monotonic_cst,
            interaction_cst,
            by_name: Vec::new(),
            n_jobs: None,
        }
    }

    setters! {
        /// Multiplies the time that the defaults spend, for a better model. The default is 1.
        effort in tuning: f64,
        /// The most rules in the model. It keeps those that matter most, and re-weighs them.
        max_rules in tuning: usize,
        /// Whether to look for ratios, crossed categories, parts of dates and the like, and to keep
        /// those that clearly help on unseen rows. The default is to do so.
        derived_features in tuning: bool,
        /// By how much a positive must win, in units of score (see [`Booster::rescale`]).
        margin in tuning: f64,
        /// The number of runs that are averaged.
        n_estimators in tuning: usize,
        /// The rounds of each run.
        n_rounds in tuning: usize,
        /// The share of a run's rows that each tree searches.
        subsample in tuning: f64,
        /// The share of the features that each tree searches, drawn evenly. By default, a wide
        /// table's useful features are drawn more often.
        max_features in tuning: f64,
        /// The most conditions in a rule. 1 gives an additive model.
        max_depth in tuning: usize,
        /// The largest step, in units of score (see [`Booster::rescale`]).
        max_shift in tuning: f64,
        /// The share of the rows that each run trains on. Setting it lifts the cap on a run's rows.
        max_samples in tuning: f64,
        /// The most bins of a numeric feature. The default is 255.
        max_bins in bins: usize,
        /// How the best stump is found. The default is [`Search::Greedy`].
        search in tuning: Search,
        /// The share of AUC in the objective of the other metrics. 0 is the pure loss. By default it is
        /// most of it, and for the metrics of the top of the list AUC then leans to the top.
        auc_weight in tuning: f64,
        /// Whether to keep only the rounds that help on unseen rows. The default is to do so
        /// unless `n_rounds` is set and there is no evaluation set.
        early_stopping in tuning: bool,
        /// Whether the unit of `margin` and `max_shift` is the current range of a run's scores, as
        /// in the paper. By default it is 4 log-odds.
        rescale in tuning: bool,
        /// The label that is the event, which the top `k` and `flag` look for. The default is
        /// `true`. Scores are log-odds of `true` either way.
        pos_label: bool,
        /// Whether a weight counts independent observations, as after grouping equal rows, or
        /// only says how much one observation matters. By default it counts if the table looks
        /// grouped: most patterns have a row for each label.
        count_weights: bool,
        /// Which features may share a rule. By default, any.
        interaction_cst: Interactions,
        /// The seed, 0 by default. One seed gives one model, on any number of threads.
        random_state: u64,
        /// The most threads of the fit, and of the model that it gives. The default is every core.
        n_jobs: usize,
    }
}
