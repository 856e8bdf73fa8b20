//! One model from several that were fitted on the same bins, each on its own sample of the rows.

use ndarray::{Array1, ArrayView2};

use crate::binning::Feature;
use crate::data::{Dataset, Population};
use crate::error::{Result, ensure};
use crate::metric::{Ranking, Scored};
use crate::model::rules::{Condition, for_each_path, merge};
use crate::model::{Checkpoint, Model, Parts};
use crate::refit::calibrate::{Calibration, calibrate};
use crate::workers::Workers;

/// Averages the members' log-odds, and calibrates the average on `sample`.
///
/// `seen[[row, member]]` says whether a member trained on a row of the sample. Each row is scored
/// only by those that did not. If that leaves out a whole class, their own calibration stands.
pub(crate) fn merged(
    members: &[&Model],
    sample: &Dataset,
    seen: ArrayView2<bool>,
) -> Result<Parts> {
    ensure!(!members.is_empty(), "there are no models to merge");
    let first = &members[0].parts;
    let same_bins = |model: &&Model| {
        let theirs = model.parts.features.iter().map(|feature| &feature.binning);
        theirs.eq(first.features.iter().map(|feature| &feature.binning))
    };
    ensure!(members.iter().all(same_bins), "the models to merge have different bins");
    ensure!(seen.dim() == (sample.table.n_rows(), members.len()), "the mask has the wrong shape");

    let workers = Workers::new(sample.table.n_jobs, members.len())?;
    let mut parts = average(members, &workers);
    let all = mean_scores(members, sample, |_, _| true)?;
    let eval = sample.eval_set.map(|eval| mean_scores(members, eval, |_, _| true)).transpose()?;
    let unseen = mean_scores(members, sample, |row, member| !seen[[row, member]])?;
    let value = |rows: Scored| first.metric.value(&Ranking::weighted(rows, &workers));
    parts.history = vec![Checkpoint {
        round: parts.n_rounds,
        train: all.map_or(0.0, value),
        out_of_bag: unseen.clone().map(value).or_else(|| own_out_of_bag(members)),
        eval: eval.flatten().map(value),
    }];

    if let Some(rows) = unseen {
        let line @ Calibration { offset, slope } = calibrate(&rows);
        let threshold = line.at(first.metric.cut_off(&Ranking::weighted(rows, &workers)));
        parts.offset = first.event.turn(offset) + slope * parts.offset;
        parts.scale *= slope;
        parts.init_weight = parts.init_weight.map(|weight| weight * slope);
        parts.threshold = first.event.turn(threshold);
    }
    Ok(parts)
}

/// The mean of the members' own figures, if each has one.
fn own_out_of_bag(members: &[&Model]) -> Option<f64> {
    let own = |Model { parts, .. }: &&Model| {
        parts.history.iter().find(|point| point.round == parts.n_rounds)?.out_of_bag
    };
    Some(members.iter().map(own).sum::<Option<f64>>()? / members.len() as f64)
}

/// Each row's mean log-odds of the event, over the members that count for it. Each class keeps
/// its whole weight. `None` if no member counts for any row of a class.
fn mean_scores(
    members: &[&Model],
    data: &Dataset,
    counts: impl Fn(usize, usize) -> bool,
) -> Result<Option<Scored>> {
    let event = members[0].parts.event;
    let mut sums = Array1::from_elem(data.table.n_rows(), (0.0, 0.0));
    for (member, model) in members.iter().enumerate() {
        for (row, score) in model.decision_function(&data.table)?.into_iter().enumerate() {
            if counts(row, member) {
                sums[row] = (sums[row].0 + event.turn(score), sums[row].1 + 1.0);
            }
        }
    }
    let population = Population::new(data, event)?;
    let mut scored = population.rows.clone();
    scored.iter_mut().for_each(|class| class.retain(|&row| sums[row as usize].1 > 0.0));
    let mean = |(positive, row, weight): (bool, u32, f64)| {
        let (sum, count) = sums[row as usize];
        (positive, sum / count, weight)
    };
    let both_classes = scored.iter().all(|class| !class.is_empty());
    Ok(both_classes.then(|| population.represented(&scored).into_iter().map(mean).collect()))
}

/// The model whose log-odds are the mean of the members'.
fn average(members: &[&Model], workers: &Workers) -> Parts {
    let (first, count) = (&members[0].parts, members.len() as f64);
    let all = || members.iter().map(|model| &model.parts);
    let mean = |of: &dyn Fn(&Parts) -> f64| all().map(of).sum::<f64>() / count;
    let mut features = first.features.clone();
    for (at, feature) in features.iter_mut().enumerate() {
        for (bin, share) in feature.shares.iter_mut().enumerate() {
            *share = mean(&|parts| parts.features[at].shares[bin]);
        }
    }

    let travel = mean(&|parts| {
        parts.scale * parts.rules.iter().map(|rule| f64::from(rule.value).abs()).sum::<f64>()
    });
    let scale = if travel > 0.0 { travel / 2f64.powi(30) } else { 1.0 };
    let mut rules: Vec<(Vec<Condition>, i32)> = Vec::new();
    for parts in all() {
        let readings: Vec<_> = parts.features.iter().zip(&features).map(readings).collect();
        let reread = |condition: &&Condition| {
            let at = condition.feature as usize;
            reread(condition, features[at].binning.n_ordered(), &readings[at])
        };
        for_each_path(&parts.rules, |path, value| {
            let value = (f64::from(value) * parts.scale / (count * scale)).round() as i32;
            rules.push((path.iter().map(reread).collect(), value));
        });
    }
    Parts {
        rules: merge(rules.iter().map(|(path, value)| (path.iter().collect(), *value)), workers),
        features,
        scale,
        offset: mean(&|parts| parts.offset),
        threshold: mean(&|parts| parts.threshold),
        init_weight: first.init_weight.map(|_| mean(&|parts| parts.init_weight.unwrap_or(0.0))),
        n_estimators: all().map(|parts| parts.n_estimators).sum(),
        n_rounds: all().map(|parts| parts.n_rounds).max().unwrap_or(0),
        ..first.clone()
    }
}

/// The bin as which a member scores each unordered bin: its stand-in, if only other members saw
/// it. Empty if that changes nothing.
fn readings((own, merged): (&Feature, &Feature)) -> Vec<u32> {
    let unordered = own.binning.n_ordered()..own.binning.n_bins();
    let reading =
        |bin: u32| if merged.shares[bin as usize] > 0.0 { own.stand_in(bin) } else { bin };
    let readings: Vec<u32> = unordered.clone().map(reading).collect();
    if readings.iter().copied().eq(unordered) { Vec::new() } else { readings }
}

/// The condition that holds wherever `condition` holds for a bin's reading.
fn reread(condition: &Condition, n_ordered: u32, readings: &[u32]) -> Condition {
    if readings.is_empty() {
        return condition.clone();
    }
    let ordered = condition.bins.iter().map(|&(start, end)| (start, end.min(n_ordered)));
    let unordered = (n_ordered..).zip(readings).filter(|&(_, &reading)| condition.holds(reading));
    let ranges = ordered.chain(unordered.map(|(bin, _)| (bin, bin + 1)));
    Condition::new(condition.feature as usize, ranges)
}
