//! Rows that are equal in every column.

use crate::binning::BinSpec;
use crate::data::{Column, Mass, Population, Table, Values};
use crate::defaults::bins::PER_FEATURE;
use crate::workers::Workers;

/// A row of the table, and its class.
#[derive(Clone, Copy)]
pub(super) struct LabelledRow {
    pub is_event: bool,
    pub index: u32,
}

/// A row with a hash of its features. Sorting brings equal rows together, by class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fingerprint {
    hash: u64,
    is_event: bool,
    pub index: u32,
}

/// The sorted prints of some rows, which ascend.
pub(super) fn prints(table: &Table, rows: &[LabelledRow], workers: &Workers) -> Vec<Fingerprint> {
    let blank = |&LabelledRow { is_event, index }| Fingerprint { hash: 0, is_event, index };
    let mut prints = Vec::from_iter(rows.iter().map(blank));
    let start = table.init_score.map(Column::from);
    workers.map(prints.chunks_mut(2048), |prints| {
        let numbers = Vec::from_iter(prints.iter().map(|print| print.index));
        for (at, column) in table.columns.iter().chain(&start).enumerate() {
            let add = |print: &mut Fingerprint, value| {
                print.hash = print.hash.wrapping_add(hash(at, value))
            };
            let Values::Sparse { rows, values, .. } = column.0 else {
                prints
                    .iter_mut()
                    .zip(column.gather(&numbers))
                    .for_each(|(print, value)| add(print, value));
                continue;
            };
            let first = rows.partition_point(|&row| row < prints[0].index);
            let last = rows.partition_point(|&row| row <= prints[prints.len() - 1].index);
            for (row, &value) in rows[first..last].iter().zip(&values[first..]) {
                if let Ok(found) = numbers.binary_search(row) {
                    add(&mut prints[found], value);
                }
            }
        }
    });
    workers.sort_by_key(&mut prints, |&print| print);
    prints
}

/// 0 for a zero, so that sparse columns can skip those. The mixing is SplitMix64's.
fn hash(column: usize, value: f64) -> u64 {
    let salt = (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut bits = (if value.is_nan() { f64::NAN } else { value }).to_bits() ^ salt;
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) * u64::from(value != 0.0)
}

/// Rows with the same features, by class.
pub(super) struct Equal<'a>(pub [&'a [Fingerprint]; 2]);

pub(super) fn equal_rows(prints: &[Fingerprint]) -> impl Iterator<Item = Equal<'_>> + Clone {
    let by_class = |rows: &[Fingerprint]| rows.partition_point(|row| !row.is_event);
    prints
        .chunk_by(|a, b| a.hash == b.hash)
        .map(move |rows| Equal(rows.split_at(by_class(rows)).into()))
}

impl Equal<'_> {
    pub fn len(&self) -> usize {
        self.0[0].len() + self.0[1].len()
    }

    pub fn has_both_labels(&self) -> bool {
        self.0.iter().all(|class| !class.is_empty())
    }

    pub fn weights(&self, population: &Population) -> Mass<f64> {
        self.0.map(|class| class.iter().map(|row| population.weights.of(row.index)).sum())
    }
}

/// The chance that two of some rows are equal, if the columns were independent. It is 0 if numbers
/// have more values than bins: two of those are equal only as copies.
pub(super) fn chance_of_equal(table: &Table, bins: &BinSpec, rows: &[LabelledRow]) -> f64 {
    let start = table.init_score.map(Column::from);
    let mut chance = 1.0;
    let rows = Vec::from_iter(rows.iter().map(|row| row.index));
    for (at, column) in table.columns.iter().chain(&start).enumerate() {
        let is_ordered = column.levels().is_none() && !bins.categorical.contains(&at);
        let mut values = Vec::from_iter(column.gather(&rows).into_iter().map(|it| hash(0, it)));
        values.sort_unstable();
        let is_fine = is_ordered && values.chunk_by(u64::eq).count() > PER_FEATURE;
        let share = |same: &[u64]| same.len() as f64 / values.len() as f64;
        chance *= values.chunk_by(u64::eq).map(|same| share(same).powi(2)).sum::<f64>();
        if is_fine || chance * (table.n_rows() as f64).powi(2) < 1.0 {
            return 0.0;
        }
    }
    chance
}
