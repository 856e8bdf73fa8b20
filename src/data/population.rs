//! A data set's weighted rows, by class.

use super::event::Event;
use super::{Dataset, weight_scale};
use crate::error::{Result, ensure};

/// The weight of the negatives and of the positives, in that order.
pub(crate) type Mass<T> = [T; 2];

/// Ascending row numbers of the negatives, then of the positives.
pub(crate) type ByClass = [Vec<u32>; 2];

/// Row weights. They are whole numbers, so their sums are exact in any order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights(Option<Vec<f64>>);

impl Weights {
    #[inline(always)]
    pub fn of(&self, row: u32) -> f64 {
        self.0.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// `None` if every weight is 1.
    pub fn each(&self) -> Option<&[f64]> {
        self.0.as_deref()
    }

    pub fn sum(&self, rows: &[u32]) -> f64 {
        match &self.0 {
            None => rows.len() as f64,
            Some(weights) => rows.iter().map(|&row| weights[row as usize]).sum(),
        }
    }
}

/// The rows that have any weight. The event is the positive class.
pub(crate) struct Population {
    pub rows: ByClass,
    pub weights: Weights,
    pub total: Mass<f64>,
    /// What a user's weight of 1 has become.
    pub scale: f64,
}

impl Population {
    pub fn new(data: &Dataset, event: Event) -> Result<Self> {
        data.table.check()?;
        let n_rows = data.table.n_rows();
        ensure!(
            data.labels.len() == n_rows,
            "y has {} labels for {n_rows} rows",
            data.labels.len()
        );
        let grouped = data.groups.as_ref().map_or(n_rows, |groups| groups.len());
        ensure!(grouped == n_rows, "groups has {grouped} values for {n_rows} rows");
        if let Some(time) = data.time {
            ensure!(time.len() == n_rows, "time has {} values for {n_rows} rows", time.len());
            let gap = time.iter().position(|time| !time.is_finite());
            ensure!(
                gap.is_none(),
                "time is missing or infinite in row {}. Fill in the value, or drop the row.",
                gap.unwrap_or(0)
            );
        }
        let scale = data.weights.map_or(Ok(1.0), |weights| weight_scale(weights, n_rows))?;
        let whole = |weight: &f64| (weight * scale).ceil();
        let weights = Weights(data.weights.map(|weights| weights.iter().map(whole).collect()));
        let mut rows = ByClass::default();
        for (row, &label) in (0..).zip(data.labels) {
            if weights.of(row) > 0.0 {
                rows[usize::from(event.is(label))].push(row);
            }
        }
        ensure!(
            rows.iter().all(|class| !class.is_empty()),
            "y has only one class with any weight, but fitting needs both classes. Check the \
             labels, and that each class has a row whose sample_weight is above 0."
        );
        let total = rows.each_ref().map(|class| weights.sum(class));
        Ok(Self { rows, weights, total, scale })
    }

    pub fn prior(&self) -> Mass<f64> {
        self.total.map(|mass| mass / (self.total[0] + self.total[1]))
    }

    /// The weight that tells as much about an event rate as one row of an unweighted table does.
    #[cfg(feature = "train")]
    pub fn weight_of_a_row(&self) -> f64 {
        let (prior, mut squares, mut sum) = (self.prior(), 0.0, 0.0);
        for (class, rows) in self.rows.iter().enumerate() {
            let residual = prior[1 - class] * prior[1 - class];
            squares += residual * rows.iter().map(|&row| self.weights.of(row).powi(2)).sum::<f64>();
            sum += residual * self.total[class];
        }
        squares / sum
    }

    /// The rows of each class.
    pub fn counts(&self) -> [usize; 2] {
        self.rows.each_ref().map(Vec::len)
    }

    pub fn n_rows(&self) -> usize {
        self.rows[0].len() + self.rows[1].len()
    }

    /// The class that has fewer rows.
    pub fn rarer_class(&self) -> usize {
        usize::from(self.rows[1].len() <= self.rows[0].len())
    }

    /// The rows of the rarer class.
    pub fn rarer(&self) -> usize {
        self.rows[0].len().min(self.rows[1].len())
    }
}
