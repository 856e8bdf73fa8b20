//! A feature's bins in terms of raw values. Every export is written from this description, so gaps,
//! special values, rare and unseen levels and float widths are decided here alone.

use std::borrow::Cow;

use crate::binning::encoder::stand_ins;
use crate::binning::spelling::Spellings;
use crate::binning::{Binning, Feature};
use crate::data::{Calendar, Time};
use crate::model::rules::Condition;

/// A value that a column can hold.
#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    Number(f64),
    Text(Cow<'a, str>),
}

impl Value<'_> {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// A value that may not score as its neighbours do: a special value, a level, or the twin of one of
/// those or of a cut in the other float width.
#[derive(Clone)]
pub(super) struct Listed<'a> {
    pub value: Value<'a>,
    pub bin: u32,
    /// The bin that it would be in if it were not singled out.
    otherwise: u32,
}

/// A special value, and what a float32 makes of it.
pub(super) struct RoundedCode {
    pub code: f64,
    pub rounded: f64,
}

/// A test of a value that is not missing. No list is empty.
pub(super) enum Test<'a> {
    Above(f64),
    AtMost(f64),
    Among(Vec<Value<'a>>),
    NotAmong(Vec<Value<'a>>),
}

/// The values that meet a condition.
pub(super) struct Region<'a> {
    /// Alternatives, each a list of tests that must all pass.
    pub ways: Vec<Vec<Test<'a>>>,
    pub missing: bool,
}

/// A result for every value: `missing`, or that of the first arm that passes, or `rest`.
pub(super) struct Cases<'a, T> {
    pub missing: &'a T,
    pub arms: Vec<(Test<'a>, &'a T)>,
    pub rest: &'a T,
}

/// Every bin here is the one that scores a value: see [`Feature::stand_in`].
#[derive(Clone)]
pub(super) struct RawColumn<'a> {
    pub name: String,
    /// What PMML's predicates test: the column, or a field that is derived from it.
    pub field: String,
    pub is_text: bool,
    /// See [`Feature::inexact`].
    pub inexact: bool,
    /// Whether training may have seen only 0 and 1.
    pub may_be_boolean: bool,
    /// The upper ends of the first bins. Categories have none.
    pub cuts: &'a [f64],
    pub listed: Vec<Listed<'a>>,
    /// The bin above the last cut, or that of the other levels.
    pub rest: u32,
    pub missing: u32,
    pub feature: &'a Feature,
    pub matcher: Option<Spellings>,
}

impl<'a> RawColumn<'a> {
    pub fn new(name: String, feature: &'a Feature) -> Self {
        let (binning, stand_ins) = (&feature.binning, stand_ins(feature));
        let (cuts, numbers): (&[f64], &[f64]) = match binning {
            Binning::Numeric { cuts, special, .. } => (cuts, special),
            Binning::Coded { levels } => (&[], levels),
            Binning::Text { .. } | Binning::Ordered { .. } => (&[], &[]),
        };
        let n_ordered = binning.n_ordered();
        let scored_as =
            |bin: u32| bin.checked_sub(n_ordered).map_or(bin, |at| stand_ins[at as usize]);
        // One list of special values may serve every column, so those tell nothing.
        let landmarks = if n_ordered > 0 { cuts } else { numbers };
        let mut column = Self {
            field: name.clone(),
            name,
            is_text: binning.is_text(),
            inexact: feature.inexact,
            may_be_boolean: landmarks.iter().all(|it| [0.0, 0.5, 1.0].contains(it)),
            cuts,
            listed: Vec::new(),
            rest: binning.other_levels().map_or_else(|| n_ordered - 1, scored_as),
            missing: scored_as(binning.n_bins() - 1),
            feature,
            matcher: Spellings::new(binning, feature.inexact),
        };
        for (text, bin) in binning.text_levels().into_iter().flatten() {
            column.list(Value::Text(text.into()), scored_as(bin));
        }
        for (number, bin) in
            numbers.iter().copied().zip(n_ordered..).chain(binning.aliases(feature.inexact))
        {
            column.list(Value::Number(number), scored_as(bin));
        }
        column
    }

    /// Singles out a value. A NaN is taken to exceed every number, as it does in databases.
    pub fn list(&mut self, value: Value<'a>, bin: u32) {
        let otherwise = match value {
            Value::Number(number) if !number.is_nan() => self.unlisted_bin(number),
            _ => self.rest,
        };
        self.listed.push(Listed { value, bin, otherwise });
    }

    pub fn time(&self) -> Option<Time> {
        self.feature.binning.time()
    }

