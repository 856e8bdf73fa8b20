//! The rows that a fit watches, and what they say of some scores.

use super::calibrate::{Bands, Calibration, calibrate};
use super::evidence::Gain;
use super::part::{Term, Watched};
use crate::binning::codes::Binned;
use crate::data::{Dataset, Mass, Population, Row};
use crate::error::{Error, Result, ensure};
use crate::holdout::{Folds, Validation};
use crate::metric::{Objective, Scored};
use crate::model::Checkpoint;
use crate::params::Plan;
use crate::problem::Problem;
use crate::random::Stream;

pub(crate) struct Judge<'a> {
    pub problem: Problem<'a>,
    pub binned: Binned,
    pub objective: Objective,
    pub folds: Folds<'a>,
    pub validation: Validation,
    pub eval: Option<Validation>,
    /// The rows that the fit's choices go by: the evaluation set, or else the validation rows, of
    /// which only those that the pilots leave out have weight.
    pub rows: Vec<Row>,
}

impl<'a> Judge<'a> {
    pub fn new(
        problem: Problem<'a>,
        binned: Binned,
        plan: &Plan,
        folds: Folds<'a>,
    ) -> Result<Self> {
        let mut rows = problem.holdout.rows(Stream::Validation, plan.validated);
        let validation = Validation::new(rows.clone(), &binned.columns, problem.workers);
        let eval = problem.data.eval_set.map(|set| eval_rows(problem, &binned, set));
        let eval = eval.transpose().map_err(Error::in_eval_set)?;
        rows.iter_mut().for_each(|it| it.2 *= f64::from(plan.is_piloted(folds.of(it.1))));
        let rows = eval.as_ref().map_or(rows, |eval| eval.rows.clone());
        Ok(Self { problem, binned, objective: plan.objective, folds, validation, eval, rows })
    }

    /// What a term gives some rows.
    pub fn scores_of(&self, term: &Term, rows: &Validation) -> Vec<f64> {
        let points = rows.points(&term.rules, &self.binned.features, self.problem.workers);
        points.into_iter().map(|it| term.at(it)).collect()
    }

    /// What it gives the watched rows, if it gives these to the `unseen` ones.
    pub fn scores(&self, term: &Term, unseen: Vec<f64>) -> Watched {
        let eval = self.eval.as_ref().map_or(Vec::new(), |rows| self.scores_of(term, rows));
        Watched { train: self.scores_of(term, &self.validation), unseen, eval }
    }

    /// The scores of [`Self::rows`].
    pub fn judged<'s>(&self, scores: &'s Watched) -> &'s [f64] {
        if self.eval.is_some() { &scores.eval } else { &scores.unseen }
    }

    /// What steps are accepted on, on those rows. `None` if a class has no unseen row.
    pub fn value(&self, scores: &Watched) -> Option<f64> {
        let rows = scored(&self.rows, self.judged(scores))?;
        Some(Bands::new(&rows).value(self.objective.for_acceptance()))
    }

    pub fn gain(&self, before: &Watched, after: &Watched) -> Gain {
        let groups = self.problem.holdout.groups().filter(|_| self.eval.is_none());
        let [before, after] = [before, after].map(|it| self.judged(it));
        Gain::in_ranking(&self.objective, &self.rows, groups, before, after)
    }

    /// The map from these scores to log-odds.
    pub fn line(&self, scores: &Watched) -> Option<Calibration> {
        Some(calibrate(&scored(&self.rows, self.judged(scores))?))
    }

    /// `metric` tells the metric of some rows.
    pub fn point(&self, round: usize, at: &Watched, metric: impl Fn(Scored) -> f64) -> Checkpoint {
        let of = |rows: &Validation, scores| scored(&rows.rows, scores).map(&metric);
        let train = of(&self.validation, &at.train).unwrap_or(0.0);
        let eval = self.eval.as_ref().and_then(|rows| of(rows, &at.eval));
        Checkpoint { round, train, out_of_bag: of(&self.validation, &at.unseen), eval }
    }
}

fn eval_rows(problem: Problem, binned: &Binned, eval: &Dataset) -> Result<Validation> {
    let (table, training, workers) = (&eval.table, &problem.data.table, problem.workers);
    let population = Population::new(eval, problem.config.event)?;
    table.check_like(training.columns.len(), training.names.as_deref())?;
    ensure!(
        table.init_score.is_some() == training.init_score.is_some(),
        "it needs an init_score if the training rows have one, and only then"
    );
    let columns = binned.encode(table, workers, problem.control)?;
    Ok(Validation::new(population.represented(&population.rows), &columns, workers))
}

/// Whether rows of (class, anything, weight) have this many of each class.
pub(crate) fn suffice<T>(rows: &[(bool, T, f64)], least: Mass<f64>) -> bool {
    let count = |class| rows.iter().filter(|row| row.0 == class && row.2 > 0.0).count() as f64;
    count(false) >= least[0] && count(true) >= least[1]
}

/// The rows that have any weight and a score, with each class weighted as a whole. `None` if a class
/// has no such row.
pub(crate) fn scored(rows: &[Row], scores: &[f64]) -> Option<Scored> {
    let (mut all, mut kept, mut scored) = ([0.0; 2], [0.0; 2], Vec::with_capacity(rows.len()));
    for (&(positive, _, weight), &score) in rows.iter().zip(scores) {
        all[usize::from(positive)] += weight;
        if weight > 0.0 && !score.is_nan() {
            kept[usize::from(positive)] += weight;
            scored.push((positive, score, weight));
        }
    }
    let factors = [0, 1].map(|class| all[class] / kept[class]);
    scored.iter_mut().for_each(|row| row.2 *= factors[usize::from(row.0)]);
    (kept[0] > 0.0 && kept[1] > 0.0).then_some(scored)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::defaults::folds::FOLDS;
    use crate::problem::tests::{Example, binned_and_planned};

    pub fn judging<T: Send>(example: &Example, work: impl FnOnce(Judge) -> T + Send) -> T {
        example.pose(|problem| {
            let ((binned, plan), folds) =
                (binned_and_planned(problem), problem.holdout.folds(FOLDS, 0));
            work(Judge::new(problem, binned, &plan, folds.0).unwrap())
        })
    }

    #[test]
    fn the_rows_that_have_a_score_stand_for_their_class() {
        let rows = [(false, 0, 1.0), (false, 1, 3.0), (true, 2, 2.0), (true, 3, 0.0)];
        let found = scored(&rows, &[0.1, f64::NAN, 0.3, 0.4]);
        assert_eq!(found, Some(vec![(false, 0.1, 4.0), (true, 0.3, 2.0)]));
        assert_eq!(scored(&rows, &[0.1, 0.2, f64::NAN, 0.4]), None);
        assert!(suffice(&rows, [2.0, 1.0]) && !suffice(&rows, [1.0, 2.0]));
    }
}
