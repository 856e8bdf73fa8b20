//! The weighted curves from which an ensembler's runs start.

use ndarray::{Array1, Array2, Axis};

use super::logistic::non_negative_fit;
use super::shapes::{Row, evidence, moments, shapes};
use super::shares::{BAGS, Search};
use crate::data::{Dataset, Table};
use crate::error::Result;
use crate::metric::objective::Objective;
use crate::model::curve::Curve;
use crate::params::{Booster, Monotone};
use crate::sample::{ByClass, Population, Stream, random};
use crate::workers::{Control, Workers};

const ROWS_PER_CLASS: usize = 20_000;
/// With many columns, fewer rows are used: at most this many cells of each class.
const CELLS_PER_CLASS: usize = 500_000;
/// The regression is quadratic in the columns, so only the strongest take part.
const MAX_COLUMNS: usize = 256;
/// A column whose AUC is within this many standard errors of one half is taken for noise.
const MIN_EVIDENCE: f64 = 3.0;
/// With fewer rows than this in the rarer class, the regression is held back harder.
const SCARCE_ROWS: f64 = 125.0;
/// Every shape keeps a trace of weight, so that a column's curve rises strictly.
const TRACE: f64 = 1e-3;

const AUC_WEIGHT: f64 = 0.5;

/// Curves whose sum ranks the rows well, on about the scale of the log-odds of `true`.
pub(super) fn blend(
    params: &Booster,
    data: &Dataset,
    population: &Population,
    columns: &[usize],
) -> Result<Vec<Curve>> {
    let (table, idle) = (&data.table, Control::default());
    let control = data.control.unwrap_or(&idle);
    let objective = Objective {
        target: params.metric.target(population.total, population.scale)?,
        auc_weight: params.auc_weight.unwrap_or(AUC_WEIGHT),
        prior: population.prior(),
    };
    let workers = Workers::new(table.n_jobs, BAGS)?;
    let cap = ROWS_PER_CLASS.min(CELLS_PER_CLASS / columns.len().min(MAX_COLUMNS));
    let drawn = population.capped(cap, &mut random(params.random_state, Stream::Blend, 0));
    let rows = balanced(population, &drawn);

    let members = members(params, table, columns, &rows, &workers, control)?;
    if members.is_empty() {
        return Ok(Vec::new());
    }
    let curves = regressed(table, &members, &rows, &workers, control)?;
    let mut heights = heights(table, &curves, &rows);
    let spread = |heights: ndarray::ArrayView1<f64>| {
        moments(heights.iter().zip(&rows).map(|(&height, row)| (height, row.2))).1.max(1e-12)
    };
    let spreads = heights.map_axis(Axis(1), spread);
    heights /= &spreads.view().insert_axis(Axis(1));

    let search = Search { heights, drawn: &drawn, population, objective, control };
    let start = &spreads / spreads.sum();
    let shares = search.bagged(&start, params.random_state, &workers)?;

    let towards_true = if params.pos_label { 1.0 } else { -1.0 };
    let factors = towards_true * shares / start;
    let weighted = curves.into_iter().zip(factors).filter(|pair| pair.1 != 0.0);
    Ok(workers.map(weighted, |(curve, factor)| with_mean(curve.scaled(factor), table, population)))
}

/// The drawn rows, with each class weighing as much as the rarer one has rows.
fn balanced(population: &Population, drawn: &ByClass) -> Vec<Row> {
    let rarer = drawn[0].len().min(drawn[1].len()) as f64;
    let rescale = |(event, row, weight): Row| {
        (event, row, weight * rarer / population.total[usize::from(event)])
    };
    population.represented(drawn).into_iter().map(rescale).collect()
}

/// The columns that are more than noise, each with 1 if it rises with the event, or else −1.
fn members(
    params: &Booster,
    table: &Table,
    columns: &[usize],
    rows: &[Row],
    workers: &Workers,
    control: &Control,
) -> Result<Vec<(usize, f64)>> {
    let mut members = workers.try_map(columns, |&feature| {
        control.check()?;
        Ok((feature, evidence(&table.columns[feature], rows)))
    })?;
    members.retain(|&(feature, z)| {
        let rising = (z > 0.0) == params.pos_label;
        params
            .monotonic_cst
            .get(&feature)
            .is_none_or(|&way| (way == Monotone::Increasing) == rising)
    });
    members.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    // With little data no column is beyond doubt, and the stronger ones must do.
    let least = members.first().map_or(0.0, |best| MIN_EVIDENCE.min(best.1.abs() / 4.0));
    members.retain(|member| member.1.abs() > least);
    members.truncate(MAX_COLUMNS);
    members.sort_by_key(|member| member.0);
    Ok(members.into_iter().map(|(feature, z)| (feature, z.signum())).collect())
}

/// One curve for each member: its shapes and the effect of a gap, weighted by one regression.
fn regressed(
    table: &Table,
    members: &[(usize, f64)],
    rows: &[Row],
    workers: &Workers,
    control: &Control,
) -> Result<Vec<Curve>> {
    let terms = workers.map(members, |&(feature, direction)| {
        let column = &table.columns[feature];
        let mut terms =
            Vec::from(shapes(feature, column, rows).map(|shape| shape.scaled(direction)));
        if rows.iter().any(|row| column.get(row.1 as usize).is_nan()) {
            let flat = terms[0].clone().scaled(0.0);
            terms.extend([1.0, -1.0].map(|missing| Curve { missing, ..flat.clone() }));
        }
        terms
    });
    // On few rows the differences between columns are mostly luck, and more so those in rank.
    let rarer = rows.iter().map(|row| row.2).sum::<f64>() / 2.0;
    let scarcity = (SCARCE_ROWS / rarer).max(1.0);
    let ridges = [3, 3, 2, 0, 0].map(|power| scarcity.powi(power));
    let ridges = terms.iter().flat_map(|terms| &ridges[..terms.len()]).copied().collect();
    let terms = terms.concat();
    let labels: Array1<f64> = rows.iter().map(|row| f64::from(row.0)).collect();
    let weights: Array1<f64> = rows.iter().map(|row| row.2).collect();
    let coefficients = non_negative_fit(
        &heights(table, &terms, rows),
        &ridges,
        labels.view(),
        weights.view(),
        control,
    )?;
    let weighted =
        terms.into_iter().zip(coefficients).map(|(term, weight)| term.scaled(weight + TRACE));
    let mut curves: Vec<Curve> = weighted.collect();
    curves.dedup_by(|term, sum| {
        let same = term.feature == sum.feature;
        if same {
            sum.knots.iter_mut().zip(&term.knots).for_each(|(to, from)| to.1 += from.1);
            sum.missing += term.missing;
        }
        same
    });
    Ok(curves)
}

/// Each curve at each row.
fn heights(table: &Table, curves: &[Curve], rows: &[Row]) -> Array2<f64> {
    Array2::from_shape_fn((curves.len(), rows.len()), |(at, row)| {
        curves[at].at(table.columns[curves[at].feature].get(rows[row].1 as usize))
    })
}

fn with_mean(curve: Curve, table: &Table, population: &Population) -> Curve {
    let column = &table.columns[curve.feature];
    let term = |&row: &u32| curve.at(column.get(row as usize)) * population.weights.of(row);
    let sum: f64 = population.rows.iter().flatten().map(term).sum();
    Curve { mean: sum / (population.total[0] + population.total[1]), ..curve }
}
