//! One model from several that were fitted on the same bins, each on its own sample of the rows.

use ndarray::ArrayView2;

use super::unseen::{deciding, rejoin_ties, suffice};
use crate::binning::Feature;
use crate::data::{Dataset, Population};
use crate::defaults::time::LEAST_ROWS;
use crate::error::{Result, ensure};
use crate::metric::{Ranking, Scored};
use crate::model::rules::{Condition, for_each_path, merge};
use crate::model::{Checkpoint, Model, Parts};
use crate::refit::calibrate::{Calibration, calibrate};
use crate::refit::scored;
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
    let (all, unseen) = mean_scores(members, sample, |row, member| !seen[[row, member]])?;
    let eval = sample.eval_set.map(|eval| mean_scores(members, eval, |_, _| true)).transpose()?;
    let eval = eval.and_then(|scores| scores.0);
    let value = |rows: Scored| first.metric.value(&Ranking::weighted(rows, &workers));
    parts.history = vec![Checkpoint {
        round: parts.n_rounds,
        train: all.map_or(0.0, value),
        out_of_bag: unseen.clone().map(value).or_else(|| own_out_of_bag(members)),
        eval: eval.clone().map(value),
    }];

    let is_ample = |rows: &Scored| {
        suffice(
            &Vec::from_iter(rows.iter().map(|it| (it.0, 0, it.2))),
            deciding(first.metric).map(|it| it.max(LEAST_ROWS)),
        )
    };
    if let Some(rows) = eval.filter(is_ample).or(unseen) {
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

/// Each row's mean log-odds of the event: over all the members, and over those that count for it.
/// `None` if no member counts for any row of a class.
fn mean_scores(
    members: &[&Model],
    data: &Dataset,
    counts: impl Fn(usize, usize) -> bool,
) -> Result<(Option<Scored>, Option<Scored>)> {
    let event = members[0].parts.event;
    let population = Population::new(data, event)?;
    let rows = population.represented(&population.rows);
    let (mut all, mut counted) = (vec![0.0; rows.len()], vec![[0.0; 2]; rows.len()]);
    for (member, model) in members.iter().enumerate() {
        let scores = model.decision_function(&data.table)?;
        for ((row, all), counted) in rows.iter().zip(&mut all).zip(&mut counted) {
            let (score, share) =
                (event.turn(scores[row.1 as usize]), f64::from(counts(row.1 as usize, member)));
            (*all, *counted) = (
                *all + score / members.len() as f64,
                [counted[0] + share * score, counted[1] + share],
            );
        }
    }
    let mut counted = Vec::from_iter(counted.into_iter().map(|[sum, count]| sum / count));
    rejoin_ties(&all, &mut counted);
    Ok((scored(&rows, &all), scored(&rows, &counted)))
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
