//! The conditions that lead to a region, and the steps that are taken there.

use std::sync::Arc;

use crate::model::rules::{Condition, Conditions, Rule, merge};
use crate::workers::Workers;

/// Its last condition and the path before it, which is shared and never copied.
#[derive(Clone, Default)]
pub(crate) struct Path(Option<Arc<(Condition, Path)>>);

impl Path {
    pub fn and(&self, condition: Condition) -> Self {
        Self(Some(Arc::new((condition, self.clone()))))
    }

    pub fn conditions(&self) -> Conditions<'_> {
        let links = std::iter::successors(self.0.as_deref(), |(_, before)| before.0.as_deref());
        let mut conditions = Conditions::from_iter(links.map(|(last, _)| last));
        conditions.reverse();
        conditions
    }
}

/// An accepted rule.
pub(crate) struct Step {
    pub path: Path,
    pub shift: i32,
}

impl Step {
    pub fn new(conditions: impl IntoIterator<Item = Condition>, shift: i32) -> Self {
        Self { path: conditions.into_iter().fold(Path::default(), |path, it| path.and(it)), shift }
    }
}

/// The rules that `steps` add up to.
pub(crate) fn rules_of(steps: &[Step], workers: &Workers) -> Vec<Rule> {
    merge(steps.iter().map(|step| (step.path.conditions(), step.shift)), workers)
}
