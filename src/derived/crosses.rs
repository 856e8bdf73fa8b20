//! Crosses of columns of many levels. Each of their cells is too small to screen or to give a rate,
//! but together they add up. So during the fit a cross is a category, whose levels only the ridge
//! regression of the additive model may read, and it ends as a table of what that has found.

use super::ColumnSearch;
use super::residuals::{Cells, Residuals};
use super::screen::pairs;
use crate::binning::codes::Codes;
use crate::binning::{Binning, Feature};
use crate::defaults::bins::PER_FEATURE;
use crate::defaults::derived::*;
use crate::encode::cuts::{intervals, rounded};
use crate::encode::{Combinations, DerivedColumn};
use crate::error::Result;
use crate::model::Parts;
use crate::model::derived::{Derived, Kind};
use crate::model::rules::{Condition, Rule, steps};
use crate::rows::WeightedRow;

impl ColumnSearch<'_> {
    /// The pairs among those `categories` of many levels that say most on their own, on these `rows`.
    pub fn crosses(self, categories: &[usize], rows: &[WeightedRow]) -> Result<Vec<DerivedColumn>> {
        let problem = self.problem;
        let is_crossed = |&input: &usize| {
            self.binned.features[input].shares.len() > MANY_LEVELS
                && self.allows(&Derived::new(Kind::Cross, [input]))
        };
        let mut many = Vec::from_iter(categories.iter().copied().filter(is_crossed).take(NUMBERS));
        if many.len() < 2 || problem.population.n_rows() > CROSSED_ROWS {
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
        let crosses = Vec::from_iter(crosses.filter(|cross| self.allows(cross)));
        let columns = problem.workers.try_map(crosses, |cross| {
            problem.control.check()?;
            Ok(self.as_category(cross))
        })?;
        Ok(columns.into_iter().filter(|it| !it.definition.cells.is_empty()).collect())
    }

    /// Each listed combination is a level, and the others are the rare ones.
    fn as_category(self, mut definition: Derived) -> DerivedColumn {
        let Combinations { keys, codes } =
            Combinations::new(self.binned, &definition.inputs, self.batches);
        let binning = Binning::Coded { levels: (0..keys.len()).map(|at| at as f64).collect() };
        let (other, missing) = (keys.len() as u32, keys.len() as u32 + 1);
        definition.cells =
            (0..).zip(keys).map(|(level, key)| (f64::from(level), vec![key])).collect();
        // A look-up's unlisted values are missing.
        let levels = codes.to_vec(self.problem.data.table.n_rows()).into_iter();
        let codes = Codes::Wide(levels.map(|it| if it == other { missing } else { it }).collect());
        let mut feature = codes.described(binning, false, self.problem.population);
        feature.stand_for_itself(missing as usize);
        DerivedColumn { definition, feature, codes, lookup: None }
    }
}

/// A combination of levels, with the sum of its rules and its share of the rows.
struct CrossCell {
    sum: i32,
    key: u64,
    share: f64,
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
            derived.cells.iter().zip(&sums).zip(shares).map(|((cell, &sum), &share)| CrossCell {
                sum,
                key: cell.1[0],
                share,
            }),
        );
        cells.retain(|cell| cell.sum != unlisted);
        cells.sort_by_key(|cell| cell.sum);
        let classes = Vec::from_iter(cells.chunk_by(|a, b| a.sum == b.sum));
        let value =
            |sum: i32| rounded(parts.scale * (f64::from(sum) - f64::from(unlisted)), DIGITS);
        let binning =
            intervals(classes.iter().map(|it| (value(it[0].sum), 1.0)), PER_FEATURE, None);

        let (mut values, mut shares) =
            (vec![unlisted; binning.n_bins() as usize], vec![0.0; binning.n_bins() as usize]);
        derived.cells.clear();
        for class in classes {
            let bin = binning
                .cuts()
                .unwrap_or_default()
                .partition_point(|&cut| cut < value(class[0].sum));
            values[bin] = class[0].sum;
            shares[bin] += class.iter().map(|cell| cell.share).sum::<f64>();
            derived.cells.push((value(class[0].sum), class.iter().map(|cell| cell.key).collect()));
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
