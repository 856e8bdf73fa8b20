//! Warnings of parameters that are in range, but cannot do what the user wants of them.

use crate::binning::widths::as_decimal;
use crate::data::{Population, Row, Table};
use crate::defaults::doubts::ROWS_PER_CLASS;
use crate::holdout::Holdout;
use crate::metric::Trend;
use crate::params::{Config, Plan};
use crate::random::Stream;
use crate::workers::Control;

pub(super) fn voice_doubts(
    config: &Config,
    table: &Table,
    population: &Population,
    holdout: &Holdout,
    control: &Control,
) {
    let least = Plan::least_shift(population, holdout.redundancy());
    if let Some(shift) = config.tuning.max_shift.filter(|&shift| shift < least * (1.0 - 1e-9)) {
        control.warn(format!(
            "max_shift={shift} acts as {least:.4}, the shortest step on this table. For a \
             gentler model, lower n_rounds or margin."
        ));
    }
    let sample = || population.represented(&holdout.sample(Stream::Validation, ROWS_PER_CLASS));
    let rows = std::cell::LazyCell::new(sample);
    for (&feature, &rising) in &config.rising {
        let (column, special) = (&table.columns[feature], config.bins.special(feature));
        let sign = if rising { 1.0 } else { -1.0 };
        let scored = |&(event, row, weight): &Row| {
            let value = column.get(row as usize);
            let is_special = !special.is_empty() && special.contains(&as_decimal(value));
            (event, if is_special { f64::NAN } else { sign * value }, weight)
        };
        if Trend::new(rows.iter().map(scored)).clearly_falls() {
            control.warn(format!(
                "monotonic_cst runs against a strong trend of {}, so the column may go flat. \
                 It speaks of the log-odds of the greater label, classes_[1], whatever \
                 pos_label is.",
                table.describe(feature)
            ));
        }
    }
}
