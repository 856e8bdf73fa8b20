//! How one feature enters the additive model: a few smooth shapes, drawn as a staircase.

use super::Term;
use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::defaults::additive::{LEVEL_CLASSES, PEAK, STAIR};
use crate::kernels::lanes::Lanes;
use crate::logistic::{log_odds, probability};
use crate::model::rules::{Condition, Rule};

/// A feature's bins are gathered into slots: the stairs of the ordered bins, then each other bin.
/// Its coefficients are those of the shapes on the stairs, then one for each other slot.
pub(super) struct Shapes {
    pub feature: usize,
    pub ridge: f32,
    /// Each bin's slot.
    pub slot_of: Vec<usize>,
    /// The first bin of each stair, and where the last one ends.
    stairs: Vec<u32>,
    /// Each shape's height on each stair. Their means are 0, and they are uncorrelated.
    pub shapes: Vec<Vec<f32>>,
    /// Each slot's rows and their share. Those of the `usual` slot are not listed.
    pub rows: Vec<Vec<u16>>,
    shares: Vec<f32>,
    pub usual: usize,
}

impl Shapes {
    /// `codes` are those of `n_rows` rows. A `monotone` feature gets only the rising shape.
    pub fn new(term: Term, of: &Feature, codes: &Codes, n_rows: usize, monotone: bool) -> Self {
        let mut counts = vec![0; of.shares.len()];
        codes.for_each_stored(|_, bin| counts[bin as usize] += 1);
        let unstored = n_rows - counts.iter().sum::<usize>();
        counts[codes.unstored_bin().unwrap_or(0) as usize] += unstored;
        let stairs = stairs(&counts[..of.binning.n_ordered() as usize]);
        let edges = stairs.iter().copied().chain(of.binning.n_ordered() + 1..=counts.len() as u32);
        let (mut slot_of, mut sizes) = (Vec::new(), Vec::<usize>::new());
        for end in edges.skip(1) {
            sizes.push(counts[slot_of.len()..end as usize].iter().sum());
            slot_of.resize(end as usize, sizes.len() - 1);
        }
        let usual = (0..sizes.len()).max_by_key(|&slot| sizes[slot]).unwrap_or(0);
        let mut rows = Vec::from_iter(sizes.iter().map(|_| Vec::new()));
        let is_usual = |bin: u32| slot_of[bin as usize] == usual;
        codes.for_each_row(n_rows, is_usual, |row, bin| {
            rows[slot_of[bin as usize]].push(row as u16)
        });
        rows[usual] = Vec::new();
        let shapes = shapes(&sizes[..stairs.len() - 1], Tails::of(of), monotone);
        let shares = sizes.iter().map(|&size| size as f32 / n_rows as f32).collect();
        Self {
            feature: term.feature,
            ridge: term.ridge,
            slot_of,
            stairs,
            shapes,
            rows,
            shares,
            usual,
        }
    }

    fn n_stairs(&self) -> usize {
        self.stairs.len() - 1
    }

    /// The number of its coefficients.
    pub fn width(&self) -> usize {
        self.shapes.len() + self.shares.len() - self.n_stairs()
    }

    pub fn variances(&self) -> impl Iterator<Item = f32> {
        let of_shape = |it: &Vec<f32>| it.iter().zip(&self.shares).map(|(x, by)| x * x * by).sum();
        let others = self.shares[self.n_stairs()..].iter().map(|share| share * (1.0 - share));
        self.shapes.iter().map(of_shape).chain(others)
    }

    /// Each coefficient's gradient, from the `sums` of the listed rows' residuals and the `total` of all.
    pub fn gradient(&self, mut sums: Vec<Lanes>, total: Lanes) -> Vec<Lanes> {
        sums[self.usual] = sums.iter().fold(total, |rest, &sum| rest - sum);
        sums.iter_mut()
            .zip(&self.shares)
            .for_each(|(it, &by)| *it = *it - total * Lanes::splat(by));
        let of_shapes = self.shapes.iter().map(|shape| weighted_sum(&sums, shape.iter().copied()));
        of_shapes.chain(sums[self.n_stairs()..].iter().copied()).collect()
    }

    /// What these coefficients give each slot. The mean over the rows is 0.
    pub fn heights(&self, coefficients: &[Lanes]) -> Vec<Lanes> {
        let (of_shapes, others) = coefficients.split_at(self.shapes.len());
        let on_stair =
            |stair: usize| weighted_sum(of_shapes, self.shapes.iter().map(|it| it[stair]));
        let mean = weighted_sum(others, self.shares[self.n_stairs()..].iter().copied());
        (0..self.n_stairs())
            .map(on_stair)
            .chain(others.iter().copied())
            .map(|it| it - mean)
            .collect()
    }

    /// Rules that add up to each slot's `points`, less the constant that is returned. A stair's rule
    /// takes all the stairs above it, so it is monotone by itself. Levels are rounded, so that many share one.
    pub fn rules(&self, points: &[f64], rules: &mut Vec<Rule>) -> i32 {
        let largest = points.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
        let coarse = (f64::from(self.n_stairs() == 0) * largest / LEVEL_CLASSES).ceil().max(1.0);
        let points =
            Vec::from_iter(points.iter().map(|it| ((it / coarse).round() * coarse) as i32));
        let (of_stairs, others) = points.split_at(self.n_stairs());
        let (end, base) = (self.stairs[self.n_stairs()], of_stairs.first().copied().unwrap_or(0));
        let mut add = |condition, value| rules.push(Rule { depth: 0, condition, value });
        for (&first, pair) in self.stairs[1..].iter().zip(of_stairs.windows(2)) {
            add(Condition::new(self.feature, [(first, end)]), pair[1] - pair[0]);
        }
        let mut bins = Vec::from_iter(others.iter().map(|points| points - base).zip(end..));
        bins.sort_unstable();
        for same in bins.chunk_by(|a, b| a.0 == b.0) {
            add(Condition::new(self.feature, same.iter().map(|it| (it.1, it.1 + 1))), same[0].0);
        }
        base
    }
}

