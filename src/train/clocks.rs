//! Columns that only count time, such as a date or a period's number.

use super::periods::{Periods, is_lasting, shock_size};
use crate::binning::Binning;
use crate::binning::codes::{Binned, Codes};
use crate::defaults::time::{CLOCK_ROWS, MOST_PERIODS, SHOCK};
use crate::problem::Problem;

/// The features that seldom return to a value that they have left, in the order of `time` or else
/// of the rows.
pub(super) struct Clocks(pub Vec<u32>);

impl Clocks {
    /// With a `time` they are to be left out, so there are none unless they would learn passing shocks.
    pub fn find(problem: Problem, binned: &Binned, features: &[u32]) -> Self {
        let Problem { data, population, .. } = problem;
        if Periods::new(problem).is_some_and(|periods| !periods.have_shocks(population)) {
            return Self(Vec::new());
        }
        let mut rows = population.rows.concat();
        rows.sort();
        let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(CLOCK_ROWS)));
        let mut order = Vec::from_iter(0..rows.len());
        if let Some(time) = data.time {
            order.sort_by(|&a, &b| time[rows[a] as usize].total_cmp(&time[rows[b] as usize]));
        }
        let is_clock = |&feature: &u32| {
            let bins = binned.columns[feature as usize].bins_at(&rows);
            let mut visits = Vec::from_iter(order.iter().map(|&at| bins[at]));
            visits.dedup();
            let count = visits.len();
            if !(2..rows.len() / 3).contains(&count) {
                return false;
            }
            visits.sort_unstable();
            visits.dedup();
            10 * (count - visits.len()) < count
        };
        Self(features.iter().copied().filter(is_clock).collect())
    }

    /// Gives a period's number a bin for the periods to come, unless its effect is a lasting one.
    /// Returns those features and bins, and whether the table may as well be sorted by a shop or a
    /// region as by time: one of the features is a category, or its effects jump about as a category's do.
    pub fn add_bins_for_the_future(
        &self,
        problem: Problem,
        binned: &mut Binned,
        may_add: bool,
    ) -> (Vec<(usize, u32)>, bool) {
        let Problem { config, data, population, .. } = problem;
        let features = || self.0.iter().map(|&feature| feature as usize);
        let mut is_category =
            features().any(|at| binned.features[at].binning.other_levels().is_some());
        let add = |feature: usize| {
            let (described, Codes::Narrow(bins)) =
                (&mut binned.features[feature], &mut binned.columns[feature])
            else {
                return None;
            };
            let Binning::Numeric { cuts, .. } = &mut described.binning else { return None };
            let (last, n_periods) = (*cuts.last()?, cuts.len() + 1);
            if described.shares.len() > MOST_PERIODS || config.rising.contains_key(&feature) {
                return None;
            }
            let (mut masses, mut latest) = (vec![population.prior(); described.shares.len()], last);
            for (class, rows) in population.rows.iter().enumerate() {
                for &row in rows {
                    masses[usize::from(bins[row as usize])][class] +=
                        population.weights.of(row) / population.scale;
                    if usize::from(bins[row as usize]) + 1 == n_periods {
                        latest = latest.max(data.table.columns[feature].get(row as usize));
                    }
                }
            }
            let log_odds = |mass: &[f64; 2]| libm::log(mass[1] / mass[0]);
            let effects = Vec::from_iter(
                masses[..n_periods].iter().map(|it| log_odds(it) - log_odds(&population.total)),
            );
            is_category |= shock_size(&effects) > SHOCK;
            let beyond = latest + (latest - last);
            if !may_add
                || is_lasting(effects[n_periods - 1], &effects[..n_periods - 1])
                || !(beyond > last && beyond.is_finite())
            {
                return None;
            }
            cuts.push(beyond);
            described.shares.insert(n_periods, 0.0);
            bins.iter_mut().for_each(|bin| *bin += u8::from(usize::from(*bin) >= n_periods));
            Some((feature, n_periods as u32))
        };
        let bins = features().filter_map(add).collect();
        (bins, is_category)
    }
}
