//! The teacher's own rules, from which the search takes its proposals: those that would most lower the
//! log loss.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::complexity::listed;
use super::trial::Background;
use super::{Conjunction, RuleTask};
use crate::defaults::rules::*;
use crate::kernels::kernel;
use crate::model::rules::{Condition, Conditions, Rule};
use crate::tree::GradientPair;

/// A bit for each example, in words of 16. They come in pairs.
type RowBits = Vec<u16>;

pub(super) struct CandidatePool<'a> {
    task: &'a RuleTask<'a>,
    rules: Vec<PooledRule<'a>>,
    /// The next rule whose gain is worked out anew.
    next: usize,
}

struct PooledRule<'a> {
    conditions: Conditions<'a>,
    rows: RowBits,
    /// The sign that monotone constraints ask of it, if they do.
    must_raise: Option<bool>,
    /// What it would gain when it was last looked at, with the sign of its value. Infinite until then.
    gain: f32,
}

/// The examples' gradients, whose sum is 0, and their Hessians.
struct LossGradients {
    gradients: Vec<f32>,
    hessians: Vec<f32>,
    total_hessian: f32,
}

impl<'a> CandidatePool<'a> {
    pub fn new(task: &'a RuleTask, teacher: &'a [Rule]) -> Self {
        let paths = shortest_paths(task, teacher);
        let conditions = BTreeSet::from_iter(paths.iter().flat_map(|path| path.iter().copied()));
        let bits = task.problem.workers.map(&conditions, |condition| row_bits(task, condition));
        let bits = BTreeMap::from_iter(conditions.iter().copied().zip(bits));
        let pooled = |conditions: Conditions<'a>| {
            let mut rows = bits[conditions[0]].clone();
            for condition in &conditions[1..] {
                rows.iter_mut().zip(&bits[condition]).for_each(|(word, other)| *word &= other);
            }
            let must_raise =
                match [true, false].map(|raises| keeps_trends(task, &conditions, raises)) {
                    [true, true] => None,
                    [false, false] => return None,
                    [raises, _] => Some(raises),
                };
            Some(PooledRule { conditions, rows, must_raise, gain: f32::INFINITY })
        };
        Self { task, rules: paths.into_iter().filter_map(pooled).collect(), next: 0 }
    }

    /// Up to `count`, from the best. No two read the same features.
    ///
    /// Gains change slowly, so each call looks again at only a part of the pool, and at those that lead.
    pub fn propose(&mut self, background: &Background, count: usize) -> Vec<Conjunction> {
        let loss = LossGradients::new(background);
        let size = self.rules.len();
        let part = (SCANS * size).div_ceil(self.task.limits.max_rules + REVISITS).min(size);
        let mut is_fresh = vec![false; size];
        for (at, rule) in self.rules.iter_mut().enumerate() {
            if rule.gain.is_infinite() || (at + size - self.next) % size < part {
                (rule.gain, is_fresh[at]) = (loss.gain(rule), true);
            }
        }
        self.next = (self.next + part) % size.max(1);

        // The bits of a positive float sort as it does.
        let key = |at: usize, rule: &PooledRule| (rule.gain.abs().to_bits(), at);
        let mut leaders =
            BinaryHeap::from_iter(self.rules.iter().enumerate().map(|(at, it)| key(at, it)));
        let (mut proposed, mut seen) = (Vec::new(), BTreeSet::new());
        while proposed.len() < count
            && let Some((1.., at)) = leaders.pop()
        {
            let rule = &mut self.rules[at];
            if !std::mem::replace(&mut is_fresh[at], true) {
                rule.gain = loss.gain(rule);
                leaders.push(key(at, rule));
            } else if seen.insert(Vec::from_iter(rule.conditions.iter().map(|it| it.feature))) {
                let conditions = rule.conditions.iter().map(|&it| it.clone()).collect();
                proposed.push(Conjunction { conditions, raises: rule.gain > 0.0 });
                // If it is refused, others get their turn before it is proposed again.
                rule.gain = 0.0;
            }
        }
        proposed
    }
}

