//! A run's rows, and what else its rounds only read.

use std::borrow::Cow;

use super::Fit;
use super::focus::Focus;
use super::ledger::Ledger;
use super::regions::Region;
use crate::binning::codes::Codes;
use crate::sample::{ByClass, Weights};
use crate::workers::Workers;

/// A start further than this many ranges from the centre counts as this far while training.
const START_LIMIT: f64 = 1.5;

pub(super) struct Ground<'a> {
    pub fit: &'a Fit<'a>,
    pub focus: &'a Focus,
    pub columns: Cow<'a, [Codes]>,
    pub weights: Cow<'a, Weights>,
    pub root: Region,
}

impl<'a> Ground<'a> {
    /// Also returns the starting scores of `rows`.
    pub fn new(
        fit: &'a Fit<'a>,
        focus: &'a Focus,
        mut rows: ByClass,
        workers: &Workers,
    ) -> (Self, Ledger) {
        let (mut columns, mut weights) =
            (Cow::from(&fit.binned.columns[..]), Cow::Borrowed(&fit.population.weights));
        let start = |row: usize| {
            (fit.start.in_ranges(row).clamp(-START_LIMIT, START_LIMIT) * fit.plan.levels as f64)
                .round() as i32
        };
        let scores;
        // A small part of a large table is quicker to read from a copy.
        if (rows[0].len() + rows[1].len()) * 4 < fit.n_rows {
            let all = renumber(&mut rows);
            columns = workers.map(&*columns, |codes| codes.select(&all)).into();
            weights = Cow::Owned(weights.select(&all));
            scores = all.iter().map(|&row| start(row as usize)).collect();
        } else {
            scores = (0..fit.n_rows).map(start).collect();
        }
        let ledger = Ledger::new(fit.objective.for_acceptance(), scores, &rows, &weights);
        let root = Region { rows, path: [].into(), may_move: [true; 2] };
        (Self { fit, focus, columns, weights, root }, ledger)
    }
}

/// Returns the rows of both classes in one ascending list, and replaces each by its place in it.
fn renumber([negatives, positives]: &mut ByClass) -> Vec<u32> {
    let mut all = Vec::with_capacity(negatives.len() + positives.len());
    let (mut negative, mut positive) = (0, 0);
    for place in 0..(negatives.len() + positives.len()) as u32 {
        let next = |rows: &[u32], at: usize| rows.get(at).copied().unwrap_or(u32::MAX);
        let is_positive = next(positives, positive) < next(negatives, negative);
        let (rows, at) = std::hint::select_unpredictable(
            is_positive,
            (&mut *positives, positive),
            (&mut *negatives, negative),
        );
        all.push(std::mem::replace(&mut rows[at], place));
        negative += usize::from(!is_positive);
        positive += usize::from(is_positive);
    }
    all
}
