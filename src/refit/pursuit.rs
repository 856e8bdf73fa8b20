//! Picks the few rules whose weighted sum best follows some targets: orthogonal matching pursuit.

use crate::binning::codes::Codes;
use crate::defaults::distil::*;
use crate::error::Result;
use crate::kernels::kernel;
use crate::model::rules::Condition;
use crate::problem::Problem;

pub(super) struct Candidate<'a> {
    pub path: Vec<&'a Condition>,
    /// The sign that a monotone constraint asks of its weight.
    pub sign: Option<f32>,
    /// What it adds in the full model.
    pub value: i32,
}

struct Column<'a> {
    candidate: Candidate<'a>,
    /// A bit for each row on which it holds.
    rows: Vec<u16>,
    /// Those rows' share of the weight.
    share: f32,
    weight: f32,
}

/// What is left to explain, apart from a constant.
struct Residuals {
    weights: Vec<f32>,
    /// Each row's residual times its weight, and the sum of those.
    pulls: Vec<f32>,
    total: f32,
    ridge: f32,
}

impl Residuals {
    /// The best change to a rule's weight, and what it would gain.
    fn best_change(&self, rule: &Column) -> (f32, f32) {
        let pull = masked_sum(&rule.rows, &self.pulls)
            - rule.share * self.total
            - self.ridge * rule.weight;
        let curvature = rule.share * (1.0 - rule.share) + self.ridge;
        let mut change = pull / curvature;
        if rule.candidate.sign.is_some_and(|sign| sign * (rule.weight + change) < 0.0) {
            change = -rule.weight;
        }
        (change, change * pull)
    }

    fn change(&mut self, rule: &mut Column, change: f32) {
        subtract_masked(&rule.rows, change, &self.weights, &mut self.pulls);
        (rule.weight, self.total) = (rule.weight + change, self.total - change * rule.share);
    }

    fn refit(&mut self, rules: &mut [Column], passes: usize) {
        for _ in 0..passes {
            rules.iter_mut().for_each(|rule| self.change(rule, self.best_change(rule).0));
        }
    }
}

/// At most `most` of the candidates, with their weights. The rows number a multiple of 32.
pub(super) fn pursue<'a>(
    mut candidates: Vec<Candidate<'a>>,
    columns: &[Codes],
    targets: &[f64],
    weights: &[f64],
    most: usize,
    Problem { workers, control, .. }: Problem,
) -> Result<Vec<(Vec<&'a Condition>, f32)>> {
    let total: f64 = weights.iter().sum();
    let weights = Vec::from_iter(weights.iter().map(|weight| (weight / total) as f32));
    let pulls = Vec::from_iter(
        targets.iter().zip(&weights).map(|(&target, weight)| target as f32 * weight),
    );
    let mut left = Residuals { total: pulls.iter().sum(), pulls, weights, ridge: RIDGE };
    candidates.sort_by_key(|it| (it.path.len(), std::cmp::Reverse(it.value.abs())));
    candidates.truncate(CANDIDATES.max(2 * most));
    let mut waiting = workers.try_map(candidates, |candidate| {
        control.check()?;
        let rows = holding(&candidate.path, columns, targets.len());
        Ok(Column { share: masked_sum(&rows, &left.weights), candidate, rows, weight: 0.0 })
    })?;

    let mut kept = Vec::new();
    while kept.len() < most {
        control.check()?;
        let batch = ((GROWTH * kept.len() as f64) as usize + 2).min(most - kept.len());
        let gains = workers.map(waiting.chunks(256), |rules| {
            Vec::from_iter(rules.iter().map(|it| left.best_change(it).1))
        });
        let mut ranked = Vec::from_iter(gains.into_iter().flatten().zip(waiting));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        // From the best: each is judged again after those before it, so that no near copy follows.
        let mut queue = ranked.into_iter().peekable();
        let (before, mut passed) = (kept.len(), Vec::<(f32, Column)>::new());
        while kept.len() < before + batch {
            let best_passed =
                (0..passed.len()).max_by(|&a, &b| passed[a].0.total_cmp(&passed[b].0));
            let next = match best_passed {
                Some(at) if queue.peek().is_none_or(|next| next.0 < passed[at].0) => {
                    Some(passed.swap_remove(at))
                }
                _ => queue.next(),
            };
            let Some((hoped, mut rule)) = next.filter(|next| next.0 > 0.0) else { break };
            let (change, gain) = left.best_change(&rule);
            if gain >= STILL_GOOD * hoped {
                left.change(&mut rule, change);
                kept.push(rule);
            } else {
                passed.push((gain, rule));
            }
        }
        waiting = passed.into_iter().chain(queue).map(|it| it.1).collect();
        if kept.len() == before {
            break;
        }
        left.refit(&mut kept, PASSES.0);
    }
    left.refit(&mut kept, PASSES.1);
    Ok(kept.into_iter().map(|rule| (rule.candidate.path, rule.weight)).collect())
}

fn holding(path: &[&Condition], columns: &[Codes], n_rows: usize) -> Vec<u16> {
    let mut met = vec![0; n_rows];
    for (count, condition) in (0..).zip(path) {
        columns[condition.feature as usize].relabel(&condition.bins, count, count + 1, &mut met);
    }
    packed(&met, path.len() as u8)
}

kernel! {
    fn packed(met: &[u8], all: u8) -> Vec<u16> {
        let word = |rows: &[u8; 16]| (0..16).fold(0, |word, bit| word | u16::from(rows[bit] == all) << bit);
        met.as_chunks().0.iter().map(word).collect()
    }
}

#[inline(always)]
fn if_set(word: u16, bit: usize, value: f32) -> f32 {
    if u32::from(word) & 1 << bit != 0 { value } else { 0.0 }
}

kernel! {
    fn masked_sum(rows: &[u16], values: &[f32]) -> f32 {
        let mut sums = [0.0; 32];
        for (words, values) in rows.as_chunks::<2>().0.iter().zip(values.as_chunks::<32>().0) {
            for lane in 0..32 {
                sums[lane] += if_set(words[lane / 16], lane % 16, values[lane]);
            }
        }
        sums.iter().sum()
    }
}

kernel! {
    fn subtract_masked(rows: &[u16], times: f32, values: &[f32], sums: &mut [f32]) {
        for ((&word, values), sums) in rows.iter().zip(values.as_chunks::<16>().0).zip(sums.as_chunks_mut::<16>().0) {
            for lane in 0..16 {
                sums[lane] -= times * if_set(word, lane, values[lane]);
            }
        }
    }
}
