//! Shapley contributions, and the importances that follow from them.

#[cfg(feature = "python")]
pub(crate) mod bands;
pub(crate) mod importance;
mod interactions;
mod labels;
mod tables;
#[cfg(test)]
mod tests;

use ndarray::{Array2, ArrayView1};

use crate::binning::Feature;
use crate::data::Table;
use crate::error::{Result, ensure};
use crate::model::derived::Rows;
use crate::model::rules::{Condition, steps};
use crate::model::{Model, Parts, WORK_PER_TASK};
use crate::workers::Workers;
pub use importance::DerivedFeature;
use interactions::{Interactions, ROWS};
pub use tables::{RuleRow, StepRow};

/// Up to here, one row at a time is quicker than a block.
const FEW_ROWS: usize = 4;

impl Feature {
    /// The share of the training weight that passes a condition on this feature.
    pub(crate) fn share_of(&self, condition: &Condition) -> f64 {
        condition.each_bin().fold(0.0, |sum, bin| sum + self.shares[bin])
    }
}

/// The contributions of a model's rules, from binned rows.
struct Explainer {
    /// The features in use, ascending.
    columns: Vec<usize>,
    /// For some columns, what the one-condition rules add in each bin, less its mean.
    steps: Vec<(usize, Vec<f64>)>,
    interactions: Interactions,
    intercept: f64,
}

impl Explainer {
    fn new(parts: &Parts) -> Self {
        let columns = parts.used_features();
        let interactions = Interactions::new(&parts.rules, &parts.features, &columns, parts.scale);
        let curve_means: f64 = parts.curves.iter().map(|curve| curve.mean).sum();
        let mut intercept = parts.offset + interactions.mean + curve_means;
        let centre = |(feature, sums): (usize, Vec<i32>)| {
            let (values, mean) = centred(&sums, &parts.features[feature], parts.scale);
            intercept += mean;
            (columns.partition_point(|&used| used < feature), values)
        };
        let steps = steps(&parts.rules, &parts.features).into_iter().map(centre).collect();
        Self { columns, steps, interactions, intercept }
    }

    /// Overwrites each column's contributions, given each column's bins.
    fn fill<const N: usize>(&self, contributions: &mut [[f64; N]], bins: &[[u32; N]]) {
        contributions.fill([0.0; N]);
        for (column, values) in &self.steps {
            contributions[*column] = bins[*column].map(|bin| values[bin as usize]);
        }
        self.interactions.add_to(contributions, bins);
    }

    /// Adds the contributions of some rows, `N` at a time, to lines of `width`.
    fn write<const N: usize>(&self, cells: &mut [f64], width: usize, parts: &Parts, rows: &Rows) {
        let mut bins = vec![[0; N]; self.columns.len()];
        let mut contributions = vec![[0.0; N]; self.columns.len()];
        for (block, cells) in cells.chunks_mut(N * width).enumerate() {
            for (&feature, bins) in self.columns.iter().zip(&mut bins) {
                rows.read(feature, block * N, &mut bins[..cells.len() / width]);
            }
            self.fill(&mut contributions, &bins);
            for (at, row) in cells.chunks_mut(width).enumerate() {
                for (&feature, lane) in self.columns.iter().zip(&contributions) {
                    credit(parts, row, feature, lane[at]);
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

/// A step function in log-odds less its training mean, and that mean.
fn centred(sums: &[i32], feature: &Feature, scale: f64) -> (Vec<f64>, f64) {
    let values = sums.iter().map(|&sum| scale * f64::from(sum));
    let mean: f64 = values.clone().zip(&feature.shares).map(|(value, share)| value * share).sum();
    (values.map(|value| value - mean).collect(), mean)
}

impl Model {
    /// Each feature's exact Shapley contribution to each row's log-odds, as (rows, features).
    /// A row's sum plus [`Model::intercept`] is its [`Model::decision_function`].
    ///
    /// Absent features are drawn independently from their training distributions. A derived column
    /// takes part as one more feature, and its inputs then share its contribution equally. A model that
    /// was fitted with an `init_score` has one more column, last, for that term.
    pub fn explain(&self, table: &Table) -> Result<Array2<f64>> {
        let table = &*self.arranged(table)?;
        let (parts, encoders) = (&self.parts, self.encoders(table)?);
        let explainer = self.explainer(Explainer::new);
        let (n_rows, width) = (table.n_rows(), encoders.len() + parts.init_weight.iter().count());
        let mut cells = Vec::new();
        ensure!(
            cells.try_reserve_exact(n_rows.saturating_mul(width)).is_ok(),
            "{n_rows} × {width} contributions do not fit in memory: explain fewer rows at a time"
        );
        cells.resize(n_rows * width, 0.0);

        let columns = &explainer.columns;
        let work_per_row = explainer.interactions.work_per_row() + 256 * (1 + columns.len());
        let height = (WORK_PER_TASK / work_per_row).max(4 * ROWS).next_multiple_of(ROWS);
        let workers = Workers::new(table.n_jobs, n_rows / height)?;
        workers.try_map(cells.chunks_mut(height * width).enumerate(), |(task, cells)| {
            table.check_cancelled()?;
            let first = task * height;
            let rows =
                self.deriver().rows(&parts.features, &encoders, first..first + cells.len() / width);
            if n_rows <= FEW_ROWS {
                explainer.write::<1>(cells, width, parts, &rows);
            } else {
                explainer.write::<ROWS>(cells, width, parts, &rows);
            }
            for (row, cells) in (first..).zip(cells.chunks_mut(width)) {
                add_start(cells, parts, table, row);
            }
            Ok(())
        })?;
        Ok(Array2::from_shape_vec((n_rows, width), cells).expect("the shape fits the cells"))
    }

    /// For each row, up to `top` features whose contributions raise the event's log-odds, from the
    /// largest. An `init_score` is no feature, so it is never one of them.
    pub fn reasons(&self, table: &Table, top: usize) -> Result<Vec<Vec<usize>>> {
        let of_row = |contributions: ArrayView1<f64>| {
            let risk = |feature: usize| self.parts.event.turn(contributions[feature]);
            let mut raising =
                Vec::from_iter((0..self.parts.n_inputs()).filter(|&at| risk(at) > 0.0));
            raising.sort_by(|&a, &b| risk(b).total_cmp(&risk(a)));
            raising.into_iter().take(top).collect()
        };
        Ok(self.explain(table)?.outer_iter().map(of_row).collect())
    }

    /// The expected log-odds when no feature is known, apart from any `init_score`.
    pub fn intercept(&self) -> f64 {
        self.explainer(Explainer::new).intercept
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
