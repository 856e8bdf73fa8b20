//! Makes each row of a table one independent observation: copies are joined into one weighted
//! row, and a row that counts many observations is spelled out into many.

use std::cell::LazyCell;

use ndarray::Array1;

use crate::binning::BinSpec;
use crate::data::{Column, Dataset, Population, Table, Values, Weights};
use crate::defaults::bins::PER_FEATURE;
use crate::defaults::units::*;
use crate::params::Config;
use crate::random::{Stream, choose, random};
use crate::workers::{Control, Workers};

/// A remainder below this share of the lightest weight is rounding error.
const ROUNDING: f64 = 1e-6;

/// What a table's rows and weights stand for.
pub(crate) enum Repeats {
    /// Each row is one observation.
    None,
    /// Equal rows are copies of one observation.
    Copies(Vec<Print>),
    /// This much weight is one observation.
    Counts(f64),
}

/// A hash of a row's features, its class, and the row. Sorting brings equal rows together.
type Print = (u64, bool, u32);

impl Repeats {
    pub fn find(
        data: &Dataset,
        population: &Population,
        &Config { count_weights, ref bins, .. }: &Config,
        workers: &Workers,
        control: &Control,
    ) -> Self {
        let (table, n_rows) = (&data.table, population.counts().iter().sum::<usize>() as f64);
        if data.weights.is_some() && count_weights == Some(true) {
            return Self::Counts(one_observation(data, population, control));
        }
        if data.groups.is_some() {
            return Self::None;
        }
        let share = (SCREENED / n_rows.sqrt()).min(1.0);
        let screened = prints(table, population, share, workers);
        let of_all =
            || if share < 1.0 { prints(table, population, 1.0, workers) } else { screened.clone() };
        let all = LazyCell::new(of_all);
        let may_count = data.weights.is_some() && count_weights.is_none();
        if may_count && looks_grouped(&screened, population, share) {
            // Light pairs in fine columns are one row with a soft label, as in reject inference.
            let is_heavy = |row: &Print| population.weights.of(row.2) >= population.scale;
            let is_coarse = || chance_of_equal(table, bins, &screened) * n_rows > 1.0;
            if looks_grouped(&all, population, 1.0) && (all.iter().all(is_heavy) || is_coarse()) {
                return Self::Counts(one_observation(data, population, control));
            }
        }
        if looks_copied(table, bins, &screened, share)
            && (share == 1.0 || looks_copied(table, bins, &all, 1.0))
        {
            return Self::Copies(all.clone());
        }
        Self::None
    }
}

/// The weight of one observation: 1, or for counts that were scaled below that, their common divisor.
fn one_observation(data: &Dataset, population: &Population, control: &Control) -> f64 {
    let weights = data.weights.into_iter().flatten().copied().filter(|&weight| weight > 0.0);
    let lightest = weights.clone().fold(1.0, f64::min);
    if lightest == 1.0 {
        return population.scale;
    }
    let negligible = lightest * ROUNDING;
    let divisor = weights.fold(lightest, |mut divisor, mut rest| {
        while rest > negligible {
            (divisor, rest) = (rest, (divisor - rest * (divisor / rest).round()).abs());
        }
        divisor
    });
    if divisor > FINEST_UNIT * lightest {
        return divisor * population.scale;
    }
    control.warn(
        "sample_weight is taken for counts of rows, but it has values below 1 and no common unit, \
         so the lightest row counts once. Pass the counts themselves, or set count_weights=False."
            .into(),
    );
    lightest * population.scale
}

