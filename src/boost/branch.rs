//! Rounds that follow one another: the crate's one training loop.

use rand::{RngExt, SeedableRng};

use super::Inputs;
use super::bag::Bag;
use super::histogram::Histogram;
use super::path::Step;
use super::regions::Regions;
use super::round::Round;
use super::scores::Scores;
use crate::defaults::scouts::LEAST_LOSS;
use crate::error::Result;
use crate::random::Random;
use crate::search::lattice::Lattice;
use crate::search::{Searchers, StumpSearch};
use crate::workers::Workers;

/// Sampled cells from which a round's features are worth sharing among threads.
const CELLS_PER_TASK: usize = 20_000;
/// All the threads share one count of progress, so they seldom write to it.
const ROUNDS_PER_REPORT: usize = 32;

/// What the rounds of a run have found out about one feature.
#[derive(Clone, Copy, Default)]
pub(crate) struct Credit {
    pub draws: f64,
    /// The shares of the loss that its steps removed, added up.
    pub gain: f64,
}

/// The memory that one round after another works in.
struct Scratch {
    lattice: Lattice,
    /// First the region's histogram, and later those of its two sides.
    histograms: [Histogram; 2],
    after: Histogram,
    searchers: Searchers,
    sides: Vec<u32>,
}

pub(crate) struct Branch {
    pub scores: Scores,
    /// The regions and steps that this branch has added.
    pub regions: Regions,
    steps: Vec<Step>,
    /// One for each column, or none if nobody will read them.
    pub credits: Vec<Credit>,
    /// The features that vary. Each round shuffles its draw to the front.
    features: Vec<u32>,
    pub random: Random,
}

impl Branch {
    pub fn new(bag: &Bag, scores: Scores, random: Random) -> Self {
        Self {
            scores,
            regions: Regions::new(bag.root.len(), &bag.inputs.plan),
            steps: Vec::new(),
            credits: Vec::new(),
            features: bag.inputs.varying.clone(),
            random,
        }
    }

    /// A new branch that starts from this one's scores.
    pub fn fork(&self, bag: &Bag, seed: u64) -> Self {
        Self::new(bag, self.scores.clone(), Random::seed_from_u64(seed))
    }

    /// The points of which margins and shifts are shares.
    pub fn unit(&self, inputs: &Inputs) -> usize {
        let levels = inputs.plan.levels;
        if inputs.config.tuning.rescale { self.scores.range().max(levels) } else { levels }
    }

    /// Hands over the steps so far, with their shifts multiplied by `factor`.
    pub fn take_steps(&mut self, factor: i32) -> impl Iterator<Item = Step> {
        self.steps.drain(..).map(move |step| Step { shift: step.shift * factor, ..step })
    }

    /// Plays the rounds with these numbers, in its own regions and in the `inherited` ones.
    pub fn play(
        &mut self,
        bag: &Bag,
        inherited: Option<&Regions>,
        rounds: impl IntoIterator<Item = usize>,
        workers: &Workers,
    ) -> Result<()> {
        let (histograms, after, searchers, sides) = Default::default();
        let lattice = Lattice::new(bag.inputs.plan.objective);
        let mut scratch = Scratch { lattice, histograms, after, searchers, sides };
        let (control, mut unreported) = (bag.inputs.control, 0);
        for number in rounds {
            control.check()?;
            self.play_round(bag, inherited, number, &mut scratch, workers);
            unreported += 1;
            if unreported == ROUNDS_PER_REPORT {
                control.advance(std::mem::take(&mut unreported));
            }
        }
        control.advance(unreported);
        Ok(())
    }

    /// Searches one region for a stump, and takes its step if the exact metric allows.
    fn play_round(
        &mut self,
        bag: &Bag,
        inherited: Option<&Regions>,
        number: usize,
        Scratch { lattice, histograms, after, searchers, sides }: &mut Scratch,
        workers: &Workers,
    ) {
        let Bag { inputs, feature_draw, columns, weights, root } = bag;
        let (unit, random) = (self.unit(inputs), &mut self.random);
        let region =
            self.regions.draw(inherited, number, inputs.plan.opening, random).unwrap_or(root);
        let inside = &mut histograms[0];
        match region.place.depth {
            0 => inside.copy(&self.scores.histogram),
            _ => self.scores.tally(region.rows(), weights, inside),
        }
        let round = Round::new(inputs, &self.scores, weights, region);
        let (moves, spacing) = (round.moves(unit, random), round.spacing as i32);
        round.sample(inside, &moves, feature_draw.effort, random, lattice);
        let features = feature_draw.draw(&mut self.features, random);
        if !self.credits.is_empty() {
            features.iter().for_each(|&feature| self.credits[feature].draws += 1.0);
        }
        let candidates = round.candidates(columns, &features, (lattice, moves[0]), random);
        let probed_size = (moves[0].shift.abs() >> random.random_range(0..2u32)).max(1);
        let cells = candidates.len() * lattice.n_rows();
        let workers = if cells > CELLS_PER_TASK { workers } else { &Workers::SERIAL };
        let search =
            StumpSearch { lattice, moves: &moves, probed_size, kind: inputs.config.tuning.search };
        let Some(found) = search.best_stump(&candidates, searchers, workers) else { return };

        let sides = region.split(&found, sides);
        self.scores.tally_sides(sides, weights, histograms);
        let (side, shift) = (usize::from(found.step.high), found.step.shift * spacing);
        let loss = self.scores.loss();
        if !self.scores.try_shift(sides[side], &histograms[side], shift, after) {
            return;
        }
        let feature = found.candidate.feature;
        if let Some(credit) = self.credits.get_mut(feature) {
            credit.gain += (loss - self.scores.loss()).max(0.0) / (loss + LEAST_LOSS);
        }
        let places = [false, true].map(|high| region.place.side(&found, high));
        self.steps.push(Step { path: places[side].path.clone(), shift });
        for (place, rows) in places.into_iter().zip(sides) {
            self.regions.add(rows, place, feature_draw.region_appeal(feature));
        }
    }
}
