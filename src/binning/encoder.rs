//! From a column's values to bin numbers.

use std::ops::Range;

use super::spelling::Spellings;
use super::widths::{Aliases, as_decimal};
use super::{Binning, Feature};
use crate::data::{Column, Table, Time, Values};
use crate::error::{Error, Result};
use crate::kernels::cuts::count_cuts_below;

/// Rows encoded at a time.
pub(crate) const BLOCK: usize = 256;

pub(crate) struct Encoder<'a> {
    pub column: &'a Column<'a>,
    binning: &'a Binning,
    /// For text, the bin of each of the column's levels.
    level_bins: Vec<u32>,
    /// For text that has come back as numbers, those of the levels.
    numbers: Option<&'a [(f64, u32)]>,
    /// For text that is read as times, the seconds of each of the column's levels.
    level_seconds: Option<Vec<f64>>,
    detours: &'a Detours,
}

/// The values that do not stay in the bin where a search would put them.
#[derive(Clone, Debug)]
pub(crate) struct Detours {
    /// Where each unordered bin is sent. Empty if each stays as it is.
    stand_ins: Box<[u32]>,
    /// [`Binning::aliases`] for wide and for narrow columns, if there are any.
    aliases: Option<Box<[Aliases; 2]>>,
    spellings: Option<Box<Spellings>>,
}

impl Detours {
    fn new(binning: &Binning, inexact: bool) -> Self {
        let aliases = [inexact, true].map(|narrow| binning.aliases(narrow));
        let aliases = aliases.iter().any(|each| !each.is_empty()).then(|| Box::new(aliases));
        let spellings = Spellings::new(binning, inexact).map(Box::new);
        Self { stand_ins: Box::default(), aliases, spellings }
    }

    /// As in a fit: every value keeps its own bin, even one that training never saw.
    pub fn own_bins(binning: &Binning) -> Self {
        Self::new(binning, binning.is_text())
    }

    /// The same, but values are read as the fitted feature reads them.
    pub fn fitted_bins(feature: &Feature) -> Self {
        Self::new(&feature.binning, feature.inexact)
    }

    /// Every value gets the bin that scores it.
    pub fn scoring(feature: &Feature) -> Self {
        Self { stand_ins: stand_ins(feature).into(), ..Self::fitted_bins(feature) }
    }
}

/// [`Feature::stand_in`] for each unordered bin.
pub(crate) fn stand_ins(feature: &Feature) -> Vec<u32> {
    let unordered = feature.binning.n_ordered()..feature.binning.n_bins();
    unordered.map(|bin| feature.stand_in(bin)).collect()
}

impl<'a> Encoder<'a> {
    pub fn new(
        table: &'a Table<'a>,
        feature: usize,
        binning: &'a Binning,
        detours: &'a Detours,
    ) -> Result<Self> {
        let column = &table.columns[feature];
        let (is_text, spellings) = (binning.is_text(), detours.spellings.as_deref());
        let numbers = spellings.filter(|_| column.levels().is_none()).and_then(Spellings::numbers);
        // A column of nothing but missing values has no type to speak of, now or in training.
        let was_blank = match binning {
            Binning::Numeric { cuts, special, .. } => {
                cuts.is_empty()
                    && (special.is_empty()
                        || detours.stand_ins.iter().all(|&bin| bin + 1 == binning.n_bins()))
            }
            _ => binning.n_bins() == 2,
        };
        let read = |(time, levels): (Time, _)| time.read_levels(levels, &table.describe(feature));
        let level_seconds = match binning.time().zip(column.levels()).map(read) {
            Some(Err(_)) if was_blank => None,
            seconds => seconds.transpose()?,
        };
        let kind = |is_text, time: Option<Time>| {
            time.map_or(if is_text { "text" } else { "numbers" }, Time::plural)
        };
        let (fitted, given) =
            (kind(is_text, binning.time()), kind(column.levels().is_some(), column.time()));
        let is_readable = fitted == given
            || level_seconds.is_some()
            || was_blank
            || numbers.is_some()
            || (0..column.len()).all(|row| column.get(row).is_nan());
        if !is_readable {
            return Err(Error::ColumnKind { column: table.describe(feature), fitted, given });
        }
        let mut level_bins = Vec::new();
        if let (Some(spellings), Some(given)) = (spellings, column.levels()) {
            level_bins = given.iter().map(|level| spellings.bin(level)).collect();
        }
        Ok(Self { column, binning, level_bins, level_seconds, numbers, detours })
    }

