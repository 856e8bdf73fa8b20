//! Every tuned number, with its reason. Those of one metric are in that metric's file.
//!
//! docs/method.md says what each mechanism is for, and what removing it costs.

/// False for a mechanism that `benches/ablation.py` has switched off, which takes a feature.
pub(crate) fn is_on(mechanism: &str) -> bool {
    !(cfg!(feature = "ablation")
        && std::env::var("EXACTBOOST_WITHOUT").is_ok_and(|it| it == mechanism))
}

/// The share of AUC in the objective of a search over a few numbers: a blend's shares, or a card's
/// features and points. Such a search cannot overfit much, so it needs less of a guide than the rounds do.
pub(crate) const SELECTION_AUC_WEIGHT: f64 = 0.3;
/// The share of the loss that a step of a blend's search, or of the smooth effects, should remove.
pub(crate) const LEAST_GAIN: f64 = 0.002;
/// Only so many columns enter a blend's regression or a card's, whose time grows as their square.
pub(crate) const MOST_REGRESSED: usize = 200;

/// How far the guide leans to the top of the list, for a metric that is decided there.
pub(crate) mod guide {
    /// The tilt, times the false-positive rate that decides the metric.
    pub const TILT: f64 = 0.15;
    /// With more, too few of a round's sampled negatives would count.
    pub const MOST_TILT: f64 = 2.0;
}

/// How many rows of each class an estimate takes.
pub(crate) mod rows {
    /// With about this many in all, a bin's own event rate begins to mean something.
    pub const FEW: f64 = 30.0;
    /// With fewer, a set of rows can place neither probabilities nor a cut-off.
    pub const ENOUGH: [f64; 2] = [50.0; 2];
    /// More do not change a trend, a correlation or a few weights.
    pub const SOME: usize = 2_500;
    /// More do not change a blend, or the line to log-odds.
    pub const AMPLE: usize = 20_000;
    /// The runs watch enough rows for each term of the smooth effects, within these bounds.
    pub const VALIDATED: (usize, usize) = (6_000, 32_000);
}

pub(crate) mod evidence {
    /// The standard errors of a gain on unseen rows. Luck gets there about once in thirty tries.
    pub const CLEAR: f64 = 2.0;
    /// Those of a column's trend. Luck gets there about once in a thousand.
    pub const SURE: f64 = 3.0;
    /// A sure trend is strong, and may be worth a warning, if its AUC is this far from one half.
    /// A weaker one may turn once the other columns are known.
    pub const STRONG_LEAD: f64 = 0.05;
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
    /// Only the most frequent levels keep a bin: each round orders them all.
    pub const MAX_LEVELS: usize = 4096;
}

/// The folds that the runs leave out.
pub(crate) mod folds {
    /// An even number keeps two threads busy.
    pub const FOLDS: usize = 6;
    /// Those of a card, and of a blend, which is the mean of a fit without each.
    pub const CROSS_FITTED: usize = 4;
    /// The rows of the rarer class that the pilots should leave out together.
    pub const JUDGED: f64 = 700.0;
    /// If one has less than this share of its due of a class, the table is sorted by class.
    pub const LEAST_SHARE: f64 = 0.15;
}

/// With a `time`.
pub(crate) mod time {
    /// A year has as many months. The latest few place the probabilities and the cut-off.
    pub const PERIODS: usize = 12;
    /// In log-odds. Smaller jumps between periods cost less than a date column gains.
    pub const SHOCK: f64 = 0.25;
}

