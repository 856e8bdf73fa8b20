//! The rates and counts that are tried.

use std::collections::BTreeSet;

use super::residuals::Cells;
use super::screen::{Proposal, Screen, pairs};
use crate::defaults::derived::*;
use crate::error::Result;
use crate::model::derived::{Derived, Kind};

impl Screen<'_> {
    /// Those of the columns of many levels, of pairs, and of the best pairs with a third column.
    pub fn lookups(&mut self, inputs: &[usize]) -> Result<Vec<Proposal>> {
        let (search, problem) = (self.search, self.search.problem);
        let is_coarse = |&input: &usize| {
            let binning = &search.binned.features[input].binning;
            let is_few = binning.n_bins() as usize <= MANY_LEVELS && binning.time().is_none();
            (is_few || binning.other_levels().is_some())
                && search.allows(&Derived::new(Kind::Rate, [input]))
        };
        let inputs = Vec::from_iter(inputs.iter().copied().filter(is_coarse).take(CROSSED));
        self.cells.extend(
            inputs.iter().map(|&at| (at, Cells::of_input(search.binned, at, &self.residuals.rows))),
        );
        let allowed = |inputs: &[usize]| {
            Some(Derived::new(Kind::Rate, inputs)).filter(|it| search.allows(it))
        };

        let crossed = problem.workers.try_map(
            Vec::from_iter(pairs(&inputs).filter_map(|it| allowed(&it))),
            |derived| {
                problem.control.check()?;
                let cells = self.cells[&derived.inputs[0]].crossed(&self.cells[&derived.inputs[1]]);
                Ok(self.merit(&cells, 0.0).map(|_| Proposal { derived, cells }))
            },
        )?;
        let mut rates = self.clear(crossed.into_iter().flatten().collect());

        let (mut triples, mut tried) = (Vec::new(), BTreeSet::new());
        for pair in rates.iter().rev().take(EXTENDED) {
            for &third in inputs.iter().filter(|it| !pair.derived.inputs.contains(it)) {
                let mut three = [&pair.derived.inputs[..], &[third]].concat();
                three.sort_unstable();
                let Some(derived) = allowed(&three).filter(|_| tried.insert(three)) else {
                    continue;
                };
                // It must say more than its pairs do together.
                let crossed = |[a, b]: [usize; 2]| self.cells[&a].crossed(&self.cells[&b]);
                let explained = || {
                    pairs(&derived.inputs)
                        .map(|it| self.residuals.evidence(&crossed(it)).excess.max(0.0))
                        .sum()
                };
                let cells = pair.cells.crossed(&self.cells[&third]);
                if self.merit(&cells, 0.0).and_then(|_| self.merit(&cells, explained())).is_some() {
                    triples.push(Proposal { derived, cells });
                }
            }
        }
        rates.extend(triples);
        // A column of many levels has its rate already, but not its count.
        let many = inputs.iter().filter(|at| search.binned.features[**at].binning.n_ordered() == 0);
        let alone = Vec::from_iter(many.map(|&at| Proposal {
            derived: Derived::new(Kind::Count, [at]),
            cells: self.cells[&at].clone(),
        }));
        // Among few cells, a count would only be another name for the cell.
        let counts = Vec::from_iter(
            rates.iter().chain(&alone).filter(|it| it.cells.count > 8 * BANDS).map(count),
        );
        Ok(rates.into_iter().chain(counts).collect())
    }
}

/// The count of the same cells as a rate.
fn count(Proposal { derived, cells }: &Proposal) -> Proposal {
    let mut sizes = vec![0.0; cells.count];
    cells.of_row.iter().for_each(|&cell| sizes[cell as usize] += 1.0);
    let cells =
        Cells::of_numbers(&Vec::from_iter(cells.of_row.iter().map(|&cell| sizes[cell as usize])));
    Proposal { derived: Derived::new(Kind::Count, &derived.inputs[..]), cells }
}
