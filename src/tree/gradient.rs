//! The gradient and the Hessian of the loss, for one row or summed over many.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct GradientPair {
    /// Of the objective, which is maximised: positive where the score should rise.
    pub gradient: f32,
    pub hessian: f32,
}

impl GradientPair {
    pub const ZERO: Self = Self { gradient: 0.0, hessian: 0.0 };
}

impl Add for GradientPair {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { gradient: self.gradient + other.gradient, hessian: self.hessian + other.hessian }
    }
}

impl AddAssign for GradientPair {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        // In place, which compiles to one vector addition.
        self.gradient += other.gradient;
        self.hessian += other.hessian;
    }
}

impl Sub for GradientPair {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { gradient: self.gradient - other.gradient, hessian: self.hessian - other.hessian }
    }
}

impl Mul<f32> for GradientPair {
    type Output = Self;

    #[inline(always)]
    fn mul(self, weight: f32) -> Self {
        Self { gradient: self.gradient * weight, hessian: self.hessian * weight }
    }
}

impl Sum for GradientPair {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Self::ZERO, Add::add)
    }
}
