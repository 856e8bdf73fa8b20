//! The invariants that scoring relies on, checked for a model that comes from outside.

use std::collections::BTreeSet;

use super::Parts;
use super::curve::Curve;
use super::reference::{Deciles, Reference};
use super::rules::{MAX_DEPTH, Rule};
use crate::binning::{Binning, Feature};
use crate::error::{Error, Result};

/// Terms below this cannot add up to infinity.
const MAX_LOG_ODDS: f64 = 1e200;

/// What is wrong, if anything.
type Verdict = std::result::Result<(), &'static str>;

fn demand(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn each<T>(kind: &str, items: &[T], mut check: impl FnMut(&T) -> Verdict) -> Result<()> {
    items.iter().enumerate().try_for_each(|(at, item)| {
        check(item).map_err(|problem| Error::Format(format!("{kind} {at}: {problem}")))
    })
}

fn is_log_odds(value: f64) -> bool {
    value.abs() <= MAX_LOG_ODDS
}

fn ascends(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite()) && values.is_sorted_by(|a, b| a < b)
}

impl Parts {
    pub(crate) fn validate(&self) -> Result<()> {
        self.check_totals().map_err(|problem| Error::Format(problem.into()))?;
        each("feature", &self.features, check_feature)?;
        let (inputs, own) = self.features.split_at(self.n_inputs());
        let derived = Vec::from_iter(self.derived.iter().zip(own));
        each("derived column", &derived, |(derived, own)| derived.check(inputs, &own.binning))?;
        let mut deepest = 0;
        each("rule", &self.rules, |rule| {
            let depth = usize::from(rule.depth);
            demand(depth < MAX_DEPTH, "it has too many conditions")?;
            demand(depth <= deepest, "it has no parent")?;
            deepest = depth + 1;
            check_bins(rule, &self.features)
        })?;
        each("curve", &self.curves, |curve| check_curve(curve, inputs))?;
        each("reference", self.reference.as_slice(), check_reference)?;
        let damaged = |error: Error| Error::Format(error.to_string());
        self.policy.iter().try_for_each(|policy| policy.check().map_err(damaged))?;
        self.check_wordings().map_err(damaged)?;
        self.card.iter().try_for_each(|card| card.validate(self))?;
        each("checkpoint", &self.history, |point| {
            let mut values =
                [Some(point.train), point.out_of_bag, point.eval].into_iter().flatten();
            demand(values.all(f64::is_finite), "its metric is not finite")
        })
    }

    fn check_totals(&self) -> Verdict {
        demand(self.features.len() > self.derived.len(), "it has no features")?;
        demand(
            self.card.is_none() || self.derived.is_empty(),
            "it is a scorecard, but it has derived columns",
        )?;
        let named = self.names.as_ref().is_none_or(|names| names.len() == self.n_inputs());
        demand(named, "it does not have one name for each feature")?;
        demand(
            self.time.is_none_or(|at| at < self.n_inputs()),
            "the time is not one of its inputs",
        )?;
        if let Some(share) = self.metric.cut() {
            demand(share > 0.0 && share <= 1.0, "k is not a share in (0, 1]")?;
        }
        let is_rate = |rate: f64| rate > 0.0 && rate <= 1.0;
        demand(self.metric.max_fpr().is_none_or(is_rate), "max_fpr is not a rate in (0, 1]")?;
        demand(self.scale > 0.0 && is_log_odds(self.scale), "the scale is out of range")?;
        demand(is_log_odds(self.offset), "the offset is out of range")?;
        demand(self.threshold.is_finite(), "the threshold is not finite")?;
        demand(self.init_weight.is_none_or(is_log_odds), "init_weight is out of range")?;
        let rows = 1..=u64::from(u32::MAX);
        demand(self.class_rows.iter().all(|n| rows.contains(n)), "class_rows is out of range")?;
        let total: u64 = self.rules.iter().map(|rule| u64::from(rule.value.unsigned_abs())).sum();
        demand(total < 1 << 31, "the rules' values could overflow")
    }
}

fn check_feature(Feature { binning, shares, .. }: &Feature) -> Verdict {
    // Values are looked up by their bits, after turning −0 into 0.
    let listed = |values: &[f64]| {
        ascends(values) && values.iter().all(|value| value.to_bits() != (-0.0f64).to_bits())
    };
    match binning {
        Binning::Numeric { cuts, special, .. } => {
            demand(ascends(cuts), "its cuts do not ascend")?;
            demand(listed(special), "its special values do not ascend")?;
        }
        Binning::Coded { levels } => demand(listed(levels), "its levels do not ascend")?,
        Binning::Text { levels } => {
            demand(levels.is_sorted_by(|a, b| a < b), "its levels do not ascend")?;
        }
        Binning::Ordered { levels, cuts } => {
            demand(ascends(cuts), "its cuts do not ascend")?;
            demand(BTreeSet::from_iter(levels).len() == levels.len(), "it repeats a level")?;
        }
    }
    check_shares(shares, binning.n_bins() as usize)
}

fn check_reference(Reference { score, columns, prior }: &Reference) -> Verdict {
    demand(prior.is_none_or(is_log_odds), "its prior is out of range")?;
    columns.iter().map(|(_, deciles)| deciles).chain([score]).try_for_each(check_deciles)
}

fn check_deciles(Deciles { cuts, shares, mean }: &Deciles) -> Verdict {
    demand(cuts.is_sorted(), "its cuts do not ascend")?;
    demand(cuts.iter().chain([mean]).all(|it| it.is_finite()), "its values are not finite")?;
    check_shares(shares, cuts.len() + 1)
}

fn check_shares(shares: &[f64], n_bins: usize) -> Verdict {
    demand(shares.len() == n_bins, "it does not have one share for each bin")?;
    demand(shares.iter().all(|&share| share >= 0.0), "it has a negative share")?;
    demand((shares.iter().sum::<f64>() - 1.0).abs() < 1e-6, "its shares do not sum to 1")
}

fn check_bins(Rule { condition, .. }: &Rule, features: &[Feature]) -> Verdict {
    let feature = features.get(condition.feature as usize).ok_or("its feature does not exist")?;
    let edges = || condition.bins.iter().flat_map(|range| [range.0, range.1]);
    demand(edges().is_sorted_by(|a, b| a < b), "its ranges do not ascend")?;
    demand(edges().all(|edge| edge <= feature.binning.n_bins()), "its bins do not exist")
}

fn check_curve(curve: &Curve, features: &[Feature]) -> Verdict {
    let feature = features.get(curve.feature).ok_or("its feature does not exist")?;
    demand(!feature.binning.is_text(), "its feature is text")?;
    let (values, mut heights): (Vec<f64>, Vec<f64>) = curve.knots.iter().copied().unzip();
    demand(!values.is_empty(), "it has no knots")?;
    demand(ascends(&values), "its knots do not ascend")?;
    let near = values.windows(2).all(|pair| (pair[1] - pair[0]).is_finite());
    demand(near, "its knots are too far apart")?;
    heights.extend([curve.missing, curve.mean]);
    demand(heights.into_iter().all(is_log_odds), "its log-odds are out of range")
}
