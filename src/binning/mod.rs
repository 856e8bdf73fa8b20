//! Features as small integer codes, fixed once per fit.

pub(crate) mod codes;
mod cuts;
pub(crate) mod encoder;

use serde::{Deserialize, Serialize};

use crate::data::{Column, Table};
use crate::error::Result;
use crate::params::Booster;
use crate::sample::{Population, Stream, random};
use crate::workers::{Control, Workers};
use cuts::{Survey, Tally, quantile_cuts};

/// Rows of each class that place the cuts, unless `max_bins` asks for more than a byte holds.
const SURVEYED_PER_CLASS: usize = 10_000;
/// A level with fewer rows is pooled with the other rare ones.
const MIN_LEVEL_ROWS: usize = 5;
/// Only the most frequent levels keep a bin of their own.
const MAX_LEVELS: usize = 4096;

/// How one feature's values map to bins. The last bin is always for missing values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Binning {
    /// One more ordered bin than there are cuts, each closed above; then each special value.
    Numeric { cuts: Vec<f64>, special: Vec<f64> },
    /// Categories that are numbers: each level, then all other levels.
    Coded { levels: Vec<f64> },
    /// Categories that are text: each level, then all other levels.
    Text { levels: Vec<String> },
}

impl Binning {
    pub fn n_ordered(&self) -> u32 {
        match self {
            Self::Numeric { cuts, .. } => cuts.len() as u32 + 1,
            _ => 0,
        }
    }

    pub fn n_bins(&self) -> u32 {
        let listed = match self {
            Self::Numeric { cuts, special } => cuts.len() + special.len(),
            Self::Coded { levels } => levels.len(),
            Self::Text { levels } => levels.len(),
        };
        listed as u32 + 2
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Feature {
    #[serde(flatten)]
    pub binning: Binning,
    /// Each bin's share of the training weight.
    pub shares: Vec<f64>,
}

impl Feature {
    /// The bin that scores values of `bin`. An unordered bin that was empty in training
    /// borrows the missing values' bin, or else the median or most frequent one.
    pub fn stand_in(&self, bin: u32) -> u32 {
        let missing = self.shares.len() - 1;
        let ordered = &self.shares[..self.binning.n_ordered() as usize];
        if (bin as usize) < ordered.len() || self.shares[bin as usize] > 0.0 {
            return bin;
        }
        if self.shares[missing] > 0.0 {
            return missing as u32;
        }
        let half = ordered.iter().sum::<f64>() / 2.0;
        let mut below = 0.0;
        let median = ordered.iter().position(|share| {
            below += share;
            below >= half && half > 0.0
        });
        let by_share = |&a: &usize, &b: &usize| self.shares[b].total_cmp(&self.shares[a]);
        median.or_else(|| (0..missing).min_by(by_share)).unwrap_or(0) as u32
    }
}

/// Chooses every feature's bins.
pub(crate) fn choose_bins(
    table: &Table,
    population: &Population,
    params: &Booster,
    workers: &Workers,
    control: &Control,
) -> Result<Vec<Binning>> {
    let cap = if params.max_bins > 256 { usize::MAX } else { SURVEYED_PER_CLASS };
    let drawn = population.capped(cap, &mut random(params.random_state, Stream::Binning, 0));
    // The classes count equally, so that a rare one gets cuts where it lives.
    let balanced = drawn.iter().flat_map(|class| {
        let factor = 2f64.powi(44) / population.weights.sum(class);
        class.iter().map(move |&row| (row, (population.weights.of(row) * factor).ceil()))
    });
    let for_cuts = Survey::new(balanced.collect());
    let for_levels = std::sync::LazyLock::new(|| {
        Survey::new(population.rows.iter().flatten().map(|&row| (row, 1.0)).collect())
    });
    workers.try_map(table.columns.iter().enumerate(), |(feature, column)| {
        control.check()?;
        if column.levels().is_some() || params.categorical_features.contains(&feature) {
            params.check_categorical(feature, table)?;
            return Ok(categories(column, for_levels.tally(column)));
        }
        let mut special = params.special_values.get(&feature).cloned().unwrap_or_default();
        special.iter_mut().for_each(|value| *value += 0.0);
        special.sort_by(f64::total_cmp);
        special.dedup();
        let mut tallies = for_cuts.tally(column);
        tallies.retain(|tally| !special.contains(&tally.value));
        let mut max_bins = params.max_bins;
        if max_bins < 256 {
            // Leave room in the byte for the special values and the missing ones.
            max_bins = max_bins.min(255usize.saturating_sub(special.len()).max(128));
        }
        Ok(Binning::Numeric { cuts: quantile_cuts(&tallies, max_bins), special })
    })
}

fn categories(column: &Column, mut tallies: Vec<Tally>) -> Binning {
    // In a small table every level is rare, and pooling them all would lose the column.
    let rows: usize = tallies.iter().map(|tally| tally.rows).sum();
    let min_rows = MIN_LEVEL_ROWS.min(1 + rows / 20);
    tallies.retain(|tally| tally.rows >= min_rows && tally.value.is_finite());
    fn most_frequent<L: PartialOrd>(mut levels: Vec<(L, usize)>) -> Vec<L> {
        let by_level = |a: &(L, usize), b: &(L, usize)| a.0.partial_cmp(&b.0).expect("no NaN");
        levels.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| by_level(a, b)));
        levels.truncate(MAX_LEVELS);
        levels.sort_by(by_level);
        levels.into_iter().map(|level| level.0).collect()
    }
    match column.levels() {
        Some(names) => {
            let named =
                tallies.iter().map(|tally| (names[tally.value as usize].clone(), tally.rows));
            Binning::Text { levels: most_frequent(named.collect()) }
        }
        None => {
            let numbered = tallies.iter().map(|tally| (tally.value, tally.rows));
            Binning::Coded { levels: most_frequent(numbered.collect()) }
        }
    }
}
