//! The choice of every feature's bins.

use std::collections::{BTreeMap, BTreeSet};

use super::Binning;
use super::cuts::{Survey, Tally, tallies};
use super::widths::{as_decimal, twin};
use crate::data::{ByClass, Column, Population, Table};
use crate::defaults::bins::*;
use crate::error::Result;
use crate::workers::{Control, Workers};

/// Up to here, a float holds every whole number.
const WHOLE: f64 = (1u64 << 53) as f64;

/// What the user has said of the bins.
#[derive(Clone, Debug)]
pub(crate) struct BinSpec {
    pub max_bins: usize,
    pub categorical: BTreeSet<usize>,
    pub special_values: BTreeMap<usize, Vec<f64>>,
}

impl Default for BinSpec {
    fn default() -> Self {
        let (categorical, special_values) = Default::default();
        Self { max_bins: PER_FEATURE, categorical, special_values }
    }
}

impl BinSpec {
    pub fn is_categorical(&self, table: &Table, feature: usize) -> bool {
        table.columns[feature].levels().is_some() || self.categorical.contains(&feature)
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
        let balanced = [false, true].into_iter().zip(surveyed).flat_map(|(class, rows)| {
            let factor = 2f64.powi(44) / population.weights.sum(rows);
            rows.iter().map(move |&row| (class, row, (population.weights.of(row) * factor).ceil()))
        });
        let for_cuts = Survey::new(balanced.collect());
        let for_levels = std::sync::LazyLock::new(|| {
            Survey::new(population.rows.iter().flatten().map(|&row| (false, row, 1.0)).collect())
        });
        workers.try_map(table.columns.iter().enumerate(), |(feature, column)| {
            control.check()?;
            if !self.is_categorical(table, feature) {
                let tallies = for_cuts.tally(column);
                if let Some((special, stored)) = self.rounded_special(feature, column, &tallies) {
                    control.warn(format!(
                        "{} is float32, which has rounded the special value {special} to {stored}. \
                         The model takes that for special only in a float32 column, and not in an \
                         export or a float64 column. Keep the column as float64, or list {stored} \
                         in special_values instead.",
                        table.describe(feature)
                    ));
                }
                return Ok(self.numbers(feature, column, tallies));
            }
            let by_group = |groups| tally_groups(column, population, groups);
            let (binning, rare) = categories(column, groups.map_or_else(|| for_levels.tally(column), by_group));
            if rare > MOSTLY_RARE && !self.categorical.contains(&feature) {
                control.warn(format!(
                    "{} is text, and {:.0}% of its rows have a value too rare to learn from. If it \
                     holds numbers or dates, convert it to numbers; if it is an identifier, drop it; \
                     if sample_weight counts rows, set count_weights. List it in \
                     categorical_features to keep it as it is.",
                    table.describe(feature),
                    100.0 * rare
                ));
            }
            if matches!(&binning, Binning::Coded { levels } if levels.iter().any(|it| it.abs() >= WHOLE)) {
                control.warn(format!(
                    "{} has codes beyond 2^53, where a float cannot tell neighbours apart. Pass \
                     them as text.",
                    table.describe(feature)
                ));
            }
            Ok(binning)
        })
    }

    /// A special value that the column is too narrow for, and what it holds in its place.
    fn rounded_special(
        &self,
        feature: usize,
        column: &Column,
        tallies: &[Tally],
    ) -> Option<(f64, f64)> {
        let listed = self.special(feature);
        let mut pairs = listed.iter().map(|&special| (special, f64::from(special as f32)));
        pairs.find(|&(special, stored)| {
            column.is_narrow()
                && !listed.contains(&stored)
                && twin(special).is_none()
                && tallies.iter().any(|tally| tally.value == stored)
        })
    }

    fn numbers(&self, feature: usize, column: &Column, mut tallies: Vec<Tally>) -> Binning {
        let mut special: Vec<f64> =
            self.special(feature).iter().map(|value| as_decimal(value + 0.0)).collect();
        special.sort_by(f64::total_cmp);
        special.dedup();
        let aliases = Binning::Numeric { cuts: Vec::new(), special: special.clone(), time: None }
            .aliases(column.is_narrow());
        let is_alias = |value: f64| aliases.iter().any(|alias| alias.0 == value);
        if !special.is_empty() {
            tallies.retain(|tally| !special.contains(&tally.value) && !is_alias(tally.value));
        }
        let mut max_bins = self.max_bins;
        if max_bins < 256 {
            // Leave room in the byte for the special values and the missing ones.
            max_bins = max_bins.min(255usize.saturating_sub(special.len()).max(128));
        }
        Binning::of_tallies(&tallies, max_bins, special, column.time())
    }
}

/// Each level, with the number of groups that have it.
fn tally_groups(column: &Column, population: &Population, groups: &[u32]) -> Vec<Tally> {
    let pair = |&row: &u32| ((column.get(row as usize) + 0.0).to_bits(), groups[row as usize]);
    let mut pairs = Vec::from_iter(population.rows.iter().flatten().map(pair));
    pairs.sort_unstable();
    pairs.dedup();
    tallies(pairs.into_iter().map(|(bits, _)| (false, f64::from_bits(bits), 1.0)))
}

/// From each level's rows. Also returns the share of them whose level gets no bin of its own.
fn categories(column: &Column, levels: Vec<Tally>) -> (Binning, f64) {
    let mut tallies = tallies(levels.iter().map(|it| (false, as_decimal(it.value), it.weight)));
    let rows_of = |tallies: &[Tally]| tallies.iter().map(|tally| tally.weight).sum::<f64>();
    let rows = rows_of(&tallies);
    let min_rows = MIN_LEVEL_ROWS.min(1 + rows as usize / ROWS_PER_LEVEL_ROW) as f64;
    tallies.retain(|tally| tally.weight >= min_rows && tally.value.is_finite());
    // By value, so that neither the bins nor the ties among the most frequent depend on the codes.
    let name = |tally: &Tally| column.levels().map(|names| &names[tally.value as usize]);
    let by_level = |a: &Tally, b: &Tally| name(a).cmp(&name(b)).then(a.value.total_cmp(&b.value));
    tallies.sort_by(|a, b| b.weight.total_cmp(&a.weight).then_with(|| by_level(a, b)));
    tallies.truncate(MAX_LEVELS);
    tallies.sort_by(by_level);
    let binning = match column.levels() {
        Some(_) => Binning::Text { levels: tallies.iter().filter_map(name).cloned().collect() },
        None => Binning::Coded { levels: tallies.iter().map(|tally| tally.value).collect() },
    };
    (binning, 1.0 - rows_of(&tallies) / rows)
}
