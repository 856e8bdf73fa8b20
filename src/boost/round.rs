//! What one round draws at random: its moves, its sample and its features.

use rand::RngExt;
use smallvec::SmallVec;

use super::Inputs;
use super::histogram::Histogram;
use super::regions::Region;
use super::residuals::Residuals;
use super::scores::Scores;
use crate::binning::codes::Codes;
use crate::data::Weights;
use crate::defaults::round::SIZES;
use crate::random::{Random, thin};
use crate::search::Candidate;
use crate::search::lattice::{Lattice, Move};
use crate::search::order::Order;

pub(crate) struct Round<'a> {
    inputs: &'a Inputs<'a>,
    scores: &'a Scores,
    weights: &'a Weights,
    region: &'a Region,
    /// The search sees scores in levels of this many points.
    pub spacing: usize,
}

impl<'a> Round<'a> {
    pub fn new(
        inputs: &'a Inputs,
        scores: &'a Scores,
        weights: &'a Weights,
        region: &'a Region,
    ) -> Self {
        let spacing = scores.range().div_ceil(inputs.plan.levels).max(1);
        Self { inputs, scores, weights, region, spacing }
    }

    /// Tells a row's level.
    #[inline(always)]
    fn levels(&self) -> impl Fn(u32) -> u32 + Copy {
        let depth = self.scores.depths();
        let per_point = (1u64 << 40).div_ceil(self.spacing as u64);
        move |row| ((u64::from(depth(row)) * per_point) >> 40) as u32
    }

    /// The moves to search, from the largest, for a run whose unit is this many points.
    /// Sizes are rounded to whole levels at random, so they are right on average.
    pub fn moves(&self, unit: usize, random: &mut Random) -> SmallVec<[Move; 4 * SIZES]> {
        let (plan, at_root) = (&self.inputs.plan, self.region.place.depth == 0);
        let unit = unit as f64 / self.spacing as f64;
        let largest = ((plan.max_shift * unit + random.random::<f64>()) as i32).max(1);
        let rounding: f64 = random.random();
        let sizes = std::iter::successors(Some(largest), |size| (*size > 1).then_some(size / 2));
        let mut moves = SmallVec::new();
        for size in sizes.take(SIZES) {
            // Where the range is the unit, a step that widens it widens the margin too.
            let widening = if self.inputs.config.tuning.rescale && at_root {
                f64::from(size) / 2.0
            } else {
                0.0
            };
            let margin = (plan.margin * (unit + widening) + rounding) as usize;
            for (high, shift) in [(true, size), (true, -size), (false, size), (false, -size)] {
                // Over all rows a constant cancels, so moving one side covers both.
                if self.region.place.may_move[usize::from(shift > 0)] && (high || !at_root) {
                    moves.push(Move { high, shift, margin });
                }
            }
        }
        moves
    }

    /// Fills `lattice` with a sample of the region, whose histogram is `inside`. The rows outside
    /// all count.
    pub fn sample(
        &self,
        inside: &Histogram,
        moves: &[Move],
        effort: usize,
        random: &mut Random,
        lattice: &mut Lattice,
    ) {
        let (level, factor) = (self.levels(), self.scores.factor);
        let in_region = inside.total();
        for (class, rows) in self.region.rows().into_iter().enumerate() {
            let (places, sample) = (&mut lattice.places[class], &mut lattice.rows[class]);
            thin(rows.len(), effort * self.inputs.plan.sample_size(rows.len()), random, places);
            sample.clear();
            sample.extend(places.iter().map(|&place| rows[place as usize]));
            let cells = &mut lattice.cells[class];
            let factor = factor[class] * in_region[class] as f64 / self.weights.sum(sample);
            cells.clear();
            match self.weights.each() {
                None => cells.extend(sample.iter().map(move |&row| (level(row), factor as f32))),
                Some(each) => cells.extend(
                    sample
                        .iter()
                        .map(move |&row| (level(row), (each[row as usize] * factor) as f32)),
                ),
            }
        }
        let all = &self.scores.histogram.masses;
        let outside = all.chunks(self.spacing).zip(inside.masses.chunks(self.spacing));
        let outside = outside.map(|(all, inside)| {
            let mut sum = [0; 2];
            for (all, inside) in all.iter().zip(inside) {
                sum = [sum[0] + all[0] - inside[0], sum[1] + all[1] - inside[1]];
            }
            [(sum[0] as f64 * factor[0]) as f32, (sum[1] as f64 * factor[1]) as f32]
        });
        lattice.settle(outside, moves);
    }

    /// Each of `features`, in the orders that are worth searching for a move like `step`.
    pub fn candidates<'c>(
        &self,
        columns: &'c [Codes],
        features: &[usize],
        (lattice, step): (&Lattice, Move),
        random: &mut Random,
    ) -> Vec<Candidate<'c>> {
        let Inputs { config, binned, .. } = self.inputs;
        let level = self.levels();
        let slopes = std::cell::LazyCell::new(|| lattice.slopes(step));
        let pull = |class: usize, row: u32| {
            self.weights.of(row) as f32
                * self.scores.factor[class] as f32
                * slopes[level(row) as usize][class]
        };
        let mut residuals = None;
        let mut candidates = Vec::with_capacity(2 * features.len());
        for &feature in features {
            let (codes, described) = (&columns[feature], &binned.features[feature]);
            let (order, mirror) = if described.binning.n_ordered() > 0 {
                Order::numeric(described, random)
            } else {
                let residuals = residuals.get_or_insert_with(|| {
                    Residuals::new(self.region.rows(), &lattice.places, random, pull)
                });
                (Order::by_effect(&residuals.effects(codes, described.shares.len())), None)
            };
            let rising = config.rising.get(&feature).copied();
            for order in std::iter::once(order).chain(mirror) {
                candidates.push(Candidate {
                    feature,
                    codes,
                    order,
                    rising,
                    phase: random.random(),
                });
            }
        }
        candidates
    }
}
