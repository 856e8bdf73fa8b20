//! The features that one tree may cut, each in an order and pooled into a few cells.

use rand::RngExt;

use super::Inputs;
use super::gains::{CELLS, FEW_LEVELS, FIRST_UNORDERED};
use super::sample::Sample;
use crate::binning::codes::Codes;
use crate::defaults::tree::LEVEL_RIDGE;
use crate::kernels::lanes::LANES;
use crate::random::Random;
use crate::search::order::Order;

pub(super) struct Column<'a> {
    pub feature: usize,
    pub codes: &'a Codes,
    pub order: Order,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Ordered keys, `1 << width` to a cell, of which the first is short by `phase`. Missing and special
    /// values have the last cells.
    Numbers { width: u32, phase: u32 },
    /// Levels that each have a cell. Every region sorts them for itself.
    FewLevels,
    /// Levels that were sorted into cells on the whole sample.
    ManyLevels,
}

impl<'a> Column<'a> {
    /// The `sample` orders the levels, if they are many.
    pub fn new(
        inputs: &Inputs,
        feature: usize,
        codes: &'a Codes,
        sample: &Sample,
        random: &mut Random,
    ) -> Self {
        let described = &inputs.binned.features[feature];
        let (n_ordered, n_bins) = (described.binning.n_ordered(), described.shares.len());
        let (order, kind) = if n_ordered > 0 {
            let width = n_ordered.div_ceil(inputs.style.cells).next_power_of_two().ilog2();
            let phase = random.random_range(0..1u32 << width);
            (Order::numeric(described, random), Kind::Numbers { width, phase })
        } else if n_bins > FEW_LEVELS * usize::from(inputs.plan.follows_slopes) {
            let mut sums = vec![[0.0, LEVEL_RIDGE]; n_bins];
            for (first, rows) in sample.classes() {
                codes.visit(rows, &sample.slopes[first..], |row, bin| {
                    let sum = &mut sums[bin as usize];
                    *sum = [sum[0] + row[0], sum[1] + row[1]];
                });
            }
            let effects = Vec::from_iter(sums.iter().map(|sum| sum[0] / sum[1]));
            (Order::by_effect(&effects), Kind::ManyLevels)
        } else {
            (Order::of_levels((0..n_bins as u32).collect()), Kind::FewLevels)
        };
        Self { feature, codes, order, kind }
    }

    /// Those before any for missing and special values.
    pub fn n_cells(&self) -> usize {
        let Kind::Numbers { width, phase } = self.kind else {
            return FEW_LEVELS.min(self.order.n_unordered() as usize);
        };
        (self.order.n_ordered + phase).div_ceil(1 << width) as usize
    }

    /// The unordered keys that share a cell.
    fn unordered_width(&self) -> u32 {
        self.order.n_unordered().div_ceil((CELLS - FIRST_UNORDERED) as u32)
    }

    /// The last key of a cell.
    pub fn end_of(&self, cell: usize) -> u32 {
        let (Kind::Numbers { width, phase }, n_ordered) = (self.kind, self.order.n_ordered) else {
            return cell as u32;
        };
        match cell.checked_sub(FIRST_UNORDERED) {
            None => (((cell as u32 + 1) << width) - phase).min(n_ordered) - 1,
            Some(cell) => n_ordered + (cell as u32 + 1) * self.unordered_width() - 1,
        }
    }

    /// Writes each sampled row's cell into one lane of a block.
    pub fn read_cells(&self, sample: &Sample, lane: usize, block: &mut [[u8; LANES]]) {
        let n_ordered = self.order.n_ordered;
        let cell = |key: u32| match self.kind {
            Kind::Numbers { width, phase } if key < n_ordered => ((key + phase) >> width) as u8,
            Kind::Numbers { .. } => {
                (FIRST_UNORDERED as u32 + (key - n_ordered) / self.unordered_width()) as u8
            }
            _ => key as u8,
        };
        let table = Vec::from_iter(self.order.keys().into_iter().flatten().map(|&key| cell(key)));
        let lane = lane % LANES;
        for (first, rows) in sample.classes() {
            let block = &mut block[first..];
            if let (&[], Kind::Numbers { width, phase }) = (&table[..], self.kind) {
                self.codes.visit(rows, block, |to, bin| to[lane] = ((bin + phase) >> width) as u8);
            } else {
                self.codes.visit(rows, block, |to, bin| to[lane] = table[bin as usize]);
            }
        }
    }
}
