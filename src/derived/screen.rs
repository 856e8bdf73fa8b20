//! Candidates, and the test that they must pass.

use std::collections::{BTreeMap, BTreeSet};

use super::Search;
use super::residuals::{Cells, Residuals, Sampled};
use crate::defaults::derived::CLEAR;
use crate::defaults::evidence;
use crate::model::derived::Derived;

pub(super) struct Candidate {
    pub derived: Derived,
    pub cells: Cells,
}

pub(super) struct Screen<'a> {
    pub search: Search<'a>,
    pub rows: Vec<Sampled>,
    pub residuals: Residuals,
    /// Those of each candidate's inputs, on their own.
    pub cells: BTreeMap<usize, Cells>,
}

impl<'a> Screen<'a> {
    pub fn new(search: Search<'a>, rows: Vec<Sampled>) -> Self {
        Self { search, residuals: Residuals::new(search, &rows), rows, cells: BTreeMap::new() }
    }

    /// What an input tells on its own.
    pub fn alone(&self, input: usize) -> f64 {
        self.residuals.evidence(&self.cells[&input]).excess.max(0.0)
    }

    /// How far some cells go beyond the evidence that is `explained`, if that is clear, and the last
    /// stretch of the rows clearly agrees.
    pub fn merit(&self, cells: &Cells, explained: f64) -> Option<f64> {
        let evidence = self.residuals.evidence(cells);
        let z = evidence.beyond(explained);
        (z > CLEAR && evidence.last > evidence::CLEAR).then_some(z)
    }

    /// Those that tell clearly more than their inputs do apart, with the best last.
    pub fn clear(&self, candidates: Vec<Candidate>) -> Vec<Candidate> {
        let inputs = BTreeSet::from_iter(candidates.iter().flat_map(|it| &it.derived.inputs));
        let alone = BTreeMap::from_iter(inputs.into_iter().map(|&at| (at, self.alone(at))));
        let tested = self.search.problem.workers.map(candidates, |candidate| {
            let explained = match &candidate.derived.inputs[..] {
                [_] => 0.0,
                inputs => inputs.iter().map(|at| alone[at]).sum(),
            };
            Some((self.merit(&candidate.cells, explained)?, candidate))
        });
        // Of two that tie, the one that came first goes last.
        let mut clear = Vec::from_iter(tested.into_iter().flatten().rev());
        clear.sort_by(|a, b| a.0.total_cmp(&b.0));
        clear.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

/// Each two of some columns, in the table's order. Those of the earlier columns come first.
pub(super) fn pairs(inputs: &[usize]) -> impl Iterator<Item = [usize; 2]> {
    let with_earlier =
        move |(at, &b): (usize, &usize)| inputs[..at].iter().map(move |&a| [a.min(b), a.max(b)]);
    inputs.iter().enumerate().flat_map(with_earlier)
}
