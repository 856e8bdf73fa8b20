//! Fits an additive model, compresses it to the card's limits, and fits it again within them.

use ndarray::Array1;

use super::ScorecardBuilder;
use super::profile::{Profile, bins_of};
use super::segments::Limits;
use crate::binning::{Binning, choose_bins};
use crate::data::{Column, Dataset, Table};
use crate::error::Result;
use crate::metric::objective::Objective;
use crate::metric::ranking::Ranking;
use crate::model::Model;
use crate::model::rules::steps;
use crate::params::Booster;
use crate::sample::{Population, Random, Stream, random};
use crate::train::{self, Given};
use crate::workers::{Control, Workers};

/// A bin, or a feature, must account for this share of the variance of all effects.
const MIN_VARIANCE: f64 = 1e-4;
const REFIT_ROUNDS: usize = 30;
const REFIT_MAX_SHIFT: f64 = 0.05;
/// The rows that choose features and set the constant.
const ROWS_PER_CLASS: usize = 10_000;
const SELECTION_AUC_WEIGHT: f64 = 0.5;

pub(super) struct Fitter<'a> {
    pub card: &'a ScorecardBuilder,
    pub data: &'a Dataset<'a>,
    pub population: &'a Population,
    pub control: &'a Control,
}

/// The effects of the features on the card, in log-odds of `true`.
pub(super) struct Effects {
    pub profiles: Vec<Profile>,
    pub offset: f64,
    /// The first fit, which knows every feature.
    pub unrestricted: Model,
    /// The last fit.
    pub refitted: Model,
}

