//! Steadier labels for a card that few rows decide: each row's probability under a boosted model.

use ndarray::Array1;

use super::characteristic::Characteristic;
use super::cross_fit::CardCandidate;
use super::sample::CardSample;
use crate::data::{Column, Dataset, Table};
use crate::defaults::MOST_REGRESSED;
use crate::defaults::card::TAUGHT_WEIGHT;
use crate::error::Result;
use crate::metric::Metric;
use crate::params::Booster;
use crate::problem::Problem;
use crate::rows::WeightedRow;

/// Has each row once in each class, with its weight shared by the teacher's probability.
pub(super) fn taught<'a>(
    sample: &CardSample<'a>,
    candidates: &[&CardCandidate],
) -> Result<CardSample<'a>> {
    let in_both_classes = |(row, chance): (&WeightedRow, f64)| {
        [(false, 1.0 - chance), (true, chance)].map(|(is_event, share)| WeightedRow {
            is_event,
            index: row.index,
            weight: TAUGHT_WEIGHT * row.weight * share,
        })
    };
    let rows = sample.rows.iter().zip(probabilities(sample, candidates)?);
    Ok(sample.with_rows(rows.flat_map(in_both_classes).collect()))
}

/// The teacher reads only the candidates, so a column that may not be on the card cannot shape it.
/// It reads their weights of evidence, whose cuts are sharp, and the fine bins of those that have an
/// order, which show where a cut would be better.
fn probabilities(sample: &CardSample, candidates: &[&CardCandidate]) -> Result<Array1<f64>> {
    let Problem { sampler, workers, control, .. } = sample.problem;
    let input = |it: &&CardCandidate| match it.bins.constraints.n_ordered {
        0 => it.held_out(sample),
        _ => sample.read(it.bins.position(), &it.bins.by_bin(|group| group.evidence)),
    };
    let candidates = candidates.iter().take(MOST_REGRESSED);
    let ordered = candidates.clone().map(|it| &it.bins).filter(|it| it.constraints.n_ordered > 2);
    let ranks = ordered.map(|it| sample.read(it.position(), &interval_numbers(it)));
    let inputs = Vec::from_iter(candidates.map(input).chain(ranks));
    let mut table = Table::new(inputs.iter().map(|it| Column::from(&it[..])));
    table.n_jobs = Some(workers.threads());

    let labels = Array1::from_iter(sample.rows.iter().map(|row| row.is_event));
    let weights = Array1::from_iter(sample.rows.iter().map(|row| row.weight));
    let mut data = Dataset::new(table, &labels).with_weights(&weights).with_control(control);
    if let Some(groups) = sampler.groups() {
        data = data.with_groups(sample.rows.iter().map(|row| groups[row.index as usize]));
    }
    // Its warnings would speak of a table that the user has never seen.
    let booster = Booster::new(Metric::default()).count_weights(false);
    control.without_warnings(|| booster.fit(&data))?.predict_proba(&data.table)
}

/// Each fine bin's number, if it is an interval.
fn interval_numbers(each: &Characteristic) -> Vec<f64> {
    let number = |bin| if bin < each.constraints.n_ordered { bin as f64 } else { f64::NAN };
    (0..each.masses.len()).map(number).collect()
}
