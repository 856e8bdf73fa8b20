//! Moves cuts, the features' weights and the steps between their bins on the exact metric.

use super::characteristic::Characteristic;
use super::sample::CardSample;
use super::woe::added;
use crate::data::Mass;
use crate::defaults::card::*;
use crate::error::Result;
use crate::evidence::Gain;
use crate::logistic::moments;
use crate::metric::{Objective, Ranking};
use crate::rows::{ScoredRow, WeightedRow};
use crate::workers::Workers;

/// The search counts log-odds in points of the default scaling.
const SEARCH_STEP: f64 = std::f64::consts::LN_2 / 20.0;

/// The rows by one feature's group or fine bin, and then by the whole steps of the other features.
type Masses = Vec<Vec<Mass<f64>>>;

/// What a search improves.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub objective: Objective,
    /// The objective is averaged over these multiples of its `k` or `max_fpr`.
    pub limits: &'static [f64],
    /// Whether single steps between bins may change. On real labels they would chase a few rows.
    pub moves_steps: bool,
}

impl Aim {
    pub fn value(&self, ranking: &Ranking) -> f64 {
        let at_limit = |factor: &f64| {
            let target = self.objective.target.with_share_beyond(|share| (factor * share).min(1.0));
            Objective { target, ..self.objective }.value(ranking)
        };
        self.limits.iter().map(at_limit).sum::<f64>() / self.limits.len() as f64
    }
}

fn in_steps(value: f64) -> f64 {
    (value / SEARCH_STEP).round()
}

/// Searches only if that clearly helps on other rows: each half of the folds is first searched, and
/// validated on the other.
pub(super) fn improve(sample: &CardSample, card: &mut [Characteristic]) -> Result<()> {
    let aim = Aim { objective: sample.objective(), limits: &[1.0], moves_steps: false };
    let (before, mut after) = (sample.scores(card, in_steps), vec![0.0; sample.rows.len()]);
    let of_half = |half: usize| {
        let mut moved = card.to_vec();
        search(&sample.part(|fold| fold % 2 != half), aim, &mut moved)?;
        Ok(sample.scores(&moved, in_steps))
    };
    let halves = sample.problem.workers.try_map(0..2, of_half)?;
    sample.row_folds().enumerate().for_each(|(at, fold)| after[at] = halves[fold % 2][at]);
    let groups = sample.problem.sampler.groups();
    if !Gain::in_ranking(&aim.objective, &sample.rows, groups, &before, &after).is_clear() {
        return Ok(());
    }
    // A ranking says nothing of the scores' spread, so that stays as it was.
    let spread = |card: &[Characteristic]| {
        let scores = sample.scores(card, |value| value);
        moments(scores.iter().zip(&sample.rows).map(|(&score, row)| (score, row.weight))).1
    };
    let first = spread(card);
    search(sample, aim, card)?;
    let factor = first / spread(card).max(1e-15);
    card.iter_mut().for_each(|each| each.revalue(|group| group.value * factor));
    Ok(())
}

/// One pass over the features.
pub(super) fn search(sample: &CardSample, aim: Aim, card: &mut [Characteristic]) -> Result<()> {
    let mut rows = [0f64; 2];
    sample.rows.iter().for_each(|row| rows[row.class()] += row.weight);
    let (least_gain, mut scores) =
        (GAIN_ROWS / rows[0].min(rows[1]), sample.scores(card, in_steps));
    let add = |scores: &mut [f64], each: &Characteristic, sign: f64| {
        let steps = sample.scores(std::slice::from_ref(each), in_steps);
        scores.iter_mut().zip(steps).for_each(|(score, step)| *score += sign * step);
    };
    for each in card.iter_mut().filter(|_| least_gain < 1.0) {
        sample.problem.control.check()?;
        add(&mut scores, each, -1.0);
        Neighbourhood::new(sample, aim, each, &scores).search(each, least_gain);
        add(&mut scores, each, 1.0);
    }
    Ok(())
}

/// The objective as a function of one feature's groups and values.
struct Neighbourhood {
    aim: Aim,
    by_group: Masses,
    /// Empty unless cuts may move.
    by_bin: Masses,
}

