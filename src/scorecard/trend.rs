//! Shapes of risk along a column.

use crate::model::card::Trend;

/// The simplest first.
const SHAPES: [Trend; 4] = [Trend::Rising, Trend::Falling, Trend::Peak, Trend::Valley];

/// The sign of each of the trend's legs, in order. A leg may be empty. 0 allows any move.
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
    struct Pool {
        mean: f64,
        weight: f64,
        count: usize,
    }
    let mut pools: Vec<Pool> = Vec::new();
    for (value, weight) in weighted {
        let mut pool = Pool { mean: value, weight, count: 1 };
        while let Some(last) = pools.pop_if(|last| last.mean > pool.mean) {
            let weight = last.weight + pool.weight;
            let mean = (last.mean * last.weight + pool.mean * pool.weight) / weight;
            pool = Pool { mean, weight, count: last.count + pool.count };
        }
        pools.push(pool);
    }
    pools.into_iter().flat_map(|pool| std::iter::repeat_n(pool.mean, pool.count)).collect()
}
