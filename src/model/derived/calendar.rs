//! The parts of a date, as arithmetic on its seconds. ONNX and PMML have no calendar, and the
//! databases' own differ, so every engine takes these same steps.

use Step::{Modulo, Over, Plus, Times};

/// One operation on a whole number. Only the first step may meet a negative one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Plus(i64),
    Times(i64),
    /// Rounds down.
    Over(i64),
    Modulo(i64),
}

impl Step {
    pub fn apply(self, number: i64) -> i64 {
        match self {
            Plus(term) => number + term,
            Times(factor) => number * factor,
            Over(divisor) => number / divisor,
            Modulo(divisor) => number % divisor,
        }
    }
}

/// The calendar repeats after 400 years, which are these days, and a whole number of weeks.
const ERA: i64 = 146_097;
/// Counts from a Wednesday, the 1st of March in the year −4000, so that a leap day ends its year.
const FROM_MARCH: Step = Plus((719_468 + 10 * ERA) * 86_400);
const DAYS: Step = Over(86_400);

/// Neri and Schneider's "Euclidean affine functions" give 153 × the month, from 3 to 14, plus about
/// 5 × the days before this one in it. The steps in brackets follow.
macro_rules! of_year {
    ($($step:expr),+) => {
        &[
            FROM_MARCH, DAYS, Times(4), Plus(3), Modulo(ERA), Over(4), Times(4), Plus(3),
            Modulo(1461), Over(4), Times(5), Plus(461), $($step),+
        ]
    };
}

/// From 0 to 23.
pub(super) const HOUR: &[Step] = &[FROM_MARCH, Over(3600), Modulo(24)];
/// From 1 for Monday to 7.
pub(super) const WEEKDAY: &[Step] = &[FROM_MARCH, DAYS, Plus(2), Modulo(7), Plus(1)];
/// Of the month, from 1.
pub(super) const DAY: &[Step] = of_year![Modulo(153), Over(5), Plus(1)];
pub(super) const MONTH: &[Step] = of_year![Over(153), Plus(11), Modulo(12), Plus(1)];
