//! The whole fit. [`fit`] reads from top to bottom as docs/method.md does.

mod average;
mod caution;
mod clocks;
#[cfg(feature = "python")]
pub(crate) mod members;
mod neutral;
mod periods;
mod pilots;
mod prepared;
mod runs;
mod start;
mod team;
mod unseen;

use crate::data::Dataset;
use crate::defaults::{distil::RULES_PER_SPARE, is_on};
use crate::derived::crosses::tabulate;
use crate::error::Result;
use crate::metric::Ranking;
use crate::model::{Model, Parts};
use crate::params::{Booster, Style};
use crate::problem::Problem;
use crate::refit::calibrate::Calibration;
use crate::refit::{self, MODEL, Part, Watched};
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
    let Problem { config, data, workers, .. } = problem;

    // Bin the table, cut it into folds, and settle which rows judge the fit.
    let mut prepared = Prepared::new(problem, given)?;

    // Timid pilots go first. If their residuals ask for derived columns, they go again with those.
    let mut pilots = Pilots::play(&prepared)?;
    let chosen = if prepared.derives { pilots.screen(&prepared)? } else { Vec::new() };
    if !chosen.is_empty() {
        let added = prepared.append(prepared.search().columns(chosen)?)?;
        prepared.features.extend(added);
        prepared.plan.spend(pilots.timid.length.piloted);
        pilots = Pilots::play(&prepared)?;
    }

    // With early stopping, other parts compete with them for a share of the model.
    let Prepared { judge, plan, start, features, .. } = &prepared;
    let (mut styles, mut parts) = (vec![pilots.timid], Vec::new());
    if plan.early_stopping {
        parts.extend(start.part());
        parts.extend(is_on("rarity").then(|| refit::rarity(judge, features)).flatten());
        parts.extend(pilots.effects);
        let so_far = parts.iter().map(|part| &part.scores).chain([&styles[0].scores]);
        let rival = so_far.filter_map(|scores| judge.value(scores)).reduce(f64::max);
        // Runs stay near their start, so they miss what runs from nothing find.
        let from_nothing = start.exists().then_some(Style { from_start: false, ..plan.timid });
        for style in from_nothing.into_iter().chain(is_on("greedy").then_some(plan.greedy)) {
            styles.push(Runs::pilot(&prepared, style, rival)?);
        }
    }

    // The refit weighs them all on unseen rows. A start stands alone unless that is clearly better.
    let scores = styles.iter().map(|it| &it.scores).chain(parts.iter().map(|it| &it.scores));
    let scores = Vec::from_iter(scores);
    let mut weights = refit::weights(judge, &scores)?;
    let gain = || judge.gain(&start.scores, &Watched::sum(&scores, &weights));
    if given.is_presumed_best && plan.early_stopping && !gain().is_clear() {
        weights = Vec::from_iter((0..weights.len()).map(|at| f64::from(at == styles.len())));
    }

    // What is left of the budget buys more runs, by their weight.
    let of_runs = &mut weights[..styles.len()];
    let counts = plan.n_runs(of_runs, &Vec::from_iter(styles.iter().map(|it| it.length)));
    styles.iter_mut().zip(&counts).try_for_each(|(runs, &count)| runs.fill(&prepared, count))?;
    let leading = (0..styles.len()).min_by(|&a, &b| weights[b].total_cmp(&weights[a])).unwrap_or(0);
    let n_rounds = if weights[leading] > 0.0 { styles[leading].length.kept } else { 0 };
    let caution = caution::for_near_copies(&prepared, &styles[leading])?;
    let (mut history, mut model) = (styles[leading].history.clone(), Part::default());
    let all = styles.into_iter().map(|it| it.average.into_part(judge, it.scores)).chain(parts);
    all.zip(weights).filter(|it| it.1 > 0.0).for_each(|(part, weight)| model.add(part, weight));

    // Keep only a few rules, if that was asked for. Some are spared for the values that are unseen.
    let mut spare_rules = prepared.unseen_bins.len();
    if let Some(most) = config.tuning.max_rules {
        spare_rules = spare_rules.min(most / RULES_PER_SPARE);
        model = refit::distil(judge, model, &start.scores, most - spare_rules)?;
    }

    // Unseen rows give the line to log-odds and the cut-off. Unseen values are made neutral.
    let exact = |rows| config.target.value(&Ranking::weighted(rows, workers));
    let (last, (line, cut_off)) = workers.both(
        || judge.point(n_rounds, &model.scores, exact),
        || unseen::line_and_cut_off(&prepared, &model),
    );
    history.retain(|it| it.round != n_rounds);
    history.insert(history.partition_point(|it| it.round < n_rounds), last);
    let (event, line) = (config.event, caution.after(line));
    let start_line =
        Calibration { slope: line.slope * model.start_weight, ..line }.after(start.line);
    let term = neutral::summed(&prepared, model, (start_line.offset, line.slope), spare_rules);

    let mut parts = Parts {
        metric: config.target,
        event,
        names: data.table.names.clone(),
        features: prepared.judge.binned.features,
        curves: given.curves.iter().map(|curve| curve.clone().scaled(start_line.slope)).collect(),
        offset: event.turn(start_line.offset) + term.at(0),
        scale: term.weights[MODEL],
        rules: term.rules,
        init_weight: data.table.init_score.map(|_| start_line.slope),
        threshold: event.turn(line.at(cut_off)),
        class_rows: event.by_label(problem.given_rows.map(|rows| rows as u64)),
        weighted: problem.is_weighted(),
        n_estimators: counts.iter().sum(),
        n_rounds,
        history,
        card: None,
        reference: None,
        derived: prepared.derived,
        estimator: serde_json::Value::Null,
    };
    if prepared.derives {
        tabulate(&mut parts);
        parts.drop_unused_derived();
    }
    Ok(Model::new(parts))
}
