//! The regions that accepted steps have cut out, where later steps may act.

use std::collections::VecDeque;

use rand::RngExt;

use crate::knob;
use crate::model::rules::Condition;
use crate::sample::{ByClass, Random};
use crate::search::Candidate;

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
        let Candidate { codes, order, .. } = candidate;
        let [[low0, high0], [low1, high1]] = self.rows.each_ref().map(|rows| {
            let (mut low, mut high) = (vec![0; rows.len()], vec![0; rows.len()]);
            let (mut n_low, mut n_high) = (0, 0);
            // Each row is written to both sides and kept by one, which needs no branch.
            let (lows, highs) = (&mut low[..], &mut high[..]);
            let mut place = |row: u32, key: u32| {
                (lows[n_low], highs[n_high]) = (row, row);
                let is_high = (threshold.wrapping_sub(key) >> 31) as usize;
                (n_low, n_high) = (n_low + 1 - is_high, n_high + is_high);
            };
            match order.keys() {
                None => codes.visit(rows, rows, |&row, bin| place(row, bin)),
                Some(keys) => codes.visit(rows, rows, |&row, bin| place(row, keys[bin as usize])),
            }
            low.truncate(n_low);
            high.truncate(n_high);
            [low, high]
        });
        [[low0, low1], [high0, high1]]
    }

    /// The region made of `rows`, one side of a split of this one.
    pub fn part(
        &self,
        mut rows: ByClass,
        candidate: &Candidate,
        threshold: u32,
        high: bool,
    ) -> Self {
        rows.iter_mut().for_each(Vec::shrink_to_fit);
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
    pub fn draw(&self, round: usize, random: &mut Random) -> &Region {
        let warm = knob!("warm", 20.0);
        let root_share = knob!("root", 0.1).max(warm / (warm + round as f64));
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
    pub fn add(&mut self, region: Region) {
        let [negatives, positives] = region.rows.each_ref().map(|rows| rows.len() as f64);
        let small = negatives.min(positives) < knob!("minclass", 1.0)
            || negatives + positives < knob!("minrows", 12.0);
        if small || region.may_move == [false; 2] || region.path.len() >= self.max_depth {
            return;
        }
        let chance = (negatives * positives / (negatives + positives)).powf(knob!("appeal", 0.5))
            * knob!("deep", 1.0).powi(region.path.len() as i32);
        let before = self.latest.back().map_or(self.dropped, |(sum, _)| *sum);
        self.rows_held += region.len();
        self.latest.push_back((before + chance, region));
        while self.rows_held
            > (knob!("pool", 48.0) as usize * self.root.len())
                .min(knob!("poolmax", 2e6) as usize)
                .max(4 * self.root.len())
            && let Some((sum, oldest)) = self.latest.pop_front()
        {
            self.dropped = sum;
            self.rows_held -= oldest.len();
        }
    }
}
