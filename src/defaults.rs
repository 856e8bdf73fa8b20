//! Every tuned number, with its reason. Those of one metric are in that metric's file.
//!
//! docs/method.md says what each mechanism is for, and what removing it costs.

/// A default for small tables, and for large ones. Between the two it moves smoothly.
pub(crate) type BySize = [f64; 2];

/// The rows of the rarer class up to which a table is small, and from which it is large: there, a
/// few runs give a steady metric.
pub(crate) const SIZES: BySize = [2_000.0, 4_500.0];

/// The share of AUC in the objective of a search over a few numbers, such as a blend's shares.
/// Such a search cannot overfit much, so it needs less of a guide than the rounds do.
pub(crate) const SELECTION_AUC_WEIGHT: f64 = 0.5;

/// How far the guide leans to the top of the list, for a metric that is decided there.
pub(crate) mod guide {
    /// The tilt, times the false-positive rate that decides the metric.
    pub const TILT: f64 = 0.15;
    /// With more, too few of a round's sampled negatives would count.
    pub const MOST_TILT: f64 = 8.0;
}

/// When a gain on unseen rows is clear.
pub(crate) mod evidence {
    /// In standard errors. Luck gets there about once in thirty tries.
    pub const CLEAR: f64 = 2.0;
    /// The jackknife's blocks. Each costs a pass over the rows.
    pub const BLOCKS: usize = 16;
}

pub(crate) mod bins {
    /// With the missing values' bin, these fit in a byte.
    pub const PER_FEATURE: usize = 255;
    /// Rows of each class that place the cuts, unless `max_bins` asks for more than a byte holds.
    pub const SURVEYED_PER_CLASS: usize = 10_000;
    /// A level with fewer rows tells nothing, and is pooled with the other rare ones.
    pub const MIN_LEVEL_ROWS: usize = 5;
    /// In a small table every level is rare, so each row that is asked takes this many in all.
    pub const ROWS_PER_LEVEL_ROW: usize = 20;
    /// Text with more than this share of its rows in rare levels is seldom meant as categories.
    pub const MOSTLY_RARE: f64 = 0.5;
    /// A round's sample holds too few of a column's other values to cut among them.
    pub const NEARLY_ALWAYS: f64 = 0.97;
    /// Only the most frequent levels keep a bin: each round orders them all.
    pub const MAX_LEVELS: usize = 4096;
}

/// The rows that a run trains on, and those on which it is judged.
pub(crate) mod rows {
    /// The share of each class in a run. The rest judge and calibrate it.
    pub const BAG: f64 = 0.8;
    /// A run takes no more of a class than this share of the table, within these bounds. Beyond
    /// that, other rows in other runs gain more than more rows in each.
    pub const BAG_CAP_SHARE: f64 = 0.125;
    pub const BAG_CAP: (usize, usize) = (8_000, 40_000);
    /// A bag of less than this share of the table is quicker to read from a copy.
    pub const COPIED_BAG: f64 = 0.25;
    /// Rows of each class that give the history, the calibration and the threshold.
    pub const VALIDATED_PER_CLASS: usize = 8_000;
    /// The share of each class, at each end, that the range of a starting score ignores.
    pub const START_TRIMMED: f64 = 0.01;
    /// A start further than this many ranges from the centre counts as this far while training.
    pub const START_LIMIT: f64 = 1.5;
}

/// What counts as one independent row.
pub(crate) mod units {
    /// With fewer groups in a class, some fold or bag would hold none of it, or all.
    pub const MIN_GROUPS: usize = 3;
    /// A group is worth at most this many independent rows to the scouts.
    pub const ROWS_PER_GROUP: usize = 10;
    /// Copies are looked for in this many times the square root of the rows. If a twentieth of
    /// them repeat, some fifty pairs show there.
    pub const SCREENED: f64 = 32.0;
    /// Repeats below this share of a class flatter nothing. One row's repeats count for at most
    /// the second share, since one common pattern, such as all zeros, is no copy.
    pub const REPEATED: f64 = 0.05;
    pub const REPEATED_BY_ONE: f64 = 0.01;
    /// Copies agree on their label. Equal rows are taken for independent if they disagree at least
    /// this share as often as any two rows do,
    pub const DISAGREEMENT: f64 = 0.25;
    /// or if chance alone would make this share of the equal pairs.
    pub const BY_CHANCE: f64 = 0.8;
    /// Enough rows to tell that chance.
    pub const ROWS_FOR_CHANCE: usize = 1 << 14;
    /// A common unit below this share of the lightest weight is an accident of rounding.
    pub const FINEST_UNIT: f64 = 1e-4;
    /// Rows that all differ are counts if this share of their weight is in pairs that differ only
    /// by their label. A table that was not grouped would have equal rows too.
    pub const PAIRED: f64 = 0.1;
    /// Counts are spelled out into at most this many rows of a class, and cells in all.
    pub const SPELLED_PER_CLASS: f64 = 100_000.0;
    pub const SPELLED_CELLS: f64 = 2e7;
}

