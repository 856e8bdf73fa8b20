//! Adds up rules over blocks of binned rows.

use std::collections::BTreeMap;

use super::rules::{MAX_DEPTH, Rule};
use crate::binning::Feature;
use crate::binning::encoder::BLOCK;
use crate::kernels::kernel;

/// With this many one-condition rules on a feature, one table look-up is quicker.
const RULES_PER_TABLE: usize = 6;
/// With more ranges than this in a condition, searching them is quicker than testing each.
const RANGES_TESTED: usize = 24;
/// The block for a handful of rows.
const SMALL_BLOCK: usize = 16;

#[derive(Clone, Debug)]
struct Node {
    depth: u8,
    column: u32,
    value: i32,
    ranges: std::ops::Range<u32>,
    /// The next node that is not below this one.
    after: u32,
}

#[derive(Clone, Debug, Default)]
struct Input {
    feature: usize,
    /// What each bin adds, or nothing.
    table: Vec<i32>,
}

/// Rules laid out for speed. Sums are integers, so no order of evaluation can change them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scorer {
    inputs: Vec<Input>,
    nodes: Vec<Node>,
    ranges: Vec<(u32, u32)>,
    wide: bool,
}

impl Scorer {
    pub fn new(tree: &[Rule], features: &[Feature]) -> Self {
        let mut used = BTreeMap::<u32, (u32, usize)>::new();
        for rule in tree {
            used.entry(rule.condition.feature).or_default().1 += usize::from(rule.depth == 0);
        }
        let mut scorer = Self::default();
        for (&feature, (column, at_root)) in &mut used {
            let n_bins = features[feature as usize].shares.len();
            *column = scorer.inputs.len() as u32;
            let table = vec![0; if *at_root >= RULES_PER_TABLE { n_bins + 1 } else { 0 }];
            scorer.inputs.push(Input { feature: feature as usize, table });
            scorer.wide |= n_bins > 256;
        }
        let mut open: Vec<usize> = Vec::new();
        for (at, rule) in tree.iter().enumerate() {
            let column = used[&rule.condition.feature].0;
            let table = &mut scorer.inputs[column as usize].table;
            let mut value = rule.value;
            if rule.depth == 0 && !table.is_empty() {
                for &(start, end) in &rule.condition.bins {
                    table[start as usize] = table[start as usize].wrapping_add(value);
                    table[end as usize] = table[end as usize].wrapping_sub(value);
                }
                value = 0;
                if tree.get(at + 1).is_none_or(|next| next.depth == 0) {
                    continue;
                }
            }
            for closed in open.drain(usize::from(rule.depth)..) {
                scorer.nodes[closed].after = scorer.nodes.len() as u32;
            }
            open.push(scorer.nodes.len());
            let first = scorer.ranges.len() as u32;
            scorer.ranges.extend(rule.condition.bins.iter().map(|&(start, end)| (start, end - 1)));
            let ranges = first..scorer.ranges.len() as u32;
            scorer.nodes.push(Node { depth: rule.depth, column, value, ranges, after: u32::MAX });
        }
        // The tables hold differences so far.
        for input in &mut scorer.inputs {
            (1..input.table.len())
                .for_each(|at| input.table[at] = input.table[at].wrapping_add(input.table[at - 1]));
        }
        scorer
    }

    pub fn work_per_row(&self) -> usize {
        self.nodes.len() + 64 * self.inputs.len()
    }

    /// Adds the rules to `scores`. `read(feature, start, bins)` supplies the bins of some rows.
    pub fn add_to(&self, scores: &mut [i32], read: impl Fn(usize, usize, &mut [u32])) {
        match (self.wide, scores.len() <= SMALL_BLOCK) {
            (false, false) => self.add_blocks::<u8, BLOCK>(scores, &read),
            (false, true) => self.add_blocks::<u8, SMALL_BLOCK>(scores, &read),
            (true, _) => self.add_blocks::<u32, 64>(scores, &read),
        }
    }

    fn add_blocks<C: Code, const ROWS: usize>(
        &self,
        scores: &mut [i32],
        read: &dyn Fn(usize, usize, &mut [u32]),
    ) {
        let mut columns = vec![[C::of(0); ROWS]; self.inputs.len()];
        for (block, scores) in scores.chunks_mut(ROWS).enumerate() {
            let bins = &mut [0; ROWS][..scores.len()];
            for (input, column) in self.inputs.iter().zip(&mut columns) {
                read(input.feature, block * ROWS, bins);
                column.iter_mut().zip(&*bins).for_each(|(code, &bin)| *code = C::of(bin));
                if !input.table.is_empty() {
                    scores
                        .iter_mut()
                        .zip(&*bins)
                        .for_each(|(score, &bin)| *score += input.table[bin as usize]);
                }
            }
            add_nodes(self, &columns, scores);
        }
    }
}

trait Code: Copy + Ord {
    fn of(bin: u32) -> Self;
    fn within(self, first: Self, last: Self) -> bool;
}

macro_rules! code {
    ($($type:ty),*) => {$(
        impl Code for $type {
            #[inline(always)]
            fn of(bin: u32) -> Self {
                bin as $type
            }

            #[inline(always)]
            fn within(self, first: Self, last: Self) -> bool {
                self.wrapping_sub(first) <= last.wrapping_sub(first)
            }
        }
    )*};
}
code!(u8, u32);

kernel! {
    fn add_nodes[C: Code, const ROWS: usize](scorer: &Scorer, columns: &[[C; ROWS]], scores: &mut [i32]) {
        // For each depth, −1 on the rows that meet every condition so far.
        let mut masks = [[0i8; ROWS]; MAX_DEPTH + 1];
        masks[0][..scores.len()].fill(-1);
        let mut sums = [0i32; ROWS];
        let mut at = 0;
        while let Some(node) = scorer.nodes.get(at) {
            let codes = &columns[node.column as usize];
            let ranges = &scorer.ranges[node.ranges.start as usize..node.ranges.end as usize];
            let mut mask = [0i8; ROWS];
            if ranges.len() <= RANGES_TESTED {
                for &(first, last) in ranges {
                    for row in 0..ROWS {
                        mask[row] |= -i8::from(codes[row].within(C::of(first), C::of(last)));
                    }
                }
            } else {
                for row in 0..ROWS {
                    let next = ranges.partition_point(|range| C::of(range.1) < codes[row]);
                    mask[row] = -i8::from(ranges.get(next).is_some_and(|range| C::of(range.0) <= codes[row]));
                }
            }
            let depth = usize::from(node.depth);
            let mut any = 0;
            for row in 0..ROWS {
                mask[row] &= masks[depth][row];
                any |= mask[row];
            }
            if any == 0 {
                at = node.after as usize;
                continue;
            }
            masks[depth + 1] = mask;
            if node.value != 0 {
                for row in 0..ROWS {
                    sums[row] += i32::from(mask[row]) & node.value;
                }
            }
            at += 1;
        }
        scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum);
    }
}
