//! A smooth effect for every feature at once, for tables of more weak signals than steps would ever
//! get round to.

mod descent;
mod design;
mod shapes;

use super::judge::Judge;
use super::part::{Part, Term};
use crate::defaults::{folds::FOLDS, rows, scores::POINTS};
use crate::error::Result;
use crate::kernels::lanes::{LANES, Lanes};
use crate::problem::Problem;
use descent::Row;
use design::Design;
use shapes::Shapes;

/// They are fitted on the validation rows, once without each fold. `None` if they find nothing.
pub(crate) fn effects(judge: &Judge, features: &[u32]) -> Result<Option<Part>> {
    let Judge { problem, binned, validation, folds, .. } = judge;
    let Problem { config, population, holdout, workers, control, .. } = *problem;
    if features.is_empty() || holdout.units().iter().any(|&units| units < LANES) {
        return Ok(None);
    }
    // Each class counts as the independent rows that were drawn of it.
    let (n_rows, events) =
        (validation.rows.len(), validation.rows.iter().filter(|it| it.0).count());
    let drawn = [n_rows - events, events].map(|count| count as f64 / holdout.redundancy());
    let rows = Vec::from_iter(validation.rows.iter().map(|&(event, row, weight)| Row {
        label: event.into(),
        weight: (weight * drawn[usize::from(event)] / population.total[usize::from(event)]) as f32,
        seen: Lanes(std::array::from_fn(|lane| (lane != folds.of(row)).into())),
    }));
    const { assert!(2 * rows::VALIDATED.1 <= 1 << 16, "a row's number must fit in 16 bits") };
    let features = workers.try_map(features.iter().map(|&it| it as usize), |at| {
        let (codes, monotone) = (&validation.columns[at], config.rising.contains_key(&at));
        control.check().map(|()| Shapes::new(at, &binned.features[at], codes, n_rows, monotone))
    })?;
    let (design, base) = (Design { features, n_rows, workers }, libm::log(drawn[1] / drawn[0]));
    let Some(mut fitted) = descent::fit(&design, &rows, base, control)? else { return Ok(None) };

    // A monotone feature's slope is 0 where it has the wrong sign.
    let mut first = 1;
    for it in &design.features {
        for (&rising, ramp) in config
            .rising
            .get(&it.feature)
            .into_iter()
            .zip(&mut fitted[first..first + it.shapes.len()])
        {
            ramp.0 = ramp.0.map(|slope| if rising { slope.max(0.0) } else { slope.min(0.0) });
        }
        first += it.width();
    }
    // Each of the first lanes has left out a fold, and their mean gives the rules.
    let mean = |lanes: &Lanes| f64::from(lanes.0[..FOLDS].iter().sum::<f32>()) / FOLDS as f64;
    let mut term = Term::new(Vec::new(), 0.0, 1.0 / POINTS);
    for (feature, heights) in design.features.iter().zip(design.heights(&fitted)) {
        let points = Vec::from_iter(heights.iter().map(|it| mean(it) * POINTS));
        term.centre -= f64::from(feature.rules(&points, &mut term.rules));
    }
    term.rules.retain(|rule| rule.value != 0);
    let scores = design.scores(&fitted).into_iter().zip(&validation.rows);
    let unseen = scores.map(|(score, row)| f64::from(score.0[folds.of(row.1)]) - mean(&fitted[0]));
    let scores = judge.scores(&term, unseen.collect());
    Ok(Some(Part::of(term, scores)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logistic::moments;
    use crate::problem::tests::Example;
    use crate::refit::judging;

    /// The root-mean-square error of the rules' log-odds, and the AUC of the unseen ones.
    fn fitted(example: &Example) -> Option<(f64, f64)> {
        judging(example, |judge| {
            let scores = effects(&judge, &judge.binned.varying()).unwrap()?.scores;
            let rows = judge.validation.rows.iter().zip(&scores.train);
            let misses = rows.map(|(row, score)| (score - example.log_odds[row.1 as usize], 1.0));
            Some((moments(misses).1, judge.value(&scores)?))
        })
    }

    #[test]
    fn weak_slopes_and_a_peak_are_recovered() {
        let example = Example::new(10_000, 20, |x| 0.3 * x.sum() - 2.0 * x[0].abs());
        let (error, _) = fitted(&example).unwrap();
        assert!(error < 0.3 && example.log_odds.std(0.0) > 0.9, "{error}");
    }

    #[test]
    fn noise_does_not_rank_the_rows_that_were_left_out() {
        assert!(fitted(&Example::new(1_000, 200, |_| 0.0)).is_none_or(|(_, auc)| auc < 0.56));
    }
}
