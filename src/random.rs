//! Seeded generators, and draws of rows.

use rand::{RngExt, SeedableRng};

/// A named generator: rand's own defaults may change their output between releases.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Independent sources of randomness within one fit.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Binning,
    Validation,
    Blend,
    Run,
    Scout,
    Bootstrap,
    Copies,
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    Task,
    Linear,
    Distilling,
}

pub(crate) fn random(seed: u64, stream: Stream, index: usize) -> Random {
    let base: u64 = Random::seed_from_u64(seed).random();
    Random::seed_from_u64(base ^ ((index as u64) << 8 | stream as u64))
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
