//! Which rows each part of a fit may see. No other module sets rows aside.
//!
//! A row is unseen only if its whole unit is. A unit is a group if the user gives groups, and
//! otherwise a row, once [`repeats`] has joined the copies and spelled out the counts.

mod groups;
pub(crate) mod repeats;
#[cfg(feature = "python")]
pub(crate) mod tasks;
mod validation;

use rand::seq::SliceRandom;

use crate::data::{ByClass, Dataset, Population, Row};
use crate::defaults::scouts;
use crate::error::Result;
use crate::random::{Random, Stream, choose, random};
use groups::Groups;
pub(crate) use validation::{Average, Validation};

pub(crate) struct Holdout<'a> {
    population: &'a Population,
    groups: Option<Groups<'a>>,
    time: Option<Vec<f64>>,
    n_rows: usize,
    seed: u64,
}

/// Each unit's fold. The folds share each class about equally.
pub(crate) struct Folds<'a> {
    of_unit: Vec<u8>,
    groups: Option<&'a [u32]>,
}

impl Folds<'_> {
    pub fn of(&self, row: u32) -> usize {
        self.of_unit[self.groups.map_or(row, |groups| groups[row as usize]) as usize].into()
    }
}

impl<'a> Holdout<'a> {
    pub fn new(data: &'a Dataset, population: &'a Population, seed: u64) -> Result<Self> {
        let n_rows = data.table.n_rows();
        let groups = data.groups.as_deref().map(|of_row| Groups::new(of_row, population));
        Ok(Self {
            population,
            groups: groups.transpose()?,
            time: data.time.map(|time| time.to_vec()),
            n_rows,
            seed,
        })
    }

    /// Each row's group, if there are groups.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups.as_ref().map(|groups| groups.of_row)
    }

    /// With a `time`, each row's period among up to `count`, from 0 for the earliest. They hold about
    /// equally many rows of the rarer class, and rows of one time are in one period.
    #[allow(dead_code)]
    pub fn periods(&self, count: usize) -> Option<Vec<u8>> {
        let (time, [others, events]) = (self.time.as_ref()?, &self.population.rows);
        let rarer = if events.len() <= others.len() { events } else { others };
        let mut times = Vec::from_iter(rarer.iter().map(|&row| time[row as usize]));
        times.sort_unstable_by(f64::total_cmp);
        let mut starts = Vec::from_iter((0..count).map(|at| times[at * times.len() / count]));
        starts.dedup();
        Some(
            time.iter()
                .map(|time| starts[1..].partition_point(|start| start <= time) as u8)
                .collect(),
        )
    }

    /// The units that have rows of each class.
    pub fn units(&self) -> [usize; 2] {
        self.groups.as_ref().map_or_else(|| self.population.counts(), Groups::holders)
    }

    /// The rows that are worth one independent row.
    pub fn redundancy(&self) -> f64 {
        self.groups.as_ref().map_or(1.0, |groups| groups.redundancy)
    }

    /// At most `cap` rows of each class, to estimate something from. They are not set aside.
    pub fn sample(&self, purpose: Stream, cap: usize) -> ByClass {
        draw_rows(&self.population.rows, [cap; 2], &mut random(self.seed, purpose, 0))
    }

    /// The rows of one run, and the generator of its rounds.
    pub fn bag(&self, run: usize, counts: [usize; 2]) -> (ByClass, Random) {
        let mut random = random(self.seed, Stream::Run, run);
        (self.draw(counts, &mut random), random)
    }

    /// The rows from which this many scouts take their bags. They are never out of bag: the
    /// features were chosen on them, so they would flatter any run.
    pub fn scouted(&self, n_scouts: usize) -> ByClass {
        let counts = self.population.counts().map(|count| {
            ((scouts::SEEN * count as f64) as usize).min(n_scouts * scouts::SEEN_PER_SCOUT)
        });
        self.draw(counts, &mut random(self.seed, Stream::Scout, n_scouts))
    }

    /// The rows of one scout, and the generator of its rounds.
    pub fn scout_bag(&self, scouted: &ByClass, scout: usize) -> (ByClass, Random) {
        let mut random = random(self.seed, Stream::Scout, scout);
        (draw_rows(scouted, [scouts::ROWS_PER_CLASS; 2], &mut random), random)
    }

    /// Deals all the units into `count` folds. Each `index` is independent of the others.
    pub fn folds(&self, count: usize, index: usize) -> (Folds<'a>, Random) {
        let mut random = random(self.seed, Stream::Blend, 1 + index);
        let (strata, n_units) = match &self.groups {
            // Those with both classes go between the others, so that each class is dealt in turn.
            Some(groups) => (Vec::from([0, 2, 1].map(|at| &groups.strata[at])), groups.count),
            None => (Vec::from_iter(&self.population.rows), self.n_rows),
        };
        (deal(strata, n_units, self.groups(), count, &mut random), random)
    }

    /// Folds for a fit on the rows `seen` alone. The others are new to all its folds, so they need
    /// no dealing, unless they share a group.
    pub fn folds_of(&self, count: usize, seen: &ByClass) -> Folds<'a> {
        if self.groups.is_some() {
            return self.folds(count, 0).0;
        }
        deal(seen, self.n_rows, None, count, &mut random(self.seed, Stream::Linear, 1))
    }

    /// Whether each of the ascending `rows` is new to a fit on the rows `seen`.
    pub fn unseen(&self, rows: &[Row], seen: &ByClass) -> Vec<bool> {
        if let Some(Groups { of_row, count, .. }) = self.groups {
            let mut is_new = vec![true; count];
            seen.iter().flatten().for_each(|&row| is_new[of_row[row as usize] as usize] = false);
            return rows.iter().map(|row| is_new[of_row[row.1 as usize] as usize]).collect();
        }
        let mut next = [0; 2];
        let is_new = |&(positive, row, _): &Row| {
            let (seen, next) = (&seen[usize::from(positive)], &mut next[usize::from(positive)]);
            *next += seen[*next..].iter().take_while(|&&held| held < row).count();
            seen.get(*next) != Some(&row)
        };
        rows.iter().map(is_new).collect()
    }

    /// Up to `counts` rows, from as few units as give both classes their share.
    fn draw(&self, counts: [usize; 2], random: &mut Random) -> ByClass {
        let all = &self.population.rows;
        let Some(groups) = &self.groups else { return draw_rows(all, counts, random) };
        let share = |class: usize| counts[class] as f64 / all[class].len() as f64;
        let drawn = groups.draw(share(0).max(share(1)), random);
        draw_rows(&groups.rows_of(&drawn, all), counts, random)
    }
}

fn draw_rows(rows: &ByClass, counts: [usize; 2], random: &mut Random) -> ByClass {
    [0, 1].map(|class| choose(&rows[class], counts[class], random))
}

fn deal<'a, 's>(
    strata: impl IntoIterator<Item = &'s Vec<u32>>,
    n_units: usize,
    groups: Option<&'a [u32]>,
    count: usize,
    random: &mut Random,
) -> Folds<'a> {
    let (mut of_unit, mut folds) = (vec![0; n_units], (0..count as u8).cycle());
    for stratum in strata {
        let mut units = stratum.clone();
        units.shuffle(random);
        units.into_iter().zip(&mut folds).for_each(|(unit, fold)| of_unit[unit as usize] = fold);
    }
    Folds { of_unit, groups }
}
