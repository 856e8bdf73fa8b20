//! The one check of a fit's parameters.

use std::collections::BTreeMap;

use super::interactions::Allowed;
use super::{Booster, Monotone, Tuning};
use crate::binning::BinSpec;
use crate::data::{Event, Population, Table};
use crate::defaults::{SELECTION_AUC_WEIGHT, rules::READABLE};
use crate::error::{Result, require, require_column};
use crate::metric::{Objective, Target};
use crate::model::rules::MAX_DEPTH;

const MAX_BINS: usize = 1 << 23;
const MAX_RUNS: usize = 100_000;
const MAX_ROUNDS: usize = 1_000_000;
const MAX_RULES: usize = 1_000_000_000;
const EFFORTS: (f64, f64) = (0.1, 100.0);
const MAX_SPECIAL_VALUES: usize = 1_000;

/// Parameters that are known to be in range, and to suit one table.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub target: Target,
    pub event: Event,
    pub seed: u64,
    pub count_weights: Option<bool>,
    pub tuning: Tuning,
    pub bins: BinSpec,
    /// For each constrained column, whether the event gets likelier as it grows.
    pub rising: BTreeMap<usize, bool>,
    pub interactions: Allowed,
}

impl Config {
    pub fn new(booster: &Booster, table: &Table, population: &Population) -> Result<Self> {
        booster.check(table)?;
        let event = booster.event();
        let rising = |(&feature, &way)| (feature, event.is(way == Monotone::Increasing));
        let has_round_cuts = booster.tuning.max_rules.is_some_and(|rules| rules <= READABLE);
        Ok(Self {
            target: booster.metric.target(population.total, population.scale)?,
            event,
            seed: booster.random_state,
            count_weights: booster.count_weights,
            tuning: booster.tuning,
            bins: BinSpec { has_round_cuts, ..booster.bins.clone() },
            rising: booster.monotonic_cst.iter().map(rising).collect(),
            interactions: booster.interaction_cst.checked(table)?,
        })
    }

    /// What a search over a few numbers maximises: a blend's shares, or a card's features.
    pub fn selection_objective(&self, population: &Population) -> Objective {
        let auc_weight = self.tuning.auc_weight.unwrap_or(SELECTION_AUC_WEIGHT);
        Objective { target: self.target, auc_weight, tilt: 0.0, prior: population.prior() }
    }
}

impl Booster {
    pub(crate) fn event(&self) -> Event {
        Event(self.pos_label)
    }

    pub(crate) fn lists_as_categorical(&self, feature: usize) -> bool {
        self.bins.categorical.contains(&feature)
    }

    /// All that can be refused before any row is read.
    pub(crate) fn check(&self, table: &Table) -> Result<()> {
        let Self { tuning, bins, .. } = self;
        for (name, value) in [("margin", tuning.margin), ("auc_weight", tuning.auc_weight)] {
            let Some(value) = value else { continue };
            require(name, value, (0.0..=1.0).contains(&value), "from 0 to 1")?;
        }
        for (name, value) in [
            ("subsample", tuning.subsample),
            ("max_features", tuning.max_features),
            ("max_shift", tuning.max_shift),
            ("max_samples", tuning.max_samples),
        ] {
            let Some(value) = value else { continue };
            require(name, value, value > 0.0 && value <= 1.0, "a share in (0, 1]")?;
        }
        for (name, value, least, most) in [
            ("n_estimators", tuning.n_estimators, 1, MAX_RUNS),
            ("n_rounds", tuning.n_rounds, 1, MAX_ROUNDS),
            ("max_depth", tuning.max_depth, 1, MAX_DEPTH),
            ("max_rules", tuning.max_rules, 1, MAX_RULES),
            ("max_bins", Some(bins.max_bins), 2, MAX_BINS),
        ] {
            let Some(value) = value else { continue };
            require(
                name,
                value,
                (least..=most).contains(&value),
                &format!("from {least} to {most}"),
            )?;
        }
        if let (Some(effort), (least, most)) = (tuning.effort, EFFORTS) {
            require(
                "effort",
                effort,
                (least..=most).contains(&effort),
                &format!("from {least} to {most}"),
            )?;
        }
        let width = table.columns.len();
        self.interaction_cst.checked(table)?;
        for (name, last) in [
            ("categorical_features", bins.categorical.last()),
            ("monotonic_cst", self.monotonic_cst.keys().next_back()),
            ("special_values", bins.special_values.keys().next_back()),
            ("time", self.time.as_ref()),
        ] {
            let Some(&last) = last else { continue };
            require_column(name, last, width)?;
        }
        for &feature in &bins.categorical {
            let is_time = table.columns[feature].time().is_some();
            require(
                "categorical_features",
                table.describe(feature),
                !is_time,
                "columns that do not hold dates or times",
            )?;
        }
        for values in bins.special_values.values() {
            let (count, rule) =
                (values.len(), format!("at most {MAX_SPECIAL_VALUES} values per column"));
            require("special_values", count, count <= MAX_SPECIAL_VALUES, &rule)?;
            values
                .iter()
                .try_for_each(|v| require("special_values", v, v.is_finite(), "finite"))?;
        }
        let categorical = |feature| format!("the categorical {}", table.describe(feature));
        for &at in self.monotonic_cst.keys() {
            let rule = "given only for numeric columns or ordered categories";
            require("monotonic_cst", categorical(at), bins.has_order(table, at), rule)?;
        }
        for (&at, _) in bins.special_values.iter().filter(|(_, values)| !values.is_empty()) {
            let is_numeric = !bins.is_categorical(table, at);
            require(
                "special_values",
                categorical(at),
                is_numeric,
                "given only for numeric columns",
            )?;
        }
        Ok(())
    }
}
