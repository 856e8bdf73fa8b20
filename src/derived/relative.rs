//! A number over its category's usual value, such as a price over the median price of its product.

use std::collections::BTreeMap;

use super::ColumnSearch;
use super::residuals::Cells;
use super::screen::{Proposal, Screen};
use crate::binning::codes::Codes;
use crate::defaults::bins::{MIN_LEVEL_ROWS, PER_FEATURE};
use crate::defaults::derived::*;
use crate::defaults::levels::{FEW, RATE_DIGITS};
use crate::encode::DerivedColumn;
use crate::encode::cuts::{intervals, rounded};
use crate::model::derived::{Derived, Kind, bins_of, operands};

/// A median is worked out again once its level has this many times the rows.
const REFRESH: f64 = 1.25;

/// A row of one level.
#[derive(Clone, Copy)]
struct LevelRow {
    position: usize,
    period: usize,
    group: u32,
    value: f64,
}

struct Relative {
    /// For each of the rows that were given.
    values: Vec<f64>,
    /// The usual value of each level that has one.
    usual: Vec<(u32, f64)>,
}

impl Screen<'_> {
    /// Each of the most useful numbers against each of the most useful categories.
    pub fn relatives(&mut self, inputs: &[usize]) -> Vec<Proposal> {
        let (search, rows) = (self.search, &self.residuals.rows);
        let feature = |input: &usize| &search.binned.features[*input];
        let is_number = |it: &usize| feature(it).binning.n_ordered() as usize > MANY_LEVELS;
        let is_category =
            |it: &usize| feature(it).binning.n_ordered() == 0 && feature(it).shares.len() > FEW;
        let mut definitions = Vec::new();
        for category in inputs.iter().copied().filter(is_category).take(RELATIVE) {
            let pairs = inputs.iter().copied().filter(is_number).map(|number| [number, category]);
            let all = pairs.map(|pair| Derived::new(Kind::Relative, pair));
            definitions.extend(all.filter(|it| search.allows(it)).take(RELATIVE));
        }
        for definition in &definitions {
            let [number, category] = [0, 1].map(|at| definition.inputs[at]);
            let numbers = || Cells::of_numbers(&search.numbers(number, rows));
            self.cells.entry(number).or_insert_with(numbers);
            self.cells
                .entry(category)
                .or_insert_with(|| Cells::of_input(search.binned, category, rows));
        }
        search.problem.workers.map(definitions, |derived| {
            let cells = Cells::of_numbers(&search.relative(&derived, rows).values);
            Proposal { derived, cells }
        })
    }
}

impl ColumnSearch<'_> {
    /// `None` if no level has a usual value.
    pub(super) fn relative_column(self, mut definition: Derived) -> Option<DerivedColumn> {
        let population = self.problem.population;
        let n_rows = self.problem.data.table.n_rows();
        let rows =
            Vec::from_iter((0..n_rows as u32).filter(|&row| population.weights.of(row) > 0.0));
        let Relative { values, usual } = self.relative(&definition, &rows);

        let mut levels_by_value = BTreeMap::<_, Vec<u64>>::new();
        for (level, value) in usual {
            levels_by_value.entry(value.to_bits()).or_default().push(level.into());
        }
        let cell = |(bits, levels)| (f64::from_bits(bits), levels);
        definition.cells = levels_by_value.into_iter().map(cell).collect();
        definition.cells.first()?;

        let surveyed = values.iter().step_by(values.len().div_ceil(ROWS));
        let max_bins = self.problem.config.bins.max_bins.min(PER_FEATURE);
        let binning = intervals(surveyed.map(|&it| (rounded(it, DIGITS), 1.0)), max_bins, None);
        let missing = binning.n_bins() - 1;
        let mut bins = vec![missing; n_rows];
        for (&row, bin) in rows.iter().zip(bins_of(&values, &binning, missing)) {
            bins[row as usize] = bin;
        }
        let codes = Codes::dense(bins, binning.n_bins() as usize);
        let feature = codes.described(binning, false, population);
        Some(DerivedColumn { definition, feature, codes, lookup: None })
    }

    fn numbers(self, input: usize, rows: &[u32]) -> Vec<f64> {
        let column = &self.problem.data.table.columns[input];
        operands(column.gather(rows), column, &self.binned.features[input])
    }

    /// With the usual values that these ascending `rows` have. With a time, a row's comes from earlier
    /// periods only: a customer's later rows may tell what became of this one.
    fn relative(self, definition: &Derived, rows: &[u32]) -> Relative {
        let [number, category] = [0, 1].map(|at| definition.inputs[at]);
        let (feature, groups) = (&self.binned.features[category], self.problem.sampler.groups());
        let numbers = self.numbers(number, rows);
        let mut by_level = vec![Vec::new(); feature.shares.len()];
        self.binned.columns[category].visit(rows, 0.., |position: usize, level| {
            let (row, value) = (rows[position], numbers[position]);
            if !value.is_nan() && Some(level) != feature.binning.other_levels() {
                let period = if self.batches.is_in_time { self.batches.folds.of(row) } else { 0 };
                let group = groups.map_or(row, |groups| groups[row as usize]);
                by_level[level as usize].push(LevelRow { position, period, group, value });
            }
        });

        let mut found = Relative { values: vec![f64::NAN; rows.len()], usual: Vec::new() };
        for (level, mut members) in (0..).zip(by_level) {
            let Some(overall) = usual_value(&members) else { continue };
            found.usual.push((level, overall));
            members.sort_by_key(|member| member.period);
            let mut usual = (!self.batches.is_in_time).then_some(overall);
            let (mut earlier, mut counted) = (0, 0);
            for period in members.chunk_by(|a, b| a.period == b.period) {
                if earlier as f64 > REFRESH * counted as f64 {
                    (usual, counted) = (usual_value(&members[..earlier]), earlier);
                }
                for member in period {
                    found.values[member.position] = member.value / usual.unwrap_or(f64::NAN);
                }
                earlier += period.len();
            }
        }
        found
    }
}

/// The median, if it is positive and enough groups have a say in it.
fn usual_value(members: &[LevelRow]) -> Option<f64> {
    let mut groups = Vec::with_capacity(MIN_LEVEL_ROWS);
    for member in members {
        if groups.len() < MIN_LEVEL_ROWS && !groups.contains(&member.group) {
            groups.push(member.group);
        }
    }
    if groups.len() < MIN_LEVEL_ROWS {
        return None;
    }
    let mut values = Vec::from_iter(members.iter().map(|member| member.value));
    let (_, &mut median, _) = values.select_nth_unstable_by(members.len() / 2, f64::total_cmp);
    (median > 0.0).then(|| rounded(median, RATE_DIGITS))
}
