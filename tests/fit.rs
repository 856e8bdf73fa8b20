//! What a fit promises, whatever its defaults are.

mod synthetic;

use exactboost::{Booster, Control, Dataset, Error, Metric, Model, Monotone, Search, Table, TopK};
use ndarray::{Array1, Array2, Axis, array};
use synthetic::{METRICS, auc, fit, linear, quick, sample, scores};

#[test]
fn every_metric_and_search_ranks_unseen_rows() {
    let ((x, y), (x_test, y_test)) = (sample(600, 0, linear), sample(2000, 1, linear));
    for metric in METRICS {
        for search in [Search::Greedy, Search::Optimal] {
            let model = fit(&quick(metric).search(search), &x, &y);
            let reached = auc(&y_test, &scores(&model, &x_test));
            assert!(reached > 0.95, "{metric:?}, {search:?}: {reached}");
        }
    }
}

#[test]
fn only_deep_rules_learn_an_interaction() {
    let product = |row: &[f64]| 4.0 * row[0] * row[1];
    let ((x, y), (x_test, y_test)) = (sample(800, 0, product), sample(2000, 1, product));
    let booster = |depth| quick(Metric::Auc).n_rounds(150).max_depth(depth);
    let reached = |depth| auc(&y_test, &scores(&fit(&booster(depth), &x, &y), &x_test));
    assert!(reached(1) < 0.6 && reached(3) > 0.85, "{} and {}", reached(1), reached(3));
}

#[test]
fn probabilities_and_flags_follow_the_event_rate_of_either_label() {
    let (x, y) = sample(2000, 0, linear);
    let table = Table::from(x.view());
    let share = |flags: &Array1<bool>| flags.mapv(f64::from).mean().unwrap();
    for event in [true, false] {
        let booster = Booster::new(Metric::PrecisionAtK(TopK::Rows(400))).pos_label(event);
        let model = fit(&booster, &x, &y);
        assert!((model.predict_proba(&table).unwrap().mean().unwrap() - share(&y)).abs() < 0.03);
        assert_eq!(model.predict(&table).unwrap(), scores(&model, &x).mapv(|score| score > 0.0));
        let flags = model.flag(&table).unwrap();
        assert!((share(&flags) - 0.2).abs() < 0.03, "{}", share(&flags));
        assert!(share(&(flags & y.mapv(|label| label != event))) < 0.02);
    }
}

#[test]
fn one_seed_gives_one_model_on_any_number_of_threads() {
    let (x, y) = sample(300, 0, linear);
    for booster in METRICS.map(quick).into_iter().chain([Booster::new(Metric::Ks)]) {
        let saved = |seed, threads| {
            let data = Dataset::new(x.view(), y.view());
            booster.clone().random_state(seed).n_jobs(threads).fit(&data).unwrap().to_json()
        };
        let serial = saved(7, 1);
        assert!(serial == saved(7, 2) && serial == saved(7, 8) && serial != saved(8, 2));
    }
}

#[test]
fn rows_of_weight_zero_change_nothing() {
    let (x, y) = sample(450, 0, linear);
    let weights = Array1::from_shape_fn(450, |row| [0.0, 0.7, 2.0][row % 3]);
    let kept: Vec<_> = (0..450).filter(|&row| weights[row] > 0.0).collect();
    let (x_kept, y_kept) = (x.select(Axis(0), &kept), y.select(Axis(0), &kept));
    let kept_weights = weights.select(Axis(0), &kept);
    for booster in METRICS.map(quick).into_iter().chain([Booster::new(Metric::Auc)]) {
        let with = Dataset::new(x.view(), y.view()).with_weights(weights.view());
        let without = Dataset::new(x_kept.view(), y_kept.view()).with_weights(kept_weights.view());
        assert!(booster.fit(&with).unwrap() == booster.fit(&without).unwrap());
    }
}

