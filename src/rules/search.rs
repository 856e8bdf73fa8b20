//! The search itself: adds rules one at a time, and keeps going back to the earlier ones.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::RuleTask;
use super::cuts::CutSearch;
use super::pool::CandidatePool;
use super::rule_set::RuleSet;
use super::simplify::simplify;
use super::trial::{Background, Trial, ValuedRule};
use crate::defaults::is_on;
use crate::defaults::rules::{PATIENCE, PROPOSALS, READABLE, REVISITS, SHORT, SWAPPED_FEATURES};
use crate::error::Result;
use crate::model::rules::Rule;
use crate::random::{Random, Stream, random};

struct RuleSearch<'a> {
    task: &'a RuleTask<'a>,
    set: RuleSet,
    pool: CandidatePool<'a>,
    random: Random,
}

pub(super) fn best_rules(task: &RuleTask, teacher: &[Rule]) -> Result<Vec<ValuedRule>> {
    let mut search = RuleSearch {
        task,
        set: RuleSet::new(task),
        pool: CandidatePool::new(task, teacher),
        random: random(task.problem.config.seed, Stream::Rules, 1),
    };
    search.grow()?;
    search.revisit()?;
    if task.limits.max_rules <= READABLE {
        search.simplify_each()?;
    }
    search.set.refit_values(task);
    Ok(search.set.rules)
}

impl RuleSearch<'_> {
    fn count(&self) -> usize {
        self.set.rules.len()
    }

    /// Adds rules until there are enough, or none gains.
    fn grow(&mut self) -> Result<()> {
        let (mut attempts, mut next_refit, mut refusals) = (0, 1, 0);
        while self.count() < self.task.limits.max_rules && refusals < PATIENCE + self.count() / 10 {
            self.task.problem.control.check()?;
            refusals = if self.add_best(None) { 0 } else { refusals + 1 };
            attempts += 1;
            if attempts == next_refit {
                self.set.refit_values(self.task);
                next_refit += 1 + attempts / 5;
            }
            if refusals == 0 && (2..=SHORT).contains(&self.count()) {
                self.revisit_oldest();
            }
        }
        Ok(())
    }

    /// Goes back to each rule in turn, now that the others are known. Few rules get several turns.
    fn revisit(&mut self) -> Result<()> {
        for turn in 0..REVISITS + self.count().min(SHORT) {
            self.task.problem.control.check()?;
            if self.count() < self.task.limits.max_rules && turn % 2 == 0 {
                self.add_best(None);
            } else {
                self.revisit_oldest();
            }
            if turn % (1 + self.count() / 4) == 0 {
                self.set.refit_values(self.task);
            }
        }
        Ok(())
    }

    fn simplify_each(&mut self) -> Result<()> {
        for _ in 0..self.count() {
            self.task.problem.control.check()?;
            let Some(rule) = self.set.take_oldest() else { break };
            let background = self.set.background(self.task);
            self.set.push(simplify(&background, background.trial_of(rule)).rule);
        }
        Ok(())
    }

    fn revisit_oldest(&mut self) {
        let oldest = self.set.take_oldest();
        self.add_best(oldest);
    }

    /// Adds the best rule that it can find, if that gains, and returns whether it has. A rule that was
    /// `taken_out` competes too.
    fn add_best(&mut self, taken_out: Option<ValuedRule>) -> bool {
        let background = self.set.background(self.task);
        let count = if self.count() < SHORT { PROPOSALS } else { 1 };
        let proposed = self.pool.propose(&background, count).into_iter();
        let old = taken_out.map(|rule| background.trial_of(rule));
        let new = proposed.rev().filter_map(|conjunction| background.try_rule(conjunction));
        let best = self.best_refined(&background, old.into_iter().chain(new).collect());
        let accepted = best.filter(|best| best.merit > 0.0 || !is_on("acceptance"));
        accepted.map(|best| self.set.push(best.rule)).is_some()
    }

    /// Places the cuts of all the `trials`, and then tries other conditions in the best one.
    fn best_refined(&mut self, background: &Background, mut trials: Vec<Trial>) -> Option<Trial> {
        let seed = self.random.random();
        let cut_search = || CutSearch::new(background, Random::seed_from_u64(seed));
        if self.count() < READABLE && is_on("interval search") {
            self.task.problem.workers.map(&mut trials, |trial| cut_search().place_cuts(trial));
        }
        let best = trials.into_iter().reduce(|mut best, other| {
            best.improve(Some(other));
            best
        });
        // The teacher may have nothing to propose, if all its lists of levels are long.
        let mut best = best.or_else(|| cut_search().first_condition(&self.draw_features()))?;
        if self.count() < SHORT && is_on("interval search") {
            cut_search().swap_conditions(&mut best, &self.draw_features());
        }
        Some(best)
    }

    /// The teacher's leading features, and some others at random.
    fn draw_features(&mut self) -> Vec<usize> {
        let (usable, (n_leading, n_others)) = (self.task.limits.usable, SWAPPED_FEATURES);
        let (leading, others) = usable.split_at(usable.len().min(n_leading));
        leading.iter().chain(others.sample(&mut self.random, n_others)).copied().collect()
    }
}
