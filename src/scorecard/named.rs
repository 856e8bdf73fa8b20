//! What the user says of a card's columns, by position or by name.

use std::collections::{BTreeMap, BTreeSet};

use super::{Level, ScorecardBuilder, Trend};
use crate::data::Table;
use crate::error::Result;
use crate::params::ColumnKey;

#[derive(Clone, Debug)]
pub(super) enum Setting {
    MaxBins(usize),
    Keep,
    Drop,
    BinAnew,
    Cuts(Vec<f64>),
    Groups(Vec<Vec<Level>>),
    Trend(Trend),
}

/// The settings, once a table has given their columns' positions. A later one replaces an earlier.
#[derive(Clone, Debug, Default)]
pub(super) struct ByColumn {
    pub max_bins: BTreeMap<usize, usize>,
    pub keep: BTreeSet<usize>,
    pub drop: BTreeSet<usize>,
    pub binned_anew: BTreeSet<usize>,
    pub cut_points: BTreeMap<usize, Vec<f64>>,
    pub level_groups: BTreeMap<usize, Vec<Vec<Level>>>,
    pub trends: BTreeMap<usize, Trend>,
}

impl ScorecardBuilder {
    /// [`Self::max_bins`] for one column.
    #[must_use]
    pub fn max_bins_of(self, column: impl Into<ColumnKey>, max_bins: usize) -> Self {
        self.set(column, Setting::MaxBins(max_bins))
    }

    /// Puts this column on the card, whatever it tells.
    #[must_use]
    pub fn keep(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, Setting::Keep)
    }

    /// Leaves this column off the card.
    #[must_use]
    pub fn drop(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, Setting::Drop)
    }

    /// Makes [`Self::refit`] search this column's bins again, and put it on the card.
    #[must_use]
    pub fn bin_anew(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, Setting::BinAnew)
    }

    /// Cuts this numeric column at exactly these ascending values, whatever the limits on bins.
    /// A value equal to a cut falls below it.
    #[must_use]
    pub fn cut_points(
        self,
        column: impl Into<ColumnKey>,
        cuts: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.set(column, Setting::Cuts(cuts.into_iter().collect()))
    }

    /// Makes each group of this categorical column's levels a bin, whatever the limits on bins.
    /// The fit groups the levels that are not listed.
    #[must_use]
    pub fn level_groups(
        self,
        column: impl Into<ColumnKey>,
        groups: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Level>>>,
    ) -> Self {
        let groups = groups.into_iter().map(|group| group.into_iter().map(Into::into).collect());
        self.set(column, Setting::Groups(groups.collect()))
    }

    /// How the event's risk may move along this ordered column. By default it follows
    /// [`monotonic_cst`](crate::Booster::monotonic_cst), or else takes the simplest shape that the
    /// data supports.
    #[must_use]
    pub fn trend(self, column: impl Into<ColumnKey>, trend: Trend) -> Self {
        self.set(column, Setting::Trend(trend))
    }

    fn set(mut self, column: impl Into<ColumnKey>, setting: Setting) -> Self {
        self.settings.push((column.into(), setting));
        self
    }

    pub(super) fn by_column(&self, table: &Table) -> Result<ByColumn> {
        let mut all = ByColumn::default();
        for (column, setting) in &self.settings {
            let at = column.among(table.names.as_deref())?;
            match setting.clone() {
                Setting::MaxBins(count) => _ = all.max_bins.insert(at, count),
                Setting::Keep => _ = all.keep.insert(at),
                Setting::Drop => _ = all.drop.insert(at),
                Setting::BinAnew => _ = all.binned_anew.insert(at),
                Setting::Cuts(cuts) => _ = all.cut_points.insert(at, cuts),
                Setting::Groups(groups) => _ = all.level_groups.insert(at, groups),
                Setting::Trend(trend) => _ = all.trends.insert(at, trend),
            }
        }
        Ok(all)
    }
}
