//! The scores from which the runs start: an `init_score`, curves, or a constant.

use crate::data::{ByClass, Event, Table};
use crate::defaults::rows::START_TRIMMED;
use crate::model::curve::Curve;
use crate::model::start_score;
use crate::workers::Workers;

/// The map from starting log-odds of `true` to the scores that the runs start from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scaling {
    pub centre: f64,
    /// Ranges per log-odds; negative when the event is `false`, and 0 for a constant.
    pub factor: f64,
}

impl Scaling {
    /// Centred, in ranges, and higher where the event is likelier.
    pub fn of(self, log_odds: f64) -> f64 {
        (log_odds - self.centre) * self.factor
    }
}

#[derive(Default)]
pub(crate) struct Start {
    /// Each row's log-odds of `true`. Empty for a constant.
    log_odds: Vec<f64>,
    pub scaling: Scaling,
}

impl Start {
    /// It is flat until it is scaled.
    pub fn new(table: &Table, curves: &[Curve], workers: &Workers) -> Self {
        let is_constant = table.init_score.is_none() && curves.is_empty();
        let mut log_odds = vec![0.0; if is_constant { 0 } else { table.n_rows() }];
        let height = workers.chunk_len(log_odds.len(), 1024);
        workers.map(log_odds.chunks_mut(height).enumerate(), |(chunk, scores)| {
            for (row, score) in (chunk * height..).zip(scores) {
                *score = start_score(curves, 1.0, table, row);
            }
        });
        Self { log_odds, scaling: Scaling::default() }
    }

    /// The range is taken over `rows`, and is robust to a few extreme values.
    pub fn scaled_on(self, rows: &ByClass, event: Event) -> Self {
        if self.is_constant() {
            return self;
        }
        let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
        for class in rows {
            let mut scores = Vec::from_iter(class.iter().map(|&row| self.log_odds[row as usize]));
            scores.sort_unstable_by(f64::total_cmp);
            let trimmed =
                ((scores.len() as f64 * START_TRIMMED).ceil() as usize).min((scores.len() - 1) / 2);
            least = least.min(scores[trimmed]);
            most = most.max(scores[scores.len() - 1 - trimmed]);
        }
        let range = if (most - least).is_normal() { most - least } else { 1.0 };
        Self {
            scaling: Scaling { centre: least.midpoint(most), factor: event.turn(1.0 / range) },
            ..self
        }
    }

    pub fn scaled_like(self, other: &Self) -> Self {
        Self { scaling: other.scaling, ..self }
    }

    pub fn is_constant(&self) -> bool {
        self.log_odds.is_empty()
    }

    pub fn in_ranges(&self, row: usize) -> f64 {
        self.log_odds.get(row).map_or(0.0, |&log_odds| self.scaling.of(log_odds))
    }
}
