//! The search against brute force on the rows themselves.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::interval::Searcher;
use super::lattice::{Lattice, Move};
use crate::kernels::with_each_build;
use crate::metric::Objective;
use crate::metric::Target;
use crate::params::Search;

const LEVELS: u32 = 6;
const KEYS: u32 = 90;
/// The search works in single precision.
const TOLERANCE: f64 = 2e-5;

#[derive(Clone, Copy, Debug)]
struct Row {
    positive: bool,
    level: u32,
    key: u32,
    weight: f64,
    in_region: bool,
}

#[derive(Clone, Debug)]
struct Case {
    rows: Vec<Row>,
    target: Target,
    auc_weight: f64,
    tilt: f64,
    moves: Vec<Move>,
}

fn cases() -> impl Strategy<Value = Case> {
    let row = (any::<bool>(), 0..LEVELS, 0..KEYS, 1..5u32, prop::bool::weighted(0.8));
    let share = (0.05..=1.0).prop_map(Target::PrecisionAtK);
    let target = prop_oneof![
        Just(Target::Auc),
        Just(Target::Ks),
        share,
        (0.02..1.0).prop_map(Target::PartialAuc),
        (0.02..1.0).prop_map(Target::RecallAtFpr),
        Just(Target::AveragePrecision)
    ];
    let guide = prop_oneof![Just((0.0, 0.0)), Just((0.6, 0.0)), Just((0.6, 2.0))];
    (prop::collection::vec(row, 2..40), target, guide, 0..3usize).prop_map(
        |(drawn, target, (auc_weight, tilt), margin)| {
            let total: u32 = drawn.iter().map(|row| row.3).sum();
            let row = |(at, (positive, level, key, weight, in_region))| {
                let positive = if at < 2 { at == 1 } else { positive };
                Row {
                    positive,
                    level,
                    key,
                    weight: f64::from(weight) / f64::from(total),
                    in_region,
                }
            };
            let both_sides = |shift: i32| {
                [false, true].map(|high| Move {
                    high,
                    shift,
                    margin: margin + usize::from(shift.abs() > 3),
                })
            };
            let moves = [-4, -2, -1, 1, 2, 4].into_iter().flat_map(both_sides).collect();
            Case {
                rows: drawn.into_iter().enumerate().map(row).collect(),
                target,
                auc_weight,
                tilt: if target == Target::Auc { 0.0 } else { tilt },
                moves,
            }
        },
    )
}

impl Case {
    fn weight(&self, counts: impl Fn(&Row) -> bool) -> f64 {
        self.rows.iter().filter(|row| counts(row)).map(|row| row.weight).sum()
    }

    /// The objective of one stump, straight from the metrics' definitions.
    fn brute_force(&self, threshold: u32, step: Move) -> f64 {
        let score = |row: &Row| {
            let moves = row.in_region && (row.key > threshold) == step.high;
            i32::from(moves) * step.shift
                - row.level as i32
                - i32::from(row.positive) * step.margin as i32
        };
        let total = [false, true].map(|class| self.weight(|row| row.positive == class));
        let mean = |of: &dyn Fn(i32) -> f64| {
            let positives = self.rows.iter().filter(|row| row.positive);
            positives.map(|row| row.weight * of(score(row))).sum::<f64>() / total[1]
        };
        // The false-positive rates above a score, and at or above it.
        let rates = |at: i32| {
            [at + 1, at].map(|at| self.weight(|row| !row.positive && score(row) >= at) / total[0])
        };
        // The guide's credit, by the midpoint rule across the tie.
        let nearness = |rate: f64| (1.0 + self.tilt * rate).powi(-2);
        let credit = |rate: f64| match self.tilt {
            0.0 => 1.0 - rate,
            _ => (nearness(rate) - nearness(1.0)) / (1.0 - nearness(1.0)),
        };
        let auc = mean(&|at| {
            let [first, last] = rates(at);
            let part = |part| credit(first + (last - first) * (f64::from(part) + 0.5) / 100.0);
            (0..100).map(part).sum::<f64>() / 100.0
        });
        let metric = match self.target {
            Target::Auc => auc,
            Target::Ks => {
                let below =
                    |class, cut| self.weight(|row| row.positive == class && score(row) <= cut);
                let gaps = self
                    .rows
                    .iter()
                    .map(score)
                    .map(|cut| below(false, cut) / total[0] - below(true, cut) / total[1]);
                gaps.fold(0.0, f64::max)
            }
            Target::PrecisionAtK(k) => {
                let taken = |positive: &Row| {
                    let above = self.weight(|row| score(row) > score(positive));
                    let tied = self.weight(|row| score(row) == score(positive));
                    positive.weight * ((k - above) / tied).clamp(0.0, 1.0)
                };
                self.rows.iter().filter(|row| row.positive).map(taken).sum::<f64>() / k
            }
            Target::PartialAuc(limit) => {
                // Within a tie, the positive stands anywhere between its two rates.
                let area = mean(&|at| {
                    let [first, last] = rates(at);
                    let won = |rate: f64| (limit - rate).max(0.0);
                    if first == last {
                        return won(first);
                    }
                    (won(first).powi(2) - won(last).powi(2)) / (2.0 * (last - first))
                });
                let chance = limit * limit / 2.0;
                0.5 + 0.5 * (area - chance) / (limit - chance)
            }
            Target::RecallAtFpr(limit) => mean(&|at| f64::from(rates(at)[1] <= limit)),
            Target::AveragePrecision => mean(&|at| {
                self.weight(|row| row.positive && score(row) >= at)
                    / self.weight(|row| score(row) >= at)
            }),
        };
        (1.0 - self.auc_weight) * metric + self.auc_weight * auc
    }

