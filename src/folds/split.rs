//! Rows dealt into folds, and the split that leaves one fold out.

/// Each row's fold. A group's rows share one, except in the periods of a `Timeline::of_rows`.
#[derive(Clone)]
pub(crate) struct Folds {
    pub(super) of_row: Vec<u8>,
    pub(super) count: usize,
}

impl Folds {
    pub fn of(&self, row: u32) -> usize {
        self.of_row[row as usize].into()
    }

    /// The fold of each row of the table.
    pub fn of_rows(&self) -> &[u8] {
        &self.of_row
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The same rows in fewer folds: fold `i` joins fold `i % count`.
    pub fn coarsened(&self, count: usize) -> Self {
        Self { of_row: self.of_row.iter().map(|fold| fold % count as u8).collect(), count }
    }

    /// Trains on every other fold.
    pub fn leave_out(&self, fold: usize) -> CvSplit<'_> {
        CvSplit { folds: self, held_out: fold, is_forward: false }
    }

    /// Trains only on the folds before it.
    pub fn forward_to(&self, fold: usize) -> CvSplit<'_> {
        CvSplit { folds: self, held_out: fold, is_forward: true }
    }
}

/// Rows to train on, and rows that are held out to be scored.
#[derive(Clone, Copy)]
pub(crate) struct CvSplit<'a> {
    pub folds: &'a Folds,
    pub held_out: usize,
    is_forward: bool,
}

impl CvSplit<'_> {
    pub fn trains_on_fold(&self, fold: usize) -> bool {
        if self.is_forward { fold < self.held_out } else { fold != self.held_out }
    }

    pub fn trains_on(&self, row: u32) -> bool {
        self.trains_on_fold(self.folds.of(row))
    }

    pub fn holds_out(&self, row: u32) -> bool {
        self.folds.of(row) == self.held_out
    }
}
