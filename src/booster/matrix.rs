//! A booster's own copy of its rows.

use std::ops::Range;

use crate::binning::codes::Codes;

/// The rows are the training negatives, then the training positives, and then any that are only
/// scored. So every pass over them reads memory in order.
pub(crate) struct Matrix {
    /// By feature. Those that may not be split on may be empty.
    pub columns: Vec<Codes>,
    pub n_negatives: usize,
    pub n_positives: usize,
    pub n_scored_only: usize,
    /// Those of the training rows, as whole numbers. `None` if all are 1.
    pub weights: Option<Vec<f64>>,
    /// The log-odds from which each training row starts. `None` for 0.
    pub initial_scores: Option<Vec<f64>>,
}

impl Matrix {
    pub fn n_training(&self) -> usize {
        self.n_negatives + self.n_positives
    }

    pub fn n_rows(&self) -> usize {
        self.n_training() + self.n_scored_only
    }

    /// The training negatives, and the training positives.
    pub fn classes(&self) -> [Range<usize>; 2] {
        [0..self.n_negatives, self.n_negatives..self.n_training()]
    }

    /// The training rows that lie within a `chunk` of the rows.
    pub fn classes_within(&self, chunk: Range<usize>) -> [Range<usize>; 2] {
        let within = |row: usize| row.clamp(chunk.start, chunk.end);
        self.classes().map(|class| within(class.start)..within(class.end))
    }

    pub fn weight_of(&self, rows: Range<usize>) -> f64 {
        match &self.weights {
            Some(weights) => weights[rows].iter().sum(),
            None => rows.len() as f64,
        }
    }
}
