//! Binary classification by boosting directly on a ranking [`Metric`], such as AUC, KS or
//! precision@k. For metrics other than AUC, the default objective also gives a large weight to AUC:
//! see [`Booster::auc_weight`].
//!
//! Fit a [`Booster`] on a [`Dataset`] to get a [`Model`]. The model scores rows, explains its
//! scores, exports itself to SQL and PMML, and saves itself to a file that the Python package can
//! read too. Use [`ScorecardBuilder`] to build a points-based scorecard, [`Ensembler`] to combine
//! the scores of other models, and [`Metric`] to evaluate any scores exactly.
//!
//! In these docs, the *event* is the class that you want to detect, such as a default or a fraud.
//! It is the label `true`, unless you set [`Booster::pos_label`]. To *flag* a row is to single it
//! out for action, such as a decline or a review.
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
//! You can build a [`Table`] from slices, from an [`ndarray`] matrix or from Arrow. The `from_csv`
//! example shows every step from reading a file to scoring a row. After a fit, check
//! [`Model::warnings`] for possible problems with the data or the parameters.
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `train` | yes | Training, generalization bounds, and a scorecard's points and reasons |
//! | `export` | yes | Export to SQL and PMML |
//! | `arrow` | no | `Table::try_from(&RecordBatch)` |
//!
//! With `default-features = false`, the crate can still load a model, score rows and explain them.

#![warn(missing_docs)]
// Scoring shares its modules with what these features turn off.
#![cfg_attr(not(all(feature = "train", feature = "export")), allow(dead_code, unused_imports))]

#[cfg(feature = "train")]
mod additive;
#[cfg(feature = "train")]
mod auto;
mod binning;
#[cfg(feature = "train")]
mod booster;
mod calibration;
#[cfg(feature = "train")]
mod checks;
#[cfg(feature = "critical-path")]
#[doc(hidden)]
pub mod critical_path;
mod data;
mod defaults;
#[cfg(feature = "train")]
mod derived;
#[cfg(feature = "train")]
mod encode;
#[cfg(feature = "train")]
mod ensembler;
mod error;
#[cfg(feature = "train")]
mod evidence;
mod explain;
#[cfg(feature = "export")]
mod export;
#[cfg(feature = "train")]
mod folds;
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
mod rows;
#[cfg(feature = "train")]
mod rule_sum;
#[cfg(feature = "train")]
mod rules;
#[cfg(feature = "train")]
mod scorecard;
#[cfg(feature = "train")]
mod search;
#[cfg(feature = "train")]
mod theory;
#[cfg(feature = "train")]
mod tree;
mod workers;

pub use data::{Column, Dataset, Table, Time};
#[cfg(feature = "train")]
pub use ensembler::Ensembler;
pub use error::{Error, Result};
pub use explain::{DerivedFeature, RuleCoverage, RuleRow, StepRow};
#[cfg(feature = "export")]
pub use export::sql::Dialect;
pub use metric::{Metric, TopK};
pub use model::card::Reason;
pub use model::{Amount, Change, ChangeKind, Checkpoint, Model, Policy};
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
