//! Binned columns: one byte per cell where that is enough.

use super::encoder::{BLOCK, Detours, Encoder};
use super::{Binning, Feature};
use crate::data::{Population, Selection, Table, Values};
use crate::error::Result;
use crate::kernels::labels::relabel;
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

    /// One column after another. Each comes with its number of rows.
    pub fn concat(parts: &[(Self, usize)], n_bins: usize) -> Self {
        if parts.iter().all(|(part, _)| part.unstored_bin().is_some()) {
            let (mut rows, mut bins, mut first) = (Vec::new(), Vec::new(), 0);
            for (part, n_rows) in parts {
                part.for_each_stored(|row, bin| {
                    rows.push((first + row) as u32);
                    bins.push(bin);
                });
                first += n_rows;
            }
            let zero = parts.first().and_then(|(part, _)| part.unstored_bin());
            return Self::Sparse { rows, bins, zero: zero.unwrap_or(0) };
        }
        if n_bins > 256 {
            return Self::Wide(
                parts.iter().flat_map(|(part, n_rows)| part.to_vec(*n_rows)).collect(),
            );
        }
        let mut all = Vec::with_capacity(parts.iter().map(|(_, n_rows)| n_rows).sum());
        for (part, n_rows) in parts {
            match part {
                Self::Narrow(bins) => all.extend_from_slice(bins),
                _ => all.extend(part.to_vec(*n_rows).into_iter().map(|bin| bin as u8)),
            }
        }
        Self::Narrow(all)
    }

    /// From each row's bin, of `n_bins`.
    pub fn dense(bins: impl IntoIterator<Item = u32>, n_bins: usize) -> Self {
        if n_bins > 256 {
            Self::Wide(bins.into_iter().collect())
        } else {
            Self::Narrow(bins.into_iter().map(|bin| bin as u8).collect())
        }
    }

    /// The bins of the first `n_rows` rows.
    pub fn to_vec(&self, n_rows: usize) -> Vec<u32> {
        let mut bins = vec![0; n_rows];
        self.read(0, &mut bins);
        bins
    }

    /// Gives the label `to` to the rows that have the label `from`, and a bin in one of these
    /// ascending, half-open ranges. The `labels` are those of the rows from `first` on.
    pub fn relabel(
        &self,
        first: usize,
        ranges: &[(u32, u32)],
        from: u8,
        to: u8,
        labels: &mut [u8],
    ) {
        if let Self::Narrow(bins) = self {
            return relabel(&bins[first..][..labels.len()], ranges, from, to, labels);
        }
        let mut table = vec![from; ranges.last().map_or(0, |range| range.1 as usize) + 1];
        ranges.iter().for_each(|&(start, end)| table[start as usize..end as usize].fill(to));
        let relabelled = |label: u8, bin: u32| {
            let of_bin = table[(bin as usize).min(table.len() - 1)];
            std::hint::select_unpredictable(label == from, of_bin, label)
        };
        match self {
            Self::Sparse { rows, bins, zero } => {
                let [start, end] = [first, first + labels.len()]
                    .map(|edge| rows.partition_point(|&row| (row as usize) < edge));
                let stored = rows[start..end].iter().map(|&row| row as usize - first);
                let of_stored = Vec::from_iter(
                    stored
                        .clone()
                        .zip(&bins[start..])
                        .map(|(at, &bin)| relabelled(labels[at], bin)),
                );
                if relabelled(from, *zero) == to {
                    labels.iter_mut().for_each(|it| *it = if *it == from { to } else { *it });
                }
                stored.zip(of_stored).for_each(|(at, label)| labels[at] = label);
            }
            Self::Wide(bins) => {
                let rows = labels.iter_mut().zip(&bins[first..]);
                rows.for_each(|(label, &bin)| *label = relabelled(*label, bin));
            }
            Self::Narrow(_) => unreachable!("it has returned above"),
        }
    }

    /// The feature of these bins, with each one's share of the weight.
    pub fn described(&self, binning: Binning, inexact: bool, population: &Population) -> Feature {
        let total = population.total[0] + population.total[1];
        let mut weights = vec![0.0; binning.n_bins() as usize];
        self.for_each_stored(|row, bin| weights[bin as usize] += population.weights.of(row as u32));
        if let Some(zero) = self.unstored_bin() {
            let stored: f64 = weights.iter().sum();
            weights[zero as usize] += total - stored;
        }
        Feature { binning, inexact, shares: weights.iter().map(|weight| weight / total).collect() }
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
        let features = workers.try_map(
            binnings.into_iter().zip(&columns).zip(&table.columns),
            |((binning, codes), column)| {
                control.check()?;
                let inexact = binning.is_text() || column.is_narrow();
                Ok(codes.described(binning, inexact, population))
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
        let inputs = &self.features[..table.columns.len()];
        let detours: Vec<_> = inputs.iter().map(Detours::scoring).collect();
        let encoders =
            (0..detours.len()).map(|at| Encoder::new(table, at, binning(at), &detours[at]));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        encode(&encoders, table, |at| binning(at).n_bins(), workers, control)
    }

    /// The features that have more than one bin in use.
    pub fn varying(&self) -> Vec<u32> {
        let varies =
            |it: &Feature| (0..it.shares.len()).filter(|&bin| it.saw(bin)).nth(1).is_some();
        (0..).zip(&self.features).filter(|(_, it)| varies(it)).map(|(at, _)| at).collect()
    }
}
