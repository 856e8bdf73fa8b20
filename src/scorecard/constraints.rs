//! The user's settings by column: their check, and what they ask of each column's bins.

use std::collections::BTreeSet;

use super::ScorecardBuilder;
use super::named::ByColumn;
use crate::binning::Binning;
use crate::binning::levels::{self, Level};
use crate::data::{Mass, Population, Table};
use crate::defaults::card::{MIN_BIN_ROWS, SMALL_BIN_SHARE};
use crate::error::{Result, ensure, require};
use crate::model::Parts;
use crate::model::card::{Trend, Unseen};
use crate::params::Config;
use crate::problem::Problem;

const MAX_BINS: usize = 255;

/// What is asked of one column.
#[derive(Default)]
pub(super) struct Constraints {
    /// The column's position in the user's table.
    pub position: usize,
    /// Its fine bins, and how many of them are intervals.
    pub n_bins: usize,
    pub n_ordered: usize,
    pub trend: Option<Trend>,
    /// The most groups that the search may make.
    pub max_bins: usize,
    /// The least in such a group, in all and of each class. They are the builder's share and number
    /// until [`Self::count_in`] makes them independent rows.
    pub min_weight: f64,
    pub min_of_class: Mass<f64>,
    /// The weight of an independent row.
    one: f64,
    /// The fine bins of each group of levels that is given.
    pub level_groups: Vec<Vec<usize>>,
    /// Those of each bin of the card, if no search is wanted; and whether a fit found them.
    pub fixed: Option<Vec<Vec<usize>>>,
    pub is_retained: bool,
    /// Whether it is on the card whatever it tells, is off it, or may be chosen.
    pub is_kept: bool,
    pub is_dropped: bool,
    pub may_join: bool,
}

impl Constraints {
    /// `one` is the weight of an independent row, and `ungrouped` what it would be without groups.
    pub fn count_in(&mut self, one: f64, ungrouped: f64, population: &Population) {
        let rows = (population.total[0] + population.total[1]) / one;
        self.min_weight = (self.min_weight * rows).max(MIN_BIN_ROWS.min(SMALL_BIN_SHARE * rows));
        let mean = |class: usize| population.total[class] / population.counts()[class] as f64;
        self.min_of_class = [0, 1].map(|class| self.min_of_class[class] * mean(class) / ungrouped);
        self.one = one;
    }

    /// Weights as independent rows.
    pub fn counted(&self, masses: Vec<Mass<f64>>) -> Vec<Mass<f64>> {
        masses.into_iter().map(|mass| mass.map(|weight| weight / self.one)).collect()
    }

    /// Whether it has intervals, and they are not given.
    pub fn has_free_cuts(&self) -> bool {
        self.n_ordered > 0 && self.fixed.is_none()
    }

    pub fn is_large(&self, [others, events]: Mass<f64>) -> bool {
        others + events >= self.min_weight.max(1e-9)
            && others >= self.min_of_class[0]
            && events >= self.min_of_class[1]
    }

    /// The fine bins below `end` that are in none of these groups, nor in a given one.
    pub fn others(&self, groups: &[Vec<usize>], end: usize) -> impl Iterator<Item = usize> + use<> {
        let mut is_free = vec![true; self.n_bins];
        groups.iter().chain(&self.level_groups).flatten().for_each(|&bin| is_free[bin] = false);
        (0..end).filter(move |&bin| is_free[bin])
    }
}

/// The trend that `monotonic_cst` asks of a column.
fn constrained(config: &Config, feature: usize) -> Option<Trend> {
    config.rising.get(&feature).map(|&rises| if rises { Trend::Rising } else { Trend::Falling })
}

