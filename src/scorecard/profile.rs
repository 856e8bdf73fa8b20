//! One column on fine bins, and their grouping into the few bins of the card.

use super::chance::{Test, prior_rows, test};
use super::segments::{Limits, Partition, Piece, Segments, added, likelihood, rate};
use super::tally::{information_value, total};
use super::trend::{SHAPES, keeps, legs, simplest};
use crate::binning::Binning;
use crate::data::Mass;
use crate::defaults::card::*;
use crate::error::Result;
use crate::model::card::Trend;

/// What the user has said of one column.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    pub trend: Option<Trend>,
    pub max_bins: usize,
    pub min_bin_share: f64,
    /// Whether it is on the card whatever it tells, with every cut of its fine bins.
    pub by_hand: bool,
    /// The fine bins of each group of levels that is given.
    pub level_groups: Vec<Vec<usize>>,
}

/// Fine bins that have one effect.
#[derive(Clone)]
pub(super) struct Group {
    pub bins: Vec<usize>,
    pub mass: Mass<f64>,
    /// How far chance is expected to have inflated its effect: 0 is not at all, and 1 is twofold.
    pub luck: f64,
    /// What its own rows say of its log-odds of the event, against those of all rows.
    pub marginal: f64,
    /// Its log-odds of the event on the card, up to a constant.
    pub value: f64,
}

/// A step function of one column. Its masses count independent rows.
#[derive(Clone)]
pub(super) struct Profile {
    /// The column's position in the user's table.
    pub position: usize,
    pub wishes: Wishes,
    pub masses: Vec<Mass<f64>>,
    /// The same without their luck, which is great where levels are many and are sorted by risk.
    steady: Vec<Mass<f64>>,
    /// The made-up rows that take the luck out of a level.
    prior_rows: f64,
    /// That of a searched group.
    least_weight: f64,
    n_ordered: usize,
    /// The fine bins that the search groups, in its order.
    line: Vec<usize>,
    /// The bins of the other groups: the given ones, and then every other bin on its own.
    apart: Vec<Vec<usize>>,
    /// The searched groups first, and then those that are apart.
    pub groups: Vec<Group>,
    /// The trend that the searched groups' event rates keep.
    trend: Trend,
}

impl Profile {
    /// It has no groups until it is [`Self::grouped`].
    pub fn new(position: usize, binning: &Binning, masses: Vec<Mass<f64>>, wishes: Wishes) -> Self {
        let (n_ordered, missing) = (binning.n_ordered() as usize, masses.len() - 1);
        let (mut line, mut steady) = (Vec::from_iter(0..n_ordered), masses.clone());
        let mut prior_rows = 0.0;
        let mut is_placed = vec![false; masses.len()];
        wishes.level_groups.iter().flatten().for_each(|&bin| is_placed[bin] = true);
        if n_ordered == 0 {
            line.extend((0..missing).filter(|&bin| !is_placed[bin] && masses[bin] != [0.0; 2]));
            prior_rows = self::prior_rows(&Vec::from_iter(line.iter().map(|&bin| masses[bin])));
            let base = rate(total(&masses));
            for &bin in &line {
                let weight = masses[bin][0] + masses[bin][1];
                let made_up = [prior_rows * (1.0 - base), prior_rows * base];
                steady[bin] =
                    added(masses[bin], made_up).map(|it| it * weight / (weight + prior_rows));
            }
            line.sort_by(|&a, &b| rate(steady[a]).total_cmp(&rate(steady[b])));
        }
        line.iter().for_each(|&bin| is_placed[bin] = true);
        let alone = (0..=missing).filter(|&bin| !is_placed[bin]).map(|bin| vec![bin]);
        let apart = wishes.level_groups.iter().cloned().chain(alone).collect();
        let (groups, trend) = (Vec::new(), Trend::Free);
        let rows: f64 = total(&masses).iter().sum();
        let least_weight =
            (wishes.min_bin_share * rows).max(MIN_BIN_ROWS.min(SMALL_BIN_SHARE * rows));
        Self {
            position,
            wishes,
            masses,
            steady,
            prior_rows,
            least_weight,
            n_ordered,
            line,
            apart,
            groups,
            trend,
        }
    }

    fn rows(&self) -> f64 {
        total(&self.masses).iter().sum()
    }

    fn keeps_cuts(&self) -> bool {
        self.wishes.by_hand && self.n_ordered > 0
    }

    /// Runs of the line, about `count` at most, each with some weight.
    fn runs(&self, count: usize) -> Vec<&[usize]> {
        let weight = |bin: usize| self.masses[bin][0] + self.masses[bin][1];
        let least = if self.line.len() > count { self.rows() / count as f64 } else { 0.0 };
        let (mut ends, mut held) = (vec![0], 0f64);
        for (at, &bin) in self.line.iter().enumerate() {
            // A heavy bin, such as that of a usual 0, starts a run of its own.
            if held > 0.0 && weight(bin) > 0.0 && held.max(weight(bin)) >= least {
                ends.push(at);
                held = 0.0;
            }
            held += weight(bin);
        }
        ends.extend((held > 0.0).then_some(self.line.len()));
        ends.windows(2).map(|pair| &self.line[pair[0]..pair[1]]).collect()
    }

