//! Joins a fork's branches. Each has mended the same faults without knowing of the others, so
//! their plain sum would overshoot. The exact objective says what share of it to keep.

use super::ground::Ground;
use super::histogram::Histogram;
use super::ledger::{Ledger, MAX_RANGE, extremes};
use crate::kernels::kernel;
use crate::workers::Workers;

/// The shares are whole quarters, so the joined scores are whole numbers of quarter points.
pub(super) const QUARTERS: i32 = 4;
/// The shares that are tried, in quarters. The second set serves if none of the first will do.
const SHARES: [&[i32]; 2] = [&[4, 3, 2], &[1]];

/// A run's scores in quarter points.
pub(super) struct Joined(pub Ledger);

impl Joined {
    pub fn new(trunk: &Ledger) -> Self {
        Self(trunk.converted(|score| score * QUARTERS))
    }

    /// The scores in whole points, from which the next branches start.
    pub fn rounded(&self) -> Ledger {
        self.0.converted(|score| score >> QUARTERS.ilog2())
    }

    /// Adds the best share of what `branches` have added to `trunk`, and returns it in quarters.
    /// `None` if every share would make the objective worse.
    pub fn add(
        &mut self,
        trunk: &Ledger,
        branches: &[&Ledger],
        ground: &Ground,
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
            after.tally(&ground.root.rows, &ground.weights, |row| {
                scores[row] + quarters * shifts[row]
            });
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
