//! The rows that the few rules learn from, each labelled with the teacher's probability.
//!
//! Some are training rows. The others are *mixed*: each has most of one training row's values and some
//! of another's. Many rules could learn the teacher's overfitting from its own rows, so they get more
//! mixed ones.

use rand::RngExt;

use super::{RuleLimits, Teacher};
use crate::binning::codes::Codes;
use crate::data::Mass;
use crate::defaults::rules::*;
use crate::defaults::scores::{FARTHEST, POINTS};
use crate::logistic::probability;
use crate::metric::Ranking;
use crate::problem::Problem;
use crate::random::{Random, Stream, random};
use crate::rows::ScoredRow;
use crate::workers::Workers;

pub(super) struct Examples {
    /// By feature. Those that nothing reads are empty.
    pub columns: Vec<Codes>,
    /// Each row's weight, shared between the classes by its probability. They add up to the `prior`.
    pub masses: Vec<Mass<f32>>,
    pub prior: Mass<f64>,
    /// The points that each row has before any rule.
    pub initial_points: Vec<i32>,
    /// What turns masses into rows for the log loss. The classes then balance at the teacher's cut-off,
    /// so that the rules' values are most nearly right there.
    pub class_weights: Mass<f32>,
}

/// Where an example's values come from, as positions in the teacher's sample.
#[derive(Clone, Copy)]
struct Parents {
    main: usize,
    /// The same as `main` for a training row.
    other: usize,
    weight: f64,
}

impl Examples {
    pub fn new(problem: Problem, teacher: &Teacher, limits: RuleLimits) -> Self {
        let parents = draw_parents(problem, teacher, limits.max_rules);
        let columns = mixed_columns(problem, teacher, limits, &parents);
        let by_rules =
            teacher.rules.score(limits.features, &columns, parents.len(), problem.workers);
        let log_odds = Vec::from_iter(parents.iter().zip(by_rules).map(|(it, by_rules)| {
            match it.main == it.other {
                true => teacher.log_odds[it.main],
                false => teacher.initial_log_odds[it.main] + by_rules,
            }
        }));

        let total: f64 = parents.iter().map(|it| it.weight).sum();
        let masses = Vec::from_iter(parents.iter().zip(&log_odds).map(|(it, &log_odds)| {
            let chance = label(log_odds);
            [1.0 - chance, chance].map(|share| share * it.weight / total)
        }));
        let prior = [0, 1].map(|class| masses.iter().map(|mass| mass[class]).sum::<f64>());

        let rows =
            log_odds.iter().zip(&masses).flat_map(|(&z, &it)| ScoredRow::of_each_class(z, it));
        let cut_off = problem.config.target.cut_off(&Ranking::weighted(rows, &Workers::SERIAL));

        let balance = probability(cut_off).clamp(1e-6, 0.9);
        let per_mass = parents.len() as f64 / (balance * prior[0] + (1.0 - balance) * prior[1]);
        let points = |it: &Parents| {
            (POINTS * teacher.initial_log_odds[it.main].clamp(-FARTHEST, FARTHEST)).round() as i32
        };
        Self {
            columns,
            masses: masses.iter().map(|mass| mass.map(|it| it as f32)).collect(),
            prior,
            initial_points: parents.iter().map(points).collect(),
            class_weights: [balance, 1.0 - balance].map(|it| (it * per_mass) as f32),
        }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }
}

/// No class is left without weight, however sure the teacher is.
fn label(log_odds: f64) -> f64 {
    probability(log_odds).clamp(1e-9, 1.0 - 1e-9)
}

fn draw_parents(problem: Problem, teacher: &Teacher, max_rules: usize) -> Vec<Parents> {
    let random = &mut random(problem.config.seed, Stream::Rules, 0);
    let drawn = draw_training_rows(teacher, TRAINING_ROWS, random);
    let kept = 1.0 / (1.0 + (max_rules as f64 / HALVING_RULES).powi(2));
    let n_mixed = MIXED_PER_RULE.saturating_mul(max_rules).min(MIXED_ROWS);

    let mut parents = drawn.clone();
    parents.retain(|_| random.random_bool(kept));
    for _ in 0..n_mixed {
        let [main, other] = [(); 2].map(|()| drawn[random.random_range(0..drawn.len())]);
        parents.push(Parents { other: other.main, ..main });
    }
    parents
}

/// About `count` rows, with more of those that the teacher ranks high, weighted to stand for all.
fn draw_training_rows(teacher: &Teacher, count: usize, random: &mut Random) -> Vec<Parents> {
    let rows = &teacher.sample.rows;
    // A third of the draws go to each class, and a third to the top of the list.
    let interests = |at: usize| {
        let chance = label(teacher.log_odds[at]);
        [1.0 - chance, chance, chance * chance].map(|it| it * rows[at].weight)
    };
    let interests = Vec::from_iter((0..rows.len()).map(interests));
    let totals = [0, 1, 2].map(|kind| interests.iter().map(|it| it[kind]).sum::<f64>());

    // Systematic sampling: a row is drawn whenever the running sum of the chances passes a whole number.
    let mut due = random.random::<f64>();
    let mut drawn = Vec::new();
    for (at, interest) in interests.iter().enumerate() {
        let share = (0..3).map(|kind| interest[kind] / totals[kind]).sum::<f64>() / 3.0;
        let chance = if rows.len() <= count { 1.0 } else { (count as f64 * share).min(1.0) };
        due += chance;
        if due >= 1.0 {
            due -= 1.0;
            drawn.push(Parents { main: at, other: at, weight: rows[at].weight / chance });
        }
    }
    drawn
}

fn mixed_columns(
    problem: Problem,
    teacher: &Teacher,
    limits: RuleLimits,
    parents: &[Parents],
) -> Vec<Codes> {
    let (sample, constraints) = (teacher.sample, limits.constraints);
    let mut is_read = vec![false; sample.columns.len()];
    let read_by_teacher = teacher.rules.rules.iter().map(|rule| rule.condition.feature as usize);
    read_by_teacher.chain(limits.usable.iter().copied()).for_each(|at| is_read[at] = true);
    problem.workers.map(is_read.into_iter().enumerate(), |(feature, is_read)| {
        if !is_read {
            return Codes::Narrow(Vec::new());
        }
        // A category and its rate must come from the same parent, so they get the same draws.
        let input = constraints.inputs_of(&feature)[0];
        let mut random = random(problem.config.seed, Stream::Rules, 2 + input);
        let bins = sample.columns[feature].to_vec(sample.rows.len());
        let mix = |it: &Parents| bins[if random.random_bool(MIXING) { it.other } else { it.main }];
        Codes::dense(parents.iter().map(mix), limits.features[feature].shares.len())
    })
}
