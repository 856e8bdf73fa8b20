//! Draws the rows for one tree. Rows with large gradients are drawn more often, and weigh less.

use std::ops::Range;

use rand::RngExt;

use super::gradients::Gradients;
use super::matrix::Matrix;
use crate::defaults::is_on;
use crate::defaults::sample::{EVEN_SHARE, GROWTH, MAX_CHANCE};
use crate::random::{Random, thin};
use crate::tree::{SampledScore, TreeSample};

#[derive(Clone, Copy, Debug)]
pub(crate) enum SampleSize {
    /// About this many rows, half from each class, by the size of their gradients. After
    /// `grows_after` rounds it grows with the rounds, since later trees look for fainter effects.
    Rows { rows: usize, grows_after: Option<usize> },
    /// This share of the rows, drawn evenly.
    Share(f64),
}

/// Replaces `sample` by that of the tree that follows so many `rounds`.
pub(super) fn draw(
    sample: &mut TreeSample,
    size: SampleSize,
    rounds: usize,
    matrix: &Matrix,
    gradients: &Gradients,
    random: &mut Random,
) {
    sample.rows.clear();
    sample.scores.clear();
    sample.gradients.clear();
    for (class, rows) in matrix.classes().into_iter().enumerate() {
        let first = sample.rows.len();
        let draw = ClassDraw { gradients, class, rows, quota: size.after(rounds) };
        let inverse_chances = draw.append_to(&mut sample.rows, random);

        let rows = sample.rows[first..].iter().map(|&row| {
            let band = gradients.band_of_row[row as usize];
            let weight =
                matrix.weights.as_ref().map_or(1.0, |weights| weights[row as usize] as f32);
            (usize::from(band), weight * inverse_chances[usize::from(band)])
        });
        let (of_band, class_scale) = (&gradients.of_band[class], gradients.class_scale[class]);
        sample.gradients.extend(rows.clone().map(|(band, weight)| of_band[band] * weight));
        sample.scores.extend(
            rows.map(|(band, weight)| SampledScore {
                band: band as u32,
                mass: weight * class_scale,
            }),
        );
        sample.n_negatives = first;
    }
}

/// How much to draw of one class.
#[derive(Clone, Copy)]
enum Quota {
    Rows(f64),
    Share(f64),
}

impl SampleSize {
    fn after(self, rounds: usize) -> Quota {
        match self {
            Self::Share(share) => Quota::Share(share),
            Self::Rows { rows, grows_after } => {
                let ratio = grows_after
                    .filter(|_| is_on("growth"))
                    .map_or(1.0, |it| rounds as f64 / it as f64);
                Quota::Rows(rows as f64 / 2.0 * libm::pow(ratio.max(1.0), GROWTH))
            }
        }
    }
}

struct ClassDraw<'a> {
    gradients: &'a Gradients,
    class: usize,
    rows: Range<usize>,
    quota: Quota,
}

impl ClassDraw<'_> {
    /// Returns, by band, how many of the class's rows each drawn one stands for.
    fn append_to(&self, out: &mut Vec<u32>, random: &mut Random) -> [f32; 256] {
        let thinned = self.thinned(random);
        let n_candidates = thinned.as_ref().map_or(self.rows.len(), Vec::len) as f64;
        let looked_at = n_candidates / self.rows.len() as f64;

        let mut limits = [0; 256];
        let mut inverse_chances = [0.0; 256];
        let even = if is_on("sampling") { EVEN_SHARE } else { 1.0 };
        for (band, &miss) in self.gradients.misses[self.class].iter().enumerate() {
            let chance = match self.quota {
                Quota::Share(share) => share.max(1.0 / n_candidates),
                Quota::Rows(wanted) => {
                    let relative = f64::from(miss) / self.gradients.mean_miss.max(1e-30);
                    let chance = wanted / n_candidates * (even + (1.0 - even) * relative);
                    chance.min(MAX_CHANCE / looked_at).min(1.0)
                }
            };
            limits[band] = (chance * f64::from(u32::MAX)) as u32;
            inverse_chances[band] = (chance * looked_at).recip() as f32;
        }

        let (bands, first) = (&self.gradients.band_of_row[..], self.rows.start as u32);
        match thinned {
            Some(offsets) => keep(offsets.iter().map(|it| first + it), bands, &limits, out, random),
            None => keep(first..self.rows.end as u32, bands, &limits, out, random),
        }
        inverse_chances
    }

    /// Offsets of the rows to look at, if far fewer than all will do. A clean table takes more, since few
    /// of its rows have any gradient.
    fn thinned(&self, random: &mut Random) -> Option<Vec<u32>> {
        let Quota::Rows(wanted) = self.quota else { return None };
        let enough = MAX_CHANCE * wanted / self.gradients.mean_miss;
        (enough < self.rows.len() as f64 / 2.0).then(|| {
            let mut offsets = Vec::new();
            thin(self.rows.len(), enough as usize, random, &mut offsets);
            offsets
        })
    }
}

/// Appends each of `rows` to `out` if a random number is within the limit of its band.
fn keep(
    rows: impl ExactSizeIterator<Item = u32>,
    bands: &[u8],
    limits: &[u32; 256],
    out: &mut Vec<u32>,
    random: &mut Random,
) {
    // The numbers are points on a random line, modulo 2^32, which take one addition each.
    let [mut point, stride] = random.random::<[u32; 2]>();
    let mut end = out.len();
    out.resize(end + rows.len(), 0);
    let slots = &mut out[..];
    for row in rows {
        point = point.wrapping_add(stride);
        // Every row is written, and is kept by moving on, so that there is no branch to mispredict.
        slots[end] = row;
        end += usize::from(point <= limits[usize::from(bands[row as usize])]);
    }
    out.truncate(end);
}
