//! Binary classification that boosts directly on AUC, KS or precision@k.

#![warn(missing_docs)]

mod binning;
mod data;
mod ensembler;
mod error;
mod explain;
mod kernels;
mod knobs;
use knobs::knob;
mod metric;
mod model;
mod params;
#[cfg(feature = "python")]
mod python;
mod sample;
mod scorecard;
mod search;
mod sql;
mod theory;
mod train;
mod workers;

pub use data::{Column, Dataset, Table};
pub use ensembler::Ensembler;
pub use error::{Error, Result};
pub use metric::{Metric, TopK};
pub use model::{Checkpoint, Model};
pub use params::{Booster, Monotone, Search};
pub use scorecard::{Scorecard, ScorecardBuilder, ScorecardRow};
pub use sql::Dialect;
pub use theory::GeneralizationBound;
pub use workers::Control;
