//! Everything that the user has left unset, worked out from the size of the table and from `effort`.

use super::resampling::Resampling;
use crate::additive;
use crate::booster::{BoosterParams, EarlyStopping, SampleSize};
use crate::data::Population;
use crate::defaults::folds::{FOLDS, FORWARD_SPLITS, VALIDATED_EVENTS};
use crate::defaults::trees::{self, TreeStyle};
use crate::defaults::{effort, guide, is_on, rows, scores, stopping};
use crate::encode::FeatureTable;
use crate::metric::Objective;
use crate::params::{Config, Search, Tuning};
use crate::problem::Problem;
use crate::tree::{MarginLoss, SplitMethod, TreeParams};

pub(super) struct FitPolicy {
    pub loss: MarginLoss,
    pub early_stopping: bool,
    /// Whether the validation splits train on earlier rows and score later ones.
    pub validates_in_time: bool,
    pub n_validation_splits: usize,
    /// Whether each final booster leaves out a fold. False if `max_samples` leaves no room for that.
    pub leaves_out_a_fold: bool,
    /// The most rows of a class in the fit's scored sample, and in its regression sample.
    pub scored_per_class: usize,
    pub regressed_per_class: usize,
    /// The folds whose rows it takes to place the cut-off.
    folds_for_cut_off: usize,
    /// The rounds that all the boosters together may spend, unless their number is set.
    budget: f64,
    /// The share of each class that a booster trains on, if the user has settled that.
    max_samples: Option<f64>,
    tuning: Tuning,
    effort: f64,
}

/// How the boosters of one learner are trained.
#[derive(Clone, Copy)]
pub(super) struct BoosterPlan {
    pub params: BoosterParams,
    pub stopping: EarlyStopping,
    /// The most rows of each class that a booster draws.
    pub rows_per_class: [usize; 2],
}

impl FitPolicy {
    pub fn new(problem: Problem, table: &FeatureTable, resampling: &Resampling) -> Self {
        let Problem { config, data, population, sampler, .. } = problem;
        let tuning = config.tuning;
        let effort = tuning.effort.unwrap_or(1.0);
        let has_eval_set = data.eval_set.is_some();
        let early_stopping =
            tuning.early_stopping.unwrap_or(tuning.n_rounds.is_none() || has_eval_set);
        let validates_in_time = resampling.time.is_some() && early_stopping && !has_eval_set;

        // A lone booster of fixed length has no use for rows that it has not seen.
        let is_alone = tuning.n_estimators == Some(1) && !early_stopping;
        let max_samples = tuning.max_samples.or(is_alone.then_some(1.0));
        let leaves_out_a_fold = max_samples.is_none_or(|share| share <= 1.0 - 1.0 / FOLDS as f64);

        let events = population.rarer() as f64 / sampler.redundancy();
        let n_folds = resampling.folds.count();
        // A large table has more and smaller folds, and one of those is enough.
        let mut n_splits = if n_folds > FOLDS { 1 } else { splits_to_validate_on(events, effort) };
        if validates_in_time {
            n_splits = n_splits.min(FORWARD_SPLITS);
        }
        if leaves_out_a_fold {
            // The validation boosters are the first of the final ones, so they cannot be more.
            n_splits = n_splits.min(tuning.n_estimators.unwrap_or(FOLDS));
        }

        // A cut-off that few rows lie beyond takes more rows to place.
        let rows_for_cut_off = config.target.share_beyond().map_or(0.0, |it| VALIDATED_EVENTS / it);
        let folds_for_cut_off = n_folds as f64 * rows_for_cut_off / population.n_rows() as f64;
        let folds_for_cut_off =
            if has_eval_set { 0 } else { FOLDS.min(folds_for_cut_off.ceil() as usize) };

        // Only one fold of the scored sample may get scores, so more folds take a larger one.
        let regressed_per_class = rows_for_additive_model(table);
        let scored_per_class = (rows::AMPLE * n_folds / FOLDS)
            .max(regressed_per_class)
            .max((n_folds as f64 * rows_for_cut_off) as usize);
        Self {
            loss: margin_loss(config, population),
            early_stopping,
            validates_in_time,
            n_validation_splits: n_splits,
            leaves_out_a_fold,
            scored_per_class,
            regressed_per_class,
            folds_for_cut_off,
            budget: effort * trees::BUDGET,
            max_samples,
            tuning,
            effort,
        }
    }

