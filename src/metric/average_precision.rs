//! The mean, over the positives, of the precision down to each one's score, ties included.

use super::definition::{Definition, Guide, Scoring};
use super::ranking::{Ranking, Sweep};
use super::spread::{Errors, Ranks};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

/// With `BEST`, each positive is credited with the best precision at or below its score.
#[derive(Clone, Copy)]
pub(crate) struct AveragePrecision<const BEST: bool>;

impl<const BEST: bool> Definition for AveragePrecision<BEST> {
    const NAME: &str = "average_precision";
    const LABEL: &str = "average precision";
    /// The first few rows decide much of it, and a booster would fit their noise.
    const GUIDE: Option<Guide> = Some(Guide { weight: 0.9, accepts_alone: true });

    #[inline(always)]
    fn sweep<T: Number>(self, total: Mass<f64>, _: f64) -> impl Sweep<T> {
        Precisions::<T, BEST> {
            positives: total[1],
            passed: T::of(0.0),
            sum: T::of(0.0),
            groups: Vec::new(),
        }
    }

    /// Raising a positive out of a tie with others can lower the plain metric.
    fn ceiling(self) -> impl Definition {
        AveragePrecision::<true>
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        None
    }

    /// Precision falls to a half about where the false alarms number as many as the positives.
    fn focus(self, prior: Mass<f64>) -> Option<f64> {
        Some(prior[1] / prior[0] / 2.0)
    }

    /// Half of F1.
    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        above[1] / (above[0] + above[1] + total[1])
    }

    fn margin_value(self, _: &Ranking, value: f64) -> f64 {
        value
    }

    fn margin_penalties(self, _: [f64; 2], _: [f64; 2], _: f64) -> Option<(f64, f64)> {
        None
    }

    fn held_out_bound(self, _: &Ranking, _: f64, _: f64) -> Option<(f64, f64)> {
        None
    }

    /// Those of a share of the positives.
    fn limits(self, rows: &Scoring, estimate: f64, tail: f64) -> Result<(f64, f64)> {
        rows.share_limits(estimate, |value| value, |mass| mass[1], tail)
    }

    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        rows.sample.paired_errors([rows.ranks, other], rows.value)
    }
}

#[inline(always)]
fn precision<T: Number>(above: Mass<T>) -> T {
    (above[1] / (above[0] + above[1])).as_share()
}

struct Precisions<T, const BEST: bool> {
    positives: f64,
    passed: T,
    sum: T,
    /// Only with `BEST`, which is summed from the bottom up.
    groups: Vec<Mass<T>>,
}

impl<T: Number, const BEST: bool> Sweep<T> for Precisions<T, BEST> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        if BEST {
            return self.groups.push(above);
        }
        self.sum = self.sum + (above[1] - self.passed) * precision(above);
        self.passed = above[1];
    }

    #[inline(always)]
    fn value(&self) -> T {
        let (mut best, mut sum) = (T::of(0.0), self.sum);
        if BEST {
            // Each rise of the best precision counts for all the positives above.
            for &above in self.groups.iter().rev() {
                let next = best.larger(precision(above));
                (best, sum) = (next, sum + (next - best) * above[1]);
            }
        }
        sum / T::of(self.positives)
    }
}
