//! The exact metrics, on distinct, tied and weighted scores.

mod synthetic;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

const ROWS: usize = 200_000;

fn metrics(criterion: &mut Criterion) {
    let (x, y) = synthetic::classification(ROWS, 4);
    let distinct = x.column(0).to_owned();
    let tied = distinct.mapv(|score| (score * 50.0).round());
    let weights = x.column(1).mapv(f64::exp);
    let cases = [
        ("distinct", &distinct, None),
        ("tied", &tied, None),
        ("weighted", &distinct, Some(weights.view())),
    ];
    let mut group = criterion.benchmark_group("metrics");
    group.throughput(Throughput::Elements(ROWS as u64));
    for (name, metric) in synthetic::METRICS {
        for (case, scores, weights) in cases {
            group.bench_function(BenchmarkId::new(name, case), |bencher| {
                bencher.iter(|| metric.evaluate(y.view(), scores.view(), weights).unwrap());
            });
        }
    }
}

criterion_group!(name = benches; config = synthetic::short_timings(); targets = metrics);
criterion_main!(benches);
