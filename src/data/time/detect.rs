//! Whether a column of text holds times or categories. All its distinct values decide together,
//! since 2005-06 alone may be a month or a fiscal year.

use std::ops::RangeInclusive;

use jiff::fmt::strtime::BrokenDownTime;

use super::Time;
use super::parse::ParsedTime;

/// Text whose years are mostly outside those of pandas' timestamps is codes, such as 1001-01.
const YEARS: RangeInclusive<i16> = 1678..=2261;
/// Up to this share of the values, what fails to be a date is a mistake. More makes them codes.
const MISTAKEN_SHARE: f64 = 0.05;
/// The levels on which other formats are tried.
const TRIED_LEVELS: usize = 256;

/// Dates of three parts, with a slash for any of the [`SEPARATORS`].
const DAY_FORMATS: [&str; 10] = [
    "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d/%b/%Y", "%d/%b/%y", "%d/%B/%Y",
    "%b/%d/%Y", "%Y/%b/%d",
];
const SEPARATORS: [&str; 4] = ["/", "-", ".", " "];
const OTHER_FORMATS: [&str; 17] = [
    "%b %d, %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
    "%A, %B %d, %Y",
    "%d%b%Y",
    "%d%b%y",
    "%m/%Y",
    "%m-%Y",
    "%Y/%m",
    "%b-%Y",
    "%b/%Y",
    "%b %Y",
    "%B %Y",
    "%B-%Y",
    "%Y-%b",
    "%b-%y",
];
const CLOCK_FORMATS: [&str; 6] =
    ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S"];

/// The levels that are not blank, without their padding.
fn written(levels: &[String]) -> Vec<&str> {
    levels.iter().map(|level| level.trim()).filter(|level| !level.is_empty()).collect()
}

impl Time {
    /// What most of these levels are in ISO 8601, unless they are codes that only look like it.
    pub(crate) fn of_text(levels: &[String]) -> Option<Self> {
        let written = written(levels);
        let (times, others): (Vec<&str>, Vec<&str>) =
            written.iter().partition(|level| ParsedTime::of(level).is_some());
        if times.len() <= others.len() {
            return None;
        }
        let time = ParsedTime::of(times[0])?.time;
        let are_months = time == Self::Date && times.iter().all(|it| it.len() == "2024-01".len());
        let digits_and = |mark: char, text: &str| {
            text.contains(mark) && text.chars().all(|it| it.is_ascii_digit() || it == mark)
        };
        // Such as 2012-13 among months, 9:23 among times, or P3M among durations.
        let is_lookalike = |text: &str| match time {
            Self::Date | Self::Instant => are_months && digits_and('-', text),
            Self::TimeOfDay => digits_and(':', text),
            Self::Duration => text.starts_with('P') && text.contains(char::is_numeric),
        };
        let lookalikes = others.iter().filter(|text| is_lookalike(text)).count();
        if lookalikes as f64 > MISTAKEN_SHARE * written.len() as f64 {
            return None;
        }
        if time.is_date() {
            let year = |text: &&str| text.get(..4)?.parse().ok();
            let usual = times.iter().filter_map(year).filter(|it| YEARS.contains(it)).count();
            if 2 * usual < times.len() || are_fiscal_years(&times) {
                return None;
            }
        }
        Some(time)
    }
}

/// Whether each is a year and the next, as 2005-06 and 2006/07 are.
fn are_fiscal_years(levels: &[&str]) -> bool {
    let follows = |level: &str| {
        let (first, second) = level.split_once(['-', '/'])?;
        Some(first.parse::<u16>().ok()? % 100 + 1 == second.parse::<u16>().ok()?)
    };
    levels.len() > 1 && levels.iter().all(|level| follows(level) == Some(true))
}

/// Dates that are not in ISO 8601. The databases do not read those alike, and 01/02/2024 is two
/// dates, so the user must convert them.
pub(crate) struct OtherDates {
    pub example: String,
    /// Each format that fits them all, as pandas spells it.
    pub formats: Vec<String>,
}

impl OtherDates {
    pub fn among(levels: &[String]) -> Option<Self> {
        let mut tried = written(levels);
        // By a hash, so that the order of the rows does not choose them.
        tried.sort_by_cached_key(|level| crc32fast::hash(level.as_bytes()));
        tried.truncate(TRIED_LEVELS);
        let n_tried = tried.len();
        // Words such as "never" may stand among dates.
        tried.retain(|level| level.contains(char::is_numeric));
        let is_iso = |level: &str| ParsedTime::of(level).is_some();
        let n_iso = tried.iter().filter(|level| is_iso(level)).count();
        if 2 * (tried.len() - n_iso) <= n_tried || are_fiscal_years(&tried) {
            return None;
        }
        let most_mistakes = (MISTAKEN_SHARE * tried.len() as f64) as usize;
        let fit = |formats: &[String]| {
            let is_date = |level: &str| formats.iter().any(|format| begins_as(format, level));
            tried.iter().filter(|level| !is_date(level)).nth(most_mistakes).is_none()
        };
        let known = known_formats();
        if !fit(&known) {
            return None;
        }
        let example = tried
            .iter()
            .find(|level| !is_iso(level) && known.iter().any(|format| begins_as(format, level)))?;
        let with_clock = |date: &String| {
            let mut whole = CLOCK_FORMATS.iter().map(|clock| format!("{date}{clock}"));
            whole
                .find(|format| BrokenDownTime::parse(format, example).is_ok())
                .unwrap_or(format!("{date} ..."))
        };
        let fits_alone = |format: &&String| fit(std::slice::from_ref(format));
        let mut formats = Vec::from_iter(known.iter().filter(fits_alone).map(with_clock));
        if formats.is_empty() {
            formats.push("mixed".to_owned());
        }
        Some(Self { example: (*example).to_owned(), formats })
    }

    /// What is wrong with a `column` of these, and the cure.
    pub fn refusal(&self, column: &str) -> String {
        let formats = Vec::from_iter(self.formats.iter().map(|format| format!("{format:?}")));
        format!(
            "{column} holds dates such as {:?}, but only ISO 8601 dates, written as in 2024-01-31, \
             are read automatically. Convert them first, for example with pandas.to_datetime(..., \
             format={}).",
            self.example,
            formats.join(" or ")
        )
    }
}

fn known_formats() -> Vec<String> {
    let of_days = SEPARATORS.iter().flat_map(|mark| DAY_FORMATS.map(|it| it.replace('/', mark)));
    of_days.chain(OTHER_FORMATS.map(String::from)).collect()
}

/// Whether the text is a date in this format, with at most a time after it.
fn begins_as(format: &str, text: &str) -> bool {
    let Ok((parsed, length)) = BrokenDownTime::parse_prefix(format, text) else { return false };
    let Some((date, rest)) = text.split_at_checked(length) else { return false };
    // A space in a format also matches none, and 20240131 may as well be a code.
    let is_spaced = date.contains(' ') == format.contains(' ');
    let ends_well =
        rest.is_empty() || (rest.starts_with([' ', ',', 'T', ':']) && rest.contains(':'));
    let is_usual = parsed.year().is_some_and(|year| YEARS.contains(&year));
    // A version such as 1.2.10 is no date, though 01.02.10 and 1/2/10 are.
    let is_version = format.contains("%y")
        && format.contains("%m")
        && !format.contains('/')
        && length < "01.02.10".len();
    is_spaced && ends_well && is_usual && !is_version
}
