//! Gives one booster its rows.

use crate::auto::context::Context;
use crate::auto::policy::BoosterPlan;
use crate::binning::codes::Codes;
use crate::booster::{GradientBooster, Matrix, Snapshot};
use crate::data::{ByClass, Selection};
use crate::folds::CvSplit;
use crate::random::{Random, choose};
use crate::workers::Workers;

/// What all the boosters of one learner share.
#[derive(Clone)]
pub(super) struct Bagging {
    pub plan: BoosterPlan,
    pub features: Vec<u32>,
    pub from_initial_score: bool,
}

impl Bagging {
    /// A booster on the training rows of a `split`, or on any rows if there is none. It also scores the
    /// rows of [`OtherScores`].
    pub fn booster<'a>(
        &self,
        context: &'a Context,
        split: Option<CvSplit>,
        mut random: Random,
        workers: &Workers,
    ) -> GradientBooster<'a> {
        let Context { problem, table, resampling, .. } = context;
        let training = self.draw_rows(context, split, &mut random);
        let held_out =
            held_out_positions(context, split).map(|at| context.scored_sample.rows[at].index);
        let held_out = Vec::from_iter(held_out);
        let extra = Vec::from_iter([&context.probe].into_iter().chain(&context.eval_set));

        let selections =
            Vec::from_iter(training.iter().chain([&held_out]).map(|it| Selection::new(it)));
        let order = resampling.batches.order(&training, &mut random);
        let columns = workers.map(0..table.features().len(), |feature| {
            if self.features.binary_search(&(feature as u32)).is_err() {
                return Codes::Narrow(Vec::new());
            }
            let own = table.training_codes(feature, &selections, &resampling.batches, &order);
            let own = own.into_iter().zip(selections.iter().map(|it| it.rows.len()));
            let extra = extra.iter().map(|it| (it.columns[feature].clone(), it.rows.len()));
            Codes::concat(&Vec::from_iter(own.chain(extra)), table.features()[feature].shares.len())
        });

        let rows = || training.iter().flatten().map(|&row| row as usize);
        let initial = context.initial.as_ref().filter(|_| self.from_initial_score);
        let matrix = Matrix {
            columns,
            n_negatives: training[0].len(),
            n_positives: training[1].len(),
            n_scored_only: held_out.len() + extra.iter().map(|it| it.rows.len()).sum::<usize>(),
            weights: problem
                .population
                .weights
                .each()
                .map(|all| rows().map(|row| all[row]).collect()),
            initial_scores: initial.map(|it| rows().map(|row| it.training[row]).collect()),
        };
        GradientBooster::new(
            self.plan.params,
            context.constraints(),
            table.features(),
            &self.features,
            matrix,
            random,
        )
    }

    fn draw_rows(&self, context: &Context, split: Option<CvSplit>, random: &mut Random) -> ByClass {
        [0, 1].map(|class| {
            let all = &context.problem.population.rows[class];
            let mut allowed = all.clone();
            allowed.retain(|&row| split.is_none_or(|split| split.trains_on(row)));
            // A class whose only group is held out must be trained on all the same.
            choose(
                if allowed.is_empty() { all } else { &allowed },
                self.plan.rows_per_class[class],
                random,
            )
        })
    }
}

/// What a booster gives the rows that it only scores. They are in this order in its matrix.
pub(super) struct OtherScores<'a> {
    /// The rows of the scored sample that its split holds out.
    pub held_out: &'a [f64],
    pub probe: &'a [f64],
    pub eval_set: &'a [f64],
}

impl<'a> OtherScores<'a> {
    pub fn new(context: &Context, snapshot: &'a Snapshot) -> Self {
        let n_eval = context.eval_set.as_ref().map_or(0, |set| set.rows.len());
        let (rest, eval_set) = snapshot.predictions.split_at(snapshot.predictions.len() - n_eval);
        let (held_out, probe) = rest.split_at(rest.len() - context.probe.rows.len());
        Self { held_out, probe, eval_set }
    }
}

/// Positions in the scored sample.
pub(super) fn held_out_positions(
    context: &Context,
    split: Option<CvSplit>,
) -> impl Iterator<Item = usize> {
    let rows = &context.scored_sample.rows;
    (0..rows.len()).filter(move |&at| split.is_some_and(|split| split.holds_out(rows[at].index)))
}
