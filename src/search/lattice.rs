//! One round's sample on a lattice of score levels, and the value of a stump on it.
//!
//! Level 0 holds the highest scores. Eight thresholds are valued at once, one in each lane.

use std::ops::Range;

use crate::data::{ByClass, Mass};
use crate::kernels::kernel;
use crate::kernels::lanes::{LANES, Lanes};
use crate::metric::{Objective, Sweep, TiedScores};

/// What a stump does to one side of its threshold, in levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Move {
    /// Whether the rows above the threshold move, or those at and below it.
    pub high: bool,
    pub shift: i32,
    /// How far the positives are lowered while the stump is evaluated.
    pub margin: usize,
}

impl Move {
    /// The most levels by which it moves any row.
    #[inline(always)]
    fn reach(self) -> usize {
        self.margin + self.shift.unsigned_abs() as usize
    }

    #[inline(always)]
    fn high_shift(self) -> i32 {
        if self.high { self.shift } else { 0 }
    }
}

pub(crate) struct Lattice {
    objective: Objective,
    /// The sampled rows of the region.
    pub rows: ByClass,
    /// Each sampled row's level and its mass.
    pub cells: [Vec<(u32, f32)>; 2],
    /// Empty levels at each end, so that no move leaves the lattice.
    padding: usize,
    /// The mass at or above each level: of the sample, and of the rows outside the region.
    inside: Vec<Mass<f32>>,
    outside: Vec<Mass<f32>>,
    /// For each shift, one after another: the mass at or above each level if all the sample moved.
    shifted: Vec<Mass<f32>>,
    shifts: Vec<i32>,
    /// The first level at which that mass reaches the metric's cut, if it has one.
    cut: usize,
}

/// For each level, the sampled mass at or above it that is on the low side of each threshold.
pub(crate) type LowSide = Vec<Mass<Lanes>>;

impl Lattice {
    /// An empty lattice, to be refilled by one round after another.
    pub fn new(objective: Objective) -> Self {
        let (rows, cells, inside, outside, shifted, shifts) = Default::default();
        Self { objective, rows, cells, padding: 0, inside, outside, shifted, shifts, cut: 0 }
    }

    /// Makes the lattice ready, once `rows` and `cells` are set. `outside` tells the mass that is held
    /// still at a level, given the sample's mass at each.
    pub fn settle(
        &mut self,
        n_levels: usize,
        outside: impl Fn(usize, &[Mass<f32>]) -> Mass<f32>,
        moves: &[Move],
    ) {
        let reach = moves.iter().map(|step| step.reach()).max().unwrap_or(0);
        self.padding = reach;
        for masses in [&mut self.inside, &mut self.outside] {
            masses.clear();
            masses.resize(n_levels + 2 * reach, [0.0; 2]);
        }
        let inside = &mut self.inside[reach..][..n_levels];
        for (class, cells) in self.cells.iter().enumerate() {
            cells.iter().for_each(|&(level, mass)| inside[level as usize][class] += mass);
        }
        (0..n_levels).for_each(|level| self.outside[reach + level] = outside(level, inside));
        accumulate(&mut self.inside);
        accumulate(&mut self.outside);
        self.shifts.clear();
        self.shifted.resize((moves.len() + 1) * self.inside.len(), [0.0; 2]);
        for shift in moves.iter().map(|step| step.high_shift()).chain([0]) {
            if !self.shifts.contains(&shift) {
                let [still, moved] = [-shift, shift].map(|by| by.max(0) as usize);
                let sums = &mut self.shifted[self.shifts.len() * self.inside.len() + still..];
                add(sums, &self.outside[still..], &self.inside[moved..]);
                self.shifts.push(shift);
            }
        }
        if let Some(k) = self.objective.target.cut() {
            let masses = self.inside.iter().zip(&self.outside);
            self.cut = masses.filter(|(a, b)| a[0] + a[1] + b[0] + b[1] < k as f32).count();
        }
    }
}

fn accumulate(levels: &mut [Mass<f32>]) {
    let mut sum = [0.0; 2];
    for mass in levels {
        sum = [sum[0] + mass[0], sum[1] + mass[1]];
        *mass = sum;
    }
}

kernel! {
    fn add(sums: &mut [Mass<f32>], a: &[Mass<f32>], b: &[Mass<f32>]) {
        let terms = a.as_flattened().iter().zip(b.as_flattened());
        sums.as_flattened_mut().iter_mut().zip(terms).for_each(|(sum, (a, b))| *sum = a + b);
    }
}

/// Keys in the order of [`Lattice::rows`], eight thresholds, and the table to fill for them.
pub(crate) type Tabulation<'a> = (&'a [Vec<u32>; 2], [u32; LANES], &'a mut LowSide);

