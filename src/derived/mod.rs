//! The search for derived columns: screens candidates on the pilots' residuals, and bins the few
//! that say clearly more than their inputs. `model/derived/` defines their values.

mod columns;
pub(crate) mod crosses;
mod cuts;
mod formulas;
mod lookups;
mod rates;
mod residuals;
mod screen;

use crate::binning::codes::Binned;
use crate::data::Row;
use crate::defaults::derived::MOST;
use crate::error::Result;
use crate::holdout::Folds;
use crate::model::derived::{Derived, Recipe};
use crate::problem::Problem;
pub(crate) use columns::{Column, encode};
use residuals::Residuals;
use screen::Screen;

/// The training table, as the search reads it.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub problem: Problem<'a>,
    pub binned: &'a Binned,
    /// Whether the order of the rows may be one in time.
    pub is_in_time: bool,
}

impl<'a> Search<'a> {
    /// The derived columns worth a place, without their bins and cells.
    ///
    /// `inputs` are the columns that they may read, from the most useful. `rows` ascend, and each
    /// has its `log_odds` from the pilots.
    pub fn screen(self, inputs: &[usize], rows: &[Row], log_odds: &[f64]) -> Result<Vec<Derived>> {
        let mut screen = Screen::new(self, Residuals::sample(self, rows, log_odds));
        let mut candidates = screen.formulas(inputs)?;
        candidates.extend(screen.lookups(inputs)?);
        let mut chosen = Vec::new();
        // Each choice takes its part of the residuals, so that its near copies do not follow it.
        while chosen.len() < MOST {
            self.problem.control.check()?;
            candidates = screen.clear(candidates);
            let Some(best) = candidates.pop() else { break };
            screen.residuals.take_out(&best.cells);
            chosen.push(screen.turned(best.derived));
        }
        Ok(chosen)
    }

    /// Consecutive stretches of the rows, or random ones where their order is none in time.
    fn stretches(self, count: usize) -> Folds<'a> {
        let holdout = self.problem.holdout;
        if self.is_in_time { holdout.folds_in_order(count) } else { holdout.folds(count, 1).0 }
    }

    /// Whether the column means something, and leaves every parameter its meaning.
    fn allows(self, Derived { kind, inputs, .. }: &Derived) -> bool {
        let (config, is_lookup) = (self.problem.config, matches!(kind.recipe(), Recipe::Lookup));
        let is_additive = config.tuning.max_depth == Some(1);
        kind.suits(&Vec::from_iter(inputs.iter().map(|&at| &self.binned.features[at].binning)))
            && config.interactions.allow(inputs.iter().copied())
            // No formula or rate keeps a column's direction everywhere.
            && inputs.iter().all(|input| !config.rising.contains_key(input))
            && !(is_additive && inputs.len() > 1)
            // A model that is meant to be read hides no tables behind its rules.
            && !(is_lookup && (is_additive || config.tuning.max_rules.is_some()))
    }
}
