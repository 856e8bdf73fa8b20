//! How well rules could match random signs on the given rows: their Rademacher complexity.
//!
//! It is counted on the raw values, since bins depend on the sample. Counts are kept as logarithms.

use std::f64::consts::LN_2;

use crate::binning::{Binning, Feature};
use crate::data::Dataset;
use crate::error::Result;
use crate::workers::Workers;

/// Up to this many ordered values, counting thresholds beats treating them as a random walk.
const FEW_VALUES: usize = 10;

/// How many distinct values a feature takes on one class's rows.
#[derive(Clone, Copy, Debug)]
struct Distinct {
    ordered: usize,
    /// Levels, special values and the missing value.
    unordered: usize,
}

impl Distinct {
    fn of(mut values: Vec<f64>, binning: &Binning) -> Self {
        values.iter_mut().for_each(|x| *x = if x.is_nan() { f64::NAN } else { *x + 0.0 });
        values.sort_unstable_by(f64::total_cmp);
        values.dedup_by_key(|value| value.to_bits());
        let ordered = match binning {
            Binning::Numeric { special, .. } => {
                values.iter().filter(|value| !value.is_nan() && !special.contains(value)).count()
            }
            _ => 0,
        };
        Self { ordered, unordered: values.len() - ordered }
    }

    /// The sets of rows that one condition can pick.
    fn ln_conditions(&self) -> f64 {
        self.unordered as f64 * LN_2 + ((2 * self.ordered).max(1) as f64).ln()
    }

    /// The orders of the rows such that every condition picks the start of one.
    fn ln_orders(&self) -> f64 {
        (self.unordered + 1) as f64 * LN_2
    }
}

/// The capacity `C` of rules of `depth` conditions, on the rows of `false` and on those of `true`.
pub(super) fn by_class(data: &Dataset, features: &[Feature], depth: u32) -> Result<[f64; 2]> {
    let (table, labels) = (&data.table, data.labels);
    let workers = Workers::new(table.n_jobs, features.len().min(labels.len() / 10_000))?;
    Ok([false, true].map(|label| {
        let rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] == label).collect();
        let distinct = workers.map(table.columns.iter().zip(features), |(column, feature)| {
            Distinct::of(rows.iter().map(|&row| column.get(row)).collect(), &feature.binning)
        });
        capacity(rows.len(), &distinct, depth)
    }))
}

fn ln_add(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
}

fn ln_sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(f64::NEG_INFINITY, ln_add)
}

/// Bounds the expected best match of a rule with `rows` signs, plus that of a constant.
fn capacity(rows: usize, features: &[Distinct], depth: u32) -> f64 {
    let (ln_sums, ln_walks) = if depth == 1 {
        let (few, many): (Vec<Distinct>, Vec<_>) =
            features.iter().partition(|feature| feature.ordered <= FEW_VALUES);
        (
            ln_sum(few.iter().map(Distinct::ln_conditions)),
            ln_sum(many.iter().map(Distinct::ln_orders)),
        )
    } else {
        // Multisets of `depth` conditions, with either sign.
        let ln_conditions = ln_sum(features.iter().map(Distinct::ln_conditions));
        let factor = |at: u32| ln_add(ln_conditions, f64::from(at).ln()) - f64::from(at + 1).ln();
        (LN_2 + (0..depth).map(factor).sum::<f64>(), f64::NEG_INFINITY)
    };
    // A sum of signs moves in steps of 2, so each value `r` stands for both `r` and `r − 1`.
    let (mut ln_mass, mut ln_above) = (-(rows as f64) * LN_2, f64::NEG_INFINITY);
    let mut total = 0.0;
    for (minuses, r) in (1..=rows).rev().step_by(2).enumerate() {
        let ln_sum_tail = ln_add(ln_above, ln_mass);
        let ln_walk_tail = ln_add(LN_2 + ln_above, ((r + 1) as f64).ln() + ln_mass);
        let some_rule = ln_add(ln_sums + ln_sum_tail, ln_walks + ln_walk_tail).exp().min(1.0);
        total += r.min(2) as f64 * (some_rule + 2.0 * ln_sum_tail.exp());
        ln_above = ln_sum_tail;
        ln_mass += ((rows - minuses) as f64 / (minuses + 1) as f64).ln();
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    /// E max |Σ sign · (2·rule − 1)| + E |Σ sign| over every draw of signs. Rules are bit sets.
    fn brute_force(rows: usize, rules: &[u32]) -> f64 {
        let matched = |signs: u32, rule: u32| {
            (rows as f64 - 2.0 * f64::from((signs ^ rule).count_ones())).abs()
        };
        let best = |signs| rules.iter().map(|&rule| matched(signs, rule)).fold(0.0, f64::max);
        (0..1 << rows).map(|signs| best(signs) + matched(signs, 0)).sum::<f64>()
            / f64::from(1 << rows)
    }

    /// Every condition on a column whose negative values are unordered.
    fn conditions(column: &[i32]) -> Vec<u32> {
        let mut sets = Vec::new();
        for (cut, sides) in (0..=12).flat_map(|cut| (0..16).map(move |sides| (cut, sides))) {
            let holds =
                |x: i32| if x < 0 { sides >> -x & 1 == 1 } else { (x < cut) == (sides & 1 == 1) };
            sets.push(column.iter().fold(0, |set, &x| set << 1 | u32::from(holds(x))));
        }
        sets.sort_unstable();
        sets.dedup();
        sets
    }

    #[test]
    fn capacity_is_above_the_true_complexity_and_near_it() {
        let columns: [&[i32]; 4] = [
            &[3, 7, 0, 11, 5, 9, 1, 8, 2, 10, 4, 6],
            &[3, 7, 0, -1, 5, 9, 1, 8, 2, 10, 4, 6],
            &[0, 1, 1, 0, -1, -2, 0, 1, 2, 2, 0],
            &[-1, -2, -3, -1, -2, -3, -1, -1, -1],
        ];
        let binning = Binning::numeric(Vec::new(), vec![-3.0, -2.0, -1.0]);
        for column in columns {
            let distinct = Distinct::of(column.iter().map(|&x| x.into()).collect(), &binning);
            let single = conditions(column);
            assert!((distinct.ln_conditions().exp() - single.len() as f64).abs() < 1e-9);
            let pairs = single.iter().flat_map(|a| single.iter().map(move |b| a & b)).collect();
            for (depth, rules) in [(1, single), (2, pairs)] {
                let ratio =
                    capacity(column.len(), &[distinct], depth) / brute_force(column.len(), &rules);
                assert!((1.0..1.6).contains(&ratio), "{column:?} at depth {depth}: {ratio}");
            }
        }
    }

    #[test]
    fn a_constant_column_is_exact_at_any_size() {
        let constant = [Distinct { ordered: 1, unordered: 0 }];
        assert!((capacity(7, &constant, 1) - brute_force(7, &[0])).abs() < 1e-12);
        let limit = 2.0 * (2e6 / std::f64::consts::PI).sqrt();
        assert!((capacity(1_000_000, &constant, 1) / limit - 1.0).abs() < 1e-5);
    }

    #[test]
    fn an_identifier_matches_every_sign() {
        let found = capacity(5_000, &[Distinct { ordered: 0, unordered: 5_000 }], 1);
        assert!((5_000.0..5_060.0).contains(&found), "{found}");
    }
}
