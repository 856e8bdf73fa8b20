//! What the margin loss asks of a row, by its class and its score.
//!
//! A row's slope is the share of its pairs that miss the margin, and its curvature the share that
//! lie at it. Both are averaged over margins with a logistic spread, which makes scores log-odds.

use super::gains::Sums;
use super::scores::Scores;
use crate::data::Mass;
use crate::defaults::scores::{LEVELS, POINTS, POINTS_PER_LEVEL};
use crate::kernels::kernel;
use crate::logistic::dot;
use crate::metric::Objective;

pub(super) struct Slopes {
    /// Scores are pooled into levels of this many points, from the highest.
    pub spacing: usize,
    /// Each row's level.
    pub levels: Vec<u8>,
    /// For each class and level: the share of a row's pairs that miss the margin.
    pub misses: [Vec<f32>; 2],
    /// Their mean, which is the same in both classes.
    pub mean: f64,
    /// The slope upwards and the curvature of a weight of 1 there, in units of a row of the rarer class.
    pub of_level: [[Sums; 256]; 2],
    /// The share of the population that such a weight is.
    pub per_weight: Mass<f32>,
}

impl Slopes {
    /// `margin` is in points. The rarer class is worth `evidence` rows.
    pub fn new(scores: &Scores, objective: &Objective, margin: f64, evidence: f64) -> Self {
        let (histogram, prior) = (&scores.histogram, objective.prior);
        let spacing = histogram.range().div_ceil(LEVELS).max(POINTS_PER_LEVEL);
        let masses = Vec::from_iter(histogram.masses.chunks(spacing).map(|level| {
            let sum = level.iter().fold([0; 2], |sum, mass| [sum[0] + mass[0], sum[1] + mass[1]]);
            [0, 1].map(|class| sum[class] as f64 * scores.factor[class])
        }));
        let [mut negatives, positives] = [0, 1]
            .map(|class| Vec::from_iter(masses.iter().map(|mass| mass[class] / prior[class])));
        let emphasis = objective.emphasis(&negatives);
        negatives.iter_mut().zip(&emphasis).for_each(|(share, emphasis)| *share *= emphasis);

        // For each gap in levels, from that of the lowest positive over the highest negative.
        let (count, step) = (masses.len(), spacing as f64 / POINTS);
        let (first, ratio) = ((1.0 - count as f64) * step - margin / POINTS, libm::exp(step));
        let odds = std::iter::successors(Some(libm::exp(first)), |odds| Some(odds * ratio));
        let misses = Vec::from_iter(odds.take(2 * count - 1).map(|odds| 1.0 / (1.0 + odds)));
        let near = Vec::from_iter(misses.iter().map(|miss| miss * (1.0 - miss)));
        let lowest_first = Vec::from_iter(positives.iter().rev().copied());
        let sums = |others: &[f64], first: usize, times: f64| {
            [&misses, &near].map(|gaps| (times * dot(others, &gaps[first..][..count])) as f32)
        };
        let sums: [Vec<_>; 2] = [
            (0..count).map(|level| sums(&lowest_first, level, emphasis[level])).collect(),
            (0..count).map(|level| sums(&negatives, count - 1 - level, 1.0)).collect(),
        ];
        let misses = sums.each_ref().map(|class| Vec::from_iter(class.iter().map(|it| it[0])));
        let mean =
            misses[1].iter().zip(&positives).map(|(&miss, share)| f64::from(miss) * share).sum();
        let mut of_level = [[[0.0; 2]; 256]; 2];
        for (class, sign) in [(0, -1.0), (1, 1.0)] {
            let scale = (evidence * scores.factor[class] / prior[class]) as f32;
            let levels = of_level[class].iter_mut().zip(&sums[class]);
            levels.for_each(|(to, it)| *to = [sign * scale * it[0], scale * it[1]]);
        }
        let (levels, per_weight) =
            (levels(&scores.points, histogram.top, spacing), scores.factor.map(|it| it as f32));
        Self { spacing, levels, misses, mean, of_level, per_weight }
    }
}

kernel! {
    /// Those of rows that are only watched mean nothing.
    fn levels(points: &[i32], top: i32, spacing: usize) -> Vec<u8> {
        // Exact, since scores span less than 2^16 points.
        let (per_point, mut levels) = (1.0 / spacing as f32, vec![0; points.len()]);
        for (level, &points) in levels.iter_mut().zip(points) {
            // Adding 1.5 × 2^23 rounds to a whole number, and leaves it in the last bits.
            *level = ((((top - points) as f32 + 0.5) * per_point - 0.5) + 12_582_912.0).to_bits() as u8;
        }
        levels
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Weights;
    use crate::logistic::probability;
    use crate::metric::Target;

    #[test]
    fn slopes_match_a_count_of_the_pairs() {
        let objective =
            Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.7, 0.3] };
        let points = Vec::from_iter((0..40).map(|row| row * row % 31 * POINTS_PER_LEVEL as i32));
        let rows = [Vec::from_iter(0..28), Vec::from_iter(28..40)];
        let scores = Scores::new(objective, points.clone(), &rows, &Weights::default());
        let slopes = Slopes::new(&scores, &objective, 20.0, 1.0);
        for (class, sign) in [(0, -1), (1, 1)] {
            for (row, own) in rows[class].iter().map(|&row| (row as usize, points[row as usize])) {
                let lead = |&other: &u32| f64::from(sign * (own - points[other as usize]));
                let misses =
                    rows[1 - class].iter().map(|it| probability((20.0 - lead(it)) / POINTS));
                let expected = misses.sum::<f64>() / rows[1 - class].len() as f64;
                let slope = slopes.misses[class][usize::from(slopes.levels[row])];
                assert!((f64::from(slope) - expected).abs() < 1e-6);
            }
        }
    }
}
