//! The weighted curves from which an ensembler's boosters start.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::shapes::shapes;
use super::shares::ShareSearch;
use crate::data::Table;
use crate::defaults::blend::*;
use crate::defaults::{MOST_REGRESSED, evidence::SURE, folds::CROSS_FITTED, rows};
use crate::error::Result;
use crate::folds::Folds;
use crate::logistic::{Regression, moments};
use crate::metric::ScoreTrend;
use crate::model::curve::Curve;
use crate::model::start_score;
use crate::problem::Problem;
use crate::random::Stream;
use crate::rows::WeightedRow;

/// A table may be stored by row, so its columns are read this many rows at a time.
const ROWS_IN_CACHE: usize = 64;
/// Every shape keeps a trace of weight, so that a column's curve rises strictly.
const TRACE: f64 = 1e-3;

/// Curves whose sum ranks the rows well, on about the scale of the log-odds of `true`.
pub(super) struct Blend {
    /// The mean of the folds' blends.
    pub curves: Vec<Curve>,
    without_fold: Vec<Vec<Curve>>,
    folds: Folds,
}

/// One column of scores, and its shapes. They know nothing of how it ranks the labels.
struct Member {
    feature: usize,
    shapes: Vec<Curve>,
}

impl Blend {
    pub fn fit(problem: Problem, columns: &[usize]) -> Result<Self> {
        let Problem { population, sampler, workers, .. } = problem;
        let table = &problem.data.table;
        let folds = sampler.folds(CROSS_FITTED, 0);
        let cap = rows::AMPLE.min(CELLS_PER_CLASS / columns.len().min(MOST_REGRESSED));
        let rows = balanced(population.represented(&sampler.sample(Stream::Blend, cap)));
        // The only row of a class cannot be left out.
        let training_rows = |fold| {
            let training =
                Vec::from_iter(rows.iter().copied().filter(|row| folds.of(row.index) != fold));
            balanced(if training.iter().any(|row| row.is_event != training[0].is_event) {
                training
            } else {
                rows.clone()
            })
        };
        let training = Vec::from_iter((0..CROSS_FITTED).map(training_rows));
        let chosen = workers.try_map(&training, |rows| informative(problem, columns, rows))?;
        let mut used = Vec::from_iter(chosen.iter().flatten().map(|column| column.0));
        used.sort_unstable();
        used.dedup();
        let members = workers.map(used, |feature| Member::new(table, feature, &rows));

        let without_fold = workers.try_map(0..CROSS_FITTED, |fold| {
            let member = |feature| &members[members.partition_point(|it| it.feature < feature)];
            let chosen = Vec::from_iter(chosen[fold].iter().map(|&(at, way)| (member(at), way)));
            shared(problem, regressed(problem, &chosen, &training[fold])?, &training[fold], fold)
        })?;
        let mut parts = without_fold.concat();
        parts.sort_by_key(|curve| curve.feature);
        // Folds may differ on a weak column's direction. The stronger side keeps it monotone.
        let sums = summed(parts.clone());
        let sum_of = |part: &Curve| &sums[sums.partition_point(|sum| sum.feature < part.feature)];
        parts.retain(|part| part.rise() * sum_of(part).rise() > 0.0);
        let mut curves = Vec::from_iter(
            summed(parts).into_iter().map(|sum| sum.scaled(1.0 / CROSS_FITTED as f64)),
        );
        set_means(problem, &mut curves);
        Ok(Self { curves, without_fold, folds })
    }

    /// A row's score by the blend that did not see it.
    pub fn out_of_fold(&self, table: &Table, row: usize) -> f64 {
        start_score(&self.without_fold[self.folds.of(row as u32)], 0.0, table, row)
    }
}

impl Member {
    fn new(table: &Table, feature: usize, rows: &[WeightedRow]) -> Self {
        let column = &table.columns[feature];
        let mut shapes = Vec::from(shapes(feature, column, rows));
        if rows.iter().any(|row| column.get(row.index as usize).is_nan()) {
            let flat = shapes[0].clone().scaled(0.0);
            shapes.extend([1.0, -1.0].map(|missing| Curve { missing, ..flat.clone() }));
        }
        Self { feature, shapes }
    }
}

/// The rows, with each class weighing as much as the rarer one has rows.
fn balanced(mut rows: Vec<WeightedRow>) -> Vec<WeightedRow> {
    let (mut count, mut total) = ([0f64; 2], [0.0; 2]);
    for row in &rows {
        count[row.class()] += 1.0;
        total[row.class()] += row.weight;
    }
    for row in &mut rows {
        row.weight *= count[0].min(count[1]) / total[row.class()];
    }
    rows
}

