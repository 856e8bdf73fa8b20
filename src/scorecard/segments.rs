//! The best few bins that keep a trend, by dynamic programming.

use super::trend::legs;
use crate::data::Mass;
use crate::defaults::card::NARROW_SHARE;
use crate::model::card::Trend;

/// What a partition must respect.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub max_segments: usize,
    /// The least weight in a segment.
    pub min_weight: f64,
    /// The log-likelihood that one more segment must gain.
    pub penalty: f64,
    /// What an inner segment must gain besides, for each e-fold that it is narrow.
    pub narrowness: f64,
}

/// Rows that no cut divides.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// Gives the weight and the event rate.
    pub mass: Mass<f64>,
    /// Gives the likelihood. It is `mass`, less whatever other features explain.
    pub unexplained: Mass<f64>,
}

pub(super) fn added(a: Mass<f64>, b: Mass<f64>) -> Mass<f64> {
    [a[0] + b[0], a[1] + b[1]]
}

pub(super) fn rate([others, events]: Mass<f64>) -> f64 {
    events / (others + events)
}

/// The log-likelihood of rows at their own event rate.
pub(super) fn likelihood(mass: Mass<f64>) -> f64 {
    let term =
        |part: f64| if part > 0.0 { part * libm::log(part / (mass[0] + mass[1])) } else { 0.0 };
    term(mass[0]) + term(mass[1])
}

/// Each segment's end, and the penalised log-likelihood of them all.
pub(super) struct Partition {
    pub ends: Vec<usize>,
    pub merit: f64,
}

#[derive(Clone, Copy)]
struct Segment {
    /// The end that it does not share with the others of its list.
    far: usize,
    rate: f64,
    merit: f64,
}

/// The segments that are allowed, listed at each boundary from the lowest event rate.
pub(super) struct Segments {
    ending: Vec<Vec<Segment>>,
    starting: Vec<Vec<Segment>>,
    max_segments: usize,
}

/// The best merit of some segments, and the state and start of the last but one.
type Chain = (f64, u16, u16);
const NO_CHAIN: Chain = (f64::NEG_INFINITY, 0, 0);

impl Segments {
    /// One segment of all the pieces is always allowed, however light.
    pub fn new(pieces: &[Piece], limits: Limits) -> Self {
        let count = pieces.len();
        let narrow = NARROW_SHARE * pieces.iter().flat_map(|piece| piece.mass).sum::<f64>();
        let (mut ending, mut starting) = (vec![Vec::new(); count + 1], vec![Vec::new(); count + 1]);
        for start in 0..count {
            let (mut mass, mut unexplained) = ([0.0; 2], [0.0; 2]);
            for (end, piece) in (start + 1..).zip(&pieces[start..]) {
                (mass, unexplained) =
                    (added(mass, piece.mass), added(unexplained, piece.unexplained));
                if mass[0] + mass[1] >= limits.min_weight * (1.0 - 1e-12) || end - start == count {
                    let is_narrow = start > 0 && end < count && mass[0] + mass[1] < narrow;
                    let folds =
                        if is_narrow { libm::log(narrow / (mass[0] + mass[1])) } else { 0.0 };
                    let penalty = limits.penalty + limits.narrowness * folds;
                    let (rate, merit) = (rate(mass), likelihood(unexplained) - penalty);
                    ending[end].push(Segment { far: start, rate, merit });
                    starting[start].push(Segment { far: end, rate, merit });
                }
            }
        }
        for list in ending.iter_mut().chain(&mut starting) {
            list.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        }
        Self { ending, starting, max_segments: limits.max_segments }
    }

    /// The partition of the greatest merit among those whose event rates keep the trend.
    pub fn best(&self, trend: Trend) -> Partition {
        // Counting the segments multiplies the work, and the penalty may keep them few enough.
        let uncounted = self.search(trend, None);
        let fits = uncounted.ends.len() <= self.max_segments;
        if fits { uncounted } else { self.search(trend, Some(self.max_segments)) }
    }

