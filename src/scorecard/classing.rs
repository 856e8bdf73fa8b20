//! Coarse classing: the likeliest groups of one column's fine bins, within its constraints.

use super::characteristic::{BinGroup, Characteristic};
use super::constraints::Constraints;
use super::partition::{Limits, Partition, Piece, Segments};
use super::significance::prior_rows;
use super::woe::{added, likelihood, rate, runs, sum_over, total};
use crate::data::Mass;
use crate::defaults::card::*;
use crate::model::card::Trend;

/// One column's fine bins, ready for the search. Masses count independent rows.
pub(super) struct Classing<'a> {
    constraints: &'a Constraints,
    masses: Vec<Mass<f64>>,
    /// Those that give the likelihood and the evidence. The levels' event rates are pulled together,
    /// as far as chance explains their differences.
    shrunk: Vec<Mass<f64>>,
    /// The fine bins that no cut divides, in the order of the search.
    runs: Vec<Vec<usize>>,
    segments: Segments,
    /// Whether the runs are the user's, so that each stays a bin even where the trend pools them.
    is_fixed: bool,
}

impl<'a> Classing<'a> {
    /// Cuts may fall between about `pieces` runs, unless the groups are `fixed`.
    pub fn new(
        constraints: &'a Constraints,
        masses: Vec<Mass<f64>>,
        pieces: usize,
        fixed: Option<&[Vec<usize>]>,
    ) -> Self {
        let (mut line, mut shrunk) = (Vec::from_iter(0..constraints.n_ordered), masses.clone());
        if constraints.n_ordered == 0 {
            let whole = total(&masses);
            let free = constraints.others(&[], masses.len() - 1);
            line.extend(free.filter(|&bin| masses[bin] != [0.0; 2]));
            let prior = prior_rows(&Vec::from_iter(line.iter().map(|&bin| masses[bin])));
            let made_up = [prior * (1.0 - rate(whole)), prior * rate(whole)];
            for &bin in &line {
                let weight = masses[bin][0] + masses[bin][1];
                shrunk[bin] = added(masses[bin], made_up).map(|it| it * weight / (weight + prior));
            }
            line.sort_by(|&a, &b| rate(shrunk[a]).total_cmp(&rate(shrunk[b])));
        }
        let runs = fixed.map_or_else(|| runs(&line, &masses, pieces), <[_]>::to_vec);
        Self::of_runs(constraints, [masses, shrunk], runs, fixed.is_some())
    }

    /// For a column of intervals, whose likelihood and evidence come from `adjusted` masses.
    pub fn adjusted(
        constraints: &'a Constraints,
        masses: Vec<Mass<f64>>,
        adjusted: Vec<Mass<f64>>,
        pieces: usize,
    ) -> Self {
        let runs = runs(&Vec::from_iter(0..constraints.n_ordered), &masses, pieces);
        Self::of_runs(constraints, [masses, adjusted], runs, false)
    }

    fn of_runs(
        constraints: &'a Constraints,
        [masses, shrunk]: [Vec<Mass<f64>>; 2],
        runs: Vec<Vec<usize>>,
        is_fixed: bool,
    ) -> Self {
        let (whole, is_ordered) = (total(&masses), constraints.n_ordered > 0);
        let is_discrete = constraints.n_ordered <= PIECES.0;
        let piece = |run: &Vec<usize>| Piece {
            mass: sum_over(run, &masses),
            shrunk: sum_over(run, &shrunk),
            is_one_value: is_discrete && run.len() == 1,
        };
        let information = masses.iter().map(|&it| likelihood(it)).sum::<f64>() - likelihood(whole);
        let limits = Limits {
            max_segments: constraints.max_bins,
            min_weight: constraints.min_weight,
            min_of_class: constraints.min_of_class,
            exception: DECISIVE.0.min(DECISIVE.1 * -likelihood(whole)),
            penalty: BIN_PENALTY.0.max(BIN_PENALTY.1 * information),
            narrowness: if is_ordered { NARROWNESS } else { 0.0 },
        };
        let limits = if is_fixed {
            Limits { max_segments: usize::MAX, ..Limits::default() }
        } else {
            limits
        };
        let segments = Segments::new(&Vec::from_iter(runs.iter().map(piece)), limits);
        Self { constraints, masses, shrunk, runs, segments, is_fixed }
    }

    /// The likeliest of these trends, and its partition.
    pub fn best(&self, trends: &[Trend]) -> (Trend, Partition) {
        let options = trends.iter().map(|&trend| (trend, self.segments.best(trend)));
        let likelier = |a: (Trend, Partition), b: (Trend, Partition)| {
            if b.1.likelihood > a.1.likelihood { b } else { a }
        };
        options.reduce(likelier).expect("there is a trend")
    }

    /// With the likeliest groups that keep one of these trends.
    pub fn grouped(&self, trends: &[Trend]) -> Characteristic<'a> {
        let (Self { constraints, masses, runs, .. }, (trend, partition)) =
            (self, self.best(trends));
        let (base, mut groups, mut start) = (rate(total(masses)), Vec::new(), 0);
        let group = |bins: &[usize], pool: &[usize]| {
            // Made-up rows at the common rate pull a small group's odds towards the common ones.
            let (made_up, shrunk) =
                (EVIDENCE_PRECISION / (base * (1.0 - base)), sum_over(pool, &self.shrunk));
            let odds = (shrunk[1] / base + made_up) / (shrunk[0] / (1.0 - base) + made_up);
            let (mass, rate) = (sum_over(bins, masses), rate(sum_over(pool, masses)));
            let rate = if rate.is_nan() { base } else { rate };
            BinGroup { bins: bins.to_vec(), mass, rate, evidence: libm::log(odds), value: 0.0 }
        };
        for end in partition.ends {
            let pool = runs[start..end].concat();
            if self.is_fixed {
                groups.extend(runs[start..end].iter().map(|run| group(run, &pool)));
            } else {
                groups.push(group(&pool, &pool));
            }
            start = end;
        }
        let n_searched = groups.len();
        groups.extend(constraints.level_groups.iter().map(|bins| group(bins, bins)));
        groups.extend(constraints.others(runs, masses.len()).map(|bin| group(&[bin], &[bin])));
        Characteristic {
            constraints,
            masses: masses.clone(),
            groups,
            n_searched,
            trend,
            by_fold: Vec::new(),
            new_to_other_folds: Default::default(),
        }
        .in_order()
    }
}