pub(super) fn check(card: &ScorecardBuilder, config: &Config, table: &Table) -> Result<()> {
    card.scaling.check()?;
    ensure!(
        table.init_score.is_none(),
        "a scorecard takes no init_score. Add that score to X as a column instead."
    );
    let said = card.by_column(table)?;
    let (share, width) = (card.min_bin_share, table.columns.len());
    for &bins in said.max_bins.values().chain([&card.max_bins]) {
        require("max_bins", bins, (2..=MAX_BINS).contains(&bins), "from 2 to 255")?;
    }
    require("min_bin_share", share, (0.0..=0.5).contains(&share), "from 0 to 0.5")?;
    require("max_n_features", 0, card.max_n_features != Some(0), "at least 1")?;
    let rule = "'neutral', 'worst' or 'error' ('missing' exists only in scorecards from earlier \
        releases)";
    require("unseen", "'missing'", card.unseen != Unseen::Missing, rule)?;
    let by_hand = said.cut_points.keys().chain(said.level_groups.keys());
    for (name, features) in [
        ("max_bins", Vec::from_iter(said.max_bins.keys())),
        ("trends", said.trends.keys().chain(&said.binned_anew).collect()),
        ("cut_points or level_groups", by_hand.collect()),
        ("keep or drop", said.keep.union(&said.drop).collect()),
    ] {
        let last = features.into_iter().max().copied().unwrap_or(0);
        require(name, last, last < width, &format!("given for a column index below {width}"))?;
    }
    for feature in 0..width {
        let is_categorical = config.bins.is_categorical(table, feature);
        let is_shaped = said.trends.get(&feature).is_some_and(|&trend| trend != Trend::Free);
        let has_order = config.bins.has_order(table, feature);
        let (has_cuts, has_groups) =
            (said.cut_points.contains_key(&feature), said.level_groups.contains_key(&feature));
        let is_both = said.keep.contains(&feature) && said.drop.contains(&feature);
        for (name, is_wrong, rule) in [
            (
                "trends",
                is_shaped && !has_order,
                "given only for numeric columns or ordered categories",
            ),
            ("trends", is_shaped && has_groups, "given only for columns that have no level_groups"),
            ("cut_points", has_cuts && is_categorical, "given only for numeric columns"),
            ("level_groups", has_groups && !is_categorical, "given only for categorical columns"),
            ("keep", is_both, "columns that are not in drop"),
        ] {
            if is_wrong {
                return require(name, table.describe(feature), false, rule);
            }
        }
    }
    for (&feature, &trend) in &said.trends {
        let got = format!("{trend:?}").to_lowercase() + " for " + &table.describe(feature);
        let rule = "consistent with monotonic_cst (a trend describes the risk of the event, while \
            monotonic_cst describes the log-odds of classes_[1])";
        require("trends", got, constrained(config, feature).is_none_or(|it| it == trend), rule)?;
    }
    for cuts in said.cut_points.values() {
        require(
            "cut_points",
            cuts.len(),
            cuts.len() < MAX_BINS,
            "fewer than 255 cut points per column",
        )?;
        let ascend = cuts.iter().all(|cut| cut.is_finite()) && cuts.is_sorted_by(|a, b| a < b);
        require("cut_points", format_args!("{cuts:?}"), ascend, "finite and strictly ascending")?;
    }
    said.level_groups.iter().try_for_each(|(&feature, groups)| check_groups(groups, table, feature))
}

fn check_groups(groups: &[Vec<Level>], table: &Table, feature: usize) -> Result<()> {
    let (name, column) = ("level_groups", table.describe(feature));
    require(name, groups.len(), groups.len() <= MAX_BINS, "at most 255 groups per column")?;
    let are_filled = groups.iter().all(|it| !it.is_empty());
    require(
        name,
        format_args!("an empty one for {column}"),
        are_filled,
        "lists of at least one level",
    )?;
    let (is_text, mut taken) = (table.columns[feature].levels().is_some(), BTreeSet::new());
    let mut binning = levels::none(is_text);
    levels::list(&mut binning, groups.iter().flatten().cloned());
    let kind = if is_text {
        "text for a text column"
    } else {
        "finite numbers for a column of numeric codes"
    };
    for level in groups.iter().flatten() {
        let (bin, got) = (level.bin(&binning), format!("{} for {column}", level.described()));
        let is_finite = !matches!(level, Level::Number(number) if !number.is_finite());
        require(name, &got, bin.is_some() && is_finite, kind)?;
        require(name, format!("a second {got}"), taken.insert(bin), "groups that share no level")?;
    }
    Ok(())
}

