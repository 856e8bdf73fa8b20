//! The best few bins that keep a trend, by dynamic programming.

use super::trend::legs;
use super::woe::{added, likelihood, rate};
use crate::data::Mass;
use crate::defaults::card::USUAL_SHARE;
use crate::model::card::Trend;

/// What a partition must respect.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub max_segments: usize,
    /// The least weight in a segment.
    pub min_weight: f64,
    /// The least weight of each class in one.
    pub min_of_class: Mass<f64>,
    /// The log-likelihood that a segment must gain besides, to be let off that.
    pub exception: f64,
    /// The log-likelihood that one more segment must gain.
    pub penalty: f64,
    /// What an inner segment must gain besides, for each e-fold that it is narrow.
    pub narrowness: f64,
}

impl Limits {
    /// What a segment of these pieces costs, if it is allowed. A knock-out rule or a rare flag may
    /// be small, but only as an exception.
    fn cost(&self, mass: Mass<f64>, pieces: &[Piece], count: usize) -> Option<f64> {
        let is_below = |weight: f64, least: f64| weight < least * (1.0 - 1e-12);
        let is_short = (0..2).any(|class| is_below(mass[class], self.min_of_class[class]));
        let is_light = is_below(mass[0] + mass[1], self.min_weight) && pieces.len() < count;
        let is_flag = pieces.len() == 1 && pieces[0].is_one_value && (is_short || count == 2);
        let exception = if is_short || is_light { self.exception } else { 0.0 };
        (!is_light || is_flag).then_some(self.penalty + exception)
    }
}

/// Rows that no cut divides.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// Gives the weight and the event rate.
    pub mass: Mass<f64>,
    /// Gives the likelihood. It is `mass`, less what chance explains.
    pub shrunk: Mass<f64>,
    pub is_one_value: bool,
}

/// Each segment's end, and the penalised log-likelihood of them all.
pub(super) struct Partition {
    pub ends: Vec<usize>,
    pub likelihood: f64,
}

#[derive(Clone, Copy)]
struct Segment {
    /// The end that it does not share with the others of its list.
    far: usize,
    rate: f64,
    score: f64,
}

/// The segments that are allowed, listed at each boundary from the lowest event rate.
pub(super) struct Segments {
    ending: Vec<Vec<Segment>>,
    starting: Vec<Vec<Segment>>,
    max_segments: usize,
}

/// The best score of some segments, and the state and start of the last but one.
#[derive(Clone, Copy)]
struct Chain {
    score: f64,
    state: u16,
    start: u16,
}

const NO_CHAIN: Chain = Chain { score: f64::NEG_INFINITY, state: 0, start: 0 };

impl Segments {
    /// One segment of all the pieces is always allowed, however light.
    pub fn new(pieces: &[Piece], limits: Limits) -> Self {
        let count = pieces.len();
        let narrow = USUAL_SHARE * pieces.iter().flat_map(|piece| piece.mass).sum::<f64>();
        let (mut ending, mut starting) = (vec![Vec::new(); count + 1], vec![Vec::new(); count + 1]);
        for start in 0..count {
            let (mut mass, mut shrunk) = ([0.0; 2], [0.0; 2]);
            for (end, piece) in (start + 1..).zip(&pieces[start..]) {
                (mass, shrunk) = (added(mass, piece.mass), added(shrunk, piece.shrunk));
                if let Some(cost) = limits.cost(mass, &pieces[start..end], count) {
                    let is_narrow = start > 0 && end < count && mass[0] + mass[1] < narrow;
                    let folds =
                        if is_narrow { libm::log(narrow / (mass[0] + mass[1])) } else { 0.0 };
                    let penalty = cost + limits.narrowness * folds;
                    let (rate, score) = (rate(mass), likelihood(shrunk) - penalty);
                    ending[end].push(Segment { far: start, rate, score });
                    starting[start].push(Segment { far: end, rate, score });
                }
            }
        }
        for list in ending.iter_mut().chain(&mut starting) {
            list.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        }
        Self { ending, starting, max_segments: limits.max_segments }
    }

    /// The partition of the greatest score among those whose event rates keep the trend.
    pub fn best(&self, trend: Trend) -> Partition {
        if self.ending.len() == 1 {
            return Partition { ends: Vec::new(), likelihood: 0.0 };
        }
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
            chains[place(0, 0, first.far)].score = first.score;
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
                        let score = chains[place(state, start, cut)].score;
                        if score > best.score {
                            best = Chain { score, state: state as u16, start: start as u16 };
                        }
                        passed += 1;
                    }
                    let chain = &mut chains[place(layer * legs.len() + leg, cut, next.far)];
                    if best.score + next.score > chain.score {
                        *chain = Chain { score: best.score + next.score, ..best };
                    }
                }
            }
        }
        let score = |(state, start): (usize, usize)| chains[place(state, start, count)].score;
        let lasts = (0..n_states).flat_map(|state| (0..count).map(move |start| (state, start)));
        let last = lasts.fold((0, 0), |a, b| if score(b) > score(a) { b } else { a });
        let ((mut state, mut start), mut ends) = (last, vec![count]);
        while start > 0 {
            let chain = chains[place(state, start, ends[0])];
            ends.insert(0, start);
            (state, start) = (chain.state.into(), chain.start.into());
        }
        Partition { ends, likelihood: score(last) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Random;

    /// The score of the segments with these ends, if they are allowed.
    fn score(pieces: &[Piece], ends: &[usize], trend: Trend, limits: Limits) -> Option<f64> {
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
        let scores = runs.iter().map(|run| likelihood(sum(run, |it| it.shrunk)) - limits.penalty);
        let least = limits.min_of_class;
        let short = masses.iter().filter(|it| it[0] < least[0] || it[1] < least[1]);
        (shaped && heavy && runs.len() <= limits.max_segments)
            .then(|| scores.sum::<f64>() - limits.exception * short.count() as f64)
    }

    #[test]
    fn matches_brute_force() {
        let mut random = Random::seed_from_u64(0);
        for _ in 0..200 {
            let mut piece =
                |_| Piece { mass: random.random(), shrunk: random.random(), is_one_value: false };
            let pieces: Vec<_> = (0..8).map(&mut piece).collect();
            let limits = Limits {
                max_segments: random.random_range(1..6),
                min_weight: random.random_range(0.0..3.0),
                min_of_class: random.random(),
                exception: random.random_range(0.0..0.3),
                narrowness: 0.0,
                penalty: random.random_range(0.0..0.05),
            };
            let ends =
                |cuts: u32| Vec::from_iter((1..=8).filter(|at| (cuts | 128) >> (at - 1) & 1 == 1));
            for trend in [Trend::Rising, Trend::Falling, Trend::Peak, Trend::Valley, Trend::Free] {
                let scores = (0..128).filter_map(|cuts| score(&pieces, &ends(cuts), trend, limits));
                let found = Segments::new(&pieces, limits).best(trend);
                let checked = score(&pieces, &found.ends, trend, limits).unwrap();
                assert!((checked - found.likelihood).abs() < 1e-9);
                assert!((checked - scores.fold(f64::NEG_INFINITY, f64::max)).abs() < 1e-9);
            }
        }
    }
}
