//! The levels of a categorical column, by name.

use std::collections::BTreeSet;

use super::Binning;
use super::spelling::Spellings;
use super::widths::as_decimal;
use crate::data::{Column, Population};

/// A category level. It is text, or a number in a column that was declared categorical.
#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    /// A level of a text column.
    Text(String),
    /// A level of a column of numbers.
    Number(f64),
}

impl From<&str> for Level {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Level {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl Level {
    pub(crate) fn described(&self) -> String {
        match self {
            Self::Text(text) => format!("{text:?}"),
            Self::Number(number) => number.to_string(),
        }
    }

    /// Its bin, if the binning lists it.
    pub(crate) fn bin(&self, binning: &Binning) -> Option<usize> {
        match (self, binning) {
            (Self::Text(text), Binning::Text { levels }) => levels.binary_search(text).ok(),
            (Self::Number(number), Binning::Coded { levels }) => {
                levels.binary_search_by(|level| level.total_cmp(&as_decimal(number + 0.0))).ok()
            }
            _ => None,
        }
    }
}

/// The bin that scores a level, in any spelling.
pub(crate) fn finder(binning: &Binning) -> impl Fn(&Level) -> usize {
    let (spellings, other) = (Spellings::new(binning, true), binning.n_bins() as usize - 2);
    move |level| match (level, &spellings) {
        (Level::Text(text), Some(spellings)) => spellings.bin(text) as usize,
        _ => level.bin(binning).unwrap_or(other),
    }
}

/// A binning of this kind that lists no level yet.
pub(crate) fn none(is_text: bool) -> Binning {
    if is_text {
        Binning::Text { levels: Vec::new() }
    } else {
        Binning::Coded { levels: Vec::new() }
    }
}

/// The levels that a binning lists, in the order of their bins.
pub(crate) fn listed(binning: &Binning) -> Vec<Level> {
    match binning {
        Binning::Text { levels } => levels.iter().cloned().map(Level::Text).collect(),
        Binning::Coded { levels } => levels.iter().copied().map(Level::Number).collect(),
        Binning::Numeric { .. } | Binning::Ordered { .. } => Vec::new(),
    }
}

/// Every level that a row with any weight has.
pub(crate) fn seen(column: &Column, population: &Population) -> Vec<Level> {
    let values = population.rows.iter().flatten().map(|&row| column.get(row as usize));
    let distinct: BTreeSet<_> = values.filter(|it| it.is_finite()).map(f64::to_bits).collect();
    let level = |value: f64| match column.levels() {
        Some(names) => Level::Text(names[value as usize].clone()),
        None => Level::Number(value),
    };
    distinct.into_iter().map(f64::from_bits).map(level).collect()
}

/// Gives each of these levels a bin of its own, if it is of the binning's kind.
pub(crate) fn list(binning: &mut Binning, more: impl IntoIterator<Item = Level>) {
    for level in more {
        match (level, &mut *binning) {
            (Level::Text(text), Binning::Text { levels }) => levels.push(text),
            (Level::Number(number), Binning::Coded { levels }) => {
                levels.push(as_decimal(number + 0.0))
            }
            _ => {}
        }
    }
    match binning {
        Binning::Text { levels } => {
            levels.sort_unstable();
            levels.dedup();
        }
        Binning::Coded { levels } => {
            levels.sort_by(f64::total_cmp);
            levels.dedup();
        }
        Binning::Numeric { .. } | Binning::Ordered { .. } => {}
    }
}
