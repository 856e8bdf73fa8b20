//! Binary classification that boosts on an exact ranking [`Metric`], such as AUC, KS or precision@k.
//! By default the others are guided by a large share of AUC: see [`Booster::auc_weight`].
//!
//! A [`Booster`] fits a [`Dataset`] and gives a [`Model`], which scores, explains, exports SQL and
//! PMML, and saves a file that the Python package reads too. [`Ensembler`] combines other models'
//! scores, [`ScorecardBuilder`] makes a points table, and [`Metric`] evaluates any scores exactly.
//!
//! ```
//! use exactboost::{Booster, Column, Dataset, Metric, Monotone, Table};
//!
//! let debt = Vec::from_iter((0..400).map(|row| f64::from(row * 37 % 401)));
//! let home = Column::text((0..400).map(|row| [Some("own"), Some("rent"), None][row % 3]));
//! let late = Vec::from_iter(debt.iter().map(|&debt| debt > 300.0));
//! let table = Table::from_named([("debt", debt[..].into()), ("home", home)]);
//!
//! let booster = Booster::new(Metric::Ks).monotonic_cst("debt", Monotone::Increasing);
//! let model = booster.fit(&Dataset::new(table.clone(), &late))?;
//! let scores = model.decision_function(&table)?;
//! assert!(Metric::Ks.evaluate(late[..].into(), scores.view(), None)? > 0.9);
//! # Ok::<(), exactboost::Error>(())
//! ```
//!
//! A [`Table`] comes from slices, from [`ndarray`] or from Arrow. The example `from_csv` goes from a
//! file to one scored row. A fit's doubts are in [`Model::warnings`].
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `train` | yes | Everything that fits, the bounds, and a card's table of points and reasons |
//! | `export` | yes | SQL and PMML |
//! | `arrow` | no | `Table::try_from(&RecordBatch)` |
//!
//! With `default-features = false`, the crate loads, scores and explains a model.

#![warn(missing_docs)]
// Scoring shares its modules with what these features turn off.
#![cfg_attr(not(all(feature = "train", feature = "export")), allow(dead_code, unused_imports))]

mod binning;
#[cfg(feature = "train")]
mod boost;
#[cfg(feature = "critical-path")]
#[doc(hidden)]
pub mod critical_path;
mod data;
mod defaults;
#[cfg(feature = "train")]
mod derived;
#[cfg(feature = "train")]
mod ensembler;
mod error;
mod explain;
#[cfg(feature = "export")]
mod export;
#[cfg(feature = "train")]
mod holdout;
mod kernels;
mod logistic;
mod metric;
mod model;
#[cfg(feature = "train")]
mod params;
#[cfg(feature = "train")]
mod problem;
#[cfg(feature = "python")]
mod python;
mod random;
#[cfg(feature = "train")]
mod refit;
#[cfg(feature = "train")]
mod scorecard;
#[cfg(feature = "train")]
mod search;
#[cfg(feature = "train")]
mod theory;
#[cfg(feature = "train")]
mod train;
mod workers;

pub use data::{Column, Dataset, Table, Time};
#[cfg(feature = "train")]
pub use ensembler::Ensembler;
pub use error::{Error, Result};
pub use explain::{DerivedFeature, RuleRow, StepRow};
#[cfg(feature = "export")]
pub use export::sql::Dialect;
pub use metric::{Metric, TopK};
pub use model::{Checkpoint, Model};
pub use ndarray;
#[cfg(feature = "train")]
pub use params::{Booster, ColumnKey, Interactions, Monotone, Search};
#[cfg(feature = "train")]
pub use scorecard::*;
#[cfg(feature = "train")]
pub use theory::GeneralizationBound;
pub use workers::Control;
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
