//! Other spellings of a level, for engines that cannot fold them as the model does.
//!
//! An engine trims text and lowers its case if it can, and the usual variants are listed for it.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::column::{RawColumn, Value};
use crate::binning::spelling::{tidy, whole_number};

pub(super) const HARD_SPACE: &str = "\u{a0}";

/// What an engine does to text before it compares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cleaning {
    None,
    /// Makes hard spaces plain, and trims spaces, tabs and line breaks.
    Trim,
    /// The same, and then lower case.
    TrimAndLower,
}

impl Cleaning {
    /// The result in an engine that lowers only ASCII.
    fn apply(self, text: &str) -> String {
        let trimmed =
            || text.replace(HARD_SPACE, " ").trim_matches([' ', '\t', '\n', '\r']).to_owned();
        match self {
            Self::None => text.to_owned(),
            Self::Trim => trimmed(),
            Self::TrimAndLower => trimmed().to_ascii_lowercase(),
        }
    }
}

/// The text as engines lower it: whole, or a character at a time.
fn lowered(text: &str) -> [String; 2] {
    [text.to_lowercase(), text.chars().filter_map(|it| it.to_lowercase().next()).collect()]
}

/// A level as it may be typed or stored, apart from its padding.
fn variants(level: &str) -> Vec<String> {
    let capitalised = |word: &str| {
        let (first, rest) = word.split_at(word.chars().next().map_or(0, char::len_utf8));
        first.to_uppercase() + &rest.to_lowercase()
    };
    let mut cases = Vec::new();
    for text in [level.to_owned(), tidy(level)] {
        let title = Vec::from_iter(text.split(' ').map(capitalised)).join(" ");
        cases.extend(lowered(&text).into_iter().chain([text.to_uppercase(), capitalised(&text)]));
        cases.extend([title, text]);
    }
    let forms = cases.iter().filter(|it| !it.is_ascii());
    let forms = Vec::from_iter(forms.flat_map(|it| [it.nfc().collect(), it.nfd().collect()]));
    let numerals = whole_number(&tidy(level)).map(|digits| [format!("{digits}.0"), digits]);
    cases.into_iter().chain(forms).chain(numerals.into_iter().flatten()).collect()
}

impl RawColumn<'_> {
    /// The most cleaning that confuses no two levels.
    fn cleaning(&self) -> Cleaning {
        let keeps = |spell: fn(&str) -> Vec<String>| {
            self.levels().all(|(level, bin)| spell(level).iter().all(|it| self.bin_of(it) == bin))
        };
        if !self.inexact || !keeps(|level| vec![Cleaning::Trim.apply(level), format!(" {level}")]) {
            return Cleaning::None;
        }
        match keeps(|level| lowered(level).into_iter().chain([level.to_uppercase()]).collect()) {
            true => Cleaning::TrimAndLower,
            false => Cleaning::Trim,
        }
    }

    /// Each level, its variants and the blank, as `respell` writes them, with the model's own bins.
    fn spellings(&self, respell: impl Fn(&str) -> Vec<String>) -> BTreeMap<String, u32> {
        let mut texts = Vec::from_iter(self.levels().map(|level| level.0.to_owned()));
        if self.inexact {
            texts.extend(self.levels().flat_map(|level| variants(level.0)).chain([String::new()]));
        }
        texts.sort_unstable();
        texts.dedup();
        let respelt = texts.iter().flat_map(|text| respell(text));
        respelt.map(|text| (self.bin_of(&text), text)).map(|(bin, text)| (text, bin)).collect()
    }

    /// Lists the texts that the returned cleaning leaves, in place of the levels.
    pub fn clean(&mut self) -> Cleaning {
        if !self.is_text {
            return Cleaning::None;
        }
        let cleaning = self.cleaning();
        let spellings = self.spellings(|text| vec![cleaning.apply(text)]);
        self.listed.clear();
        spellings.into_iter().for_each(|(text, bin)| self.list(Value::Text(text.into()), bin));
        cleaning
    }

    /// For an engine that cleans nothing, but looks text up quickly: variants with their padding.
    #[cfg(feature = "python")]
    pub fn padded_spellings(&self) -> BTreeMap<String, u32> {
        const PADDINGS: [(&str, &str); 8] = [
            (" ", ""),
            ("", " "),
            (" ", " "),
            ("", "  "),
            ("", "\t"),
            ("", "\r"),
            (HARD_SPACE, ""),
            ("", HARD_SPACE),
        ];
        self.spellings(|text| {
            let padded = PADDINGS.iter().map(|(before, after)| format!("{before}{text}{after}"));
            let others = padded.chain([text.replace(' ', HARD_SPACE)]).filter(|_| self.inexact);
            others.chain([text.to_owned()]).collect()
        })
    }
}