/// What is asked of each column. Puts the bins that are set by hand, or kept, in place.
pub(super) fn constraints(
    card: &ScorecardBuilder,
    said: &ByColumn,
    problem: Problem,
    earlier: Option<&Parts>,
    binnings: &mut [Binning],
) -> Vec<Constraints> {
    let of_column = |(at, binning): (usize, &mut Binning)| {
        let mut asked = Constraints {
            position: at,
            trend: constrained(problem.config, at).or(said.trends.get(&at).copied()),
            max_bins: said.max_bins.get(&at).copied().unwrap_or(card.max_bins),
            min_weight: card.min_bin_share,
            min_of_class: [card.min_bin_events as f64; 2],
            is_kept: true,
            is_dropped: said.drop.contains(&at),
            ..Constraints::default()
        };
        // A card from a file may come without the parameters that named its special values.
        if let (Some(Binning::Numeric { special: known, .. }), Binning::Numeric { special, .. }) =
            (earlier.map(|parts| &parts.features[at].binning), &mut *binning)
            && special.is_empty()
        {
            special.clone_from(known);
        }
        let on_card = earlier.filter(|parts| !parts.card_rows(at).is_empty());
        if let (Some(given), Binning::Numeric { cuts, .. }) =
            (said.cut_points.get(&at), &mut *binning)
        {
            cuts.clone_from(given);
            asked.fixed = Some((0..=cuts.len()).map(|bin| vec![bin]).collect());
        } else if let Some(groups) = said.level_groups.get(&at) {
            if let Binning::Ordered { levels, .. } = binning {
                *binning = Binning::Text { levels: std::mem::take(levels) };
            }
            let groups = as_spelled(groups, problem, at, binning.is_text());
            levels::list(binning, groups.iter().flatten().cloned());
            let bins = |group: &Vec<Level>| group.iter().filter_map(|it| it.bin(binning)).collect();
            asked.level_groups = groups.iter().map(bins).collect();
            asked.max_bins = asked.max_bins.saturating_sub(groups.len()).max(1);
        } else if let Some(parts) = on_card.filter(|_| !said.binned_anew.contains(&at)) {
            (asked.fixed, asked.is_retained) = (Some(retain(parts, at, binning)), true);
            asked.trend = asked.trend.or_else(|| parts.card.as_ref()?.findings.get(at)?.trend);
        } else {
            asked.is_kept = said.keep.contains(&at) || said.binned_anew.contains(&at);
        }
        asked.is_kept &= !asked.is_dropped;
        asked.may_join = asked.is_kept || earlier.is_none();
        (asked.n_bins, asked.n_ordered) = (binning.n_bins() as usize, binning.n_ordered() as usize);
        asked
    };
    binnings.iter_mut().enumerate().map(of_column).collect()
}

/// Makes `fine` a refinement of a card's feature. Returns the fine bins of each of its rows that
/// is an interval or holds levels. The other levels count as one only if any were seen.
fn retain(parts: &Parts, at: usize, fine: &mut Binning) -> Vec<Vec<usize>> {
    let (feature, more) = (&parts.features[at], fine.cuts().unwrap_or_default().to_vec());
    let same_ranks = fine.levels_in(0..u32::MAX) == feature.binning.levels_in(0..u32::MAX);
    fine.clone_from(&feature.binning);
    if let Binning::Numeric { cuts, .. } | Binning::Ordered { cuts, .. } = fine {
        let kept = cuts.clone();
        cuts.extend(more.into_iter().filter(|_| same_ranks));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let ends = kept.iter().map(|cut| cuts.partition_point(|it| it <= cut));
        let ends = Vec::from_iter([0].into_iter().chain(ends).chain([cuts.len() + 1]));
        return ends.windows(2).map(|pair| (pair[0]..pair[1]).collect()).collect();
    }
    let other = feature.shares.len() - 2;
    let is_level = |&bin: &usize| bin < other || (bin == other && feature.saw(bin));
    let levels =
        |row: usize| Vec::from_iter(parts.rules[row].condition.each_bin().filter(is_level));
    parts.card_rows(at).map(levels).filter(|group| !group.is_empty()).collect()
}

/// The groups, with each level as the column spells it. One that it lacks is no error, since a
/// fold of the rows may lack a rare level.
fn as_spelled(
    groups: &[Vec<Level>],
    problem: Problem,
    at: usize,
    is_text: bool,
) -> Vec<Vec<Level>> {
    let (table, mut given) = (&problem.data.table, levels::none(is_text));
    levels::list(&mut given, groups.iter().flatten().cloned());
    let (find, mut spellings) = (levels::finder(&given), vec![Vec::new(); given.n_bins() as usize]);
    for level in levels::seen(&table.columns[at], problem.population) {
        spellings[find(&level)].push(level);
    }
    let mut absent = Vec::new();
    for level in groups.iter().flatten() {
        if spellings[find(level)].is_empty() {
            absent.push(level.described());
            spellings[find(level)].push(level.clone());
        }
    }
    if !absent.is_empty() {
        let (absent, column) = (absent.join(", "), table.describe(at));
        problem.control.warn(format!(
            "level_groups lists {absent}, which {column} never has in the training set. Check the \
             spelling of the levels."
        ));
    }
    groups
        .iter()
        .map(|all| all.iter().flat_map(|it| spellings[find(it)].clone()).collect())
        .collect()
}
