//! With a `time`: whether what some periods say of a column holds in the others.

use super::cross_fit::CardCandidate;
use super::sample::CardSample;
use super::woe::{rate, sum_of_parts, tally, total};
use crate::data::Mass;
use crate::defaults::rows;
use crate::evidence::Gain;
use crate::logistic::log_odds;

/// Evidence that varies less than this within a period cannot be tested there.
const LEAST_VARIANCE: f64 = 1e-9;

/// One column, counted period by period.
pub(super) struct InPeriods<'a> {
    candidate: &'a CardCandidate<'a>,
    sample: &'a CardSample<'a>,
    /// Those of the fine bins in each period.
    masses: Vec<Vec<Mass<f64>>>,
    /// The period and the fine bin of each row of the sample.
    places: Vec<(usize, usize)>,
}

impl<'a> InPeriods<'a> {
    /// `periods` has the period of each row of the table.
    pub fn new(
        candidate: &'a CardCandidate<'a>,
        sample: &'a CardSample<'a>,
        periods: &[u8],
    ) -> Self {
        let (constraints, position) = (candidate.bins.constraints, candidate.bins.position());
        let codes = &sample.columns[position];
        let masses = tally(codes, constraints.n_bins, sample.problem, Some(periods));
        let row_periods = sample.rows.iter().map(|row| periods[row.index as usize].into());
        let bins = sample.bins(position).into_iter().map(|bin| bin as usize);
        Self {
            candidate,
            sample,
            masses: masses.into_iter().map(|it| constraints.counted(it)).collect(),
            places: row_periods.zip(bins).collect(),
        }
    }

    /// `None` for a column that cannot be tested, such as a rate of interest that only changes from one
    /// period to the next.
    pub fn is_stable(&self) -> Option<bool> {
        let within = self.holds_within_periods();
        if self.sample.problem.is_time(self.candidate.bins.position()) {
            // New rows lie past the last time, so its last bin must have been a good forecast.
            return Some(within != Some(false) && self.forecasts_later_periods());
        }
        within
    }

    /// Whether a column that varied has had a single value all through the last period, as when it is no
    /// longer collected.
    pub fn has_gone_constant(&self) -> bool {
        // The rows of a period that lie outside its commonest bin.
        let unusual = |bins: &Vec<Mass<f64>>| {
            let sizes = bins.iter().map(|mass| mass[0] + mass[1]);
            sizes.clone().sum::<f64>() - sizes.fold(0.0, f64::max)
        };
        let Some((last, earlier)) = self.masses.split_last() else { return false };
        unusual(last) == 0.0 && earlier.iter().any(|period| unusual(period) >= rows::FEW)
    }

    /// Each fine bin's log-odds of the event, as some periods give it. `None` if they lack a class.
    fn learned_from(&self, takes: impl Fn(usize) -> bool) -> Option<Learned> {
        let masses = sum_of_parts(&self.masses, takes);
        let whole = total(&masses);
        (!whole.contains(&0.0)).then(|| Learned {
            base: log_odds(rate(whole)),
            evidence: self.candidate.evidence_from(masses),
        })
    }

    /// Whether the other periods' evidence ranks no period's rows clearly the wrong way round.
    fn holds_within_periods(&self) -> Option<bool> {
        let of_period = |period: usize| {
            let learned = self.learned_from(|other| other != period)?;
            let mut sums = Sums::default();
            for (row, &(own, bin)) in self.sample.rows.iter().zip(&self.places) {
                if own == period {
                    sums.add(row.is_event, learned.evidence[bin], row.weight);
                }
            }
            sums.covariance()
        };
        let tested = Vec::from_iter((0..self.masses.len()).filter_map(of_period));
        let overall = Gain {
            mean: tested.iter().map(|it| it.mean).sum(),
            standard_error: tested.iter().map(|it| it.standard_error.powi(2)).sum::<f64>().sqrt(),
        };
        let fails = tested.iter().chain([&overall]).any(|it| it.is_clear_loss());
        (!tested.is_empty()).then_some(!fails)
    }

    /// Whether the evidence of the earlier periods predicts the next one better than their event
    /// rate does: on the whole, and never clearly worse.
    fn forecasts_later_periods(&self) -> bool {
        let gain_in = |next: usize| {
            let Learned { base, evidence } = self.learned_from(|period| period < next)?;
            let forecast = |&(period, bin): &(usize, usize)| {
                if period == next { base + evidence[bin] } else { f64::NAN }
            };
            let with = Vec::from_iter(self.places.iter().map(forecast));
            let (rows, groups) = (&self.sample.rows, self.sample.problem.sampler.groups());
            Some(Gain::in_log_loss(rows, groups, &vec![base; with.len()], &with))
        };
        let gains = Vec::from_iter((1..self.masses.len()).filter_map(gain_in));
        let total: f64 = gains.iter().map(|gain| gain.mean).sum();
        total > 0.0 && !gains.iter().any(|gain| gain.is_clear_loss())
    }
}

struct Learned {
    /// The log-odds of all the rows, and how far each fine bin lies from that.
    base: f64,
    evidence: Vec<f64>,
}

/// Weighted sums over one period's rows.
#[derive(Default)]
struct Sums {
    rows: f64,
    events: f64,
    evidence: f64,
    squares: f64,
    evidence_of_events: f64,
}

impl Sums {
    fn add(&mut self, event: bool, evidence: f64, weight: f64) {
        self.rows += weight;
        self.events += weight * f64::from(event);
        self.evidence += weight * evidence;
        self.squares += weight * evidence * evidence;
        self.evidence_of_events += weight * evidence * f64::from(event);
    }

    /// That of the evidence and the event, with the error that it would have by chance.
    fn covariance(&self) -> Option<Gain> {
        let rate = self.events / self.rows;
        let spread = self.squares - self.evidence * self.evidence / self.rows;
        let variance = rate * (1.0 - rate) * spread;
        (variance > LEAST_VARIANCE * self.rows).then(|| Gain {
            mean: self.evidence_of_events - rate * self.evidence,
            standard_error: variance.sqrt(),
        })
    }
}
