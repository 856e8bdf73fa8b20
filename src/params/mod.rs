//! The parameters of a fit: as the user gives them, checked, and completed from the data.

mod config;
mod interactions;
mod named;

use std::collections::BTreeMap;

use crate::binning::BinSpec;
use crate::metric::Metric;
pub(crate) use config::Config;
pub(crate) use interactions::Allowed;
pub use interactions::Interactions;
pub use named::ColumnKey;

/// How the fit searches for the best split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// Narrows the search down to the most promising interval of thresholds, and never goes back to
    /// the others.
    #[default]
    Greedy,
    /// Also searches every interval that a bound on the objective cannot rule out, and so finds the
    /// best candidate split.
    Optimal,
}

/// The direction of a monotonic constraint: how the log-odds of `true` may move as a feature grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Monotone {
    /// The log-odds never fall.
    Increasing,
    /// The log-odds never rise.
    Decreasing,
}

/// The parameters for training a model. Parameters that you leave unset are chosen from the
/// data.
///
/// The setters accept any value, and [`Booster::fit`] returns an error if one is invalid.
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
    pub(crate) time: Option<usize>,
    /// What was said of columns by name, until a table gives their positions.
    by_name: Vec<(String, named::Setting)>,
    pub(crate) n_jobs: Option<usize>,
}

/// The parameters of the boosters, of which the default fit fills in those that are `None`.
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
    /// Makes a booster that optimises `metric`, with default parameters.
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
            time: None,
            by_name: Vec::new(),
            n_jobs: None,
        }
    }

    setters! {
        /// Scales the time that the default settings spend on training. A higher value takes
        /// longer, and aims for a better model. The default is 1.
        effort in tuning: f64,
        /// The maximum number of rules in the model. The fit first trains a full model, and then
        /// uses it to guide a search for the few rules that do best on the metric.
        max_rules in tuning: usize,
        /// Whether to try derived columns, such as ratios, combinations of categories and parts of
        /// dates. The fit keeps those that clearly help on held-out rows. The default is `true`.
        derived_features in tuning: bool,
        /// How much higher than a negative a positive must score to count as correctly ranked in
        /// training. See [`Booster::rescale`] for the unit.
        margin in tuning: f64,
        /// The number of boosters that are averaged.
        n_estimators in tuning: usize,
        /// The number of boosting rounds of each booster. One round is one split, so a tree can
        /// take several.
        n_rounds in tuning: usize,
        /// The share of a booster's rows that each tree uses to search for splits.
        subsample in tuning: f64,
        /// The share of the features that each tree considers, drawn uniformly at random. If you
        /// leave it unset and the table has many columns, useful features are drawn more often.
        max_features in tuning: f64,
        /// The maximum number of conditions in a rule, which is the depth of a tree. A depth of 1
        /// gives an additive model.
        max_depth in tuning: usize,
        /// The maximum change in score that one split can make. See [`Booster::rescale`] for the
        /// unit.
        max_shift in tuning: f64,
        /// The share of the rows that each booster trains on. By default, the number of rows per
        /// booster is capped; setting this removes the cap.
        max_samples in tuning: f64,
        /// The maximum number of bins of a numeric feature. The default is 255.
        max_bins in bins: usize,
        /// How the fit searches for the best split. The default is [`Search::Greedy`].
        search in tuning: Search,
        /// The weight of AUC in the training objective when the metric is not AUC. Use 0 to train
        /// on the metric alone. By default AUC gets most of the weight, and for metrics that look
        /// only at the highest scores, that AUC term also emphasises the highest scores.
        auc_weight in tuning: f64,
        /// Whether to keep only the rounds that help on held-out rows. It is on by default, unless
        /// you set `n_rounds` and give no evaluation set.
        early_stopping in tuning: bool,
        /// Chooses the unit of `margin` and `max_shift`. If `true`, the unit is the current range
        /// of a booster's scores, as in the ExactBoost paper. By default, the unit is a difference
        /// of 4 in log-odds.
        rescale in tuning: bool,
        /// The label of the event, which is the class that precision@k and
        /// [`Model::flag`](crate::Model::flag) look for. The default is `true`. Scores are always
        /// log-odds of `true`, whichever label you choose.
        pos_label: bool,
        /// How to interpret the weights. If `true`, a weight is a count of independent
        /// observations, as after merging identical rows. If `false`, it only says how much one
        /// observation matters. By default, weights are read as counts if the table looks
        /// aggregated, meaning that most combinations of feature values have a row for each label.
        count_weights: bool,
        /// Which features may appear together in one rule. By default, any features may.
        interaction_cst: Interactions,
        /// The random seed, 0 by default. The same seed gives the same model on any number of
        /// threads.
        random_state: u64,
        /// The maximum number of threads, for both the fit and the fitted model. The default is to
        /// use every core.
        n_jobs: usize,
    }
}
