//! The formulas and the parts of dates that are tried. Their number has a bound, however wide the table.

use std::collections::{BTreeMap, BTreeSet};

use super::ColumnSearch;
use super::residuals::{Cells, Residuals, thinned};
use super::screen::{Proposal, Screen, pairs};
use crate::binning::Binning;
use crate::data::DAY;
use crate::defaults::derived::*;
use crate::error::Result;
use crate::model::derived::{Derived, Kind, Recipe, operands};

/// By input, on some rows.
type Operands = BTreeMap<usize, Vec<f64>>;

impl Screen<'_> {
    /// Every part of a date, and the formulas that do best on a few of the rows.
    pub fn formulas(&mut self, inputs: &[usize]) -> Result<Vec<Proposal>> {
        let (search, problem) = (self.search, self.search.problem);
        let binning = |input: &usize| &search.binned.features[*input].binning;
        let is_number = |it: &usize| matches!(binning(it), Binning::Numeric { cuts, .. } if cuts.len() >= FEWEST_CUTS);
        // A date may be of no use alone, so its place among the inputs says little of it.
        let (mut numbers, others): (Vec<_>, Vec<_>) =
            inputs.iter().copied().filter(is_number).partition(|it| binning(it).time().is_some());
        numbers.truncate(LEADING / 2);
        let dates = numbers.clone();
        numbers.extend(others.into_iter().take(NUMBERS));

        let few = Residuals::new(search, &thinned(&self.rows, FIRST_ROWS));
        let operands = self.operands(&numbers, &few.rows);
        let parts = dates.iter().flat_map(|&at| Kind::PARTS.map(|kind| Derived::new(kind, [at])));
        let is_tried = |part: &Derived| {
            search.allows(part) && has_cycle(part.kind, &operands[&part.inputs[0]])
        };
        let mut shortlist = Vec::from_iter(parts.filter(is_tried));

        let bands =
            BTreeMap::from_iter(operands.iter().map(|(&at, it)| (at, Cells::of_numbers(it))));
        let alone = BTreeMap::from_iter(
            bands.iter().map(|(&at, it)| (at, few.evidence(it).excess.max(0.0))),
        );
        let kinds = [Kind::Difference, Kind::Quotient, Kind::Product];
        let all = promising(&numbers, &bands)
            .into_iter()
            .flat_map(|pair| kinds.map(|kind| Derived::new(kind, pair)));
        let mut scored = problem.workers.try_map(
            Vec::from_iter(all.filter(|it| search.allows(it))),
            |derived| {
                problem.control.check()?;
                let explained = derived.inputs.iter().map(|at| alone[at]).sum();
                let evidence =
                    few.evidence(&Cells::of_numbers(&search.values(&derived, &operands)));
                Ok((evidence.beyond(explained), derived))
            },
        )?;
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        shortlist.extend(scored.into_iter().take(SHORTLIST).map(|(_, derived)| derived));

        let read = BTreeSet::from_iter(shortlist.iter().flat_map(|it| &it.inputs));
        let operands = self.operands(read, &self.residuals.rows);
        self.cells.extend(operands.iter().map(|(&at, it)| (at, Cells::of_numbers(it))));
        Ok(problem.workers.map(shortlist, |derived| {
            let values = search.values(&derived, &operands);
            let cells = match derived.kind.recipe() {
                Recipe::Calendar(_) => {
                    Cells::of_keys(values.iter().map(|it| (it + 1.0) as u64), 33)
                }
                _ => Cells::of_numbers(&values),
            };
            Proposal { derived, cells }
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
        let values = self.search.values(&derived, &operands);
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

impl ColumnSearch<'_> {
    fn values(self, derived: &Derived, operands: &Operands) -> Vec<f64> {
        let inputs = Vec::from_iter(derived.inputs.iter().map(|at| &operands[at][..]));
        derived.kind.apply(&inputs, self.binned.features[derived.inputs[0]].binning.calendar())
    }
}

/// Whether the dates span more than one cycle of this part, in steps of less than one. If not, the part is
/// only another name for a few dates, and would carry their level into the future unchecked.
fn has_cycle(part: Kind, dates: &[f64]) -> bool {
    let cycle_in_days = match part {
        Kind::Hour => 1.0,
        Kind::Weekday => 7.0,
        Kind::Day => 31.0,
        _ => 366.0,
    };
    let cycle = cycle_in_days * DAY;
    let mut dates = Vec::from_iter(dates.iter().copied().filter(|date| date.is_finite()));
    dates.sort_unstable_by(f64::total_cmp);
    dates.dedup();
    matches!(dates[..], [first, .., last] if last - first > cycle)
        && dates.windows(2).any(|pair| pair[1] - pair[0] < cycle)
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
