//! Rates and counts. A training row gets those of the other stretches of the table, so neither its
//! own label nor its group's reaches it.

use super::Search;
use super::cuts::{intervals, rounded};
use super::residuals::Cells;
use crate::binning::Binning;
use crate::defaults::bins::{MAX_LEVELS, MIN_LEVEL_ROWS};
use crate::defaults::derived::*;
use crate::defaults::folds::FOLDS;
use crate::model::derived::{Derived, Kind, bins_of, keys};
use crate::problem::Problem;

/// The rows that have any weight, by stretch, and within one by unit.
pub(super) struct Stretches<'a> {
    search: Search<'a>,
    members: Vec<Vec<Member>>,
}

#[derive(Clone)]
struct Member {
    row: u32,
    unit: u32,
    /// An independent row has about 1.
    weight: f64,
    label: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    units: f64,
    weight: f64,
    trues: f64,
    /// One more than the latest unit.
    latest: u32,
}

impl Tally {
    fn add(&mut self, &Member { unit, weight, label, .. }: &Member) {
        self.units += f64::from(std::mem::replace(&mut self.latest, unit + 1) != unit + 1);
        self.weight += weight;
        self.trues += weight * f64::from(label);
    }
}

/// The combinations of some inputs' bins, over all the rows.
pub(super) struct Census {
    pub cells: Cells,
    totals: Vec<Tally>,
    /// A cell of fewer units is too rare for the model to hold.
    least: f64,
    /// The keys of the others, ascending, with their cells.
    pub listed: Vec<(u64, usize)>,
}

impl<'a> Stretches<'a> {
    pub fn new(search: Search<'a>) -> Self {
        let Problem { data, population, holdout, .. } = search.problem;
        let (folds, mut members) = (search.stretches(FOLDS), vec![Vec::new(); FOLDS]);
        let n_rows = population.counts().iter().sum::<usize>() as f64;
        let scale = n_rows / holdout.redundancy() / (population.total[0] + population.total[1]);
        for &row in population.rows.iter().flatten() {
            let unit = holdout.groups().map_or(row, |groups| groups[row as usize]);
            let (weight, label) = (population.weights.of(row) * scale, data.labels[row as usize]);
            members[folds.of(row)].push(Member { row, unit, weight, label });
        }
        members.iter_mut().for_each(|members| members.sort_by_key(|it| it.unit));
        Self { search, members }
    }

    pub fn census(&self, inputs: &[usize]) -> Census {
        let Search { problem, binned, .. } = self.search;
        let read = |&input: &usize| {
            let mut bins = vec![0; problem.data.table.n_rows()];
            binned.columns[input].read(0, &mut bins);
            bins
        };
        let bins = Vec::from_iter(inputs.iter().map(read));
        let keys =
            keys(inputs.iter().zip(&bins).map(|(&at, bins)| (&binned.features[at], &bins[..])));
        let cells = Cells::of_keys(keys.iter().copied(), keys.iter().max().map_or(0, |it| it + 1));
        let (mut totals, mut key_of) = (vec![Tally::default(); cells.count], vec![0; cells.count]);
        for member in self.members.iter().flatten() {
            let cell = cells.of_row[member.row as usize] as usize;
            totals[cell].add(member);
            key_of[cell] = keys[member.row as usize];
        }
        let mut least = MIN_LEVEL_ROWS as f64;
        let mut sizes = Vec::from_iter(totals.iter().map(|it| it.units).filter(|&it| it >= least));
        if sizes.len() > MAX_LEVELS {
            least = *sizes.select_nth_unstable_by(MAX_LEVELS, |a, b| b.total_cmp(a)).1 + 1.0;
        }
        let mut listed = Vec::from_iter(
            key_of.into_iter().zip(0..).filter(|it: &(u64, usize)| totals[it.1].units >= least),
        );
        listed.sort_unstable();
        Census { cells, totals, least, listed }
    }

    /// Fills in the cells of a rate or a count. Returns its bins, and each training row's value.
    pub fn look_up(&self, derived: &mut Derived) -> (Binning, Vec<f64>) {
        let Problem { config, population, .. } = self.search.problem;
        let Census { cells, totals, least, listed } = self.census(&derived.inputs);
        let (kind, prior) = (derived.kind, config.event.by_label(population.prior())[1]);
        let value = |it: Tally| match kind {
            Kind::Count => it.units,
            _ => (it.trues + PRIOR_ROWS * prior) / (it.weight + PRIOR_ROWS),
        };

        // The cuts lie between the final values, so that a stretch's own noise seldom crosses one.
        let finals =
            Vec::from_iter(listed.iter().map(|&(_, cell)| rounded(value(totals[cell]), 3)));
        let sized =
            finals.iter().zip(&listed).map(|(&value, &(_, cell))| (value, totals[cell].units));
        let binning = intervals(sized, LOOKUP_BINS, None);
        // The model needs only one value for all the cells of a bin.
        derived.cells = vec![(f64::NAN, Vec::new()); binning.n_ordered() as usize];
        for ((bin, &value), &(key, _)) in
            bins_of(&finals, &binning, 0).into_iter().zip(&finals).zip(&listed)
        {
            let (lowest, keys) = &mut derived.cells[bin as usize];
            *lowest = value.min(*lowest);
            keys.push(key);
        }
        derived.cells.retain(|(_, keys)| !keys.is_empty());

        let cell = |member: &Member| cells.of_row[member.row as usize] as usize;
        let (mut values, mut own) =
            (vec![f64::NAN; cells.of_row.len()], vec![Tally::default(); cells.count]);
        for members in &self.members {
            members.iter().for_each(|member| own[cell(member)].add(member));
            for member in members {
                let (all, own) = (totals[cell(member)], own[cell(member)]);
                // A new row finds a cell listed if the other units alone are enough for that.
                if all.units > least && all.units > own.units {
                    let (weight, trues) = (all.weight - own.weight, all.trues - own.trues);
                    values[member.row as usize] = value(Tally { weight, trues, ..all });
                }
            }
            members.iter().for_each(|member| own[cell(member)] = Tally::default());
        }
        (binning, values)
    }
}
