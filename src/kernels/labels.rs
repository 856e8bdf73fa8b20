//! Moves the rows of one leaf whose byte is in a set to another leaf.

/// Bit `byte / 16 % 8` of entry `byte / 128 * 16 + byte % 16`: the layout that a shuffle can read.
#[derive(Default)]
pub(crate) struct ByteSet([u8; 32]);

impl ByteSet {
    /// From half-open ranges.
    pub fn new(ranges: &[(u32, u32)]) -> Self {
        let mut set = Self::default();
        for byte in ranges.iter().flat_map(|range| range.0 as usize..range.1 as usize) {
            set.0[byte / 128 * 16 + byte % 16] |= 1 << (byte / 16 % 8);
        }
        set
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 128 * 16 + byte % 16)] >> (byte / 16 % 8) & 1 == 1
    }
}

/// Gives the label `to` to the rows that have the label `from` and a byte in one of the ranges.
pub(crate) fn relabel(bytes: &[u8], ranges: &[(u32, u32)], from: u8, to: u8, labels: &mut [u8]) {
    if let &[(start, end)] = ranges {
        return within(bytes, [start as u8, (end - 1 - start) as u8], from, to, labels);
    }
    #[allow(unused_mut)]
    let (set, mut done) = (ByteSet::new(ranges), 0);
    #[cfg(target_arch = "x86_64")]
    if super::Build::best() >= super::Build::Avx2 {
        // SAFETY: the CPU was just seen to support the feature.
        done = unsafe { by_shuffles(bytes, &set, from, to, labels) };
    }
    for (label, &byte) in labels[done..].iter_mut().zip(&bytes[done..]) {
        *label = if (*label == from) & set.contains(byte) { to } else { *label };
    }
}

super::kernel! {
    fn within(bytes: &[u8], range: [u8; 2], from: u8, to: u8, labels: &mut [u8]) {
        for (label, &byte) in labels.iter_mut().zip(bytes) {
            let holds = (*label == from) & (byte.wrapping_sub(range[0]) <= range[1]);
            *label ^= (from ^ to) & u8::from(holds).wrapping_neg();
        }
    }
}

/// Returns how many rows it has done.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn by_shuffles(bytes: &[u8], set: &ByteSet, from: u8, to: u8, labels: &mut [u8]) -> usize {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    let [low, high] = cast::<_, [__m128i; 2]>(set.0).map(|half| _mm256_broadcastsi128_si256(half));
    let bits: __m256i = cast(std::array::from_fn::<u8, 32, _>(|at| 1 << (at % 8)));
    let [from, to, nibble] = [from, to, 15].map(|byte| _mm256_set1_epi8(byte as i8));
    for (labels, &bytes) in labels.as_chunks_mut::<32>().0.iter_mut().zip(bytes.as_chunks::<32>().0)
    {
        let (old, bytes): (__m256i, __m256i) = (cast(*labels), cast(bytes));
        let entry = _mm256_and_si256(bytes, nibble);
        let entry = _mm256_blendv_epi8(
            _mm256_shuffle_epi8(low, entry),
            _mm256_shuffle_epi8(high, entry),
            bytes,
        );
        let bit =
            _mm256_shuffle_epi8(bits, _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), nibble));
        let holds = _mm256_cmpeq_epi8(_mm256_and_si256(entry, bit), bit);
        *labels = cast(_mm256_blendv_epi8(
            old,
            to,
            _mm256_and_si256(holds, _mm256_cmpeq_epi8(old, from)),
        ));
    }
    bytes.len() / 32 * 32
}

#[cfg(test)]
mod tests {
    use crate::kernels::with_each_build;

    #[test]
    fn all_kernels_match_a_plain_search() {
        let bytes = Vec::from_iter((0..1_000u32).map(|row| (row * 37 % 256) as u8));
        for ranges in
            [&[(0, 256)][..], &[(7, 130)], &[(0, 3), (17, 18), (120, 140), (255, 256)], &[]]
        {
            let before = Vec::from_iter((0..1_000).map(|row| (row % 3) as u8));
            let holds =
                |byte: u8| ranges.iter().any(|range| (range.0..range.1).contains(&byte.into()));
            let expected = before
                .iter()
                .zip(&bytes)
                .map(|(&it, &byte)| if it == 1 && holds(byte) { 9 } else { it });
            with_each_build(|| {
                let mut labels = before.clone();
                super::relabel(&bytes, ranges, 1, 9, &mut labels);
                assert!(labels.into_iter().eq(expected.clone()));
            });
        }
    }
}
