//! A fit that is spread over processes: its members agree on their bins, each learns from its own
//! sample of the rows, and they are merged into one model.

use ndarray::ArrayView2;

use super::context::Context;
use super::given::{Agreed, AgreedColumn, Given};
use super::probabilities::rejoin_ties;
use super::{discover, quick_learners};
use crate::binning::Feature;
use crate::calibration::Calibration;
use crate::data::{Dataset, Population};
use crate::defaults::rows::ENOUGH;
use crate::error::{Result, ensure};
use crate::folds::near_copies;
use crate::metric::Ranking;
use crate::model::rules::{Condition, Rule};
use crate::model::{Checkpoint, Model, Parts};
use crate::problem::Problem;
use crate::rows::{ScoredRow, suffice, with_scores};
use crate::rule_sum::RuleSum;
use crate::workers::Workers;

/// The columns for every member, chosen on a sample of all the rows. None is a look-up, since this
/// sample's labels would reach their own rates in the members.
pub(crate) fn agree(survey: Problem) -> Result<Agreed> {
    let context = Context::new(survey, &Given::default())?;
    let inputs = &context.table.features()[..context.table.n_inputs()];
    let binnings = inputs.iter().map(|input| input.binning.clone()).collect();
    if !context.derives {
        return Ok(Agreed { binnings, derived: Vec::new() });
    }
    let mut chosen = discover::derived_columns(&context, &mut quick_learners(&context)?)?;
    chosen.retain(|it| !it.kind.recipe().has_table());
    let columns = context.search(&context.resampling.folds).columns(chosen)?.into_iter();
    let derived =
        columns.map(|it| AgreedColumn { definition: it.definition, binning: it.feature.binning });
    Ok(Agreed { binnings, derived: derived.collect() })
}

/// Whether members can do without the rows that are kept from them. Copies, near copies and counts
/// cannot be kept from one, since only the member itself reads them as such.
pub(crate) fn can_hold_out(survey: Problem) -> bool {
    let Problem { data, population, sampler, .. } = survey;
    population.counts() == survey.given_rows
        && sampler.group_counts().iter().zip(ENOUGH).all(|(&groups, least)| groups as f64 >= least)
        && (survey.has_given_groups
            || data.groups.is_none() && near_copies(data, population).is_none())
}

/// Averages the members' log-odds, and calibrates the average on `sample`.
///
/// `seen[[row, member]]` says whether a member trained on a row of the sample. Each row is scored
/// only by those that did not. If that leaves out a whole class, their own calibration stands.
pub(crate) fn merged(models: &[&Model], sample: &Dataset, seen: ArrayView2<bool>) -> Result<Parts> {
    let members = &Vec::from_iter(models.iter().map(|model| &model.parts));
    ensure!(!members.is_empty(), "there are no models to merge");
    let bins = |of: &Parts| Vec::from_iter(of.features.iter().map(|it| it.binning.clone()));
    ensure!(
        members.iter().all(|it| bins(it) == bins(members[0])),
        "the models to merge have different bins"
    );
    ensure!(
        seen.dim() == (sample.table.n_rows(), members.len()),
        "the mask of training rows must have a row for each row of the sample and a column for \
         each model"
    );

    let workers = Workers::new(sample.table.n_jobs, members.len())?;
    let (mut parts, &Parts { metric, event, .. }) = (average(members, &workers), members[0]);
    let [all, out_of_fold] = mean_scores(models, sample, |row, member| !seen[[row, member]])?;
    let [eval, _] =
        sample.eval_set.map_or(Ok([None, None]), |it| mean_scores(models, it, |_, _| true))?;
    let value = |rows: Vec<ScoredRow>| metric.value(&Ranking::weighted(rows, &workers));
    let own = |of: &&Parts| of.history.iter().find(|point| point.round == of.n_rounds)?.out_of_bag;
    let own = members.iter().map(own).sum::<Option<f64>>().map(|sum| sum / members.len() as f64);
    let (round, train, out_of_bag) =
        (parts.n_rounds, all.map_or(0.0, value), out_of_fold.clone().map(value).or(own));
    parts.history = vec![Checkpoint { round, train, out_of_bag, eval: eval.clone().map(value) }];

    let is_ample =
        |rows: &Vec<ScoredRow>| suffice(rows, ENOUGH) && suffice(rows, metric.deciding_rows());
    if let Some(rows) = eval.filter(is_ample).or(out_of_fold) {
        let line = Calibration::fit(&rows);
        parts.threshold = event.turn(line.at(metric.cut_off(&Ranking::weighted(rows, &workers))));
        parts.offset = event.turn(line.offset) + line.slope * parts.offset;
        parts.scale *= line.slope;
        parts.init_weight = parts.init_weight.map(|weight| weight * line.slope);
    }
    Ok(parts)
}

