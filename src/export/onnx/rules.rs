//! The rules as decision trees, whose leaves add up to the same whole number.
//!
//! A condition and its opposite make one node. The rules under each of them make some trees, and
//! the node joins those in pairs. So there are about as many trees as the fit grew.

use std::collections::BTreeMap;

use super::Places;
use super::forest::{Branch, Forest, Test};
use super::rankings::{Blocks, Rankings, Sides};
use crate::export::classes::Classes;
use crate::export::search::Search;
use crate::export::source::Source;
use crate::model::rules::Rule;

/// A rule, followed by all those that extend it.
type Family<'a> = &'a [Rule];

struct Feature {
    column: usize,
    negated: usize,
    classes: Classes,
    /// From a raw value to its class.
    search: Search,
    /// Each class's share of the training weight.
    shares: Vec<f64>,
    /// The classes that can reach the node that is being grown.
    possible: Vec<bool>,
}

struct Grower {
    features: BTreeMap<usize, Feature>,
    rankings: Rankings,
    forest: Forest,
}

/// The trees, and their rankings. They read the features at `places`, then those negated, and then
/// the rankings.
pub(super) fn trees(source: &Source, places: &Places) -> (Forest, Blocks) {
    let mut grower = Grower {
        features: BTreeMap::new(),
        rankings: Rankings::new(2 * places.len()),
        forest: Forest { n_targets: 1, ..Forest::default() },
    };
    for (at, classes) in Classes::of_columns(source) {
        let (raw, column, steps) = (&source.columns[&at], places[&at], &classes.steps);
        if steps.iter().any(|&step| step != Some(0)) {
            // Neighbours with one step get one number, and so one leaf.
            let runs = steps.chunk_by(|a, b| a == b);
            let run_of =
                Vec::from_iter(runs.clone().zip(0..).flat_map(|(run, at)| vec![at; run.len()]));
            let values = Vec::from_iter(runs.map(|run| run[0].map_or(f64::NAN, f64::from)));
            let search = Search::of_column(raw, |bin| run_of[classes.of_bin(bin)]);
            grower.forest.search(column, &search, |run| values[run]);
        }
        let shares = &source.parts.features[at].shares;
        let feature = Feature {
            column,
            negated: places.len() + column,
            search: Search::of_column(raw, |bin| classes.of_bin(bin)),
            shares: class_shares(&classes, shares),
            possible: vec![true; classes.bins.len()],
            classes,
        };
        grower.features.insert(at, feature);
    }
    let nested = families(&source.parts.rules).filter(|family| family.len() > 1);
    for tree in grower.grow(0, nested.collect()) {
        grower.forest.plant(tree);
    }
    let Grower { features, rankings, forest } = grower;
    (forest, rankings.blocks(|at| (features[&at].column, &features[&at].search)))
}

fn class_shares(classes: &Classes, by_bin: &[f64]) -> Vec<f64> {
    let ends = classes.bins.iter().skip(1).map(|&bin| bin as usize).chain([by_bin.len()]);
    classes
        .bins
        .iter()
        .zip(ends)
        .map(|(&bin, end)| by_bin[bin as usize..end].iter().sum())
        .collect()
}

fn families(siblings: &[Rule]) -> impl Iterator<Item = Family<'_>> {
    siblings.chunk_by(|_, next| next.depth > siblings[0].depth)
}

/// What a rule adds. The values of one-condition rules are in their features' steps.
fn value(rule: &Rule) -> i64 {
    if rule.depth == 0 { 0 } else { rule.value.into() }
}

impl Grower {
    /// At least one tree. Together they give `constant` and the rules of these families.
    fn grow(&mut self, mut constant: i64, mut open: Vec<Family>) -> Vec<Branch> {
        let mut splits = BTreeMap::<_, [Vec<Family>; 2]>::new();
        while let Some(family) = open.pop() {
            let (condition, at) = (&family[0].condition, family[0].condition.feature as usize);
            let Feature { classes, possible, .. } = &self.features[&at];
            let truths = classes.bins.iter().zip(possible);
            let truths = truths.map(|(&bin, can)| can.then(|| condition.holds(bin)));
            let first = truths.clone().flatten().next() == Some(true);
            // The same for a condition and its opposite.
            let sides = Vec::from_iter(truths.map(|truth| Some(truth? == first)));
            if sides.contains(&Some(false)) {
                splits.entry((at, sides)).or_default()[usize::from(first)].push(family);
            } else if first {
                constant += value(&family[0]);
                open.extend(families(&family[1..]));
            }
        }
        let mut trees = Vec::new();
        for ((at, sides), by_side) in splits {
            let (test, low) = self.test(at, &sides);
            let carried = std::mem::take(&mut constant);
            let [lows, highs] = [low, !low].map(|side| {
                let holding = &by_side[usize::from(side)];
                let sum: i64 = holding.iter().map(|family| value(&family[0])).sum();
                let below = holding.iter().flat_map(|family| families(&family[1..]));
                self.allow(at, sides.iter().map(|&it| it == Some(side)));
                self.grow(carried + sum, below.collect())
            });
            self.allow(at, sides.iter().map(Option::is_some));
            for pair in 0..lows.len().max(highs.len()) {
                let [low, high] = [&lows, &highs]
                    .map(|side| side.get(pair).copied().unwrap_or_else(|| self.forest.leaf(0.0)));
                trees.push(self.forest.node(test, low, high));
            }
        }
        if trees.is_empty() {
            trees.push(self.forest.leaf(constant as f64));
        }
        trees
    }

    /// A test that parts these sides, and which is its low one. That is the rarer where it can be,
    /// since ONNX Runtime keeps the high branch beside its node, and so in the cache.
    fn test(&mut self, at: usize, sides: &Sides) -> (Test, bool) {
        let feature = &self.features[&at];
        let share = |side| -> f64 {
            sides
                .iter()
                .zip(&feature.shares)
                .filter(|(it, _)| **it == Some(side))
                .map(|(_, share)| share)
                .sum()
        };
        let rarer = share(true) < share(false);
        match feature.threshold(sides) {
            Some((test, low)) => match test.mirrored(feature.negated) {
                Some(mirrored) if low != rarer => (mirrored, rarer),
                _ => (test, low),
            },
            None => self.rankings.test(at, sides, rarer),
        }
    }

    fn allow(&mut self, feature: usize, possible: impl Iterator<Item = bool>) {
        self.features.entry(feature).and_modify(|it| it.possible = possible.collect());
    }
}

impl Feature {
    /// A test of the raw value that parts these sides, if any does, and which is its low one.
    fn threshold(&self, sides: &Sides) -> Option<(Test, bool)> {
        let Search { edges, results } = &self.search;
        let nan = sides[results[edges.len()]];
        // The last result is also that of the highest numbers, unless the edges reach infinity.
        let top = (edges.last() != Some(&f64::INFINITY)).then_some(f64::INFINITY);
        let intervals = edges.iter().copied().chain(top).zip(results);
        let mut intervals =
            intervals.filter_map(|(end, &class)| Some((end, sides[class]?))).peekable();
        let (mut edge, low) = intervals.next()?;
        while let Some((end, _)) = intervals.next_if(|&(_, side)| side == low) {
            edge = end;
        }
        let test = Test { column: self.column, edge, nan_is_low: nan == Some(low) };
        intervals.all(|(_, side)| side != low).then_some((test, low))
    }
}
