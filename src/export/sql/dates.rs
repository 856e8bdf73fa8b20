//! Dates, times and durations in SQL, as doubles of seconds.
//!
//! A column may have the database's own type, or hold ISO text. Blank text is missing. Anything else
//! stops the query, as it stops the model: a cast would read it by the session's zone or date style.

use super::Dialect;
use crate::data::{Calendar, DAY, Time, Zone};

/// Whole days that make the seconds of any date positive, so that dividing them rounds down.
const LONG_AGO: i64 = 10_000_000 * DAY as i64;

const DATE: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const CLOCK: &str = "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?";
const OFFSET: &str = "(Z|[-+][0-9]{2}(:?[0-9]{2}){0,2})";

/// The regular expression for the text of a kind of time. A duration need only have a unit.
fn pattern(time: Time) -> String {
    match time {
        Time::Date => format!("^([0-9]{{4}}-[0-9]{{2}}|{DATE}([T ]{CLOCK})?)$"),
        Time::Instant => format!("^{DATE}[T ]{CLOCK}{OFFSET}$"),
        Time::TimeOfDay => format!("^{CLOCK}$"),
        Time::Duration => "^.*[A-Za-z:].*$".to_owned(),
    }
}

/// What to add to a text so that a month becomes its first day.
fn first_day(text: &str) -> String {
    format!("CASE length({text}) WHEN 7 THEN '-01' ELSE '' END")
}

impl Dialect {
    /// A column as the model reads it.
    pub(super) fn read_time(self, column: &str, time: Time, calendar: &Calendar) -> String {
        let seconds = match self {
            Self::Sqlite => sqlite_seconds(column, time),
            _ => self.seconds(column, time),
        };
        if calendar.whole_days { self.start_of_day(&seconds, calendar) } else { seconds }
    }

    /// In a database that has types for times.
    fn seconds(self, column: &str, time: Time) -> String {
        let text = self.trimmed(&match self {
            Self::Spark => format!("CAST({column} AS STRING)"),
            _ => format!("({column}::text COLLATE \"C\")"),
        });
        let mut arms = String::new();
        if let Some(types) = self.own_types(time) {
            let seconds = self.cast_to_seconds(column, time);
            arms += &format!(" WHEN {} THEN {seconds}", self.has_type(column, types));
        }
        // A cast would round a fraction of a second, and perhaps into the next day.
        let whole = format!("regexp_replace({text}, '[.,][0-9]+', '')");
        let readable = match time {
            Time::Date => format!("({whole} || {})", first_day(&text)),
            Time::Instant | Time::TimeOfDay => whole,
            Time::Duration => column.to_owned(),
        };
        let matches = if self == Self::Spark { "RLIKE" } else { "~" };
        let seconds = self.cast_to_seconds(&readable, time);
        let failure = self.failure(time, &text);
        format!(
            "CASE{arms} WHEN {text} {matches} '{}' THEN coalesce({seconds}, {failure}) \
             WHEN {text} <> '' THEN {failure} END",
            pattern(time)
        )
    }

