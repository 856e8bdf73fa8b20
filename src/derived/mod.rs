//! The search for derived columns: screens candidates on a model's residuals, and bins the few
//! that say clearly more than their inputs. `model/derived/` defines their values.

mod columns;
pub(crate) mod crosses;
mod formulas;
mod lookups;
mod relative;
mod residuals;
mod screen;

use crate::binning::codes::Binned;
use crate::defaults::derived::MOST;
use crate::encode::Batches;
use crate::error::Result;
use crate::folds::Folds;
use crate::model::derived::Derived;
use crate::problem::Problem;
use crate::rows::WeightedRow;
pub(crate) use columns::encode;
use residuals::Residuals;
use screen::Screen;

/// The training table, as the search reads it.
#[derive(Clone, Copy)]
pub(crate) struct ColumnSearch<'a> {
    pub problem: Problem<'a>,
    pub binned: &'a Binned,
    pub batches: &'a Batches<'a>,
    /// The blocks of rows that must predict each other: consecutive in time, or else random.
    pub blocks: &'a Folds,
}

impl ColumnSearch<'_> {
    /// The derived columns worth a place, without their bins and cells.
    ///
    /// `inputs` are the columns that they may read, from the most useful. `rows` ascend, and each
    /// has its `log_odds` by the model.
    pub fn screen(
        self,
        inputs: &[usize],
        rows: &[WeightedRow],
        log_odds: &[f64],
    ) -> Result<Vec<Derived>> {
        let mut screen = Screen::new(self, Residuals::sample(self, rows, log_odds), inputs.len());
        let mut candidates = screen.formulas(inputs)?;
        candidates.extend(screen.lookups(inputs)?);
        candidates.extend(screen.relatives(inputs));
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

    /// Whether the column means something, and leaves every parameter its meaning.
    fn allows(self, Derived { kind, inputs, .. }: &Derived) -> bool {
        let (config, is_lookup) = (self.problem.config, kind.recipe().has_table());
        let is_additive = config.tuning.max_depth == Some(1);
        kind.suits(&Vec::from_iter(inputs.iter().map(|&at| &self.binned.features[at].binning)))
            && config.interactions.allow(inputs.iter().copied())
            // No formula or rate keeps a column's direction everywhere.
            && inputs.iter().all(|input| !config.rising.contains_key(input))
            && !(is_additive && inputs.len() > 1)
            // The time gains a bin after the fit, which would change a look-up's keys.
            && !(is_lookup && inputs.iter().any(|&input| self.problem.time_column == Some(input)))
            // A model that is meant to be read hides no tables behind its rules.
            && !(is_lookup && (is_additive || config.tuning.max_rules.is_some()))
    }
}
