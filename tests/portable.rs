//! One seed gives one model on every CPU. `.ci/aarch64` runs this on another than the usual one.

#[allow(dead_code)]
mod synthetic;

use exactboost::{Booster, Column, Dataset, Ensembler, Metric, Table};
use synthetic::sample;

/// These were recorded on x86-64. Record them again after any change to how a model is trained.
const CHECKSUMS: [u32; 3] = [3090272549, 347900929, 2649085307];

#[test]
fn a_seed_gives_the_recorded_models() {
    let (x, y) = sample(500, 0, |row| row[0] - 0.5 * row[1] + row[2] * row[3]);
    let sign =
        x.column(2).into_iter().map(|&it| (it > -0.8).then_some(if it > 0.0 { "+" } else { "-" }));
    let table = Table::new(x.columns().into_iter().map(Column::from).chain([Column::text(sign)]));
    let data = Dataset::new(table, y.view());
    let few = |metric| Booster::new(metric).n_estimators(6);
    let models = [
        few(Metric::Auc).fit(&data),
        few(Metric::AveragePrecision).max_rules(20).fit(&data),
        Ensembler::new(few(Metric::Ks)).score_columns([0, 1]).fit(&data),
    ];
    assert_eq!(models.map(|model| crc32fast::hash(model.unwrap().to_json().as_bytes())), CHECKSUMS);
}
