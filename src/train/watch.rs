//! Rows on which the average of the runs is followed as it grows.

use super::start::Start;
use crate::binning::Feature;
use crate::binning::codes::Codes;
use crate::metric::ranking::Ranking;
use crate::model::rules::Rule;
use crate::model::scorer::Scorer;
use crate::sample::{ByClass, Population};
use crate::workers::Workers;

/// Rows of (is positive, score, weight).
pub(crate) type Scored = Vec<(bool, f64, f64)>;

/// A weighted sample of a table, in bins.
pub(crate) struct Watch {
    /// (is positive, row of the table, weight), by ascending row.
    rows: Vec<(bool, u32, f64)>,
    columns: Vec<Codes>,
    start: Vec<f64>,
}

impl Watch {
    pub fn new(
        population: &Population,
        drawn: &ByClass,
        columns: &[Codes],
        start: &Start,
        workers: &Workers,
    ) -> Self {
        let mut rows = population.represented(drawn);
        rows.sort_by_key(|row| row.1);
        let numbers: Vec<u32> = rows.iter().map(|row| row.1).collect();
        Self {
            columns: workers.map(columns, |codes| codes.select(&numbers)),
            start: numbers.iter().map(|&row| start.in_ranges(row as usize)).collect(),
            rows,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether each watched row is left out of `bag`.
    pub fn outside(&self, bag: &ByClass) -> Vec<bool> {
        let mut next = [0; 2];
        let is_outside = |&(positive, row, _): &(bool, u32, f64)| {
            let (bag, next) = (&bag[usize::from(positive)], &mut next[usize::from(positive)]);
            *next += bag[*next..].iter().take_while(|&&held| held < row).count();
            bag.get(*next) != Some(&row)
        };
        self.rows.iter().map(is_outside).collect()
    }

    pub fn add_rules(&self, rules: &[Rule], features: &[Feature], sums: &mut [i32]) {
        Scorer::new(rules, features)
            .add_to(sums, |feature, start, bins| self.columns[feature].read(start, bins));
    }
}

/// The sum of some runs' scores on the watched rows.
#[derive(Clone)]
pub(crate) struct Average {
    /// For each row: the runs that count, the weight of the start, and the rules' sum.
    sums: Vec<[f32; 3]>,
}

impl Average {
    pub fn new(watch: &Watch) -> Self {
        Self { sums: vec![[0.0; 3]; watch.len()] }
    }

    /// Adds a run whose score is `start_weight · start + points / unit`, where `counts` says so.
    pub fn add(
        &mut self,
        points: &[i32],
        unit: usize,
        start_weight: f32,
        counts: impl Iterator<Item = bool>,
    ) {
        let per_point = 1.0 / unit as f32;
        for ((sums, &points), counts) in self.sums.iter_mut().zip(points).zip(counts) {
            let share = f32::from(u8::from(counts));
            *sums = [
                sums[0] + share,
                sums[1] + share * start_weight,
                sums[2] + share * points as f32 * per_point,
            ];
        }
    }

    /// Adds `points`, each worth `per_point`, to the mean of the runs.
    pub fn shift(&mut self, points: &[i32], per_point: f64) {
        for ([runs, _, rules], &points) in self.sums.iter_mut().zip(points) {
            *rules += *runs * (f64::from(points) * per_point) as f32;
        }
    }

    /// The rows that some run has scored, with each class weighted as a whole. `None` if a
    /// class has no such row.
    pub fn scored(&self, watch: &Watch) -> Option<Scored> {
        let (mut all, mut kept) = ([0.0; 2], [0.0; 2]);
        let mut scored = Vec::with_capacity(watch.len());
        for ((&(positive, _, weight), start), sums) in
            watch.rows.iter().zip(&watch.start).zip(&self.sums)
        {
            let [runs, start_weight, rules] = sums.map(f64::from);
            all[usize::from(positive)] += weight;
            if runs > 0.0 {
                kept[usize::from(positive)] += weight;
                scored.push((positive, (start_weight * start + rules) / runs, weight));
            }
        }
        scored
            .iter_mut()
            .for_each(|row| row.2 *= all[usize::from(row.0)] / kept[usize::from(row.0)]);
        (kept[0] > 0.0 && kept[1] > 0.0).then_some(scored)
    }

    pub fn ranking(&self, watch: &Watch) -> Option<Ranking> {
        Some(Ranking::weighted(self.scored(watch)?, &Workers::SERIAL))
    }
}
