//! Dates, times and durations, which are all held as seconds.

mod detect;
mod parse;
mod zone;

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, civil};
use serde::{Deserialize, Serialize};

use super::column::{Column, Values};
use crate::error::{Error, Result};
pub(crate) use detect::OtherDates;
pub(crate) use parse::ParsedTime;
pub(crate) use zone::{Calendar, Zone};

pub(crate) const DAY: f64 = 86_400.0;
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// The kind of date or time value in a column. It says how to interpret the seconds that are given
/// to [`Column::times`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Time {
    /// A date, or a date and time, without a time zone. It is held as seconds since the start of
    /// 1970.
    Date,
    /// A date and time with a time zone. It is held as seconds since the start of 1970 in UTC. The
    /// model computes its weekday and hour in the time zone of the training column: see
    /// [`Column::zoned`].
    Instant,
    /// A time of day, held as seconds since midnight.
    TimeOfDay,
    /// A length of time, in seconds. This is the only kind that keeps fractions of a second.
    Duration,
}

impl Time {
    /// With a time zone or without one.
    pub(crate) fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Instant)
    }

    /// How messages refer to such values.
    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Date => "dates without a time zone",
            Self::Instant => "dates with a time zone",
            Self::TimeOfDay => "times of day",
            Self::Duration => "durations",
        }
    }

    /// Seconds in words, if they are within the calendar.
    pub(crate) fn spell(self, seconds: f64, calendar: &Calendar) -> Option<String> {
        let length = SignedDuration::try_from_secs_f64(seconds).ok()?;
        if self == Self::Duration {
            let days = seconds / DAY;
            let unit = if days.abs() == 1.0 { "day" } else { "days" };
            return Some(match days.abs() >= 1.0 {
                true => format!("{} {unit}", (days * 1e6).round() / 1e6),
                false => format!("{length:#}"),
            });
        }
        let offset = Offset::from_seconds(calendar.offset(seconds) as i32).ok()?;
        let ahead = SignedDuration::from_secs(offset.seconds().into());
        let clock = EPOCH.checked_add(length.checked_add(ahead)?).ok()?;
        let (date, time) = (clock.date(), clock.time());
        let is_day = calendar.start_of_day(seconds) == seconds;
        Some(match self {
            Self::TimeOfDay => time.to_string(),
            _ if is_day && (self == Self::Date || calendar.whole_days) => date.to_string(),
            Self::Instant if calendar.zone.is_some() => format!("{date} {time}{offset}"),
            Self::Instant => format!("{date} {time} UTC"),
            _ => format!("{date} {time}"),
        })
    }

    /// Parses ISO 8601 text as a value of this kind, and returns the seconds that a column would
    /// hold for it. Use it to give cut points and special values for a column of dates or times.
    ///
    /// ```
    /// use exactboost::Time;
    ///
    /// assert_eq!(Time::Date.seconds("1970-01-02")?, 86_400.0);
    /// assert_eq!(Time::Duration.seconds("PT1M30S")?, 90.0);
    /// assert!(Time::Instant.seconds("1970-01-02").is_err());
    /// # Ok::<(), exactboost::Error>(())
    /// ```
    pub fn seconds(self, text: &str) -> Result<f64> {
        let reading = ParsedTime::of(text.trim()).filter(|reading| reading.time == self);
        reading.map(|reading| self.kept(reading.seconds)).ok_or_else(|| {
            let (kind, example) = (self.plural(), self.example());
            Error::Data(format!(
                "{kind} must be written in ISO 8601, as in {example}, but got {text:?}"
            ))
        })
    }

    pub(crate) fn example(self) -> &'static str {
        match self {
            Self::Date => "2024-01-31",
            Self::Instant => "2024-01-31T08:00+01:00",
            Self::TimeOfDay => "08:00",
            Self::Duration => "P2DT3H",
        }
    }

    fn kept(self, seconds: f64) -> f64 {
        if self == Self::Duration { seconds } else { seconds.floor() }
    }

    /// Reads each level, or returns the first that is no such time. Blank text is missing.
    pub(crate) fn read_each(
        self,
        levels: &[String],
    ) -> std::result::Result<Vec<Option<ParsedTime>>, &str> {
        let mut readings = Vec::with_capacity(levels.len());
        for level in levels {
            let reading = ParsedTime::of(level.trim()).filter(|reading| reading.time == self);
            if reading.is_none() && !level.trim().is_empty() {
                return Err(level);
            }
            readings.push(reading);
        }
        Ok(readings)
    }

    fn read_column(self, levels: &[String], column: &str) -> Result<Vec<Option<ParsedTime>>> {
        self.read_each(levels).map_err(|level| {
            Error::Data(format!(
                "{column} is read as {}, but its value {level:?} is not one in ISO 8601. Convert \
                 the column first, for example with pandas.to_datetime, or list it in \
                 categorical_features when fitting.",
                self.plural()
            ))
        })
    }

    /// The seconds of each level of a `column`.
    pub(crate) fn read_levels(self, levels: &[String], column: &str) -> Result<Vec<f64>> {
        let seconds = |it: Option<ParsedTime>| it.map_or(f64::NAN, |it| self.kept(it.seconds));
        Ok(self.read_column(levels, column)?.into_iter().map(seconds).collect())
    }
}

