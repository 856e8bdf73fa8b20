//! A fitted model, which needs no trainer.

#[cfg(test)]
pub(crate) mod arbitrary;
mod arrange;
mod calibrate;
pub(crate) mod card;
mod changes;
pub(crate) mod curve;
pub(crate) mod derived;
mod format;
mod policy;
pub(crate) mod reference;
pub(crate) mod rules;
pub(crate) mod scorer;
pub(crate) mod shapley;
mod validate;
mod wordings;

use std::sync::{Arc, OnceLock};

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use crate::binning::Feature;
use crate::binning::encoder::{BLOCK, Detours, Encoder};
use crate::data::{Event, Table};
use crate::error::{Result, ensure, require};
use crate::logistic::probability;
use crate::metric::{Metric, Target};
use crate::workers::Workers;
pub use changes::{Change, ChangeKind};
use curve::Curve;
use derived::{Derived, Deriver};
pub use policy::{Amount, Policy};
use rules::Rule;
use scorer::Scorer;
use shapley::Explainer;

/// About a fifth of a millisecond of scoring: less is not worth a thread.
pub(crate) const WORK_PER_TASK: usize = 2_000_000;
/// A share of a card's finest point that only rounding explains.
const ROUNDING: f64 = 1e-6;

/// The value of the metric after some number of boosting rounds, for the average of the boosters.
/// For rounds after the last one that the model kept, only the first few boosters are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The number of rounds that each booster had completed.
    pub round: usize,
    /// The metric on the training set, or on a sample of it if it is large.
    pub train: f64,
    /// The metric on the same training rows, with each row scored only by the boosters that did not
    /// train on it.
    pub out_of_bag: Option<f64>,
    /// The metric on the evaluation set, if there was one.
    pub eval: Option<f64>,
}

/// All that a model is. Its log-odds of `true` are
/// `offset + scale · (sum of the rules) + (sum of the curves) + init_weight · init_score`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parts {
    pub metric: Target,
    #[serde(rename = "pos_label")]
    pub event: Event,
    pub names: Option<Vec<String>>,
    /// The inputs, and then one for each derived column.
    pub features: Vec<Feature>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub derived: Vec<Derived>,
    /// The absolute values sum to less than 2^31.
    pub rules: Vec<Rule>,
    pub curves: Vec<Curve>,
    pub offset: f64,
    /// Positive.
    pub scale: f64,
    pub init_weight: Option<f64>,
    pub threshold: f64,
    /// Training rows of label `false` and of label `true`, without those of weight 0.
    pub class_rows: [u64; 2],
    /// Whether the fit had weights or groups.
    pub weighted: bool,
    /// The input that served as the time. Absent before version 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<usize>,
    pub n_estimators: usize,
    /// The rounds that were kept of each booster.
    pub n_rounds: usize,
    pub history: Vec<Checkpoint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<card::Card>,
    /// Absent before version 3.
    #[serde(default)]
    pub reference: Option<reference::Reference>,
    /// These three are absent before version 4. A policy takes the place of the threshold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// Those of a model that is no card, by feature.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<card::Wording>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// What the Python package needs to rebuild its estimator. Rust keeps it untouched.
    pub estimator: serde_json::Value,
}

