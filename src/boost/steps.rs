//! A tree's steps on all of a run's rows: which rows each takes, how far it moves them, and its rules.

use rand::RngExt;

use super::Inputs;
use super::bag::Bag;
use super::gains::{Region, Sums};
use super::slopes::Slopes;
use crate::defaults::scores::POINTS;
use crate::model::rules::{Condition, Rule};
use crate::params::Style;
use crate::random::Random;

/// A cut of a region. The regions are numbered from 0 for all the rows, and then two by two.
pub(super) struct Step {
    pub region: usize,
    /// These are for the low side and the high side.
    pub conditions: [Condition; 2],
    pub may_move: [[bool; 2]; 2],
    /// In log-odds, if the search has chosen them.
    pub shifts: Option<[f32; 2]>,
}

pub(super) struct Steps {
    steps: Vec<Step>,
    /// Each row's leaf.
    pub leaves: Vec<u8>,
    /// For each region: its first leaf, and the points that it moves by within its parent.
    labels: Vec<u8>,
    moves: Vec<i32>,
}

impl Steps {
    /// A step moves each side by a share of its Newton step on all the rows, and by at most `longest` points.
    pub fn new(
        steps: Vec<Step>,
        (inputs, bag, slopes): (&Inputs, &Bag, &Slopes),
        longest: f64,
        random: &mut Random,
    ) -> Self {
        // The high side of a cut gets a new label, and the low side keeps its region's.
        let (mut leaves, mut labels) = (vec![0; bag.origins.len()], vec![0]);
        for (next, Step { region, conditions: [_, high], .. }) in (1..).zip(&steps) {
            let codes = &bag.columns[high.feature as usize];
            codes.relabel(&high.bins, labels[*region], next, &mut leaves);
            labels.extend([labels[*region], next]);
        }
        let of_leaves = sums(&leaves, bag, slopes);
        let mut sums = Vec::from_iter(labels.iter().map(|&label| of_leaves[usize::from(label)]));
        for (at, step) in steps.iter().enumerate().rev() {
            sums[step.region] = [0, 1].map(|part| sums[2 * at + 1][part] + sums[2 * at + 2][part]);
        }

        let mut regions = vec![Region { sums: sums[0], value: 0.0, may_move: [true; 2] }];
        let (mut moves, Style { rate, ridge, .. }) = (vec![0], inputs.style);
        for step in &steps {
            // Rounded at random, so that short steps are right on average.
            let (parent, rounding) = (regions[step.region], random.random::<f64>());
            for side in 0..2 {
                let region = parent.part(sums[regions.len()], step.may_move[side], ridge);
                let shift = step.shifts.map_or(rate * (region.value - parent.value), |it| it[side]);
                let points = (f64::from(shift) * POINTS).clamp(-longest, longest);
                moves.push((points + rounding).floor() as i32);
                regions.push(region);
            }
        }
        Self { steps, leaves, labels, moves }
    }

    /// The rules, and what they add to each leaf.
    pub fn rules(&self, is_constrained: bool) -> (Vec<Rule>, [i32; 256]) {
        let (mut rules, mut shifts) = (Vec::new(), [0; 256]);
        shifts[0] = -self.list(0, 0, is_constrained, &mut rules);
        for (at, step) in self.steps.iter().enumerate() {
            let parent = shifts[usize::from(self.labels[step.region])];
            for side in [2 * at + 1, 2 * at + 2] {
                shifts[usize::from(self.labels[side])] = parent + self.moves[side];
            }
        }
        (rules, shifts)
    }

    /// Lists the rules within a region. One side of a cut needs no rule if its move goes to the whole
    /// region instead, and that move is returned.
    fn list(&self, region: usize, depth: u8, is_constrained: bool, rules: &mut Vec<Rule>) -> i32 {
        let cut_of = |region: usize| self.steps.iter().position(|step| step.region == region);
        let Some(at) = cut_of(region) else { return 0 };
        let sides = [2 * at + 1, 2 * at + 2];
        // Under constraints every rule must be monotone by itself, so each side keeps its own.
        let spare = sides.into_iter().find(|&side| !is_constrained && cut_of(side).is_none());
        let common = spare.map_or(0, |side| self.moves[side]);
        let both = sides.into_iter().zip(&self.steps[at].conditions);
        for (side, condition) in both.filter(|it| Some(it.0) != spare) {
            let place = rules.len();
            rules.push(Rule {
                depth,
                condition: condition.clone(),
                value: self.moves[side] - common,
            });
            rules[place].value += self.list(side, depth + 1, is_constrained, rules);
        }
        common
    }
}

/// Of the run's rows in each leaf.
fn sums(leaves: &[u8], bag: &Bag, slopes: &Slopes) -> [Sums; 256] {
    // Four sums side by side, so that no addition waits for the last.
    let (mut sums, levels) = ([[[0.0; 2]; 256]; 4], &slopes.levels[..leaves.len()]);
    for (rows, of_level) in bag.rows.iter().zip(&slopes.of_level) {
        let mut add = |at: usize, row: u32, weight: f32| {
            let sum = &mut sums[at % 4][usize::from(leaves[row as usize])];
            let [slope, curvature] = of_level[usize::from(levels[row as usize])];
            *sum = [sum[0] + weight * slope, sum[1] + weight * curvature];
        };
        let rows = rows.iter().copied().enumerate();
        match bag.weights.each() {
            None => rows.for_each(|(at, row)| add(at, row, 1.0)),
            Some(each) => rows.for_each(|(at, row)| add(at, row, each[row as usize] as f32)),
        }
    }
    std::array::from_fn(|leaf| [0, 1].map(|part| sums.iter().map(|sums| sums[leaf][part]).sum()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::for_each_path;

    /// The first cut is on feature 0. Its high side is cut on feature 1, and the low side of that on 2.
    #[test]
    fn the_rules_add_up_to_each_leafs_shift() {
        let cut = |region, feature| {
            let conditions = [0, 1].map(|side| Condition::new(feature, [(side, side + 1)]));
            Step { region, conditions, may_move: [[true; 2]; 2], shifts: None }
        };
        let (steps, labels) = (vec![cut(0, 0), cut(2, 1), cut(3, 2)], vec![0, 0, 1, 1, 2, 1, 3]);
        let steps =
            Steps { steps, leaves: Vec::new(), labels, moves: vec![0, -3, 5, 7, -11, 13, 17] };
        for (is_constrained, n_rules) in [(false, 3), (true, 6)] {
            let (rules, shifts) = steps.rules(is_constrained);
            let leaves = [([0, 0, 0], -3), ([1, 0, 0], 25), ([1, 1, 0], -6), ([1, 0, 1], 29)];
            for (leaf, (bins, moved)) in leaves.into_iter().enumerate() {
                let mut sum = 0;
                for_each_path(&rules, |path, value| {
                    sum += value
                        * i32::from(path.iter().all(|it| it.holds(bins[it.feature as usize])));
                });
                assert_eq!((sum, sum - shifts[0]), (shifts[leaf], moved + 3));
            }
            assert_eq!(rules.len(), n_rules);
        }
    }
}
