//! How each database spells names, text and exact numbers.

use std::str::FromStr;

use crate::error::{Error, Result, ensure};
use crate::export::column::RoundedCode;
use crate::export::spellings::Cleaning;

/// PostgreSQL cuts longer names short.
const POSTGRESQL_NAME_BYTES: usize = 63;

/// The database that [`Model::to_sql`](crate::Model::to_sql) writes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// SQLite. Parsed from `"sqlite"`.
    Sqlite,
    /// DuckDB. Parsed from `"duckdb"`.
    DuckDb,
    /// PostgreSQL. Parsed from `"postgresql"`.
    PostgreSql,
    /// Spark SQL. Parsed from `"spark"`.
    Spark,
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "sqlite" => Ok(Self::Sqlite),
            "duckdb" => Ok(Self::DuckDb),
            "postgresql" => Ok(Self::PostgreSql),
            "spark" => Ok(Self::Spark),
            _ => Err(Error::Parameter {
                name: "dialect",
                problem: format!(
                    r#"must be "sqlite", "duckdb", "postgresql" or "spark", got {name:?}"#
                ),
            }),
        }
    }
}

impl Dialect {
    pub(crate) fn identifier(self, name: &str) -> Result<String> {
        ensure!(!name.is_empty() && !name.contains('\0'), "SQL cannot name the column {name:?}");
        ensure!(
            self != Self::Spark || !name.contains("${"),
            "Spark cannot name the column {name:?}: it would substitute a variable there"
        );
        Ok(match self {
            // SQLite would read a missing column's name in double quotes as text.
            Self::Sqlite | Self::Spark => format!("`{}`", name.replace('`', "``")),
            Self::DuckDb | Self::PostgreSql => format!("\"{}\"", name.replace('"', "\"\"")),
        })
    }

    /// A table's name, in which dots part a schema's from its own.
    pub(crate) fn table(self, name: &str) -> Result<String> {
        let parts = name.split('.').map(|part| self.identifier(part)).collect::<Result<Vec<_>>>();
        let parts =
            parts.map_err(|_| Error::Data(format!("SQL cannot name the table {name:?}")))?;
        Ok(parts.join("."))
    }

    /// Equal for two names that the database takes for the same column.
    pub(crate) fn folded(self, name: &str) -> String {
        match self {
            Self::Sqlite | Self::DuckDb => name.to_ascii_lowercase(),
            Self::Spark => name.to_lowercase(),
            Self::PostgreSql => {
                let fits = |&(at, it): &(usize, char)| at + it.len_utf8() <= POSTGRESQL_NAME_BYTES;
                name.char_indices().take_while(fits).map(|(_, it)| it).collect()
            }
        }
    }

    pub(super) fn text(self, text: &str) -> String {
        if self == Self::Spark {
            return spark_text(text);
        }
        let quoted = format!("'{}'", text.replace('\'', "''"));
        if self == Self::PostgreSql && text.contains('\\') {
            // This form means the same whatever `standard_conforming_strings` is.
            return format!("E{}", quoted.replace('\\', "\\\\"));
        }
        quoted
    }

    /// A constant that the database reads as exactly this finite double.
    pub(super) fn number(self, value: f64) -> String {
        let shortest = format!("{value:?}");
        match self {
            Self::Sqlite => sqlite_number(value, |literal| literal),
            // Without an exponent it would be a DECIMAL.
            Self::DuckDb if !shortest.contains('e') => format!("{shortest}e0"),
            Self::DuckDb => shortest,
            Self::PostgreSql => format!("{shortest}::float8"),
            Self::Spark => format!("{shortest}D"),
        }
    }

    /// The same for one of very many different constants. SQLite compares each constant with all
    /// those before it, to share them, but not one that seems to depend on a `column`.
    pub(super) fn operand(self, value: f64, column: &str) -> String {
        match self {
            Self::Sqlite => sqlite_number(value, |literal| format!("IFNULL({literal}, {column})")),
            Self::DuckDb | Self::PostgreSql | Self::Spark => self.number(value),
        }
    }

