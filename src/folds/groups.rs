//! Groups of rows, and how much evidence they hold.

use crate::data::Population;
use crate::defaults::groups::MIN_GROUPS;
use crate::error::{Result, ensure};

pub(super) struct Groups<'a> {
    pub of_row: &'a [u32],
    /// The groups that hold only negatives, only positives, and both.
    pub strata: [Vec<u32>; 3],
    pub count: usize,
    /// The rows that are worth one independent row, by how alike a group's labels are.
    pub redundancy: f64,
}

impl<'a> Groups<'a> {
    pub fn new(of_row: &'a [u32], population: &Population) -> Result<Self> {
        let count = of_row.iter().max().map_or(0, |&last| last as usize + 1);
        // By their first rows with any weight, so that the other rows have no effect.
        let mut held = vec![(u32::MAX, [0u32; 2]); count];
        for (class, rows) in population.rows.iter().enumerate() {
            for &row in rows {
                let (first, size) = &mut held[of_row[row as usize] as usize];
                (*first, size[class]) = (row.min(*first), size[class] + 1);
            }
        }
        held.retain(|group| group.1 != [0; 2]);
        held.sort_unstable();
        let (mut strata, mut within) = (<[Vec<u32>; 3]>::default(), 0.0);
        for &(row, [others, events]) in &held {
            let stratum = if others > 0 && events > 0 { 2 } else { usize::from(events > 0) };
            strata[stratum].push(of_row[row as usize]);
            within += f64::from(others) * f64::from(events) / f64::from(others + events);
        }
        // The labels' variance over that within a group: 1 for independent rows.
        let [others, events] = population.counts().map(|it| it as f64);
        let n_groups = held.len() as f64;
        let rows = others + events;
        let ratio = others * events / (rows * rows) * (rows - n_groups) / within;
        let groups =
            Self { of_row, strata, count, redundancy: ratio.min(rows / n_groups).max(1.0) };
        let [others, events] = groups.holders();
        ensure!(
            others.min(events) >= MIN_GROUPS,
            "too few groups: each class must appear in at least {MIN_GROUPS} groups, so that some \
             can be held out for validation, but the event is in {events} and the other class is \
             in {others}. Use smaller groups, or add data."
        );
        Ok(groups)
    }

    /// The groups that have rows of each class.
    pub fn holders(&self) -> [usize; 2] {
        [0, 1].map(|class| self.strata[class].len() + self.strata[2].len())
    }
}