/// When a score or a constraint is said to run the wrong way.
pub(crate) mod doubts {
    /// AUC's distance from one half, and that in standard errors. A weaker trend may be luck, or
    /// may turn once the other columns are known.
    pub const STRONG_LEAD: f64 = 0.05;
    pub const STRONG_EVIDENCE: f64 = 4.0;
    /// Enough rows of each class to see a lead that strong.
    pub const ROWS_PER_CLASS: usize = 2_000;
}

/// The samples of a fit that is spread over processes.
#[cfg(feature = "python")]
pub(crate) mod tasks {
    /// With fewer rows or groups than this in a class, none can be spared from any task.
    pub const MIN_UNITS: usize = 50;
}

pub(crate) mod round {
    use super::BySize;

    /// Noisy gaps between the classes need a wider margin, and longer steps to cross it.
    pub const MARGIN: BySize = [0.06, 0.03];
    pub const MAX_SHIFT: BySize = [0.12, 0.08];
    /// A step must be able to carry a tie past the margin.
    pub const SHIFT_PER_MARGIN: f64 = 2.0;
    /// The sizes of shift: the largest, its half and its quarter.
    pub const SIZES: usize = 3;
    /// The levels of score that the search tells apart. Its time grows with them.
    pub const LEVELS: BySize = [40.0, 96.0];
    /// The share of a region that is searched, and the most rows of a class. A noisy search
    /// makes the runs differ, which their average needs.
    pub const SUBSAMPLE: f64 = 0.3;
    pub const SAMPLE_CAP: BySize = [300.0, 500.0];
    /// The features that are searched, times the square root of their number.
    pub const FEATURES: BySize = [0.8, 1.0];
    /// On a smaller sample, the greedy search would only fit its threshold to noise.
    pub const ROWS_TO_DESCEND: usize = 300;
}

pub(crate) mod regions {
    /// Deeper rules are seldom drawn, and gain nothing.
    pub const MAX_DEPTH: usize = 8;
    /// Main effects come first: at this round, times the square root of the number of features
    /// and within these bounds, half of the rounds still take all of a run's rows.
    pub const OPENING: f64 = 2.0;
    pub const OPENING_BOUNDS: (f64, f64) = (10.0, 25.0);
    /// From this round, that share stops falling.
    pub const SETTLED_ROUND: usize = 240;
    /// A smaller region is not searched again.
    pub const MIN_ROWS: f64 = 12.0;
    /// For memory, the regions hold this many rows in all, within these multiples of the run's.
    pub const MAX_HELD: usize = 2_000_000;
    pub const HELD_PER_ROW: (usize, usize) = (2, 48);
}

/// How a round orders the levels of a categorical feature.
pub(crate) mod levels {
    /// A category's effect is shrunk as if it had this many more rows of no effect.
    pub const PRIOR_ROWS: f32 = 5.0;
}

pub(crate) mod forks {
    use super::BySize;

    /// Runs fork until they make this many tasks together: enough for 32 threads.
    pub const TASKS: usize = 36;
    /// More branches than this repeat each other's steps. On a small table, the joins cost as much
    /// as the threads gain.
    pub const MAX_BRANCHES: BySize = [1.0, 6.0];
    /// The first rounds change the most, so a fork takes one round for every this many played.
    pub const ROUNDS_BEHIND: usize = 4;
    /// The fewest rounds of a branch that are worth a join, and the most that do no harm.
    pub const LEAST_ROUNDS: usize = 4;
    pub const MOST_ROUNDS: usize = 24;
    /// Each branch copies the scores, so a run of more rows stays whole.
    pub const MAX_ROWS: usize = 250_000;
    /// The shares of the branches' sum that a join tries, in quarters.
    pub const SHARES: [i32; 3] = [4, 3, 2];
}

/// How many runs there are, and how long.
pub(crate) mod runs {
    use super::BySize;

