//! One tree of steps. Each goes to the region and the feature where the margin loss gains most.

use std::ops::Range;

use rand::RngExt;
use smallvec::SmallVec;

use super::Inputs;
use super::columns::{Column, Kind};
use super::cut::{Cut, Cutter};
use super::gains::{
    Block, CELLS, FEW_LEVELS, FIRST_UNORDERED, Region, Scan, best_cuts, subtract, tally, total,
};
use super::sample::Sample;
use super::steps::Step;
use crate::defaults::is_on;
use crate::defaults::tree::{LEAST_CURVATURE, LEVEL_RIDGE, SORTED_TRUST};
use crate::kernels::lanes::LANES;
use crate::kernels::partition::{SPARE, partition};
use crate::random::Random;
use crate::search::Candidate;
use crate::search::order::Order;
use crate::workers::Workers;

/// Sampled cells from which a region's histograms are worth sharing among threads.
const CELLS_PER_TASK: usize = 30_000;

struct Leaf {
    number: usize,
    /// Its part of [`Tree::places`].
    rows: Range<usize>,
    region: Region,
    /// The features on the way to it.
    path: SmallVec<[usize; 8]>,
    blocks: Vec<Block>,
    proposal: Option<Proposal>,
}

/// The best cut of a leaf by its histograms.
#[derive(Clone, Copy)]
struct Proposal {
    gain: f32,
    column: usize,
    cell: usize,
    unordered_low: bool,
}

pub(super) struct Tree<'a> {
    inputs: &'a Inputs<'a>,
    sample: &'a Sample,
    columns: &'a [Column<'a>],
    /// For each eight columns, each sampled row's cells.
    cells: Vec<Vec<[u8; LANES]>>,
    /// The sampled rows, leaf by leaf, and space to split them in.
    places: Vec<u32>,
    space: Vec<u32>,
    tie: f32,
    workers: &'a Workers,
}

impl<'a> Tree<'a> {
    pub fn new(
        inputs: &'a Inputs,
        sample: &'a Sample,
        columns: &'a [Column],
        random: &mut Random,
        workers: &'a Workers,
    ) -> Self {
        let n_rows = sample.rows.len();
        let cells =
            sharing(workers, n_rows * columns.len()).map(columns.chunks(LANES), |columns| {
                let mut block = vec![[0; LANES]; n_rows];
                columns
                    .iter()
                    .enumerate()
                    .for_each(|(lane, it)| it.read_cells(sample, lane, &mut block));
                block
            });
        // Cuts that tie leave no row between them. Taking each end in turn averages to the middle.
        let tie = if random.random() { 1.0001 } else { 0.9999 };
        let (places, space) = ((0..n_rows as u32).collect(), vec![0; 4 * (n_rows + SPARE)]);
        Self { inputs, sample, columns, cells, places, space, tie, workers }
    }

