//! A card of few features, for a metric that is decided at the top of the list.
//!
//! Such a card cannot rank all the rows well, so it is fitted mostly on those that it ranks high, and its
//! features are chosen on the exact metric.

use super::regression::Fit;
use super::sample::CardSample;
use crate::defaults::card::*;
use crate::error::Result;
use crate::metric::{Objective, Ranking};
use crate::rows::WeightedRow;
use crate::workers::Workers;

/// The search among candidates, of which the first `n_kept` must stay.
pub(super) struct TopSelection<'a> {
    pub sample: &'a CardSample<'a>,
    /// Each candidate's evidence for each row, from bins that never saw the row.
    pub held_out: &'a [Vec<f64>],
    pub n_kept: usize,
    /// About the false-positive rate at which the metric is decided.
    pub focus: f64,
}

impl<'a> TopSelection<'a> {
    /// Adds the best candidate until there are as many as in the `plain` choice, which is that of the
    /// log loss. The better of the two choices then lets each of its members be replaced once.
    pub fn members(&self, plain: Vec<usize>) -> Result<Vec<usize>> {
        let (cap, mut members) = (plain.len(), Vec::from_iter(0..self.n_kept));
        while members.len() < cap {
            members.push(self.best_addition(&members, None, cap)?);
        }
        if self.value(&plain)? > self.value(&members)? {
            members = plain;
        }
        for _ in self.n_kept..cap {
            let oldest = members.remove(self.n_kept);
            members.push(self.best_addition(&members, Some(oldest), cap)?);
        }
        Ok(members)
    }

    /// The rows, weighted by how near the top a plain fit of these members ranks them.
    pub fn emphasised(&self, members: &[usize]) -> Result<CardSample<'a>> {
        let (rows, plain) =
            (&self.sample.rows, Fit::new(self.sample, self.held_out, members.to_vec())?);
        let negatives = |at: &usize| if rows[*at].is_event { 0.0 } else { rows[*at].weight };
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by(|&a, &b| plain.log_odds[b].total_cmp(&plain.log_odds[a]));
        let reach = TOP_REACH * self.focus * order.iter().map(negatives).sum::<f64>();

        let (mut weighted, mut above) = (rows.clone(), 0.0);
        for tie in order.chunk_by(|&a, &b| plain.log_odds[a] == plain.log_odds[b]) {
            let own: f64 = tie.iter().map(negatives).sum();
            let depth = (above + own / 2.0) / reach;
            let emphasis = LEAST_EMPHASIS + 1.0 / (1.0 + depth * depth * depth.sqrt());
            tie.iter().for_each(|&at| weighted[at].weight *= emphasis);
            above += own;
        }
        Ok(self.sample.with_weights_of(weighted))
    }

    /// Of the most informative candidates, and one that was `taken_out`.
    fn best_addition(
        &self,
        members: &[usize],
        taken_out: Option<usize>,
        cap: usize,
    ) -> Result<usize> {
        let is_tried =
            |&at: &usize| (at < cap + TOP_SPARE || Some(at) == taken_out) && !members.contains(&at);
        let others = (0..self.held_out.len()).filter(is_tried);
        let with = |other| Ok((other, self.value(&[members, &[other]].concat())?));
        let valued = self.sample.problem.workers.try_map(others, with)?;
        let best = valued.into_iter().reduce(|a, b| if b.1 > a.1 { b } else { a });
        Ok(best.expect("there are more candidates than places").0)
    }

    /// The metric at its own limit and at two nearby ones, since few rows decide each.
    fn value(&self, members: &[usize]) -> Result<f64> {
        let fit = Fit::new(&self.emphasised(members)?, self.held_out, members.to_vec())?;
        let scored = |(row, &score): (&WeightedRow, &f64)| row.scored(score);
        let rows = self.sample.rows.iter().zip(&fit.log_odds).map(scored);
        let ranking = Ranking::weighted(rows, &Workers::SERIAL);
        let auc_weight = self.sample.problem.config.tuning.auc_weight.unwrap_or(TOP_AUC_WEIGHT);
        let objective = Objective { auc_weight, ..self.sample.objective() };
        let at_limit = |factor: f64| {
            let target = objective.target.with_share_beyond(|share| (factor * share).min(1.0));
            Objective { target, ..objective }.value(&ranking)
        };
        Ok(TOP_LIMITS.into_iter().map(at_limit).sum())
    }
}
