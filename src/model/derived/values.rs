//! The values and the bins of derived columns, for some rows.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::{Derived, Recipe};
use crate::binning::encoder::{BLOCK, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::Column;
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

impl Recipe {
    /// A formula or a part of a date, from the [`operands`] of each input.
    pub fn apply(self, inputs: &[&[f64]]) -> Vec<f64> {
        let (first, last) = (inputs[0].iter(), inputs[inputs.len() - 1]);
        match self {
            Self::Formula('-') => first.zip(last).map(|(a, b)| a - b).collect(),
            Self::Formula('*') => first.zip(last).map(|(a, b)| a * b).collect(),
            Self::Formula(_) => {
                first.zip(last).map(|(a, &b)| if b == 0.0 { f64::NAN } else { a / b }).collect()
            }
            Self::Calendar(steps) => {
                let part = |seconds| steps.iter().fold(seconds as i64, |at, step| step.apply(at));
                first
                    .map(|&it| if it.abs() <= LATEST { part(it) as f64 } else { f64::NAN })
                    .collect()
            }
            Self::Lookup => unreachable!("a look-up reads bins"),
        }
    }
}

/// A list of derived columns, laid out for speed.
#[derive(Clone, Debug)]
pub(crate) struct Deriver(Vec<Compiled>);

#[derive(Clone, Debug)]
struct Compiled {
    recipe: Recipe,
    inputs: Vec<usize>,
    cells: HashMap<u64, f64>,
    /// The bin that scores a missing value.
    missing: u32,
}

/// Some rows of a table, with their derived columns.
pub(crate) struct Rows<'a> {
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
        let compile = |(Derived { kind, inputs, cells }, own): (&Derived, &Feature)| {
            let pairs =
                cells.iter().flat_map(|(value, keys)| keys.iter().map(|&key| (key, *value)));
            let missing = own.stand_in(own.binning.n_bins() - 1);
            Compiled {
                recipe: kind.recipe(),
                inputs: inputs.clone(),
                cells: pairs.collect(),
                missing,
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
    ) -> Rows<'a> {
        let mut rows = Rows::new(features, encoders, range);
        for (at, column) in (encoders.len()..).zip(&self.0) {
            let bins = bins_of(&rows.values(column), &features[at].binning, column.missing);
            rows.bins.insert(at, bins);
        }
        rows
    }

    /// One derived feature's values, for every row.
    #[cfg(feature = "python")]
    pub fn values(&self, feature: usize, features: &[Feature], encoders: &[Encoder]) -> Vec<f64> {
        Rows::new(features, encoders, 0..encoders[0].column.len())
            .values(&self.0[feature - encoders.len()])
    }
}

impl<'a> Rows<'a> {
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

    fn values(&mut self, Compiled { recipe, inputs, cells, .. }: &Compiled) -> Vec<f64> {
        let (features, range) = (self.features, &self.range);
        if let Recipe::Lookup = recipe {
            for &input in inputs {
                self.bins.entry(input).or_insert_with(|| {
                    let mut bins = vec![0; range.len()];
                    let blocks = range.clone().step_by(BLOCK).zip(bins.chunks_mut(BLOCK));
                    blocks.for_each(|(start, bins)| self.encoders[input].encode(start, bins));
                    bins
                });
            }
            let keys = keys(inputs.iter().map(|at| (&features[*at], &self.bins[at][..])));
            return keys.iter().map(|key| *cells.get(key).unwrap_or(&f64::NAN)).collect();
        }
        for &input in inputs {
            self.operands.entry(input).or_insert_with(|| {
                let (encoder, mut values) = (&self.encoders[input], vec![0.0; range.len()]);
                encoder.read(range.start, &mut values);
                operands(values, encoder.column, &features[input])
            });
        }
        recipe.apply(&Vec::from_iter(inputs.iter().map(|at| &self.operands[at][..])))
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
