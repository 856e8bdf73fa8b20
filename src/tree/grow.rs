//! Grows a tree best first: each split goes to the leaf and the feature that gain most.

use std::ops::Range;

use rand::RngExt;
use smallvec::SmallVec;

use super::features::{Pooling, TreeFeature};
use super::histogram::{self, BINS, FEW_LEVELS, FIRST_UNORDERED, Histograms, Scan};
use super::node::Node;
use super::threshold::{ChosenSplit, NodeRows, ThresholdSearch};
use super::{Child, Split, SplitMethod, TreeConstraints, TreeParams, TreeSample};
use crate::defaults::is_on;
use crate::defaults::tree::{CHANCE_GAIN, FREE_LEVELS, LEVEL_RIDGE};
use crate::kernels::lanes::LANES;
use crate::kernels::partition::{SPARE, partition};
use crate::random::Random;
use crate::search::Candidate;
use crate::search::order::Order;
use crate::workers::Workers;

/// Work on fewer sampled values than this is not worth sharing among threads.
const VALUES_PER_TASK: usize = 30_000;
/// A bin with a smaller Hessian is empty, but for what subtraction has left in it.
const ROUNDING: f32 = 1e-4;

/// The features that were split on, from the root down to a node.
type Path = SmallVec<[usize; 8]>;

struct Leaf {
    number: usize,
    node: Node,
    path: Path,
    /// Its part of [`Grower::positions`].
    rows: Range<usize>,
    /// One for each eight features.
    histograms: Vec<Histograms>,
    best: Option<HistogramSplit>,
}

/// A leaf's best split, as far as its histograms can tell.
#[derive(Clone, Copy)]
struct HistogramSplit {
    gain: f32,
    /// A position in [`Grower::features`].
    feature: usize,
    /// The last bin on the low side.
    bin: usize,
    /// Whether missing and special values go to the low side.
    unordered_low: bool,
}

struct Grower<'a> {
    params: &'a TreeParams,
    constraints: &'a TreeConstraints<'a>,
    sample: &'a TreeSample,
    features: &'a [TreeFeature<'a>],
    /// For each eight features, each sampled row's histogram bins.
    bins: Vec<Vec<[u8; LANES]>>,
    /// Positions in the sample, leaf by leaf.
    positions: Vec<u32>,
    /// Space in which to partition those.
    scratch: Vec<u32>,
    /// What a split gains by chance, for each level that it has sorted.
    chance_gain: f32,
    tie_break: f32,
    workers: &'a Workers,
}

/// The splits of one tree, in the order in which they were made.
pub(crate) fn grow(
    params: &TreeParams,
    constraints: &TreeConstraints,
    sample: &TreeSample,
    features: &[TreeFeature],
    search: &mut ThresholdSearch,
    random: &mut Random,
    workers: &Workers,
) -> Vec<Split> {
    let mut grower = Grower::new(params, constraints, sample, features, random, workers);
    let mut leaves = vec![grower.root()];
    let mut splits = Vec::new();
    while splits.len() < params.max_splits
        && let Some(leaf) = take_best(&mut leaves)
    {
        let Some(chosen) = grower.choose_split(&leaf, search, random) else { continue };
        let children = [false, true].map(|is_high| child(&leaf.node, &chosen, is_high));
        if children.iter().any(|child| child.condition.bins.is_empty()) {
            continue;
        }
        let split = Split { node: leaf.number, children };
        if splits.len() + 1 < params.max_splits && leaf.path.len() + 1 < params.max_depth {
            leaves.extend(grower.divide(leaf, &chosen, &split, 2 * splits.len() + 1));
        }
        splits.push(split);
    }
    splits
}

/// Removes the leaf whose split gains most, if any gains.
fn take_best(leaves: &mut Vec<Leaf>) -> Option<Leaf> {
    let gains = leaves.iter().enumerate().filter_map(|(at, leaf)| Some((at, leaf.best?.gain)));
    let (best, _) = gains.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    Some(leaves.swap_remove(best))
}

