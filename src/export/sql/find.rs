//! Look-ups among many constants, in the form that each database plans and runs quickly.

use serde_json::json;

use super::Dialect;
use crate::export::column::Value;

/// Below this, a whole number is written as an integer.
const WHOLE: f64 = 1e15;

impl Dialect {
    /// The number of the group that lists `value`, or else NULL.
    pub(super) fn find(self, value: &str, groups: &[(f64, Vec<Value>)]) -> String {
        let pairs =
            || groups.iter().flat_map(|(result, all)| all.iter().map(move |it| (it, *result)));
        match (self, pairs().next()) {
            (_, None) => "NULL".to_owned(),
            (Self::Sqlite, _) => self.find_by_case(value, groups),
            // DuckDB is slow to plan a long `CASE`, and PostgreSQL to compile one.
            (Self::DuckDb | Self::PostgreSql, Some((first, _))) => {
                let (listed, value) = match first {
                    Value::Number(_) => {
                        let numbers = pairs().filter_map(|pair| pair.0.number());
                        (self.array(numbers.map(shortest), "float8"), format!("{value}::float8"))
                    }
                    Value::Text(_) => {
                        (self.texts(pairs().filter_map(|pair| pair.0.text())), value.to_owned())
                    }
                };
                let is_integer = |result: f64| f64::from(result as i32) == result;
                let kind = if pairs().all(|it| is_integer(it.1)) { "integer" } else { "float8" };
                let results = self.array(pairs().map(|pair| shortest(pair.1)), kind);
                format!("{results}\n  [array_position({listed}, {value})]")
            }
            (Self::Spark, Some((first, _))) => {
                let (kind, value) = match first {
                    Value::Number(_) => ("DOUBLE", format!("DOUBLE({value})")),
                    Value::Text(_) => ("STRING", format!("hex({value})")),
                };
                let listed = pairs().map(|pair| match pair.0 {
                    Value::Number(it) => json!(it),
                    Value::Text(text) => json!(hex(text)),
                });
                let results = [json!(null)].into_iter().chain(pairs().map(|pair| json!(pair.1)));
                let (listed, results) = (constant(listed, kind), constant(results, "DOUBLE"));
                format!("{results}[INT(array_position({listed}, {value}))]")
            }
        }
    }

    /// For SQLite, which has no arrays.
    fn find_by_case(self, value: &str, groups: &[(f64, Vec<Value>)]) -> String {
        let number = |it: f64| match it.fract() == 0.0 && it.abs() < WHOLE {
            true => format!("{}", it as i64),
            false => self.number(it),
        };
        let spell = |it: &Value| match it {
            Value::Number(it) => number(*it),
            Value::Text(text) => self.level(text),
        };
        let arm = |(result, all): &(f64, Vec<Value>)| {
            let all = Vec::from_iter(all.iter().map(spell)).join(", ");
            format!("\n  WHEN {value} IN ({all}) THEN {}", number(*result))
        };
        format!("CASE{} END", String::from_iter(groups.iter().map(arm)))
    }

    /// For DuckDB and PostgreSQL: an array of numbers of one `kind`, which is planned as one constant.
    pub(super) fn array(self, items: impl Iterator<Item = String>, kind: &str) -> String {
        let items = Vec::from_iter(items).join(",");
        let [open, close] = if self == Self::DuckDb { ['[', ']'] } else { ['{', '}'] };
        format!("('{open}{items}{close}'::{kind}[])")
    }

    /// The same for text.
    fn texts<'a>(self, texts: impl Iterator<Item = &'a str>) -> String {
        let texts = Vec::from_iter(texts);
        let is_unused = |it: &char| texts.iter().all(|text| !text.contains(*it));
        match ['|', ';', '^', '~'].into_iter().find(is_unused) {
            Some(separator) if self == Self::DuckDb => {
                let joined = self.text(&texts.join(&separator.to_string()));
                format!("string_split({joined}, '{separator}')")
            }
            _ => format!(
                "ARRAY[{}]",
                Vec::from_iter(texts.iter().map(|it| self.text(it))).join(", ")
            ),
        }
    }

    /// Whether the digit of `mask` at the place `at`, from 0, is 1.
    pub(super) fn has_bit(self, mask: &str, at: &str) -> String {
        match self {
            Self::DuckDb => format!("get_bit('{mask}'::BIT, {at}) = 1"),
            Self::PostgreSql => format!("get_bit(B'{mask}', {at}) = 1"),
            Self::Sqlite | Self::Spark => format!("substr('{mask}', {at} + 1, 1) = '1'"),
        }
    }
}

/// The shortest digits that are read as this double, without a point if it is whole.
pub(super) fn shortest(number: f64) -> String {
    let digits = format!("{number:?}");
    digits.strip_suffix(".0").unwrap_or(&digits).to_owned()
}

/// For Spark: an array of items of one `kind`.
pub(super) fn constant(items: impl Iterator<Item = serde_json::Value>, kind: &str) -> String {
    let text = Dialect::Spark.text(&serde_json::Value::from_iter(items).to_string());
    format!("from_json({text}, 'ARRAY<{kind}>')")
}

/// No collation takes two different strings of hexadecimal digits for the same.
pub(super) fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02X}")).collect()
}
