//! The one reading of how a table's rows relate.
//!
//! Equal rows are one group. Every row is still learned from, so a wrong guess only makes the fit
//! cautious. The exception is a table of few patterns, in which new rows will equal old ones: there
//! each row, or each count, is an observation. Near copies may be either, and only temper the
//! probabilities.

use super::copies::{Equal, Fingerprint, LabelledRow, chance_of_equal, equal_rows, prints};
use super::counts::common_unit;
use super::neighbours::near_pairs;
use crate::data::{Dataset, Population};
use crate::defaults::groups::*;
use crate::error::{Error, Result};
use crate::params::Config;
use crate::random::{Stream, choose, random};
use crate::workers::Workers;

pub(crate) enum Reading {
    /// The user's groups, or else each row on its own.
    AsGiven,
    /// Each row's group, numbered in the order of their first rows.
    Groups(Vec<u32>),
    /// This much weight is one observation.
    Counts(f64),
}

impl Reading {
    pub fn of(
        data: &Dataset,
        population: &Population,
        config: &Config,
        workers: &Workers,
    ) -> Result<Self> {
        let counts = || {
            // Weights of 1 or more may be counts that were adjusted.
            let is_heavy = data.weights.into_iter().flatten().all(|&it| it == 0.0 || it >= 1.0);
            let unit = if is_heavy { Some(1.0) } else { common_unit(data) };
            let problem = "sample_weight cannot be read as counts of rows, because it has values \
                below 1 and no common unit that they are all multiples of. Pass the counts \
                themselves, or set count_weights=False.";
            unit.map(|unit| Self::Counts(unit * population.scale))
                .ok_or(Error::Data(problem.into()))
        };
        if data.weights.is_some() && config.count_weights == Some(true) {
            return counts();
        }
        if data.groups.is_some() {
            return Ok(Self::AsGiven);
        }
        let table = &data.table;
        let n_rows = population.counts().iter().sum::<usize>() as f64;
        let share = screened_share(population);
        let screened = drawn(population, share);
        let least = REPEATED * share * population.rarer() as f64 * share;
        let sample = prints(table, &screened, workers);
        let mut links = Vec::new();
        if (sample.len() - equal_rows(&sample).count()) as f64 > least {
            let prints =
                if share < 1.0 { prints(table, &drawn(population, 1.0), workers) } else { sample };
            let chance = chance_of_equal(table, &config.bins, &screened);
            let may_count = data.weights.is_some() && config.count_weights.is_none();
            if may_count
                && are_counts(data, population, &prints, chance)
                && let Ok(counts) = counts()
            {
                return Ok(counts);
            }
            // A row that is entered once with each label is one row with a soft label.
            let is_soft = |rows: &Equal| data.weights.is_some() && rows.0.map(<[_]>::len) == [1; 2];
            let is_mixed = |rows: &Equal| rows.has_both_labels() && !is_soft(rows);
            let rarer = population.rarer_class();
            let mixed: usize =
                equal_rows(&prints).filter(is_mixed).map(|rows| rows.0[rarer].len()).sum();
            let pairs: usize = equal_rows(&prints).map(|rows| rows.len() * (rows.len() - 1)).sum();
            if mixed as f64 > MOST_DISAGREEING * population.rarer() as f64
                || chance * n_rows * n_rows > MOST_EQUAL_BY_CHANCE * pairs as f64
            {
                return Ok(Self::AsGiven);
            }
            for rows in equal_rows(&prints).filter(|rows| !is_mixed(rows)) {
                let mut rows = rows.0.into_iter().flatten().map(|row| row.index);
                let first = rows.next().unwrap_or(0);
                links.extend(rows.map(|row| (first, row)));
            }
        }
        Ok(linked_groups(table.n_rows(), &links, population).map_or(Self::AsGiven, Self::Groups))
    }
}

