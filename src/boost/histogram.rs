//! How much of each class has each score. Scores are whole numbers, so this gives the exact metric.

use crate::data::{ByClass, Mass, Weights};
use crate::kernels::kernel;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Histogram {
    pub top: i32,
    /// The weight at each score, from `top` down.
    pub masses: Vec<Mass<i64>>,
}

impl Histogram {
    pub fn range(&self) -> usize {
        self.masses.len() - 1
    }

    /// Becomes that of `rows`. It writes in place, to spare each tree an allocation.
    pub fn tally(&mut self, points: &[i32], rows: &ByClass, weights: &Weights) {
        let (bottom, top) = extremes(points);
        self.masses.clear();
        self.masses.resize((top - bottom) as usize + 1, [0; 2]);
        let masses = &mut self.masses[..];
        let depth = |row: u32| (top - points[row as usize]) as u32 as usize;
        for (class, rows) in rows.iter().enumerate() {
            if let Some(each) = weights.each() {
                rows.iter().for_each(|&row| masses[depth(row)][class] += each[row as usize] as i64);
                continue;
            }
            // Four reads before four writes, so that they overlap.
            let (fours, rest) = rows.as_chunks::<4>();
            for four in fours {
                four.map(depth).into_iter().for_each(|depth| masses[depth][class] += 1);
            }
            rest.iter().for_each(|&row| masses[depth(row)][class] += 1);
        }
        // Rows that are only watched may lie beyond the run's own.
        let occupied = |mass: &Mass<i64>| mass[0] + mass[1] > 0;
        self.masses.truncate(self.masses.iter().rposition(occupied).unwrap_or(0) + 1);
        let first = self.masses.iter().position(occupied).unwrap_or(0);
        self.masses.drain(..first);
        self.top = top - first as i32;
    }
}

kernel! {
    fn extremes(values: &[i32]) -> (i32, i32) {
        values.iter().fold((i32::MAX, i32::MIN), |(least, most), &it| (least.min(it), most.max(it)))
    }
}
