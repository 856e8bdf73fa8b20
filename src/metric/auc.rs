//! The area under the ROC curve, with half credit for a tie.

use super::definition::{Definition, Guide, Scoring, lead, two_sample_penalties};
use super::ranking::{Ranking, Sweep};
use super::spread::{Errors, NO_VARIANCE, Ranks, Sample, largest_mean, share_limits};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

#[derive(Clone, Copy)]
pub(crate) struct Auc;

impl Definition for Auc {
    const NAME: &str = "auc";
    const LABEL: &str = "AUC";
    const GUIDE: Option<Guide> = None;

    #[inline(always)]
    fn sweep<T: Number>(self, total: Mass<f64>, _: f64) -> impl Sweep<T> {
        Pairs { pairs: total[0] * total[1], before: [T::of(0.0); 2], twice_won: T::of(0.0) }
    }

    fn ceiling(self) -> impl Definition {
        self
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        None
    }

    /// AUC has no cut-off of its own, and takes the KS point.
    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        lead(above, total)
    }

    /// A tied pair is lost, not shared.
    fn margin_value(self, ranking: &Ranking, _: f64) -> f64 {
        let (mut won, mut before) = (0.0, [0.0; 2]);
        ranking.for_each_group(|_, above| {
            won += (above[0] - before[0]) * before[1];
            before = above;
        });
        (won / (ranking.total[0] * ranking.total[1])).min(1.0)
    }

    fn focus(self, _: Mass<f64>) -> Option<f64> {
        None
    }

    fn margin_penalties(
        self,
        rows: [f64; 2],
        capacity: [f64; 2],
        surprise: f64,
    ) -> Option<(f64, f64)> {
        Some(two_sample_penalties(rows, capacity, surprise))
    }

    /// The pairs are worth as many independent trials as the rarer class has rows.
    fn held_out_bound(self, ranking: &Ranking, _: f64, delta: f64) -> Option<(f64, f64)> {
        let loss = 1.0 - ranking.sweep(self.sweep(ranking.total, 1.0));
        Some((loss, largest_mean(loss, ranking.total[0].min(ranking.total[1]), delta)))
    }

    /// Those of a share, for the number of trials that matches DeLong's variance.
    fn limits(
        self,
        Scoring { sample, ranks, .. }: &Scoring,
        auc: f64,
        tail: f64,
    ) -> Result<(f64, f64)> {
        let variance = sample.variance_of_means(placements(sample, ranks));
        if variance <= NO_VARIANCE {
            // AUC never varies more than a share of as many trials as the rarer class has rows.
            let [negatives, positives] = sample.effective();
            return Ok(share_limits(auc, negatives.min(positives), tail));
        }
        // A sample that does well by chance understates its own variance, so Hanley and McNeil's model is a floor.
        let [negatives, positives] = sample.rows;
        let overlap = (1.0 - auc) / (2.0 - auc) + auc / (1.0 + auc);
        let modelled =
            negatives * positives / (1.0 + (negatives.midpoint(positives) - 1.0) * overlap);
        Ok(share_limits(auc, modelled.min(auc * (1.0 - auc) / variance), tail))
    }

    /// DeLong's.
    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        let [first, second] = [rows.ranks, other].map(|ranks| placements(rows.sample, ranks));
        let variance = rows.sample.variance_of_means(|row| first(row) - second(row));
        Ok(Errors { bias: 0.0, variance })
    }
}

/// Tells the share of a row's pairs that are in the right order.
fn placements(sample: &Sample, ranks: &Ranks) -> impl Fn(usize) -> f64 {
    let above = sample.above(ranks).0;
    move |row| {
        let (rank, other) = (ranks.of(row), 1 - sample.class(row));
        let higher = above[rank][other].midpoint(above[rank + 1][other]) / sample.total[other];
        if other == 1 { higher } else { 1.0 - higher }
    }
}

struct Pairs<T> {
    pairs: f64,
    before: Mass<T>,
    twice_won: T,
}

impl<T: Number> Sweep<T> for Pairs<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.twice_won = self.twice_won + (above[0] - self.before[0]) * (above[1] + self.before[1]);
        self.before = above;
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.twice_won / T::of(2.0 * self.pairs)
    }
}
