//! Each metric, defined once as a sweep from the highest score to the lowest.
//!
//! The sort-based metrics, the acceptance test and the search all drive these.

use crate::kernels::lanes::Number;

/// The weight of the negatives and of the positives, in that order.
pub(crate) type Mass<T> = [T; 2];

pub(crate) trait Sweep<T: Number> {
    /// Passes one group of tied scores. `above` counts that group and all before it.
    fn pass(&mut self, above: Mass<T>);
    fn value(&self) -> T;
}

/// Area under the ROC curve, with half credit for a tie.
pub(crate) struct Auc<T> {
    pairs: f64,
    before: Mass<T>,
    twice_won: T,
}

impl<T: Number> Auc<T> {
    #[inline(always)]
    pub fn new(total: Mass<f64>) -> Self {
        Self { pairs: total[0] * total[1], before: [T::of(0.0); 2], twice_won: T::of(0.0) }
    }
}

impl<T: Number> Sweep<T> for Auc<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.twice_won = self.twice_won + (above[0] - self.before[0]) * (above[1] + self.before[1]);
        self.before = above;
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.twice_won / T::of(2.0 * self.pairs)
    }
}

/// The widest lead of the positives' share over the negatives'.
pub(crate) struct Ks<T> {
    total: Mass<T>,
    lead: T,
}

impl<T: Number> Ks<T> {
    #[inline(always)]
    pub fn new(total: Mass<f64>) -> Self {
        Self { total: [T::of(total[0]), T::of(total[1])], lead: T::of(0.0) }
    }
}

impl<T: Number> Sweep<T> for Ks<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.lead = self.lead.larger(above[1] * self.total[0] - above[0] * self.total[1]);
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.lead / (self.total[0] * self.total[1])
    }
}

/// Precision in the top `k` of weight. A tie across the cut counts by its expected value.
pub(crate) struct Precision<T> {
    k: T,
    /// All the weight passed so far, and the positive weight.
    before: [T; 2],
    taken: T,
}

impl<T: Number> Precision<T> {
    #[inline(always)]
    pub fn new(k: f64) -> Self {
        Self { k: T::of(k), before: [T::of(0.0); 2], taken: T::of(0.0) }
    }
}

impl<T: Number> Sweep<T> for Precision<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        let (all, positive) = (above[0] + above[1], above[1]);
        // An empty group at the cut gives 0 / 0, which `larger` turns into 0.
        let share = ((self.k - self.before[0]) / (all - self.before[0])).larger(T::of(0.0));
        self.taken = self.taken + (positive - self.before[1]) * share.smaller(T::of(1.0));
        self.before = [all, positive];
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.taken / self.k
    }
}
