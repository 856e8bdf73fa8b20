//! What an engine of whole arrays needs to work out the derived columns.

use std::collections::BTreeSet;

use crate::export::search::Search;
use crate::export::source::Source;
use crate::model::derived::{Derived, Recipe};

pub(crate) struct Plan {
    /// Each with its strides. Its inputs are places among the columns, or for a look-up among the
    /// `searches`.
    pub columns: Vec<(Derived, Vec<u64>)>,
    /// For each input, the numbers that a formula takes for missing ones.
    pub special: Vec<Vec<f64>>,
    /// For each input that is looked up: its place, and the search for its bin.
    pub searches: Vec<(usize, Search)>,
}

impl Plan {
    pub(super) fn new(source: &Source) -> Self {
        let (parts, columns) = (source.parts, &source.columns);
        let is_lookup = |it: &Derived| matches!(it.kind.recipe(), Recipe::Lookup);
        let lookups = parts.derived.iter().filter(|it| is_lookup(it));
        let crossed = BTreeSet::from_iter(lookups.flat_map(|it| it.inputs.iter().copied()));
        let place = |input: usize| columns.range(..input).count();
        let placed = |derived: &Derived| {
            let place = |&at: &usize| {
                if is_lookup(derived) { crossed.range(..at).count() } else { place(at) }
            };
            let inputs = derived.inputs.iter().map(place).collect();
            (Derived { inputs, ..derived.clone() }, parts.strides(derived))
        };
        let search = |at: &usize| (place(*at), Search::of_column(&columns[at], |bin| bin as usize));
        Self {
            columns: parts.derived.iter().map(placed).collect(),
            special: source.input_columns().map(|column| column.special()).collect(),
            searches: crossed.iter().map(search).collect(),
        }
    }
}
