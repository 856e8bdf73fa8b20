//! All that the rest of the crate may know of a metric.

use super::ranking::{Ranking, Sweep};
use super::spread::{Above, Errors, NO_VARIANCE, Ranks, Sample, share_limits, variance};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

/// How AUC helps to train a metric on which most splits tie.
#[derive(Clone, Copy)]
pub(crate) struct Guide {
    /// The default share of AUC in the objective.
    pub weight: f64,
    /// Whether AUC alone accepts the steps, where it is most of the objective.
    pub accepts_alone: bool,
}

/// Nothing here has a default, so that a new metric cannot inherit another's answer.
pub(crate) trait Definition: Copy {
    /// As the `metric` parameter spells it, and as a plot does.
    const NAME: &str;
    const LABEL: &str;
    const GUIDE: Option<Guide>;

    /// For classes that weigh `total`, in a unit in which all the rows weigh `whole`.
    fn sweep<T: Number>(self, total: Mass<f64>, whole: f64) -> impl Sweep<T>;

    /// For the interval search: a metric that is never below this one, and that raising a positive
    /// or lowering a negative never hurts. Most are their own.
    fn ceiling(self) -> impl Definition;

    /// About the false-positive rate at which it is decided, if that is at the top of the list.
    fn focus(self, prior: Mass<f64>) -> Option<f64>;

    /// The share of the weight above a cut, if only the rows' sides of that cut matter.
    fn cut(self) -> Option<f64>;

    /// How good a cut-off is that takes the weight `above`. The best is the model's threshold.
    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64;

    /// The value that the margin loss counts, given the ordinary one.
    fn margin_value(self, ranking: &Ranking, value: f64) -> f64;

    /// The margin bound's complexity term at margin 1, and its confidence term, for classes of
    /// these `rows` and `capacity`, and a failure probability of `exp(−surprise)`. `None` if no
    /// such bound is proved.
    fn margin_penalties(
        self,
        rows: [f64; 2],
        capacity: [f64; 2],
        surprise: f64,
    ) -> Option<(f64, f64)>;

    /// The loss on unweighted rows that took no part in the fit, and a bound on the population's
    /// loss that fails with a chance of at most `delta`. `threshold` is the model's cut-off.
    fn held_out_bound(self, ranking: &Ranking, threshold: f64, delta: f64) -> Option<(f64, f64)>;

    /// Limits for the population's value, each of which misses with a chance of about `tail`.
    fn limits(self, rows: &Scoring, estimate: f64, tail: f64) -> Result<(f64, f64)>;

    /// The sampling errors of this metric of the first score, less that of the `other`.
    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors>;
}

/// One score of a sample.
pub(crate) struct Scoring<'a> {
    pub sample: &'a Sample<'a>,
    pub ranks: &'a Ranks,
    /// The metric on a resample, whose `k` follows its own rows.
    pub(super) value: &'a (dyn Fn(&Above) -> Result<f64> + Sync),
}

impl Scoring<'_> {
    /// The limits of `share(metric)`, which is a share of `trials(each class's rows)`. Its cut-off
    /// moves from sample to sample, so the bootstrap may find those worth fewer.
    pub(super) fn share_limits(
        &self,
        estimate: f64,
        share: impl Fn(f64) -> f64 + Sync,
        trials: impl Fn(Mass<f64>) -> f64,
        tail: f64,
    ) -> Result<(f64, f64)> {
        let (Self { sample, ranks, value }, seen) = (self, share(estimate));
        let variance = variance(&sample.resampled([ranks], |[above]| value(&above).map(&share))?);
        let trials = if variance > NO_VARIANCE && 0.0 < seen && seen < 1.0 {
            trials(sample.total).min(seen * (1.0 - seen) / variance)
        } else {
            trials(sample.effective())
        };
        Ok(share_limits(seen, trials, tail))
    }
}

#[inline(always)]
pub(super) fn guide_of<D: Definition>(_: D) -> Option<Guide> {
    D::GUIDE
}

/// The positives' share in `above`, less the negatives'.
pub(super) fn lead(above: Mass<f64>, total: Mass<f64>) -> f64 {
    above[1] / total[1] - above[0] / total[0]
}

/// [`Definition::margin_penalties`] for a metric that compares the two classes' distributions.
pub(super) fn two_sample_penalties(
    rows: [f64; 2],
    capacity: [f64; 2],
    surprise: f64,
) -> (f64, f64) {
    let confidence = 3.0 * (surprise / 2.0 * (1.0 / rows[0] + 1.0 / rows[1])).sqrt();
    (capacity[0] / rows[0] + capacity[1] / rows[1], confidence)
}
