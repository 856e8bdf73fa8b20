//! A smooth effect for every feature at once, for tables of more weak signals than steps would ever
//! get round to.

mod descent;
mod shapes;

use super::judge::Judge;
use super::part::{Part, Term};
use crate::defaults::effects::ROWS;
use crate::defaults::folds::COUNT;
use crate::error::Result;
use crate::kernels::lanes::{LANES, Lanes};
use descent::Row;
use shapes::{Shapes, add_heights};

/// The rules' points in one unit of log-odds.
const POINTS: f64 = 256.0;

/// They are fitted on the validation rows, once without each fold. `None` if they find nothing.
pub(crate) fn effects(judge: &Judge, features: &[u32]) -> Result<Option<Part>> {
    let Judge { problem, binned, validation, folds, .. } = *judge;
    let (holdout, workers) = (problem.holdout, problem.workers);
    if features.is_empty() || holdout.units().iter().any(|&units| units < LANES) {
        return Ok(None);
    }
    // Each class counts as the independent rows that were drawn of it.
    let drawn =
        [false, true].map(|class| validation.rows.iter().filter(|row| row.0 == class).count());
    let worth = [0, 1]
        .map(|class| drawn[class] as f64 / holdout.redundancy() / problem.population.total[class]);
    let rows = Vec::from_iter(validation.rows.iter().map(|&(event, row, weight)| Row {
        label: event.into(),
        weight: (weight * worth[usize::from(event)]) as f32,
        seen: Lanes(std::array::from_fn(|lane| (lane != folds.of(row)).into())),
    }));
    const { assert!(2 * ROWS.1 <= 1 << 16, "a row's number must fit in 16 bits") };
    let rising = |feature: usize| problem.config.rising.get(&feature).copied();
    let shapes = workers.try_map(features.iter().map(|&feature| feature as usize), |at| {
        problem.control.check()?;
        Ok(Shapes::new(
            at,
            &binned.features[at],
            &validation.columns[at],
            rows.len(),
            rising(at).is_some(),
        ))
    })?;
    let Some(fit) = descent::fit(&shapes, &rows, workers, problem.control)? else {
        return Ok(None);
    };

    // Each of the first lanes has left out a fold, and their mean gives the rules.
    let mean = |lanes: Lanes| f64::from(lanes.0[..COUNT].iter().sum::<f32>()) / COUNT as f64;
    let mut term = Term { weight: 1.0 / POINTS, ..Term::default() };
    let (mut sums, mut common) = (vec![Lanes::default(); rows.len()], fit.intercept);
    for (shapes, mut coefficients) in shapes.iter().zip(fit.coefficients) {
        rising(shapes.feature).inspect(|&rising| shapes.constrain(&mut coefficients, rising));
        let heights = shapes.heights(&coefficients);
        let points = shapes.rounded(&Vec::from_iter(heights.iter().map(|&it| mean(it) * POINTS)));
        term.centre -= f64::from(shapes.rules(&points, &mut term.rules));
        add_heights(shapes, &heights, &mut sums);
        common = common + heights[shapes.usual];
    }
    let mut scores = judge.scores(&term);
    let unseen = |(row, sum): (&crate::data::Row, Lanes)| {
        f64::from((sum + common).0[folds.of(row.1)]) - mean(fit.intercept)
    };
    scores.unseen = validation.rows.iter().zip(sums).map(unseen).collect();
    Ok(Some(Part::of(term, scores)))
}
