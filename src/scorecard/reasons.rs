//! Where each row lost its points, and what it is told.

use ndarray::ArrayView1;

use super::Scorecard;
use crate::data::Table;
use crate::error::{Result, require};
use crate::model::card::{Card, Reason, Wording};
use crate::model::{Model, Parts};
use crate::params::ColumnKey;

/// The points from which a feature's losses are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// Those of the best interval or group of levels that holds 5% of the training rows.
    #[default]
    Best,
    /// Their average over the training rows.
    Mean,
}

/// One of an applicant's reasons.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss {
    /// The position in [`Scorecard::table`] of the bin that lost most, of those with this reason.
    pub bin: usize,
    /// What they lost together.
    pub points: f64,
}

impl Scorecard<'_> {
    /// A model that gives these reasons, each for a column or for one of its rows in [`Self::table`].
    pub fn with_reasons(
        &self,
        reasons: impl IntoIterator<Item = (impl Into<ColumnKey>, Option<usize>, Reason)>,
    ) -> Result<Model> {
        let (parts, mut wordings) = (&self.model.parts, self.card.reasons.clone());
        for (column, rule, reason) in reasons {
            let feature = column.into().among(self.model.feature_names())?;
            let is_there = feature < parts.features.len()
                && rule.is_none_or(|rule| parts.card_rows(feature).contains(&rule));
            require("reasons", feature, is_there, "for a column, or for one of its own rows")?;
            wordings.retain(|it| (it.feature, it.rule) != (feature, rule));
            wordings.push(Wording { feature, rule, reason });
        }
        self.reworded(wordings)
    }

    pub(super) fn reworded(&self, reasons: Vec<Wording>) -> Result<Model> {
        let card = Card { reasons, ..self.card.clone() };
        card.check_reasons(&self.model.parts)?;
        Ok(Model::new(Parts { card: Some(card), ..self.model.parts.clone() }))
    }

    /// The reason of each row of [`Self::table`]. By default it is the feature's name.
    pub fn reason_codes(&self) -> Vec<Reason> {
        let (reasons, of_row) = self.card.reason_codes(&self.model.parts);
        of_row.into_iter().map(|at| reasons[at].clone()).collect()
    }

    /// The points that each row of [`Self::table`] loses. They are negative above the baseline.
    pub fn points_lost(&self, baseline: Baseline) -> Vec<f64> {
        self.units_lost(baseline).iter().map(|lost| lost / self.unit().abs() + 0.0).collect()
    }

    /// The same in the last decimal place, where sums are exact.
    fn units_lost(&self, baseline: Baseline) -> Vec<f64> {
        let (parts, mut lost) = (&self.model.parts, Vec::new());
        for feature in parts.used_features() {
            let (rows, best) =
                (parts.card_rows(feature), self.card.reason_baseline(parts, feature));
            let weight = |row: usize| self.card.counts[row][0] + self.card.counts[row][1];
            // From the best, so that a flat feature's mean is exactly its points.
            let below =
                |row: usize| parts.event.turn(f64::from(parts.rules[row].value) - f64::from(best));
            let mean = rows.clone().map(|row| weight(row) * below(row)).sum::<f64>()
                / rows.clone().map(weight).sum::<f64>();
            let from = if baseline == Baseline::Mean { mean } else { 0.0 };
            lost.extend(rows.map(|row| below(row) - from));
        }
        lost
    }

    /// For each row, up to `top` reasons for which it lost points, from the largest loss.
    pub fn losses(&self, table: &Table, top: usize, baseline: Baseline) -> Result<Vec<Vec<Loss>>> {
        let (lost, code) = (self.units_lost(baseline), self.card.reason_codes(&self.model.parts).1);
        let of_row = |bins: ArrayView1<usize>| {
            let mut bins = bins.to_vec();
            bins.sort_by(|&a, &b| code[a].cmp(&code[b]).then(lost[b].total_cmp(&lost[a])));
            let together = |bins: &[usize]| {
                let units: f64 = bins.iter().map(|&bin| lost[bin]).sum();
                (units > 0.0).then(|| Loss { bin: bins[0], points: units / self.unit().abs() })
            };
            let mut losses =
                Vec::from_iter(bins.chunk_by(|&a, &b| code[a] == code[b]).filter_map(together));
            losses.sort_by(|a, b| b.points.total_cmp(&a.points));
            losses.truncate(top);
            losses
        };
        Ok(self.locate(table)?.outer_iter().map(of_row).collect())
    }

    /// The bins of [`Self::losses`].
    pub fn reason_bins(
        &self,
        table: &Table,
        top: usize,
        baseline: Baseline,
    ) -> Result<Vec<Vec<usize>>> {
        let bins = |losses: Vec<Loss>| losses.iter().map(|loss| loss.bin).collect();
        Ok(self.losses(table, top, baseline)?.into_iter().map(bins).collect())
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
