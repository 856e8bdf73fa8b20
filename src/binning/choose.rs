//! The choice of every feature's bins.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Binning;
use super::cuts::{Survey, Tally, quantile_cuts, tallies};
use super::round::round_cuts;
use super::widths::{WHOLE, as_decimal};
use crate::data::{ByClass, Column, OtherDates, Population, Table};
use crate::defaults::bins::*;
use crate::error::{Error, Result, ensure, require};
use crate::rows::WeightedRow;
use crate::workers::{Control, Workers};

/// What the user has said of the bins.
#[derive(Clone, Debug)]
pub(crate) struct BinSpec {
    pub max_bins: usize,
    /// Whether numbers are cut at round values, at some cost to the evenness of their bins.
    pub has_round_cuts: bool,
    pub categorical: BTreeSet<usize>,
    pub special_values: BTreeMap<usize, Vec<f64>>,
    /// The levels of text columns, from the lowest.
    pub orders: BTreeMap<usize, Vec<String>>,
}

impl Default for BinSpec {
    fn default() -> Self {
        let (categorical, special_values, orders) = Default::default();
        Self { max_bins: PER_FEATURE, has_round_cuts: false, categorical, special_values, orders }
    }
}

impl BinSpec {
    pub fn is_categorical(&self, table: &Table, feature: usize) -> bool {
        table.columns[feature].levels().is_some() || self.categorical.contains(&feature)
    }

    /// Listing a column as categorical drops its order.
    fn order(&self, feature: usize) -> Option<&[String]> {
        self.orders.get(&feature).filter(|_| !self.categorical.contains(&feature)).map(|it| &**it)
    }

    /// Whether a column can have a trend: it holds numbers, or levels in an order.
    pub fn has_order(&self, table: &Table, feature: usize) -> bool {
        !self.is_categorical(table, feature) || self.order(feature).is_some()
    }

    pub fn special(&self, feature: usize) -> &[f64] {
        self.special_values.get(&feature).map_or(&[], Vec::as_slice)
    }

    /// The rows of each class that should place the cuts.
    pub fn surveyed_per_class(&self) -> usize {
        if self.max_bins > 256 { usize::MAX } else { SURVEYED_PER_CLASS }
    }

    /// The `surveyed` rows place the cuts, and all the rows tell which levels are rare. With
    /// `groups`, a level counts each group once.
    pub fn choose(
        &self,
        table: &Table,
        population: &Population,
        surveyed: &ByClass,
        groups: Option<&[u32]>,
        workers: &Workers,
        control: &Control,
    ) -> Result<Vec<Binning>> {
        // The classes count equally, so that a rare one gets cuts where it lives.
        let balanced = [false, true].into_iter().zip(surveyed).flat_map(|(is_event, rows)| {
            let factor = 2f64.powi(44) / population.weights.sum(rows);
            rows.iter().map(move |&index| {
                let weight = (population.weights.of(index) * factor).ceil();
                WeightedRow { is_event, index, weight }
            })
        });
        let for_cuts = Survey::new(balanced.collect());
        let for_levels = std::sync::LazyLock::new(|| {
            let counted_once = |&index| WeightedRow { is_event: false, index, weight: 1.0 };
            Survey::new(population.rows.iter().flatten().map(counted_once).collect())
        });
        workers.try_map(table.columns.iter().enumerate(), |(feature, column)| {
            control.check()?;
            if !self.is_categorical(table, feature) {
                let binning = self.numbers(feature, column, for_cuts.tally(column));
                return binning.with_calendar(table, feature, population);
            }
            if let Some(order) = self.order(feature) {
                let name = table.describe(feature);
                let (given, distinct) = (column.levels(), BTreeSet::from_iter(order).len());
                require("ordered_levels", &name, given.is_some(), "given only for a text column")?;
                require("ordered_levels", &name, distinct == order.len(), "free of duplicates")?;
                return Ok(self.ranked(order, given.unwrap_or_default(), for_cuts.tally(column)));
            }
            let unlisted = column.levels().filter(|_| !self.categorical.contains(&feature));
            if let Some(dates) = unlisted.and_then(OtherDates::among) {
                return Err(Error::Data(format!(
                    "{} To treat the values as categories instead, list the column in \
                     categorical_features.",
                    dates.refusal(&table.describe(feature))
                )));
            }
            let by_group = |groups| tally_groups(column, population, groups);
            let binning = categories(column, groups.map_or_else(|| for_levels.tally(column), by_group));
            ensure!(
                !matches!(&binning, Binning::Coded { levels } if levels.iter().any(|it| it.abs() >= WHOLE)),
                "{} has category codes beyond 2^53 that are stored as floats, so different codes \
                 may have been rounded to the same number. Read the column from its source again, \
                 as text or as integers.",
                table.describe(feature)
            );
            Ok(binning)
        })
    }

