//! A run's scores, which take only those shifts that leave the exact objective no worse.

use super::histogram::Histogram;
use super::regions::Rows;
use crate::data::{Mass, Weights};
use crate::metric::{Groups, Objective, Sweep};

/// A run's scores never span more points than this.
pub(super) const MAX_RANGE: usize = 1 << 15;
/// Two sums of one value, taken in different groups, may differ by this much.
const ROUNDING: f64 = 1e-14;

#[derive(Clone)]
pub(crate) struct Scores {
    objective: Objective,
    /// Turns each class's weights into its share of the whole population.
    pub factor: Mass<f64>,
    /// Of every row of the run's table. The histogram counts only the run's own.
    pub points: Vec<i32>,
    pub histogram: Histogram,
    /// The objective now.
    standing: f64,
}

#[derive(Clone, Copy)]
struct Scaled<'a> {
    histogram: &'a Histogram,
    factor: Mass<f64>,
}

impl Groups<f64> for Scaled<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut above = [0; 2];
        for mass in &self.histogram.masses {
            above = [above[0] + mass[0], above[1] + mass[1]];
            sweep.pass([above[0] as f64 * self.factor[0], above[1] as f64 * self.factor[1]]);
        }
    }
}

impl Scores {
    pub fn new(objective: Objective, points: Vec<i32>, rows: Rows, weights: &Weights) -> Self {
        let factor = [0, 1].map(|class| objective.prior[class] / weights.sum(rows[class]));
        let (mut histogram, (least, most)) = (Histogram::default(), extremes(&points));
        histogram.clear(most, least);
        histogram.tally(rows, weights, |row| points[row]);
        histogram.trim();
        let standing = objective.value(Scaled { histogram: &histogram, factor });
        Self { objective, factor, points, histogram, standing }
    }

    pub fn loss(&self) -> f64 {
        1.0 - self.standing
    }

    pub fn range(&self) -> usize {
        self.histogram.range()
    }

    /// Halfway between the mean scores of the two classes.
    pub fn centre(&self) -> i32 {
        let mean_depth = |class: usize| {
            let moments = (0..)
                .zip(&self.histogram.masses)
                .map(|(depth, mass)| f64::from(depth) * mass[class] as f64);
            moments.sum::<f64>() * self.factor[class] / self.objective.prior[class]
        };
        self.histogram.top - mean_depth(0).midpoint(mean_depth(1)).round() as i32
    }

    /// Tells how far a row's score is below the highest.
    #[inline(always)]
    pub fn depths(&self) -> impl Fn(u32) -> u32 + Copy {
        let (top, points) = (self.histogram.top, &self.points[..]);
        move |row| (top - points[row as usize]) as u32
    }

    /// Makes `histogram` that of `rows`, over the same scores as the run's own.
    pub fn tally(&self, rows: Rows, weights: &Weights, histogram: &mut Histogram) {
        let points = &self.points[..];
        histogram.clear(self.histogram.top, self.histogram.bottom());
        histogram.tally(rows, weights, |row| points[row]);
    }

    /// Fills the histograms of a region's two sides. The first comes in as the whole region's, so
    /// only the smaller side is tallied.
    pub fn tally_sides(
        &self,
        sides: [Rows; 2],
        weights: &Weights,
        [both, smaller]: &mut [Histogram; 2],
    ) {
        let [low, high] = sides.map(|rows| rows[0].len() + rows[1].len());
        self.tally(sides[usize::from(high < low)], weights, smaller);
        both.subtract(smaller);
        if high >= low {
            std::mem::swap(both, smaller);
        }
    }

    fn value(&self, histogram: &Histogram) -> f64 {
        self.objective.value(Scaled { histogram, factor: self.factor })
    }

    /// The objective with this histogram, unless that is worse than now.
    pub fn judge(&self, histogram: &Histogram) -> Option<f64> {
        Some(self.value(histogram)).filter(|&value| value >= self.standing - ROUNDING)
    }

    /// Adds `shift` to the scores of `rows`, whose histogram is `moved`, unless that makes the
    /// objective worse. `after` is only space to work in.
    pub fn try_shift(
        &mut self,
        rows: Rows,
        moved: &Histogram,
        shift: i32,
        after: &mut Histogram,
    ) -> bool {
        let all = &self.histogram;
        after.clear(
            all.top.max(moved.top + shift.max(0)),
            all.bottom().min(moved.bottom() + shift.min(0)),
        );
        after.add(all, 0);
        after.subtract(moved);
        after.add(moved, shift);
        after.trim();
        let Some(value) = self.judge(after).filter(|_| after.range() <= MAX_RANGE) else {
            return false;
        };
        self.standing = value;
        std::mem::swap(&mut self.histogram, after);
        let points = &mut self.points[..];
        for (eights, rest) in rows.map(<[_]>::as_chunks::<8>) {
            let mut raise = |row: u32| points[row as usize] += shift;
            eights.iter().for_each(|&eight| eight.into_iter().for_each(&mut raise));
            rest.iter().copied().for_each(raise);
        }
        true
    }

    /// Other scores of the same rows.
    pub fn with_points(&self, points: Vec<i32>, histogram: Histogram) -> Self {
        Self { standing: self.value(&histogram), points, histogram, ..*self }
    }

    /// The scores after `convert`, which must not reverse any two scores, has changed each one.
    pub fn converted(&self, convert: impl Fn(i32) -> i32) -> Self {
        let points = self.points.iter().map(|&score| convert(score)).collect();
        self.with_points(points, self.histogram.converted(convert))
    }
}

crate::kernels::kernel! {
    /// The least and the greatest of `values` and 0.
    pub(super) fn extremes(values: &[i32]) -> (i32, i32) {
        values.iter().fold((0, 0), |(least, most), &value| (least.min(value), most.max(value)))
    }
}
