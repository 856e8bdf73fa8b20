//! The formulas and the parts of dates that are tried. Their number has a bound, however wide the table.

use std::collections::{BTreeMap, BTreeSet};

use super::residuals::{Cells, Residuals, thinned};
use super::screen::{Candidate, Screen, pairs};
use crate::binning::Binning;
use crate::defaults::derived::*;
use crate::error::Result;
use crate::model::derived::{Derived, Kind, Recipe, operands};

/// By input, on some rows.
type Operands = BTreeMap<usize, Vec<f64>>;

impl Screen<'_> {
    /// Every part of a date, and the formulas that do best on a few of the rows.
    pub fn formulas(&mut self, inputs: &[usize]) -> Result<Vec<Candidate>> {
        let (search, problem) = (self.search, self.search.problem);
        let binning = |input: &usize| &search.binned.features[*input].binning;
        let is_number = |it: &usize| matches!(binning(it), Binning::Numeric { cuts, .. } if cuts.len() >= FEWEST_CUTS);
        // A date may be of no use alone, so the pilots' order says little of it.
        let (mut numbers, others): (Vec<_>, Vec<_>) =
            inputs.iter().copied().filter(is_number).partition(|it| binning(it).time().is_some());
        numbers.truncate(LEADING / 2);
        let parts = numbers.iter().flat_map(|&at| Kind::PARTS.map(|kind| Derived::new(kind, [at])));
        let mut shortlist = Vec::from_iter(parts.filter(|it| search.allows(it)));
        numbers.extend(others.into_iter().take(NUMBERS));

        let few = Residuals::new(search, &thinned(&self.rows, FIRST_ROWS));
        let operands = self.operands(&numbers, &few.rows);
        let bands =
            BTreeMap::from_iter(operands.iter().map(|(&at, it)| (at, Cells::of_numbers(it))));
        let alone = BTreeMap::from_iter(
            bands.iter().map(|(&at, it)| (at, few.evidence(it).excess.max(0.0))),
        );
        let kinds = [Kind::Difference, Kind::Ratio, Kind::Product];
        let all = promising(&numbers, &bands)
            .into_iter()
            .flat_map(|pair| kinds.map(|kind| Derived::new(kind, pair)));
        let mut scored = problem.workers.try_map(
            Vec::from_iter(all.filter(|it| search.allows(it))),
            |derived| {
                problem.control.check()?;
                let explained = derived.inputs.iter().map(|at| alone[at]).sum();
                let evidence = few.evidence(&Cells::of_numbers(&values(&derived, &operands)));
                Ok((evidence.beyond(explained), derived))
            },
        )?;
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        shortlist.extend(scored.into_iter().take(SHORTLIST).map(|(_, derived)| derived));

        let read = BTreeSet::from_iter(shortlist.iter().flat_map(|it| &it.inputs));
        let operands = self.operands(read, &self.residuals.rows);
        self.cells.extend(operands.iter().map(|(&at, it)| (at, Cells::of_numbers(it))));
        Ok(problem.workers.map(shortlist, |derived| {
            let values = values(&derived, &operands);
            let cells = match derived.kind.recipe() {
                Recipe::Calendar(_) => {
                    Cells::of_keys(values.iter().map(|it| (it + 1.0) as u64), 33)
                }
                _ => Cells::of_numbers(&values),
            };
            Candidate { derived, cells }
        }))
    }

    fn operands<'i>(&self, inputs: impl IntoIterator<Item = &'i usize>, rows: &[u32]) -> Operands {
        let read = |&input: &usize| {
            let column = &self.search.problem.data.table.columns[input];
            (input, operands(column.gather(rows), column, &self.search.binned.features[input]))
        };
        inputs.into_iter().map(read).collect()
    }

    /// A difference or a ratio the way that people would write it: with few zeros below the line, and
    /// rising with the event or, between two dates, positive.
    pub fn turned(&self, mut derived: Derived) -> Derived {
        let Recipe::Formula(operator @ ('-' | '/')) = derived.kind.recipe() else { return derived };
        let operands = self.operands(&derived.inputs, &self.residuals.rows);
        let zeros = |side: usize| {
            operands[&derived.inputs[side]]
                .iter()
                .filter(|&&it| operator == '/' && it == 0.0)
                .count()
        };
        let values = values(&derived, &operands);
        let bands = Cells::of_numbers(&values).of_row;
        let mean_band = |class: bool| {
            let own = bands
                .iter()
                .zip(&self.rows)
                .filter(|&(&band, row)| row.label == class && (band as usize) < BANDS);
            own.clone().map(|(&band, _)| f64::from(band)).sum::<f64>() / own.count() as f64
        };
        let is_backwards = match self.search.is_gap(&derived) {
            true => {
                values.iter().filter(|it| it.is_normal()).map(|it| it.signum()).sum::<f64>() < 0.0
            }
            false => mean_band(true) < mean_band(false),
        };
        if zeros(0) < zeros(1) || zeros(0) == zeros(1) && is_backwards {
            derived.inputs.reverse();
        }
        derived
    }
}

fn values(derived: &Derived, operands: &Operands) -> Vec<f64> {
    derived.kind.recipe().apply(&Vec::from_iter(derived.inputs.iter().map(|at| &operands[at][..])))
}

/// The pairs of the leading columns, and then those that move most closely together: what parts two
/// such columns is what rules on each are slowest to find, so neither need look useful.
fn promising(numbers: &[usize], bands: &BTreeMap<usize, Cells>) -> Vec<[usize; 2]> {
    let (mut all, most) =
        (Vec::from_iter(pairs(numbers)), (PAIRS_PER_COLUMN * numbers.len()).min(PAIRS));
    if all.len() > most {
        let centred = |(&input, Cells { of_row, .. }): (&usize, &Cells)| {
            let some = of_row.iter().step_by(of_row.len().div_ceil(CORRELATED_ROWS));
            let mean = some.clone().sum::<u32>() as f64 / some.len() as f64;
            (input, Vec::from_iter(some.map(|&band| (4.0 * (f64::from(band) - mean)) as i16)))
        };
        let centred = BTreeMap::from_iter(bands.iter().map(centred));
        let dot = |a: usize, b: usize| {
            let products =
                centred[&a].iter().zip(&centred[&b]).map(|(&a, &b)| i32::from(a) * i32::from(b));
            f64::from(products.sum::<i32>())
        };
        let squares = BTreeMap::from_iter(numbers.iter().map(|&at| (at, dot(at, at) + 1.0)));
        let distance = |&[a, b]: &[usize; 2]| {
            (-1e9 * dot(a, b).abs() / (squares[&a] * squares[&b]).sqrt()) as i64
        };
        all[most.min(LEADING * (LEADING - 1) / 2)..].sort_by_cached_key(distance);
        all.truncate(most);
    }
    all
}
