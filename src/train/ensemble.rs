//! The runs of a fit, in parallel, and the choice of how many rounds to keep.

use super::Fit;
use super::branch::{Step, rules_of};
use super::plan::Stopping;
use super::rare::{Lean, lean};
use super::run::{Mark, Run};
use super::scout::Scouted;
use super::watch::{Average, Watch};
use crate::error::Result;
use crate::model::Checkpoint;
use crate::sample::{Stream, choose, random};
use crate::workers::Workers;

/// The pilots never stop before this many rounds.
const FIRST_JUDGED: usize = 40;
/// From this many rounds, doubling them is costly enough to need a real gain.
const LONG_RUN: usize = 300;
/// Shares of the remaining loss.
const SLIGHT_GAIN: f64 = 0.008;
const SLIGHT_FALL: f64 = 0.02;
/// Runs whose results are held at one time, before they join the average.
const BATCH: usize = 64;

pub(crate) struct Finished {
    pub steps: Vec<Step>,
    pub marks: Vec<Mark>,
}

/// A run, with its scores on the watched rows.
struct Member<'a> {
    run: Run<'a>,
    record: Record,
}

struct Record {
    out_of_bag: Vec<bool>,
    marks: Vec<Mark>,
    /// At each checkpoint, the rules' sums on the training rows and on the evaluation set.
    points: Vec<[Vec<i32>; 2]>,
}

/// The average of the runs at one checkpoint.
#[derive(Clone)]
pub(crate) struct Stage {
    pub round: usize,
    pub train: Average,
    pub out_of_bag: Average,
    pub eval: Option<Average>,
}

pub(crate) struct Ensemble<'a> {
    pub(super) fit: &'a Fit<'a>,
    scouted: &'a Scouted,
    pub watch: &'a Watch,
    pub eval: Option<&'a Watch>,
    pub stages: Vec<Stage>,
    pub runs: Vec<Finished>,
    /// The stage at which the model is taken.
    pub kept: usize,
    pub lean: Lean,
}

impl<'a> Ensemble<'a> {
    pub fn train(
        fit: &'a Fit<'a>,
        scouted: &'a Scouted,
        watch: &'a Watch,
        eval: Option<&'a Watch>,
        workers: &Workers,
    ) -> Result<Self> {
        let stage = |round| Stage {
            round,
            train: Average::new(watch),
            out_of_bag: Average::new(watch),
            eval: eval.map(Average::new),
        };
        let stages: Vec<Stage> =
            fit.plan.checkpoints(!fit.start.is_constant()).into_iter().map(stage).collect();
        let mut ensemble = Self {
            fit,
            scouted,
            watch,
            eval,
            kept: stages.len() - 1,
            stages,
            runs: Vec::new(),
            lean: Lean::default(),
        };
        if let Some(stopping) = fit.plan.stopping {
            ensemble.pilot(stopping, workers)?;
        }
        let piloted = ensemble.stages[ensemble.stages.len() - 1].round;
        let n_runs = fit.plan.n_runs(piloted, ensemble.stages[ensemble.kept].round);
        ensemble.fill(n_runs, workers)?;
        if fit.plan.stopping.is_some()
            && let Some(leaning) = lean(&ensemble, workers)
        {
            (ensemble.stages[ensemble.kept], ensemble.lean) = leaning;
        }
        Ok(ensemble)
    }

    /// Advances the first runs together until their average stops improving on unseen rows.
    fn pilot(&mut self, stopping: Stopping, workers: &Workers) -> Result<()> {
        let plan = &self.fit.plan;
        self.fit.control.plan(plan.pilots * plan.n_rounds);
        let mut pilots =
            workers.map(0..plan.pilots, |index| self.member(index, plan.pilots, workers));
        let mut best = f64::NEG_INFINITY;
        for at in 0..self.stages.len() {
            let round = self.stages[at].round;
            workers.try_map(&mut pilots, |member| self.advance(member, round, workers))?;
            let records: Vec<_> = pilots.iter().map(|member| &member.record).collect();
            self.stages[at].add(&records, at, workers);
            // Each row is out of bag for few pilots. That flatters short runs, so it gets no say
            // in the first rounds, and a slight fall counts as a tie.
            let flatters_short = self.eval.is_none() && self.fit.start.is_constant();
            if flatters_short && round < FIRST_JUDGED {
                continue;
            }
            // With no unseen rows, every round is kept.
            let Some(merit) = self.merit(&self.stages[at], workers) else { continue };
            let (gain, loss) = (merit - best, 1.0 - merit);
            if gain >= if flatters_short { -SLIGHT_FALL * loss } else { 0.0 } {
                (best, self.kept) = (merit.max(best), at);
            }
            let stop = match stopping {
                Stopping::Prompt if round < LONG_RUN => gain < 0.0,
                Stopping::Prompt => gain < SLIGHT_GAIN * loss,
                Stopping::Patient => at >= self.kept + 2,
            };
            if stop && round >= FIRST_JUDGED {
                self.stages.truncate(at + 1);
                break;
            }
        }
        // Freeing the pilots' regions takes long enough to be worth sharing out.
        self.runs = workers
            .map(pilots, |pilot| Finished { steps: pilot.run.steps, marks: pilot.record.marks });
        Ok(())
    }

