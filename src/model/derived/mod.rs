//! Derived columns: numbers that a model works out from the user's columns, its *inputs*. They
//! follow the inputs in its list of features, and rules cut them like any other numbers.

mod calendar;
mod values;

use serde::{Deserialize, Serialize};

use super::Parts;
use crate::binning::{Binning, Feature};
use crate::data::Time;
pub(crate) use calendar::Step;
pub(crate) use values::{DerivedRows, Deriver, LARGEST, LATEST, SMALLEST, bins_of, keys, operands};

/// The most inputs of a look-up.
pub(crate) const MAX_CROSSED: usize = 4;
/// Every engine's doubles hold the keys below this.
pub(crate) const MAX_KEY: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Difference,
    /// Over 0, it is infinite.
    Quotient,
    /// Over 0, it is missing. Only the models of format 3 have it.
    Ratio,
    Product,
    Hour,
    Weekday,
    Day,
    Month,
    Rate,
    Count,
    Cross,
    /// A number over the usual value of its category.
    Relative,
}

/// How the values of a [`Kind`] are worked out.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recipe {
    /// From two numbers, by `-`, `/` or `*`. Only 0 / 0 is missing, unless the kind says otherwise.
    Formula(char),
    /// From a date's seconds on the clock of its zone, by these steps.
    Calendar(&'static [Step]),
    /// From the bins of the inputs, by [`Derived::cells`].
    Lookup,
    /// The first input, a number, over what the second one's bin looks up.
    Relative,
}

impl Recipe {
    /// Whether it has [`Derived::cells`].
    pub fn has_table(self) -> bool {
        matches!(self, Self::Lookup | Self::Relative)
    }
}

impl Kind {
    pub const PARTS: [Self; 4] = [Self::Hour, Self::Weekday, Self::Day, Self::Month];

    pub fn recipe(self) -> Recipe {
        match self {
            Self::Difference => Recipe::Formula('-'),
            Self::Quotient | Self::Ratio => Recipe::Formula('/'),
            Self::Product => Recipe::Formula('*'),
            Self::Hour => Recipe::Calendar(calendar::HOUR),
            Self::Weekday => Recipe::Calendar(calendar::WEEKDAY),
            Self::Day => Recipe::Calendar(calendar::DAY),
            Self::Month => Recipe::Calendar(calendar::MONTH),
            Self::Rate | Self::Count | Self::Cross => Recipe::Lookup,
            Self::Relative => Recipe::Relative,
        }
    }

