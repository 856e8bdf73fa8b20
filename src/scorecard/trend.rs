//! Shapes of risk along a column.

use crate::model::card::Trend;

/// The simplest first.
const SHAPES: [Trend; 4] = [Trend::Rising, Trend::Falling, Trend::Peak, Trend::Valley];

/// The sign of each of the trend's stretches, in order. A stretch may be empty. 0 allows any move.
pub(super) fn legs(trend: Trend) -> &'static [f64] {
    match trend {
        Trend::Rising => &[1.0],
        Trend::Falling => &[-1.0],
        Trend::Peak => &[1.0, -1.0],
        Trend::Valley => &[-1.0, 1.0],
        Trend::Free => &[0.0],
    }
}

pub(super) fn keeps(trend: Trend, risks: &[f64]) -> bool {
    let mut moves = risks.windows(2).map(|pair| pair[1] - pair[0]).peekable();
    for sign in legs(trend) {
        while moves.next_if(|change| sign * change >= 0.0).is_some() {}
    }
    moves.next().is_none()
}

/// The simplest trend that the risks keep, unless they are flat.
pub(super) fn simplest(risks: &[f64]) -> Option<Trend> {
    let shape = SHAPES.into_iter().find(|&trend| keeps(trend, risks));
    risks.iter().any(|&risk| risk != risks[0]).then_some(shape.unwrap_or(Trend::Free))
}

/// The closest values that never fall, to pairs of a value and its positive weight.
pub(super) fn never_falling(weighted: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    for (value, weight) in weighted {
        let mut pool = (value, weight, 1);
        while let Some(last) = pools.pop_if(|last| last.0 > pool.0) {
            let weight = last.1 + pool.1;
            pool = ((last.0 * last.1 + pool.0 * pool.1) / weight, weight, last.2 + pool.2);
        }
        pools.push(pool);
    }
    pools.into_iter().flat_map(|pool| std::iter::repeat_n(pool.0, pool.2)).collect()
}