    /// The rounds of all the runs together: this many for each row, within these bounds. They
    /// keep a fit quicker than a default LightGBM's.
    pub const BUDGET_PER_ROW: BySize = [5.0, 0.05];
    pub const LEAST_BUDGET: BySize = [5_500.0, 4_800.0];
    pub const MOST_BUDGET: f64 = 10_000.0;
    /// The rarer class limits how many rules can be told from noise: a run may have this many
    /// rounds for each of its rows beyond the first few, within these bounds.
    pub const ROUNDS_PER_ROW: usize = 2;
    pub const ROWS_WITHOUT_ROUNDS: usize = 150;
    pub const LEAST_ROUNDS: usize = 200;
    pub const MOST_ROUNDS: BySize = [1_600.0, 2_400.0];
    /// Pilots overshoot the best length, so they may spend only this share of the budget.
    pub const PILOTS_BUDGET: f64 = 0.6;
    /// With fewer pilots, over a quarter of the rows would be out of bag for none of them.
    pub const PILOTS: (usize, usize) = (6, 36);
    /// `effort` to this power multiplies the most rounds. The rest of it goes to more runs.
    pub const EFFORT_FOR_LENGTH: f64 = 0.33;
    /// More runs than this make a model larger, and no better.
    pub const MAX_RUNS: usize = 96;
}

/// When the pilots stop. Gains and falls are shares of the remaining loss.
pub(crate) mod stopping {
    /// No checkpoint comes earlier, unless the runs are shorter still.
    pub const FIRST_CHECKPOINT: usize = 10;
    /// Each row is out of bag for few pilots, which flatters short runs. So they never stop before
    /// this round, and a slight fall counts as a tie.
    pub const FIRST_JUDGED: usize = 40;
    pub const SLIGHT_FALL: f64 = 0.02;
    /// From this many rounds, doubling them is costly enough to need a real gain.
    pub const LONG_RUN: usize = 300;
    pub const SLIGHT_GAIN: f64 = 0.008;
    /// Long runs also stop if this many more doublings, at the pace of the last, would leave them
    /// behind the linear member.
    pub const DOUBLINGS_TO_CATCH_UP: f64 = 2.0;
}

pub(crate) mod scouts {
    /// Scouting starts beyond this many features, and this many rows in the rarer class. A narrow
    /// table has few features to skip, and a small class cannot tell which they are.
    pub const NARROW: f64 = 40.0;
    pub const FEW_ROWS: f64 = 100.0;
    /// Some draws stay even, for the weak features that the scouts missed.
    pub const MAX_TRUST: f64 = 0.92;
    /// The scouts: this many times the square root of the features, up to a limit.
    pub const COUNT: f64 = 1.4;
    pub const MAX_COUNT: usize = 28;
    /// A scout's rounds. Runs that are no longer than that are not worth scouting for.
    pub const ROUNDS: usize = 80;
    /// A scout's rounds search this many times the usual rows and features, to judge them fairly.
    pub const MORE_ROWS: usize = 2;
    pub const MORE_FEATURES: usize = 3;
    /// The share of each class that the scouts may see. Only the rest can be out of bag.
    pub const SEEN: f64 = 0.75;
    /// The most rows of a class that one scout takes, and that it adds to those that they see.
    pub const SEEN_PER_SCOUT: usize = 1_500;
    pub const ROWS_PER_CLASS: usize = 3_000;
    /// The share of its features that a later round can do without, if it fully trusts them.
    pub const SAVED_DRAWS: f64 = 0.4;
    /// Keeps a gain from looking large only because next to no loss is left.
    pub const LEAST_LOSS: f64 = 0.01;
    /// Every feature starts with this many draws of average gain.
    pub const PRIOR_DRAWS: f64 = 5.0;
    /// At this many times the median gain per draw, a feature has half of the greatest appeal.
    pub const CLEARLY_USEFUL: f64 = 20.0;
}

pub(crate) mod rare {
    /// Each class is taken to have this many more rows with every value.
    pub const PSEUDO_ROWS: f64 = 0.3;
    /// In log-odds: the least that one value is worth, and that the mean row gets from them all.
    /// Less would only add rules.
    pub const LEAST_STEP: f64 = 0.05;
    pub const LEAST_MEAN: f64 = 0.02;
    /// The weights tried for the steps.
    pub const WEIGHTS: [f64; 3] = [0.25, 0.5, 1.0];
    /// The share of the loss that they must remove, since less is often luck.
    pub const LEAST_GAIN: f64 = 0.03;
}

