//! The scorecard's tuned numbers.

/// A bin, or a feature, must account for this share of the variance of all effects.
pub const MIN_VARIANCE: f64 = 1e-4;
/// The rows of each class that choose features and set the constant.
pub const ROWS_PER_CLASS: usize = 10_000;
