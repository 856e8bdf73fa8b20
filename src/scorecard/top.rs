//! A card of few features, for a metric that is decided at the top of the list.
//!
//! Such a card cannot rank all the rows well, so it is fitted mostly on those that it ranks high, and its
//! features, cuts and weights are chosen on the exact metric. Those rows are few, so a
//! [teacher](super::teacher) labels them.

use super::characteristic::Characteristic;
use super::local_search::{Aim, search};
use super::regression::Fit;
use super::sample::CardSample;
use crate::calibration::Calibration;
use crate::defaults::card::*;
use crate::error::Result;
use crate::metric::{Objective, Ranking};
use crate::rows::WeightedRow;
use crate::workers::Workers;

/// About the false-positive rate at which the metric is decided, if the card is to be of this kind.
pub(super) fn focus(sample: &CardSample, cap: usize, n_candidates: usize) -> Option<f64> {
    let focus = sample.problem.config.target.focus(sample.problem.population.prior());
    focus.filter(|_| cap < n_candidates && cap <= TOP_SPARE)
}

/// Moves the cuts and weights until little is lost in a tie at the limit. A small card's ties are large,
/// and where they fall depends on the features and not on the labels, so it needs no validation.
pub(super) fn fit_to_the_limit(
    sample: &CardSample,
    taught: &CardSample,
    card: &mut [Characteristic],
) -> Result<()> {
    for _ in 0..TOP_SEARCHES {
        scale_to_log_odds(sample, card);
        search(taught, aim(sample, &NEAR_LIMITS), card)?;
    }
    scale_to_log_odds(sample, card);
    Ok(())
}

/// The rows at the top give the features their weights, but all the real labels give the card its scale.
fn scale_to_log_odds(sample: &CardSample, card: &mut [Characteristic]) {
    let scores = sample.rows.iter().zip(sample.scores(card, |value| value));
    let slope = Calibration::fit(&Vec::from_iter(scores.map(|(row, it)| row.scored(it)))).slope;
    card.iter_mut().for_each(|each| each.revalue(|group| slope * group.value));
}

fn aim(sample: &CardSample, limits: &'static [f64]) -> Aim {
    let auc_weight = sample.problem.config.tuning.auc_weight.unwrap_or(TOP_AUC_WEIGHT);
    let objective = Objective { auc_weight, ..sample.objective() };
    Aim { objective, limits }
}

/// The search among candidates, of which the first `n_kept` must stay.
pub(super) struct TopSelection<'a> {
    pub sample: &'a CardSample<'a>,
    /// Each candidate's evidence for each row, from bins that never saw the row.
    pub held_out: &'a [Vec<f64>],
    pub n_kept: usize,
    /// That of [`focus`].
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
        Ok(self.sample.with_rows(weighted))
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
        Ok(aim(self.sample, &TOP_LIMITS).value(&Ranking::weighted(rows, &Workers::SERIAL)))
    }
}
