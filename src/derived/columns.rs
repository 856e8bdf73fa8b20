//! Derived columns in bins, for the training rows and for others.

use std::sync::LazyLock;

use super::Search;
use super::cuts::{intervals, rounded};
use super::rates::Stretches;
use crate::binning::codes::{Binned, Codes};
use crate::binning::encoder::{BLOCK, Detours, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::{Table, Time};
use crate::defaults::derived::*;
use crate::defaults::{bins::PER_FEATURE, rows};
use crate::error::Result;
use crate::model::derived::{Derived, Deriver, Kind, Recipe, bins_of, operands};
use crate::random::Stream;

/// A derived column of the training table.
pub(crate) struct Column {
    pub derived: Derived,
    pub feature: Feature,
    pub codes: Codes,
}

impl Search<'_> {
    /// Works out and bins the chosen columns. A look-up that would be empty is left out.
    pub fn columns(self, chosen: Vec<Derived>) -> Result<Vec<Column>> {
        let (problem, stretches) = (self.problem, LazyLock::new(|| Stretches::new(self)));
        let surveyed = problem.holdout.sample(Stream::Binning, rows::SOME);
        let columns = problem.workers.try_map(chosen, |mut derived| {
            problem.control.check()?;
            if let Recipe::Lookup = derived.kind.recipe() {
                let (binning, values) = stretches.look_up(&mut derived);
                return Ok(
                    (!derived.cells.is_empty()).then(|| self.binned(derived, binning, &values))
                );
            }
            let (values, is_gap) = (self.computed(&derived), self.is_gap(&derived));
            // The classes count equally, as they do for an input's cuts.
            let of_class = |class: usize| {
                let weight = surveyed[1 - class].len() as f64;
                let own = surveyed[class].iter().map(|&row| values[row as usize]);
                own.map(move |it| (if is_gap { it } else { rounded(it, DIGITS) }, weight))
            };
            let max_bins = problem.config.bins.max_bins.min(PER_FEATURE);
            let binning = intervals(
                of_class(0).chain(of_class(1)),
                max_bins,
                is_gap.then_some(Time::Duration),
            );
            Ok(Some(self.binned(derived, binning, &values)))
        })?;
        Ok(columns.into_iter().flatten().collect())
    }

    /// A formula or a part of a date, in bins that another fit chose.
    pub fn column(self, derived: Derived, binning: Binning) -> Column {
        let values = self.computed(&derived);
        self.binned(derived, binning, &values)
    }

    /// Whether it is the time between two times.
    pub(super) fn is_gap(self, derived: &Derived) -> bool {
        derived.kind == Kind::Difference
            && self.binned.features[derived.inputs[0]].binning.time().is_some()
    }

    fn computed(self, derived: &Derived) -> Vec<f64> {
        let read = |&input: &usize| {
            let column = &self.problem.data.table.columns[input];
            let mut values = vec![0.0; column.len()];
            column.read(0, &mut values);
            operands(values, column, &self.binned.features[input])
        };
        let inputs = Vec::from_iter(derived.inputs.iter().map(read));
        derived.kind.recipe().apply(&Vec::from_iter(inputs.iter().map(Vec::as_slice)))
    }

    fn binned(self, derived: Derived, binning: Binning, values: &[f64]) -> Column {
        let codes = codes(bins_of(values, &binning, binning.n_bins() - 1), &binning);
        Column { derived, feature: codes.described(binning, false, self.problem.population), codes }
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
        .map(|(bins, it)| codes(bins, &it.binning))
        .collect())
}

fn codes(bins: Vec<u32>, binning: &Binning) -> Codes {
    if binning.n_bins() > 256 {
        Codes::Wide(bins)
    } else {
        Codes::Narrow(bins.into_iter().map(|bin| bin as u8).collect())
    }
}
