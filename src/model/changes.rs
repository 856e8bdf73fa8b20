//! The record of what was done to a model after its fit.

use serde::{Deserialize, Serialize};

use super::{Model, Parts};

/// One change that was made to a model after it was fitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The kind of change.
    pub kind: ChangeKind,
    /// A description of the change.
    pub detail: String,
}

/// The kind of a [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// The probabilities were calibrated, which changes their level and possibly their spread.
    Calibration,
    /// A new threshold was set.
    CutOff,
    /// A new policy was set.
    Policy,
    /// The points of one scorecard bin were edited.
    Edit,
    /// The scorecard was converted to another scale of points.
    Rescaling,
    /// Reason codes and texts were set.
    Reasons,
    /// All of the scorecard's points were fitted again.
    Refit,
}

impl Parts {
    pub(crate) fn record(&mut self, kind: ChangeKind, detail: String) {
        self.changes.push(Change { kind, detail });
    }
}

impl Model {
    /// The changes made to the model since it was fitted, oldest first. The model file stores them.
    /// Files older than format version 4 have no such record, so changes made before they were
    /// saved are not listed.
    pub fn changes(&self) -> &[Change] {
        &self.parts.changes
    }
}
