//! Random models and rows for tests, with shapes that a fit would seldom produce.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};

use super::curve::Curve;
use super::rules::{Condition, Rule};
use super::{Checkpoint, Model, Parts};
use crate::binning::{Binning, Feature};
use crate::data::{Column, Event, Table};
use crate::metric::Target;
use crate::random::Random;

const LEVELS: [&str; 3] = ["a", "b", "unseen"];

/// Features take turns to be numeric, coded and text. Some of their bins are empty.
pub(crate) fn model(seed: u64, n_features: usize, max_depth: u8) -> Model {
    let random = &mut Random::seed_from_u64(seed);
    let features: Vec<_> = (0..n_features).map(|at| feature(at, random)).collect();
    let mut rules: Vec<Rule> = Vec::new();
    for _ in 0..60 {
        let deepest = rules.last().map_or(0, |rule| rule.depth + 1).min(max_depth - 1);
        let depth =
            if random.random_bool(0.85) { deepest } else { random.random_range(0..=deepest) };
        let feature = random.random_range(0..n_features);
        let bins = (0..features[feature].binning.n_bins()).filter(|_| random.random_bool(0.75));
        let condition = Condition::new(feature, bins.map(|bin| (bin, bin + 1)));
        rules.push(Rule { depth, condition, value: random.random_range(-9..=9) });
    }
    let knots = vec![(-0.5, random.random()), (2.5, random.random())];
    Model::new(Parts {
        metric: Target::PrecisionAtK(0.1),
        event: Event(true),
        names: Some((0..n_features).map(|at| format!("f{at}")).collect()),
        features,
        rules,
        curves: vec![Curve { feature: 0, knots, missing: random.random(), mean: random.random() }],
        offset: random.random(),
        scale: random.random_range(0.01..0.2),
        init_weight: random.random_bool(0.5).then(|| random.random()),
        threshold: random.random(),
        class_rows: [90, 10],
        weighted: false,
        n_estimators: 3,
        n_rounds: 20,
        time: None,
        history: vec![Checkpoint { round: 20, train: 0.7, out_of_bag: Some(0.6), eval: None }],
        card: None,
        derived: Vec::new(),
        reference: None,
        policy: None,
        reasons: Vec::new(),
        changes: Vec::new(),
        estimator: serde_json::json!({ "classes": ["bad", "good"] }),
    })
}

fn feature(at: usize, random: &mut Random) -> Feature {
    let binning = match at % 3 {
        0 => Binning::numeric(vec![0.5, 1.5], vec![3.0]),
        1 => Binning::Coded { levels: vec![0.0, 1.0] },
        _ => Binning::Text { levels: vec![LEVELS[0].into(), LEVELS[1].into()] },
    };
    let mut counts: Vec<u32> = (0..binning.n_bins()).map(|_| random.random_range(0..4)).collect();
    counts[0] += 1;
    let total = f64::from(counts.iter().sum::<u32>());
    Feature {
        binning,
        inexact: false,
        shares: counts.iter().map(|&count| f64::from(count) / total).collect(),
    }
}

/// Rows for a [`model`], given by their bins.
pub(crate) struct Rows {
    columns: Vec<Array1<f64>>,
    init_score: Array1<f64>,
}

impl Rows {
    pub fn new(model: &Model, bins: &[Vec<usize>]) -> Self {
        let column = |(at, feature): (usize, &Feature)| {
            let missing = feature.shares.len() - 1;
            bins.iter()
                .map(|row| if row[at] == missing { f64::NAN } else { row[at] as f64 })
                .collect()
        };
        let columns = model.parts.features.iter().enumerate().map(column).collect();
        Self { columns, init_score: Array1::from_elem(bins.len(), 0.75) }
    }

    pub fn table(&self, model: &Model) -> Table<'_> {
        let level = |&bin: &f64| (!bin.is_nan()).then(|| LEVELS[bin as usize]);
        let table = Table::new(self.columns.iter().enumerate().map(|(at, values)| match at % 3 {
            2 => Column::text(values.iter().map(level)),
            _ => values.view().into(),
        }));
        match model.init_weight() {
            Some(_) => table.with_init_score(self.init_score.view()),
            None => table,
        }
    }
}

/// Every combination of the features' bins.
pub(crate) fn every_row(model: &Model) -> Vec<Vec<usize>> {
    model.parts.features.iter().fold(vec![Vec::new()], |rows, feature| {
        let longer = |bin| rows.iter().map(move |row| [row.as_slice(), &[bin]].concat());
        (0..feature.shares.len()).flat_map(longer).collect()
    })
}