/// The groups that near copies would make, if many rows have one.
pub(crate) fn near_copies(data: &Dataset, population: &Population) -> Option<Vec<u32>> {
    let share = screened_share(population);
    let found = near_pairs(&data.table, &drawn(population, share), 1).len() as f64;
    if found < REPEATED * share * share * population.rarer() as f64 || found == 0.0 {
        return None;
    }
    let mut links = near_pairs(&data.table, &drawn(population, 1.0), NEIGHBOUR_SEARCHES);
    links.first()?;
    // The first row of each group of exact copies.
    let mut firsts = Vec::new();
    for (row, &group) in (0..).zip(data.groups.iter().flat_map(|groups| groups.iter())) {
        firsts.extend((group as usize == firsts.len()).then_some(row));
        links.push((firsts[group as usize], row));
    }
    linked_groups(data.table.n_rows(), &links, population)
}

/// A sample of this share shows whether there is anything to look for.
fn screened_share(population: &Population) -> f64 {
    (SCREENED / (population.counts().iter().sum::<usize>() as f64).sqrt()).min(1.0)
}

/// This share of each class, in the order of the table.
fn drawn(population: &Population, share: f64) -> Vec<LabelledRow> {
    let (mut all, random) = (Vec::new(), &mut random(0, Stream::Copies, 0));
    for (class, rows) in population.rows.iter().enumerate() {
        let rows = choose(rows, (share * rows.len() as f64).ceil() as usize, random);
        all.extend(rows.into_iter().map(|index| LabelledRow { is_event: class == 1, index }));
    }
    all.sort_by_key(|row| row.index);
    all
}

/// Whether the table was grouped, as by `value_counts()`. A pattern then has a row for each label,
/// where equal rows that are independent would split evenly at most half of the time.
fn are_counts(
    data: &Dataset,
    population: &Population,
    prints: &[Fingerprint],
    chance: f64,
) -> bool {
    let weight = |rows: Equal| rows.weights(population).iter().sum::<f64>();
    let repeated = equal_rows(prints).filter(|rows| rows.len() > 1);
    let even = repeated.clone().filter(|rows| rows.0[0].len() == rows.0[1].len()).map(weight);
    let total = population.total[0] + population.total[1];
    let paired = even.clone().sum::<f64>();
    let evenly = paired / repeated.clone().map(weight).sum::<f64>();
    let widely = paired / total;
    let unit = common_unit(data).map(|unit| unit * population.scale);
    // Soft labels add up to one weight, and need no coarse columns.
    let first = even.clone().next().unwrap_or(0.0);
    let is_soft = unit.is_none_or(|unit| even.clone().all(|sum| (sum - first).abs() < unit / 2.0));
    if widely < REPEATED || is_soft && chance * prints.len() as f64 <= 1.0 {
        return false;
    }
    // Counts that leave some patterns without a label have small ones too. Survey weights do not.
    let lightest =
        prints.iter().map(|row| population.weights.of(row.index)).fold(f64::MAX, f64::min);
    let has_ones = unit.is_some_and(|unit| lightest < 1.5 * unit);
    evenly > LEAST_PAIRED_OF_REPEATS && (has_ones || widely > LEAST_PAIRED_OF_ALL)
}

/// The groups that these links make. `None` if they are too few to hold some out.
fn linked_groups(n_rows: usize, links: &[(u32, u32)], population: &Population) -> Option<Vec<u32>> {
    links.first()?;
    let mut parents = Vec::from_iter(0..n_rows as u32);
    fn root(parents: &mut [u32], mut row: u32) -> u32 {
        while parents[row as usize] != row {
            parents[row as usize] = parents[parents[row as usize] as usize];
            row = parents[row as usize];
        }
        row
    }
    for &(a, b) in links {
        let (a, b) = (root(&mut parents, a), root(&mut parents, b));
        parents[a.max(b) as usize] = a.min(b);
    }
    // A root comes before its other rows, so it has its number by then.
    let mut count = 0;
    for row in 0..n_rows {
        let is_root = parents[row] == row as u32;
        parents[row] = if is_root { count } else { parents[parents[row] as usize] };
        count += u32::from(is_root);
    }
    let is_varied = |rows: &Vec<u32>| {
        let mut seen = std::collections::BTreeSet::new();
        rows.iter().any(|&row| seen.insert(parents[row as usize]) && seen.len() >= MIN_GROUPS)
    };
    population.rows.iter().all(is_varied).then_some(parents)
}