/// Each row's mean log-odds of the event: over all the members, and over those that count for it.
/// `None` if no member counts for any row of a class.
fn mean_scores(
    models: &[&Model],
    data: &Dataset,
    counts: impl Fn(usize, usize) -> bool,
) -> Result<[Option<Vec<ScoredRow>>; 2]> {
    let (event, count) = (models[0].parts.event, models.len() as f64);
    let population = Population::new(data, event)?;
    let rows = population.represented(&population.rows);
    let [mut all, mut sums, mut counted] = [(); 3].map(|_| vec![0.0; rows.len()]);
    for (member, model) in models.iter().enumerate() {
        let scores = model.decision_function(&data.table)?;
        for (at, row) in rows.iter().map(|row| row.index as usize).enumerate() {
            let (score, share) = (event.turn(scores[row]), f64::from(counts(row, member)));
            all[at] += score / count;
            (sums[at], counted[at]) = (sums[at] + share * score, counted[at] + share);
        }
    }
    sums.iter_mut().zip(counted).for_each(|(sum, count)| *sum /= count);
    rejoin_ties(&all, &mut sums);
    Ok([all, sums].map(|scores| with_scores(&rows, &scores)))
}

/// The model whose log-odds are the mean of the members'.
fn average(members: &[&Parts], workers: &Workers) -> Parts {
    let (mut parts, count) = (members[0].clone(), members.len() as f64);
    let mean = |of: &dyn Fn(&Parts) -> f64| members.iter().map(|it| of(it)).sum::<f64>() / count;
    for (at, feature) in parts.features.iter_mut().enumerate() {
        let share = |bin: usize| mean(&|it| it.features[at].shares[bin]);
        feature.shares = (0..feature.shares.len()).map(share).collect();
    }
    let terms = workers.map(members, |member| {
        let mut rules = member.rules.clone();
        for Rule { condition, .. } in &mut rules {
            let at = condition.feature as usize;
            *condition = reread(condition, &member.features[at], &parts.features[at]);
        }
        RuleSum { rules, centre: 0.0, scale: member.scale / count }
    });
    let sum = RuleSum::merged(&terms, workers);
    (parts.rules, parts.scale) = (sum.rules, sum.scale);
    (parts.offset, parts.threshold) = (mean(&|it| it.offset), mean(&|it| it.threshold));
    parts.init_weight = parts.init_weight.map(|_| mean(&|it| it.init_weight.unwrap_or(0.0)));
    parts.n_estimators = members.iter().map(|it| it.n_estimators).sum();
    parts.n_rounds = members.iter().map(|it| it.n_rounds).max().unwrap_or(0);
    parts
}

/// A member's condition on the `merged` feature. A bin that only other members saw goes with its stand-in.
fn reread(condition: &Condition, own: &Feature, merged: &Feature) -> Condition {
    let n_ordered = own.binning.n_ordered();
    let ordered = condition.bins.iter().map(|&(start, end)| (start, end.min(n_ordered)));
    let read = |bin: u32| if merged.shares[bin as usize] > 0.0 { own.stand_in(bin) } else { bin };
    let others = (n_ordered..own.binning.n_bins()).filter(|&bin| condition.holds(read(bin)));
    Condition::new(condition.feature as usize, ordered.chain(others.map(|bin| (bin, bin + 1))))
}
