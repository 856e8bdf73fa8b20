//! The linear member: a smooth effect for every feature at once, where rounds of one stump would
//! never get round to them all. It is fitted on the logistic loss; the exact metric gives its share.

mod descent;
mod shapes;

use super::judge::Judge;
use super::member::{Member, Term, Watched};
use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::data::Selection;
use crate::defaults::linear::*;
use crate::error::Result;
use crate::kernels::lanes::{LANES, Lanes};
use crate::random::Stream;
use descent::Row;
use shapes::Shapes;

/// The steps' points in one unit of log-odds.
const POINTS: f64 = 256.0;

/// `None` if these features give it nothing.
pub(super) fn member(judge: &Judge, features: &[u32]) -> Result<Option<Member>> {
    let Judge { problem, binned, validation, .. } = *judge;
    let (holdout, workers) = (problem.holdout, problem.workers);
    let described = || features.iter().map(|&feature| &binned.features[feature as usize]);
    let width: usize =
        described().map(|it| 1 + it.shares.len() - it.binning.n_ordered() as usize).sum();
    let unusual = |it: &Feature| 1.0 - it.shares.iter().copied().fold(0.0, f64::max);
    let cells_per_row = described().map(unusual).sum::<f64>() as usize + 1;
    let cap = (ROWS_PER_TERM * width).min(MAX_CELLS / 2 / cells_per_row).clamp(ROWS.0, ROWS.1);
    let drawn = holdout.sample(Stream::Linear, cap);
    if features.is_empty() || holdout.units().iter().any(|&units| units < LANES) {
        return Ok(None);
    }

    // Each class counts as the independent rows that were drawn of it.
    let worth = [0, 1].map(|class| {
        drawn[class].len() as f64 / holdout.redundancy() / problem.population.total[class]
    });
    let mut sample = problem.population.represented(&drawn);
    sample.sort_by_key(|row| row.1);
    let folds = holdout.folds_of(LANES, &drawn);
    let rows = Vec::from_iter(sample.iter().map(|&(event, row, weight)| Row {
        label: event.into(),
        weight: (weight * worth[usize::from(event)]) as f32,
        seen: Lanes(std::array::from_fn(|lane| (lane != folds.of(row)).into())),
    }));
    let numbers = Vec::from_iter(sample.iter().map(|row| row.1));
    let selection = Selection::new(&numbers);
    let rising = |feature: usize| problem.config.rising.get(&feature).copied();
    let shapes = workers.try_map(features.iter().map(|&feature| feature as usize), |at| {
        problem.control.check()?;
        let codes = binned.columns[at].select(&selection);
        Ok(Shapes::new(at, &binned.features[at], &codes, rows.len(), rising(at).is_some()))
    })?;
    let Some(fit) = descent::fit(&shapes, &rows, workers, problem.control)? else {
        return Ok(None);
    };

    let own_fold = Vec::from_iter(validation.rows.iter().map(|row| folds.of(row.1)));
    let (mut steps, mut constant) = (Vec::new(), 0);
    let [mut train, mut unseen] = [(); 2].map(|()| Sums::new(validation.len()));
    let mut eval = Sums::new(judge.eval.map_or(0, |rows| rows.len()));
    for (shapes, mut coefficients) in shapes.iter().zip(fit.coefficients) {
        rising(shapes.feature).inspect(|&rising| shapes.constrain(&mut coefficients, rising));
        let heights = shapes.heights(&coefficients);
        let points = shapes.rounded(&Vec::from_iter(heights.iter().map(|it| mean(*it) * POINTS)));
        constant += i64::from(shapes.steps(&points, &mut steps));
        let of_all = |slot: usize| Lanes::splat(points[slot] as f32 / POINTS as f32);
        let codes = &validation.columns[shapes.feature];
        train.add(shapes, codes, of_all, |_| 0);
        unseen.add(shapes, codes, |slot| heights[slot], |row| own_fold[row]);
        judge.eval.inspect(|rows| eval.add(shapes, &rows.columns[shapes.feature], of_all, |_| 0));
    }
    unseen.common = unseen.common + fit.intercept - Lanes::splat(mean(fit.intercept) as f32);
    let scores = Watched {
        train: train.finish(|_| 0),
        unseen: unseen.finish(|row| own_fold[row]),
        eval: eval.finish(|_| 0),
    };
    let term = Term { steps, per_point: 1.0 / POINTS };
    Ok(Some(Member::of_steps(term, constant as f64 / POINTS, scores)))
}

fn mean(lanes: Lanes) -> f64 {
    f64::from(lanes.0.iter().sum::<f32>()) / LANES as f64
}

/// The scores of some rows, each in its own lane. A sparse column's zeros cost no time.
struct Sums {
    of_row: Vec<f32>,
    common: Lanes,
}

impl Sums {
    fn new(n_rows: usize) -> Self {
        Self { of_row: vec![0.0; n_rows], common: Lanes::default() }
    }

    fn add(
        &mut self,
        shapes: &Shapes,
        codes: &Codes,
        height: impl Fn(usize) -> Lanes,
        lane: impl Fn(usize) -> usize,
    ) {
        let (slot, usual) =
            (|bin: u32| shapes.slot_of_bin[bin as usize] as usize, height(shapes.usual));
        self.common = self.common + usual;
        codes.for_each_row(
            self.of_row.len(),
            |bin| slot(bin) == shapes.usual,
            |row, bin| {
                self.of_row[row] += height(slot(bin)).0[lane(row)] - usual.0[lane(row)];
            },
        );
    }

    fn finish(self, lane: impl Fn(usize) -> usize) -> Vec<f64> {
        self.of_row
            .iter()
            .enumerate()
            .map(|(row, sum)| f64::from(sum + self.common.0[lane(row)]))
            .collect()
    }
}
