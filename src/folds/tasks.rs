//! The samples of a fit that is spread over processes: one for each task, and the survey, which
//! places the cuts and calibrates the merged model.

use ndarray::{Array1, Array2, ArrayView1};
use rand::RngExt;

use crate::random::{Stream, random};

pub(crate) struct Tasks {
    pub seed: u64,
    pub count: usize,
    /// The rows of label `false` and of label `true`, in all the partitions.
    pub class_rows: [u64; 2],
    pub rows_per_class: u64,
}

/// What becomes of each row of one partition.
pub(crate) struct Drawn {
    /// Whether it is in each task's sample, and last in the survey.
    pub sampled: Array2<bool>,
    /// The one task that must not train on its group, so that even a rare class has held-out rows.
    pub kept_from: Array1<u32>,
}

impl Tasks {
    /// `groups` are hashes, which are the same in every partition.
    pub fn draw(
        &self,
        partition: usize,
        labels: ArrayView1<bool>,
        groups: Option<ArrayView1<u64>>,
    ) -> Drawn {
        let (count, mut own) = (self.count as u32, random(self.seed, Stream::Task, partition));
        let class_rows = |row: usize| self.class_rows[usize::from(labels[row])];
        let sampled = Array2::from_shape_fn((labels.len(), self.count + 1), |(row, _)| {
            own.random_range(0..class_rows(row)) < self.rows_per_class
        });
        let kept_from = Array1::from_shape_fn(labels.len(), |row| match groups {
            Some(groups) => random(self.seed ^ groups[row], Stream::Task, 0).random_range(0..count),
            None => own.random_range(0..count),
        });
        Drawn { sampled, kept_from }
    }
}
