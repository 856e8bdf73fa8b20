//! The one reader of dates, times and durations. They are written in ISO 8601.

use jiff::civil::{self, Date, DateTime};
use jiff::fmt::temporal::{Pieces, SpanParser, TimeZoneAnnotationKind};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use super::{EPOCH, Time};

/// What one text says.
#[derive(Clone, Debug)]
pub(crate) struct ParsedTime {
    pub time: Time,
    /// With their fraction.
    pub seconds: f64,
    /// How far the clock of a zoned date is ahead of UTC.
    pub offset: Option<Offset>,
    /// The zone that it names, as `2024-01-31T08:00+01:00[Europe/Paris]` does.
    pub zone_name: Option<String>,
}

impl ParsedTime {
    /// Reads a month, a date, a date and a time with or without an offset, a time, or a duration.
    pub fn of(text: &str) -> Option<Self> {
        // The forms without separators are left alone: 20240131 may as well be a code.
        match text.as_bytes() {
            [_, _, _, _, b'-', _, _] => {
                let first_day: Date = format!("{text}-01").parse().ok()?;
                let since_epoch = DateTime::from(first_day).duration_since(EPOCH);
                Some(Self::zoneless(Time::Date, clock_seconds(since_epoch)))
            }
            [_, _, _, _, b'-', _, _, b'-', ..] => Self::of_date(text),
            // A band such as 08:00-12:00 would parse as a time with an offset.
            [_, _, b':', ..] if !text.contains(['-', '+']) => {
                Some(Self::zoneless(Time::TimeOfDay, clock_seconds(since_midnight(text)?)))
            }
            _ => {
                let microseconds = duration(text)?.as_nanos().div_euclid(1000);
                Some(Self::zoneless(Time::Duration, microseconds as f64 / 1e6))
            }
        }
    }

    fn zoneless(time: Time, seconds: f64) -> Self {
        Self { time, seconds, offset: None, zone_name: None }
    }

    fn of_date(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let local = clock.duration_since(EPOCH);
        let Some(offset) = pieces.to_numeric_offset() else {
            return Some(Self::zoneless(Time::Date, clock_seconds(local)));
        };
        let zone_name = match pieces.time_zone_annotation().map(|it| it.kind()) {
            Some(TimeZoneAnnotationKind::Named(name)) => Some(name.as_str().to_owned()),
            _ => None,
        };
        let seconds = clock_seconds(local - SignedDuration::from_secs(offset.seconds().into()));
        Some(Self { time: Time::Instant, seconds, offset: Some(offset), zone_name })
    }

    /// The name of its zone, or else its offset.
    pub fn zone(&self) -> Option<String> {
        let spelt = |offset: Offset| {
            let sign = if offset.is_negative() { '-' } else { '+' };
            let length = SignedDuration::from_secs(offset.seconds().abs().into());
            format!("{sign}{}", civil::Time::midnight().wrapping_add(length))
        };
        self.zone_name.clone().or_else(|| self.offset.map(spelt))
    }
}

/// As a double that stays within its own second, as 9999-12-31T23:59:59.999999 otherwise would not.
fn clock_seconds(elapsed: SignedDuration) -> f64 {
    let whole = elapsed.as_nanos().div_euclid(1_000_000_000) as f64;
    elapsed.as_secs_f64().clamp(whole, (whole + 1.0).next_down())
}

fn since_midnight(text: &str) -> Option<SignedDuration> {
    let time: civil::Time = text.parse().ok()?;
    Some(time.duration_since(civil::Time::midnight()))
}

/// ISO 8601, and two forms that pandas writes. In both, only the days have a sign.
fn duration(text: &str) -> Option<SignedDuration> {
    let whole_days = |days: &str| {
        let days: i32 = days.parse().ok()?;
        Some(SignedDuration::from_hours(24 * i64::from(days)))
    };
    if text.starts_with("-P") {
        return duration(&text[1..])?.checked_neg();
    }
    if let Some(units) = text.strip_prefix('P') {
        // In JSON, an hour less than nothing is P-1DT23H0M0S.
        return match units.split_once("DT").map(|(days, clock)| (whole_days(days), clock)) {
            Some((Some(days), clock)) => days.checked_add(iso_duration(&format!("PT{clock}"))?),
            _ => iso_duration(text),
        };
    }
    // In CSV, it is -1 days +23:00:00.
    let (days, clock) = text.split_once(" days ")?;
    let clock = Some(clock.trim_start_matches('+')).filter(|it| it.contains(':'))?;
    whole_days(days)?.checked_add(since_midnight(clock)?)
}

/// A day is 24 hours. Months and years have no one length, so they are refused.
fn iso_duration(text: &str) -> Option<SignedDuration> {
    let span: Span = SpanParser::new().parse_span(text).ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}