/// What counts as one independent row.
pub(crate) mod units {
    /// With fewer groups in a class, some fold would hold none of it, or all.
    pub const MIN_GROUPS: usize = 3;
    /// Copies are looked for in this many times the square root of the rows.
    pub const SCREENED: f64 = 24.0;
    /// Repeats below this share of the rarer class flatter nothing.
    pub const REPEATED: f64 = 0.05;
    /// Copies agree on their label. Where this share disagrees, equal rows are independent. So they are
    /// if chance alone would make all but this share of the equal pairs.
    pub const MIXED: f64 = 0.25;
    /// A near copy is within this share of the distance to a row's other neighbours.
    pub const NEAR: f64 = 0.4;
    /// Each search finds a row's nearest neighbour more often than not.
    pub const NEIGHBOUR_SEARCHES: usize = 8;
    /// Near copies may leave a slope this many times as steep as suits rows that have none. At twice,
    /// such rows' log loss would be the base rate's.
    pub const MOST_OVERCONFIDENCE: f64 = 1.4;
    /// Counts are spelled out into at most this many rows of a class, and cells in all.
    pub const SPELLED_PER_CLASS: f64 = 100_000.0;
    pub const SPELLED_CELLS: f64 = 2e7;
}

/// A run's scores.
pub(crate) mod scores {
    /// Whole points in one unit of log-odds.
    pub const POINTS: f64 = 128.0;
    /// The unit of `margin` and `max_shift`, in log-odds.
    pub const UNIT: f64 = 4.0;
    pub const MARGIN: f64 = 0.05;
    /// The longest step.
    pub const MAX_SHIFT: f64 = 0.25;
    /// Slopes and the interval search see at most this many levels, of at least this many points.
    pub const LEVELS: usize = 64;
    pub const POINTS_PER_LEVEL: usize = 16;
    /// Log-odds further from 0 count as this far: only a starting score's outliers get there.
    pub const FARTHEST: f64 = 30.0;
    /// The share of a given score, at each end, that its range ignores.
    pub const TRIMMED: f64 = 0.005;
}

/// The rows that one tree looks at.
pub(crate) mod sample {
    /// This share is drawn evenly, and the rest by slope.
    pub const EVEN: f64 = 0.2;
    /// No row is drawn more often, so that the trees differ.
    pub const MOST_CHANCE: f64 = 0.8;
}

pub(crate) mod tree {
    pub const MAX_DEPTH: usize = 8;
    /// The least curvature on each side of a cut. One row has at most a quarter.
    pub const LEAST_CURVATURE: f32 = 0.05;
    /// The ridge on a level's effect, when the levels are put in order.
    pub const LEVEL_RIDGE: f32 = 8.0;
    /// Such an order flatters itself, so only this share of its gain is believed.
    pub const SORTED_TRUST: f32 = 0.8;
}

/// How many runs there are, and how they grow.
pub(crate) mod runs {
    /// See [`crate::params::Style`]. The rounds are those of all the pilots together. A tree draws
    /// `features` times the root of their number, and at most `feature_share` of them.
    pub struct Style {
        pub rounds: f64,
        pub bag: f64,
        pub steps: usize,
        pub rows: f64,
        pub features: f64,
        pub feature_share: f64,
        pub cells: u32,
        pub rate: f32,
        pub ridge: f32,
    }
    /// Small trees on little evidence differ much, and their average holds up on later rows.
    pub const TIMID: Style = Style {
        rounds: 2_000.0,
        bag: 10_000.0,
        steps: 15,
        rows: 1_000.0,
        features: 1.0,
        feature_share: 0.4,
        cells: 8,
        rate: 0.2,
        ridge: 3.0,
    };
    /// Smaller samples, coarser cells or fewer rounds each lose on clean tables.
    pub const GREEDY: Style = Style {
        rounds: 8_000.0,
        bag: 20_000.0,
        steps: 31,
        rows: 6_000.0,
        features: 5.0,
        feature_share: 0.65,
        cells: 32,
        rate: 0.25,
        ridge: 0.5,
    };
    /// On a wide table, a greedy tree draws this many times as many features from those that were cut.
    pub const REDRAWN: f64 = 1.5;
    /// A run takes no more of the commoner class than about this many times the rarer.
    pub const MOST_IMBALANCE: f64 = 3.0;
    /// Runs are added until there are this many rounds in all. Twice as many gain 0.0002 AUC.
    pub const BUDGET: f64 = 3_500.0;
    /// The rounds that take as long as starting a run does. No checkpoint comes sooner.
    pub const SET_UP_ROUNDS: usize = 50;
}

