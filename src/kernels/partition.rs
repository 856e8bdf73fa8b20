//! Splits rows in two by their keys, keeping their order.

/// The most rows that are placed at once.
const WIDEST: usize = 16;

/// The rows whose key is at most `threshold`, and the others.
pub(crate) fn partition(rows: &[u32], keys: &[u32], threshold: u32) -> [Vec<u32>; 2] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the CPU was just seen to support the features.
    match super::Build::best() {
        super::Build::Avx512 => return unsafe { x86::by_sixteen(rows, keys, threshold) },
        super::Build::Avx2 => return unsafe { x86::by_eight(rows, keys, threshold) },
        super::Build::Plain => {}
    }
    let mut sides = Sides::new(keys, threshold);
    sides.place(rows, keys, threshold);
    sides.finish()
}

/// Rows are written to both sides and kept by one, which needs no branch but some spare room.
struct Sides {
    rows: [Vec<u32>; 2],
    filled: [usize; 2],
}

impl Sides {
    #[inline(always)]
    fn new(keys: &[u32], threshold: u32) -> Self {
        let high = keys.iter().map(|&key| u32::from(key > threshold)).sum::<u32>() as usize;
        Self { rows: [vec![0; keys.len() - high + WIDEST], vec![0; high + WIDEST]], filled: [0; 2] }
    }

    #[inline(always)]
    fn place(&mut self, rows: &[u32], keys: &[u32], threshold: u32) {
        let ([low, high], [mut n_low, mut n_high]) = (&mut self.rows, self.filled);
        for (&row, &key) in rows.iter().zip(keys) {
            (low[n_low], high[n_high]) = (row, row);
            n_low += usize::from(key <= threshold);
            n_high += usize::from(key > threshold);
        }
        self.filled = [n_low, n_high];
    }

    fn finish(mut self) -> [Vec<u32>; 2] {
        self.rows.iter_mut().zip(self.filled).for_each(|(rows, filled)| rows.truncate(filled));
        self.rows
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Sides, WIDEST};
    use crate::kernels::lanes::LANES;
    use crate::kernels::wide::{load, store};

    /// For each mask of eight bits, the positions of its set bits.
    static SET_BITS: [[u32; LANES]; 256] = {
        let mut table = [[0; LANES]; 256];
        let mut entry = 0;
        while entry < 256 * LANES {
            let (mask, bit) = (entry / LANES, entry % LANES);
            if mask >> bit & 1 == 1 {
                table[mask][(mask & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
            }
            entry += 1;
        }
        table
    };

    #[target_feature(enable = "avx2,popcnt")]
    pub fn by_eight(rows: &[u32], keys: &[u32], threshold: u32) -> [Vec<u32>; 2] {
        let mut sides = Sides::new(keys, threshold);
        let ((row_groups, last_rows), (key_groups, last_keys)) =
            (rows.as_chunks::<LANES>(), keys.as_chunks::<LANES>());
        // Keys are far below 2^31, so a signed comparison serves.
        let limit = _mm256_set1_epi32(threshold as i32);
        let [low, high] = sides.rows.each_mut().map(|rows| &mut rows[..]);
        let [mut n_low, mut n_high] = [0; 2];
        for (&rows, &keys) in row_groups.iter().zip(key_groups) {
            let is_high =
                _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(cast(keys), limit)))
                    as u8;
            let packed = |mask: u8| -> [u32; LANES] {
                cast(_mm256_permutevar8x32_epi32(cast(rows), cast(SET_BITS[usize::from(mask)])))
            };
            low[n_low..][..LANES].copy_from_slice(&packed(!is_high));
            high[n_high..][..LANES].copy_from_slice(&packed(is_high));
            n_low += is_high.count_zeros() as usize;
            n_high += is_high.count_ones() as usize;
        }
        sides.filled = [n_low, n_high];
        sides.place(last_rows, last_keys, threshold);
        sides.finish()
    }

    #[target_feature(enable = "avx512f,popcnt")]
    pub fn by_sixteen(rows: &[u32], keys: &[u32], threshold: u32) -> [Vec<u32>; 2] {
        let mut sides = Sides::new(keys, threshold);
        let ((row_groups, last_rows), (key_groups, last_keys)) =
            (rows.as_chunks::<WIDEST>(), keys.as_chunks::<WIDEST>());
        let limit = _mm512_set1_epi32(threshold as i32);
        for (&rows, &keys) in row_groups.iter().zip(key_groups) {
            let is_high = _mm512_cmpgt_epu32_mask(load(keys), limit);
            for (side, mask) in [!is_high, is_high].into_iter().enumerate() {
                let packed: [u32; WIDEST] = store(_mm512_maskz_compress_epi32(mask, load(rows)));
                sides.rows[side][sides.filled[side]..][..WIDEST].copy_from_slice(&packed);
                sides.filled[side] += mask.count_ones() as usize;
            }
        }
        sides.place(last_rows, last_keys, threshold);
        sides.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::partition;
    use crate::kernels::with_each_build;

    #[test]
    fn all_kernels_match_the_standard_library() {
        let key = |row: &u32| row.wrapping_mul(2_654_435_761) >> 29;
        for (len, threshold) in
            (0..70).chain([5000]).flat_map(|len| (0..8).map(move |at| (len, at)))
        {
            let rows: Vec<u32> = (0..len).collect();
            let keys: Vec<u32> = rows.iter().map(key).collect();
            let (low, high): (Vec<u32>, Vec<u32>) =
                rows.iter().partition(|row| key(row) <= threshold);
            for sides in with_each_build(|| partition(&rows, &keys, threshold)) {
                assert_eq!(sides, [&low[..], &high[..]]);
            }
        }
    }
}
