//! The runs of a fit, in parallel, and the choice of how many rounds to keep.

use super::judge::Judge;
use super::member::{Member, Term, Watched};
use super::problem::Problem;
use super::scout::{Scouted, scout};
use crate::boost::{Inputs, Run, Snapshot, Step, rules_of};
use crate::defaults::stopping::*;
use crate::error::Result;
use crate::holdout::Average;
use crate::model::Checkpoint;
use crate::workers::Workers;

/// Runs whose results are held at one time, before they join the average.
const BATCH: usize = 64;

/// What a model tells of its runs.
pub(super) struct Account {
    pub n_runs: usize,
    /// The rounds that were kept of each.
    pub rounds: usize,
    /// Every checkpoint but that one.
    pub history: Vec<Checkpoint>,
}

struct Finished {
    steps: Vec<Step>,
    snapshots: Vec<Snapshot>,
}

/// A run's scores on the validation rows.
struct Record {
    out_of_bag: Vec<bool>,
    snapshots: Vec<Snapshot>,
    /// At each checkpoint, the rules' sums on the training rows and on the evaluation set.
    points: Vec<[Vec<i32>; 2]>,
}

/// The average of the runs at one checkpoint.
struct Stage {
    round: usize,
    train: Average,
    out_of_bag: Average,
    eval: Option<Average>,
}

struct Ensemble<'a> {
    judge: Judge<'a>,
    problem: Problem<'a>,
    inputs: &'a Inputs<'a>,
    scouted: &'a Scouted,
    stages: Vec<Stage>,
    runs: Vec<Finished>,
    /// The stage at which the model is taken.
    kept: usize,
}

/// Plays the runs, and returns their average. `rival` is the merit of another member.
pub(super) fn average(
    judge: Judge,
    inputs: &Inputs,
    rival: Option<f64>,
) -> Result<(Member, Account)> {
    let Judge { problem, validation, eval, .. } = judge;
    let stage = |round| Stage {
        round,
        train: Average::new(validation),
        out_of_bag: Average::out_of_bag(validation),
        eval: eval.map(Average::new),
    };
    let checkpoints = inputs.plan.checkpoints(!inputs.start.is_constant());
    let (kept, scouted) = (checkpoints.len() - 1, &scout(problem, inputs, validation)?);
    let stages = checkpoints.into_iter().map(stage).collect();
    let mut ensemble = Ensemble { judge, problem, inputs, scouted, stages, runs: Vec::new(), kept };
    if inputs.plan.early_stopping && !ensemble.pilot(rival)? && !inputs.plan.has_n_estimators() {
        return Ok(ensemble.finish());
    }
    let piloted = ensemble.stages[ensemble.stages.len() - 1].round;
    ensemble.fill(inputs.plan.n_runs(piloted, ensemble.kept().round))?;
    Ok(ensemble.finish())
}

impl<'a> Ensemble<'a> {
    fn kept(&self) -> &Stage {
        &self.stages[self.kept]
    }

    fn finish(self) -> (Member, Account) {
        let (judge, rounds, n_runs) = (&self.judge, self.kept().round, self.runs.len());
        let others = self.stages.iter().filter(|stage| stage.round != rounds);
        let history = self
            .problem
            .workers
            .map(others, |stage| judge.checkpoint(stage.round, &stage.scores(judge)));
        let (scores, share) = (self.kept().scores(judge), 1.0 / n_runs as f64);
        let mut member = Member {
            terms: Vec::new(),
            constant: 0.0,
            start_weight: 0.0,
            scores,
            span: 0.0,
            noise: self.kept().out_of_bag.noise(n_runs),
        };
        for Finished { mut steps, snapshots } in self.runs {
            let Snapshot { n_steps, unit, start_weight, centre, span } = snapshots[self.kept];
            steps.truncate(n_steps);
            let per_point = share / unit as f64;
            member.terms.push(Term { steps, per_point });
            member.constant -= f64::from(centre) * per_point;
            member.start_weight += share * start_weight;
            member.span = member.span.max(span);
        }
        (member, Account { n_runs, rounds, history })
    }

