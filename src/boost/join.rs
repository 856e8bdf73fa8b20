//! Joins a fork's branches. Each has mended the same faults without knowing of the others, so
//! their plain sum would overshoot. The exact objective says what share of it to keep.

use super::histogram::Histogram;
use super::regions::Rows;
use super::scores::{MAX_RANGE, Scores, extremes};
use crate::data::Weights;
use crate::defaults::forks::SHARES;
use crate::kernels::kernel;
use crate::workers::Workers;

/// The shares are whole quarters, so the joined scores are whole numbers of quarter points.
pub(super) const QUARTERS: i32 = 4;

/// A run's scores in quarter points.
pub(super) struct Joined(Scores);

impl Joined {
    pub fn new(trunk: &Scores) -> Self {
        Self(trunk.converted(|score| score * QUARTERS))
    }

    /// The scores in whole points, from which the next branches start.
    pub fn rounded(&self) -> Scores {
        self.0.converted(|score| score >> QUARTERS.ilog2())
    }

    /// Adds the best share of what `branches` have added to `trunk`, and returns it in quarters.
    /// `None` if every share would make the objective worse, or the range too wide.
    pub fn add(
        &mut self,
        trunk: &Scores,
        branches: &[&Scores],
        rows: Rows,
        weights: &Weights,
        workers: &Workers,
    ) -> Option<i32> {
        let mut shifts = vec![0; trunk.points.len()];
        add_times(&mut shifts, &trunk.points, -(branches.len() as i32));
        branches.iter().for_each(|branch| add_times(&mut shifts, &branch.points, 1));
        let ((least, most), now) = (extremes(&shifts), &self.0);
        let attempt = |&quarters: &i32| {
            let (scores, shifts) = (&now.points[..], &shifts[..now.points.len()]);
            let mut after = Histogram::default();
            after.clear(
                now.histogram.top + quarters * most,
                now.histogram.bottom() + quarters * least,
            );
            after.tally(rows, weights, |row| scores[row] + quarters * shifts[row]);
            after.trim();
            let fits = after.range() < MAX_RANGE * QUARTERS as usize;
            Some((now.judge(&after).filter(|_| fits)?, quarters, after))
        };
        let allowed = workers.map(&SHARES, attempt).into_iter().flatten();
        let (_, quarters, after) = allowed.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut scores = std::mem::take(&mut self.0.points);
        add_times(&mut scores, &shifts, quarters);
        self.0 = self.0.with_points(scores, after);
        Some(quarters)
    }
}

kernel! {
    fn add_times(sums: &mut [i32], values: &[i32], times: i32) {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::metric::Objective;
    use crate::metric::Target;
    use crate::random::Random;

    /// Twice the pairs in the right order, plus the ties.
    fn pairs_won(scores: &[i32], [negatives, positives]: Rows) -> i32 {
        let won = |&p: &u32, &n: &u32| 1 + (scores[p as usize] - scores[n as usize]).signum();
        positives.iter().map(|p| negatives.iter().map(|n| won(p, n)).sum::<i32>()).sum()
    }

    #[test]
    fn a_join_keeps_the_share_that_wins_the_most_pairs() {
        let mut random = Random::seed_from_u64(0);
        let (all, weights) = (Vec::from_iter(0..32), Weights::default());
        let rows: Rows = all.split_at(16).into();
        let objective =
            Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };
        let scores_of = |scores: Vec<i32>| Scores::new(objective, scores, rows, &weights);
        let mut outcomes = std::collections::BTreeSet::new();
        for _ in 0..60 {
            let mut trunk = scores_of((0..32).map(|_| random.random_range(-9..9)).collect());
            let mut joined = Joined::new(&trunk);
            for _ in 0..5 {
                let mut shaken =
                    || trunk.points.iter().map(|s| s + random.random_range(-3..=3)).collect();
                let (a, b) = (scores_of(shaken()), scores_of(shaken()));
                let before = joined.0.points.clone();
                let with = |quarters: i32| -> Vec<i32> {
                    let sum = |row: usize| a.points[row] + b.points[row] - 2 * trunk.points[row];
                    (0..32).map(|row| before[row] + quarters * sum(row)).collect()
                };
                let won = [0, 1, 2, 3, 4].map(|quarters| pairs_won(&with(quarters), rows));
                let best = won[0].max(won[2]).max(won[3]).max(won[4]);

                let kept = joined.add(&trunk, &[&a, &b], rows, &weights, &Workers::SERIAL);
                assert_eq!(joined.0.points, with(kept.unwrap_or(0)));
                assert_eq!(pairs_won(&joined.0.points, rows), best);
                outcomes.insert(kept);
                trunk = joined.rounded();
                for kept in [&trunk, &joined.0] {
                    let fresh = scores_of(kept.points.clone());
                    assert_eq!((&kept.histogram, kept.loss()), (&fresh.histogram, fresh.loss()));
                }
            }
        }
        assert_eq!(outcomes.len(), 4, "every share, and a refusal, should have come up");
    }
}
