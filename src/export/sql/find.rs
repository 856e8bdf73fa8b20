//! Look-ups among many constants, in the form that each database plans and runs quickly.

use serde_json::json;

use super::Dialect;
use crate::export::column::Value;

/// Below this, a whole number is written as an integer.
const WHOLE: f64 = 1e15;

impl Dialect {
    /// The number of the group that lists `value`, or else NULL.
    pub(super) fn find(self, value: &str, groups: &[(f64, Vec<Value>)]) -> String {
        let number = |it: f64| match it.fract() == 0.0 && it.abs() < WHOLE {
            true => format!("{}", it as i64),
            false => self.number(it),
        };
        let spell = |it: &Value| match it {
            Value::Number(it) => number(*it),
            Value::Text(text) => self.level(text),
        };
        let pairs =
            || groups.iter().flat_map(|(result, all)| all.iter().map(move |it| (it, *result)));
        let list = |items: Vec<String>| items.join(", ");
        match (self, pairs().next()) {
            (_, None) => "NULL".to_owned(),
            (Self::Sqlite | Self::PostgreSql, _) => {
                let arm = |(result, all): &(f64, Vec<Value>)| {
                    let all = list(all.iter().map(spell).collect());
                    format!("\n  WHEN {value} IN ({all}) THEN {}", number(*result))
                };
                format!("CASE{} END", String::from_iter(groups.iter().map(arm)))
            }
            // Each arm of a `CASE` would hold its own buffers, and each long `IN` would be a join.
            (Self::DuckDb, _) => format!(
                "[{}]\n  [list_position([{}], {value})]",
                list(pairs().map(|pair| number(pair.1)).collect()),
                list(pairs().map(|pair| spell(pair.0)).collect()),
            ),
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

    /// Whether the digit of `mask` at the place `at`, from 0, is 1.
    pub(super) fn has_bit(self, mask: &str, at: &str) -> String {
        match self {
            Self::DuckDb => format!("get_bit('{mask}'::BIT, {at}) = 1"),
            Self::PostgreSql => format!("get_bit(B'{mask}', {at}) = 1"),
            Self::Sqlite | Self::Spark => format!("substr('{mask}', {at} + 1, 1) = '1'"),
        }
    }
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
