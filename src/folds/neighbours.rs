//! Rows that are not equal, but were made from one another: snapshots and jitter.

use rand::RngExt;

use super::copies::LabelledRow;
use crate::data::Table;
use crate::defaults::groups::*;
use crate::kernels::cuts::count_cuts_below;
use crate::random::{Random, Stream, random};

/// The columns that are compared, at most, and the rows among which each looks for its copies.
const WIDTH: usize = 32;
const NEIGHBOURS: usize = 32;

struct RankedRow {
    /// In each column, from 0 to 255.
    ranks: [u8; WIDTH],
    is_event: bool,
    index: u32,
}

fn compared<'a>(table: &'a Table) -> impl Iterator<Item = &'a crate::data::Column<'a>> {
    table.columns.iter().step_by(table.columns.len().div_ceil(WIDTH))
}

/// Pairs of `rows` that are far closer to each other than to their other neighbours. There are none
/// unless such pairs also agree on the label far more often than those neighbours do.
pub(super) fn near_pairs(table: &Table, rows: &[LabelledRow], searches: usize) -> Vec<(u32, u32)> {
    let blank = |&LabelledRow { is_event, index }| RankedRow { ranks: [0; WIDTH], is_event, index };
    let mut points = Vec::from_iter(rows.iter().map(blank));
    let numbers = Vec::from_iter(rows.iter().map(|row| row.index));
    let mut ranks = vec![0; rows.len()];
    for (at, column) in compared(table).enumerate() {
        let values = column.gather(&numbers);
        let marks = (0..255).map(|mark| values[mark * values.len() / 255]);
        let mut marks = Vec::from_iter(marks.filter(|it| !it.is_nan()));
        marks.sort_unstable_by(f64::total_cmp);
        count_cuts_below(&marks, &values, &mut ranks);
        points.iter_mut().zip(&ranks).for_each(|(point, &rank)| point.ranks[at] = rank as u8);
    }
    let width = compared(table).count();
    let random = &mut random(0, Stream::Copies, 1);
    let mut pairs = Vec::new();
    // The pairs whose labels differ, and how many would if they were mere neighbours.
    let (mut disagreeing, mut expected) = (0.0, 0.0);
    for _ in 0..searches {
        for_each_neighbourhood(&mut points, width, random, &mut |near| {
            let events = near.iter().filter(|it| it.is_event).count() as f64 / near.len() as f64;
            // For each: the sum of its distances, and the least that is not 0 with its place.
            let mut found = [(0, u32::MAX); NEIGHBOURS];
            for (a, b) in (0..near.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let apart = distance(&near[a].ranks, &near[b].ranks);
                for (own, other) in [(a, b), (b, a)] {
                    let (sum, least) = &mut found[own];
                    *sum += apart;
                    *least = (*least).min(apart.wrapping_sub(1) << 8 | other as u32);
                }
            }
            for (a, (sum, least)) in near.iter().zip(found) {
                if f64::from((least >> 8) + 1) * (near.len() as f64) < NEAR * f64::from(sum) {
                    let b = &near[least as usize % 256];
                    pairs.push((a.index, b.index));
                    disagreeing += f64::from(a.is_event != b.is_event);
                    expected += if a.is_event { 1.0 - events } else { events };
                }
            }
        });
    }
    // With a few more in doubt, so that a small or a clean table shows nothing by chance.
    let are_copies = disagreeing + MIN_GROUPS as f64 <= NEAR_DISAGREEMENT * expected;
    if are_copies { pairs } else { Vec::new() }
}

/// A column that is far apart, such as the month, counts no more than one that is an eighth apart.
fn distance(a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b).min(32))).sum()
}

/// Halves the points on one random column after another, until few are left together.
fn for_each_neighbourhood(
    points: &mut [RankedRow],
    width: usize,
    random: &mut Random,
    visit: &mut impl FnMut(&[RankedRow]),
) {
    if points.len() <= NEIGHBOURS {
        return visit(points);
    }
    let (first, middle) = (random.random_range(0..width), points.len() / 2);
    // Ties go by the next columns, so that near copies stay on one side.
    let key = |point: &RankedRow| {
        u32::from_be_bytes(std::array::from_fn(|at| point.ranks[(first + at) % width]))
    };
    points.select_nth_unstable_by_key(middle, |point| (key(point), point.index));
    let (low, high) = points.split_at_mut(middle);
    [low, high].into_iter().for_each(|half| for_each_neighbourhood(half, width, random, visit));
}
