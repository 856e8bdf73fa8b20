//! The parameters of a fit, with those left unset worked out from the data.

use crate::knob;
use crate::params::Booster;
use crate::sample::Population;

pub(crate) struct Plan {
    pub n_estimators: usize,
    pub n_rounds: usize,
    pub margin: f64,
    pub max_shift: f64,
    pub max_depth: usize,
    pub auc_weight: f64,
    pub features_per_round: usize,
    /// The rows of each class in a run.
    pub bag: [usize; 2],
    /// The most score levels that the search tells apart.
    pub levels: usize,
    /// The unit of a run's scores until their range outgrows it.
    pub first_unit: usize,
    pub early_stopping: bool,
    subsample: Option<f64>,
}

impl Plan {
    pub fn new(
        params: &Booster,
        population: &Population,
        n_features: usize,
        has_eval_set: bool,
    ) -> Self {
        let width = n_features as f64;
        let features = params
            .max_features
            .map_or((knob!("feat", 1.0) * width.sqrt()).ceil(), |share| (share * width).round());
        let bag = population.rows.each_ref().map(|rows| {
            let share = |share: f64| ((share * rows.len() as f64).round() as usize).max(1);
            params
                .max_samples
                .map_or(share(knob!("bag", 0.8)).min(knob!("cap", 8000.0) as usize), share)
        });
        Self {
            n_estimators: params.n_estimators.unwrap_or(knob!("runs", 48.0) as usize),
            n_rounds: params.n_rounds.unwrap_or(knob!("rounds", 200.0) as usize),
            margin: params.margin.unwrap_or(knob!("margin", 0.03)),
            max_shift: params.max_shift.unwrap_or(knob!("shift", 0.2)),
            max_depth: params.max_depth.unwrap_or(knob!("depth", 4.0) as usize),
            auc_weight: params.auc_weight.unwrap_or(knob!("aucw", 0.7)),
            features_per_round: (features as usize).max(1),
            bag,
            levels: knob!("levels", 48.0) as usize,
            first_unit: knob!("unit", 48.0) as usize,
            early_stopping: params
                .early_stopping
                .unwrap_or((params.n_rounds.is_none() || has_eval_set) && knob!("stop", 0.0) > 0.0),
            subsample: params.subsample,
        }
    }

    /// How many of a class's rows in a region are searched.
    pub fn sample_size(&self, rows: usize) -> usize {
        let share = |share: f64| (share * rows as f64).ceil() as usize;
        self.subsample.map_or_else(
            || {
                share(knob!("sub", 0.3))
                    .clamp(knob!("minsub", 1.0) as usize, knob!("maxsub", 500.0) as usize)
            },
            share,
        )
    }

    /// The rounds after which the average is judged.
    pub fn checkpoints(&self, from_zero: bool) -> Vec<usize> {
        let mut rounds: Vec<usize> =
            std::iter::successors(Some(self.n_rounds), |round| (*round > 8).then_some(round / 2))
                .collect();
        rounds.extend(from_zero.then_some(0));
        rounds.reverse();
        rounds
    }
}
