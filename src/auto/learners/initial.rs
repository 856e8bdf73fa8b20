//! The initial score on its own, as a learner.

use super::{Fitted, Learner};
use crate::auto::context::Context;
use crate::auto::validation::Predictions;
use crate::error::Result;

pub(in crate::auto) struct InitialScore;

impl InitialScore {
    /// `None` if the fit has no initial score.
    pub fn predictions(context: &Context) -> Option<Predictions> {
        let initial = context.initial.as_ref()?;
        let rows = context.scored_sample.rows.iter();
        let out_of_fold = rows.map(|row| initial.out_of_fold[row.index as usize]).collect();
        Some(Predictions { out_of_fold, eval: initial.eval.clone() })
    }
}

impl Learner for InitialScore {
    fn validate(&mut self, context: &Context, _: Option<f64>) -> Result<Option<Fitted>> {
        let fitted = |predictions| Fitted { initial_weight: 1.0, predictions, ..Fitted::default() };
        Ok(Self::predictions(context).map(fitted))
    }

    fn refit(&mut self, _: &Context, validated: Fitted, _: usize) -> Result<Fitted> {
        Ok(validated)
    }

    fn is_initial_score(&self) -> bool {
        true
    }
}
