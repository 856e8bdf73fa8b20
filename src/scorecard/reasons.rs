//! Where each row lost its points.

use ndarray::ArrayView1;

use super::Scorecard;
use crate::data::Table;
use crate::error::Result;

/// The points from which a feature's losses are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// Those of the best bin that an actual value can reach: never a missing or special one.
    #[default]
    Best,
    /// Their average over the training rows.
    Mean,
}

impl Scorecard<'_> {
    /// The points that each row of [`Self::table`] loses. They are negative above the baseline.
    pub fn points_lost(&self, baseline: Baseline) -> Vec<f64> {
        let (parts, mut lost) = (&self.model.parts, Vec::new());
        for feature in parts.used_features() {
            let rows = parts.card_rows(feature);
            let weight = |row: usize| self.card.counts[row][0] + self.card.counts[row][1];
            let best = f64::from(parts.reason_baseline(feature));
            // From the best, so that a flat feature's mean is exactly its points.
            let below = |row: usize| best - f64::from(parts.rules[row].value);
            let mean = rows.clone().map(|row| weight(row) * below(row)).sum::<f64>()
                / rows.clone().map(weight).sum::<f64>();
            let from = if baseline == Baseline::Mean { mean } else { 0.0 };
            lost.extend(rows.map(|row| (below(row) - from) / self.unit() + 0.0));
        }
        lost
    }

    /// For each row, the positions in [`Self::table`] of up to `top` bins in which it lost points,
    /// from the largest loss.
    pub fn reason_bins(
        &self,
        table: &Table,
        top: usize,
        baseline: Baseline,
    ) -> Result<Vec<Vec<usize>>> {
        let lost = self.points_lost(baseline);
        let of_row = |places: ArrayView1<usize>| {
            let mut places =
                Vec::from_iter(places.iter().copied().filter(|&place| lost[place] > 0.0));
            places.sort_by(|&a, &b| lost[b].total_cmp(&lost[a]));
            places.truncate(top);
            places
        };
        Ok(self.locate(table)?.outer_iter().map(of_row).collect())
    }

    /// The columns of [`Self::reason_bins`], against [`Baseline::Best`].
    pub fn reasons(&self, table: &Table, top: usize) -> Result<Vec<Vec<usize>>> {
        let mut reasons = self.reason_bins(table, top, Baseline::Best)?;
        for place in reasons.iter_mut().flatten() {
            *place = self.model.parts.rules[*place].condition.feature as usize;
        }
        Ok(reasons)
    }
}
