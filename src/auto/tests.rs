//! The steps of the default fit, each on a small simulated table.

use ndarray::{Array1, Array2};

use super::learners::Learner;
use super::validation::validation_splits;
use super::*;
use crate::data::Selection;
use crate::encode::BatchTurn;
use crate::logistic::moments;
use crate::metric::Metric;
use crate::problem::tests::Example;

fn with_context<T: Send>(example: &Example, work: impl FnOnce(&Context) -> T + Send) -> T {
    example.pose(|problem| work(&Context::new(problem, &Given::default()).unwrap()))
}

/// The learner's AUC on the validation rows, or `None` if it finds nothing.
fn validated(context: &Context, mut learner: impl Learner) -> Option<f64> {
    context.validation.value(&learner.validate(context, None).unwrap()?.predictions)
}

#[test]
fn the_additive_model_recovers_weak_slopes_and_a_peak() {
    let example = Example::new(10_000, 20, |x| 0.3 * x.sum() - 2.0 * x[0].abs());
    let error = with_context(&example, |context| {
        let mut additive = Additive::new(features::for_additive_model(context));
        let scores = additive.validate(context, None).unwrap().unwrap().predictions.out_of_fold;
        let rows = context.scored_sample.rows.iter().zip(scores);
        moments(
            Vec::from_iter(rows.map(|(row, it)| (it - example.log_odds[row.index as usize], 1.0)))
                .into_iter(),
        )
        .1
    });
    assert!(error < 0.3 && example.log_odds.std(0.0) > 0.9, "{error}");
}

#[test]
fn no_learner_ranks_noise_out_of_fold() {
    with_context(&Example::new(2_000, 100, |_| 0.0), |context| {
        let additive = validated(context, Additive::new(features::for_additive_model(context)));
        let trees =
            [Depth::Shallow, Depth::Deep].map(|it| validated(context, Trees::new(it, false)));
        assert!(trees.into_iter().chain([additive]).flatten().all(|auc| auc < 0.55));
    });
}

#[test]
fn rare_flags_rank_together_and_common_numbers_are_not_rare() {
    let is_set = |value: f64| f64::from(value > 0.99);
    let mut example = Example::new(1_500, 300, |x| 1.5 * x.mapv(is_set).sum() - 6.0);
    assert_eq!(with_context(&example, |context| validated(context, RareValues)), None);
    example.table.mapv_inplace(is_set);
    assert!(with_context(&example, |context| validated(context, RareValues)).unwrap() > 0.75);
}

#[test]
fn the_stack_is_as_good_as_its_best_learner() {
    with_context(&Example::new(6_000, 4, |x| x[0] + 6.0 * x[1] * x[2]), |context| {
        let mut stack = quick_learners(context).unwrap();
        add_other_learners(&mut stack, context).unwrap();
        stack.weigh(context).unwrap();
        let stacked = context.validation.value(&stack.validated_model().predictions).unwrap();
        let deep = validated(context, Trees::new(Depth::Deep, false)).unwrap();
        let additive =
            validated(context, Additive::new(features::for_additive_model(context))).unwrap();
        assert!(stacked > deep - 0.003 && stacked > additive + 0.1, "{stacked} {deep} {additive}");
    });
}

/// Forty levels, of which the later ones are riskier, in 4,800 rows of 48 times.
fn with_levels(in_time: bool, work: impl FnOnce(&Context) + Send) {
    let table = Array2::from_shape_fn((4_800, 1), |(row, _)| (row % 40) as f64);
    let labels = Array1::from_shape_fn(4_800, |row| (row * 7 + row / 40 * 13) % 41 < row % 40);
    let times = Array1::from_shape_fn(4_800, |row| (row / 100) as f64);
    let data = Dataset::new(table.view(), labels.view());
    let data = if in_time { data.with_time(times.view()) } else { data };
    let booster = Booster::new(Metric::Auc).categorical_feature(0);
    let solve = |problem: Problem| Context::new(problem, &Given::default()).map(|it| work(&it));
    Problem::pose(&booster, &data, solve).unwrap();
}

#[test]
fn the_first_batch_knows_no_rate_and_the_last_knows_them_well() {
    for in_time in [false, true] {
        with_levels(in_time, |context| {
            let batches = &context.resampling.batches;
            let turn = |batch| BatchTurn { batch, is_learned: true };
            let order = Vec::from_iter((0..batches.folds.count()).map(turn));
            let bins_in = |batch: usize| {
                let rows = Vec::from_iter((0..4_800).filter(|&row| batches.folds.of(row) == batch));
                let codes =
                    context.table.training_codes(1, &[Selection::new(&rows)], batches, &order);
                let mut bins = codes[0].to_vec(rows.len());
                bins.sort_unstable();
                bins.dedup();
                bins.len()
            };
            assert!(bins_in(0) == 1 && bins_in(order.len() - 1) > 10);
        });
    }
}

#[test]
fn with_a_time_every_validation_row_is_later_than_its_training_rows() {
    with_levels(true, |context| {
        for split in validation_splits(&context.policy, &context.resampling) {
            let last_trained = (0..4_800).rev().find(|&row| split.trains_on(row)).unwrap();
            let first_held_out = (0..4_800).find(|&row| split.holds_out(row)).unwrap();
            assert!(last_trained / 100 <= first_held_out / 100 && first_held_out > 2_400);
        }
    });
}
