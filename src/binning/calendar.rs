//! What a fit keeps of a column of dates besides its cuts: its zone, and whether it has whole days.

use super::Binning;
use crate::data::{Population, Table, Time, Zone};
use crate::error::{Error, Result};

impl Binning {
    /// The same bins, with the calendar of this feature's training values if those are dates.
    pub(super) fn with_calendar(
        mut self,
        table: &Table,
        feature: usize,
        population: &Population,
    ) -> Result<Self> {
        let Self::Numeric { time: Some(Time::Date | Time::Instant), calendar, cuts, special } =
            &mut self
        else {
            return Ok(self);
        };
        let column = &table.columns[feature];
        if let Some(name) = column.zone() {
            let zone = Zone::named(name).map_err(|error| {
                let column = table.describe(feature);
                Error::Data(format!(
                    "{column} has the unknown time zone {name:?}: {error}. Use a name such as \
                     \"Europe/Paris\", or an offset from UTC."
                ))
            })?;
            calendar.zone = (!zone.is_utc()).then(|| Box::new(zone));
        }
        let rows = population.rows.iter().flatten();
        let dates = rows.map(|&row| column.get(row as usize)).filter(|it| it.is_finite());
        let mut dates = dates.chain(special.iter().copied());
        calendar.whole_days = !cuts.is_empty() && dates.all(|it| calendar.start_of_day(it) == it);
        if calendar.whole_days {
            cuts.iter_mut().for_each(|cut| *cut = calendar.start_of_day(*cut));
            cuts.retain(|cut| cut.is_finite());
            cuts.dedup();
        }
        Ok(self)
    }
}
