//! Rows that are not equal, but were made from one another: snapshots, jitter and interpolation.

use rand::RngExt;

use crate::data::{Population, Table};
use crate::defaults::units::*;
use crate::kernels::cuts::count_cuts_below;
use crate::random::{Random, Stream, choose, random};

/// The columns that are compared, at most, and the rows among which each looks for its copies.
const WIDTH: usize = 32;
const NEIGHBOURS: usize = 32;
/// Single precision leaves a point this far off its line, as a share of its own size.
const ROUNDING: f64 = 1e-6;

/// A row's rank in each column, from 0 to 255, its class, and the row.
type Point = ([u8; WIDTH], bool, u32);

fn compared<'a>(table: &'a Table) -> impl Iterator<Item = &'a crate::data::Column<'a>> {
    table.columns.iter().step_by(table.columns.len().div_ceil(WIDTH))
}

/// Pairs of `rows` that are far closer to each other than to their other neighbours. There are none
/// unless such pairs also agree on the label far more often than those neighbours do.
pub(super) fn near_pairs(table: &Table, rows: &[(bool, u32)], searches: usize) -> Vec<(u32, u32)> {
    let mut points = Vec::from_iter(rows.iter().map(|&(class, row)| ([0; WIDTH], class, row)));
    let (numbers, mut ranks) = (Vec::from_iter(rows.iter().map(|row| row.1)), vec![0; rows.len()]);
    for (at, column) in compared(table).enumerate() {
        let values = column.gather(&numbers);
        let marks = (0..255).map(|mark| values[mark * values.len() / 255]);
        let mut marks = Vec::from_iter(marks.filter(|it| !it.is_nan()));
        marks.sort_unstable_by(f64::total_cmp);
        count_cuts_below(&marks, &values, &mut ranks);
        points.iter_mut().zip(&ranks).for_each(|(point, &rank)| point.0[at] = rank as u8);
    }
    let (width, random) = (compared(table).count(), &mut random(0, Stream::Copies, 1));
    let (mut pairs, mut disagreement) = (Vec::new(), [0.0; 2]);
    for _ in 0..searches {
        for_each_neighbourhood(&mut points, width, random, &mut |near| {
            let events = near.iter().filter(|it| it.1).count() as f64 / near.len() as f64;
            // For each: the sum of its distances, and the least that is not 0 with its place.
            let mut found = [(0, u32::MAX); NEIGHBOURS];
            for (a, b) in (0..near.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let apart = distance(&near[a].0, &near[b].0);
                for (own, other) in [(a, b), (b, a)] {
                    let (sum, least) = &mut found[own];
                    (*sum, *least) =
                        (*sum + apart, (*least).min(apart.wrapping_sub(1) << 8 | other as u32));
                }
            }
            for (a, (sum, least)) in near.iter().zip(found) {
                if f64::from((least >> 8) + 1) * (near.len() as f64) < NEAR * f64::from(sum) {
                    let b = &near[least as usize % 256];
                    pairs.push((a.2, b.2));
                    disagreement[0] += f64::from(a.1 != b.1);
                    disagreement[1] += if a.1 { 1.0 - events } else { events };
                }
            }
        });
    }
    // With a few more in doubt, so that a small or a clean table shows nothing by luck.
    let are_copies = disagreement[0] + MIN_GROUPS as f64 <= MIXED / 2.0 * disagreement[1];
    if are_copies { pairs } else { Vec::new() }
}

/// A column that is far apart, such as the month, counts no more than one that is an eighth apart.
fn distance(a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b).min(32))).sum()
}

/// Halves the points on one random column after another, until few are left together.
fn for_each_neighbourhood(
    points: &mut [Point],
    width: usize,
    random: &mut Random,
    visit: &mut impl FnMut(&[Point]),
) {
    if points.len() <= NEIGHBOURS {
        return visit(points);
    }
    let (first, middle) = (random.random_range(0..width), points.len() / 2);
    // Ties go by the next columns, so that near copies stay on one side.
    let key =
        |point: &Point| u32::from_be_bytes(std::array::from_fn(|at| point.0[(first + at) % width]));
    points.select_nth_unstable_by_key(middle, |point| (key(point), point.2));
    let (low, high) = points.split_at_mut(middle);
    [low, high].into_iter().for_each(|half| for_each_neighbourhood(half, width, random, visit));
}

/// The class of which many rows lie on a line between two others, if the other class has none.
pub(super) fn interpolated_class(table: &Table, population: &Population) -> Option<usize> {
    let (n_rows, random) =
        (population.counts().iter().sum::<usize>(), &mut random(0, Stream::Copies, 2));
    // Oversampling leaves no class rare.
    if (population.rarer() as f64) < MIXED * n_rows as f64
        || n_rows as f64 > 2.0 * SPELLED_PER_CLASS
    {
        return None;
    }
    let shares = population.rows.each_ref().map(|rows| {
        let probes = choose(rows, NEIGHBOURS / 2, random);
        let is_fine = |column: &&crate::data::Column| {
            let values = column.gather(&probes);
            column.levels().is_none()
                && values.iter().filter(|it| it.fract().abs() > 0.0).count() as f64
                    > MIXED * probes.len() as f64
        };
        let columns = Vec::from_iter(compared(table).filter(is_fine));
        if columns.len() < 3 {
            return 0.0;
        }
        let columns = Vec::from_iter(columns.iter().map(|column| column.gather(rows)));
        let is_made =
            |probe: &&u32| lies_between(&columns, rows.partition_point(|row| row < probe));
        probes.iter().filter(is_made).count() as f64 / probes.len() as f64
    });
    (0..2).find(|&class| shares[class] >= MIXED && shares[1 - class] == 0.0)
}

/// Whether a row is on the line between two of its nearest neighbours.
fn lies_between(columns: &[Vec<f64>], row: usize) -> bool {
    let mut squares = vec![0.0; columns[0].len()];
    for column in columns {
        squares
            .iter_mut()
            .zip(column)
            .for_each(|(sum, value)| *sum += (value - column[row]).powi(2));
    }
    let mut nearest = Vec::with_capacity(NEIGHBOURS + 1);
    for (other, &square) in squares.iter().enumerate() {
        if square > 0.0 && nearest.get(NEIGHBOURS - 1).is_none_or(|last: &(f64, _)| square < last.0)
        {
            nearest.insert(nearest.partition_point(|it| it.0 <= square), (square, other));
            nearest.truncate(NEIGHBOURS);
        }
    }
    let is_line = |&(from_a, a): &(f64, usize), &(from_b, b): &(f64, usize)| {
        let share = from_a.sqrt() / (from_a.sqrt() + from_b.sqrt());
        let fits = |it: &Vec<f64>| {
            (it[a] + share * (it[b] - it[a]) - it[row]).abs()
                <= ROUNDING * (it[a].abs() + it[b].abs())
        };
        columns.iter().all(fits) && columns.iter().filter(|it| it[a] != it[b]).count() >= 3
    };
    nearest.iter().enumerate().any(|(at, a)| nearest[..at].iter().any(|b| is_line(a, b)))
}
