//! The rows that fit and validate a card's points.

use super::characteristic::Characteristic;
use crate::binning::codes::Codes;
use crate::metric::Objective;
use crate::problem::Problem;
use crate::rows::WeightedRow;

pub(super) struct CardSample<'a> {
    pub problem: Problem<'a>,
    /// The whole table, on fine bins.
    pub columns: &'a [Codes],
    /// The fold of each row of the table.
    pub folds: &'a [u8],
    /// Ascending. Their weights count independent rows.
    pub rows: Vec<WeightedRow>,
    numbers: Vec<u32>,
}

impl<'a> CardSample<'a> {
    /// The `rows` must ascend.
    pub fn new(
        problem: Problem<'a>,
        columns: &'a [Codes],
        folds: &'a [u8],
        mut rows: Vec<WeightedRow>,
    ) -> Self {
        let one = problem.independent_weight();
        rows.iter_mut().for_each(|row| row.weight /= one);
        let numbers = rows.iter().map(|row| row.index).collect();
        Self { problem, columns, folds, rows, numbers }
    }

    /// Those of the rows whose fold passes the test.
    pub fn part(&self, takes: impl Fn(usize) -> bool) -> Self {
        let taken = self.rows.iter().zip(self.row_folds()).filter(|(_, fold)| takes(*fold));
        self.with_rows(taken.map(|(&row, _)| row).collect())
    }

    /// The `rows` must ascend.
    pub fn with_rows(&self, rows: Vec<WeightedRow>) -> Self {
        Self { numbers: rows.iter().map(|row| row.index).collect(), rows, ..*self }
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

    /// Each row's place among a feature's [`Characteristic::held_out_groups`].
    pub fn held_out_groups(&self, each: &Characteristic) -> Vec<usize> {
        let find = each.held_out_group_finder();
        let rows = self.numbers.iter().zip(self.row_folds()).zip(self.bins(each.position()));
        rows.map(|((&row, fold), bin)| find(row, fold, bin)).collect()
    }

    /// Each row's sum of the values of those groups, as `of` reads them.
    pub fn scores(&self, card: &[Characteristic], of: fn(f64) -> f64) -> Vec<f64> {
        let mut scores = vec![0.0; self.rows.len()];
        for each in card {
            let values = Vec::from_iter(each.held_out_groups().map(|group| of(group.value)));
            for (score, group) in scores.iter_mut().zip(self.held_out_groups(each)) {
                *score += values[group];
            }
        }
        scores
    }

    /// The exact metric, mixed with AUC.
    pub fn objective(&self) -> Objective {
        self.problem.config.selection_objective(self.problem.population)
    }
}
