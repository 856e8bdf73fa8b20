//! A run's scores. They are whole numbers, so a histogram of them gives the exact metric.

use crate::metric::objective::{Groups, Objective};
use crate::metric::sweep::{Mass, Sweep};
use crate::sample::{ByClass, Weights};

/// The weight at each score, from the highest down.
pub(crate) type Histogram = Vec<Mass<f64>>;

pub(crate) struct Ledger {
    objective: Objective,
    /// Turns each class's weights into its share of the whole population.
    pub factor: Mass<f64>,
    scores: Vec<i32>,
    top: i32,
    pub histogram: Histogram,
    /// The objective, and the margin with which it was found.
    standing: (usize, f64),
}

struct Scaled<'a> {
    histogram: &'a [Mass<f64>],
    factor: Mass<f64>,
    margin: usize,
}

impl Groups<f64> for Scaled<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut above = [0.0; 2];
        let mass = |at: usize, class: usize| self.histogram.get(at).map_or(0.0, |mass| mass[class]);
        for at in 0..self.histogram.len() + self.margin {
            above = [above[0] + mass(at, 0), above[1] + mass(at.wrapping_sub(self.margin), 1)];
            sweep.pass([above[0] * self.factor[0], above[1] * self.factor[1]]);
        }
    }
}

impl Ledger {
    pub fn new(objective: Objective, scores: Vec<i32>, rows: &ByClass, weights: &Weights) -> Self {
        let held = || rows.iter().flatten().map(|&row| scores[row as usize]);
        let (bottom, top) = (held().min().unwrap_or(0), held().max().unwrap_or(0));
        let factor = [0, 1].map(|class| objective.prior[class] / weights.sum(&rows[class]));
        let histogram = vec![[0.0; 2]; (top - bottom) as usize + 1];
        let mut ledger =
            Self { objective, factor, scores, top, histogram, standing: (usize::MAX, 0.0) };
        ledger.histogram = ledger.tally(rows, weights);
        ledger
    }

    pub fn range(&self) -> usize {
        self.histogram.len() - 1
    }

    /// Halfway between the mean scores of the two classes.
    pub fn centre(&self) -> i32 {
        let mean_depth = |class: usize| {
            let sum: f64 = (0..)
                .zip(&self.histogram)
                .map(|(depth, mass)| f64::from(depth) * mass[class])
                .sum();
            sum * self.factor[class] / self.objective.prior[class]
        };
        self.top - mean_depth(0).midpoint(mean_depth(1)).round() as i32
    }

    /// How far the row's score is below the highest.
    #[inline(always)]
    pub fn depth(&self, row: u32) -> u32 {
        (self.top - self.scores[row as usize]) as u32
    }

    pub fn tally(&self, rows: &ByClass, weights: &Weights) -> Histogram {
        let mut histogram = vec![[0.0; 2]; self.histogram.len()];
        for (class, rows) in rows.iter().enumerate() {
            rows.iter()
                .for_each(|&row| histogram[self.depth(row) as usize][class] += weights.of(row));
        }
        histogram
    }

    fn value(&self, histogram: &[Mass<f64>], margin: usize) -> f64 {
        self.objective.value(Scaled { histogram, factor: self.factor, margin })
    }

    /// Adds `shift` to the rows' scores, unless that makes the objective worse.
    pub fn try_shift(
        &mut self,
        rows: &ByClass,
        weights: &Weights,
        shift: i32,
        margin: usize,
    ) -> bool {
        let moved = self.tally(rows, weights);
        let (rise, fall) = (shift.max(0) as usize, (-shift).max(0) as usize);
        let mut after = vec![[0.0; 2]; moved.len() + rise + fall];
        for ((to, all), moved) in after[rise..].iter_mut().zip(&self.histogram).zip(&moved) {
            *to = [all[0] - moved[0], all[1] - moved[1]];
        }
        for (to, moved) in after[fall..].iter_mut().zip(&moved) {
            *to = [to[0] + moved[0], to[1] + moved[1]];
        }
        if self.standing.0 != margin {
            self.standing = (margin, self.value(&self.histogram, margin));
        }
        let value = self.value(&after, margin);
        if value < self.standing.1
            || (value == self.standing.1 && crate::knob!("strict", 0.0) > 0.0)
        {
            return false;
        }
        self.standing.1 = value;
        let occupied = |mass: &Mass<f64>| mass[0] + mass[1] > 0.0;
        let first = after.iter().position(occupied).unwrap_or(0);
        after.truncate(after.iter().rposition(occupied).unwrap_or(0) + 1);
        after.drain(..first);
        self.top += rise as i32 - first as i32;
        self.histogram = after;
        rows.iter().flatten().for_each(|&row| self.scores[row as usize] += shift);
        true
    }
}
