//! The combinations of levels that a few columns have in the training rows.

use foldhash::HashMap;

use super::batches::Batches;
use crate::binning::codes::{Binned, Codes};
use crate::defaults::bins::{MAX_LEVELS, MIN_LEVEL_ROWS};
use crate::model::derived::keys;

/// Keys, numbered from 0.
#[derive(Clone)]
pub(crate) struct Numbering {
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Numbering {
    /// From keys below `limit`.
    pub fn of_keys(keys: impl ExactSizeIterator<Item = u64>, limit: u64) -> Self {
        if limit <= keys.len() as u64 / 4 {
            return Self { of_row: keys.map(|key| key as u32).collect(), count: limit as usize };
        }
        let capacity = keys.len().min(limit as usize);
        let mut known = HashMap::with_capacity_and_hasher(capacity, Default::default());
        let number = |key| {
            let next = known.len() as u32;
            *known.entry(key).or_insert(next)
        };
        Self { of_row: keys.map(number).collect(), count: known.len() }
    }
}

/// Only those that enough groups have are listed, so that the model file tells nothing of a few rows.
/// Nor is one with a level that is itself too rare to list.
pub(crate) struct Combinations {
    /// Ascending.
    pub keys: Vec<u64>,
    /// Each row's position among those, or their number if its combination is not listed.
    pub codes: Codes,
}

impl Combinations {
    pub fn new(binned: &Binned, inputs: &[usize], batches: &Batches) -> Self {
        let n_rows = batches.problem.data.table.n_rows();
        let bins = Vec::from_iter(inputs.iter().map(|&at| binned.columns[at].to_vec(n_rows)));
        let features = inputs.iter().map(|&at| &binned.features[at]);
        let key_of_row = keys(features.clone().zip(bins.iter().map(Vec::as_slice)));
        let limit = key_of_row.iter().max().map_or(0, |last| last + 1);
        let numbered = Numbering::of_keys(key_of_row.iter().copied(), limit);

        let mut groups = vec![0; numbered.count];
        let mut latest_group = vec![u32::MAX; numbered.count];
        let mut example = vec![0; numbered.count];
        for it in batches.observations() {
            let at = numbered.of_row[it.row as usize] as usize;
            groups[at] +=
                usize::from(std::mem::replace(&mut latest_group[at], it.group) != it.group);
            example[at] = it.row as usize;
        }
        let has_rare_level = |at: usize| {
            let mut levels = features.clone().zip(&bins);
            levels.any(|(feature, bins)| feature.binning.other_levels() == Some(bins[example[at]]))
        };
        let is_common = |&at: &usize| groups[at] >= MIN_LEVEL_ROWS && !has_rare_level(at);
        let mut listed = Vec::from_iter((0..numbered.count).filter(is_common));
        let key = |at: usize| key_of_row[example[at]];
        if listed.len() > MAX_LEVELS {
            listed.sort_unstable_by_key(|&at| (std::cmp::Reverse(groups[at]), key(at)));
            listed.truncate(MAX_LEVELS);
        }
        listed.sort_unstable_by_key(|&at| key(at));

        let mut position = vec![listed.len() as u32; numbered.count];
        (0..).zip(&listed).for_each(|(place, &at)| position[at] = place);
        let codes = numbered.of_row.iter().map(|&at| position[at as usize]);
        Self { codes: Codes::Wide(codes.collect()), keys: listed.into_iter().map(key).collect() }
    }
}
