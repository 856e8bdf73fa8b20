//! What training maximises: the chosen metric, mixed with AUC.

use super::definition::{Definition, guide_of};
use super::ranking::{Ranking, Sweep};
use super::{Target, with_definition};
use crate::data::Mass;
use crate::kernels::kernel;
use crate::kernels::lanes::{Lanes, Number};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Objective {
    pub target: Target,
    pub auc_weight: f64,
    /// How much more the guide counts the first false alarms than AUC does; 0 for AUC itself.
    pub tilt: f64,
    /// Each class's share of the weight. Masses are scaled to these totals.
    pub prior: Mass<f64>,
}

/// Groups of tied scores, from the highest.
pub(crate) trait TiedScores<T: Number>: Copy {
    /// Passes every group to the sweep.
    fn feed(self, sweep: &mut impl Sweep<T>);

    /// As [`Self::feed`], but may merge the groups above the metric's cut, and leave out
    /// those below it.
    #[inline(always)]
    fn feed_to_cut(self, sweep: &mut impl Sweep<T>) {
        self.feed(sweep);
    }
}

/// A metric's sweep, mixed with AUC's.
struct Mixed<M, A> {
    own: M,
    auc: A,
    auc_weight: f64,
}

impl<T: Number, M: Sweep<T>, A: Sweep<T>> Sweep<T> for Mixed<M, A> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.own.pass(above);
        self.auc.pass(above);
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.own.value() * T::of(1.0 - self.auc_weight) + self.auc.value() * T::of(self.auc_weight)
    }
}

impl Objective {
    /// Whether it is mostly AUC, so that most splits change it, each by a little.
    pub fn is_smooth(&self) -> bool {
        self.target.guide().is_none() || self.auc_weight > 0.5
    }

    /// What a step must not make worse.
    pub fn for_acceptance(self) -> Self {
        let alone = self.is_smooth() && self.target.guide().is_some_and(|it| it.accepts_alone);
        if alone { Self { auc_weight: 1.0, ..self } } else { self }
    }

    /// The metric alone.
    pub fn pure(self) -> Self {
        Self { auc_weight: 0.0, ..self }
    }

    /// How much the guide counts a pair, by its negative's score. The `shares` of the negatives
    /// are by score, from the highest. The mean is 1.
    pub fn emphasis(&self, shares: &[f64]) -> Vec<f64> {
        let (mut before, scale) = (0.0, (1.0 + self.tilt).powi(2) / (2.0 + self.tilt));
        let mean = |share: &f64| {
            let [first, last] = [before, before + share].map(|rate| 1.0 + self.tilt * rate);
            before += share;
            scale * (first + last) / (first * last).powi(2)
        };
        shares.iter().map(mean).collect()
    }

    pub fn value(&self, groups: impl TiedScores<f64>) -> f64 {
        if self.target.guide().is_some() && self.auc_weight == 1.0 {
            let mut guide = Tilted::new(self.prior, self.tilt);
            groups.feed(&mut guide);
            return guide.value();
        }
        with_definition!(self.target, metric => self.mixed(metric, groups))
    }

    /// The same for eight rankings at once.
    pub fn values(&self, groups: impl TiedScores<Lanes>) -> Lanes {
        with_definition!(self.target, metric => in_lanes(self, metric, groups))
    }

    /// With the metric's [`Definition::ceiling`] in its place.
    pub fn ceilings(&self, groups: impl TiedScores<Lanes>) -> Lanes {
        with_definition!(self.target, metric => in_lanes(self, metric.ceiling(), groups))
    }

    #[inline(always)]
    fn mixed<T: Number>(&self, metric: impl Definition, groups: impl TiedScores<T>) -> T {
        let mut own = metric.sweep(self.prior, 1.0);
        if guide_of(metric).is_none() {
            groups.feed(&mut own);
            return own.value();
        }
        let auc = Tilted::new(self.prior, self.tilt);
        let mut mixed = Mixed { own, auc, auc_weight: self.auc_weight };
        if metric.cut().is_some() {
            groups.feed_to_cut(&mut mixed.own);
            groups.feed(&mut mixed.auc);
        } else {
            groups.feed(&mut mixed);
        }
        mixed.value()
    }
}

kernel! {
    /// One function for each metric: a single one for them all takes minutes to compile.
    fn in_lanes[D: Definition, G: TiedScores<Lanes>](objective: &Objective, metric: D, groups: G) -> Lanes {
        objective.mixed(metric, groups)
    }
}

/// The guide: AUC, with the top of the list counting more. A positive at the false-positive rate `x`
/// earns `1 / (1 + t x)²`, scaled to run from 1 to 0. That tends to AUC's `1 − x` as the tilt `t`
/// does to 0. In a tie it earns the exact mean of that, or else no booster would ever break one.
struct Tilted<T> {
    per_negative: T,
    per_loss: f64,
    /// `x / (1 + t x)` so far, times the negatives' weight; and the positives so far.
    before: Mass<T>,
    loss: T,
}

impl<T: Number> Tilted<T> {
    #[inline(always)]
    fn new(total: Mass<f64>, tilt: f64) -> Self {
        let per_loss = (1.0 + tilt).powi(2) / ((2.0 + tilt) * total[0] * total[1]);
        let zero = T::of(0.0);
        Self { per_negative: T::of(tilt / total[0]), per_loss, before: [zero; 2], loss: zero }
    }
}

impl<T: Number> Sweep<T> for Tilted<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        let nearness = T::of(1.0) / (T::of(1.0) + self.per_negative * above[0]);
        let (first, last) = (self.before[0], above[0] * nearness);
        self.loss = self.loss + (above[1] - self.before[1]) * (first * nearness + last);
        self.before = [last, above[1]];
    }

    #[inline(always)]
    fn value(&self) -> T {
        T::of(1.0) - self.loss * T::of(self.per_loss)
    }
}

impl TiedScores<f64> for &Ranking {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let weight = self.total[0] + self.total[1];
        self.for_each_group(|_, above| sweep.pass(above.map(|mass| mass / weight)));
    }
}
