//! Dates, times and durations, which are all held as seconds.

use std::borrow::Cow;

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, civil};
use serde::{Deserialize, Serialize};

use super::column::{Column, Values};
use crate::error::{Error, Result};

pub(crate) const DAY: f64 = 86_400.0;
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// What the seconds of [`Column::times`] count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Time {
    /// A date, with or without a time, in no time zone: seconds from the start of 1970.
    Date,
    /// A moment that has a time zone: seconds from the start of 1970 in UTC, whose calendar then
    /// gives its weekday and its hour.
    Instant,
    /// A time of day: seconds from midnight.
    TimeOfDay,
    /// A length of time, in seconds. Only this keeps their fractions.
    Duration,
}

impl Time {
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
    pub(crate) fn spell(self, seconds: f64) -> Option<String> {
        let length = SignedDuration::try_from_secs_f64(seconds).ok()?;
        if self == Self::Duration {
            let days = seconds / DAY;
            let unit = if days.abs() == 1.0 { "day" } else { "days" };
            return Some(match days.abs() >= 1.0 {
                true => format!("{} {unit}", (days * 1e6).round() / 1e6),
                false => format!("{length:#}"),
            });
        }
        let moment = EPOCH.checked_add(length).ok()?;
        Some(match self {
            Self::TimeOfDay => moment.time().to_string(),
            Self::Date if seconds % DAY == 0.0 => moment.date().to_string(),
            Self::Instant => format!("{} {} UTC", moment.date(), moment.time()),
            _ => format!("{} {}", moment.date(), moment.time()),
        })
    }

    /// Reads ISO 8601: a month, a date, a date and a time with or without an offset, or a time.
    fn parse(text: &str) -> Option<(Self, f64)> {
        let since_epoch = |moment: DateTime| moment.duration_since(EPOCH).as_secs();
        // The forms without separators are left alone: 20240131 may as well be a code.
        let (time, seconds) = match text.as_bytes() {
            [_, _, _, _, b'-', _, _] => {
                (Self::Date, since_epoch(format!("{text}-01").parse::<Date>().ok()?.into()))
            }
            [_, _, _, _, b'-', _, _, b'-', ..] => {
                let pieces = Pieces::parse(text).ok()?;
                let time = pieces.time().unwrap_or_default().with().subsec_nanosecond(0);
                let local = since_epoch(pieces.date().to_datetime(time.build().ok()?));
                match pieces.to_numeric_offset() {
                    Some(offset) => (Self::Instant, local - i64::from(offset.seconds())),
                    None => (Self::Date, local),
                }
            }
            // A band such as 08:00-12:00 would parse as a time with an offset.
            [_, _, b':', ..] if !text.contains(['-', '+']) => {
                let time: civil::Time = text.parse().ok()?;
                (Self::TimeOfDay, time.duration_since(civil::Time::midnight()).as_secs())
            }
            _ => return None,
        };
        Some((time, seconds as f64))
    }

    /// What most of these levels are as ISO text, if anything.
    pub(crate) fn of_text(levels: &[String]) -> Option<Self> {
        let written = || levels.iter().map(|it| it.trim()).filter(|it| !it.is_empty());
        let mut times = written().filter_map(Self::parse);
        let (first, _) = times.next()?;
        (2 * (1 + times.count()) > written().count()).then_some(first)
    }

    /// The seconds of each level of a `column`. Blank text is missing.
    pub(crate) fn read_levels(self, levels: &[String], column: &str) -> Result<Vec<f64>> {
        let read = |level: &String| match Self::parse(level.trim()) {
            Some((time, seconds)) if time == self => Ok(seconds),
            None if level.trim().is_empty() => Ok(f64::NAN),
            _ => Err(Error::Data(format!(
                "{column} is read as {}, but {level:?} is not one in ISO 8601. Convert the column \
                 first, as with pandas.to_datetime, or list it in categorical_features when fitting.",
                self.plural()
            ))),
        };
        levels.iter().map(read).collect()
    }
}

impl Column<'_> {
    /// Dates, times or durations, as seconds. NaN is a missing value.
    ///
    /// ```
    /// use exactboost::{Column, Time};
    ///
    /// let opened = Column::times(Time::Date, [1_704_067_200.0, f64::NAN]);
    /// let the_same = Column::text([Some("2024-01-01"), None]);
    /// ```
    pub fn times(time: Time, seconds: impl IntoIterator<Item = f64>) -> Self {
        let kept = |seconds: f64| if time == Time::Duration { seconds } else { seconds.floor() };
        Self(Values::Times { time, seconds: seconds.into_iter().map(kept).collect() })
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
                let seconds = time.read_levels(levels, &self.table.describe(at))?;
                let of_row = |&code: &i32| *seconds.get(code as usize).unwrap_or(&f64::NAN);
                data.to_mut().table.columns[at] = Column::times(time, codes.iter().map(of_row));
            }
        }
        Ok(data)
    }
}
