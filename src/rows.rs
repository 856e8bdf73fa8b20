//! Labelled rows, as the fit passes them around.

use crate::data::{ByClass, Mass, Population};

/// A row of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WeightedRow {
    pub is_event: bool,
    /// Its position in the table.
    pub index: u32,
    pub weight: f64,
}

/// A row with a model's score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ScoredRow {
    pub is_event: bool,
    pub score: f64,
    pub weight: f64,
}

impl WeightedRow {
    /// Its place in a [`Mass`].
    pub fn class(&self) -> usize {
        usize::from(self.is_event)
    }

    pub fn scored(&self, score: f64) -> ScoredRow {
        ScoredRow { is_event: self.is_event, score, weight: self.weight }
    }
}

impl ScoredRow {
    /// The rows that share one score, as one row of each class.
    pub fn of_each_class(score: f64, mass: Mass<f64>) -> [Self; 2] {
        [false, true].map(|is_event| Self { is_event, score, weight: mass[usize::from(is_event)] })
    }

    /// Its place in a [`Mass`].
    pub fn class(&self) -> usize {
        usize::from(self.is_event)
    }
}

impl Population {
    /// Drawn rows, weighted to stand for their whole class.
    pub fn represented(&self, drawn: &ByClass) -> Vec<WeightedRow> {
        let mut rows = Vec::with_capacity(drawn[0].len() + drawn[1].len());
        for (class, members) in drawn.iter().enumerate() {
            let factor = self.total[class] / self.weights.sum(members);
            rows.extend(members.iter().map(|&index| WeightedRow {
                is_event: class == 1,
                index,
                weight: self.weights.of(index) * factor,
            }));
        }
        rows
    }
}

/// The rows whose score is not NaN, weighted to stand for all the rows of their class. `None` if a
/// class has no such row.
pub(crate) fn with_scores(rows: &[WeightedRow], scores: &[f64]) -> Option<Vec<ScoredRow>> {
    let (mut all, mut kept) = ([0.0; 2], [0.0; 2]);
    let mut scored = Vec::with_capacity(rows.len());
    for (row, &score) in rows.iter().zip(scores) {
        all[row.class()] += row.weight;
        if !score.is_nan() {
            kept[row.class()] += row.weight;
            scored.push(row.scored(score));
        }
    }
    for row in &mut scored {
        row.weight *= all[row.class()] / kept[row.class()];
    }
    (kept[0] > 0.0 && kept[1] > 0.0).then_some(scored)
}

/// Whether there are at `least` so many rows of each class.
pub(crate) fn suffice(rows: &[ScoredRow], least: Mass<f64>) -> bool {
    let events = rows.iter().filter(|row| row.is_event).count();
    (rows.len() - events) as f64 >= least[0] && events as f64 >= least[1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_that_have_a_score_stand_for_their_class() {
        let row = |is_event, weight| WeightedRow { is_event, index: 0, weight };
        let rows = [row(false, 1.0), row(false, 3.0), row(true, 2.0)];
        let found = with_scores(&rows, &[0.1, f64::NAN, 0.3]).unwrap();
        assert_eq!(found, [row(false, 4.0).scored(0.1), row(true, 2.0).scored(0.3)]);
        assert_eq!(with_scores(&rows, &[0.1, 0.2, f64::NAN]), None);
        assert!(suffice(&found, [1.0, 1.0]) && !suffice(&found, [1.0, 2.0]));
    }
}
