//! Hands a rule's rows to the interval search, which places one condition on the exact objective.

use rand::RngExt;

use super::Conjunction;
use super::trial::{Background, Trial};
use crate::data::Mass;
use crate::defaults::rules::{MOST_LEVELS, RANKING_RIDGE};
use crate::defaults::scores::{BANDS, POINTS};
use crate::model::rules::Condition;
use crate::params::Search;
use crate::random::Random;
use crate::search::lattice::{Lattice, Move};
use crate::search::order::Order;
use crate::search::{Candidate, Searchers, StumpSearch};
use crate::tree::GradientPair;
use crate::workers::Workers;

pub(super) struct CutSearch<'a> {
    background: &'a Background<'a>,
    random: Random,
    lattice: Lattice,
    searchers: Searchers,
}

impl<'a> CutSearch<'a> {
    pub fn new(background: &'a Background, random: Random) -> Self {
        let lattice = Lattice::new(background.task.objective);
        Self { background, random, lattice, searchers: Searchers::default() }
    }

    /// The best rule of one condition on these `features`.
    pub fn first_condition(&mut self, features: &[usize]) -> Option<Trial> {
        let condition = self.best_condition(&[], POINTS as i32, features)?;
        self.background.try_rule(Conjunction { conditions: vec![condition], raises: true })
    }

    /// Moves each of the rule's cuts in turn to its best place.
    pub fn place_cuts(&mut self, trial: &mut Trial) {
        for at in (0..trial.rule.conjunction.conditions.len()).rev() {
            let feature = trial.rule.conjunction.conditions[at].feature as usize;
            self.replace(trial, at, &[feature]);
        }
    }

    /// Tries each of the `features` in place of each condition, and as one more if there is room.
    pub fn swap_conditions(&mut self, trial: &mut Trial, features: &[usize]) {
        let count = trial.rule.conjunction.conditions.len();
        let mut has_changed = false;
        for at in (0..self.background.task.limits.max_conditions.min(count + 1)).rev() {
            has_changed |= self.replace(trial, at, features);
        }
        if has_changed {
            self.place_cuts(trial);
        }
    }

    /// Puts the best condition on any of the `features` in the place `at`, if the rule gains by that.
    fn replace(&mut self, trial: &mut Trial, at: usize, features: &[usize]) -> bool {
        let Conjunction { mut conditions, raises } = trial.rule.conjunction.clone();
        let old = (at < conditions.len()).then(|| conditions.remove(at));
        let found = self.best_condition(&conditions, trial.rule.value, features);
        let Some(found) = found.filter(|found| Some(found) != old.as_ref()) else { return false };
        conditions.insert(at.min(conditions.len()), found);
        trial.improve(self.background.try_rule(Conjunction { conditions, raises }))
    }

    /// The best to add to the `others`, for a rule of this `value`.
    fn best_condition(
        &mut self,
        others: &[Condition],
        value: i32,
        features: &[usize],
    ) -> Option<Condition> {
        let task = self.background.task;
        let rows = task.rows_meeting(others);
        let moves = self.fill_lattice(&rows, value);
        let mut candidates = Vec::new();
        for &feature in features.iter().filter(|&&it| task.may_add(others, it)) {
            self.add_candidates(feature, &rows, value > 0, &mut candidates);
        }
        let probed_size = moves[0].shift.abs();
        let search = StumpSearch {
            lattice: &self.lattice,
            moves: &moves,
            kind: Search::Greedy,
            probed_size,
        };
        let found = search.best_stump(&candidates, &mut self.searchers, &Workers::SERIAL)?;
        let Candidate { feature, order, .. } = found.candidate;
        Some(order.condition(feature, found.threshold, found.step.high))
    }

    /// A number has two orders if it has missing values, which may go to either side.
    fn add_candidates(
        &mut self,
        feature: usize,
        rows: &[u32],
        raises: bool,
        to: &mut Vec<Candidate<'a>>,
    ) {
        let task = self.background.task;
        let (own, codes) = (&task.limits.features[feature], &task.examples.columns[feature]);
        let (orders, rising) = if own.binning.n_ordered() > 0 {
            let order = Order::numeric(own, &mut self.random);
            (
                [order.unordered_first(), Some(order)],
                task.limits.constraints.rising.get(&feature).copied(),
            )
        } else {
            // Levels that may not be listed have the lowest key.
            let mut sums = vec![GradientPair::ZERO; own.shares.len()];
            codes
                .visit(rows, rows, |&row, bin| sums[bin as usize] += self.background.gradient(row));
            let mut keys = vec![0; sums.len()];
            for (key, level) in (1..).zip(levels_by_effect(&sums, raises).into_iter().rev()) {
                keys[level as usize] = key;
            }
            // A trend in the rule's own direction lets it take only the high side.
            let high_side_only = Some(raises);
            ([None, Some(Order::of_levels(keys))], high_side_only)
        };
        for order in orders.into_iter().flatten() {
            to.push(Candidate { feature, codes, order, rising, phase: self.random.random() });
        }
    }

    /// Puts these rows on the lattice, each in both classes. Returns the moves of either side by `value`.
    fn fill_lattice(&mut self, rows: &[u32], value: i32) -> [Move; 2] {
        let Background { task, ties, tie_of_row, .. } = self.background;
        let range = f64::from(ties[0].points - ties[ties.len() - 1].points);
        // The value is a whole number of bands, unless that would take far more bands than usual.
        let size = f64::from(value.abs());
        let shift = (size * BANDS as f64 / (range + size)).ceil();
        let width = (size / shift).max(range / (4 * BANDS) as f64);
        let band = |points: i32| (f64::from(ties[0].points - points) / width).round() as u32;
        let bands = Vec::from_iter(ties.iter().map(|tie| band(tie.points)));

        let mut all = vec![[0.0; 2]; bands[bands.len() - 1] as usize + 1];
        for (tie, &band) in ties.iter().zip(&bands) {
            let sum = &mut all[band as usize];
            *sum = [0, 1].map(|class| sum[class] + tie.mass[class] as f32);
        }
        for class in [0, 1] {
            let cell = |&row: &u32| {
                (
                    bands[tie_of_row[row as usize] as usize],
                    task.examples.masses[row as usize][class],
                )
            };
            self.lattice.rows[class] = rows.to_vec();
            self.lattice.cells[class] = rows.iter().map(cell).collect();
        }
        let outside = |band: usize, inside: &[Mass<f32>]| {
            [0, 1].map(|class| (all[band][class] - inside[band][class]).max(0.0))
        };
        let shift = value.signum() * shift as i32;
        let moves = [true, false].map(|high| Move { high, shift, margin: 0 });
        self.lattice.settle(all.len(), outside, &moves);
        moves
    }
}

/// The levels that a rule of this sign may list, from the one that it wants most. Of a long list it gets
/// only those that matter most, so that it can be read.
fn levels_by_effect(sums: &[GradientPair], raises: bool) -> Vec<u32> {
    let pull = |level: u32| sums[level as usize].gradient * if raises { 1.0 } else { -1.0 };
    let effect = |level: u32| pull(level) / (sums[level as usize].hessian + RANKING_RIDGE);
    let gain = |level: u32| effect(level) * pull(level).abs();
    let mut levels =
        Vec::from_iter((0..sums.len() as u32).filter(|&it| sums[it as usize].hessian > 0.0));
    levels.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
    levels.truncate(MOST_LEVELS);
    levels.sort_by(|&a, &b| effect(b).total_cmp(&effect(a)));
    levels
}
