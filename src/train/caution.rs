//! Rows with near copies, such as snapshots of one customer, look easier than new rows may be.
//!
//! The table cannot tell whether new rows will have such copies too. So the ranking is left alone,
//! and the probabilities are tempered until they beat the base rate either way.

use super::prepared::Prepared;
use super::runs::Runs;
use super::unseen::suffice;
use crate::data::Dataset;
use crate::defaults::time::LEAST_ROWS;
use crate::defaults::units::MOST_OVERCONFIDENCE;
use crate::error::Result;
use crate::holdout::{Holdout, near_copies};
use crate::logistic::intercept;
use crate::problem::Problem;
use crate::refit::calibrate::{Bands, Calibration, calibrate};
use crate::refit::scored;

/// A map from the model's log-odds to more cautious ones, if they need it.
pub(super) fn for_near_copies(prepared: &Prepared, runs: &Runs) -> Result<Option<Calibration>> {
    let judge = prepared.judge();
    let Problem { config, data, population, has_given_units, control, .. } = judge.problem;
    if has_given_units || judge.eval.is_some_and(|it| suffice(&it.rows, [LEAST_ROWS; 2])) {
        return Ok(None);
    }
    let Some(units) = near_copies(data, population) else { return Ok(None) };
    let data = Dataset { groups: Some(units.into()), ..data.clone() };
    let holdout = Holdout::new(&data, population, config.seed)?;
    // Near copies of which a class makes few, large units are a smooth class, not copies.
    if holdout.units().iter().zip(population.counts()).any(|(&units, rows)| units * units < rows) {
        return Ok(None);
    }
    let apart = runs.on_other_units(&holdout, &holdout.folds(prepared.plan.folds, 0).0)?;
    let both = [&runs.scores.unseen, &apart].map(|scores| scored(&judge.validation.rows, scores));
    let [Some(mixed), Some(apart)] = both else { return Ok(None) };
    let (bold, slope) = (calibrate(&mixed), MOST_OVERCONFIDENCE * calibrate(&apart).slope);
    if slope >= bold.slope {
        return Ok(None);
    }
    control.warn(
        "many rows have near copies, such as snapshots of one customer, so the probabilities are \
         cautious. For a better model pass groups: a label for each customer, or one for each row \
         if new rows will have such copies too."
            .into(),
    );
    let slope = slope / bold.slope;
    let offset =
        intercept(Bands::new(&apart).halves().map(|row| (row.0, slope * bold.at(row.1), row.2)));
    Ok(Some(Calibration { offset, slope }))
}
