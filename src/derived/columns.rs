//! Derived columns in bins, for the training rows and for others.

use super::ColumnSearch;
use crate::binning::Binning;
use crate::binning::codes::{Binned, Codes};
use crate::binning::encoder::{BLOCK, Detours, Encoder};
use crate::data::{self, Table, Time};
use crate::defaults::derived::*;
use crate::defaults::{bins::PER_FEATURE, rows};
use crate::encode::cuts::{intervals, rounded};
use crate::encode::{DerivedColumn, Lookup};
use crate::error::Result;
use crate::model::derived::{Derived, Deriver, Kind, Recipe, bins_of, operands};
use crate::random::Stream;

impl ColumnSearch<'_> {
    /// Works out and bins the chosen columns. A look-up that would tell nothing is left out.
    pub fn columns(self, chosen: Vec<Derived>) -> Result<Vec<DerivedColumn>> {
        let problem = self.problem;
        let surveyed = problem.sampler.sample(Stream::Binning, rows::SOME);
        let columns = problem.workers.try_map(chosen, |derived| {
            problem.control.check()?;
            if let Recipe::Lookup = derived.kind.recipe() {
                let lookup = Lookup::new(&derived, self.binned, self.batches);
                return Ok(lookup.and_then(|it| it.into_column(derived, self.binned, self.batches)));
            }
            if let Recipe::Relative = derived.kind.recipe() {
                return Ok(self.relative_column(derived));
            }
            let is_gap = self.is_gap(&derived);
            // The classes count equally, as they do for an input's cuts.
            let of_class = |class: usize| {
                let weight = surveyed[1 - class].len() as f64;
                let own =
                    self.computed(&derived, |column| column.gather(&surveyed[class])).into_iter();
                own.map(move |it| (if is_gap { it } else { rounded(it, DIGITS) }, weight))
            };
            let max_bins = problem.config.bins.max_bins.min(PER_FEATURE);
            let binning = intervals(
                of_class(0).chain(of_class(1)),
                max_bins,
                is_gap.then_some(Time::Duration),
            );
            Ok(Some(self.column(derived, binning)))
        })?;
        Ok(columns.into_iter().flatten().collect())
    }

    /// A formula or a part of a date, in these bins.
    pub fn column(self, definition: Derived, binning: Binning) -> DerivedColumn {
        let n_rows = self.problem.data.table.n_rows();
        // A block at a time, so that a long table takes only a byte for each row.
        let block = |first: usize| {
            let values = self.computed(&definition, |column| {
                let mut values = vec![0.0; BLOCK.min(n_rows - first)];
                column.read(first, &mut values);
                values
            });
            bins_of(&values, &binning, binning.n_bins() - 1)
        };
        let codes =
            Codes::dense((0..n_rows).step_by(BLOCK).flat_map(block), binning.n_bins() as usize);
        let feature = codes.described(binning, false, self.problem.population);
        DerivedColumn { definition, feature, codes, lookup: None }
    }

    /// Whether it is the time between two times.
    pub(super) fn is_gap(self, derived: &Derived) -> bool {
        derived.kind == Kind::Difference
            && self.binned.features[derived.inputs[0]].binning.time().is_some()
    }

    /// On the rows that `read` takes from each input.
    fn computed(self, derived: &Derived, read: impl Fn(&data::Column) -> Vec<f64>) -> Vec<f64> {
        let read = |&input: &usize| {
            let column = &self.problem.data.table.columns[input];
            operands(read(column), column, &self.binned.features[input])
        };
        let inputs = Vec::from_iter(derived.inputs.iter().map(read));
        let calendar = self.binned.features[derived.inputs[0]].binning.calendar();
        derived.kind.apply(&Vec::from_iter(inputs.iter().map(Vec::as_slice)), calendar)
    }
}

/// The derived columns of other rows, as a model would score them.
pub(crate) fn encode(binned: &Binned, derived: &[Derived], table: &Table) -> Result<Vec<Codes>> {
    let (inputs, n_rows) = (&binned.features[..table.columns.len()], table.n_rows());
    let detours = Vec::from_iter(inputs.iter().map(Detours::scoring));
    let encoder = |at: usize| Encoder::new(table, at, &inputs[at].binning, &detours[at]);
    let encoders = (0..inputs.len()).map(encoder).collect::<Result<Vec<_>>>()?;
    let (deriver, mut columns) =
        (Deriver::new(derived, &binned.features), vec![vec![0; n_rows]; derived.len()]);
    for first in (0..n_rows).step_by(BLOCK) {
        let block = first..n_rows.min(first + BLOCK);
        let rows = deriver.rows(&binned.features, &encoders, block.clone());
        (inputs.len()..)
            .zip(&mut columns)
            .for_each(|(at, bins)| rows.read(at, 0, &mut bins[block.clone()]));
    }
    Ok(columns
        .into_iter()
        .zip(&binned.features[inputs.len()..])
        .map(|(bins, it)| Codes::dense(bins, it.shares.len()))
        .collect())
}
