//! A booster's scores, which take only those trees that leave the exact objective no worse.

use std::ops::Range;

use super::matrix::Matrix;
use crate::data::Mass;
use crate::defaults::is_on;
use crate::defaults::scores::{FARTHEST, POINTS};
use crate::metric::{Objective, Sweep, TiedScores};
use crate::workers::Workers;

/// A booster's scores never span more points than this.
const MAX_RANGE: usize = 1 << 15;
/// Two sums of one value, taken in different groups, may differ by this much.
const ROUNDING: f64 = 1e-14;
/// A pass over fewer rows is not worth a thread.
const ROWS_PER_TASK: usize = 32_768;

/// The points that a tree adds to each of its leaves.
pub(super) type LeafValues = [i32; 256];

pub(super) struct Scores {
    objective: Objective,
    /// Of every row of the matrix.
    pub points: Vec<i32>,
    /// Of the training rows.
    pub histogram: ScoreHistogram,
    /// Turns a row's weight into its share of the whole population's, by class.
    pub class_scale: Mass<f64>,
    /// What a tree must not lower.
    value: f64,
    /// Space for the points with a tree that is on trial.
    trial: Vec<i32>,
}

/// The weight of each class at each score. Scores are whole numbers, so this gives the exact metric.
pub(super) struct ScoreHistogram {
    pub top: i32,
    /// From `top` down.
    pub masses: Vec<Mass<i64>>,
}

impl ScoreHistogram {
    fn empty(bottom: i32, top: i32) -> Self {
        Self { top, masses: vec![[0; 2]; (top - bottom) as usize + 1] }
    }

    fn bottom(&self) -> i32 {
        self.top + 1 - self.masses.len() as i32
    }

    /// Counts the training rows of a `chunk` of the matrix, which have these `points`.
    fn count(&mut self, matrix: &Matrix, chunk: Range<usize>, points: &[i32]) {
        let (top, masses) = (self.top, &mut self.masses[..]);
        let depth = |points: i32| (top - points) as u32 as usize;
        for (class, rows) in matrix.classes_within(chunk.clone()).into_iter().enumerate() {
            let points = &points[rows.start - chunk.start..rows.end - chunk.start];
            if let Some(weights) = matrix.weights.as_ref().filter(|_| !rows.is_empty()) {
                for (&points, &weight) in points.iter().zip(&weights[rows]) {
                    masses[depth(points)][class] += weight as i64;
                }
            } else {
                points.iter().for_each(|&points| masses[depth(points)][class] += 1);
            }
        }
    }

    /// The sum of two with the same ends.
    fn merged(mut self, other: Self) -> Self {
        for (sum, mass) in self.masses.iter_mut().zip(other.masses) {
            *sum = [sum[0] + mass[0], sum[1] + mass[1]];
        }
        self
    }

    /// Without the empty scores at its ends.
    fn trimmed(mut self) -> Self {
        let is_occupied = |mass: &Mass<i64>| *mass != [0; 2];
        self.masses.truncate(self.masses.iter().rposition(is_occupied).unwrap_or(0) + 1);
        let first = self.masses.iter().position(is_occupied).unwrap_or(0);
        self.masses.drain(..first);
        self.top -= first as i32;
        self
    }
}

/// A histogram with each class scaled to its share of the population.
#[derive(Clone, Copy)]
struct ScaledHistogram<'a> {
    histogram: &'a ScoreHistogram,
    class_scale: Mass<f64>,
}

impl TiedScores<f64> for ScaledHistogram<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut above = [0; 2];
        for mass in &self.histogram.masses {
            above = [above[0] + mass[0], above[1] + mass[1]];
            sweep.pass([0, 1].map(|class| above[class] as f64 * self.class_scale[class]));
        }
    }
}

impl Scores {
    /// An initial score is rounded only here, while training. Rows that are only scored start at 0.
    pub fn new(objective: Objective, matrix: &Matrix) -> Self {
        let mut points = vec![0; matrix.n_rows()];
        for (points, log_odds) in points.iter_mut().zip(matrix.initial_scores.iter().flatten()) {
            *points = (log_odds.clamp(-FARTHEST, FARTHEST) * POINTS).round() as i32;
        }
        let (bottom, top) = extremes(&points);
        let mut histogram = ScoreHistogram::empty(bottom, top);
        histogram.count(matrix, 0..points.len(), &points);
        let histogram = histogram.trimmed();
        let class_weights = matrix.classes().map(|rows| matrix.weight_of(rows));
        let class_scale = [0, 1].map(|class| objective.prior[class] / class_weights[class]);
        let scaled = ScaledHistogram { histogram: &histogram, class_scale };
        let value = objective.for_acceptance().value(scaled);
        Self { objective, trial: points.clone(), points, histogram, class_scale, value }
    }

    /// From the lowest training score to the highest.
    pub fn range(&self) -> usize {
        self.histogram.masses.len() - 1
    }

    /// The metric alone, on the training rows.
    pub fn metric(&self) -> f64 {
        let scaled = ScaledHistogram { histogram: &self.histogram, class_scale: self.class_scale };
        self.objective.pure().value(scaled)
    }

    /// Halfway between the mean scores of the two classes.
    pub fn centre(&self) -> f64 {
        let [negatives, positives] = [0, 1].map(|class| {
            let depths = (0..).zip(&self.histogram.masses);
            let moment: f64 =
                depths.map(|(depth, mass)| f64::from(depth) * mass[class] as f64).sum();
            moment * self.class_scale[class] / self.objective.prior[class]
        });
        f64::from(self.histogram.top) - negatives.midpoint(positives)
    }

    /// Adds to each row the value of its leaf, unless that makes the objective worse.
    /// Returns whether it has.
    pub fn add_unless_worse(
        &mut self,
        leaf_of_row: &[u8],
        leaf_values: &LeafValues,
        matrix: &Matrix,
        workers: &Workers,
    ) -> bool {
        let (least, most) = extremes(leaf_values);
        let (bottom, top) = (self.histogram.bottom() + least, self.histogram.top + most);
        let height = self.points.len().div_ceil(workers.threads()).max(ROWS_PER_TASK);
        let workers = if height < self.points.len() { workers } else { &Workers::SERIAL };
        let parts = workers.map(self.trial.chunks_mut(height).enumerate(), |(task, trial)| {
            let chunk = task * height..task * height + trial.len();
            let rows = self.points[chunk.clone()].iter().zip(&leaf_of_row[chunk.clone()]);
            for (trial, (&points, &leaf)) in trial.iter_mut().zip(rows) {
                *trial = points + leaf_values[usize::from(leaf)];
            }
            let mut histogram = ScoreHistogram::empty(bottom, top);
            histogram.count(matrix, chunk, trial);
            histogram
        });
        let histogram = parts.into_iter().reduce(ScoreHistogram::merged).expect("there are rows");
        let histogram = histogram.trimmed();

        let scaled = ScaledHistogram { histogram: &histogram, class_scale: self.class_scale };
        let value = self.objective.for_acceptance().value(scaled);
        let is_worse = value < self.value - ROUNDING && is_on("acceptance");
        if is_worse || histogram.masses.len() > MAX_RANGE {
            return false;
        }
        self.value = value;
        self.histogram = histogram;
        std::mem::swap(&mut self.points, &mut self.trial);
        true
    }
}

fn extremes(values: &[i32]) -> (i32, i32) {
    values.iter().fold((i32::MAX, i32::MIN), |(least, most), &it| (least.min(it), most.max(it)))
}