#[test]
fn heavy_rows_outvote_light_ones() {
    let (x, y) = sample(600, 0, linear);
    let heavy = |row| row % 3 == 0;
    let noisy = Array1::from_shape_fn(600, |row| y[row] == heavy(row));
    let weights = Array1::from_shape_fn(600, |row| if heavy(row) { 1e8 } else { 1e-8 });
    for metric in METRICS {
        let data = Dataset::new(x.view(), noisy.view()).with_weights(weights.view());
        assert!(auc(&y, &scores(&quick(metric).fit(&data).unwrap(), &x)) > 0.9, "{metric:?}");
    }
}

#[test]
fn monotone_constraints_hold_at_any_depth() {
    // The target both rises and falls in each constrained feature, depending on the others.
    let (mut x, y) = sample(500, 0, |row| {
        (4.0 * row[0]).sin() + row[0] * row[2] + (3.0 * row[1]).cos() * row[3] - row[1]
    });
    x.iter_mut().step_by(13).for_each(|value| *value = f64::NAN);
    x.column_mut(0).iter_mut().step_by(9).for_each(|value| *value = -9.0);
    for (metric, depth, event) in
        METRICS.into_iter().flat_map(|m| [(m, 1, false), (m, 3, true), (m, 16, false)])
    {
        let booster = quick(metric)
            .n_rounds(120)
            .max_depth(depth)
            .pos_label(event)
            .special_values(0, [-9.0])
            .monotonic_cst(0, Monotone::Increasing)
            .monotonic_cst(1, Monotone::Decreasing);
        let model = fit(&booster, &x, &y);
        for (feature, sign) in [(0, 1.0), (1, -1.0)] {
            let at = |step: i32| {
                let mut moved = x.clone();
                moved.column_mut(feature).fill(f64::from(step) / 50.0);
                scores(&model, &moved) * sign
            };
            let path: Vec<_> = (-52..=52).map(at).collect();
            let rises =
                |pair: &[Array1<f64>]| (&pair[1] - &pair[0]).iter().all(|&rise| rise >= 0.0);
            assert!(path.windows(2).all(rises), "{metric:?} at depth {depth}");
            assert_ne!(path[0], path[104]);
        }
    }
}

#[test]
fn an_init_score_is_improved_on_and_then_required() {
    let (x, y) = sample(800, 0, linear);
    let mut start = x.column(0).to_owned() * 4.0;
    start[0] *= 1e6;
    let others = Table::from(x.slice(ndarray::s![.., 1..]));
    let table = others.clone().with_init_score(start.view());
    for metric in METRICS {
        let model = quick(metric).fit(&Dataset::new(table.clone(), y.view())).unwrap();
        let reached = auc(&y, &model.decision_function(&table).unwrap());
        assert!(reached > auc(&y, &start) + 0.02, "{metric:?}: {reached}");
        assert!(model.init_weight().unwrap() > 0.0);
        assert!(model.predict(&others).unwrap_err().to_string().contains("init_score"));
    }
}

#[test]
fn the_history_reports_the_evaluation_set() {
    let ((x, y), (x_eval, y_eval)) = (sample(300, 0, linear), sample(300, 1, linear));
    let held_out = Dataset::new(x_eval.view(), y_eval.view());
    let data = Dataset::new(x.view(), y.view()).with_eval_set(&held_out);
    let model = quick(Metric::Auc).early_stopping(false).fit(&data).unwrap();
    let last = model.history().last().unwrap();
    assert_eq!(last.round, 40);
    assert!((last.train - auc(&y, &scores(&model, &x))).abs() < 1e-4);
    assert!((last.eval.unwrap() - auc(&y_eval, &scores(&model, &x_eval))).abs() < 1e-4);
}

#[test]
fn tiny_and_lopsided_samples_give_models_that_can_be_saved() {
    let (x, _) = sample(1000, 0, linear);
    let cases = [
        (array![[0.0], [1.0]], array![false, true]),
        (array![[f64::NEG_INFINITY], [f64::MAX], [f64::INFINITY]], array![true, false, true]),
        (Array2::zeros((30, 2)), Array1::from_shape_fn(30, |row| row < 10)),
        (Array2::from_elem((30, 1), f64::NAN), Array1::from_shape_fn(30, |row| row < 29)),
        (x, Array1::from_shape_fn(1000, |row| row < 3)),
    ];
    for (x, y) in &cases {
        for metric in METRICS {
            let model = fit(&Booster::new(metric).n_estimators(4), x, y);
            assert!(scores(&model, x).iter().all(|score| score.is_finite()));
            assert!(Model::from_json(&model.to_json()).unwrap() == model);
        }
    }
}

