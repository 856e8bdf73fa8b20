//! A run's scores, which take only those steps that leave the exact objective no worse.

use super::histogram::Histogram;
use crate::data::{ByClass, Mass, Weights};
use crate::defaults::is_on;
use crate::metric::{Groups, Objective, Sweep};

/// A run's scores never span more points than this.
const MAX_RANGE: usize = 1 << 15;
/// Two sums of one value, taken in different groups, may differ by this much.
const ROUNDING: f64 = 1e-14;

pub(super) struct Scores {
    objective: Objective,
    /// Turns each class's weights into its share of the whole population.
    pub factor: Mass<f64>,
    /// Of every row of the run's table. The histogram counts only those that it learns from.
    pub points: Vec<i32>,
    pub histogram: Histogram,
    /// The objective now.
    standing: f64,
    /// Where a change is tried.
    trial: (Vec<i32>, Histogram),
}

#[derive(Clone, Copy)]
struct Scaled<'a>(&'a Histogram, Mass<f64>);

impl Groups<f64> for Scaled<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let (Self(histogram, factor), mut above) = (self, [0; 2]);
        for mass in &histogram.masses {
            above = [above[0] + mass[0], above[1] + mass[1]];
            sweep.pass([above[0] as f64 * factor[0], above[1] as f64 * factor[1]]);
        }
    }
}

impl Scores {
    pub fn new(objective: Objective, points: Vec<i32>, rows: &ByClass, weights: &Weights) -> Self {
        let factor = [0, 1].map(|class| objective.prior[class] / weights.sum(&rows[class]));
        let mut histogram = Histogram::default();
        histogram.tally(&points, rows, weights);
        let standing = objective.value(Scaled(&histogram, factor));
        Self { objective, factor, points, histogram, standing, trial: Default::default() }
    }

    /// Halfway between the mean scores of the two classes.
    pub fn centre(&self) -> f64 {
        let mean_depth = |class: usize| {
            let depths = (0..).zip(&self.histogram.masses);
            let moment: f64 =
                depths.map(|(depth, mass)| f64::from(depth) * mass[class] as f64).sum();
            moment * self.factor[class] / self.objective.prior[class]
        };
        f64::from(self.histogram.top) - mean_depth(0).midpoint(mean_depth(1))
    }

    /// Adds to each row the shift of its leaf, unless that makes the objective worse.
    pub fn try_shifts(
        &mut self,
        leaves: &[u8],
        shifts: &[i32; 256],
        rows: &ByClass,
        weights: &Weights,
    ) -> bool {
        let (points, histogram) = &mut self.trial;
        points.clear();
        points.extend(
            self.points.iter().zip(leaves).map(|(at, &leaf)| at + shifts[usize::from(leaf)]),
        );
        histogram.tally(points, rows, weights);
        let value = self.objective.value(Scaled(histogram, self.factor));
        let is_no_worse = value >= self.standing - ROUNDING || !is_on("acceptance");
        let is_kept = is_no_worse && histogram.range() <= MAX_RANGE;
        if is_kept {
            self.standing = value;
            std::mem::swap(&mut self.points, points);
            std::mem::swap(&mut self.histogram, histogram);
        }
        is_kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metric::Target;

    #[test]
    fn only_a_step_that_ranks_no_worse_is_taken() {
        let objective =
            Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };
        let (rows, weights) = ([vec![0, 1], vec![2, 3]], Weights::default());
        let mut scores = Scores::new(objective, vec![0, 2, 1, 3, 9], &rows, &weights);
        let shifts = std::array::from_fn(|leaf| 2 * leaf as i32);
        assert!(!scores.try_shifts(&[1, 0, 0, 0, 0], &shifts, &rows, &weights));
        assert_eq!((scores.standing, &scores.points[..]), (0.75, &[0, 2, 1, 3, 9][..]));
        assert!(scores.try_shifts(&[0, 0, 1, 0, 1], &shifts, &rows, &weights));
        assert_eq!((scores.standing, scores.centre(), scores.points[4]), (1.0, 2.0, 11));
    }
}
