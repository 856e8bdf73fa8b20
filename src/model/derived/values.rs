//! The values and the bins of derived columns, for some rows.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::{Derived, Kind, Recipe};
use crate::binning::encoder::{BLOCK, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::{Calendar, Column};
use crate::kernels::cuts::count_cuts_below;

/// An operand beyond this is missing, and one nearer to 0 than the next is 0. So no formula
/// overflows or underflows, which PostgreSQL would call an error.
pub(crate) const LARGEST: f64 = 1e100;
pub(crate) const SMALLEST: f64 = 1e-100;
/// A date that is more seconds from 1970, about 4,700 years, has no parts. That leaves out the
/// year 9999, which stands for "never".
pub(crate) const LATEST: f64 = 1.5e11;

/// Makes a column's values fit for arithmetic, in which a special value is a missing one.
pub(crate) fn operands(mut values: Vec<f64>, column: &Column, feature: &Feature) -> Vec<f64> {
    let special = feature.special_values(column.is_narrow());
    for value in &mut values {
        if value.abs() > LARGEST || special.contains(value) {
            *value = f64::NAN;
        } else if value.abs() < SMALLEST {
            *value = 0.0;
        }
    }
    values
}

/// Each row's bins in some inputs, as the digits of one number. The first input's is the highest.
pub(crate) fn keys<'a>(inputs: impl IntoIterator<Item = (&'a Feature, &'a [u32])>) -> Vec<u64> {
    let mut keys = Vec::new();
    for (feature, bins) in inputs {
        let base = u64::from(feature.binning.n_bins());
        keys.resize(bins.len(), 0);
        keys.iter_mut().zip(bins).for_each(|(key, &bin)| *key = *key * base + u64::from(bin));
    }
    keys
}

impl Feature {
    /// The special values, and those that stand for them in a `narrow` column or in a wide one.
    pub(crate) fn special_values(&self, narrow: bool) -> Vec<f64> {
        let listed = match &self.binning {
            Binning::Numeric { special, .. } if !special.is_empty() => special,
            _ => return Vec::new(),
        };
        let aliases = self.binning.aliases(narrow || self.inexact).into_iter();
        let twins = aliases.filter(|alias| alias.1 >= self.binning.n_ordered());
        listed.iter().copied().chain(twins.map(|alias| alias.0)).collect()
    }
}

impl Kind {
    /// A formula or a part of a date, from the [`operands`] of each input. The `calendar` is the
    /// first input's.
    pub fn apply(self, inputs: &[&[f64]], calendar: &Calendar) -> Vec<f64> {
        let (first, last) = (inputs[0].iter(), inputs[inputs.len() - 1]);
        match self.recipe() {
            Recipe::Formula('-') => first.zip(last).map(|(a, b)| a - b).collect(),
            Recipe::Formula('*') => first.zip(last).map(|(a, b)| a * b).collect(),
            Recipe::Formula(_) if self == Self::Ratio => {
                first.zip(last).map(|(a, &b)| if b == 0.0 { f64::NAN } else { a / b }).collect()
            }
            // No operand is −0, so an infinity has the sign of its numerator.
            Recipe::Formula(_) => first.zip(last).map(|(a, b)| a / b).collect(),
            Recipe::Calendar(steps) => {
                let part = |seconds| steps.iter().fold(seconds as i64, |at, step| step.apply(at));
                first
                    .map(|&it| it + calendar.offset(it))
                    .map(|it| if it.abs() <= LATEST { part(it) as f64 } else { f64::NAN })
                    .collect()
            }
            Recipe::Lookup | Recipe::Relative => unreachable!("a look-up reads bins"),
        }
    }
}

/// A list of derived columns, laid out for speed.
#[derive(Clone, Debug)]
pub(crate) struct Deriver(Vec<CompiledColumn>);

#[derive(Clone, Debug)]
struct CompiledColumn {
    kind: Kind,
    operands: Vec<usize>,
    keys: Vec<usize>,
    cells: HashMap<u64, f64>,
    /// The bin that scores a missing value.
    missing: u32,
}

/// Some rows of a table, with their derived columns.
pub(crate) struct DerivedRows<'a> {
    features: &'a [Feature],
    /// One for each input.
    encoders: &'a [Encoder<'a>],
    range: Range<usize>,
    operands: BTreeMap<usize, Vec<f64>>,
    /// Those of the derived columns, and of the inputs that they look up.
    bins: BTreeMap<usize, Vec<u32>>,
}

