//! Gives each category of many levels a column of their event rates, if those predict anything.

use foldhash::HashMap;

use super::batches::Batches;
use super::lookup::Lookup;
use super::{DerivedColumn, FeatureTable};
use crate::binning::Feature;
use crate::binning::codes::Binned;
use crate::binning::levels::{self, Level};
use crate::data::Table;
use crate::defaults::bins::MAX_LEVELS;
use crate::defaults::levels::{FEW, MANY_RARE_ROWS, SMALL_LEVEL_GROUPS, TELLING_SHRINKAGE};
use crate::error::Result;
use crate::model::derived::{Derived, Kind};
use crate::workers::Workers;

/// What was found of one such category.
#[derive(Clone, Copy)]
pub(crate) struct Category {
    pub input: usize,
    pub n_levels: usize,
    /// The rows of the overall rate that each level's is mixed with. `None` if they predict nothing, and it has no column of them.
    pub shrinkage: Option<f32>,
    /// Whether a model may also learn each level's effect directly. Not for an id with a time: whether
    /// its level is rare depends on later rows, and so tells who will come back.
    pub may_have_effects: bool,
}

/// Adds the rates to the table. With `may_rebin`, a category may also get more levels.
pub(crate) fn encode_categories(
    table: &mut FeatureTable,
    batches: &Batches,
    may_rebin: bool,
) -> Result<Vec<Category>> {
    let (workers, control) = (batches.problem.workers, batches.problem.control);
    let inputs = Vec::from_iter((0..table.n_inputs()).filter(|&at| is_category(table, at)));
    if may_rebin {
        let finer =
            workers.try_map(&inputs, |&at| with_small_levels(&table.binned, at, batches))?;
        for (&input, finer) in inputs.iter().zip(finer) {
            if let Some(Binned { mut features, mut columns }) = finer {
                table.binned.features[input] = features.remove(0);
                table.binned.columns[input] = columns.remove(0);
            }
        }
    }
    let inputs = Vec::from_iter(inputs.into_iter().filter(|&at| n_levels(table, at) > FEW));
    let rates = workers.try_map(&inputs, |&input| {
        control.check()?;
        Ok(rate_column(&table.binned, input, batches))
    })?;
    let category = |(input, column): (usize, Option<DerivedColumn>)| {
        let shrinkage = column.as_ref().and_then(|it| it.lookup.as_ref()?.shrinkage());
        if let Some(column) = column {
            table.push(column);
        }
        let is_id = rare_share(&table.features()[input]) > MANY_RARE_ROWS;
        let may_have_effects = shrinkage.is_some() && !(is_id && batches.is_in_time);
        Category { input, n_levels: n_levels(table, input), shrinkage, may_have_effects }
    };
    Ok(inputs.into_iter().zip(rates).map(category).collect())
}

fn is_category(table: &FeatureTable, input: usize) -> bool {
    table.features()[input].binning.n_ordered() == 0
}

fn n_levels(table: &FeatureTable, input: usize) -> usize {
    let feature = &table.features()[input];
    (0..feature.shares.len()).filter(|&bin| feature.saw(bin)).count()
}

fn rare_share(feature: &Feature) -> f64 {
    feature.binning.other_levels().map_or(0.0, |other| feature.shares[other as usize])
}

fn rate_column(binned: &Binned, input: usize, batches: &Batches) -> Option<DerivedColumn> {
    let definition = Derived::new(Kind::Rate, [input]);
    Lookup::new(&definition, binned, batches)?.into_column(definition, binned, batches)
}

/// The column alone, with a bin for each level of a few groups too, if so few already tell much of a
/// level. They do for the id of a customer who comes back, and not for most categories.
fn with_small_levels(binned: &Binned, input: usize, batches: &Batches) -> Result<Option<Binned>> {
    let (problem, feature) = (batches.problem, &binned.features[input]);
    let column = &problem.data.table.columns[input];
    let Some(other) = feature.binning.other_levels() else { return Ok(None) };
    if rare_share(feature) < MANY_RARE_ROWS || other as usize >= MAX_LEVELS {
        return Ok(None);
    }

    /// A rare value's groups so far, and the latest of them.
    struct Seen {
        groups: usize,
        latest: Option<u32>,
    }
    let bins = binned.columns[input].to_vec(column.len());
    let mut seen = HashMap::default();
    for it in batches.observations().iter().filter(|it| bins[it.row as usize] == other) {
        let value = column.get(it.row as usize).to_bits();
        let seen = seen.entry(value).or_insert(Seen { groups: 0, latest: None });
        seen.groups += usize::from(seen.latest.replace(it.group) != Some(it.group));
    }
    let level = |value: f64| match column.levels() {
        Some(names) => Level::Text(names[value as usize].clone()),
        None => Level::Number(value),
    };
    let small = seen.into_iter().filter(|(bits, seen)| {
        seen.groups >= SMALL_LEVEL_GROUPS && f64::from_bits(*bits).is_finite()
    });
    let mut small =
        Vec::from_iter(small.map(|(bits, seen)| (seen.groups, level(f64::from_bits(bits)))));
    if small.is_empty() {
        return Ok(None);
    }
    small.sort_by_cached_key(|(groups, level)| (std::cmp::Reverse(*groups), level.described()));
    small.truncate(MAX_LEVELS - other as usize);

    let mut binning = feature.binning.clone();
    levels::list(&mut binning, small.into_iter().map(|(_, level)| level));
    let alone = Table::new([column.clone()]);
    let finer =
        Binned::new(&alone, vec![binning], problem.population, &Workers::SERIAL, problem.control)?;
    let rates = Lookup::new(&Derived::new(Kind::Rate, [0]), &finer, batches);
    let is_telling = rates.and_then(|it| it.shrinkage()).is_some_and(|it| it <= TELLING_SHRINKAGE);
    Ok(is_telling.then_some(finer))
}