impl Parts {
    /// The features that a rule or a curve reads, ascending.
    pub fn used_features(&self) -> Vec<usize> {
        let in_rules = self.rules.iter().map(|rule| rule.condition.feature as usize);
        let mut used: Vec<_> =
            in_rules.chain(self.curves.iter().map(|curve| curve.feature)).collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    pub fn check_init_score(&self, given: bool) -> Result<()> {
        ensure!(
            given == self.init_weight.is_some(),
            "the model was fitted {0} an init_score, so it must be called {0} one",
            if given { "without" } else { "with" },
        );
        Ok(())
    }
}

#[derive(Clone, Debug)]
struct Compiled {
    scorer: Scorer,
    detours: Vec<Detours>,
    deriver: Deriver,
}

/// A fitted model. A row's score never depends on the other rows that are scored with it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) parts: Parts,
    pub(crate) warnings: Vec<String>,
    pub(crate) n_jobs: Option<usize>,
    compiled: OnceLock<Compiled>,
    explainer: OnceLock<Arc<Explainer>>,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl Model {
    pub(crate) fn new(parts: Parts) -> Self {
        let (warnings, n_jobs, compiled, explainer) = Default::default();
        Self { parts, warnings, n_jobs, compiled, explainer }
    }

    /// This model after a change to its parts, with its limit on threads and its fit's warnings.
    pub(crate) fn with_parts(&self, parts: Parts) -> Self {
        Self { warnings: self.warnings.clone(), n_jobs: self.n_jobs, ..Self::new(parts) }
    }

    /// Warnings from the fit about possible problems with the data or the parameters. They are not
    /// saved in the model file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Sets the maximum number of threads for scoring and explaining. By default, the model uses
    /// every core that is available to the process.
    #[must_use]
    pub fn with_n_jobs(self, threads: usize) -> Self {
        Self { n_jobs: Some(threads), ..self }
    }

    pub(crate) fn explainer(&self) -> &Explainer {
        self.explainer.get_or_init(|| Arc::new(Explainer::new(&self.parts)))
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| Compiled {
            scorer: Scorer::new(&self.parts.rules, &self.parts.features),
            deriver: Deriver::new(&self.parts.derived, &self.parts.features),
            detours: self.parts.features.iter().map(Detours::scoring).collect(),
        })
    }

    pub(crate) fn deriver(&self) -> &Deriver {
        &self.compiled().deriver
    }

