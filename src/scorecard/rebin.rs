//! Bins a numeric column again, for what it adds to the other features of a card.

use super::characteristic::Characteristic;
use super::classing::Classing;
use super::cross_fit::{TURNING, pieces};
use super::sample::CardSample;
use super::trend::{legs, never_falling};
use super::woe::{rate, sum_over, total};
use crate::data::Mass;
use crate::defaults::{card::TAUGHT_WEIGHT, evidence::CLEAR};
use crate::logistic::{log_odds, probability, softplus};
use crate::model::card::Trend;

/// `card` has each row's log-odds, of which `own` come from this column. The bins keep all their
/// constraints on the real labels, though the `sample` has a teacher's.
pub(super) fn rebinned<'a>(
    sample: &CardSample,
    each: &Characteristic<'a>,
    card: &[f64],
    own: &[f64],
) -> Characteristic<'a> {
    let adjusted = adjusted_masses(sample, each, card, own);
    let whole = total(&each.masses);
    let grouped = |adjusted: Vec<Mass<f64>>, trends: &[Trend]| {
        Classing::adjusted(each.constraints, each.masses.clone(), adjusted, pieces(whole))
            .grouped(trends)
    };
    let plain = grouped(pooled(&adjusted, each), &[each.trend]);
    if each.constraints.trend.is_some() {
        return plain;
    }
    let loss = |bins: &Characteristic| -> f64 {
        let of_group = bins.groups.iter().map(|group| {
            let [others, events] = sum_over(&group.bins, &adjusted);
            let log_odds = log_odds(rate(whole)) + group.evidence;
            others * softplus(log_odds) + events * softplus(-log_odds)
        });
        of_group.sum()
    };
    let turning = grouped(adjusted.clone(), &TURNING);
    if loss(&plain) - loss(&turning) > CLEAR * TAUGHT_WEIGHT { turning } else { plain }
}

/// Each fine bin's rows, as they would be if the other features gave every row the common odds.
/// These are the sums of Mantel and Haenszel's odds ratio, so they add up over any group of bins.
fn adjusted_masses(
    sample: &CardSample,
    each: &Characteristic,
    card: &[f64],
    own: &[f64],
) -> Vec<Mass<f64>> {
    // The column's usual part, among the rows that inform the fit, stays with the other features.
    let (mut sum, mut information) = (0.0, 0.0);
    for ((row, &card), own) in sample.rows.iter().zip(card).zip(own) {
        let hessian = row.weight * probability(card) * probability(-card);
        sum += hessian * own;
        information += hessian;
    }
    let usual = sum / information;

    let base = rate(total(&each.masses));
    let mut masses = vec![[0.0; 2]; each.masses.len()];
    let rows = sample.rows.iter().zip(sample.bins(each.position()));
    for ((row, bin), (card, own)) in rows.zip(card.iter().zip(own)) {
        let chance = probability(card - own + usual);
        let factor = if row.is_event { (1.0 - chance) / (1.0 - base) } else { chance / base };
        masses[bin as usize][row.class()] += row.weight * factor;
    }
    masses
}

/// Pools the intervals whose event rates go against a rising or falling trend, since a cut between
/// them would be wasted on two bins with the same points.
fn pooled(masses: &[Mass<f64>], each: &Characteristic) -> Vec<Mass<f64>> {
    let mut pooled = masses.to_vec();
    let sign = match *legs(each.trend) {
        [sign] if sign != 0.0 => sign,
        _ => return pooled,
    };
    let weight = |mass: &Mass<f64>| mass[0] + mass[1];
    let intervals = pooled[..each.constraints.n_ordered].iter_mut();
    let filled = Vec::from_iter(intervals.filter(|mass| weight(mass) > 0.0));
    let rates = never_falling(filled.iter().map(|mass| (sign * rate(**mass), weight(mass))));
    for (mass, rate) in filled.into_iter().zip(rates) {
        *mass = [1.0 - sign * rate, sign * rate].map(|share| share * weight(mass));
    }
    pooled
}
