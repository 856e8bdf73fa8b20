//! A run's rows, and what else its rounds only read.

use std::borrow::Cow;

use super::Inputs;
use super::features::FeatureDraw;
use super::regions::{Place, Region};
use super::scores::Scores;
use crate::binning::codes::Codes;
use crate::data::{ByClass, Selection, Weights};
use crate::defaults::rows::{COPIED_BAG, START_LIMIT};
use crate::workers::Workers;

pub(crate) struct Bag<'a> {
    pub inputs: &'a Inputs<'a>,
    pub feature_draw: &'a FeatureDraw,
    pub columns: Cow<'a, [Codes]>,
    pub weights: Cow<'a, Weights>,
    pub root: Region,
}

impl<'a> Bag<'a> {
    /// Also returns the starting scores of `rows`.
    pub fn new(
        inputs: &'a Inputs<'a>,
        feature_draw: &'a FeatureDraw,
        mut rows: ByClass,
        workers: &Workers,
    ) -> (Self, Scores) {
        let (mut columns, mut weights) =
            (Cow::from(&inputs.binned.columns[..]), Cow::Borrowed(&inputs.population.weights));
        let start = |row: usize| {
            (inputs.start.in_ranges(row).clamp(-START_LIMIT, START_LIMIT)
                * inputs.plan.levels as f64)
                .round() as i32
        };
        let points;
        if ((rows[0].len() + rows[1].len()) as f64) < COPIED_BAG * inputs.n_rows as f64 {
            let all = renumber(&mut rows);
            let selection = Selection::new(&all);
            columns = workers.map(&*columns, |codes| codes.select(&selection)).into();
            weights = Cow::Owned(weights.select(&all));
            points = all.iter().map(|&row| start(row as usize)).collect();
        } else {
            points = (0..inputs.n_rows).map(start).collect();
        }
        let root = Region::new([&rows[0], &rows[1]], Place::root());
        let objective = inputs.plan.objective.for_acceptance();
        let scores = Scores::new(objective, points, root.rows(), &weights);
        (Self { inputs, feature_draw, columns, weights, root }, scores)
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
