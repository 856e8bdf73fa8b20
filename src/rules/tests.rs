//! The search's exact objective against the sort-based metrics, and its cuts against brute force.

use ndarray::Array1;
use rand::SeedableRng;

use super::cuts::CutSearch;
use super::rule_set::RuleSet;
use super::*;
use crate::binning::codes::Binned;
use crate::metric::{Ranking, Target};
use crate::problem::tests::Example;
use crate::random::{Random, Stream};
use crate::rows::ScoredRow;
use crate::workers::Workers;

/// The teacher knows the truth: the risk is high where the first two columns both are.
fn with_task(target: Target, work: impl FnOnce(&RuleTask) + Send) {
    let truth = |x: f64, y: f64| 4.0 * x.min(y) - 3.0;
    let example = Example::new(3_000, 3, |x| truth(x[0], x[1]));
    example.pose(|problem| {
        let Problem { data, population, workers, control, config, .. } = problem;
        let binnings = problem.choose_bins().unwrap();
        let binned = Binned::new(&data.table, binnings, population, workers, control).unwrap();
        let rows = problem.sampler.rows(Stream::Validation, usize::MAX);
        let teacher = Teacher {
            rules: &RuleSum::default(),
            sample: &BinnedRows::new(rows, &binned.columns, workers),
            log_odds: example.log_odds.as_slice().unwrap(),
            initial_log_odds: &Array1::zeros(3_000).to_vec(),
        };
        let constraints = TreeConstraints {
            rising: &config.rising,
            interactions: &config.interactions,
            n_inputs: 3,
            derived: &[],
        };
        // With no rules to find, no rows are mixed.
        let limits = RuleLimits {
            max_rules: 0,
            max_conditions: 2,
            is_short: true,
            features: &binned.features,
            usable: &[0, 1, 2],
            constraints,
        };
        let objective = Objective { target, auc_weight: 0.0, tilt: 0.0, prior: [0.5; 2] };
        work(&RuleTask::new(problem, &teacher, limits, objective));
    });
}

/// Each feature is at or above its bin.
fn above(bins: &[(usize, u32)]) -> Conjunction {
    let conditions = bins.iter().map(|&(feature, bin)| Condition::new(feature, [(bin, 255)]));
    Conjunction { conditions: conditions.collect(), raises: true }
}

#[test]
fn the_objective_is_the_sort_based_metric() {
    let targets = [Target::Auc, Target::Ks, Target::PartialAuc(0.2), Target::RecallAtFpr(0.2)];
    for target in targets.into_iter().chain([Target::AveragePrecision]) {
        with_task(target, |task| {
            let mut set = RuleSet::new(task);
            for bins in [&[(0, 150), (1, 150)][..], &[(1, 100)], &[(0, 220)]] {
                set.push(set.background(task).try_rule(above(bins)).unwrap().rule);
            }
            let rows = (0..).zip(&task.examples.masses).flat_map(|(row, mass)| {
                let met = set.rules.iter().filter(|rule| rule.rows.contains(&row));
                let points: i32 = met.map(|rule| rule.value).sum();
                ScoredRow::of_each_class(points.into(), mass.map(f64::from))
            });
            let exact = target.value(&Ranking::weighted(rows, &Workers::SERIAL));
            assert!((set.background(task).value - exact).abs() < 1e-6, "{target:?}");
        });
    }
}

#[test]
fn a_cut_goes_where_its_metric_wants_it() {
    let mut covered = Vec::new();
    for target in [Target::PrecisionAtK(0.05), Target::Auc] {
        with_task(target, |task| {
            let background = RuleSet::new(task).background(task);
            let with_cut = |bin| background.try_rule(above(&[(0, 150), (1, bin)]));
            let best = (1..255).filter_map(with_cut).map(|it| it.merit).fold(0.0, f64::max);
            let mut trial = with_cut(60).unwrap();
            CutSearch::new(&background, Random::seed_from_u64(0)).place_cuts(&mut trial);
            assert!(trial.merit > 0.97 * best, "{target:?}: {} {best}", trial.merit);
            covered.push(trial.rule.rows.len() as f64 / 3_000.0);
        });
    }
    assert!((covered[0] - 0.05).abs() < 0.005 && covered[1] > 0.12, "{covered:?}");
}
