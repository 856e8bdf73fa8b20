//! A level or a period that training never saw scores as its column's average.

use super::prepared::Prepared;
use crate::binning::encoder::BLOCK;
use crate::defaults::bins::RARE_ROWS_FOR_HALF;
use crate::logistic::{intercept, probability};
use crate::model::rules::{Condition, Rule, for_each_path, merge};
use crate::model::scorer::Scorer;
use crate::refit::{Judge, Term};

/// Adds up to `most` rules, one for each such column. With them, rows that are given an unseen value
/// keep their mean probability, leaning to the rare levels as far as those have rows.
pub(super) fn neutralise(prepared: &Prepared, term: &mut Term, offset: f64, most: usize) {
    let Judge { problem, binned, validation, .. } = prepared.judge();
    let mut is_used = vec![false; binned.features.len()];
    term.rules.iter().for_each(|rule| is_used[rule.condition.feature as usize] = true);
    let used = Vec::from_iter(prepared.unseen_bins.iter().copied().filter(|it| is_used[it.0]));
    if used.is_empty() || term.weight == 0.0 {
        return;
    }
    let mut sample = Vec::new();
    for class in [false, true] {
        let all =
            Vec::from_iter((0..validation.len()).filter(|&at| validation.rows[at].0 == class));
        let taken = all.iter().step_by(all.len().div_ceil(BLOCK / 2));
        let factor = problem.population.prior()[usize::from(class)]
            / taken.clone().map(|&at| validation.rows[at].2).sum::<f64>();
        sample.extend(taken.map(|&at| (at as u32, validation.rows[at].2 * factor)));
    }
    sample.sort_by_key(|row| row.0);
    let (places, scorer) = (
        Vec::from_iter(sample.iter().map(|row| row.0)),
        Scorer::new(&term.rules, &binned.features),
    );
    let log_odds = |unseen: Option<(usize, u32)>| {
        let mut points = vec![0; places.len()];
        scorer.add_to(&mut points, |feature, _, bins| match unseen {
            Some((own, bin)) if own == feature => bins.fill(bin),
            _ => validation.columns[feature].visit(&places, bins, |to, bin| *to = bin),
        });
        Vec::from_iter(points.into_iter().map(|points| offset + term.weight * f64::from(points)))
    };
    let mean: f64 =
        log_odds(None).into_iter().zip(&sample).map(|(it, row)| probability(it) * row.1).sum();
    let mean = mean.clamp(1e-9, 1.0 - 1e-9);
    let units = problem.holdout.units().iter().sum::<usize>() as f64;
    let mut shifts = problem.workers.map(used, |(feature, other)| {
        let rows = log_odds(Some((feature, other))).into_iter().zip(&sample);
        let miss =
            intercept(rows.flat_map(|(it, row)| {
                [(false, it, row.1 * (1.0 - mean)), (true, it, row.1 * mean)]
            }));
        let shift = miss * RARE_ROWS_FOR_HALF
            / (RARE_ROWS_FOR_HALF + units * binned.features[feature].shares[other as usize]);
        (Condition::new(feature, [(other, other + 1)]), shift)
    });
    shifts.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    shifts.truncate(most);
    // The values of all the rules must add up to less than 2^31, so large shifts need coarser points.
    let points = shifts.iter().map(|it| (it.1 / term.weight).abs()).sum::<f64>();
    let coarser = (points / f64::from((1 << 30) - (1 << 26))).ceil().max(1.0);
    (term.weight, term.centre) = (term.weight * coarser, term.centre / coarser);
    let rules = Vec::from_iter(shifts.into_iter().map(|(condition, shift)| Rule {
        depth: 0,
        condition,
        value: (shift / term.weight) as i32,
    }));
    let mut paths = Vec::new();
    for_each_path(&term.rules, |path, value| {
        paths.push((path.into(), (f64::from(value) / coarser).round() as i32));
    });
    for_each_path(&rules, |path, value| paths.push((path.into(), value)));
    term.rules = merge(paths, problem.workers);
}
