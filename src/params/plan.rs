//! The parameters of the runs, with those left unset worked out from the data.

use super::config::Config;
use crate::data::Population;
use crate::defaults::units::ROWS_PER_GROUP;
use crate::defaults::{BySize, SIZES, forks, guide, regions, round, rows, runs, scouts, stopping};
use crate::metric::Objective;

/// From 0 for a small table to 1 for a large one.
#[derive(Clone, Copy)]
struct Size(f64);

impl Size {
    fn new(rarer: usize) -> Self {
        Self((libm::log(rarer as f64 / SIZES[0]) / libm::log(SIZES[1] / SIZES[0])).clamp(0.0, 1.0))
    }

    fn pick(self, [small, large]: BySize) -> f64 {
        small + self.0 * (large - small)
    }

    fn count(self, values: BySize) -> usize {
        self.pick(values).round() as usize
    }
}

pub(crate) struct Plan {
    pub objective: Objective,
    /// The runs that go first, side by side, to find how many rounds help.
    pub pilots: usize,
    /// The rounds of a run, or with early stopping the most it may have.
    pub n_rounds: usize,
    pub early_stopping: bool,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    pub min_region_rows: usize,
    /// The round at which half of the rounds still take all of a run's rows.
    pub opening: f64,
    pub features_per_round: usize,
    /// The scouts, and the share of the later draws that follow them.
    pub scouts: usize,
    pub trust_in_scouts: f64,
    pub features_per_scouted_round: usize,
    /// The rows of each class in a run.
    pub bag: [usize; 2],
    /// The points in a run's first unit of score, and the most levels that the search tells apart.
    pub levels: usize,
    n_estimators: Option<usize>,
    subsample: f64,
    /// The most rows of a class that a round searches.
    sample_cap: usize,
    /// The rounds that all the runs together may spend, unless their number is set.
    budget: usize,
    max_runs: usize,
    max_branches: usize,
}

impl Plan {
    /// `units` are those of each class, and `redundancy` the rows that are worth one independent row.
    pub fn new(
        Config { tuning, target, .. }: &Config,
        population: &Population,
        (units, redundancy): ([usize; 2], f64),
        bins_in_use: &[usize],
        has_eval_set: bool,
    ) -> Self {
        let (counts, prior) = (population.counts(), population.prior());
        let rarer = independent_rows(population, redundancy);
        let (n_rows, size) = ((counts[0] + counts[1]) as f64, Size::new(rarer));
        let early_stopping =
            tuning.early_stopping.unwrap_or(tuning.n_rounds.is_none() || has_eval_set);
        let supported = runs::ROUNDS_PER_ROW * rarer.saturating_sub(runs::ROWS_WITHOUT_ROUNDS);
        let supported = supported.clamp(runs::LEAST_ROUNDS, size.count(runs::MOST_ROUNDS));
        let effort = tuning.effort.unwrap_or(1.0);
        let longer = libm::pow(effort, runs::EFFORT_FOR_LENGTH);
        let n_rounds = tuning.n_rounds.unwrap_or((longer * supported as f64) as usize);
        let budget = |at: usize| {
            (runs::BUDGET_PER_ROW[at] * n_rows).clamp(runs::LEAST_BUDGET[at], runs::MOST_BUDGET)
        };
        let budget = (effort * size.pick([0, 1].map(budget))) as usize;
        let pilots = (runs::PILOTS_BUDGET * budget as f64) as usize / n_rounds;
        let pilots = pilots.clamp(runs::PILOTS.0, runs::PILOTS.1);

        let cap = ((rows::BAG_CAP_SHARE * n_rows) as usize).clamp(rows::BAG_CAP.0, rows::BAG_CAP.1);
        let lone_run = tuning.n_estimators == Some(1) && !early_stopping;
        let bag = counts.map(|count| {
            let share = |share: f64| ((share * count as f64).round() as usize).max(1);
            tuning.max_samples.map_or(share(if lone_run { 1.0 } else { rows::BAG }).min(cap), share)
        });

        let width = bins_in_use.iter().filter(|&&bins| bins > 1).count() as f64;
        // Indicators need no scouting: they tend to be the levels of a few categories, each slightly useful.
        let to_scout = bins_in_use.iter().filter(|&&bins| bins > 2).count() as f64;
        let usual_features = |width: f64| (size.pick(round::FEATURES) * width.sqrt()).ceil();
        let features =
            tuning.max_features.map_or(usual_features(width), |share| (share * width).round());
        let independent = rarer.min(ROWS_PER_GROUP * units[0].min(units[1]));
        let scouted = tuning.max_features.is_none() && n_rounds > scouts::ROUNDS;
        let margin = tuning.margin.unwrap_or(size.pick(round::MARGIN));
        let max_shift = size.pick(round::MAX_SHIFT).max(round::SHIFT_PER_MARGIN * margin);
        let guide = target.guide().map_or(1.0, |guide| size.pick(guide.weight));
        let focus = target.focus(prior).filter(|_| tuning.auc_weight.is_none());
        let tilt = focus.map_or(0.0, |rate| (guide::TILT / rate).min(guide::MOST_TILT));
        let objective = Objective {
            target: *target,
            auc_weight: tuning.auc_weight.unwrap_or(guide),
            tilt,
            prior,
        };
        // A join needs a smooth objective, and a unit that all the branches share.
        let may_fork =
            objective.is_smooth() && !tuning.rescale && bag[0] + bag[1] <= forks::MAX_ROWS;
        let (earliest, latest) = regions::OPENING_BOUNDS;
        Self {
            objective,
            pilots: tuning.n_estimators.map_or(pilots, |runs| runs.min(pilots)),
            n_rounds,
            early_stopping,
            margin,
            max_shift: tuning.max_shift.unwrap_or(max_shift),
            max_depth: tuning.max_depth.unwrap_or(regions::MAX_DEPTH),
            min_region_rows: (regions::MIN_ROWS * redundancy) as usize,
            opening: (regions::OPENING * width.sqrt()).clamp(earliest, latest),
            features_per_round: (features as usize).max(1),
            scouts: ((scouts::COUNT * width.sqrt()) as usize).min(scouts::MAX_COUNT),
            trust_in_scouts: if scouted { trust_in_scouts(to_scout, independent) } else { 0.0 },
            features_per_scouted_round: scouts::MORE_FEATURES * usual_features(to_scout) as usize,
            bag,
            levels: size.count(round::LEVELS),
            n_estimators: tuning.n_estimators,
            subsample: tuning.subsample.unwrap_or(round::SUBSAMPLE / redundancy),
            sample_cap: tuning.subsample.map_or(size.count(round::SAMPLE_CAP), |_| usize::MAX),
            budget,
            max_runs: (effort * runs::MAX_RUNS as f64) as usize,
            max_branches: if may_fork { size.count(forks::MAX_BRANCHES) } else { 1 },
        }
    }

