//! A column that gives each level, or each combination of levels, its event rate or its count.

use super::DerivedColumn;
use super::batches::{BatchTurn, Batches};
use super::combinations::Combinations;
use super::cuts::{by_spread, intervals, rounded};
use super::totals::{LevelTotal, LevelTotals};
use crate::binning::Binning;
use crate::binning::codes::{Binned, Codes};
use crate::data::Selection;
use crate::defaults::bins::MIN_LEVEL_ROWS;
use crate::defaults::levels::{RATE_BINS, RATE_DIGITS};
use crate::defaults::rows::FEW;
use crate::model::derived::{Derived, Kind, bins_of};

pub(crate) struct Lookup {
    statistic: LevelStatistic,
    /// The one input whose bins are the levels, or else the inputs' combinations.
    levels: Levels,
    totals: LevelTotals,
    is_listed: Vec<bool>,
    /// With a time, a level is unknown until so many earlier groups have had it. Otherwise the mere
    /// fact that it is listed would tell a row that its customer comes back.
    min_earlier_groups: f32,
    is_in_time: bool,
}

#[derive(Clone, Copy)]
enum LevelStatistic {
    Rate { overall: f32, shrinkage: f32 },
    Count,
}

enum Levels {
    OfInput(usize),
    Combined(Combinations),
}

impl Levels {
    fn codes<'a>(&'a self, binned: &'a Binned) -> &'a Codes {
        match self {
            Self::OfInput(input) => &binned.columns[*input],
            Self::Combined(combinations) => &combinations.codes,
        }
    }
}

impl Lookup {
    /// The rate or the count that `definition` names. `None` for a rate that predicts nothing.
    pub fn new(definition: &Derived, binned: &Binned, batches: &Batches) -> Option<Self> {
        let (levels, n_levels) = match definition.inputs[..] {
            [input] => (Levels::OfInput(input), binned.features[input].shares.len()),
            _ => {
                let combinations = Combinations::new(binned, &definition.inputs, batches);
                let n_levels = combinations.keys.len() + 1;
                (Levels::Combined(combinations), n_levels)
            }
        };
        let level_of_row = levels.codes(binned).to_vec(batches.problem.data.table.n_rows());
        let totals = LevelTotals::count(batches, &level_of_row, n_levels);

        let mut is_listed = vec![true; n_levels];
        let mut min_groups = MIN_LEVEL_ROWS as f32;
        if let Levels::OfInput(input) = levels {
            // The rare levels together are one level. But which are rare depends on later rows too.
            let other = binned.features[input].binning.other_levels()? as usize;
            is_listed[other] = definition.kind == Kind::Rate && !batches.is_in_time;
            let sizes = totals.summed(|_| true).into_iter().take(other).map(|total| total.groups);
            // As many as the smallest listed level has.
            min_groups = sizes.filter(|&groups| groups > 0.0).reduce(f32::min)?.min(min_groups);
        } else {
            is_listed[n_levels - 1] = false;
        }
        let mut lookup = Self {
            statistic: LevelStatistic::Count,
            levels,
            totals,
            is_listed,
            min_earlier_groups: if batches.is_in_time { min_groups } else { 0.0 },
            is_in_time: batches.is_in_time,
        };
        if definition.kind == Kind::Rate {
            let overall = batches.overall_rate();
            let is_known = |level, earlier| lookup.is_known(level, earlier);
            let shrinkage = lookup.totals.best_shrinkage(0.0, overall, is_known)?;
            lookup.statistic = LevelStatistic::Rate { overall: overall as f32, shrinkage };
        }
        Some(lookup)
    }

    /// That of a rate.
    pub fn shrinkage(&self) -> Option<f32> {
        match self.statistic {
            LevelStatistic::Rate { shrinkage, .. } => Some(shrinkage),
            LevelStatistic::Count => None,
        }
    }

    /// A count holds no label, so without a time every row may have the whole of it.
    pub(super) fn depends_on_order(&self) -> bool {
        self.is_in_time || self.shrinkage().is_some()
    }

    fn is_known(&self, level: usize, earlier: LevelTotal) -> bool {
        self.is_listed[level] && earlier.groups >= self.min_earlier_groups
    }

