//! What the user says of one column, by its position or its name.

use std::borrow::Cow;

use super::{Booster, Monotone};
use crate::data::{Table, position_among};
use crate::error::Result;

/// Identifies a column of a [`Table`] by position or by name. A `usize` or a string converts into
/// it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnKey {
    /// The column's position, counted from 0.
    Position(usize),
    /// The column's name in the training table.
    Name(String),
}

impl ColumnKey {
    /// Its position among columns of these names. One that is given is not checked.
    pub(crate) fn among(&self, names: Option<&[String]>) -> Result<usize> {
        match self {
            Self::Position(at) => Ok(*at),
            Self::Name(name) => position_among(names, name),
        }
    }
}

impl From<usize> for ColumnKey {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl From<&str> for ColumnKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for ColumnKey {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Setting {
    Categorical,
    Order(Vec<String>),
    Monotone(Monotone),
    Special(Vec<f64>),
    Time,
}

impl Booster {
    /// Treats the numbers in this column as category levels. Text columns are categorical by
    /// default, unless they hold dates.
    #[must_use]
    pub fn categorical_feature(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column.into(), Setting::Categorical)
    }

    /// Gives the levels of a text column an order, from lowest to highest. The fit then treats the
    /// column like a numeric one.
    #[must_use]
    pub fn ordered_levels(
        self,
        column: impl Into<ColumnKey>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.set(column.into(), Setting::Order(levels.into_iter().map(Into::into).collect()))
    }

    /// Makes the score monotonic in this column, which must be numeric or have ordered levels.
    #[must_use]
    pub fn monotonic_cst(self, column: impl Into<ColumnKey>, direction: Monotone) -> Self {
        self.set(column.into(), Setting::Monotone(direction))
    }

    /// Marks values of a numeric column as special codes, such as −999 for "no record". Each gets
    /// its own effect, and is not ordered with the column's other values.
    #[must_use]
    pub fn special_values(
        self,
        column: impl Into<ColumnKey>,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.set(column.into(), Setting::Special(values.into_iter().collect()))
    }

    /// Names the column of dates or numbers that holds each row's time, so that the fit can
    /// validate on later rows. The column is still used as a feature. If you also pass times with
    /// [`crate::Dataset::with_time`], those take precedence.
    #[must_use]
    pub fn time(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column.into(), Setting::Time)
    }

    fn set(mut self, column: ColumnKey, setting: Setting) -> Self {
        match (column, setting) {
            (ColumnKey::Name(name), setting) => self.by_name.push((name, setting)),
            (ColumnKey::Position(at), Setting::Categorical) => _ = self.bins.categorical.insert(at),
            (ColumnKey::Position(at), Setting::Time) => self.time = Some(at),
            (ColumnKey::Position(at), Setting::Order(it)) => _ = self.bins.orders.insert(at, it),
            (ColumnKey::Position(at), Setting::Monotone(it)) => {
                _ = self.monotonic_cst.insert(at, it)
            }
            (ColumnKey::Position(at), Setting::Special(it)) => {
                self.bins.special_values.insert(at, it);
            }
        }
        self
    }

    /// The same parameters with every column at its position, and with the table's own orders.
    pub(crate) fn placed(&self, table: &Table) -> Result<Cow<'_, Self>> {
        if self.by_name.is_empty() && table.orders.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let mut placed = self.clone();
        for (&at, order) in &table.orders {
            placed.bins.orders.entry(at).or_insert_with(|| order.clone());
        }
        for (name, setting) in std::mem::take(&mut placed.by_name) {
            placed = placed.set(table.position(&name)?.into(), setting);
        }
        Ok(Cow::Owned(placed))
    }
}
