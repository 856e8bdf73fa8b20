//! Adds up a tree of tests on bytes, for a block of rows.

use super::kernel;

/// The most tests on the way to one node.
pub(crate) const MAX_DEPTH: usize = 16;

/// It holds on the rows where its parent does, and the byte `b` of its column has
/// `((b & bits) − first) mod 256 ≤ width`. That covers a range, a range's complement, and one bit.
#[derive(Clone, Debug)]
pub(crate) struct ByteNode {
    pub depth: u8,
    pub bits: u8,
    pub first: u8,
    pub width: u8,
    pub column: u32,
    pub value: i32,
    /// The next node that is not below this one.
    pub after: u32,
}

/// Adds to each score the values of the nodes that hold on its row. The nodes are depth first.
pub(crate) fn add_nodes<const ROWS: usize>(
    nodes: &[ByteNode],
    columns: &[[u8; ROWS]],
    scores: &mut [i32],
) {
    #[cfg(target_arch = "x86_64")]
    if ROWS == x86::ROWS && super::Build::best() == super::Build::Avx512 {
        // SAFETY: the CPU was just seen to support the features.
        return unsafe { x86::add_nodes(nodes, columns.as_flattened().as_chunks().0, scores) };
    }
    add_by_bytes(nodes, columns, scores);
}

kernel! {
    fn add_by_bytes[const ROWS: usize](nodes: &[ByteNode], columns: &[[u8; ROWS]], scores: &mut [i32]) {
        // For each depth, −1 on the rows that meet every test so far.
        let mut masks = [[0i8; ROWS]; MAX_DEPTH + 1];
        masks[0][..scores.len()].fill(-1);
        let mut sums = [0i32; ROWS];
        let mut at = 0;
        while let Some(node) = nodes.get(at) {
            let (bytes, depth) = (&columns[node.column as usize], usize::from(node.depth));
            let (mut mask, mut any) = ([0i8; ROWS], 0);
            for row in 0..ROWS {
                let holds = (bytes[row] & node.bits).wrapping_sub(node.first) <= node.width;
                mask[row] = -i8::from(holds) & masks[depth][row];
                any |= mask[row];
            }
            if any == 0 {
                at = node.after as usize;
                continue;
            }
            masks[depth + 1] = mask;
            if node.value != 0 {
                for row in 0..ROWS {
                    sums[row] += i32::from(mask[row]) & node.value;
                }
            }
            at += 1;
        }
        scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{ByteNode, MAX_DEPTH};
    use crate::kernels::wide::{load, store};

    pub const ROWS: usize = 256;

    /// A row is one bit of a mask, and all the sums stay in registers.
    #[target_feature(enable = "avx512f,avx512bw")]
    pub fn add_nodes(nodes: &[ByteNode], columns: &[[u8; ROWS]], scores: &mut [i32]) {
        let mut masks = [[u64::MAX; 4]; MAX_DEPTH + 1];
        let mut sums = [_mm512_setzero_si512(); 16];
        for node in nodes {
            let (bytes, depth) =
                (columns[node.column as usize].as_chunks::<64>().0, usize::from(node.depth));
            let [bits, first, width] =
                [node.bits, node.first, node.width].map(|it| _mm512_set1_epi8(it as i8));
            let value = _mm512_set1_epi32(node.value);
            for part in 0..4 {
                let bytes = _mm512_sub_epi8(_mm512_and_si512(load(bytes[part]), bits), first);
                let mask = _mm512_mask_cmple_epu8_mask(masks[depth][part], bytes, width);
                masks[depth + 1][part] = mask;
                for quarter in 0..4 {
                    let sum = &mut sums[4 * part + quarter];
                    *sum =
                        _mm512_mask_add_epi32(*sum, (mask >> (16 * quarter)) as u16, *sum, value);
                }
            }
        }
        let sums: [[i32; 16]; 16] = sums.map(store);
        scores.iter_mut().zip(sums.as_flattened()).for_each(|(score, sum)| *score += sum);
    }
}
