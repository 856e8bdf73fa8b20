//! A run's scores. They are whole numbers, so a histogram of them gives the exact metric.

use crate::metric::objective::{Groups, Objective};
use crate::metric::sweep::{Mass, Sweep};
use crate::sample::{ByClass, Weights};

/// A run's scores never span more points than this.
const MAX_RANGE: usize = 1 << 15;
/// Two sums of one value, taken in different groups, may differ by this much.
const ROUNDING: f64 = 1e-14;

/// For each class, the weight at each score from the highest down.
pub(crate) type Histogram = [Vec<i64>; 2];

pub(crate) struct Ledger {
    objective: Objective,
    /// Turns each class's weights into its share of the whole population.
    pub factor: Mass<f64>,
    scores: Vec<i32>,
    top: i32,
    pub histogram: Histogram,
    /// The objective now.
    standing: f64,
}

struct Scaled<'a> {
    histogram: &'a Histogram,
    factor: Mass<f64>,
}

impl Groups<f64> for Scaled<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let [negatives, positives] = self.histogram;
        let mut above = [0; 2];
        for (negative, positive) in negatives.iter().zip(positives) {
            above = [above[0] + negative, above[1] + positive];
            sweep.pass([above[0] as f64 * self.factor[0], above[1] as f64 * self.factor[1]]);
        }
    }
}

impl Ledger {
    pub fn new(objective: Objective, scores: Vec<i32>, rows: &ByClass, weights: &Weights) -> Self {
        let held = || rows.iter().flatten().map(|&row| scores[row as usize]);
        let (bottom, top) = (held().min().unwrap_or(0), held().max().unwrap_or(0));
        let factor = [0, 1].map(|class| objective.prior[class] / weights.sum(&rows[class]));
        let histogram = [0, 1].map(|_| vec![0; (top - bottom) as usize + 1]);
        let mut ledger = Self { objective, factor, scores, top, histogram, standing: 0.0 };
        ledger.histogram = ledger.tally(rows, weights);
        ledger.standing = ledger.value(&ledger.histogram);
        ledger
    }

    pub fn loss(&self) -> f64 {
        1.0 - self.standing
    }

    pub fn range(&self) -> usize {
        self.histogram[0].len() - 1
    }

    /// Halfway between the mean scores of the two classes.
    pub fn centre(&self) -> i32 {
        let mean_depth = |class: usize| {
            let moments = (0..)
                .zip(&self.histogram[class])
                .map(|(depth, &mass)| f64::from(depth) * mass as f64);
            moments.sum::<f64>() * self.factor[class] / self.objective.prior[class]
        };
        self.top - mean_depth(0).midpoint(mean_depth(1)).round() as i32
    }

    /// Tells how far a row's score is below the highest.
    #[inline(always)]
    pub fn depths(&self) -> impl Fn(u32) -> usize + Copy {
        let (top, scores) = (self.top, &self.scores[..]);
        move |row| (top - scores[row as usize]) as u32 as usize
    }

    pub fn tally(&self, rows: &ByClass, weights: &Weights) -> Histogram {
        let depth = self.depths();
        rows.each_ref().map(|rows| {
            let mut histogram = vec![0; self.range() + 1];
            match weights.each() {
                None => rows.iter().for_each(|&row| histogram[depth(row)] += 1),
                Some(each) => {
                    rows.iter().for_each(|&row| histogram[depth(row)] += each[row as usize] as i64)
                }
            }
            histogram
        })
    }

    /// The histograms of the two sides of a region, by tallying only the smaller.
    pub fn tally_sides(
        &self,
        sides: &[ByClass; 2],
        mut both: Histogram,
        weights: &Weights,
    ) -> [Histogram; 2] {
        let [low, high] = sides.each_ref().map(|rows| rows[0].len() + rows[1].len());
        let smaller = self.tally(&sides[usize::from(high < low)], weights);
        for (both, smaller) in both.iter_mut().zip(&smaller) {
            both.iter_mut().zip(smaller).for_each(|(both, smaller)| *both -= smaller);
        }
        if high < low { [both, smaller] } else { [smaller, both] }
    }

    fn value(&self, histogram: &Histogram) -> f64 {
        self.objective.value(Scaled { histogram, factor: self.factor })
    }

    /// Adds `shift` to the scores of `rows`, whose histogram is `moved`, unless that makes the
    /// objective worse.
    pub fn try_shift(&mut self, rows: &ByClass, moved: &Histogram, shift: i32) -> bool {
        let (rise, fall) = (shift.max(0) as usize, (-shift).max(0) as usize);
        let mut after = [0, 1].map(|class| {
            let (all, moved) = (&self.histogram[class], &moved[class]);
            let mut after = vec![0; all.len() + rise + fall];
            after[rise..]
                .iter_mut()
                .zip(all)
                .zip(moved)
                .for_each(|((to, all), moved)| *to = all - moved);
            after[fall..].iter_mut().zip(moved).for_each(|(to, moved)| *to += moved);
            after
        });
        let value = self.value(&after);
        let mut occupied = (0..after[0].len()).filter(|&at| after[0][at] + after[1][at] > 0);
        let first = occupied.next().unwrap_or(0);
        let last = occupied.next_back().unwrap_or(first);
        if value < self.standing - ROUNDING || last - first > MAX_RANGE {
            return false;
        }
        self.standing = value;
        for class in &mut after {
            class.truncate(last + 1);
            class.drain(..first);
        }
        self.top += rise as i32 - first as i32;
        self.histogram = after;
        let scores = &mut self.scores[..];
        rows.iter().for_each(|rows| rows.iter().for_each(|&row| scores[row as usize] += shift));
        true
    }
}
