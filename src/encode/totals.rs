//! What the labels say of each level, and how much of that to believe.
//!
//! A level's effect is `excess / (weight + shrinkage)`: its own event rate, shrunk towards the overall one
//! as if it had `shrinkage` more rows of that. The shrinkage is not tuned but measured, for each column,
//! as the one with which earlier batches best predict later ones. Where none helps, there is no effect.

use std::ops::AddAssign;

use super::batches::Batches;
use crate::defaults::levels::{MIN_CHI_SQUARE, SHRINKAGES};

/// The sum of some rows of one level.
#[derive(Clone, Copy, Default)]
pub(crate) struct LevelTotal {
    pub groups: f32,
    pub weight: f32,
    /// The weight of `true` beyond what the overall rate would give.
    pub excess: f32,
}

impl AddAssign for LevelTotal {
    fn add_assign(&mut self, other: Self) {
        self.groups += other.groups;
        self.weight += other.weight;
        self.excess += other.excess;
    }
}

impl LevelTotal {
    /// How far the level's rate is above the overall one, shrunk towards `prior`.
    pub fn effect(self, prior: f32, shrinkage: f32) -> f32 {
        (self.excess + shrinkage * prior) / (self.weight + shrinkage)
    }
}

/// Each level's total in each batch.
pub(crate) struct LevelTotals {
    n_levels: usize,
    by_batch: Vec<LevelTotal>,
}

impl LevelTotals {
    pub fn empty(n_levels: usize, n_batches: usize) -> Self {
        Self { n_levels, by_batch: vec![LevelTotal::default(); n_levels * n_batches] }
    }

    /// From each training row's level.
    pub fn count(batches: &Batches, level_of_row: &[u32], n_levels: usize) -> Self {
        let mut totals = Self::empty(n_levels, batches.folds.count());
        let mut latest_group = vec![u32::MAX; n_levels];
        for it in batches.observations() {
            let level = level_of_row[it.row as usize] as usize;
            let is_new_group = std::mem::replace(&mut latest_group[level], it.group) != it.group;
            let total =
                LevelTotal { groups: is_new_group.into(), weight: it.weight, excess: it.excess };
            totals.add(it.batch.into(), level, total);
        }
        totals
    }

    pub fn add(&mut self, batch: usize, level: usize, total: LevelTotal) {
        self.by_batch[batch * self.n_levels + level] += total;
    }

    pub fn n_levels(&self) -> usize {
        self.n_levels
    }

    pub fn of_batch(&self, batch: usize) -> &[LevelTotal] {
        &self.by_batch[batch * self.n_levels..][..self.n_levels]
    }

    /// Each level's total over the batches that are kept.
    pub fn summed(&self, is_kept: impl Fn(usize) -> bool) -> Vec<LevelTotal> {
        let mut sums = vec![LevelTotal::default(); self.n_levels];
        for (_, batch) in
            self.by_batch.chunks(self.n_levels).enumerate().filter(|(at, _)| is_kept(*at))
        {
            sums.iter_mut().zip(batch).for_each(|(sum, &total)| *sum += total);
        }
        sums
    }

    /// The shrinkage with which the batches before each one predict it best. `None` if even that does not
    /// clearly beat giving every level the `prior`.
    ///
    /// `is_known` says whether a level with some total so far gets an effect. `rate` is the overall one.
    pub fn best_shrinkage(
        &self,
        prior: f32,
        rate: f64,
        is_known: impl Fn(usize, LevelTotal) -> bool,
    ) -> Option<f32> {
        let mut so_far = vec![LevelTotal::default(); self.n_levels];
        // How much each shrinkage lowers the squared error.
        let mut gains = [0.0; SHRINKAGES.len()];
        for batch in self.by_batch.chunks(self.n_levels) {
            for (level, (earlier, &next)) in so_far.iter_mut().zip(batch).enumerate() {
                if next.weight > 0.0 && is_known(level, *earlier) {
                    let surprise = next.excess - prior * next.weight;
                    for (gain, shrinkage) in gains.iter_mut().zip(SHRINKAGES) {
                        let predicted = earlier.effect(prior, shrinkage) - prior;
                        *gain += predicted * (2.0 * surprise - next.weight * predicted);
                    }
                }
                *earlier += next;
            }
        }
        let (gain, shrinkage) =
            gains.into_iter().zip(SHRINKAGES).max_by(|(a, _), (b, _)| a.total_cmp(b))?;
        let chi_square = f64::from(gain) / (rate * (1.0 - rate));
        (chi_square > MIN_CHI_SQUARE).then_some(shrinkage)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::random::Random;

    /// For 300 levels of 48 rows, whose true rates lie evenly within `spread` of one half.
    fn shrinkage(spread: f64) -> Option<f32> {
        let mut random = Random::seed_from_u64(0);
        let mut totals = LevelTotals::empty(300, 24);
        for level in 0..300 {
            let rate = 0.5 + spread * random.random_range(-1.0..1.0);
            for row in 0..48 {
                let excess = f32::from(random.random_bool(rate)) - 0.5;
                totals.add(row % 24, level, LevelTotal { groups: 1.0, weight: 1.0, excess });
            }
        }
        totals.best_shrinkage(0.0, 0.5, |_, _| true)
    }

    /// The best shrinkage is the variance of a label over that of the rates, less 1.
    #[test]
    fn the_measured_shrinkage_is_the_true_one_and_noise_gets_none() {
        assert_eq!(shrinkage(0.5), Some(2.0));
        assert!(shrinkage(0.15).is_some_and(|found| (16.0..=64.0).contains(&found)));
        assert_eq!(shrinkage(0.0), None);
    }
}
