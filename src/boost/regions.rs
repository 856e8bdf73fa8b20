//! The regions that accepted steps have cut out, where later steps may act.

use std::collections::VecDeque;

use rand::RngExt;

use super::path::Path;
use crate::defaults::regions::{HELD_PER_ROW, MAX_HELD, SETTLED_ROUND};
use crate::kernels::partition::{SPARE, partition};
use crate::params::Plan;
use crate::random::Random;
use crate::search::Found;

/// Ascending rows of the negatives, and of the positives.
pub(crate) type Rows<'a> = [&'a [u32]; 2];

pub(crate) struct Region {
    /// Both classes, in one allocation.
    rows: Box<[u32]>,
    n_negatives: usize,
    pub place: Place,
}

/// What a region is, apart from its rows.
pub(crate) struct Place {
    pub path: Path,
    pub depth: usize,
    /// Whether the monotone constraints let a part of the region fall, and rise.
    pub may_move: [bool; 2],
}

impl Place {
    pub fn root() -> Self {
        Self { path: Path::default(), depth: 0, may_move: [true; 2] }
    }

    /// One side of a split.
    pub fn side(&self, &Found { candidate, threshold, .. }: &Found, high: bool) -> Self {
        let condition = candidate.order.condition(candidate.feature, threshold, high);
        let mut may_move = self.may_move;
        if let Some(rising) = candidate.rising.filter(|_| candidate.order.cuts_the_order(threshold))
        {
            // Under a rising constraint the high side can only rise, and the low side only fall.
            may_move[usize::from(rising != high)] = false;
        }
        Self { path: self.path.and(condition), depth: self.depth + 1, may_move }
    }
}

impl Region {
    pub fn new(rows: Rows, place: Place) -> Self {
        Self { rows: rows.concat().into(), n_negatives: rows[0].len(), place }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn rows(&self) -> Rows<'_> {
        self.rows.split_at(self.n_negatives).into()
    }

    /// The rows on the low side and on the high side, which are written into `space`.
    pub fn split<'a>(&self, found: &Found, space: &'a mut Vec<u32>) -> [Rows<'a>; 2] {
        let room = self.len() + SPARE;
        space.resize(space.len().max(3 * room), 0);
        let (keys, rest) = space.split_at_mut(room);
        let (low, high) = rest.split_at_mut(room);
        let [mut n_low, mut n_high] = [0; 2];
        let [(low0, high0), _] = self.rows().map(|rows| {
            let keys = &mut keys[..rows.len()];
            found.candidate.read_keys(rows, keys);
            let count =
                partition(rows, keys, found.threshold, [&mut low[n_low..], &mut high[n_high..]]);
            (n_low, n_high) = (n_low + count, n_high + rows.len() - count);
            (n_low, n_high)
        });
        [low[..n_low].split_at(low0).into(), high[..n_high].split_at(high0).into()]
    }
}

/// The latest regions of a run, or of one of its branches.
pub(crate) struct Regions {
    /// The most rows that they may hold in all.
    room: usize,
    max_depth: usize,
    min_rows: usize,
    latest: VecDeque<Region>,
    /// For each, the sum of the chances of all the regions added up to it.
    sums: VecDeque<f64>,
    /// That sum, for the last region that was dropped.
    dropped: f64,
    rows_held: usize,
}

impl Regions {
    /// For a run of `n_rows`.
    pub fn new(n_rows: usize, &Plan { max_depth, min_region_rows: min_rows, .. }: &Plan) -> Self {
        let room = (HELD_PER_ROW.1 * n_rows).min(MAX_HELD).max(HELD_PER_ROW.0 * n_rows);
        let (latest, sums) = Default::default();
        Self { room, max_depth, min_rows, latest, sums, dropped: 0.0, rows_held: 0 }
    }

    /// One of these regions or of the `inherited` ones, or `None` for all the run's rows. The first
    /// rounds mostly take all the rows, so that main effects come before interactions.
    pub fn draw<'a>(
        &'a self,
        inherited: Option<&'a Self>,
        round: usize,
        opening: f64,
        random: &mut Random,
    ) -> Option<&'a Region> {
        let root_share = opening / (opening + round.min(SETTLED_ROUND) as f64);
        let (own, others) = (self.chances(), inherited.map_or(0.0, Self::chances));
        if own + others == 0.0 || random.random::<f64>() < root_share {
            return None;
        }
        let point = random.random::<f64>() * (own + others);
        if point < own { self.at(point) } else { inherited?.at(point - own) }
    }

    fn chances(&self) -> f64 {
        self.sums.back().map_or(0.0, |sum| sum - self.dropped)
    }

    fn at(&self, point: f64) -> Option<&Region> {
        self.latest.get(self.sums.partition_point(|&sum| sum < self.dropped + point))
    }

    /// Keeps a region in which there is something left to rank. Large, mixed ones are drawn more.
    pub fn add(&mut self, rows: Rows, place: Place, appeal: f64) {
        let [negatives, positives] = rows.map(|rows| rows.len() as f64);
        let small = negatives * positives == 0.0 || negatives + positives < self.min_rows as f64;
        if small || place.may_move == [false; 2] || place.depth >= self.max_depth {
            return;
        }
        let chance = appeal * (negatives * positives / (negatives + positives)).sqrt().sqrt();
        self.keep(Region::new(rows, place), chance);
    }

    /// Takes over a branch's regions.
    pub fn absorb(&mut self, branch: Self) {
        let mut before = branch.dropped;
        for (sum, region) in branch.sums.into_iter().zip(branch.latest) {
            self.keep(region, sum - before);
            before = sum;
        }
    }

    fn keep(&mut self, region: Region, chance: f64) {
        self.rows_held += region.len();
        self.latest.push_back(region);
        self.sums.push_back(self.sums.back().unwrap_or(&self.dropped) + chance);
        while self.rows_held > self.room
            && let Some((sum, oldest)) = self.sums.pop_front().zip(self.latest.pop_front())
        {
            self.dropped = sum;
            self.rows_held -= oldest.len();
        }
    }
}
