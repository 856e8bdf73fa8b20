//! A part of a model: some rules, with their scores on the rows that the fit watches.

use crate::data::Mass;
use crate::model::rules::{Rule, for_each_path, merge};
use crate::workers::Workers;

/// A term's points are multiplied by a whole number, so that rows that tie stay tied. Rounding a
/// smaller factor than this would misstate the whole term, so then each of its rules is rounded.
const LEAST_WHOLE_FACTOR: f64 = 500.0;

/// It adds `weight · (the sum of its rules − centre)`.
#[derive(Clone, Default)]
pub(crate) struct Term {
    pub rules: Vec<Rule>,
    pub centre: f64,
    pub weight: f64,
    pub unseen: Unseen,
}

impl Term {
    pub fn fold(&self) -> Option<usize> {
        if let Unseen::Fold(fold, _) = self.unseen { Some(fold) } else { None }
    }
}

/// Whose unseen scores a term has a part in.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Unseen {
    /// Every row's, since it has learned from the validation rows alone.
    #[default]
    All,
    /// Those of the fold that a run left out, with this weight.
    Fold(usize, f64),
    None,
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
    pub fn sum<'a>(terms: impl Iterator<Item = (&'a Self, f64)>) -> Self {
        let mut sum = Self::default();
        terms.for_each(|(scores, times)| sum.add(scores, times));
        sum
    }

    pub fn add(&mut self, other: &Self, times: f64) {
        let sets = [
            (&mut self.train, &other.train),
            (&mut self.unseen, &other.unseen),
            (&mut self.eval, &other.eval),
        ];
        for (sums, scores) in sets {
            sums.resize(scores.len(), 0.0);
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
        self.terms.extend(other.terms.into_iter().map(|term| Term {
            weight: times * term.weight,
            unseen: if let Unseen::Fold(fold, weight) = term.unseen {
                Unseen::Fold(fold, times * weight)
            } else {
                term.unseen
            },
            ..term
        }));
    }

    /// All its terms as one, each with the weight that `weight` gives it.
    pub fn summed(&self, weight: impl Fn(&Term) -> f64, workers: &Workers) -> Term {
        let length =
            |term: &Term| term.rules.iter().map(|rule| f64::from(rule.value.abs())).sum::<f64>();
        let travel: f64 = self.terms.iter().map(|term| length(term) * weight(term).abs()).sum();
        let (points, mut rules, mut centre) = (2f64.powi(30) / travel.max(1.0), Vec::new(), 0.0);
        for term in self.terms.iter().filter(|term| weight(term) != 0.0) {
            let factor = points * weight(term);
            let factor = if factor.abs() < LEAST_WHOLE_FACTOR { factor } else { factor.round() };
            centre += factor * term.centre;
            for_each_path(&term.rules, |path, value| {
                rules.push((path.into(), (f64::from(value) * factor).round() as i32));
            });
        }
        Term { rules: merge(rules, workers), centre, weight: 1.0 / points, unseen: Unseen::None }
    }
}
