//! A level or a period that training never saw scores as its column's average.

use super::prepared::Prepared;
use crate::binning::encoder::BLOCK;
use crate::defaults::{rows::FEW, scores::POINTS};
use crate::holdout::Validation;
use crate::logistic::{intercept, probability};
use crate::model::rules::{Condition, Rule};
use crate::model::scorer::Scorer;
use crate::random::Stream;
use crate::refit::{Judge, MODEL, Part, Term};

/// The model's rules in log-odds of `true`, given the line to the event's, with up to `most` more: one
/// for each such column. With them, rows that are given an unseen value keep their mean probability,
/// leaning to the rare levels as far as those have rows.
pub(super) fn summed(
    prepared: &Prepared,
    mut model: Part,
    (offset, slope): (f64, f64),
    most: usize,
) -> Term {
    let Judge { problem, binned, .. } = &prepared.judge;
    let (event, workers) = (problem.config.event, problem.workers);
    let term = model.summed(MODEL, event.turn(slope), workers);
    let mut is_used = vec![false; binned.features.len()];
    term.rules.iter().for_each(|rule| is_used[rule.condition.feature as usize] = true);
    let used = Vec::from_iter(prepared.unseen_bins.iter().filter(|it| is_used[it.0]));
    if used.is_empty() {
        return term;
    }
    let sample = problem.holdout.rows(Stream::Validation, BLOCK / 2);
    let Validation { rows, columns } = Validation::new(sample, &binned.columns, workers);
    let scorer = Scorer::new(&term.rules, &binned.features);
    let log_odds = |unseen: Option<(usize, u32)>| {
        let mut points = vec![0; rows.len()];
        scorer.add_to(&mut points, |feature, start, bins| match unseen {
            Some((own, bin)) if own == feature => bins.fill(bin),
            _ => columns[feature].read(start, bins),
        });
        points.into_iter().zip(&rows).map(|(it, row)| (offset + event.turn(term.at(it)), row.2))
    };
    let events: f64 = log_odds(None).map(|(it, weight)| probability(it) * weight).sum();
    let mean = (events / problem.population.total.iter().sum::<f64>()).clamp(1e-9, 1.0 - 1e-9);
    let units = problem.holdout.units().iter().sum::<usize>() as f64;
    let mut rules = workers.map(used, |&(feature, bin)| {
        let halves = |(it, by)| [(false, it, by * (1.0 - mean)), (true, it, by * mean)];
        let miss = intercept(log_odds(Some((feature, bin))).flat_map(halves));
        let rare_rows = units * binned.features[feature].shares[bin as usize];
        let value = (POINTS * miss / (1.0 + rare_rows / FEW)).round() as i32;
        Rule { depth: 0, condition: Condition::new(feature, [(bin, bin + 1)]), value }
    });
    rules.sort_by_key(|rule| -rule.value.abs());
    rules.truncate(most);
    model.terms.push(Term::new(rules, 0.0, 1.0 / (POINTS * slope)));
    model.summed(MODEL, event.turn(slope), workers)
}
