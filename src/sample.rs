//! Weighted rows by class, and seeded draws from them.

use rand::{RngExt, SeedableRng};

use crate::data::{Dataset, weight_scale};
use crate::error::{Result, ensure};
use crate::metric::sweep::Mass;

/// A named generator: rand's own defaults may change their output between releases.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Independent sources of randomness within one fit.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Binning,
    Watch,
    Blend,
    Run,
    Scout,
}

pub(crate) fn random(seed: u64, stream: Stream, index: usize) -> Random {
    let base: u64 = Random::seed_from_u64(seed).random();
    Random::seed_from_u64(base ^ ((index as u64) << 8 | stream as u64))
}

/// Ascending row numbers of the negatives, then of the positives.
pub(crate) type ByClass = [Vec<u32>; 2];

/// Row weights. They are whole numbers, so their sums are exact in any order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights(Option<Vec<f64>>);

impl Weights {
    #[inline(always)]
    pub fn of(&self, row: u32) -> f64 {
        self.0.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// `None` if every weight is 1.
    pub fn each(&self) -> Option<&[f64]> {
        self.0.as_deref()
    }

    pub fn sum(&self, rows: &[u32]) -> f64 {
        match &self.0 {
            None => rows.len() as f64,
            Some(weights) => rows.iter().map(|&row| weights[row as usize]).sum(),
        }
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        Self(self.0.as_ref().map(|_| rows.iter().map(|&row| self.of(row)).collect()))
    }
}

/// The rows that have any weight. The event is the positive class.
pub(crate) struct Population {
    pub rows: ByClass,
    pub weights: Weights,
    pub total: Mass<f64>,
    /// What a user's weight of 1 has become.
    pub scale: f64,
}

impl Population {
    pub fn new(data: &Dataset, event: bool) -> Result<Self> {
        data.table.check()?;
        let n_rows = data.table.n_rows();
        ensure!(
            data.labels.len() == n_rows,
            "y has {} labels for {n_rows} rows",
            data.labels.len()
        );
        let scale = data.weights.map_or(Ok(1.0), |weights| weight_scale(weights, n_rows))?;
        let whole = |weight: &f64| (weight * scale).ceil();
        let weights = Weights(data.weights.map(|weights| weights.iter().map(whole).collect()));
        let mut rows = ByClass::default();
        for (row, &label) in (0..).zip(data.labels) {
            if weights.of(row) > 0.0 {
                rows[usize::from(label == event)].push(row);
            }
        }
        ensure!(
            rows.iter().all(|class| !class.is_empty()),
            "y has only one class with any weight, and a fit needs both classes"
        );
        let total = rows.each_ref().map(|class| weights.sum(class));
        Ok(Self { rows, weights, total, scale })
    }

    pub fn prior(&self) -> Mass<f64> {
        self.total.map(|mass| mass / (self.total[0] + self.total[1]))
    }

    /// At most `cap` rows of each class.
    pub fn capped(&self, cap: usize, random: &mut Random) -> ByClass {
        self.rows.each_ref().map(|class| choose(class, cap, random))
    }

    /// (is positive, row, weight) for drawn rows, weighted to stand for their whole class.
    pub fn represented(&self, drawn: &ByClass) -> Vec<(bool, u32, f64)> {
        let mut rows = Vec::with_capacity(drawn[0].len() + drawn[1].len());
        for (class, members) in drawn.iter().enumerate() {
            let factor = self.total[class] / self.weights.sum(members);
            rows.extend(
                members.iter().map(|&row| (class == 1, row, self.weights.of(row) * factor)),
            );
        }
        rows
    }
}

/// A uniform draw of at most `count` of `rows`, in their order.
pub(crate) fn choose(rows: &[u32], count: usize, random: &mut Random) -> Vec<u32> {
    if count >= rows.len() {
        return rows.to_vec();
    }
    // Floyd's algorithm on a bit set, drawing whichever is fewer: the rows taken or those left.
    let invert = count > rows.len() / 2;
    let draws = if invert { rows.len() - count } else { count };
    let mut marks = vec![0u64; rows.len().div_ceil(64)];
    for last in rows.len() - draws..rows.len() {
        let at = random.random_range(0..=last as u32) as usize;
        let at = if marks[at / 64] >> (at % 64) & 1 == 1 { last } else { at };
        marks[at / 64] |= 1 << (at % 64);
    }
    let mut chosen = Vec::with_capacity(count);
    for (chunk, marks) in rows.chunks(64).zip(marks) {
        let mut bits = if invert { !marks & u64::MAX >> (64 - chunk.len()) } else { marks };
        while bits != 0 {
            chosen.push(chunk[bits.trailing_zeros() as usize]);
            bits &= bits - 1;
        }
    }
    chosen
}

/// Replaces `drawn` by one row from each of `count` equal stretches of `rows`: quicker than
/// [`choose`], and as fair to each row. A row that straddles two stretches may be drawn twice.
pub(crate) fn thin(rows: &[u32], count: usize, random: &mut Random, drawn: &mut Vec<u32>) {
    drawn.clear();
    if count >= rows.len() {
        return drawn.extend(rows);
    }
    let stretch = ((rows.len() as u64) << 24) / count as u64;
    let mut state: u64 = random.random();
    let draw = |at: u64| {
        // Knuth's linear congruential generator, of which only the top bits are used.
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let within = (u128::from(state) * u128::from(stretch)) >> 64;
        rows[((at * stretch + within as u64) >> 24) as usize]
    };
    drawn.extend((0..count as u64).map(draw));
}
