//! The scorecard and the ensembler, from Rust.

#[allow(dead_code)]
mod synthetic;

use exactboost::{
    Dataset, Ensembler, Error, LeftOut, Metric, Model, NewPoints, ScorecardBuilder, Table, Trend,
    Unseen,
};
use synthetic::{METRICS, auc, fit, linear, quick, sample, scores};

#[test]
fn a_reloaded_scorecard_adds_up_its_table() {
    let (mut x, y) = sample(800, 0, linear);
    x.iter_mut().step_by(41).for_each(|value| *value = f64::NAN);
    let builder = ScorecardBuilder::new(quick(Metric::Ks)).max_bins(4).max_n_features(2).pdo(40.0);
    let fitted = builder.fit(&Dataset::new(x.view(), y.view())).unwrap();
    let model = Model::from_json(&fitted.to_json()).unwrap();
    let (card, table) = (model.scorecard().unwrap(), Table::from(x.view()));
    let (rows, points) = (card.table(), card.points(&table).unwrap());
    assert!(rows.len() <= 10 && rows.iter().all(|row| row.feature < 2));
    for ((values, &points), log_odds) in x.outer_iter().zip(&points).zip(scores(&model, &x)) {
        let holding = rows.iter().filter(|row| match row.interval {
            Some((lower, upper)) => lower < values[row.feature] && values[row.feature] <= upper,
            None => values[row.feature].is_nan(),
        });
        assert_eq!(points, holding.map(|row| row.points).sum::<f64>());
        assert!((600.0 + 40.0 * ((-log_odds).exp() / 50.0).log2() - points).abs() < 1e-9);
    }
    assert!(auc(&y, &-points) > 0.9);
}

#[test]
fn other_models_have_no_scorecard_and_no_blend() {
    let (x, y) = sample(100, 0, linear);
    let model = fit(&quick(Metric::Auc), &x, &y);
    assert!(matches!(model.scorecard(), Err(Error::Data(_))));
    assert!(model.blend_weights().iter().all(|&weight| weight == 0.0));
}

#[test]
fn an_ensembler_finds_a_linear_blend() {
    let ((x, y), (x_test, y_test)) = (sample(800, 0, linear), sample(2000, 1, linear));
    let best = auc(&y_test, &(&x_test.column(0) - 0.5 * &x_test.column(1)));
    for metric in METRICS {
        let ensembler = Ensembler::new(quick(metric).early_stopping(true)).score_columns(0..3);
        let model = ensembler.fit(&Dataset::new(x.view(), y.view())).unwrap();
        assert!(auc(&y_test, &scores(&model, &x_test)) > best - 0.005);
        let weights = model.blend_weights();
        assert!(weights[0] > -weights[1] && weights[1] < -0.2 && weights[2] == 0.0, "{weights}");
    }
}

#[test]
fn a_card_is_shaped_edited_and_refitted() {
    let (x, y) = sample(800, 0, linear);
    let (data, table) = (Dataset::new(x.view(), y.view()), Table::from(x.view()));
    let builder = ScorecardBuilder::new(quick(Metric::Ks)).unseen(Unseen::Error);
    let model = builder.clone().trend(0, Trend::Rising).max_bins_of(0, 3).fit(&data).unwrap();
    let card = model.scorecard().unwrap();
    assert_eq!(card.summary()[1].trend, Some(Trend::Falling));
    assert_eq!(card.summary()[2].left_out, Some(LeftOut::Noise));
    assert_eq!(card.find(0, "missing").unwrap(), 3);

    let mut gap = x.clone();
    gap[[0, 0]] = f64::NAN;
    assert!(matches!(card.points(&gap.view().into()), Err(Error::Data(_))));
    let edited = card.edit([(3, NewPoints::Exactly(-900.0))]).unwrap();
    let edited = Model::from_json(&edited.to_json()).unwrap();
    assert!(edited.scorecard().unwrap().points(&gap.view().into()).unwrap()[0] < 0.0);

    let refitted = builder.cut_points(1, [0.0]).refit(&edited.scorecard().unwrap(), &data).unwrap();
    let (before, after) = (card.table(), refitted.scorecard().unwrap().table());
    assert!((0..4).all(|row| before[row].bin == after[row].bin));
    assert_eq!(after[3].points - after[3].fitted_points.unwrap(), -900.0 - before[3].points);
    assert_eq!(after[4].interval, Some((f64::NEG_INFINITY, 0.0)));
    assert!(refitted.decision_function(&table).is_ok());
}
