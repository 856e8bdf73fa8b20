//! Adds up rules over blocks of binned rows.

use std::collections::BTreeMap;

use super::rules::{Condition, Rule};
use crate::binning::Feature;
use crate::binning::encoder::BLOCK;
use crate::kernels::nodes::{ByteNode, add_nodes};

/// With this many one-condition rules on a feature, one table look-up is quicker.
const RULES_PER_TABLE: usize = 16;
/// A feature with more bins than this gets no table for each eight of its conditions.
const TABLED_BINS: usize = 1 << 13;
/// The block for a handful of rows.
const SMALL_BLOCK: usize = 16;

/// Up to eight conditions that are not one range of a byte. Each answers in its own bit.
#[derive(Clone, Debug)]
struct Answers {
    column: u32,
    count: usize,
    /// For each bin. If that would be too long, it is empty and the conditions are searched.
    table: Vec<u8>,
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default)]
struct Input {
    feature: usize,
    /// What each bin adds, or nothing.
    table: Vec<i32>,
    /// The column that holds its bins, if a node reads them.
    bins: Option<u32>,
    answers: Vec<Answers>,
}

/// Rules laid out for speed. Sums are integers, so no order of evaluation can change them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scorer {
    inputs: Vec<Input>,
    nodes: Vec<ByteNode>,
    n_columns: u32,
}

