//! Rows in time: periods, and folds of consecutive rows.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::data::Population;
use crate::defaults::folds::LEAST_SHARE;
use crate::random::Random;

/// See [`super::Holdout::periods`].
pub(super) fn periods(time: &[f64], population: &Population, count: usize) -> Vec<u8> {
    let rarer = &population.rows[population.rarer_class()];
    let mut times = Vec::from_iter(rarer.iter().map(|&row| time[row as usize]));
    times.sort_unstable_by(f64::total_cmp);
    let mut starts = Vec::from_iter((0..count).map(|at| times[at * times.len() / count]));
    starts.dedup();
    time.iter().map(|time| starts[1..].partition_point(|start| start <= time) as u8).collect()
}

/// Each unit's fold, which is a stretch of consecutive units. `None` if one is far short of a class.
pub(super) fn stretches(
    (population, n_rows, groups): (&Population, usize, Option<&[u32]>),
    time: Option<&[f64]>,
    count: usize,
    random: &mut Random,
) -> Option<Vec<u8>> {
    let n_units =
        groups.map_or(n_rows, |groups| groups.iter().max().map_or(0, |&last| last as usize + 1));
    // Each unit's rows of each class, and one of them at random to stand for it.
    let mut units = vec![([0u32; 2], 0); n_units];
    for (class, rows) in population.rows.iter().enumerate() {
        for &row in rows {
            let (size, first) =
                &mut units[groups.map_or(row, |groups| groups[row as usize]) as usize];
            size[class] += 1;
            *first = if size[0] + size[1] == 1 || random.random_ratio(1, size[0] + size[1]) {
                row
            } else {
                *first
            };
        }
    }
    let mut order = Vec::from_iter((0..n_units).filter(|&unit| units[unit].0 != [0; 2]));
    if let Some(time) = time {
        order.shuffle(random);
        order.sort_by(|&a, &b| time[units[a].1 as usize].total_cmp(&time[units[b].1 as usize]));
    } else {
        order.sort_by_key(|&unit| units[unit].1);
    }
    let totals = population.counts().map(|count| count as f64);
    let (mut folds, mut shares, mut passed) = (vec![0; n_units], vec![[0.0; 2]; count], 0.0);
    for unit in order {
        let share = [0, 1].map(|class| f64::from(units[unit].0[class]) / totals[class]);
        let fold = ((passed * count as f64) as usize).min(count - 1);
        (folds[unit], shares[fold]) =
            (fold as u8, [0, 1].map(|class| shares[fold][class] + share[class]));
        passed += share[0].midpoint(share[1]);
    }
    let least = if time.is_some() { 0.0 } else { LEAST_SHARE / count as f64 };
    shares.iter().flatten().all(|&share| share > least).then_some(folds)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn population(is_event: impl Fn(u32) -> bool) -> Population {
        let rows = [false, true]
            .map(|class| Vec::from_iter((0..240).filter(|&row| is_event(row) == class)));
        Population {
            total: rows.each_ref().map(|it| it.len() as f64),
            rows,
            weights: Default::default(),
            scale: 1.0,
        }
    }

    #[test]
    fn folds_follow_the_time_or_else_the_rows_unless_those_are_sorted_by_class() {
        let (mixed, random) = (population(|row| row % 4 == 0), &mut Random::seed_from_u64(0));
        let by_row = stretches((&mixed, 240, None), None, 3, random).unwrap();
        assert!(by_row.is_sorted() && by_row[70] == 0 && by_row[90] == 1 && by_row[170] == 2);
        let backwards = Vec::from_iter((0..240).map(|row| -f64::from(row)));
        assert!(
            stretches((&mixed, 240, None), Some(&backwards), 3, random)
                .unwrap()
                .iter()
                .rev()
                .is_sorted()
        );
        assert_eq!(stretches((&population(|row| row < 60), 240, None), None, 3, random), None);
    }

    #[test]
    fn rows_of_one_time_share_a_period() {
        let time = Vec::from_iter((0..240).map(|row| f64::from(row / 80)));
        let found = periods(&time, &population(|row| row % 4 == 0), 10);
        assert!(found.iter().zip(&time).all(|(&period, &time)| f64::from(period) == time));
    }
}