/// The columns that are more than noise, each with 1 if it rises with the event, or else −1.
fn informative(
    problem: Problem,
    columns: &[usize],
    rows: &[WeightedRow],
) -> Result<Vec<(usize, f64)>> {
    let Problem { config, sampler, workers, control, .. } = problem;
    let table = &problem.data.table;
    let mut members = workers.try_map(columns, |&feature| {
        control.check()?;
        let scored = |row: &WeightedRow| row.scored(table.columns[feature].get(row.index as usize));
        Ok((
            feature,
            ScoreTrend::new(rows.iter().map(scored)).evidence / sampler.redundancy().sqrt(),
        ))
    })?;
    members.retain(|(feature, z)| config.rising.get(feature).is_none_or(|&it| it == (*z > 0.0)));
    members.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let least = members.first().map_or(0.0, |best| SURE.min(SHARE_OF_BEST * best.1.abs()));
    members.retain(|member| member.1.abs() > least);
    members.truncate(MOST_REGRESSED);
    members.sort_by_key(|member| member.0);
    Ok(members.into_iter().map(|(feature, z)| (feature, z.signum())).collect())
}

/// One curve for each member: its shapes and the effect of a gap, weighted by one regression.
fn regressed(
    problem: Problem,
    members: &[(&Member, f64)],
    rows: &[WeightedRow],
) -> Result<Vec<Curve>> {
    let scarcity = (2.0 * SCARCE_ROWS / rows.iter().map(|row| row.weight).sum::<f64>()).max(1.0);
    let (mut terms, mut ridges) = (Vec::new(), Vec::new());
    for &(member, direction) in members {
        terms.extend(member.shapes.iter().map(|shape| shape.clone().scaled(direction)));
        ridges.extend(RIDGE_POWERS[..member.shapes.len()].iter().map(|&it| scarcity.powi(it)));
    }
    let (labels, weights): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| (f64::from(row.is_event), row.weight)).unzip();
    let inputs = heights(&problem.data.table, &terms, rows);
    let regression = Regression {
        inputs: inputs.view(),
        labels: &labels,
        weights: &weights,
        offsets: &[],
        ridges: &ridges,
        floor: 0.0,
    };
    let (_, coefficients) = regression.fit(0.0, problem.workers, problem.control)?;
    let weighted = terms.into_iter().zip(coefficients).map(|(term, by)| term.scaled(by + TRACE));
    Ok(summed(weighted.collect()))
}

/// The curves in the shares that are best on the exact objective, as log-odds of `true`.
fn shared(
    problem: Problem,
    curves: Vec<Curve>,
    rows: &[WeightedRow],
    fold: usize,
) -> Result<Vec<Curve>> {
    let mut heights = heights(&problem.data.table, &curves, rows);
    let spread = |heights: ArrayView1<f64>| {
        moments(heights.iter().zip(rows).map(|(&height, row)| (height, row.weight))).1.max(1e-12)
    };
    let spreads: Array1<f64> = heights.map_axis(Axis(1), spread);
    heights /= &spreads.view().insert_axis(Axis(1));
    let start = &spreads / spreads.sum();
    let shares = ShareSearch { problem, heights, rows }.bagged(&start, fold)?;
    let weighted = curves.into_iter().zip(problem.config.event.turn(shares / start));
    Ok(weighted.filter(|pair| pair.1 != 0.0).map(|(curve, by)| curve.scaled(by)).collect())
}

/// Adds up the neighbouring curves of one feature, which have the same knots.
fn summed(mut curves: Vec<Curve>) -> Vec<Curve> {
    curves.dedup_by(|term, sum| {
        let same = term.feature == sum.feature;
        if same {
            sum.knots.iter_mut().zip(&term.knots).for_each(|(to, from)| to.1 += from.1);
            sum.missing += term.missing;
        }
        same
    });
    curves
}

/// Each curve at each row.
fn heights(table: &Table, curves: &[Curve], rows: &[WeightedRow]) -> Array2<f64> {
    let mut heights = vec![0.0; curves.len() * rows.len()];
    for (block, some) in rows.chunks(ROWS_IN_CACHE).enumerate() {
        for (curve, heights) in curves.iter().zip(heights.chunks_mut(rows.len())) {
            let column = &table.columns[curve.feature];
            for (height, row) in heights[block * ROWS_IN_CACHE..].iter_mut().zip(some) {
                *height = curve.at(column.get(row.index as usize));
            }
        }
    }
    Array2::from_shape_vec((curves.len(), rows.len()), heights).expect("the shape is right")
}

fn set_means(problem: Problem, curves: &mut [Curve]) {
    let Problem { population, data, workers, .. } = problem;
    let chunks = population.rows.iter().flat_map(|class| class.chunks(16 * ROWS_IN_CACHE));
    let sums = workers.map(chunks, |rows| {
        let weighted =
            |&index| WeightedRow { is_event: false, index, weight: population.weights.of(index) };
        let rows = Vec::from_iter(rows.iter().map(weighted));
        let weights = Array1::from_iter(rows.iter().map(|row| row.weight));
        (heights(&data.table, curves, &rows) * weights).sum_axis(Axis(1))
    });
    for (at, curve) in curves.iter_mut().enumerate() {
        curve.mean = sums.iter().map(|sums| sums[at]).sum::<f64>()
            / (population.total[0] + population.total[1]);
    }
}