fn child(parent: &Node, chosen: &ChosenSplit, is_high: bool) -> Child {
    let ChosenSplit { candidate, threshold, shifts } = chosen;
    let rising = candidate.rising.filter(|_| candidate.order.cuts_the_order(*threshold));
    Child {
        condition: candidate.order.condition(candidate.feature, *threshold, is_high),
        freedom: parent.freedom.of_child(rising, is_high),
        shift: shifts.map(|shifts| shifts[usize::from(is_high)]),
    }
}

impl<'a> Grower<'a> {
    fn new(
        params: &'a TreeParams,
        constraints: &'a TreeConstraints,
        sample: &'a TreeSample,
        features: &'a [TreeFeature],
        random: &mut Random,
        workers: &'a Workers,
    ) -> Self {
        let n_rows = sample.rows.len();
        let bins = sharing(workers, n_rows * features.len()).map(features.chunks(LANES), |eight| {
            let mut bins = vec![[0; LANES]; n_rows];
            for (lane, feature) in eight.iter().enumerate() {
                feature.read_bins(&sample.rows, lane, &mut bins);
            }
            bins
        });
        let has_levels =
            features.iter().any(|feature| feature.order.n_ordered == 0) && is_on("chance gain");
        Self {
            params,
            constraints,
            sample,
            features,
            bins,
            positions: (0..n_rows as u32).collect(),
            scratch: vec![0; 4 * (n_rows + SPARE)],
            chance_gain: if has_levels { CHANCE_GAIN * dispersion(sample) } else { 0.0 },
            // Splits that tie have no row between them. Taking each end in turn averages to the middle.
            tie_break: if random.random() { 1.0001 } else { 0.9999 },
            workers,
        }
    }

    fn root(&self) -> Leaf {
        let rows = 0..self.positions.len();
        let histograms = self.histograms(rows.clone());
        let node = Node::root(histogram::total(&histograms));
        self.with_best_split(Leaf {
            number: 0,
            node,
            path: Path::new(),
            rows,
            histograms,
            best: None,
        })
    }

    /// The two leaves that a split makes. The first has the number `first`.
    fn divide(
        &mut self,
        leaf: Leaf,
        chosen: &ChosenSplit,
        split: &Split,
        first: usize,
    ) -> [Leaf; 2] {
        let middle = self.partition(leaf.rows.clone(), chosen);
        let rows = [leaf.rows.start..middle, middle..leaf.rows.end];

        // Only the smaller side's histograms are built. The other's are what remains of the parent's.
        let smaller = usize::from(rows[1].len() < rows[0].len());
        let built = self.histograms(rows[smaller].clone());
        let mut remainder = leaf.histograms;
        histogram::subtract(&mut remainder, &built);

        let mut path = leaf.path;
        path.push(chosen.candidate.feature);
        [(smaller, built), (1 - smaller, remainder)].map(|(side, histograms)| {
            let sum = histogram::total(&histograms);
            self.with_best_split(Leaf {
                number: first + side,
                node: leaf.node.child(sum, split.children[side].freedom, self.params.ridge),
                path: path.clone(),
                rows: rows[side].clone(),
                histograms,
                best: None,
            })
        })
    }

    fn histograms(&self, rows: Range<usize>) -> Vec<Histograms> {
        let positions = &self.positions[rows];
        sharing(self.workers, positions.len() * self.features.len())
            .map(&self.bins, |bins| histogram::build(bins, &self.sample.gradients, positions))
    }

    fn rising(&self, feature: &TreeFeature) -> Option<bool> {
        self.constraints.rising.get(&feature.index).copied()
    }

