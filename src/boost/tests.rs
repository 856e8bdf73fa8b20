//! The parts of a run, each on a small simulated table.

use rand::SeedableRng;

use super::bag::Bag;
use super::sample::Sample;
use super::scores::Scores;
use super::slopes::Slopes;
use super::{Inputs, Run};
use crate::data::ByClass;
use crate::defaults::folds::FOLDS;
use crate::holdout::Folds;
use crate::params::{Plan, Style};
use crate::problem::Problem;
use crate::problem::tests::{Example, binned_and_planned};
use crate::random::Random;
use crate::workers::Workers;

fn with_inputs(
    example: &Example,
    style: fn(&Plan) -> Style,
    work: impl FnOnce(Inputs, &Folds) + Send,
) {
    example.pose(|problem| {
        let Problem { config, population, holdout, control, .. } = problem;
        let (binned, plan) = &binned_and_planned(problem);
        let (style, features) = (style(plan), &binned.varying());
        let (derived, start) = (&[], &[]);
        let inputs =
            Inputs { config, plan, style, population, binned, derived, features, start, control };
        work(inputs, &holdout.folds_in_order(FOLDS));
    });
}

#[test]
fn a_small_bag_copies_its_rows_and_the_watched_ones() {
    with_inputs(
        &Example::new(600, 2, |x| x[0]),
        |plan| plan.timid,
        |inputs, folds| {
            let rows: ByClass = inputs.population.rows.each_ref().map(|it| it[100..150].to_vec());
            let bag = Bag::new(&inputs, rows.clone(), folds, &[3, 599], &Workers::SERIAL);
            assert_eq!(bag.origins.len(), 102);
            let pairs =
                [(&bag.rows[0], &rows[0][..]), (&bag.rows[1], &rows[1]), (&bag.watched, &[3, 599])];
            for (own, given) in pairs {
                assert_eq!(bag.columns[1].bins_at(own), inputs.binned.columns[1].bins_at(given));
            }
        },
    );
}

/// Scores that rank well make the chances of the rows differ.
#[test]
fn a_sample_stands_for_the_whole_bag_and_a_timid_one_keeps_to_a_fold() {
    let example = Example::new(30_000, 1, |x| 3.0 * x[0] - 1.0);
    for (style, n_folds) in
        [((|plan| plan.timid) as fn(&Plan) -> Style, 1), (|plan| plan.greedy, FOLDS)]
    {
        with_inputs(&example, style, |inputs, folds| {
            let Inputs { plan, population, .. } = inputs;
            let bag = Bag::new(&inputs, population.rows.clone(), folds, &[], &Workers::SERIAL);
            let points = example.log_odds.iter().map(|it| (128.0 * it) as i32).collect();
            let scores = Scores::new(plan.objective, points, &bag.rows, &bag.weights);
            let (slopes, mut sample) =
                (Slopes::new(&scores, &plan.objective, 0.0, 1.0), Sample::default());
            sample.draw(&inputs, &bag, &slopes, &mut Random::seed_from_u64(0));
            let events: f32 = sample.cells[sample.n_negatives..].iter().map(|it| it.1).sum();
            assert!((f64::from(events) / population.prior()[1] - 1.0).abs() < 0.15, "{events}");
            let held =
                (0..FOLDS).filter(|&fold| sample.rows.iter().any(|&it| folds.of(it) == fold));
            assert!(held.count() == n_folds && sample.rows.len() < 2 * inputs.style.rows);
        });
    }
}

#[test]
fn a_tree_cuts_where_it_gains_most_first_and_at_the_true_threshold() {
    let truth = |x: ndarray::ArrayView1<f64>| {
        if x[1] > 0.31 { 30.0 * (x[0] + 0.57).signum() } else { -30.0 }
    };
    with_inputs(
        &Example::new(6_000, 2, truth),
        |plan| plan.greedy,
        |inputs, folds| {
            let (rows, random) = (inputs.population.rows.clone(), Random::seed_from_u64(0));
            let mut run = Run::new(inputs, rows, folds, &[], random, &Workers::SERIAL);
            run.advance_to(2, &Workers::SERIAL).unwrap();
            assert_eq!(run.rules.len(), 2);
            for (rule, (feature, expected)) in run.rules.iter().zip([(1, 0.31), (0, -0.57)]) {
                let (start, end) = rule.condition.bins[0];
                let cuts = inputs.binned.features[feature].binning.cuts().unwrap();
                let cut = cuts[if start > 0 { start } else { end } as usize - 1];
                assert!(
                    rule.condition.feature == feature as u32 && (cut - expected).abs() < 0.012,
                    "{cut}"
                );
            }
        },
    );
}
