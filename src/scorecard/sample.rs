//! The rows that fit and judge a card's points.

use super::characteristic::Characteristic;
use super::woe::weight_of_a_row;
use crate::binning::codes::Codes;
use crate::data::Row;
use crate::metric::Objective;
use crate::problem::Problem;

pub(super) struct Sample<'a> {
    pub problem: Problem<'a>,
    /// The whole table, on fine bins.
    pub columns: &'a [Codes],
    /// The fold of each row of the table. With a time, it is the row's period.
    pub folds: &'a [u8],
    pub n_folds: usize,
    pub is_timed: bool,
    /// Ascending. Their weights count independent rows.
    pub rows: Vec<Row>,
    numbers: Vec<u32>,
}

impl<'a> Sample<'a> {
    pub fn new(
        problem: Problem<'a>,
        columns: &'a [Codes],
        (folds, is_timed): (&'a [u8], bool),
        mut rows: Vec<Row>,
    ) -> Self {
        let one = problem.holdout.redundancy() * weight_of_a_row(problem.population);
        rows.sort_by_key(|row| row.1);
        rows.iter_mut().for_each(|(.., weight)| *weight /= one);
        let numbers = rows.iter().map(|row| row.1).collect();
        let n_folds = usize::from(folds.iter().max().map_or(0, |last| last + 1));
        Self { problem, columns, folds, n_folds, is_timed, rows, numbers }
    }

    /// Those of the rows whose fold passes the test.
    pub fn part(&self, takes: impl Fn(usize) -> bool) -> Self {
        let taken = self.rows.iter().zip(self.row_folds()).filter(|(_, fold)| takes(*fold));
        let (rows, numbers) = taken.map(|(&row, _)| (row, row.1)).unzip();
        Self { rows, numbers, ..*self }
    }

    pub fn row_folds(&self) -> impl Iterator<Item = usize> {
        self.numbers.iter().map(|&row| self.folds[row as usize].into())
    }

    /// Each row's fine bin.
    pub fn bins(&self, position: usize) -> Vec<u32> {
        self.columns[position].bins_at(&self.numbers)
    }

    /// What each row's bin has.
    pub fn read(&self, position: usize, by_bin: &[f64]) -> Vec<f64> {
        self.bins(position).into_iter().map(|bin| by_bin[bin as usize]).collect()
    }

    /// Each row's sum of the values, as `of` reads them.
    pub fn scores(&self, card: &[Characteristic], of: fn(f64) -> f64) -> Vec<f64> {
        let mut scores = vec![0.0; self.rows.len()];
        for each in card {
            let by_bin = each.by_bin(|group| of(group.value));
            let add = |score: &mut f64, bin: u32| *score += by_bin[bin as usize];
            self.columns[each.position()].visit(&self.numbers, &mut scores, add);
        }
        scores
    }

    /// The exact metric, mixed with AUC.
    pub fn objective(&self) -> Objective {
        self.problem.config.selection_objective(self.problem.population)
    }
}
