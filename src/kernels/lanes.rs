//! Arithmetic that reads the same for one number and for eight at a time.

use std::ops::{Add, Div, Mul, Sub};

pub(crate) const LANES: usize = 8;

pub(crate) trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(value: f64) -> Self;

    /// `other` where `self` is NaN.
    fn larger(self, other: Self) -> Self;

    fn smaller(self, other: Self) -> Self;

    /// 1 or 0.
    fn is_at_most(self, other: Self) -> Self;

    /// Within [0, 1]. An empty group's 0 / 0 gives 0.
    #[inline(always)]
    fn as_share(self) -> Self {
        self.larger(Self::of(0.0)).smaller(Self::of(1.0))
    }
}

impl Number for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn is_at_most(self, other: Self) -> Self {
        (self <= other).into()
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    fn pair(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.pair(other, f32::$method)
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl Number for Lanes {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(value as f32)
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        self.pair(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        self.pair(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    fn is_at_most(self, other: Self) -> Self {
        self.pair(other, |a, b| if a <= b { 1.0 } else { 0.0 })
    }
}
