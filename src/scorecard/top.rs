//! A card of few features, for a metric that is decided at the top of the list.
//!
//! Such a card cannot rank all the rows well, so it is binned and weighted mostly on those near its
//! cut-off, and its features, cuts and points are chosen on the exact metric. Those rows are few, so
//! a [teacher](super::teacher) labels them.

use super::characteristic::Characteristic;
use super::local_search::{Aim, search};
use super::rebin::rebinned;
use super::regression::Fit;
use super::sample::CardSample;
use crate::calibration::Calibration;
use crate::defaults::card::*;
use crate::error::Result;
use crate::metric::{Objective, Ranking};
use crate::rows::WeightedRow;
use crate::workers::Workers;

/// About the false-positive rate at which the metric is decided, if the card is to be of this kind.
pub(super) fn focus(sample: &CardSample, max_n_features: Option<usize>) -> Option<f64> {
    let focus = sample.problem.config.target.focus(sample.problem.population.prior());
    focus.filter(|_| max_n_features.is_some_and(|cap| cap <= TOP_SPARE))
}

/// Moves the cuts and points until little is lost in a tie at the limit. A small card's ties are large,
/// and where they fall depends on the features and not on the labels, so it needs no validation.
pub(super) fn fit_to_the_limit(
    sample: &CardSample,
    taught: &CardSample,
    card: &mut [Characteristic],
) -> Result<()> {
    for _ in 0..TOP_PASSES {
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
    Aim { objective, limits, moves_steps: true }
}

/// The search among candidates, of which the first `n_kept` must stay.
pub(super) struct TopSelection<'a, 'b, 'c> {
    pub sample: &'a CardSample<'a>,
    pub candidates: &'b mut [Characteristic<'c>],
    /// Each candidate's evidence for each row. For levels, it is from groups that never saw the row.
    pub evidence: &'b mut [Vec<f64>],
    pub n_kept: usize,
    /// That of [`focus`].
    pub focus: f64,
}

impl<'a> TopSelection<'a, '_, '_> {
    /// From the `plain` members, which are those of the log loss, to as many for the metric. Bins them
    /// anew, and returns them with the rows that should weigh them.
    pub fn choose(mut self, plain: Vec<usize>) -> Result<(Vec<usize>, CardSample<'a>)> {
        let is_tried = |at: &usize| *at < plain.len() + TOP_SPARE || plain.contains(at);
        self.rebin(&plain, &Vec::from_iter((0..self.candidates.len()).filter(is_tried)))?;
        let has_choice = plain.len() < self.candidates.len();
        let members = if has_choice { self.members(plain)? } else { plain };
        for _ in 0..TOP_PASSES {
            self.rebin(&members, &members)?;
        }
        let emphasised = self.emphasised(&members)?;
        Ok((members, emphasised))
    }

    /// Gives these `columns` the bins that add most to the `members`, near the cut-off.
    fn rebin(&mut self, members: &[usize], columns: &[usize]) -> Result<()> {
        let sample = &self.emphasised(members)?;
        let fit = Fit::new(sample, self.evidence, members.to_vec())?;
        let has_free_cuts = |&&at: &&usize| self.candidates[at].constraints.has_free_cuts();
        let found =
            sample.problem.workers.try_map(columns.iter().filter(has_free_cuts), |&at| {
                sample.problem.control.check()?;
                let place = members.iter().position(|&member| member == at);
                let coefficient = place.map_or(0.0, |place| fit.coefficients[place]);
                let own = Vec::from_iter(self.evidence[at].iter().map(|it| coefficient * it));
                Ok((at, rebinned(sample, &self.candidates[at], &fit.log_odds, &own)))
            })?;
        for (at, bins) in found {
            self.evidence[at] = sample.read(bins.position(), &bins.by_bin(|group| group.evidence));
            self.candidates[at] = bins;
        }
        Ok(())
    }

    /// Adds the best candidate until there are as many as in the `plain` choice. The better of the two
    /// choices then lets each of its members be replaced once.
    fn members(&self, plain: Vec<usize>) -> Result<Vec<usize>> {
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

    /// The rows, weighted by how near the cut-off a plain fit of these members ranks them. Those far
    /// above it are flagged whatever their points, as those far below it are not.
    fn emphasised(&self, members: &[usize]) -> Result<CardSample<'a>> {
        let (rows, plain) =
            (&self.sample.rows, Fit::new(self.sample, self.evidence, members.to_vec())?);
        let negatives = |at: &usize| if rows[*at].is_event { 0.0 } else { rows[*at].weight };
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by(|&a, &b| plain.log_odds[b].total_cmp(&plain.log_odds[a]));
        let cut_off = self.focus * order.iter().map(negatives).sum::<f64>();

        let (mut weighted, mut above) = (rows.clone(), 0.0);
        for tie in order.chunk_by(|&a, &b| plain.log_odds[a] == plain.log_odds[b]) {
            let own: f64 = tie.iter().map(negatives).sum();
            let depth = (above + own / 2.0) / cut_off;
            let emphasis = LEAST_EMPHASIS + depth / (1.0 + depth * depth * depth);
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
        let others = (0..self.evidence.len()).filter(is_tried);
        let with = |other| Ok((other, self.value(&[members, &[other]].concat())?));
        let valued = self.sample.problem.workers.try_map(others, with)?;
        let best = valued.into_iter().reduce(|a, b| if b.1 > a.1 { b } else { a });
        Ok(best.expect("there are more candidates than places").0)
    }

    /// The metric at its own limit and at two nearby ones, since few rows decide each.
    fn value(&self, members: &[usize]) -> Result<f64> {
        let fit = Fit::new(&self.emphasised(members)?, self.evidence, members.to_vec())?;
        let scored = |(row, &score): (&WeightedRow, &f64)| row.scored(score);
        let rows = self.sample.rows.iter().zip(&fit.log_odds).map(scored);
        Ok(aim(self.sample, &TOP_LIMITS).value(&Ranking::weighted(rows, &Workers::SERIAL)))
    }
}
