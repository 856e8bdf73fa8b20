//! One round's search: the best stump among the drawn features.

mod interval;
pub(crate) mod lattice;
pub(crate) mod order;

use std::cell::RefCell;

use crate::binning::codes::Codes;
use crate::kernels::kernel;
use crate::kernels::lanes::LANES;
use crate::knob;
use crate::params::Search;
use crate::workers::Workers;
use interval::{Interval, Searcher, Stump};
use lattice::{Lattice, Move};
use order::Order;

/// A drawn feature, in one order.
pub(crate) struct Candidate<'a> {
    pub feature: usize,
    pub codes: &'a Codes,
    pub order: Order,
    /// Whether the score may only rise (true) or only fall (false) with the feature.
    pub rising: Option<bool>,
    /// In [0, 1): where the probed thresholds fall within their eighths.
    pub phase: f32,
}

thread_local! {
    static SEARCHER: RefCell<Searcher> = RefCell::default();
}

kernel! {
    /// Reads the sample's keys, and returns the thresholds that leave rows on both sides.
    fn read_keys(candidate: &Candidate, lattice: &Lattice, keys: &mut [Vec<f32>; 2]) -> Option<Interval> {
        let (mut least, mut most) = (u32::MAX, 0);
        for (rows, keys) in lattice.rows.iter().zip(keys) {
            keys.resize(rows.len(), 0.0);
            if candidate.order.is_plain() {
                candidate.codes.gather(rows, keys, |bin| bin as i32 as f32);
            } else {
                candidate.codes.gather(rows, keys, |bin| candidate.order.key(bin) as i32 as f32);
            }
            // Floats that are not negative are ordered as their bits are.
            for key in keys.iter() {
                (least, most) = (least.min(key.to_bits()), most.max(key.to_bits()));
            }
        }
        (least < most).then(|| (f32::from_bits(least) as u32, f32::from_bits(most) as u32 - 1))
    }
}

impl Candidate<'_> {
    fn allows(&self, step: &Move) -> bool {
        self.rising.is_none_or(|rising| rising == (step.high == (step.shift > 0)))
    }

    /// Runs `search` on this feature's keys and thresholds, and returns the best stump it saw.
    fn search(
        &self,
        lattice: &Lattice,
        search: impl FnOnce(&mut Searcher, Interval),
    ) -> Option<Stump> {
        SEARCHER.with_borrow_mut(|searcher| {
            searcher.best = None;
            let interval = read_keys(self, lattice, &mut searcher.keys)?;
            search(searcher, interval);
            searcher.best
        })
    }

    /// One threshold in each eighth of the interval.
    fn spread(&self, (first, last): Interval) -> [u32; LANES] {
        let eighth = (last - first + 1) as f32 / LANES as f32;
        let mut thresholds = std::array::from_fn(|lane| {
            last.min(first + ((lane as f32 + self.phase) * eighth) as u32)
        });
        for (lane, end) in [0, LANES - 1].into_iter().zip(self.order.ends()) {
            if let Some(end) = end.filter(|end| eighth > 1.0 && (first..=last).contains(end)) {
                thresholds[lane] = end;
            }
        }
        thresholds
    }
}

/// The best stump, and its candidate.
///
/// `Optimal` searches every candidate with every move. `Greedy` probes each candidate with the
/// moves of one size, and goes on with the best one alone, around its best threshold.
pub(crate) fn best_stump<'c, 'a>(
    lattice: &Lattice,
    candidates: &'c [Candidate<'a>],
    moves: &[Move],
    probed_size: i32,
    search: Search,
    workers: &Workers,
) -> Option<(&'c Candidate<'a>, Stump)> {
    let found = workers.map(candidates, |candidate| {
        let allowed = moves.iter().copied().filter(|step| candidate.allows(step));
        let stump = candidate.search(lattice, |searcher, interval| match search {
            Search::Optimal => {
                searcher.descend(lattice, interval, &allowed.collect::<Vec<_>>(), search)
            }
            Search::Greedy => {
                let probed = allowed.filter(|step| step.shift.abs() == probed_size);
                searcher.probe(lattice, candidate.spread(interval), probed);
            }
        });
        Some((candidate, stump?))
    });
    let (candidate, probed) =
        found.into_iter().flatten().reduce(|a, b| if b.1.value > a.1.value { b } else { a })?;
    if search == Search::Optimal || knob!("refine", 3.0) == 0.0 {
        return Some((candidate, probed));
    }
    let refined = candidate.search(lattice, |searcher, (first, last)| {
        searcher.best = Some(probed);
        if knob!("refine", 3.0) as u32 & 1 == 1 {
            let eighth = (last - first + 1) / LANES as u32;
            let near = (
                probed.threshold.saturating_sub(eighth).max(first),
                last.min(probed.threshold + eighth),
            );
            if eighth > 0 {
                searcher.descend(lattice, near, &[probed.step], search);
            }
        }
        if knob!("refine", 3.0) as u32 & 2 == 2 {
            let threshold = searcher.best.unwrap_or(probed).threshold;
            let alike = |step: &Move| {
                step.high == probed.step.high && (step.shift > 0) == (probed.step.shift > 0)
            };
            searcher.probe(lattice, [threshold; LANES], moves.iter().copied().filter(alike));
        }
    });
    Some((candidate, refined?))
}
