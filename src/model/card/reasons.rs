//! What reasons rest on, in Rust and in every export: each row's code, and each feature's baseline.

use std::collections::HashMap;

use super::{Card, Reason};
use crate::defaults::card::USUAL_SHARE;
use crate::error::Result;
use crate::model::Parts;

impl Card {
    /// The distinct reasons in the order of the table, which breaks ties; and each row's among them.
    pub fn reason_codes(&self, parts: &Parts) -> (Vec<Reason>, Vec<usize>) {
        let given: HashMap<_, _> =
            self.reasons.iter().map(|it| ((it.feature, it.rule), &it.reason)).collect();
        let (mut reasons, mut of_row) = (Vec::new(), Vec::new());
        for (row, rule) in parts.rules.iter().enumerate() {
            let feature = rule.condition.feature as usize;
            let own = given.get(&(feature, Some(row))).or_else(|| given.get(&(feature, None)));
            let named = || Reason { code: parts.name(feature), text: parts.name(feature) };
            let reason = own.map_or_else(named, |&reason| reason.clone());
            of_row.push(reasons.iter().rposition(|it| *it == reason).unwrap_or(reasons.len()));
            reasons.extend((of_row[row] == reasons.len()).then_some(reason));
        }
        (reasons, of_row)
    }

    pub fn check_reasons(&self, parts: &Parts) -> Result<()> {
        let reasons = if self.reasons.is_empty() { Vec::new() } else { self.reason_codes(parts).0 };
        reasons.iter().try_for_each(|reason| reason.check_among(&reasons))
    }

    /// The rule value from which a feature's lost points are counted: that of its safest row that
    /// many applicants reach with an actual value, so never a missing, special or unseen one's.
    pub fn reason_baseline(&self, parts: &Parts, feature: usize) -> i32 {
        let (binning, rows) = (&parts.features[feature].binning, parts.card_rows(feature));
        // A column with no listed level has only the other ones.
        let actual = binning.cuts().map_or((binning.n_bins() - 2).max(1), |_| binning.n_ordered());
        let weight = |row: usize| self.counts[row][0] + self.counts[row][1];
        let whole: f64 = rows.clone().map(weight).sum();
        let rows = rows.filter(|&row| parts.rules[row].condition.bins[0].0 < actual);
        let least = rows.clone().map(weight).fold(0.0, f64::max).min(USUAL_SHARE * whole);
        let values = rows.filter(|&row| weight(row) >= least).map(|row| parts.rules[row].value);
        values.min_by_key(|&value| parts.event.turn(value)).unwrap_or(0)
    }
}
