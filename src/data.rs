//! Borrowed views of the user's features, labels and weights.

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::{ArrayBase, ArrayView1, ArrayView2, Axis, Ix1, ViewRepr, s};

use crate::error::{Result, ensure};
use crate::workers::Control;

pub(crate) const MAX_ROWS: usize = 2_000_000_000;
pub(crate) const MAX_FEATURES: usize = 10_000_000;

/// `ArrayView1` with its element type spelled out, which lets a holder's lifetime shrink.
type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix1, T>;

/// One feature. Numbers are borrowed, never copied; NaN is a missing value.
#[derive(Clone, Debug)]
pub struct Column<'a>(pub(crate) Values<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Values<'a> {
    F64(View<'a, f64>),
    F32(View<'a, f32>),
    Sparse { len: usize, rows: &'a [u32], values: &'a [f64] },
    Text { codes: Cow<'a, [i32]>, levels: Vec<String> },
}

impl<'a> From<ArrayView1<'a, f64>> for Column<'a> {
    fn from(values: ArrayView1<'a, f64>) -> Self {
        Self(Values::F64(values))
    }
}

impl<'a> From<ArrayView1<'a, f32>> for Column<'a> {
    fn from(values: ArrayView1<'a, f32>) -> Self {
        Self(Values::F32(values))
    }
}

impl<'a> Column<'a> {
    /// A categorical feature. `None` is a missing value.
    pub fn text<'s>(values: impl IntoIterator<Item = Option<&'s str>>) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::new();
        let mut code = |level: &'s str| {
            *known.entry(level).or_insert_with(|| {
                levels.push(level.to_owned());
                levels.len() as i32 - 1
            })
        };
        let codes = values.into_iter().map(|value| value.map_or(-1, &mut code)).collect();
        Self(Values::Text { codes, levels })
    }

    /// `len` numbers that are zero except at `rows`, which must ascend.
    pub fn sparse(len: usize, rows: &'a [u32], values: &'a [f64]) -> Result<Self> {
        ensure!(rows.len() == values.len(), "a sparse column needs one value for each row index");
        let in_range = rows.last().is_none_or(|&row| (row as usize) < len);
        ensure!(
            in_range && rows.is_sorted_by(|a, b| a < b),
            "the row indices of a sparse column must ascend and stay below its length, {len}"
        );
        Ok(Self(Values::Sparse { len, rows, values }))
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Values::F64(values) => values.len(),
            Values::F32(values) => values.len(),
            Values::Sparse { len, .. } => *len,
            Values::Text { codes, .. } => codes.len(),
        }
    }

    pub(crate) fn levels(&self) -> Option<&[String]> {
        match &self.0 {
            Values::Text { levels, .. } => Some(levels),
            _ => None,
        }
    }

    /// The value at `row`. Text reads as its position in [`Self::levels`].
    pub(crate) fn get(&self, row: usize) -> f64 {
        match &self.0 {
            Values::F64(values) => values[row],
            Values::F32(values) => values[row].into(),
            Values::Sparse { rows, values, .. } => {
                rows.binary_search(&(row as u32)).map_or(0.0, |at| values[at])
            }
            Values::Text { codes, .. } if codes[row] < 0 => f64::NAN,
            Values::Text { codes, .. } => codes[row].into(),
        }
    }

    /// Fills `out` with the values from row `start` on.
    pub(crate) fn read(&self, start: usize, out: &mut [f64]) {
        let end = start + out.len();
        let mut target = ndarray::aview_mut1(out);
        match &self.0 {
            Values::F64(values) => target.assign(&values.slice(s![start..end])),
            Values::F32(values) => {
                target.zip_mut_with(&values.slice(s![start..end]), |to, &from| *to = from.into());
            }
            Values::Sparse { rows, values, .. } => {
                out.fill(0.0);
                let position = |limit| rows.partition_point(|&row| (row as usize) < limit);
                (position(start)..position(end))
                    .for_each(|at| out[rows[at] as usize - start] = values[at]);
            }
            Values::Text { .. } => (start..).zip(out).for_each(|(row, to)| *to = self.get(row)),
        }
    }
}

/// The features of some rows: a matrix of `f64` or `f32` in any layout, or a list of columns.
///
/// ```
/// use exactboost::{Column, Table};
/// use ndarray::array;
///
/// let income = array![52.0, f64::NAN, 31.5];
/// let home = Column::text([Some("own"), Some("rent"), None]);
/// let table = Table::new([income.view().into(), home]).with_names(["income", "home"]);
/// ```
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) init_score: Option<View<'a, f64>>,
    pub(crate) n_jobs: Option<usize>,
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
    /// A table of these columns.
    pub fn new(columns: impl IntoIterator<Item = Column<'a>>) -> Self {
        Self { columns: columns.into_iter().collect(), names: None, init_score: None, n_jobs: None }
    }

    /// Names the columns. A model keeps the names, and refuses a table that has other ones.
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Log-odds of `true` from an existing model. A model fitted with them needs them to score.
    pub fn with_init_score(mut self, log_odds: ArrayView1<'a, f64>) -> Self {
        self.init_score = Some(log_odds);
        self
    }

    /// Limits the threads that work on this table. The default is every core allowed.
    pub fn with_n_jobs(mut self, threads: usize) -> Self {
        self.n_jobs = Some(threads);
        self
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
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
                "X has the column {given:?} where the model expects {fitted:?}"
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
            ensure!(len == rows, "{} has {len} rows, not {rows}", self.describe(feature));
        }
        if let Some(scores) = &self.init_score {
            ensure!(scores.len() == rows, "init_score has {} values for {rows} rows", scores.len());
            ensure!(scores.iter().all(|s| s.is_finite()), "init_score contains NaN or infinity");
        }
        Ok(())
    }
}

/// Everything that a fit learns from.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) labels: View<'a, bool>,
    pub(crate) weights: Option<View<'a, f64>>,
    pub(crate) eval_set: Option<&'a Dataset<'a>>,
    pub(crate) control: Option<&'a Control>,
}

impl<'a> Dataset<'a> {
    /// Features and their labels. The model's scores are log-odds of `true`.
    pub fn new(table: impl Into<Table<'a>>, labels: ArrayView1<'a, bool>) -> Self {
        Self { table: table.into(), labels, weights: None, eval_set: None, control: None }
    }

    /// Weights the rows. A row of weight 0 has no effect at all.
    pub fn with_weights(mut self, weights: ArrayView1<'a, f64>) -> Self {
        self.weights = Some(weights);
        self
    }

    /// Rows that are never trained on. They take over early stopping from the out-of-bag rows.
    pub fn with_eval_set(mut self, eval_set: &'a Dataset<'a>) -> Self {
        self.eval_set = Some(eval_set);
        self
    }

    /// Reports the fit's progress to `control`, and obeys its cancellation.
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
    ensure!(total > 0.0, "every sample_weight is zero");
    ensure!((1e-250..1e250).contains(&total), "sample_weight sums to {total:e}: rescale it");
    Ok(2f64.powi(40 - total.log2().floor() as i32))
}
