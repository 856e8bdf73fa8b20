//! The last step of a card's fit: boosting on the exact metric, within its bins.

use ndarray::Array1;

use super::joint::keep_order;
use super::profile::{Profile, keeping_spread};
use crate::binning::encoder::{Detours, Encoder};
use crate::binning::{Binning, Feature};
use crate::data::{Dataset, Population, Table};
use crate::defaults::card::*;
use crate::defaults::gentle;
use crate::error::{Error, Result, ensure};
use crate::model::curve::Curve;
use crate::model::rules::steps;
use crate::model::{Checkpoint, Model};
use crate::train::{self, Given, Problem};

/// Each group's place among those of its feature, from the least value.
fn places(profile: &Profile) -> Vec<usize> {
    let mut order = Vec::from_iter(0..profile.groups.len());
    order.sort_by(|&a, &b| profile.groups[a].value.total_cmp(&profile.groups[b].value));
    let mut places = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(place, group)| places[group] = place);
    places
}

/// Boosts on from the profiles, and gives them the result if it is clearly better. Returns that fit.
/// `one` is the weight of an independent row.
pub(super) fn boost(
    problem: Problem,
    features: &[Feature],
    profiles: &mut [Profile],
    one: f64,
) -> Result<Model> {
    let places = Vec::from_iter(profiles.iter().map(places));
    let mut model = fit_on_places(problem, features, profiles, &places)?;
    let (parts, event) = (&mut model.parts, problem.config.event);
    let merit = |point: &Checkpoint| point.eval.or(point.out_of_bag);
    let kept = parts.history.iter().find(|point| point.round == parts.n_rounds);
    let merits = parts.history.first().and_then(merit).zip(kept.and_then(merit));
    let judges = problem.data.eval_set.map(|set| Population::new(set, event)).transpose()?;
    let rows = judges
        .map_or(problem.population.total[0].min(problem.population.total[1]) / one, |it| {
            it.rarer() as f64
        });
    let is_slight = |(before, after): (f64, f64)| after - before < BOOSTING_GAIN / rows.sqrt();
    if problem.config.tuning.early_stopping != Some(false) && merits.is_none_or(is_slight) {
        parts.n_rounds = 0;
    }
    // The start has seen the out-of-bag rows, so they flatter the card, and cannot scale it.
    parts.history.iter_mut().for_each(|point| point.out_of_bag = None);
    if parts.n_rounds == 0 {
        return Ok(model);
    }
    let sums = steps(&parts.rules, &parts.features);
    keeping_spread(profiles, |profiles| {
        for ((profile, places), curve) in profiles.iter_mut().zip(places).zip(&parts.curves) {
            let step =
                |place: usize| sums.get(&curve.feature).map_or(0.0, |sums| f64::from(sums[place]));
            let value =
                |place: usize| event.turn(curve.at(place as f64) + parts.scale * step(place));
            let mut values = Vec::from_iter(places.into_iter().map(value));
            keep_order(profile, &mut values, |at| profile.groups[at].mass.iter().sum());
            profile.groups.iter_mut().zip(values).for_each(|(group, value)| group.value = value);
        }
        Ok(())
    })?;
    Ok(model)
}

/// An additive fit from the profiles' values, on columns in which a value is its group's place.
fn fit_on_places(
    problem: Problem,
    features: &[Feature],
    profiles: &[Profile],
    places: &[Vec<usize>],
) -> Result<Model> {
    let Problem { config, data, workers, .. } = problem;
    let recode = |table: &Table| {
        table.check()?;
        ensure!(table.init_score.is_none(), "a scorecard takes no init_score");
        table.check_like(features.len(), data.table.names.as_deref())?;
        workers.try_map(profiles.iter().zip(places), |(profile, places)| {
            let (feature, group_of) = (&features[profile.position], profile.group_of_bins());
            let detours = Detours::scoring(feature);
            let bins = Encoder::new(table, profile.position, &feature.binning, &detours)?.bins();
            Ok(Array1::from_iter(bins.into_iter().map(|bin| places[group_of[bin as usize]] as f32)))
        })
    };
    let training = recode(&data.table)?;
    let evaluation =
        data.eval_set.map(|set| recode(&set.table)).transpose().map_err(|error| match error {
            Error::Data(message) => Error::Data(format!("eval_set: {message}")),
            other => other,
        })?;
    fn table(columns: &[Array1<f32>], n_jobs: Option<usize>) -> Table<'_> {
        Table { n_jobs, ..Table::new(columns.iter().map(|column| column.view().into())) }
    }
    let n_jobs = data.table.n_jobs;
    let eval_set = data.eval_set.zip(evaluation.as_ref());
    let eval_set =
        eval_set.map(|(set, columns)| Dataset { table: table(columns, n_jobs), ..set.clone() });
    let data =
        Dataset { table: table(&training, n_jobs), eval_set: eval_set.as_ref(), ..data.clone() };

    let curve = |(feature, (profile, places)): (usize, (&Profile, &Vec<usize>))| {
        let mut knots = vec![(0.0, 0.0); places.len()];
        for (&place, group) in places.iter().zip(&profile.groups) {
            knots[place] = (place as f64, config.event.turn(group.value));
        }
        Curve { feature, knots, missing: 0.0, mean: config.event.turn(profile.mean()) }
    };
    let binning = |places: &Vec<usize>| Binning::Numeric {
        cuts: (1..places.len()).map(|place| place as f64 - 0.5).collect(),
        special: Vec::new(),
        time: None,
    };
    let given = Given {
        curves: profiles.iter().zip(places).enumerate().map(curve).collect(),
        binnings: Some(places.iter().map(binning).collect()),
        ..Given::default()
    };
    let mut config = config.clone();
    config.tuning.max_rules = None;
    config.rising.clear();
    let tuning = &mut config.tuning;
    tuning.early_stopping.get_or_insert(true);
    tuning.n_rounds.get_or_insert(gentle::ROUNDS);
    tuning.max_shift.get_or_insert(gentle::MAX_SHIFT);
    train::fit(Problem { config: &config, data: &data, ..problem }, given)
}
