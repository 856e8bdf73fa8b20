//! Borrowed views of the user's features, labels and weights.

#[cfg(feature = "arrow")]
mod arrow;
mod column;
mod event;
mod population;
mod selection;
mod table;
mod time;

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use ndarray::{ArrayBase, ArrayView1, AsArray, Ix1, ViewRepr};

use crate::error::{Result, ensure};
use crate::workers::Control;
pub use column::Column;
pub(crate) use column::Values;
pub(crate) use event::Event;
pub(crate) use population::{ByClass, Mass, Population};
pub(crate) use selection::Selection;
pub use table::Table;
#[cfg(feature = "train")]
pub(crate) use table::position_among;
pub use time::Time;
pub(crate) use time::{Calendar, DAY, OtherDates, Zone};
#[cfg(feature = "python")]
pub(crate) use time::{ParsedTime, commonest_zone};

pub(crate) const MAX_ROWS: usize = 2_000_000_000;
pub(crate) const MAX_FEATURES: usize = 10_000_000;

/// `ArrayView1` with its element type spelled out, which lets a holder's lifetime shrink.
pub(crate) type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix1, T>;

/// The data to train or evaluate a model on: features and labels, with optional weights, groups and
/// times.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) labels: View<'a, bool>,
    pub(crate) weights: Option<View<'a, f64>>,
    /// Each row's group, numbered from 0 in the order of their first rows.
    pub(crate) groups: Option<Cow<'a, [u32]>>,
    pub(crate) time: Option<View<'a, f64>>,
    pub(crate) eval_set: Option<&'a Dataset<'a>>,
    pub(crate) control: Option<&'a Control>,
}

impl<'a> Dataset<'a> {
    /// Makes a dataset from the features and one label per row. A model that is fitted on it
    /// predicts the log-odds of the label `true`.
    pub fn new(table: impl Into<Table<'a>>, labels: impl AsArray<'a, bool>) -> Self {
        Self {
            table: table.into(),
            labels: labels.into(),
            weights: None,
            groups: None,
            time: None,
            eval_set: None,
            control: None,
        }
    }

    /// Sets a weight for each row. A row with weight 0 has no effect at all.
    pub fn with_weights(mut self, weights: impl AsArray<'a, f64>) -> Self {
        self.weights = Some(weights.into());
        self
    }

    /// Sets each row's group, such as its customer ID. The rows of a group are never split between
    /// training and validation inside the fit, so the model is validated on customers that it has
    /// not seen.
    pub fn with_groups(mut self, groups: impl IntoIterator<Item = impl Hash + Eq>) -> Self {
        let mut known = HashMap::new();
        let number = |group| {
            let next = known.len() as u32;
            *known.entry(group).or_insert(next)
        };
        self.groups = Some(groups.into_iter().map(number).collect());
        self
    }

    /// Sets the time of each row, in any unit. The fit then validates on rows that are later than
    /// the rows it trains on. The final model still learns from all rows.
    pub fn with_time(mut self, time: impl AsArray<'a, f64>) -> Self {
        self.time = Some(time.into());
        self
    }

    /// Sets an evaluation set, which is used for validation and never for training. If it is large
    /// enough, it is also used to calibrate the probabilities and to choose the cut-off.
    pub fn with_eval_set(mut self, eval_set: &'a Dataset<'a>) -> Self {
        self.eval_set = Some(eval_set);
        self
    }

    /// Lets `control` follow the progress of the fit and cancel it.
    pub fn with_control(mut self, control: &'a Control) -> Self {
        self.control = Some(control);
        self
    }
}

/// Checks the weights of `rows` rows, and returns a power of two that scales their sum to
/// about 2^40. Scaling by it is exact, and products of scaled sums cannot overflow.
pub(crate) fn weight_scale(weights: ArrayView1<f64>, rows: usize) -> Result<f64> {
    ensure!(weights.len() == rows, "sample_weight has {} values for {rows} rows", weights.len());
    let mut total = 0.0;
    for &weight in weights {
        ensure!(
            weight >= 0.0 && weight.is_finite(),
            "sample_weight must be finite and not negative, got {weight}"
        );
        total += weight;
    }
    ensure!(
        total > 0.0,
        "every sample_weight is zero, but at least one row needs a positive weight"
    );
    ensure!(
        (1e-250..1e250).contains(&total),
        "sample_weight sums to {total:e}, which is too extreme to compute with. Multiply all the \
         weights by a constant that brings them closer to 1."
    );
    Ok(2f64.powi(40 - libm::ilogb(total)))
}
