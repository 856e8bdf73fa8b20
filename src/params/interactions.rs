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
