//! Which of the informative columns get on the card.

use std::collections::BTreeSet;

use super::characteristic::Characteristic;
use super::cross_fit::CardCandidate;
use super::regression::Fit;
use super::sample::CardSample;
use super::top::TopSelection;
use crate::defaults::MOST_REGRESSED;
use crate::defaults::card::*;
use crate::error::{Result, ensure};
use crate::evidence::Gain;
use crate::logistic::dot;

/// A column's ranks and its evidence, scaled so that a dot product is a correlation.
pub(super) struct Standardised([Vec<f64>; 2]);

impl Standardised {
    pub fn new(sample: &CardSample, column: &Characteristic) -> Self {
        Self([column.ranks(), column.by_bin(|group| group.evidence)].map(|by_bin| {
            let values = sample.read(column.position(), &by_bin);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let length = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
            let factor = if length > 1e-9 { 1.0 / length } else { 0.0 };
            values.iter().map(|value| (value - mean) * factor).collect()
        }))
    }

    /// Whether the two rank the rows alike, or give them the same risks.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        dot(&self.0[0], &other.0[0]).abs() >= COPY_CORRELATIONS[0]
            || dot(&self.0[1], &other.0[1]) >= COPY_CORRELATIONS[1]
    }
}

/// Of near copies, keeps the first, unless the user has shaped another or it is clearly more
/// informative. Returns them from the most informative, after those that must stay.
pub(super) fn without_copies<'a, 'b>(
    sample: &CardSample,
    candidates: &'b [CardCandidate<'a>],
) -> Result<Vec<&'b CardCandidate<'a>>> {
    let is_kept = |it: &CardCandidate| it.bins.constraints.is_kept;
    let is_shaped = |it: &CardCandidate| is_kept(it) || it.bins.constraints.trend.is_some();
    let information = |it: &CardCandidate| it.bins.information_value();
    let mut in_turn = Vec::from_iter(candidates.iter().filter(|it| it.bins.constraints.may_join));
    in_turn.sort_by_key(|it| (!is_kept(it), !is_shaped(it)));
    let mut chosen: Vec<(&CardCandidate, Standardised)> = Vec::new();
    for candidate in in_turn {
        sample.problem.control.check()?;
        let own = Standardised::new(sample, &candidate.bins);
        let copies = Vec::from_iter(chosen.iter().map(|it| own.is_copy_of(&it.1)));
        let gives_way = |other: &CardCandidate| {
            !is_shaped(other) && information(candidate) > BETTER_COPY * information(other)
        };
        if is_kept(candidate) {
            chosen.push((candidate, own));
        } else if chosen.iter().zip(&copies).all(|(other, &is_copy)| !is_copy || gives_way(other.0))
        {
            let mut copies = copies.into_iter();
            chosen.retain(|_| copies.next() == Some(false));
            chosen.push((candidate, own));
        }
    }
    let mut chosen = Vec::from_iter(chosen.into_iter().map(|each| each.0));
    chosen.sort_by(|a, b| {
        is_kept(b).cmp(&is_kept(a)).then(information(b).total_cmp(&information(a)))
    });
    Ok(chosen)
}

/// The features of the card with their values, and whether a limit on their number bound. The
/// `candidates` are those of [`without_copies`]. With a `focus`, it is a card for the top of the list.
pub(super) fn select<'a>(
    sample: &CardSample,
    mut candidates: Vec<&CardCandidate<'a>>,
    keep: &BTreeSet<usize>,
    cap: usize,
    focus: Option<f64>,
) -> Result<(Vec<Characteristic<'a>>, bool)> {
    ensure!(
        keep.len() <= cap,
        "keep names {} columns, but max_n_features is {cap}. Raise max_n_features, or keep fewer \
         columns.",
        keep.len()
    );
    // Bins by hand keep a column only where there is room for all such columns.
    candidates.sort_by_key(|it| !keep.contains(&it.bins.position()));
    let n_kept = candidates.partition_point(|it| it.bins.constraints.is_kept);
    let (n_kept, count) = (if n_kept > cap { keep.len() } else { n_kept }, candidates.len());
    candidates.truncate(MOST_REGRESSED.max(n_kept));
    let mut held_out = sample.problem.workers.map(&candidates, |it| it.held_out(sample));
    let mut candidates = Vec::from_iter(candidates.iter().map(|it| it.bins.clone()));
    let selection =
        ColumnSelection { sample, candidates: &candidates, held_out: &held_out, n_kept };
    let mut fit =
        selection.fit((0..if cap < count { n_kept } else { held_out.len() }).collect())?;
    while fit.members.len() < cap.min(held_out.len()) {
        fit = selection.extended(&fit)?;
    }
    let mut card = match focus {
        Some(focus) => {
            let (candidates, evidence) = (&mut candidates, &mut held_out);
            let top = TopSelection { sample, candidates, evidence, n_kept, focus };
            let (members, ref sample) = top.choose(fit.members)?;
            let at_the_top = ColumnSelection { sample, candidates, held_out: evidence, n_kept };
            at_the_top.card(at_the_top.fit(members)?)?
        }
        None => selection.card(fit)?,
    };
    card.sort_by_key(Characteristic::position);
    let is_full = card.len() == cap || count > held_out.len();
    Ok((card, is_full))
}

