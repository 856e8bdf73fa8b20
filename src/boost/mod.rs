//! One run: trees of steps, grown where the margin loss gains most, and kept if the exact metric allows.

mod bag;
mod columns;
mod cut;
mod gains;
mod histogram;
mod run;
mod sample;
mod scores;
mod slopes;
mod steps;
#[cfg(test)]
mod tests;
mod tree;

use crate::binning::codes::Binned;
use crate::data::Population;
use crate::model::derived::Derived;
use crate::params::{Config, Plan, Style};
use crate::workers::Control;
pub(crate) use run::Run;

/// What a run reads. In training, the event is the positive class.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub config: &'a Config,
    pub plan: &'a Plan,
    pub style: Style,
    pub population: &'a Population,
    pub binned: &'a Binned,
    /// The definitions of its last features.
    pub derived: &'a [Derived],
    /// The features that may be cut.
    pub features: &'a [u32],
    /// Each row's log-odds before the first step. Empty for a constant.
    pub start: &'a [f64],
    pub control: &'a Control,
}
