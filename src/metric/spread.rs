//! How much a metric varies from one sample of rows to the next: what the intervals are made of.

use ndarray::ArrayView1;
use rand::RngExt;
use special::Beta;

use super::ranking::Sweep;
use crate::data::Mass;
use crate::error::{Result, ensure};
use crate::random::{Stream, random};
use crate::workers::{Control, Workers};

/// Less than this is rounding error.
pub(super) const NO_VARIANCE: f64 = 1e-24;

/// Labelled rows in independent groups. If none are given, each row is its own.
pub(crate) struct Sample<'a> {
    labels: Vec<bool>,
    /// Scaled so that no class's total understates the rows that it is worth.
    pub(super) weights: Vec<f64>,
    groups: Vec<u32>,
    /// Each group's weight in each class.
    sizes: Vec<Mass<f64>>,
    pub(super) total: Mass<f64>,
    /// The rows of equal weight that each class is worth, if there were no groups (Kish).
    pub(super) rows: Mass<f64>,
    bootstrap: Bootstrap<'a>,
}

/// How a difference between two scores' metrics errs from sample to sample.
#[derive(Clone, Copy, Default)]
pub(crate) struct Errors {
    pub bias: f64,
    pub variance: f64,
}

pub(crate) struct Bootstrap<'a> {
    pub resamples: usize,
    pub seed: u64,
    pub workers: &'a Workers,
    pub control: &'a Control,
}

/// Each row's rank among the distinct scores, from the highest. A resample then costs only a count.
#[derive(PartialEq)]
pub(crate) struct Ranks {
    of_row: Vec<u32>,
    count: usize,
}

/// Each class's weight above each cut-off, from none of it to all.
pub(super) struct Above(pub Vec<Mass<f64>>);

impl Ranks {
    pub fn new(scores: ArrayView1<f64>) -> Self {
        let mut distinct = scores.to_vec();
        distinct.sort_unstable_by(|a, b| b.total_cmp(a));
        distinct.dedup();
        let rank = |score: &f64| distinct.partition_point(|other| other > score) as u32;
        Self { of_row: scores.iter().map(rank).collect(), count: distinct.len() }
    }

    pub(super) fn of(&self, row: usize) -> usize {
        self.of_row[row] as usize
    }
}

impl Above {
    pub fn total(&self) -> Mass<f64> {
        self.0[self.0.len() - 1]
    }

    pub fn sweep(&self, mut sweep: impl Sweep<f64>) -> f64 {
        self.0.iter().for_each(|&above| sweep.pass(above));
        sweep.value()
    }
}

impl<'a> Sample<'a> {
    /// `groups` numbers each row's group from 0. The weights are positive, and at most 1.
    pub fn new(
        labels: ArrayView1<bool>,
        weights: ArrayView1<f64>,
        groups: Option<&[u32]>,
        bootstrap: Bootstrap<'a>,
    ) -> Result<Self> {
        let rows = labels.len();
        let has_groups = groups.is_some();
        let groups = groups.map_or_else(|| (0..rows as u32).collect(), <[u32]>::to_vec);
        ensure!(groups.len() == rows, "groups has {} values for {rows} rows", groups.len());
        let mut sizes = vec![[0.0; 2]; groups.iter().max().map_or(0, |&last| last as usize + 1)];
        ensure!(
            weights.len() == rows,
            "sample_weight has {} values for {rows} rows",
            weights.len()
        );
        let (mut sums, mut squares) = ([0.0; 2], [0.0; 2]);
        for (&label, weight) in labels.iter().zip(weights) {
            sums[usize::from(label)] += weight;
            squares[usize::from(label)] += weight * weight;
        }
        let scale = f64::max(sums[0] / squares[0], sums[1] / squares[1]);
        ensure!(
            scale.is_finite(),
            "sample_weight is too uneven to estimate the metric's sampling error. Cap the most \
             extreme weights."
        );
        let weights = Vec::from_iter(weights.iter().map(|weight| weight * scale));
        for ((&group, &label), weight) in groups.iter().zip(labels).zip(&weights) {
            sizes[group as usize][usize::from(label)] += weight;
        }
        let rows = [0, 1].map(|class| sums[class] * sums[class] / squares[class]);
        let total = [0, 1].map(|class| sizes.iter().map(|size| size[class]).sum());
        let sample =
            Self { labels: labels.to_vec(), weights, groups, sizes, total, rows, bootstrap };
        ensure!(
            sample.holders().iter().all(|&count| count >= 2.0),
            "y_true needs at least 2 {} of each class to estimate the metric's sampling error",
            if has_groups { "groups with rows" } else { "rows" }
        );
        Ok(sample)
    }

    pub(super) fn class(&self, row: usize) -> usize {
        usize::from(self.labels[row])
    }

    /// The groups that have rows of each class.
    fn holders(&self) -> Mass<f64> {
        [0, 1].map(|class| self.sizes.iter().filter(|size| size[class] > 0.0).count() as f64)
    }

    /// The independent rows that each class is worth, if a group's rows were all alike (Kish).
    pub fn effective(&self) -> Mass<f64> {
        let squares = |class: usize| self.sizes.iter().map(|size| size[class].powi(2)).sum::<f64>();
        [0, 1].map(|class| self.total[class].powi(2) / squares(class))
    }

