//! The metrics against their definitions, on small samples full of ties.

use exactboost::{Metric, TopK};
use ndarray::{Array1, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Copy, Debug)]
struct Row {
    label: bool,
    score: f64,
    weight: f64,
}

fn rows(weight: impl Strategy<Value = f64>) -> impl Strategy<Value = Vec<Row>> {
    let scores = vec![f64::NEG_INFINITY, -1.0, -0.0, 0.0, 1e-300, 0.25, 0.5, 1.0, f64::INFINITY];
    let row = (any::<bool>(), prop::sample::select(scores), weight)
        .prop_map(|(label, score, weight)| Row { label, score, weight });
    prop::collection::vec(row, 2..40).prop_filter("both classes", |rows| {
        [false, true].iter().all(|&label| weight_of(rows, |row| row.label == label) > 0.0)
    })
}

fn any_weight() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), 0.1..10.0, (-8..=8).prop_map(|power| 10f64.powi(power))]
}

fn weight_of(rows: &[Row], keep: impl Fn(&Row) -> bool) -> f64 {
    rows.iter().filter(|row| keep(row)).map(|row| row.weight).sum()
}

fn auc(rows: &[Row], tie_credit: f64) -> f64 {
    let won = |positive: &Row| {
        let below = weight_of(rows, |row| !row.label && row.score < positive.score);
        let tied = weight_of(rows, |row| !row.label && row.score == positive.score);
        positive.weight * (below + tie_credit * tied)
    };
    let pairs = weight_of(rows, |row| row.label) * weight_of(rows, |row| !row.label);
    rows.iter().filter(|row| row.label).map(won).sum::<f64>() / pairs
}

fn ks(rows: &[Row]) -> f64 {
    let share = |label, cut| {
        weight_of(rows, |row| row.label == label && row.score <= cut)
            / weight_of(rows, |row| row.label == label)
    };
    rows.iter().map(|cut| share(false, cut.score) - share(true, cut.score)).fold(0.0, f64::max)
}

fn precision(rows: &[Row], k: f64) -> f64 {
    let taken = |positive: &Row| {
        let room = k - weight_of(rows, |row| row.score > positive.score);
        let tied = weight_of(rows, |row| row.score == positive.score);
        positive.weight * (room / tied).clamp(0.0, 1.0)
    };
    rows.iter().filter(|row| row.label && row.weight > 0.0).map(taken).sum::<f64>() / k
}

/// Each metric with its value by brute force.
fn expected(rows: &[Row], share: f64, tie_credit: f64) -> [(Metric, f64); 4] {
    let (all, positives) = (weight_of(rows, |_| true), weight_of(rows, |row| row.label));
    [
        (Metric::Auc, auc(rows, tie_credit)),
        (Metric::Ks, ks(rows)),
        (Metric::PrecisionAtK(TopK::Positives), precision(rows, positives)),
        (Metric::PrecisionAtK(TopK::Share(share)), precision(rows, share * all)),
    ]
}

fn columns(rows: &[Row]) -> (Array1<bool>, Array1<f64>, Array1<f64>) {
    let numbers = |field: fn(&Row) -> f64| rows.iter().map(field).collect();
    (
        rows.iter().map(|row| row.label).collect(),
        numbers(|row| row.score),
        numbers(|row| row.weight),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn unweighted_metrics_match_brute_force(rows in rows(Just(1.0)), share in 0.01..=1f64) {
        let (labels, scores, _) = columns(&rows);
        let k = (share * rows.len() as f64).ceil();
        let in_rows = (Metric::PrecisionAtK(TopK::Rows(k as u64)), precision(&rows, k));
        for (metric, value) in expected(&rows, share, 0.5).into_iter().chain([in_rows]) {
            let actual = metric.evaluate(labels.view(), scores.view(), None)?;
            prop_assert!((actual - value).abs() < 1e-12, "{metric:?}: {actual} is not {value}");
        }
    }

    #[test]
    fn weighted_metrics_match_brute_force(rows in rows(any_weight()), share in 0.01..=1f64) {
        let (labels, scores, weights) = columns(&rows);
        for (metric, value) in expected(&rows, share, 0.5) {
            let actual = metric.evaluate(labels.view(), scores.view(), Some(weights.view()))?;
            prop_assert!((0.0..=1.0).contains(&actual));
            prop_assert!((actual - value).abs() < 1e-9, "{metric:?}: {actual} is not {value}");
        }
    }

    #[test]
    fn margin_losses_match_brute_force(rows in rows(any_weight()), quarters in 0..5) {
        let ((labels, scores, weights), margin) = (columns(&rows), f64::from(quarters) / 4.0);
        let lower = |row: &Row| Row { score: row.score - margin * f64::from(row.label), ..*row };
        for (metric, value) in expected(&rows.iter().map(lower).collect::<Vec<_>>(), 0.3, 0.0) {
            let loss = metric.margin_loss(labels.view(), scores.view(), Some(weights.view()), margin)?;
            prop_assert!((loss + value - 1.0).abs() < 1e-9, "{metric:?}: {loss} is not 1 - {value}");
        }
    }
}

#[test]
fn a_large_separated_sample_scores_exactly_one() {
    let labels = Array1::from_shape_fn(140_000, |row| row % 2 == 0);
    let scores = Array1::from_shape_fn(140_000, |row| row as f64 - 1e6 * (row % 2) as f64);
    for metric in [Metric::Auc, Metric::Ks, Metric::PrecisionAtK(TopK::Positives)] {
        assert_eq!(metric.evaluate(labels.view(), scores.view(), None).unwrap(), 1.0);
    }
}

#[test]
fn bad_input_names_the_cause() {
    let (both, fine) = (array![true, false], array![1.0, 2.0]);
    let top = |k| Metric::PrecisionAtK(k);
    for (metric, labels, scores, weights, cause) in [
        (Metric::Auc, &array![true, true], &fine, &fine, "one class"),
        (Metric::Auc, &both, &fine, &array![1.0, 0.0], "one class"),
        (Metric::Ks, &both, &array![1.0, f64::NAN], &fine, "NaN"),
        (Metric::Ks, &both, &array![1.0], &fine, "1 values for 2"),
        (Metric::Ks, &both, &fine, &array![1.0, -1.0], "sample_weight"),
        (top(TopK::Rows(0)), &both, &fine, &fine, "invalid k"),
        (top(TopK::Rows(4)), &both, &fine, &fine, "invalid k"),
        (top(TopK::Share(f64::NAN)), &both, &fine, &fine, "invalid k"),
    ] {
        let error =
            metric.evaluate(labels.view(), scores.view(), Some(weights.view())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
