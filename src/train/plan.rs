//! The parameters of a fit, with those left unset worked out from the data.
//!
//! docs/method.md lists these defaults.

use crate::metric::Target;
use crate::params::Booster;
use crate::sample::Population;

/// From this many rows in the rarer class a table is large: a few runs give a steady metric.
const LARGE: usize = 3_000;
/// The share of each class in a run. The rest judge and calibrate it.
const BAG: f64 = 0.8;
/// The bounds of the cap on a run's rows of one class.
const BAG_CAP: (usize, usize) = (8_000, 40_000);
const SUBSAMPLE: f64 = 0.3;
const MAX_DEPTH: usize = 8;
const PILOTS: (usize, usize) = (6, 36);
const MAX_RUNS: usize = 96;
/// Scouting starts beyond this many features, and this many rows in the rarer class.
const NARROW: f64 = 40.0;
const FEW_TO_SCOUT: f64 = 100.0;
/// Some draws stay even, for the weak features that the scouts missed.
const MAX_TRUST: f64 = 0.92;
const MAX_SCOUTS: usize = 14;
/// Runs that are no longer than a scout's are not worth scouting for.
pub(crate) const SCOUT_ROUNDS: usize = 80;
/// No checkpoint comes earlier, unless the runs are shorter still.
const FIRST_CHECKPOINT: usize = 10;

/// Runs fork until they make this many tasks together, but into no more than this many branches.
const TASKS: usize = 36;
const MAX_BRANCHES: usize = 6;
/// A fork takes at most one round for every this many that its run has played.
const ROUNDS_BEHIND: usize = 4;
/// Each branch copies the scores, so a run of more rows stays whole.
const MAX_FORKED_ROWS: usize = 250_000;

/// When the pilots stop.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stopping {
    /// At the first checkpoint that gains little.
    Prompt,
    /// Two checkpoints after the best.
    Patient,
}

/// The defaults that differ between small and large tables.
struct Regime {
    stopping: Stopping,
    budget: usize,
    n_rounds: usize,
    margin: f64,
    max_shift: f64,
    auc_weight_in_precision: f64,
    /// Times the square root of the number of features.
    features: f64,
    levels: usize,
    sample_cap: usize,
    branch_rounds: (usize, usize),
}

impl Regime {
    fn new(rows: usize, rarer: usize) -> Self {
        if rarer >= LARGE {
            return Self {
                stopping: Stopping::Prompt,
                budget: (rows / 20).clamp(4_800, 10_000),
                n_rounds: 2_400,
                margin: 0.03,
                max_shift: 0.08,
                auc_weight_in_precision: 0.9,
                features: 1.0,
                levels: 96,
                sample_cap: 500,
                branch_rounds: (4, 24),
            };
        }
        Self {
            stopping: Stopping::Patient,
            budget: (5 * rows).clamp(5_500, 10_000),
            // The rarer class limits how many rules can be told from noise.
            n_rounds: (2 * rarer).saturating_sub(300).clamp(200, 1_600),
            margin: 0.06,
            max_shift: 0.12,
            auc_weight_in_precision: 0.75,
            features: 0.8,
            levels: 40,
            sample_cap: 300,
            branch_rounds: (8, 8),
        }
    }
}

/// A narrow table has few features to skip, and a small class cannot tell which they are.
/// Indicators add no width: they tend to be the levels of a few categories, each slightly useful.
fn trust_in_scouts(bins_in_use: &[usize], rarer: usize) -> f64 {
    let width = bins_in_use.iter().filter(|&&bins| bins > 2).count() as f64;
    let need = (1.0 - (NARROW / width).powi(2)).max(0.0);
    MAX_TRUST * need * (rarer as f64 / FEW_TO_SCOUT - 1.0).clamp(0.0, 1.0)
}

pub(crate) struct Plan {
    /// The runs that go first, side by side, to find how many rounds help.
    pub pilots: usize,
    /// The rounds of a run, or with early stopping the most it may have.
    pub n_rounds: usize,
    /// `None` to keep every round.
    pub stopping: Option<Stopping>,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    /// The round at which half of the rounds still take all of a run's rows.
    pub opening: f64,
    pub auc_weight: f64,
    pub features_per_round: usize,
    /// The runs in each wave of scouts, and the share of the later draws that follow them.
    pub scouts: usize,
    pub trust_in_scouts: f64,
    /// The rows of each class in a run.
    pub bag: [usize; 2],
    /// The points in a run's first unit of score, and the most levels that the search tells apart.
    pub levels: usize,
    n_estimators: Option<usize>,
    subsample: Option<f64>,
    /// The most rows of a class that a round searches, unless `subsample` is set.
    sample_cap: usize,
    /// The rounds that all the runs together may spend, unless their number is set.
    budget: usize,
    max_branches: usize,
    /// The fewest rounds of a branch that are worth a join, and the most that do no harm.
    branch_rounds: (usize, usize),
}