    /// A state is the number of segments before the last, if there is a cap, and the trend's leg.
    fn search(&self, trend: Trend, cap: Option<usize>) -> Partition {
        let (count, legs) = (self.ending.len() - 1, legs(trend));
        let n_states = cap.unwrap_or(1) * legs.len();
        let place =
            |state: usize, start: usize, end: usize| (state * count + start) * count + end - 1;
        let mut chains = vec![NO_CHAIN; n_states * count * count];
        for first in &self.starting[0] {
            chains[place(0, 0, first.far)].0 = first.merit;
        }
        for (cut, state) in (1..count).flat_map(|cut| (0..n_states).map(move |it| (cut, it))) {
            let layer = state / legs.len() + usize::from(cap.is_some());
            let next_legs = legs.iter().enumerate().skip(state % legs.len());
            for (leg, &sign) in next_legs.filter(|_| cap.is_none_or(|cap| layer < cap)) {
                // In this order, each segment may follow all those that the one before it may.
                let nth = |list: &[Segment], at: usize| {
                    list[if sign < 0.0 { list.len() - 1 - at } else { at }]
                };
                let (before, after) = (&self.ending[cut], &self.starting[cut]);
                let (mut passed, mut best) = (0, NO_CHAIN);
                for next in (0..after.len()).map(|at| nth(after, at)) {
                    while passed < before.len()
                        && sign * (next.rate - nth(before, passed).rate) >= 0.0
                    {
                        let start = nth(before, passed).far;
                        let merit = chains[place(state, start, cut)].0;
                        best =
                            if merit > best.0 { (merit, state as u16, start as u16) } else { best };
                        passed += 1;
                    }
                    let chain = &mut chains[place(layer * legs.len() + leg, cut, next.far)];
                    if best.0 + next.merit > chain.0 {
                        *chain = (best.0 + next.merit, best.1, best.2);
                    }
                }
            }
        }
        let merit = |(state, start): (usize, usize)| chains[place(state, start, count)].0;
        let lasts = (0..n_states).flat_map(|state| (0..count).map(move |start| (state, start)));
        let last = lasts.fold((0, 0), |a, b| if merit(b) > merit(a) { b } else { a });
        let ((mut state, mut start), mut ends) = (last, vec![count]);
        while start > 0 {
            let chain = chains[place(state, start, ends[0])];
            ends.insert(0, start);
            (state, start) = (chain.1.into(), chain.2.into());
        }
        Partition { ends, merit: merit(last) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Random;

    /// The merit of the segments with these ends, if they are allowed.
    fn merit(pieces: &[Piece], ends: &[usize], trend: Trend, limits: Limits) -> Option<f64> {
        let starts = [0].into_iter().chain(ends.iter().copied());
        let runs: Vec<_> = starts.zip(ends).map(|(start, &end)| &pieces[start..end]).collect();
        let sum =
            |run: &[Piece], of: fn(&Piece) -> Mass<f64>| run.iter().map(of).fold([0.0; 2], added);
        let masses: Vec<_> = runs.iter().map(|run| sum(run, |it| it.mass)).collect();
        let rises: Vec<bool> = masses.windows(2).map(|it| rate(it[1]) > rate(it[0])).collect();
        let shaped = match trend {
            Trend::Rising => !rises.contains(&false),
            Trend::Falling => !rises.contains(&true),
            Trend::Peak => rises.iter().rev().is_sorted(),
            Trend::Valley => rises.is_sorted(),
            Trend::Free => true,
        };
        let heavy = runs.len() == 1 || masses.iter().all(|it| it[0] + it[1] >= limits.min_weight);
        let merits =
            runs.iter().map(|run| likelihood(sum(run, |it| it.unexplained)) - limits.penalty);
        (shaped && heavy && runs.len() <= limits.max_segments).then(|| merits.sum())
    }

    #[test]
    fn matches_brute_force() {
        let mut random = Random::seed_from_u64(0);
        for _ in 0..200 {
            let mut piece = |_| Piece { mass: random.random(), unexplained: random.random() };
            let pieces: Vec<_> = (0..8).map(&mut piece).collect();
            let limits = Limits {
                max_segments: random.random_range(1..6),
                min_weight: random.random_range(0.0..3.0),
                narrowness: 0.0,
                penalty: random.random_range(0.0..0.05),
            };
            let ends =
                |cuts: u32| Vec::from_iter((1..=8).filter(|at| (cuts | 128) >> (at - 1) & 1 == 1));
            for trend in [Trend::Rising, Trend::Falling, Trend::Peak, Trend::Valley, Trend::Free] {
                let merits = (0..128).filter_map(|cuts| merit(&pieces, &ends(cuts), trend, limits));
                let found = Segments::new(&pieces, limits).best(trend);
                let checked = merit(&pieces, &found.ends, trend, limits).unwrap();
                assert!((checked - found.merit).abs() < 1e-9);
                assert!((checked - merits.fold(f64::NEG_INFINITY, f64::max)).abs() < 1e-9);
            }
        }
    }
}
