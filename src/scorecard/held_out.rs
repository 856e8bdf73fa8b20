//! The training rows' weights of evidence, each from a card that never saw the row.

use ndarray::{Array1, Array2};

use super::{ScorecardBuilder, fit};
use crate::data::{Dataset, Population, Values};
use crate::defaults::folds::CROSS_FITTED;
use crate::error::Result;
use crate::folds::Sampler;
use crate::model::Model;
use crate::problem::Problem;

impl ScorecardBuilder {
    /// For each row of `data`, the weights of evidence of these ascending `features`. They are
    /// binned and counted again without the row's fold, so a later model cannot read its label.
    pub(crate) fn held_out_woe(&self, data: &Dataset, features: &[usize]) -> Result<Array2<f64>> {
        let is_wanted = |at: usize| features.binary_search(&at).is_ok();
        let only = (0..data.table.columns.len()).fold(self.clone(), |builder, at| {
            if is_wanted(at) { builder.keep(at) } else { builder.drop(at) }
        });
        Problem::pose(&self.booster, data, |problem| {
            // As in the fit, no draw follows the seed.
            let folds = Sampler::new(problem.data, problem.population, 0)?.folds(CROSS_FITTED, 0);
            let n_rows = problem.data.table.n_rows() as u32;
            let folds = Vec::from_iter((0..n_rows).map(|row| folds.of(row)));
            let given_folds = of_given_rows(&folds, problem.data, data.table.n_rows());
            let mut woe = Array2::zeros((data.table.n_rows(), features.len()));
            for fold in 0..CROSS_FITTED {
                let Some(model) = only.fit_without(problem, |row| folds[row] == fold)? else {
                    continue;
                };
                let card = model.scorecard()?;
                let (table, places) = (card.table(), card.locate(&data.table)?);
                for ((row, at), &place) in places.indexed_iter() {
                    if given_folds[row] == fold {
                        woe[[row, at]] = table[place].woe;
                    }
                }
            }
            Ok(woe)
        })
    }

    /// The card of the other rows, unless they lack a class and so give no evidence.
    fn fit_without(&self, all: Problem, is_out: impl Fn(usize) -> bool) -> Result<Option<Model>> {
        let given = |row: usize| all.data.weights.map_or(1.0, |weights| weights[row]);
        let weight = |row: usize| if is_out(row) { 0.0 } else { given(row) };
        let weights = Array1::from_shape_fn(all.data.table.n_rows(), weight);
        let mut data = all.data.clone().with_weights(weights.view());
        let Ok(population) = &Population::new(&data, all.config.event) else { return Ok(None) };
        if Sampler::new(&data, population, 0).is_err() {
            // Too few groups are left to divide them again.
            data.groups = None;
        }
        let sampler = &Sampler::new(&data, population, 0)?;
        let mut model =
            Model::new(fit::fit(self, Problem { data: &data, population, sampler, ..all }, None)?);
        model.n_jobs = self.booster.n_jobs;
        Ok(Some(model))
    }
}

/// The fold of each of the user's rows. One that counts several goes with the last of them.
fn of_given_rows(folds: &[usize], posed: &Dataset, n_given: usize) -> Vec<usize> {
    let Values::Picked { rows, .. } = posed.table.columns[0].0 else { return folds.to_vec() };
    let mut given_folds = vec![0; n_given];
    for (&row, &fold) in rows.iter().zip(folds) {
        given_folds[row as usize] = fold;
    }
    given_folds
}
