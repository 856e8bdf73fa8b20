//! A sum of rules on the scale of log-odds: what every learner makes, and what they are merged into.

use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::binning::encoder::BLOCK;
use crate::model::rules::{Rule, for_each_path, merge};
use crate::model::scorer::Scorer;
use crate::workers::Workers;

/// In a merge, each sum's points are multiplied by a whole number, so that rows that tie stay tied.
/// Rounding a smaller factor than this would misstate the whole sum, so then each rule is rounded.
const LEAST_WHOLE_FACTOR: f64 = 500.0;

/// A row's score is `scale · (the points of its rules − centre)`.
#[derive(Clone, Default)]
pub(crate) struct RuleSum {
    pub rules: Vec<Rule>,
    pub centre: f64,
    pub scale: f64,
}

impl RuleSum {
    /// The rules that add points. The others only lead to longer rules.
    pub fn count(&self) -> usize {
        self.rules.iter().filter(|rule| rule.value != 0).count()
    }

    /// The score of a row whose rules give these points.
    pub fn at(&self, points: i32) -> f64 {
        self.scale * (f64::from(points) - self.centre)
    }

    pub fn times(self, weight: f64) -> Self {
        Self { scale: weight * self.scale, ..self }
    }

    /// The scores of the first `n_rows` rows of some binned columns.
    pub fn score(
        &self,
        features: &[Feature],
        columns: &[Codes],
        n_rows: usize,
        workers: &Workers,
    ) -> Vec<f64> {
        let scorer = Scorer::new(&self.rules, features);
        let mut points = vec![0; n_rows];
        let height = workers.chunk_len(n_rows, 4 * BLOCK);
        workers.map(points.chunks_mut(height).enumerate(), |(chunk, points)| {
            scorer.add_to(points, |feature, start, bins| {
                columns[feature].read(chunk * height + start, bins);
            });
        });
        points.into_iter().map(|points| self.at(points)).collect()
    }

    /// The sum of several, with equal rules added up. Its own scale is positive.
    pub fn merged(sums: &[Self], workers: &Workers) -> Self {
        let reach = |sum: &Self| {
            sum.scale.abs() * sum.rules.iter().map(|it| f64::from(it.value.abs())).sum::<f64>()
        };
        // So many points to a unit of score that no row's sum can overflow.
        let points_per_unit = 2f64.powi(30) / sums.iter().map(reach).sum::<f64>().max(1.0);
        let mut rules = Vec::new();
        let mut centre = 0.0;
        for sum in sums.iter().filter(|sum| sum.scale != 0.0) {
            let factor = points_per_unit * sum.scale;
            let factor = if factor.abs() < LEAST_WHOLE_FACTOR { factor } else { factor.round() };
            centre += factor * sum.centre;
            for_each_path(&sum.rules, |path, value| {
                rules.push((path.into(), (f64::from(value) * factor).round() as i32));
            });
        }
        Self { rules: merge(rules, workers), centre, scale: 1.0 / points_per_unit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::Condition;

    #[test]
    fn a_merge_adds_up_equal_rules_and_keeps_the_scores() {
        let sum = |value, scale| {
            let rule = Rule { depth: 0, condition: Condition::new(0, [(0, 1)]), value };
            RuleSum { rules: vec![rule], centre: 1.0, scale }
        };
        let merged = RuleSum::merged(&[sum(5, 1.5), sum(9, -0.5)], &Workers::SERIAL);
        assert_eq!(merged.rules.len(), 1);
        assert!((merged.at(merged.rules[0].value) - 2.0).abs() < 1e-6);
        assert!((merged.at(0) + 1.0).abs() < 1e-6);
    }
}
