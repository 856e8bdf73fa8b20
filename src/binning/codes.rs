//! Binned columns: one byte per cell where that is enough.

use super::encoder::{BLOCK, Detours, Encoder};
use super::{Binning, Feature};
use crate::data::{Population, Selection, Table, Values};
use crate::defaults::bins::NEARLY_ALWAYS;
use crate::error::Result;
use crate::kernels::kernel;
use crate::workers::{Control, Workers};

#[derive(Clone, Debug)]
pub(crate) enum Codes {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
    /// Every row that is not listed has the bin `zero`.
    Sparse {
        rows: Vec<u32>,
        bins: Vec<u32>,
        zero: u32,
    },
}

impl Codes {
    /// Visits each of `rows`, which must not descend, with its bin and the next of `others`.
    #[inline(always)]
    pub fn visit<T>(
        &self,
        rows: &[u32],
        others: impl IntoIterator<Item = T>,
        mut visit: impl FnMut(T, u32),
    ) {
        let pairs = others.into_iter().zip(rows);
        match self {
            Self::Narrow(bins) => {
                let bins = &bins[..];
                for (other, &row) in pairs {
                    visit(other, bins[row as usize].into());
                }
            }
            Self::Wide(bins) => {
                for (other, &row) in pairs {
                    visit(other, bins[row as usize]);
                }
            }
            Self::Sparse { rows: stored, bins, zero } => {
                let mut at = stored.partition_point(|row| Some(row) < rows.first());
                for (other, row) in pairs {
                    at += stored[at..].iter().take_while(|&stored| stored < row).count();
                    visit(other, if stored.get(at) == Some(row) { bins[at] } else { *zero });
                }
            }
        }
    }

    pub fn bins_at(&self, rows: &[u32]) -> Vec<u32> {
        let mut bins = vec![0; rows.len()];
        self.visit(rows, &mut bins, |to, bin| *to = bin);
        bins
    }

    /// Fills `out` with the bins of the rows from `start` on.
    pub fn read(&self, start: usize, out: &mut [u32]) {
        match self {
            Self::Narrow(bins) => {
                out.iter_mut().zip(&bins[start..]).for_each(|(to, &bin)| *to = bin.into())
            }
            Self::Wide(bins) => out.copy_from_slice(&bins[start..][..out.len()]),
            Self::Sparse { rows, bins, zero } => {
                out.fill(*zero);
                let first = rows.partition_point(|&row| (row as usize) < start);
                for (&row, &bin) in rows[first..].iter().zip(&bins[first..]) {
                    let Some(to) = out.get_mut(row as usize - start) else { break };
                    *to = bin;
                }
            }
        }
    }

    /// The bin of the rows that [`Self::for_each_stored`] leaves out, if it may leave out any.
    pub fn unstored_bin(&self) -> Option<u32> {
        if let Self::Sparse { zero, .. } = self { Some(*zero) } else { None }
    }

    /// Visits the `n_rows` rows, ascending, with their bins. It may leave out those whose bin `is_dull`.
    #[inline(always)]
    pub fn for_each_row(
        &self,
        n_rows: usize,
        is_dull: impl Fn(u32) -> bool,
        mut visit: impl FnMut(usize, u32),
    ) {
        if self.unstored_bin().is_none_or(is_dull) {
            return self.for_each_stored(visit);
        }
        let mut bins = vec![0; n_rows];
        self.read(0, &mut bins);
        bins.into_iter().enumerate().for_each(|(row, bin)| visit(row, bin));
    }

    /// Visits each stored row, ascending, with its bin.
    #[inline(always)]
    pub fn for_each_stored(&self, mut visit: impl FnMut(usize, u32)) {
        match self {
            Self::Narrow(bins) => {
                bins.iter().enumerate().for_each(|(row, &bin)| visit(row, bin.into()))
            }
            Self::Wide(bins) => bins.iter().enumerate().for_each(|(row, &bin)| visit(row, bin)),
            Self::Sparse { rows, bins, .. } => {
                rows.iter().zip(bins).for_each(|(&row, &bin)| visit(row as usize, bin))
            }
        }
    }