impl Neighbourhood {
    fn new(sample: &CardSample, aim: Aim, each: &Characteristic, others: &[f64]) -> Self {
        let least = others.iter().copied().fold(f64::INFINITY, f64::min);
        let height = 1 + (others.iter().copied().fold(least, f64::max) - least) as usize;
        let n_free = if each.constraints.has_free_cuts() { each.constraints.n_ordered } else { 0 };
        let [mut by_group, mut by_bin] = [each.held_out_groups().count(), n_free]
            .map(|count| vec![vec![[0.0; 2]; height]; count]);
        let places = sample.held_out_groups(each).into_iter().zip(sample.bins(each.position()));
        for (((group, bin), &WeightedRow { is_event, weight, .. }), other) in
            places.zip(&sample.rows).zip(others)
        {
            let both = [by_group.get_mut(group), by_bin.get_mut(bin as usize)];
            for masses in both.into_iter().flatten() {
                masses[(other - least) as usize][usize::from(is_event)] += weight;
            }
        }
        Self { aim, by_group, by_bin }
    }

    fn value(&self, each: &Characteristic) -> f64 {
        let steps = Vec::from_iter(each.held_out_groups().map(|group| in_steps(group.value)));
        let least = steps.iter().copied().fold(f64::INFINITY, f64::min);
        let span = (steps.iter().copied().fold(least, f64::max) - least) as usize;
        let mut by_score = vec![[0.0; 2]; self.by_group[0].len() + span];
        for (masses, step) in self.by_group.iter().zip(steps) {
            let sums = by_score[(step - least) as usize..].iter_mut();
            sums.zip(masses).for_each(|(sum, &mass)| *sum = added(*sum, mass));
        }
        let rows = (0..)
            .zip(by_score)
            .flat_map(|(score, mass)| ScoredRow::of_each_class(f64::from(score), mass));
        self.aim.value(&Ranking::weighted(rows, &Workers::SERIAL))
    }

    fn move_cut(&mut self, each: &mut Characteristic, from: usize, to: usize) {
        let bin = each.move_cut(from, to);
        for (at, mass) in self.by_bin[bin].iter().enumerate() {
            self.by_group[to][at] = added(self.by_group[to][at], *mass);
            self.by_group[from][at] = added(self.by_group[from][at], mass.map(|it| -it));
        }
    }

    /// Tries each cut once, each step if it may, and then the feature's weight.
    fn search(mut self, each: &mut Characteristic, least_gain: f64) {
        let mut reached = self.value(each);
        let cuts = if self.by_bin.is_empty() { 0..0 } else { 1..each.n_searched };
        for (from, to) in cuts.flat_map(|above| [(above, above - 1), (above - 1, above)]) {
            let (mut best, mut moved) = ((reached + least_gain, 0), 0);
            let is_large = |it: &Characteristic| it.constraints.is_large(it.groups[from].mass);
            while moved < SEARCH_REACH && each.groups[from].bins.len() > 1 && is_large(each) {
                self.move_cut(each, from, to);
                moved += 1;
                if is_large(each) && each.is_in_order() {
                    let tried = self.value(each);
                    best = if tried > best.0 { (tried, moved) } else { best };
                }
            }
            (best.1..moved).for_each(|_| self.move_cut(each, to, from));
            reached = if best.1 > 0 { best.0 } else { reached };
        }
        let ranked = if self.aim.moves_steps { each.ranked() } else { Vec::new() };
        for pair in ranked.windows(2).rev().take(MAX_STEPS) {
            let (low, high) = (each.groups[pair[0]].value, each.groups[pair[1]].value);
            // No step is turned round, so the values stay in the order of the event rates.
            let is_allowed = |by: &f64| (high - low).min(high - low + by) >= SEARCH_STEP;
            let widened = STEP_MOVES.into_iter().filter(is_allowed).map(|by| {
                move |value: f64| value + by * ((value - low) / (high - low)).clamp(0.0, 1.0)
            });
            reached = self.take_best(each, widened, reached, least_gain);
        }
        let scaled = SEARCH_FACTORS.map(|factor| move |value: f64| value * factor);
        self.take_best(each, scaled, reached, least_gain);
    }

    /// Makes the best of these `changes` to the values, if it gains enough. Returns what is then reached.
    fn take_best(
        &self,
        each: &mut Characteristic,
        changes: impl IntoIterator<Item = impl Fn(f64) -> f64>,
        reached: f64,
        least_gain: f64,
    ) -> f64 {
        let (start, mut best) = (each.clone(), reached);
        for change in changes {
            let mut changed = start.clone();
            changed.revalue(|group| change(group.value));
            let tried = self.value(&changed);
            if tried > best.max(reached + least_gain) {
                (*each, best) = (changed, tried);
            }
        }
        best
    }
}
