//! The one test of "clearly better on held-out rows".

use foldhash::HashMap;

use crate::data::Mass;
use crate::defaults::evidence::{BLOCKS, CLEAR};
use crate::logistic::softplus;
use crate::metric::{Objective, Sweep, TiedScores};
use crate::rows::{ScoredRow, WeightedRow};

/// How much better some scores are than others on the same rows. The standard error is a
/// jackknife's over blocks of whole groups, so it serves any metric.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gain {
    pub mean: f64,
    pub standard_error: f64,
}

/// A row, and its block of the jackknife.
#[derive(Clone, Copy)]
struct BlockedRow {
    row: ScoredRow,
    block: usize,
}

impl Gain {
    /// The fall in mean log loss, from the log-odds `before` to those `after`. Both follow `rows`,
    /// and a row that has NaN in either is left out. `groups` has every row of the table.
    pub fn in_log_loss(
        rows: &[WeightedRow],
        groups: Option<&[u32]>,
        before: &[f64],
        after: &[f64],
    ) -> Self {
        let mut sums = [[0.0; BLOCKS]; 2];
        for [before, after] in paired(rows, groups, before, after) {
            let BlockedRow { row, block } = before;
            let loss = |log_odds: f64| softplus(if row.is_event { -log_odds } else { log_odds });
            sums[0][block] += row.weight * (loss(row.score) - loss(after.row.score));
            sums[1][block] += row.weight;
        }
        Self::jackknife(|without| sum_without(&sums[0], without) / sum_without(&sums[1], without))
    }

    /// The same for the rise in an exact objective.
    pub fn in_ranking(
        objective: &Objective,
        rows: &[WeightedRow],
        groups: Option<&[u32]>,
        before: &[f64],
        after: &[f64],
    ) -> Self {
        let sorted = [0, 1].map(|side| {
            let mut rows =
                Vec::from_iter(paired(rows, groups, before, after).map(|pair| pair[side]));
            rows.sort_by(|a, b| b.row.score.total_cmp(&a.row.score));
            rows
        });
        let mut masses = [[0.0; BLOCKS]; 2];
        for &BlockedRow { row, block } in &sorted[0] {
            masses[row.class()][block] += row.weight;
        }
        Self::jackknife(|without| {
            let total = masses.each_ref().map(|class| sum_without(class, without));
            let factor = [0, 1].map(|class| objective.prior[class] / total[class]);
            let [before, after] = sorted
                .each_ref()
                .map(|rows| objective.value(WithoutBlock { rows, without, factor }));
            if total.contains(&0.0) { f64::NAN } else { after - before }
        })
    }

    /// Whether chance would seldom give this much.
    pub fn is_clear(self) -> bool {
        self.mean > CLEAR * self.standard_error + 1e-12
    }

    /// Whether the change is as clearly for the worse.
    pub fn is_clear_loss(self) -> bool {
        Self { mean: -self.mean, ..self }.is_clear()
    }

    /// From the gain on all the blocks, or without one. NaN, as when a class is in one block, is
    /// never clear.
    fn jackknife(gain: impl Fn(Option<usize>) -> f64) -> Self {
        let each = Vec::from_iter((0..BLOCKS).map(|block| gain(Some(block))));
        let count = BLOCKS as f64;
        let centre = each.iter().sum::<f64>() / count;
        let squares: f64 = each.iter().map(|gain| (gain - centre).powi(2)).sum();
        Self { mean: gain(None), standard_error: (squares * (count - 1.0) / count).sqrt() }
    }
}

fn sum_without(blocks: &[f64], without: Option<usize>) -> f64 {
    blocks.iter().enumerate().filter(|it| Some(it.0) != without).map(|it| it.1).sum()
}

fn paired<'a>(
    rows: &'a [WeightedRow],
    groups: Option<&'a [u32]>,
    before: &'a [f64],
    after: &'a [f64],
) -> impl Iterator<Item = [BlockedRow; 2]> {
    let scores = before.iter().zip(after).map(|(&before, &after)| [before, after]);
    let known = rows
        .iter()
        .zip(scores)
        .filter(|(row, pair)| !(row.weight == 0.0 || pair[0].is_nan() || pair[1].is_nan()));
    let mut numbers = HashMap::default();
    known.enumerate().map(move |(position, (row, pair))| {
        // Groups are numbered as they come, so that rows of no weight have no effect.
        let next = numbers.len();
        let group =
            groups.map_or(position, |it| *numbers.entry(it[row.index as usize]).or_insert(next));
        // Scattered, so that no period in the rows lines up with the blocks.
        let block =
            ((u64::from((group as u32).wrapping_mul(0x9e37_79b9)) * BLOCKS as u64) >> 32) as usize;
        pair.map(|score| BlockedRow { row: row.scored(score), block })
    })
}

/// Sorted rows without one block, with each class scaled to its prior.
#[derive(Clone, Copy)]
struct WithoutBlock<'a> {
    rows: &'a [BlockedRow],
    without: Option<usize>,
    factor: Mass<f64>,
}

impl TiedScores<f64> for WithoutBlock<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut above = [0.0; 2];
        for tie in self.rows.chunk_by(|a, b| a.row.score == b.row.score) {
            for &BlockedRow { row, block } in tie {
                let weight = row.weight * self.factor[row.class()];
                above[row.class()] += if Some(block) == self.without { 0.0 } else { weight };
            }
            sweep.pass(above);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::metric::Target;
    use crate::random::Random;

    const AUC: Objective =
        Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };

    /// The share of 200 trials in which a score of this strength clearly beats one of 0.5. Each of 300
    /// customers has ten equal rows.
    fn clear_share(strength: f64, grouped: bool) -> [f64; 2] {
        let row = |index| WeightedRow { is_event: index / 10 % 2 == 1, index, weight: 1.0 };
        let rows = Vec::from_iter((0..3000).map(row));
        let groups = Vec::from_iter((0..3000).map(|row| row / 10));
        let (groups, mut random, mut shares) =
            (grouped.then_some(&groups[..]), Random::seed_from_u64(0), [0.0; 2]);
        for _ in 0..200 {
            let [before, after] = [0.5, strength].map(|strength| {
                let score =
                    |at: i32| strength * (f64::from(at % 2) - 0.5) + random.random_range(-1.0..1.0);
                Vec::from_iter((0..300).map(score).flat_map(|score| [score; 10]))
            });
            let gains = [
                Gain::in_ranking(&AUC, &rows, groups, &before, &after),
                Gain::in_log_loss(&rows, groups, &before, &after),
            ];
            (0..2).for_each(|at| shares[at] += f64::from(gains[at].is_clear()) / 200.0);
        }
        shares
    }

    #[test]
    fn chance_is_seldom_clear_if_evidence_is_counted_in_groups() {
        assert!(clear_share(0.5, true).iter().all(|&share| share < 0.08));
        assert!(clear_share(0.5, false).iter().all(|&share| share > 0.2));
        assert!(clear_share(1.5, true).iter().all(|&share| share > 0.95));
    }
}
