//! An additive model (GAM): a smooth effect for every number and an effect for every level, all fitted
//! at once by ridge logistic regression.
//!
//! It suits tables of more weak signals than trees would ever get round to.

mod descent;
mod design;
mod shapes;

use std::collections::BTreeMap;

use crate::binning::Feature;
use crate::defaults::scores::POINTS;
use crate::encode::BinnedRows;
use crate::error::Result;
use crate::folds::CvSplit;
use crate::kernels::lanes::{LANES, Lanes};
use crate::problem::Problem;
use crate::rule_sum::RuleSum;
use descent::{Descended, LaneRow};
use design::Design;
use shapes::Shapes;

/// The most rows that it can be fitted on: a row's number must fit in 16 bits.
pub(crate) const MAX_ROWS: usize = 1 << 16;

/// A feature of the model, and the penalty on its coefficients.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub feature: usize,
    pub ridge: f32,
}

/// One model for each of some splits, side by side in the lanes of a vector.
pub(crate) struct AdditiveModels {
    features: Vec<Shapes>,
    /// For each feature, its log-odds in each of its slots.
    heights: Vec<Vec<Lanes>>,
    n_splits: usize,
    /// Of the descent.
    pub steps: usize,
}

impl AdditiveModels {
    /// Fits a model on each split's training rows. Unless the number of `steps` is given, it stops early
    /// on their held-out rows, and gives `None` if it finds nothing.
    pub fn fit(
        problem: Problem,
        features: &[Feature],
        terms: &[Term],
        sample: &BinnedRows,
        splits: &[CvSplit],
        steps: Option<usize>,
    ) -> Result<Option<Self>> {
        let Problem { config, workers, control, .. } = problem;
        let n_rows = sample.rows.len();
        assert!(n_rows <= MAX_ROWS && splits.len() <= LANES);
        let features = workers.try_map(terms, |&term| {
            control.check()?;
            let (feature, codes) = (&features[term.feature], &sample.columns[term.feature]);
            Ok(Shapes::new(term, feature, codes, n_rows, config.rising.contains_key(&term.feature)))
        })?;
        let design = Design { features, n_rows, workers };
        let (rows, base) = lane_rows(sample, splits, problem.sampler.redundancy());
        let Some(descended) = descent::fit(&design, &rows, base, steps, control)? else {
            return Ok(None);
        };
        let Descended { mut coefficients, steps } = descended;
        keep_monotone(&mut coefficients, &design.features, &config.rising);
        let heights = design.heights(&coefficients);
        Ok(Some(Self { features: design.features, heights, n_splits: splits.len(), steps }))
    }

    /// Each row's score by the model of the split that holds it out, or NaN if none does.
    pub fn out_of_fold(&self, rows: &BinnedRows, splits: &[CvSplit]) -> Vec<f64> {
        let lane_of = |index: u32| splits.iter().position(|split| split.holds_out(index));
        let lanes = Vec::from_iter(rows.rows.iter().map(|row| lane_of(row.index)));
        let mut sums = vec![0.0; lanes.len()];
        let mut of_usual = Lanes::default();
        // Only the rows outside a feature's usual slot are visited, which suits a sparse column.
        for (feature, heights) in self.features.iter().zip(&self.heights) {
            let usual = heights[feature.usual];
            let by_bin = Vec::from_iter(feature.slot_of.iter().map(|&slot| heights[slot] - usual));
            let is_usual = |bin: u32| feature.slot_of[bin as usize] == feature.usual;
            rows.columns[feature.feature].for_each_row(lanes.len(), is_usual, |row, bin| {
                sums[row] += by_bin[bin as usize].0[lanes[row].unwrap_or(0)];
            });
            of_usual = of_usual + usual;
        }
        let score = |(sum, lane): (f32, Option<usize>)| {
            lane.map_or(f64::NAN, |lane| f64::from(sum + of_usual.0[lane]))
        };
        sums.into_iter().zip(lanes).map(score).collect()
    }

    /// The mean of the splits' models.
    pub fn rules(&self) -> RuleSum {
        let mean = |lanes: &Lanes| {
            f64::from(lanes.0[..self.n_splits].iter().sum::<f32>()) / self.n_splits as f64
        };
        let mut sum = RuleSum { scale: 1.0 / POINTS, ..RuleSum::default() };
        for (feature, heights) in self.features.iter().zip(&self.heights) {
            let points = Vec::from_iter(heights.iter().map(|height| mean(height) * POINTS));
            sum.centre -= f64::from(feature.rules(&points, &mut sum.rules));
        }
        sum.rules.retain(|rule| rule.value != 0);
        sum
    }
}

/// The rows, and the log-odds of their base rate. Each class counts as the independent rows that were
/// drawn of it, where `redundancy` rows are worth one.
fn lane_rows(sample: &BinnedRows, splits: &[CvSplit], redundancy: f64) -> (Vec<LaneRow>, f64) {
    let (mut count, mut total) = ([0.0; 2], [0.0; 2]);
    for row in &sample.rows {
        count[row.class()] += 1.0;
        total[row.class()] += row.weight;
    }
    let rows = sample.rows.iter().map(|row| {
        let weight = (row.weight / total[row.class()] * count[row.class()] / redundancy) as f32;
        let in_lanes = |is_in: &dyn Fn(&CvSplit) -> bool| {
            // Spare lanes repeat the splits.
            Lanes(std::array::from_fn(|lane| {
                weight * f32::from(is_in(&splits[lane % splits.len()]))
            }))
        };
        LaneRow {
            label: row.is_event.into(),
            training: in_lanes(&|split| split.trains_on(row.index)),
            held_out: in_lanes(&|split| split.holds_out(row.index)),
        }
    });
    (rows.collect(), libm::log(count[1] / count[0]))
}

/// Sets a monotone feature's ramp to 0 where it has the wrong sign.
fn keep_monotone(coefficients: &mut [Lanes], features: &[Shapes], rising: &BTreeMap<usize, bool>) {
    let mut first = 1;
    for feature in features {
        if let Some(&rising) = rising.get(&feature.feature) {
            for ramp in &mut coefficients[first..][..feature.shapes.len()] {
                ramp.0 = ramp.0.map(|slope| if rising { slope.max(0.0) } else { slope.min(0.0) });
            }
        }
        first += feature.width();
    }
}
