//! One round's sample on a lattice of score levels, and the value of a stump on it.
//!
//! Level 0 holds the highest scores. Eight thresholds are valued at once, one in each lane.

use std::ops::Range;

use crate::data::{ByClass, Mass};
use crate::kernels::kernel;
use crate::kernels::lanes::{LANES, Lanes};
use crate::metric::{Groups, Objective, Sweep};

/// What a stump does to one side of its threshold, in levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Move {
    /// Whether the rows above the threshold move, or those at and below it.
    pub high: bool,
    pub shift: i32,
    /// How far the positives are lowered while the stump is judged.
    pub margin: usize,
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
    /// The first level at which that mass reaches the metric's cut, if it has one.
    cut: usize,
}

/// For each level, the sampled mass at or above it that is on the low side of each threshold.
pub(crate) type LowSide = Vec<Mass<Lanes>>;

impl Lattice {
    /// An empty lattice, to be refilled by one round after another.
    pub fn new(objective: Objective) -> Self {
        let (rows, cells, inside, outside) = Default::default();
        Self { objective, rows, cells, padding: 0, inside, outside, cut: 0 }
    }

    /// Makes the lattice ready, once `rows` and `cells` are set. `outside` is the mass at each
    /// level that is held still, and `reach` the largest shift plus the largest margin.
    pub fn settle(&mut self, outside: impl Iterator<Item = Mass<f32>>, reach: usize) {
        self.padding = reach;
        let padding = || std::iter::repeat_n([0.0; 2], reach);
        self.outside.clear();
        self.outside.extend(padding().chain(outside).chain(padding()));
        self.inside.clear();
        self.inside.resize(self.outside.len(), [0.0; 2]);
        for (class, cells) in self.cells.iter().enumerate() {
            let inside = &mut self.inside[reach..];
            cells.iter().for_each(|&(level, mass)| inside[level as usize][class] += mass);
        }
        accumulate(&mut self.inside);
        accumulate(&mut self.outside);
        if let Some(k) = self.objective.target.cut() {
            let masses = self.inside.iter().zip(&self.outside);
            self.cut = masses.filter(|(a, b)| a[0] + a[1] + b[0] + b[1] < k as f32).count();
        }
    }

    pub fn n_rows(&self) -> usize {
        self.rows[0].len() + self.rows[1].len()
    }

    /// For each level, about how much AUC would gain by lowering a negative there, and by
    /// raising a positive, for each unit of its mass.
    pub fn slopes(&self, step: Move) -> Vec<Mass<f32>> {
        let (size, margin) = (step.shift.unsigned_abs() as usize, step.margin);
        let above =
            |level: usize, class: usize| self.inside[level][class] + self.outside[level][class];
        let near = |level: usize, class: usize| {
            above(level + size, class) - above((level - size).saturating_sub(1), class)
        };
        let slopes = |level: usize| [near(level - margin, 1), near(level + margin, 0)];
        (self.padding..self.inside.len() - self.padding).map(slopes).collect()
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
    /// Fills `low` in one pass over the sample. `keys` follow the order of [`Lattice::rows`].
    pub(crate) fn tabulate(lattice: &Lattice, keys: &[Vec<u32>; 2], thresholds: &[u32; LANES], low: &mut LowSide) {
        let (zero, thresholds) = (Lanes::splat(0.0), thresholds.map(u32::cast_signed));
        low.clear();
        low.resize(lattice.inside.len(), [zero; 2]);
        let low = &mut low[lattice.padding..];
        for class in 0..2 {
            for (&(level, mass), &key) in lattice.cells[class].iter().zip(&keys[class]) {
                let cell = &mut low[level as usize][class];
                let mut added = zero;
                for (added, threshold) in added.0.iter_mut().zip(thresholds) {
                    *added = if key.cast_signed() > threshold { 0.0 } else { mass };
                }
                *cell = *cell + added;
            }
        }
        let mut sum = [zero; 2];
        for mass in low {
            sum = [sum[0] + mass[0], sum[1] + mass[1]];
            *mass = sum;
        }
    }
}

#[derive(Clone, Copy)]
struct Moved<'a> {
    lattice: &'a Lattice,
    low: [&'a LowSide; 2],
    step: Move,
}

impl Groups<Lanes> for Moved<'_> {
    #[inline(always)]
    fn feed(self, sweep: &mut impl Sweep<Lanes>) {
        self.feed_levels(0..self.n_levels(), sweep);
    }

    /// No row moves further than the step's shift and margin, so neither does the cut.
    #[inline(always)]
    fn feed_to_cut(self, sweep: &mut impl Sweep<Lanes>) {
        let cut = self.lattice.cut.saturating_sub(self.lattice.padding);
        let end = self.n_levels().min(cut + self.reach() + 2);
        self.feed_levels(cut.saturating_sub(2).min(end - 1)..end, sweep);
    }
}

/// The four runs of `count` levels whose sum gives one class's mass after the move.
type Window<'a> = (&'a [Mass<f32>], &'a [Mass<f32>], &'a [Mass<Lanes>], &'a [Mass<Lanes>]);

impl<'a> Moved<'a> {
    #[inline(always)]
    fn reach(&self) -> usize {
        self.step.margin + self.step.shift.unsigned_abs() as usize
    }

    /// The levels that may hold rows after the move.
    #[inline(always)]
    fn n_levels(&self) -> usize {
        self.lattice.inside.len() - 2 * self.lattice.padding + self.reach()
    }

    #[inline(always)]
    fn feed_levels(&self, levels: Range<usize>, sweep: &mut impl Sweep<Lanes>) {
        let (first, count) = (levels.start, levels.len());
        let (n, p) = (self.window(0, first, count), self.window(1, first, count));
        for at in 0..count {
            sweep.pass([
                Lanes::splat(n.0[at][0] + n.1[at][0]) + (n.2[at][0] - n.3[at][0]),
                Lanes::splat(p.0[at][1] + p.1[at][1]) + (p.2[at][1] - p.3[at][1]),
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
        (
            &lattice.outside[still..][..count],
            &lattice.inside[rest_at..][..count],
            &low[class][low_at..][..count],
            &low[class][rest_at..][..count],
        )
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