    /// The types that a cast reads exactly. Others go by way of their text.
    fn own_types(self, time: Time) -> Option<&'static [&'static str]> {
        Some(match (self, time) {
            (Self::DuckDb, Time::Date) => &["DATE", "TIMESTAMP"],
            (Self::DuckDb, Time::Instant) => &["TIMESTAMP WITH TIME ZONE"],
            (Self::PostgreSql, Time::Date) => &["date", "timestamp without time zone"],
            (Self::PostgreSql, Time::Instant) => &["timestamp with time zone"],
            (Self::PostgreSql, Time::Duration) => &["interval"],
            // Spark hands a `timestamp` to pandas on the session's clock, and without a zone.
            (Self::Spark, Time::Date) => &["date", "timestamp_ntz", "timestamp"],
            (Self::Spark, Time::Instant) => &["timestamp"],
            _ => return None,
        })
    }

    fn cast_to_seconds(self, value: &str, time: Time) -> String {
        let kind = match time {
            Time::Date => "timestamp",
            Time::Instant => "timestamptz",
            Time::TimeOfDay => "time",
            Time::Duration => "interval",
        };
        let in_utc = |clock: &str| {
            let text = format!("CAST(CAST({clock} AS TIMESTAMP_NTZ) AS STRING)");
            format!("unix_seconds(CAST({text} || 'Z' AS TIMESTAMP))")
        };
        self.read_number(&match (self, time) {
            (Self::Spark, Time::Date) => in_utc(value),
            (Self::Spark, Time::Instant) => format!("unix_seconds(CAST({value} AS TIMESTAMP))"),
            (Self::Spark, Time::TimeOfDay) => in_utc(&format!("'1970-01-01 ' || {value}")),
            (Self::Spark, Time::Duration) => {
                format!("CAST(CAST({value} AS INTERVAL DAY TO SECOND) AS DECIMAL(38, 6))")
            }
            // Its `epoch` is a double, which would round the last microsecond of a distant day up.
            (Self::DuckDb, Time::Date | Time::Instant) => {
                format!("((epoch_us({value}::{kind}) + {LONG_AGO}000000) // 1000000 - {LONG_AGO})")
            }
            (_, Time::Duration) => format!("extract(epoch FROM {value}::{kind})"),
            _ => format!("floor(extract(epoch FROM {value}::{kind}))"),
        })
    }

    /// Stops the query with a message that quotes a `text`.
    fn failure(self, time: Time, text: &str) -> String {
        let message = format!("'the model expects {}, but got ' || {text}", time.plural());
        match self {
            // Neither has a function that raises an error, but both quote what they cannot parse.
            Self::Sqlite => format!("json_extract('0', {message})"),
            Self::PostgreSql => format!("({message})::float8"),
            Self::DuckDb => format!("error({message})::DOUBLE"),
            Self::Spark => format!("DOUBLE(raise_error({message}))"),
        }
    }

    /// The seconds of a moment on the clock of its zone.
    pub(super) fn on_the_clock(self, seconds: &str, zone: &Zone) -> String {
        self.with_name("moment", seconds, &format!("moment + {}", self.offset("moment", zone)))
    }

    /// The steps of [`Calendar::start_of_day`].
    fn start_of_day(self, seconds: &str, calendar: &Calendar) -> String {
        let midnight = |clock: &str| match self {
            // Not every build has `floor`.
            Self::Sqlite => {
                format!("(CAST({clock} + {LONG_AGO} AS BIGINT) / 86400 * 86400.0 - {LONG_AGO})")
            }
            _ => format!("(floor(({clock}) / 86400) * {})", self.number(DAY)),
        };
        let Some(zone) = &calendar.zone else { return midnight(seconds) };
        let start = format!("midnight - {}", self.offset("near", zone));
        let start = self.with_name("near", "midnight - ahead", &start);
        let start = self.with_name("midnight", &midnight("moment + ahead"), &start);
        let start = self.with_name("ahead", &self.offset("moment", zone), &start);
        self.with_name("moment", seconds, &start)
    }

    /// A zone's offset from UTC at the moment that has this name.
    fn offset(self, moment: &str, zone: &Zone) -> String {
        let Zone { changes, offsets, .. } = zone;
        let last = offsets[changes.len()];
        if changes.is_empty() {
            return format!("({last})");
        }
        if self == Self::Spark {
            let changes = Vec::from_iter(changes.iter().map(i64::to_string)).join(", ");
            let offsets = Vec::from_iter(offsets.iter().map(i32::to_string)).join(", ");
            let passed = format!("size(filter(array({changes}), change -> change <= {moment}))");
            return format!("array({offsets})[{passed}]");
        }
        let arm = |(change, offset)| format!(" WHEN {moment} < {change} THEN {offset}");
        format!("CASE{} ELSE {last} END", String::from_iter(changes.iter().zip(offsets).map(arm)))
    }

    /// An expression, `body`, in which `name` stands for a `value` that is written only once.
    fn with_name(self, name: &str, value: &str, body: &str) -> String {
        match self {
            Self::Spark => format!("transform(array({value}), {name} -> {body})[0]"),
            _ => {
                format!("(SELECT {body} FROM (SELECT {value} AS {name}{}) AS named)", self.fence())
            }
        }
    }
}

/// SQLite has no types for times, so there a number is taken for seconds.
fn sqlite_seconds(column: &str, time: Time) -> String {
    let text = format!("trim({column}, char(32, 9, 10, 13, 160))");
    // Fractions are cut off, since `strftime` would round them.
    let clock =
        format!("substr({text}, 1, CASE substr({text}, 17, 1) WHEN ':' THEN 19 ELSE 16 END)");
    let zone = format!("ltrim(substr({text}, 17), ':.,0123456789')");
    let is_date = format!("{text} GLOB '[0-9][0-9][0-9][0-9]-*'");
    let seconds = match time {
        Time::Date => format!(
            "CASE WHEN {is_date} AND {zone} = '' THEN strftime('%s', {clock} || {}) END",
            first_day(&text)
        ),
        // It reads +01:00 and Z, but neither +0100 nor +01.
        Time::Instant => format!(
            "CASE WHEN {is_date} AND {zone} <> '' THEN strftime('%s', {clock} || \
             CASE length({zone}) WHEN 3 THEN {zone} || ':00' \
             WHEN 5 THEN substr({zone}, 1, 3) || ':' || substr({zone}, 4) ELSE {zone} END) END"
        ),
        Time::TimeOfDay => format!(
            "CASE WHEN {text} GLOB '[0-9][0-9]:*' AND ltrim({text}, ':.,0123456789') = '' \
             THEN strftime('%s', '1970-01-01 ' || substr({text}, 1, 8)) END"
        ),
        Time::Duration => Dialect::Sqlite.read_number(column),
    };
    format!(
        "CASE WHEN typeof({column}) <> 'text' THEN {column} * 1.0 \
         WHEN {text} <> '' THEN coalesce({seconds}, {}) * 1.0 END",
        Dialect::Sqlite.failure(time, &text)
    )
}