impl Plan {
    pub fn new(
        params: &Booster,
        population: &Population,
        bins_in_use: &[usize],
        target: Target,
        has_eval_set: bool,
    ) -> Self {
        let counts = population.rows.each_ref().map(Vec::len);
        let (rows, rarer) = (counts[0] + counts[1], counts[0].min(counts[1]));
        let regime = Regime::new(rows, rarer);
        let early_stopping =
            params.early_stopping.unwrap_or(params.n_rounds.is_none() || has_eval_set);
        let n_rounds = params.n_rounds.unwrap_or(regime.n_rounds);
        // Pilots overshoot the best length, so some of the budget is kept for runs that do not.
        let pilots = (regime.budget * 3 / 5 / n_rounds).clamp(PILOTS.0, PILOTS.1);

        // Few rows are near a small `k`, so runs and rounds need more of them, and of features too.
        let small_k =
            matches!(target, Target::PrecisionAtK(share) if share < population.prior()[1] / 2.0);
        let effort = if small_k { 2 } else { 1 };
        let cap = if small_k { BAG_CAP.1 } else { (rows / 8).clamp(BAG_CAP.0, BAG_CAP.1) };
        let lone_run = params.n_estimators == Some(1) && !early_stopping;
        let bag = counts.map(|rows| {
            let share = |share: f64| ((share * rows as f64).round() as usize).max(1);
            params.max_samples.map_or(share(if lone_run { 1.0 } else { BAG }).min(cap), share)
        });

        let width = bins_in_use.iter().filter(|&&bins| bins > 1).count() as f64;
        let features = match params.max_features {
            Some(share) => (share * width).round(),
            None => (effort as f64 * regime.features * width.sqrt()).ceil(),
        };
        let scouted = params.max_features.is_none() && n_rounds > SCOUT_ROUNDS;
        let margin = params.margin.unwrap_or(regime.margin);
        let auc_weight = params.auc_weight.unwrap_or(match target {
            Target::Ks => 0.97,
            _ => regime.auc_weight_in_precision,
        });
        // A join needs a smooth objective, and a unit that all the branches share.
        let forks = (target == Target::Auc || auc_weight > 0.5)
            && !params.rescale
            && bag[0] + bag[1] <= MAX_FORKED_ROWS;
        Self {
            pilots: params.n_estimators.map_or(pilots, |runs| runs.min(pilots)),
            n_rounds,
            stopping: early_stopping.then_some(regime.stopping),
            margin,
            // A step must be able to carry a tie past the margin.
            max_shift: params.max_shift.unwrap_or(regime.max_shift.max(2.0 * margin)),
            max_depth: params.max_depth.unwrap_or(MAX_DEPTH),
            // A wider table has more main effects to learn.
            opening: (2.0 * width.sqrt()).clamp(10.0, 25.0),
            auc_weight,
            features_per_round: (features as usize).max(1),
            scouts: ((0.7 * width.sqrt()) as usize).min(MAX_SCOUTS),
            trust_in_scouts: if scouted { trust_in_scouts(bins_in_use, rarer) } else { 0.0 },
            bag,
            levels: regime.levels,
            n_estimators: params.n_estimators,
            subsample: params.subsample,
            sample_cap: regime.sample_cap * if small_k { 3 } else { 1 },
            budget: effort * regime.budget,
            max_branches: if forks { MAX_BRANCHES } else { 1 },
            branch_rounds: regime.branch_rounds,
        }
    }

    /// The runs of the fit, once the pilots have made `piloted` rounds each and `kept` were best.
    pub fn n_runs(&self, piloted: usize, kept: usize) -> usize {
        let left = self.budget.saturating_sub(self.pilots * piloted);
        let default = (self.pilots + left.checked_div(kept).unwrap_or(0)).min(MAX_RUNS);
        self.n_estimators.unwrap_or(default)
    }

    /// The most branches of each of this many runs. The threads have no say: they must not change
    /// the model.
    fn branches(&self, side_by_side: usize) -> usize {
        (TASKS / side_by_side).clamp(1, self.max_branches)
    }

    /// The round at which each of this many runs first forks. It is past the last if they never do.
    pub fn first_fork(&self, side_by_side: usize) -> usize {
        match self.branches(side_by_side) {
            1 => usize::MAX,
            _ => 2 * self.branch_rounds.0 * ROUNDS_BEHIND,
        }
    }

    /// The branches of the fork that starts at `round`, and the rounds that they share. The forks
    /// up to `last` are about equally long.
    pub fn fork(&self, side_by_side: usize, round: usize, last: usize) -> (usize, usize) {
        let (branches, left) = (self.branches(side_by_side), last - round);
        let rounds = (round / ROUNDS_BEHIND).min(branches * self.branch_rounds.1);
        (branches.min(rounds / self.branch_rounds.0), left / left.div_ceil(rounds))
    }

    /// How many of a class's rows in a region are searched.
    pub fn sample_size(&self, rows: usize) -> usize {
        let share = |share: f64| (share * rows as f64).ceil() as usize;
        self.subsample.map_or_else(|| share(SUBSAMPLE).min(self.sample_cap), share)
    }

    /// The rounds after which the average is judged. Each is about twice the one before.
    pub fn checkpoints(&self, from_zero: bool) -> Vec<usize> {
        let halve = |round: &usize| Some(round / 2).filter(|&half| half >= FIRST_CHECKPOINT);
        let mut rounds: Vec<usize> = std::iter::successors(Some(self.n_rounds), halve).collect();
        rounds.extend(from_zero.then_some(0));
        rounds.reverse();
        rounds
    }
}