    /// That of a level with this total. An unknown level of one column has the overall rate. Any other
    /// unknown value is missing.
    fn value(&self, level: usize, total: LevelTotal) -> f64 {
        match (self.statistic, self.is_known(level, total)) {
            (LevelStatistic::Rate { overall, shrinkage }, true) => {
                (overall + total.effect(0.0, shrinkage)).clamp(0.0, 1.0).into()
            }
            (LevelStatistic::Rate { overall, .. }, false)
                if matches!(self.levels, Levels::OfInput(_)) =>
            {
                overall.into()
            }
            (LevelStatistic::Count, true) => total.groups.into(),
            _ => f64::NAN,
        }
    }

    /// The finished model's column, from all the batches. `None` if it would not vary.
    pub fn into_column(
        self,
        mut definition: Derived,
        binned: &Binned,
        batches: &Batches,
    ) -> Option<DerivedColumn> {
        let totals = self.totals.summed(|_| true);
        let value = |(level, &total)| rounded(self.value(level, total), RATE_DIGITS);
        let values = Vec::from_iter(totals.iter().enumerate().map(value));
        let sized = values.iter().zip(&totals).map(|(&value, total)| (value, total.groups.into()));
        let binning = intervals(by_spread(sized).into_iter(), RATE_BINS, None);
        let missing = binning.n_bins() - 1;
        let bins = bins_of(&values, &binning, missing);

        // The file holds one value for all the levels of a bin, and so no level's own rate.
        definition.cells = vec![(f64::NAN, Vec::new()); binning.n_ordered() as usize];
        for (level, &bin) in bins.iter().enumerate().filter(|(_, bin)| **bin != missing) {
            let (lowest, keys) = &mut definition.cells[bin as usize];
            *lowest = values[level].min(*lowest);
            keys.push(match &self.levels {
                Levels::OfInput(_) => level as u64,
                Levels::Combined(combinations) => combinations.keys[level],
            });
        }
        definition.cells.retain(|(_, keys)| !keys.is_empty());

        let level_of_row = self.levels.codes(binned).to_vec(batches.problem.data.table.n_rows());
        let codes = Codes::dense(level_of_row.into_iter().map(|it| bins[it as usize]), 256);
        let mut feature = codes.described(binning, false, batches.problem.population);
        if self.value(0, LevelTotal::default()).is_nan() || bins.contains(&missing) {
            feature.stand_for_itself(missing as usize);
        }
        let varies = definition.cells.len() + usize::from(bins.contains(&missing)) > 1;
        varies.then_some(DerivedColumn { definition, feature, codes, lookup: Some(self) })
    }

    /// See [`super::FeatureTable::training_codes`].
    pub(super) fn codes_in_order(
        &self,
        binned: &Binned,
        binning: &Binning,
        selections: &[Selection],
        batches: &Batches,
        order: &[BatchTurn],
    ) -> Vec<Codes> {
        let mut earlier = vec![LevelTotal::default(); self.totals.n_levels()];
        let mut bins_by_batch = vec![Vec::new(); order.len()];
        for &BatchTurn { batch, is_learned } in order {
            let values = earlier.iter().enumerate().map(|(level, &total)| self.value(level, total));
            bins_by_batch[batch] = bins_of(&Vec::from_iter(values), binning, binning.n_bins() - 1);
            if is_learned {
                let totals = self.totals.of_batch(batch);
                earlier.iter_mut().zip(totals).for_each(|(sum, &total)| *sum += total);
            }
        }
        let codes = |selection: &Selection| {
            let mut bins = Vec::with_capacity(selection.rows.len());
            self.levels.codes(binned).visit(selection.rows, selection.rows, |&row, level| {
                bins.push(bins_by_batch[batches.folds.of(row)][level as usize] as u8);
            });
            Codes::Narrow(bins)
        };
        selections.iter().map(codes).collect()
    }

    /// For each of some rows, whether its level is so common that its own label hardly moves the rate.
    pub(super) fn have_common_levels(&self, binned: &Binned, rows: &[u32]) -> Vec<bool> {
        let totals = self.totals.summed(|_| true);
        let mut are_common = Vec::with_capacity(rows.len());
        self.levels.codes(binned).visit(rows, rows, |_, level| {
            are_common.push(f64::from(totals[level as usize].groups) >= FEW);
        });
        are_common
    }
}

/// The bin of one value of a look-up.
pub(super) fn bin_of(value: f64, binning: &Binning) -> u32 {
    bins_of(&[value], binning, binning.n_bins() - 1)[0]
}
