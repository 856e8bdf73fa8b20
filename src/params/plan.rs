//! The parameters of the runs, with those left unset worked out from the data.

use super::config::Config;
use crate::binning::codes::Binned;
use crate::data::Population;
use crate::defaults::{effects, folds, guide, runs, scores, stopping, tree};
use crate::metric::Objective;

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    std::env::var(format!("T_{name}")).map_or(default, |it| it.parse().unwrap())
}

/// How a run grows its trees. A timid run and a greedy one differ only in this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    /// The rounds of a run, or with early stopping the most it may have.
    pub rounds: usize,
    /// Tells its runs' seeds from those of another style.
    pub stream: usize,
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
}

/// The rounds that are kept of each run of a style, and those that its pilots have played in all.
#[derive(Clone, Copy)]
pub(crate) struct Length {
    pub kept: usize,
    pub piloted: usize,
}

pub(crate) struct Plan {
    pub objective: Objective,
    pub n_rows: usize,
    /// The independent rows that a run's rarer class is worth.
    pub evidence: f64,
    pub timid: Style,
    pub greedy: Style,
    /// Whether slopes choose each step's feature and size. If not, the interval search does.
    pub follows_slopes: bool,
    pub places_cuts: bool,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    pub early_stopping: bool,
    pub folds: usize,
    /// The runs of each style that go first, to find how many rounds help.
    pub pilots: usize,
    /// False if the user's bags are too large for that.
    pub leaves_out_a_fold: bool,
    /// The most validation rows of a class.
    pub validated: usize,
    n_estimators: Option<usize>,
    /// The rounds that all the runs together may spend, unless their number is set.
    budget: f64,
}

impl Plan {
    /// `redundancy` is the rows that are worth one independent row.
    pub fn new(
        Config { tuning, target, n_rows, .. }: &Config,
        population: &Population,
        redundancy: f64,
        binned: &Binned,
        has_eval_set: bool,
        has_start: bool,
    ) -> Self {
        let (counts, prior, effort) =
            (population.counts(), population.prior(), tuning.effort.unwrap_or(1.0));
        let early_stopping =
            tuning.early_stopping.unwrap_or(tuning.n_rounds.is_none() || has_eval_set);
        let focus = target.focus(prior).filter(|_| tuning.auc_weight.is_none());
        let objective = Objective {
            target: *target,
            auc_weight: tuning.auc_weight.or(target.guide().map(|it| it.weight)).unwrap_or(1.0),
            tilt: focus.map_or(0.0, |rate| {
                (tune("tilt", guide::TILT) / rate).min(tune("mosttilt", guide::MOST_TILT))
            }),
            prior,
        };
        let follows_slopes =
            objective.is_smooth() && !tuning.rescale && tuning.search == super::Search::Greedy;
        let max_depth = tuning.max_depth.unwrap_or(tune("depth", tree::MAX_DEPTH as f64) as usize);

        let folds = tune("folds", folds::COUNT as f64) as usize;
        let is_alone = tuning.n_estimators == Some(1) && !early_stopping;
        let share = tuning.max_samples.or(is_alone.then_some(1.0));
        let leaves_out_a_fold = share.is_none_or(|share| share <= 1.0 - 1.0 / folds as f64);
        let n_styles = if early_stopping { 2 + usize::from(has_start) } else { 1 };
        let needed =
            (tune("judging", 1000.0) * folds as f64 * redundancy / population.rarer() as f64 / 2.0)
                .ceil() as usize
                * 2;
        let needed = needed.min(folds);
        let pilots = tuning
            .n_estimators
            .filter(|_| leaves_out_a_fold)
            .map_or(needed, |runs| (runs / n_styles).clamp(1, needed));
        let varying = binned.varying();
        let (width, root) = (varying.len() as f64, effort.sqrt());
        let style = |p: &str, of: &runs::Style| {
            let t = |name: &str, it: f64| tune(&format!("{p}{name}"), it);
            let cap = (root * t("bag", of.bag)).min(
                tune("ratio", runs::MOST_IMBALANCE) * population.rarer() as f64
                    + tune("minbag", runs::LEAST_BAG),
            );
            let bag = counts.map(|count| {
                share.map_or(cap, |share| (share * count as f64).round().max(1.0)) as usize
            });
            let drawn = (t("feat", of.features) * width.sqrt())
                .min(t("featshare", of.feature_share) * width)
                .ceil();
            let features =
                tuning.max_features.map_or(drawn, |share| (share * width).round()).max(1.0)
                    as usize;
            Style {
                rounds: tuning
                    .n_rounds
                    .unwrap_or((root * t("rounds", of.rounds) / needed as f64) as usize),
                stream: usize::from(p == "g"),
                bag,
                steps: (t("steps", of.steps) as usize).min((1 << max_depth) - 1),
                rows: (root.sqrt() * t("rows", of.rows)) as usize,
                features,
                redrawn: if tuning.max_features.is_none() {
                    (t("redrawn", of.redrawn)
                        * features as f64
                        * (1.0 - features as f64 / width.max(1.0))) as usize
                } else {
                    0
                },
                cells: t("cells", of.cells) as u32,
                rate: (t("rate", of.rate) / root.sqrt()) as f32,
                ridge: t("ridge", of.ridge) as f32,
            }
        };
        let rarer = population.rarer_class();
        let weights = population.rows[rarer].iter().map(|&row| population.weights.of(row));
        let effective = population.total[rarer].powi(2) / weights.map(|it| it * it).sum::<f64>();
        let (timid, greedy) = (style("t", &runs::TIMID), style("g", &runs::GREEDY));
        let terms = varying
            .iter()
            .map(|&at| &binned.features[at as usize])
            .map(|it| 1 + it.shares.len() - it.binning.n_ordered() as usize);
        let margin = tuning.margin.unwrap_or(tune("margin", scores::MARGIN));
        Self {
            objective,
            n_rows: *n_rows,
            evidence: effective.min(greedy.bag[rarer] as f64) / redundancy,
            timid,
            greedy,
            follows_slopes,
            places_cuts: crate::defaults::is_on("interval search"),
            margin,
            max_shift: tuning.max_shift.unwrap_or(if follows_slopes {
                scores::MAX_SHIFT
            } else {
                scores::FIXED_SHIFT.max(2.0 * margin)
            }),
            max_depth,
            early_stopping,
            folds,
            pilots,
            leaves_out_a_fold,
            validated: (effects::ROWS_PER_TERM * terms.sum::<usize>())
                .clamp(tune("val", effects::ROWS.0 as f64) as usize, effects::ROWS.1),
            n_estimators: tuning.n_estimators,
            budget: effort * tune("budget", runs::BUDGET),
        }
    }

