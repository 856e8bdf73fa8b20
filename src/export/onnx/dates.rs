//! What a graph needs to read dates on the clock of their zone, and as whole days.

use super::Places;
use super::forest::Forest;
use crate::data::Calendar;
use crate::export::search::EdgeSearch;
use crate::export::source::Source;

/// A column of dates in a table.
pub(super) struct Dates<'a> {
    pub place: usize,
    pub calendar: &'a Calendar,
}

/// Gives each column's offset from UTC. `None` if no column has a zone.
pub(super) fn offsets(columns: &[Dates]) -> Option<Forest> {
    let mut forest = Forest::default();
    for Dates { place, calendar } in columns {
        let forest = forest.next_target();
        match &calendar.zone {
            Some(zone) => {
                forest.search(*place, &EdgeSearch::of_zone(zone), |at| zone.offsets[at].into())
            }
            None => forest.constant(0.0),
        }
    }
    columns.iter().any(|column| column.calendar.zone.is_some()).then_some(forest)
}

/// The inputs that stand for the start of their day: see [`Calendar::start_of_day`].
pub(crate) struct WholeDays {
    pub columns: Vec<usize>,
    /// Reads a table of those columns alone.
    pub offsets: Option<Forest>,
}

impl WholeDays {
    pub(super) fn new(source: &Source, places: &Places) -> Self {
        let (mut columns, mut alone) = (Vec::new(), Vec::new());
        for (at, column) in source.columns.iter().filter(|(_, it)| it.calendar().whole_days) {
            alone.push(Dates { place: columns.len(), calendar: column.calendar() });
            columns.push(places[at]);
        }
        Self { columns, offsets: offsets(&alone) }
    }
}