    /// A compact copy of some rows.
    pub fn select(&self, selection: &Selection) -> Self {
        match self {
            Self::Narrow(bins) => {
                Self::Narrow(selection.rows.iter().map(|&row| bins[row as usize]).collect())
            }
            Self::Wide(_) => Self::Wide(self.bins_at(selection.rows)),
            Self::Sparse { rows: stored, bins, zero } => {
                let kept = |(&row, &bin): (&u32, &u32)| Some((selection.place(row)?, bin));
                let (rows, bins) = stored.iter().zip(bins).filter_map(kept).unzip();
                Self::Sparse { rows, bins, zero: *zero }
            }
        }
    }

    /// Makes `mask` equal to `parent` on the rows whose bin is in one of these ascending, half-open
    /// ranges, and 0 on the others.
    pub fn narrow_down(&self, ranges: &[(u32, u32)], parent: &[i8], mask: &mut [i8]) {
        if let (Self::Narrow(bins), &[(start, end)]) = (self, ranges) {
            return within(bins, start as u8, (end - 1) as u8, parent, mask);
        }
        let mut table = vec![0; ranges.last().map_or(0, |range| range.1 as usize)];
        ranges.iter().for_each(|&(start, end)| table[start as usize..end as usize].fill(-1));
        let holds = |bin: u32| table.get(bin as usize).copied().unwrap_or(0);
        match self {
            Self::Narrow(bins) => {
                mask.iter_mut().zip(bins).for_each(|(to, &bin)| *to = holds(bin.into()))
            }
            Self::Wide(bins) => mask.iter_mut().zip(bins).for_each(|(to, &bin)| *to = holds(bin)),
            Self::Sparse { rows, bins, zero } => {
                mask.fill(holds(*zero));
                rows.iter().zip(bins).for_each(|(&row, &bin)| mask[row as usize] = holds(bin));
            }
        }
        mask.iter_mut().zip(parent).for_each(|(to, parent)| *to &= parent);
    }

    /// The weight in each bin.
    fn weigh(&self, n_bins: u32, population: &Population) -> Vec<f64> {
        let mut weights = vec![0.0; n_bins as usize];
        self.for_each_stored(|row, bin| weights[bin as usize] += population.weights.of(row as u32));
        if let Some(zero) = self.unstored_bin() {
            let stored: f64 = weights.iter().sum();
            weights[zero as usize] += population.total[0] + population.total[1] - stored;
        }
        weights
    }
}

kernel! {
    fn within(bins: &[u8], first: u8, last: u8, parent: &[i8], mask: &mut [i8]) {
        for ((to, &bin), &parent) in mask.iter_mut().zip(bins).zip(parent) {
            *to = parent & -i8::from(bin.wrapping_sub(first) <= last - first);
        }
    }
}

