//! Boosted trees, as a learner: the mean of several boosters, each of which leaves out a fold.

use super::average::Average;
use super::bagging::Bagging;
use super::initial::InitialScore;
use super::{Fitted, Learner, Progress};
use crate::auto::context::Context;
use crate::auto::features;
use crate::auto::validation::{Predictions, validation_splits};
use crate::booster::{EarlyStopping, Snapshot, fit_with_early_stopping};
use crate::calibration::PooledScores;
use crate::defaults::trees::{DEEP, MORE_ROUNDS, SHALLOW};
use crate::error::Result;
use crate::folds::{CvSplit, Folds};
use crate::model::Checkpoint;
use crate::random::{Random, Stream, random};
use crate::rows::{WeightedRow, with_scores};

/// Boosters whose results are held at one time, before they join the average.
const AT_ONCE: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::auto) enum Depth {
    /// Small trees on small samples, for noisy tables and for later rows.
    Shallow,
    /// Large trees on large samples, for clean tables with interactions.
    Deep,
}

pub(in crate::auto) struct Trees {
    depth: Depth,
    from_initial_score: bool,
    /// These are known once it has been validated.
    bagging: Option<Bagging>,
    pub progress: Progress,
    validation_boosters: Vec<Snapshot>,
}

/// One booster to train: its number, which seeds it, and its split.
#[derive(Clone, Copy)]
struct BoosterJob<'a> {
    number: usize,
    split: Option<CvSplit<'a>>,
}

impl Trees {
    pub fn new(depth: Depth, from_initial_score: bool) -> Self {
        let (bagging, progress, validation_boosters) = Default::default();
        Self { depth, from_initial_score, bagging, progress, validation_boosters }
    }

    fn bagging(&self) -> &Bagging {
        self.bagging.as_ref().expect("a learner is validated first")
    }

    /// Those of each final booster. After validation by time it has more rows, and so bears more rounds.
    pub fn rounds(&self, context: &Context) -> usize {
        let factor = if context.policy.validates_in_time { MORE_ROUNDS } else { 1.0 };
        ((self.progress.best_round as f64 * factor) as usize)
            .min(self.bagging().plan.stopping.max_rounds)
    }

    fn random(&self, context: &Context, number: usize) -> Random {
        let learner =
            2 * usize::from(self.depth == Depth::Deep) + usize::from(self.from_initial_score);
        random(context.problem.config.seed, Stream::Booster, 4 * number + learner)
    }

    /// Trains some boosters in step. Returns them as they were at the best checkpoint.
    fn train_together(
        &self,
        context: &Context,
        jobs: &[BoosterJob],
        stopping: &EarlyStopping,
        stops_early: bool,
    ) -> Result<(Vec<Snapshot>, Progress)> {
        let (workers, control) = (context.problem.workers, context.problem.control);
        let boosters = workers.map(jobs, |job| {
            self.bagging().booster(
                context,
                job.split,
                self.random(context, job.number),
                workers.spare(jobs.len()),
            )
        });
        let mut history = Vec::new();
        let validate = |round: usize, snapshots: &[Snapshot]| {
            let predictions = average(context, jobs, snapshots).predictions(context);
            let train =
                snapshots.iter().map(|it| it.training_metric).sum::<f64>() / jobs.len() as f64;
            history.push(checkpoint(context, round, train, &predictions));
            context.validation.value(&predictions).filter(|_| stops_early)
        };
        let stopped = fit_with_early_stopping(boosters, stopping, validate, workers, control)?;
        let rounds_spent = jobs.len() * stopped.last_round;
        Ok((stopped.snapshots, Progress { best_round: stopped.best_round, rounds_spent, history }))
    }

    /// Trains each booster on its own, for the rounds that validation has kept.
    fn train_each(
        &self,
        context: &Context,
        jobs: &[BoosterJob],
        mut take: impl FnMut(BoosterJob, &Snapshot),
    ) -> Result<()> {
        let (workers, control) = (context.problem.workers, context.problem.control);
        let rounds = self.rounds(context);
        control.plan(jobs.len() * rounds);
        for jobs in jobs.chunks(AT_ONCE) {
            let spare = workers.spare(jobs.len());
            let snapshots = workers.try_map(jobs, |job| {
                let mut booster = self.bagging().booster(
                    context,
                    job.split,
                    self.random(context, job.number),
                    spare,
                );
                booster.train_until(rounds, spare, control)?;
                Ok(booster.snapshot())
            })?;
            jobs.iter().zip(&snapshots).for_each(|(&job, snapshot)| take(job, snapshot));
        }
        Ok(())
    }

    /// The out-of-fold scores of two more boosters, which leave out the first two of other `folds`.
    pub fn cross_validate_on(&self, context: &Context, folds: &Folds) -> Result<Predictions> {
        let jobs = [0, 1].map(|number| BoosterJob { number, split: Some(folds.leave_out(number)) });
        let mut average = Average::new(context);
        self.train_each(context, &jobs, |job, snapshot| average.add(context, job.split, snapshot))?;
        Ok(average.predictions(context))
    }

