//! Crosses of columns of many levels. Each of their cells is too small to screen or to give a rate,
//! but together they add up. So during the fit a cross is a category, whose levels only the ridge
//! regression of the effects may read, and it ends as a table of what that has found.

use super::Search;
use super::columns::Column;
use super::cuts::{intervals, rounded};
use super::rates::Stretches;
use super::residuals::{Cells, Residuals};
use super::screen::pairs;
use crate::binning::codes::Codes;
use crate::binning::{Binning, Feature};
use crate::data::Row;
use crate::defaults::bins::PER_FEATURE;
use crate::defaults::derived::*;
use crate::error::Result;
use crate::model::Parts;
use crate::model::derived::{Derived, Kind};
use crate::model::rules::{Condition, Rule, steps};

impl Search<'_> {
    /// The pairs among the `inputs` of many levels that say most on their own, on these `rows`.
    pub fn crosses(self, inputs: &[u32], rows: &[Row]) -> Result<Vec<Column>> {
        let (problem, features) = (self.problem, &self.binned.features);
        let has_many = |&at: &usize| {
            features[at].binning.other_levels().is_some() && features[at].shares.len() > MANY_LEVELS
        };
        let many = inputs.iter().map(|&at| at as usize).filter(has_many);
        let mut many = Vec::from_iter(
            many.filter(|&at| self.allows(&Derived::new(Kind::Cross, [at]))).take(NUMBERS),
        );
        if many.len() < 2 || problem.data.table.n_rows() > CROSSED_ROWS {
            return Ok(Vec::new());
        }
        if many.len() > CROSSED / 2 {
            let labels =
                Residuals::new(self, &Residuals::sample(self, rows, &vec![0.0; rows.len()]));
            many.sort_by_cached_key(|&at| {
                -labels.evidence(&Cells::of_input(self.binned, at, &labels.rows)).excess as i64
            });
            many.truncate(CROSSED / 2);
        }
        let crosses = pairs(&many).map(|pair| Derived::new(Kind::Cross, pair));
        let stretches = Stretches::new(self);
        let columns = problem.workers.try_map(
            Vec::from_iter(crosses.filter(|it| self.allows(it))),
            |mut derived| {
                problem.control.check()?;
                let census = stretches.census(&derived.inputs);
                let binning = Binning::Coded {
                    levels: (0..census.listed.len()).map(|at| at as f64).collect(),
                };
                let mut bin_of = vec![binning.n_bins() - 1; census.cells.count];
                for (bin, (key, cell)) in (0..).zip(census.listed) {
                    bin_of[cell] = bin;
                    derived.cells.push((bin.into(), vec![key]));
                }
                let codes = Codes::Wide(
                    census.cells.of_row.iter().map(|&cell| bin_of[cell as usize]).collect(),
                );
                let mut feature = codes.described(binning, false, problem.population);
                feature.stand_for_itself(feature.shares.len() - 1);
                Ok(Column { derived, feature, codes })
            },
        )?;
        Ok(columns.into_iter().filter(|it| !it.derived.cells.is_empty()).collect())
    }
}

/// Gives each cell of a cross its log-odds for a value, and forgets the cells that score as an
/// unlisted one does.
pub(crate) fn tabulate(parts: &mut Parts) {
    let first = parts.n_inputs();
    for (at, sums) in steps(&parts.rules, &parts.features).split_off(&first) {
        let (derived, shares) = (&mut parts.derived[at - first], &parts.features[at].shares);
        if derived.kind != Kind::Cross {
            continue;
        }
        let unlisted = sums[sums.len() - 1];
        let mut cells = Vec::from_iter(
            derived
                .cells
                .iter()
                .zip(&sums)
                .zip(shares)
                .map(|((cell, &sum), &share)| (sum, cell.1[0], share)),
        );
        cells.retain(|cell| cell.0 != unlisted);
        cells.sort_by_key(|cell| cell.0);
        let classes = Vec::from_iter(cells.chunk_by(|a, b| a.0 == b.0));
        let value =
            |sum: i32| rounded(parts.scale * (f64::from(sum) - f64::from(unlisted)), DIGITS);
        let binning = intervals(classes.iter().map(|it| (value(it[0].0), 1.0)), PER_FEATURE, None);

        let (mut values, mut shares) =
            (vec![unlisted; binning.n_bins() as usize], vec![0.0; binning.n_bins() as usize]);
        derived.cells.clear();
        for class in classes {
            let bin =
                binning.cuts().unwrap_or_default().partition_point(|&cut| cut < value(class[0].0));
            values[bin] = class[0].0;
            shares[bin] += class.iter().map(|cell| cell.2).sum::<f64>();
            derived.cells.push((value(class[0].0), class.iter().map(|cell| cell.1).collect()));
        }
        let missing = shares.len() - 1;
        shares[missing] = (1.0 - shares.iter().sum::<f64>()).max(0.0);
        parts.features[at] = Feature { binning, shares, inexact: false };
        parts.features[at].stand_for_itself(missing);
        parts.rules.retain(|rule| rule.condition.feature as usize != at);
        if derived.cells.is_empty() {
            parts.offset += parts.scale * f64::from(unlisted);
            continue;
        }
        let rule = |(bin, value): (u32, i32)| Rule {
            depth: 0,
            condition: Condition::new(at, [(bin, bin + 1)]),
            value,
        };
        parts.rules.extend((0..).zip(values).filter(|it| it.1 != 0).map(rule));
    }
}
