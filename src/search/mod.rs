//! One round's search: the best stump among the drawn features.

mod interval;
pub(crate) mod lattice;
pub(crate) mod order;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use crate::binning::codes::Codes;
use crate::kernels::kernel;
use crate::kernels::lanes::LANES;
use crate::params::Search;
use crate::workers::Workers;
use interval::{Interval, Searcher, Stump};
use lattice::{Lattice, Move, tabulate};
use order::Order;

/// A drawn feature, in one order.
#[derive(Clone)]
pub(crate) struct Candidate<'a> {
    pub feature: usize,
    pub codes: &'a Codes,
    pub order: Order,
    /// Whether the score may only rise (true) or only fall (false) with the feature.
    pub rising: Option<bool>,
    /// In [0, 1): where the probed thresholds fall within their eighths.
    pub phase: f32,
}

/// The candidates that are probed in one pass over the sample.
const ABREAST: usize = 4;

/// Space to search in. The last one holds the best candidate so far.
pub(crate) type Searchers = [Searcher; ABREAST + 1];

kernel! {
    /// Reads the sample's keys, and returns the thresholds that leave rows on both sides.
    fn read_sample(candidate: &Candidate, lattice: &Lattice, keys: &mut [Vec<u32>; 2]) -> Option<Interval> {
        let (mut least, mut most) = (u32::MAX, 0);
        for (rows, keys) in lattice.rows.iter().zip(keys) {
            keys.resize(rows.len(), 0);
            candidate.read_keys(rows, keys);
            for &key in keys.iter() {
                (least, most) = (least.min(key), most.max(key));
            }
        }
        (least < most).then(|| (least, most - 1))
    }
}

impl Candidate<'_> {
    #[inline(always)]
    pub fn read_keys(&self, rows: &[u32], keys: &mut [u32]) {
        match self.order.keys() {
            None => self.codes.visit(rows, keys, |key, bin| *key = bin),
            Some(of_bin) => self.codes.visit(rows, keys, |key, bin| *key = of_bin[bin as usize]),
        }
    }

    /// The threshold in an interval at which `step` does best. A tie goes to the `proposed` one.
    pub fn best_threshold(
        &self,
        lattice: &Lattice,
        step: Move,
        proposed: u32,
        interval: Interval,
        searcher: &mut Searcher,
    ) -> u32 {
        read_sample(self, lattice, &mut searcher.keys);
        searcher.best = None;
        searcher.descend(lattice, interval, &[step], Search::Greedy);
        let (best, value) = (searcher.best, searcher.valuer(lattice, proposed)(step));
        best.filter(|best| best.value > value).map_or(proposed, |best| best.threshold)
    }

    fn allows(&self, step: &Move) -> bool {
        self.rising.is_none_or(|rising| rising == (step.high == (step.shift > 0)))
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

/// A threshold on one candidate, and the move of one of its sides.
pub(crate) struct Found<'a> {
    pub candidate: Candidate<'a>,
    pub threshold: u32,
    pub step: Move,
}

pub(crate) struct StumpSearch<'a> {
    pub lattice: &'a Lattice,
    pub moves: &'a [Move],
    /// `Optimal` searches every candidate with every move. `Greedy` probes each candidate with the
    /// moves of this size, and goes on with the best one alone, around its best threshold.
    pub kind: Search,
    pub probed_size: i32,
}

/// The candidate with the best stump so far.
#[derive(Clone, Copy)]
struct Leader<'c, 'a> {
    candidate: &'c Candidate<'a>,
    interval: Interval,
    stump: Stump,
}

impl StumpSearch<'_> {
    pub fn best_stump<'c>(
        &self,
        mut candidates: &[Candidate<'c>],
        searchers: &mut Searchers,
        workers: &Workers,
    ) -> Option<Found<'c>> {
        let Self { lattice, moves, kind, .. } = *self;
        if workers.threads() > 1 {
            let groups = candidates.chunks(candidates.len().div_ceil(workers.threads()));
            let leaders = workers.map(groups, |group| self.leader(group, &mut Default::default()));
            let leader = first_best(leaders.into_iter().flatten(), |leader| leader.stump.value)?;
            candidates = std::slice::from_ref(leader.candidate);
        }
        let Leader { candidate, interval: (first, last), stump: so_far } =
            self.leader(candidates, searchers)?;
        let (searcher, eighth) = (&mut searchers[ABREAST], (last - first + 1) / LANES as u32);
        if kind == Search::Greedy && eighth > 0 {
            let near = (
                so_far.threshold.saturating_sub(eighth).max(first),
                last.min(so_far.threshold + eighth),
            );
            searcher.descend(lattice, near, &[so_far.step], kind);
        }
        let Stump { threshold, step, value } = searcher.best?;
        let value_of = searcher.valuer(lattice, threshold);
        // Another size keeps the stump's direction, so any constraint that it met still holds.
        let resized =
            |it: &&Move| it.high == step.high && it.shift * step.shift > 0 && **it != step;
        let valued = moves.iter().filter(resized).map(|&it| (it, value_of(it)));
        let (step, _) = first_best([(step, value)].into_iter().chain(valued), |it| it.1)?;
        Some(Found { candidate: candidate.clone(), threshold, step })
    }

    /// The candidate with the best stump, its thresholds, and that stump. The last searcher has it.
    fn leader<'c, 'a>(
        &self,
        candidates: &'c [Candidate<'a>],
        [searchers @ .., leading]: &mut Searchers,
    ) -> Option<Leader<'c, 'a>> {
        let lattice = self.lattice;
        let mut leader: Option<Leader> = None;
        for group in candidates.chunks(ABREAST) {
            let mut read = SmallVec::<[_; ABREAST]>::new();
            for candidate in group {
                let interval = read_sample(candidate, lattice, &mut searchers[read.len()].keys);
                read.extend(interval.map(|interval| (candidate, interval)));
            }
            if self.kind == Search::Greedy {
                let spread = |at: usize| read[at].0.spread(read[at].1);
                match &mut searchers[..read.len()] {
                    [a] => tabulate(lattice, [a.aim(spread(0))]),
                    [a, b] => tabulate(lattice, [a.aim(spread(0)), b.aim(spread(1))]),
                    [a, b, c] => {
                        tabulate(lattice, [a.aim(spread(0)), b.aim(spread(1)), c.aim(spread(2))])
                    }
                    [a, b, c, d] => tabulate(
                        lattice,
                        [a.aim(spread(0)), b.aim(spread(1)), c.aim(spread(2)), d.aim(spread(3))],
                    ),
                    _ => {}
                }
            }
            for (searcher, &(candidate, interval)) in searchers.iter_mut().zip(&read) {
                let allowed = self.moves.iter().copied().filter(|step| candidate.allows(step));
                searcher.best = None;
                match self.kind {
                    Search::Optimal => {
                        searcher.descend(lattice, interval, &Vec::from_iter(allowed), self.kind)
                    }
                    Search::Greedy => searcher.probe(
                        lattice,
                        allowed.filter(|step| step.shift.abs() == self.probed_size),
                    ),
                }
                if let Some(best) = searcher
                    .best
                    .filter(|it| leader.is_none_or(|leader| it.value > leader.stump.value))
                {
                    leader = Some(Leader { candidate, interval, stump: best });
                    std::mem::swap(searcher, leading);
                }
            }
        }
        leader
    }
}

fn first_best<T>(items: impl Iterator<Item = T>, value: impl Fn(&T) -> f32) -> Option<T> {
    items.reduce(|a, b| if value(&b) > value(&a) { b } else { a })
}
