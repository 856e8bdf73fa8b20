//! Which way each category wants to move, judged on rows outside the round's sample.
//!
//! The search then values the resulting order on labels that had no part in it, so a column of
//! many levels gains nothing from chance.

use crate::binning::codes::Codes;
use crate::data::ByClass;
use crate::defaults::levels::*;
use crate::random::{Random, thin};
use crate::search::lattice::Lattice;

pub(crate) struct Residuals {
    rows: ByClass,
    pulls: [Vec<f32>; 2],
    prior: f32,
}

impl Residuals {
    /// `pull(class, row)` is how much the row wants to move its class's way.
    pub fn new(
        region: &ByClass,
        lattice: &Lattice,
        random: &mut Random,
        pull: impl Fn(usize, u32) -> f32,
    ) -> Self {
        let rows = [0, 1].map(|class| {
            let (all, sampled, mut rows) = (&region[class], &lattice.rows[class], Vec::new());
            if sampled.len() == all.len() {
                // Nothing is left out, so half of the sample has to serve twice.
                thin(all, all.len().div_ceil(2), random, &mut rows);
            } else {
                thin(all, (ROWS_PER_SAMPLED + 1) * sampled.len(), random, &mut rows);
                remove(&mut rows, sampled);
            }
            rows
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

/// Takes the `taken` rows out of `rows`. Neither list descends.
fn remove(rows: &mut Vec<u32>, taken: &[u32]) {
    let (mut at, mut next, mut kept) = (0, 0, 0);
    while at < rows.len() {
        let (row, other) = (rows[at], taken.get(next).copied().unwrap_or(u32::MAX));
        rows[kept] = row;
        kept += usize::from(row < other);
        at += usize::from(row <= other);
        next += usize::from(row > other);
    }
    rows.truncate(kept);
}
