//! What makes a model a scorecard: each rule is a row of the table, and its value is points.

mod notes;
mod reasons;
mod rescale;
mod rows;
mod shift;

use std::f64::consts::LN_2;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Parts;
use crate::data::Event;
use crate::error::{Result, ensure, require};
pub(crate) use notes::{Edit, Finding, Wording};
pub use notes::{LeftOut, NewPoints, Reason, Trend, Unseen};

const MAX_DECIMALS: usize = 4;

/// The scale that converts log-odds to scorecard points. More points mean lower risk.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// The number of extra points that doubles the odds against the event.
    pub pdo: f64,
    /// The total points of a row whose odds against the event are `base_odds`.
    pub base_points: f64,
    /// The odds against the event at `base_points`.
    pub base_odds: f64,
    /// The number of decimal places in the points.
    pub decimals: usize,
}

impl fmt::Display for Scaling {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { pdo, base_points, base_odds, decimals } = self;
        write!(out, "{base_points} points at odds of {base_odds}, pdo {pdo}, {decimals} decimals")
    }
}

impl Scaling {
    #[cfg(any(feature = "train", feature = "python"))]
    pub(crate) const USUAL: Self =
        Self { pdo: 20.0, base_points: 600.0, base_odds: 50.0, decimals: 0 };

    /// The one conversion between points and log-odds: the event's log-odds at 0 points, and what one
    /// more point adds to them.
    pub(crate) fn risk_of_points(&self) -> (f64, f64) {
        let per_point = LN_2 / self.pdo;
        (self.base_points * per_point - libm::log(self.base_odds), -per_point)
    }

    pub(crate) fn check(&self) -> Result<()> {
        for (name, value) in [("pdo", self.pdo), ("base_odds", self.base_odds)] {
            require(name, value, (1e-9..=1e9).contains(&value), "positive, from 1e-9 to 1e9")?;
        }
        require(
            "base_points",
            self.base_points,
            self.base_points.abs() <= 1e9,
            "from -1e9 to 1e9",
        )?;
        let rule = format!("from 0 to {MAX_DECIMALS}");
        require("decimals", self.decimals, self.decimals <= MAX_DECIMALS, &rule)
    }

    /// The sum of the rules that makes one point. Rules speak of `true`, and points of safety.
    pub(crate) fn unit(&self, event: Event) -> f64 {
        -event.turn(f64::from(10i32.pow(self.decimals as u32)))
    }

    /// The offset and scale that turn a sum of rules into log-odds of `true`.
    pub(crate) fn affine(&self, event: Event) -> (f64, f64) {
        let (at_zero, per_point) = self.risk_of_points();
        (event.turn(at_zero), -per_point / self.unit(event).abs())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Card {
    #[serde(flatten)]
    pub scaling: Scaling,
    /// For each rule, the training weight of the non-events and of the events.
    pub counts: Vec<[f64; 2]>,
    /// The rules already hold its points, so scoring needs it only for [`Parts::refused_bins`].
    #[serde(default = "unseen_in_version_1")]
    pub unseen: Unseen,
    /// Ascending by rule.
    #[serde(default)]
    pub edits: Vec<Edit>,
    /// One for each column, or none in a card of version 1.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// A row that has none is known by its feature's name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Wording>,
}

fn unseen_in_version_1() -> Unseen {
    Unseen::Missing
}

impl Card {
    /// Checks, for otherwise valid parts, that every value falls in one row of each listed feature.
    pub fn validate(&self, parts: &Parts) -> Result<()> {
        let counted = self.counts.len() == parts.rules.len()
            && self.counts.iter().flatten().all(|&count| count >= 0.0 && count.is_finite());
        ensure!(counted, Format: "its scorecard does not have valid counts for each rule");
        ensure!(self.scaling.check().is_ok(), Format: "its scorecard's scaling is out of range");
        let (offset, scale) = self.scaling.affine(parts.event);
        // The logarithm of an earlier release may differ in the last place.
        let agrees = (parts.offset - offset).abs() <= 1e-9 * (1.0 + offset.abs())
            && (parts.scale / scale - 1.0).abs() <= 1e-9;
        ensure!(agrees, Format: "its scorecard's scaling does not match its log-odds");
        let tables = parts.rules.chunk_by(|a, b| a.condition.feature == b.condition.feature);
        let covers = |rules: &[super::Rule]| {
            let mut ranges: Vec<_> = rules.iter().flat_map(|rule| &rule.condition.bins).collect();
            ranges.sort();
            let end = ranges.iter().try_fold(0, |end, range| (range.0 == end).then_some(range.1));
            end == Some(parts.features[rules[0].condition.feature as usize].binning.n_bins())
        };
        let additive = !parts.rules.is_empty()
            && parts.rules.iter().all(|rule| rule.depth == 0 && !rule.condition.bins.is_empty())
            && parts.rules.is_sorted_by_key(|rule| rule.condition.feature)
            && parts.curves.is_empty()
            && parts.init_weight.is_none();
        ensure!(additive && tables.into_iter().all(covers), Format: "its rules are not a scorecard's");
        self.validate_notes(parts)
    }

    fn validate_notes(&self, parts: &Parts) -> Result<()> {
        let edited = self.edits.is_sorted_by(|a, b| a.rule < b.rule)
            && self.edits.iter().all(|edit| edit.rule < parts.rules.len());
        ensure!(edited, Format: "its scorecard's edits do not match its rules");
        let width = parts.features.len();
        let sound = |finding: &Finding| {
            finding.iv.is_finite()
                && !matches!(finding.left_out, Some(LeftOut::CopyOf(other)) if other >= width)
        };
        let found = [0, width].contains(&self.findings.len()) && self.findings.iter().all(sound);
        ensure!(found, Format: "its scorecard's findings do not match its features");
        let fits = |it: &Wording| {
            it.feature < width
                && it.rule.is_none_or(|rule| parts.card_rows(it.feature).contains(&rule))
        };
        let worded = self.reasons.iter().all(fits) && self.check_reasons(parts).is_ok();
        ensure!(worded, Format: "its scorecard's reasons do not match its rules or each other");
        let borrows = |at: usize| {
            parts.refused_bins(at).into_iter().any(|bin| parts.features[at].stand_in(bin) != bin)
        };
        ensure!(!(0..width).any(borrows), Format: "its scorecard has unseen=\"error\", but scores \
            an unseen bin as another bin");
        Ok(())
    }
}
