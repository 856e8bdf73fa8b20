//! The rows that one tree looks at. Those that the scores get wrong are drawn more, and weigh less.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Inputs;
use super::bag::Bag;
use super::gains::Sums;
use super::slopes::Slopes;
use crate::defaults::is_on;
use crate::defaults::sample::{EVEN, MOST_CHANCE};
use crate::random::{Random, thin};

/// The negatives come first. Within a class the rows ascend.
#[derive(Default)]
pub(super) struct Sample {
    pub rows: Vec<u32>,
    pub n_negatives: usize,
    /// Each row's level of score, and the share of the population that it stands for.
    pub cells: Vec<(u32, f32)>,
    /// Each row's slope and curvature, for all that it stands for.
    pub slopes: Vec<Sums>,
    /// The rows that are looked at, where that is not all.
    screened: Vec<u32>,
}

impl Sample {
    pub fn draw(&mut self, inputs: &Inputs, bag: &Bag, slopes: &Slopes, random: &mut Random) {
        let Self { rows: drawn, cells, slopes: of_rows, screened, .. } = self;
        let (share, wanted) = (inputs.config.tuning.subsample, inputs.style.rows as f64 / 2.0);
        let even = if is_on("sampling") { EVEN } else { 1.0 };
        drawn.clear();
        for (class, all) in bag.stretches.choose(random).unwrap_or(&bag.rows).iter().enumerate() {
            // Few rows miss the margin on a clean table, so more must be looked at to find them.
            let enough =
                share.map_or((MOST_CHANCE * wanted / slopes.mean) as usize, |_| usize::MAX);
            let mut rows = &all[..];
            if enough < all.len() / 2 {
                thin(all.len(), enough, random, screened);
                screened.iter_mut().for_each(|place| *place = all[*place as usize]);
                rows = screened;
            }
            let (count, looked_at) =
                (rows.len() as f64, rows.len() as f64 / bag.rows[class].len() as f64);
            let (mut limits, mut factors) = ([0; 256], [0.0; 256]);
            for (level, miss) in slopes.misses[class].iter().enumerate() {
                let interest = even + (1.0 - even) * f64::from(*miss) / slopes.mean.max(1e-30);
                let chance = (wanted * interest / count).min(MOST_CHANCE / looked_at).min(1.0);
                let chance = share.map_or(chance, |share| share.max(1.0 / count));
                (limits[level], factors[level]) =
                    ((chance * f64::from(u32::MAX)) as u32, (chance * looked_at).recip() as f32);
            }

            // Points on a random line, modulo 1. Every row is written, and kept by moving on.
            let ([mut point, stride], first) = (random.random::<[u32; 2]>(), drawn.len());
            drawn.resize(first + rows.len(), 0);
            let (places, levels, mut end) = (&mut drawn[first..], &slopes.levels[..], 0);
            for &row in rows {
                point = point.wrapping_add(stride);
                places[end] = row;
                end += usize::from(point <= limits[usize::from(levels[row as usize])]);
            }
            drawn.truncate(first + end);

            let (of_level, per_weight) = (&slopes.of_level[class], slopes.per_weight[class]);
            cells.resize(first + end, (0, 0.0));
            of_rows.resize(first + end, [0.0; 2]);
            let outputs = cells[first..].iter_mut().zip(&mut of_rows[first..]);
            for (&row, (cell, sums)) in drawn[first..].iter().zip(outputs) {
                let level = usize::from(levels[row as usize]);
                let weight = bag.weights.of(row) as f32 * factors[level];
                *cell = (level as u32, weight * per_weight);
                *sums = of_level[level].map(|it| it * weight);
            }
            self.n_negatives = first;
        }
    }

    /// Each class's rows, with the place of its first.
    pub fn classes(&self) -> [(usize, &[u32]); 2] {
        let (negatives, positives) = self.rows.split_at(self.n_negatives);
        [(0, negatives), (self.n_negatives, positives)]
    }
}