    /// Whether it means something for inputs with these bins.
    pub fn suits(self, inputs: &[&Binning]) -> bool {
        let are_numbers = inputs.iter().all(|it| matches!(it, Binning::Numeric { .. }));
        let is_amount = |time| matches!(time, None | Some(Time::Duration));
        match (self.recipe(), inputs) {
            (Recipe::Formula('-'), [a, b]) => are_numbers && a.time() == b.time(),
            (Recipe::Formula(_), [a, b]) => {
                are_numbers && is_amount(a.time()) && is_amount(b.time())
            }
            (Recipe::Calendar(_), [date]) => date.time().is_some_and(Time::is_date),
            (Recipe::Relative, [number, category]) => {
                matches!(number, Binning::Numeric { .. })
                    && is_amount(number.time())
                    && category.n_ordered() == 0
            }
            (Recipe::Lookup, [_, ..]) => {
                let n_keys: f64 = inputs.iter().map(|it| f64::from(it.n_bins())).product();
                inputs.len() <= MAX_CROSSED && n_keys <= MAX_KEY
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Derived {
    pub kind: Kind,
    pub inputs: Vec<usize>,
    /// For a look-up: each value, with the ascending [`keys`] that get it. Others are missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<(f64, Vec<u64>)>,
}

impl Derived {
    pub fn new(kind: Kind, inputs: impl Into<Vec<usize>>) -> Self {
        Self { kind, inputs: inputs.into(), cells: Vec::new() }
    }

    /// The inputs whose values it computes with, and those whose bins it looks up.
    pub fn operands_and_keys(&self) -> (&[usize], &[usize]) {
        self.inputs.split_at(match self.kind.recipe() {
            Recipe::Formula(_) | Recipe::Calendar(_) => self.inputs.len(),
            Recipe::Relative => 1,
            Recipe::Lookup => 0,
        })
    }

    fn name(&self, name_of: impl Fn(usize) -> String) -> String {
        let names = Vec::from_iter(self.inputs.iter().map(|&input| name_of(input)));
        match self.kind.recipe() {
            Recipe::Formula(operator) => names.join(&format!(" {operator} ")),
            Recipe::Relative => format!("{} / usual({})", names[0], names[1]),
            _ => format!("{}({})", format!("{:?}", self.kind).to_lowercase(), names.join(", ")),
        }
    }

    /// What is wrong with it, as the definition of a feature with the bins `own`.
    pub(super) fn check(&self, inputs: &[Feature], own: &Binning) -> Result<(), &'static str> {
        let binnings = self.inputs.iter().map(|&at| inputs.get(at).map(|it| &it.binning));
        let binnings: Vec<_> = binnings.collect::<Option<_>>().ok_or("an input does not exist")?;
        let mut keys = Vec::from_iter(self.cells.iter().flat_map(|cell| &cell.1));
        keys.sort_unstable();
        let is_plain = matches!(own, Binning::Numeric { special, .. } if special.is_empty());
        let is_lookup = self.kind.recipe().has_table();
        let is_divisor = |(value, _): &(f64, _)| (SMALLEST / 2.0..2.0 * LARGEST).contains(value);
        let is_cell = |(value, keys): &(f64, Vec<u64>)| value.is_finite() && !keys.is_empty();
        let faults = [
            (self.kind.suits(&binnings), "its inputs do not suit its kind"),
            (is_plain && own.aliases(false).is_empty(), "its bins are not plain intervals"),
            (
                is_lookup != self.cells.is_empty(),
                "it must have cells if it is a look-up table, and none otherwise",
            ),
            (self.cells.iter().all(is_cell), "a cell has no keys, or no finite value"),
            (
                self.kind != Kind::Relative || self.cells.iter().all(is_divisor),
                "a typical value to divide by is out of range",
            ),
            (keys.is_sorted_by(|a, b| a < b), "a key is listed twice"),
            (keys.last().is_none_or(|&&key| (key as f64) < MAX_KEY), "a key is out of range"),
        ];
        faults.into_iter().find(|fault| !fault.0).map_or(Ok(()), |fault| Err(fault.1))
    }
}

impl Parts {
    /// The columns of the user's table, which are the first features.
    pub fn n_inputs(&self) -> usize {
        self.features.len() - self.derived.len()
    }

    pub fn definition(&self, feature: usize) -> Option<&Derived> {
        self.derived.get(feature.checked_sub(self.n_inputs())?)
    }

    /// An input's name, or else `x` and its position, as in scikit-learn; or a derived column's.
    pub fn name(&self, feature: usize) -> String {
        match (self.definition(feature), &self.names) {
            (Some(derived), _) => derived.name(|input| self.name(input)),
            (None, Some(names)) => names[feature].clone(),
            (None, None) => format!("x{feature}"),
        }
    }

    /// What each input's bin is multiplied by, in the [`keys`] of a look-up.
    pub fn strides(&self, derived: &Derived) -> Vec<u64> {
        let base = |&input: &usize| u64::from(self.features[input].binning.n_bins());
        let (_, keys) = derived.operands_and_keys();
        (1..=keys.len()).map(|next| keys[next..].iter().map(base).product()).collect()
    }

    /// The inputs that scoring reads, ascending.
    pub fn used_inputs(&self) -> Vec<usize> {
        let mut used = self.used_features();
        used.retain(|&feature| feature < self.n_inputs());
        used.extend(self.derived.iter().flat_map(|derived| &derived.inputs));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// Forgets the derived columns that no rule reads.
    pub fn drop_unused_derived(&mut self) {
        let (first, used) = (self.n_inputs(), self.used_features());
        let kept = &used[used.partition_point(|&feature| feature < first)..];
        for rule in self.rules.iter_mut().filter(|it| it.condition.feature as usize >= first) {
            let place = kept.partition_point(|&it| it < rule.condition.feature as usize);
            rule.condition.feature = (first + place) as u32;
        }
        let features = self.features.split_off(first);
        self.features.extend(kept.iter().map(|at| features[at - first].clone()));
        self.derived = kept.iter().map(|at| self.derived[at - first].clone()).collect();
    }
}