    /// Whether chance explains its event rates, unless it has only one value.
    pub fn test(&self) -> Option<Test> {
        let ordered = if self.n_ordered > 0 { self.runs(TESTED_PIECES) } else { Vec::new() };
        let ordered = Vec::from_iter(ordered.iter().map(|run| sum_over(run, &self.masses)));
        let mut unordered = self.masses[self.n_ordered..].to_vec();
        unordered.retain(|&mass| mass != [0.0; 2]);
        (ordered.len() + unordered.len() > 1).then(|| test(&ordered, &unordered))
    }

    fn limits(&self) -> Limits {
        if self.keeps_cuts() {
            return Limits {
                max_segments: usize::MAX,
                min_weight: 0.0,
                penalty: 0.0,
                narrowness: 0.0,
            };
        }
        let wishes = &self.wishes;
        let information = self.masses.iter().map(|&mass| likelihood(mass)).sum::<f64>()
            - likelihood(total(&self.masses));
        Limits {
            max_segments: wishes.max_bins.saturating_sub(wishes.level_groups.len()).max(1),
            min_weight: self.least_weight,
            narrowness: if self.n_ordered > 0 { NARROWNESS } else { 0.0 },
            penalty: BIN_PENALTY.0.max(BIN_PENALTY.1 * information),
        }
    }

    /// With the likeliest groups that keep the trend, out of about `pieces` runs of fine bins.
    /// `unexplained` is what the other features leave of each fine bin's masses.
    pub fn grouped(mut self, pieces: usize, unexplained: Option<&[Mass<f64>]>) -> Self {
        let runs = self.runs(if self.keeps_cuts() { usize::MAX } else { pieces });
        let piece = |run: &&[usize]| Piece {
            mass: sum_over(run, &self.masses),
            unexplained: sum_over(run, unexplained.unwrap_or(&self.steady)),
        };
        let pieces = Vec::from_iter(runs.iter().map(piece));
        let (mut searched, mut trend) = (Vec::new(), self.trend);
        if pieces.is_empty() {
            searched.extend((!self.line.is_empty()).then(|| self.line.clone()));
        } else {
            let segments = Segments::new(&pieces, self.limits());
            let partition;
            (trend, partition) = match self.wishes.trend {
                _ if self.n_ordered == 0 || unexplained.is_some() => (trend, segments.best(trend)),
                Some(trend) => (trend, segments.best(trend)),
                None => supported_trend(&segments, &pieces),
            };
            let starts = [0].into_iter().chain(partition.ends.iter().copied());
            searched
                .extend(starts.zip(&partition.ends).map(|(start, &end)| runs[start..end].concat()));
        }
        let base = rate(total(&self.masses));
        let group = |bins: Vec<usize>| {
            let (mass, steady) = (sum_over(&bins, &self.masses), sum_over(&bins, &self.steady));
            // Made-up rows at the common rate pull a small group's odds towards the common ones.
            let made_up = EVIDENCE_PRECISION / (base * (1.0 - base));
            let odds = (steady[1] / base + made_up) / (steady[0] / (1.0 - base) + made_up);
            let weights = bins.iter().map(|&bin| self.masses[bin][0] + self.masses[bin][1]);
            let doubted: f64 =
                weights.map(|it| it * self.prior_rows / (it + self.prior_rows).max(1e-9)).sum();
            let luck = doubted / (mass[0] + mass[1] - doubted).max(1e-9);
            Group { bins, mass, luck, marginal: libm::log(odds), value: 0.0 }
        };
        self.groups = searched.into_iter().chain(self.apart.iter().cloned()).map(group).collect();
        self.trend = trend;
        self
    }

    /// Whether the search could move its cuts.
    pub fn has_free_cuts(&self) -> bool {
        self.n_ordered > 2 && !self.wishes.by_hand
    }

    pub fn n_searched(&self) -> usize {
        self.groups.len() - self.apart.len()
    }

    /// The groups whose values must ascend, as their event rates do. A rate of a few rows says
    /// too little for that, but an interval has a trend to keep.
    pub fn ranked(&self) -> Vec<usize> {
        let mass = |at: usize| self.groups[at].mass;
        let least =
            |at: usize| if at < self.n_searched() { f64::MIN_POSITIVE } else { RANKED_ROWS };
        let mut ranked = Vec::from_iter(
            (0..self.groups.len()).filter(|&at| mass(at)[0] + mass(at)[1] >= least(at)),
        );
        ranked.sort_by(|&a, &b| rate(mass(a)).total_cmp(&rate(mass(b))));
        ranked
    }

    /// Whether a searched group has the weight that the limits ask for.
    pub fn is_heavy(&self, group: usize) -> bool {
        self.groups[group].mass.iter().sum::<f64>() >= self.least_weight.max(1e-9)
    }

