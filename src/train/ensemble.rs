//! The runs of a fit, in parallel, and the choice of how many rounds to keep.

use super::Fit;
use super::plan::Stopping;
use super::rare::{Lean, lean};
use super::run::{Run, Step};
use super::scout::Scouted;
use super::watch::{Average, Watch};
use crate::error::Result;
use crate::metric::ranking::Ranking;
use crate::model::Checkpoint;
use crate::model::rules::merge;
use crate::sample::{Stream, choose, random};
use crate::workers::Workers;

/// The pilots never stop before this many rounds.
const FIRST_JUDGED: usize = 40;
/// From this many rounds, doubling them is costly enough to need a real gain.
const LONG_RUN: usize = 300;
/// Shares of the remaining loss.
const SLIGHT_GAIN: f64 = 0.008;
const SLIGHT_FALL: f64 = 0.02;
/// The rounds after which a pilot lets another have its thread.
const TURN: usize = 100;
/// Runs whose results are held at one time, before they join the average.
const BATCH: usize = 64;

/// A run at one checkpoint.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub n_steps: usize,
    pub unit: usize,
    /// The middle of the run's scores. Runs are centred so that any subset of them agrees.
    pub centre: i32,
}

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
        let mut pilots = workers.map(0..plan.pilots, |index| self.member(index));
        let mut best = f64::NEG_INFINITY;
        for at in 0..self.stages.len() {
            let round = self.stages[at].round;
            workers.take_turns(&mut pilots, |member| {
                let (next, spare) = (member.run.round + TURN, workers.spare(plan.pilots));
                if next < round {
                    return member.run.advance_to(next, spare).map(|()| false);
                }
                self.advance(member, round, spare).map(|()| true)
            })?;
            pilots.iter().for_each(|member| self.stages[at].add(&member.record, at, plan.levels));
            // Each row is out of bag for few pilots. That flatters short runs, so it gets no say
            // in the first rounds, and a slight fall counts as a tie.
            let flatters_short = self.eval.is_none() && self.fit.start.is_constant();
            if flatters_short && round < FIRST_JUDGED {
                continue;
            }
            // With no unseen rows, every round is kept.
            let Some(merit) = self.merit(&self.stages[at]) else { continue };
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
        let (missing, levels) = (n_runs - self.runs.len(), self.fit.plan.levels);
        self.fit.control.plan(missing * self.stages[self.kept].round);
        for first in (self.runs.len()..n_runs).step_by(BATCH) {
            let batch = workers.try_map(first..n_runs.min(first + BATCH), |index| {
                self.fit.control.check()?;
                let mut member = self.member(index);
                for stage in &self.stages[..=self.kept] {
                    self.advance(&mut member, stage.round, workers.spare(missing))?;
                }
                Ok((member.run.steps, member.record))
            })?;
            workers.map(self.stages[..=self.kept].iter_mut().enumerate(), |(at, stage)| {
                batch.iter().for_each(|(_, record)| stage.add(record, at, levels));
            });
            self.runs.extend(
                batch.into_iter().map(|(steps, record)| Finished { steps, marks: record.marks }),
            );
        }
        Ok(())
    }

    fn member(&self, index: usize) -> Member<'a> {
        let mut random = random(self.fit.params.random_state, Stream::Run, index);
        let bag = [0, 1].map(|class| {
            choose(&self.fit.population.rows[class], self.fit.plan.bag[class], &mut random)
        });
        let mut out_of_bag = self.watch.outside(&bag);
        out_of_bag.iter_mut().zip(&self.scouted.unseen).for_each(|(out, unseen)| *out &= unseen);
        let record = Record { out_of_bag, marks: Vec::new(), points: Vec::new() };
        Member { run: Run::new(self.fit, &self.scouted.focus, bag, random), record }
    }

    fn advance(&self, member: &mut Member, round: usize, workers: &Workers) -> Result<()> {
        let Member { run, record } = member;
        let known = record.marks.last().map_or(0, |mark| mark.n_steps);
        run.advance_to(round, workers)?;
        let new_steps = run.steps[known..].iter().map(|step| (&step.path[..], step.shift));
        let rules = merge(new_steps.collect(), &Workers::SERIAL);
        let watches = [Some(self.watch), self.eval];
        let mut points = record
            .points
            .last()
            .cloned()
            .unwrap_or_else(|| watches.map(|watch| vec![0; watch.map_or(0, Watch::len)]));
        let centre = run.centre();
        let drift = centre - record.marks.last().map_or(0, |mark| mark.centre);
        for (watch, points) in watches.into_iter().flatten().zip(&mut points) {
            watch.add_rules(&rules, &self.fit.binned.features, points);
            points.iter_mut().for_each(|points| *points -= drift);
        }
        record.points.push(points);
        record.marks.push(Mark { n_steps: run.steps.len(), unit: run.unit(), centre });
        Ok(())
    }

    fn eval_ranking(&self, stage: &Stage) -> Option<Ranking> {
        stage.eval.as_ref()?.ranking(self.eval?)
    }

    /// What early stopping goes by: the metric on the evaluation set, or else the objective on the
    /// out-of-bag rows.
    pub fn merit(&self, stage: &Stage) -> Option<f64> {
        match self.eval_ranking(stage) {
            Some(ranking) => Some(ranking.value(self.fit.objective.target)),
            None => Some(self.fit.objective.value(&stage.out_of_bag.ranking(self.watch)?)),
        }
    }

    pub fn checkpoint(&self, stage: &Stage) -> Checkpoint {
        let value = |ranking: Ranking| ranking.value(self.fit.objective.target);
        Checkpoint {
            round: stage.round,
            train: stage.train.ranking(self.watch).map_or(0.0, value),
            out_of_bag: stage.out_of_bag.ranking(self.watch).map(value),
            eval: self.eval_ranking(stage).map(value),
        }
    }
}

impl Stage {
    fn add(&mut self, record: &Record, at: usize, first_unit: usize) {
        let (unit, [train, eval]) = (record.marks[at].unit, &record.points[at]);
        let start_weight = first_unit as f32 / unit as f32;
        self.train.add(train, unit, start_weight, std::iter::repeat(true));
        self.out_of_bag.add(train, unit, start_weight, record.out_of_bag.iter().copied());
        if let Some(average) = &mut self.eval {
            average.add(eval, unit, start_weight, std::iter::repeat(true));
        }
    }
}