    /// NaN, which equals itself and exceeds every number. SQLite stores it as NULL instead.
    pub(super) fn nan(self) -> Option<&'static str> {
        match self {
            Self::Sqlite => None,
            Self::DuckDb | Self::PostgreSql => Some("'NaN'"),
            Self::Spark => Some("DOUBLE('NaN')"),
        }
    }

    /// A double, or NULL in place of NaN.
    pub(super) fn without_nan(self, value: String) -> String {
        match self {
            Self::Sqlite => value,
            Self::DuckDb | Self::PostgreSql => format!("NULLIF({value}, 'NaN')"),
            Self::Spark => format!("nanvl({value}, NULL)"),
        }
    }

    /// The operator that divides integers, and drops the remainder.
    pub(super) fn whole_division(self) -> &'static str {
        match self {
            Self::Sqlite | Self::PostgreSql => "/",
            Self::DuckDb => "//",
            Self::Spark => "div",
        }
    }

    pub(super) fn infinity(self) -> &'static str {
        match self {
            Self::Sqlite => "9e999",
            Self::DuckDb | Self::PostgreSql => "'Infinity'::float8",
            Self::Spark => "DOUBLE('Infinity')",
        }
    }

    /// Whether a column has one of these types, by the database's own names for them.
    pub(super) fn has_type(self, column: &str, types: &[&str]) -> String {
        let types = Vec::from_iter(types.iter().map(|name| self.text(name))).join(", ");
        match self {
            Self::PostgreSql => format!("pg_typeof({column})::text IN ({types})"),
            Self::Sqlite | Self::DuckDb | Self::Spark => format!("typeof({column}) IN ({types})"),
        }
    }

    /// A `value` that was read from a column. If that is of float32, its codes are restored.
    pub(super) fn with_codes(self, value: String, column: &str, codes: &[RoundedCode]) -> String {
        let narrow = match self {
            // It has only doubles.
            Self::Sqlite => return value,
            _ if codes.is_empty() => return value,
            Self::DuckDb => "FLOAT",
            Self::PostgreSql => "real",
            Self::Spark => "float",
        };
        let is_narrow = self.has_type(column, &[narrow]);
        let arm = |it: &RoundedCode| {
            let [rounded, code] = [it.rounded, it.code].map(|number| self.number(number));
            format!(" WHEN {is_narrow} AND {value} = {rounded} THEN {code}")
        };
        format!("CASE{} ELSE {value} END", String::from_iter(codes.iter().map(arm)))
    }

    /// A column as a double.
    pub(super) fn read_number(self, column: &str) -> String {
        match self {
            // A cast alone would make 0 of text that is no number, such as an empty cell.
            Self::Sqlite => {
                format!("CASE {column} WHEN CAST({column} AS NUMERIC) THEN 1.0 * {column} END")
            }
            Self::DuckDb => format!("{column}::DOUBLE"),
            Self::PostgreSql => format!("{column}::float8"),
            Self::Spark => format!("DOUBLE({column})"),
        }
    }

    /// The same for a column that may be boolean, which SQLite imports as text, and PostgreSQL
    /// will not cast to a double.
    pub(super) fn read_flag(self, column: &str) -> String {
        match self {
            Self::Sqlite => format!(
                "CASE {column} COLLATE NOCASE WHEN CAST({column} AS NUMERIC) THEN 1.0 * {column} \
                 WHEN 'true' THEN 1.0 WHEN 'false' THEN 0.0 END"
            ),
            Self::DuckDb | Self::Spark => self.read_number(column),
            Self::PostgreSql => self.read_number(&format!(
                "(CASE {column}::text WHEN 'true' THEN '1' WHEN 'false' THEN '0' \
                 ELSE {column}::text END)"
            )),
        }
    }

    /// A column as text that compares byte for byte with a [`Self::level`], even if it is an enum
    /// or ignores case. PostgreSQL's cast strips a `char(n)` of the padding that its drivers keep.
    pub(super) fn read_text(self, column: &str, is_padded: bool, cleaning: Cleaning) -> String {
        let text = match self {
            Self::Sqlite if cleaning.trims => column.to_owned(),
            Self::Sqlite => format!("CAST({column} AS TEXT) COLLATE BINARY"),
            Self::Spark => format!("CAST({column} AS STRING)"),
            Self::PostgreSql if is_padded && !cleaning.trims => {
                format!("(CASE WHEN {column} IS NOT NULL THEN concat({column}) END COLLATE \"C\")")
            }
            Self::DuckDb | Self::PostgreSql => format!("({column}::text COLLATE \"C\")"),
        };
        let mut cleaned = match cleaning {
            Cleaning { squeezes: true, .. } => self.squeezed(&text),
            Cleaning { trims: true, .. } => self.trimmed(&text),
            _ => text,
        };
        if cleaning.lowers {
            cleaned = format!("lower({cleaned})");
        }
        if self == Self::Spark { format!("BINARY({cleaned})") } else { cleaned }
    }

    /// Text with plain spaces for its hard ones, and no spaces, tabs or line breaks at its ends.
    pub(super) fn trimmed(self, text: &str) -> String {
        match self {
            Self::Sqlite => format!("trim(replace({text}, char(160), ' '), char(32, 9, 10, 13))"),
            Self::DuckDb | Self::PostgreSql => {
                format!(r"trim(replace({text}, chr(160), ' '), E' \t\n\r')")
            }
            Self::Spark => {
                format!(
                    "btrim(replace({text}, chr(160), ' '), ' ' || chr(9) || chr(10) || chr(13))"
                )
            }
        }
    }

    /// The same, with one space for each run of those between its words.
    fn squeezed(self, text: &str) -> String {
        let trimmed = self.trimmed(text);
        let blanks = "'[ ' || chr(9) || chr(10) || chr(13) || ']+'";
        match self {
            Self::DuckDb | Self::PostgreSql => {
                format!("regexp_replace({trimmed}, {blanks}, ' ', 'g')")
            }
            Self::Spark => format!("regexp_replace({trimmed}, {blanks}, ' ')"),
            // It has no regular expressions. So each space gets a mark after it, and a space after a
            // mark goes. Unicode keeps U+FDD0 for such uses.
            Self::Sqlite => {
                let spaced = [9, 10, 13]
                    .iter()
                    .fold(trimmed, |text, blank| format!("replace({text}, char({blank}), ' ')"));
                let marked = format!("replace({spaced}, ' ', char(32, 64976))");
                format!("replace(replace({marked}, char(64976, 32), ''), char(64976), '')")
            }
        }
    }

    /// A constant to compare with [`Self::read_text`]. Bytes have no collation, which a Spark view
    /// could otherwise give to every string in it.
    pub(super) fn level(self, text: &str) -> String {
        if self == Self::Spark { format!("BINARY({})", self.text(text)) } else { self.text(text) }
    }

    /// Ends a subquery. An offset keeps the planner from copying a value into each of its uses.
    pub(super) fn fence(self) -> &'static str {
        match self {
            Self::Sqlite => " LIMIT -1 OFFSET 0",
            Self::PostgreSql => " OFFSET 0",
            Self::DuckDb | Self::Spark => "",
        }
    }

    /// True where `test` is true or NULL.
    pub(super) fn or_null(self, test: &str) -> String {
        match self {
            // In SQLite, TRUE would mean a column of that name.
            Self::Sqlite => format!("COALESCE({test}, 1)"),
            Self::DuckDb | Self::PostgreSql | Self::Spark => format!("({test}) IS NOT FALSE"),
        }
    }
}

