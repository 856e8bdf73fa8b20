//! A search for the curves' shares of the blend, on the exact objective.

use ndarray::{Array1, Array2, Axis};
use rand::seq::SliceRandom;

use crate::data::ByClass;
use crate::defaults::blend::*;
use crate::defaults::{LEAST_GAIN, rows};
use crate::error::Result;
use crate::folds::Folds;
use crate::metric::Ranking;
use crate::problem::Problem;
use crate::rows::WeightedRow;
use crate::workers::Workers;

pub(super) struct ShareSearch<'a> {
    /// The curves, at unit spread, on the rows.
    pub heights: Array2<f64>,
    pub rows: &'a [WeightedRow],
    pub problem: Problem<'a>,
}

/// Some of the rows, and the curves on them.
struct Half {
    rows: Vec<WeightedRow>,
    heights: Array2<f64>,
}

impl ShareSearch<'_> {
    /// The mean of searches on random halves of the rows, if on the whole they also gain on the
    /// halves that they did not see. Otherwise, `start`.
    pub fn bagged(&self, start: &Array1<f64>, fold: usize) -> Result<Array1<f64>> {
        let events = self.rows.iter().filter(|row| row.is_event).count();
        let in_a_half = events.min(self.rows.len() - events) as f64 / 2.0;
        if start.len() < 2 || in_a_half < rows::ENOUGH[0] {
            return Ok(start.clone());
        }
        let bags = self.problem.workers.try_map(0..SEARCHES, |search| {
            let sampler = self.problem.sampler;
            let mut random = sampler.dealer(1 + fold * SEARCHES + search);
            let halves = sampler.deal(2, &mut random);
            let [Some(training), Some(held_out)] = [0, 1].map(|side| self.half(&halves, side))
            else {
                return Ok((0.0, start.clone()));
            };
            let mut order = Vec::from_iter(0..start.len());
            order.sort_by(|&a, &b| start[b].total_cmp(&start[a]));
            order.truncate(SEARCHED_COLUMNS);
            order.shuffle(&mut random);
            let shares = self.improve(start.clone(), &training, &order)?;
            let loss = |shares: &Array1<f64>| self.loss(&held_out, &shares.dot(&held_out.heights));
            Ok((loss(start) - loss(&shares), shares))
        })?;
        if bags.iter().map(|bag| bag.0).sum::<f64>() <= 0.0 {
            return Ok(start.clone());
        }
        Ok(bags.iter().fold(Array1::zeros(start.len()), |sum, bag| sum + &bag.1 / SEARCHES as f64))
    }

    /// `None` if this side lacks a class, as it may with a few groups.
    fn half(&self, halves: &Folds, side: usize) -> Option<Half> {
        let (mut places, mut rows) = (Vec::new(), ByClass::default());
        for (class, rows) in rows.iter_mut().enumerate() {
            let is_here = |&at: &usize| {
                self.rows[at].class() == class && halves.of(self.rows[at].index) == side
            };
            let here = Vec::from_iter((0..self.rows.len()).filter(is_here));
            for &at in here.iter().step_by(here.len().div_ceil(rows::SOME).max(1)) {
                places.push(at);
                rows.push(self.rows[at].index);
            }
        }
        rows.iter().all(|class| !class.is_empty()).then(|| Half {
            rows: self.problem.population.represented(&rows),
            heights: self.heights.select(Axis(1), &places),
        })
    }

    fn loss(&self, half: &Half, scores: &Array1<f64>) -> f64 {
        let scored = half.rows.iter().zip(scores).map(|(row, &score)| row.scored(score));
        let objective = self.problem.config.selection_objective(self.problem.population);
        1.0 - objective.value(&Ranking::weighted(scored, &Workers::SERIAL))
    }

    /// Moves one share at a time. The shares go on summing to 1.
    fn improve(
        &self,
        mut shares: Array1<f64>,
        half: &Half,
        order: &[usize],
    ) -> Result<Array1<f64>> {
        let mut scores = shares.dot(&half.heights);
        let mut best = self.loss(half, &scores);
        for step in STEPS {
            for &column in order {
                self.problem.control.check()?;
                for change in [step, -step.min(shares[column])] {
                    let moved = (&scores + change * &half.heights.row(column)) / (1.0 + change);
                    let tried = self.loss(half, &moved);
                    if tried < best * (1.0 - LEAST_GAIN) - 1e-12 {
                        shares[column] += change;
                        shares /= 1.0 + change;
                        (scores, best) = (moved, tried);
                        break;
                    }
                }
            }
        }
        Ok(shares)
    }
}