    /// Checks that the table is one that this model can score, and prepares to bin it.
    pub(crate) fn encoders<'a>(&'a self, table: &'a Table<'a>) -> Result<Vec<Encoder<'a>>> {
        let encoders = self.lenient_encoders(table)?;
        self.parts.refuse_unseen(table, &encoders)?;
        Ok(encoders)
    }

    /// The same, but it lets through the values that a card refuses.
    pub(crate) fn lenient_encoders<'a>(&'a self, table: &'a Table<'a>) -> Result<Vec<Encoder<'a>>> {
        table.check()?;
        let Parts { features, names, .. } = &self.parts;
        let fitted = self.parts.n_inputs();
        table.check_like(fitted, names.as_deref())?;
        self.parts.check_init_score(table.init_score.is_some())?;
        let detours = &self.compiled().detours;
        (0..fitted).map(|at| Encoder::new(table, at, &features[at].binning, &detours[at])).collect()
    }

    /// Each row's log-odds of `true`.
    pub fn decision_function(&self, table: &Table) -> Result<Array1<f64>> {
        let table = &*self.arranged(table)?;
        let encoders = self.encoders(table)?;
        let (parts, scorer) = (&self.parts, &self.compiled().scorer);
        let work_per_row = scorer.work_per_row() + 256 * (1 + parts.curves.len());
        let height = (WORK_PER_TASK / work_per_row).max(4 * BLOCK).next_multiple_of(BLOCK);
        let mut scores = vec![0.0; table.n_rows()];
        let workers = Workers::new(table.n_jobs, scores.len() / height)?;
        workers.try_map(scores.chunks_mut(height).enumerate(), |(task, scores)| {
            table.check_cancelled()?;
            let first = task * height;
            let mut sums = vec![0; scores.len()];
            let rows = self.deriver().rows(&parts.features, &encoders, first..first + sums.len());
            let read = |feature: usize, start, bins: &mut [u32]| rows.read(feature, start, bins);
            let common = std::cell::Cell::new(0i32);
            scorer.add_sparsely(&mut sums, read, |feature, table, sums| {
                let Some(zero) = encoders.get(feature).and_then(Encoder::unstored_bin) else {
                    return false;
                };
                let usual = table[zero as usize];
                common.set(common.get() + usual);
                encoders[feature].for_each_stored(first..first + sums.len(), |row, bin| {
                    sums[row - first] += table[bin as usize] - usual;
                });
                true
            });
            for ((row, score), sum) in (first..).zip(scores).zip(sums) {
                let start =
                    start_score(&parts.curves, parts.init_weight.unwrap_or(0.0), table, row);
                *score = parts.offset + parts.scale * f64::from(sum + common.get()) + start;
            }
            Ok(())
        })?;
        Ok(scores.into())
    }

    /// Each row's probability of `true`.
    pub fn predict_proba(&self, table: &Table) -> Result<Array1<f64>> {
        Ok(self.decision_function(table)?.mapv_into(probability))
    }

    /// The more likely label of each row: `true` if the probability of `true` is above 0.5.
    pub fn predict(&self, table: &Table) -> Result<Array1<bool>> {
        Ok(self.decision_function(table)?.mapv(|score| score > 0.0))
    }

    /// Whether to flag each row for action, such as a decline or a review. If the model has a
    /// [`Model::policy`], the policy decides. Otherwise, a row is flagged if its score is at
    /// [`Model::threshold`] or on the event's side of it.
    pub fn flag(&self, table: &Table) -> Result<Array1<bool>> {
        if let Some(policy) = self.policy() {
            return policy.flags(self.expected_value(table)?.view(), table);
        }
        let Parts { threshold, event, .. } = self.parts;
        let flagged = |score| event.turn(score) >= event.turn(threshold);
        Ok(self.decision_function(table)?.mapv(flagged))
    }

    /// The cut-off that [`Model::flag`] uses, in log-odds of `true`. The fit chooses it to suit the
    /// metric: the KS point for AUC and KS, the `k`-th score for precision@k, the best F1 for
    /// average precision, and the lowest score within the false-positive rate for partial AUC and
    /// recall at FPR.
    pub fn threshold(&self) -> f64 {
        self.parts.threshold
    }

    /// Returns the model with a new [`Model::threshold`], in log-odds of `true`. [`Model::flag`]
    /// uses the new threshold, and the model file stores it. Any policy is removed.
    pub fn with_threshold(self, log_odds: f64) -> Result<Self> {
        let percent = |parts: &Parts| 100.0 * probability(parts.event.turn(parts.threshold));
        let before = match self.parts.policy {
            Some(_) => "the policy".into(),
            None => format!("{:.2}%", percent(&self.parts)),
        };
        let mut model = self.with_threshold_kept_at(log_odds)?;
        let detail =
            format!("Flag from a risk of {:.2}%, in place of {before}", percent(&model.parts));
        model.parts.record(ChangeKind::CutOff, detail);
        model.parts.policy = None;
        Ok(model)
    }

    /// The same decision as before, on scores that have moved.
    pub(crate) fn with_threshold_kept_at(mut self, log_odds: f64) -> Result<Self> {
        require("threshold", log_odds, log_odds.is_finite(), "finite")?;
        let Parts { offset, scale, card, .. } = &self.parts;
        // A card's cut-off is worked out from a total of points, and may miss it by rounding.
        let total = offset + scale * ((log_odds - offset) / scale).round();
        let is_total = card.is_some() && (total - log_odds).abs() < ROUNDING * scale;
        self.parts.threshold = if is_total { total } else { log_odds };
        Ok(self)
    }

    /// The metric that the model was fitted on. For precision@k, `k` is given as a share of the
    /// rows.
    pub fn metric(&self) -> Metric {
        self.parts.metric.metric()
    }

    /// The weight of `init_score` in the log-odds, if the model was fitted with one.
    pub fn init_weight(&self) -> Option<f64> {
        self.parts.init_weight
    }

    /// The names of the columns, if the training table had any.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.parts.names.as_deref()
    }

    /// The position of the column that the fit used as each row's time, if there was one.
    pub fn time_column(&self) -> Option<usize> {
        self.parts.time
    }

    /// The value of the metric at checkpoints during the fit.
    pub fn history(&self) -> &[Checkpoint] {
        &self.parts.history
    }
}

/// The part of a row's score that is not made of rules.
pub(crate) fn start_score(curves: &[Curve], init_weight: f64, table: &Table, row: usize) -> f64 {
    let init = table.init_score.map_or(0.0, |scores| init_weight * scores[row]);
    curves.iter().fold(init, |sum, curve| sum + curve.at(table.columns[curve.feature].get(row)))
}
