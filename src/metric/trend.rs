//! Whether a score runs with the event or against it, whatever metric it is evaluated by.

use super::auc::Auc;
use super::definition::Definition;
use super::ranking::Ranking;
use crate::defaults::evidence::{STRONG_LEAD, SURE};
use crate::rows::ScoredRow;
use crate::workers::Workers;

#[derive(Clone, Copy, Default)]
pub(crate) struct ScoreTrend {
    /// The score's AUC, less one half.
    lead: f64,
    /// That lead in standard errors.
    pub evidence: f64,
}

impl ScoreTrend {
    /// Rows whose score is NaN are left out.
    pub fn new(rows: impl Iterator<Item = ScoredRow>) -> Self {
        let rows = rows.filter(|row| !row.score.is_nan());
        Self::of(&Ranking::weighted(rows, &Workers::SERIAL))
    }

    pub fn of(ranking: &Ranking) -> Self {
        let [others, events] = ranking.counts().map(|count| count as f64);
        // Ties shrink the variance of AUC: without this, a rare hard label would look like noise.
        let (total, mut before, mut untied) = (ranking.total[0] + ranking.total[1], 0.0, 1.0);
        ranking.for_each_group(|_, above| {
            untied -= ((above[0] + above[1] - before) / total).powi(3);
            before = above[0] + above[1];
        });
        if others == 0.0 || events == 0.0 || untied <= 1e-9 {
            return Self::default();
        }
        let variance = untied * (events + others + 1.0) / (12.0 * events * others);
        let lead = ranking.sweep(Auc.sweep(ranking.total, 1.0)) - 0.5;
        Self { lead, evidence: lead / variance.sqrt() }
    }

    /// Whether higher scores clearly, and by much, make the event less likely.
    pub fn clearly_falls(self) -> bool {
        self.lead < 0.0 && self.is_strong()
    }

    pub fn is_strong(self) -> bool {
        self.lead.abs() > STRONG_LEAD && self.evidence.abs() > SURE
    }
}
