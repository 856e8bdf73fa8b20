//! A node's value, and the ways in which monotone constraints let it move.

use super::gradient::GradientPair;

/// Whether a node's value may fall below its parent's, and rise above it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Freedom {
    pub may_fall: bool,
    pub may_rise: bool,
}

impl Freedom {
    pub const FULL: Self = Self { may_fall: true, may_rise: true };

    /// That of one side of a split, across which the score must rise (`Some(true)`) or fall.
    #[inline(always)]
    pub fn of_child(self, rising: Option<bool>, is_high: bool) -> Self {
        let Some(rising) = rising else { return self };
        let goes_up = rising == is_high;
        Self { may_fall: self.may_fall && !goes_up, may_rise: self.may_rise && goes_up }
    }

    pub fn allows(self, is_upward: bool) -> bool {
        if is_upward { self.may_rise } else { self.may_fall }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub sum: GradientPair,
    /// In log-odds, before the learning rate.
    pub value: f32,
    pub freedom: Freedom,
}

impl Node {
    pub fn root(sum: GradientPair) -> Self {
        Self { sum, value: 0.0, freedom: Freedom::FULL }
    }

    /// The Newton step from this node's value, for some of its rows.
    pub fn newton_step(&self, rows: GradientPair, ridge: f32) -> f32 {
        (rows.gradient - rows.hessian * self.value) / (rows.hessian + ridge)
    }

    /// A child, which takes its Newton step if the constraints allow that.
    pub fn child(&self, sum: GradientPair, freedom: Freedom, ridge: f32) -> Self {
        let step = self.newton_step(sum, ridge);
        let value = if freedom.allows(step > 0.0) { self.value + step } else { self.value };
        Self { sum, value, freedom }
    }
}
