//! The regions that accepted steps have cut out, where later steps may act.

use std::collections::VecDeque;

use rand::RngExt;

use crate::kernels::partition::partition;
use crate::model::rules::Condition;
use crate::sample::{ByClass, Random};
use crate::search::Candidate;

/// From this round, the share of the rounds that take all of a run's rows stops falling.
const SETTLED_ROUND: usize = 240;
/// A smaller region is not searched again.
const MIN_ROWS: usize = 12;
/// The regions kept hold this many rows in all, within these multiples of the run's own.
const MAX_HELD: usize = 2_000_000;
const HELD_PER_ROW: (usize, usize) = (2, 48);

pub(crate) struct Region {
    pub rows: ByClass,
    pub path: Vec<Condition>,
    /// Whether the monotone constraints let a part of the region fall, and rise.
    pub may_move: [bool; 2],
}

impl Region {
    pub fn len(&self) -> usize {
        self.rows[0].len() + self.rows[1].len()
    }

    /// The rows on the low side and on the high side.
    pub fn split(&self, candidate: &Candidate, threshold: u32) -> [ByClass; 2] {
        let mut keys = Vec::new();
        let [[low0, high0], [low1, high1]] = self.rows.each_ref().map(|rows| {
            candidate.read_keys(rows, &mut keys);
            partition(rows, &keys, threshold)
        });
        [[low0, low1], [high0, high1]]
    }

    /// The region made of `rows`, one side of a split of this one.
    pub fn part(&self, rows: ByClass, candidate: &Candidate, threshold: u32, high: bool) -> Self {
        let condition = candidate.order.condition(candidate.feature, threshold, high);
        let mut may_move = self.may_move;
        if let Some(rising) = candidate.rising.filter(|_| candidate.order.cuts_the_order(threshold))
        {
            // Under a rising constraint the high side can only rise, and the low side only fall.
            may_move[usize::from(rising != high)] = false;
        }
        Self { rows, path: self.path.iter().cloned().chain([condition]).collect(), may_move }
    }
}

/// All of a run's rows, and its latest regions.
pub(crate) struct Regions {
    root: Region,
    max_depth: usize,
    /// Each with the sum of the chances of all the regions added up to it.
    latest: VecDeque<(f64, Region)>,
    /// That sum, for the last region that was dropped.
    dropped: f64,
    rows_held: usize,
}

impl Regions {
    pub fn new(rows: ByClass, max_depth: usize) -> Self {
        let root = Region { rows, path: Vec::new(), may_move: [true; 2] };
        Self { root, max_depth, latest: VecDeque::new(), dropped: 0.0, rows_held: 0 }
    }

    /// The first rounds mostly take all the rows, so that main effects come before interactions.
    pub fn draw(&self, round: usize, opening: f64, random: &mut Random) -> &Region {
        let root_share = opening / (opening + round.min(SETTLED_ROUND) as f64);
        match self.latest.back() {
            Some((total, _)) if random.random::<f64>() >= root_share => {
                let point = self.dropped + random.random::<f64>() * (total - self.dropped);
                let at = self.latest.partition_point(|(sum, _)| *sum < point);
                &self.latest[at.min(self.latest.len() - 1)].1
            }
            _ => &self.root,
        }
    }

    /// Keeps a region in which there is something left to rank. Large, mixed ones are drawn more.
    pub fn add(&mut self, region: Region, appeal: f64) {
        let [negatives, positives] = region.rows.each_ref().map(|rows| rows.len() as f64);
        let small = negatives == 0.0 || positives == 0.0 || region.len() < MIN_ROWS;
        if small || region.may_move == [false; 2] || region.path.len() >= self.max_depth {
            return;
        }
        let chance = appeal * (negatives * positives / (negatives + positives)).sqrt().sqrt();
        let before = self.latest.back().map_or(self.dropped, |(sum, _)| *sum);
        self.rows_held += region.len();
        self.latest.push_back((before + chance, region));
        let room =
            (HELD_PER_ROW.1 * self.root.len()).min(MAX_HELD).max(HELD_PER_ROW.0 * self.root.len());
        while self.rows_held > room
            && let Some((sum, oldest)) = self.latest.pop_front()
        {
            self.dropped = sum;
            self.rows_held -= oldest.len();
        }
    }
}
