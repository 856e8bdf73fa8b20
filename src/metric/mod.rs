//! The exact metrics. Each is one file that implements [`Definition`], and this file lists them.

// Only Python offers the intervals and the capture.
#![cfg_attr(not(feature = "python"), allow(dead_code))]

mod auc;
mod average_precision;
pub(crate) mod capture;
mod definition;
pub(crate) mod intervals;
pub(crate) mod ks;
mod objective;
mod partial_auc;
mod precision;
mod ranking;
mod recall;
pub(crate) mod spread;
mod trend;

use ndarray::{ArrayView1, Zip};
use serde::{Deserialize, Serialize};

use crate::data::{Event, Mass};
use crate::defaults::rows::ENOUGH;
use crate::error::{Error, Result, require};
pub(crate) use auc::Auc;
use average_precision::AveragePrecision;
pub(crate) use definition::{Definition, Guide};
use ks::Ks;
pub(crate) use objective::{Objective, TiedScores};
use partial_auc::PartialAuc;
use precision::Precision;
pub use precision::TopK;
pub(crate) use ranking::{Ranking, Sweep};
use recall::Recall;
pub(crate) use trend::ScoreTrend;

/// A ranking metric. Rows with the label `true` are the positives, and a good model gives them the
/// highest scores.
///
/// ```
/// use exactboost::{Metric, TopK};
/// use ndarray::array;
///
/// let labels = array![false, true, false, true];
/// let scores = array![0.1, 0.4, 0.4, 0.9];
/// assert_eq!(Metric::Auc.evaluate(labels.view(), scores.view(), None)?, 0.875);
/// let top_two = Metric::PrecisionAtK(TopK::Rows(2));
/// assert_eq!(top_two.evaluate(labels.view(), scores.view(), None)?, 0.75);
/// # Ok::<(), exactboost::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// The area under the ROC curve: the share of (positive, negative) pairs in which the positive
    /// scores higher. A tied pair counts as half.
    #[default]
    Auc,
    /// The one-sided Kolmogorov–Smirnov statistic. Rows with tied scores always stay on the same
    /// side of the cut-off.
    Ks,
    /// The share of positives among the `k` highest scores. If the cut-off falls among tied scores,
    /// the result is the expected value when the tie is broken at random.
    PrecisionAtK(TopK),
    /// The area under the ROC curve up to this false-positive rate, scaled so that chance gives
    /// 0.5 and a perfect score 1.
    PartialAuc(f64),
    /// The highest recall of any cut-off whose false-positive rate is at most this value. Rows with
    /// tied scores always stay on the same side of the cut-off.
    RecallAtFpr(f64),
    /// Average precision: the precision with the cut-off at a positive's score, averaged over all
    /// positives.
    AveragePrecision,
}

/// Python's default `max_fpr`.
pub(crate) const MAX_FPR: f64 = 0.05;

/// A metric whose `k` has been turned into a share of the weight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "share", rename_all = "snake_case")]
pub(crate) enum Target {
    Auc,
    Ks,
    PrecisionAtK(f64),
    PartialAuc(f64),
    RecallAtFpr(f64),
    AveragePrecision,
}

/// Runs `$body` with `$metric` bound to the target's [`Definition`].
macro_rules! with_definition {
    ($target:expr, $metric:ident => $body:expr) => {
        match $target {
            $crate::metric::Target::Auc => {
                let $metric = $crate::metric::Auc;
                $body
            }
            $crate::metric::Target::Ks => {
                let $metric = $crate::metric::Ks;
                $body
            }
            $crate::metric::Target::PrecisionAtK(share) => {
                let $metric = $crate::metric::Precision { share };
                $body
            }
            $crate::metric::Target::PartialAuc(max_fpr) => {
                let $metric = $crate::metric::PartialAuc { max_fpr };
                $body
            }
            $crate::metric::Target::RecallAtFpr(max_fpr) => {
                let $metric = $crate::metric::Recall { max_fpr };
                $body
            }
            $crate::metric::Target::AveragePrecision => {
                let $metric = $crate::metric::AveragePrecision::<false>;
                $body
            }
        }
    };
}
use with_definition;