    /// Fills `bins`, at most a [`BLOCK`] of them, for the rows from `start` on.
    pub fn encode(&self, start: usize, bins: &mut [u32]) {
        if let Some(zero) = self.unstored_bin() {
            bins.fill(zero);
            return self
                .for_each_stored(start..start + bins.len(), |row, bin| bins[row - start] = bin);
        }
        let values = &mut [0.0; BLOCK][..bins.len()];
        self.read(start, values);
        self.encode_values(values, bins);
    }

    /// Fills `values` for the rows from `start` on.
    pub fn read(&self, start: usize, values: &mut [f64]) {
        self.column.read(start, values);
        if let Some(seconds) = &self.level_seconds {
            values
                .iter_mut()
                .filter(|code| !code.is_nan())
                .for_each(|code| *code = seconds[*code as usize]);
        }
        let calendar = self.binning.calendar();
        if calendar.whole_days {
            values.iter_mut().for_each(|value| *value = calendar.start_of_day(*value));
        }
    }

    /// The bin of a sparse column's zeros.
    pub fn unstored_bin(&self) -> Option<u32> {
        matches!(self.column.0, Values::Sparse { .. }).then(|| self.bin_of(0.0))
    }

    /// Visits those of some rows that a sparse column stores, with their bins.
    pub fn for_each_stored(&self, among: Range<usize>, mut visit: impl FnMut(usize, u32)) {
        let Values::Sparse { rows, values, .. } = self.column.0 else { return };
        let first = rows.partition_point(|&row| (row as usize) < among.start);
        let stored =
            rows[first..].iter().map(|&row| row as usize).take_while(|&row| row < among.end);
        stored.zip(&values[first..]).for_each(|(row, &value)| visit(row, self.bin_of(value)));
    }

    fn bin_of(&self, value: f64) -> u32 {
        let mut bin = [0];
        self.encode_values(&[value], &mut bin);
        bin[0]
    }

    /// The bin of every row.
    pub fn bins(&self) -> Vec<u32> {
        let mut bins = vec![0; self.column.len()];
        bins.chunks_mut(BLOCK)
            .enumerate()
            .for_each(|(block, bins)| self.encode(block * BLOCK, bins));
        bins
    }

    pub fn encode_values(&self, values: &[f64], bins: &mut [u32]) {
        let (n_ordered, missing) = (self.binning.n_ordered(), self.binning.n_bins() - 1);
        let scored_as = |bin: u32| {
            *self.detours.stand_ins.get(bin.wrapping_sub(n_ordered) as usize).unwrap_or(&bin)
        };
        let find =
            |listed: &[f64], value: f64| listed.binary_search_by(|x| x.total_cmp(&(value + 0.0)));
        let aliases = self.detours.aliases.as_ref();
        let aliases = aliases.map_or(&[][..], |both| &both[usize::from(self.column.is_narrow())]);
        if let Binning::Numeric { cuts, special, .. } = self.binning {
            count_cuts_below(cuts, values, bins);
            if special.is_empty()
                && aliases.is_empty()
                && !values.iter().fold(false, |seen, value| seen | value.is_nan())
            {
                return;
            }
        }
        for (bin, &value) in bins.iter_mut().zip(values) {
            if let Ok(at) = aliases.binary_search_by(|alias| alias.0.total_cmp(&value)) {
                *bin = scored_as(aliases[at].1);
                continue;
            }
            *bin = match self.binning {
                _ if value.is_nan() => scored_as(missing),
                Binning::Numeric { special, .. } => {
                    find(special, value).map_or(*bin, |at| scored_as(n_ordered + at as u32))
                }
                Binning::Coded { levels } => {
                    scored_as(find(levels, value).unwrap_or(levels.len()) as u32)
                }
                Binning::Text { .. } | Binning::Ordered { .. } => scored_as(match self.numbers {
                    None => *self.level_bins.get(value as usize).unwrap_or(&0),
                    Some(numbers) => {
                        let value = as_decimal(value + 0.0);
                        let found = numbers.binary_search_by(|it| it.0.total_cmp(&value));
                        found.map_or(missing - 1, |at| numbers[at].1)
                    }
                }),
            };
        }
    }
}
