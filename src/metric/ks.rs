//! The Kolmogorov–Smirnov statistic: the widest lead of the positives' share over the negatives'.

use super::definition::{Definition, Guide, Scoring, lead, two_sample_penalties};
use super::ranking::{Ranking, Sweep};
use super::spread::{Above, Errors, NO_VARIANCE, Ranks, share_limits, variance};
use crate::data::Mass;
use crate::error::Result;
use crate::kernels::lanes::Number;

#[derive(Clone, Copy)]
pub(crate) struct Ks;

impl Definition for Ks {
    const NAME: &str = "ks";
    const LABEL: &str = "KS";
    /// The cut-off moves freely, so more of KS itself only fits the noise of one sample.
    const GUIDE: Option<Guide> = Some(Guide { weight: 0.97, accepts_alone: false });

    #[inline(always)]
    fn sweep<T: Number>(self, total: Mass<f64>, _: f64) -> impl Sweep<T> {
        WidestLead { total: [T::of(total[0]), T::of(total[1])], lead: T::of(0.0) }
    }

    fn ceiling(self) -> impl Definition {
        self
    }

    #[inline(always)]
    fn cut(self) -> Option<f64> {
        None
    }

    fn cut_off_merit(self, above: Mass<f64>, total: Mass<f64>) -> f64 {
        lead(above, total)
    }

    fn margin_value(self, _: &Ranking, value: f64) -> f64 {
        value
    }

    fn focus(self, _: Mass<f64>) -> Option<f64> {
        None
    }

    fn margin_penalties(
        self,
        rows: [f64; 2],
        capacity: [f64; 2],
        surprise: f64,
    ) -> Option<(f64, f64)> {
        Some(two_sample_penalties(rows, capacity, surprise))
    }

    /// The population's best cut-off is no worse than the model's own.
    fn held_out_bound(self, ranking: &Ranking, threshold: f64, delta: f64) -> Option<(f64, f64)> {
        let (total, mut flagged) = (ranking.total, [0.0; 2]);
        ranking.for_each_group(|score, above| {
            flagged = if score >= threshold { above } else { flagged }
        });
        let errors = [flagged[0] / total[0], 1.0 - flagged[1] / total[1]];
        let most = |class: usize| share_limits(errors[class], total[class], delta / 2.0).1;
        Some((errors[0] + errors[1], most(0) + most(1)))
    }

    /// Those of the two rates at the best cut-off, combined in quadrature.
    fn limits(
        self,
        Scoring { sample, ranks, .. }: &Scoring,
        ks: f64,
        tail: f64,
    ) -> Result<(f64, f64)> {
        let leads =
            |above: &Above| Vec::from_iter(above.0.iter().map(|&at| lead(at, above.total())));
        let (above, effective) = (sample.above(ranks), sample.effective());
        let seen = leads(&above);
        let (best, _) = widest(&above);
        let [(fewer_false, more_false), (fewer_true, more_true)] = [0, 1].map(|class| {
            let rate = above.0[best][class] / sample.total[class];
            let taken = |row| f64::from(sample.class(row) == class && ranks.of(row) < best);
            let variance = sample.variance_of_means(taken);
            let trials = if variance > NO_VARIANCE { rate * (1.0 - rate) / variance } else { 0.0 };
            let (low, high) =
                share_limits(rate, trials.max(effective[class]).min(sample.total[class]), tail);
            (rate - low, high - rate)
        });
        // A maximum flatters: allow for the most optimistic of all the cut-offs that could have been best.
        let near = ks - (1.0 / effective[0] + 1.0 / effective[1]).sqrt();
        let mut optimism = sample.resampled([ranks], |[above]| {
            let rivals = leads(&above).into_iter().zip(&seen).filter(|pair| *pair.1 >= near);
            Ok(rivals.map(|(lead, seen)| lead - seen).fold(f64::MIN, f64::max))
        })?;
        optimism.sort_by(f64::total_cmp);
        let optimism = optimism[((1.0 - tail) * (optimism.len() - 1) as f64).round() as usize];
        Ok((ks - optimism.max(fewer_true.hypot(more_false)), ks + more_true.hypot(fewer_false)))
    }

    fn difference_errors(self, rows: &Scoring, other: &Ranks) -> Result<Errors> {
        // Few rows fall between two good scores' cut-offs, and the bootstrap knows only those
        // that did. So each class is taken to have one more for each score.
        let unseen: f64 = rows.sample.effective().iter().map(|rows| rows.powi(-2)).sum();
        // A maximum flatters, and more so among more cut-offs. How much is seen from how much less
        // each resample's best cut-off is worth on the rows themselves (Efron's optimism).
        let seen = [rows.ranks, other].map(|ranks| rows.sample.above(ranks));
        let draws = rows.sample.resampled([rows.ranks, other], |resample| {
            Ok([0, 1].map(|score| {
                let (best, ks) = widest(&resample[score]);
                (ks, ks - lead(seen[score].0[best], seen[score].total()))
            }))
        })?;
        let differences = Vec::from_iter(draws.iter().map(|[(a, _), (b, _)]| a - b));
        let [first, second] = [0, 1]
            .map(|score| draws.iter().map(|it| it[score].1).sum::<f64>() / draws.len() as f64);
        // Each of those is itself uncertain, by about half.
        let doubt = (first * first + second * second) / 4.0;
        Ok(Errors { bias: first - second, variance: 2.0 * unseen + doubt + variance(&differences) })
    }
}

/// The first cut-off with the widest lead, and that lead.
fn widest(above: &Above) -> (usize, f64) {
    let leads = above.0.iter().map(|&at| lead(at, above.total())).enumerate();
    leads.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
}

struct WidestLead<T> {
    total: Mass<T>,
    lead: T,
}

impl<T: Number> Sweep<T> for WidestLead<T> {
    #[inline(always)]
    fn pass(&mut self, above: Mass<T>) {
        self.lead = self.lead.larger(above[1] * self.total[0] - above[0] * self.total[1]);
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.lead / (self.total[0] * self.total[1])
    }
}

/// The widest lead of either class.
pub(crate) fn two_sided(ranking: &Ranking) -> f64 {
    let [negatives, positives] = ranking.total;
    let mut swapped = Ks.sweep([positives, negatives], 1.0);
    ranking.for_each_group(|_, above| swapped.pass([above[1], above[0]]));
    ranking.sweep(Ks.sweep(ranking.total, 1.0)).max(swapped.value().min(1.0))
}
