//! The rows that fit and judge a card's points.

use crate::binning::codes::Codes;
use crate::data::Row;
use crate::defaults::card::*;
use crate::metric::{Objective, Ranking, Scored};
use crate::train::Problem;
use crate::workers::Workers;

pub(super) struct Sample<'a> {
    pub problem: Problem<'a>,
    /// The whole table, on fine bins.
    pub columns: &'a [Codes],
    /// Ascending.
    pub rows: Vec<u32>,
    /// Whether each is the event, and the independent rows that it stands for.
    pub cases: Vec<(bool, f64)>,
}

impl<'a> Sample<'a> {
    /// `one` is the weight of an independent row.
    pub fn new(problem: Problem<'a>, columns: &'a [Codes], mut rows: Vec<Row>, one: f64) -> Self {
        rows.sort_by_key(|row| row.1);
        let (rows, cases) = rows.into_iter().map(|row| (row.1, (row.0, row.2 / one))).unzip();
        Self { problem, columns, rows, cases }
    }

    /// Each row's fine bin.
    pub fn bins(&self, position: usize) -> Vec<u32> {
        self.columns[position].bins_at(&self.rows)
    }

    /// What each row's bin has.
    pub fn read(&self, position: usize, by_bin: &[f64]) -> Vec<f64> {
        self.bins(position).into_iter().map(|bin| by_bin[bin as usize]).collect()
    }

    /// The rows as (is the event, score, weight).
    pub fn scored(&self, scores: &[f64]) -> impl Iterator<Item = (bool, f64, f64)> {
        self.cases.iter().zip(scores).map(|(case, &score)| (case.0, score, case.1))
    }

    /// The exact objective of such rows.
    pub fn merit(&self, rows: impl IntoIterator<Item = (bool, f64, f64)>) -> f64 {
        let Problem { config, population, .. } = self.problem;
        let auc_weight = config.tuning.auc_weight.unwrap_or(AUC_WEIGHT);
        let objective = Objective { auc_weight, ..config.selection_objective(population) };
        objective.value(&Ranking::weighted(rows, &Workers::SERIAL))
    }

    /// A gain on the objective of these scores that is seldom luck.
    pub fn least_gain(&self, scores: &[f64]) -> f64 {
        let (mut parts, mut dealt, mut rows) =
            (vec![Scored::new(); VARIANCE_PARTS], [0; 2], [0f64; 2]);
        for row in self.scored(scores) {
            let class = usize::from(row.0);
            parts[dealt[class] % VARIANCE_PARTS].push(row);
            (dealt[class], rows[class]) = (dealt[class] + 1, rows[class] + row.2);
        }
        if dealt[0].min(dealt[1]) < VARIANCE_PARTS {
            return f64::INFINITY;
        }
        let (merits, count) =
            (Vec::from_iter(parts.into_iter().map(|it| self.merit(it))), VARIANCE_PARTS as f64);
        let mean = merits.iter().sum::<f64>() / count;
        let variance =
            merits.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count / (count - 1.0);
        (GAIN_ROWS / rows[0].min(rows[1])).max(GAIN_VARIANCES * variance)
    }
}