/// The zone, or the offset, that most of these have. A column has only one.
pub(crate) fn commonest_zone(readings: &[Option<ParsedTime>]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for zone in readings.iter().flatten().filter_map(ParsedTime::zone) {
        *counts.entry(zone).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(zone, _)| zone)
}

impl Column<'_> {
    /// Makes a column of dates, times or durations from seconds. NaN is a missing value.
    ///
    /// ```
    /// use exactboost::{Column, Time};
    ///
    /// let opened = Column::times(Time::Date, [1_704_067_200.0, f64::NAN]);
    /// let the_same = Column::text([Some("2024-01-01"), None]);
    /// ```
    pub fn times(time: Time, seconds: impl IntoIterator<Item = f64>) -> Self {
        Self::times_in(time, None, seconds)
    }

    /// Makes a column of timestamps with a time zone, from seconds since the start of 1970 in UTC.
    /// A model that is fitted on the column computes hours and days in `zone`, which is a name such
    /// as `"Europe/Paris"` or an offset from UTC.
    pub fn zoned(zone: &str, seconds: impl IntoIterator<Item = f64>) -> Self {
        Self::times_in(Time::Instant, Some(zone.to_owned()), seconds)
    }

    pub(crate) fn times_in(
        time: Time,
        zone: Option<String>,
        seconds: impl IntoIterator<Item = f64>,
    ) -> Self {
        let seconds = seconds.into_iter().map(|seconds| time.kept(seconds)).collect();
        Self(Values::Times { time, zone, seconds })
    }

    pub(crate) fn zone(&self) -> Option<&str> {
        match &self.0 {
            Values::Times { zone, .. } => zone.as_deref(),
            Values::Picked { column, .. } => column.zone(),
            _ => None,
        }
    }

    pub(crate) fn time(&self) -> Option<Time> {
        match &self.0 {
            Values::Times { time, .. } => Some(*time),
            Values::Picked { column, .. } => column.time(),
            _ => None,
        }
    }
}

impl<'a> super::Dataset<'a> {
    /// The same rows with their ISO text read as dates, except in the columns that `stay_text`.
    pub(crate) fn with_dates_read(
        &self,
        stays_text: impl Fn(usize) -> bool,
    ) -> Result<Cow<'_, Self>> {
        let mut data = Cow::Borrowed(self);
        for (at, column) in self.table.columns.iter().enumerate() {
            let Values::Text { codes, levels } = &column.0 else { continue };
            if let Some(time) = Time::of_text(levels).filter(|_| !stays_text(at)) {
                let readings = time.read_column(levels, &self.table.describe(at))?;
                let of_row = |&code: &i32| match readings.get(code as usize) {
                    Some(Some(reading)) => reading.seconds,
                    _ => f64::NAN,
                };
                data.to_mut().table.columns[at] =
                    Column::times_in(time, commonest_zone(&readings), codes.iter().map(of_row));
            }
        }
        Ok(data)
    }
}