impl Metric {
    /// Computes the exact value of the metric, in O(n log n) time.
    pub fn evaluate(
        self,
        labels: ArrayView1<bool>,
        scores: ArrayView1<f64>,
        weights: Option<ArrayView1<f64>>,
    ) -> Result<f64> {
        let (ranking, scale) = Ranking::checked(labels, scores, weights, Event(true), None)?;
        self.of_ranking(&ranking, scale)
    }

    /// Computes one minus the metric, after lowering each positive's score by `margin`. For AUC, a
    /// tied pair counts here as wrongly ordered, not as half right.
    pub fn margin_loss(
        self,
        labels: ArrayView1<bool>,
        scores: ArrayView1<f64>,
        weights: Option<ArrayView1<f64>>,
        margin: f64,
    ) -> Result<f64> {
        require("margin", margin, margin >= 0.0 && margin.is_finite(), "finite and at least 0")?;
        let mut lowered = scores.to_owned();
        // A length mismatch is reported below.
        if labels.len() == scores.len() {
            let lower = |score: &mut f64, &label| *score -= if label { margin } else { 0.0 };
            Zip::from(&mut lowered).and(labels).for_each(lower);
        }
        let (ranking, scale) =
            Ranking::checked(labels, lowered.view(), weights, Event(true), None)?;
        let (target, value) =
            (self.target(ranking.total, scale)?, self.of_ranking(&ranking, scale)?);
        Ok(1.0 - with_definition!(target, metric => metric.margin_value(&ranking, value)))
    }

    /// Every metric, by the name of Python's `metric` parameter.
    pub(crate) fn by_name(k: TopK, max_fpr: f64) -> [(&'static str, Self); 6] {
        [
            (Auc::NAME, Self::Auc),
            (Ks::NAME, Self::Ks),
            (Precision::NAME, Self::PrecisionAtK(k)),
            (PartialAuc::NAME, Self::PartialAuc(max_fpr)),
            (Recall::NAME, Self::RecallAtFpr(max_fpr)),
            (AveragePrecision::<false>::NAME, Self::AveragePrecision),
        ]
    }

    pub(crate) fn named(name: &str, k: TopK, max_fpr: f64) -> Option<Self> {
        Self::by_name(k, max_fpr).into_iter().find(|each| each.0 == name).map(|each| each.1)
    }

    pub(crate) fn of_ranking(self, ranking: &Ranking, scale: f64) -> Result<f64> {
        // Going through a share would round a whole `k`.
        let counted = self.per(1.0, ranking.total, scale)?;
        Ok(with_definition!(counted, metric => ranking.sweep(metric.sweep(ranking.total, 1.0))))
    }

    /// For classes that weigh `total`, where a user's weight of 1 counts as `scale`.
    pub(crate) fn target(self, total: Mass<f64>, scale: f64) -> Result<Target> {
        self.per(total[0] + total[1], total, scale)
    }

    fn per(self, whole: f64, total: Mass<f64>, scale: f64) -> Result<Target> {
        let rate = |rate: f64| {
            require("max_fpr", rate, (1e-12..=1.0).contains(&rate), "a rate in (0, 1]")
                .map(|()| rate)
        };
        Ok(match self {
            Self::Auc => Target::Auc,
            Self::Ks => Target::Ks,
            Self::PrecisionAtK(k) => Target::PrecisionAtK(k.weight(total, scale)? / whole),
            Self::PartialAuc(max_fpr) => Target::PartialAuc(rate(max_fpr)?),
            Self::RecallAtFpr(max_fpr) => Target::RecallAtFpr(rate(max_fpr)?),
            Self::AveragePrecision => Target::AveragePrecision,
        })
    }
}

impl Target {
    pub fn metric(self) -> Metric {
        match self {
            Self::Auc => Metric::Auc,
            Self::Ks => Metric::Ks,
            Self::PrecisionAtK(share) => Metric::PrecisionAtK(TopK::Share(share)),
            Self::PartialAuc(max_fpr) => Metric::PartialAuc(max_fpr),
            Self::RecallAtFpr(max_fpr) => Metric::RecallAtFpr(max_fpr),
            Self::AveragePrecision => Metric::AveragePrecision,
        }
    }

