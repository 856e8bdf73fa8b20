//! Moves every total of a card by the same whole number of points.

use super::NewPoints;
use crate::error::{Result, ensure};
use crate::model::Parts;

impl Parts {
    /// Adds `units` to every row's sum of rules. Each feature takes an equal part, so the scaling,
    /// the order of the totals and the points that a row loses on each feature all stay.
    pub fn shift_points(&mut self, units: f64) -> Result<()> {
        let magnitude: f64 = self.rules.iter().map(|rule| f64::from(rule.value).abs()).sum();
        let room = f64::from(i32::MAX) - magnitude;
        ensure!(
            units.abs() * (self.rules.len() as f64) < room,
            "the points would be too large to store. Use a scale with lower base_points, pdo or \
             decimals."
        );
        let (features, mut left) = (self.used_features(), units as i32);
        for (done, &feature) in features.iter().enumerate() {
            let (rows, part) = (self.card_rows(feature), left / (features.len() - done) as i32);
            left -= part;
            self.rules[rows.clone()].iter_mut().for_each(|rule| rule.value += part);
            let card = self.card.as_mut().expect("only a card has points");
            for edit in card.edits.iter_mut().filter(|edit| rows.contains(&edit.rule)) {
                edit.fitted += part;
                if let NewPoints::Exactly(points) = &mut edit.asked {
                    *points =
                        f64::from(self.rules[edit.rule].value) / card.scaling.unit(self.event);
                }
            }
        }
        Ok(())
    }
}
