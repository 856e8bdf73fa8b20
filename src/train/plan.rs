//! The parameters of a fit, with those left unset worked out from the data.

use crate::knob;
use crate::metric::Target;
use crate::params::Booster;
use crate::sample::Population;

/// From this many rows in the rarer class, a few runs give a steady out-of-bag metric.
const PLENTY: usize = 3_000;
/// No checkpoint comes earlier, unless the runs are shorter still.
const FIRST_CHECKPOINT: usize = 10;

pub(crate) struct Plan {
    /// The runs that go first, side by side, to find how many rounds help.
    pub pilots: usize,
    /// The rounds of a run, or with early stopping the most it may have.
    pub n_rounds: usize,
    /// The checkpoints without a new best after which the pilots stop; `None` to keep every round.
    pub patience: Option<usize>,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    pub auc_weight: f64,
    pub features_per_round: usize,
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
}

impl Plan {
    pub fn new(
        params: &Booster,
        population: &Population,
        n_features: usize,
        target: Target,
        has_eval_set: bool,
    ) -> Self {
        let counts = population.rows.each_ref().map(Vec::len);
        let plenty = counts[0].min(counts[1]) >= PLENTY;
        let early_stopping =
            params.early_stopping.unwrap_or(params.n_rounds.is_none() || has_eval_set);
        let lone_run = params.n_estimators == Some(1) && !early_stopping;
        let cap = ((counts[0] + counts[1]) / knob!("capdiv", 8.0) as usize)
            .clamp(knob!("cap", 8000.0) as usize, knob!("maxcap", 40000.0) as usize);
        let bag = counts.map(|rows| {
            let share = |share: f64| ((share * rows as f64).round() as usize).max(1);
            let default = share(if lone_run { 1.0 } else { knob!("bag", 0.8) }).min(cap);
            params.max_samples.map_or(default, share)
        });
        let budget = knob!("budget", 14400.0) as usize;
        // The rarer class limits how many rules can be told from noise.
        let rarer = counts[0].min(counts[1]);
        let longest = if plenty { budget / 6 } else { ((rarer as f64 * knob!("perrow", 1.0)) as usize).clamp(knob!("minrounds", 200.0) as usize, budget / 12) };
        let n_rounds = params.n_rounds.unwrap_or(longest);
        let pilots = (budget / n_rounds).clamp(6, knob!("pilots", 36.0) as usize);
        let width = n_features as f64;
        let default_features =
            if plenty { knob!("bigfeat", 1.0) } else { knob!("feat", 0.8) } * width.sqrt();
        let features =
            params.max_features.map_or(default_features.ceil(), |share| (share * width).round());
        let margin = params.margin.unwrap_or(if plenty {
            knob!("bigmargin", 0.03)
        } else {
            knob!("margin", 0.06)
        });
        Self {
            pilots: params.n_estimators.map_or(pilots, |runs| runs.min(pilots)),
            n_rounds,
            patience: early_stopping.then_some(if plenty { 1 } else { 2 }),
            margin,
            // A step must be able to carry a tie past the margin.
            max_shift: params.max_shift.unwrap_or((2.0 * margin).max(if plenty {
                knob!("bigshift", 0.08)
            } else {
                knob!("shift", 0.2)
            })),
            max_depth: params.max_depth.unwrap_or(knob!("depth", 8.0) as usize),
            auc_weight: params.auc_weight.unwrap_or(match target {
                Target::Auc => 1.0,
                _ => knob!("aucw", 0.7),
            }),
            features_per_round: (features as usize).max(1),
            bag,
            levels: if plenty { knob!("biglevels", 96.0) } else { knob!("levels", 40.0) } as usize,
            n_estimators: params.n_estimators,
            subsample: params.subsample,
            sample_cap: if plenty { knob!("bigsub", 500.0) } else { knob!("maxsub", 300.0) }
                as usize,
            budget,
        }
    }

    /// The runs of the fit, once the pilots have made `piloted` rounds each and `kept` were best.
    pub fn n_runs(&self, piloted: usize, kept: usize) -> usize {
        let affordable = self.budget.saturating_sub(self.pilots * piloted) / kept.max(1);
        let default = if kept == 0 {
            self.pilots
        } else {
            (self.pilots + affordable).min(knob!("maxruns", 96.0) as usize)
        };
        self.n_estimators.unwrap_or(default)
    }

    /// How many of a class's rows in a region are searched.
    pub fn sample_size(&self, rows: usize) -> usize {
        let share = |share: f64| (share * rows as f64).ceil() as usize;
        self.subsample.map_or_else(|| share(knob!("sub", 0.3)).min(self.sample_cap), share)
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
