//! Runs of one style, side by side: how long they should be, and their average.

use super::average::{Average, Snapshot};
use super::prepared::Prepared;
use crate::boost::{Inputs, Run};
use crate::defaults::stopping::*;
use crate::error::Result;
use crate::holdout::{Folds, Holdout};
use crate::model::Checkpoint;
use crate::params::{Length, Style};
use crate::problem::Problem;
use crate::refit::calibrate::Bands;
use crate::refit::{Judge, Part, Term, Unseen, Watched};

/// Runs whose results are held at one time, before they join the average.
const BATCH: usize = 24;

pub(super) struct Runs<'a> {
    player: Player<'a>,
    /// What the fit's start gives the watched rows.
    start: &'a Watched,
    /// One for each checkpoint that the pilots reached.
    averages: Vec<Average>,
    /// The checkpoint at which the model is taken.
    kept: usize,
    /// Each run's rules at that checkpoint, and the scores of their average.
    terms: Vec<Term>,
    pub scores: Watched,
}

impl<'a> Runs<'a> {
    /// Plays a few runs together, each without a fold, for as long as their unseen scores gain. They
    /// also stop once they could not catch up with the objective of a `rival`.
    pub fn pilot(
        prepared: &'a Prepared,
        style: Style,
        from_start: bool,
        rival: Option<f64>,
    ) -> Result<Self> {
        let Prepared {
            problem: Problem { config, population, workers, control, .. },
            plan,
            binned,
            features,
            start,
            ..
        } = prepared;
        let (judge, log_odds) =
            (prepared.judge(), if from_start { &start.log_odds[..] } else { &[] });
        let inputs = Inputs {
            config,
            plan,
            style,
            population,
            binned,
            derived: &prepared.derived,
            features,
            start: log_odds,
            control,
        };
        let player = Player { judge, inputs, side_by_side: plan.pilots };
        control.plan(plan.pilots * style.rounds);
        let mut pilots =
            workers.map(0..plan.pilots, |index| (player.begin(index, true), Vec::new()));
        let (mut averages, mut kept, mut best) = (Vec::new(), 0, f64::NEG_INFINITY);
        for (at, round) in plan.checkpoints(style).into_iter().enumerate() {
            let snapshots = workers
                .try_map(pilots.iter_mut().enumerate(), |(index, (run, _))| {
                    player.advance(run, round, Some(index))
                })?;
            let mut average = Average::new(round);
            for (snapshot, (_, history)) in snapshots.into_iter().zip(&mut pilots) {
                average.add(&judge, &snapshot);
                history.push((snapshot.term, snapshot.n_rules));
            }
            // A short timid run is all noise, and a lucky peak there would stop it too soon.
            let is_open = style.is_greedy || from_start || config.tuning.n_rounds.is_some();
            let is_judged = plan.early_stopping && (is_open || 2 * round > LONG_RUN);
            let value = is_judged.then(|| judge.value(&average.scores(&start.scores))).flatten();
            averages.push(average);
            // Where nothing judges them, every round is kept.
            let (gain, loss) =
                value.map_or((f64::INFINITY, 1.0), |value| (value - best, 1.0 - value));
            // An unseen score is that of one run, and their average bears more rounds than one does.
            if gain >= -SLIGHT_FALL * loss {
                (best, kept) = (best.max(1.0 - loss), at);
            }
            let is_behind = rival.is_some_and(|rival| 1.0 - loss + CATCHING_UP * gain < rival);
            if gain <= SLIGHT_GAIN * loss || is_behind && round >= LONG_RUN {
                break;
            }
        }
        let terms = Vec::from_iter(pilots.into_iter().map(|(mut run, mut history)| {
            let (term, n_rules) = history.swap_remove(kept);
            run.rules.truncate(n_rules);
            Term { rules: run.rules, ..term }
        }));
        Ok(Self {
            player,
            start: &start.scores,
            scores: averages[kept].scores(&start.scores),
            averages,
            kept,
            terms,
        })
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn length(&self) -> Length {
        let last = self.averages[self.averages.len() - 1].round;
        Length {
            kept: self.averages[self.kept].round,
            piloted: self.player.inputs.plan.pilots * last,
        }
    }

    /// Adds runs of the kept length, until there are `count`. Where the user's bags are too large to
    /// leave out a fold, the pilots give only the unseen scores, and these runs take their place.
    pub fn fill(&mut self, count: usize) -> Result<()> {
        let (Player { judge, inputs, .. }, first) = (self.player, self.terms.len());
        let leaves_out = inputs.plan.leaves_out_a_fold;
        let indices = Vec::from_iter(first..count + if leaves_out { 0 } else { first });
        if indices.is_empty() {
            return Ok(());
        }
        let averages = &mut self.averages[if leaves_out { self.kept } else { 0 }..=self.kept];
        if !leaves_out {
            self.terms.iter_mut().for_each(|term| term.weight = 0.0);
            averages.iter_mut().for_each(Average::keep_only_unseen);
        }
        inputs.control.plan(indices.len() * averages[averages.len() - 1].round);
        for batch in indices.chunks(BATCH) {
            let player = Player { side_by_side: batch.len(), ..self.player };
            let played = judge.problem.workers.try_map(batch, |&index| {
                let mut run = player.begin(index, leaves_out);
                let advance =
                    |it: &Average| player.advance(&mut run, it.round, leaves_out.then_some(index));
                let snapshots = averages.iter().map(advance).collect::<Result<Vec<_>>>()?;
                Ok((run.rules, snapshots))
            })?;
            for (rules, mut snapshots) in played {
                averages
                    .iter_mut()
                    .zip(&snapshots)
                    .for_each(|(average, it)| average.add(&judge, it));
                self.terms.extend(snapshots.pop().map(|last| Term { rules, ..last.term }));
            }
        }
        self.scores = self.averages[self.kept].scores(self.start);
        Ok(())
    }

    /// The unseen scores of two more runs like these, which leave out folds of other units.
    pub fn on_other_units(&self, holdout: &Holdout, folds: &Folds) -> Result<Vec<f64>> {
        let judge = Judge {
            problem: Problem { holdout, ..self.player.judge.problem },
            folds,
            ..self.player.judge
        };
        let (player, round) =
            (Player { judge, inputs: self.player.inputs, side_by_side: 2 }, self.length().kept);
        let play = |index| player.advance(&mut player.begin(index, true), round, Some(index));
        let mut average = Average::new(round);
        judge
            .problem
            .workers
            .try_map(0..2, play)?
            .iter()
            .for_each(|snapshot| average.add(&judge, snapshot));
        Ok(average.scores(self.start).unseen)
    }

    /// The metric at each checkpoint, and before the first round if there is a start.
    pub fn history(&self) -> Vec<Checkpoint> {
        let judge = self.player.judge;
        let point = |round, scores: &Watched| {
            judge.checkpoint(round, scores, |rows| Bands::new(&rows).value(judge.objective.pure()))
        };
        let later =
            judge.problem.workers.map(&self.averages, |it| point(it.round, &it.scores(self.start)));
        (!self.start.train.is_empty())
            .then(|| point(0, self.start))
            .into_iter()
            .chain(later)
            .collect()
    }

    pub fn into_part(self) -> Part {
        let average = &self.averages[self.kept];
        let sharing = |fold| self.terms.iter().filter(|it| it.fold() == Some(fold)).count() as f64;
        let per_fold = Vec::from_iter((0..self.player.inputs.plan.folds).map(sharing));
        let share = |term: Term| Term {
            weight: term.weight / average.count,
            unseen: if let Unseen::Fold(fold, weight) = term.unseen {
                Unseen::Fold(fold, weight / per_fold[fold])
            } else {
                term.unseen
            },
            ..term
        };
        let (start_weight, noise) = (average.start_weight(), average.noise(&self.player.judge));
        Part {
            terms: self.terms.into_iter().map(share).collect(),
            start_weight,
            scores: self.scores,
            noise,
        }
    }
}

/// Starts runs, and plays them on.
#[derive(Clone, Copy)]
struct Player<'a> {
    judge: Judge<'a>,
    inputs: Inputs<'a>,
    /// How many are under way together. Threads that they leave free share the work of a round.
    side_by_side: usize,
}

