//! Parameters and columns that are valid, but cannot be what the user means.
//!
//! These checks refuse or warn. None of them changes a model.

use std::collections::HashMap;

use crate::binning::widths::as_decimal;
use crate::binning::{Binning, Feature};
use crate::data::Table;
use crate::defaults::evidence::SURE;
use crate::defaults::rows::{ENOUGH, SOME};
use crate::error::{Error, Result};
use crate::folds::Sampler;
use crate::metric::ScoreTrend;
use crate::params::Config;
use crate::random::Stream;
use crate::rows::WeightedRow;
use crate::workers::Control;

/// `rarer` is the number of rows in the rarer class.
pub(crate) fn check_sense(
    config: &Config,
    table: &Table,
    sampler: &Sampler,
    rarer: usize,
    control: &Control,
) -> Result<()> {
    let sample = |cap| sampler.rows(Stream::Validation, cap);
    let (few, rows) = (sample(ENOUGH[0] as usize), std::cell::LazyCell::new(|| sample(SOME)));
    for at in (0..table.columns.len()).filter(|_| rarer >= ENOUGH[0] as usize) {
        let is_within =
            |rows: &[WeightedRow], share| impurity(table, at, rows) <= rows.len() / share;
        if is_within(&few, 8) && is_within(&rows, 50) {
            control.warn(format!(
                "{} predicts y almost perfectly by itself, which suggests target leakage. If its \
                 value is known only after the outcome, drop it. If it is another model's \
                 prediction, use out-of-fold predictions.",
                table.describe(at)
            ));
        }
    }
    if config.rising.is_empty() { Ok(()) } else { check_constraints(config, table, &rows, control) }
}

/// Text whose values are mostly too rare to have a bin is seldom meant as categories.
pub(crate) fn warn_if_mostly_rare(
    config: &Config,
    table: &Table,
    input: usize,
    feature: &Feature,
    control: &Control,
) {
    let (Binning::Text { .. }, [.., other, missing]) = (&feature.binning, &feature.shares[..])
    else {
        return;
    };
    let rare = other / (1.0 - missing);
    if rare > 0.5 && *missing < 1.0 && !config.bins.categorical.contains(&input) {
        control.warn(format!(
            "{} is text, and {:.0}% of its non-missing rows have a value that is too rare to learn \
             from. If it holds numbers or dates, convert it to numbers. If it is an identifier, \
             drop it. If sample_weight holds counts of rows, set count_weights=True. To keep the \
             column as it is, list it in categorical_features.",
            table.describe(input),
            100.0 * rare
        ));
    }
}

/// How far a column is from telling the label: the rows that are in the minority among those of their
/// value, and how often the majority changes from one value to the next.
fn impurity(table: &Table, feature: usize, rows: &[WeightedRow]) -> usize {
    let values = table.columns[feature].gather(&Vec::from_iter(rows.iter().map(|row| row.index)));
    let mut rows =
        Vec::from_iter(rows.iter().zip(values).map(|(row, value)| row.scored(value + 0.0)));
    rows.sort_unstable_by(|a, b| a.score.total_cmp(&b.score));
    let (mut count, mut last) = (0, None);
    for tie in rows.chunk_by(|a, b| a.score.total_cmp(&b.score).is_eq()) {
        let events = tie.iter().filter(|row| row.is_event).count();
        let majority = 2 * events > tie.len();
        count +=
            events.min(tie.len() - events) + usize::from(last.replace(majority) == Some(!majority));
    }
    count
}

/// One constraint against a trend may be meant, since other columns can turn it. All together, or
/// where the event is not `true`, they were given for the wrong class.
fn check_constraints(
    config: &Config,
    table: &Table,
    rows: &[WeightedRow],
    control: &Control,
) -> Result<()> {
    const MEANING: &str = "The signs in monotonic_cst refer to the log-odds of the greater label, \
        classes_[1], whatever pos_label is";
    let trend = |of: &[f64]| ScoreTrend::new(rows.iter().zip(of).map(|(row, &it)| row.scored(it)));
    let (mut together, mut opposed, mut votes) = (vec![0.0; rows.len()], Vec::new(), 0.0);
    for (&feature, &rising) in &config.rising {
        let ranks = ranks(config, table, feature, rows, rising);
        let known = together.iter_mut().zip(&ranks).filter(|it| !it.1.is_nan());
        known.for_each(|(sum, rank)| *sum += rank);
        let own = trend(&ranks);
        votes += own.evidence.clamp(-SURE, SURE);
        opposed.extend(own.clearly_falls().then(|| table.describe(feature)));
    }
    let may_be_turned = config.rising.len() > 1 || !config.event.0;
    if may_be_turned && votes <= -SURE && trend(&together).evidence < -SURE {
        let problem = format!(
            "taken together, the constraints are the opposite of the trends in the data. \
             {MEANING}. If you wrote them for the other class, turn every sign around."
        );
        return Err(Error::Parameter { name: "monotonic_cst", problem });
    }
    for column in opposed {
        control.warn(format!(
            "monotonic_cst runs against a strong trend of {column} in the data, so the column may \
             end up with no effect. Check the sign of its constraint. {MEANING}."
        ));
    }
    Ok(())
}

/// From −1 to 1 in the constraint's direction, and NaN for the values that it leaves free.
fn ranks(
    config: &Config,
    table: &Table,
    feature: usize,
    rows: &[WeightedRow],
    rising: bool,
) -> Vec<f64> {
    let (column, special) = (&table.columns[feature], config.bins.special(feature));
    let order = HashMap::<_, _>::from_iter(
        config.bins.orders.get(&feature).into_iter().flatten().zip(0u32..),
    );
    let value = |row: &WeightedRow| match (column.get(row.index as usize), column.levels()) {
        (code, Some(levels)) if !code.is_nan() => {
            order.get(&levels[code as usize]).map_or(f64::NAN, |&it| it.into())
        }
        (value, _) if !special.is_empty() && special.contains(&as_decimal(value)) => f64::NAN,
        (value, _) => value,
    };
    let values =
        Vec::from_iter(rows.iter().map(|row| if rising { value(row) } else { -value(row) }));
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan()));
    sorted.sort_unstable_by(f64::total_cmp);
    let up_to = |value: f64| sorted.partition_point(|&it| it <= value);
    let rank = |it: f64| (up_to(it.next_down()) + up_to(it)) as f64 / sorted.len() as f64 - 1.0;
    values.into_iter().map(|it| if it.is_nan() { it } else { rank(it) }).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_column_is_pure_if_few_runs_of_its_values_tell_the_label() {
        let values = array![[1.0, 1.0], [2.0, 3.0], [3.0, 2.0], [3.0, 3.0], [4.0, 4.0]];
        let rows = [false, false, true, true, true].into_iter().zip(0..);
        let rows = Vec::from_iter(rows.map(|(is_event, index)| WeightedRow {
            is_event,
            index,
            weight: 1.0,
        }));
        assert_eq!([0, 1].map(|at| impurity(&values.view().into(), at, &rows)), [1, 4]);
    }
}
