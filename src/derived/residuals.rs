//! What a model got wrong on some rows, and how clearly a candidate tells of it.

use super::ColumnSearch;
use crate::binning::codes::Binned;
use crate::binning::cuts::quantile_values;
use crate::defaults::derived::*;
use crate::defaults::folds::FOLDS;
use crate::encode::Numbering;
use crate::kernels::cuts::count_cuts_below;
use crate::logistic::{intercept, probability};
use crate::rows::{ScoredRow, WeightedRow};

/// Each row's cell: a band of a number, or a combination of levels.
#[derive(Clone)]
pub(super) struct Cells {
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Cells {
    /// Bands of about equally many rows, and one for NaN. Thousands of candidates come here and nobody
    /// reads their cuts, so this skips the search for short decimals that `quantile_cuts` makes.
    pub fn of_numbers(values: &[f64]) -> Self {
        let some = values.iter().step_by(values.len().div_ceil(8 * BANDS));
        let mut some = Vec::from_iter(some.copied().filter(|value| !value.is_nan()));
        some.sort_unstable_by(f64::total_cmp);
        let cuts = Vec::from_iter(quantile_values(&some, BANDS).into_iter().map(f64::next_down));
        let mut of_row = vec![0; values.len()];
        count_cuts_below(&cuts, values, &mut of_row);
        for (band, value) in of_row.iter_mut().zip(values) {
            *band = if value.is_nan() { BANDS as u32 } else { *band };
        }
        Self { of_row, count: BANDS + 1 }
    }

    pub fn of_input(binned: &Binned, input: usize, rows: &[u32]) -> Self {
        Self {
            of_row: binned.columns[input].bins_at(rows),
            count: binned.features[input].shares.len(),
        }
    }

    /// From keys below `limit`.
    pub fn of_keys(keys: impl ExactSizeIterator<Item = u64>, limit: u64) -> Self {
        let Numbering { of_row, count } = Numbering::of_keys(keys, limit);
        Self { of_row, count }
    }

    pub fn crossed(&self, other: &Self) -> Self {
        let key = |(&a, &b): (&u32, &u32)| u64::from(a) * other.count as u64 + u64::from(b);
        Self::of_keys(
            self.of_row.iter().zip(&other.of_row).map(key),
            self.count as u64 * other.count as u64,
        )
    }
}

/// How well each cell's residuals in one block of the rows predict those in the others. What
/// holds only for a while, or for one group, earns nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    /// By chance, this is about a chi-square less its mean, `freedom`.
    pub excess: f64,
    freedom: f64,
    /// The part that comes from predicting the last block, in standard deviations.
    pub last: f64,
}

impl Evidence {
    /// How far it goes beyond `explained`, in normal standard deviations, as by Wilson and Hilferty.
    pub fn beyond(self, explained: f64) -> f64 {
        let freedom = self.freedom.max(1.0);
        (libm::cbrt(1.0 + (self.excess - explained) / freedom) - 1.0) * (4.5 * freedom).sqrt()
    }
}

/// The gradients and Hessians of the log loss. The rows count as a population of their own, so a
/// rare class weighs as much as it does among them.
pub(super) struct Residuals {
    /// Ascending.
    pub rows: Vec<u32>,
    blocks: Vec<u8>,
    pairs: Vec<[f32; 2]>,
}

/// A row of the table, and what is known of it.
#[derive(Clone, Copy)]
pub(super) struct Sampled {
    row: u32,
    pub label: bool,
    log_odds: f64,
    block: u8,
}

/// At most this many rows, evenly spaced in each class. A rare class has up to half.
pub(super) fn thinned(rows: &[Sampled], most: usize) -> Vec<Sampled> {
    let counts = [false, true].map(|class| rows.iter().filter(|it| it.label == class).count());
    let wanted = [0, 1].map(|class| counts[class].min(most - counts[1 - class].min(most / 2)));
    let mut owed = [0; 2];
    let is_kept = |row: &&Sampled| {
        let class = usize::from(row.label);
        let is_due = owed[class] + wanted[class] >= counts[class];
        owed[class] = (owed[class] + wanted[class]) % counts[class];
        is_due
    };
    rows.iter().filter(is_kept).copied().collect()
}