    /// Scans the leaf's histograms, eight features at a time.
    fn with_best_split(&self, mut leaf: Leaf) -> Leaf {
        for (block, eight) in self.features.chunks(LANES).enumerate() {
            let unsorted = &leaf.histograms[block];
            let sorted = with_levels_sorted(eight, unsorted, &leaf.node);
            let scan = Scan {
                node: leaf.node,
                rising: std::array::from_fn(|lane| self.rising(eight.get(lane)?)),
                n_bins: eight.iter().map(TreeFeature::n_bins).fold(0, usize::max),
                has_unordered: eight.iter().any(TreeFeature::has_unordered),
                ridge: self.params.ridge,
                tie_break: self.tie_break,
            };
            let sides: &[bool] = if scan.has_unordered { &[false, true] } else { &[false] };
            for &unordered_low in sides {
                let histograms = sorted.as_ref().unwrap_or(unsorted);
                let found = histogram::best_splits(&scan, histograms, unordered_low);
                for (lane, feature) in eight.iter().enumerate() {
                    if unordered_low && !feature.has_unordered() {
                        continue;
                    }
                    let gain = found.gain.0[lane] - self.gain_by_chance(feature, unsorted, lane);
                    if gain > leaf.best.map_or(0.0, |best| best.gain)
                        && self.constraints.may_split(&leaf.path, feature.index)
                    {
                        let (feature, bin) = (block * LANES + lane, found.bin.0[lane] as usize);
                        leaf.best = Some(HistogramSplit { gain, feature, bin, unordered_low });
                    }
                }
            }
        }
        leaf
    }

    /// Levels that were sorted by their own gradients show a gain even if they are noise, and the more
    /// so the more of them there are. That part is taken off, so that they compete fairly with numbers.
    fn gain_by_chance(&self, feature: &TreeFeature, histograms: &Histograms, lane: usize) -> f32 {
        if feature.order.n_ordered > 0 || self.params.method != SplitMethod::Gradient {
            return 0.0;
        }
        let bins = histograms[..feature.n_bins()].iter();
        let levels = bins.filter(|lanes| lanes[lane].hessian > ROUNDING).count();
        self.chance_gain * levels.saturating_sub(FREE_LEVELS) as f32
    }

    fn choose_split(
        &self,
        leaf: &Leaf,
        search: &mut ThresholdSearch,
        random: &mut Random,
    ) -> Option<ChosenSplit<'a>> {
        let rows = NodeRows { sample: self.sample, positions: &self.positions[leaf.rows.clone()] };
        let SplitMethod::Exact(kind) = self.params.method else {
            return self.refine(leaf, rows, search, random);
        };
        let mut candidates = Vec::new();
        for feature in self.features {
            if self.constraints.may_split(&leaf.path, feature.index) {
                for order in [Some(feature.order.clone()), feature.order.unordered_first()] {
                    candidates
                        .extend(order.map(|order| self.candidate(feature, order, random.random())));
                }
            }
        }
        let moves = search.moves(leaf.node.freedom, leaf.path.is_empty(), random);
        let workers = sharing(self.workers, leaf.rows.len() * self.features.len());
        search.best_stump(rows, &candidates, &moves, kind, random, workers)
    }

    fn candidate(&self, feature: &TreeFeature<'a>, order: Order, phase: f32) -> Candidate<'a> {
        let rising = self.rising(feature);
        Candidate { feature: feature.index, codes: feature.codes, order, rising, phase }
    }

    /// The histograms' best split, with its threshold placed by the interval search.
    fn refine(
        &self,
        leaf: &Leaf,
        rows: NodeRows,
        search: &mut ThresholdSearch,
        random: &mut Random,
    ) -> Option<ChosenSplit<'a>> {
        let HistogramSplit { feature: position, bin, unordered_low, .. } = leaf.best?;
        let feature = &self.features[position];
        let (histograms, lane) = (&leaf.histograms[position / LANES], position % LANES);
        let order = if feature.pooling == Pooling::FewLevels {
            let mut keys = vec![0; feature.n_bins()];
            for (key, level) in (0..).zip(sorted_levels(feature, histograms, lane, &leaf.node)) {
                keys[level] = key;
            }
            Order::of_levels(keys)
        } else if unordered_low {
            feature.order.unordered_first()?
        } else {
            feature.order.clone()
        };

        // The thresholds from `first` to `last` have ordered keys on both sides.
        let first = if unordered_low { order.n_unordered() } else { 0 };
        let last = (first + order.n_ordered).saturating_sub(2);
        let mut threshold = first + feature.last_key_of(bin);
        let candidate = self.candidate(feature, order, 0.0);
        if let Pooling::Numbers { log_width: log_width @ 1.., .. } = feature.pooling
            && threshold <= last
            && is_on("interval search")
        {
            let low_bins = (0..=bin).chain((FIRST_UNORDERED..BINS).filter(|_| unordered_low));
            let low = low_bins.map(|bin| histograms[bin][lane]).sum();
            let values = [low, leaf.node.sum - low]
                .map(|side| leaf.node.value + leaf.node.newton_step(side, self.params.ridge));
            let half = 1 << (log_width - 1);
            let nearby =
                (threshold + 1).saturating_sub(half).max(first)..=last.min(threshold + half);
            threshold = search.best_threshold(rows, &candidate, threshold, nearby, values, random);
        }
        Some(ChosenSplit { candidate, threshold, shifts: None })
    }

    /// Puts the rows of the low side first, and returns where they end.
    fn partition(&mut self, range: Range<usize>, chosen: &ChosenSplit) -> usize {
        let count = range.len();
        let positions = &mut self.positions[range.clone()];
        let mut parts = self.scratch.chunks_mut(count + SPARE);
        let [rows, keys, low, high] = std::array::from_fn(|_| parts.next().expect("there is room"));
        for (row, &position) in rows.iter_mut().zip(&*positions) {
            *row = self.sample.rows[position as usize];
        }
        chosen.candidate.read_keys(&rows[..count], &mut keys[..count]);
        let n_low = partition(positions, &keys[..count], chosen.threshold, [&mut *low, &mut *high]);
        positions[..n_low].copy_from_slice(&low[..n_low]);
        positions[n_low..].copy_from_slice(&high[..count - n_low]);
        range.start + n_low
    }
}