impl<'a> Player<'a> {
    fn begin(&self, index: usize, leaves_out: bool) -> Run<'a> {
        let (Judge { problem, folds, validation, .. }, Inputs { plan, style, start, .. }) =
            (self.judge, self.inputs);
        let seed = 4 * index + 2 * usize::from(style.is_greedy) + usize::from(start.is_empty());
        let (rows, random) =
            problem.holdout.bag(seed, leaves_out.then_some((folds, plan.fold(index))), style.bag);
        Run::new(
            self.inputs,
            rows,
            &validation.numbers(),
            random,
            problem.workers.spare(self.side_by_side),
        )
    }

    /// `index` is that of a run that leaves out a fold.
    fn advance(&self, run: &mut Run, round: usize, index: Option<usize>) -> Result<Snapshot> {
        let workers = self.judge.problem.workers.spare(self.side_by_side);
        run.advance_to(round, workers)?;
        let (weight, centre) = run.scale();
        let score = |points: i32| ((f64::from(points) - centre) * weight) as f32;
        let eval = self
            .judge
            .eval
            .map(|rows| rows.points(&run.rules, &self.inputs.binned.features, workers));
        let unseen =
            index.map_or(Unseen::None, |index| Unseen::Fold(self.inputs.plan.fold(index), weight));
        Ok(Snapshot {
            term: Term { rules: Vec::new(), centre, weight, unseen },
            n_rules: run.rules.len(),
            start_weight: run.start_weight(),
            scores: [
                run.watched().map(score).collect(),
                eval.into_iter().flatten().map(score).collect(),
            ],
        })
    }
}
