//! A search for the curves' shares of the blend, on the exact objective.

use ndarray::{Array1, Array2, Axis};
use rand::seq::SliceRandom;

use super::shapes::Row;
use crate::error::Result;
use crate::metric::objective::Objective;
use crate::metric::ranking::Ranking;
use crate::sample::{ByClass, Population, Stream, random};
use crate::workers::{Control, Workers};

pub(super) const BAGS: usize = 16;
/// On fewer, the search finds only luck.
const MIN_ROWS_PER_CLASS: usize = 100;
const BAG_ROWS_PER_CLASS: usize = 4_000;
/// What the search adds to or takes from one column's share, sweep by sweep.
const STEPS: [f64; 3] = [0.3, 0.15, 0.1];
/// A step must remove this share of the loss.
const MIN_GAIN: f64 = 0.002;

pub(super) struct Search<'a> {
    /// The curves, at unit spread, on the drawn negatives and then the drawn positives.
    pub heights: Array2<f64>,
    pub drawn: &'a ByClass,
    pub population: &'a Population,
    pub objective: Objective,
    pub control: &'a Control,
}

/// Some of the drawn rows, and the curves on them.
struct Half {
    rows: Vec<Row>,
    heights: Array2<f64>,
}

impl Search<'_> {
    /// The mean of searches on random halves of the rows, if on the whole they also gain on the
    /// halves that they did not see. Otherwise, `start`.
    pub fn bagged(&self, start: &Array1<f64>, seed: u64, workers: &Workers) -> Result<Array1<f64>> {
        if start.len() < 2 || self.drawn.iter().any(|class| class.len() < MIN_ROWS_PER_CLASS) {
            return Ok(start.clone());
        }
        let bags = workers.try_map(1..=BAGS, |bag| {
            let mut random = random(seed, Stream::Blend, bag);
            let mut places = self.drawn.each_ref().map(|class| Vec::from_iter(0..class.len()));
            places.iter_mut().for_each(|class| class.shuffle(&mut random));
            let [seen, unseen] = [0, 1].map(|side| self.half(&places, side));
            let mut order = Vec::from_iter(0..start.len());
            order.shuffle(&mut random);
            let shares = self.improve(start.clone(), &seen, &order)?;
            let loss = |shares: &Array1<f64>| self.loss(&unseen, &shares.dot(&unseen.heights));
            Ok((loss(start) - loss(&shares), shares))
        })?;
        if bags.iter().map(|bag| bag.0).sum::<f64>() <= 0.0 {
            return Ok(start.clone());
        }
        Ok(bags.iter().fold(Array1::zeros(start.len()), |sum, bag| sum + &bag.1 / BAGS as f64))
    }

    /// Every other one of `places`, which are positions in each drawn class.
    fn half(&self, places: &[Vec<usize>; 2], side: usize) -> Half {
        let (mut columns, mut rows) = (Vec::new(), ByClass::default());
        for (class, first) in [0, self.drawn[0].len()].into_iter().enumerate() {
            for &at in places[class].iter().skip(side).step_by(2).take(BAG_ROWS_PER_CLASS) {
                columns.push(first + at);
                rows[class].push(self.drawn[class][at]);
            }
        }
        Half {
            rows: self.population.represented(&rows),
            heights: self.heights.select(Axis(1), &columns),
        }
    }

    fn loss(&self, half: &Half, scores: &Array1<f64>) -> f64 {
        let scored = half.rows.iter().zip(scores).map(|(row, &score)| (row.0, score, row.2));
        1.0 - self.objective.value(&Ranking::weighted(scored, &Workers::SERIAL))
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
                self.control.check()?;
                for change in [step, -step.min(shares[column])] {
                    let moved = (&scores + change * &half.heights.row(column)) / (1.0 + change);
                    let tried = self.loss(half, &moved);
                    if tried < best * (1.0 - MIN_GAIN) - 1e-12 {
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