/// The linear member.
pub(crate) mod linear {
    /// The rows of each class that it takes for each of its terms, within these bounds and this many
    /// cells in all. A row's number must fit in 16 bits.
    pub const ROWS_PER_TERM: usize = 50;
    pub const ROWS: (usize, usize) = (1_500, 32_000);
    pub const MAX_CELLS: usize = 12_000_000;
    /// A stair's width in the log-odds of the rank. Beyond the second number they widen.
    pub const STAIR: f64 = 0.5;
    pub const NARROW_STAIRS: f64 = 1.5;
    /// A peak's height, against a ramp's step of 1.
    pub const PEAK: f64 = 3.0;
    /// The penalty on each coefficient. Stopping early shrinks them further.
    pub const RIDGE: f64 = 1.5;
    /// It stops after this many steps in a row that remove less than this share of the error.
    pub const PATIENCE: usize = 2;
    pub const LEAST_GAIN: f32 = 0.002;
    pub const MAX_STEPS: usize = 30;
    /// A category's effects are rounded to this many sizes each way.
    pub const LEVEL_CLASSES: f64 = 12.0;
}

/// A second member's share of a model.
pub(crate) mod mix {
    /// The shares that are tried. The first member keeps a little, and with it the start.
    pub const SHARES: [f64; 10] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.72, 0.85, 0.97];
    /// A share's log-likelihood is this times the rows of the rarer class, times minus the root of
    /// its loss.
    pub const SHARPNESS: f64 = 1.5;
    /// The search ends at a share whose log-likelihood is this far below the best.
    pub const HOPELESS: f64 = 4.0;
    /// Noise is taken to explain at most this much of the gap between two members.
    pub const MOST_NOISE: f64 = 0.7;
    /// Less would only add rules.
    pub const LEAST_SHARE: f64 = 0.08;
}

pub(crate) mod calibration {
    /// Runs that found nothing have next to no slope, which would stretch whatever joins them without
    /// limit. So it counts as at least this many log-odds for a unit of score.
    pub const WEAK_SLOPE: f64 = 1.0;
    /// Scores further from 0 count as this far: only a starting score's outliers get there.
    pub const FARTHEST: f64 = 30.0;
    /// For speed, rows are pooled in this many bands of score.
    pub const BANDS: usize = 512;
    /// Log-odds per standard deviation of the scores, at least. The ranking must survive.
    pub const MIN_SLOPE: f64 = 1e-3;
}

/// The curve from the scores to the true log-odds.
pub(crate) mod bend {
    /// Its knots, as shares of the rows with both classes weighing the same. They crowd at the top,
    /// where alerts are worked.
    pub const KNOTS: [f64; 6] = [0.3, 0.5, 0.7, 0.85, 0.93, 0.98];
    /// Before any evidence, a piece's slope is 1 give or take this much.
    pub const SLOPE_SPREAD: f64 = 1.0;
    /// A flatter piece would leave the order within it to the errors of the re-weighing.
    pub const LEAST_SLOPE: f64 = 0.15;
    /// The log-likelihood that it must gain. Chance gets there about once in a hundred fits.
    pub const LEAST_EVIDENCE: f64 = 8.0;
    /// The sum of the labels' variances. With less, a bend is the work of a few outliers.
    pub const LEAST_INFORMATION: f64 = 50.0;
    /// Log-odds further from 0 count as this far.
    pub const WIDEST: f64 = 30.0;
}

/// The corrections to the rules' weights that make their sum follow that curve.
pub(crate) mod reweigh {
    /// Only the first runs' rules take part, for speed. More would gain next to nothing.
    pub const RULES: usize = 2_000;
    pub const PASSES: usize = 2;
    /// Against the whole weight of the rows. It spreads the correction over many rules.
    pub const RIDGE_PER_RULE: f32 = 5e-5;
    /// The rules were chosen with a row's label in other runs, so the more there are, the less of
    /// its own residual it may ask for. With this many, half.
    pub const RULES_TO_HALVE_LABELS: f64 = 900.0;
    /// Shallow rules can follow a bend only by changing the order. That may cost this share of the loss.
    pub const RANKING_TOLERANCE: f64 = 0.003;
}

