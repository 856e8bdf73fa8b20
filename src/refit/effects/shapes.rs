//! How one feature enters the effects: a few smooth shapes, drawn as a staircase.

use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::defaults::effects::*;
use crate::kernels::kernel;
use crate::kernels::lanes::Lanes;
use crate::logistic::{log_odds, probability};
use crate::model::rules::{Condition, Rule};

/// A feature's bins are gathered into slots: the stairs of the ordered bins, then each other bin.
/// Its coefficients are those of the shapes on the stairs, then one for each other slot.
pub(super) struct Shapes {
    pub feature: usize,
    pub slot_of_bin: Vec<u32>,
    /// Each shape's height on each stair. Their means are 0, and they are uncorrelated.
    shapes: Vec<Vec<f32>>,
    n_stairs: usize,
    /// Each slot's share of the rows.
    shares: Vec<f32>,
    /// The rows by slot, and where each slot's end. Those of the `usual` slot are not listed.
    rows: Vec<u16>,
    ends: Vec<u32>,
    pub usual: usize,
}

impl Shapes {
    /// `codes` are those of `n_rows` rows. A `monotone` feature gets only the rising shape.
    pub fn new(
        feature: usize,
        described: &Feature,
        codes: &Codes,
        n_rows: usize,
        monotone: bool,
    ) -> Self {
        let mut counts = vec![0; described.shares.len()];
        codes.for_each_stored(|_, bin| counts[bin as usize] += 1);
        if let Some(zero) = codes.unstored_bin() {
            counts[zero as usize] += n_rows - counts.iter().sum::<usize>();
        }
        let n_ordered = described.binning.n_ordered() as usize;
        let mut slot_of_bin = stairs(&counts[..n_ordered]);
        let n_stairs = slot_of_bin.last().map_or(0, |last| last + 1);
        slot_of_bin.extend((n_stairs..).take(counts.len() - n_ordered));
        let mut sizes = vec![0; n_stairs as usize + counts.len() - n_ordered];
        slot_of_bin.iter().zip(&counts).for_each(|(&slot, count)| sizes[slot as usize] += count);
        let shares = Vec::from_iter(sizes.iter().map(|&size| size as f64 / n_rows as f64));

        let usual = (0..sizes.len()).max_by_key(|&slot| sizes[slot]).unwrap_or(0);
        let mut listed = 0;
        let start = |(slot, &size): (usize, &usize)| {
            let start = listed;
            listed += if slot == usual { 0 } else { size as u32 };
            start
        };
        let mut ends = Vec::from_iter(sizes.iter().enumerate().map(start));
        // The usual slot's rows all go to one spare place, which takes no branch.
        let mut rows = vec![0; listed as usize + 1];
        let start_of_usual = std::mem::replace(&mut ends[usual], listed);
        let is_usual = |bin: u32| slot_of_bin[bin as usize] as usize == usual;
        codes.for_each_row(n_rows, is_usual, |row, bin| {
            let slot = slot_of_bin[bin as usize] as usize;
            rows[ends[slot] as usize] = row as u16;
            ends[slot] += u32::from(slot != usual);
        });
        ends[usual] = start_of_usual;
        Self {
            feature,
            slot_of_bin,
            shapes: shapes(&shares[..n_stairs as usize], monotone),
            n_stairs: n_stairs as usize,
            shares: shares.iter().map(|&share| share as f32).collect(),
            rows,
            ends,
            usual,
        }
    }

    pub fn n_cells(&self) -> usize {
        self.rows.len() + self.ends.len()
    }

    /// The variance over the rows of what each coefficient multiplies.
    pub fn variances(&self) -> impl Iterator<Item = f32> {
        let of_shape =
            |shape: &Vec<f32>| shape.iter().zip(&self.shares).map(|(x, share)| x * x * share).sum();
        let others = self.shares[self.n_stairs..].iter().map(|share| share * (1.0 - share));
        self.shapes.iter().map(of_shape).chain(others)
    }

    /// Each coefficient's pull from the rows' `residuals`, whose sum is `total`.
    pub fn pulls(&self, residuals: &[Lanes], total: Lanes) -> Vec<Lanes> {
        let mut sums = slot_sums(self, residuals);
        sums[self.usual] = sums.iter().fold(total, |rest, &sum| rest - sum);
        sums.iter_mut()
            .zip(&self.shares)
            .for_each(|(sum, &share)| *sum = *sum - total * Lanes::splat(share));
        let of_shape = |shape: &Vec<f32>| weighted_sum(&sums, shape);
        self.shapes.iter().map(of_shape).chain(sums[self.n_stairs..].iter().copied()).collect()
    }

    /// What these coefficients give each slot. The mean over the rows is 0.
    pub fn heights(&self, coefficients: &[Lanes]) -> Vec<Lanes> {
        let (of_shapes, others) = coefficients.split_at(self.shapes.len());
        let on_stair = |stair: usize| {
            let terms = self.shapes.iter().zip(of_shapes);
            terms.fold(Lanes::default(), |sum, (shape, &by)| sum + by * Lanes::splat(shape[stair]))
        };
        let mean = weighted_sum(others, &self.shares[self.n_stairs..]);
        (0..self.n_stairs).map(on_stair).chain(others.iter().copied()).map(|it| it - mean).collect()
    }

    /// Sets to 0 a monotone feature's slope where it has the wrong sign.
    pub fn constrain(&self, coefficients: &mut [Lanes], rising: bool) {
        for slope in coefficients[..self.shapes.len()].iter_mut().flat_map(|lanes| &mut lanes.0) {
            *slope = if rising { slope.max(0.0) } else { slope.min(0.0) };
        }
    }

