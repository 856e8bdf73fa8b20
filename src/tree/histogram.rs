//! Histograms of a node's gradients, and the gain of a split after each of their bins.
//!
//! Eight features are handled side by side, one in each lane of a vector.

use super::gradient::GradientPair;
use super::node::Node;
use crate::defaults::tree::MIN_HESSIAN;
use crate::kernels::kernel;
use crate::kernels::lanes::{LANES, Lanes, Number};

/// The bins of one feature's histogram.
pub(super) const BINS: usize = 40;
/// A category of up to this many levels gets a bin for each.
pub(super) const FEW_LEVELS: usize = 32;
/// A number's missing and special values have the bins from here on. The bin before stays empty, so
/// that a split there parts them from all the ordered values.
pub(super) const FIRST_UNORDERED: usize = 34;

/// The histograms of eight features, by bin and then by lane.
pub(super) type Histograms = [[GradientPair; LANES]; BINS];

kernel! {
    /// Of the sampled rows at `positions`. `bins` has each sampled row's bin in each lane.
    pub(super) fn build(
        bins: &[[u8; LANES]],
        gradients: &[GradientPair],
        positions: &[u32],
    ) -> Histograms {
        // A power of two, so that a mask can replace the check of the index.
        let mut sums = [[GradientPair::ZERO; LANES]; 64];
        for &position in positions {
            let bins = bins[position as usize];
            let gradient = gradients[position as usize];
            for lane in 0..LANES {
                sums[usize::from(bins[lane]) % 64][lane] += gradient;
            }
        }
        *sums.first_chunk().expect("it is longer")
    }
}

kernel! {
    pub(super) fn subtract(parent: &mut [Histograms], child: &[Histograms]) {
        let parent = parent.as_flattened_mut().as_flattened_mut();
        for (sum, &part) in parent.iter_mut().zip(child.as_flattened().as_flattened()) {
            *sum = *sum - part;
        }
    }
}

/// The sum over all the rows that some histograms count.
pub(super) fn total(histograms: &[Histograms]) -> GradientPair {
    histograms.iter().take(1).flatten().map(|lanes| lanes[0]).sum()
}

/// What a scan of eight histograms needs to know besides them.
pub(super) struct Scan {
    pub node: Node,
    /// Each lane's monotone constraint.
    pub rising: [Option<bool>; LANES],
    /// The ordered bins that any lane uses.
    pub n_bins: usize,
    /// Whether any lane has both ordered and unordered bins.
    pub has_unordered: bool,
    pub ridge: f32,
    /// A later split wins if its gain is over this share of the best: a little under or over 1.
    pub tie_break: f32,
}

/// Each lane's best split.
pub(super) struct BestSplits {
    pub gain: Lanes,
    /// The last bin on the low side.
    pub bin: Lanes,
}

/// The least and the most gradient that one side of a split may be credited with, in each lane.
#[derive(Clone, Copy)]
struct Bounds {
    least: Lanes,
    most: Lanes,
}

impl Bounds {
    #[inline(always)]
    fn new(node: &Node, rising: &[Option<bool>; LANES], is_high: bool) -> Self {
        let freedom = rising.map(|rising| node.freedom.of_child(rising, is_high));
        Self {
            least: Lanes(freedom.map(|it| f32::from(it.may_fall) * f32::MIN)),
            most: Lanes(freedom.map(|it| f32::from(it.may_rise) * f32::MAX)),
        }
    }

    #[inline(always)]
    fn clamp(self, gradient: Lanes) -> Lanes {
        gradient.larger(self.least).smaller(self.most)
    }
}

kernel! {
    /// With `unordered_low`, the unordered bins are on the low side of every split.
    pub(super) fn best_splits(scan: &Scan, histograms: &Histograms, unordered_low: bool) -> BestSplits {
        let gradients = |bin: usize| Lanes(std::array::from_fn(|lane| histograms[bin][lane].gradient));
        let hessians = |bin: usize| Lanes(std::array::from_fn(|lane| histograms[bin][lane].hessian));
        let [zero, one, min_hessian] = [0.0, 1.0, MIN_HESSIAN].map(Lanes::splat);
        let [ridge, value, tie_break] = [scan.ridge, scan.node.value, scan.tie_break].map(Lanes::splat);

        // Gradients are taken at the node's own value, to which the ridge holds its children.
        let hessian = Lanes::splat(scan.node.sum.hessian);
        let gradient = Lanes::splat(scan.node.sum.gradient) - hessian * value;
        let unsplit = gradient * gradient / (hessian + ridge);

        let (mut low_sum, mut low_hessian) = (zero, zero);
        for bin in (FIRST_UNORDERED..BINS).filter(|_| unordered_low) {
            low_sum = low_sum + gradients(bin);
            low_hessian = low_hessian + hessians(bin);
        }
        // No constraint holds across a split among the unordered bins.
        let unordered_end = if scan.has_unordered && !unordered_low { BINS - 1 } else { 0 };
        let passes = [(0..scan.n_bins, scan.rising), (FIRST_UNORDERED - 1..unordered_end, [None; LANES])];

        let mut best = BestSplits { gain: zero, bin: zero };
        for (bins, rising) in passes {
            let low_bounds = Bounds::new(&scan.node, &rising, false);
            let high_bounds = Bounds::new(&scan.node, &rising, true);
            for bin in bins {
                low_sum = low_sum + gradients(bin);
                low_hessian = low_hessian + hessians(bin);
                let high_hessian = hessian - low_hessian;
                let low_gradient = low_sum - low_hessian * value;
                let low = low_bounds.clamp(low_gradient);
                let high = high_bounds.clamp(gradient - low_gradient);
                let gain = low * low / (low_hessian + ridge) + high * high / (high_hessian + ridge) - unsplit;
                let gain = gain * min_hessian.is_at_most(low_hessian.smaller(high_hessian));
                // The bins ascend, so the latest one that wins is the greatest.
                let wins = one - gain.is_at_most(tie_break * best.gain);
                best.bin = best.bin.larger(wins * Lanes::splat(bin as f32));
                best.gain = best.gain.larger(gain);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_split_is_that_of_a_plain_search() {
        let bin = |row: usize, lane: usize| (row * (2 * lane + 7) % 31) as u8;
        let bins = Vec::from_iter((0..300).map(|row| std::array::from_fn(|lane| bin(row, lane))));
        let pair = |row: i32| GradientPair { gradient: (row * row % 17 - 8) as f32, hessian: 1.0 };
        let gradients = Vec::from_iter((0..300).map(pair));
        let scan = Scan {
            node: Node::root(gradients.iter().copied().sum()),
            rising: [None; LANES],
            n_bins: 31,
            has_unordered: false,
            ridge: 2.0,
            tie_break: 1.0,
        };
        let best = best_splits(&scan, &build(&bins, &gradients, &Vec::from_iter(0..300)), false);
        for lane in 0..LANES {
            let worth = |is_kept: &dyn Fn(u8) -> bool| {
                let kept = (0..300).filter(|&row| is_kept(bin(row, lane)));
                let sum: GradientPair = kept.map(|row| gradients[row]).sum();
                sum.gradient.powi(2) / (sum.hessian + 2.0)
            };
            let gain = |last| worth(&|it| it <= last) + worth(&|it| it > last) - worth(&|_| true);
            assert!(((0..30).map(gain).fold(0.0, f32::max) - best.gain.0[lane]).abs() < 1e-2);
            assert!((gain(best.bin.0[lane] as u8) - best.gain.0[lane]).abs() < 1e-2);
        }
    }
}
