//! The runs of a fit, in parallel, and the choice of how many rounds to keep.

use super::Fit;
use super::run::{Run, Step};
use super::watch::{Average, Watch};
use crate::error::Result;
use crate::metric::ranking::Ranking;
use crate::model::Checkpoint;
use crate::model::rules::merge;
use crate::sample::{Stream, choose, random};
use crate::workers::Workers;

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
pub(crate) struct Stage {
    pub round: usize,
    pub train: Average,
    pub out_of_bag: Average,
    eval: Option<Average>,
}

pub(crate) struct Ensemble<'a> {
    fit: &'a Fit<'a>,
    watch: &'a Watch,
    eval: Option<&'a Watch>,
    pub stages: Vec<Stage>,
    pub runs: Vec<Finished>,
}

impl<'a> Ensemble<'a> {
    pub fn train(
        fit: &'a Fit<'a>,
        watch: &'a Watch,
        eval: Option<&'a Watch>,
        workers: &Workers,
    ) -> Result<Self> {
        let mut ensemble = Self { fit, watch, eval, stages: Vec::new(), runs: Vec::new() };
        let plan = &fit.plan;
        for round in plan.checkpoints(!fit.start.is_constant()) {
            ensemble.stages.push(Stage {
                round,
                train: Average::new(watch),
                out_of_bag: Average::new(watch),
                eval: eval.map(Average::new),
            });
        }
        fit.control.plan(plan.n_estimators * plan.n_rounds);
        let within_runs =
            if plan.n_estimators < workers.threads() { workers } else { &Workers::SERIAL };
        for first in (0..plan.n_estimators).step_by(BATCH) {
            let batch = workers.try_map(first..plan.n_estimators.min(first + BATCH), |index| {
                let mut member = ensemble.member(index);
                ensemble.stages.iter().try_for_each(|stage| {
                    ensemble.advance(&mut member, stage.round, within_runs)
                })?;
                Ok((member.run.steps, member.record))
            })?;
            workers.map(ensemble.stages.iter_mut().enumerate(), |(at, stage)| {
                batch.iter().for_each(|(_, record)| stage.add(record, at, plan.first_unit));
            });
            ensemble.runs.extend(
                batch.into_iter().map(|(steps, record)| Finished { steps, marks: record.marks }),
            );
        }
        Ok(ensemble)
    }

    fn member(&self, index: usize) -> Member<'a> {
        let mut random = random(self.fit.params.random_state, Stream::Run, index);
        let bag = [0, 1].map(|class| {
            choose(&self.fit.population.rows[class], self.fit.plan.bag[class], &mut random)
        });
        let record =
            Record { out_of_bag: self.watch.outside(&bag), marks: Vec::new(), points: Vec::new() };
        Member { run: Run::new(self.fit, bag, random), record }
    }

    fn advance(&self, member: &mut Member, round: usize, workers: &Workers) -> Result<()> {
        let Member { run, record } = member;
        let known = run.steps.len();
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

    /// A stage's metrics, and its objective on the rows that decide when to stop.
    pub fn judge(&self, stage: &Stage) -> (Checkpoint, Option<f64>) {
        let value = |ranking: &Ranking| ranking.value(self.fit.objective.target);
        let out_of_bag = stage.out_of_bag.ranking(self.watch);
        let eval =
            stage.eval.as_ref().zip(self.eval).and_then(|(average, watch)| average.ranking(watch));
        let checkpoint = Checkpoint {
            round: stage.round,
            train: stage.train.ranking(self.watch).as_ref().map_or(0.0, value),
            out_of_bag: out_of_bag.as_ref().map(value),
            eval: eval.as_ref().map(value),
        };
        (
            checkpoint,
            checkpoint.eval.or(out_of_bag.map(|ranking| self.fit.objective.value(&ranking))),
        )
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
