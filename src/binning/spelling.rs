//! Which level a text means. An exact match wins; failing that, another spelling of one level.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use super::Binning;
use super::widths::{WHOLE, as_decimal};

/// The text with single plain spaces between its words, and its characters in one normal form.
pub(crate) fn tidy(text: &str) -> String {
    let single_spaced = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    if text.is_ascii() {
        single_spaced(text)
    } else {
        single_spaced(&String::from_iter(text.nfkc()))
    }
}

/// What all the spellings of a level have in common.
pub(crate) fn fold(text: &str) -> String {
    // By way of capitals, ß meets ss and ı meets i. İ leaves a dot behind.
    let caseless = |text: String| text.to_lowercase().to_uppercase().to_lowercase();
    let folded = match text.is_ascii() {
        true => tidy(text).to_ascii_lowercase(),
        false => tidy(&caseless(tidy(text)).replace("i\u{307}", "i")),
    };
    if let Some(digits) = whole_number(&folded) {
        return digits;
    }
    // Beside a gap, pandas prints the band (0, 1] as (0.0, 1.0].
    match folded.starts_with(['(', '[']) {
        true => folded.replace(".0,", ",").replace(".0]", "]").replace(".0)", ")"),
        false => folded,
    }
}

/// A whole number without the zeros that a spreadsheet drops or adds: "7" for "07" and for "7.0".
pub(crate) fn whole_number(text: &str) -> Option<String> {
    let (sign, rest) = text.split_at(usize::from(text.starts_with('-')));
    let (digits, zeros) = rest.split_once('.').unwrap_or((rest, ""));
    let is_whole =
        digits.bytes().all(|it| it.is_ascii_digit()) && zeros.bytes().all(|it| it == b'0');
    let start = digits.find(|it| it != '0').or(digits.len().checked_sub(1)).filter(|_| is_whole)?;
    Some(format!("{sign}{}", &digits[start..]))
}

/// Whether a level is a whole number that a float could not hold.
#[cfg(feature = "python")]
pub(crate) fn has_long_code(binning: &Binning) -> bool {
    let is_long = |level: &str| level.parse::<i128>().is_ok_and(|it| (it as f64).abs() >= WHOLE);
    binning.text_levels().into_iter().flatten().any(|level| is_long(level.0))
}

/// The bin of any text.
#[derive(Clone, Debug)]
pub(crate) struct Spellings {
    exact: HashMap<String, u32>,
    other: u32,
    inexact: bool,
    /// By [`fold`] and by [`tidy`]. What could be either of two levels is neither.
    loose: OnceLock<[HashMap<String, u32>; 2]>,
    numbers: OnceLock<Option<Vec<(f64, u32)>>>,
}

impl Spellings {
    /// `None` unless the binning is of text.
    pub fn new(binning: &Binning, inexact: bool) -> Option<Self> {
        let exact = binning.text_levels()?.map(|(level, bin)| (level.to_owned(), bin)).collect();
        let (loose, numbers) = Default::default();
        Some(Self { exact, other: binning.other_levels()?, inexact, loose, numbers })
    }

    pub fn bin(&self, text: &str) -> u32 {
        match self.exact.get(text) {
            Some(&bin) => bin,
            None if !self.inexact => self.other,
            None => self.loose_bin(text),
        }
    }

    /// Whether it is a spelling of several levels, which only its case can choose between.
    pub fn is_ambiguous(&self, text: &str) -> bool {
        self.loose()[0].get(&fold(text)) == Some(&self.other)
    }

    fn loose(&self) -> &[HashMap<String, u32>; 2] {
        self.loose.get_or_init(|| [self.keyed(fold), self.keyed(tidy)])
    }

    /// The bin that a text would have if it were not exactly a level.
    pub fn loose_bin(&self, text: &str) -> u32 {
        let [folded, tidied] = self.loose();
        let key = fold(text);
        match folded.get(&key) {
            Some(&bin) if bin != self.other => bin,
            Some(_) => tidied.get(&tidy(text)).copied().unwrap_or(self.other),
            // A blank cell is a missing value, whose bin is the last.
            None => self.other + u32::from(key.is_empty()),
        }
    }

    fn keyed(&self, key: fn(&str) -> String) -> HashMap<String, u32> {
        let mut bins = HashMap::new();
        for (level, &bin) in &self.exact {
            let known = bins.entry(key(level)).or_insert(bin);
            *known = if *known == bin { bin } else { self.other };
        }
        bins
    }

    /// The levels as ascending numbers, if each is a number that a float tells from the others.
    /// Such a column comes back from a CSV file as numbers.
    pub fn numbers(&self) -> Option<&[(f64, u32)]> {
        let read = || {
            let number = |(level, &bin): (&String, &u32)| {
                let value = level.trim().parse::<f64>().ok().filter(|it| it.abs() < WHOLE)?;
                Some((as_decimal(value + 0.0), bin))
            };
            let mut numbers = self.exact.iter().map(number).collect::<Option<Vec<_>>>()?;
            numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
            (self.inexact && numbers.is_sorted_by(|a, b| a.0 < b.0)).then_some(numbers)
        };
        self.numbers.get_or_init(read).as_deref()
    }
}
