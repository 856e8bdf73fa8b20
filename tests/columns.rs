//! Every kind of column and value, in training and in scoring.

mod synthetic;

use exactboost::{Column, Dataset, Metric, Model, Table};
use ndarray::{Array1, Array2, Axis, ShapeBuilder, array, s};
use synthetic::{METRICS, auc, fit, linear, quick, sample, scores};

#[test]
fn layout_and_precision_do_not_change_the_model() {
    let (x, y) = sample(300, 0, linear);
    let single = x.mapv(|value| value as f32);
    let x = single.mapv(f64::from);
    let (mut fortran, mut padded) = (Array2::zeros((300, 4).f()), Array2::zeros((600, 4)));
    fortran.assign(&x);
    padded.slice_mut(s![..;-2, ..]).assign(&x);
    let model = fit(&quick(Metric::Auc), &x, &y);
    for table in
        [Table::from(single.view()), fortran.view().into(), padded.slice(s![..;-2, ..]).into()]
    {
        assert_eq!(model.decision_function(&table).unwrap(), scores(&model, &x));
        let again = quick(Metric::Auc).fit(&Dataset::new(table, y.view())).unwrap();
        assert_eq!(scores(&again, &x), scores(&model, &x));
    }
}

#[test]
fn sparse_columns_equal_dense_ones() {
    let (mut x, y) = sample(700, 0, linear);
    x.mapv_inplace(|value| if value.abs() < 0.8 { 0.0 } else { value });
    x.iter_mut().step_by(41).for_each(|value| *value = f64::NAN);
    x.column_mut(3).mapv_inplace(f64::round);
    // Some zeros are stored too.
    let is_stored = |&(row, value): &(u32, f64)| value != 0.0 || row % 50 == 0;
    let stored: Vec<(Vec<_>, Vec<_>)> =
        (0..4).map(|at| (0..).zip(x.column(at).to_vec()).filter(is_stored).unzip()).collect();
    let sparse =
        Table::new(stored.iter().map(|(rows, values)| Column::sparse(700, rows, values).unwrap()));
    for metric in METRICS {
        let booster = quick(metric).categorical_feature(3).special_values(2, [0.0]);
        let model = booster.fit(&Dataset::new(sparse.clone(), y.view())).unwrap();
        assert!(model == fit(&booster, &x, &y));
        assert_eq!(model.decision_function(&sparse).unwrap(), scores(&model, &x));
    }
    assert!(Column::sparse(5, &[2, 1], &[1.0, 1.0]).is_err());
    assert!(Column::sparse(5, &[5], &[1.0]).is_err());
}

#[test]
fn a_score_does_not_depend_on_the_batch() {
    let (x, y) = sample(700, 0, linear);
    for max_bins in [255, 5000] {
        let model = fit(&quick(Metric::Ks).max_depth(4).max_bins(max_bins), &x, &y);
        let batch = scores(&model, &x);
        for rows in [vec![], vec![699], (0..700).rev().step_by(3).collect()] {
            assert_eq!(scores(&model, &x.select(Axis(0), &rows)), batch.select(Axis(0), &rows));
        }
    }
}

#[test]
fn text_is_matched_by_value() {
    let levels = ["a", "b", "c", "d", "c"].map(Some);
    let table = Table::new([Column::text((0..200).map(|row| levels[row % 5]))]);
    let y = Array1::from_shape_fn(200, |row| [1, 3].contains(&(row % 5)));
    let model = quick(Metric::Auc).fit(&Dataset::new(table.clone(), y.view())).unwrap();
    let fitted = model.decision_function(&table).unwrap();
    assert_eq!(auc(&y, &fitted), 1.0);
    // A gap that training never saw scores as the most frequent level, and such a level as the average.
    let later = Table::new([Column::text([Some("d"), Some("a"), None])]);
    assert_eq!(model.decision_function(&later).unwrap(), fitted.select(Axis(0), &[3, 0, 2]));
    let unseen = model.predict_proba(&Table::new([Column::text([Some("unseen")])])).unwrap();
    assert!((unseen[0] - 0.4).abs() < 0.02, "{unseen}");
}

#[test]
fn one_stump_splits_categories_in_any_order() {
    let x = Array2::from_shape_fn((3000, 1), |(row, _)| (row % 300) as f64);
    let y = Array1::from_shape_fn(3000, |row| row % 2 == 0);
    let booster = quick(Metric::Auc).n_rounds(1).subsample(1.0);
    assert!(auc(&y, &scores(&fit(&booster, &x, &y), &x)) < 0.6);
    assert!(auc(&y, &scores(&fit(&booster.categorical_feature(0), &x, &y), &x)) > 0.99);
}

#[test]
fn missing_special_and_infinite_values_each_keep_their_place() {
    let values = [f64::NEG_INFINITY, 1.0, 2.0, 3.0, 4.0, f64::INFINITY, f64::NAN, -9.0];
    for flipped in [false, true] {
        let labels = [false, false, true, false, true, true, flipped, !flipped];
        let x = Array2::from_shape_fn((400, 1), |(row, _)| values[row % 8]);
        let y = Array1::from_shape_fn(400, |row| labels[row % 8]);
        let model = fit(&quick(Metric::Auc).n_rounds(9).special_values(0, [2.0, -9.0]), &x, &y);
        assert_eq!(auc(&y, &scores(&model, &x)), 1.0);
    }
}

#[test]
fn a_missing_value_first_seen_in_scoring_counts_as_the_median() {
    let x = Array2::from_shape_fn((101, 1), |(row, _)| row as f64);
    for cut in [20, 80] {
        let model = fit(&quick(Metric::Auc), &x, &Array1::from_shape_fn(101, |row| row > cut));
        assert_eq!(scores(&model, &array![[f64::NAN]]), scores(&model, &array![[50.0]]));
    }
}

#[test]
fn a_saved_model_scores_the_same_and_refuses_other_columns() {
    let (x, y) = sample(100, 0, linear);
    let named = |names: [&str; 4]| Table::from(x.view()).with_names(names);
    let model =
        quick(Metric::Ks).fit(&Dataset::new(named(["a", "b", "c", "d"]), y.view())).unwrap();
    let folder = tempfile::tempdir().unwrap();
    model.save(folder.path().join("model.json")).unwrap();
    let loaded = Model::load(folder.path().join("model.json")).unwrap();
    assert_eq!(scores(&loaded, &x), scores(&model, &x));
    for (table, cause) in [
        (named(["A", "b", "c", "d"]), "no column \"a\""),
        (x.slice(s![.., ..3]).into(), "3 features"),
        (Table::new(vec![Column::text([Some("1")]); 4]), "now holds text"),
        (Table::from(x.view()).with_init_score(x.column(0)), "without an init_score"),
    ] {
        let error = loaded.decision_function(&table).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
