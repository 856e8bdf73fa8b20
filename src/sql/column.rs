//! One feature in SQL: tests of its bins, a value for each bin, and its curve.

use std::fmt::Display;

use super::Dialect;
use crate::binning::encoder::stand_ins;
use crate::binning::{Binning, Feature};
use crate::error::{Result, ensure};
use crate::model::curve::Curve;
use crate::model::rules::Condition;

pub(crate) struct SqlColumn<'a> {
    dialect: Dialect,
    binning: &'a Binning,
    /// Reads the column, with NULL for a missing value.
    value: String,
    cuts: &'a [f64],
    /// The constants of the special values or the levels.
    listed: Vec<String>,
    /// The bin that scores each listed value, then other levels (if any), then missing values.
    stand_ins: Vec<u32>,
}

impl<'a> SqlColumn<'a> {
    pub fn new(dialect: Dialect, name: &str, feature: &'a Feature) -> Result<Self> {
        let (column, binning) = (dialect.identifier(name)?, &feature.binning);
        let (cuts, numbers, texts): (&[f64], &[f64], &[String]) = match binning {
            Binning::Numeric { cuts, special } => (cuts, special, &[]),
            Binning::Coded { levels } => (&[], levels, &[]),
            Binning::Text { levels } => (&[], &[], levels),
        };
        for level in texts {
            ensure!(!level.contains('\0'), "SQL cannot spell the level {level:?} of {name:?}");
        }
        let may_be_boolean = cuts.iter().chain(numbers).all(|x| [0.0, 0.5, 1.0].contains(x));
        let value = match binning {
            Binning::Text { .. } => dialect.read_text(&column),
            _ if may_be_boolean => dialect.read_flag(&column),
            _ => dialect.read_number(&column),
        };
        let numbers = numbers.iter().map(|&number| dialect.number(number));
        let listed = numbers.chain(texts.iter().map(|text| dialect.text(text))).collect();
        Ok(Self { dialect, binning, value, cuts, listed, stand_ins: stand_ins(feature) })
    }

    fn missing_bin(&self) -> u32 {
        self.stand_ins[self.stand_ins.len() - 1]
    }

    fn is_numeric(&self) -> bool {
        matches!(self.binning, Binning::Numeric { .. })
    }

    /// The bin that the listed value at `at` would fall in if it were not listed.
    fn unlisted_bin(&self, at: usize) -> u32 {
        match self.binning {
            Binning::Numeric { cuts, special } => {
                cuts.partition_point(|&cut| cut < special[at]) as u32
            }
            _ => self.stand_ins[self.listed.len()],
        }
    }

    /// `IN` or `NOT IN` the listed values whose own bin and unlisted bin pass `keep`, if any do.
    fn among(&self, operator: &str, keep: impl Fn(u32, u32) -> bool) -> Option<String> {
        let kept =
            (0..self.listed.len()).filter(|&at| keep(self.stand_ins[at], self.unlisted_bin(at)));
        let kept: Vec<&str> = kept.map(|at| self.listed[at].as_str()).collect();
        (!kept.is_empty()).then(|| format!("{} {operator} ({})", self.value, kept.join(", ")))
    }

    fn compare(&self, operator: &str, number: f64) -> String {
        format!("{} {operator} {}", self.value, self.dialect.number(number))
    }

    /// True exactly where the condition holds; false or NULL elsewhere.
    pub fn test(&self, condition: &Condition) -> String {
        let holds = |bin| condition.holds(bin);
        // Alternatives, each a list of tests that must all pass.
        let mut ways: Vec<Vec<String>> = Vec::new();
        if self.is_numeric() {
            let n_ordered = self.binning.n_ordered();
            for &(start, end) in condition.bins.iter().filter(|range| range.0 < n_ordered) {
                let above = start.checked_sub(1).map(|cut| self.cuts[cut as usize]);
                let up_to = self.cuts.get(end as usize - 1);
                let tests = [
                    above.map(|cut| self.compare(">", cut)),
                    up_to.map(|&cut| self.compare("<=", cut)),
                    self.among("NOT IN", |own, other| (start..end).contains(&other) && !holds(own)),
                ];
                ways.push(tests.into_iter().flatten().collect());
            }
        } else if holds(self.stand_ins[self.listed.len()]) {
            ways.push(Vec::from_iter(self.among("NOT IN", |own, _| !holds(own))));
        }
        ways.extend(
            self.among("IN", |own, other| holds(own) && !holds(other)).map(|way| vec![way]),
        );

        let (value, if_missing) = (&self.value, holds(self.missing_bin()));
        let any = ways.iter().map(|way| way.join(" AND ")).collect::<Vec<_>>().join(" OR ");
        match (ways.as_slice(), if_missing) {
            ([], true) => format!("{value} IS NULL"),
            ([], false) => "1 = 0".to_owned(),
            ([way], true) if way.is_empty() => "1 = 1".to_owned(),
            ([way], false) if way.is_empty() => format!("{value} IS NOT NULL"),
            (_, true) => self.dialect.or_null(&any),
            ([_], false) => any,
            (_, false) => format!("({any})"),
        }
    }

    /// One `CASE` that gives `results[bin]`. Each result must display as SQL.
    pub fn lookup<T: Display + PartialEq>(&self, results: &[T]) -> String {
        let of = |bin: u32| &results[bin as usize];
        let mut arms = vec![(format!("{} IS NULL", self.value), of(self.missing_bin()))];
        let mut distinct: Vec<&T> = Vec::new();
        for result in self.stand_ins[..self.listed.len()].iter().map(|&bin| of(bin)) {
            if !distinct.contains(&result) {
                distinct.push(result);
                let test = self.among("IN", |own, other| of(own) == result && of(other) != result);
                arms.extend(test.map(|test| (test, result)));
            }
        }
        for (&cut, pair) in self.cuts.iter().zip(results.windows(2)) {
            if pair[0] != pair[1] {
                arms.push((self.compare("<=", cut), &pair[0]));
            }
        }
        let rest = match self.is_numeric() {
            true => &results[self.cuts.len()],
            false => of(self.stand_ins[self.listed.len()]),
        };
        case(arms, rest)
    }

    /// The same operations as [`Curve::at`], in the same order.
    pub fn curve(&self, curve: &Curve) -> String {
        let (value, number) = (&self.value, |value| self.dialect.number(value));
        let (first, last) = (curve.knots[0], curve.knots[curve.knots.len() - 1]);
        let mut arms = vec![
            (format!("{value} IS NULL"), number(curve.missing)),
            (self.compare("<=", first.0), number(first.1)),
        ];
        for pair in curve.knots.windows(2) {
            let ((x0, y0), (x1, y1)) = (pair[0], pair[1]);
            // Just above a knot at 0 the product could underflow, which PostgreSQL calls an error.
            let negligible = x0 + (x1 - x0) * 1e-30;
            if negligible > x0 {
                arms.push((self.compare("<", negligible), number(y0)));
            }
            let [start, run, height, rise] = [x0, x1 - x0, y0, y1 - y0].map(number);
            let line = format!("{height} + {rise} * (({value} - {start}) / {run})");
            arms.push((self.compare("<", x1), line));
        }
        case(arms, number(last.1))
    }
}

fn case<T: Display>(arms: Vec<(String, T)>, rest: T) -> String {
    let arms = arms.iter().map(|(test, result)| format!("\n  WHEN {test} THEN {result}"));
    format!("CASE{}\n  ELSE {rest} END", arms.collect::<String>())
}
