//! What a card remembers besides its points: its policies, its edits, and each column's fate.

use serde::{Deserialize, Serialize};

/// What a level, a gap or a special value earns if training never saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unseen {
    /// The feature's average points over the training rows.
    Neutral,
    /// The feature's fewest points.
    Worst,
    /// The points of the missing values if there were any, or else of the median bin or the most
    /// frequent level. Only cards of earlier releases have this rule.
    Missing,
    /// Nothing: scoring fails, and names the value.
    Error,
}

/// How the risk of the event may move as a numeric column grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// It never falls.
    Rising,
    /// It never rises.
    Falling,
    /// It rises, and then falls.
    Peak,
    /// It falls, and then rises.
    Valley,
    /// It moves in any way.
    Free,
}

/// Why a column is not on the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// It has one value, or its values are all too rare for a bin of their own.
    Constant,
    /// Its event rates differ too little, or no more than chance explains.
    Noise,
    /// Its event rates run against the trend that was asked for.
    AgainstTrend,
    /// It is a near copy of this column.
    CopyOf(usize),
    /// Beside the others it adds nothing, unless its points ran against its event rates.
    Redundant,
    /// `max_n_features` left no room for it.
    NoRoom,
    /// Its effect turns between periods, or it only tells them apart.
    Unstable,
    /// The user left it out.
    Dropped,
    /// It was not on the card before a refit, which did not name it.
    NotRefitted,
}

/// The points that an edit gives to a bin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NewPoints {
    /// The feature's average points over the training rows.
    Neutral,
    /// The feature's fewest points.
    Worst,
    /// This many.
    Exactly(f64),
}

/// A row of the table whose points were set by hand. Its rule holds the new value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub rule: usize,
    /// The rule's value as it was fitted.
    pub fitted: i32,
    pub asked: NewPoints,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What an applicant is told of the points that were lost in a bin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    /// What the exports give. Bins that share a code add up their losses.
    pub code: String,
    /// The same in words.
    pub text: String,
}

/// The reason of one row of the table, or else of all of a feature's other rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wording {
    pub feature: usize,
    pub rule: Option<usize>,
    #[serde(flatten)]
    pub reason: Reason,
}

/// What the fit found in one column of the training table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// The information value of its bins.
    pub iv: f64,
    pub trend: Option<Trend>,
    pub left_out: Option<LeftOut>,
    /// Whether its effect holds in each period, if the fit had a time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_stable: Option<bool>,
}
