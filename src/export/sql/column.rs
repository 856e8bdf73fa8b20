//! One feature in SQL: tests of its bins, a value for each bin, and its curve.

use std::fmt::Display;

use super::Dialect;
use crate::error::{Result, ensure};
use crate::export::column::{RawColumn, Region, Test, Value};
use crate::model::curve::Curve;
use crate::model::rules::Condition;

pub(super) struct SqlColumn<'a> {
    dialect: Dialect,
    pub(super) raw: RawColumn<'a>,
    /// The column's name, and what reads it.
    column: String,
    pub(super) value: String,
}

impl<'a> SqlColumn<'a> {
    pub(super) fn new(dialect: Dialect, mut raw: RawColumn<'a>) -> Result<Self> {
        let (column, name) = (dialect.identifier(&raw.name)?, raw.name.clone());
        for (text, _) in raw.levels() {
            ensure!(!text.contains('\0'), "SQL cannot spell the level {text:?} of {name:?}");
        }
        let value = if raw.is_text {
            let is_padded = raw.levels().any(|level| level.0.ends_with(' '));
            dialect.read_text(&column, is_padded, raw.clean())
        } else if raw.may_be_boolean {
            dialect.read_flag(&column)
        } else {
            dialect.read_number(&column)
        };
        if !raw.is_text && dialect.nan().is_some() {
            raw.list(Value::Number(f64::NAN), raw.missing);
        }
        Ok(Self { dialect, raw, column, value })
    }

    fn spell(&self, test: &Test) -> String {
        let constant = |value: &Value| match (value, self.dialect.nan()) {
            (Value::Text(text), _) => self.dialect.level(text),
            (Value::Number(number), Some(nan)) if number.is_nan() => nan.to_owned(),
            (Value::Number(number), _) => self.dialect.number(*number),
        };
        let among = |one, several, values: &[Value]| match values {
            [value] => (one, constant(value)),
            _ => (several, format!("({})", Vec::from_iter(values.iter().map(constant)).join(", "))),
        };
        let (operator, operand) = match test {
            Test::Above(cut) => (">", self.dialect.number(*cut)),
            Test::AtMost(cut) => ("<=", self.dialect.number(*cut)),
            Test::Among(values) => among("=", "IN", values),
            Test::NotAmong(values) => among("<>", "NOT IN", values),
        };
        format!("{} {operator} {operand}", self.value)
    }

    fn operand(&self, number: f64) -> String {
        self.dialect.operand(number, &self.column)
    }

    /// A test that every row passes, but that is not a constant.
    pub fn always(&self) -> String {
        format!("{0} IS NULL OR {0} IS NOT NULL", self.value)
    }

    /// True exactly where the condition holds; false or NULL elsewhere.
    pub fn test(&self, condition: &Condition) -> String {
        let (value, Region { ways, missing }) = (&self.value, self.raw.region(condition));
        let all =
            |way: &Vec<Test>| Vec::from_iter(way.iter().map(|it| self.spell(it))).join(" AND ");
        let any = Vec::from_iter(ways.iter().map(all)).join(" OR ");
        match (ways.as_slice(), missing) {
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
        let cases = self.raw.cases(results);
        let mut arms = vec![(format!("{} IS NULL", self.value), cases.missing)];
        arms.extend(cases.arms.iter().map(|(test, result)| (self.spell(test), *result)));
        case(arms, cases.rest)
    }

    /// The same operations as [`Curve::at`], in the same order.
    pub fn curve(&self, curve: &Curve) -> String {
        let (value, number) = (&self.value, |value| self.operand(value));
        let (first, last) = (curve.knots[0], curve.knots[curve.knots.len() - 1]);
        let below =
            |operator: &str, limit: f64| format!("{value} {operator} {}", self.operand(limit));
        let or_nan = self.dialect.nan().map(|nan| format!(" OR {value} = {nan}"));
        let mut arms = vec![
            (format!("{value} IS NULL{}", or_nan.unwrap_or_default()), number(curve.missing)),
            (below("<=", first.0), number(first.1)),
        ];
        for pair in curve.knots.windows(2) {
            let ((x0, y0), (x1, y1)) = (pair[0], pair[1]);
            // Just above a knot at 0 the product could underflow, which PostgreSQL calls an error.
            let negligible = x0 + (x1 - x0) * 1e-30;
            if negligible > x0 {
                arms.push((below("<", negligible), number(y0)));
            }
            let [start, run, height, rise] = [x0, x1 - x0, y0, y1 - y0].map(|it| self.operand(it));
            let line = format!("{height} + {rise} * (({value} - {start}) / {run})");
            arms.push((below("<", x1), line));
        }
        case(arms, number(last.1))
    }
}

fn case<T: Display>(arms: Vec<(String, T)>, rest: T) -> String {
    let arms = arms.iter().map(|(test, result)| format!("\n  WHEN {test} THEN {result}"));
    format!("CASE{}\n  ELSE {rest} END", arms.collect::<String>())
}
