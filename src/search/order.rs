//! The order in which a feature's bins are searched, fixed before the search.

use rand::RngExt;
use rand::seq::SliceRandom;
use smallvec::SmallVec;

use crate::binning::Feature;
use crate::kernels::kernel;
use crate::model::rules::Condition;
use crate::random::Random;

/// Gives each bin a key. A threshold then splits the bins by their keys.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    n_ordered: u32,
    /// The key of the first ordered bin; the others follow it.
    first: u32,
    /// Each bin's key. Empty if the bins are their own keys: every training value is ordered.
    keys: Vec<u32>,
}

impl Order {
    /// A numeric feature. Missing and special values go to the two ends at random, and then each
    /// to the other end.
    pub fn numeric(feature: &Feature, random: &mut Random) -> (Self, Option<Self>) {
        let n_ordered = feature.binning.n_ordered();
        let shares = &feature.shares[n_ordered as usize..];
        if shares.iter().all(|&share| share == 0.0) {
            return (Self { n_ordered, first: 0, keys: Vec::new() }, None);
        }
        let count = shares.len() as u32;
        let mut places = SmallVec::<[u32; 8]>::from_iter(0..count);
        places.shuffle(random);
        let order = |first: u32, place_of: &dyn Fn(u32) -> u32| {
            let mut keys = Vec::from_iter(first..first + n_ordered + count);
            for (key, place) in
                keys[n_ordered as usize..].iter_mut().zip(places.iter().map(|&it| place_of(it)))
            {
                *key = if place < first { place } else { place + n_ordered };
            }
            Self { n_ordered, first, keys }
        };
        let first = random.random_range(0..=count);
        (order(first, &|place| place), Some(order(count - first, &|place| count - 1 - place)))
    }

    /// A categorical feature, by ascending `effects` of its bins. Their range is cut into 32 to 64 parts,
    /// within which they tie: that takes no sort.
    pub fn by_effect(effects: &[f32]) -> Self {
        Self { n_ordered: 0, first: 0, keys: ranks(effects) }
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
        // From 4 to 8, a float's bits grow evenly with it.
        let mut keys = Vec::from_iter(effects.iter().map(|effect| (effect + 6.0).to_bits()));
        let (least, most) = keys.iter().fold((u32::MAX, 0), |(a, b), &key| (a.min(key), b.max(key)));
        let per_part = ((most - least) / u64::BITS + 1).next_power_of_two().ilog2();
        let mut taken = 0u64;
        for key in &mut keys {
            *key = (*key - least) >> per_part;
            taken |= 1 << *key;
        }
        keys.iter_mut().for_each(|key| *key = (taken & !(u64::MAX << *key)).count_ones());
        keys
    }
}
