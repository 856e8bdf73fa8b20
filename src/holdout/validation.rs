//! Rows whose scores a fit follows.

use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::binning::encoder::BLOCK;
use crate::data::{Row, Selection};
use crate::model::rules::Rule;
use crate::model::scorer::Scorer;
use crate::workers::Workers;

/// A weighted sample of a table, in bins.
pub(crate) struct Validation {
    /// By ascending row.
    pub rows: Vec<Row>,
    pub columns: Vec<Codes>,
}

impl Validation {
    pub fn new(mut rows: Vec<Row>, columns: &[Codes], workers: &Workers) -> Self {
        rows.sort_by_key(|row| row.1);
        let numbers = Vec::from_iter(rows.iter().map(|row| row.1));
        let selection = Selection::new(&numbers);
        Self { columns: workers.map(columns, |codes| codes.select(&selection)), rows }
    }

    pub fn numbers(&self) -> Vec<u32> {
        self.rows.iter().map(|row| row.1).collect()
    }

    /// What some rules give each row.
    pub fn points(&self, rules: &[Rule], features: &[Feature], workers: &Workers) -> Vec<i32> {
        let (scorer, mut sums) = (Scorer::new(rules, features), vec![0; self.rows.len()]);
        let height = workers.chunk_len(sums.len(), 4 * BLOCK);
        workers.map(sums.chunks_mut(height).enumerate(), |(chunk, sums)| {
            scorer.add_to(sums, |feature, start, bins| {
                self.columns[feature].read(chunk * height + start, bins);
            });
        });
        sums
    }
}
