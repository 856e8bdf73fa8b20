//! The features that one tree may split on, each put in an order and pooled into a few bins.
//!
//! A feature's own bins, up to 255 or more, are called *keys* here, once they are in that order.

use rand::RngExt;

use super::gradient::GradientPair;
use super::histogram::{BINS, FEW_LEVELS, FIRST_UNORDERED};
use super::{SplitMethod, TreeParams, TreeSample};
use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::defaults::tree::LEVEL_RIDGE;
use crate::kernels::lanes::LANES;
use crate::random::Random;
use crate::search::order::Order;

pub(crate) struct TreeFeature<'a> {
    pub(super) index: usize,
    pub(super) codes: &'a Codes,
    pub(super) order: Order,
    pub(super) pooling: Pooling,
}

/// How a feature's keys are pooled into the bins of its histogram.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pooling {
    /// Each bin has `1 << log_width` ordered keys. The first is short by `phase`, which is random, so
    /// that the bins' edges differ from tree to tree. Missing and special values have the last bins.
    Numbers { log_width: u32, phase: u32 },
    /// Each level has a bin, and every node sorts them by its own gradients.
    FewLevels,
    /// The levels were sorted into bins once, by the gradients of the whole sample.
    ManyLevels,
}

impl<'a> TreeFeature<'a> {
    pub fn new(
        index: usize,
        feature: &Feature,
        codes: &'a Codes,
        sample: &TreeSample,
        params: &TreeParams,
        random: &mut Random,
    ) -> Self {
        let n_ordered = feature.binning.n_ordered();
        let n_keys = feature.shares.len();
        let (order, pooling) = if n_ordered > 0 {
            let log_width = n_ordered.div_ceil(params.histogram_bins).next_power_of_two().ilog2();
            let phase = random.random_range(0..1u32 << log_width);
            (Order::numeric(feature, random), Pooling::Numbers { log_width, phase })
        } else if n_keys <= FEW_LEVELS && params.method == SplitMethod::Gradient {
            (Order::of_levels((0..n_keys as u32).collect()), Pooling::FewLevels)
        } else {
            let mut sums = vec![GradientPair::ZERO; n_keys];
            codes.visit(&sample.rows, &sample.gradients, |&row, level| sums[level as usize] += row);
            let effect = |sum: &GradientPair| sum.gradient / (sum.hessian + LEVEL_RIDGE);
            let order = Order::by_effect(&Vec::from_iter(sums.iter().map(effect)));
            (order, Pooling::ManyLevels)
        };
        Self { index, codes, order, pooling }
    }

    /// The bins before those of missing and special values.
    pub(super) fn n_bins(&self) -> usize {
        match self.pooling {
            Pooling::Numbers { log_width, phase } => {
                (self.order.n_ordered + phase).div_ceil(1 << log_width) as usize
            }
            _ => FEW_LEVELS.min(self.order.n_unordered() as usize),
        }
    }

    /// Whether it is a number that also has missing or special values.
    pub(super) fn has_unordered(&self) -> bool {
        self.order.n_ordered > 0 && self.order.n_unordered() > 0
    }

    /// The unordered keys that share a bin.
    fn unordered_width(&self) -> u32 {
        self.order.n_unordered().div_ceil((BINS - FIRST_UNORDERED) as u32)
    }

    pub(super) fn last_key_of(&self, bin: usize) -> u32 {
        let Pooling::Numbers { log_width, phase } = self.pooling else { return bin as u32 };
        let n_ordered = self.order.n_ordered;
        match bin.checked_sub(FIRST_UNORDERED) {
            None => (((bin as u32 + 1) << log_width) - phase).min(n_ordered) - 1,
            Some(bin) => n_ordered + (bin as u32 + 1) * self.unordered_width() - 1,
        }
    }

    fn bin_of(&self, key: u32) -> u8 {
        let Pooling::Numbers { log_width, phase } = self.pooling else { return key as u8 };
        match key.checked_sub(self.order.n_ordered) {
            None => ((key + phase) >> log_width) as u8,
            Some(unordered) => (FIRST_UNORDERED as u32 + unordered / self.unordered_width()) as u8,
        }
    }

    /// Writes the bins of some rows into one lane of `out`.
    pub(super) fn read_bins(&self, rows: &[u32], lane: usize, out: &mut [[u8; LANES]]) {
        let lane = lane % LANES;
        if let (None, Pooling::Numbers { log_width, phase }) = (self.order.keys(), self.pooling) {
            return self
                .codes
                .visit(rows, out, |to, key| to[lane] = ((key + phase) >> log_width) as u8);
        }
        let keys = self.order.keys().unwrap_or_default();
        let table = Vec::from_iter(keys.iter().map(|&key| self.bin_of(key)));
        self.codes.visit(rows, out, |to, code| to[lane] = table[code as usize]);
    }
}
