//! Other spellings of a level, for engines that cannot fold them as the model does.
//!
//! An engine trims text and lowers its case if it can, and the usual variants are listed for it.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::column::{RawColumn, Value};
use crate::binning::spelling::{tidy, whole_number};

pub(super) const HARD_SPACE: &str = "\u{a0}";

/// The first so many spaces of a level are each listed doubled, for an engine that cleans nothing.
#[cfg(feature = "python")]
const DOUBLED_SPACES: usize = 8;

/// What an engine does to text before it compares it, in this order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cleaning {
    /// Makes hard spaces plain, and trims spaces, tabs and line breaks.
    pub trims: bool,
    /// Makes one space of each run of those within the text. Only text that is trimmed is.
    pub squeezes: bool,
    /// Only text that is trimmed is lowered.
    pub lowers: bool,
}

impl Cleaning {
    /// The result in an engine that lowers only ASCII.
    fn apply(self, text: &str) -> String {
        const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];
        let mut text = text.to_owned();
        if self.trims {
            text = text.replace(HARD_SPACE, " ").trim_matches(BLANKS).to_owned();
        }
        if self.squeezes {
            text = Vec::from_iter(text.split(BLANKS).filter(|word| !word.is_empty())).join(" ");
        }
        if self.lowers {
            text.make_ascii_lowercase();
        }
        text
    }
}

/// A look-up of texts that are no level as they stand, after more cleaning.
pub(super) struct Fallback {
    pub cleaning: Cleaning,
    pub bins: BTreeMap<String, u32>,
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
        let keeps = |spell: &dyn Fn(&str) -> Vec<String>| {
            self.levels().all(|(level, bin)| spell(level).iter().all(|it| self.bin_of(it) == bin))
        };
        let trimming = Cleaning { trims: true, ..Cleaning::default() };
        if !self.inexact || !keeps(&|level| vec![trimming.apply(level), format!(" {level}")]) {
            return Cleaning::default();
        }
        let squeezing = Cleaning { squeezes: true, ..trimming };
        let has_words = self.levels().any(|(level, _)| squeezing.apply(level).contains(' '));
        Cleaning {
            trims: true,
            squeezes: has_words && keeps(&|level| vec![squeezing.apply(level)]),
            lowers: keeps(&|it| lowered(it).into_iter().chain([it.to_uppercase()]).collect()),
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
            return Cleaning::default();
        }
        let cleaning = self.cleaning();
        let spellings = self.spellings(|text| vec![cleaning.apply(text)]);
        self.listed.clear();
        spellings.into_iter().for_each(|(text, bin)| self.list(Value::Text(text.into()), bin));
        cleaning
    }

    /// If some levels differ only in case or spacing, [`Self::clean`] must keep those. The model still
    /// matches the other levels in any spelling, and these look-ups do so too.
    pub fn fallbacks(&self) -> Vec<Fallback> {
        let Some(matcher) = self.matcher.as_ref().filter(|_| self.inexact) else {
            return Vec::new();
        };
        if !self.levels().any(|(level, _)| matcher.is_ambiguous(level)) {
            return Vec::new();
        }
        let fallback = |lowers: bool| {
            let cleaning = Cleaning { trims: true, squeezes: true, lowers };
            let texts = self.spellings(|text| vec![cleaning.apply(text)]).into_keys();
            let bins = texts.filter(|text| matcher.is_ambiguous(text) != lowers).map(|text| {
                let bin = self.feature.stand_in(matcher.loose_bin(&text));
                (text, bin)
            });
            Fallback { cleaning, bins: bins.collect() }
        };
        vec![fallback(true), fallback(false)]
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
            let spaces = text.match_indices(' ').take(DOUBLED_SPACES);
            let doubled = spaces.map(|(at, _)| format!("{} {}", &text[..at], &text[at..]));
            let respaced = [HARD_SPACE, "  "].map(|space| text.replace(' ', space));
            let others = padded.chain(doubled).chain(respaced).filter(|_| self.inexact);
            others.chain([text.to_owned()]).collect()
        })
    }
}
