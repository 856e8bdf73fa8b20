//! What training maximises: the chosen metric, mixed with AUC.

use super::Target;
use super::sweep::{Auc, Ks, Mass, Precision, Sweep};
use crate::kernels::lanes::Number;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Objective {
    pub target: Target,
    pub auc_weight: f64,
    /// Each class's share of the weight. Masses are scaled to these totals.
    pub prior: Mass<f64>,
}

/// Groups of tied scores, from the highest.
pub(crate) trait Groups<T: Number>: Copy {
    /// Passes every group to the sweep.
    fn feed(self, sweep: &mut impl Sweep<T>);

    /// As [`Self::feed`], but may merge the groups above the cut of precision@k, and leave out
    /// those below it.
    #[inline(always)]
    fn feed_to_cut(self, sweep: &mut impl Sweep<T>) {
        self.feed(sweep);
    }
}

struct Mixed<M, T>(M, Auc<T>, f64);

impl<T: Number, M: Sweep<T>> Sweep<T> for Mixed<M, T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.0.pass(above);
        self.1.pass(above);
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.0.value() * T::of(1.0 - self.2) + self.1.value() * T::of(self.2)
    }
}

impl Objective {
    /// What a step must not make worse. Precision@k soon sits on a lucky peak, from which it would
    /// refuse most good steps, so where AUC is most of the objective it decides alone.
    pub fn for_acceptance(self) -> Self {
        let guided = matches!(self.target, Target::PrecisionAtK(_)) && self.auc_weight > 0.5;
        if guided { Self { target: Target::Auc, ..self } } else { self }
    }

    #[inline(always)]
    pub fn value<T: Number>(&self, groups: impl Groups<T>) -> T {
        #[inline(always)]
        fn run<T: Number>(mut sweep: impl Sweep<T>, groups: impl Groups<T>) -> T {
            groups.feed(&mut sweep);
            sweep.value()
        }
        let auc = Auc::new(self.prior);
        match self.target {
            Target::Auc => run(auc, groups),
            Target::Ks => run(Mixed(Ks::new(self.prior), auc, self.auc_weight), groups),
            Target::PrecisionAtK(share) => {
                let mut mixed = Mixed(Precision::new(share), auc, self.auc_weight);
                groups.feed_to_cut(&mut mixed.0);
                groups.feed(&mut mixed.1);
                mixed.value()
            }
        }
    }
}

impl Groups<f64> for &super::ranking::Ranking {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let weight = self.total[0] + self.total[1];
        self.for_each_group(|_, above| sweep.pass(above.map(|mass| mass / weight)));
    }
}