impl Scorer {
    pub fn new(tree: &[Rule], features: &[Feature]) -> Self {
        // For each feature: its input, its one-condition rules, and whether it has any others.
        let mut used = BTreeMap::<u32, (usize, usize, bool)>::new();
        let is_alone =
            |at: usize| tree[at].depth == 0 && tree.get(at + 1).is_none_or(|next| next.depth == 0);
        for (at, rule) in tree.iter().enumerate() {
            let (_, at_root, interacts) = used.entry(rule.condition.feature).or_default();
            *at_root += usize::from(rule.depth == 0);
            *interacts |= !is_alone(at);
        }
        let mut scorer = Self::default();
        for (&feature, (input, at_root, interacts)) in &mut used {
            let n_bins = features[feature as usize].shares.len();
            *input = scorer.inputs.len();
            let table =
                vec![0; if *at_root >= RULES_PER_TABLE || !*interacts { n_bins + 1 } else { 0 }];
            scorer.inputs.push(Input { feature: feature as usize, table, ..Input::default() });
        }
        let mut open: Vec<usize> = Vec::new();
        for (at, Rule { depth, condition, value }) in tree.iter().enumerate() {
            let (input, mut value) = (&mut scorer.inputs[used[&condition.feature].0], *value);
            if *depth == 0 && !input.table.is_empty() {
                let table = &mut input.table;
                for &(start, end) in &condition.bins {
                    table[start as usize] = table[start as usize].wrapping_add(value);
                    table[end as usize] = table[end as usize].wrapping_sub(value);
                }
                value = 0;
                if is_alone(at) {
                    continue;
                }
            }
            for closed in open.drain(usize::from(*depth)..) {
                scorer.nodes[closed].after = scorer.nodes.len() as u32;
            }
            open.push(scorer.nodes.len());
            let n_bins = features[input.feature].shares.len();
            let (column, [bits, first, width]) =
                input.test(condition, n_bins, &mut scorer.n_columns);
            scorer.nodes.push(ByteNode {
                depth: *depth,
                bits,
                first,
                width,
                column,
                value,
                after: u32::MAX,
            });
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
        self.add_sparsely(scores, read, |_, _, _| false);
    }

    /// The same. A feature that adds just one number for each bin is first offered to
    /// `add_table(feature, numbers, scores)`, which says whether it had a quicker way.
    pub fn add_sparsely(
        &self,
        scores: &mut [i32],
        read: impl Fn(usize, usize, &mut [u32]),
        add_table: impl Fn(usize, &[i32], &mut [i32]) -> bool,
    ) {
        let is_left = |input: &&Input| {
            input.bins.is_some()
                || !input.answers.is_empty()
                || !add_table(input.feature, &input.table, scores)
        };
        let inputs = Vec::from_iter(self.inputs.iter().filter(is_left));
        if scores.len() <= SMALL_BLOCK {
            self.add_blocks::<SMALL_BLOCK>(&inputs, scores, &read);
        } else {
            self.add_blocks::<BLOCK>(&inputs, scores, &read);
        }
    }

    fn add_blocks<const ROWS: usize>(
        &self,
        inputs: &[&Input],
        scores: &mut [i32],
        read: &dyn Fn(usize, usize, &mut [u32]),
    ) {
        let mut columns = vec![[0; ROWS]; self.n_columns as usize];
        for (block, scores) in scores.chunks_mut(ROWS).enumerate() {
            let bins = &mut [0; ROWS][..scores.len()];
            for input in inputs {
                read(input.feature, block * ROWS, bins);
                if let Some(column) = input.bins {
                    fill(&mut columns[column as usize], bins, |bin| bin as u8);
                }
                for Answers { column, table, conditions, .. } in &input.answers {
                    let column = &mut columns[*column as usize];
                    let answer = |bin| {
                        (0..).zip(conditions).map(|(bit, it)| u8::from(it.holds(bin)) << bit).sum()
                    };
                    match &table[..] {
                        [] => fill(column, bins, answer),
                        table => fill(column, bins, |bin| table[bin as usize]),
                    }
                }
                if let table @ [_, ..] = &input.table[..] {
                    scores
                        .iter_mut()
                        .zip(&*bins)
                        .for_each(|(score, &bin)| *score += table[bin as usize]);
                }
            }
            add_nodes(&self.nodes, &columns, scores);
        }
    }
}

#[inline(always)]
fn fill(column: &mut [u8], bins: &[u32], byte: impl Fn(u32) -> u8) {
    column.iter_mut().zip(bins).for_each(|(to, &bin)| *to = byte(bin));
}

impl Input {
    /// The column, and the bits, first and width of the [`ByteNode`] that tests this condition.
    fn test(
        &mut self,
        condition: &Condition,
        n_bins: usize,
        n_columns: &mut u32,
    ) -> (u32, [u8; 3]) {
        let mut new_column = || std::mem::replace(n_columns, *n_columns + 1);
        let range = match condition.bins[..] {
            _ if n_bins > 256 => None,
            [(start, end)] => Some((start, end)),
            // Bytes wrap around, so the two ends are one range.
            [(0, end), (start, last)] if last as usize == n_bins => Some((start, end + 256)),
            _ => None,
        };
        if let Some((start, end)) = range {
            return (
                *self.bins.get_or_insert_with(new_column),
                [u8::MAX, start as u8, (end - 1 - start) as u8],
            );
        }
        if self.answers.last().is_none_or(|last| last.count == 8) {
            let table = vec![0; if n_bins <= TABLED_BINS { n_bins } else { 0 }];
            self.answers.push(Answers {
                column: new_column(),
                count: 0,
                table,
                conditions: Vec::new(),
            });
        }
        let answers = self.answers.last_mut().expect("there is one");
        let bit = 1 << answers.count;
        answers.count += 1;
        if answers.table.is_empty() {
            answers.conditions.push(condition.clone());
        } else {
            condition.each_bin().for_each(|bin| answers.table[bin] |= bit);
        }
        (answers.column, [bit, bit, 0])
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::binning::Binning;
    use crate::kernels::with_each_build;
    use crate::model::rules::for_each_path;
    use crate::random::Random;

    #[test]
    fn every_layout_and_kernel_gives_the_sum_of_the_rules() {
        let mut random = Random::seed_from_u64(0);
        let sizes = [3, 20, 256, 257, TABLED_BINS as u32 + 1];
        let features = sizes.map(|size| Feature {
            binning: Binning::Coded { levels: Vec::new() },
            inexact: false,
            shares: vec![0.0; size as usize],
        });
        for (n_rules, n_rows) in [(4, 300), (400, 1), (400, 17), (400, 600)] {
            let mut depth = 0;
            let rule = |at| {
                let feature = random.random_range(0..sizes.len());
                let size = sizes[feature];
                let mut edges =
                    Vec::from_iter((0..2 * random.random_range(0..4)).map(|_| {
                        random.random_range(0..2 * size).saturating_sub(size / 2).min(size)
                    }));
                edges.sort_unstable();
                let condition = Condition::new(feature, edges.chunks(2).map(|it| (it[0], it[1])));
                depth = if at == 0 { 0 } else { random.random_range(0..=depth + 1) };
                Rule { depth, condition, value: random.random_range(-9..9) }
            };
            let tree = Vec::from_iter((0..n_rules).map(rule));
            let columns =
                sizes.map(|size| Vec::from_iter((0..n_rows).map(|_| random.random_range(0..size))));
            let mut expected = vec![0; n_rows];
            for_each_path(&tree, |path, value| {
                for (row, sum) in expected.iter_mut().enumerate() {
                    let holds = path.iter().all(|it| it.holds(columns[it.feature as usize][row]));
                    *sum += value * i32::from(holds);
                }
            });
            with_each_build(|| {
                let mut sums = vec![0; n_rows];
                Scorer::new(&tree, &features).add_to(&mut sums, |feature, start, bins| {
                    bins.copy_from_slice(&columns[feature][start..][..bins.len()]);
                });
                assert_eq!(sums, expected);
            });
        }
    }
}
