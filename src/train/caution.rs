//! Rows with near copies, such as snapshots of one customer, look easier than new rows may be.
//!
//! The table cannot tell whether new rows will have such copies too. So the ranking is left alone,
//! and the probabilities are tempered until they beat the base rate either way.

use super::prepared::Prepared;
use super::runs::Runs;
use super::team::Team;
use crate::data::Dataset;
use crate::defaults::{folds::FOLDS, rows::ENOUGH, units::MOST_OVERCONFIDENCE};
use crate::error::Result;
use crate::holdout::{Holdout, near_copies};
use crate::logistic::intercept;
use crate::problem::Problem;
use crate::refit::calibrate::{Bands, Calibration, calibrate};
use crate::refit::{Judge, scored, suffice};

const WARNING: &str = "many rows have near copies, such as snapshots of one customer, so the \
    probabilities are cautious. For a better model pass groups: a label for each customer, or one for \
    each row if new rows will have such copies too.";

/// A map from the model's log-odds to more cautious ones, if they need it.
pub(super) fn for_near_copies(prepared: &Prepared, runs: &Runs) -> Result<Calibration> {
    let (Judge { problem, validation, eval, .. }, none) = (&prepared.judge, Ok(Calibration::SAME));
    let Problem { config, data, population, has_given_units, control, .. } = *problem;
    if has_given_units || eval.as_ref().is_some_and(|it| suffice(&it.rows, ENOUGH)) {
        return none;
    }
    let Some(units) = near_copies(data, population) else { return none };
    let data = Dataset { groups: Some(units.into()), ..data.clone() };
    let holdout = Holdout::new(&data, population, config.seed)?;
    // Near copies of which a class makes few, large units are a smooth class, not copies.
    if holdout.units().iter().zip(population.counts()).any(|(&units, rows)| units * units < rows) {
        return none;
    }
    // Two more runs leave out folds that keep the near copies together.
    let (folds, mut apart) = (holdout.folds(FOLDS, 0).0, vec![f64::NAN; validation.rows.len()]);
    for run in Team::new(prepared, runs.style, 0..2, Some(&folds)).advance_to(runs.length.kept)? {
        let is_unseen = |&at: &usize| run.term.weights[folds.of(validation.rows[at].1)] > 0.0;
        for at in (0..apart.len()).filter(is_unseen) {
            let start = prepared.start.scores.unseen.get(at).unwrap_or(&0.0);
            apart[at] = run.start_weight * start + run.term.at(run.points[0][at]);
        }
    }
    let both = [&runs.scores.unseen, &apart].map(|scores| scored(&validation.rows, scores));
    let [Some(mixed), Some(apart)] = both else { return none };
    let bold = calibrate(&mixed);
    let slope = MOST_OVERCONFIDENCE * calibrate(&apart).slope / bold.slope;
    if slope >= 1.0 {
        return none;
    }
    control.warn(WARNING.into());
    let offset =
        intercept(Bands::new(&apart).halves().map(|it| (it.0, slope * bold.at(it.1), it.2)));
    Ok(Calibration { offset, slope })
}