enum Stripe<'a> {
    Narrow(&'a mut [u8]),
    Wide(&'a mut [u32]),
}

/// Bins a whole table, a stripe of rows per task so that row-major input is read once.
fn encode(
    encoders: &[Encoder],
    table: &Table,
    n_bins: impl Fn(usize) -> u32 + Sync,
    workers: &Workers,
    control: &Control,
) -> Result<Vec<Codes>> {
    let n_rows = table.n_rows();
    let allocate = |(feature, encoder): (usize, &Encoder)| match table.columns[feature].0 {
        // A stored value takes eight bytes, and a dense one takes one.
        Values::Sparse { rows, values, .. } if 8 * rows.len() < n_rows => {
            let (mut bins, mut zero) = (vec![0; rows.len()], [0]);
            encoder.encode_values(values, &mut bins);
            encoder.encode_values(&[0.0], &mut zero);
            Codes::Sparse { rows: rows.to_vec(), bins, zero: zero[0] }
        }
        _ if n_bins(feature) <= 256 => Codes::Narrow(vec![0; n_rows]),
        _ => Codes::Wide(vec![0; n_rows]),
    };
    let mut columns = workers.map(encoders.iter().enumerate(), allocate);

    let height = workers.chunk_len(n_rows, BLOCK);
    let mut stripes: Vec<Vec<_>> = (0..n_rows.div_ceil(height)).map(|_| Vec::new()).collect();
    for (codes, encoder) in columns.iter_mut().zip(encoders) {
        let parts: Vec<Stripe> = match codes {
            Codes::Narrow(bins) => bins.chunks_mut(height).map(Stripe::Narrow).collect(),
            Codes::Wide(bins) => bins.chunks_mut(height).map(Stripe::Wide).collect(),
            Codes::Sparse { .. } => continue,
        };
        stripes.iter_mut().zip(parts).for_each(|(stripe, part)| stripe.push((encoder, part)));
    }
    workers.try_map(stripes.into_iter().enumerate(), |(index, mut stripe)| {
        let first = index * height;
        let height = height.min(n_rows - first);
        for offset in (0..height).step_by(BLOCK) {
            control.check()?;
            let bins = &mut [0; BLOCK][..BLOCK.min(height - offset)];
            for (encoder, part) in &mut stripe {
                encoder.encode(first + offset, bins);
                match part {
                    Stripe::Narrow(out) => {
                        out[offset..].iter_mut().zip(&*bins).for_each(|(to, &bin)| *to = bin as u8);
                    }
                    Stripe::Wide(out) => out[offset..][..bins.len()].copy_from_slice(bins),
                }
            }
        }
        Ok(())
    })?;
    Ok(columns)
}

/// The training table in bins.
pub(crate) struct Binned {
    pub features: Vec<Feature>,
    pub columns: Vec<Codes>,
}

impl Binned {
    pub fn new(
        table: &Table,
        binnings: Vec<Binning>,
        population: &Population,
        workers: &Workers,
        control: &Control,
    ) -> Result<Self> {
        let detours = Vec::from_iter(binnings.iter().map(Detours::own_bins));
        let encoders =
            (0..binnings.len()).map(|at| Encoder::new(table, at, &binnings[at], &detours[at]));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        let columns = encode(&encoders, table, |at| binnings[at].n_bins(), workers, control)?;
        let total = population.total[0] + population.total[1];
        let features = workers.try_map(
            binnings.into_iter().zip(&columns).zip(&table.columns),
            |((binning, codes), column)| {
                control.check()?;
                let weights = codes.weigh(binning.n_bins(), population);
                Ok(Feature {
                    inexact: binning.is_text() || column.is_narrow(),
                    binning,
                    shares: weights.iter().map(|weight| weight / total).collect(),
                })
            },
        )?;
        Ok(Self { features, columns })
    }

    /// The columns of other rows in the same bins, as a model would score them.
    pub fn encode(
        &self,
        table: &Table,
        workers: &Workers,
        control: &Control,
    ) -> Result<Vec<Codes>> {
        let binning = |at: usize| &self.features[at].binning;
        let detours: Vec<_> = self.features.iter().map(Detours::scoring).collect();
        let encoders =
            (0..detours.len()).map(|at| Encoder::new(table, at, binning(at), &detours[at]));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        encode(&encoders, table, |at| binning(at).n_bins(), workers, control)
    }

    /// How many bins of each feature hold any weight. One that nearly always has the same bin counts
    /// as an indicator, with two.
    pub fn bins_in_use(&self) -> Vec<usize> {
        let in_use = |Feature { shares, .. }: &Feature| {
            let count = shares.iter().filter(|&&it| it > 0.0).count();
            if shares.iter().any(|&it| it > NEARLY_ALWAYS) { count.min(2) } else { count }
        };
        self.features.iter().map(in_use).collect()
    }
}
