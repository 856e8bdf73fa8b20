//! What scoring and exports must know of a card's rows. Values are those of the rules.

use std::ops::Range;

use super::{Card, Unseen};
use crate::binning::encoder::{BLOCK, Encoder};
use crate::data::Table;
use crate::error::{Error, Result};
use crate::model::Parts;

impl Parts {
    /// The positions of a feature's rules in a card, which are those of its rows in the table.
    pub fn card_rows(&self, feature: usize) -> Range<usize> {
        let before =
            |end: usize| self.rules.partition_point(|rule| (rule.condition.feature as usize) < end);
        before(feature)..before(feature + 1)
    }

    /// The bins whose values a card with [`Unseen::Error`] refuses to score. Their rules hold neutral
    /// points, which an export must not give. Each of them is its own stand-in.
    pub fn refused_bins(&self, feature: usize) -> Vec<u32> {
        let Some(card) = self.card.as_ref().filter(|card| card.unseen == Unseen::Error) else {
            return Vec::new();
        };
        let rows = self.card_rows(feature).filter(|&row| card.follows_unseen(self, row));
        rows.flat_map(|row| self.rules[row].condition.each_bin()).map(|bin| bin as u32).collect()
    }

    /// Fails at the first value of the table that falls in one of the [`Self::refused_bins`].
    pub(in crate::model) fn refuse_unseen(
        &self,
        table: &Table,
        encoders: &[Encoder],
    ) -> Result<()> {
        if self.card.as_ref().is_none_or(|card| card.unseen != Unseen::Error) {
            return Ok(());
        }
        for feature in self.used_features() {
            table.check_cancelled()?;
            let refused = self.refused_bins(feature);
            for first in (0..table.n_rows()).step_by(BLOCK) {
                let bins = &mut [0; BLOCK][..BLOCK.min(table.n_rows() - first)];
                encoders[feature].encode(first, bins);
                if let Some(at) = bins.iter().position(|bin| refused.contains(bin)) {
                    return Err(refusal(table, feature, first + at));
                }
            }
        }
        Ok(())
    }
}

impl Card {
    /// Whether `unseen` decides a row's points: it is no interval, was empty, and was not edited.
    pub fn follows_unseen(&self, parts: &Parts, row: usize) -> bool {
        let condition = &parts.rules[row].condition;
        let n_ordered = parts.features[condition.feature as usize].binning.n_ordered();
        condition.bins[0].0 >= n_ordered
            && self.counts[row] == [0.0; 2]
            && self.edits.iter().all(|edit| edit.rule != row)
    }

    /// The rule value of a feature's average points over the training rows.
    pub fn neutral(&self, parts: &Parts, feature: usize) -> i32 {
        let weight = |row: usize| self.counts[row][0] + self.counts[row][1];
        let rows = parts.card_rows(feature);
        let sum: f64 =
            rows.clone().map(|row| weight(row) * f64::from(parts.rules[row].value)).sum();
        (sum / rows.map(weight).sum::<f64>()).round() as i32
    }

    /// The rule value of a feature's fewest points, apart from the rows that only follow `unseen`.
    pub fn worst(&self, parts: &Parts, feature: usize) -> i32 {
        let rows = parts.card_rows(feature).filter(|&row| !self.follows_unseen(parts, row));
        let values = rows.map(|row| parts.rules[row].value);
        values.max_by_key(|&value| parts.event.turn(i64::from(value))).unwrap_or(0)
    }

    /// Gives their points to the rows that training never saw, and makes the feature's rules the
    /// whole truth.
    pub fn follow_unseen(&self, parts: &mut Parts, feature: usize) {
        let (rows, lent) = (parts.card_rows(feature), parts.features[feature].lender());
        let lender = rows.clone().find(|&row| parts.rules[row].condition.holds(lent));
        // An edit moves no row that has the average points.
        let is_edited = self.edits.iter().any(|edit| rows.contains(&edit.rule));
        for row in Vec::from_iter(rows.filter(|&row| self.follows_unseen(parts, row))) {
            parts.rules[row].value = match self.unseen {
                Unseen::Worst => self.worst(parts, feature),
                Unseen::Missing => parts.rules[lender.unwrap_or(row)].value,
                _ if is_edited => continue,
                _ => self.neutral(parts, feature),
            };
        }
        let feature = &mut parts.features[feature];
        (0..feature.shares.len()).for_each(|bin| feature.stand_for_itself(bin));
    }
}

fn refusal(table: &Table, feature: usize, row: usize) -> Error {
    let column = &table.columns[feature];
    let value = match (column.get(row), column.levels()) {
        (value, _) if value.is_nan() => "a missing value".to_owned(),
        (code, Some(levels)) => format!("the level {:?}", levels[code as usize]),
        (value, None) => format!("the value {value}"),
    };
    Error::Data(format!(
        "{} has {value} in row {row}, which the scorecard never saw in training. That is an error \
         because the scorecard has unseen=\"error\". Correct the value, edit the points of its \
         bin, or fit with unseen=\"neutral\" or unseen=\"worst\".",
        table.describe(feature)
    ))
}
