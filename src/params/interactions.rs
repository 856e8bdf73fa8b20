//! Which features may share a rule.

use std::collections::BTreeSet;

use super::ColumnKey;
use crate::data::Table;
use crate::error::{Result, require, require_column};

/// Which features may appear together in one rule, like `interaction_cst` in scikit-learn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interactions {
    /// Any features may appear together.
    #[default]
    All,
    /// A rule may use at most this many different features. Use 1 for an additive model, and 2 for
    /// pairwise interactions.
    AtMost(usize),
    /// The features of a rule must all belong to one of these sets. The features that are not
    /// listed form one more set.
    Within(Vec<Vec<ColumnKey>>),
}

impl Interactions {
    /// Makes a [`Self::Within`] from column names or positions, as in `within([["age", "debt"]])`.
    pub fn within(
        sets: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<ColumnKey>>>,
    ) -> Self {
        Self::Within(
            sets.into_iter().map(|set| set.into_iter().map(Into::into).collect()).collect(),
        )
    }

    pub(super) fn checked(&self, table: &Table) -> Result<Allowed> {
        let (name, width) = ("interaction_cst", table.columns.len());
        let position = |column: &ColumnKey| {
            let at = column.among(table.names.as_deref())?;
            require_column(name, at, width).map(|()| at)
        };
        match self {
            Self::All => Ok(Allowed::All),
            &Self::AtMost(most) => {
                require(name, most, most > 0, "at least 1").map(|()| Allowed::AtMost(most))
            }
            Self::Within(sets) => {
                let sets = sets.iter().map(|set| set.iter().map(position).collect());
                sets.collect::<Result<_>>().map(Allowed::Within)
            }
        }
    }
}

/// [`Interactions`] that suit one table, with its columns by position.
#[derive(Clone, Debug)]
pub(crate) enum Allowed {
    All,
    AtMost(usize),
    Within(Vec<BTreeSet<usize>>),
}

impl Allowed {
    /// Whether one rule may read all these features, which may repeat.
    pub fn allow(&self, features: impl Iterator<Item = usize> + Clone) -> bool {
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
        let sets = Allowed::Within(vec![[0, 1].into(), [1, 2].into()]);
        let paths: [&[usize]; 5] = [&[1, 0, 1], &[1, 2], &[3, 4], &[0, 1, 2], &[2, 3]];
        assert_eq!(
            paths.map(|it| sets.allow(it.iter().copied())),
            [true, true, true, false, false]
        );
        assert!(Allowed::AtMost(2).allow(paths[0].iter().copied()));
        assert!(!Allowed::AtMost(2).allow(paths[3].iter().copied()));
    }
}
