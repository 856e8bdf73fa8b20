//! Values too rare to be learned one by one, which as a group may point to the rarer class.

use std::collections::BTreeMap;

use super::judge::Judge;
use super::part::{Part, Term};
use crate::defaults::refit::{LEAST_RARITY, PSEUDO_ROWS};
use crate::model::rules::{Condition, Rule};

/// The rules' points in one unit of log-odds: so few that many values share a rule.
const POINTS: f64 = 16.0;

/// Moves each rare value by the log-odds that smoothing alone would give it. `None` if that comes to
/// next to nothing.
pub(crate) fn rarity(judge: &Judge, features: &[u32]) -> Option<Part> {
    let all = term(judge, features, 0.0)?;
    // A training row has made its own values less rare than a new row will find them.
    let unseen = Term { centre: all.centre, ..term(judge, features, 1.0)? };
    let scores = judge.scores(&all, judge.scores_of(&unseen, &judge.validation));
    Some(Part::of(all, scores))
}

/// As if each value had `left_out` units fewer.
fn term(judge: &Judge, features: &[u32], left_out: f64) -> Option<Term> {
    let units = judge.problem.holdout.units().map(|units| units as f64);
    let (total, mut by_value, mut centre) =
        (units[0] + units[1], BTreeMap::<_, Vec<_>>::new(), 0.0);
    let is_free = |feature: &usize| !judge.problem.config.rising.contains_key(feature);
    for feature in features.iter().map(|&it| it as usize).filter(is_free) {
        // The numbers that differ from the commonest are one value. So is each level, special value and gap.
        let described = &judge.binned.features[feature];
        let (n_ordered, shares) = (described.binning.n_ordered() as usize, &described.shares);
        let commonest = (0..n_ordered).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let unordered = (n_ordered..shares.len()).map(|bin| [bin..bin, bin..bin + 1]);
        for ranges in commonest.map(|it| [0..it, it + 1..n_ordered]).into_iter().chain(unordered) {
            let share: f64 = ranges.iter().flat_map(|it| &shares[it.clone()]).sum();
            let count = (share * total).round() - left_out;
            let [other, event] = units.map(|it| libm::log1p(PSEUDO_ROWS * total / (count * it)));
            let value = ((event - other) * POINTS) as i32;
            if count > 0.0 && value != 0 {
                centre += share * f64::from(value);
                let ranges = ranges.map(|it| (it.start as u32, it.end as u32));
                by_value.entry((feature, value)).or_default().extend(ranges);
            }
        }
    }
    let rule = |((at, value), bins)| Rule { depth: 0, condition: Condition::new(at, bins), value };
    let rules = by_value.into_iter().map(rule).collect();
    (centre.abs() > LEAST_RARITY * POINTS).then(|| Term::new(rules, centre, 1.0 / POINTS))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::Example;
    use crate::refit::judging;

    #[test]
    fn rare_flags_rank_unseen_rows_and_common_numbers_say_nothing() {
        let is_set = |value: f64| f64::from(value > 0.99);
        let mut example = Example::new(1_500, 300, |x| 1.5 * x.mapv(is_set).sum() - 6.0);
        let value = |example: &Example| {
            judging(example, |judge| judge.value(&rarity(&judge, &judge.binned.varying())?.scores))
        };
        assert_eq!(value(&example), None);
        example.table.mapv_inplace(is_set);
        assert!(value(&example).unwrap() > 0.75);
    }
}
