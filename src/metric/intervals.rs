//! Confidence limits of a metric, and the errors of a paired difference.

use super::definition::{Definition, Scoring};
use super::spread::{Above, Errors, NO_VARIANCE, Ranks, Sample, share_limits, variance};
use super::{Metric, with_definition};
use crate::error::{Error, Result};

impl Metric {
    /// Limits for the population's value, each of which misses with a chance of about `tail`.
    pub(crate) fn limits(self, sample: &Sample, ranks: &Ranks, tail: f64) -> Result<(f64, f64)> {
        let value = &|above: &Above| self.on_resample(sample, above);
        let (rows, estimate) = (Scoring { sample, ranks, value }, value(&sample.above(ranks))?);
        let target = self.target(sample.total, 1.0)?;
        with_definition!(target, metric => metric.limits(&rows, estimate.clamp(0.0, 1.0), tail))
    }

    /// Of the first score's metric less the second's. They are 0 if both rank the rows alike.
    pub(crate) fn errors(self, sample: &Sample, [ranks, other]: [&Ranks; 2]) -> Result<Errors> {
        if ranks == other {
            return Ok(Errors::default());
        }
        let rows = Scoring { sample, ranks, value: &|above| self.on_resample(sample, above) };
        let target = self.target(sample.total, 1.0)?;
        Ok(sample
            .floored(with_definition!(target, metric => metric.difference_errors(&rows, other))?))
    }

    /// A number of rows stands for its share of the sample.
    fn on_resample(self, sample: &Sample, above: &Above) -> Result<f64> {
        let total = above.total();
        let growth = (total[0] + total[1]) / (sample.total[0] + sample.total[1]);
        let counted = self.per(1.0, total, growth)?;
        Ok(with_definition!(counted, metric => above.sweep(metric.sweep(total, 1.0))))
    }
}

/// The share of the positives' value in the top `k`, as a statistic of a sample.
pub(crate) struct Capture<'a> {
    pub sample: &'a Sample<'a>,
    /// A share of the weight, or else the positives' own.
    pub k: Option<f64>,
    /// Each row's value times its weight, and 0 for a negative.
    pub amounts: &'a [f64],
}

impl Capture<'_> {
    fn of(&self, ranks: &Ranks, times: &[u32]) -> Option<f64> {
        let rows = self.sample.counted(ranks, &self.sample.weights, times);
        let (caught, total) = (self.sample.counted(ranks, self.amounts, times).0, rows.total());
        let k = self.k.map_or(total[1], |share| share * (total[0] + total[1]));
        let taken = |at: usize| rows.0[at][0] + rows.0[at][1];
        let end = rows.0.partition_point(|mass| mass[0] + mass[1] < k).clamp(1, caught.len() - 1);
        let tied = (k - taken(end - 1)) / (taken(end) - taken(end - 1));
        let sum = caught[end - 1][1] + tied * (caught[end][1] - caught[end - 1][1]);
        Some(sum / caught[caught.len() - 1][1]).filter(|share| share.is_finite())
    }

    /// As [`Metric::limits`], for as many trials as the amounts are worth, or the bootstrap allows.
    pub fn limits(&self, ranks: &Ranks, tail: f64) -> Result<(f64, f64)> {
        let seen = self.checked(ranks)?;
        let spread = variance(&self.sample.bootstrap(|times| self.of(ranks, times).map(Ok))?);
        let mut trials = self.sample.worth(self.amounts);
        if spread > NO_VARIANCE && 0.0 < seen && seen < 1.0 {
            trials = trials.min(seen * (1.0 - seen) / spread);
        }
        Ok(share_limits(seen, trials, tail))
    }

    /// As [`Metric::errors`].
    pub fn errors(&self, [ranks, other]: [&Ranks; 2]) -> Result<Errors> {
        if ranks == other {
            return Ok(Errors::default());
        }
        self.checked(ranks)?;
        let difference = |times: &[u32]| Some(Ok(self.of(ranks, times)? - self.of(other, times)?));
        let variance = variance(&self.sample.bootstrap(difference)?);
        Ok(self.sample.floored(Errors { bias: 0.0, variance }))
    }

    /// The sample's own figure. Without one, no resample would have any either.
    fn checked(&self, ranks: &Ranks) -> Result<f64> {
        let seen = self.of(ranks, &self.sample.once()).map(|share| share.clamp(0.0, 1.0));
        seen.ok_or_else(|| {
            Error::Data(
                "value is 0 for every event, but at least one event needs a positive value".into(),
            )
        })
    }
}