    fn best_of(&self, thresholds: std::ops::RangeInclusive<u32>, moves: &[Move]) -> f64 {
        let values = thresholds
            .flat_map(|threshold| moves.iter().map(move |&step| self.brute_force(threshold, step)));
        values.fold(f64::MIN, f64::max)
    }

    fn prepared(&self) -> (Lattice, Searcher) {
        let sampled =
            |class| self.rows.iter().filter(move |row| row.in_region && row.positive == class);
        let outside = |level| {
            [false, true].map(|class| {
                self.weight(|row| !row.in_region && row.level == level && row.positive == class)
                    as f32
            })
        };
        let prior = [false, true].map(|class| self.weight(|row| row.positive == class));
        let objective =
            Objective { target: self.target, auc_weight: self.auc_weight, tilt: self.tilt, prior };
        let mut lattice = Lattice::new(objective);
        lattice.cells = [false, true]
            .map(|class| sampled(class).map(|row| (row.level, row.weight as f32)).collect());
        lattice.settle(LEVELS as usize, |level, _| outside(level as u32), &self.moves);
        let mut searcher = Searcher::default();
        searcher.keys = [false, true].map(|class| sampled(class).map(|row| row.key).collect());
        (lattice, searcher)
    }

    fn search(&self, search: Search) -> super::interval::Stump {
        let (lattice, mut searcher) = self.prepared();
        searcher.descend(&lattice, (0, KEYS - 1), &self.moves, search);
        searcher.best.expect("there are candidates")
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_bound_never_cuts_off_a_better_stump(case in cases(), width in 1..12u32) {
        let (lattice, mut searcher) = case.prepared();
        let parts = std::array::from_fn(|lane| (11 * lane as u32, 11 * lane as u32 + width - 1));
        for (bound, step) in searcher.bounds(&lattice, parts, &case.moves).iter().zip(&case.moves) {
            for (bound, (first, last)) in bound.0.into_iter().zip(parts) {
                let slack = f64::from(bound) - case.best_of(first..=last, &[*step]);
                prop_assert!(slack > -TOLERANCE);
                let is_loose = width > 1 || case.target == Target::AveragePrecision;
                prop_assert!(is_loose || slack < TOLERANCE, "a box of one stump has no slack");
            }
        }
    }

    #[test]
    fn optimal_returns_the_optimum(case in cases()) {
        let found = case.search(Search::Optimal);
        let best = case.best_of(0..=KEYS - 1, &case.moves);
        prop_assert!(case.brute_force(found.threshold, found.step) > best - TOLERANCE);
    }

    #[test]
    fn greedy_reports_the_true_value_of_its_stump(case in cases()) {
        let found = case.search(Search::Greedy);
        let error = case.brute_force(found.threshold, found.step) - f64::from(found.value);
        prop_assert!(error.abs() < TOLERANCE);
    }

    #[test]
    fn the_plain_kernels_agree_bit_for_bit(case in cases()) {
        let [plain, fast, fastest] = with_each_build(|| case.search(Search::Optimal));
        prop_assert_eq!([fast, fastest], [plain; 2]);
    }
}