    /// The variance of a sum of two means, one over each class, of `value(row)`.
    pub(super) fn variance_of_means(&self, value: impl Fn(usize) -> f64) -> f64 {
        let (rows, mut mean) = (0..self.labels.len(), [0.0; 2]);
        rows.clone().for_each(|row| mean[self.class(row)] += self.weights[row] * value(row));
        let unbiased = self.holders().map(|count| (count / (count - 1.0)).sqrt());
        let mut influence = vec![0.0; self.sizes.len()];
        for row in rows {
            let (class, total) = (self.class(row), self.total[self.class(row)]);
            influence[self.groups[row] as usize] +=
                self.weights[row] * (value(row) - mean[class] / total) / total * unbiased[class];
        }
        influence.iter().map(|sum| sum * sum).sum()
    }

    /// The sums of each row's amount, with each group counted `times[group]` times.
    pub(super) fn counted(&self, ranks: &Ranks, amounts: &[f64], times: &[u32]) -> Above {
        let mut above = vec![[0.0; 2]; ranks.count + 1];
        for (row, (&group, amount)) in self.groups.iter().zip(amounts).enumerate() {
            above[ranks.of(row) + 1][self.class(row)] += amount * f64::from(times[group as usize]);
        }
        for at in 1..above.len() {
            above[at] = [0, 1].map(|class| above[at][class] + above[at - 1][class]);
        }
        Above(above)
    }

    /// The times that the sample itself holds each group.
    pub(super) fn once(&self) -> Vec<u32> {
        vec![1; self.sizes.len()]
    }

    pub(super) fn above(&self, ranks: &Ranks) -> Above {
        self.counted(ranks, &self.weights, &self.once())
    }

    /// The independent, equal amounts that these are worth (Kish).
    pub(super) fn worth(&self, amounts: &[f64]) -> f64 {
        let (total, mut sums) = (amounts.iter().sum::<f64>(), vec![0.0; self.sizes.len()]);
        self.groups.iter().zip(amounts).for_each(|(&group, amount)| sums[group as usize] += amount);
        1.0 / sums.iter().map(|sum| (sum / total).powi(2)).sum::<f64>()
    }

    /// A statistic of the times that each bootstrap sample holds each group. A sample for which
    /// there is none is drawn again.
    pub(super) fn bootstrap<T: Send>(
        &self,
        statistic: impl Fn(&[u32]) -> Option<Result<T>> + Send + Sync,
    ) -> Result<Vec<T>> {
        let Bootstrap { resamples, seed, workers, control } = self.bootstrap;
        workers.try_map(0..resamples, |index| {
            let (mut random, count) = (random(seed, Stream::Bootstrap, index), self.sizes.len());
            loop {
                control.check()?;
                let mut times = vec![0u32; count];
                (0..count).for_each(|_| times[random.random_range(0..count as u32) as usize] += 1);
                if let Some(found) = statistic(&times) {
                    return found;
                }
            }
        })
    }

    /// A statistic of some scores on each bootstrap sample of the groups that holds both classes.
    pub(super) fn resampled<const N: usize, T: Send>(
        &self,
        scores: [&Ranks; N],
        statistic: impl Fn([Above; N]) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        self.bootstrap(|times| {
            let above = scores.map(|ranks| self.counted(ranks, &self.weights, times));
            above[0].total().iter().all(|&mass| mass > 0.0).then(|| statistic(above))
        })
    }

    /// The bootstrap's variance of the first score's `value` less the second's, with no bias.
    pub(super) fn paired_errors(
        &self,
        scores: [&Ranks; 2],
        value: impl Fn(&Above) -> Result<f64> + Send + Sync,
    ) -> Result<Errors> {
        let differences = self.resampled(scores, |[a, b]| Ok(value(&a)? - value(&b)?))?;
        Ok(Errors { bias: 0.0, variance: variance(&differences) })
    }

    /// No spread among a few rows proves little: allow for one row of the rarer class.
    pub(super) fn floored(&self, errors: Errors) -> Errors {
        let [negatives, positives] = self.effective();
        let least = negatives.min(positives).powi(-2);
        Errors {
            variance: if errors.variance > NO_VARIANCE { errors.variance } else { least },
            ..errors
        }
    }
}

pub(super) fn variance(values: &[f64]) -> f64 {
    ndarray::aview1(values).var(1.0)
}

/// Clopper and Pearson's limits, for a number of trials that need not be whole. Each misses with
/// a chance of at most `tail`.
pub(crate) fn share_limits(share: f64, trials: f64, tail: f64) -> (f64, f64) {
    let lower = |share: f64| {
        let (wins, losses) = (share * trials, (1.0 - share) * trials + 1.0);
        if wins <= 0.0 {
            return 0.0;
        }
        // The library's own inverse can loop for ever where the density underflows.
        let ln_beta = wins.ln_beta(losses);
        crossing(0.0, share, |truth| truth.inc_beta(wins, losses, ln_beta) < tail).0
    };
    (lower(share), 1.0 - lower(1.0 - share))
}

/// The largest mean that `trials` independent values in [0, 1] can have, if theirs is `mean`, but
/// for a chance of `delta`: Hoeffding's bound by relative entropy.
pub(super) fn largest_mean(mean: f64, trials: f64, delta: f64) -> f64 {
    let term = |seen: f64, truth: f64| if seen > 0.0 { seen * (seen / truth).ln() } else { 0.0 };
    let entropy = |truth: f64| term(mean, truth) + term(1.0 - mean, 1.0 - truth);
    crossing(mean, 1.0, |truth| trials * entropy(truth) < -delta.ln()).1
}

/// The two ends of a tiny interval in which `is_below` stops holding.
fn crossing(mut low: f64, mut high: f64, is_below: impl Fn(f64) -> bool) -> (f64, f64) {
    for _ in 0..60 {
        let middle = f64::midpoint(low, high);
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    (low, high)
}
