//! Where each row lost its points, and what it is told.

use ndarray::ArrayView1;

use super::Scorecard;
use crate::data::Table;
use crate::error::{Result, require};
use crate::model::card::{Card, Reason, Wording};
use crate::model::{ChangeKind, Model, Parts};
use crate::params::ColumnKey;

/// The points that a bin is compared with, to measure how many points it loses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// The points of the feature's best interval or group of levels, among those that hold at least
    /// 5% of the training rows. If none holds that many, the largest is used.
    #[default]
    Best,
    /// The feature's average points over the training rows.
    Mean,
}

/// The points that one row lost for one reason.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss {
    /// The position of a bin in [`Scorecard::table`]. If several of the row's bins share the
    /// reason, it is the bin that lost the most points.
    pub bin: usize,
    /// The total points lost by the row's bins that share the reason.
    pub points: f64,
}

impl Scorecard<'_> {
    /// Returns a copy of the model with these reason codes and texts. Each item is
    /// `(column, bin, reason)`, where `bin` is the position of one of the column's bins in
    /// [`Self::table`], or `None` for the whole column.
    pub fn with_reasons(
        &self,
        reasons: impl IntoIterator<Item = (impl Into<ColumnKey>, Option<usize>, Reason)>,
    ) -> Result<Model> {
        let (parts, mut wordings) = (&self.model.parts, self.card.reasons.clone());
        for (column, rule, reason) in reasons {
            let feature = column.into().among(self.model.feature_names())?;
            let is_there = feature < parts.features.len()
                && rule.is_none_or(|rule| parts.card_rows(feature).contains(&rule));
            require(
                "reasons",
                feature,
                is_there,
                "given for an existing column, or for a bin that belongs to that column",
            )?;
            wordings.retain(|it| (it.feature, it.rule) != (feature, rule));
            wordings.push(Wording { feature, rule, reason });
        }
        let detail = format!("Features and bins that now have a reason: {}", wordings.len());
        let mut model = self.reworded(wordings)?;
        model.parts.record(ChangeKind::Reasons, detail);
        Ok(model)
    }

    pub(super) fn reworded(&self, reasons: Vec<Wording>) -> Result<Model> {
        let card = Card { reasons, ..self.card.clone() };
        card.check_reasons(&self.model.parts)?;
        Ok(self.model.with_parts(Parts { card: Some(card), ..self.model.parts.clone() }))
    }

    /// The reason code and text of each bin in [`Self::table`]. By default, both are the feature's
    /// name.
    pub fn reason_codes(&self) -> Vec<Reason> {
        let (reasons, of_row) = self.card.reason_codes(&self.model.parts);
        of_row.into_iter().map(|at| reasons[at].clone()).collect()
    }

    /// The points that each bin in [`Self::table`] loses, compared with `baseline`. The loss is
    /// negative for a bin that scores above the baseline.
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

    /// For each row of `table`, up to `top` reasons why it lost points, largest loss first.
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

    /// Like [`Self::losses`], but returns only the position of each reason's bin in
    /// [`Self::table`].
    pub fn reason_bins(
        &self,
        table: &Table,
        top: usize,
        baseline: Baseline,
    ) -> Result<Vec<Vec<usize>>> {
        let bins = |losses: Vec<Loss>| losses.iter().map(|loss| loss.bin).collect();
        Ok(self.losses(table, top, baseline)?.into_iter().map(bins).collect())
    }

    /// Like [`Self::reason_bins`] with [`Baseline::Best`], but returns the position of each
    /// reason's column.
    pub fn reasons(&self, table: &Table, top: usize) -> Result<Vec<Vec<usize>>> {
        let mut reasons = self.reason_bins(table, top, Baseline::Best)?;
        for place in reasons.iter_mut().flatten() {
            *place = self.model.parts.rules[*place].condition.feature as usize;
        }
        Ok(reasons)
    }
}
