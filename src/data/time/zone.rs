//! A time zone as a table of offsets from UTC. A model keeps the table, and its exports copy it, so
//! no score depends on which edition of the zones' database a machine has.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZoneDatabase;
use serde::{Deserialize, Serialize};

use super::DAY;

/// The start of 2100. Summer time would go on for ever, so later dates keep the last offset.
const END_OF_TABLE: i64 = 4_102_444_800;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub(crate) struct Zone {
    pub name: String,
    /// The ascending seconds at which the offset changes.
    pub changes: Vec<i64>,
    /// The seconds that the clocks are ahead of UTC: before the first change, and from each on.
    pub offsets: Vec<i32>,
}

#[derive(Deserialize)]
struct Unchecked {
    name: String,
    changes: Vec<i64>,
    offsets: Vec<i32>,
}

impl TryFrom<Unchecked> for Zone {
    type Error = &'static str;

    fn try_from(Unchecked { name, changes, offsets }: Unchecked) -> Result<Self, Self::Error> {
        if !changes.is_sorted_by(|a, b| a < b) || offsets.len() != changes.len() + 1 {
            return Err("a zone must have ascending times of change, and one more offset than it \
                has changes");
        }
        Ok(Self { name, changes, offsets })
    }
}

impl Zone {
    /// From a name such as `Europe/Paris`, or an offset such as `+01:00`.
    pub fn named(name: &str) -> Result<Self, jiff::Error> {
        let rules =
            DateTimeParser::new().parse_time_zone_with(&TimeZoneDatabase::bundled(), name)?;
        let mut changes = Vec::new();
        let mut offsets = vec![rules.to_offset(Timestamp::MIN).seconds()];
        for transition in rules.following(Timestamp::MIN) {
            let (second, offset) = (transition.timestamp().as_second(), transition.offset());
            if second >= END_OF_TABLE {
                break;
            }
            if offsets.last() != Some(&offset.seconds()) {
                changes.push(second);
                offsets.push(offset.seconds());
            }
        }
        Ok(Self { name: name.to_owned(), changes, offsets })
    }

    pub fn is_utc(&self) -> bool {
        self.offsets == [0]
    }

    pub fn offset(&self, seconds: f64) -> f64 {
        self.offsets[self.changes.partition_point(|&change| change as f64 <= seconds)].into()
    }
}

/// How a column's dates fall into days.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calendar {
    /// The zone of the training dates, unless they had none or it was UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<Box<Zone>>,
    /// Whether every training date was the start of a day. A time of day is then ignored.
    #[serde(default)]
    pub whole_days: bool,
}

impl Calendar {
    /// That of plain numbers, and of dates that are read in UTC to the second.
    pub const PLAIN: Self = Self { zone: None, whole_days: false };

    pub fn is_plain(&self) -> bool {
        *self == Self::PLAIN
    }

    pub fn offset(&self, seconds: f64) -> f64 {
        self.zone.as_ref().map_or(0.0, |zone| zone.offset(seconds))
    }

    /// The first second of a moment's day. Every export takes these same steps.
    pub fn start_of_day(&self, seconds: f64) -> f64 {
        let offset = self.offset(seconds);
        let midnight = ((seconds + offset) / DAY).floor() * DAY;
        // The clocks may have changed since midnight.
        midnight - self.offset(midnight - offset)
    }
}
