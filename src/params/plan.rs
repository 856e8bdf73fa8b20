//! The parameters of the runs, with those left unset worked out from the data.

use super::Search;
use super::config::Config;
use crate::binning::codes::Binned;
use crate::data::{Dataset, Population};
use crate::defaults::folds::{FOLDS, JUDGED};
use crate::defaults::{guide, is_on, rows, runs, scores, stopping, tree};
use crate::metric::Objective;

/// How a run grows its trees. A timid run and a greedy one differ only in this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    /// The rounds of a run, or with early stopping the most it may have.
    pub rounds: usize,
    /// It is not judged before this round.
    pub least_rounds: usize,
    /// Whether it begins at the fit's start, or at nothing.
    pub from_start: bool,
    /// Whether each tree's rows are from one fold. Its steps are still sized on all of them.
    pub in_stretches: bool,
    /// The rows of each class in a run.
    pub bag: [usize; 2],
    /// The steps of one tree, and the rows and features that it looks at.
    pub steps: usize,
    pub rows: usize,
    pub features: usize,
    /// How many more features it draws from those that the run has cut.
    pub redrawn: usize,
    /// The most cells in a number's histogram.
    pub cells: u32,
    /// The share of its Newton step that a step takes, and the ridge on that.
    pub rate: f32,
    pub ridge: f32,
    pub is_greedy: bool,
}

impl Style {
    /// The rounds after which runs are judged. Each is about twice the one before.
    pub fn checkpoints(&self) -> Vec<usize> {
        let halve = |round: &usize| Some(round / 2).filter(|&half| half >= runs::SET_UP_ROUNDS);
        let mut rounds = Vec::from_iter(std::iter::successors(Some(self.rounds.max(1)), halve));
        rounds.reverse();
        rounds
    }
}

/// The rounds that are kept of each run of a style, and those that its pilots have played in all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Length {
    pub kept: usize,
    pub piloted: usize,
}

pub(crate) struct Plan {
    pub objective: Objective,
    /// The independent rows that a run's rarer class is worth.
    pub evidence: f64,
    pub timid: Style,
    pub greedy: Style,
    /// Whether slopes choose each step's feature and size. If not, the interval search does.
    pub follows_slopes: bool,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    pub early_stopping: bool,
    /// The runs of each style that go first, to find how many rounds help.
    pub pilots: usize,
    /// False if the user's bags are too large for that.
    pub leaves_out_a_fold: bool,
    /// The most rows of a class that the runs watch, and that place the probabilities and the cut-off.
    pub validated: usize,
    pub calibrated: usize,
    n_estimators: Option<usize>,
    /// The rounds that all the runs together may spend, unless their number is set.
    budget: f64,
    /// Whether each fold must be left out by some run: to place a cut-off that few rows lie beyond, or
    /// because the folds differ.
    pub needs_every_fold: bool,
}

