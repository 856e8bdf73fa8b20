//! Histograms of a region's slopes, and what a cut between any two cells would gain.
//! Eight features go side by side, one in each lane.

use crate::kernels::kernel;
use crate::kernels::lanes::{LANES, Lanes, Number};

pub(super) const CELLS: usize = 40;
/// Up to this many levels get a cell each.
pub(super) const FEW_LEVELS: usize = 32;
/// The cell before this one stays empty, so that a cut there parts the numbers from the rest.
pub(super) const FIRST_UNORDERED: usize = 34;

/// A sum of slopes, and one of curvatures.
pub(super) type Sums = [f32; 2];
/// For each cell and lane.
pub(super) type Block = [[Sums; LANES]; CELLS];

kernel! {
    /// Of the sampled rows at `places`.
    pub(super) fn tally(cells: &[[u8; LANES]], slopes: &[Sums], places: &[u32]) -> Block {
        let mut block = [[[0.0; 2]; LANES]; 64];
        for &place in places {
            let (cells, row) = (cells[place as usize], slopes[place as usize]);
            for lane in 0..LANES {
                let sum = &mut block[usize::from(cells[lane]) % 64][lane];
                *sum = [sum[0] + row[0], sum[1] + row[1]];
            }
        }
        *block.first_chunk().expect("it is longer")
    }
}

kernel! {
    pub(super) fn subtract(whole: &mut [Block], part: &[Block]) {
        let whole = whole.as_flattened_mut().as_flattened_mut().as_flattened_mut();
        whole.iter_mut().zip(part.as_flattened().as_flattened().as_flattened()).for_each(|(sum, part)| *sum -= part);
    }
}

/// Of all the rows that some histograms count.
pub(super) fn total(blocks: &[Block]) -> Sums {
    let cells = blocks.iter().take(1).flatten();
    cells.fold([0.0; 2], |sum, cell| [sum[0] + cell[0][0], sum[1] + cell[0][1]])
}

/// A region, as its cuts are valued.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub sums: Sums,
    /// The log-odds by which it has moved already. The ridge holds its parts to that.
    pub value: f32,
    /// Whether the monotone constraints let a part of it fall, and rise.
    pub may_move: [bool; 2],
}

impl Region {
    /// How much further than the whole a part with these sums should move.
    pub fn change(&self, [slope, curvature]: Sums, ridge: f32) -> f32 {
        (slope - curvature * self.value) / (curvature + ridge)
    }

    /// A part of it, moved as far as its constraints allow.
    pub fn part(&self, sums: Sums, may_move: [bool; 2], ridge: f32) -> Self {
        let change = self.change(sums, ridge);
        let change = if may_move[usize::from(change > 0.0)] { change } else { 0.0 };
        Self { sums, value: self.value + change, may_move }
    }

    /// What the side of a cut may do, if the score must rise (`Some(true)`) or fall across it.
    pub fn side_may_move(&self, rising: Option<bool>, high: bool) -> [bool; 2] {
        [false, true]
            .map(|up| self.may_move[usize::from(up)] && rising.is_none_or(|it| (it == high) == up))
    }
}

pub(super) struct Scan {
    pub region: Region,
    pub rising: [Option<bool>; LANES],
    /// The ordered cells that are in use, and whether any lane has unordered ones too.
    pub cells: usize,
    pub is_mixed: bool,
    pub ridge: f32,
    /// The least curvature on each side.
    pub least: f32,
    /// A later cut wins if its gain is over this share of the best: a little under or over 1.
    pub tie: f32,
}

/// For each lane: the greatest gain, and the last cell on the low side.
pub(super) type Best = (Lanes, Lanes);

kernel! {
    /// With `unordered_low`, the unordered cells are on the low side of every cut.
    pub(super) fn best_cuts(scan: &Scan, block: &Block, unordered_low: bool) -> Best {
        let (region, zero) = (scan.region, Lanes::splat(0.0));
        let [ridge, value, least, tie] = [scan.ridge, region.value, scan.least, scan.tie].map(Lanes::splat);
        let read = |cell: usize, part: usize| Lanes(std::array::from_fn(|lane| block[cell][lane][part]));
        let total = region.sums.map(Lanes::splat);
        let left_over = total[0] - total[1] * value;
        let (uncut, mut low, mut best) = (left_over * left_over / (total[1] + ridge), [zero; 2], (zero, zero));
        for cell in (FIRST_UNORDERED..CELLS).filter(|_| unordered_low) {
            low = [low[0] + read(cell, 0), low[1] + read(cell, 1)];
        }
        let others = FIRST_UNORDERED - 1..if scan.is_mixed && !unordered_low { CELLS - 1 } else { 0 };
        for (cells, rising) in [(0..scan.cells, scan.rising), (others, [None; LANES])] {
            // How far a side may be pulled up or down: the constraints hold across an ordered cut.
            let bound = |high: bool, up: bool| {
                let may_move = |it| region.side_may_move(it, high)[usize::from(up)];
                Lanes(std::array::from_fn(|lane| f32::from(may_move(rising[lane])) * if up { f32::MAX } else { f32::MIN }))
            };
            let bounds = [bound(false, false), bound(false, true), bound(true, false), bound(true, true)];
            for cell in cells {
                low = [low[0] + read(cell, 0), low[1] + read(cell, 1)];
                let (low_pull, high) = (low[0] - low[1] * value, total[1] - low[1]);
                let high_pull = (left_over - low_pull).larger(bounds[2]).smaller(bounds[3]);
                let low_pull = low_pull.larger(bounds[0]).smaller(bounds[1]);
                let gain = low_pull * low_pull / (low[1] + ridge) + high_pull * high_pull / (high + ridge) - uncut;
                let gain = gain * least.is_at_most(low[1].smaller(high));
                // The cells ascend, so the latest that wins is the greatest.
                let wins = Lanes::splat(1.0) - gain.is_at_most(tie * best.0);
                best = (best.0.larger(gain), best.1.larger(wins * Lanes::splat(cell as f32)));
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_cut_is_that_of_a_plain_search() {
        let cells = Vec::from_iter(
            (0..300).map(|row| std::array::from_fn(|lane| (row * (2 * lane + 7) % 31) as u8)),
        );
        let slopes = Vec::from_iter((0..300).map(|row| [(row * row % 17) as f32 - 8.0, 1.0]));
        let block = tally(&cells, &slopes, &Vec::from_iter(0..300));
        let sums = [slopes.iter().map(|row| row[0]).sum(), 300.0];
        let region = Region { sums, value: 0.0, may_move: [true; 2] };
        let scan = Scan {
            region,
            rising: [None; LANES],
            cells: 31,
            is_mixed: false,
            ridge: 2.0,
            least: 1.0,
            tie: 1.0,
        };
        let (gains, places) = best_cuts(&scan, &block, false);
        for lane in 0..LANES {
            let worth = |kept: &dyn Fn(u8) -> bool| {
                let rows = || cells.iter().zip(&slopes).filter(|row| kept(row.0[lane]));
                rows().map(|row| row.1[0]).sum::<f32>().powi(2) / (rows().count() as f32 + 2.0)
            };
            let each = (0..30).map(|cut| {
                worth(&|cell| cell <= cut) + worth(&|cell| cell > cut) - worth(&|_| true)
            });
            let each = Vec::from_iter(each);
            assert!((each.iter().copied().fold(0.0, f32::max) - gains.0[lane]).abs() < 1e-2);
            assert!((each[places.0[lane] as usize] - gains.0[lane]).abs() < 1e-2);
        }
    }
}
