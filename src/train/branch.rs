//! Rounds that follow one another: the crate's one training loop.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::Fit;
use super::ground::Ground;
use super::histogram::Histogram;
use super::ledger::Ledger;
use super::regions::Regions;
use super::round::Round;
use crate::error::Result;
use crate::model::rules::{Condition, Rule, merge};
use crate::sample::Random;
use crate::search::best_stump;
use crate::search::lattice::Lattice;
use crate::workers::Workers;

/// Sampled cells from which a round's features are worth sharing among threads.
const CELLS_PER_TASK: usize = 20_000;
/// All the threads share one count of progress, so they seldom write to it.
const ROUNDS_PER_REPORT: usize = 32;
/// Keeps a gain from looking large only because next to no loss is left.
const LEAST_LOSS: f64 = 0.01;

/// An accepted rule.
pub(crate) struct Step {
    pub path: Arc<[Condition]>,
    pub shift: i32,
}

/// The rules that `steps` add up to.
pub(super) fn rules_of(steps: &[Step], workers: &Workers) -> Vec<Rule> {
    merge(steps.iter().map(|step| (&step.path[..], step.shift)).collect(), workers)
}

/// What the rounds of a run have found out about one feature.
#[derive(Clone, Copy, Default)]
pub(crate) struct Credit {
    pub draws: f64,
    /// The shares of the loss that its steps removed, added up.
    pub gain: f64,
}

/// The memory that one round after another works in.
struct Desk {
    lattice: Lattice,
    /// First the region's histogram, and later those of its two sides.
    histograms: [Histogram; 2],
    after: Histogram,
    keys: Vec<u32>,
}

pub(super) struct Branch {
    pub ledger: Ledger,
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
    pub fn new(ground: &Ground, ledger: Ledger, random: Random) -> Self {
        Self {
            ledger,
            regions: Regions::new(ground.root.len(), ground.fit.plan.max_depth),
            steps: Vec::new(),
            credits: Vec::new(),
            features: ground.fit.varying.clone(),
            random,
        }
    }

    /// A new branch that starts from this one's scores.
    pub fn fork(&self, ground: &Ground, seed: u64) -> Self {
        Self::new(ground, self.ledger.clone(), Random::seed_from_u64(seed))
    }

    /// The points of which margins and shifts are shares.
    pub fn unit(&self, fit: &Fit) -> usize {
        let levels = fit.plan.levels;
        if fit.params.rescale { self.ledger.range().max(levels) } else { levels }
    }

    /// Hands over the steps so far, with their shifts multiplied by `factor`.
    pub fn take_steps(&mut self, factor: i32) -> impl Iterator<Item = Step> {
        self.steps.drain(..).map(move |step| Step { shift: step.shift * factor, ..step })
    }

    /// Plays the rounds with these numbers, in its own regions and in the `inherited` ones.
    pub fn play(
        &mut self,
        ground: &Ground,
        inherited: Option<&Regions>,
        rounds: impl IntoIterator<Item = usize>,
        workers: &Workers,
    ) -> Result<()> {
        let (histograms, after, keys) = Default::default();
        let mut desk =
            Desk { lattice: Lattice::new(ground.fit.objective), histograms, after, keys };
        let (control, mut unreported) = (ground.fit.control, 0);
        for number in rounds {
            control.check()?;
            self.play_round(ground, inherited, number, &mut desk, workers);
            unreported += 1;
            if unreported == ROUNDS_PER_REPORT {
                control.advance(std::mem::take(&mut unreported));
            }
        }
        control.advance(unreported);
        Ok(())
    }

    /// Searches one region for a stump, and takes its steps if the exact metric allows.
    fn play_round(
        &mut self,
        ground: &Ground,
        inherited: Option<&Regions>,
        number: usize,
        Desk { lattice, histograms, after, keys }: &mut Desk,
        workers: &Workers,
    ) {
        let Ground { fit, focus, columns, weights, root } = ground;
        let (unit, random) = (self.unit(fit), &mut self.random);
        let region = self.regions.draw(inherited, number, fit.plan.opening, random).unwrap_or(root);
        let inside = &mut histograms[0];
        match region.path[..] {
            [] => inside.copy(&self.ledger.histogram),
            _ => self.ledger.tally(&region.rows, weights, inside),
        }
        let round = Round::new(fit, &self.ledger, weights, region, random);
        let (moves, spacing) = (round.moves(unit, random), round.spacing as i32);
        round.sample(inside, &moves, focus.effort, random, lattice);
        let features = focus.draw(&mut self.features, random);
        if !self.credits.is_empty() {
            features.iter().for_each(|&feature| self.credits[feature].draws += 1.0);
        }
        let candidates = round.candidates(columns, &features, lattice, random);
        let probed_size = (moves[0].shift.abs() >> random.random_range(0..2u32)).max(1);
        let cells = candidates.len() * lattice.n_rows();
        let workers = if cells > CELLS_PER_TASK { workers } else { &Workers::SERIAL };
        let Some(found) =
            best_stump(lattice, &candidates, &moves, probed_size, fit.params.search, workers)
        else {
            return;
        };

        let sides = region.split(found.candidate, found.threshold, keys);
        self.ledger.tally_sides(&sides, weights, histograms);
        let (mut shifts, loss) = ([0; 2], self.ledger.loss());
        for step in found.moves {
            let (side, shift) = (usize::from(step.high), step.shift * spacing);
            if !self.ledger.try_shift(&sides[side], &histograms[side], shift, after) {
                break;
            }
            shifts[side] = shift;
        }
        if shifts == [0; 2] {
            return;
        }
        let feature = found.candidate.feature;
        if let Some(credit) = self.credits.get_mut(feature) {
            credit.gain += (loss - self.ledger.loss()).max(0.0) / (loss + LEAST_LOSS);
        }
        let [low, high] = sides;
        let parts = [(low, false), (high, true)]
            .map(|(rows, high)| region.part(rows, found.candidate, found.threshold, high));
        for (part, shift) in parts.into_iter().zip(shifts) {
            if shift != 0 {
                self.steps.push(Step { path: part.path.clone(), shift });
            }
            self.regions.add(part, focus.region_appeal(feature));
        }
    }
}
