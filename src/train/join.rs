//! Joins a fork's branches. Each has mended the same faults without knowing of the others, so
//! their plain sum would overshoot. The exact objective says what share of it to keep.

use super::histogram::Histogram;
use super::ledger::{Ledger, MAX_RANGE, extremes};
use crate::kernels::kernel;
use crate::sample::{ByClass, Weights};
use crate::workers::Workers;

/// The shares are whole quarters, so the joined scores are whole numbers of quarter points.
pub(super) const QUARTERS: i32 = 4;
/// The shares that are tried, in quarters. The second set serves if none of the first will do.
const SHARES: [&[i32]; 2] = [&[4, 3, 2], &[1]];

/// A run's scores in quarter points.
pub(super) struct Joined(Ledger);

impl Joined {
    pub fn new(trunk: &Ledger) -> Self {
        Self(trunk.converted(|score| score * QUARTERS))
    }

    /// The scores in whole points, from which the next branches start.
    pub fn rounded(&self) -> Ledger {
        self.0.converted(|score| score >> QUARTERS.ilog2())
    }

    /// Adds the best share of what `branches` have added to `trunk`, and returns it in quarters.
    /// `None` if every share would make the objective worse, or the range too wide.
    pub fn add(
        &mut self,
        trunk: &Ledger,
        branches: &[&Ledger],
        rows: &ByClass,
        weights: &Weights,
        workers: &Workers,
    ) -> Option<i32> {
        let mut shifts = vec![0; trunk.scores.len()];
        add_times(&mut shifts, &trunk.scores, -(branches.len() as i32));
        branches.iter().for_each(|branch| add_times(&mut shifts, &branch.scores, 1));
        let ((least, most), now) = (extremes(&shifts), &self.0);
        let attempt = |&quarters: &i32| {
            let (scores, shifts) = (&now.scores[..], &shifts[..now.scores.len()]);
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
        let (_, quarters, after) = SHARES.into_iter().find_map(|shares| {
            workers.map(shares, attempt).into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0))
        })?;
        let mut scores = std::mem::take(&mut self.0.scores);
        add_times(&mut scores, &shifts, quarters);
        self.0 = self.0.with_scores(scores, after);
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
    use crate::metric::Target;
    use crate::metric::objective::Objective;
    use crate::sample::Random;

    /// Twice the pairs in the right order, plus the ties.
    fn pairs_won(scores: &[i32], [negatives, positives]: &ByClass) -> i32 {
        let won = |&p: &u32, &n: &u32| 1 + (scores[p as usize] - scores[n as usize]).signum();
        positives.iter().map(|p| negatives.iter().map(|n| won(p, n)).sum::<i32>()).sum()
    }

    #[test]
    fn a_join_keeps_the_share_that_wins_the_most_pairs() {
        let mut random = Random::seed_from_u64(0);
        let (rows, weights) = ([(0..16).collect(), (16..32).collect()], Weights::default());
        let objective = Objective { target: Target::Auc, auc_weight: 1.0, prior: [0.5; 2] };
        let ledger = |scores: Vec<i32>| Ledger::new(objective, scores, &rows, &weights);
        let mut outcomes = std::collections::BTreeSet::new();
        for _ in 0..60 {
            let mut trunk = ledger((0..32).map(|_| random.random_range(-9..9)).collect());
            let mut joined = Joined::new(&trunk);
            for _ in 0..5 {
                let mut shaken =
                    || trunk.scores.iter().map(|s| s + random.random_range(-3..=3)).collect();
                let (a, b) = (ledger(shaken()), ledger(shaken()));
                let before = joined.0.scores.clone();
                let with = |quarters: i32| -> Vec<i32> {
                    let sum = |row: usize| a.scores[row] + b.scores[row] - 2 * trunk.scores[row];
                    (0..32).map(|row| before[row] + quarters * sum(row)).collect()
                };
                let won = [0, 1, 2, 3, 4].map(|quarters| pairs_won(&with(quarters), &rows));
                let best = won[2].max(won[3]).max(won[4]);
                let best = if best >= won[0] { best } else { won[0].max(won[1]) };

                let kept = joined.add(&trunk, &[&a, &b], &rows, &weights, &Workers::SERIAL);
                assert_eq!(joined.0.scores, with(kept.unwrap_or(0)));
                assert_eq!(pairs_won(&joined.0.scores, &rows), best);
                outcomes.insert(kept);
                trunk = joined.rounded();
                for kept in [&trunk, &joined.0] {
                    let fresh = ledger(kept.scores.clone());
                    assert_eq!((&kept.histogram, kept.loss()), (&fresh.histogram, fresh.loss()));
                }
            }
        }
        assert_eq!(outcomes.len(), 5, "every share, and a refusal, should have come up");
    }
}
