//! A booster on its own, on small simulated tables.

use std::collections::BTreeMap;

use rand::SeedableRng;

use super::*;
use crate::binning::codes::{Binned, Codes};
use crate::data::Selection;
use crate::logistic::probability;
use crate::metric::{Objective, Target};
use crate::params::Allowed;
use crate::problem::tests::Example;
use crate::tree::SplitMethod;

static UNCONSTRAINED: BTreeMap<usize, bool> = BTreeMap::new();
const AUC: Objective =
    Objective { target: Target::Auc, auc_weight: 1.0, tilt: 0.0, prior: [0.5; 2] };
const PARAMS: BoosterParams = BoosterParams {
    loss: MarginLoss { objective: AUC, margin: 0.05, max_shift: 0.25, rescale: false },
    tree: TreeParams {
        max_splits: 7,
        max_depth: 4,
        histogram_bins: 32,
        ridge: 0.5,
        method: SplitMethod::Gradient,
    },
    learning_rate: 0.25,
    sample_size: SampleSize::Rows { rows: 6_000, grows_after: None },
    features_per_tree: 4,
    reused_features: 0,
    effective_rows: 1_000.0,
};

/// No columns, and these initial scores.
fn bare(n_negatives: usize, initial_scores: Vec<f64>) -> Matrix {
    Matrix {
        columns: Vec::new(),
        n_negatives,
        n_positives: initial_scores.len() - n_negatives,
        n_scored_only: 0,
        weights: None,
        initial_scores: Some(initial_scores),
    }
}

/// The rows before `n_training` are trained on, and the others are only scored.
fn features_and_matrix(example: &Example, n_training: u32) -> (Vec<Feature>, Matrix) {
    example.pose(|it| {
        let binnings = it.choose_bins().unwrap();
        let binned =
            Binned::new(&it.data.table, binnings, it.population, it.workers, it.control).unwrap();
        let (positives, negatives) = (0..n_training).partition(|&row| example.labels[row as usize]);
        let parts: [Vec<u32>; 3] =
            [negatives, positives, (n_training..example.labels.len() as u32).collect()];
        let column = |codes: &Codes| {
            Codes::concat(
                &parts.each_ref().map(|rows| (codes.select(&Selection::new(rows)), rows.len())),
                256,
            )
        };
        let matrix = Matrix {
            columns: binned.columns.iter().map(column).collect(),
            n_negatives: parts[0].len(),
            n_positives: parts[1].len(),
            n_scored_only: parts[2].len(),
            weights: None,
            initial_scores: None,
        };
        (binned.features, matrix)
    })
}

fn booster(features: &[Feature], matrix: Matrix) -> GradientBooster<'_> {
    let n_inputs = features.len();
    let constraints = TreeConstraints {
        rising: &UNCONSTRAINED,
        interactions: &Allowed::All,
        n_inputs,
        derived: &[],
    };
    let usable = Vec::from_iter(0..n_inputs as u32);
    GradientBooster::new(PARAMS, constraints, features, &usable, matrix, Random::seed_from_u64(0))
}

#[test]
fn gradients_match_a_count_of_the_pairs() {
    let log_odds = Vec::from_iter((0..40).map(|row| f64::from(row * row % 31) / 8.0));
    let matrix = bare(28, log_odds.clone());
    let gradients = Gradients::new(&Scores::new(AUC, &matrix), &PARAMS, 20.0);
    let classes = matrix.classes();
    for (class, sign) in [(0, -1.0), (1, 1.0)] {
        for row in classes[class].clone() {
            let others = classes[1 - class].clone();
            let miss = |other: usize| {
                probability(20.0 / POINTS - sign * (log_odds[row] - log_odds[other]))
            };
            let expected = others.clone().map(miss).sum::<f64>() / others.len() as f64;
            let found = gradients.misses[class][usize::from(gradients.band_of_row[row])];
            assert!((f64::from(found) - expected).abs() < 1e-6);
        }
    }
}

