//! The first parts of a fit, and the derived columns that their residuals ask for.

use super::prepared::Prepared;
use super::runs::Runs;
use crate::defaults::is_on;
use crate::error::Result;
use crate::model::derived::Derived;
use crate::refit::{self, Part, Watched};

pub(super) struct Pilots<'a> {
    /// From the start, if there is one.
    pub timid: Runs<'a>,
    /// With early stopping: those of the features, and the same with the crosses if that clearly gains.
    pub effects: Vec<Part>,
}

impl<'a> Pilots<'a> {
    pub fn play(prepared: &'a Prepared) -> Result<Self> {
        let (judge, Prepared { plan, start, features, crosses, .. }) = (prepared.judge(), prepared);
        let has_effects = plan.early_stopping && is_on("effects");
        let effects = if has_effects { refit::effects(&judge, features)? } else { None };
        let rival = effects.as_ref().and_then(|part| judge.value(&part.scores));
        let timid = Runs::pilot(prepared, plan.timid, start.exists(), rival)?;
        let mut pilots = Self { timid, effects: Vec::from_iter(effects) };
        if has_effects
            && !crosses.is_empty()
            && let Some(crossed) = refit::effects(&judge, &[&features[..], crosses].concat())?
        {
            let before = pilots.mixed(prepared)?;
            pilots.effects.push(crossed);
            if !judge.gain(&before, &pilots.mixed(prepared)?).is_clear() {
                pilots.effects.pop();
            }
        }
        Ok(pilots)
    }

    /// Their scores, as the refit would weigh them.
    pub fn mixed(&self, prepared: &Prepared) -> Result<Watched> {
        let effects = self.effects.iter().map(|part| &part.scores);
        let scores = Vec::from_iter([&self.timid.scores].into_iter().chain(effects));
        let weights = refit::weights(&prepared.judge(), &scores)?;
        Ok(Watched::sum(scores.into_iter().zip(weights)))
    }

    /// The derived columns that tell clearly of what these got wrong. None if no row is unseen.
    pub fn screen(&self, prepared: &Prepared, mixed: &Watched) -> Result<Vec<Derived>> {
        let (judge, features) = (prepared.judge(), &prepared.binned.features);
        let Some(line) = judge.line(mixed) else { return Ok(Vec::new()) };
        // Timid runs hardly overfit, so their own scores will do for the rows that they all saw.
        let scores = mixed.unseen.iter().zip(&mixed.train);
        let log_odds =
            scores.map(|(&unseen, &seen)| line.at(if unseen.is_nan() { seen } else { unseen }));

        let mut worth = vec![0.0; features.len()];
        for term in self.timid.terms() {
            for rule in &term.rules {
                worth[rule.condition.feature as usize] += term.weight * f64::from(rule.value.abs());
            }
        }
        // Rules may not read a date that only counts time, but they may read its parts.
        let is_input = |&at: &usize| {
            prepared.features.binary_search(&(at as u32)).is_ok()
                || features[at].binning.time().is_some()
        };
        let mut inputs = Vec::from_iter((0..features.len()).filter(is_input));
        inputs.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
        prepared.search().screen(&inputs, &judge.validation.rows, &Vec::from_iter(log_odds))
    }
}
