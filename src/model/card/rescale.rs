//! The same card on another scale of points.

use super::{Card, NewPoints, Scaling};
use crate::error::{Result, ensure};
use crate::model::{ChangeKind, Model};

impl Card {
    /// `model` is the one that has this card.
    pub fn rescaled(&self, model: &Model, scaling: Scaling) -> Result<Model> {
        scaling.check()?;
        let old = &model.parts;
        let (mut parts, mut card) = (old.clone(), Card { scaling, ..self.clone() });
        (parts.offset, parts.scale) = scaling.affine(old.event);
        // What the new rules lack of the old log-odds.
        let (mut constant, mut magnitude) = (old.offset - parts.offset, 0.0);
        let mut varies = [false; 2];
        for feature in old.used_features() {
            // Around a whole number, so that a new base alone changes no difference in points.
            let (rows, centre) = (old.card_rows(feature), self.neutral(old, feature));
            let scaled = |value: i32| {
                ((f64::from(value) - f64::from(centre)) * old.scale / parts.scale).round()
            };
            let (mut error, mut whole) = (0.0, 0.0);
            for row in rows.clone() {
                let (value, weight) = (old.rules[row].value, card.counts[row].iter().sum::<f64>());
                error += weight * (f64::from(value) * old.scale - scaled(value) * parts.scale);
                (whole, magnitude) = (whole + weight, magnitude + scaled(value).abs());
                varies = [varies[0] || value != centre, varies[1] || scaled(value) != 0.0];
                parts.rules[row].value = scaled(value) as i32;
            }
            constant += error / whole;
            for edit in card.edits.iter_mut().filter(|edit| rows.contains(&edit.rule)) {
                edit.fitted = scaled(edit.fitted) as i32;
                if let NewPoints::Exactly(points) = &mut edit.asked {
                    *points = f64::from(parts.rules[edit.rule].value) / scaling.unit(old.event);
                }
            }
        }
        ensure!(
            magnitude < f64::from(i32::MAX / 2),
            "the points are too large to store. Lower pdo or decimals."
        );
        ensure!(
            varies != [true, false],
            "after rounding, every row gets the same points. To make the scale finer, raise pdo or \
             decimals."
        );
        let units = (constant / parts.scale).round();
        parts.card = Some(card);
        parts.shift_points(units)?;
        // Whole points move every row's log-odds a little, and what is compared with them follows.
        let moved = units * parts.scale - constant;
        if let Some(reference) = &mut parts.reference {
            reference
                .score
                .cuts
                .iter_mut()
                .chain([&mut reference.score.mean])
                .for_each(|it| *it += moved);
        }
        parts.record(ChangeKind::Rescaling, format!("From {} to {scaling}", self.scaling));
        model.with_parts(parts).with_threshold_kept_at(old.threshold + moved)
    }
}
