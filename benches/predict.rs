//! Scoring one row and a batch on one thread, with additive and with deep models.

mod synthetic;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use exactboost::{Booster, Dataset, Table};
use ndarray::s;

const BATCH: usize = 50_000;
const TRAINING_ROWS: usize = 5_000;

fn predict(criterion: &mut Criterion) {
    let (x, y) = synthetic::classification(BATCH, 20);
    let data = Dataset::new(x.slice(s![..TRAINING_ROWS, ..]), y.slice(s![..TRAINING_ROWS]));
    // Scoring does not depend on the metric.
    let (_, metric) = synthetic::METRICS[0];
    let mut group = criterion.benchmark_group("predict");
    for depth in [1, 6] {
        let booster = Booster::new(metric).n_estimators(16).n_rounds(100).max_depth(depth);
        let model = booster.fit(&data).unwrap().with_n_jobs(1);
        for rows in [1, BATCH] {
            let table = Table::from(x.slice(s![..rows, ..]));
            group.throughput(Throughput::Elements(rows as u64));
            group.bench_function(BenchmarkId::new(format!("depth {depth}"), rows), |bencher| {
                bencher.iter(|| model.decision_function(&table).unwrap());
            });
        }
    }
}

criterion_group!(name = benches; config = synthetic::short_timings(); targets = predict);
criterion_main!(benches);
