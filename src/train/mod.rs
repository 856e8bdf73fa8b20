//! The whole fit. [`fit`] reads from top to bottom as docs/method.md does.

mod average;
mod caution;
mod clocks;
mod finish;
#[cfg(feature = "python")]
pub(crate) mod merge;
mod neutral;
mod periods;
mod pilots;
mod prepared;
mod runs;
mod start;
#[cfg(feature = "python")]
pub(crate) mod survey;
mod unseen;

use crate::binning::codes::Binned;
use crate::data::Dataset;
use crate::defaults::is_on;
use crate::derived::crosses::tabulate;
use crate::error::Result;
use crate::model::Model;
use crate::params::Booster;
use crate::problem::Problem;
use crate::refit::{self, Part, Watched};
use finish::Account;
use pilots::Pilots;
use prepared::Prepared;
use runs::Runs;
pub(crate) use start::Given;

impl Booster {
    /// Trains a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Problem::fit(self, data, |problem| fit(problem, &Given::default()))?.with_reference(data)
    }
}

pub(crate) fn fit(problem: Problem, given: &Given) -> Result<Model> {
    let Problem { data, population, workers, control, .. } = problem;

    // Bin the table, cut it into folds, and settle which rows judge the fit.
    let binnings = given.binnings.clone().map_or_else(|| problem.choose_bins(), Ok)?;
    let binned = Binned::new(&data.table, binnings, population, workers, control)?;
    let mut prepared = Prepared::new(problem, binned, given)?;

    // Timid pilots go first. If their residuals ask for derived columns, they go again with those.
    let pilots = Pilots::play(&prepared)?;
    let without = prepared.derives.then(|| pilots.mixed(&prepared)).transpose()?;
    let chosen = without.as_ref().map_or(Ok(Vec::new()), |it| pilots.screen(&prepared, it))?;
    let Pilots { timid, effects } = match without.filter(|_| !chosen.is_empty()) {
        None => pilots,
        Some(without) => {
            let (spent, n_features) = (pilots.timid.length().piloted, prepared.features.len());
            drop(pilots);
            prepared.plan.spend(spent);
            let added = prepared.append(prepared.search().columns(chosen)?)?;
            prepared.features.extend(added);
            let pilots = Pilots::play(&prepared)?;
            let gain = prepared.judge().gain(&without, &pilots.mixed(&prepared)?);
            if gain.is_clear() {
                pilots
            } else {
                drop(pilots);
                prepared.features.truncate(n_features);
                Pilots::play(&prepared)?
            }
        }
    };
    let (judge, plan, start) = (prepared.judge(), &prepared.plan, &prepared.start);
    let mut styles = vec![timid];

    // With early stopping, other parts compete with them for a share of the model.
    let mut parts = Vec::new();
    if plan.early_stopping {
        parts.extend(start.part());
        parts.extend(is_on("rarity").then(|| refit::rarity(&judge, &prepared.features)).flatten());
        parts.extend(effects);
        let so_far = parts.iter().map(|part| &part.scores).chain([&styles[0].scores]);
        let rival = so_far.filter_map(|scores| judge.value(scores)).reduce(f64::max);
        // Runs stay near their start, so they miss what runs from nothing find.
        let others = [start.exists().then_some(plan.timid), is_on("greedy").then_some(plan.greedy)];
        for style in others.into_iter().flatten() {
            styles.push(Runs::pilot(&prepared, style, false, rival)?);
        }
    }

    // The refit weighs them all on unseen rows. A start stands alone unless that is clearly better.
    let scores = Vec::from_iter(
        styles.iter().map(|runs| &runs.scores).chain(parts.iter().map(|part| &part.scores)),
    );
    let mut weights = refit::weights(&judge, &scores)?;
    let mixed = || Watched::sum(scores.iter().copied().zip(weights.iter().copied()));
    if given.is_presumed_best
        && plan.early_stopping
        && !judge.gain(&start.scores, &mixed()).is_clear()
    {
        weights = Vec::from_iter((0..weights.len()).map(|at| f64::from(at == styles.len())));
    }

    // What is left of the budget buys more runs, by their weight.
    let lengths = Vec::from_iter(styles.iter().map(Runs::length));
    let (of_runs, of_parts) = weights.split_at_mut(styles.len());
    let counts = plan.n_runs(of_runs, &lengths);
    styles.iter_mut().zip(&counts).try_for_each(|(runs, &count)| runs.fill(count))?;
    let leading =
        (0..styles.len()).rev().max_by(|&a, &b| of_runs[a].total_cmp(&of_runs[b])).unwrap_or(0);
    let account = Account {
        n_runs: counts.iter().sum(),
        rounds: if of_runs[leading] > 0.0 { lengths[leading].kept } else { 0 },
        history: styles[leading].history(),
        caution: caution::for_near_copies(&prepared, &styles[leading])?,
    };
    let mut model = Part::default();
    let all = styles.into_iter().map(Runs::into_part).chain(parts);
    all.zip(of_runs.iter().chain(&*of_parts))
        .filter(|it| *it.1 > 0.0)
        .for_each(|(part, &weight)| model.add(part, weight));

    // Few rules if they were asked for; then the probabilities, the cut-off and the unseen values.
    let mut parts = finish::model(&prepared, model, account, &given.curves)?.parts;
    if prepared.derives {
        tabulate(&mut parts);
        parts.drop_unused_derived();
    }
    Ok(Model::new(parts))
}
