//! Binary classification that boosts on an exact ranking [`Metric`], such as AUC, KS or precision@k.
//! By default the others are guided by a large share of AUC: see [`Booster::auc_weight`].
//!
//! A [`Booster`] fits a [`Dataset`] and gives a [`Model`], which scores, explains, exports SQL and
//! PMML, and saves a file that the Python package reads too. [`Ensembler`] combines other models'
//! scores, [`ScorecardBuilder`] makes a points table, and [`Metric`] evaluates any scores exactly.
//!
//! ```
//! use exactboost::{Booster, Dataset, Metric};
//! use ndarray::{Array2, Axis};
//!
//! let x = Array2::from_shape_fn((400, 2), |(row, column)| (row * (7 + 4 * column) % 23) as f64);
//! let y = x.map_axis(Axis(1), |row| row[0] + row[1] > 22.0);
//! let model = Booster::new(Metric::Ks).fit(&Dataset::new(x.view(), y.view()))?;
//! let scores = model.decision_function(&x.view().into())?;
//! assert!(Metric::Ks.evaluate(y.view(), scores.view(), None)? > 0.9);
//! # Ok::<(), exactboost::Error>(())
//! ```

#![warn(missing_docs)]

mod binning;
mod boost;
#[cfg(feature = "critical-path")]
#[doc(hidden)]
pub mod critical_path;
mod data;
mod defaults;
mod derived;
mod ensembler;
mod error;
mod explain;
mod export;
mod holdout;
mod kernels;
mod logistic;
mod metric;
mod model;
mod params;
mod problem;
#[cfg(feature = "python")]
mod python;
mod random;
mod refit;
mod scorecard;
mod search;
mod theory;
mod train;
mod workers;

pub use data::{Column, Dataset, Table, Time};
pub use ensembler::Ensembler;
pub use error::{Error, Result};
pub use explain::{DerivedFeature, RuleRow, StepRow};
pub use export::sql::Dialect;
pub use metric::{Metric, TopK};
pub use model::{Checkpoint, Model};
pub use params::{Booster, Interactions, Monotone, Search};
pub use scorecard::*;
pub use theory::GeneralizationBound;
pub use workers::Control;