/// What a backslash means depends on Spark's settings, so this has none. Spark would substitute a
/// variable for `${name}`, even in a string.
fn spark_text(text: &str) -> String {
    let spelt = |it: char| match it {
        '\\' | '\'' => format!("', chr({}), '", u32::from(it)),
        _ => it.to_string(),
    };
    let parts = String::from_iter(text.chars().map(spelt)).replace("${", "$', '{");
    if parts == text { format!("'{text}'") } else { format!("concat('{parts}')") }
}

/// SQLite's parser can miss the nearest double, so this asks only for operations that IEEE 754
/// rounds correctly, on numbers that need no rounding. `first` wraps the digits.
fn sqlite_number(value: f64, first: impl Fn(String) -> String) -> String {
    const WHOLE: f64 = (1u64 << 53) as f64;
    if (value * 16.0).fract() == 0.0 && value.abs() < 1e9 {
        return first(format!("{value:?}"));
    }
    for decimals in 0..=15 {
        let power = 10u64.pow(decimals) as f64;
        let digits = (value * power).round();
        if digits.abs() < WHOLE && digits / power == value {
            return format!("({} / 1e{decimals})", first(digits.to_string()));
        }
    }
    let (mut digits, mut exponent) = (value, 0i32);
    while digits.fract() != 0.0 {
        (digits, exponent) = (digits * 2.0, exponent - 1);
    }
    while digits.abs() >= WHOLE {
        (digits, exponent) = (digits / 2.0, exponent + 1);
    }
    let operator = if exponent < 0 { '/' } else { '*' };
    let bits = exponent.unsigned_abs();
    let powers = (0..bits).step_by(62).map(|done| 1u64 << (bits - done).min(62));
    let scaling: String = powers.map(|power| format!(" {operator} {power}")).collect();
    format!("(1.0 * {}{scaling})", first(digits.to_string()))
}
