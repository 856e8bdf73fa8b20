//! What a card remembers besides its points: its policies, its edits, and each column's fate.

use serde::{Deserialize, Serialize};

/// How a scorecard scores a category level, a missing value or a special value that never occurred
/// in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unseen {
    /// The feature's average points over the training rows.
    Neutral,
    /// The feature's fewest points.
    Worst,
    /// The points of the missing values, if the training set had any. Otherwise, the points of the
    /// median bin or of the most frequent level. Only scorecards from earlier releases use this
    /// setting.
    Missing,
    /// Scoring fails, with an error that names the value.
    Error,
}

/// How the risk of the event may move as a numeric column grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// The risk never falls.
    Rising,
    /// The risk never rises.
    Falling,
    /// The risk rises, and then falls.
    Peak,
    /// The risk falls, and then rises.
    Valley,
    /// The risk may move in any way.
    Free,
}

/// The reason why a column was left out of the scorecard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// The column is constant, or its other values are all too rare to get a bin of their own.
    Constant,
    /// The event rates of the column's bins differ too little, or by no more than chance explains.
    Noise,
    /// The column's event rates contradict the trend that was asked for.
    AgainstTrend,
    /// The column is a near copy of the column at this position, which is on the scorecard.
    CopyOf(usize),
    /// The column adds nothing to the features on the scorecard, or would only help if its points
    /// contradicted its own event rates.
    Redundant,
    /// The scorecard already has `max_n_features` features.
    NoRoom,
    /// The column's effect reverses from one time period to another, or the column only tells the
    /// periods apart.
    Unstable,
    /// The column was excluded with `drop`.
    Dropped,
    /// The scorecard was refitted. The column was not on it before, and the refit did not ask for
    /// the column.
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
    /// Exactly this number of points.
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

/// A reason code and its text, which tell an applicant what raised their predicted risk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    /// The code, which is what exported models return. Bins that share a code have their lost
    /// points added up.
    pub code: String,
    /// The text that explains the code.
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
