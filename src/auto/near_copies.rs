//! Rows with near copies, such as snapshots of one customer, look easier than new rows may be.
//!
//! The table cannot tell whether new rows will have such copies too. So the ranking is left alone, and
//! the probabilities are made cautious enough to beat the base rate either way.

use super::context::Context;
use super::learners::Trees;
use crate::calibration::Calibration;
use crate::data::Dataset;
use crate::defaults::{folds::FOLDS, groups::MOST_OVERCONFIDENCE, rows::ENOUGH};
use crate::error::Result;
use crate::folds::{Sampler, near_copies};
use crate::problem::Problem;
use crate::rows::{ScoredRow, suffice, with_scores};

const WARNING: &str = "many rows have near copies in the training set, such as several snapshots \
    of one customer. That makes validation optimistic, so the predicted probabilities were made \
    less extreme. For a better model, pass groups with each row's customer ID. If the rows you \
    will score also have near copies in the training set, give every row its own group instead.";

/// One learner's out-of-fold scores, under two kinds of fold.
pub(super) struct NearCopyScores {
    /// With near copies spread over the folds, as they are in the fit.
    copies_mixed: Vec<ScoredRow>,
    /// With near copies kept in one fold, so that a held-out row has none in training.
    copies_together: Vec<ScoredRow>,
}

impl NearCopyScores {
    /// `None` if few rows have near copies, or the user has said how the rows relate.
    pub fn new(context: &Context, trees: &Trees) -> Result<Option<Self>> {
        let Problem { config, data, population, has_given_groups, .. } = context.problem;
        let eval_rows =
            context.eval_set.iter().flat_map(|set| &set.rows).map(|row| row.scored(0.0));
        if has_given_groups || suffice(&Vec::from_iter(eval_rows), ENOUGH) {
            return Ok(None);
        }
        let Some(groups) = near_copies(data, population) else { return Ok(None) };
        let data = Dataset { groups: Some(groups.into()), ..data.clone() };
        let sampler = Sampler::new(&data, population, config.seed)?;
        // A class that falls into a few large groups is a smooth class, and not one of copies.
        if sampler
            .group_counts()
            .iter()
            .zip(population.counts())
            .any(|(&groups, rows)| groups * groups < rows)
        {
            return Ok(None);
        }
        let scored = |folds| -> Result<_> {
            Ok(with_scores(
                &context.scored_sample.rows,
                &trees.cross_validate_on(context, folds)?.out_of_fold,
            ))
        };
        let together = sampler.folds(FOLDS, 0);
        let both = scored(&context.resampling.folds)?.zip(scored(&together)?);
        Ok(both.map(|(copies_mixed, copies_together)| Self { copies_mixed, copies_together }))
    }

    /// A line from the model's log-odds to more cautious ones, if they need it.
    pub fn caution(&self, problem: Problem) -> Calibration {
        let bold = Calibration::fit(&self.copies_mixed);
        let slope =
            MOST_OVERCONFIDENCE * Calibration::fit(&self.copies_together).slope / bold.slope;
        if slope >= 1.0 {
            return Calibration::IDENTITY;
        }
        problem.control.warn(WARNING.into());
        let rows =
            self.copies_together.iter().map(|row| ScoredRow { score: bold.at(row.score), ..*row });
        Calibration::with_slope(slope, &Vec::from_iter(rows))
    }
}
