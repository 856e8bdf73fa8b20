//! The columns of some rows, with their names.

use std::collections::BTreeMap;

use ndarray::{ArrayView1, ArrayView2, AsArray, Axis};

use super::column::Column;
use super::{MAX_FEATURES, MAX_ROWS, View};
use crate::error::{Error, Result, ensure};
use crate::workers::Control;

/// The feature columns of a set of rows, like `X` in scikit-learn. Build a table from a matrix of
/// `f64` or `f32` in any memory layout, or from a list of columns.
///
/// ```
/// use exactboost::{Column, Table};
///
/// let income = [52.0, f64::NAN, 31.5];
/// let home = Column::text([Some("own"), Some("rent"), None]);
/// let table = Table::from_named([("income", income[..].into()), ("home", home)]);
/// ```
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) init_score: Option<View<'a, f64>>,
    /// The levels of the columns whose type has an order, from the lowest.
    pub(crate) orders: BTreeMap<usize, Vec<String>>,
    /// The threads of this one call, in place of the booster's or the model's.
    pub(crate) n_jobs: Option<usize>,
    /// Lets Python stop the scoring of these rows.
    pub(crate) control: Option<&'a Control>,
}

impl<'a, T> From<ArrayView2<'a, T>> for Table<'a>
where
    Column<'a>: From<ArrayView1<'a, T>>,
{
    fn from(matrix: ArrayView2<'a, T>) -> Self {
        // One column past the limit is enough for `check` to refuse the table.
        let width = matrix.ncols().min(MAX_FEATURES + 1);
        Self::new((0..width).map(|at| matrix.index_axis_move(Axis(1), at).into()))
    }
}

impl<'a> Table<'a> {
    /// Makes a table from columns without names.
    pub fn new(columns: impl IntoIterator<Item = Column<'a>>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            names: None,
            init_score: None,
            orders: BTreeMap::new(),
            n_jobs: None,
            control: None,
        }
    }

    /// Makes a table from `(name, column)` pairs.
    pub fn from_named(columns: impl IntoIterator<Item = (impl Into<String>, Column<'a>)>) -> Self {
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        Self::new(columns).with_names(names)
    }

    /// Sets the names of the columns. A model that is fitted on named columns later finds them by
    /// name, so their order may change.
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Sets an initial score for each row: the log-odds of `true` from an existing model, which the
    /// fit then improves on. A model that was fitted with initial scores also needs them to score
    /// new rows.
    pub fn with_init_score(mut self, log_odds: impl AsArray<'a, f64>) -> Self {
        self.init_score = Some(log_odds.into());
        self
    }

    /// The position of the column with this name.
    pub fn position(&self, name: &str) -> Result<usize> {
        position_among(self.names.as_deref(), name)
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.control.map_or(Ok(()), Control::check)
    }

    /// How messages refer to a column.
    pub(crate) fn describe(&self, feature: usize) -> String {
        match &self.names {
            Some(names) => format!("column {:?}", names[feature]),
            None => format!("column {feature}"),
        }
    }

    /// Checks the columns against those of a fit.
    pub(crate) fn check_like(&self, fitted: usize, names: Option<&[String]>) -> Result<()> {
        let given = self.columns.len();
        ensure!(given == fitted, "X has {given} features, but the model was fitted on {fitted}");
        for (given, fitted) in self.names.iter().flatten().zip(names.into_iter().flatten()) {
            ensure!(
                given == fitted,
                "X has the column {given:?} where the model expects {fitted:?}. Use the same \
                 columns as in training, in the same order."
            );
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (rows, width) = (self.n_rows(), self.columns.len());
        ensure!(width > 0, "X has no features");
        ensure!(width <= MAX_FEATURES, "X has more features than the limit of {MAX_FEATURES}");
        ensure!(rows <= MAX_ROWS, "X has {rows} rows, more than the limit of {MAX_ROWS}");
        let named = self.names.as_ref().map_or(width, Vec::len);
        ensure!(named == width, "X has {width} columns but {named} names");
        for (feature, column) in self.columns.iter().enumerate() {
            let len = column.len();
            ensure!(
                len == rows,
                "{} has {len} rows, but the first column has {rows}. All columns must have the \
                 same length.",
                self.describe(feature)
            );
        }
        if let Some(scores) = &self.init_score {
            ensure!(scores.len() == rows, "init_score has {} values for {rows} rows", scores.len());
            ensure!(
                scores.iter().all(|s| s.is_finite()),
                "init_score contains NaN or infinity. Give a finite log-odds value for every row."
            );
        }
        Ok(())
    }
}

pub(crate) fn position_among(names: Option<&[String]>, name: &str) -> Result<usize> {
    let found = names.unwrap_or_default().iter().position(|it| it == name);
    found.ok_or_else(|| Error::MissingColumn { name: name.to_owned() })
}