impl Residuals {
    /// The rows that test the candidates.
    pub fn sample(search: ColumnSearch, rows: &[WeightedRow], log_odds: &[f64]) -> Vec<Sampled> {
        let sampled = |(row, &log_odds): (&WeightedRow, &f64)| Sampled {
            row: row.index,
            label: row.is_event,
            log_odds,
            block: search.blocks.of(row.index) as u8,
        };
        thinned(&Vec::from_iter(rows.iter().zip(log_odds).map(sampled)), ROWS)
    }

    pub fn new(ColumnSearch { problem, .. }: ColumnSearch, rows: &[Sampled]) -> Self {
        let weight = |it: &Sampled| problem.population.weights.of(it.row);
        // In this unit, a sum of gradients has its Hessian for a variance.
        let squares: f64 = rows.iter().map(|it| weight(it) * weight(it)).sum();
        let unit = rows.iter().map(weight).sum::<f64>() / squares / problem.sampler.redundancy();
        let scored = |it: &Sampled| ScoredRow {
            is_event: it.label,
            score: it.log_odds,
            weight: weight(it) * unit,
        };
        let offset = intercept(rows.iter().map(scored));
        let pair = |it: &Sampled| {
            let chance = probability(it.log_odds + offset);
            let gradient = f64::from(it.label) - chance;
            // Where the model is sure and wrong, the gradients vary more than they would have it.
            let hessian = (chance * (1.0 - chance)).midpoint(gradient * gradient);
            [gradient, hessian].map(|value| (value * weight(it) * unit) as f32)
        };
        Self {
            rows: rows.iter().map(|it| it.row).collect(),
            blocks: rows.iter().map(|it| it.block).collect(),
            pairs: rows.iter().map(pair).collect(),
        }
    }

    fn sums(&self, cells: &Cells) -> Vec<[[f32; 2]; FOLDS]> {
        let mut sums = vec![[[0.0; 2]; FOLDS]; cells.count];
        for ((&cell, &block), pair) in cells.of_row.iter().zip(&self.blocks).zip(&self.pairs) {
            let sum = &mut sums[cell as usize][usize::from(block) % FOLDS];
            *sum = [sum[0] + pair[0], sum[1] + pair[1]];
        }
        sums
    }

    pub fn evidence(&self, cells: &Cells) -> Evidence {
        let ([mut excess, mut freedom], mut last) = ([0.0; 2], [0.0; 2]);
        for blocks in self.sums(cells) {
            let shrink = 1.0 / (RIDGE + blocks.iter().map(|sum| sum[1]).sum::<f32>());
            let mut earlier = [0.0; 2];
            let terms = blocks.map(|[gradient, hessian]| {
                let term = [gradient * earlier[0] * shrink, hessian * earlier[1] * shrink * shrink];
                earlier = [earlier[0] + gradient, earlier[1] + hessian];
                term
            });
            excess += 2.0 * f64::from(terms.iter().map(|term| term[0]).sum::<f32>());
            freedom += 2.0 * f64::from(terms.iter().map(|term| term[1]).sum::<f32>());
            last = [0, 1].map(|at| last[at] + f64::from(terms[FOLDS - 1][at]));
        }
        Evidence { excess, freedom, last: last[0] / last[1].max(1e-9).sqrt() }
    }

    /// Takes a Newton step in each cell.
    pub fn take_out(&mut self, cells: &Cells) {
        let step = |blocks: [[f32; 2]; FOLDS]| {
            let [gradient, hessian] =
                [0, 1].map(|at| blocks.iter().map(|sum| sum[at]).sum::<f32>());
            RATE * gradient / (hessian + RIDGE)
        };
        let steps = Vec::from_iter(self.sums(cells).into_iter().map(step));
        for (pair, &cell) in self.pairs.iter_mut().zip(&cells.of_row) {
            pair[0] -= pair[1] * steps[cell as usize];
        }
    }
}