    /// Trains boosters on any of the rows. They hold none out, so they replace the model's `history` only
    /// where that does not need any.
    fn add_boosters_on_all_rows(
        &mut self,
        context: &Context,
        count: usize,
        average: &mut Average,
    ) -> Result<()> {
        let jobs = Vec::from_iter((0..count).map(|number| BoosterJob { number, split: None }));
        let (first, rest) = jobs.split_at(count.min(context.policy.n_validation_splits));
        let stopping =
            EarlyStopping { max_rounds: self.rounds(context), ..self.bagging().plan.stopping };
        let (snapshots, progress) = self.train_together(context, first, &stopping, false)?;
        for new in progress.history {
            if let Some(old) = self.progress.history.iter_mut().find(|old| old.round == new.round) {
                *old = Checkpoint { out_of_bag: old.out_of_bag, ..new };
            }
        }
        snapshots.iter().for_each(|snapshot| average.add_to_model(context, None, snapshot));
        self.train_each(context, rest, |_, snapshot| average.add_to_model(context, None, snapshot))
    }
}

impl Learner for Trees {
    fn validate(&mut self, context: &Context, to_beat: Option<f64>) -> Result<Option<Fitted>> {
        let Context { problem, policy, resampling, .. } = context;
        let style = if self.depth == Depth::Deep { &DEEP } else { &SHALLOW };
        let features = features::for_trees(context, style.max_levels);
        let plan = policy.plan(*problem, style, features.len());
        self.bagging =
            Some(Bagging { plan, features, from_initial_score: self.from_initial_score });

        // An initial score is already good after no rounds at all.
        let min_rounds = if self.from_initial_score { 0 } else { plan.stopping.min_rounds };
        let stopping = EarlyStopping { to_beat, min_rounds, ..plan.stopping };
        let splits = validation_splits(policy, resampling).into_iter().enumerate();
        let jobs =
            Vec::from_iter(splits.map(|(number, split)| BoosterJob { number, split: Some(split) }));
        (self.validation_boosters, self.progress) =
            self.train_together(context, &jobs, &stopping, policy.early_stopping)?;
        self.progress.history.splice(..0, initial_checkpoint(context));
        Ok(Some(average(context, &jobs, &self.validation_boosters).into_fitted(context)))
    }

    fn refit(&mut self, context: &Context, _: Fitted, n_boosters: usize) -> Result<Fitted> {
        let policy = &context.policy;
        let job =
            |number| BoosterJob { number, split: Some(context.resampling.random_split(number)) };
        let n_folded =
            if policy.leaves_out_a_fold { n_boosters } else { policy.n_validation_splits };
        let jobs = Vec::from_iter((0..n_folded).map(job));
        let mut average = Average::new(context);
        let mut take = |job: BoosterJob, snapshot: &Snapshot| match policy.leaves_out_a_fold {
            true => average.add(context, job.split, snapshot),
            false => average.add_out_of_fold(context, job.split, snapshot),
        };

        // Validation has already trained the first of these jobs, with the same numbers and so on the
        // same splits, unless it went by time.
        let done = if policy.validates_in_time { &[][..] } else { &self.validation_boosters };
        jobs.iter().zip(done).for_each(|(&job, snapshot)| take(job, snapshot));
        self.train_each(context, jobs.get(done.len()..).unwrap_or_default(), take)?;
        if !policy.leaves_out_a_fold {
            self.add_boosters_on_all_rows(context, n_boosters, &mut average)?;
        }
        Ok(average.into_fitted(context))
    }

    fn as_trees(&self) -> Option<&Trees> {
        Some(self)
    }
}

fn average(context: &Context, jobs: &[BoosterJob], snapshots: &[Snapshot]) -> Average {
    let mut average = Average::new(context);
    jobs.iter().zip(snapshots).for_each(|(job, it)| average.add(context, job.split, it));
    average
}

fn metric(context: &Context, rows: &[WeightedRow], scores: &[f64]) -> Option<f64> {
    Some(PooledScores::new(&with_scores(rows, scores)?).value(context.policy.loss.objective.pure()))
}

fn checkpoint(
    context: &Context,
    round: usize,
    train: f64,
    predictions: &Predictions,
) -> Checkpoint {
    Checkpoint {
        round,
        train,
        out_of_bag: metric(context, &context.scored_sample.rows, &predictions.out_of_fold),
        eval: context
            .eval_set
            .as_ref()
            .and_then(|set| metric(context, &set.rows, &predictions.eval)),
    }
}

/// That of round 0, if there is an initial score.
fn initial_checkpoint(context: &Context) -> Option<Checkpoint> {
    let predictions = InitialScore::predictions(context)?;
    let train = metric(
        context,
        &context.scored_sample.rows,
        &context.initial_scores(&context.scored_sample, 1.0),
    )?;
    Some(checkpoint(context, 0, train, &predictions))
}