#[test]
fn only_a_tree_that_ranks_no_worse_is_kept() {
    let matrix = bare(2, [0.0, 2.0, 1.0, 3.0].map(|points| points / POINTS).to_vec());
    let mut scores = Scores::new(AUC, &matrix);
    let values = std::array::from_fn(|leaf| 2 * leaf as i32);
    assert!(!scores.add_unless_worse(&[1, 0, 0, 0], &values, &matrix, &Workers::SERIAL));
    assert_eq!((scores.metric(), &scores.points[..]), (0.75, &[0, 2, 1, 3][..]));
    assert!(scores.add_unless_worse(&[0, 0, 1, 0], &values, &matrix, &Workers::SERIAL));
    assert_eq!((scores.metric(), scores.centre()), (1.0, 2.0));
}

#[test]
fn a_sample_stands_for_all_the_rows_and_grows_with_the_rounds() {
    let log_odds = (0..60_000).map(|row| f64::from(row % 100) / 25.0 + f64::from(row / 30_000));
    let matrix = bare(30_000, log_odds.collect());
    let gradients = Gradients::new(&Scores::new(AUC, &matrix), &PARAMS, 0.0);
    let size = SampleSize::Rows { rows: 2_000, grows_after: Some(100) };
    let [early, late] = [50, 1_000].map(|rounds| {
        let mut sample = TreeSample::default();
        sample::draw(&mut sample, size, rounds, &matrix, &gradients, &mut Random::seed_from_u64(0));
        let events: f32 = sample.scores[sample.n_negatives..].iter().map(|row| row.mass).sum();
        assert!((events - 0.5).abs() < 0.05, "{events}");
        sample.rows.len()
    });
    assert!((1_700..2_300).contains(&early) && late > 4 * early, "{early} {late}");
}

#[test]
fn a_tree_splits_where_it_gains_most_first_and_at_the_true_threshold() {
    let example =
        Example::new(6_000, 2, |x| if x[1] > 0.31 { 30.0 * (x[0] + 0.57).signum() } else { -30.0 });
    let (features, matrix) = features_and_matrix(&example, 6_000);
    let mut booster = booster(&features, matrix);
    booster.train_until(2, &Workers::SERIAL, &Control::default()).unwrap();
    assert_eq!(booster.rules.len(), 2);
    for (rule, (feature, expected)) in booster.rules.iter().zip([(1, 0.31), (0, -0.57)]) {
        let (start, end) = rule.condition.bins[0];
        let cut = features[feature].binning.cuts().unwrap()
            [if start > 0 { start } else { end } as usize - 1];
        assert!(
            rule.condition.feature == feature as u32 && (cut - expected).abs() < 0.012,
            "{cut}"
        );
    }
}

/// The round that is kept, and its AUC on 1,000 rows that were not trained on.
fn stopped(example: &Example, to_beat: Option<f64>) -> (usize, f64) {
    let (features, matrix) = features_and_matrix(example, 2_000);
    let auc = |snapshot: &Snapshot| {
        let (labels, scores) =
            (example.labels.slice(ndarray::s![2_000..]), &snapshot.predictions[..]);
        crate::Metric::Auc.evaluate(labels, scores.into(), None).unwrap()
    };
    let stopping = EarlyStopping {
        max_rounds: 3_200,
        first_checkpoint: 50,
        min_rounds: 0,
        tolerance: 0.008,
        to_beat,
        patience: 0,
    };
    let validate = |_, snapshots: &[Snapshot]| Some(auc(&snapshots[0]));
    let boosters = vec![booster(&features, matrix)];
    let stopped = fit_with_early_stopping(
        boosters,
        &stopping,
        validate,
        &Workers::SERIAL,
        &Control::default(),
    )
    .unwrap();
    (stopped.best_round, auc(&stopped.snapshots[0]))
}

#[test]
fn training_goes_on_while_validation_gains_and_could_catch_up() {
    let clean = Example::new(3_000, 4, |x| 60.0 * (x.sum() + x[0] * x[1] + x[2] * x[3]));
    let (long, high) = stopped(&clean, None);
    let (short, low) = stopped(&Example::new(3_000, 4, |_| 0.0), None);
    assert!(long >= 4 * short && high > 0.95 && low < 0.55, "{long} {high} {short} {low}");
    assert!(stopped(&clean, Some(2.0)).0 < long);
}
