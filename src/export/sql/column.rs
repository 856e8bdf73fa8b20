//! One feature in SQL: tests of its bins, a value for each bin, and its curve.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::Dialect;
use super::layers::{Layers, Stage};
use crate::error::{Result, ensure};
use crate::export::column::{RawColumn, Region, Test, Value};
use crate::export::spellings::Fallback;
use crate::model::curve::Curve;
use crate::model::rules::Condition;

pub(super) struct SqlColumn<'a> {
    dialect: Dialect,
    pub(super) raw: RawColumn<'a>,
    /// The column's name, and what reads it.
    column: String,
    pub(super) value: String,
    /// For categories in layers, the name of the bin, which the rules then test.
    pub(super) bin: Option<String>,
}

impl<'a> SqlColumn<'a> {
    /// One that is read wherever it is used.
    pub(super) fn new(dialect: Dialect, raw: RawColumn<'a>) -> Result<Self> {
        let mut column = Self::read(dialect, raw)?;
        if !column.raw.is_text && dialect.nan().is_some() {
            column.raw.list(Value::Number(f64::NAN), column.raw.missing);
        }
        Ok(column)
    }

    /// One that is read once. If it `numbers_levels`, a category's level is looked up once too.
    pub(super) fn layered(
        dialect: Dialect,
        raw: RawColumn<'a>,
        numbers_levels: bool,
        layers: &mut Layers,
    ) -> Result<Self> {
        // Spark's arrays do their own look-up.
        let fallbacks = if dialect == Dialect::Spark { Vec::new() } else { raw.fallbacks() };
        let Self { raw, column, value, .. } = Self::read(dialect, raw)?;
        let value =
            layers.bind(Stage::Read, if raw.is_text { value } else { dialect.without_nan(value) });
        let mut column = Self { dialect, raw, column, value, bin: None };
        if numbers_levels && column.raw.is_categorical() {
            column.bin = Some(layers.bind(Stage::Prepare, column.level_bin(&fallbacks)));
        }
        Ok(column)
    }

    /// One whose `value` is a double that is never NaN.
    pub(super) fn derived(dialect: Dialect, raw: RawColumn<'a>, value: String) -> Self {
        Self { dialect, raw, column: value.clone(), value, bin: None }
    }

    fn read(dialect: Dialect, mut raw: RawColumn<'a>) -> Result<Self> {
        let (column, name) = (dialect.identifier(&raw.name)?, raw.name.clone());
        for (text, _) in raw.levels() {
            ensure!(!text.contains('\0'), "SQL cannot spell the level {text:?} of {name:?}");
        }
        let value = if raw.is_text {
            let is_padded = raw.levels().any(|level| level.0.ends_with(' '));
            dialect.read_text(&column, is_padded, raw.clean())
        } else if let Some(time) = raw.time() {
            dialect.read_time(&column, time, raw.calendar())
        } else if raw.may_be_boolean {
            dialect.read_flag(&column)
        } else {
            dialect.read_number(&column)
        };
        let value = dialect.with_codes(value, &column, &raw.rounded_codes());
        Ok(Self { dialect, raw, column, value, bin: None })
    }

    /// The name of the bin that scores the value.
    pub(super) fn bin(&self, layers: &mut Layers) -> String {
        let every_bin = || Vec::from_iter(0..self.raw.n_bins());
        self.bin.clone().unwrap_or_else(|| layers.bind(Stage::Prepare, self.lookup(&every_bin())))
    }

    /// The bin of a category's level.
    fn level_bin(&self, fallbacks: &[Fallback]) -> String {
        let Self { dialect, raw, column, value, .. } = self;
        let listed = raw.listed.iter().map(|it| (it.value.clone(), it.bin));
        let mut found = vec![dialect.find(value, &by_bin(listed))];
        for Fallback { cleaning, bins } in fallbacks {
            let listed = bins.iter().map(|(text, &bin)| (Value::Text(text.into()), bin));
            found.push(dialect.find(&dialect.read_text(column, false, *cleaning), &by_bin(listed)));
        }
        let (found, missing, rest) = (found.join(", "), raw.missing, raw.rest);
        format!("CASE WHEN {value} IS NULL THEN {missing} ELSE coalesce({found}, {rest}) END")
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

    /// True exactly where the condition holds; false or NULL elsewhere.
    pub fn test(&self, condition: &Condition) -> String {
        if let Some(bin) = &self.bin {
            let digit = |bin| if condition.holds(bin) { '1' } else { '0' };
            return match condition.bins[..] {
                [(start, end)] if start + 1 == end => format!("{bin} = {start}"),
                _ => {
                    self.dialect.has_bit(&String::from_iter((0..self.raw.n_bins()).map(digit)), bin)
                }
            };
        }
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
        if let (Some(bin), Dialect::DuckDb | Dialect::PostgreSql) = (&self.bin, self.dialect) {
            let list = Vec::from_iter(results.iter().map(T::to_string)).join(", ");
            return format!("(ARRAY[{list}])[{bin} + 1]");
        }
        if let Some(bin) = &self.bin {
            let arms = results.iter().zip(0..).map(|(it, at)| format!(" WHEN {at} THEN {it}"));
            return format!("CASE {bin}{} END", String::from_iter(arms));
        }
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

fn by_bin<'a>(listed: impl Iterator<Item = (Value<'a>, u32)>) -> Vec<(f64, Vec<Value<'a>>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    listed.for_each(|(value, bin)| groups.entry(bin).or_default().push(value));
    groups.into_iter().map(|(bin, values)| (bin.into(), values)).collect()
}

fn case<T: Display>(arms: Vec<(String, T)>, rest: T) -> String {
    let arms = arms.iter().map(|(test, result)| format!("\n  WHEN {test} THEN {result}"));
    format!("CASE{}\n  ELSE {rest} END", arms.collect::<String>())
}
