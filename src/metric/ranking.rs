//! Scores sorted by class, and read back as groups of ties.

use ndarray::ArrayView1;

use crate::data::{Event, Mass, weight_scale};
use crate::error::{Result, ensure};
use crate::kernels::lanes::Number;
use crate::rows::ScoredRow;
use crate::workers::Workers;

/// A metric's value, gathered from the highest score to the lowest. The sort-based metrics, the
/// acceptance test and the search all drive this.
pub(crate) trait Sweep<T: Number> {
    /// Passes one group of tied scores. `above` counts that group and all before it.
    fn pass(&mut self, above: Mass<T>);
    fn value(&self) -> T;
}

/// An integer that ascends as the score descends. The two zeros share one.
fn key_of(score: f64) -> u64 {
    let bits = (score + 0.0).to_bits();
    if bits >> 63 == 1 { bits } else { !bits ^ (1 << 63) }
}

fn score_of(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key } else { !(key ^ (1 << 63)) })
}

/// Above the key of every score but NaN. It ends each class, so that the merge needs no bounds.
const END: u64 = u64::MAX;

pub(crate) struct Ranking {
    keys: [Vec<u64>; 2],
    /// In the order of `keys`; empty for unit weights.
    weights: [Vec<f64>; 2],
    pub total: Mass<f64>,
}

impl Ranking {
    /// From rows that hold both classes and no NaN.
    pub fn weighted(rows: impl IntoIterator<Item = ScoredRow>, workers: &Workers) -> Self {
        let mut classes: [(Vec<u64>, Vec<f64>); 2] = Default::default();
        for row in rows.into_iter().filter(|row| row.weight > 0.0) {
            let (keys, weights) = &mut classes[row.class()];
            keys.push(key_of(row.score));
            weights.push(row.weight);
        }
        let sorted = |(mut keys, mut weights): (Vec<u64>, Vec<f64>)| {
            if weights.iter().all(|&weight| weight == weights[0]) {
                workers.sort_by_key(&mut keys, |&key| key);
            } else {
                let mut rows = Vec::from_iter(keys.into_iter().zip(weights));
                // Ties go by weight, so that their sum does not depend on the threads.
                workers.sort_by_key(&mut rows, |&(key, weight)| (key, weight.to_bits()));
                (keys, weights) = rows.into_iter().unzip();
            }
            keys.push(END);
            weights.push(0.0);
            (keys, weights)
        };
        let [negatives, positives] = classes;
        let ((keys0, weights0), (keys1, weights1)) =
            workers.both(|| sorted(negatives), || sorted(positives));
        let total = [weights0.iter().sum(), weights1.iter().sum()];
        Self { keys: [keys0, keys1], weights: [weights0, weights1], total }
    }

    fn unweighted(
        labels: ArrayView1<bool>,
        scores: ArrayView1<f64>,
        event: Event,
        workers: &Workers,
    ) -> Self {
        let positives = labels.fold(0, |count, &label| count + usize::from(event.is(label)));
        let counts = [labels.len() - positives, positives];
        let mut keys = counts.map(|count| Vec::with_capacity(count + 1));
        ndarray::Zip::from(labels).and(scores).for_each(|&label, &score| {
            keys[usize::from(event.is(label))].push(key_of(event.turn(score)))
        });
        workers.map(&mut keys, |class| {
            workers.sort_by_key(class, |&key| key);
            class.push(END);
        });
        Self { keys, weights: Default::default(), total: counts.map(|count| count as f64) }
    }

    /// Checks a user's arrays. Also returns the factor by which the weights were scaled.
    pub fn checked(
        labels: ArrayView1<bool>,
        scores: ArrayView1<f64>,
        weights: Option<ArrayView1<f64>>,
        event: Event,
        threads: Option<usize>,
    ) -> Result<(Self, f64)> {
        let rows = labels.len();
        ensure!(scores.len() == rows, "y_score has {} values for {rows} labels", scores.len());
        ensure!(
            !scores.fold(false, |seen, score| seen | score.is_nan()),
            "y_score contains NaN. Fill in the missing scores, or drop those rows."
        );
        let workers = Workers::new(threads, rows / 50_000)?;
        let (ranking, scale) = match weights {
            None => (Self::unweighted(labels, scores, event, &workers), 1.0),
            Some(weights) => {
                let scale = weight_scale(weights, rows)?;
                let row = |at| ScoredRow {
                    is_event: event.is(labels[at]),
                    score: event.turn(scores[at]),
                    weight: weights[at] * scale,
                };
                (Self::weighted((0..rows).map(row), &workers), scale)
            }
        };
        ensure!(
            ranking.total.iter().all(|&mass| mass > 0.0),
            "y_true has only one class with any weight, but the metric needs both classes. Check \
             the labels, and that each class has a row whose sample_weight is above 0."
        );
        Ok((ranking, scale))
    }

    /// The rows of each class that have any weight.
    pub fn counts(&self) -> [usize; 2] {
        self.keys.each_ref().map(|keys| keys.len() - 1)
    }

    /// Whether the middle positive is above the middle negative. It takes no pass over the rows.
    pub fn medians_are_in_order(&self) -> bool {
        let [negative, positive] = [0, 1].map(|class| self.keys[class][self.counts()[class] / 2]);
        self.weights[0].is_empty() && positive < negative
    }

    /// Visits each distinct score, from the highest, with the weight at or above it.
    pub fn for_each_group(&self, mut visit: impl FnMut(f64, Mass<f64>)) {
        let [negatives, positives] = &self.keys;
        let (mut negative, mut positive) = (0, 0);
        let mut above = [0.0; 2];
        let mut key = negatives[0].min(positives[0]);
        while key != END {
            let taken = [negatives[negative] == key, positives[positive] == key];
            let weight = |class: usize, at: usize| {
                self.weights[class].get(at).unwrap_or(&1.0) * f64::from(u8::from(taken[class]))
            };
            above = [above[0] + weight(0, negative), above[1] + weight(1, positive)];
            negative += usize::from(taken[0]);
            positive += usize::from(taken[1]);
            let next = negatives[negative].min(positives[positive]);
            if next != key {
                visit(score_of(key), above);
            }
            key = next;
        }
    }

    pub(super) fn sweep(&self, mut sweep: impl Sweep<f64>) -> f64 {
        self.for_each_group(|_, above| sweep.pass(above));
        sweep.value().clamp(0.0, 1.0)
    }
}
