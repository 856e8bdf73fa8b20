//! Shapley contributions, and the importances that follow from them.

#[cfg(feature = "python")]
pub(crate) mod bands;
mod coverage;
pub(crate) mod importance;
mod labels;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use ndarray::{Array2, ArrayView1};

use crate::data::Table;
use crate::error::{Result, ensure};
use crate::model::derived::DerivedRows;
use crate::model::shapley::{Explainer, ROWS};
use crate::model::{Model, Parts, WORK_PER_TASK};
use crate::workers::Workers;
pub use coverage::RuleCoverage;
pub use importance::DerivedFeature;
pub use tables::{RuleRow, StepRow};

/// Up to here, one row at a time is quicker than a block.
const FEW_ROWS: usize = 4;

impl Explainer {
    /// Adds the contributions of some rows, `N` at a time, to lines of `width`. It leaves out that of
    /// the `skipped` feature's bin.
    fn write<const N: usize>(
        &self,
        cells: &mut [f64],
        width: usize,
        parts: &Parts,
        rows: &DerivedRows,
        skipped: Option<(usize, u32)>,
    ) {
        let mut bins = vec![[0; N]; self.columns.len()];
        let mut contributions = vec![[0.0; N]; self.columns.len()];
        for (block, cells) in cells.chunks_mut(N * width).enumerate() {
            for (&feature, bins) in self.columns.iter().zip(&mut bins) {
                rows.read(feature, block * N, &mut bins[..cells.len() / width]);
            }
            self.fill(&mut contributions, &bins);
            for (at, row) in cells.chunks_mut(width).enumerate() {
                for ((&feature, lane), bins) in self.columns.iter().zip(&contributions).zip(&bins) {
                    if skipped != Some((feature, bins[at])) {
                        credit(parts, row, feature, lane[at]);
                    }
                }
            }
        }
    }
}

/// Gives an input its own contribution, or equal parts of a derived column's to its inputs.
#[inline]
fn credit(parts: &Parts, inputs: &mut [f64], feature: usize, contribution: f64) {
    match parts.definition(feature) {
        None => inputs[feature] += contribution,
        Some(derived) => {
            let part = contribution / derived.inputs.len() as f64;
            derived.inputs.iter().for_each(|&input| inputs[input] += part);
        }
    }
}

impl Model {
    /// Each feature's exact Shapley contribution to each row's log-odds, as an array of shape
    /// (rows, features). A row's contributions plus [`Model::intercept`] add up to its
    /// [`Model::decision_function`].
    ///
    /// A feature that is left out of a Shapley coalition follows its training distribution,
    /// independently of the others. A derived column is treated as one more feature, and its
    /// contribution is then divided equally among its inputs. If the model was fitted with an
    /// `init_score`, the result has an extra last column for the contribution of that score.
    pub fn explain(&self, table: &Table) -> Result<Array2<f64>> {
        self.contributions(table, None)
    }

    fn contributions(&self, table: &Table, skipped: Option<(usize, u32)>) -> Result<Array2<f64>> {
        let table = &*self.arranged(table)?;
        let (parts, encoders) = (&self.parts, self.encoders(table)?);
        let explainer = self.explainer();
        let (n_rows, width) = (table.n_rows(), encoders.len() + parts.init_weight.iter().count());
        let mut cells = Vec::new();
        ensure!(
            cells.try_reserve_exact(n_rows.saturating_mul(width)).is_ok(),
            "the {n_rows} × {width} contributions do not fit in memory. Explain fewer rows at a \
             time."
        );
        cells.resize(n_rows * width, 0.0);

        let work_per_row = explainer.work_per_row();
        let height = (WORK_PER_TASK / work_per_row).max(4 * ROWS).next_multiple_of(ROWS);
        let workers = Workers::new(table.n_jobs, n_rows / height)?;
        workers.try_map(cells.chunks_mut(height * width).enumerate(), |(task, cells)| {
            table.check_cancelled()?;
            let first = task * height;
            let rows =
                self.deriver().rows(&parts.features, &encoders, first..first + cells.len() / width);
            if n_rows <= FEW_ROWS {
                explainer.write::<1>(cells, width, parts, &rows, skipped);
            } else {
                explainer.write::<ROWS>(cells, width, parts, &rows, skipped);
            }
            for (row, cells) in (first..).zip(cells.chunks_mut(width)) {
                add_start(cells, parts, table, row);
            }
            Ok(())
        })?;
        Ok(Array2::from_shape_vec((n_rows, width), cells).expect("the shape fits the cells"))
    }

    /// For each row, the positions of up to `top` features that raise the log-odds of the event,
    /// largest contribution first. An `init_score` is not a feature, so it is never listed.
    /// Features that share a [reason](Model::with_reasons) have their contributions added up, and
    /// are listed under the first of those features.
    ///
    /// Being later than the training rows is not a reason, since it is true of every new row. The
    /// time column is then listed only for what its parts, such as the hour, contribute.
    pub fn reasons(&self, table: &Table, top: usize) -> Result<Vec<Vec<usize>>> {
        let mut firsts = HashMap::new();
        let codes = self.parts.reason_codes().into_iter().enumerate();
        let first_of = Vec::from_iter(codes.map(|(at, it)| *firsts.entry(it.code).or_insert(at)));
        let of_row = |contributions: ArrayView1<f64>| {
            let mut risks = vec![0.0; first_of.len()];
            for (&first, &contribution) in first_of.iter().zip(contributions) {
                risks[first] += self.parts.event.turn(contribution);
            }
            let mut raising = Vec::from_iter((0..risks.len()).filter(|&at| risks[at] > 0.0));
            raising.sort_by(|&a, &b| risks[b].total_cmp(&risks[a]));
            raising.into_iter().take(top).collect()
        };
        let latest = |time: usize| {
            Some((time, self.parts.features[time].binning.n_ordered().checked_sub(1)?))
        };
        let contributions = self.contributions(table, self.parts.time.and_then(latest))?;
        Ok(contributions.outer_iter().map(of_row).collect())
    }

    /// The baseline of [`Model::explain`]: the expected log-odds when no feature is known. It does
    /// not include any `init_score`.
    pub fn intercept(&self) -> f64 {
        self.explainer().intercept
    }
}

/// Adds the contributions that do not come from rules.
fn add_start(contributions: &mut [f64], parts: &Parts, table: &Table, row: usize) {
    for curve in &parts.curves {
        contributions[curve.feature] +=
            curve.at(table.columns[curve.feature].get(row)) - curve.mean;
    }
    if let Some((weight, scores)) = parts.init_weight.zip(table.init_score) {
        contributions[parts.n_inputs()] = weight * scores[row];
    }
}
