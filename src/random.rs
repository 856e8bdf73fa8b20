//! Seeded generators, and draws of rows.

use rand::{RngExt, SeedableRng};

use crate::kernels::kernel;

/// A named generator: rand's own defaults may change their output between releases.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Independent sources of randomness within one fit.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Binning,
    Validation,
    Blend,
    Booster,
    Order,
    Bootstrap,
    Copies,
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    Task,
    Rules,
    Folds,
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

kernel! {
    /// Replaces `places` by one from each of `count` equal blocks of `0..len`: quicker than
    /// [`choose`], and as fair to each. One that straddles two blocks may be drawn twice.
    pub(crate) fn thin(len: usize, count: usize, random: &mut Random, places: &mut Vec<u32>) {
        places.clear();
        if count >= len {
            return places.extend(0..len as u32);
        }
        // Points on a random line, modulo 1: each is uniform, and any two are independent.
        let [first, slope] = random.random::<[u32; 2]>();
        let block = len as f64 / count as f64;
        let within = |at: u32| f64::from(first.wrapping_add(slope.wrapping_mul(at)) >> 12) / f64::from(1 << 20);
        places.extend((0..count as u32).map(|at| ((f64::from(at) + within(at)) * block) as u32));
    }
}
