//! The user's settings by column: their check, and what they ask of each column's bins.

use std::collections::BTreeSet;

use super::ScorecardBuilder;
use super::levels::{self, Level};
use super::profile::Wishes;
use crate::binning::Binning;
use crate::data::Table;
use crate::error::{Result, ensure, require};
use crate::model::card::Trend;
use crate::model::{Model, Parts};
use crate::params::Config;
use crate::train::Problem;

const MAX_BINS: usize = 255;

/// The trend that `monotonic_cst` asks of a column.
fn constrained(config: &Config, feature: usize) -> Option<Trend> {
    config.rising.get(&feature).map(|&rises| if rises { Trend::Rising } else { Trend::Falling })
}

pub(super) fn check(card: &ScorecardBuilder, config: &Config, table: &Table) -> Result<()> {
    card.scaling.check()?;
    ensure!(table.init_score.is_none(), "a scorecard takes no init_score: make it a column of X");
    let (share, width) = (card.min_bin_share, table.columns.len());
    for &bins in card.max_bins_of.values().chain([&card.max_bins]) {
        require(
            "max_bins",
            bins,
            (2..=MAX_BINS).contains(&bins),
            &format!("from 2 to {MAX_BINS}"),
        )?;
    }
    require("min_bin_share", share, (0.0..=0.5).contains(&share), "from 0 to 0.5")?;
    require("max_n_features", 0, card.max_n_features != Some(0), "at least 1")?;
    let shaped = card.trends.iter().filter(|(_, trend)| **trend != Trend::Free).map(|it| it.0);
    let settings: [(_, Vec<&usize>, _); 5] = [
        ("max_bins", card.max_bins_of.keys().collect(), None),
        ("trends", card.trends.keys().collect(), None),
        ("trends", shaped.collect(), Some(false)),
        ("cut_points", card.cut_points.keys().collect(), Some(false)),
        ("level_groups", card.level_groups.keys().collect(), Some(true)),
    ];
    let kind = |categorical| if categorical { "categorical" } else { "numeric" };
    for (name, features, categorical) in settings {
        for &feature in features {
            require(name, feature, feature < width, &format!("for a column below {width}"))?;
            let found = config.bins.is_categorical(table, feature);
            let column = format_args!("the {} {}", kind(found), table.describe(feature));
            require(
                name,
                column,
                categorical != Some(!found),
                &format!("for {} columns", kind(!found)),
            )?;
        }
    }
    for (&feature, &trend) in &card.trends {
        let got = format!("{trend:?}").to_lowercase() + " for " + &table.describe(feature);
        let rule = "in line with monotonic_cst, which speaks of classes_[1] while trends speak of the event";
        require("trends", got, constrained(config, feature).is_none_or(|it| it == trend), rule)?;
    }
    for cuts in card.cut_points.values() {
        require(
            "cut_points",
            cuts.len(),
            cuts.len() < MAX_BINS,
            &format!("fewer than {MAX_BINS} to a column"),
        )?;
        let ascend = cuts.iter().all(|cut| cut.is_finite()) && cuts.is_sorted_by(|a, b| a < b);
        require("cut_points", format_args!("{cuts:?}"), ascend, "finite and strictly ascending")?;
    }
    card.level_groups.iter().try_for_each(|(&feature, groups)| check_groups(groups, table, feature))
}

