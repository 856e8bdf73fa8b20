//! A card, column by column.

use super::Scorecard;
use super::trend::{keeps, simplest};
use crate::model::card::{LeftOut, Trend};

/// What the fit found for one column of the training table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The information value of the column's bins. A scorecard saved in format version 1 has it
    /// only for the features on the scorecard.
    pub iv: Option<f64>,
    /// How the risk of the event moves as the column grows, if it has a trend.
    pub trend: Option<Trend>,
    /// The column's minimum and maximum points, if it is on the scorecard.
    pub points: Option<(f64, f64)>,
    /// The reason why the column was left out of the scorecard, if it is known.
    pub left_out: Option<LeftOut>,
    /// Whether the column's effect holds in every time period. It is `None` if the fit had no time,
    /// or found no effect to test.
    pub is_stable: Option<bool>,
}

impl Scorecard<'_> {
    /// A row for each column of the training table, whether or not it is on the card.
    pub fn summary(&self) -> Vec<SummaryRow> {
        let (parts, table) = (&self.model.parts, self.table());
        let of_column = |at: usize| {
            let (finding, rows) = (self.card.findings.get(at), &table[parts.card_rows(at)]);
            let (trend, is_stable) = finding.map_or((None, None), |it| (it.trend, it.is_stable));
            if rows.is_empty() {
                let (iv, left_out) = (finding.map(|it| it.iv), finding.and_then(|it| it.left_out));
                return SummaryRow { iv, trend, points: None, left_out, is_stable };
            }
            let risks =
                Vec::from_iter(rows.iter().filter(|it| it.interval.is_some()).map(|it| -it.points));
            let points = rows.iter().map(|row| (row.points, row.points));
            SummaryRow {
                iv: Some(rows.iter().map(|row| row.iv).sum()),
                // An edit may have broken it.
                trend: trend.filter(|&trend| keeps(trend, &risks)).or_else(|| simplest(&risks)),
                points: points.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
                left_out: None,
                is_stable,
            }
        };
        (0..parts.features.len()).map(of_column).collect()
    }
}