/// The sorted prints of this share of the rows.
fn prints(table: &Table, population: &Population, share: f64, workers: &Workers) -> Vec<Print> {
    let (mut prints, random) = (Vec::new(), &mut random(0, Stream::Copies, 0));
    for (class, rows) in population.rows.iter().enumerate() {
        let drawn = choose(rows, (share * rows.len() as f64).ceil() as usize, random);
        prints.extend(drawn.into_iter().map(|row| (0u64, class == 1, row)));
    }
    prints.sort_by_key(|print| print.2);
    let start = table.init_score.map(Column::from);
    workers.map(prints.chunks_mut(2048), |prints| {
        let numbers = Vec::from_iter(prints.iter().map(|print| print.2));
        for (at, column) in table.columns.iter().chain(&start).enumerate() {
            let add = |print: &mut Print, value| print.0 = print.0.wrapping_add(hash(at, value));
            if let Values::Sparse { rows, values, .. } = column.0 {
                let first = rows.partition_point(|&row| row < prints[0].2);
                let last = rows.partition_point(|&row| row <= prints[prints.len() - 1].2);
                for (row, &value) in rows[first..last].iter().zip(&values[first..]) {
                    if let Ok(found) = prints.binary_search_by_key(row, |print| print.2) {
                        add(&mut prints[found], value);
                    }
                }
            } else {
                prints
                    .iter_mut()
                    .zip(column.gather(&numbers))
                    .for_each(|(print, value)| add(print, value));
            }
        }
    });
    workers.sort_by_key(&mut prints, |&print| print);
    prints
}

/// 0 for a zero, so that sparse columns can skip those. The mixing is SplitMix64's.
fn hash(column: usize, value: f64) -> u64 {
    let salt = (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut bits = (if value.is_nan() { f64::NAN } else { value }).to_bits() ^ salt;
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) * u64::from(value != 0.0)
}

fn equal_rows(prints: &[Print]) -> impl Iterator<Item = &[Print]> {
    prints.chunk_by(|a, b| a.0 == b.0)
}

/// Whether no row repeats with its label, though many do with the other label.
fn looks_grouped(prints: &[Print], population: &Population, share: f64) -> bool {
    let weight = |rows: &[Print]| rows.iter().map(|row| population.weights.of(row.2)).sum::<f64>();
    let paired: f64 = equal_rows(prints).filter(|rows| rows.len() > 1).map(weight).sum();
    // A sample splits most pairs, and can miss the few heavy ones.
    let least = if share < 1.0 { 0.0 } else { PAIRED * weight(prints) };
    paired > least && prints.windows(2).all(|pair| (pair[0].0, pair[0].1) != (pair[1].0, pair[1].1))
}

/// Whether many rows repeat, in a way that independent rows would not. The prints are of this
/// share of the rows.
fn looks_copied(table: &Table, bins: &BinSpec, prints: &[Print], share: f64) -> bool {
    let events = |rows: &[Print]| rows.iter().filter(|row| row.1).count() as f64;
    let all = prints.len() as f64;
    let sizes = [all - events(prints), events(prints)];
    let (mut repeats, mut distinct, mut equal_pairs) = ([0.0; 2], [0.0; 2], 0.0);
    let (mut repeated, mut disagreement) = (0.0, 0.0);
    for rows in equal_rows(prints) {
        let (count, events) = (rows.len() as f64, events(rows));
        for (class, count) in [count - events, events].into_iter().enumerate() {
            distinct[class] += count.min(1.0);
            repeats[class] += (count - 1.0).clamp(0.0, (REPEATED_BY_ONE * sizes[class]).max(1.0));
        }
        if rows.len() > 1 {
            equal_pairs += count * (count - 1.0);
            repeated += 1.0;
            disagreement += events * (count - events) / (count * (count - 1.0));
        }
    }
    let n_distinct = distinct[0] + distinct[1];
    let usual_disagreement = distinct[0] * distinct[1] / (n_distinct * n_distinct);
    (0..2).any(|class| repeats[class] >= REPEATED * share * sizes[class] && repeats[class] > 1.0)
        && n_distinct * n_distinct > all
        && disagreement < DISAGREEMENT * usual_disagreement * repeated
        && chance_of_equal(table, bins, prints) * all * (all - 1.0) < BY_CHANCE * equal_pairs
}

