//! The interval search for one feature's best stump.
//!
//! A box is an interval of thresholds with one move. Raising a positive or lowering a negative
//! never lowers a metric's ceiling, so giving each class the end of the interval that suits it bounds every
//! stump in the box.

use super::lattice::{Lattice, LowSide, Move, Tabulation, ceiling, tabulate, value};
use crate::kernels::lanes::{LANES, Lanes};
use crate::params::Search;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stump {
    /// Keys at or below it are the low side.
    pub threshold: u32,
    pub step: Move,
    pub value: f32,
}

/// The first and last of some consecutive thresholds.
pub(crate) type Interval = (u32, u32);

/// A feature's keys on the sample, and the space to search them.
#[derive(Default)]
pub(crate) struct Searcher {
    pub keys: [Vec<u32>; 2],
    pub best: Option<Stump>,
    /// Those that were probed last. The first table is theirs.
    thresholds: [u32; LANES],
    tables: [LowSide; 2],
}

impl Searcher {
    /// What must be tabulated before these thresholds can be valued.
    pub fn aim(&mut self, thresholds: [u32; LANES]) -> Tabulation<'_> {
        self.thresholds = thresholds;
        (&self.keys, thresholds, &mut self.tables[0])
    }

    /// Values those eight thresholds with every move, and keeps the best stump so far.
    pub fn probe(&mut self, lattice: &Lattice, moves: impl Iterator<Item = Move>) {
        for step in moves {
            let values = value(lattice, &self.tables[0], step);
            let value = values.0.into_iter().fold(f32::MIN, |a, b| if a < b { b } else { a });
            if self.beaten_by(value) {
                let lane = values.0.iter().position(|&it| it == value).unwrap_or(0);
                self.best = Some(Stump { threshold: self.thresholds[lane], step, value });
            }
        }
    }

    /// Tells the value of any move at one threshold.
    pub fn valuer(&mut self, lattice: &Lattice, threshold: u32) -> impl Fn(Move) -> f32 {
        let lane = self.thresholds.iter().position(|&it| it == threshold).unwrap_or_else(|| {
            tabulate(lattice, [self.aim([threshold; LANES])]);
            0
        });
        move |step| value(lattice, &self.tables[0], step).0[lane]
    }

    fn beaten_by(&self, value: f32) -> bool {
        self.best.is_none_or(|best| value > best.value)
    }

    /// For each move, a bound on the stumps of each of eight intervals.
    pub fn bounds(
        &mut self,
        lattice: &Lattice,
        parts: [Interval; LANES],
        moves: &[Move],
    ) -> Vec<Lanes> {
        let [first, last] = &mut self.tables;
        let (firsts, lasts) = (parts.map(|part| part.0), parts.map(|part| part.1));
        self.thresholds = firsts;
        tabulate(lattice, [(&self.keys, firsts, first), (&self.keys, lasts, last)]);
        let bound = |&step: &Move| {
            // The last threshold puts the most rows on the low side.
            let positives_want_low = step.high == (step.shift < 0);
            ceiling(lattice, if positives_want_low { [first, last] } else { [last, first] }, step)
        };
        moves.iter().map(bound).collect()
    }

    /// Splits the interval eight ways and enters the parts in the order of their bounds: only the
    /// first if greedy, else every one that could still hold a better stump.
    pub fn descend(
        &mut self,
        lattice: &Lattice,
        (first, last): Interval,
        moves: &[Move],
        search: Search,
    ) {
        let count = last - first + 1;
        if count as usize <= LANES {
            let thresholds = std::array::from_fn(|lane| last.min(first + lane as u32));
            tabulate(lattice, [self.aim(thresholds)]);
            return self.probe(lattice, moves.iter().copied());
        }
        let start = |lane: usize| first + count * lane as u32 / LANES as u32;
        let parts = std::array::from_fn(|lane| (start(lane), start(lane + 1) - 1));
        let bounds = self.bounds(lattice, parts, moves);
        let promise: [f32; LANES] = std::array::from_fn(|lane| {
            bounds.iter().fold(f32::MIN, |most, bound| most.max(bound.0[lane]))
        });
        let mut lanes: [usize; LANES] = std::array::from_fn(|lane| lane);
        lanes.sort_by(|&a, &b| promise[b].total_cmp(&promise[a]));
        for lane in lanes.into_iter().take(if search == Search::Greedy { 1 } else { LANES }) {
            let open = moves.iter().zip(&bounds).filter(|(_, bound)| self.beaten_by(bound.0[lane]));
            let open: Vec<Move> = open.map(|(&step, _)| step).collect();
            if !open.is_empty() {
                self.descend(lattice, parts[lane], &open, search);
            }
        }
    }
}