impl Fitter<'_> {
    pub fn fit(&self) -> Result<Effects> {
        let params = self.card.booster.clone().max_depth(1);
        let given = Given { binnings: Some(self.fine_bins()?), ..Given::default() };
        let unrestricted = train::fit(&params, self.data, given)?;
        let all: Vec<usize> = (0..self.data.table.columns.len()).collect();
        let mut profiles = self.compressed(&unrestricted, &unrestricted, &all)?;
        if let Some(cap) = self.card.max_n_features.filter(|&cap| cap < profiles.len()) {
            // The chosen features take over what they can of the others' effects.
            let chosen = self.select(&unrestricted, &profiles, cap)?;
            let binnings = chosen.iter().map(|&at| unrestricted.parts.features[at].binning.clone());
            let columns = |at: usize| {
                let table = &self.sets()[at].table;
                chosen.iter().map(|&position| table.columns[position].clone()).collect()
            };
            let given = Given { binnings: Some(binnings.collect()), ..Given::default() };
            let narrower = self.fit_on(params, &chosen, columns, given)?;
            profiles = self.compressed(&unrestricted, &narrower, &chosen)?;
        }
        let mut refitted = self.refit(&unrestricted, &profiles)?;
        // The refit's start has seen its out-of-bag rows, so they can neither judge nor scale it.
        reshape(&mut profiles, &step_values(&refitted));
        refitted.parts.history.iter_mut().for_each(|point| point.out_of_bag = None);
        let offset = self.offset(&unrestricted, &profiles)?;
        Ok(Effects { profiles, offset, unrestricted, refitted })
    }

    /// The constant with which the training rows' mean probability is their share of `true`.
    fn offset(&self, binned_by: &Model, profiles: &[Profile]) -> Result<f64> {
        let (table, population) = (&self.data.table, self.population);
        let encoders = binned_by.encoders(table)?;
        let rows = population.represented(&population.capped(ROWS_PER_CLASS, &mut self.random()));
        let mut scores = Array1::<f64>::zeros(rows.len());
        for profile in profiles {
            self.control.check()?;
            scores += &profile.at(&encoders[profile.position], table.n_rows(), &rows);
        }
        let wanted = population.total[usize::from(self.card.booster.pos_label)];
        let (mut low, mut high) = (-1e3, 1e3);
        for _ in 0..40 {
            let middle = f64::midpoint(low, high);
            let expected = rows
                .iter()
                .zip(&scores)
                .map(|(row, score)| row.2 / (1.0 + (-middle - score).exp()));
            *(if expected.sum::<f64>() < wanted { &mut low } else { &mut high }) = middle;
        }
        Ok(low)
    }

    fn random(&self) -> Random {
        random(self.card.booster.random_state, Stream::Watch, 0)
    }

    /// The training set, and the evaluation set if there is one.
    fn sets(&self) -> Vec<&Dataset<'_>> {
        [self.data].into_iter().chain(self.data.eval_set).collect()
    }

    fn workers(&self) -> Result<Workers> {
        Workers::new(self.data.table.n_jobs, self.data.table.columns.len())
    }

    fn fine_bins(&self) -> Result<Vec<Binning>> {
        let (table, params) = (&self.data.table, &self.card.booster);
        let mut binnings =
            choose_bins(table, self.population, params, &self.workers()?, self.control)?;
        for (&feature, given) in &self.card.cut_points {
            if let Binning::Numeric { cuts, .. } = &mut binnings[feature] {
                cuts.clone_from(given);
            }
        }
        Ok(binnings)
    }

    /// The effects that matter of `model`, whose columns are those at `positions` of the table.
    fn compressed(
        &self,
        binned_by: &Model,
        model: &Model,
        positions: &[usize],
    ) -> Result<Vec<Profile>> {
        let (table, workers) = (&self.data.table, self.workers()?);
        let encoders = binned_by.encoders(table)?;
        let hand_set = |position: usize| self.card.cut_points.contains_key(&position);
        // Even a card that tells nothing apart needs one feature to hold its points: the first.
        let used = positions.iter().zip(step_values(model)).filter(|&(&at, ref values)| {
            at == positions[0] || hand_set(at) || values.iter().any(|&value| value != 0.0)
        });
        let profiles = workers.try_map(used, |(&at, values)| {
            self.control.check()?;
            let bins = bins_of(&encoders[at], table.n_rows());
            Ok(Profile::new(at, &binned_by.parts.features[at], values, &bins, self.population))
        })?;
        let penalty =
            (MIN_VARIANCE * profiles.iter().map(Profile::variance).sum::<f64>()).max(1e-12);
        let limits = Limits {
            max_segments: self.card.max_bins,
            min_share: self.card.min_bin_share,
            penalty,
        };
        let mut profiles = workers.try_map(profiles, |mut profile| {
            self.control.check()?;
            if !hand_set(profile.position) {
                profile.compress(limits);
            }
            Ok(profile)
        })?;
        let first = profiles[0].clone();
        profiles.retain(|profile| hand_set(profile.position) || profile.variance() > penalty);
        Ok(if profiles.is_empty() { vec![first] } else { profiles })
    }

    /// The positions of `cap` features, added one at a time by what they gain on the exact objective.
    fn select(&self, binned_by: &Model, profiles: &[Profile], cap: usize) -> Result<Vec<usize>> {
        let (table, params, population) = (&self.data.table, &self.card.booster, self.population);
        let objective = Objective {
            target: binned_by.parts.metric,
            auc_weight: params.auc_weight.unwrap_or(SELECTION_AUC_WEIGHT),
            prior: population.prior(),
        };
        let rows = population.represented(&population.capped(ROWS_PER_CLASS, &mut self.random()));
        let (encoders, workers) = (binned_by.encoders(table)?, self.workers()?);
        let towards_event = if params.pos_label { 1.0 } else { -1.0 };
        let mut left = workers.map(profiles, |profile| {
            (
                profile.position,
                towards_event * profile.at(&encoders[profile.position], table.n_rows(), &rows),
            )
        });
        let (mut chosen, mut scores) = (Vec::new(), Array1::<f64>::zeros(rows.len()));
        while chosen.len() < cap {
            let merits = workers.try_map(&left, |(_, effects)| {
                self.control.check()?;
                let scored =
                    rows.iter().zip(&scores + effects).map(|(row, score)| (row.0, score, row.2));
                Ok(objective.value(&Ranking::weighted(scored, &Workers::SERIAL)))
            })?;
            let best = (0..left.len()).fold(0, |a, b| if merits[b] > merits[a] { b } else { a });
            let (position, effects) = left.remove(best);
            scores += &effects;
            chosen.push(position);
        }
        chosen.sort_unstable();
        Ok(chosen)
    }

    /// Boosts on from the profiles, with their groups as the only bins.
    fn refit(&self, binned_by: &Model, profiles: &[Profile]) -> Result<Model> {
        let regroup = |set: &&Dataset| {
            let (encoders, n_rows) = (binned_by.encoders(&set.table)?, set.table.n_rows());
            let column = |profile: &Profile| {
                profile.regrouped(&bins_of(&encoders[profile.position], n_rows))
            };
            Ok(self.workers()?.map(profiles, column))
        };
        let regrouped = self.sets().iter().map(regroup).collect::<Result<Vec<_>>>()?;
        let columns = |at: usize| regrouped[at].iter().map(|column| column.view().into()).collect();
        let positions: Vec<_> = profiles.iter().map(|profile| profile.position).collect();
        let given = Given {
            curves: profiles
                .iter()
                .enumerate()
                .map(|(at, profile)| profile.group_curve(at))
                .collect(),
            binnings: Some(profiles.iter().map(Profile::group_binning).collect()),
        };
        let mut params = self.card.booster.clone().max_depth(1).early_stopping(true);
        params.n_rounds = Some(params.n_rounds.unwrap_or(usize::MAX).min(REFIT_ROUNDS));
        params.max_shift = Some(params.max_shift.unwrap_or(1.0).min(REFIT_MAX_SHIFT));
        self.fit_on(params, &positions, columns, given)
    }

    /// An additive fit on other columns, which stand for those at `positions`. `columns(n)` gives
    /// them for the `n`-th of [`Self::sets`].
    fn fit_on<'c>(
        &self,
        booster: Booster,
        positions: &[usize],
        columns: impl Fn(usize) -> Vec<Column<'c>>,
        given: Given,
    ) -> Result<Model> {
        let direction = |(at, position)| Some((at, *booster.monotonic_cst.get(position)?));
        let params = Booster {
            monotonic_cst: positions.iter().enumerate().filter_map(direction).collect(),
            categorical_features: Default::default(),
            special_values: Default::default(),
            ..booster
        };
        let table = |at| Table { n_jobs: self.data.table.n_jobs, ..Table::new(columns(at)) };
        let eval_set = self.data.eval_set.map(|set| Dataset { table: table(1), ..set.clone() });
        let data = Dataset { table: table(0), eval_set: eval_set.as_ref(), ..self.data.clone() };
        train::fit(&params, &data, given)
    }
}