    /// The runs of each style, by its weight in the model. One that can get no run gives its weight to the best.
    pub fn n_runs(&self, weights: &mut [f64], lengths: &[Length]) -> Vec<usize> {
        let mut order = Vec::from_iter(0..weights.len());
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let (least, total) =
            (if self.leaves_out_a_fold { self.pilots } else { 1 }, weights.iter().sum::<f64>());
        let Some(mut left) = self.n_estimators.filter(|_| total > 0.0) else {
            let left =
                (self.budget - lengths.iter().map(|it| it.piloted as f64).sum::<f64>()).max(0.0);
            let most = (self.budget / tune("most", runs::LEAST_ROUNDS)) as usize / 2;
            let pairs = |at: usize| {
                ((left * weights[at] / (2 * lengths[at].kept) as f64).round() as usize)
                    .min(most)
            };
            return (0..weights.len())
                .map(|at| usize::from(weights[at] > 0.0) * (self.pilots + 2 * pairs(at)))
                .collect();
        };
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

    /// Takes rounds from the budget.
    pub fn spend(&mut self, rounds: usize) {
        self.budget -= (rounds as f64).min(self.budget / 2.0);
    }

    /// The fold that a run leaves out. The first runs are judged on the latest rows.
    pub fn fold(&self, run: usize) -> usize {
        self.folds - 1 - run % self.folds
    }

    /// The rounds after which the runs are judged. Each is about twice the one before.
    pub fn checkpoints(&self, style: Style) -> Vec<usize> {
        let first = if self.early_stopping {
            tune("first", stopping::FIRST_TREES as f64) as usize * style.steps
        } else {
            style.steps
        };
        let growth = tune("growth", 2.0);
        let earlier = |round: &usize| {
            Some((*round as f64 / growth) as usize)
                .filter(|&it| it >= first.max(stopping::FIRST_TREES))
        };
        let mut rounds = Vec::from_iter(std::iter::successors(Some(style.rounds), earlier));
        rounds.reverse();
        rounds
    }
}
