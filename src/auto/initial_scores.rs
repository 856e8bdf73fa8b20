//! The scores that a fit may start from.

use super::given::Given;
use crate::calibration::Calibration;
use crate::data::Table;
use crate::defaults::scores::{FARTHEST, TRIMMED};
use crate::encode::BinnedRows;
use crate::logistic::log_odds;
use crate::model::start_score;
use crate::problem::Problem;
use crate::rows::WeightedRow;

/// An `init_score`, or an ensembler's blend, as log-odds of the event that are centred between the classes.
pub(super) struct InitialScores {
    /// The line that has made them so.
    pub calibration: Calibration,
    /// By row of the training table.
    pub training: Vec<f64>,
    /// The same by a blend that did not see the row.
    pub out_of_fold: Vec<f64>,
    /// By row of the evaluation set.
    pub eval: Vec<f64>,
}

impl InitialScores {
    /// `None` if the fit starts from nothing. The `sample` places the line to log-odds.
    pub fn new(
        problem: Problem,
        given: &Given,
        sample: &[WeightedRow],
        eval_set: Option<&BinnedRows>,
    ) -> Option<Self> {
        let Problem { config, data, population, workers, .. } = problem;
        if data.table.init_score.is_none() && given.curves.is_empty() {
            return None;
        }
        let of_every_row = |score: &(dyn Fn(usize) -> f64 + Sync)| {
            let mut scores = vec![0.0; data.table.n_rows()];
            let height = workers.chunk_len(scores.len(), 1024);
            workers.map(scores.chunks_mut(height).enumerate(), |(chunk, scores)| {
                for (row, to) in (chunk * height..).zip(scores) {
                    *to = config.event.turn(score(row));
                }
            });
            scores
        };
        let given_score = |table: &Table, row| start_score(&given.curves, 1.0, table, row);
        let mut training = of_every_row(&|row| given_score(&data.table, row));
        let mut out_of_fold =
            given.out_of_fold_start.map_or_else(|| training.clone(), of_every_row);
        let mut eval = Vec::new();
        if let Some((rows, set)) = eval_set.zip(data.eval_set) {
            eval.extend(
                rows.rows
                    .iter()
                    .map(|row| config.event.turn(given_score(&set.table, row.index as usize))),
            );
        }

        let mut calibration = robust_calibration(sample, &out_of_fold);
        calibration.offset -= log_odds(population.prior()[1]);
        for score in training.iter_mut().chain(&mut out_of_fold).chain(&mut eval) {
            *score = calibration.at(*score);
        }
        Some(Self { calibration, training, out_of_fold, eval })
    }
}

/// A given score may be on any scale, and its few extremes must not decide the line.
fn robust_calibration(sample: &[WeightedRow], scores: &[f64]) -> Calibration {
    let mut sorted = Vec::from_iter(sample.iter().map(|row| scores[row.index as usize]));
    sorted.sort_unstable_by(f64::total_cmp);
    let trimmed = (sorted.len() as f64 * TRIMMED) as usize + usize::from(sorted.len() > 9);
    let (least, most) = (sorted[trimmed], sorted[sorted.len() - 1 - trimmed]);
    let reach = if most > least { most - least } else { FARTHEST };
    let near = |row: &WeightedRow| {
        row.scored(scores[row.index as usize].clamp(least - reach, most + reach))
    };
    Calibration::fit_within(&Vec::from_iter(sample.iter().map(near)), f64::MAX)
}
