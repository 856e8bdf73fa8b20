//! The rounds of one run: the crate's one training loop.

use std::borrow::Cow;

use rand::RngExt;

use super::Fit;
use super::focus::Focus;
use super::ledger::Ledger;
use super::regions::Regions;
use super::round::Round;
use crate::binning::codes::Codes;
use crate::error::Result;
use crate::model::rules::Condition;
use crate::sample::{ByClass, Random, Weights};
use crate::search::best_stump;
use crate::workers::Workers;

/// Sampled cells from which a round's features are worth sharing among threads.
const CELLS_PER_TASK: usize = 20_000;
/// A start further than this many ranges from the centre counts as this far while training.
const START_LIMIT: f64 = 1.5;
/// Keeps a gain from looking large only because next to no loss is left.
const LEAST_LOSS: f64 = 0.01;

/// An accepted rule.
pub(crate) struct Step {
    pub path: Vec<Condition>,
    pub shift: i32,
}

/// What the rounds of a run have found out about one feature.
#[derive(Clone, Copy, Default)]
pub(crate) struct Credit {
    pub draws: f64,
    /// The shares of the loss that its steps removed, added up.
    pub gain: f64,
}

pub(crate) struct Run<'a> {
    fit: &'a Fit<'a>,
    focus: &'a Focus,
    columns: Cow<'a, [Codes]>,
    weights: Cow<'a, Weights>,
    ledger: Ledger,
    regions: Regions,
    /// The features that vary. Each round shuffles its draw to the front.
    features: Vec<u32>,
    random: Random,
    pub round: usize,
    pub steps: Vec<Step>,
    pub credits: Vec<Credit>,
}

impl<'a> Run<'a> {
    pub fn new(fit: &'a Fit<'a>, focus: &'a Focus, mut rows: ByClass, random: Random) -> Self {
        let (mut columns, mut weights) =
            (Cow::from(&fit.binned.columns[..]), Cow::Borrowed(&fit.population.weights));
        let start = |row: usize| {
            (fit.start.in_ranges(row).clamp(-START_LIMIT, START_LIMIT) * fit.plan.levels as f64)
                .round() as i32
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
        let ledger = Ledger::new(fit.objective.for_acceptance(), scores, &rows, &weights);
        let features = fit.varying.clone();
        Self {
            fit,
            focus,
            columns,
            weights,
            ledger,
            regions: Regions::new(rows, fit.plan.max_depth),
            features,
            random,
            round: 0,
            steps: Vec::new(),
            credits: vec![Credit::default(); fit.binned.features.len()],
        }
    }

    /// What margins and shifts are shares of, and what the run is divided by in the average.
    pub fn unit(&self) -> usize {
        let levels = self.fit.plan.levels;
        if self.fit.params.rescale { self.ledger.range().max(levels) } else { levels }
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

    /// Searches one region for a stump, and takes its steps if the exact metric allows.
    fn play_round(&mut self, workers: &Workers) {
        let (fit, unit, random) = (self.fit, self.unit(), &mut self.random);
        let region = self.regions.draw(self.round, fit.plan.opening, random);
        let inside = match region.path[..] {
            [] => self.ledger.histogram.clone(),
            _ => self.ledger.tally(&region.rows, &self.weights),
        };
        let round = Round::new(fit, &self.ledger, &self.weights, region, random);
        let (moves, spacing) = (round.moves(unit, random), round.spacing as i32);
        let lattice = round.lattice(&inside, &moves, self.focus.effort, random);
        let features = self.focus.draw(&mut self.features, random);
        features.iter().for_each(|&feature| self.credits[feature].draws += 1.0);
        let candidates = round.candidates(&self.columns, &features, &lattice, random);
        let probed_size = (moves[0].shift.abs() >> random.random_range(0..2u32)).max(1);
        let cells = candidates.len() * lattice.n_rows();
        let workers = if cells > CELLS_PER_TASK { workers } else { &Workers::SERIAL };
        let Some(found) =
            best_stump(&lattice, &candidates, &moves, probed_size, fit.params.search, workers)
        else {
            return;
        };

        let sides = region.split(found.candidate, found.threshold);
        let histograms = self.ledger.tally_sides(&sides, inside, &self.weights);
        let (mut shifts, loss) = ([0; 2], self.ledger.loss());
        for step in found.moves {
            let (side, shift) = (usize::from(step.high), step.shift * spacing);
            let moved = if shifts == [0; 2] {
                &histograms[side]
            } else {
                &self.ledger.tally(&sides[side], &self.weights)
            };
            if !self.ledger.try_shift(&sides[side], moved, shift) {
                break;
            }
            shifts[side] = shift;
        }
        if shifts == [0; 2] {
            return;
        }
        let feature = found.candidate.feature;
        self.credits[feature].gain += (loss - self.ledger.loss()).max(0.0) / (loss + LEAST_LOSS);
        let [low, high] = sides;
        let parts = [(low, false), (high, true)]
            .map(|(rows, high)| region.part(rows, found.candidate, found.threshold, high));
        for (part, shift) in parts.into_iter().zip(shifts) {
            if shift != 0 {
                self.steps.push(Step { path: part.path.clone(), shift });
            }
            self.regions.add(part, self.focus.region_appeal(feature));
        }
    }
}
