//! A part of a model: some rules, with their scores on the rows that the fit watches.

use crate::data::Mass;
use crate::defaults::folds::FOLDS;
use crate::model::rules::{Rule, for_each_path, merge};
use crate::workers::Workers;

/// A term's points are multiplied by a whole number, so that rows that tie stay tied. Rounding a
/// smaller factor than this would misstate the whole term, so then each of its rules is rounded.
const LEAST_WHOLE_FACTOR: f64 = 500.0;

/// The last of a term's weights.
pub(crate) const MODEL: usize = FOLDS;

/// It adds `weight · (the sum of its rules − centre)`.
#[derive(Clone, Default)]
pub(crate) struct Term {
    pub rules: Vec<Rule>,
    pub centre: f64,
    /// In the unseen scores of each fold, and in the model.
    pub weights: [f64; FOLDS + 1],
}

impl Term {
    /// With the same weight in every score.
    pub fn new(rules: Vec<Rule>, centre: f64, weight: f64) -> Self {
        Self { rules, centre, weights: [weight; FOLDS + 1] }
    }

    /// What it adds in the model, where its rules give these points.
    pub fn at(&self, points: i32) -> f64 {
        (f64::from(points) - self.centre) * self.weights[MODEL]
    }
}

/// Scores of the rows that a fit watches.
#[derive(Clone, Default)]
pub(crate) struct Watched {
    /// Of the validation rows.
    pub train: Vec<f64>,
    /// Of the same rows, each by the runs that did not see it. NaN if there are none.
    pub unseen: Vec<f64>,
    /// Of the evaluation set, if there is one.
    pub eval: Vec<f64>,
}

impl Watched {
    pub fn sum(terms: &[&Self], weights: &[f64]) -> Self {
        let mut sum = Self::default();
        terms.iter().zip(weights).for_each(|(scores, &times)| sum.add(scores, times));
        sum
    }

    /// For the rows that every run saw, their training scores must do.
    pub fn unseen_or_seen(&self) -> impl Iterator<Item = f64> {
        self.unseen.iter().zip(&self.train).map(|(&it, &seen)| if it.is_nan() { seen } else { it })
    }

    pub fn add(&mut self, other: &Self, times: f64) {
        let own = [&mut self.train, &mut self.unseen, &mut self.eval];
        for (sums, scores) in own.into_iter().zip([&other.train, &other.unseen, &other.eval]) {
            sums.resize(sums.len().max(scores.len()), 0.0);
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += times * score);
        }
    }
}

/// Its score is `start_weight · start + (the sum of its terms)`.
#[derive(Clone, Default)]
pub(crate) struct Part {
    pub terms: Vec<Term>,
    pub start_weight: f64,
    pub scores: Watched,
    /// For each class, the variance that the unseen scores have because few runs make them, and that
    /// the scores of new rows will not.
    pub noise: Mass<f64>,
}

impl Part {
    pub fn of(term: Term, scores: Watched) -> Self {
        Self { terms: vec![term], scores, ..Self::default() }
    }

    pub fn add(&mut self, other: Self, times: f64) {
        self.scores.add(&other.scores, times);
        self.start_weight += times * other.start_weight;
        self.noise = [0, 1].map(|class| self.noise[class] + times * times * other.noise[class]);
        let scaled = |term: Term| Term { weights: term.weights.map(|it| times * it), ..term };
        self.terms.extend(other.terms.into_iter().map(scaled));
    }

    /// All its terms as one, each with its weight `of` a fold or of the [`MODEL`], and so many `times`.
    pub fn summed(&self, of: usize, times: f64, workers: &Workers) -> Term {
        let terms = || self.terms.iter().map(|term| (term, times * term.weights[of]));
        let length = |term: &Term| term.rules.iter().map(|it| it.value.abs() as f64).sum::<f64>();
        let travel: f64 = terms().map(|(term, weight)| length(term) * weight.abs()).sum();
        let (points, mut rules, mut centre) = (2f64.powi(30) / travel.max(1.0), Vec::new(), 0.0);
        for (term, weight) in terms().filter(|it| it.1 != 0.0) {
            let factor = points * weight;
            let factor = if factor.abs() < LEAST_WHOLE_FACTOR { factor } else { factor.round() };
            centre += factor * term.centre;
            for_each_path(&term.rules, |path, value| {
                rules.push((path.into(), (f64::from(value) * factor).round() as i32));
            });
        }
        Term::new(merge(rules, workers), centre, 1.0 / points)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::Condition;

    #[test]
    fn a_fold_gets_only_the_terms_that_left_it_out() {
        let term = |fold: usize, value| {
            let rule = Rule { depth: 0, condition: Condition::new(0, [(0, 1)]), value };
            let mut term = Term { rules: vec![rule], centre: 1.0, ..Term::default() };
            (term.weights[fold], term.weights[MODEL]) = (1.0, 0.5);
            term
        };
        let mut part = Part::default();
        part.add(Part { terms: vec![term(0, 5), term(1, 9)], ..Part::default() }, 3.0);
        for (of, expected) in [(0, -12.0), (1, -24.0), (MODEL, -18.0)] {
            let sum = part.summed(of, -1.0, &Workers::SERIAL);
            assert!(sum.rules.len() == 1 && (sum.at(sum.rules[0].value) - expected).abs() < 1e-6);
        }
    }
}
