//! Hands a node's rows to the interval search, which places its threshold on the exact margin loss.

use std::ops::RangeInclusive;

use rand::RngExt;

use super::node::Freedom;
use super::{MarginLoss, SampledScore, TreeSample};
use crate::data::Mass;
use crate::params::Search;
use crate::random::Random;
use crate::search::lattice::{Lattice, Move};
use crate::search::{Candidate, Searchers, StumpSearch};
use crate::workers::Workers;

/// The paper's steps have the largest size, its half and its quarter.
const STEP_SIZES: usize = 3;

/// The bands into which the scores are pooled while one tree grows.
#[derive(Clone, Copy, Default)]
pub(crate) struct ScoreScale {
    pub n_bands: usize,
    /// The width of one band, in log-odds.
    pub band_width: f32,
    /// The unit of `margin` and `max_shift`, in bands.
    pub unit: f64,
}

/// The sampled rows of one node.
#[derive(Clone, Copy)]
pub(super) struct NodeRows<'a> {
    pub sample: &'a TreeSample,
    /// Ascending positions in the sample.
    pub positions: &'a [u32],
}

pub(super) struct ChosenSplit<'a> {
    pub candidate: Candidate<'a>,
    pub threshold: u32,
    /// By how many log-odds the low and the high side move, if the search has chosen that too.
    pub shifts: Option<[f32; 2]>,
}

/// It is kept from one tree to the next, so that its space is allocated once.
pub(crate) struct ThresholdSearch {
    loss: MarginLoss,
    scale: ScoreScale,
    /// The whole sample's mass in each band.
    masses: Vec<Mass<f32>>,
    lattice: Lattice,
    searchers: Searchers,
}

impl ThresholdSearch {
    pub fn new(loss: MarginLoss) -> Self {
        Self {
            loss,
            scale: ScoreScale::default(),
            masses: Vec::new(),
            lattice: Lattice::new(loss.objective),
            searchers: Searchers::default(),
        }
    }

    /// Gets ready for a tree on this sample.
    pub fn begin(&mut self, sample: &TreeSample, scale: ScoreScale) {
        self.scale = scale;
        self.masses.clear();
        self.masses.resize(scale.n_bands, [0.0; 2]);
        let (negatives, positives) = sample.scores.split_at(sample.n_negatives);
        for (class, rows) in [negatives, positives].into_iter().enumerate() {
            for row in rows {
                self.masses[row.band as usize][class] += row.mass;
            }
        }
    }

    /// The best of the `nearby` thresholds, if the low and the high side moved by `values` log-odds.
    /// A tie goes to the `proposed` one.
    pub(super) fn best_threshold(
        &mut self,
        rows: NodeRows,
        candidate: &Candidate,
        proposed: u32,
        nearby: RangeInclusive<u32>,
        values: [f32; 2],
        random: &mut Random,
    ) -> u32 {
        let ScoreScale { band_width, unit, .. } = self.scale;
        let in_bands = |log_odds: f32| (log_odds / band_width).clamp(-unit as f32, unit as f32);
        let [low, high] = values;
        let gap = in_bands(high - low);
        let step = Move {
            high: true,
            shift: gap.abs().ceil().max(1.0).copysign(gap) as i32,
            margin: (self.loss.margin * unit + random.random::<f64>()) as usize,
        };
        self.fill_lattice(rows, in_bands(low).round() as i32, &[step]);
        let searcher = &mut self.searchers[0];
        candidate.best_threshold(&self.lattice, step, proposed, nearby.into_inner(), searcher)
    }

    /// The paper's search: every threshold of every candidate, with each of the `moves`.
    pub(super) fn best_stump<'a>(
        &mut self,
        rows: NodeRows,
        candidates: &[Candidate<'a>],
        moves: &[Move],
        kind: Search,
        random: &mut Random,
        workers: &Workers,
    ) -> Option<ChosenSplit<'a>> {
        self.fill_lattice(rows, 0, moves);
        let probed_size = (moves.first()?.shift.abs() >> random.random_range(0..2u32)).max(1);
        let search = StumpSearch { lattice: &self.lattice, moves, probed_size, kind };
        let found = search.best_stump(candidates, &mut self.searchers, workers)?;
        let shift = found.step.shift as f32 * self.scale.band_width;
        let shifts = if found.step.high { [0.0, shift] } else { [shift, 0.0] };
        Some(ChosenSplit {
            candidate: found.candidate,
            threshold: found.threshold,
            shifts: Some(shifts),
        })
    }

    /// The paper's moves, from the largest. Their sizes are rounded to whole bands at random, so that
    /// they are right on average.
    pub(super) fn moves(&self, freedom: Freedom, at_root: bool, random: &mut Random) -> Vec<Move> {
        let MarginLoss { margin, max_shift, rescale, .. } = self.loss;
        let largest = ((max_shift * self.scale.unit + random.random::<f64>()) as i32).max(1);
        let sizes = std::iter::successors(Some(largest), |size| (*size > 1).then_some(size / 2));
        let rounding = random.random::<f64>();
        let mut moves = Vec::new();
        for size in sizes.take(STEP_SIZES) {
            // Where the range is the unit, a step that widens it widens the margin too.
            let widening = if rescale && at_root { f64::from(size) / 2.0 } else { 0.0 };
            let margin = (margin * (self.scale.unit + widening) + rounding) as usize;
            for (high, shift) in [(true, size), (true, -size), (false, size), (false, -size)] {
                // Over all rows a constant cancels, so moving one side covers both.
                if freedom.allows(shift > 0) && (high || !at_root) {
                    moves.push(Move { high, shift, margin });
                }
            }
        }
        moves
    }

    /// Puts a node's rows on the lattice, `raised` by some bands. The sample's other rows hold still.
    fn fill_lattice(&mut self, rows: NodeRows, raised: i32, moves: &[Move]) {
        let NodeRows { sample, positions } = rows;
        // The lattice gets this many empty bands at each end, for the rows to be raised into.
        let room = raised.unsigned_abs() as usize;
        let offset = (room as i32 - raised) as u32;

        let n_negatives = positions.partition_point(|&it| (it as usize) < sample.n_negatives);
        let (negatives, positives) = positions.split_at(n_negatives);
        for (class, positions) in [negatives, positives].into_iter().enumerate() {
            let rows = &mut self.lattice.rows[class];
            rows.clear();
            rows.extend(positions.iter().map(|&position| sample.rows[position as usize]));
            let scores = positions.iter().map(|&position| sample.scores[position as usize]);
            let cells = &mut self.lattice.cells[class];
            cells.clear();
            cells.extend(scores.map(|SampledScore { band, mass }| (band + offset, mass)));
        }
        let outside = |band: usize, inside: &[Mass<f32>]| {
            let Some(all) = self.masses.get(band.wrapping_sub(room)) else { return [0.0; 2] };
            let own = inside[band - room + offset as usize];
            [(all[0] - own[0]).max(0.0), (all[1] - own[1]).max(0.0)]
        };
        self.lattice.settle(self.masses.len() + 2 * room, outside, moves);
    }
}
