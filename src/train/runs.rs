//! The runs of one style: how long they should be, and their average.

use super::average::Average;
use super::prepared::Prepared;
use super::team::Team;
use crate::defaults::stopping::{CATCHING_UP, LONG_RUN, SLIGHT};
use crate::error::Result;
use crate::model::Checkpoint;
use crate::params::{Length, Style};
use crate::refit::calibrate::Bands;
use crate::refit::{Judge, Watched};

/// Runs whose results are held at one time, before they join the average.
const BATCH: usize = 24;

pub(super) struct Runs {
    pub style: Style,
    pub length: Length,
    /// At the length that is kept.
    pub average: Average,
    pub scores: Watched,
    /// The metric at each checkpoint, and before the first round if there is a start.
    pub history: Vec<Checkpoint>,
}

impl Runs {
    /// Plays a few runs together, each without a fold, for as long as their unseen scores gain. They
    /// also stop once they could not catch up with the objective of a `rival`.
    pub fn pilot(prepared: &Prepared, style: Style, rival: Option<f64>) -> Result<Self> {
        let Prepared { judge, plan, start, .. } = prepared;
        let history = Vec::from_iter(start.exists().then(|| point(judge, 0, &start.scores)));
        let ((length, average, scores), mut best) = (Default::default(), f64::NEG_INFINITY);
        let mut runs = Self { style, length, average, scores, history };
        let mut team = Team::new(prepared, style, 0..plan.pilots, Some(&judge.folds));
        for round in style.checkpoints() {
            let average = Average::default().with(judge, team.advance_to(round)?);
            let scores = average.scores(judge, &start.scores);
            runs.history.push(point(judge, round, &scores));
            runs.length.piloted = plan.pilots * round;
            // Where nothing judges them, every round is kept.
            let is_ripe = style.from_start || round >= style.least_rounds;
            let value = if plan.early_stopping && is_ripe { judge.value(&scores) } else { None };
            let (gain, loss) = value.map_or((f64::INFINITY, 1.0), |it| (it - best, 1.0 - it));
            // An unseen score is that of one run, and their average bears more rounds than one does.
            if gain >= -SLIGHT * loss {
                (runs.length.kept, runs.average, runs.scores) = (round, average, scores);
                best = best.max(1.0 - loss);
            }
            let is_behind = rival.is_some_and(|rival| 1.0 - loss + CATCHING_UP * gain < rival);
            if gain <= SLIGHT * loss || is_behind && round >= LONG_RUN {
                break;
            }
        }
        runs.style.rounds = runs.length.kept;
        Ok(runs)
    }

    /// Adds runs of the kept length, until there are `count`. Where the user's bags are too large to
    /// leave out a fold, the pilots give only the unseen scores, and these runs take their place.
    pub fn fill(&mut self, prepared: &Prepared, mut count: usize) -> Result<()> {
        let (Prepared { judge, plan, start, .. }, kept) = (prepared, self.length.kept);
        let (folds, mut on_the_way) = (plan.leaves_out_a_fold.then_some(&judge.folds), Vec::new());
        if folds.is_none() && count > 0 {
            self.average.keep_only_unseen();
            count += plan.pilots;
            on_the_way.extend(self.history.iter_mut().filter(|it| (1..kept).contains(&it.round)));
        }
        for first in (plan.pilots..count).step_by(BATCH) {
            let mut team = Team::new(prepared, self.style, first..count.min(first + BATCH), folds);
            for old in on_the_way.drain(..) {
                let average = Average::default().with(judge, team.advance_to(old.round)?);
                let new = point(judge, old.round, &average.scores(judge, &start.scores));
                *old = Checkpoint { out_of_bag: old.out_of_bag, ..new };
            }
            self.average = std::mem::take(&mut self.average).with(judge, team.advance_to(kept)?);
        }
        self.scores = self.average.scores(judge, &start.scores);
        Ok(())
    }
}

fn point(judge: &Judge, round: usize, scores: &Watched) -> Checkpoint {
    judge.point(round, scores, |rows| Bands::new(&rows).value(judge.objective.pure()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::Example;
    use crate::train::Given;

    /// The rounds that greedy pilots keep, and their unseen AUC.
    fn piloted(example: &Example, rival: Option<f64>) -> (usize, f64) {
        example.pose(|problem| {
            let prepared = Prepared::new(problem, &Given::default()).unwrap();
            let runs = Runs::pilot(&prepared, prepared.plan.greedy, rival).unwrap();
            (runs.length.kept, prepared.judge.value(&runs.scores).unwrap())
        })
    }

    #[test]
    fn pilots_go_on_while_unseen_rows_gain_and_they_can_catch_up() {
        let clean = Example::new(3_000, 4, |x| 60.0 * (x[0] * x[1] + x[2] * x[3]));
        let ((long, high), (short, low)) =
            (piloted(&clean, None), piloted(&Example::new(3_000, 4, |_| 0.0), None));
        assert!(long >= 4 * short && high > 0.95 && low < 0.55, "{long} {high} {short} {low}");
        assert!(piloted(&clean, Some(2.0)).0 < long);
    }
}
