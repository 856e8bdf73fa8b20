//! The highest recall of a cut-off whose false-positive rate is within a limit.

use super::definition::{Definition, Guide, Scoring};
use super::ranking::{Ranking, Sweep};
use super::spread::{Errors, Ranks};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

/// A rate that equals the limit is within it, however either was rounded.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy)]
pub(crate) struct Recall {
    pub max_fpr: f64,
}

impl Recall {
    #[inline(always)]
    fn allowed(self, total: Mass<f64>) -> f64 {
        // Single precision may sum all the negatives to a little more than their total.
        if self.max_fpr < 1.0 { self.max_fpr * total[0] * (1.0 + ROUNDING) } else { f64::INFINITY }
    }
}

impl Definition for Recall {
    const NAME: &str = "recall_at_fpr";
    const LABEL: &str = "recall at FPR";
    /// As with precision@k, one cut-off soon sits on a chance peak.
    const GUIDE: Option<Guide> = Some(Guide { weight: 0.9, accepts_alone: true });

    #[inline(always)]
    fn sweep<T: Number>(self, total: Mass<f64>, _: f64) -> impl Sweep<T> {
        Caught { allowed: T::of(self.allowed(total)), positives: total[1], caught: T::of(0.0) }
    }

    fn ceiling(self) -> impl Definition {
        self
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        None
    }

    fn focus(self, _: Mass<f64>) -> Option<f64> {
        Some(self.max_fpr)
    }

    /// The lowest cut-off within the limit. If the top tie is already beyond it, no row is taken.
    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        if above[0] <= self.allowed(total) { above[0] + above[1] } else { -above[0] }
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
    fn limits(self, rows: &Scoring, recall: f64, tail: f64) -> Result<(f64, f64)> {
        rows.share_limits(recall, |value| value, |mass| mass[1], tail)
    }

    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        rows.sample.paired_errors([rows.ranks, other], rows.value)
    }
}

struct Caught<T> {
    allowed: T,
    positives: f64,
    caught: T,
}

impl<T: Number> Sweep<T> for Caught<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.caught = self.caught.larger(above[1] * above[0].is_at_most(self.allowed));
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.caught / T::of(self.positives)
    }
}
