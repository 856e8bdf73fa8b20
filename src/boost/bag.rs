//! A run's own view of the table.

use std::borrow::Cow;

use super::Inputs;
use crate::binning::codes::Codes;
use crate::data::{ByClass, Selection, Weights};
use crate::defaults::folds::FOLDS;
use crate::holdout::Folds;
use crate::workers::Workers;

pub(super) struct Bag<'a> {
    pub columns: Cow<'a, [Codes]>,
    pub weights: Cow<'a, Weights>,
    /// The rows that the run learns from.
    pub rows: ByClass,
    /// The same, fold by fold, if each tree is to look at only one.
    pub stretches: Vec<ByClass>,
    /// The rows whose scores the fit follows.
    pub watched: Vec<u32>,
    /// Each row's place in the fit's table.
    pub origins: Vec<u32>,
}

impl<'a> Bag<'a> {
    /// Every step passes over whole columns, so a small part of the table is copied.
    pub fn new(
        inputs: &Inputs<'a>,
        mut rows: ByClass,
        folds: &Folds,
        watched: &[u32],
        workers: &Workers,
    ) -> Self {
        let (all, mut watched) = (&inputs.binned.columns[..], watched.to_vec());
        let (mut columns, mut weights) =
            (Cow::from(all), Cow::Borrowed(&inputs.population.weights));
        let mut origins = [&rows[0][..], &rows[1], &watched].concat();
        origins.sort();
        origins.dedup();
        if 2 * origins.len() > inputs.config.n_rows {
            origins = (0..inputs.config.n_rows as u32).collect();
        } else {
            let selection = Selection::new(&origins);
            let renumbered = rows.iter_mut().flatten().chain(&mut watched);
            renumbered.for_each(|row| *row = selection.place(*row).expect("it is selected"));
            let is_read = |at: usize| inputs.features.binary_search(&(at as u32)).is_ok();
            let copy = |at| {
                if is_read(at) { all[at].select(&selection) } else { Codes::Narrow(Vec::new()) }
            };
            (columns, weights) =
                (workers.map(0..all.len(), copy).into(), Cow::Owned(weights.select(&origins)));
        }
        let mut stretches = vec![ByClass::default(); FOLDS];
        for (class, rows) in rows.iter().enumerate().filter(|_| inputs.style.in_stretches) {
            rows.iter()
                .for_each(|&row| stretches[folds.of(origins[row as usize])][class].push(row));
        }
        stretches.retain(|it| it.iter().all(|class| !class.is_empty()));
        Self { columns, weights, rows, stretches, watched, origins }
    }
}
