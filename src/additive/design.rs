//! The additive model's regression as a matrix. Its first coefficient is a constant, and then come each feature's.

use super::shapes::Shapes;
use crate::defaults::additive::RIDGE;
use crate::kernels::kernel;
use crate::kernels::lanes::Lanes;
use crate::workers::Workers;

/// The features are shared out in at most this many tasks, of at least this many cells.
const MAX_TASKS: usize = 8;
const CELLS_PER_TASK: usize = 100_000;

pub(super) struct Design<'a> {
    pub features: Vec<Shapes>,
    pub n_rows: usize,
    pub workers: &'a Workers,
}

impl Design<'_> {
    /// The mean square over the rows of what each coefficient multiplies.
    pub fn variances(&self) -> Vec<f32> {
        std::iter::once(1.0).chain(self.features.iter().flat_map(Shapes::variances)).collect()
    }

    /// The penalty on each coefficient.
    pub fn ridges(&self) -> Vec<f32> {
        let of_features =
            self.features.iter().flat_map(|it| std::iter::repeat_n(it.ridge, it.width()));
        std::iter::once(RIDGE).chain(of_features).collect()
    }

    /// Each feature's height in each of its slots.
    pub fn heights(&self, coefficients: &[Lanes]) -> Vec<Vec<Lanes>> {
        let mut rest = &coefficients[1..];
        let own = |it: &Shapes| it.heights(rest.split_off(..it.width()).expect("there are enough"));
        self.features.iter().map(own).collect()
    }

    fn per_task(&self) -> usize {
        let cells: usize = self.features.iter().flat_map(|it| &it.rows).map(Vec::len).sum();
        self.features.len().div_ceil((cells / CELLS_PER_TASK).clamp(1, MAX_TASKS))
    }

    /// The matrix's transpose times the rows' `residuals`.
    pub fn gradient(&self, residuals: &[Lanes]) -> Vec<Lanes> {
        let total = residuals.iter().fold(Lanes::default(), |sum, &it| sum + it);
        let gradient = self.workers.map(self.features.chunks(self.per_task()), |some| {
            Vec::from_iter(some.iter().flat_map(|it| it.gradient(slot_sums(it, residuals), total)))
        });
        [vec![total], gradient.concat()].concat()
    }

    /// The matrix times some `coefficients`.
    pub fn scores(&self, coefficients: &[Lanes]) -> Vec<Lanes> {
        let (heights, per_task) = (self.heights(coefficients), self.per_task());
        let usual = self.features.iter().zip(&heights).map(|(it, heights)| heights[it.usual]);
        let mut scores = vec![usual.fold(coefficients[0], |sum, it| sum + it); self.n_rows];
        let tasks = self.features.chunks(per_task).zip(heights.chunks(per_task));
        for sums in
            self.workers.map(tasks, |(some, heights)| above_usual(some, heights, self.n_rows))
        {
            scores.iter_mut().zip(sums).for_each(|(score, sum)| *score = *score + sum);
        }
        scores
    }
}

kernel! {
    fn slot_sums(feature: &Shapes, values: &[Lanes]) -> Vec<Lanes> {
        let mut sums = vec![Lanes::default(); feature.rows.len()];
        for (sum, rows) in sums.iter_mut().zip(&feature.rows) {
            // Four sums, so that no addition waits for the last.
            let ((fours, rest), mut parts) = (rows.as_chunks::<4>(), [Lanes::default(); 4]);
            for rows in fours {
                (0..4).for_each(|at| parts[at] = parts[at] + values[usize::from(rows[at])]);
            }
            rest.iter().for_each(|&row| parts[0] = parts[0] + values[usize::from(row)]);
            *sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        }
        sums
    }
}

kernel! {
    /// The sum of each row's heights, less those of the usual slots.
    fn above_usual(features: &[Shapes], heights: &[Vec<Lanes>], n_rows: usize) -> Vec<Lanes> {
        let mut sums = vec![Lanes::default(); n_rows];
        for (feature, heights) in features.iter().zip(heights) {
            for (rows, &height) in feature.rows.iter().zip(heights) {
                let height = height - heights[feature.usual];
                rows.iter().for_each(|&row| sums[usize::from(row)] = sums[usize::from(row)] + height);
            }
        }
        sums
    }
}
