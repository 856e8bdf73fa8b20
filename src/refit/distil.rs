//! A model of a few of a model's rules, weighted so that their sum follows its scores.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::calibrate::calibrate;
use super::judge::{Judge, scored};
use super::part::{MODEL, Part, Watched};
use super::pursuit::Pursuit;
use crate::binning::codes::Codes;
use crate::defaults::distil::{CROSSING, LEAST_WEIGHT, ROWS};
use crate::error::Result;
use crate::logistic::{log_odds, probability};
use crate::model::rules::Rule;
use crate::model::scorer::Scorer;
use crate::random::{Stream, random};

/// The same model in at most `most` rules. `start` is what its start gives the watched rows.
pub(crate) fn distil(judge: &Judge, full: Part, start: &Watched, most: usize) -> Result<Part> {
    let (problem, all) = (judge.problem, full.summed(MODEL, 1.0, judge.problem.workers));
    if all.rules.iter().filter(|rule| rule.value != 0).count() <= most {
        return Ok(full);
    }
    // The model's own rows would let the few rules learn its luck on them, so it scores crossed ones.
    let ((columns, parents), mut points) = (crossed(judge, &all.rules), vec![0; ROWS]);
    Scorer::new(&all.rules, &judge.binned.features)
        .add_to(&mut points, |feature, start, bins| columns[feature].read(start, bins));
    let line = judge.line(&full.scores).unwrap_or_default();
    let row = |(points, parent): (i32, usize)| {
        let score = full.start_weight * start.train.get(parent).unwrap_or(&0.0) + all.at(points);
        let chance = probability(line.at(score) - log_odds(problem.population.prior()[1]));
        (all.at(points), chance * (1.0 - chance) + LEAST_WEIGHT)
    };
    let rows = Vec::from_iter(points.into_iter().zip(parents).map(row));
    let mut term = Pursuit::new(&rows).few(&all.rules, &columns, most, problem)?;
    let mut scores = judge.scores(&term, Vec::new());
    scores.add(start, full.start_weight);
    scores.unseen = without_luck(judge, &full.scores, &scores.train);
    term.weights[..MODEL].fill(0.0);
    Ok(Part { start_weight: full.start_weight, ..Part::of(term, scores) })
}

/// New rows, each with most of one validation row's values and some of another's; and each one's
/// first parent. Only the columns that `tree` reads are filled.
fn crossed(judge: &Judge, tree: &[Rule]) -> (Vec<Codes>, Vec<usize>) {
    let (validation, seed) = (&judge.validation, judge.problem.config.seed);
    let all = Vec::from_iter(0..validation.rows.len() as u32);
    let by_class: (Vec<u32>, _) = all.iter().partition(|&&at| validation.rows[at as usize].0);
    let (by_class, draws) = (<[_; 2]>::from(by_class), &mut random(seed, Stream::Distilling, 0));
    let mut draw = |class: usize| *by_class[class % 2].choose(draws).unwrap_or(&0) as usize;
    let pairs = Vec::from_iter((0..ROWS).map(|row| [draw(row), draw(row / 2)]));
    let mut is_read = vec![false; validation.columns.len()];
    tree.iter().for_each(|rule| is_read[rule.condition.feature as usize] = true);
    let columns = judge.problem.workers.map(is_read.into_iter().enumerate(), |(at, is_read)| {
        let bins = if is_read { validation.columns[at].bins_at(&all) } else { Vec::new() };
        let mut draws = random(seed, Stream::Distilling, 1 + at);
        let cross = |pair: &[usize; 2]| bins.get(pair[usize::from(draws.random_bool(CROSSING))]);
        match judge.binned.features[at].shares.len() {
            ..=256 => Codes::Narrow(pairs.iter().map_while(cross).map(|&it| it as u8).collect()),
            _ => Codes::Wide(pairs.iter().map_while(cross).copied().collect()),
        }
    });
    (columns, pairs.into_iter().map(|pair| pair[0]).collect())
}

/// A training row's score holds some luck, which its unseen score by the `full` model shows. The `few`
/// rules keep a share of that luck, and their unseen scores are those without it.
fn without_luck(judge: &Judge, full: &Watched, few: &[f64]) -> Vec<f64> {
    let (rows, luck) = (&judge.validation.rows, |at: usize| full.train[at] - full.unseen[at]);
    let line = scored(rows, &full.unseen).map(|it| calibrate(&it)).unwrap_or_default();
    // Luck runs towards a row's label, so it is measured on what the label surprises by.
    let (mut kept, mut whole) = (0.0, 0.0);
    for (at, &(event, _, weight)) in rows.iter().enumerate().filter(|it| !luck(it.0).is_nan()) {
        let surprise = weight * (f64::from(event) - probability(line.at(full.unseen[at])));
        kept += (few[at] - full.unseen[at]) * surprise;
        whole += luck(at) * surprise;
    }
    let share = if whole == 0.0 { 0.0 } else { (kept / whole).clamp(0.0, 1.0) };
    (0..few.len()).map(|at| few[at] - share * luck(at)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::tests::Example;
    use crate::refit::effects;
    use crate::refit::judging;

    #[test]
    fn a_few_rules_keep_to_the_strong_column_and_rank_nearly_as_well() {
        judging(&Example::new(4_000, 8, |x| 4.0 * x[5] + 0.2 * x[1]), |judge| {
            let full = effects(&judge, &judge.binned.varying()).unwrap().unwrap();
            let before = judge.value(&full.scores).unwrap();
            let few = distil(&judge, full, &Watched::default(), 5).unwrap();
            let features = few.terms[0].rules.iter().map(|rule| rule.condition.feature);
            assert_eq!(Vec::from_iter(features), [5; 5]);
            let after =
                judge.value(&Watched { unseen: few.scores.train, ..Watched::default() }).unwrap();
            assert!((after - before).abs() < 0.025, "{before} {after}");
        });
    }
}
