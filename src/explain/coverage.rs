//! What each of a model's rules does on some labelled rows.

use ndarray::ArrayView1;

use super::tables::listed_rules;
use crate::binning::codes::Codes;
use crate::binning::encoder::BLOCK;
use crate::data::{Dataset, Mass, Population};
use crate::error::{Result, ensure};
use crate::metric::Ranking;
use crate::model::rules::Condition;
use crate::model::{Model, start_score};
use crate::rows::WeightedRow;
use crate::workers::Workers;

/// Statistics of the rows that meet one rule's conditions. With weights, every count is a sum of
/// weights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RuleCoverage {
    /// The number of rows that meet the conditions.
    pub rows: f64,
    /// The number of those rows that are events.
    pub events: f64,
    /// The total value of those events, or 0 if no values were given.
    pub value: f64,
    /// How much the model's metric falls if this rule is removed and the other rules stay as they
    /// are.
    pub metric_loss: f64,
}

/// A row with its score in two parts. The rules' part is whole, so taking a rule out keeps ties exact.
#[derive(Clone, Copy)]
struct PartedRow {
    row: WeightedRow,
    points: i32,
    rest: f64,
}

impl Model {
    /// Measures each rule on labelled data. The result has one entry for each row of
    /// [`Model::rule_table`], in the same order. `values` gives what each row of `data` is worth if
    /// it is an event, such as the amount of a fraud.
    pub fn rule_coverage(
        &self,
        data: &Dataset,
        values: Option<ArrayView1<f64>>,
    ) -> Result<Vec<RuleCoverage>> {
        let (parts, table) = (&self.parts, &*self.arranged(&data.table)?);
        let population = Population::new(data, parts.event)?;
        let n_rows = table.n_rows();
        ensure!(
            values.is_none_or(|it| it.len() == n_rows),
            "value must have one entry for each of the {n_rows} rows"
        );
        let workers = Workers::new(table.n_jobs, parts.rules.len() * n_rows / 100_000)?;

        let encoders = self.encoders(table)?;
        let binned = self.deriver().rows(&parts.features, &encoders, 0..n_rows);
        let mut columns = vec![None; parts.features.len()];
        for feature in parts.rules.iter().map(|rule| rule.condition.feature as usize) {
            columns[feature].get_or_insert_with(|| {
                let mut bins = vec![0; n_rows];
                for (block, bins) in bins.chunks_mut(BLOCK).enumerate() {
                    binned.read(feature, block * BLOCK, bins);
                }
                Codes::dense(bins, parts.features[feature].shares.len())
            });
        }
        // For each row, how many of the conditions it meets before the first that it fails.
        let conditions_met = |conditions: &[&Condition]| {
            let mut met = vec![0; n_rows];
            for (count, condition) in (0..).zip(conditions) {
                let column = columns[condition.feature as usize].as_ref().expect("it was read");
                column.relabel(0, &condition.bins, count, count + 1, &mut met);
            }
            met
        };

        let scores = self.decision_function(table)?;
        let parted = |row: WeightedRow| {
            let at = row.index as usize;
            let rest = start_score(&parts.curves, parts.init_weight.unwrap_or(0.0), table, at);
            let points = ((scores[at] - parts.offset - rest) / parts.scale).round() as i32;
            PartedRow { row, points, rest }
        };
        let mut rows =
            Vec::from_iter(population.represented(&population.rows).into_iter().map(parted));
        let score = |it: &PartedRow| parts.event.turn(parts.scale * f64::from(it.points) + it.rest);
        rows.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let metric = |mut rows: Vec<PartedRow>| {
            // This sort merges runs that are in order already, in one pass.
            rows.sort_by(|a, b| score(b).total_cmp(&score(a)));
            let scored = rows.iter().map(|it| it.row.scored(score(it)));
            parts.metric.value(&Ranking::weighted(scored, &Workers::SERIAL))
        };
        let with_all = metric(rows.clone());

        let constant = (Vec::new(), 0);
        workers.try_map(
            [constant].into_iter().chain(listed_rules(parts)),
            |(conditions, points)| {
                table.check_cancelled()?;
                let met = conditions_met(&conditions);
                let is_covered =
                    |it: &PartedRow| usize::from(met[it.row.index as usize]) == conditions.len();
                let (mut covered, others): (Vec<_>, Vec<_>) =
                    rows.iter().copied().partition(is_covered);
                let (mut mass, mut value): (Mass<f64>, f64) = ([0.0; 2], 0.0);
                for PartedRow { row, points: own, .. } in &mut covered {
                    let weight = data.weights.map_or(1.0, |weights| weights[row.index as usize]);
                    mass[row.class()] += weight;
                    if let Some(values) = values.filter(|_| row.is_event) {
                        value += weight * values[row.index as usize];
                    }
                    *own -= points;
                }
                let metric_loss = with_all - metric([covered, others].concat());
                Ok(RuleCoverage { rows: mass[0] + mass[1], events: mass[1], value, metric_loss })
            },
        )
    }
}
