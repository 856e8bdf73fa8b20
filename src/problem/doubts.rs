//! Parameters and columns that are valid, but cannot be what the user means.

use std::collections::HashMap;

use super::Problem;
use crate::binning::widths::as_decimal;
use crate::data::{Row, Table};
use crate::defaults::evidence::SURE;
use crate::defaults::rows::{ENOUGH, SOME};
use crate::error::{Error, Result};
use crate::metric::Trend;
use crate::params::Config;
use crate::random::Stream;

pub(super) fn check_sense(problem: Problem) -> Result<()> {
    let (table, sample) =
        (&problem.data.table, |cap| problem.holdout.rows(Stream::Validation, cap));
    let (few, rows) = (sample(ENOUGH[0] as usize), std::cell::LazyCell::new(|| sample(SOME)));
    for at in (0..table.columns.len()).filter(|_| problem.population.rarer() >= ENOUGH[0] as usize)
    {
        let is_within = |rows: &[Row], share| impurity(table, at, rows) <= rows.len() / share;
        if is_within(&few, 8) && is_within(&rows, 50) {
            problem.control.warn(format!(
                "{} all but gives the label away. If it is known only after the event, drop it.",
                table.describe(at)
            ));
        }
    }
    if problem.config.rising.is_empty() { Ok(()) } else { check_constraints(problem, &rows) }
}

/// How far a column is from telling the label: the rows that are in the minority among those of their
/// value, and how often the majority changes from one value to the next.
fn impurity(table: &Table, feature: usize, rows: &[Row]) -> usize {
    let values = table.columns[feature].gather(&Vec::from_iter(rows.iter().map(|row| row.1)));
    let mut rows =
        Vec::from_iter(values.into_iter().zip(rows).map(|(value, row)| (value + 0.0, row.0)));
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut count, mut last) = (0, None);
    for tie in rows.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        let events = tie.iter().filter(|row| row.1).count();
        let majority = 2 * events > tie.len();
        count +=
            events.min(tie.len() - events) + usize::from(last.replace(majority) == Some(!majority));
    }
    count
}

/// One constraint against a trend may be meant, since other columns can turn it. All together, or
/// where the event is not `true`, they were given for the wrong class.
fn check_constraints(Problem { config, data, control, .. }: Problem, rows: &[Row]) -> Result<()> {
    const MEANING: &str =
        "It speaks of the log-odds of the greater label, classes_[1], whatever pos_label is";
    let trend = |of: &[f64]| Trend::new(rows.iter().zip(of).map(|(row, &it)| (row.0, it, row.2)));
    let (mut together, mut opposed, mut votes) = (vec![0.0; rows.len()], Vec::new(), 0.0);
    for (&feature, &rising) in &config.rising {
        let ranks = ranks(config, &data.table, feature, rows, rising);
        let known = together.iter_mut().zip(&ranks).filter(|it| !it.1.is_nan());
        known.for_each(|(sum, rank)| *sum += rank);
        let own = trend(&ranks);
        votes += own.evidence.clamp(-SURE, SURE);
        opposed.extend(own.clearly_falls().then(|| data.table.describe(feature)));
    }
    let may_be_turned = config.rising.len() > 1 || !config.event.0;
    if may_be_turned && votes <= -SURE && trend(&together).evidence < -SURE {
        let problem = format!(
            "the constraints together run against the data. {MEANING}: if you meant the other class, turn every sign"
        );
        return Err(Error::Parameter { name: "monotonic_cst", problem });
    }
    for column in opposed {
        control.warn(format!("monotonic_cst runs against a strong trend of {column}, so the column may go flat. {MEANING}."));
    }
    Ok(())
}

/// From −1 to 1 in the constraint's direction, and NaN for the values that it leaves free.
fn ranks(config: &Config, table: &Table, feature: usize, rows: &[Row], rising: bool) -> Vec<f64> {
    let (column, special) = (&table.columns[feature], config.bins.special(feature));
    let order = HashMap::<_, _>::from_iter(
        config.bins.orders.get(&feature).into_iter().flatten().zip(0u32..),
    );
    let value = |row: &Row| match (column.get(row.1 as usize), column.levels()) {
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
        let rows = Vec::from_iter(rows.map(|(label, row)| (label, row, 1.0)));
        assert_eq!([0, 1].map(|at| impurity(&values.view().into(), at, &rows)), [1, 4]);
    }
}
