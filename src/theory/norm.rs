//! A model as a convex combination of rules: its total weight, and its longest rule.

use crate::binning::Feature;
use crate::error::{Error, Result};
use crate::model::rules::{Condition, Rule, for_each_path};

/// The sum of the rules' absolute weights, once the rules of one condition have been rewritten
/// with the least weight that gives the same step function of each feature.
pub(super) fn of(rules: &[Rule], features: &[Feature]) -> f64 {
    let mut steps = vec![Vec::new(); features.len()];
    let mut longer = 0;
    for_each_path(rules, |path, value| match path {
        [only] => {
            let (feature, value) = (only.feature as usize, i64::from(value));
            steps[feature].resize(features[feature].shares.len() + 1, 0);
            for &(start, end) in &only.bins {
                steps[feature][start as usize] += value;
                steps[feature][end as usize] -= value;
            }
        }
        _ => longer += i64::from(value).abs(),
    });
    let used = steps.into_iter().zip(features).filter(|(steps, _)| !steps.is_empty());
    let additive = used.map(|(mut values, feature)| {
        (1..values.len()).for_each(|bin| values[bin] += values[bin - 1]);
        least_weight(&values, feature)
    });
    (longer + additive.sum::<i64>()) as f64
}

/// The ordered bins cost their total variation. An unordered bin may join either side of each of
/// those steps, so it is free unless it lies beyond what the steps can add up to.
fn least_weight(values: &[i64], feature: &Feature) -> i64 {
    let (n_ordered, n_bins) = (feature.binning.n_ordered(), feature.binning.n_bins());
    let first = values[feature.stand_in(0) as usize];
    let (mut low, mut high) = (first, first);
    for pair in values[..n_ordered as usize].windows(2) {
        low -= (pair[0] - pair[1]).max(0);
        high += (pair[1] - pair[0]).max(0);
    }
    for bin in n_ordered..n_bins {
        let value = values[feature.stand_in(bin) as usize];
        (low, high) = (low.min(value), high.max(value));
    }
    high - low
}

/// The most conditions in a rule, where an interval counts as its two thresholds.
pub(super) fn depth(rules: &[Rule], features: &[Feature]) -> Result<u32> {
    let mut deepest = Some(1);
    for_each_path(rules, |path, _| {
        if path.len() > 1 {
            let depth: Option<u32> = path.iter().map(|part| thresholds(part, features)).sum();
            deepest = deepest.zip(depth).map(|(a, b)| a.max(b));
        }
    });
    deepest.ok_or_else(|| {
        Error::Data(
            "the bound does not cover a model with a rule on several separate intervals of one \
             feature. Compute a bound on held-out rows instead."
                .into(),
        )
    })
}

fn thresholds(condition: &Condition, features: &[Feature]) -> Option<u32> {
    let n_ordered = features[condition.feature as usize].binning.n_ordered();
    match condition.bins[..condition.bins.partition_point(|range| range.0 < n_ordered)] {
        [(start, end)] if start > 0 && end < n_ordered => Some(2),
        [] | [_] => Some(1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binning::Binning;

    /// Feature 0 has four ordered bins, a special value and NaN; feature 1 has two levels.
    fn features() -> [Feature; 2] {
        let numeric = Binning::numeric(vec![1.0, 2.0, 3.0], vec![-1.0]);
        [
            Feature { binning: numeric, shares: vec![1.0 / 6.0; 6], inexact: false },
            Feature {
                binning: Binning::Coded { levels: vec![0.0, 1.0] },
                shares: vec![0.25; 4],
                inexact: false,
            },
        ]
    }

    fn rule(depth: u8, feature: usize, bins: &[(u32, u32)], value: i32) -> Rule {
        Rule { depth, condition: Condition::new(feature, bins.iter().copied()), value }
    }

    fn norm_of_table(feature: usize, values: &[i32]) -> f64 {
        let one_bin = |(bin, &value)| rule(0, feature, &[(bin, bin + 1)], value);
        of(&(0..).zip(values).map(one_bin).collect::<Vec<_>>(), &features())
    }

    #[test]
    fn a_step_function_costs_its_variation_and_what_lies_beyond() {
        // Up 5, down 3, up 2: the steps reach from −3 to 7.
        assert_eq!(norm_of_table(0, &[0, 5, 2, 4, -3, 7]), 10.0);
        assert_eq!(norm_of_table(0, &[0, 5, 2, 4, -4, 9]), 13.0);
        assert_eq!(norm_of_table(0, &[8; 6]), 0.0);
        assert_eq!(norm_of_table(1, &[3, -4, 1, 2]), 7.0);
    }

    #[test]
    fn longer_rules_cost_their_own_weight() {
        let rules = [rule(0, 0, &[(0, 2)], 3), rule(1, 1, &[(0, 1), (2, 3)], -4)];
        assert_eq!(of(&rules, &features()), 7.0);
        assert_eq!(depth(&rules, &features()).unwrap(), 2);
    }

    #[test]
    fn an_interval_is_two_conditions_and_a_union_is_refused() {
        let below = |bins| depth(&[rule(0, 1, &[(0, 1)], 0), rule(1, 0, bins, 1)], &features());
        assert_eq!(below(&[(0, 2), (5, 6)]).unwrap(), 2);
        assert_eq!(below(&[(2, 5)]).unwrap(), 2);
        assert_eq!(below(&[(1, 3)]).unwrap(), 3);
        assert!(below(&[(0, 1), (3, 4)]).is_err());
    }
}
