//! The order in which a feature's bins are searched, fixed before the search.

use rand::seq::SliceRandom;

use crate::binning::Feature;
use crate::kernels::kernel;
use crate::model::rules::Condition;
use crate::random::Random;

/// Gives each bin a key. A threshold then splits the bins by their keys.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub n_ordered: u32,
    /// The key of the first ordered bin; the others follow it.
    first: u32,
    /// Each bin's key. Empty if the bins are their own keys: every training value is ordered.
    keys: Vec<u32>,
}

impl Order {
    /// A numeric feature. Missing and special values follow the numbers, in a random order.
    pub fn numeric(feature: &Feature, random: &mut Random) -> Self {
        let (n_ordered, mut keys) = (feature.binning.n_ordered(), Vec::new());
        if feature.shares[n_ordered as usize..].iter().any(|&share| share > 0.0) {
            keys.extend(0..feature.shares.len() as u32);
            keys[n_ordered as usize..].shuffle(random);
        }
        Self { n_ordered, first: 0, keys }
    }

    /// The same with those values before the numbers, if it has both.
    pub fn unordered_first(&self) -> Option<Self> {
        let (n_ordered, first) = (self.n_ordered, self.n_unordered());
        let turned = |&key: &u32| if key < n_ordered { key + first } else { key - n_ordered };
        (n_ordered > 0 && first > 0).then(|| Self {
            n_ordered,
            first,
            keys: self.keys.iter().map(turned).collect(),
        })
    }

    /// A categorical feature whose bins have these keys.
    pub fn of_levels(keys: Vec<u32>) -> Self {
        Self { n_ordered: 0, first: 0, keys }
    }

    /// The same, by ascending `effects`. Their range is cut into up to 32 parts, within which they
    /// tie: that takes no sort.
    pub fn by_effect(effects: &[f32]) -> Self {
        Self::of_levels(ranks(effects))
    }

    pub fn n_unordered(&self) -> u32 {
        (self.keys.len() as u32).saturating_sub(self.n_ordered)
    }

    /// Each bin's key, or `None` if the bins are their own keys.
    pub fn keys(&self) -> Option<&[u32]> {
        (!self.keys.is_empty()).then_some(&self.keys)
    }

    /// The thresholds that part the unordered bins at each end from all the ordered ones.
    pub fn ends(&self) -> [Option<u32>; 2] {
        [self.first.checked_sub(1), (self.first + self.n_ordered).checked_sub(1)]
    }

    /// Whether the threshold has ordered bins on both sides.
    pub fn cuts_the_order(&self, threshold: u32) -> bool {
        (self.first + 1..self.first + self.n_ordered).contains(&(threshold + 1))
    }

    /// The bins on one side of a threshold.
    pub fn condition(&self, feature: usize, threshold: u32, high: bool) -> Condition {
        let cut = (threshold + 1).saturating_sub(self.first).min(self.n_ordered);
        let ordered = if high { (cut, self.n_ordered) } else { (0, cut) };
        let unordered =
            (self.n_ordered..).zip(self.keys.get(self.n_ordered as usize..).unwrap_or_default());
        let unordered =
            unordered.filter(|(_, key)| (**key > threshold) == high).map(|(bin, _)| (bin, bin + 1));
        Condition::new(feature, std::iter::once(ordered).chain(unordered))
    }
}

kernel! {
    fn ranks(effects: &[f32]) -> Vec<u32> {
        // From 8 to 16, a float's bits grow evenly with it.
        let mut keys = Vec::from_iter(effects.iter().map(|it| (it.clamp(-3.9, 3.9) + 12.0).to_bits()));
        let (least, most) = keys.iter().fold((u32::MAX, 0), |(a, b), &key| (a.min(key), b.max(key)));
        let per_part = ((most - least) / 32 + 1).next_power_of_two().ilog2();
        keys.iter_mut().for_each(|key| *key = (*key - least) >> per_part);
        keys
    }
}