impl Plan {
    /// `redundancy` is the rows that are worth one independent row.
    pub fn new(
        config: &Config,
        data: &Dataset,
        population: &Population,
        redundancy: f64,
        binned: &Binned,
        has_start: bool,
    ) -> Self {
        let (tuning, effort) = (&config.tuning, config.tuning.effort.unwrap_or(1.0));
        let has_eval_set = data.eval_set.is_some();
        let early_stopping =
            tuning.early_stopping.unwrap_or(tuning.n_rounds.is_none() || has_eval_set);
        let objective = objective(config, population);
        let follows_slopes =
            objective.is_smooth() && !tuning.rescale && tuning.search == Search::Greedy;
        let max_depth = tuning.max_depth.unwrap_or(tree::MAX_DEPTH);
        let margin = tuning.margin.unwrap_or(scores::MARGIN);

        // As few pairs of pilots as leave out enough rows to judge them by.
        let judged_by_a_pair = 2.0 * population.rarer() as f64 / redundancy / FOLDS as f64;
        let needed = FOLDS.min(2 * (effort.sqrt() * JUDGED / judged_by_a_pair).ceil() as usize);
        let cut = config.target.share_beyond();
        let beyond_cut = cut.map(|share| share * (config.n_rows * needed / FOLDS) as f64);
        let has_rare_cut = beyond_cut.is_some_and(|rows| rows < JUDGED) && !has_eval_set;
        let is_alone = tuning.n_estimators == Some(1) && !early_stopping;
        let share = tuning.max_samples.or(is_alone.then_some(1.0));
        let leaves_out_a_fold = share.is_none_or(|share| share <= 1.0 - 1.0 / FOLDS as f64);
        let n_styles = if early_stopping { 2 + usize::from(has_start) } else { 1 };
        let allowed = tuning.n_estimators.filter(|_| leaves_out_a_fold).map(|runs| runs / n_styles);
        let pilots = allowed.unwrap_or(needed).clamp(1, needed);

        // Effort goes to longer runs of smaller steps on more rows, and the rest of it to more runs.
        let (varying, longer) = (binned.varying(), effort.sqrt());
        let width = varying.len() as f64;
        let style = |of: &runs::Style, is_greedy: bool| {
            let ample = (rows::SOME + population.rarer()) as f64 * runs::MOST_IMBALANCE;
            let rows = |count: usize| {
                share.map_or(longer * of.bag.min(ample), |share| share * count as f64)
            };
            // With fewer than two, no tree could find an interaction.
            let drawn = (of.features * width.sqrt()).min(of.feature_share * width).ceil().max(2.0);
            let features =
                tuning.max_features.map_or(drawn, |share| (share * width).round()).max(1.0);
            let redraws = is_greedy && tuning.max_features.is_none() && is_on("redrawing");
            let most = longer * longer.sqrt() * of.rounds / needed as f64;
            let rounds = tuning.n_rounds.unwrap_or(most as usize);
            Style {
                rounds,
                // A short timid run is all noise, and a lucky peak there would stop it too soon.
                least_rounds: usize::from(!is_greedy && tuning.n_rounds.is_none())
                    * stopping::LONG_RUN
                    / 2,
                from_start: has_start && !is_greedy,
                in_stretches: !is_greedy
                    && tuning.subsample.is_none()
                    && follows_slopes
                    && is_on("stretches"),
                bag: population.counts().map(|count| (rows(count).round() as usize).max(1)),
                // A short run needs many trees more than it needs large ones.
                steps: of.steps.min((1 << max_depth) - 1).min(rounds.isqrt().max(1)),
                rows: (longer.sqrt() * of.rows) as usize,
                features: features as usize,
                redrawn: usize::from(redraws)
                    * (runs::REDRAWN * features * (1.0 - features / width)) as usize,
                cells: of.cells,
                rate: of.rate / longer.sqrt() as f32,
                ridge: of.ridge,
                is_greedy,
            }
        };
        let (timid, greedy) = (style(&runs::TIMID, false), style(&runs::GREEDY, true));
        let rarer = population.rarer_class();
        let weights = population.rows[rarer].iter().map(|&row| population.weights.of(row));
        let effective = population.total[rarer].powi(2) / weights.map(|it| it * it).sum::<f64>();
        let terms = varying
            .iter()
            .map(|&at| &binned.features[at as usize])
            .map(|it| 1 + it.shares.len() - it.binning.n_ordered() as usize);
        Self {
            objective,
            evidence: effective.min(greedy.bag[rarer] as f64) / redundancy,
            timid,
            greedy,
            follows_slopes,
            margin,
            // A step of fixed size must be able to carry a tie past the margin.
            max_shift: tuning.max_shift.unwrap_or(if follows_slopes {
                scores::MAX_SHIFT
            } else {
                2.0 * margin.max(scores::MARGIN)
            }),
            max_depth,
            early_stopping,
            pilots,
            leaves_out_a_fold,
            validated: (rows::ENOUGH[0] as usize * terms.sum::<usize>())
                .clamp(rows::VALIDATED.0, rows::VALIDATED.1),
            calibrated: cut
                .map_or(0, |share| (FOLDS as f64 * JUDGED / share) as usize)
                .max(rows::AMPLE),
            n_estimators: tuning.n_estimators,
            budget: effort * runs::BUDGET,
            needs_every_fold: has_rare_cut || data.time.is_some(),
        }
    }

    /// Takes rounds from the budget.
    pub fn spend(&mut self, rounds: usize) {
        self.budget -= (rounds as f64).min(self.budget / 2.0);
    }

    /// The runs of each style, by its weight in the model. One that can get no run gives its weight to the best.
    pub fn n_runs(&self, weights: &mut [f64], lengths: &[Length]) -> Vec<usize> {
        let total = weights.iter().sum::<f64>();
        let Some(mut left) = self.n_estimators.filter(|_| total > 0.0) else {
            let left = self.budget - lengths.iter().map(|it| it.piloted as f64).sum::<f64>();
            let count = |(&weight, length): (&f64, &Length)| {
                // A run costs something, however short it is.
                let pairs = left * weight / (2 * (length.kept + runs::SET_UP_ROUNDS)) as f64;
                let count = self.pilots + 2 * pairs.round() as usize;
                // Short runs are cheap enough to leave out every fold, so that every row is unseen by one.
                let is_short = (length.kept * FOLDS) as f64 <= self.budget;
                let least = usize::from(is_short || self.needs_every_fold) * FOLDS;
                usize::from(weight > 0.0) * count.max(least)
            };
            return weights.iter().zip(lengths).map(count).collect();
        };
        let mut order = Vec::from_iter(0..weights.len());
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let least = if self.leaves_out_a_fold { self.pilots } else { 1 };
        let (mut counts, wanted) = (vec![0; weights.len()], left as f64);
        for &at in order[1..].iter().rev() {
            let count = ((wanted * weights[at] / total) as usize).max(least);
            counts[at] = if weights[at] > 0.0 && count + least <= left { count } else { 0 };
            left -= counts[at];
            if counts[at] == 0 {
                weights[order[0]] += std::mem::take(&mut weights[at]);
            }
        }
        counts[order[0]] = left;
        counts
    }

    /// The fold that a run leaves out. The first runs are judged on the latest rows.
    pub fn fold(&self, run: usize) -> usize {
        FOLDS - 1 - run % FOLDS
    }

    /// Whether a pilot leaves it out.
    pub fn is_piloted(&self, fold: usize) -> bool {
        fold >= FOLDS - self.pilots
    }
}

fn objective(Config { tuning, target, .. }: &Config, population: &Population) -> Objective {
    let prior = population.prior();
    let focus = target.focus(prior).filter(|_| tuning.auc_weight.is_none());
    Objective {
        target: *target,
        auc_weight: tuning.auc_weight.or(target.guide().map(|it| it.weight)).unwrap_or(1.0),
        tilt: focus.map_or(0.0, |rate| (guide::TILT / rate).min(guide::MOST_TILT)),
        prior,
    }
}
