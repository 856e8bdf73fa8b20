//! What the user says of a card's columns, by position or by name.

use std::collections::{BTreeMap, BTreeSet};

use super::{Level, ScorecardBuilder, Trend};
use crate::data::Table;
use crate::error::Result;
use crate::params::ColumnKey;

#[derive(Clone, Debug)]
pub(super) enum CardSetting {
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
    /// Sets [`Self::max_bins`] for one column.
    #[must_use]
    pub fn max_bins_of(self, column: impl Into<ColumnKey>, max_bins: usize) -> Self {
        self.set(column, CardSetting::MaxBins(max_bins))
    }

    /// Puts this column on the scorecard, even if it is not predictive.
    #[must_use]
    pub fn keep(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, CardSetting::Keep)
    }

    /// Leaves this column off the card.
    #[must_use]
    pub fn drop(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, CardSetting::Drop)
    }

    /// Makes [`Self::refit`] search for new bins for this column, and put the column on the
    /// scorecard.
    #[must_use]
    pub fn bin_anew(self, column: impl Into<ColumnKey>) -> Self {
        self.set(column, CardSetting::BinAnew)
    }

    /// Bins this numeric column at exactly these ascending cut points, regardless of the limits on
    /// bins. A value that equals a cut point goes into the lower bin.
    #[must_use]
    pub fn cut_points(
        self,
        column: impl Into<ColumnKey>,
        cuts: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.set(column, CardSetting::Cuts(cuts.into_iter().collect()))
    }

    /// Makes one bin from each of these groups of category levels, regardless of the limits on
    /// bins. The fit chooses the groups of any levels that you do not list.
    #[must_use]
    pub fn level_groups(
        self,
        column: impl Into<ColumnKey>,
        groups: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Level>>>,
    ) -> Self {
        let groups = groups.into_iter().map(|group| group.into_iter().map(Into::into).collect());
        self.set(column, CardSetting::Groups(groups.collect()))
    }

    /// Sets how the risk of the event may move as this numeric or ordered column grows. By default,
    /// the trend follows [`monotonic_cst`](crate::Booster::monotonic_cst) if the column has a
    /// constraint, and is otherwise the simplest shape that the data supports.
    #[must_use]
    pub fn trend(self, column: impl Into<ColumnKey>, trend: Trend) -> Self {
        self.set(column, CardSetting::Trend(trend))
    }

    fn set(mut self, column: impl Into<ColumnKey>, setting: CardSetting) -> Self {
        self.settings.push((column.into(), setting));
        self
    }

    pub(super) fn by_column(&self, table: &Table) -> Result<ByColumn> {
        let mut all = ByColumn::default();
        for (column, setting) in &self.settings {
            let at = column.among(table.names.as_deref())?;
            match setting.clone() {
                CardSetting::MaxBins(count) => _ = all.max_bins.insert(at, count),
                CardSetting::Keep => _ = all.keep.insert(at),
                CardSetting::Drop => _ = all.drop.insert(at),
                CardSetting::BinAnew => _ = all.binned_anew.insert(at),
                CardSetting::Cuts(cuts) => _ = all.cut_points.insert(at, cuts),
                CardSetting::Groups(groups) => _ = all.level_groups.insert(at, groups),
                CardSetting::Trend(trend) => _ = all.trends.insert(at, trend),
            }
        }
        Ok(all)
    }
}
