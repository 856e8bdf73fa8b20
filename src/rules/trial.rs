//! Gives one rule its value, and works out the exact objective with it, while the others hold still.

use std::sync::LazyLock;

use super::complexity::complexity;
use super::{Conjunction, RuleTask};
use crate::data::Mass;
use crate::defaults::is_on;
use crate::defaults::rules::{CONDITION_COST, MISSED_K, SHORT, VALUE_RIDGE};
use crate::defaults::scores::POINTS;
use crate::logistic::probability;
use crate::metric::{Sweep, TiedScores};
use crate::tree::GradientPair;

/// Points further from 0 than this have the same probability.
const SURE_POINTS: i32 = 16 * POINTS as i32;
const NEWTON_STEPS: usize = 12;

#[derive(Clone)]
pub(super) struct ValuedRule {
    pub conjunction: Conjunction,
    /// The examples that it covers.
    pub rows: Vec<u32>,
    /// In points.
    pub value: i32,
}

/// A rule that has been tried.
#[derive(Clone)]
pub(super) struct Trial {
    pub rule: ValuedRule,
    /// What it adds to the exact objective, less a small share of that for being hard to read.
    pub merit: f64,
}

impl Trial {
    /// Takes the `other` in its place, if that is better. Returns whether it was.
    pub fn improve(&mut self, other: Option<Self>) -> bool {
        let is_better = |other: &Self| other.merit > self.merit || !is_on("acceptance");
        other.filter(is_better).map(|other| *self = other).is_some()
    }
}

/// The examples that have one score.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub points: i32,
    pub mass: Mass<f64>,
}

/// The examples' scores without the rule on trial.
pub(super) struct Background<'a> {
    pub task: &'a RuleTask<'a>,
    /// From the highest score.
    pub ties: Vec<Tie>,
    pub tie_of_row: Vec<u32>,
    /// The points that make these scores log-odds.
    offset: i32,
    /// The exact objective of these scores.
    pub value: f64,
}

impl<'a> Background<'a> {
    pub fn new(task: &'a RuleTask, points: &[i32]) -> Self {
        let top = points.iter().copied().max().unwrap_or(0);
        let bottom = points.iter().copied().min().unwrap_or(0);
        let mut masses = vec![None; (top - bottom) as usize + 1];
        for (&points, mass) in points.iter().zip(&task.examples.masses) {
            let sum = masses[(top - points) as usize].get_or_insert([0.0; 2]);
            *sum = [0, 1].map(|class| sum[class] + f64::from(mass[class]));
        }
        let (mut ties, mut tie_at) = (Vec::new(), Vec::with_capacity(masses.len()));
        for (depth, mass) in (0..).zip(masses) {
            tie_at.push(ties.len() as u32);
            ties.extend(mass.map(|mass| Tie { points: top - depth, mass }));
        }
        let tie_of_row = points.iter().map(|&points| tie_at[(top - points) as usize]).collect();
        let weighted = |tie: &Tie| f64::from(tie.points) * (tie.mass[0] + tie.mass[1]);
        let mean = ties.iter().map(weighted).sum::<f64>() as i32;
        let (offset, _) = best_shift(task, &ties, -mean);
        let value = objective(task, Shifted { still: &ties, moved: &[], value: 0 });
        Self { task, ties, tie_of_row, offset, value }
    }

    /// The log loss's, for one example.
    pub fn gradient(&self, row: u32) -> GradientPair {
        let examples = &self.task.examples;
        let points = self.ties[self.tie_of_row[row as usize] as usize].points;
        let [others, events] = [0, 1]
            .map(|class| examples.masses[row as usize][class] * examples.class_weights[class]);
        let chance = chance(points + self.offset);
        GradientPair {
            gradient: events - (others + events) * chance,
            hessian: (others + events) * chance * (1.0 - chance),
        }
    }

    /// With a rule as it is.
    pub fn trial_of(&self, rule: ValuedRule) -> Trial {
        let (covered, others) = self.split(&rule.rows);
        self.trial(rule, &covered, &others)
    }

    /// With the value that suits the log loss. `None` if that is not of the conjunction's sign.
    pub fn try_rule(&self, conjunction: Conjunction) -> Option<Trial> {
        let rows = self.task.rows_meeting(&conjunction.conditions);
        if rows.is_empty() || rows.len() == self.tie_of_row.len() {
            return None;
        }
        let (covered, others) = self.split(&rows);
        let (inside, hessian) = best_shift(self.task, &covered, self.offset);
        let (outside, other_hessian) = best_shift(self.task, &others, self.offset);
        let hessian = hessian.min(other_hessian);
        let value = (f64::from(inside - outside) * hessian / (hessian + f64::from(VALUE_RIDGE)))
            .round() as i32;
        (value != 0 && (value > 0) == conjunction.raises)
            .then(|| self.trial(ValuedRule { conjunction, rows, value }, &covered, &others))
    }