#[test]
fn a_running_fit_can_be_cancelled() {
    let ((x, y), control) = (sample(300, 0, linear), Control::default());
    let data = Dataset::new(x.view(), y.view()).with_control(&control);
    let endless = Booster::new(Metric::Auc).n_estimators(100).n_rounds(1_000_000);
    std::thread::scope(|scope| {
        let fitting = scope.spawn(|| endless.fit(&data));
        while control.progress().0 == 0 && !fitting.is_finished() {
            std::thread::yield_now();
        }
        control.cancel();
        assert!(matches!(fitting.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn progress_counts_every_round_once() {
    let (x, y) = sample(9_000, 0, linear);
    // On this many rows two runs fork, and twenty do not.
    for runs in [2, 20] {
        let control = Control::default();
        let data = Dataset::new(x.view(), y.view()).with_control(&control);
        Booster::new(Metric::Auc).n_estimators(runs).n_rounds(333).fit(&data).unwrap();
        assert_eq!(control.progress(), (333 * runs as u64, 333 * runs as u64));
    }
}

#[test]
fn a_bad_parameter_is_named() {
    let ((x, y), base) = (sample(50, 0, linear), || quick(Metric::Auc));
    for (booster, expected) in [
        (base().margin(f64::NAN), "margin"),
        (base().n_estimators(0), "n_estimators"),
        (base().n_rounds(usize::MAX), "n_rounds"),
        (base().subsample(0.0), "subsample"),
        (base().max_features(1.5), "max_features"),
        (base().max_depth(17), "max_depth"),
        (base().max_bins(1), "max_bins"),
        (base().categorical_feature(4), "categorical_features"),
        (base().special_values(0, [f64::NAN]), "special_values"),
        (base().categorical_feature(0).monotonic_cst(0, Monotone::Increasing), "monotonic_cst"),
        (quick(Metric::PrecisionAtK(TopK::Rows(51))), "k"),
    ] {
        let error = booster.fit(&Dataset::new(x.view(), y.view())).unwrap_err();
        assert!(matches!(error, Error::Parameter { name, .. } if name == expected), "{error}");
    }
}

#[test]
fn bad_data_names_the_cause() {
    let (x, y) = sample(50, 0, linear);
    let (one_class, short, nan) =
        (Array1::from_elem(50, true), array![1.0], Array1::from_elem(50, f64::NAN));
    let (only_positives, two_labels) = (y.mapv(f64::from), array![true, false]);
    let (table, data) = (|| Table::from(x.view()), |table| Dataset::new(table, y.view()));
    let narrow = data(Table::new([x.column(0).into()]));
    let no_rows = Dataset::new(x.slice(ndarray::s![..0, ..]), y.slice(ndarray::s![..0]));
    for (data, cause) in [
        (Dataset::new(x.view(), one_class.view()), "one class"),
        (Dataset::new(x.view(), two_labels.view()), "50"),
        (no_rows, "class"),
        (data(table()).with_weights(only_positives.view()), "one class"),
        (data(table()).with_weights(nan.view()), "sample_weight"),
        (data(table()).with_weights(short.view()), "sample_weight"),
        (data(table()).with_eval_set(&narrow), "features"),
        (data(table().with_init_score(nan.view())), "init_score"),
        (data(table().with_names(["a"])), "names"),
        (data(Table::new([])), "no features"),
        (data(Table::new([x.column(0).into(), short.view().into()])), "column 1 has 1 rows"),
    ] {
        let error = quick(Metric::Auc).fit(&data).unwrap_err();
        assert!(matches!(&error, Error::Data(message) if message.contains(cause)), "{error}");
    }
}
