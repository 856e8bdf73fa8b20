//! Groups, copies and counts, and the tables and bound of a model, from Rust.

use exactboost::{Booster, Control, Dataset, Metric, Model};
use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Labels that no column predicts.
fn noise(rows: usize) -> (Array2<f64>, Array1<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((rows, 6), || random.random());
    (x, Array1::from_shape_simple_fn(rows, || random.random()))
}

fn best_out_of_bag(model: &Model) -> f64 {
    model.history().iter().filter_map(|point| point.out_of_bag).fold(0.0, f64::max)
}

#[test]
fn copies_and_groups_do_not_flatter_a_fit() {
    let (x, y) = noise(400);
    let customers = Vec::from_iter((0..2_000).map(|row| row % 400));
    let (copies, y) = (x.select(Axis(0), &customers), y.select(Axis(0), &customers));
    let snapshots = &copies + noise(2_000).0 * 1e-3;
    let fit = |data: Dataset| best_out_of_bag(&Booster::new(Metric::Auc).fit(&data).unwrap());
    assert!(fit(Dataset::new(snapshots.view(), y.view())) > 0.8);
    assert!(fit(Dataset::new(snapshots.view(), y.view()).with_groups(&customers)) < 0.6);
    assert!(fit(Dataset::new(copies.view(), y.view())) < 0.6);
}

#[test]
fn counts_give_each_value_its_rate_and_doubtful_ones_an_error() {
    let x = ndarray::array![[0.0], [0.0], [1.0], [1.0]];
    let (y, counts) =
        (ndarray::array![false, true, false, true], ndarray::array![900.0, 100.0, 300.0, 700.0]);
    let (booster, control) = (Booster::new(Metric::Auc), Control::default());
    let data = Dataset::new(x.view(), y.view()).with_control(&control);
    let model = booster.fit(&data.clone().with_weights(counts.view())).unwrap();
    let rates = model.predict_proba(&x.view().into()).unwrap();
    assert!((rates[0] - 0.1).abs() < 0.01 && (rates[2] - 0.7).abs() < 0.01, "{rates}");
    assert!(control.warnings().is_empty());
    let odd = counts.mapv(|count: f64| count.sqrt() / 100.0);
    let refusal = booster.count_weights(true).fit(&data.with_weights(odd.view())).unwrap_err();
    assert!(refusal.to_string().contains("no common unit"));
}

#[test]
fn the_tables_of_an_additive_model_give_its_scores() {
    let (x, _) = noise(600);
    let y = x.map_axis(Axis(1), |row| row[0] + row[1] > 1.0);
    let model =
        Booster::new(Metric::Auc).max_depth(1).fit(&Dataset::new(x.view(), y.view())).unwrap();
    let (scores, steps) = (model.decision_function(&x.view().into()).unwrap(), model.step_table());
    for (row, score) in x.outer_iter().zip(scores) {
        let holds = |step: &&exactboost::StepRow| {
            step.interval
                .is_some_and(|(low, high)| low < row[step.feature] && row[step.feature] <= high)
        };
        let sum: f64 = steps.iter().filter(holds).map(|step| step.log_odds).sum();
        assert!((model.intercept() + sum - score).abs() < 1e-9);
    }
    let rules = model.rule_table();
    assert_eq!((rules[0].rule.as_str(), rules[0].n_features), ("always", 0));
    assert!(rules[1..].iter().all(|rule| rule.n_features == 1 && rule.rule.starts_with('x')));
}

#[test]
fn held_out_rows_bound_the_loss() {
    let (x, _) = noise(3_000);
    let y = x.map_axis(Axis(1), |row| row[0] > row[1] * row[2] + 0.2);
    let ((x, x_new), (y, y_new)) =
        (x.view().split_at(Axis(0), 500), y.view().split_at(Axis(0), 500));
    let model = Booster::new(Metric::Auc).fit(&Dataset::new(x, y)).unwrap();
    let found = model.held_out_bound(&Dataset::new(x_new, y_new), 0.05).unwrap();
    assert!(found.margin_loss < found.bound() && found.bound() < 0.05, "{found:?}");
}
