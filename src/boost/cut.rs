//! Hands a region to the interval search, which places its cut on the exact margin loss.

use rand::RngExt;

use super::Inputs;
use super::columns::Column;
use super::gains::Region;
use super::sample::Sample;
use super::slopes::Slopes;
use crate::data::Mass;
use crate::defaults::scores::{POINTS, UNIT};
use crate::random::Random;
use crate::search::lattice::{Lattice, Move};
use crate::search::{Candidate, Searchers, StumpSearch};
use crate::workers::Workers;

/// The paper's steps have the largest size, its half and its quarter.
const SIZES: usize = 3;

pub(super) struct Cutter {
    lattice: Lattice,
    searchers: Searchers,
    /// The whole sample's mass at each level of score.
    masses: Vec<Mass<f32>>,
    /// One level, in log-odds.
    level: f32,
    /// The unit of `margin` and `max_shift`, in levels.
    unit: f64,
}

/// A cut, and by how many log-odds each side moves if the search has chosen that too.
pub(super) struct Cut<'a> {
    pub candidate: Candidate<'a>,
    pub threshold: u32,
    pub shifts: Option<[f32; 2]>,
}

impl Cutter {
    pub fn new(inputs: &Inputs) -> Self {
        let (lattice, (searchers, masses)) =
            (Lattice::new(inputs.plan.objective), Default::default());
        Self { lattice, searchers, masses, level: 0.0, unit: UNIT }
    }

    /// Gets ready for one tree. `unit` is in points.
    pub fn begin(&mut self, sample: &Sample, slopes: &Slopes, unit: f64) {
        (self.level, self.unit) =
            ((slopes.spacing as f64 / POINTS) as f32, unit / slopes.spacing as f64);
        self.masses.clear();
        self.masses.resize(slopes.misses[0].len(), [0.0; 2]);
        for (at, &(level, mass)) in sample.cells.iter().enumerate() {
            self.masses[level as usize][usize::from(at >= sample.n_negatives)] += mass;
        }
    }

    /// Puts the sampled rows at `places` on the lattice, raised by some levels. The others hold still.
    fn fill(&mut self, sample: &Sample, places: &[u32], raised: i32, moves: &[Move]) {
        let negatives = places.partition_point(|&it| (it as usize) < sample.n_negatives);
        let room = raised.unsigned_abs() as usize;
        let lowered = (room as i32 - raised) as u32;
        for (class, places) in <[_; 2]>::from(places.split_at(negatives)).into_iter().enumerate() {
            let (rows, cells) = (&mut self.lattice.rows[class], &mut self.lattice.cells[class]);
            rows.clear();
            rows.extend(places.iter().map(|&place| sample.rows[place as usize]));
            cells.clear();
            let own = places.iter().map(|&place| sample.cells[place as usize]);
            cells.extend(own.map(|(level, mass)| (level + lowered, mass)));
        }
        let outside = |level: usize, inside: &[Mass<f32>]| {
            let Some(all) = self.masses.get(level.wrapping_sub(room)) else { return [0.0; 2] };
            let own = inside[level - room + lowered as usize];
            [(all[0] - own[0]).max(0.0), (all[1] - own[1]).max(0.0)]
        };
        self.lattice.settle(self.masses.len() + 2 * room, outside, moves);
    }

    /// The best of the thresholds `around` a `proposed` one, if its sides moved by `values` log-odds.
    pub fn place(
        &mut self,
        (inputs, sample, places): (&Inputs, &Sample, &[u32]),
        candidate: &Candidate,
        (proposed, around): (u32, (u32, u32)),
        values: [f32; 2],
        random: &mut Random,
    ) -> u32 {
        let levels =
            |log_odds: f32| (log_odds / self.level).clamp(-self.unit as f32, self.unit as f32);
        let gap = levels(values[1] - values[0]);
        let margin = (inputs.plan.margin * self.unit + random.random::<f64>()) as usize;
        let step =
            Move { high: true, shift: gap.abs().ceil().max(1.0).copysign(gap) as i32, margin };
        self.fill(sample, places, levels(values[0]).round() as i32, &[step]);
        candidate.best_threshold(&self.lattice, step, proposed, around, &mut self.searchers[0])
    }

    /// The paper's search: every threshold of every column, with steps of a few fixed sizes.
    pub fn search<'a>(
        &mut self,
        (inputs, sample, places): (&Inputs, &Sample, &[u32]),
        (region, at_root): (&Region, bool),
        columns: impl Iterator<Item = &'a Column<'a>>,
        random: &mut Random,
        workers: &Workers,
    ) -> Option<Cut<'a>> {
        let moves = self.moves(inputs, region, at_root, random);
        self.fill(sample, places, 0, &moves);
        let mut candidates = Vec::new();
        for &Column { feature, codes, ref order, .. } in columns {
            let rising = inputs.config.rising.get(&feature).copied();
            for order in [Some(order.clone()), order.unordered_first()].into_iter().flatten() {
                candidates.push(Candidate {
                    feature,
                    codes,
                    order,
                    rising,
                    phase: random.random(),
                });
            }
        }
        let probed_size = (moves.first()?.shift.abs() >> random.random_range(0..2u32)).max(1);
        let (lattice, kind) = (&self.lattice, inputs.config.tuning.search);
        let search = StumpSearch { lattice, moves: &moves, probed_size, kind };
        let found = search.best_stump(&candidates, &mut self.searchers, workers)?;
        let shifts = [false, true]
            .map(|high| f32::from(high == found.step.high) * found.step.shift as f32 * self.level);
        Some(Cut { candidate: found.candidate, threshold: found.threshold, shifts: Some(shifts) })
    }

    /// From the largest. Sizes are rounded to whole levels at random, so they are right on average.
    fn moves(&self, inputs: &Inputs, of: &Region, at_root: bool, random: &mut Random) -> Vec<Move> {
        let largest = ((inputs.plan.max_shift * self.unit + random.random::<f64>()) as i32).max(1);
        let sizes = std::iter::successors(Some(largest), |size| (*size > 1).then_some(size / 2));
        let (rounding, mut moves) = (random.random::<f64>(), Vec::new());
        for size in sizes.take(SIZES) {
            // Where the range is the unit, a step that widens it widens the margin too.
            let widening =
                f64::from(inputs.config.tuning.rescale && at_root) * f64::from(size) / 2.0;
            let margin = (inputs.plan.margin * (self.unit + widening) + rounding) as usize;
            for (high, shift) in [(true, size), (true, -size), (false, size), (false, -size)] {
                // Over all rows a constant cancels, so moving one side covers both.
                if of.may_move[usize::from(shift > 0)] && (high || !at_root) {
                    moves.push(Move { high, shift, margin });
                }
            }
        }
        moves
    }
}
