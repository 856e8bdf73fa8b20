//! Columns that only count time, such as a date or a period's number.

use super::periods::{effects, have_shocks, is_lasting};
use crate::binning::Binning;
use crate::binning::codes::{Binned, Codes};
use crate::data::Row;
use crate::defaults::{bins::PER_FEATURE, folds::FOLDS, is_on, rows, time::PERIODS};
use crate::metric::Trend;
use crate::problem::Problem;
use crate::random::Stream;

pub(super) struct Clocks {
    /// The features that rules may read.
    pub features: Vec<u32>,
    /// For some of them, a bin for the periods to come.
    pub unseen_bins: Vec<(usize, u32)>,
    /// False if the table may as well be sorted by a shop or a score as by time.
    pub is_in_time: bool,
}

impl Clocks {
    /// With a `time`, clocks are left out where they would learn passing shocks. Without, a period's number
    /// may as well be a shop's, so it stays. It gets a bin for the future unless its effect is a lasting one.
    pub fn read(problem: Problem, binned: &mut Binned, may_add_bins: bool) -> Self {
        let Problem { config, data, population, holdout, .. } = problem;
        let (mut features, mut unseen_bins) = (binned.varying(), Vec::new());
        let sample = holdout.rows(Stream::Order, rows::SOME / 3);
        let clocks = find(problem, binned, &features, &sample);
        if let Some(periods) = holdout.periods(PERIODS) {
            // With too few periods to tell, there may be shocks.
            let count = periods.iter().max().map_or(0, |&last| usize::from(last) + 1);
            if (2..FOLDS).contains(&count)
                || have_shocks(&effects(population, &periods, count), population)
            {
                features.retain(|&it| !clocks.contains(&(it as usize)));
            }
            return Self { features, unseen_bins, is_in_time: true };
        }
        let mut is_in_time = is_on("order") && problem.given_rows == population.counts();
        let is_steep = Trend::new(sample.iter().map(|it| (it.0, it.1.into(), it.2))).is_strong();
        for at in clocks {
            let (feature, codes) = (&mut binned.features[at], &mut binned.columns[at]);
            // The table is sorted by a category, or by a number that says much of the label.
            is_in_time &= feature.binning.other_levels().is_none();
            is_in_time &= !is_steep || feature.binning.time().is_some();
            let is_period = feature.shares.len() < PER_FEATURE && !config.rising.contains_key(&at);
            let Codes::Narrow(bins) = codes else { continue };
            let Binning::Numeric { cuts, .. } = &mut feature.binning else { continue };
            let Some(&cut) = cuts.last().filter(|_| is_period) else { continue };
            let (last, effects) = (cuts.len(), effects(population, bins, cuts.len() + 1));
            // Effects that jump about are those of a category.
            is_in_time &= !have_shocks(&effects, population);
            let rows = population.rows.iter().flatten().map(|&row| row as usize);
            let latest = rows.filter(|&row| usize::from(bins[row]) == last);
            let beyond =
                2.0 * latest.map(|it| data.table.columns[at].get(it)).fold(cut, f64::max) - cut;
            let has_room = may_add_bins && beyond > cut && beyond.is_finite();
            if has_room && !is_lasting(effects[last], &effects[..last]) {
                cuts.push(beyond);
                feature.shares.insert(last + 1, 0.0);
                bins.iter_mut().for_each(|bin| *bin += u8::from(usize::from(*bin) > last));
                unseen_bins.push((at, last as u32 + 1));
            }
        }
        Self { features, unseen_bins, is_in_time }
    }
}

/// The features that seldom return to a value that they have left, in the order of `time` or else of the rows.
fn find(problem: Problem, binned: &Binned, features: &[u32], rows: &[Row]) -> Vec<usize> {
    let (rows, mut order): (Vec<_>, Vec<_>) = rows.iter().map(|row| row.1).zip(0..).unzip();
    let when = |at: usize| problem.data.time.map_or(0.0, |time| time[rows[at] as usize]);
    order.sort_by(|&a, &b| when(a).total_cmp(&when(b)));
    let is_clock = |&feature: &usize| {
        let bins = binned.columns[feature].bins_at(&rows);
        let mut visits = Vec::from_iter(order.iter().map(|&at| bins[at]));
        visits.dedup();
        let count = visits.len();
        visits.truncate(if count < rows.len() / 3 { count } else { 0 });
        visits.sort_unstable();
        visits.dedup();
        count > 1 && 10 * (count - visits.len()) < count
    };
    features.iter().map(|&it| it as usize).filter(is_clock).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::{Example, binned_and_planned};

    #[test]
    fn a_month_that_rises_with_the_rows_is_a_clock_and_one_that_comes_round_is_not() {
        let mut example = Example::new(2_400, 3, |x| x[0]);
        for (row, mut values) in example.table.outer_iter_mut().enumerate() {
            (values[1], values[2]) = ((row / 200) as f64, (row / 50 % 12) as f64);
        }
        let found = example.pose(|it| {
            find(it, &binned_and_planned(it).0, &[0, 1, 2], &it.holdout.rows(Stream::Order, 500))
        });
        assert_eq!(found, [1]);
    }
}