fn check_groups(groups: &[Vec<Level>], table: &Table, feature: usize) -> Result<()> {
    let (name, column) = ("level_groups", table.describe(feature));
    require(
        name,
        groups.len(),
        groups.len() <= MAX_BINS,
        &format!("at most {MAX_BINS} to a column"),
    )?;
    require(
        name,
        format_args!("an empty one for {column}"),
        groups.iter().all(|it| !it.is_empty()),
        "lists of levels",
    )?;
    let is_text = table.columns[feature].levels().is_some();
    let mut binning = if is_text {
        Binning::Text { levels: Vec::new() }
    } else {
        Binning::Coded { levels: Vec::new() }
    };
    levels::list(&mut binning, groups.iter().flatten().cloned());
    let mut taken = BTreeSet::new();
    for level in groups.iter().flatten() {
        let (bin, got) = (level.bin(&binning), format!("{} for {column}", level.described()));
        let is_finite = !matches!(level, Level::Number(number) if !number.is_finite());
        let rule = if is_text {
            "text, as the column is"
        } else {
            "finite numbers, as the column holds numbers"
        };
        require(name, &got, bin.is_some() && is_finite, rule)?;
        require(
            name,
            format_args!("a second {got}"),
            taken.insert(bin),
            "groups that share no level",
        )?;
    }
    Ok(())
}

/// What is asked of each column. Puts the bins that are set by hand, or kept, in place.
pub(super) fn wishes(
    card: &ScorecardBuilder,
    problem: Problem,
    earlier: Option<&Model>,
    binnings: &mut [Binning],
) -> Vec<Wishes> {
    let of_column = |(at, binning): (usize, &mut Binning)| {
        let mut wishes = Wishes {
            trend: constrained(problem.config, at)
                .or(card.trends.get(&at).copied())
                .filter(|_| binning.n_ordered() > 0),
            max_bins: card.max_bins_of.get(&at).copied().unwrap_or(card.max_bins),
            min_bin_share: card.min_bin_share,
            by_hand: true,
            level_groups: Vec::new(),
        };
        let before = earlier.map(|model| &model.parts.features[at].binning);
        let earlier =
            earlier.map(|model| &model.parts).filter(|parts| !parts.card_rows(at).is_empty());
        if let (Some(given), Binning::Numeric { cuts, special, .. }) =
            (card.cut_points.get(&at), &mut *binning)
        {
            cuts.clone_from(given);
            // A card from a file may come without the parameters that named its special values.
            if let (Some(Binning::Numeric { special: known, .. }), true) =
                (before, special.is_empty())
            {
                special.clone_from(known);
            }
        } else if let Some(groups) = card.level_groups.get(&at) {
            warn_of_absent_levels(groups, problem, at, binning.clone());
            levels::list(binning, groups.iter().flatten().cloned());
            let bins = |group: &Vec<Level>| group.iter().filter_map(|it| it.bin(binning)).collect();
            wishes.level_groups = groups.iter().map(bins).collect();
        } else if let Some(parts) = earlier {
            binning.clone_from(&parts.features[at].binning);
            wishes.level_groups = kept_groups(parts, at);
            wishes.trend = wishes.trend.or_else(|| parts.card.as_ref()?.findings.get(at)?.trend);
        } else {
            wishes.by_hand = false;
        }
        wishes
    };
    binnings.iter_mut().enumerate().map(of_column).collect()
}

/// The levels of each of a feature's rows. The other levels count as one only if any were seen.
fn kept_groups(parts: &Parts, at: usize) -> Vec<Vec<usize>> {
    let feature = &parts.features[at];
    let other = feature.shares.len() - 2;
    let is_level = |&bin: &usize| {
        feature.binning.n_ordered() == 0 && (bin < other || (bin == other && feature.saw(bin)))
    };
    let levels =
        |row: usize| Vec::from_iter(parts.rules[row].condition.each_bin().filter(is_level));
    parts.card_rows(at).map(levels).filter(|group| !group.is_empty()).collect()
}

/// Not an error, since a fold of the rows may lack a rare level.
fn warn_of_absent_levels(groups: &[Vec<Level>], problem: Problem, at: usize, mut seen: Binning) {
    let table = &problem.data.table;
    levels::list(&mut seen, levels::seen(&table.columns[at], problem.population));
    let absent = groups.iter().flatten().filter(|level| level.bin(&seen).is_none());
    let absent = Vec::from_iter(absent.map(Level::described)).join(", ");
    if !absent.is_empty() {
        problem.control.warn(format!(
            "level_groups lists {absent}, which {} never has in training. Check the spelling.",
            table.describe(at)
        ));
    }
}