    /// Cuts the ranks of the levels as it would any numbers.
    fn ranked(&self, order: &[String], given: &[String], mut tallies: Vec<Tally>) -> Binning {
        let ranks: HashMap<&String, u32> = order.iter().zip(0..).collect();
        let rank = |code: f64| ranks.get(&given[code as usize]).map_or(f64::NAN, |&it| it.into());
        tallies.iter_mut().for_each(|tally| tally.value = rank(tally.value));
        tallies.retain(|tally| !tally.value.is_nan());
        tallies.sort_by(|a, b| a.value.total_cmp(&b.value));
        // Leave room in the byte for the other levels and the missing ones.
        let max_bins = if self.max_bins < 256 { self.max_bins.min(254) } else { self.max_bins };
        Binning::Ordered { levels: order.to_vec(), cuts: quantile_cuts(&tallies, max_bins) }
    }

    fn numbers(&self, feature: usize, column: &Column, mut tallies: Vec<Tally>) -> Binning {
        let mut special: Vec<f64> =
            self.special(feature).iter().map(|value| as_decimal(value + 0.0)).collect();
        special.sort_by(f64::total_cmp);
        special.dedup();
        let aliases = Binning::numeric(Vec::new(), special.clone()).aliases(column.is_narrow());
        let is_alias = |value: f64| aliases.iter().any(|alias| alias.0 == value);
        if !special.is_empty() {
            tallies.retain(|tally| !special.contains(&tally.value) && !is_alias(tally.value));
        }
        let mut max_bins = self.max_bins;
        if max_bins < 256 {
            // Leave room in the byte for the special values and the missing ones.
            max_bins = max_bins.min(255usize.saturating_sub(special.len()).max(128));
        }
        let is_rounded = self.has_round_cuts && column.time().is_none();
        match is_rounded.then(|| round_cuts(&tallies, max_bins)).flatten() {
            Some(cuts) => Binning::numeric(cuts, special),
            None => Binning::of_tallies(&tallies, max_bins, special, column.time()),
        }
    }
}

/// Each level, with the number of groups that have it.
fn tally_groups(column: &Column, population: &Population, groups: &[u32]) -> Vec<Tally> {
    let pair = |&row: &u32| ((column.get(row as usize) + 0.0).to_bits(), groups[row as usize]);
    let mut pairs = Vec::from_iter(population.rows.iter().flatten().map(pair));
    pairs.sort_unstable();
    pairs.dedup();
    tallies(pairs.into_iter().map(|(bits, _)| Tally { value: f64::from_bits(bits), weight: 1.0 }))
}

/// From each level's rows.
fn categories(column: &Column, levels: Vec<Tally>) -> Binning {
    let mut tallies = tallies(levels.iter().map(|it| Tally { value: as_decimal(it.value), ..*it }));
    let rows: f64 = tallies.iter().map(|tally| tally.weight).sum();
    let min_rows = MIN_LEVEL_ROWS.min(1 + rows as usize / ROWS_PER_LEVEL_ROW) as f64;
    tallies.retain(|tally| tally.weight >= min_rows && tally.value.is_finite());
    // By value, so that neither the bins nor the ties among the most frequent depend on the codes.
    let name = |tally: &Tally| column.levels().map(|names| &names[tally.value as usize]);
    let by_level = |a: &Tally, b: &Tally| name(a).cmp(&name(b)).then(a.value.total_cmp(&b.value));
    tallies.sort_by(|a, b| b.weight.total_cmp(&a.weight).then_with(|| by_level(a, b)));
    tallies.truncate(MAX_LEVELS);
    tallies.sort_by(by_level);
    match column.levels() {
        Some(_) => Binning::Text { levels: tallies.iter().filter_map(name).cloned().collect() },
        None => Binning::Coded { levels: tallies.iter().map(|tally| tally.value).collect() },
    }
}
