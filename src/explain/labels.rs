//! Bins in words.

use crate::binning::Binning;

impl Binning {
    /// The ends of the bins `start..end`, if they are ordered ones.
    pub(crate) fn interval(&self, start: u32, end: u32) -> Option<(f64, f64)> {
        let Self::Numeric { cuts, .. } = self else { return None };
        (end <= self.n_ordered()).then(|| {
            let lower = start.checked_sub(1).map_or(f64::NEG_INFINITY, |cut| cuts[cut as usize]);
            (lower, cuts.get(end as usize - 1).copied().unwrap_or(f64::INFINITY))
        })
    }

    /// One of the column's values: a date, a time, a duration or a number.
    fn spell(&self, value: f64) -> String {
        let as_time = self.time().and_then(|time| time.spell(value, self.calendar()));
        as_time.unwrap_or_else(|| number(value))
    }

    /// Names the ordered bins `start..end`, or else the one unordered bin `start`.
    pub(crate) fn label(&self, start: u32, end: u32) -> String {
        if let Some((lower, upper)) = self.interval(start, end) {
            let bracket = if upper.is_finite() { ']' } else { ')' };
            return format!("({}, {}{bracket}", self.spell(lower), self.spell(upper));
        }
        if end <= self.n_ordered() {
            return match &self.levels_in(start..end)[..] {
                [first, _, .., last] => format!("\"{first}\" to \"{last}\""),
                few => Vec::from_iter(few.iter().map(|level| format!("\"{level}\""))).join(", "),
            };
        }
        let at = (start - self.n_ordered()) as usize;
        match self {
            _ if end == self.n_bins() => "missing".to_owned(),
            Self::Numeric { special, .. } => format!("special {}", self.spell(special[at])),
            Self::Coded { levels } if at < levels.len() => number(levels[at]),
            Self::Text { levels } if at < levels.len() => format!("\"{}\"", levels[at]),
            _ => "other levels".to_owned(),
        }
    }
}

/// The shortest spelling that reads back exactly.
fn number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
