//! The area under the ROC curve up to a false-positive rate, on McClish's scale: 0.5 for chance
//! and 1 for a perfect score.

use super::definition::{Definition, Guide, Scoring};
use super::ranking::{Ranking, Sweep};
use super::recall::Recall;
use super::spread::{Errors, Ranks};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

#[derive(Clone, Copy)]
pub(crate) struct PartialAuc {
    pub max_fpr: f64,
}

impl PartialAuc {
    /// The offset and the slope that turn the mean recall up to `max_fpr` into the metric.
    fn scale(self) -> (f64, f64) {
        let chance = self.max_fpr / 2.0;
        let slope = 0.5 / (1.0 - chance);
        (0.5 - slope * chance, slope)
    }
}

impl Definition for PartialAuc {
    const NAME: &str = "partial_auc";
    const LABEL: &str = "partial AUC";
    const GUIDE: Option<Guide> = Some(Guide { weight: 0.9, accepts_alone: true });

    #[inline(always)]
    fn sweep<T: Number>(self, total: Mass<f64>, _: f64) -> impl Sweep<T> {
        let (allowed, (offset, slope)) = (self.max_fpr * total[0], self.scale());
        Area {
            allowed: T::of(allowed),
            offset,
            per_area: slope / (2.0 * allowed * total[1]),
            before: [T::of(0.0); 2],
            twice_area: T::of(0.0),
        }
    }

    fn ceiling(self) -> impl Definition {
        self
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        None
    }

    fn focus(self, _: Mass<f64>) -> Option<f64> {
        Some(self.max_fpr / 2.0)
    }

    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        Recall { max_fpr: self.max_fpr }.cut_off_merit(above, total)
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

    /// Those of the mean recall, which is a share of the positives.
    fn limits(self, rows: &Scoring, estimate: f64, tail: f64) -> Result<(f64, f64)> {
        let (offset, slope) = self.scale();
        let recall = |value: f64| ((value - offset) / slope).clamp(0.0, 1.0);
        let (low, high) = rows.share_limits(estimate, recall, |mass| mass[1], tail)?;
        Ok((offset + slope * low, offset + slope * high))
    }

    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        rows.sample.paired_errors([rows.ranks, other], rows.value)
    }
}

struct Area<T> {
    /// The negatives' weight at `max_fpr`.
    allowed: T,
    offset: f64,
    per_area: f64,
    before: Mass<T>,
    twice_area: T,
}

impl<T: Number> Sweep<T> for Area<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        let Self { allowed, before, .. } = *self;
        let width = above[0].smaller(allowed) - before[0].smaller(allowed);
        let share = (width / (above[0] - before[0])).as_share();
        let heights = before[1] + before[1] + (above[1] - before[1]) * share;
        (self.twice_area, self.before) = (self.twice_area + width * heights, above);
    }

    #[inline(always)]
    fn value(&self) -> T {
        T::of(self.offset) + self.twice_area * T::of(self.per_area)
    }
}
