//! Which way each category wants to move, judged on rows outside the round's sample.
//!
//! The search then values the resulting order on labels that had no part in it, so a column of
//! many levels gains nothing from chance.

use super::regions::Rows;
use crate::binning::codes::Codes;
use crate::data::ByClass;
use crate::defaults::levels::*;
use crate::random::{Random, thin};

pub(crate) struct Residuals {
    rows: ByClass,
    pulls: [Vec<f32>; 2],
    prior: f32,
}

impl Residuals {
    /// `sampled` are places in the region. `pull(class, row)` is how much the row wants to move
    /// its class's way.
    pub fn new(
        region: Rows,
        sampled: &[Vec<u32>; 2],
        random: &mut Random,
        pull: impl Fn(usize, u32) -> f32,
    ) -> Self {
        let rows = [0, 1].map(|class| {
            let (all, mut places) = (region[class], between(&sampled[class], region[class].len()));
            if places.is_empty() {
                // Nothing is left out, so half of the sample has to serve twice.
                thin(all.len(), all.len().div_ceil(2), random, &mut places);
            }
            places.iter_mut().for_each(|place| *place = all[*place as usize]);
            places
        });
        let pulls = [0, 1].map(|class| {
            let inflation = region[class].len() as f32 / rows[class].len() as f32;
            Vec::from_iter(rows[class].iter().map(|&row| inflation * pull(class, row)))
        });
        let total: f32 = pulls.iter().flatten().sum();
        let prior = PRIOR_ROWS * total / (rows[0].len() + rows[1].len()).max(1) as f32;
        Self { rows, pulls, prior: prior.max(f32::MIN_POSITIVE) }
    }

    /// From −1 to 1 for each bin.
    pub fn effects(&self, codes: &Codes, n_bins: usize) -> Vec<f32> {
        let mut sums = vec![[0.0; 2]; n_bins];
        for class in 0..2 {
            let sums = &mut sums[..];
            codes.visit(&self.rows[class], &self.pulls[class], |pull, bin| {
                sums[bin as usize][class] += pull
            });
        }
        sums.iter().map(|[down, up]| (up - down) / (up + down + self.prior)).collect()
    }
}

/// Up to two places in each gap that the ascending `taken` ones leave in `0..len`.
fn between(taken: &[u32], len: usize) -> Vec<u32> {
    let (mut places, mut count, mut start) = (vec![0; 2 * taken.len() + 2], 0, 0);
    for end in taken.iter().copied().chain([len as u32]) {
        let gap = end.saturating_sub(start);
        (places[count], places[count + 1]) = (start + gap / 4, end.wrapping_sub(1 + gap / 4));
        (count, start) = (count + gap.min(2) as usize, end + 1);
    }
    places.truncate(count);
    places
}
