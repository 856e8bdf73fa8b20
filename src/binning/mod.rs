//! Features as small integer codes, fixed once per fit.

mod calendar;
mod choose;
pub(crate) mod codes;
pub(crate) mod cuts;
pub(crate) mod encoder;
pub(crate) mod levels;
pub(crate) mod round;
pub(crate) mod spelling;
pub(crate) mod widths;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::{Calendar, Time};
pub(crate) use choose::BinSpec;

/// How one feature's values map to bins. The last bin is always for missing values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Binning {
    /// One more ordered bin than there are cuts, each closed above; then each special value.
    Numeric {
        cuts: Vec<f64>,
        special: Vec<f64>,
        /// What the numbers are, if they are seconds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        time: Option<Time>,
        #[serde(default, skip_serializing_if = "Calendar::is_plain")]
        calendar: Calendar,
    },
    /// Categories that are numbers: each level, then all other levels.
    Coded { levels: Vec<f64> },
    /// Categories that are text: each level, then all other levels.
    Text { levels: Vec<String> },
    /// Text in an order: the intervals between cuts of the levels' ranks, which count from 0; then
    /// all other levels.
    Ordered { levels: Vec<String>, cuts: Vec<f64> },
}

impl Binning {
    /// The bins of plain numbers.
    pub fn numeric(cuts: Vec<f64>, special: Vec<f64>) -> Self {
        Self::Numeric { cuts, special, time: None, calendar: Calendar::PLAIN }
    }

    pub fn calendar(&self) -> &Calendar {
        if let Self::Numeric { calendar, .. } = self { calendar } else { &Calendar::PLAIN }
    }

    pub fn time(&self) -> Option<Time> {
        if let Self::Numeric { time, .. } = self { *time } else { None }
    }

    pub fn n_ordered(&self) -> u32 {
        self.cuts().map_or(0, |cuts| cuts.len() as u32 + 1)
    }

    /// What parts the ordered bins, if there are any.
    pub fn cuts(&self) -> Option<&[f64]> {
        match self {
            Self::Numeric { cuts, .. } | Self::Ordered { cuts, .. } => Some(cuts),
            Self::Coded { .. } | Self::Text { .. } => None,
        }
    }

    /// The bin of the levels that are not listed. A column of numbers has none.
    pub fn other_levels(&self) -> Option<u32> {
        (!matches!(self, Self::Numeric { .. })).then(|| self.n_bins() - 2)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::Ordered { .. })
    }

    /// Each level with its bin, if the column is text.
    pub fn text_levels(&self) -> Option<impl Iterator<Item = (&str, u32)>> {
        let (Self::Text { levels } | Self::Ordered { levels, .. }) = self else { return None };
        let bin =
            |at: usize| self.cuts().map_or(at, |it| it.partition_point(|&cut| cut < at as f64));
        Some(levels.iter().enumerate().map(move |(at, level)| (&**level, bin(at) as u32)))
    }

    /// The text levels in some bins, in order.
    pub fn levels_in(&self, bins: Range<u32>) -> Vec<&str> {
        let levels = self.text_levels().into_iter().flatten();
        levels.filter(|level| bins.contains(&level.1)).map(|level| level.0).collect()
    }

    pub fn n_bins(&self) -> u32 {
        let listed = match self {
            Self::Numeric { cuts, special, .. } => cuts.len() + special.len(),
            Self::Coded { levels } => levels.len(),
            Self::Text { levels } => levels.len(),
            Self::Ordered { cuts, .. } => cuts.len() + 1,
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
    /// Whether a listed value counts in its other forms too: a level in another spelling, or a
    /// special value as a float32 rounds it.
    #[serde(default)]
    pub inexact: bool,
}

/// The share of a bin that was empty in training, but is scored as itself, as on a scorecard.
const TRACE: f64 = 1e-300;

impl Feature {
    /// Whether a bin had any training weight.
    pub fn saw(&self, bin: usize) -> bool {
        self.shares[bin] > TRACE
    }

    /// Makes a bin its own [`Self::stand_in`], even if it was empty.
    pub fn stand_for_itself(&mut self, bin: usize) {
        if bin >= self.binning.n_ordered() as usize {
            self.shares[bin] = self.shares[bin].max(TRACE);
        }
    }

    /// The bin that scores values of `bin`. An unordered bin that was empty in training
    /// borrows the [`Self::lender`].
    pub fn stand_in(&self, bin: u32) -> u32 {
        let is_own = bin < self.binning.n_ordered() || self.shares[bin as usize] > 0.0;
        if is_own { bin } else { self.lender() }
    }

    /// The missing values' bin if there were any, or else the median or most frequent one.
    pub fn lender(&self) -> u32 {
        let missing = self.shares.len() - 1;
        let ordered = &self.shares[..self.binning.n_ordered() as usize];
        if self.saw(missing) {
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
