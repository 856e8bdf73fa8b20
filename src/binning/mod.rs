//! Features as small integer codes, fixed once per fit.

mod choose;
pub(crate) mod codes;
mod cuts;
pub(crate) mod encoder;
pub(crate) mod widths;

use serde::{Deserialize, Serialize};

use crate::data::Time;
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
    },
    /// Categories that are numbers: each level, then all other levels.
    Coded { levels: Vec<f64> },
    /// Categories that are text: each level, then all other levels.
    Text { levels: Vec<String> },
}

impl Binning {
    pub fn time(&self) -> Option<Time> {
        if let Self::Numeric { time, .. } = self { *time } else { None }
    }

    pub fn n_ordered(&self) -> u32 {
        match self {
            Self::Numeric { cuts, .. } => cuts.len() as u32 + 1,
            _ => 0,
        }
    }

    pub fn n_bins(&self) -> u32 {
        let listed = match self {
            Self::Numeric { cuts, special, .. } => cuts.len() + special.len(),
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
