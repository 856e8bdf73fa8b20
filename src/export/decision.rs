//! How every export decides which rows to flag.

use crate::model::{Parts, Policy};

pub(crate) enum Decision<'a> {
    /// The rows whose score is at least this, or with `is_above` false, at most this.
    Score { cut_off: f64, is_above: bool },
    /// A card's rows of at most so many points. It lies midway between two totals.
    Points(f64),
    /// `sign` turns the score into the log-odds of the event.
    Policy { policy: &'a Policy, sign: f64 },
}

impl<'a> Decision<'a> {
    pub fn of(parts: &'a Parts) -> Self {
        let Parts { event, threshold, offset, scale, .. } = *parts;
        if let Some(policy) = &parts.policy {
            return Self::Policy { policy, sign: event.turn(1.0) };
        }
        let Some(card) = &parts.card else {
            return Self::Score { cut_off: threshold, is_above: event.0 };
        };
        let nearest = ((threshold - offset) / scale).round();
        let is_flagged = event.turn(offset + scale * nearest) >= event.turn(threshold);
        let between = nearest + event.turn(if is_flagged { -0.5 } else { 0.5 });
        Self::Points(between / card.scaling.unit(event))
    }

    /// The outputs that give it.
    pub fn outputs(parts: &Parts, prefix: &str) -> Vec<String> {
        // Many tables have a feature of this name.
        let is_taken = parts.names.iter().flatten().any(|name| name.eq_ignore_ascii_case("flag"));
        let flag = if is_taken && prefix.is_empty() { "model_flag" } else { "flag" };
        let value = parts.policy.is_some().then_some("expected_value");
        value.into_iter().chain([flag]).map(|name| format!("{prefix}{name}")).collect()
    }
}