    pub fn max_fpr(self) -> Option<f64> {
        match self {
            Self::PartialAuc(max_fpr) | Self::RecallAtFpr(max_fpr) => Some(max_fpr),
            Self::Auc | Self::Ks | Self::PrecisionAtK(_) | Self::AveragePrecision => None,
        }
    }

    /// The same with another [`Self::share_beyond`], if it has one.
    pub fn with_share_beyond(self, change: impl FnOnce(f64) -> f64) -> Self {
        match self {
            Self::PrecisionAtK(share) => Self::PrecisionAtK(change(share)),
            Self::PartialAuc(max_fpr) => Self::PartialAuc(change(max_fpr)),
            Self::RecallAtFpr(max_fpr) => Self::RecallAtFpr(change(max_fpr)),
            Self::Auc | Self::Ks | Self::AveragePrecision => self,
        }
    }

    pub fn focus(self, prior: Mass<f64>) -> Option<f64> {
        with_definition!(self, metric => metric.focus(prior))
    }

    /// The name, and the label in a plot.
    pub fn names(self) -> (&'static str, &'static str) {
        fn of<D: Definition>(_: D) -> (&'static str, &'static str) {
            (D::NAME, D::LABEL)
        }
        with_definition!(self, metric => of(metric))
    }

    #[inline(always)]
    pub fn guide(self) -> Option<Guide> {
        with_definition!(self, metric => definition::guide_of(metric))
    }

    pub fn cut(self) -> Option<f64> {
        with_definition!(self, metric => metric.cut())
    }

    /// The share of the rows, or of the negatives, that lies beyond the cut-off, if that is set.
    pub fn share_beyond(self) -> Option<f64> {
        self.max_fpr().or(self.cut())
    }

    /// The rows of each class that can place the cut-off. One that is set by a share needs a fifth of
    /// the usual number beyond it, and no events.
    pub fn deciding_rows(self) -> Mass<f64> {
        self.share_beyond().map_or(ENOUGH, |share| [ENOUGH[0] / (5.0 * share).min(1.0), 1.0])
    }

    pub fn value(self, ranking: &Ranking) -> f64 {
        let total = ranking.total;
        with_definition!(self, metric => ranking.sweep(metric.sweep(total, total[0] + total[1])))
    }

    /// The metric's own cut-off: halfway between the last score it takes and the first it leaves.
    /// Where a limit is better met by taking no row than the top tie, it lies above that tie.
    pub fn cut_off(self, ranking: &Ranking) -> f64 {
        let merit =
            |above| with_definition!(self, metric => metric.cut_off_merit(above, ranking.total));
        let has_limit = self.cut().or(self.max_fpr()).is_some();
        let mut best = if has_limit { merit([0.0; 2]) } else { f64::NEG_INFINITY };
        let (mut taken, mut left) = (None, None);
        ranking.for_each_group(|score, above| {
            if merit(above) > best {
                (best, taken, left) = (merit(above), Some(score), None);
            } else {
                left.get_or_insert(score);
            }
        });
        let taken = taken.or(left.map(|top| top + 1.0)).unwrap_or(0.0);
        left.map_or(taken, |left| f64::midpoint(taken, left))
    }

    pub fn held_out_bound(
        self,
        ranking: &Ranking,
        threshold: f64,
        delta: f64,
    ) -> Result<(f64, f64)> {
        with_definition!(self, metric => metric.held_out_bound(ranking, threshold, delta))
            .ok_or_else(|| self.unproved())
    }

    pub fn margin_penalties(
        self,
        rows: [f64; 2],
        capacity: [f64; 2],
        surprise: f64,
    ) -> Result<(f64, f64)> {
        with_definition!(self, metric => metric.margin_penalties(rows, capacity, surprise))
            .ok_or_else(|| self.unproved())
    }

    fn unproved(self) -> Error {
        let name = self.names().0;
        Error::Data(format!(
            "no bound is proved for {name}. Use a confidence interval on held-out rows instead."
        ))
    }
}
