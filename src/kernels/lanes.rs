//! Arithmetic that reads the same for one number and for eight at a time.

use std::ops::{Add, Div, Mul, Sub};

pub(crate) const LANES: usize = 8;

pub(crate) trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(value: f64) -> Self;

    /// `then` where `self < limit`, and `otherwise` elsewhere.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }
}

impl Number for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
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
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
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
    fn if_below(mut self, limit: Self, then: Self, otherwise: Self) -> Self {
        for lane in 0..LANES {
            let (then, otherwise) = (then.0[lane], otherwise.0[lane]);
            self.0[lane] = if self.0[lane] < limit.0[lane] { then } else { otherwise };
        }
        self
    }
}
