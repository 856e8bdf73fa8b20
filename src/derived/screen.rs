//! Candidates, and the test that they must pass.

use std::collections::{BTreeMap, BTreeSet};

use special::Error;

use super::ColumnSearch;
use super::residuals::{Cells, Residuals, Sampled};
use crate::defaults::derived::{FALSE_FIND, PAIRS};
use crate::defaults::evidence;
use crate::model::derived::Derived;

pub(super) struct Proposal {
    pub derived: Derived,
    pub cells: Cells,
}

pub(super) struct Screen<'a> {
    pub search: ColumnSearch<'a>,
    pub rows: Vec<Sampled>,
    pub residuals: Residuals,
    /// Those of each candidate's inputs, on their own.
    pub cells: BTreeMap<usize, Cells>,
    /// The standard deviations that a candidate must reach.
    bar: f64,
}

impl<'a> Screen<'a> {
    pub fn new(search: ColumnSearch<'a>, rows: Vec<Sampled>, n_inputs: usize) -> Self {
        // Bonferroni's bar, for about as many candidates as there are ordered pairs of inputs.
        let candidates = (n_inputs * n_inputs).clamp(16, PAIRS) as f64;
        let bar = 2f64.sqrt() * (1.0 - 2.0 * FALSE_FIND / candidates).inv_error();
        Self { search, residuals: Residuals::new(search, &rows), rows, cells: BTreeMap::new(), bar }
    }

    /// What an input tells on its own.
    pub fn alone(&self, input: usize) -> f64 {
        self.residuals.evidence(&self.cells[&input]).excess.max(0.0)
    }

    /// How far some cells go beyond the evidence that is `explained`, if that is clear, and the last
    /// block of the rows clearly agrees.
    pub fn merit(&self, cells: &Cells, explained: f64) -> Option<f64> {
        let evidence = self.residuals.evidence(cells);
        let z = evidence.beyond(explained);
        (z > self.bar && evidence.last > evidence::CLEAR).then_some(z)
    }

    /// Those that tell clearly more than their inputs do apart, with the best last.
    pub fn clear(&self, candidates: Vec<Proposal>) -> Vec<Proposal> {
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
