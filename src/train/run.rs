//! The rounds of one run: the crate's one training loop.

use std::borrow::Cow;

use rand::RngExt;

use super::Fit;
use super::ledger::Ledger;
use super::regions::{Region, Regions};
use crate::binning::codes::Codes;
use crate::error::Result;
use crate::knob;
use crate::model::rules::Condition;
use crate::params::Monotone;
use crate::sample::{ByClass, Random, Weights, choose};
use crate::search::lattice::{Lattice, Move};
use crate::search::order::Order;
use crate::search::{Candidate, best_stump};
use crate::workers::Workers;

/// An accepted rule.
pub(crate) struct Step {
    pub path: Vec<Condition>,
    pub shift: i32,
}

pub(crate) struct Run<'a> {
    fit: &'a Fit<'a>,
    columns: Cow<'a, [Codes]>,
    weights: Cow<'a, Weights>,
    ledger: Ledger,
    regions: Regions,
    /// The features that vary. Each round shuffles its draw to the front.
    features: Vec<u32>,
    random: Random,
    pub round: usize,
    pub steps: Vec<Step>,
}

impl<'a> Run<'a> {
    pub fn new(fit: &'a Fit<'a>, mut rows: ByClass, random: Random) -> Self {
        let (mut columns, mut weights) =
            (Cow::from(&fit.binned.columns[..]), Cow::Borrowed(&fit.population.weights));
        let start = |row: usize| {
            (fit.start.in_ranges(row).clamp(-1.5, 1.5) * fit.plan.first_unit as f64).round() as i32
        };
        let scores;
        // A small part of a large table is quicker to read from a copy.
        if (rows[0].len() + rows[1].len()) * 4 < fit.n_rows {
            let mut all = rows.concat();
            all.sort();
            let of_class =
                |class: bool| (0..).zip(&all).filter(move |(_, row)| fit.is_event(**row) == class);
            rows = [false, true].map(|class| of_class(class).map(|(at, _)| at).collect());
            columns = columns.iter().map(|codes| codes.select(&all)).collect();
            weights = Cow::Owned(weights.select(&all));
            scores = all.iter().map(|&row| start(row as usize)).collect();
        } else {
            scores = (0..fit.n_rows).map(start).collect();
        }
        let ledger = Ledger::new(fit.objective, scores, &rows, &weights);
        let features = fit.varying.clone();
        Self {
            fit,
            columns,
            weights,
            ledger,
            regions: Regions::new(rows),
            features,
            random,
            round: 0,
            steps: Vec::new(),
        }
    }

    /// What margins and shifts are shares of, and what the run is divided by in the average.
    pub fn unit(&self) -> usize {
        self.ledger.range().max(self.fit.plan.first_unit)
    }

    /// The middle of the scores.
    pub fn centre(&self) -> i32 {
        self.ledger.centre()
    }

    pub fn advance_to(&mut self, round: usize, workers: &Workers) -> Result<()> {
        let rounds = round - self.round;
        while self.round < round {
            self.fit.control.check()?;
            self.play_round(workers);
            self.round += 1;
        }
        self.fit.control.advance(rounds);
        Ok(())
    }

