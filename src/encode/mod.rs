//! The training table as the learners see it: the user's columns in bins, and then the columns that are
//! encoded from them, such as the event rate of each row's level.
//!
//! A level's rate must never include the label of the row that gets it. So the rows are dealt into
//! [`Batches`], and a training row's rate comes only from the batches before its own.

mod batches;
mod categories;
mod combinations;
pub(crate) mod cuts;
mod inline;
mod lookup;
mod totals;

use std::collections::BTreeMap;

use crate::binning::Feature;
use crate::binning::codes::{Binned, Codes};
use crate::data::Selection;
use crate::model::derived::Derived;
use crate::rows::WeightedRow;
use crate::workers::Workers;
pub(crate) use batches::{BatchTurn, Batches};
pub(crate) use categories::{Category, encode_categories};
pub(crate) use combinations::{Combinations, Numbering};
pub(crate) use lookup::Lookup;
pub(crate) use totals::{LevelTotal, LevelTotals};

/// A column that the fit adds to the user's.
pub(crate) struct DerivedColumn {
    pub definition: Derived,
    pub feature: Feature,
    /// Of the training rows, as the finished model will bin them.
    pub codes: Codes,
    /// For a rate or a count, whose training values must be worked out differently.
    pub lookup: Option<Lookup>,
}

pub(crate) struct FeatureTable {
    /// The user's columns, and then the derived ones.
    pub binned: Binned,
    pub derived: Vec<Derived>,
    /// By feature.
    lookups: BTreeMap<usize, Lookup>,
}

/// Some rows of a table, in bins.
#[derive(Clone, Default)]
pub(crate) struct BinnedRows {
    /// In the table's order.
    pub rows: Vec<WeightedRow>,
    pub columns: Vec<Codes>,
}

impl BinnedRows {
    pub fn new(rows: Vec<WeightedRow>, columns: &[Codes], workers: &Workers) -> Self {
        let mut binned = Self { rows, columns: Vec::new() };
        binned.append(columns, workers);
        binned
    }

    /// Adds its rows of some more of the table's columns.
    pub fn append(&mut self, columns: &[Codes], workers: &Workers) {
        let indices = Vec::from_iter(self.rows.iter().map(|row| row.index));
        let selection = Selection::new(&indices);
        self.columns.extend(workers.map(columns, |codes| codes.select(&selection)));
    }
}

impl FeatureTable {
    pub fn new(inputs: Binned) -> Self {
        Self { binned: inputs, derived: Vec::new(), lookups: BTreeMap::new() }
    }

    pub fn features(&self) -> &[Feature] {
        &self.binned.features
    }

    pub fn n_inputs(&self) -> usize {
        self.binned.features.len() - self.derived.len()
    }

    pub fn definition(&self, feature: usize) -> Option<&Derived> {
        self.derived.get(feature.checked_sub(self.n_inputs())?)
    }

    pub fn is_lookup(&self, feature: usize) -> bool {
        self.lookups.contains_key(&feature)
    }

    /// Returns the column's feature.
    pub fn push(&mut self, column: DerivedColumn) -> usize {
        let feature = self.binned.features.len();
        self.binned.features.push(column.feature);
        self.binned.columns.push(column.codes);
        self.derived.push(column.definition);
        self.lookups.extend(column.lookup.map(|lookup| (feature, lookup)));
        feature
    }

    /// A feature's bins for some sets of training rows. A rate or a count is that of the batches which
    /// come before each row's own in this `order`.
    pub fn training_codes(
        &self,
        feature: usize,
        selections: &[Selection],
        batches: &Batches,
        order: &[BatchTurn],
    ) -> Vec<Codes> {
        let lookup = self.lookups.get(&feature).filter(|lookup| lookup.depends_on_order());
        let Some(lookup) = lookup else {
            return selections.iter().map(|it| self.binned.columns[feature].select(it)).collect();
        };
        lookup.codes_in_order(
            &self.binned,
            &self.features()[feature].binning,
            selections,
            batches,
            order,
        )
    }

    /// With a time, a rate's or a count's bins for some training rows: those that each row had in its
    /// own period, and then the same with the finished model's for every common level.
    pub fn bins_then_and_now(
        &self,
        feature: usize,
        rows: &[u32],
        batches: &Batches,
    ) -> Option<[Vec<u32>; 2]> {
        let lookup = self.lookups.get(&feature).filter(|_| batches.is_in_time)?;
        let turns = (0..batches.folds.count()).map(|batch| BatchTurn { batch, is_learned: true });
        let selection = [Selection::new(rows)];
        let then = self.training_codes(feature, &selection, batches, &Vec::from_iter(turns));
        let then = then[0].to_vec(rows.len());
        let mut now = self.binned.columns[feature].select(&selection[0]).to_vec(rows.len());
        for (at, is_common) in lookup.have_common_levels(&self.binned, rows).into_iter().enumerate()
        {
            if !is_common {
                now[at] = then[at];
            }
        }
        Some([then, now])
    }

    /// Each feature whose bin is settled once an `input` has a level that training never saw, with
    /// that bin.
    pub fn bins_of_unseen_level(&self, input: usize) -> Vec<(usize, u32)> {
        let Some(other) = self.features()[input].binning.other_levels() else { return Vec::new() };
        let mut settled = vec![(input, other)];
        for (feature, definition) in (self.n_inputs()..).zip(&self.derived) {
            if !definition.inputs.contains(&input) {
                continue;
            }
            // Only the rate of that column alone lists its rare levels.
            let own = &self.features()[feature];
            let cell = definition.cells.iter().find(|(_, keys)| keys.contains(&other.into()));
            let bin = match cell.filter(|_| definition.inputs.len() == 1) {
                Some((value, _)) => lookup::bin_of(*value, &own.binning),
                None => own.stand_in(own.binning.n_bins() - 1),
            };
            settled.push((feature, bin));
        }
        settled
    }
}
