//! Margin curves and generalisation bounds. docs/theory.md has the proofs.

mod complexity;
mod norm;

use ndarray::Array1;

use crate::data::Dataset;
use crate::error::{Result, ensure, require};
use crate::metric::{Metric, Ranking};
use crate::model::{Model, Parts};

/// The bound tries the margins 2^(−i/8) for each `i` below this, and pays for the choice.
const MARGINS: u32 = 96;
const CURVE_STEPS: u32 = 100;

/// An upper bound on a model's loss on the population that the rows were drawn from. The loss is
/// one minus the model's metric.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeneralizationBound {
    /// The margin that gave the tightest bound, on the scale of [`Model::margin_curve`].
    pub theta: f64,
    /// The loss on the training set at that margin.
    pub margin_loss: f64,
    /// The penalty for choosing the rules from the data. It is proportional to `1 / theta`.
    pub complexity: f64,
    /// The penalty for the confidence level, and for choosing `theta` from the data.
    pub confidence: f64,
}

impl GeneralizationBound {
    /// The bound itself: the sum of `margin_loss`, `complexity` and `confidence`.
    pub fn bound(&self) -> f64 {
        self.margin_loss + self.complexity + self.confidence
    }

    /// Whether the bound is 1 or more. Such a bound is uninformative, because a loss never exceeds
    /// 1.
    pub fn is_vacuous(&self) -> bool {
        self.bound() >= 1.0
    }
}

/// Some rows' sums of rules, turned so that the event should score high.
struct Margins {
    metric: Metric,
    events: Array1<bool>,
    sums: Array1<f64>,
    norm: f64,
}

impl Margins {
    fn new(model: &Model, data: &Dataset) -> Result<Self> {
        let parts = &model.parts;
        ensure!(
            parts.init_weight.is_none(),
            "margin curves and bounds apply only to models that are sums of rules, but this model \
             was fitted with an init_score. Use a held-out bound instead."
        );
        ensure!(
            parts.curves.is_empty(),
            "margin curves and bounds apply only to models that are sums of rules, but this model \
             is an ensembler that also blends its score columns. Use a held-out bound instead."
        );
        ensure!(
            data.weights.is_none(),
            "margin curves and bounds do not support sample_weight. Pass the rows without \
             weights."
        );
        let scores = model.decision_function(&data.table)?;
        let (labels, rows) = (data.labels.len(), scores.len());
        ensure!(labels == rows, "y has {labels} labels for {rows} rows");
        let events = data.labels.mapv(|label| parts.event.is(label));
        ensure!(
            events.iter().any(|&event| event) && !events.iter().all(|&event| event),
            "y has only one class, but measuring a margin needs both classes"
        );
        Ok(Self {
            metric: model.metric(),
            events,
            sums: scores
                .mapv(|score| parts.event.turn((score - parts.offset) / parts.scale).round()),
            // A constant model has norm 0, and any scale will do.
            norm: norm::of(&parts.rules, &parts.features).max(1.0),
        })
    }

    fn loss(&self, theta: f64) -> Result<f64> {
        require("margin", theta, (0.0..=1.0).contains(&theta), "from 0 to 1")?;
        self.metric.margin_loss(self.events.view(), self.sums.view(), None, theta * self.norm)
    }

    fn range(&self) -> f64 {
        let low = self.sums.fold(f64::INFINITY, |low, &sum| low.min(sum));
        self.sums.fold(0.0, |range: f64, &sum| range.max(sum - low)) / self.norm
    }
}

impl Model {
    /// The margin loss of the model's metric on these rows, as `(margin, loss)` pairs. See
    /// [`Metric::margin_loss`].
    ///
    /// The scores are first scaled so that the absolute weights of the rules sum to 1. If `margins`
    /// is `None`, the margin takes 100 equal steps from 0 to the range of the scaled scores.
    pub fn margin_curve(&self, data: &Dataset, margins: Option<&[f64]>) -> Result<Vec<(f64, f64)>> {
        let rows = Margins::new(self, data)?;
        let point = |theta| Ok((theta, rows.loss(theta)?));
        if let Some(margins) = margins {
            return margins.iter().copied().map(point).collect();
        }
        let range = rows.range();
        (0..=CURVE_STEPS).map(|at| point(range * f64::from(at) / f64::from(CURVE_STEPS))).collect()
    }

