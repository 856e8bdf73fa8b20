//! One run: rounds that each search a region for a stump, and take it if the exact metric allows.

mod bag;
mod branch;
mod features;
mod histogram;
mod join;
mod path;
mod regions;
mod residuals;
mod round;
mod run;
mod scores;
mod start;

use crate::binning::codes::Binned;
use crate::data::Population;
use crate::params::{Config, Plan};
use crate::workers::Control;
pub(crate) use bag::Bag;
pub(crate) use branch::{Branch, Credit};
pub(crate) use features::FeatureDraw;
pub(crate) use path::{Path, Step, rules_of};
pub(crate) use run::{Run, Snapshot};
pub(crate) use start::Start;

/// What every run of a fit reads. In training, the event is the positive class.
pub(crate) struct Inputs<'a> {
    pub config: &'a Config,
    pub plan: Plan,
    pub n_rows: usize,
    pub population: &'a Population,
    pub binned: &'a Binned,
    /// The features that have more than one bin in use.
    pub varying: Vec<u32>,
    pub start: &'a Start,
    pub control: &'a Control,
}
