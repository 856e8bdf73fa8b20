//! A part of a model: some rules, with their scores on the rows that the fit watches.

use crate::boost::Step;

/// Steps, and what each of their points adds to a score.
pub(super) struct Term {
    pub steps: Vec<Step>,
    pub per_point: f64,
}

/// Scores of the rows that a fit watches.
#[derive(Clone)]
pub(super) struct Watched {
    /// Of the validation rows.
    pub train: Vec<f64>,
    /// Of the same rows, each by the fits that did not see it. NaN if there are none.
    pub unseen: Vec<f64>,
    /// Of the evaluation set, if there is one.
    pub eval: Vec<f64>,
}

impl Watched {
    /// `own` times these scores, plus `theirs` times the `other`.
    pub fn mixed(&self, own: f64, other: &Self, theirs: f64) -> Self {
        let mix =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| own * a + theirs * b).collect();
        Self {
            train: mix(&self.train, &other.train),
            unseen: mix(&self.unseen, &other.unseen),
            eval: mix(&self.eval, &other.eval),
        }
    }
}

/// Its score is `constant + start_weight · start + (the sum of its terms)`.
pub(super) struct Member {
    pub terms: Vec<Term>,
    pub constant: f64,
    pub start_weight: f64,
    pub scores: Watched,
    /// No score is further than this from 0, but for a start's outliers.
    pub span: f64,
    /// The variance that the unseen scores have, and that the scores of new rows will not.
    pub noise: f64,
}

impl Member {
    /// One that is made of steps alone.
    pub fn of_steps(term: Term, constant: f64, scores: Watched) -> Self {
        let span = scores.train.iter().fold(0.0, |span: f64, score| span.max(score.abs()));
        Self { terms: vec![term], constant, start_weight: 0.0, scores, span, noise: 0.0 }
    }

    /// Becomes `own` times itself, plus `theirs` times the `other`.
    pub fn mix(&mut self, own: f64, mut other: Self, theirs: f64) {
        self.terms.iter_mut().for_each(|term| term.per_point *= own);
        other.terms.iter_mut().for_each(|term| term.per_point *= theirs);
        self.terms.append(&mut other.terms);
        self.constant = own * self.constant + theirs * other.constant;
        self.start_weight = own * self.start_weight + theirs * other.start_weight;
        self.span = own * self.span + theirs * other.span;
        self.noise = own * own * self.noise + theirs * theirs * other.noise;
        self.scores = self.scores.mixed(own, &other.scores, theirs);
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, f64)> + Clone {
        self.terms.iter().flat_map(|term| term.steps.iter().map(|step| (step, term.per_point)))
    }
}
