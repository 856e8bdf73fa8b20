use ndarray::{Array1, Axis};

use crate::error::Error;
use crate::kernels::with_each_build;
use crate::model::Model;
use crate::model::arbitrary::{self, Rows, every_row};
use crate::model::rules::{Condition, MAX_DEPTH, Rule};
use crate::workers::Control;

fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-11, "{actual} is not {expected}");
}

/// Shapley's own formula, from the worth of every coalition.
fn shapley(worths: &[f64], feature: usize) -> f64 {
    let n = worths.len().ilog2();
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let gain = |known: usize| {
        let orders = factorial(known.count_ones()) * factorial(n - 1 - known.count_ones());
        (worths[known | 1 << feature] - worths[known]) * orders / factorial(n)
    };
    (0..worths.len()).filter(|known| known >> feature & 1 == 0).map(gain).sum()
}

/// A row's chance, given that the `known` features are those of `given`.
fn chance(model: &Model, row: &[usize], given: &[usize], known: usize) -> f64 {
    let of_feature = |at: usize| match known >> at & 1 {
        1 => f64::from(row[at] == given[at]),
        _ => model.parts.features[at].shares[row[at]],
    };
    (0..row.len()).map(of_feature).product()
}

/// A model whose curve has the mean that a fit would record.
fn consistent_model(seed: u64, n_features: usize, max_depth: u8) -> Model {
    let mut parts = arbitrary::model(seed, n_features, max_depth).parts;
    let heights = [0.0, 1.0, 2.0, 3.0, f64::NAN].map(|value| parts.curves[0].at(value));
    parts.curves[0].mean = heights.iter().zip(&parts.features[0].shares).map(|(y, p)| y * p).sum();
    Model::new(parts)
}

#[test]
fn contributions_match_brute_force_over_the_scores() {
    for seed in 0..32 {
        let n_features = 1 + seed as usize % 5;
        let model = consistent_model(seed, n_features, 1 + seed as u8 % 16);
        let bins = every_row(&model);
        let rows = Rows::new(&model, &bins);
        let scores = model.decision_function(&rows.table(&model)).unwrap();
        let explained = model.explain(&rows.table(&model)).unwrap();
        assert_eq!(explained.ncols(), n_features + usize::from(model.init_weight().is_some()));
        let sums = explained.sum_axis(Axis(1)) + model.intercept();
        sums.iter().zip(&scores).for_each(|(&sum, &score)| assert_close(sum, score));
        for (at, given) in bins.iter().enumerate().step_by(1 + bins.len() / 12) {
            let worth = |known| {
                bins.iter().zip(&scores).map(|(row, s)| s * chance(&model, row, given, known)).sum()
            };
            let worths: Vec<f64> = (0..1 << n_features).map(worth).collect();
            assert_close(model.intercept() + 0.75 * model.init_weight().unwrap_or(0.0), worths[0]);
            (0..n_features).for_each(|f| assert_close(explained[[at, f]], shapley(&worths, f)));
        }
    }
}

#[test]
fn a_rule_on_as_many_features_as_it_can_have_is_exact() {
    for n in [7, 12, MAX_DEPTH] {
        let mut parts = arbitrary::model(1, n, 1).parts;
        let rule = |at: usize| Rule {
            depth: at as u8,
            condition: Condition::new(at, [(0, 1)]),
            value: if at + 1 == n { 1000 } else { 0 },
        };
        (parts.rules, parts.curves) = ((0..n).map(rule).collect(), Vec::new());
        let model = Model::new(parts);
        let passing = vec![0; n];
        let explained = model.explain(&Rows::new(&model, &[vec![0; n]]).table(&model)).unwrap();
        let worth = |known| 1000.0 * model.parts.scale * chance(&model, &passing, &passing, known);
        let worths: Vec<f64> = (0..1 << n).map(worth).collect();
        (0..n).for_each(|f| assert_close(explained[[0, f]], shapley(&worths, f)));
    }
}

#[test]
fn contributions_depend_on_neither_the_batch_nor_the_threads_nor_the_cpu() {
    let model = arbitrary::model(3, 6, 6);
    let bins = every_row(&model);
    let rows = Rows::new(&model, &bins);
    let parallel = model.clone().with_n_jobs(3).explain(&rows.table(&model)).unwrap();
    let alone = model.explain(&Rows::new(&model, &bins[777..778]).table(&model)).unwrap();
    assert_eq!(alone.row(0), parallel.row(777));
    with_each_build(|| {
        assert_eq!(model.clone().with_n_jobs(1).explain(&rows.table(&model)).unwrap(), parallel)
    });
}

#[test]
fn explaining_can_be_cancelled() {
    let (model, control) = (arbitrary::model(0, 2, 2), Control::default());
    let rows = Rows::new(&model, &every_row(&model));
    control.cancel();
    let table = crate::Table { control: Some(&control), ..rows.table(&model) };
    assert!(matches!(model.explain(&table), Err(Error::Cancelled)));
    assert!(matches!(model.decision_function(&table), Err(Error::Cancelled)));
}

#[test]
fn importances_are_shares_of_the_mean_absolute_contribution() {
    for (max_depth, tolerance) in [(1, 0.005), (4, 0.02)] {
        let model = consistent_model(5, 4, max_depth);
        let bins = every_row(&model);
        let explained = model.explain(&Rows::new(&model, &bins).table(&model)).unwrap();
        let chances: Array1<f64> = bins.iter().map(|row| chance(&model, row, row, 0)).collect();
        let means = Array1::from_shape_fn(4, |f| explained.column(f).abs().dot(&chances));
        let errors = &means / means.sum() - model.feature_importances();
        assert!(errors.iter().all(|error| error.abs() < tolerance), "{errors}");
    }
}
