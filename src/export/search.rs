//! From a raw value to a row of a table.

use std::collections::BTreeMap;

use super::column::{RawColumn, Value};
use crate::data::Zone;

/// A number gets the result at the first edge that it does not exceed. Any other, NaN included,
/// gets the last result.
pub(crate) struct EdgeSearch {
    pub edges: Vec<f64>,
    pub results: Vec<usize>,
}

impl EdgeSearch {
    /// From ascending upper ends, of which the last is infinity, each with its result.
    pub(super) fn new(intervals: impl Iterator<Item = (f64, usize)>, missing: usize) -> Self {
        let intervals = Vec::from_iter(intervals.chain([(f64::NAN, missing)]));
        let runs = intervals.chunk_by(|a, b| a.1 == b.1).map(|run| run[run.len() - 1]);
        let (mut edges, results): (Vec<_>, _) = runs.unzip();
        edges.pop();
        Self { edges, results }
    }

    /// Finds the position of a moment's offset among those of a zone.
    pub(super) fn of_zone(zone: &Zone) -> Self {
        let edges = Vec::from_iter(zone.changes.iter().map(|&change| change as f64 - 1.0));
        Self { results: (0..=edges.len()).collect(), edges }
    }

    /// Gives each value `result(bin)`. Text must first be replaced by its bin.
    pub(super) fn of_column(column: &RawColumn, result: impl Fn(u32) -> usize) -> Self {
        if column.is_text {
            let bins = column.reachable_bins().into_iter();
            return Self::new(
                bins.map(|bin| (f64::from(bin), result(bin))),
                result(column.missing),
            );
        }
        let mut listed = BTreeMap::new();
        let mut edges = [column.cuts, &[f64::INFINITY]].concat();
        for each in &column.listed {
            if let Value::Number(number) = each.value
                && !number.is_nan()
            {
                // A listed number is an interval that holds no other double.
                edges.extend([number.next_down(), number]);
                listed.insert(number.to_bits(), each.bin);
            }
        }
        edges.iter_mut().for_each(|edge| *edge += 0.0);
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        let bin = |edge: f64| *listed.get(&edge.to_bits()).unwrap_or(&column.unlisted_bin(edge));
        Self::new(edges.into_iter().map(|edge| (edge, result(bin(edge)))), result(column.missing))
    }
}