/// The search among candidates, of which the first `n_kept` must stay.
struct ColumnSelection<'a, 'c> {
    sample: &'a CardSample<'a>,
    candidates: &'a [Characteristic<'c>],
    held_out: &'a [Vec<f64>],
    n_kept: usize,
}

impl<'c> ColumnSelection<'_, 'c> {
    /// The members of a fit that are worth their place, with their values.
    fn card(&self, fit: Fit) -> Result<Vec<Characteristic<'c>>> {
        let fit = self.pruned(fit)?;
        let mut card = Vec::from_iter(fit.members.iter().map(|&at| self.candidates[at].clone()));
        fit.set_values(self.sample, self.held_out, &mut card)?;
        Ok(card)
    }

    fn fit(&self, members: Vec<usize>) -> Result<Fit> {
        Fit::new(self.sample, self.held_out, members)
    }

    /// Without the members that add next to nothing to the others.
    fn pruned(&self, mut fit: Fit) -> Result<Fit> {
        loop {
            let derivatives = fit.derivatives(self.sample);
            let worth =
                |(&at, by): (&usize, &f64)| by * by * derivatives(&self.held_out[at]).1 / 2.0;
            let worths = Vec::from_iter(fit.members.iter().zip(&fit.coefficients).map(worth));
            let best = worths.iter().copied().fold(0.0, f64::max);
            let least = MIN_WORTH.0.max(MIN_WORTH.1 * worths.iter().sum::<f64>()).min(best);
            // A knock-out rule is worth little over all rows, and much on its own.
            let is_rule =
                |at: usize| self.candidates[fit.members[at]].has_exception() && worths[at] > 0.0;
            let is_idle =
                |&at: &usize| worths[at] < least && fit.members[at] >= self.n_kept && !is_rule(at);
            let mut idle = Vec::from_iter((0..worths.len()).filter(is_idle));
            if idle.is_empty() {
                return Ok(fit);
            }
            // The worse half goes first: those that shared an effect with them may then be worth more.
            idle.sort_by(|&a, &b| worths[a].total_cmp(&worths[b]));
            idle.truncate(
                idle.len().div_ceil(2).max(idle.partition_point(|&at| worths[at] == 0.0)),
            );
            let staying = (0..worths.len()).filter(|at| !idle.contains(at));
            fit = self.fit(staying.map(|at| fit.members[at]).collect())?;
        }
    }

    /// The best fit with one more member. Only those with the highest score statistics are tried.
    fn extended(&self, fit: &Fit) -> Result<Fit> {
        let derivatives = fit.derivatives(self.sample);
        let statistic = |at: usize| {
            let (gradient, hessian) = derivatives(&self.held_out[at]);
            (at, gradient / (hessian + COEFFICIENT_PRIOR.1).sqrt())
        };
        let others = (0..self.held_out.len()).filter(|at| !fit.members.contains(at));
        let mut others = Vec::from_iter(others.map(statistic));
        others.sort_by(|a, b| b.1.total_cmp(&a.1));
        others.truncate(TRIED);
        let with = |(at, _)| self.fit([&fit.members[..], &[at]].concat());
        let tried = self.sample.problem.workers.try_map(others, with)?;
        Ok(tried.into_iter().reduce(|a, b| self.better(a, b)).expect("some are left"))
    }

    /// The likelier, which is the steadier choice, unless the other is clearly ahead on the metric.
    fn better(&self, a: Fit, b: Fit) -> Fit {
        let sample = self.sample;
        let (likelier, other) = if b.loss(sample) < a.loss(sample) { (b, a) } else { (a, b) };
        let (objective, groups) = (sample.objective(), sample.problem.sampler.groups());
        let gain =
            Gain::in_ranking(&objective, &sample.rows, groups, &likelier.log_odds, &other.log_odds);
        if gain.is_clear() { other } else { likelier }
    }
}