/// When the pilots stop. Gains and falls are shares of the remaining loss.
pub(crate) mod stopping {
    /// They stop at a gain below this, and keep their last rounds unless they fell by as much.
    pub const SLIGHT: f64 = 0.008;
    /// They also stop if this many times their last gain would leave them behind another part.
    pub const CATCHING_UP: f64 = 2.0;
    /// But not before this round, since interactions show late. Timid runs go at least half as far.
    pub const LONG_RUN: usize = 400;
}

/// The weights of a model's parts.
pub(crate) mod refit {
    pub const RIDGE: f64 = 4.0;
    /// Less would only add rules.
    pub const LEAST_SHARE: f64 = 0.08;
    /// For rare values, each class is taken to have this many more rows with every value.
    pub const PSEUDO_ROWS: f64 = 0.3;
    /// The least log-odds that the mean row must get from them.
    pub const LEAST_RARITY: f64 = 0.02;
}

/// The smooth effects.
pub(crate) mod effects {
    /// A stair's width in the log-odds of the rank, and how far out those begin to widen.
    pub const STAIR: (f64, f64) = (0.5, 1.5);
    /// A peak's height, against a ramp's step of 1.
    pub const PEAK: f64 = 3.0;
    /// The penalty on each coefficient. Stopping early shrinks them further.
    pub const RIDGE: f64 = 1.5;
    /// A category's effects are rounded to this many sizes each way.
    pub const LEVEL_CLASSES: f64 = 12.0;
}

pub(crate) mod calibration {
    /// Noise is taken to explain no more than the rest of the unseen scores' variance.
    pub const LEAST_VARIANCE_KEPT: f64 = 0.5;
}

/// A model of at most `max_rules` rules.
pub(crate) mod distil {
    /// The crossed rows on which it follows the full model, and the share of their values that are
    /// from a second row.
    pub const ROWS: usize = 8_192;
    pub const CROSSING: f64 = 0.2;
    /// A row counts by the variance of its label, and this much more.
    pub const LEAST_WEIGHT: f64 = 0.03;
    /// At most one rule in this many goes to making unseen levels neutral.
    pub const RULES_PER_SPARE: usize = 5;
    /// Against the whole weight of the rows.
    pub const RIDGE: f32 = 3e-4;
}

pub(crate) mod blend {
    /// With many columns, it takes fewer rows.
    pub const CELLS_PER_CLASS: usize = 500_000;
    /// With little data no column's trend is sure, and this share of the best's evidence must do.
    pub const SHARE_OF_BEST: f64 = 0.25;
    /// With fewer rows than this in the rarer class, the differences between columns are mostly
    /// luck, and more so those in rank. The shortfall, to these powers, is then the ridge of the
    /// rank, the stretched rank, the value, and the two signs of a gap.
    pub const SCARCE_ROWS: f64 = 125.0;
    pub const RIDGE_POWERS: [i32; 5] = [3, 3, 2, 0, 0];
    /// Knots are this far apart in the log-odds of the rank, so that the tails get their share.
    /// Beyond the second number the rank is noisy, and they are sparser.
    pub const KNOT_SPACING: (f64, f64) = (0.3, 2.5);
    /// The searches for the shares that each fold averages. They move only the largest, for speed.
    pub const SEARCHES: usize = 4;
    pub const SEARCHED_COLUMNS: usize = 10;
    /// What the search adds to or takes from one column's share, sweep by sweep.
    pub const STEPS: [f64; 3] = [0.3, 0.15, 0.1];
}

pub(crate) mod card;
pub(crate) mod derived;