impl Deriver {
    /// `features` ends with those of `derived`.
    pub fn new(derived: &[Derived], features: &[Feature]) -> Self {
        let compile = |(derived, own): (&Derived, &Feature)| {
            let pairs = derived.cells.iter();
            let pairs = pairs.flat_map(|(value, keys)| keys.iter().map(|&key| (key, *value)));
            let (operands, keys) = derived.operands_and_keys();
            CompiledColumn {
                kind: derived.kind,
                operands: operands.to_vec(),
                keys: keys.to_vec(),
                cells: pairs.collect(),
                missing: own.stand_in(own.binning.n_bins() - 1),
            }
        };
        Self(derived.iter().zip(&features[features.len() - derived.len()..]).map(compile).collect())
    }

    /// Works out the bins that score every derived column.
    pub fn rows<'a>(
        &self,
        features: &'a [Feature],
        encoders: &'a [Encoder<'a>],
        range: Range<usize>,
    ) -> DerivedRows<'a> {
        let mut rows = DerivedRows::new(features, encoders, range);
        for (at, column) in (encoders.len()..).zip(&self.0) {
            let bins = bins_of(&rows.values(column), &features[at].binning, column.missing);
            rows.bins.insert(at, bins);
        }
        rows
    }

    /// One derived feature's values, for every row.
    #[cfg(feature = "python")]
    pub fn values(&self, feature: usize, features: &[Feature], encoders: &[Encoder]) -> Vec<f64> {
        DerivedRows::new(features, encoders, 0..encoders[0].column.len())
            .values(&self.0[feature - encoders.len()])
    }
}

impl<'a> DerivedRows<'a> {
    fn new(features: &'a [Feature], encoders: &'a [Encoder<'a>], range: Range<usize>) -> Self {
        Self { features, encoders, range, operands: BTreeMap::new(), bins: BTreeMap::new() }
    }

    /// Fills `out`, at most a [`BLOCK`], with a feature's bins from the row at `offset` on.
    pub fn read(&self, feature: usize, offset: usize, out: &mut [u32]) {
        match self.bins.get(&feature) {
            Some(bins) => out.copy_from_slice(&bins[offset..][..out.len()]),
            None => self.encoders[feature].encode(self.range.start + offset, out),
        }
    }

    fn values(&mut self, column: &CompiledColumn) -> Vec<f64> {
        column.operands.iter().for_each(|&input| self.read_operands(input));
        column.keys.iter().for_each(|&input| self.read_bins(input));
        let operands = Vec::from_iter(column.operands.iter().map(|at| &self.operands[at][..]));
        let keys = keys(column.keys.iter().map(|at| (&self.features[*at], &self.bins[at][..])));
        let looked_up = keys.iter().map(|key| *column.cells.get(key).unwrap_or(&f64::NAN));
        match column.kind.recipe() {
            Recipe::Lookup => looked_up.collect(),
            Recipe::Relative => {
                operands[0].iter().zip(looked_up).map(|(it, usual)| it / usual).collect()
            }
            _ => column.kind.apply(&operands, self.features[column.operands[0]].binning.calendar()),
        }
    }

    fn read_operands(&mut self, input: usize) {
        self.operands.entry(input).or_insert_with(|| {
            let (encoder, mut values) = (&self.encoders[input], vec![0.0; self.range.len()]);
            encoder.read(self.range.start, &mut values);
            operands(values, encoder.column, &self.features[input])
        });
    }

    fn read_bins(&mut self, input: usize) {
        self.bins.entry(input).or_insert_with(|| {
            let mut bins = vec![0; self.range.len()];
            let blocks = self.range.clone().step_by(BLOCK).zip(bins.chunks_mut(BLOCK));
            blocks.for_each(|(start, bins)| self.encoders[input].encode(start, bins));
            bins
        });
    }
}

/// The bins of a derived column's values.
pub(crate) fn bins_of(values: &[f64], binning: &Binning, missing: u32) -> Vec<u32> {
    // During a fit, the values of a cross are the numbers of its levels.
    let Some(cuts) = binning.cuts() else {
        return values.iter().map(|&it| if it.is_nan() { missing } else { it as u32 }).collect();
    };
    let mut bins = vec![0; values.len()];
    for (values, bins) in values.chunks(BLOCK).zip(bins.chunks_mut(BLOCK)) {
        count_cuts_below(cuts, values, bins);
        bins.iter_mut()
            .zip(values)
            .for_each(|(bin, it)| *bin = if it.is_nan() { missing } else { *bin });
    }
    bins
}
