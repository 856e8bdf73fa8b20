//! How much of each class has each score. Scores are whole numbers, so this gives the exact metric.

use super::regions::Rows;
use crate::data::{Mass, Weights};
use crate::kernels::kernel;

/// Its methods write in place, because allocating would be a fifth of a small table's round.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Histogram {
    pub top: i32,
    /// The weight at each score, from `top` down.
    pub masses: Vec<Mass<i64>>,
}

impl Histogram {
    pub fn range(&self) -> usize {
        self.masses.len() - 1
    }

    pub fn bottom(&self) -> i32 {
        self.top - self.range() as i32
    }

    pub fn total(&self) -> Mass<i64> {
        self.masses.iter().fold([0; 2], |sum, mass| [sum[0] + mass[0], sum[1] + mass[1]])
    }

    pub fn copy(&mut self, other: &Self) {
        self.top = other.top;
        self.masses.clone_from(&other.masses);
    }

    /// Becomes empty, with room for the scores from `top` down to `bottom`.
    pub fn clear(&mut self, top: i32, bottom: i32) {
        self.top = top;
        self.masses.clear();
        self.masses.resize((top - bottom) as usize + 1, [0; 2]);
    }

    /// Adds `rows`, for whose scores there must be room.
    #[inline(always)]
    pub fn tally(&mut self, rows: Rows, weights: &Weights, score: impl Fn(usize) -> i32) {
        let (top, masses) = (self.top, &mut self.masses[..]);
        let depth = |row: u32| (top - score(row as usize)) as u32 as usize;
        for (class, rows) in rows.into_iter().enumerate() {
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
    }

    /// Adds `other` with its scores raised by `shift`. There must be room for them.
    pub fn add(&mut self, other: &Self, shift: i32) {
        add(self.level_with(other.top + shift), other.masses.as_flattened());
    }

    pub fn subtract(&mut self, part: &Self) {
        subtract(self.level_with(part.top), part.masses.as_flattened());
    }

    fn level_with(&mut self, score: i32) -> &mut [i64] {
        self.masses[(self.top - score) as usize..].as_flattened_mut()
    }

    /// Drops the empty scores at both ends.
    pub fn trim(&mut self) {
        let occupied = |mass: &Mass<i64>| mass[0] + mass[1] > 0;
        self.masses.truncate(self.masses.iter().rposition(occupied).unwrap_or(0) + 1);
        let first = self.masses.iter().position(occupied).unwrap_or(0);
        self.masses.drain(..first);
        self.top -= first as i32;
    }

    /// The histogram after `convert`, which must not reverse any two scores, has changed each one.
    pub fn converted(&self, convert: impl Fn(i32) -> i32) -> Self {
        let mut converted = Self::default();
        converted.clear(convert(self.top), convert(self.bottom()));
        for (depth, mass) in (0..).zip(&self.masses) {
            let sum = &mut converted.masses[(converted.top - convert(self.top - depth)) as usize];
            *sum = [sum[0] + mass[0], sum[1] + mass[1]];
        }
        converted
    }
}

kernel! {
    fn add(sums: &mut [i64], masses: &[i64]) {
        sums.iter_mut().zip(masses).for_each(|(sum, mass)| *sum += mass);
    }
}

kernel! {
    fn subtract(sums: &mut [i64], masses: &[i64]) {
        sums.iter_mut().zip(masses).for_each(|(sum, mass)| *sum -= mass);
    }
}
