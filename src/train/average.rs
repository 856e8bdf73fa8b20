//! The average of some runs, with its scores on the watched rows.

use crate::data::Mass;
use crate::defaults::folds::FOLDS;
use crate::refit::{Judge, MODEL, Part, Term, Watched};

/// A run at one checkpoint. Its term has a weight in the model, and in the fold that it left out.
pub(super) struct Snapshot {
    pub term: Term,
    pub start_weight: f64,
    /// What its rules give the validation rows and the evaluation set.
    pub points: [Vec<i32>; 2],
}

#[derive(Default)]
pub(super) struct Average {
    pub terms: Vec<Term>,
    /// How many of them have each kind of weight.
    counts: [f64; FOLDS + 1],
    /// These are sums over the runs.
    start_weight: f64,
    sums: Watched,
    /// For each validation row, of the runs that may have seen it: their scores, squares and number.
    seen: Vec<[f64; 3]>,
}

impl Average {
    /// Keeps the runs so far for their unseen scores alone.
    pub fn keep_only_unseen(&mut self) {
        self.terms.iter_mut().for_each(|term| term.weights[MODEL] = 0.0);
        (self.counts[MODEL], self.start_weight) = (0.0, 0.0);
        (self.seen, self.sums.train, self.sums.eval) = Default::default();
    }

    pub fn with(mut self, judge: &Judge, runs: Vec<Snapshot>) -> Self {
        let folds = Vec::from_iter(judge.validation.rows.iter().map(|row| judge.folds.of(row.1)));
        self.seen.resize(folds.len(), [0.0; 3]);
        for Snapshot { term, start_weight, points } in runs {
            let [train, eval] = points.map(|all| Vec::from_iter(all.iter().map(|&it| term.at(it))));
            let mut unseen = Vec::with_capacity(train.len());
            for ((sums, &score), &fold) in self.seen.iter_mut().zip(&train).zip(&folds) {
                let saw = f64::from(term.weights[fold] == 0.0);
                *sums = [sums[0] + saw * score, sums[1] + saw * score * score, sums[2] + saw];
                unseen.push((1.0 - saw) * score);
            }
            self.sums.add(&Watched { train, unseen, eval }, 1.0);
            self.start_weight += start_weight;
            self.counts
                .iter_mut()
                .zip(term.weights)
                .for_each(|(it, by)| *it += f64::from(by > 0.0));
            self.terms.push(term);
        }
        self
    }

    /// `start` is what the runs' start gives the watched rows.
    pub fn scores(&self, judge: &Judge, start: &Watched) -> Watched {
        let mut scores = Watched::sum(&[&self.sums], &[1.0 / self.counts[MODEL]]);
        let sums = self.sums.unseen.iter().zip(&judge.validation.rows);
        scores.unseen = sums.map(|(sum, row)| sum / self.counts[judge.folds.of(row.1)]).collect();
        if self.start_weight > 0.0 {
            scores.add(start, self.start_weight / self.counts[MODEL]);
        }
        scores
    }

    pub fn into_part(mut self, judge: &Judge, scores: Watched) -> Part {
        for term in &mut self.terms {
            term.weights = std::array::from_fn(|of| term.weights[of] / self.counts[of].max(1.0));
        }
        let (start_weight, noise) = (self.start_weight / self.counts[MODEL], self.noise(judge));
        Part { terms: self.terms, start_weight, scores, noise }
    }

    /// See [`Part::noise`]. Runs that saw a row share its luck, so their spread is noise alone.
    fn noise(&self, judge: &Judge) -> Mass<f64> {
        let [mut spread, mut freedom, mut excess, mut weights] = [[0.0; 2]; 4];
        for (&(event, row, weight), [sum, squares, saw]) in
            judge.validation.rows.iter().zip(&self.seen)
        {
            let (class, unseen_by) = (usize::from(event), self.counts[judge.folds.of(row)]);
            spread[class] += weight * (squares - sum * sum / saw.max(1.0));
            freedom[class] += weight * (saw - 1.0).max(0.0);
            if unseen_by > 0.0 {
                excess[class] += weight * (1.0 / unseen_by - 1.0 / self.counts[MODEL]);
                weights[class] += weight;
            }
        }
        let noise = |class: usize| spread[class] / freedom[class] * excess[class] / weights[class];
        [0, 1].map(|class| if freedom[class] > 0.0 { noise(class).max(0.0) } else { 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::problem::tests::Example;
    use crate::random::Random;
    use crate::refit::judging;

    /// Each of six runs is noise with a variance of 4. One makes an unseen score, and six that of a new row.
    #[test]
    fn an_unseen_score_is_that_of_the_run_that_left_the_row_out_and_its_noise_is_measured() {
        judging(&Example::new(3_000, 1, |_| 0.0), |judge| {
            let (mut average, mut random) = (Average::default(), Random::seed_from_u64(0));
            let rows = &judge.validation.rows;
            let runs = [(); FOLDS]
                .map(|_| Vec::from_iter(rows.iter().map(|_| random.random_range(-3..=3))));
            for (fold, points) in runs.iter().enumerate() {
                let mut term = Term::default();
                (term.weights[fold], term.weights[MODEL]) = (1.0, 1.0);
                let points = [points.clone(), Vec::new()];
                average = average.with(&judge, vec![Snapshot { term, start_weight: 0.0, points }]);
            }
            let scores = average.scores(&judge, &Watched::default());
            let own = |at: usize| f64::from(runs[judge.folds.of(rows[at].1)][at]);
            assert_eq!(scores.unseen, Vec::from_iter((0..rows.len()).map(own)));
            let noise = average.into_part(&judge, scores).noise;
            assert!(noise.iter().all(|it| (it - (4.0 - 4.0 / 6.0)).abs() < 0.2), "{noise:?}");
        });
    }
}
