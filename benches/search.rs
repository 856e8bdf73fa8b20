//! The greedy search against the optimal one: a single run of stumps, with enough rounds that
//! searching outweighs binning.

mod synthetic;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use exactboost::{Booster, Dataset, Search};

const ROUNDS: usize = 100;

fn search(criterion: &mut Criterion) {
    let (x, y) = synthetic::classification(2_000, 10);
    let data = Dataset::new(x.view(), y.view());
    let mut group = criterion.benchmark_group("search");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(ROUNDS as u64));
    for (name, metric) in synthetic::METRICS {
        let one_run = Booster::new(metric).n_estimators(1).n_rounds(ROUNDS).max_depth(1);
        for (case, search) in [("greedy", Search::Greedy), ("optimal", Search::Optimal)] {
            let booster = one_run.clone().max_features(1.0).search(search);
            group.bench_function(BenchmarkId::new(name, case), |bencher| {
                bencher.iter(|| booster.fit(&data).unwrap());
            });
        }
    }
}

criterion_group!(name = benches; config = synthetic::short_timings(); targets = search);
criterion_main!(benches);
