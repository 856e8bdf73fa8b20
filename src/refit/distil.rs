//! A model of a few of a model's rules, weighted so that their sum follows its scores.

use rand::RngExt;

use super::judge::Judge;
use super::part::{Part, Term, Unseen, Watched};
use super::pursuit::{Candidate, pursue};
use crate::binning::codes::Codes;
use crate::defaults::distil::*;
use crate::error::Result;
use crate::logistic::{log_odds, probability};
use crate::model::rules::{Condition, Rule, merge};
use crate::model::scorer::Scorer;
use crate::random::{Stream, random};

/// The rules' points in one unit of score.
const POINTS: f64 = 16_384.0;

/// The same model in at most `most` rules. `start` is what its start gives the watched rows.
pub(crate) fn distil(judge: &Judge, full: Part, start: &Watched, most: usize) -> Result<Part> {
    let Judge { problem, binned, validation, .. } = *judge;
    let Term { rules: tree, centre, weight: per_point, .. } =
        full.summed(|it| it.weight, problem.workers);
    if tree.iter().filter(|rule| rule.value != 0).count() <= most {
        return Ok(full);
    }
    let line = judge.line(&full.scores).unwrap_or_default();

    // The model's own rows would let the few rules learn its luck on them, so it scores crossed ones.
    let (columns, parents) = crossed(judge, &tree);
    let mut sums = vec![0; parents.len()];
    Scorer::new(&tree, &binned.features)
        .add_to(&mut sums, |feature, start, bins| columns[feature].read(start, bins));
    let targets = Vec::from_iter(sums.iter().map(|&sum| (f64::from(sum) - centre) * per_point));
    let events = validation.rows.iter().filter(|row| row.0).map(|row| row.2).sum::<f64>();
    let base_rate = log_odds(events / validation.rows.iter().map(|row| row.2).sum::<f64>());
    let weight = |(target, &parent): (&f64, &usize)| {
        let score = full.start_weight * start.train.get(parent).unwrap_or(&0.0) + target;
        let chance = probability(line.at(score) - base_rate);
        chance * (1.0 - chance) + LEAST_WEIGHT
    };
    let weights = Vec::from_iter(targets.iter().zip(&parents).map(weight));
    let is_constrained =
        |it: &Condition| problem.config.rising.contains_key(&(it.feature as usize));
    let mut path = Vec::new();
    let candidates = Vec::from_iter(tree.iter().filter_map(|rule| {
        path.truncate(rule.depth.into());
        path.push(&rule.condition);
        let sign = path.iter().any(|it| is_constrained(it)).then_some(rule.value.signum() as f32);
        (sign != Some(0.0)).then(|| Candidate { path: path.clone(), sign, value: rule.value })
    }));
    let kept = pursue(candidates, &columns, &targets, &weights, most, problem)?;
    let rule =
        |(path, value): (Vec<_>, f32)| (path.into(), (f64::from(value) * POINTS).round() as i32);
    let rules = merge(kept.into_iter().map(rule), problem.workers);
    Ok(with_scores(
        judge,
        &full,
        start,
        Term { rules, centre: 0.0, weight: 1.0 / POINTS, unseen: Unseen::None },
    ))
}

/// New rows, each with most of one validation row's values and some of another's; and each one's
/// first parent. Only the columns that `tree` reads are filled.
fn crossed(judge: &Judge, tree: &[Rule]) -> (Vec<Codes>, Vec<usize>) {
    let (validation, seed) = (judge.validation, judge.problem.config.seed);
    let draws = &mut random(seed, Stream::Distilling, 0);
    let by_class = [false, true].map(|class| {
        Vec::from_iter((0..validation.len()).filter(|&row| validation.rows[row].0 == class))
    });
    let mut draw = |class: usize| {
        by_class[class][draws.random_range(0..by_class[class].len() as u32) as usize]
    };
    let pairs = Vec::from_iter((0..ROWS).map(|row| [draw(row % 2), draw(row / 2 % 2)]));
    let mut is_read = vec![false; validation.columns.len()];
    tree.iter().for_each(|rule| is_read[rule.condition.feature as usize] = true);
    let all = Vec::from_iter(0..validation.len() as u32);
    let columns =
        judge.problem.workers.map(validation.columns.iter().enumerate(), |(feature, codes)| {
            if !is_read[feature] {
                return Codes::Narrow(Vec::new());
            }
            let (bins, mut draws) =
                (codes.bins_at(&all), random(seed, Stream::Distilling, 1 + feature));
            let bins =
                pairs.iter().map(|pair| bins[pair[usize::from(draws.random::<f64>() < CROSSING)]]);
            match judge.binned.features[feature].shares.len() {
                ..=256 => Codes::Narrow(bins.map(|bin| bin as u8).collect()),
                _ => Codes::Wide(bins.collect()),
            }
        });
    (columns, pairs.into_iter().map(|pair| pair[0]).collect())
}

/// The model with `term` in place of its rules.
///
/// A training row's score holds some luck, which its unseen score shows. The few rules keep a share
/// of that luck, and their unseen scores are those without it.
fn with_scores(judge: &Judge, full: &Part, start: &Watched, term: Term) -> Part {
    let mut scores = judge.scores(&term);
    if full.start_weight != 0.0 {
        scores.add(start, full.start_weight);
    }
    let (all, few) = (&full.scores, &scores.train);
    let luck = |row: usize| all.train[row] - all.unseen[row];
    // Luck runs towards a row's label, so it is measured on what the label surprises by.
    let rows = || (0..few.len()).filter(|&row| !luck(row).is_nan());
    let kept = super::scored(&judge.validation.rows, &all.unseen).map_or(0.0, |unseen| {
        let line = super::calibrate::calibrate(&unseen);
        let surprise = |row: usize| {
            let (event, _, weight) = judge.validation.rows[row];
            weight * (f64::from(event) - probability(line.at(all.unseen[row])))
        };
        let of_few: f64 = rows().map(|row| (few[row] - all.unseen[row]) * surprise(row)).sum();
        of_few / rows().map(|row| luck(row) * surprise(row)).sum::<f64>()
    });
    let kept = if kept.is_nan() { 0.0 } else { kept.clamp(0.0, 1.0) };
    scores.unseen = (0..few.len()).map(|row| few[row] - kept * luck(row)).collect();
    Part { start_weight: full.start_weight, ..Part::of(term, scores) }
}
