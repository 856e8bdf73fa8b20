//! One tree of steps. Each goes to the region and the feature where the margin loss gains most.

use std::ops::Range;
use std::slice::from_ref;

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

type Levels = SmallVec<[usize; FEW_LEVELS]>;
/// The features on the way to a region.
type Path = SmallVec<[usize; 8]>;

struct Leaf {
    number: usize,
    /// Its part of [`Tree::places`].
    rows: Range<usize>,
    region: Region,
    path: Path,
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
        let block = |columns: &[Column]| {
            let mut block = vec![[0; LANES]; n_rows];
            (0..).zip(columns).for_each(|(lane, it)| it.read_cells(sample, lane, &mut block));
            block
        };
        let cells = sharing(workers, n_rows * columns.len()).map(columns.chunks(LANES), block);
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
        let (mut leaves, mut steps) =
            (vec![self.leaf(0, rows, region, Path::new(), blocks)], Vec::new());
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
                let region = leaf.region.part(total(&blocks), may_move[side], ridge);
                let path = leaf.path.iter().copied().chain([candidate.feature]).collect();
                let number = 2 * steps.len() - 1 + side;
                leaves.push(self.leaf(number, ranges[side].clone(), region, path, blocks));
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

    fn may_cut(&self, path: &[usize], column: &Column) -> bool {
        let Inputs { config, binned, derived, .. } = self.inputs;
        let own = |it: &usize| it.checked_sub(binned.features.len() - derived.len());
        let all = path.iter().chain([&column.feature]);
        let inputs = all.flat_map(|it| own(it).map_or(from_ref(it), |at| &derived[at].inputs));
        config.interactions.allow(inputs.copied())
    }

    fn leaf(
        &self,
        number: usize,
        rows: Range<usize>,
        region: Region,
        path: Path,
        blocks: Vec<Block>,
    ) -> Leaf {
        let (ridge, mut best) = (self.inputs.style.ridge, None::<Proposal>);
        for (at, (columns, block)) in self.columns.chunks(LANES).zip(&blocks).enumerate() {
            let mut sorted = None;
            for lane in (0..columns.len()).filter(|&lane| columns[lane].kind == Kind::FewLevels) {
                let (sorted, cells) = (
                    sorted.get_or_insert(*block),
                    sorted_levels(&columns[lane], block, lane, &region),
                );
                (0..cells.len()).for_each(|to| sorted[to][lane] = block[cells[to]][lane]);
            }
            let rising = std::array::from_fn(|lane| self.rising(columns.get(lane)?));
            let has_both = |it: &Column| it.order.n_ordered > 0 && it.order.n_unordered() > 0;
            let (is_mixed, cells) = (
                columns.iter().any(has_both),
                columns.iter().map(Column::n_cells).fold(0, usize::max),
            );
            let scan = Scan {
                region,
                rising,
                cells,
                is_mixed,
                ridge,
                least: LEAST_CURVATURE,
                tie: self.tie,
            };
            for unordered_low in [false, true].into_iter().filter(|low| !low || is_mixed) {
                let (gains, cells) =
                    best_cuts(&scan, sorted.as_ref().unwrap_or(block), unordered_low);
                for lane in
                    (0..columns.len()).filter(|&it| !unordered_low || has_both(&columns[it]))
                {
                    let (order, cell) = (&columns[lane].order, cells.0[lane] as usize);
                    let is_sorted = order.n_ordered == 0 && order.n_unordered() > 4;
                    let gain = gains.0[lane] * if is_sorted { SORTED_TRUST } else { 1.0 };
                    let column = at * LANES + lane;
                    if gain > best.map_or(0.0, |it| it.gain) && self.may_cut(&path, &columns[lane])
                    {
                        best = Some(Proposal { gain, column, cell, unordered_low });
                    }
                }
            }
        }
        Leaf { number, rows, region, path, blocks, proposal: best }
    }

    /// The interval search places the cut: around the proposal, or as in the paper anywhere.
    fn cut(&self, leaf: &Leaf, cutter: &mut Cutter, random: &mut Random) -> Option<Cut<'a>> {
        let (rows, region) =
            ((self.inputs, self.sample, &self.places[leaf.rows.clone()]), &leaf.region);
        if !self.inputs.plan.follows_slopes {
            let columns = self.columns.iter().filter(|column| self.may_cut(&leaf.path, column));
            let workers = sharing(self.workers, leaf.rows.len() * self.columns.len());
            return cutter.search(rows, (region, leaf.path.is_empty()), columns, random, workers);
        }
        let Proposal { column: at, cell, unordered_low, .. } = leaf.proposal?;
        let (column, block, lane) = (&self.columns[at], &leaf.blocks[at / LANES], at % LANES);
        let order = match column.kind {
            Kind::FewLevels => {
                let cells = sorted_levels(column, block, lane, region);
                let mut keys = vec![0; cells.len()];
                (0..).zip(cells).for_each(|(key, cell)| keys[cell] = key);
                Order::of_levels(keys)
            }
            _ if unordered_low => column.order.unordered_first()?,
            _ => column.order.clone(),
        };
        let first = if unordered_low { order.n_unordered() } else { 0 };
        let (mut threshold, last) =
            (first + column.end_of(cell), (first + order.n_ordered).saturating_sub(2));
        let (feature, codes, rising) = (column.feature, column.codes, self.rising(column));
        let candidate = Candidate { feature, codes, order, rising, phase: 0.0 };
        if let Kind::Numbers { width: width @ 1.., .. } = column.kind
            && threshold <= last
            && is_on("interval search")
        {
            let cells = (0..=cell).chain((FIRST_UNORDERED..CELLS).filter(|_| unordered_low));
            let low = [0, 1].map(|part| cells.clone().map(|it| block[it][lane][part]).sum::<f32>());
            let sides = [low, [0, 1].map(|part| region.sums[part] - low[part])];
            let values = sides.map(|it| region.value + region.change(it, self.inputs.style.ridge));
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
        rows.iter_mut().zip(&*places).for_each(|(row, &at)| *row = self.sample.rows[at as usize]);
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
fn sorted_levels(column: &Column, block: &Block, lane: usize, region: &Region) -> Levels {
    let effect = |cell: usize| {
        // From 8 to 16 a float's bits grow evenly with it, and its last six are free for the cell.
        let effect = region.change(block[cell][lane], LEVEL_RIDGE).clamp(-3.9, 3.9);
        (effect + 12.0).to_bits() as usize & !63 | cell
    };
    let mut keys = Levels::from_iter((0..column.order.n_unordered() as usize).map(effect));
    keys.sort_unstable();
    keys.into_iter().map(|key| key % 64).collect()
}