impl LossGradients {
    fn new(background: &Background) -> Self {
        let n_rows = background.task.examples.len();
        let mut pairs = Vec::from_iter((0..n_rows as u32).map(|row| background.gradient(row)));
        let total: GradientPair = pairs.iter().copied().sum();
        let total_hessian = total.hessian.max(f32::MIN_POSITIVE);
        pairs.resize(n_rows.next_multiple_of(32), GradientPair::ZERO);
        let centred = |it: &GradientPair| it.gradient - it.hessian * total.gradient / total_hessian;
        Self {
            gradients: pairs.iter().map(centred).collect(),
            hessians: pairs.iter().map(|it| it.hessian).collect(),
            total_hessian,
        }
    }

    fn gain(&self, rule: &PooledRule) -> f32 {
        let gradient = masked_sum(&rule.rows, &self.gradients);
        if rule.must_raise.is_some_and(|raises| raises != (gradient > 0.0)) {
            return 0.0;
        }
        let hessian = masked_sum(&rule.rows, &self.hessians);
        let outside = (1.0 - hessian / self.total_hessian).max(0.0);
        gradient * gradient.abs() / (hessian * outside + RANKING_RIDGE)
    }
}

/// The teacher's shortest rules and beginnings of rules, without any conditions that the limits forbid.
fn shortest_paths<'a>(task: &RuleTask, teacher: &'a [Rule]) -> Vec<Conditions<'a>> {
    let limits = task.limits;
    let usable = BTreeSet::from_iter(limits.usable.iter().copied());
    let is_allowed = |condition: &&Condition| {
        let feature = condition.feature as usize;
        let is_long = || listed(condition, &limits.features[feature]).count() > MOST_LEVELS;
        usable.contains(&feature) && !(limits.is_short && is_long())
    };
    let (mut path, mut sizes) = (Conditions::new(), BTreeMap::new());
    for rule in teacher {
        path.truncate(rule.depth.into());
        path.push(&rule.condition);
        let mut allowed = Conditions::from_iter(path.iter().copied().filter(is_allowed));
        allowed.sort_unstable();
        if (1..=limits.max_conditions).contains(&allowed.len()) {
            *sizes.entry(allowed).or_insert(0) += i64::from(rule.value.abs());
        }
    }
    let mut paths = Vec::from_iter(sizes);
    paths.sort_by_key(|(path, size)| (path.len(), -size));
    let count = POOLED.max(POOLED_PER_RULE.saturating_mul(limits.max_rules));
    paths.into_iter().take(count).map(|(path, _)| path).collect()
}

/// Whether a rule of this sign would keep every monotone constraint.
fn keeps_trends(task: &RuleTask, conditions: &[&Condition], raises: bool) -> bool {
    conditions.iter().all(|condition| {
        let feature = condition.feature as usize;
        let Some(&rising) = task.limits.constraints.rising.get(&feature) else { return true };
        let is_met =
            (0..task.limits.features[feature].binning.n_ordered()).map(|bin| condition.holds(bin));
        if rising == raises { is_met.is_sorted() } else { is_met.rev().is_sorted() }
    })
}

fn row_bits(task: &RuleTask, condition: &Condition) -> RowBits {
    let mut is_met = vec![0; task.examples.len()];
    task.examples.columns[condition.feature as usize].relabel(
        0,
        &condition.bins,
        0,
        1,
        &mut is_met,
    );
    is_met.resize(is_met.len().next_multiple_of(32), 0);
    packed(&is_met)
}

kernel! {
    fn packed(is_met: &[u8]) -> Vec<u16> {
        let word = |rows: &[u8; 16]| (0..16).fold(0, |word, bit| word | u16::from(rows[bit] == 1) << bit);
        is_met.as_chunks().0.iter().map(word).collect()
    }
}

kernel! {
    fn masked_sum(rows: &[u16], values: &[f32]) -> f32 {
        let mut sums = [0.0; 32];
        for (words, values) in rows.as_chunks::<2>().0.iter().zip(values.as_chunks::<32>().0) {
            for lane in 0..32 {
                let is_set = u32::from(words[lane / 16]) & 1 << (lane % 16) != 0;
                sums[lane] += if is_set { values[lane] } else { 0.0 };
            }
        }
        sums.iter().sum()
    }
}
