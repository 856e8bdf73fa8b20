//! Extra columns, which rank a feature's classes so that a set of them lies below an edge.
//!
//! ONNX can test a set itself, but some releases of ONNX Runtime take exponential time to load that.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::forest::{Forest, Test};
use crate::export::search::Search;

/// A feature's columns are looked up in blocks of this many.
pub(crate) const BLOCK_WIDTH: usize = 8;

/// For each class, whether it is on the low side of a split, or `None` if it cannot get there.
pub(super) type Sides = [Option<bool>];

/// A block is the row of `ranks` at its start plus its feature's class.
#[derive(Default)]
pub(crate) struct Blocks {
    /// Finds the class of each feature that has blocks.
    pub classes: Forest,
    /// For each block, its feature's target in that forest, and its start.
    pub targets: Vec<usize>,
    pub starts: Vec<usize>,
    pub ranks: Vec<[u8; BLOCK_WIDTH]>,
}

/// The ranks that each class may still take. Each split that shares the column narrows them.
struct Ranking {
    column: usize,
    free: Vec<RangeInclusive<u8>>,
}

impl Ranking {
    /// The edge that gives these sides, or their opposites if not `low`, if there is room for one.
    fn admit(&mut self, sides: &[(usize, bool)], low: bool) -> Option<u8> {
        let (mut least, mut most) = (u8::MIN, u8::MAX);
        for &(class, side) in sides {
            match side == low {
                true => least = least.max(*self.free[class].start()),
                false => most = most.min(*self.free[class].end()),
            }
            if least >= most {
                return None;
            }
        }
        let edge = least.midpoint(most);
        for &(class, side) in sides {
            let (start, end) = self.free[class].clone().into_inner();
            self.free[class] =
                if side == low { start..=end.min(edge) } else { start.max(edge + 1)..=end };
        }
        Some(edge)
    }
}

pub(super) struct Rankings {
    by_feature: BTreeMap<usize, Vec<Ranking>>,
    next_block: usize,
}

impl Rankings {
    pub fn new(first_column: usize) -> Self {
        Self { by_feature: BTreeMap::new(), next_block: first_column }
    }

    /// A test that parts these sides, and which is its low one: `preferred`, where that takes no
    /// more columns.
    pub fn test(&mut self, feature: usize, sides: &Sides, preferred: bool) -> (Test, bool) {
        let known = Vec::from_iter((0..sides.len()).filter_map(|at| Some((at, sides[at]?))));
        let rankings = self.by_feature.entry(feature).or_default();
        for at in 0.. {
            if at == rankings.len() {
                let block = self.next_block..self.next_block + BLOCK_WIDTH;
                self.next_block = block.end;
                let free = vec![u8::MIN..=u8::MAX; sides.len()];
                rankings.extend(block.map(|column| Ranking { column, free: free.clone() }));
            }
            for low in [preferred, !preferred] {
                if let Some(edge) = rankings[at].admit(&known, low) {
                    let column = rankings[at].column;
                    return (Test { column, edge: edge.into(), nan_is_low: false }, low);
                }
            }
        }
        unreachable!("a new ranking admits any split")
    }

    /// `classes` gives a feature's column, and the search for its class.
    pub fn blocks<'a>(self, classes: impl Fn(usize) -> (usize, &'a Search)) -> Blocks {
        let (mut blocks, mut all) = (Blocks::default(), Vec::new());
        for (target, (&feature, rankings)) in self.by_feature.iter().enumerate() {
            let (column, search) = classes(feature);
            blocks.classes.next_target().search(column, search, |class| class as f64);
            all.extend(rankings.chunks(BLOCK_WIDTH).map(|block| (target, block)));
        }
        all.sort_by_key(|(_, block)| block[0].column);
        for (target, block) in all {
            blocks.targets.push(target);
            blocks.starts.push(blocks.ranks.len());
            let row = |class: usize| std::array::from_fn(|at| *block[at].free[class].start());
            blocks.ranks.extend((0..block[0].free.len()).map(row));
        }
        blocks
    }
}
