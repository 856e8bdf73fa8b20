//! Precision in the top `k` of weight. A tie across the cut counts by its expected value.

use super::definition::{Definition, Guide, Scoring};
use super::ranking::{Ranking, Sweep};
use super::spread::{Errors, Ranks, largest_mean};
use crate::data::Mass;
use crate::error::{Result, require};
use crate::kernels::lanes::Number;

/// The margin bound shares the margin between the classes, in this many parts.
const MARGIN_PARTS: u32 = 16;

/// The `k` of precision@k: how many of the highest-scoring rows are counted. With weights, every
/// count is a sum of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TopK {
    /// As many rows as there are positives.
    Positives,
    /// This many rows. When fitting, the number refers to rows of the training set.
    Rows(u64),
    /// This share of the rows, in (0, 1].
    Share(f64),
}

impl TopK {
    /// The weight above the cut, where one row of weight 1 counts as `scale`.
    pub(super) fn weight(self, total: Mass<f64>, scale: f64) -> Result<f64> {
        let all = total[0] + total[1];
        match self {
            Self::Positives => Ok(total[1]),
            Self::Rows(rows) => {
                let k = rows as f64 * scale;
                let rule =
                    format!("from 1 to the number (or total weight) of rows, {}", all / scale);
                require("k", rows, rows > 0 && k <= all * (1.0 + 1e-9), &rule)?;
                Ok(k.min(all))
            }
            Self::Share(share) => {
                require("k", share, (1e-12..=1.0).contains(&share), "a share in (0, 1]")?;
                Ok(share * all)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Precision {
    pub share: f64,
}

impl Definition for Precision {
    const NAME: &str = "precision_at_k";
    const LABEL: &str = "precision@k";
    /// A booster's precision soon sits on a chance peak, from which it would refuse most good splits.
    const GUIDE: Option<Guide> = Some(Guide { weight: 0.9, accepts_alone: true });

    #[inline(always)]
    fn sweep<T: Number>(self, _: Mass<f64>, whole: f64) -> impl Sweep<T> {
        Taken { k: T::of(self.share * whole), before: [T::of(0.0); 2], taken: T::of(0.0) }
    }

    fn ceiling(self) -> impl Definition {
        self
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        Some(self.share)
    }

    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        -(above[0] + above[1] - self.share * (total[0] + total[1])).abs()
    }

    fn margin_value(self, _: &Ranking, value: f64) -> f64 {
        value
    }

    /// As if half of the top were false alarms.
    fn focus(self, prior: Mass<f64>) -> Option<f64> {
        Some(self.share / prior[0] / 2.0)
    }

    fn margin_penalties(
        self,
        rows: [f64; 2],
        capacity: [f64; 2],
        surprise: f64,
    ) -> Option<(f64, f64)> {
        let all = rows[0] + rows[1];
        let worse_class = |parts| {
            let part = f64::from(parts) / f64::from(MARGIN_PARTS);
            (capacity[0] / part).max(capacity[1] / (1.0 - part))
        };
        let slope = (1..MARGIN_PARTS).map(worse_class).fold(f64::INFINITY, f64::min);
        let surprise = surprise + f64::from(2 * (MARGIN_PARTS - 1)).ln();
        Some((slope / (self.share * all), 3.0 * (surprise / (2.0 * all)).sqrt() / self.share))
    }

    /// The population's top holds either fewer negatives than the rows' top could, or more positives.
    fn held_out_bound(self, ranking: &Ranking, _: f64, delta: f64) -> Option<(f64, f64)> {
        let (k, rows) = (self.share, ranking.total[0] + ranking.total[1]);
        let precision = ranking.sweep(self.sweep(ranking.total, rows));
        let most_negatives = largest_mean(k * (1.0 - precision), rows, delta / 2.0);
        let least_positives = 1.0 - largest_mean(1.0 - k * precision, rows, delta / 2.0);
        Some((1.0 - precision, most_negatives.max(k - least_positives) / k))
    }

    /// Those of a share of the top rows.
    fn limits(self, rows: &Scoring, precision: f64, tail: f64) -> Result<(f64, f64)> {
        rows.share_limits(precision, |value| value, |mass| self.share * (mass[0] + mass[1]), tail)
    }

    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        rows.sample.paired_errors([rows.ranks, other], rows.value)
    }
}

struct Taken<T> {
    k: T,
    /// All the weight passed so far, and the positive weight.
    before: [T; 2],
    taken: T,
}

impl<T: Number> Sweep<T> for Taken<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        let (all, positive) = (above[0] + above[1], above[1]);
        let share = ((self.k - self.before[0]) / (all - self.before[0])).as_share();
        self.taken = self.taken + (positive - self.before[1]) * share;
        self.before = [all, positive];
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.taken / self.k
    }
}