/// Gives the profiles these values by group, scaled so that their total variance stays the same.
fn reshape(profiles: &mut [Profile], by_group: &[Vec<f64>]) {
    let variance = |profiles: &[Profile]| profiles.iter().map(Profile::variance).sum::<f64>();
    let before = variance(profiles);
    for (profile, values) in profiles.iter_mut().zip(by_group) {
        profile.set_group_values(values);
    }
    let factor = (before / variance(profiles).max(1e-30)).sqrt();
    for value in profiles.iter_mut().flat_map(|profile| &mut profile.values) {
        *value *= factor;
    }
}

/// For each feature of an additive model, each bin's log-odds.
fn step_values(model: &Model) -> Vec<Vec<f64>> {
    let parts = &model.parts;
    let mut values: Vec<_> =
        parts.features.iter().map(|feature| vec![0.0; feature.shares.len()]).collect();
    for (at, sums) in steps(&parts.rules, &parts.features) {
        values[at] = sums.iter().map(|&sum| parts.scale * f64::from(sum)).collect();
    }
    // Only the refit has curves, and there a bin's number is its value.
    for curve in &parts.curves {
        (0..)
            .zip(&mut values[curve.feature])
            .for_each(|(bin, value)| *value += curve.at(f64::from(bin)));
    }
    values
}
