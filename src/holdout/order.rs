//! Rows in time: periods, and folds of consecutive rows.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::data::Population;
use crate::defaults::folds::{LEAST_SHARE, STRETCHES};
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

/// Each unit's fold. Stretches of consecutive units, with equal parts of the rarer class, go to the
/// folds in turn. `None` if that leaves a stretch far short of a class.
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
    let (totals, rarer) = (population.counts(), population.rarer_class());
    let n_stretches = crate::params::tune(
        if time.is_some() { "tstretches" } else { "stretches" },
        STRETCHES as f64,
    ) as usize
        * count;
    if n_stretches == 0 {
        return None;
    }
    let (mut folds, mut sizes, mut passed) = (vec![0; n_units], vec![[0; 2]; n_stretches], 0);
    for unit in order {
        let (stretch, size) =
            ((passed * n_stretches / totals[rarer]).min(n_stretches - 1), units[unit].0);
        folds[unit] = (stretch % count) as u8;
        (0..2).for_each(|class| sizes[stretch][class] += size[class] as usize);
        passed += size[rarer] as usize;
    }
    let is_ample = |size: usize, class: usize| {
        (size * n_stretches) as f64 > LEAST_SHARE * totals[class] as f64
    };
    sizes.iter().all(|size| (0..2).all(|class| is_ample(size[class], class))).then_some(folds)
}