    pub fn calendar(&self) -> &'a Calendar {
        self.feature.binning.calendar()
    }

    /// The numbers that are special only in a column of float32, which cannot hold a long code.
    pub fn rounded_codes(&self) -> Vec<RoundedCode> {
        let binning = &self.feature.binning;
        let Binning::Numeric { special, time: None, .. } = binning else { return Vec::new() };
        let in_any_column = binning.aliases(self.inexact);
        let only_narrow =
            binning.aliases(true).into_iter().filter(|it| !in_any_column.contains(it));
        let with_code = |(rounded, bin): (f64, u32)| {
            let code = *special.get(bin.checked_sub(binning.n_ordered())? as usize)?;
            Some(RoundedCode { rounded, code })
        };
        only_narrow.filter_map(with_code).collect()
    }

    pub fn n_bins(&self) -> u32 {
        self.feature.binning.n_bins()
    }

    pub fn is_categorical(&self) -> bool {
        self.feature.binning.other_levels().is_some()
    }

    /// The numbers that a formula takes for missing ones.
    pub fn special(&self) -> Vec<f64> {
        self.feature.special_values(false)
    }

    /// The bin that the model gives to a text.
    pub fn bin_of(&self, text: &str) -> u32 {
        self.matcher.as_ref().map_or(self.rest, |it| self.feature.stand_in(it.bin(text)))
    }

    /// The bin of a number that is not listed.
    pub fn unlisted_bin(&self, number: f64) -> u32 {
        let below = self.cuts.partition_point(|&cut| cut < number);
        if below < self.cuts.len() { below as u32 } else { self.rest }
    }

    /// The bins that score some value, ascending.
    pub fn reachable_bins(&self) -> Vec<u32> {
        let listed = self.listed.iter().map(|listed| listed.bin);
        let mut bins = Vec::from_iter((0..self.cuts.len() as u32).chain(listed));
        bins.extend([self.rest, self.missing]);
        bins.sort_unstable();
        bins.dedup();
        bins
    }

    /// The listed text, with its bins.
    pub fn levels(&self) -> impl Iterator<Item = (&str, u32)> {
        self.listed.iter().filter_map(|listed| Some((listed.value.text()?, listed.bin)))
    }

    /// The listed values that pass `keep`, if any do.
    fn those(&self, keep: impl Fn(&Listed) -> bool) -> Option<Vec<Value<'a>>> {
        let kept = self.listed.iter().filter(|listed| keep(listed));
        Some(Vec::from_iter(kept.map(|listed| listed.value.clone())))
            .filter(|kept| !kept.is_empty())
    }

    pub fn region(&self, condition: &Condition) -> Region<'a> {
        let holds = |bin| condition.holds(bin);
        // Unlisted values fall in these bins, whose upper ends are the cuts.
        let first = self.rest - self.cuts.len() as u32;
        let mut ways = Vec::new();
        for &(start, end) in &condition.bins {
            let bins = start.max(first)..end.min(self.rest + 1);
            if !bins.is_empty() {
                let cut = |bin: u32| self.cuts.get((bin - first).checked_sub(1)? as usize).copied();
                let tests = [
                    cut(bins.start).map(Test::Above),
                    cut(bins.end).map(Test::AtMost),
                    self.those(|x| bins.contains(&x.otherwise) && !holds(x.bin))
                        .map(Test::NotAmong),
                ];
                ways.push(tests.into_iter().flatten().collect());
            }
        }
        let singled_out = self.those(|x| holds(x.bin) && !holds(x.otherwise));
        ways.extend(singled_out.map(|values| vec![Test::Among(values)]));
        Region { ways, missing: holds(self.missing) }
    }

    /// The cases that give each value `results[bin]`.
    pub fn cases<T: PartialEq>(&'a self, results: &'a [T]) -> Cases<'a, T> {
        let of = |bin: u32| &results[bin as usize];
        let (mut arms, mut distinct) = (Vec::new(), Vec::new());
        for result in self.listed.iter().map(|listed| of(listed.bin)) {
            if !distinct.contains(&result) {
                distinct.push(result);
                let values = self.those(|x| of(x.bin) == result && of(x.otherwise) != result);
                arms.extend(values.map(|values| (Test::Among(values), result)));
            }
        }
        for (&cut, pair) in self.cuts.iter().zip(results.windows(2)) {
            if pair[0] != pair[1] {
                arms.push((Test::AtMost(cut), &pair[0]));
            }
        }
        Cases { missing: of(self.missing), arms, rest: of(self.rest) }
    }
}