    /// Adds runs of the kept length, until there are `n_runs`.
    fn fill(&mut self, n_runs: usize, workers: &Workers) -> Result<()> {
        let missing = n_runs - self.runs.len();
        self.fit.control.plan(missing * self.stages[self.kept].round);
        for first in (self.runs.len()..n_runs).step_by(BATCH) {
            let batch = workers.try_map(first..n_runs.min(first + BATCH), |index| {
                self.fit.control.check()?;
                let mut member = self.member(index, missing, workers);
                for stage in &self.stages[..=self.kept] {
                    self.advance(&mut member, stage.round, workers)?;
                }
                Ok((member.run.steps, member.record))
            })?;
            let records: Vec<_> = batch.iter().map(|(_, record)| record).collect();
            workers.map(self.stages[..=self.kept].iter_mut().enumerate(), |(at, stage)| {
                stage.add(&records, at, workers);
            });
            self.runs.extend(
                batch.into_iter().map(|(steps, record)| Finished { steps, marks: record.marks }),
            );
        }
        Ok(())
    }

    fn member(&self, index: usize, side_by_side: usize, workers: &Workers) -> Member<'a> {
        let mut random = random(self.fit.params.random_state, Stream::Run, index);
        let bag = [0, 1].map(|class| {
            choose(&self.fit.population.rows[class], self.fit.plan.bag[class], &mut random)
        });
        let mut out_of_bag = self.watch.outside(&bag);
        out_of_bag.iter_mut().zip(&self.scouted.unseen).for_each(|(out, unseen)| *out &= unseen);
        let record = Record { out_of_bag, marks: Vec::new(), points: Vec::new() };
        Member {
            run: Run::new(self.fit, &self.scouted.focus, bag, random, side_by_side, workers),
            record,
        }
    }

    fn advance(&self, member: &mut Member, round: usize, workers: &Workers) -> Result<()> {
        let Member { run, record } = member;
        let known = record.marks.last().map_or(0, |mark| mark.n_steps);
        run.advance_to(round, workers)?;
        let rules = rules_of(&run.steps[known..], run.spare(workers));
        let watches = [Some(self.watch), self.eval];
        let mut points = record
            .points
            .last()
            .cloned()
            .unwrap_or_else(|| watches.map(|watch| vec![0; watch.map_or(0, Watch::len)]));
        let mark = run.mark();
        let drift = mark.centre - record.marks.last().map_or(0, |mark| mark.centre);
        for (watch, points) in watches.into_iter().flatten().zip(&mut points) {
            watch.add_rules(&rules, &self.fit.binned.features, points, workers);
            points.iter_mut().for_each(|points| *points -= drift);
        }
        record.points.push(points);
        record.marks.push(mark);
        Ok(())
    }

    /// What early stopping goes by: the metric on the evaluation set, or else the objective on the
    /// out-of-bag rows.
    pub fn merit(&self, stage: &Stage, workers: &Workers) -> Option<f64> {
        self.metric(stage.eval.as_ref().zip(self.eval), workers).or_else(|| {
            Some(self.fit.objective.value(&stage.out_of_bag.ranking(self.watch, workers)?))
        })
    }

    fn metric(&self, scored: Option<(&Average, &Watch)>, workers: &Workers) -> Option<f64> {
        let (average, watch) = scored?;
        Some(average.ranking(watch, workers)?.value(self.fit.objective.target))
    }

    pub fn checkpoint(&self, stage: &Stage, workers: &Workers) -> Checkpoint {
        let scored = [
            Some((&stage.train, self.watch)),
            Some((&stage.out_of_bag, self.watch)),
            stage.eval.as_ref().zip(self.eval),
        ];
        let values = workers.map(scored, |scored| self.metric(scored, workers));
        let train = values[0].unwrap_or(0.0);
        Checkpoint { round: stage.round, train, out_of_bag: values[1], eval: values[2] }
    }
}

impl Stage {
    /// Adds runs as they were at the checkpoint `at`.
    fn add(&mut self, records: &[&Record], at: usize, workers: &Workers) {
        // Each average, with the watch that it follows and whether only out-of-bag rows count.
        let averages = [(&mut self.train, 0, false), (&mut self.out_of_bag, 0, true)];
        let averages = averages.into_iter().chain(self.eval.as_mut().map(|eval| (eval, 1, false)));
        workers.map(averages, |(average, watch, unseen_only)| {
            for record in records {
                let counted = unseen_only.then_some(&record.out_of_bag[..]);
                average.add(&record.points[at][watch], record.marks[at], counted);
            }
        });
    }
}