    fn play_round(&mut self, workers: &Workers) -> Option<()> {
        let (fit, plan, range) = (self.fit, &self.fit.plan, self.unit());
        if range > 8192 {
            return None;
        }
        let unit = plan.first_unit as f64
            * (range as f64 / plan.first_unit as f64).powf(knob!("gamma", 1.0));
        let random = &mut self.random;
        let root_share = knob!("root", 0.2).max((-(self.round as f64) / knob!("warm", 0.01)).exp());
        let region = self.regions.draw(root_share, random);

        // The search sees scores in levels of this many points.
        let spacing = range.div_ceil(plan.levels);
        let in_levels = unit / spacing as f64;
        let dither: f64 = random.random();
        let largest = ((plan.max_shift * in_levels + random.random::<f64>()) as i32).max(1);
        let sizes: Vec<i32> =
            std::iter::successors(Some(largest), |size| (*size > 1).then_some(size / 2))
                .take(knob!("sizes", 4.0) as usize)
                .collect();
        let probed_size =
            sizes[random.random_range(0..sizes.len().min(knob!("probes", 4.0) as usize))];
        let mut moves = Vec::new();
        for &size in &sizes {
            let stretch = if region.path.is_empty() {
                1.0 + knob!("stretch", 0.5) * f64::from(size) / in_levels
            } else {
                1.0
            };
            let margin = (plan.margin * in_levels * stretch + dither) as usize;
            for (high, shift) in [(true, size), (true, -size), (false, size), (false, -size)] {
                // Over all rows a constant cancels, so moving one side covers both.
                if region.may_move[usize::from(shift > 0)] && (high || !region.path.is_empty()) {
                    moves.push(Move { high, shift, margin });
                }
            }
        }

        let offset = random.random_range(0..spacing as u32);
        let per_point = 1.0 / spacing as f32;
        let level_of = |depth: u32| (((depth + offset) as f32 + 0.5) * per_point) as u32;
        let mut outside = vec![[0.0; 2]; level_of(self.ledger.range() as u32) as usize + 1];
        let mut region_mass = fit.objective.prior;
        if !region.path.is_empty() {
            let inside = self.ledger.tally(&region.rows, &self.weights);
            region_mass = [0.0; 2];
            for (depth, (all, inside)) in (0..).zip(self.ledger.histogram.iter().zip(inside)) {
                let level = &mut outside[level_of(depth) as usize];
                for class in 0..2 {
                    level[class] += (all[class] - inside[class]) * self.ledger.factor[class];
                    region_mass[class] += inside[class] * self.ledger.factor[class];
                }
            }
        }
        let sample =
            region.rows.each_ref().map(|rows| choose(rows, plan.sample_size(rows.len()), random));
        let factor = [0, 1].map(|class| region_mass[class] / self.weights.sum(&sample[class]));
        let reach = largest as usize + moves.first()?.margin;
        let lattice = Lattice::new(fit.objective, sample, &outside, reach, |class, row| {
            (level_of(self.ledger.depth(row)), (self.weights.of(row) * factor[class]) as f32)
        });

        let mut candidates = Vec::new();
        let mut held_out = None;
        for drawn in 0..plan.features_per_round.min(self.features.len()) {
            let other = random.random_range(drawn..self.features.len());
            self.features.swap(drawn, other);
            let feature = self.features[drawn] as usize;
            let (codes, described) = (&self.columns[feature], &fit.binned.features[feature]);
            let (order, mirror) = if described.binning.n_ordered() > 0 {
                Order::numeric(described, random)
            } else {
                let held_out = held_out.get_or_insert_with(|| {
                    super::effects::HeldOut::new(&region.rows, &lattice, random, |class, row| {
                        (
                            level_of(self.ledger.depth(row)) as usize,
                            self.weights.of(row) * self.ledger.factor[class]
                                / fit.objective.prior[class],
                        )
                    })
                });
                (Order::by_effect(&held_out.effects(codes, described.shares.len())), None)
            };
            let rising = fit
                .params
                .monotonic_cst
                .get(&feature)
                .map(|&way| (way == Monotone::Increasing) == fit.params.pos_label);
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
        let workers = if candidates.len() * lattice.rows[0].len() > 20_000 {
            workers
        } else {
            &Workers::SERIAL
        };
        let (winner, stump) =
            best_stump(&lattice, &candidates, &moves, probed_size, fit.params.search, workers)?;

        let sides = region.split(winner.codes, &winner.order, stump.threshold);
        let shift = stump.step.shift * spacing as i32;
        let margin = (plan.margin * unit * knob!("accept", 0.0)).round() as usize;
        if !self.ledger.try_shift(
            &sides[usize::from(stump.step.high)],
            &self.weights,
            shift,
            margin,
        ) {
            return None;
        }
        let cut_out = sides.into_iter().zip([false, true]).map(|(rows, high)| {
            let condition = winner.order.condition(winner.feature, stump.threshold, high);
            let mut may_move = region.may_move;
            if let Some(rising) =
                winner.rising.filter(|_| winner.order.cuts_the_order(stump.threshold))
            {
                may_move[usize::from(rising != high)] = false;
            }
            Region { rows, path: [&region.path[..], &[condition]].concat(), may_move, appeal: 0.0 }
        });
        let cut_out: Vec<Region> = cut_out.collect();
        self.steps.push(Step { path: cut_out[usize::from(stump.step.high)].path.clone(), shift });
        for region in cut_out.into_iter().filter(|region| region.path.len() < plan.max_depth) {
            self.regions.add(region);
        }
        Some(())
    }
}