    /// One point of a run's scores, in units.
    pub fn least_shift(population: &Population, redundancy: f64) -> f64 {
        1.0 / Size::new(independent_rows(population, redundancy)).count(round::LEVELS) as f64
    }

    /// The runs of the fit, once the pilots have made `piloted` rounds each and `kept` were best.
    pub fn n_runs(&self, piloted: usize, kept: usize) -> usize {
        let left = self.budget.saturating_sub(self.pilots * piloted);
        let default = (self.pilots + left.checked_div(kept).unwrap_or(0)).min(self.max_runs);
        self.n_estimators.unwrap_or(default)
    }

    pub fn has_n_estimators(&self) -> bool {
        self.n_estimators.is_some()
    }

    /// The most branches of each of this many runs. The threads have no say: they must not change
    /// the model.
    fn branches(&self, side_by_side: usize) -> usize {
        (forks::TASKS / side_by_side).clamp(1, self.max_branches)
    }

    /// The round at which each of this many runs first forks. It is past the last if they never do.
    pub fn first_fork(&self, side_by_side: usize) -> usize {
        match self.branches(side_by_side) {
            1 => usize::MAX,
            _ => 2 * forks::LEAST_ROUNDS * forks::ROUNDS_BEHIND,
        }
    }

    /// The branches of the fork that starts at `round`, and the rounds that they share. The forks
    /// up to `last` are about equally long.
    pub fn fork(&self, side_by_side: usize, round: usize, last: usize) -> (usize, usize) {
        let (branches, left) = (self.branches(side_by_side), last - round);
        let rounds = (round / forks::ROUNDS_BEHIND).min(branches * forks::MOST_ROUNDS);
        (branches.min(rounds / forks::LEAST_ROUNDS), left / left.div_ceil(rounds))
    }

    /// How many of a class's rows in a region are searched.
    pub fn sample_size(&self, rows: usize) -> usize {
        ((self.subsample * rows as f64).ceil() as usize).min(self.sample_cap)
    }

    /// The rounds after which the average is judged. Each is about twice the one before.
    pub fn checkpoints(&self, from_zero: bool) -> Vec<usize> {
        let halve =
            |round: &usize| Some(round / 2).filter(|&half| half >= stopping::FIRST_CHECKPOINT);
        let mut rounds: Vec<usize> = std::iter::successors(Some(self.n_rounds), halve).collect();
        rounds.extend(from_zero.then_some(0));
        rounds.reverse();
        rounds
    }
}

/// What the rarer class is worth.
fn independent_rows(population: &Population, redundancy: f64) -> usize {
    (population.rarer() as f64 / redundancy).ceil() as usize
}

fn trust_in_scouts(width: f64, rarer: usize) -> f64 {
    let need = (1.0 - (scouts::NARROW / width).powi(2)).max(0.0);
    scouts::MAX_TRUST * need * (rarer as f64 / scouts::FEW_ROWS - 1.0).clamp(0.0, 1.0)
}