/// The threads, if work on this many values is worth sharing.
fn sharing(workers: &Workers, values: usize) -> &Workers {
    if values > VALUES_PER_TASK { workers } else { &Workers::SERIAL }
}

/// The variance of a sum of the sample's gradients, for each unit of its Hessian.
fn dispersion(sample: &TreeSample) -> f32 {
    let squares: f32 = sample.gradients.iter().map(|row| row.gradient * row.gradient).sum();
    squares / sample.gradients.iter().map(|row| row.hessian).sum::<f32>().max(f32::MIN_POSITIVE)
}

/// A copy of the histograms with each category's levels in order, if any lane is such a category.
fn with_levels_sorted(
    eight: &[TreeFeature],
    histograms: &Histograms,
    node: &Node,
) -> Option<Histograms> {
    let mut sorted = None;
    for (lane, feature) in eight.iter().enumerate() {
        if feature.pooling == Pooling::FewLevels {
            let sorted = sorted.get_or_insert(*histograms);
            for (to, from) in sorted_levels(feature, histograms, lane, node).enumerate() {
                sorted[to][lane] = histograms[from][lane];
            }
        }
    }
    sorted
}

/// A category's levels, from the one that most wants to fall.
fn sorted_levels(
    feature: &TreeFeature,
    histograms: &Histograms,
    lane: usize,
    node: &Node,
) -> impl Iterator<Item = usize> + use<> {
    let sort_key = |level: usize| {
        // From 8 to 16 a float's bits grow evenly with it, and its last six are free for the level.
        let effect = node.newton_step(histograms[level][lane], LEVEL_RIDGE).clamp(-3.9, 3.9);
        (effect + 12.0).to_bits() & !63 | level as u32
    };
    let mut keys = SmallVec::<[u32; FEW_LEVELS]>::from_iter((0..feature.n_bins()).map(sort_key));
    keys.sort_unstable();
    keys.into_iter().map(|key| key as usize % 64)
}
