//! One decimal in two float widths. As a float32, 0.1 is 0.100000001490116…: its twin.

use super::Binning;

/// Below this, a float holds every whole number.
pub(crate) const WHOLE: f64 = (1u64 << 53) as f64;

/// Values, each with its bin.
pub(crate) type Aliases = Vec<(f64, u32)>;

/// The decimal that a float32 prints as, if `value` is one. Whole numbers are taken as they are,
/// since a large code may happen to fit a float32.
pub(crate) fn as_decimal(value: f64) -> f64 {
    let narrow = value as f32;
    if f64::from(narrow) != value || value.fract() == 0.0 || !value.is_finite() {
        return value;
    }
    format!("{narrow:e}").parse().expect("a float prints as a number")
}

/// The same decimal in the other width, if that is another number.
pub(crate) fn twin(value: f64) -> Option<f64> {
    let narrow = f64::from(value as f32);
    let other = if narrow == value { as_decimal(value) } else { narrow };
    (other != value && as_decimal(narrow) == as_decimal(value)).then_some(other)
}

/// Whether the float32 of a cut would fall above it, though it stands for the cut itself.
pub(super) fn has_twin_above(cut: f64) -> bool {
    f64::from(cut as f32) > cut && twin(cut).is_some()
}

impl Binning {
    /// The ascending values that belong to another value's bin: twins of the special values, levels
    /// and cuts. A `narrow` column cannot hold a longer special value, so its nearest one counts.
    pub(crate) fn aliases(&self, narrow: bool) -> Aliases {
        let (cuts, listed): (&[f64], &[f64]) = match self {
            Self::Numeric { cuts, special, .. } => (cuts, special),
            Self::Coded { levels } => (&[], levels),
            Self::Text { .. } | Self::Ordered { .. } => (&[], &[]),
        };
        let is_special = self.n_ordered() > 0;
        let alias = |value: f64| {
            if narrow && is_special { Some(f64::from(value as f32)) } else { twin(value) }
        };
        let of_listed =
            listed.iter().zip(self.n_ordered()..).filter_map(|(&it, bin)| Some((alias(it)?, bin)));
        let of_cuts = cuts.iter().zip(0..).filter(|cut| has_twin_above(*cut.0));
        let of_cuts = of_cuts.map(|(&cut, bin)| (f64::from(cut as f32), bin));
        let mut aliases = Vec::from_iter(of_listed.chain(of_cuts));
        aliases.retain(|alias| {
            alias.0.is_finite() && listed.binary_search_by(|it| it.total_cmp(&alias.0)).is_err()
        });
        aliases.sort_by(|a, b| a.0.total_cmp(&b.0));
        aliases.dedup_by_key(|alias| alias.0);
        aliases
    }
}
