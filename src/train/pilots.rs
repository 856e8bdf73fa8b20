//! The first parts of a fit, and the derived columns that their residuals ask for.

use super::prepared::Prepared;
use super::runs::Runs;
use crate::defaults::is_on;
use crate::error::Result;
use crate::model::derived::Derived;
use crate::refit::{self, Part, Watched};

pub(super) struct Pilots {
    /// From the start, if there is one.
    pub timid: Runs,
    /// With early stopping: those of the features, and the same with the crosses if that clearly gains.
    pub effects: Vec<Part>,
    /// The scores of both, as the refit would weigh them.
    mixed: Watched,
}

impl Pilots {
    pub fn play(prepared: &Prepared) -> Result<Self> {
        let Prepared { judge, plan, features, crosses, .. } = prepared;
        let has_effects = plan.early_stopping && is_on("effects");
        let fitted = |it: &[u32]| refit::effects(judge, if has_effects { it } else { &[] });
        let mut effects = Vec::from_iter(fitted(features)?);
        let rival = effects.first().and_then(|part| judge.value(&part.scores));
        let timid = Runs::pilot(prepared, plan.timid, rival)?;
        let mix = |parts: &[Part]| {
            let all = Vec::from_iter(parts.iter().map(|it| &it.scores).chain([&timid.scores]));
            refit::weights(judge, &all).map(|weights| Watched::sum(&all, &weights))
        };
        let mut mixed = mix(&effects)?;
        if !crosses.is_empty()
            && let Some(crossed) = fitted(&[&features[..], crosses].concat())?
        {
            effects.push(crossed);
            match mix(&effects)? {
                after if judge.gain(&mixed, &after).is_clear() => mixed = after,
                _ => drop(effects.pop()),
            }
        }
        Ok(Self { timid, effects, mixed })
    }

    /// The derived columns that tell clearly of what these got wrong. None if no row is unseen.
    pub fn screen(&self, prepared: &Prepared) -> Result<Vec<Derived>> {
        let (judge, features) = (&prepared.judge, &prepared.judge.binned.features);
        let Some(line) = judge.line(&self.mixed) else { return Ok(Vec::new()) };
        let log_odds = self.mixed.unseen_or_seen().map(|score| line.at(score));
        let mut worth = vec![0; features.len()];
        for rule in self.timid.average.terms.iter().flat_map(|term| &term.rules) {
            worth[rule.condition.feature as usize] += i64::from(rule.value.abs());
        }
        // Rules may not read a date that only counts time, but they may read its parts.
        let is_read = |at: usize| prepared.features.binary_search(&(at as u32)).is_ok();
        let is_input = |&at: &usize| is_read(at) || features[at].binning.time().is_some();
        let mut inputs = Vec::from_iter((0..features.len()).filter(is_input));
        inputs.sort_by_key(|&at| -worth[at]);
        prepared.search().screen(&inputs, &judge.validation.rows, &Vec::from_iter(log_odds))
    }
}
