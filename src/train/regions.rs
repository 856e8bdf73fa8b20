//! The regions that accepted steps have cut out, where later steps may act.

use rand::RngExt;

use crate::binning::codes::Codes;
use crate::knob;
use crate::model::rules::Condition;
use crate::sample::{ByClass, Random};
use crate::search::order::Order;

pub(crate) struct Region {
    pub rows: ByClass,
    pub path: Vec<Condition>,
    /// Whether the monotone constraints let a part of the region fall, and rise.
    pub may_move: [bool; 2],
    pub appeal: f64,
}

impl Region {
    pub fn len(&self) -> usize {
        self.rows[0].len() + self.rows[1].len()
    }

    /// The rows on the low side and on the high side.
    pub fn split(&self, codes: &Codes, order: &Order, threshold: u32) -> [ByClass; 2] {
        let [[low0, high0], [low1, high1]] = self.rows.each_ref().map(|rows| {
            let mut is_high = vec![false; rows.len()];
            codes.gather(rows, &mut is_high, |bin| order.key(bin) > threshold);
            let n_high: usize = is_high.iter().map(|&high| usize::from(high)).sum();
            // Each row is written to both sides and kept by one, which needs no branch.
            let (mut low, mut high) = (vec![0; rows.len() - n_high + 1], vec![0; n_high + 1]);
            let (mut at_low, mut at_high) = (0, 0);
            for (&row, is_high) in rows.iter().zip(is_high) {
                (low[at_low], high[at_high]) = (row, row);
                at_low += usize::from(!is_high);
                at_high += usize::from(is_high);
            }
            low.pop();
            high.pop();
            [low, high]
        });
        [[low0, low1], [high0, high1]]
    }
}

/// All of a run's rows, and its latest regions.
pub(crate) struct Regions {
    pub root: Region,
    latest: std::collections::VecDeque<Region>,
}

impl Regions {
    pub fn new(rows: ByClass) -> Self {
        let root = Region { rows, path: Vec::new(), may_move: [true; 2], appeal: 0.0 };
        Self { root, latest: Default::default() }
    }

    pub fn draw(&self, root_share: f64, random: &mut Random) -> &Region {
        if random.random::<f64>() < root_share {
            return &self.root;
        }
        let mut left =
            random.random::<f64>() * self.latest.iter().map(|region| region.appeal).sum::<f64>();
        let drawn = self.latest.iter().find(|region| {
            left -= region.appeal;
            left < 0.0
        });
        drawn.unwrap_or(&self.root)
    }

    pub fn add(&mut self, mut region: Region) {
        let [negatives, positives] = region.rows.each_ref().map(|rows| rows.len() as f64);
        if region.may_move == [false; 2]
            || negatives.min(positives) < knob!("minclass", 1.0)
            || negatives + positives < knob!("minrows", 10.0)
        {
            return;
        }
        region.appeal = (negatives * positives / (negatives + positives))
            .powf(knob!("appeal", 0.5))
            * knob!("deep", 1.0).powi(region.path.len() as i32);
        if self.latest.len() >= knob!("pool", 32.0) as usize {
            self.latest.pop_front();
        }
        self.latest.push_back(region);
    }
}