    /// That of the boosters in one `style`, which may split on `n_features` features.
    pub fn plan(&self, problem: Problem, style: &TreeStyle, n_features: usize) -> BoosterPlan {
        let (tuning, population) = (&self.tuning, problem.population);
        // A large table allows more rounds and larger trees, and its samples grow sooner. Validation decides how many of
        // those rounds are made.
        let size = (population.rarer() as f64 / trees::LARGE_CLASS).max(1.0);
        let size = libm::pow(size, style.growth);
        // More effort goes to smaller steps on larger samples, for more rounds. The rest of it buys
        // more boosters.
        let finer = libm::pow(self.effort, effort::FINER);
        let stopping = self.early_stopping(style, size, finer);

        let rows_per_class = self.rows_per_class(population, style);
        let rarer_rows =
            effective_rows(population).min(rows_per_class[population.rarer_class()] as f64);
        let by_gradient = SampleSize::Rows {
            rows: (finer * style.sampled_rows) as usize,
            grows_after: style.grows_after.map(|rounds| (rounds * finer / size) as usize),
        };
        let (features_per_tree, reused_features) = self.features_per_tree(style, n_features);
        let params = BoosterParams {
            loss: self.loss,
            tree: self.tree_params(style, size, stopping.max_rounds),
            learning_rate: style.learning_rate / finer as f32,
            sample_size: tuning.subsample.map_or(by_gradient, SampleSize::Share),
            features_per_tree,
            reused_features,
            effective_rows: rarer_rows / problem.sampler.redundancy(),
        };
        BoosterPlan { params, stopping, rows_per_class }
    }

    fn early_stopping(&self, style: &TreeStyle, size: f64, finer: f64) -> EarlyStopping {
        let in_all = style.rounds * size * libm::pow(self.effort, effort::LONGER);
        let by_default = in_all as usize / self.n_validation_splits.max(2);
        // Smaller steps take more rounds to get as far, and each doubling of them gains less.
        let slower = finer.max(1.0);
        let later = |rounds: usize| (rounds as f64 * slower) as usize;
        // Where many rounds are allowed the first few gain unevenly, and waiting for more costs little.
        let min_rounds = later(style.min_rounds).max(by_default / stopping::FIRST_JUDGED);
        EarlyStopping {
            max_rounds: self.tuning.n_rounds.unwrap_or(by_default),
            first_checkpoint: later(stopping::FIRST_CHECKPOINT),
            min_rounds: if self.tuning.n_rounds.is_some() { 0 } else { min_rounds },
            tolerance: stopping::TOLERANCE / (slower * slower),
            to_beat: None,
            patience: later(stopping::PATIENCE).max(by_default / stopping::FIRST_GIVEN_UP),
        }
    }

    fn tree_params(&self, style: &TreeStyle, size: f64, max_rounds: usize) -> TreeParams {
        let splits = (style.splits as f64 * size.min(trees::LARGEST_TREE)) as usize;
        let max_depth = self.tuning.max_depth.unwrap_or(trees::MAX_DEPTH);
        TreeParams {
            // A short fit needs many trees more than it needs large ones.
            max_splits: splits.min((1 << max_depth) - 1).min(max_rounds.isqrt()),
            max_depth,
            histogram_bins: style.histogram_bins,
            ridge: style.ridge,
            method: split_method(&self.loss, &self.tuning),
        }
    }

    /// Those that are drawn at random, and those that are drawn from the earlier trees'.
    fn features_per_tree(&self, style: &TreeStyle, n_features: usize) -> (usize, usize) {
        let width = n_features as f64;
        if let Some(share) = self.tuning.max_features {
            return ((share * width).round().max(1.0) as usize, 0);
        }
        // With fewer than two, no tree could find an interaction.
        let drawn =
            (style.features * width.sqrt()).min(style.feature_share * width).ceil().max(2.0);
        let reused = style.reused_features * drawn * (1.0 - drawn / width);
        (drawn as usize, if is_on("reused features") { reused as usize } else { 0 })
    }

