//! Counts the ascending cuts that are below each of some values.

pub(crate) fn count_cuts_below(cuts: &[f64], values: &[f64], counts: &mut [u32]) {
    #[cfg(target_arch = "x86_64")]
    if cuts.len() < 256 && values.len() >= 16 && super::Build::best() == super::Build::Avx512 {
        // SAFETY: the CPU was just seen to support the features.
        return unsafe { by_sixteen(cuts, values, counts) };
    }
    by_halves(cuts, values, counts);
}

/// Eight binary searches in step, so that their loads overlap.
fn by_halves(cuts: &[f64], values: &[f64], counts: &mut [u32]) {
    let (groups, rest) = values.as_chunks::<8>();
    let (grouped, rest_counts) = counts.as_chunks_mut::<8>();
    for (values, counts) in groups.iter().zip(grouped) {
        let mut first = [0; 8];
        let mut candidates = cuts.len() + 1;
        while candidates > 1 {
            let half = candidates / 2;
            for (first, &value) in first.iter_mut().zip(values) {
                let middle = *first + half;
                *first = std::hint::select_unpredictable(cuts[middle - 1] < value, middle, *first);
            }
            candidates -= half;
        }
        *counts = first.map(|count| count as u32);
    }
    for (&value, count) in rest.iter().zip(rest_counts) {
        *count = cuts.partition_point(|&cut| cut < value) as u32;
    }
}

/// Compares a value with every sixteenth cut, and then with the sixteen that those point to.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,popcnt")]
fn by_sixteen(cuts: &[f64], values: &[f64], counts: &mut [u32]) {
    use std::arch::x86_64::*;

    /// So that no load straddles two cache lines.
    #[repr(align(64))]
    struct AlignedCuts([[f64; 16]; 16]);

    let AlignedCuts(groups) = &mut AlignedCuts([[f64::INFINITY; 16]; 16]);
    groups.as_flattened_mut()[..cuts.len()].copy_from_slice(cuts);
    let lasts = groups.map(|group| group[15]);
    for (&value, count) in values.iter().zip(counts) {
        let below = |cuts: &[f64; 16]| {
            let half = |half: usize| {
                let cuts = _mm512_castsi512_pd(super::wide::load(cuts.as_chunks::<8>().0[half]));
                _mm512_cmp_pd_mask::<_CMP_LT_OQ>(cuts, _mm512_set1_pd(value))
            };
            _mm512_kunpackb(half(1).into(), half(0).into()).count_ones()
        };
        let group = below(&lasts) % 16;
        *count = 16 * group + below(&groups[group as usize]);
    }
}

#[cfg(test)]
mod tests {
    use super::count_cuts_below;
    use crate::kernels::with_each_build;

    #[test]
    fn every_kernel_matches_a_plain_count() {
        let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        let values = Vec::from_iter((-3..610).map(|half| f64::from(half) / 2.0).chain(odd));
        for len in [0, 1, 15, 16, 17, 200, 255, 256, 300] {
            let cuts = Vec::from_iter((0..len).map(f64::from));
            let below = |value: &f64| cuts.iter().filter(|cut| *cut < value).count() as u32;
            with_each_build(|| {
                let mut counts = vec![0; values.len()];
                count_cuts_below(&cuts, &values, &mut counts);
                assert_eq!(counts, Vec::from_iter(values.iter().map(below)));
            });
        }
    }
}