    /// Takes up to `count` steps.
    pub fn grow(mut self, count: usize, cutter: &mut Cutter, random: &mut Random) -> Vec<Step> {
        let (rows, ridge) = (0..self.places.len(), self.inputs.style.ridge);
        let blocks = self.tally(rows.clone());
        let region = Region { sums: total(&blocks), value: 0.0, may_move: [true; 2] };
        let root = self.proposed(Leaf {
            number: 0,
            blocks,
            rows,
            region,
            path: SmallVec::new(),
            proposal: None,
        });
        let (mut leaves, mut steps) = (vec![root], Vec::new());
        while steps.len() < count {
            let gains =
                leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.proposal?.gain)));
            let Some((best, _)) = gains.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let leaf = leaves.swap_remove(best);
            let Some(Cut { candidate, threshold, shifts }) = self.cut(&leaf, cutter, random) else {
                continue;
            };
            let rising = candidate.rising.filter(|_| candidate.order.cuts_the_order(threshold));
            let may_move = [false, true].map(|high| leaf.region.side_may_move(rising, high));
            let conditions = [false, true]
                .map(|high| candidate.order.condition(candidate.feature, threshold, high));
            if conditions.iter().any(|side| side.bins.is_empty()) {
                continue;
            }
            steps.push(Step { region: leaf.number, conditions, may_move, shifts });
            if steps.len() == count || leaf.path.len() + 1 == self.inputs.plan.max_depth {
                continue;
            }

            // Only the smaller side is tallied, and the other is what remains.
            let middle = self.split(leaf.rows.clone(), &candidate, threshold);
            let ranges = [leaf.rows.start..middle, middle..leaf.rows.end];
            let smaller = usize::from(ranges[1].len() < ranges[0].len());
            let (part, mut rest) = (self.tally(ranges[smaller].clone()), leaf.blocks);
            subtract(&mut rest, &part);
            for (side, blocks) in [(smaller, part), (1 - smaller, rest)] {
                let (rows, region) =
                    (ranges[side].clone(), leaf.region.part(total(&blocks), may_move[side], ridge));
                let path = leaf.path.iter().copied().chain([candidate.feature]).collect();
                leaves.push(self.proposed(Leaf {
                    number: 2 * steps.len() - 1 + side,
                    rows,
                    region,
                    path,
                    blocks,
                    proposal: None,
                }));
            }
        }
        steps
    }

    fn tally(&self, rows: Range<usize>) -> Vec<Block> {
        let (places, slopes) = (&self.places[rows], &self.sample.slopes);
        sharing(self.workers, places.len() * self.columns.len())
            .map(&self.cells, |cells| tally(cells, slopes, places))
    }

    fn rising(&self, column: &Column) -> Option<bool> {
        self.inputs.config.rising.get(&column.feature).copied()
    }

    fn may_cut(&self, leaf: &Leaf, column: &Column) -> bool {
        let Inputs { config, binned, derived, .. } = self.inputs;
        let first = binned.features.len() - derived.len();
        let inputs = leaf.path.iter().chain([&column.feature]).flat_map(|feature| {
            feature
                .checked_sub(first)
                .map_or(std::slice::from_ref(feature), |at| &derived[at].inputs)
        });
        config.interactions.allow(inputs.copied())
    }

    fn proposed(&self, leaf: Leaf) -> Leaf {
        let (ridge, mut best) = (self.inputs.style.ridge, None::<Proposal>);
        for (at, (columns, block)) in self.columns.chunks(LANES).zip(&leaf.blocks).enumerate() {
            let mut sorted = None;
            for lane in (0..columns.len()).filter(|&lane| columns[lane].kind == Kind::FewLevels) {
                let sorted = sorted.get_or_insert(*block);
                let cells = sorted_levels(&columns[lane], block, lane, &leaf.region);
                cells
                    .into_iter()
                    .enumerate()
                    .for_each(|(to, from)| sorted[to][lane] = block[from][lane]);
            }
            let rising = std::array::from_fn(|lane| self.rising(columns.get(lane)?));
            let scan =
                Scan { region: &leaf.region, rising, ridge, least: LEAST_CURVATURE, tie: self.tie };
            let has_unordered =
                |column: &Column| column.order.n_ordered > 0 && column.order.n_unordered() > 0;
            for unordered_low in
                [false, true].into_iter().take(1 + usize::from(columns.iter().any(has_unordered)))
            {
                let (gains, cells) =
                    best_cuts(&scan, sorted.as_ref().unwrap_or(block), unordered_low);
                for (lane, column) in
                    columns.iter().enumerate().filter(|(_, it)| !unordered_low || has_unordered(it))
                {
                    // An order that was chosen on the same rows flatters itself.
                    let is_sorted = column.order.n_ordered == 0 && column.order.n_unordered() > 4;
                    let gain = gains.0[lane] * if is_sorted { SORTED_TRUST } else { 1.0 };
                    if gain > best.map_or(0.0, |best| best.gain) && self.may_cut(&leaf, column) {
                        best = Some(Proposal {
                            gain,
                            column: at * LANES + lane,
                            cell: cells.0[lane] as usize,
                            unordered_low,
                        });
                    }
                }
            }
        }
        Leaf { proposal: best, ..leaf }
    }

    /// The interval search places the cut: around the proposal, or as in the paper anywhere.
    fn cut(&self, leaf: &Leaf, cutter: &mut Cutter, random: &mut Random) -> Option<Cut<'a>> {
        let (rows, region) =
            ((self.inputs, self.sample, &self.places[leaf.rows.clone()]), &leaf.region);
        if !self.inputs.plan.follows_slopes {
            let columns = self.columns.iter().filter(|column| self.may_cut(leaf, column));
            let workers = sharing(self.workers, leaf.rows.len() * self.columns.len());
            return cutter.search(rows, (region, leaf.path.is_empty()), columns, random, workers);
        }
        let Proposal { column: at, cell, unordered_low, .. } = leaf.proposal?;
        let (column, block, lane) = (&self.columns[at], &leaf.blocks[at / LANES], at % LANES);
        let order = match column.kind {
            Kind::FewLevels => {
                let (cells, mut keys) = (
                    sorted_levels(column, block, lane, region),
                    vec![0; column.order.n_unordered() as usize],
                );
                (0..).zip(cells).for_each(|(key, cell)| keys[cell] = key);
                Order::of_levels(keys)
            }
            _ if unordered_low => column.order.unordered_first()?,
            _ => column.order.clone(),
        };
        let first = if unordered_low { order.n_unordered() } else { 0 };
        let (mut threshold, last) =
            (first + column.end_of(cell), (first + order.n_ordered).saturating_sub(2));
        let candidate = Candidate {
            feature: column.feature,
            codes: column.codes,
            order,
            rising: self.rising(column),
            phase: 0.0,
        };
        if let Kind::Numbers { width: width @ 1.., .. } = column.kind
            && threshold <= last
            && is_on("interval search")
        {
            let cells = (0..=cell).chain((FIRST_UNORDERED..CELLS).filter(|_| unordered_low));
            let low = cells
                .fold([0.0; 2], |sum, cell| [0, 1].map(|part| sum[part] + block[cell][lane][part]));
            let sides = [low, [0, 1].map(|part| region.sums[part] - low[part])];
            let values =
                sides.map(|sums| region.value + region.change(sums, self.inputs.style.ridge));
            let half = 1 << (width - 1);
            let around =
                ((threshold + 1).saturating_sub(half).max(first), last.min(threshold + half));
            threshold = cutter.place(rows, &candidate, (threshold, around), values, random);
        }
        Some(Cut { candidate, threshold, shifts: None })
    }

    /// Puts the low side of some rows first, and returns where it ends.
    fn split(&mut self, range: Range<usize>, candidate: &Candidate, threshold: u32) -> usize {
        let (count, places) = (range.len(), &mut self.places[range.clone()]);
        let mut parts = self.space.chunks_mut(count + SPARE);
        let [rows, keys, low, high] = std::array::from_fn(|_| parts.next().expect("there is room"));
        rows.iter_mut()
            .zip(&*places)
            .for_each(|(row, &place)| *row = self.sample.rows[place as usize]);
        let negatives = places.partition_point(|&place| (place as usize) < self.sample.n_negatives);
        for class in [0..negatives, negatives..count] {
            candidate.read_keys(&rows[class.clone()], &mut keys[class]);
        }
        let n_low = partition(places, &keys[..count], threshold, [&mut *low, &mut *high]);
        places[..n_low].copy_from_slice(&low[..n_low]);
        places[n_low..].copy_from_slice(&high[..count - n_low]);
        range.start + n_low
    }
}

/// The threads, if work on this many cells is worth sharing.
fn sharing(workers: &Workers, cells: usize) -> &Workers {
    if cells > CELLS_PER_TASK { workers } else { &Workers::SERIAL }
}

/// A column's levels, from the one that most wants to fall.
fn sorted_levels(
    column: &Column,
    block: &Block,
    lane: usize,
    region: &Region,
) -> SmallVec<[usize; FEW_LEVELS]> {
    let effect = |cell: usize| {
        // From 8 to 16 a float's bits grow evenly with it, and its last six are free for the cell.
        let effect = region.change(block[cell][lane], LEVEL_RIDGE).clamp(-3.9, 3.9);
        (effect + 12.0).to_bits() & !63 | cell as u32
    };
    let mut keys = SmallVec::<[u32; FEW_LEVELS]>::from_iter(
        (0..column.order.n_unordered() as usize).map(effect),
    );
    keys.sort_unstable();
    keys.into_iter().map(|key| key as usize % 64).collect()
}