/// A model of at most `max_rules` rules.
pub(crate) mod distil {
    /// The crossed rows on which it follows the full model, and the share of their values that are
    /// from a second row.
    pub const ROWS: usize = 8_192;
    pub const CROSSING: f64 = 0.2;
    /// A row counts by the variance of its label, and this much more.
    pub const LEAST_WEIGHT: f64 = 0.03;
    /// The rules that it chooses from, the shortest first.
    pub const CANDIDATES: usize = 16_000;
    /// Between two refits, the rules that are kept grow by this share.
    pub const GROWTH: f64 = 0.25;
    /// A rule is taken if it has this much of the gain that put it first.
    pub const STILL_GOOD: f32 = 0.9;
    /// The exact metric may then change this many rules by these shares of their weight, for this
    /// much log-likelihood.
    pub const TUNED_RULES: usize = 50;
    pub const TUNING_SHARES: [f64; 2] = [0.4, -0.4];
    pub const LEAST_EVIDENCE: f64 = 1.0;
    /// Passes over the weights in each refit, and in the last.
    pub const PASSES: (usize, usize) = (4, 20);
    /// Against the whole weight of the rows.
    pub const RIDGE: f32 = 3e-4;
}

pub(crate) mod blend {
    /// More rows do not change the blend. With many columns, the cells are the limit.
    pub const ROWS_PER_CLASS: usize = 20_000;
    pub const CELLS_PER_CLASS: usize = 500_000;
    /// The regression is quadratic in the columns, so only the strongest take part.
    pub const MAX_COLUMNS: usize = 256;
    /// A column whose AUC is within this many standard errors of one half is taken for noise.
    pub const MIN_EVIDENCE: f64 = 3.0;
    /// With little data no column is beyond doubt, and this share of the best's evidence must do.
    pub const SHARE_OF_BEST: f64 = 0.25;
    /// With fewer rows than this in the rarer class, the differences between columns are mostly
    /// luck, and more so those in rank. The shortfall, to these powers, is then the ridge of the
    /// rank, the stretched rank, the value, and the two signs of a gap.
    pub const SCARCE_ROWS: f64 = 125.0;
    pub const RIDGE_POWERS: [i32; 5] = [3, 3, 2, 0, 0];
    /// Every shape keeps a trace of weight, so that a column's curve rises strictly.
    pub const TRACE: f64 = 1e-3;
    /// Knots sit at evenly spaced log-odds of the rank, so that the tails get their share.
    pub const KNOT_SPACING: f64 = 0.3;
    /// Beyond these log-odds the rank is noisy, and knots can be sparser.
    pub const DENSE_KNOTS: f64 = 2.5;
    /// The share of the weight at each end whose values the linear shape clips.
    pub const CLIPPED: f64 = 0.005;
    /// Knots beyond the training values, in units of their range, and what the stretched rank
    /// gains from one to the next. They keep new extremes in order.
    pub const OVERHANGS: [f64; 2] = [1.0, 1000.0];
    pub const OVERHANG_RISE: f64 = 0.05;
    /// Out-of-fold scores are worse than their models' will be on new rows, which flatters a fit on
    /// the raw columns alone. It gets this much of the share that they give it.
    pub const RAW_TRUST: f64 = 0.5;
    /// The blend is the mean of this many, each fitted without one fold, on which it is judged.
    pub const FOLDS: usize = 4;
    /// The searches for the shares that each of those averages, and their most rows of a class.
    pub const SEARCHES: usize = 4;
    pub const SEARCHED_PER_CLASS: usize = 4_000;
    /// They move only the largest shares, for speed.
    pub const SEARCHED_COLUMNS: usize = 10;
    /// On fewer rows of a class, the search finds only luck.
    pub const MIN_SEARCHED_PER_CLASS: usize = 100;
    /// What the search adds to or takes from one column's share, sweep by sweep.
    pub const STEPS: [f64; 3] = [0.3, 0.15, 0.1];
    /// A step must remove this share of the loss.
    pub const MIN_GAIN: f64 = 0.002;
}

/// Boosting on from a start that is already good: a blend of scores, or a card's first fit.
pub(crate) mod gentle {
    pub const ROUNDS: usize = 30;
    pub const MAX_SHIFT: f64 = 0.05;
    /// An ensembler with fewer rows in the rarer class takes fewer and shorter steps, down to this
    /// share of the length: on few rows, out-of-bag gains are mostly luck.
    pub const AMPLE_ROWS: f64 = 500.0;
    pub const LEAST_SHIFT_SHARE: f64 = 0.2;
}

pub(crate) mod card;