    /// Whether the event rates keep the trend, and the values follow them.
    pub fn is_in_order(&self) -> bool {
        keeps(self.trend, &self.searched_rates())
            && self.ranked().into_iter().map(|at| self.groups[at].value).is_sorted()
    }

    fn searched_rates(&self) -> Vec<f64> {
        self.groups[..self.n_searched()].iter().map(|group| rate(group.mass)).collect()
    }

    /// Moves the cut between two neighbouring intervals by one fine bin, and returns that bin.
    pub fn hand_over(&mut self, from: usize, to: usize) -> usize {
        let nearest = if to < from { 0 } else { self.groups[from].bins.len() - 1 };
        let bin = self.groups[from].bins.remove(nearest);
        let place = if to < from { self.groups[to].bins.len() } else { 0 };
        self.groups[to].bins.insert(place, bin);
        for at in [from, to] {
            self.groups[at].mass = sum_over(&self.groups[at].bins, &self.masses);
        }
        bin
    }

    /// Each fine bin's group.
    pub fn group_of_bins(&self) -> Vec<usize> {
        let mut group_of = vec![0; self.masses.len()];
        for (at, group) in self.groups.iter().enumerate() {
            group.bins.iter().for_each(|&bin| group_of[bin] = at);
        }
        group_of
    }

    /// Something of each fine bin's group.
    pub fn by_bin(&self, of: impl Fn(&Group) -> f64) -> Vec<f64> {
        let by_group = Vec::from_iter(self.groups.iter().map(of));
        self.group_of_bins().into_iter().map(|at| by_group[at]).collect()
    }

    /// Each fine bin's middle rank, from −1 to 1. It is 0 for a bin that is not an interval.
    pub fn ranks(&self) -> Vec<f64> {
        let rows: f64 = total(&self.masses[..self.n_ordered]).iter().sum();
        let (mut ranks, mut below) = (vec![0.0; self.masses.len()], 0.0);
        for (rank, mass) in ranks.iter_mut().zip(&self.masses[..self.n_ordered]) {
            *rank = (2.0 * below + mass[0] + mass[1]) / rows.max(f64::MIN_POSITIVE) - 1.0;
            below += mass[0] + mass[1];
        }
        ranks
    }

    pub fn information_value(&self) -> f64 {
        information_value(&Vec::from_iter(self.groups.iter().map(|group| group.mass)), 1.0)
    }

    /// The trend that was asked for, or else the one that its event rates keep.
    pub fn trend(&self) -> Option<Trend> {
        let rates = self.searched_rates();
        self.wishes
            .trend
            .or_else(|| (self.n_ordered > 0 && rates.len() > 1).then(|| simplest(&rates))?)
    }

    /// The values' mean over the training rows.
    pub fn mean(&self) -> f64 {
        self.groups.iter().map(|it| it.value * (it.mass[0] + it.mass[1])).sum::<f64>() / self.rows()
    }

    /// The values' variance. Both classes weigh the same, as they do in the metrics.
    pub fn variance(&self) -> f64 {
        let total = total(&self.masses);
        let weight = |it: &Group| (it.mass[0] / total[0] + it.mass[1] / total[1]) / 2.0;
        let mean: f64 = self.groups.iter().map(|it| weight(it) * it.value).sum();
        self.groups.iter().map(|it| weight(it) * (it.value - mean).powi(2)).sum()
    }
}

/// Lets `change` move the values, and scales them back to their earlier spread. A ranking metric
/// says nothing of that.
pub(super) fn keeping_spread(
    profiles: &mut [Profile],
    change: impl FnOnce(&mut [Profile]) -> Result<()>,
) -> Result<()> {
    let variance = |profiles: &[Profile]| profiles.iter().map(Profile::variance).sum::<f64>();
    let before = variance(profiles);
    change(profiles)?;
    let factor = (before / variance(profiles).max(1e-30)).sqrt();
    profiles.iter_mut().flat_map(|it| &mut it.groups).for_each(|group| group.value *= factor);
    Ok(())
}

fn sum_over(bins: &[usize], masses: &[Mass<f64>]) -> Mass<f64> {
    bins.iter().map(|&bin| masses[bin]).fold([0.0; 2], added)
}

/// The better of rising and falling, unless a turn is clearly likelier.
fn supported_trend(segments: &Segments, pieces: &[Piece]) -> (Trend, Partition) {
    let flat = likelihood(pieces.iter().map(|piece| piece.unexplained).fold([0.0; 2], added));
    let net = |(trend, partition): &(Trend, Partition)| {
        let turns = legs(*trend).len() as f64 - 1.0;
        partition.merit - turns * TURN_PENALTY.0.max(TURN_PENALTY.1 * (partition.merit - flat))
    };
    let options = SHAPES.into_iter().map(|trend| (trend, segments.best(trend)));
    options.reduce(|a, b| if net(&b) > net(&a) { b } else { a }).expect("there are shapes")
}
