//! Dates in a zone, as text, and as cut points.

use exactboost::{Booster, Column, Dataset, Metric, ScorecardBuilder, Table, Time};

const HOUR: f64 = 3600.0;

#[test]
fn a_cut_point_is_shown_in_the_zone_of_its_column() {
    let midnight = Time::Instant.seconds("2024-07-01T00:00+02:00").unwrap();
    let moments = Vec::from_iter((-100..100).map(|hours| midnight + f64::from(hours) * HOUR));
    let labels = Vec::from_iter(moments.iter().map(|&moment| moment > midnight));
    let table = |zone| Table::from_named([("paid", Column::zoned(zone, moments.clone()))]);
    let builder = ScorecardBuilder::new(Booster::new(Metric::Ks)).cut_points("paid", [midnight]);

    let model = builder.fit(&Dataset::new(table("Europe/Paris"), &labels)).unwrap();
    assert_eq!(model.scorecard().unwrap().table()[0].bin, "(-inf, 2024-07-01 00:00:00+02]");

    let refusal = builder.fit(&Dataset::new(table("Europe/Atlantis"), &labels)).unwrap_err();
    assert!(refusal.to_string().contains("unknown time zone \"Europe/Atlantis\""));
}

#[test]
fn dates_with_slashes_are_refused_unless_they_are_categories() {
    let days = Vec::from_iter((0..280).map(|row| format!("12/{:02}/2022", 1 + row % 28)));
    let labels = Vec::from_iter((0..280).map(|row| row % 3 == 0));
    let table = Table::from_named([("day", Column::text(days.iter().map(|day| Some(&**day))))]);
    let (booster, data) = (Booster::new(Metric::Auc), Dataset::new(table, &labels));
    assert!(booster.fit(&data).unwrap_err().to_string().contains("format=\"%m/%d/%Y\""));
    assert!(booster.categorical_feature("day").fit(&data).is_ok());
}