fn weighted_sum(values: &[Lanes], weights: impl Iterator<Item = f32>) -> Lanes {
    values.iter().zip(weights).fold(Lanes::default(), |sum, (&it, by)| sum + it * Lanes::splat(by))
}

/// Stairs that are about equally wide in the log-odds of the rank, and wider in the far tails.
fn stairs(counts: &[usize]) -> Vec<u32> {
    let (total, mut below, mut next, mut edges) = (counts.iter().sum::<usize>(), 0, 1, vec![0]);
    for (bin, &count) in (0..).zip(counts) {
        if below >= next && count > 0 {
            let edge = log_odds(below as f64 / total as f64);
            let top = probability(edge + STAIR.0 * (edge.abs() / STAIR.1).max(1.0));
            next = ((top * total as f64) as usize).max(below + 1);
            edges.push(bin);
        }
        below += count;
    }
    edges.extend((!counts.is_empty()).then_some(counts.len() as u32));
    edges
}

/// How long a column's lower and upper tails are, from 0 for a uniform distribution's to 1 for a
/// logistic one's.
#[derive(Clone, Copy)]
struct Tails([f64; 2]);

impl Tails {
    const LONG: Self = Self([1.0; 2]);

    fn of(feature: &Feature) -> Self {
        let Some(cuts) = feature.binning.cuts().filter(|cuts| cuts.len() > 1) else {
            return Self::LONG;
        };
        let shares = &feature.shares[..cuts.len() + 1];
        let quantile = |share: f64| {
            let mut rest = share * shares.iter().sum::<f64>();
            let is_reached = |bin: &f64| {
                rest -= bin;
                rest <= 0.0
            };
            cuts[shares.iter().position(is_reached).unwrap_or(cuts.len()).min(cuts.len() - 1)]
        };
        // The distance from the median to the 99th percentile, over that to the quartile.
        let (uniform, logistic) = (0.49 / 0.25, log_odds(0.99) / log_odds(0.75));
        Self([(0.01, 0.25), (0.99, 0.75)].map(|(far, near)| {
            let reach = (quantile(far) - quantile(0.5)) / (quantile(near) - quantile(0.5));
            let length = (reach - uniform) / (logistic - uniform);
            if length.is_finite() { length.clamp(0.0, 1.0) } else { 1.0 }
        }))
    }

    /// A rising function of the rank, whose ends are no steeper than the column's own values. So the
    /// last days of a date, or the last of some serial numbers, are not taken for extremes.
    fn ramp(self, rank: f64) -> f64 {
        let length = self.0[usize::from(rank > 0.5)];
        length * log_odds(rank) + (1.0 - length) * 4.0 * (rank - 0.5)
    }
}

/// On stairs of these sizes: a ramp, scaled so that an indicator's is one step of 1, and a peak in the middle.
fn shapes(sizes: &[usize], tails: Tails, monotone: bool) -> Vec<Vec<f32>> {
    let total = sizes.iter().sum::<usize>() as f64;
    let mid_rank =
        |at: usize| (sizes[..at].iter().sum::<usize>() as f64 + sizes[at] as f64 / 2.0) / total;
    let mean = |of: &dyn Fn(usize) -> f64| {
        (0..sizes.len()).map(|at| of(at) * sizes[at] as f64 / total).sum::<f64>()
    };
    let centred = |of_rank: &dyn Fn(f64) -> f64| {
        let mean = mean(&|at| of_rank(mid_rank(at)));
        Vec::from_iter((0..sizes.len()).map(|at| of_rank(mid_rank(at)) - mean))
    };
    let (ramp, mut peak) = (centred(&|rank| tails.ramp(rank)), centred(&|rank| (rank - 0.5).abs()));
    // On a column that is mostly one value, the peak would only be a second ramp.
    let overlap = mean(&|at| peak[at] * ramp[at]) / mean(&|at| ramp[at] * ramp[at]);
    peak.iter_mut().zip(&ramp).for_each(|(peak, ramp)| *peak -= overlap * ramp);
    let (lift, high) = (mean(&|at| ramp[at].max(0.0)), mean(&|at| f64::from(ramp[at] > 0.0)));
    let shapes = [(ramp, high * (1.0 - high) / lift), (peak, PEAK)].into_iter();
    let count = sizes.len().saturating_sub(1).min(2 - usize::from(monotone));
    shapes.take(count).map(|(of, by)| of.iter().map(|it| (it * by) as f32).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peak_of_a_sparse_column_does_not_repeat_its_ramp() {
        let sizes = [9_970, 10, 10, 10];
        let shapes = shapes(&sizes, Tails::LONG, false);
        let overlap = (0..4).map(|at| shapes[0][at] * shapes[1][at] * sizes[at] as f32);
        assert!(overlap.sum::<f32>().abs() < 1e-3);
    }

    #[test]
    fn an_indicator_has_one_centred_step_and_a_constant_has_none() {
        let (stairs, shapes) = (stairs(&[0, 90, 0, 10]), shapes(&[90, 10], Tails::LONG, false));
        assert_eq!((stairs, shapes.len()), (vec![0, 3, 4], 1));
        assert!((shapes[0][0] + 0.1).abs() < 1e-6 && (shapes[0][1] - 0.9).abs() < 1e-6);
        assert!(super::shapes(&[100], Tails::LONG, false).is_empty());
    }
}
