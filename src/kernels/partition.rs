//! Splits rows in two by their keys, keeping their order.

/// Rows are written to both sides and kept by one, which needs no branch but this much spare room.
pub(crate) const SPARE: usize = 16;

type Sides<'a> = [&'a mut [u32]; 2];

/// Writes the rows whose key is at most `threshold` to the first side, and the others to the
/// second. Returns how many went to the first.
pub(crate) fn partition(rows: &[u32], keys: &[u32], threshold: u32, sides: Sides) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the CPU was just seen to support the features.
    match super::Build::best() {
        super::Build::Avx512 => return unsafe { x86::by_sixteen(rows, keys, threshold, sides) },
        super::Build::Avx2 => return unsafe { x86::by_eight(rows, keys, threshold, sides) },
        super::Build::Plain => {}
    }
    one_by_one(rows, keys, threshold, sides, [0; 2])
}

#[inline(always)]
fn one_by_one(
    rows: &[u32],
    keys: &[u32],
    threshold: u32,
    [low, high]: Sides,
    [mut n_low, mut n_high]: [usize; 2],
) -> usize {
    for (&row, &key) in rows.iter().zip(keys) {
        (low[n_low], high[n_high]) = (row, row);
        n_low += usize::from(key <= threshold);
        n_high += usize::from(key > threshold);
    }
    n_low
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{SPARE, Sides, one_by_one};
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
    pub fn by_eight(rows: &[u32], keys: &[u32], threshold: u32, [low, high]: Sides) -> usize {
        let ((row_groups, last_rows), (key_groups, last_keys)) =
            (rows.as_chunks::<LANES>(), keys.as_chunks::<LANES>());
        // Keys are far below 2^31, so a signed comparison serves.
        let limit = _mm256_set1_epi32(threshold as i32);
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
        one_by_one(last_rows, last_keys, threshold, [low, high], [n_low, n_high])
    }

    #[target_feature(enable = "avx512f,popcnt")]
    pub fn by_sixteen(rows: &[u32], keys: &[u32], threshold: u32, sides: Sides) -> usize {
        let ((row_groups, last_rows), (key_groups, last_keys)) =
            (rows.as_chunks::<SPARE>(), keys.as_chunks::<SPARE>());
        let (limit, mut filled) = (_mm512_set1_epi32(threshold as i32), [0; 2]);
        for (&rows, &keys) in row_groups.iter().zip(key_groups) {
            let is_high = _mm512_cmpgt_epu32_mask(load(keys), limit);
            for (side, mask) in [!is_high, is_high].into_iter().enumerate() {
                let packed: [u32; SPARE] = store(_mm512_maskz_compress_epi32(mask, load(rows)));
                sides[side][filled[side]..][..SPARE].copy_from_slice(&packed);
                filled[side] += mask.count_ones() as usize;
            }
        }
        one_by_one(last_rows, last_keys, threshold, sides, filled)
    }
}

#[cfg(test)]
mod tests {
    use super::{SPARE, partition};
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
            with_each_build(|| {
                let [mut first, mut second] = [(); 2].map(|()| vec![0; rows.len() + SPARE]);
                let count = partition(&rows, &keys, threshold, [&mut first, &mut second]);
                assert_eq!([&first[..count], &second[..rows.len() - count]], [&low, &high]);
            });
        }
    }
}