kernel! {
    /// Fills several tables in one pass over the sample, so that none waits for its own last sum.
    pub(crate) fn tabulate[const N: usize](lattice: &Lattice, tables: [Tabulation; N]) {
        let (zero, n_levels) = (Lanes::splat(0.0), lattice.inside.len() - lattice.padding);
        let thresholds = tables.each_ref().map(|table| table.1.map(u32::cast_signed));
        let keys = tables.each_ref().map(|table| table.0);
        let mut lows = tables.map(|(_, _, low)| {
            low.clear();
            low.resize(lattice.inside.len(), [zero; 2]);
            &mut low[lattice.padding..][..n_levels]
        });
        for (class, cells) in lattice.cells.iter().enumerate() {
            let keys = keys.map(|keys| &keys[class][..cells.len()]);
            for (row, &(level, mass)) in cells.iter().enumerate() {
                for at in 0..N {
                    let (key, mut added) = (keys[at][row].cast_signed(), zero);
                    for (added, threshold) in added.0.iter_mut().zip(thresholds[at]) {
                        *added = if key > threshold { 0.0 } else { mass };
                    }
                    let cell = &mut lows[at][level as usize][class];
                    *cell = *cell + added;
                }
            }
        }
        let mut sums = [[zero; 2]; N];
        for level in 0..n_levels {
            for (sum, low) in sums.iter_mut().zip(&mut lows) {
                *sum = [sum[0] + low[level][0], sum[1] + low[level][1]];
                low[level] = *sum;
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Moved<'a> {
    lattice: &'a Lattice,
    low: [&'a LowSide; 2],
    step: Move,
}

impl TiedScores<Lanes> for Moved<'_> {
    #[inline(always)]
    fn feed(self, sweep: &mut impl Sweep<Lanes>) {
        self.feed_levels(0..self.n_levels(), sweep);
    }

    /// No row moves further than the step's shift and margin, so neither does the cut.
    #[inline(always)]
    fn feed_to_cut(self, sweep: &mut impl Sweep<Lanes>) {
        let cut = self.lattice.cut.saturating_sub(self.lattice.padding);
        let end = self.n_levels().min(cut + self.step.reach() + 2);
        self.feed_levels(cut.saturating_sub(2).min(end - 1)..end, sweep);
    }
}

/// The three runs of `count` levels whose sum gives one class's mass after the move.
struct Window<'a> {
    /// The mass if the whole sample moved with the high side.
    shifted: &'a [Mass<f32>],
    /// The low side, at its own place and at that of the rest.
    low: &'a [Mass<Lanes>],
    low_at_rest: &'a [Mass<Lanes>],
}

impl<'a> Moved<'a> {
    /// The levels that may hold rows after the move.
    #[inline(always)]
    fn n_levels(&self) -> usize {
        self.lattice.inside.len() - 2 * self.lattice.padding + self.step.reach()
    }

    #[inline(always)]
    fn feed_levels(&self, levels: Range<usize>, sweep: &mut impl Sweep<Lanes>) {
        let (first, count) = (levels.start, levels.len());
        let (n, p) = (self.window(0, first, count), self.window(1, first, count));
        for at in 0..count {
            sweep.pass([
                Lanes::splat(n.shifted[at][0]) + (n.low[at][0] - n.low_at_rest[at][0]),
                Lanes::splat(p.shifted[at][1]) + (p.low[at][1] - p.low_at_rest[at][1]),
            ]);
        }
    }

    #[inline(always)]
    fn window(&self, class: usize, first: usize, count: usize) -> Window<'a> {
        let Self { lattice, low, step } = *self;
        let still = first + lattice.padding - step.shift.max(0) as usize - class * step.margin;
        let moved = still.wrapping_add_signed(step.shift as isize);
        // The low side sits at one of the two places, and the rest of the sample at the other.
        let (low_at, rest_at) = if step.high { (still, moved) } else { (moved, still) };
        let shift = lattice.shifts.iter().position(|&shift| shift == step.high_shift());
        let shifted_at = shift.expect("it was settled") * lattice.inside.len() + still;
        Window {
            shifted: &lattice.shifted[shifted_at..][..count],
            low: &low[class][low_at..][..count],
            low_at_rest: &low[class][rest_at..][..count],
        }
    }
}

/// The objective after `step`, for the thresholds that gave `low`.
pub(crate) fn value(lattice: &Lattice, low: &LowSide, step: Move) -> Lanes {
    lattice.objective.values(Moved { lattice, low: [low; 2], step })
}

/// A bound on it, with the negatives split as in `low[0]` and the positives as in `low[1]`.
pub(crate) fn ceiling(lattice: &Lattice, low: [&LowSide; 2], step: Move) -> Lanes {
    lattice.objective.ceilings(Moved { lattice, low, step })
}
