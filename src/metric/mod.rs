//! Exact AUC, KS and precision@k, and their margin losses.

pub(crate) mod objective;
pub(crate) mod ranking;
pub(crate) mod sweep;

use ndarray::{ArrayView1, Zip};
use serde::{Deserialize, Serialize};

use crate::error::{Result, require};
use ranking::Ranking;
use sweep::Mass;

/// A ranking metric. `true` labels are the positives, and should have the high scores.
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
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// The share of (positive, negative) pairs in the right order. A tie counts half.
    Auc,
    /// The one-sided Kolmogorov–Smirnov statistic. It never cuts inside a tie.
    Ks,
    /// The share of positives among the highest scores. A tie across the cut counts by its
    /// expected value.
    PrecisionAtK(TopK),
}

/// How far down the ranking precision@k looks. With weights, every count is a sum of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TopK {
    /// As many rows as there are positives.
    Positives,
    /// This many rows. In a fit, rows of the training set.
    Rows(u64),
    /// This share of the rows, in (0, 1].
    Share(f64),
}

/// A metric whose `k` has been turned into a share of the weight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "share", rename_all = "snake_case")]
pub(crate) enum Target {
    Auc,
    Ks,
    PrecisionAtK(f64),
}

impl TopK {
    /// The weight above the cut, where one row of weight 1 counts as `scale`.
    fn weight(self, total: Mass<f64>, scale: f64) -> Result<f64> {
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

impl Metric {
    /// The metric's exact value, in O(n log n).
    pub fn evaluate(
        self,
        labels: ArrayView1<bool>,
        scores: ArrayView1<f64>,
        weights: Option<ArrayView1<f64>>,
    ) -> Result<f64> {
        let (ranking, scale) = Ranking::checked(labels, scores, weights, None)?;
        self.of_ranking(&ranking, scale)
    }

    /// One minus the metric, after lowering each positive's score by `margin`.
    /// Here a tied pair is lost for AUC, not shared.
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
        let (ranking, scale) = Ranking::checked(labels, lowered.view(), weights, None)?;
        match self {
            Self::Auc => Ok(1.0 - ranking.strict_auc()),
            _ => Ok(1.0 - self.of_ranking(&ranking, scale)?),
        }
    }

    pub(crate) fn of_ranking(self, ranking: &Ranking, scale: f64) -> Result<f64> {
        Ok(match self {
            Self::PrecisionAtK(k) => ranking.precision(k.weight(ranking.total, scale)?),
            _ => ranking.value(self.target(ranking.total, scale)?),
        })
    }

    pub(crate) fn target(self, total: Mass<f64>, scale: f64) -> Result<Target> {
        Ok(match self {
            Self::Auc => Target::Auc,
            Self::Ks => Target::Ks,
            Self::PrecisionAtK(k) => {
                Target::PrecisionAtK(k.weight(total, scale)? / (total[0] + total[1]))
            }
        })
    }
}
