//! The order in which a feature's bins are searched, fixed before the search.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::binning::Feature;
use crate::model::rules::Condition;
use crate::sample::Random;

/// Gives each bin a key. A threshold then splits the bins by their keys.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    n_ordered: u32,
    /// The key of the first ordered bin; the others follow it.
    first: u32,
    /// The keys of the unordered bins, or none if the training rows have no such values.
    unordered: Vec<u32>,
}

impl Order {
    /// A numeric feature. Missing and special values go to the two ends at random, and then each
    /// to the other end.
    pub fn numeric(feature: &Feature, random: &mut Random) -> (Self, Option<Self>) {
        let n_ordered = feature.binning.n_ordered();
        let shares = &feature.shares[n_ordered as usize..];
        if shares.iter().all(|&share| share == 0.0) {
            return (Self { n_ordered, first: 0, unordered: Vec::new() }, None);
        }
        let count = shares.len() as u32;
        let mut places: Vec<u32> = (0..count).collect();
        places.shuffle(random);
        let first = random.random_range(0..=count);
        let key = |place| if place < first { place } else { place + n_ordered };
        let unordered: Vec<u32> = places.into_iter().map(key).collect();
        let mirrored = unordered.iter().map(|key| n_ordered + count - 1 - key).collect();
        (
            Self { n_ordered, first, unordered },
            Some(Self { n_ordered, first: count - first, unordered: mirrored }),
        )
    }

    /// A categorical feature, by ascending `effects` of its bins.
    pub fn by_effect(effects: &[f32]) -> Self {
        let mut bins: Vec<usize> = (0..effects.len()).collect();
        bins.sort_by(|&a, &b| effects[a].total_cmp(&effects[b]));
        let mut unordered = vec![0; bins.len()];
        (0..).zip(bins).for_each(|(key, bin)| unordered[bin] = key);
        Self { n_ordered: 0, first: 0, unordered }
    }

    pub fn is_plain(&self) -> bool {
        self.unordered.is_empty()
    }

    #[inline(always)]
    pub fn key(&self, bin: u32) -> u32 {
        if bin < self.n_ordered {
            bin + self.first
        } else {
            self.unordered[(bin - self.n_ordered) as usize]
        }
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
        let unordered = (self.n_ordered..).zip(&self.unordered);
        let unordered =
            unordered.filter(|(_, key)| (**key > threshold) == high).map(|(bin, _)| (bin, bin + 1));
        Condition::new(feature, std::iter::once(ordered).chain(unordered))
    }
}