    /// Advances the first runs together until their average stops improving on unseen rows.
    /// Returns whether they stand a chance against the `rival`.
    fn pilot(&mut self, rival: Option<f64>) -> Result<bool> {
        let (plan, workers) = (&self.inputs.plan, self.problem.workers);
        self.problem.control.plan(plan.pilots * plan.n_rounds);
        let mut pilots = workers.map(0..plan.pilots, |index| self.begin(index, plan.pilots));
        let flatters_short = self.judge.eval.is_none() && self.inputs.start.is_constant();
        let (mut best, mut hopeless) = (f64::NEG_INFINITY, false);
        for at in 0..self.stages.len() {
            let round = self.stages[at].round;
            workers.try_map(&mut pilots, |(run, record)| self.advance(run, record, round))?;
            let records: Vec<_> = pilots.iter().map(|(_, record)| record).collect();
            self.stages[at].add(&records, at, workers);
            if flatters_short && round < FIRST_JUDGED {
                continue;
            }
            // With no unseen rows, every round is kept.
            let Some(merit) = self.judge.merit(&self.stages[at].scores(&self.judge)) else {
                continue;
            };
            let (gain, loss) = (merit - best, 1.0 - merit);
            if gain >= if flatters_short { -SLIGHT_FALL * loss } else { 0.0 } {
                (best, self.kept) = (merit.max(best), at);
            }
            let least_gain = if round < LONG_RUN { 0.0 } else { SLIGHT_GAIN * loss };
            let hoped = best + DOUBLINGS_TO_CATCH_UP * gain.max(0.0);
            hopeless = round >= LONG_RUN && rival.is_some_and(|rival| hoped < rival);
            if hopeless || gain < least_gain && round >= FIRST_JUDGED {
                self.stages.truncate(at + 1);
                break;
            }
        }
        // Freeing the pilots' regions takes long enough to be worth sharing out.
        self.runs = workers.map(pilots, |(run, record)| Finished {
            steps: run.steps,
            snapshots: record.snapshots,
        });
        Ok(!hopeless)
    }

    /// Adds runs of the kept length, until there are `n_runs`.
    fn fill(&mut self, n_runs: usize) -> Result<()> {
        let Problem { workers, control, .. } = self.problem;
        let missing = n_runs - self.runs.len();
        control.plan(missing * self.kept().round);
        for first in (self.runs.len()..n_runs).step_by(BATCH) {
            let batch = workers.try_map(first..n_runs.min(first + BATCH), |index| {
                control.check()?;
                let (mut run, mut record) = self.begin(index, missing);
                for stage in &self.stages[..=self.kept] {
                    self.advance(&mut run, &mut record, stage.round)?;
                }
                Ok((run.steps, record))
            })?;
            let records: Vec<_> = batch.iter().map(|(_, record)| record).collect();
            workers.map(self.stages[..=self.kept].iter_mut().enumerate(), |(at, stage)| {
                stage.add(&records, at, workers);
            });
            let finished = |(steps, Record { snapshots, .. })| Finished { steps, snapshots };
            self.runs.extend(batch.into_iter().map(finished));
        }
        Ok(())
    }

    fn begin(&self, index: usize, side_by_side: usize) -> (Run<'a>, Record) {
        let (bag, random) = self.problem.holdout.bag(index, self.inputs.plan.bag);
        let mut out_of_bag = self.problem.holdout.unseen(&self.judge.validation.rows, &bag);
        out_of_bag.iter_mut().zip(&self.scouted.unseen).for_each(|(out, unseen)| *out &= unseen);
        let (draw, workers) = (&self.scouted.feature_draw, self.problem.workers);
        let run = Run::new(self.inputs, draw, bag, random, side_by_side, workers);
        (run, Record { out_of_bag, snapshots: Vec::new(), points: Vec::new() })
    }

    fn advance(&self, run: &mut Run, record: &mut Record, round: usize) -> Result<()> {
        let (workers, last) = (self.problem.workers, record.snapshots.last());
        run.advance_to(round, workers)?;
        let rules = rules_of(&run.steps[last.map_or(0, |it| it.n_steps)..], run.spare(workers));
        let mut points = record.points.last().cloned().unwrap_or_default();
        let snapshot = run.snapshot();
        let drift = snapshot.centre - last.map_or(0, |it| it.centre);
        self.judge.add_rules(&rules, &mut points);
        points.iter_mut().for_each(|set| set.iter_mut().for_each(|points| *points -= drift));
        record.points.push(points);
        record.snapshots.push(snapshot);
        Ok(())
    }
}

impl Stage {
    fn scores(&self, judge: &Judge) -> Watched {
        let eval = self.eval.as_ref().zip(judge.eval);
        Watched {
            train: self.train.means(judge.validation),
            unseen: self.out_of_bag.means(judge.validation),
            eval: eval.map_or(Vec::new(), |(average, rows)| average.means(rows)),
        }
    }

    /// Adds runs as they were at the checkpoint `at`.
    fn add(&mut self, records: &[&Record], at: usize, workers: &Workers) {
        // Each average, with the set that it follows.
        let averages = [(&mut self.train, 0), (&mut self.out_of_bag, 0)];
        let averages = averages.into_iter().chain(self.eval.as_mut().map(|eval| (eval, 1)));
        workers.map(averages, |(average, set)| {
            for record in records {
                let Snapshot { unit, start_weight, .. } = record.snapshots[at];
                average.add(&record.points[at][set], unit, start_weight, &record.out_of_bag);
            }
        });
    }
}