    /// Rules that add up to each slot's `points`, less the constant that is returned. A stair's rule
    /// takes all the stairs above it, so it is monotone by itself.
    pub fn rules(&self, points: &[i32], rules: &mut Vec<Rule>) -> i32 {
        let (of_stairs, others) = points.split_at(self.n_stairs);
        let n_ordered = self.slot_of_bin.len() - others.len();
        let base = of_stairs.first().copied().unwrap_or(0);
        let mut add = |condition, value| rules.push(Rule { depth: 0, condition, value });
        for (stair, pair) in (1..).zip(of_stairs.windows(2)).filter(|(_, pair)| pair[0] != pair[1])
        {
            let first = self.slot_of_bin.partition_point(|&slot| slot < stair) as u32;
            add(Condition::new(self.feature, [(first, n_ordered as u32)]), pair[1] - pair[0]);
        }
        let seen = (n_ordered as u32..).zip(others).filter(|(_, points)| **points != base);
        let mut bins = Vec::from_iter(seen.map(|(bin, points)| (points - base, bin)));
        bins.sort_unstable();
        for same in bins.chunk_by(|a, b| a.0 == b.0) {
            add(Condition::new(self.feature, same.iter().map(|it| (it.1, it.1 + 1))), same[0].0);
        }
        base
    }

    /// Each slot's height in whole points. Levels are rounded further, so that many share a rule.
    pub fn rounded(&self, heights: &[f64]) -> Vec<i32> {
        let largest = heights[self.n_stairs..].iter().fold(0.0, |most: f64, it| most.max(it.abs()));
        let coarse =
            if self.n_stairs == 0 { (largest / LEVEL_CLASSES).ceil().max(1.0) } else { 1.0 };
        heights.iter().map(|height| ((height / coarse).round() * coarse) as i32).collect()
    }

    #[inline(always)]
    fn by_slot(&self) -> impl Iterator<Item = &[u16]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.rows[start as usize..end as usize])
    }
}

fn weighted_sum(values: &[Lanes], weights: &[f32]) -> Lanes {
    values
        .iter()
        .zip(weights)
        .fold(Lanes::default(), |sum, (&value, &by)| sum + value * Lanes::splat(by))
}

/// Each ordered bin's stair. They are about equally wide in the log-odds of the rank.
fn stairs(counts: &[usize]) -> Vec<u32> {
    let total: usize = counts.iter().sum();
    let (mut below, mut stair, mut next) = (0, 0, 1);
    let stair_of = |&count: &usize| {
        if below >= next && count > 0 {
            let edge = log_odds(below as f64 / total as f64);
            let width = STAIR * (edge.abs() / NARROW_STAIRS).max(1.0);
            next = ((probability(edge + width) * total as f64) as usize).max(below + 1);
            stair += 1;
        }
        below += count;
        stair
    };
    counts.iter().map(stair_of).collect()
}

/// A ramp, scaled so that an indicator's is one step of 1, and a peak in the middle.
fn shapes(shares: &[f64], monotone: bool) -> Vec<Vec<f32>> {
    if shares.len() < 2 {
        return Vec::new();
    }
    let total: f64 = shares.iter().sum();
    let mut below = 0.0;
    let mid_rank = |share: &f64| {
        below += share;
        (below - share / 2.0) / total
    };
    let ranks = Vec::from_iter(shares.iter().map(mid_rank));
    let mean = |of: &dyn Fn(usize) -> f64| {
        (0..shares.len()).map(|at| of(at) * shares[at]).sum::<f64>() / total
    };
    let mut shapes = vec![vec![1.0; shares.len()]];
    let candidates: [fn(f64) -> f64; 2] = [log_odds, |rank| PEAK * (rank - 0.5).abs()];
    for of_rank in &candidates[..if monotone || shares.len() == 2 { 1 } else { 2 }] {
        let mut shape = Vec::from_iter(ranks.iter().map(|&rank| of_rank(rank)));
        for other in &shapes {
            let overlap =
                mean(&|at| shape[at] * other[at]) / mean(&|at| other[at] * other[at]).max(1e-30);
            shape.iter_mut().zip(other).for_each(|(height, other)| *height -= overlap * other);
        }
        shapes.push(shape);
    }
    let ramp = &shapes[1];
    let (lift, high) = (mean(&|at| ramp[at].max(0.0)), mean(&|at| f64::from(ramp[at] > 0.0)));
    shapes[1].iter_mut().for_each(|height| *height *= high * (1.0 - high) / lift);
    shapes[1..].iter().map(|shape| shape.iter().map(|&height| height as f32).collect()).collect()
}

kernel! {
    fn slot_sums(shapes: &Shapes, values: &[Lanes]) -> Vec<Lanes> {
        let mut sums = Vec::with_capacity(shapes.ends.len());
        for rows in shapes.by_slot() {
            // Four sums, so that no addition waits for the last.
            let ((fours, rest), mut parts) = (rows.as_chunks::<4>(), [Lanes::default(); 4]);
            for rows in fours {
                for at in 0..4 {
                    parts[at] = parts[at] + values[usize::from(rows[at])];
                }
            }
            for &row in rest {
                parts[0] = parts[0] + values[usize::from(row)];
            }
            sums.push((parts[0] + parts[1]) + (parts[2] + parts[3]));
        }
        sums
    }
}

kernel! {
    /// Adds each row's height, less that of the usual slot.
    pub(super) fn add_heights(shapes: &Shapes, heights: &[Lanes], sums: &mut [Lanes]) {
        for (rows, &height) in shapes.by_slot().zip(heights) {
            let height = height - heights[shapes.usual];
            for &row in rows {
                sums[usize::from(row)] = sums[usize::from(row)] + height;
            }
        }
    }
}
