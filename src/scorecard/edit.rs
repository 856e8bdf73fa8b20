//! Points that are set by hand.

use super::Scorecard;
use crate::error::{Error, Result, ensure, require};
use crate::model::card::{Card, Edit, NewPoints, Unseen};
use crate::model::{Model, Parts};

/// The rule value of a feature's average points over the training rows.
pub(super) fn neutral(parts: &Parts, card: &Card, feature: usize) -> i32 {
    let weight = |row: usize| card.counts[row][0] + card.counts[row][1];
    let rows = parts.card_rows(feature);
    let sum: f64 = rows.clone().map(|row| weight(row) * f64::from(parts.rules[row].value)).sum();
    (sum / rows.map(weight).sum::<f64>()).round() as i32
}

/// The rule value of a feature's fewest points, apart from the rows that only follow `unseen`.
pub(super) fn worst(parts: &Parts, card: &Card, feature: usize) -> i32 {
    let rows = parts.card_rows(feature).filter(|&row| !card.follows_unseen(parts, row));
    let values = rows.map(|row| parts.rules[row].value);
    values.max_by_key(|&value| parts.event.turn(i64::from(value))).unwrap_or(0)
}

impl Scorecard<'_> {
    /// The position in [`Self::table`] of a feature's bin, by its label or one that it lists.
    pub fn find(&self, feature: usize, label: &str) -> Result<usize> {
        let (parts, rows) = (&self.model.parts, self.rows_of(feature)?);
        let (binning, quoted) = (&parts.features[feature].binning, format!("\"{label}\""));
        let lists = |row: usize, label: &str| {
            parts.rules[row]
                .condition
                .each_bin()
                .any(|bin| binning.label(bin as u32, bin as u32 + 1) == label)
        };
        let found = rows.clone().find(|&row| self.label(row) == label || lists(row, label));
        found.or_else(|| rows.clone().find(|&row| lists(row, &quoted))).ok_or_else(|| {
            let labels =
                Vec::from_iter(rows.map(|row| format!("{:.60}", self.label(row)))).join("; ");
            Error::Data(format!(
                "{} has no bin {label:?}. Its bins are: {labels}",
                parts.name(feature)
            ))
        })
    }

    /// The positions of a feature's rows in the table.
    pub(crate) fn rows_of(&self, feature: usize) -> Result<std::ops::Range<usize>> {
        let parts = &self.model.parts;
        let width = parts.features.len();
        require("feature", feature, feature < width, &format!("a column below {width}"))?;
        let rows = parts.card_rows(feature);
        ensure!(
            !rows.is_empty(),
            "{} is not on the card: its summary says why",
            parts.name(feature)
        );
        Ok(rows)
    }

    /// A model in which some rows of [`Self::table`], given by position, have other points.
    ///
    /// "Neutral" and "worst" are read from this card. No other row changes, except an unseen one
    /// that copies another's points. The threshold stays.
    pub fn edit(&self, edits: impl IntoIterator<Item = (usize, NewPoints)>) -> Result<Model> {
        let (mut parts, mut card, mut done) =
            (self.model.parts.clone(), self.card.clone(), Vec::new());
        for (rule, asked) in edits {
            let count = parts.rules.len();
            require("points", rule, rule < count, &format!("for a row below {count}"))?;
            let feature = parts.rules[rule].condition.feature as usize;
            ensure!(
                !done.contains(&rule),
                "the bin {} of {} is edited twice",
                self.label(rule),
                parts.name(feature)
            );
            done.push(rule);
            let fitted = self.fitted_value(rule);
            parts.rules[rule].value = self.value_of(asked, feature)?;
            card.edits.retain(|edit| edit.rule != rule);
            card.edits.push(Edit { rule, fitted, asked });
        }
        card.edits.sort_by_key(|edit| edit.rule);
        for rule in done {
            let feature = parts.rules[rule].condition.feature as usize;
            follow_edits(&mut parts, &card, feature);
        }
        let magnitude: u64 = parts.rules.iter().map(|it| u64::from(it.value.unsigned_abs())).sum();
        ensure!(magnitude < 1 << 31, "the points are too large: their sum could overflow");
        Ok(Model::new(Parts { card: Some(card), ..parts }))
    }

    /// A rule's value before any edit.
    pub(super) fn fitted_value(&self, rule: usize) -> i32 {
        let edit = self.card.edits.iter().find(|edit| edit.rule == rule);
        edit.map_or(self.model.parts.rules[rule].value, |edit| edit.fitted)
    }

    fn value_of(&self, asked: NewPoints, feature: usize) -> Result<i32> {
        match asked {
            NewPoints::Neutral => Ok(neutral(&self.model.parts, self.card, feature)),
            NewPoints::Worst => Ok(worst(&self.model.parts, self.card, feature)),
            NewPoints::Exactly(points) => {
                let (value, decimals) = (points * self.unit(), self.card.scaling.decimals);
                require(
                    "points",
                    points,
                    value.abs() < f64::from(i32::MAX),
                    "finite, and not so large",
                )?;
                let rule = format!("a number with at most {decimals} decimals, as the card has");
                require("points", points, (value - value.round()).abs() < 1e-6, &rule)?;
                Ok(value.round() as i32)
            }
        }
    }

    /// `refitted`, with this card's edits of the features whose bins it has kept. Also returns the
    /// edits that are lost, in words.
    pub(super) fn pass_on_edits(
        &self,
        refitted: &Model,
        is_kept: impl Fn(usize) -> bool,
    ) -> Result<(Model, Vec<String>)> {
        let (parts, new) = (&self.model.parts, refitted.scorecard()?);
        let (mut kept, mut lost) = (Vec::new(), Vec::new());
        for edit in &self.card.edits {
            let condition = &parts.rules[edit.rule].condition;
            let feature = condition.feature as usize;
            let binning = &parts.features[feature].binning;
            // The other levels may move to another row, so they stand for a row only when alone.
            let is_other = |&bin: &usize| bin + 2 == binning.n_bins() as usize;
            let bin = condition.each_bin().min_by_key(is_other).expect("a row has a bin") as u32;
            let row = new.find(feature, &binning.label(bin, bin + 1)).ok();
            match row.filter(|row| is_kept(feature) && kept.iter().all(|(it, _)| it != row)) {
                Some(row) => kept.push((row, edit.asked)),
                None => lost.push(format!("{} {}", parts.name(feature), self.label(edit.rule))),
            }
        }
        Ok((new.edit(kept)?, lost))
    }
}

/// Makes the feature's rules the whole truth, and mends the unseen rows that copy another's points.
fn follow_edits(parts: &mut Parts, card: &Card, feature: usize) {
    let rows = parts.card_rows(feature);
    for row in rows.clone() {
        let first = parts.rules[row].condition.bins[0].0;
        let lent = parts.features[feature].lender();
        let lender = rows.clone().find(|&other| parts.rules[other].condition.holds(lent));
        match (card.unseen, lender) {
            _ if !card.follows_unseen(parts, row) => {}
            (Unseen::Worst, _) => parts.rules[row].value = worst(parts, card, feature),
            (Unseen::Missing, Some(lender)) if first != lent => {
                parts.rules[row].value = parts.rules[lender].value
            }
            _ => {}
        }
    }
    let feature = &mut parts.features[feature];
    (0..feature.shares.len()).for_each(|bin| feature.stand_for_itself(bin));
}
