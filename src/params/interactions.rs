//! Which features may share a rule.

use std::collections::BTreeSet;

/// As scikit-learn's `interaction_cst`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interactions {
    /// Any features.
    #[default]
    All,
    /// At most this many different features: 1 for an additive model, and 2 for pairs.
    AtMost(usize),
    /// Only features that are in one of these sets. Those that are in none make one more set.
    Within(Vec<BTreeSet<usize>>),
}

impl Interactions {
    /// Whether one rule may read all these features, which may repeat.
    pub(crate) fn allow(&self, features: impl Iterator<Item = usize> + Clone) -> bool {
        match self {
            Self::All => true,
            Self::AtMost(most) => BTreeSet::from_iter(features).len() <= *most,
            Self::Within(sets) => {
                let is_listed = |feature: usize| sets.iter().any(|set| set.contains(&feature));
                let holds_all =
                    |set: &BTreeSet<usize>| features.clone().all(|it| set.contains(&it));
                sets.iter().any(holds_all) || !features.clone().any(is_listed)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_stays_within_one_set() {
        let sets = Interactions::Within(vec![[0, 1].into(), [1, 2].into()]);
        let paths: [&[usize]; 5] = [&[1, 0, 1], &[1, 2], &[3, 4], &[0, 1, 2], &[2, 3]];
        assert_eq!(
            paths.map(|it| sets.allow(it.iter().copied())),
            [true, true, true, false, false]
        );
        assert!(Interactions::AtMost(2).allow(paths[0].iter().copied()));
        assert!(!Interactions::AtMost(2).allow(paths[3].iter().copied()));
    }
}
