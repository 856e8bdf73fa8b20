//! Points that are set by hand, or put on another scale.

use super::Scorecard;
use crate::error::{Error, Result, ensure, require, require_column};
use crate::model::card::{Edit, NewPoints, Scaling, Wording};
use crate::model::{ChangeKind, Model, Parts};
use crate::params::ColumnKey;
use crate::workers::Control;

impl Scorecard<'_> {
    /// Finds a feature's bin and returns its position in [`Self::table`]. `label` is either the
    /// label of the whole bin or one of the levels or values that the bin lists.
    pub fn find(&self, column: impl Into<ColumnKey>, label: &str) -> Result<usize> {
        let feature = column.into().among(self.model.feature_names())?;
        let (parts, rows) = (&self.model.parts, self.rows_of(feature)?);
        let (binning, quoted) = (&parts.features[feature].binning, format!("\"{label}\""));
        let lists = |row: usize, label: &str| {
            let mut bins = parts.rules[row].condition.each_bin().map(|bin| bin as u32);
            bins.any(|bin| {
                let is_ranked = bin < binning.n_ordered();
                binning.label(bin, bin + 1) == label
                    || is_ranked && binning.levels_in(bin..bin + 1).contains(&label)
            })
        };
        let found = rows.clone().find(|&row| self.label(row) == label || lists(row, label));
        found.or_else(|| rows.clone().find(|&row| lists(row, &quoted))).ok_or_else(|| {
            let (labels, name) =
                (rows.map(|row| format!("{:.60}", self.label(row))), parts.name(feature));
            let labels = Vec::from_iter(labels).join("; ");
            Error::Data(format!("{name} has no bin {label:?}. Its bins are: {labels}"))
        })
    }

    /// The positions of a feature's rows in the table.
    pub(crate) fn rows_of(&self, feature: usize) -> Result<std::ops::Range<usize>> {
        let parts = &self.model.parts;
        let width = parts.features.len();
        require_column("feature", feature, width)?;
        let (rows, name) = (parts.card_rows(feature), parts.name(feature));
        ensure!(
            !rows.is_empty(),
            "{name} is not on the card. Call summary() to see why it was left out."
        );
        Ok(rows)
    }

    /// Returns a copy of the model with new points for some bins. Each edit gives a bin's position
    /// in [`Self::table`] and its new points.
    ///
    /// [`NewPoints::Neutral`] and [`NewPoints::Worst`] are computed from the scorecard as it was
    /// before these edits. Other bins keep their points, except that a bin for unseen values
    /// follows the points that it copies. The threshold does not change.
    pub fn edit(&self, edits: impl IntoIterator<Item = (usize, NewPoints)>) -> Result<Model> {
        self.edit_with_reasons(edits.into_iter().map(|(row, points)| (row, points, None)))
    }

    /// Like [`Self::edit`], but each edit can also record why it was made.
    pub fn edit_with_reasons(
        &self,
        edits: impl IntoIterator<Item = (usize, NewPoints, Option<String>)>,
    ) -> Result<Model> {
        let (mut parts, mut card, mut done) =
            (self.model.parts.clone(), self.card.clone(), Vec::new());
        for (rule, asked, reason) in edits {
            let count = parts.rules.len();
            require(
                "points",
                rule,
                rule < count,
                &format!("given for a position below {count} in the scorecard's table"),
            )?;
            let feature = parts.rules[rule].condition.feature as usize;
            let (bin, name) = (self.label(rule), parts.name(feature));
            ensure!(
                !done.contains(&rule),
                "the bin {bin} of {name} is edited twice in one call. Give each bin only once."
            );
            done.push(rule);
            let fitted = self.fitted_value(rule);
            parts.rules[rule].value = self.value_of(asked, feature)?;
            let [from, to] =
                [&self.model.parts, &parts].map(|it| self.in_points(it.rules[rule].value));
            let why = reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
            parts.record(ChangeKind::Edit, format!("{name} {bin} from {from} to {to} points{why}"));
            card.edits.retain(|edit| edit.rule != rule);
            card.edits.push(Edit { rule, fitted, asked, reason });
        }
        card.edits.sort_by_key(|edit| edit.rule);
        for rule in done {
            let feature = parts.rules[rule].condition.feature as usize;
            card.follow_unseen(&mut parts, feature);
        }
        let magnitude: u64 = parts.rules.iter().map(|it| u64::from(it.value.unsigned_abs())).sum();
        ensure!(
            magnitude < 1 << 31,
            "the edited points are too large: their sum could overflow. Use smaller values."
        );
        Ok(self.model.with_parts(Parts { card: Some(card), ..parts }))
    }

    /// The scale that converts the scorecard's log-odds to points.
    pub fn scaling(&self) -> Scaling {
        self.card.scaling
    }

    /// Returns a copy of the model on another scale of points. The bins and edits are kept, and the
    /// log-odds and the cut-off change only by rounding.
    pub fn rescale(&self, scaling: Scaling) -> Result<Model> {
        self.card.rescaled(self.model, scaling)
    }

    /// A rule's value before any edit.
    fn fitted_value(&self, rule: usize) -> i32 {
        let edit = self.card.edits.iter().find(|edit| edit.rule == rule);
        edit.map_or(self.model.parts.rules[rule].value, |edit| edit.fitted)
    }

    fn value_of(&self, asked: NewPoints, feature: usize) -> Result<i32> {
        match asked {
            NewPoints::Neutral => Ok(self.card.neutral(&self.model.parts, feature)),
            NewPoints::Worst => Ok(self.card.worst(&self.model.parts, feature)),
            NewPoints::Exactly(points) => {
                let (value, decimals) = (points * self.unit(), self.card.scaling.decimals);
                let is_held = value.abs() < f64::from(i32::MAX);
                require("points", points, is_held, "finite, and small enough to store")?;
                let rule = format!(
                    "a number with at most {decimals} decimals, like the scorecard's other points"
                );
                require("points", points, (value - value.round()).abs() < 1e-6, &rule)?;
                Ok(value.round() as i32)
            }
        }
    }

    /// `refitted`, with this card's edits and reasons in the bins that it still has. An edit to a
    /// number of points stays as far from the fitted log-odds as it was.
    pub(super) fn pass_on(&self, refitted: Model, control: &Control) -> Result<Model> {
        let (parts, new) = (&self.model.parts, refitted.scorecard()?);
        let (mut edits, mut wordings, mut lost) = (Vec::new(), Vec::new(), Vec::new());
        let mut same_row = |rule: usize| {
            let feature = parts.rules[rule].condition.feature as usize;
            let levels = |card: &Scorecard, row: usize| {
                let binning = &card.model.parts.features[feature].binning;
                let bins = card.model.parts.rules[row].condition.each_bin().map(|bin| bin as u32);
                // An earlier release could put the other levels in a row with listed ones.
                let (others, listed): (Vec<_>, Vec<_>) =
                    bins.partition(|&bin| Some(bin) == binning.other_levels());
                let bins = if listed.is_empty() { others } else { listed };
                Vec::from_iter(bins.into_iter().map(|bin| binning.label(bin, bin + 1)))
            };
            let mut rows = refitted.parts.card_rows(feature);
            let is_on_card = !rows.is_empty();
            let found = rows.find(|&row| levels(&new, row) == levels(self, rule));
            if found.is_none() && is_on_card {
                lost.push(format!("{} {}", parts.name(feature), self.label(rule)));
            }
            found
        };
        for Edit { rule, fitted, asked, reason } in &self.card.edits {
            let Some(row) = same_row(*rule) else { continue };
            let moved = f64::from(parts.rules[*rule].value - fitted) * parts.scale;
            let value = f64::from(new.fitted_value(row)) + (moved / refitted.parts.scale).round();
            let is_number = matches!(asked, NewPoints::Exactly(_));
            let asked = if is_number { NewPoints::Exactly(value / new.unit()) } else { *asked };
            edits.push((row, asked, reason.clone()));
        }
        for wording in &self.card.reasons {
            let rule = wording.rule.map(&mut same_row);
            wordings.extend(
                (rule != Some(None)).then(|| Wording { rule: rule.flatten(), ..wording.clone() }),
            );
        }
        if !lost.is_empty() {
            control.warn(format!(
                "the refit replaced these bins, so their edits and reasons are gone: {}. Set them \
                 again on the new bins if you still need them.",
                lost.join("; ")
            ));
        }
        new.edit_with_reasons(edits)?.scorecard()?.reworded(wordings)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;
    use crate::{Booster, Dataset, Metric, ScorecardBuilder, Table};

    #[test]
    fn a_changed_model_keeps_its_limit_on_threads() {
        let debt = Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
        let defaulted = Array1::from_shape_fn(200, |row| row > 120 || row % 10 == 0);
        let data = Dataset::new(debt.view(), defaulted.view());
        let model = ScorecardBuilder::new(Booster::new(Metric::Ks).n_jobs(1)).fit(&data).unwrap();
        let card = model.scorecard().unwrap();
        let changed = [
            model.calibrate(&data),
            model.calibrate_to_rate(&Table::from(debt.view()), 0.1, None),
            model.calibrate_to_prior(0.1),
            model.clone().with_threshold(0.0),
            card.edit([(0, NewPoints::Neutral)]),
            card.rescale(Scaling { pdo: 40.0, ..card.scaling() }),
            card.reworded(Vec::new()),
        ];
        for model in changed {
            assert_eq!(model.unwrap().n_jobs, Some(1));
        }
    }
}