    fn trial(&self, rule: ValuedRule, covered: &[Tie], others: &[Tie]) -> Trial {
        let (task, limits) = (self.task, self.task.limits);
        let with_it = objective(task, Shifted { still: others, moved: covered, value: rule.value });
        // The more rules there are, the less each will be read.
        let care = (SHORT as f64 / (2 * limits.max_rules) as f64).min(1.0);
        let cost = care * CONDITION_COST * complexity(&rule.conjunction, limits);
        Trial { rule, merit: (with_it - self.value) / (1.0 + cost) }
    }

    /// The ties of these `rows`, and those of all the other examples.
    fn split(&self, rows: &[u32]) -> (Vec<Tie>, Vec<Tie>) {
        let mut covered =
            Vec::from_iter(self.ties.iter().map(|&tie| Tie { mass: [0.0; 2], ..tie }));
        for &row in rows {
            let mass = self.task.examples.masses[row as usize];
            let sum = &mut covered[self.tie_of_row[row as usize] as usize].mass;
            *sum = [0, 1].map(|class| sum[class] + f64::from(mass[class]));
        }
        let rest = |(all, part): (&Tie, &Tie)| Tie {
            mass: [0, 1].map(|class| (all.mass[class] - part.mass[class]).max(0.0)),
            ..*all
        };
        let mut others = Vec::from_iter(self.ties.iter().zip(&covered).map(rest));
        covered.retain(|tie| tie.mass != [0.0; 2]);
        others.retain(|tie| tie.mass != [0.0; 2]);
        (covered, others)
    }
}

/// A tie across `k` counts by its expected value. But `flag` must take all of a tie or none, so the
/// objective also loses a little by how far the nearest cut-off is from `k`.
fn objective(task: &RuleTask, scores: Shifted) -> f64 {
    let value = task.objective.value(scores);
    let Some(k) = task.objective.target.cut() else { return value };
    let mut nearest = NearestCutOff { k, distance: k };
    scores.feed(&mut nearest);
    value - MISSED_K * nearest.value()
}

/// The probability of so many points.
fn chance(points: i32) -> f32 {
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (-SURE_POINTS..=SURE_POINTS).map(|it| probability(f64::from(it) / POINTS) as f32).collect()
    });
    TABLE[(points.clamp(-SURE_POINTS, SURE_POINTS) + SURE_POINTS) as usize]
}

/// The points to add to some ties for the least log loss, by Newton's method, and the Hessian there.
fn best_shift(task: &RuleTask, ties: &[Tie], mut shift: i32) -> (i32, f64) {
    let weights = task.examples.class_weights.map(f64::from);
    let mut hessian = 0.0;
    for _ in 0..NEWTON_STEPS {
        let mut gradient = 0.0;
        hessian = 1e-12;
        for tie in ties {
            let [others, events] = [0, 1].map(|class| tie.mass[class] * weights[class]);
            let chance = f64::from(chance(tie.points + shift));
            gradient += events - (others + events) * chance;
            hessian += (others + events) * chance * (1.0 - chance);
        }
        let step = (gradient / hessian).clamp(-1.0, 1.0);
        shift += (POINTS * step).round() as i32;
        // The step after so short a one would be under a point.
        if step.abs() < 0.1 {
            break;
        }
    }
    (shift, hessian)
}

/// Two lists of ties, of which one has been `moved` by a `value`.
#[derive(Clone, Copy)]
struct Shifted<'a> {
    still: &'a [Tie],
    moved: &'a [Tie],
    value: i32,
}

impl TiedScores<f64> for Shifted<'_> {
    fn feed(self, sweep: &mut impl Sweep<f64>) {
        let mut lists = [(self.still, 0), (self.moved, self.value)];
        let first = |(ties, value): &(&[Tie], i32)| ties.first().map(|tie| tie.points + value);
        let mut above = [0.0; 2];
        while let Some(points) = first(&lists[0]).max(first(&lists[1])) {
            for list in lists.iter_mut().filter(|list| first(list) == Some(points)) {
                above = [0, 1].map(|class| above[class] + list.0[0].mass[class]);
                list.0 = &list.0[1..];
            }
            sweep.pass(above);
        }
    }
}

/// How far from `k` the nearest cut-off between two ties is, as a share of `k`.
struct NearestCutOff {
    k: f64,
    distance: f64,
}

impl Sweep<f64> for NearestCutOff {
    fn pass(&mut self, above: Mass<f64>) {
        self.distance = self.distance.min((above[0] + above[1] - self.k).abs());
    }

    fn value(&self) -> f64 {
        self.distance / self.k
    }
}
