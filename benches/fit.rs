//! Whole fits on every core, with a fixed number of rounds so that the work is comparable.

mod synthetic;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use exactboost::{Booster, Dataset};

fn fit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    group.sampling_mode(SamplingMode::Flat);
    for rows in [2_000, 200_000] {
        let (x, y) = synthetic::classification(rows, 20);
        let data = Dataset::new(x.view(), y.view());
        group.throughput(Throughput::Elements(rows as u64));
        for (name, metric) in synthetic::METRICS {
            let booster = Booster::new(metric).n_estimators(4).n_rounds(50).max_depth(3);
            group.bench_function(BenchmarkId::new(name, rows), |bencher| {
                bencher.iter(|| booster.fit(&data).unwrap());
            });
        }
    }
}

criterion_group!(name = benches; config = synthetic::short_timings(); targets = fit);
criterion_main!(benches);