    /// Computes a bound on the population loss from held-out rows. The bound holds with probability
    /// `1 − delta`. The rows must be independent and unweighted, and must not have been used to fit
    /// or to select the model.
    ///
    /// In the result, `margin_loss` is the loss on these rows, which for KS is measured at
    /// [`Model::threshold`]. Both `theta` and `complexity` are 0.
    pub fn held_out_bound(&self, data: &Dataset, delta: f64) -> Result<GeneralizationBound> {
        check_delta(delta)?;
        ensure!(
            data.weights.is_none() && data.groups.is_none(),
            "the held-out bound needs independent rows, so it does not support sample_weight or \
             groups. Use a confidence interval instead."
        );
        let Parts { metric, event, threshold, .. } = self.parts;
        let scores = self.decision_function(&data.table)?;
        let (ranking, _) =
            Ranking::checked(data.labels, scores.view(), None, event, data.table.n_jobs)?;
        let (loss, bound) = metric.held_out_bound(&ranking, event.turn(threshold), delta)?;
        Ok(GeneralizationBound {
            theta: 0.0,
            margin_loss: loss,
            complexity: 0.0,
            confidence: bound - loss,
        })
    }

    /// Computes a bound on the population loss from the training set, which you pass as `data`. The
    /// bound holds with probability `1 − delta` if the training rows were drawn independently.
    ///
    /// Returns an error if the model has derived columns, or was fitted with weights, groups or an
    /// `init_score`. For those models, use [`Model::held_out_bound`].
    pub fn generalization_bound(&self, data: &Dataset, delta: f64) -> Result<GeneralizationBound> {
        check_delta(delta)?;
        let Parts { weighted, class_rows, features, rules, metric, .. } = &self.parts;
        ensure!(
            !weighted,
            "the bound does not cover a model fitted with sample_weight or groups. Compute a bound \
             on held-out rows instead."
        );
        ensure!(
            self.parts.derived.is_empty(),
            "the bound does not cover a model with derived columns. Compute a bound on held-out \
             rows instead, or fit with derived_features=False."
        );
        let rows = Margins::new(self, data)?;
        let trues = data.labels.iter().filter(|&&label| label).count() as u64;
        let given = [data.labels.len() as u64 - trues, trues];
        ensure!(
            given == *class_rows,
            "the bound must be computed on the training rows, whose two classes had {class_rows:?} \
             rows, but the classes of y have {given:?}. Pass the data that the model was fitted \
             on."
        );
        let depth = norm::depth(rules, features)?;
        let capacity = complexity::by_class(data, features, depth)?;
        let surprise = f64::from(MARGINS * depth * (depth + 1)).ln() - delta.ln();
        let (slope, confidence) =
            metric.margin_penalties(given.map(|rows| rows as f64), capacity, surprise)?;
        let at = |theta: f64| -> Result<_> {
            let margin_loss = rows.loss(theta)?;
            Ok(GeneralizationBound { theta, margin_loss, complexity: slope / theta, confidence })
        };
        let mut best = at(1.0)?;
        for theta in (1..MARGINS).map(|step| (-f64::from(step) / 8.0).exp2()) {
            if slope / theta + confidence >= best.bound() {
                break;
            }
            let next = at(theta)?;
            if next.bound() < best.bound() {
                best = next;
            }
        }
        Ok(best)
    }
}

fn check_delta(delta: f64) -> Result<()> {
    require("delta", delta, delta > 0.0 && delta < 1.0, "a probability in (0, 1)")
}
