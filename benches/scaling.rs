//! What keeps a default fit from using 32 threads, measured on one:
//! `cargo bench --features critical-path --bench scaling [-- START_OF_NAME]`

use exactboost::critical_path::{Times, measure};
use exactboost::{Booster, Dataset, Metric};
use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const THREADS: usize = 32;
const TRIES: usize = 7;

/// Uniform features. Twenty of them decide the label, in pairs; `noise` blurs it.
fn table(rows: usize, features: usize, noise: f64) -> (Array2<f64>, Array1<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((rows, features), || random.random_range(-1.0..1.0_f64));
    let labels = x.rows().into_iter().map(|row| {
        let risk: f64 = (0..10).map(|pair| row[2 * pair] * (0.5 + row[2 * pair + 1])).sum();
        risk + noise * random.random_range(-1.0..1.0) > 1.5
    });
    let y = labels.collect();
    (x, y)
}

fn main() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("| fit | one thread | longest chain | speed-up on {THREADS} |");
    println!("|---|---:|---:|---:|");
    for (name, rows, features, noise) in [
        ("5,000 × 20, clean", 5_000, 20, 0.0),
        ("2,000 × 500, clean", 2_000, 500, 0.0),
        ("120,000 × 20, noisy", 120_000, 20, 8.0),
        ("1,000,000 × 50, clean", 1_000_000, 50, 0.0),
        ("10,000,000 × 20, clean", 10_000_000, 20, 0.0),
    ] {
        if !name.starts_with(&wanted) {
            continue;
        }
        let (x, y) = table(rows, features, noise);
        let data = Dataset::new(x.view(), y.view());
        let fit = || Booster::new(Metric::Auc).n_jobs(THREADS).fit(&data).unwrap();
        // Any pause of the machine lengthens some chain, so the quietest try is the truest.
        let tries = (0..TRIES).map(|_| measure(fit).1);
        let Times { work, path } = tries.min_by_key(|times| times.path).unwrap();
        let (work, path, threads) = (work.as_secs_f64(), path.as_secs_f64(), THREADS as f64);
        // Graham's bound for any scheduler that leaves no thread idle while a task waits.
        let (least, most) = (work / ((work - path) / threads + path), threads.min(work / path));
        println!(
            "| {name} | {:.0} ms | {:.1} ms | {least:.0}× to {most:.0}× |",
            work * 1e3,
            path * 1e3,
        );
    }
}