/// The chance that two rows are equal, if the columns were independent. It is 0 if numbers have
/// more values than bins: two of those are equal only as copies.
fn chance_of_equal(table: &Table, bins: &BinSpec, prints: &[Print]) -> f64 {
    let (start, mut chance) = (table.init_score.map(Column::from), 1.0);
    let rows = prints.iter().step_by(prints.len().div_ceil(ROWS_FOR_CHANCE));
    for (at, column) in table.columns.iter().chain(&start).enumerate() {
        let is_ordered = column.levels().is_none() && !bins.categorical.contains(&at);
        let mut values =
            Vec::from_iter(rows.clone().map(|row| hash(0, column.get(row.2 as usize))));
        values.sort_unstable();
        let is_fine = is_ordered && values.chunk_by(u64::eq).count() > PER_FEATURE;
        let share = |same: &[u64]| same.len() as f64 / values.len() as f64;
        chance *= values.chunk_by(u64::eq).map(|same| share(same).powi(2)).sum::<f64>();
        if is_fine || chance * (prints.len() as f64).powi(2) < 1.0 {
            return 0.0;
        }
    }
    chance
}

/// Gives the first of each set of copies the weight of them all.
pub(crate) fn join_copies(population: &mut Population, prints: &[Print], n_rows: usize) {
    let mut weights = vec![0.0; n_rows];
    for copies in prints.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        weights[copies[0].2 as usize] = copies.iter().map(|row| population.weights.of(row.2)).sum();
    }
    population.rows.iter_mut().for_each(|class| class.retain(|&row| weights[row as usize] > 0.0));
    population.weights = Weights::new(weights);
}

/// A table in which each row is repeated as often as its weight counts, or as memory allows.
pub(crate) struct SpelledOut {
    rows: Vec<u32>,
    labels: Array1<bool>,
    weights: Array1<f64>,
    init_score: Option<Array1<f64>>,
    time: Option<Array1<f64>>,
}

impl SpelledOut {
    /// `one` is the weight of one observation.
    pub fn new(data: &Dataset, population: &Population, one: f64) -> Self {
        let most = SPELLED_PER_CLASS.min(SPELLED_CELLS / 2.0 / data.table.columns.len() as f64);
        let mut parts = Vec::new();
        for (rows, total) in population.rows.iter().zip(population.total) {
            for &row in rows {
                let weight = population.weights.of(row);
                let count = (weight / one.max(total / most)).round().max(1.0);
                let part = (row, weight / count / population.scale);
                parts.extend(std::iter::repeat_n(part, count as usize));
            }
        }
        parts.sort_by_key(|part| part.0);
        let each = || parts.iter().map(|part| part.0 as usize);
        Self {
            rows: parts.iter().map(|part| part.0).collect(),
            labels: each().map(|row| data.labels[row]).collect(),
            time: data.time.map(|time| each().map(|row| time[row]).collect()),
            weights: parts.iter().map(|part| part.1).collect(),
            init_score: data.table.init_score.map(|scores| each().map(|row| scores[row]).collect()),
        }
    }

    pub fn view<'a>(&'a self, data: &'a Dataset<'a>) -> Dataset<'a> {
        let picked = |column| Column(Values::Picked { column, rows: &self.rows });
        let table = Table {
            columns: data.table.columns.iter().map(picked).collect(),
            names: data.table.names.clone(),
            init_score: self.init_score.as_ref().map(|scores| scores.view()),
            n_jobs: data.table.n_jobs,
            control: None,
        };
        let groups = |groups: &[u32]| self.rows.iter().map(|&row| groups[row as usize]).collect();
        Dataset {
            table,
            labels: self.labels.view(),
            weights: Some(self.weights.view()),
            time: self.time.as_ref().map(|time| time.view()),
            groups: data.groups.as_deref().map(groups),
            ..*data
        }
    }
}
