//! The parameters of a fit, and their one check.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::Table;
use crate::error::{Result, require};
use crate::metric::Metric;
use crate::model::rules::MAX_DEPTH;

const MAX_BINS: usize = 1 << 23;
const MAX_RUNS: usize = 100_000;
const MAX_ROUNDS: usize = 1_000_000;
const MAX_SPECIAL_VALUES: usize = 1_000;

/// How the best stump is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// Follows the most promising interval of thresholds, and never returns.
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
    pub(crate) metric: Metric,
    pub(crate) margin: Option<f64>,
    pub(crate) n_estimators: Option<usize>,
    pub(crate) n_rounds: Option<usize>,
    pub(crate) subsample: Option<f64>,
    pub(crate) max_features: Option<f64>,
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_shift: Option<f64>,
    pub(crate) max_samples: Option<f64>,
    pub(crate) max_bins: usize,
    pub(crate) search: Search,
    pub(crate) auc_weight: Option<f64>,
    pub(crate) early_stopping: Option<bool>,
    pub(crate) rescale: bool,
    pub(crate) pos_label: bool,
    pub(crate) random_state: u64,
    pub(crate) categorical_features: BTreeSet<usize>,
    pub(crate) monotonic_cst: BTreeMap<usize, Monotone>,
    pub(crate) special_values: BTreeMap<usize, Vec<f64>>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty),* $(,)?) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, value: $type) -> Self {
            self.$name = value.into();
            self
        }
    )*};
}

impl Booster {
    /// The defaults, for boosting on `metric`.
    pub fn new(metric: Metric) -> Self {
        Self {
            metric,
            margin: None,
            n_estimators: None,
            n_rounds: None,
            subsample: None,
            max_features: None,
            max_depth: None,
            max_shift: None,
            max_samples: None,
            max_bins: 255,
            search: Search::Greedy,
            auc_weight: None,
            early_stopping: None,
            rescale: false,
            pos_label: true,
            random_state: 0,
            categorical_features: BTreeSet::new(),
            monotonic_cst: BTreeMap::new(),
            special_values: BTreeMap::new(),
        }
    }

    setters! {
        /// By how much a positive must win, in units of score (see [`Booster::rescale`]).
        /// By default it is drawn anew each round.
        margin: f64,
        /// The number of runs that are averaged.
        n_estimators: usize,
        /// The rounds of each run.
        n_rounds: usize,
        /// The share of a run's rows on which each round searches.
        subsample: f64,
        /// The share of the features that each round searches, drawn evenly. By default, a wide
        /// table's useful features are found first and drawn more often.
        max_features: f64,
        /// The most conditions in a rule. 1 gives an additive model.
        max_depth: usize,
        /// The largest step, in units of score (see [`Booster::rescale`]).
        max_shift: f64,
        /// The share of the rows that each run trains on. Setting it lifts the cap on a run's rows.
        max_samples: f64,
        /// The most bins of a numeric feature. The default is 255.
        max_bins: usize,
        /// How the best stump is found. The default is [`Search::Greedy`].
        search: Search,
        /// The share of AUC in the objective of KS and precision@k. 0 is the pure loss.
        auc_weight: f64,
        /// Whether to keep only the rounds that help on unseen rows. The default is to do so
        /// unless `n_rounds` is set and there is no evaluation set.
        early_stopping: bool,
        /// Whether the unit of `margin` and `max_shift` is the current range of a run's scores, as
        /// in the paper. By default it is a fixed unit, which the scores outgrow.
        rescale: bool,
        /// The label that is the event, which the top `k` and `flag` look for. The default is
        /// `true`. Scores are log-odds of `true` either way.
        pos_label: bool,
        /// The seed, 0 by default. One seed gives one model, on any number of threads.
        random_state: u64,
    }

    /// Treats the numbers in this column as categories. Text always is.
    #[must_use]
    pub fn categorical_feature(mut self, feature: usize) -> Self {
        self.categorical_features.insert(feature);
        self
    }

    /// Constrains the score in this numeric column.
    #[must_use]
    pub fn monotonic_cst(mut self, feature: usize, direction: Monotone) -> Self {
        self.monotonic_cst.insert(feature, direction);
        self
    }

    /// Keeps these values of a numeric column out of its order, each with an effect of its own.
    #[must_use]
    pub fn special_values(mut self, feature: usize, values: impl IntoIterator<Item = f64>) -> Self {
        self.special_values.insert(feature, values.into_iter().collect());
        self
    }

    pub(crate) fn check(&self, table: &Table) -> Result<()> {
        for (name, value) in [("margin", self.margin), ("auc_weight", self.auc_weight)] {
            let Some(value) = value else { continue };
            require(name, value, (0.0..=1.0).contains(&value), "from 0 to 1")?;
        }
        for (name, value) in [
            ("subsample", self.subsample),
            ("max_features", self.max_features),
            ("max_shift", self.max_shift),
            ("max_samples", self.max_samples),
        ] {
            let Some(value) = value else { continue };
            require(name, value, value > 0.0 && value <= 1.0, "a share in (0, 1]")?;
        }
        for (name, value, least, most) in [
            ("n_estimators", self.n_estimators, 1, MAX_RUNS),
            ("n_rounds", self.n_rounds, 1, MAX_ROUNDS),
            ("max_depth", self.max_depth, 1, MAX_DEPTH),
            ("max_bins", Some(self.max_bins), 2, MAX_BINS),
        ] {
            let Some(value) = value else { continue };
            require(
                name,
                value,
                (least..=most).contains(&value),
                &format!("from {least} to {most}"),
            )?;
        }
        let width = table.columns.len();
        for (name, last) in [
            ("categorical_features", self.categorical_features.last()),
            ("monotonic_cst", self.monotonic_cst.keys().next_back()),
            ("special_values", self.special_values.keys().next_back()),
        ] {
            let Some(&last) = last else { continue };
            require(name, last, last < width, &format!("a column below {width}"))?;
        }
        for values in self.special_values.values() {
            let (count, rule) = (values.len(), format!("at most {MAX_SPECIAL_VALUES} to a column"));
            require("special_values", count, count <= MAX_SPECIAL_VALUES, &rule)?;
            values
                .iter()
                .try_for_each(|v| require("special_values", v, v.is_finite(), "finite"))?;
        }
        Ok(())
    }

    /// Refuses the options that need an order, on a categorical feature.
    pub(crate) fn check_categorical(&self, feature: usize, table: &Table) -> Result<()> {
        let column = format_args!("the categorical {}", table.describe(feature));
        let rule = "for numeric columns";
        require("monotonic_cst", column, !self.monotonic_cst.contains_key(&feature), rule)?;
        require(
            "special_values",
            column,
            self.special_values.get(&feature).is_none_or(Vec::is_empty),
            rule,
        )
    }
}