    fn rows_per_class(&self, population: &Population, style: &TreeStyle) -> [usize; 2] {
        let ample = (rows::SOME + population.rarer()) as f64 * trees::MAX_IMBALANCE;
        let by_default = self.effort.sqrt() * style.rows_per_class.min(ample);
        population.counts().map(|count| {
            let rows = self.max_samples.map_or(by_default, |share| share * count as f64);
            (rows.round() as usize).max(1)
        })
    }

    /// Takes from the budget the rounds of boosters that were thrown away.
    pub fn spend(&mut self, rounds: usize) {
        self.budget -= (rounds as f64).min(self.budget / 2.0);
    }

    /// The boosters that a learner of this `weight` gets, if each has so many `rounds`. Validation has
    /// already `spent` some of the budget.
    pub fn n_boosters(&self, weight: f64, rounds: usize, spent: usize) -> usize {
        // A booster costs something, however short it is. They come in pairs, to keep two threads busy.
        let cost = rounds + stopping::FIRST_CHECKPOINT;
        let pairs = (self.budget - spent as f64).max(0.0) * weight / (2 * cost) as f64;
        let affordable = self.n_validation_splits + 2 * pairs.round() as usize;
        // Short ones are cheap enough to give every row an out-of-fold score.
        let is_short = (rounds * FOLDS) as f64 <= self.budget;
        affordable.max(if is_short { FOLDS } else { self.folds_for_cut_off })
    }
}

/// As few as hold out enough of the rarer class, which has `events` independent rows.
fn splits_to_validate_on(events: f64, effort: f64) -> usize {
    let needed = effort.sqrt() * VALIDATED_EVENTS / (events / FOLDS as f64);
    // They come in pairs, to keep two threads busy.
    FOLDS.min((needed.ceil() as usize).next_multiple_of(2))
}

/// Enough of each class for every coefficient, within bounds.
fn rows_for_additive_model(table: &FeatureTable) -> usize {
    let coefficients = table.binned.varying().into_iter().map(|feature| {
        let feature = &table.features()[feature as usize];
        1 + feature.shares.len() - feature.binning.n_ordered() as usize
    });
    let wanted = rows::ENOUGH[0] as usize * coefficients.sum::<usize>();
    wanted.clamp(rows::REGRESSED, additive::MAX_ROWS / 2)
}

/// The equal rows that the rarer class's weights are worth (Kish).
fn effective_rows(population: &Population) -> f64 {
    let rarer = population.rarer_class();
    let weights = population.rows[rarer].iter().map(|&row| population.weights.of(row));
    population.total[rarer].powi(2) / weights.map(|weight| weight * weight).sum::<f64>()
}

fn margin_loss(config: &Config, population: &Population) -> MarginLoss {
    let Config { tuning, target, .. } = config;
    let prior = population.prior();
    let focus = target.focus(prior).filter(|_| tuning.auc_weight.is_none());
    let objective = Objective {
        target: *target,
        auc_weight: tuning.auc_weight.or(target.guide().map(|guide| guide.weight)).unwrap_or(1.0),
        tilt: focus.map_or(0.0, |rate| (guide::TILT / rate).min(guide::MOST_TILT)),
        prior,
    };
    let margin = tuning.margin.unwrap_or(scores::MARGIN);
    let mut loss =
        MarginLoss { objective, margin, max_shift: scores::MAX_SHIFT, rescale: tuning.rescale };
    if split_method(&loss, tuning) != SplitMethod::Gradient {
        // A step of fixed size must be able to carry a tie past the margin.
        loss.max_shift = 2.0 * margin.max(scores::MARGIN);
    }
    MarginLoss { max_shift: tuning.max_shift.unwrap_or(loss.max_shift), ..loss }
}

/// Gradients can choose the splits only for an objective that is mostly AUC.
fn split_method(loss: &MarginLoss, tuning: &Tuning) -> SplitMethod {
    if loss.objective.is_smooth() && !loss.rescale && tuning.search == Search::Greedy {
        SplitMethod::Gradient
    } else {
        SplitMethod::Exact(tuning.search)
    }
}
