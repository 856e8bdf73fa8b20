//! Dates on the clock of their zone, and as whole days.

use super::fields::{apply, constant, discretize, double, reference, unless_missing};
use super::xml::Element;
use crate::data::{Calendar, DAY};
use crate::export::search::EdgeSearch;
use crate::export::source::Source;

/// The zone's offset from UTC at the moment in a field.
pub(super) fn offset(calendar: &Calendar, field: &str) -> Element {
    match &calendar.zone {
        Some(zone) => discretize(field, &EdgeSearch::of_zone(zone), |at| zone.offsets[at].into()),
        None => constant(0.0),
    }
}

/// Fields that take the steps of [`Calendar::start_of_day`], for each column of whole days. The
/// columns then refer to those.
pub(super) fn whole_day_fields(source: &mut Source, prefix: &str) -> Vec<Element> {
    let (private, mut fields) = (source.private_prefix(prefix), Vec::new());
    for (at, column) in source.columns.iter_mut().filter(|(_, it)| it.calendar().whole_days) {
        let (given, calendar) = (&column.name, column.calendar());
        let mut define = |role: &str, value: Element| {
            let name = format!("{private}{role}_{at}");
            fields.push(double("DerivedField", &name).child(unless_missing(given, value)));
            name
        };
        let ahead = define("offset", offset(calendar, given));
        let clock = apply("+", [reference(given), reference(&ahead)]);
        // An engine's `floor` may give an integer of 32 bits, which holds any day of the calendar.
        let days = apply("floor", [apply("/", [clock, constant(DAY)])]);
        let midnight = define("midnight", apply("*", [days, constant(DAY)]));
        let near = define("near_midnight", apply("-", [reference(&midnight), reference(&ahead)]));
        column.field = define("day", apply("-", [reference(&midnight), offset(calendar, &near)]));
    }
    fields
}
