//! Rows on which the average of the runs is followed as it grows.

use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::binning::encoder::BLOCK;
use crate::data::{ByClass, Population, Row, Selection};
use crate::metric::Scored;
use crate::model::rules::Rule;
use crate::model::scorer::Scorer;
use crate::workers::Workers;

/// A weighted sample of a table, in bins.
pub(crate) struct Validation {
    /// By ascending row.
    pub rows: Vec<Row>,
    pub columns: Vec<Codes>,
    pub start: Vec<f64>,
    /// From a fit that did not see the row, where `start` is from one that did.
    unseen_start: Vec<f64>,
}

impl Validation {
    pub fn new(
        population: &Population,
        drawn: &ByClass,
        columns: &[Codes],
        start: impl Fn(usize) -> f64,
        workers: &Workers,
    ) -> Self {
        let mut rows = population.represented(drawn);
        rows.sort_by_key(|row| row.1);
        let numbers: Vec<u32> = rows.iter().map(|row| row.1).collect();
        let start: Vec<f64> = numbers.iter().map(|&row| start(row as usize)).collect();
        let selection = Selection::new(&numbers);
        Self {
            columns: workers.map(columns, |codes| codes.select(&selection)),
            unseen_start: start.clone(),
            start,
            rows,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The same rows, of which those out of bag start from this score instead.
    pub fn with_unseen_start(self, start: impl Fn(usize) -> f64) -> Self {
        Self { unseen_start: self.rows.iter().map(|row| start(row.1 as usize)).collect(), ..self }
    }

    /// The rows of the rarer class.
    pub fn rarer(&self) -> usize {
        let events = self.rows.iter().filter(|row| row.0).count();
        events.min(self.len() - events)
    }

    /// The rows whose score is not NaN, with each class weighted as a whole. `None` if a class has
    /// no such row.
    pub fn scored(&self, scores: &[f64]) -> Option<Scored> {
        let (mut all, mut kept) = ([0.0; 2], [0.0; 2]);
        let mut scored = Vec::with_capacity(self.len());
        for (&(positive, _, weight), &score) in self.rows.iter().zip(scores) {
            all[usize::from(positive)] += weight;
            if !score.is_nan() {
                kept[usize::from(positive)] += weight;
                scored.push((positive, score, weight));
            }
        }
        let factors = [0, 1].map(|class| all[class] / kept[class]);
        scored.iter_mut().for_each(|row| row.2 *= factors[usize::from(row.0)]);
        (kept[0] > 0.0 && kept[1] > 0.0).then_some(scored)
    }

    pub fn add_rules(
        &self,
        rules: &[Rule],
        features: &[Feature],
        sums: &mut [i32],
        workers: &Workers,
    ) {
        let (scorer, height) =
            (Scorer::new(rules, features), workers.chunk_len(sums.len(), 4 * BLOCK));
        workers.map(sums.chunks_mut(height).enumerate(), |(chunk, sums)| {
            scorer.add_to(sums, |feature, start, bins| {
                self.columns[feature].read(chunk * height + start, bins);
            });
        });
    }
}

/// The sum of some runs' scores on the validation rows.
#[derive(Clone)]
pub(crate) struct Average {
    /// For each row: the runs that count, and their sums of the start's weight and of the rules.
    runs: Vec<f32>,
    start_weights: Vec<f32>,
    rules: Vec<f32>,
    /// The sum of the rules' squares.
    squares: Vec<f32>,
    /// Whether a run counts only for the rows that it did not see.
    unseen_only: bool,
}

impl Average {
    pub fn new(validation: &Validation) -> Self {
        let [runs, start_weights, rules, squares] = [(); 4].map(|()| vec![0.0; validation.len()]);
        Self { runs, start_weights, rules, squares, unseen_only: false }
    }

    pub fn out_of_bag(validation: &Validation) -> Self {
        Self { unseen_only: true, ..Self::new(validation) }
    }

    /// Adds a run whose rules give `points`, and that did not see the rows `unseen`.
    pub fn add(&mut self, points: &[i32], unit: usize, start_weight: f64, unseen: &[bool]) {
        let (per_point, start_weight) = (1.0 / unit as f32, start_weight as f32);
        let sums = self
            .runs
            .iter_mut()
            .zip(&mut self.start_weights)
            .zip(self.rules.iter_mut().zip(&mut self.squares));
        let counted = self.unseen_only.then(|| &unseen[..points.len()]);
        for (row, (((runs, start_weights), (rules, squares)), &points)) in
            sums.zip(points).enumerate()
        {
            let share = f32::from(u8::from(counted.is_none_or(|counted| counted[row])));
            *runs += share;
            *start_weights += share * start_weight;
            let score = share * points as f32 * per_point;
            (*rules, *squares) = (*rules + score, *squares + score * score);
        }
    }

    /// By how much a row's mean varies more than that of all `n_runs` would, since fewer count.
    pub fn noise(&self, n_runs: usize) -> f64 {
        let (mut spread, mut freedom, mut excess, mut rows) = (0.0, 0.0, 0.0, 0.0);
        for row in (0..self.runs.len()).filter(|&row| self.runs[row] > 0.0) {
            let [runs, sum, squares] =
                [self.runs[row], self.rules[row], self.squares[row]].map(f64::from);
            (spread, freedom) = (spread + squares - sum * sum / runs, freedom + runs - 1.0);
            (excess, rows) = (excess + 1.0 / runs - 1.0 / n_runs as f64, rows + 1.0);
        }
        if freedom > 0.0 { spread.max(0.0) / freedom * excess / rows } else { 0.0 }
    }

    /// Each row's mean score. NaN if no run counts for it.
    pub fn means(&self, validation: &Validation) -> Vec<f64> {
        let starts = if self.unseen_only { &validation.unseen_start } else { &validation.start };
        let mean = |(row, start): (usize, &f64)| {
            let [runs, start_weight, rules] =
                [self.runs[row], self.start_weights[row], self.rules[row]].map(f64::from);
            (start_weight * start + rules) / runs
        };
        starts.iter().enumerate().map(mean).collect()
    }
}
