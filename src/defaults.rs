//! Every tuned number, with its reason. Those of one metric are in that metric's file.
//!
//! docs/method.md says what each mechanism is for, and what removing it costs.

/// False for a mechanism that `benches/ablation.py` has switched off, which takes a feature.
pub(crate) fn is_on(mechanism: &str) -> bool {
    !(cfg!(feature = "ablation")
        && std::env::var("EXACTBOOST_WITHOUT")
            .is_ok_and(|all| all.split(',').any(|it| it == mechanism)))
}

/// The share of AUC in the objective of a search over a few numbers: a blend's shares, or a card's
/// features and points. Such a search cannot overfit much, so it needs less of a guide than the rounds do.
pub(crate) const SELECTION_AUC_WEIGHT: f64 = 0.3;
/// The share of the loss that a step of a blend's search, or of the additive model, should remove.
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
    /// The fewest on which the additive model is fitted, and derived columns are looked for.
    pub const REGRESSED: usize = 6_000;
    /// Enough to measure a mean probability, or how much boosters differ.
    pub const PROBED: usize = 256;
}

pub(crate) mod evidence {
    /// The standard errors of a gain on held-out rows. Chance gets there about once in thirty tries.
    pub const CLEAR: f64 = 2.0;
    /// Those of a column's trend. Chance gets there about once in a thousand.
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

pub(crate) mod folds {
    /// An even number keeps two threads busy.
    pub const FOLDS: usize = 6;
    /// The random batches in which the rates of levels learn the labels. Each fold has a few.
    pub const BATCHES: usize = 4 * FOLDS;
    /// With more rows in the rarer class, one small fold is enough to validate on, and one long booster on
    /// all the others learns more than two shorter ones. There are then as many folds as batches.
    pub const SMALL_FOLD_SUFFICES: f64 = 60_000.0;
    /// Those of a card, and of a blend, which is the mean of a fit without each.
    pub const CROSS_FITTED: usize = 4;
    /// With a time, the latest blocks that are validated on. More would have too little to train on.
    pub const FORWARD_SPLITS: usize = 2;
    /// The rows of the rarer class that the validation splits should hold out together.
    pub const VALIDATED_EVENTS: f64 = 700.0;
}

/// The event rates of a category's levels.
pub(crate) mod levels {
    /// A category of up to this many levels needs no rate: trees can sort them.
    pub const FEW: usize = 8;
    /// With a time, the periods in which the rates learn the labels.
    pub const PERIODS: usize = 48;
    /// What a rate must gain on later batches. Noise gets there in about one column of fifty.
    pub const MIN_CHI_SQUARE: f64 = 4.0;
    /// Finer rates gain nothing.
    pub const RATE_BINS: usize = 16;
    /// Levels of so few groups get a bin too, where the rates need no more shrinkage than the next.
    pub const SMALL_LEVEL_GROUPS: usize = 3;
    pub const TELLING_SHRINKAGE: f32 = 8.0;
    /// The amounts of shrinkage that are tried, in rows.
    pub const SHRINKAGES: [f32; 12] =
        [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 4096.0];
    /// The significant digits of a rate in the model file.
    pub const RATE_DIGITS: i32 = 3;
    /// A column with this share of its rows in rare levels is more like an id than a category.
    pub const MANY_RARE_ROWS: f64 = 0.1;
    /// Up to this many levels, a rule on a rate is written as a set of levels. With more, one table of
    /// rates is much the smaller.
    pub const MAX_INLINED: usize = 256;
    /// A value is rare if chance would give it fewer rows of the rarer class.
    pub const RARE_EVENTS: f64 = 3.0;
    /// However small the table, a value in more of its rows is not rare.
    pub const RARE_SHARE: f64 = 0.1;
}

/// The periods whose event rates tell whether the last one's level will last.
pub(crate) mod future {
    /// With fewer rows of the rarer class, a period's rate is mostly noise.
    pub const EVENTS_PER_PERIOD: usize = 150;
    /// The fewest and the most.
    pub const PERIODS: (usize, usize) = (4, 24);
}

/// What counts as one independent row.
pub(crate) mod groups {
    /// With fewer groups in a class, some fold would hold none of it, or all.
    pub const MIN_GROUPS: usize = 3;
    /// Copies are looked for in this many times the square root of the rows.
    pub const SCREENED: f64 = 24.0;
    /// Repeats below this share of the rarer class flatter nothing.
    pub const REPEATED: f64 = 0.05;
    /// Copies agree on their label. So equal rows are independent if more than this share of the rarer
    /// class equals a row of the other class.
    pub const MOST_DISAGREEING: f64 = 0.25;
    /// They are also independent if chance alone would make more than this share of the equal pairs.
    pub const MOST_EQUAL_BY_CHANCE: f64 = 0.75;
    /// In a table of counts, more than this share of the repeated rows' weight is in patterns with as
    /// many rows of each label. Independent rows split so evenly at most half of the time.
    pub const LEAST_PAIRED_OF_REPEATS: f64 = 0.75;
    /// If no count is 1, this share of all the weight must be in such patterns: survey weights have no
    /// ones either, but they leave most rows unpaired.
    pub const LEAST_PAIRED_OF_ALL: f64 = 0.75;
    /// Near copies differ in their label at most this share as often as other neighbours do. Rows that
    /// are only close also agree more than most, so the bar is strict.
    pub const NEAR_DISAGREEMENT: f64 = 0.125;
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

/// A booster's scores.
pub(crate) mod scores {
    /// Whole points in one unit of log-odds.
    pub const POINTS: f64 = 128.0;
    /// The unit of `margin` and `max_shift`, in log-odds.
    pub const UNIT: f64 = 4.0;
    pub const MARGIN: f64 = 0.05;
    /// The longest step.
    pub const MAX_SHIFT: f64 = 0.25;
    /// Gradients and the interval search see at most this many bands of score, of at least this many points.
    pub const BANDS: usize = 64;
    pub const POINTS_PER_BAND: usize = 16;
    /// Log-odds further from 0 count as this far: only a starting score's outliers get there.
    pub const FARTHEST: f64 = 30.0;
    /// The share of a given score, at each end, that its range ignores.
    pub const TRIMMED: f64 = 0.005;
}

/// The rows that one tree looks at.
pub(crate) mod sample {
    /// This share is drawn evenly, and the rest by gradient.
    pub const EVEN_SHARE: f64 = 0.2;
    /// A growing sample goes with this power of the rounds.
    pub const GROWTH: f64 = 0.7;
    /// No row is drawn more often, so that the trees differ.
    pub const MAX_CHANCE: f64 = 0.8;
}

pub(crate) mod tree {
    /// The least Hessian on each side of a split. One row has at most a quarter.
    pub const MIN_HESSIAN: f32 = 0.05;
    /// The ridge on a level's effect, when the levels are put in order.
    pub const LEVEL_RIDGE: f32 = 8.0;
    /// Sorting levels of noise gains about this many variances of a gradient for each level.
    pub const CHANCE_GAIN: f32 = 0.5;
    /// A number's best threshold gains as much by chance as this many sorted levels.
    pub const FREE_LEVELS: usize = 3;
    /// The ridge grows by this much for each row of the rarer class that still misses the margin.
    pub const NOISE_RIDGE: f64 = 0.003;
}

/// The two learners of trees.
pub(crate) mod trees {
    pub struct TreeStyle {
        /// The most rounds of all the validation boosters together.
        pub rounds: f64,
        /// On a large table that grows as this power of the rows.
        pub growth: f64,
        /// Early stopping waits for this round.
        pub min_rounds: usize,
        /// The most rows of a class in one booster.
        pub rows_per_class: f64,
        /// The most splits in a tree.
        pub splits: usize,
        /// The rows that a tree samples, and the round after which they grow with the rounds.
        pub sampled_rows: f64,
        pub grows_after: Option<f64>,
        /// A tree draws this many times the root of the number of features, and at most this share.
        pub features: f64,
        pub feature_share: f64,
        /// On a wide table it draws this many times as many again, from those that were split on.
        pub reused_features: f64,
        /// A category of more levels is read only by its rate.
        pub max_levels: usize,
        pub histogram_bins: u32,
        pub learning_rate: f32,
        pub ridge: f32,
    }
    /// Small trees on little evidence differ much, and their average holds up on later rows.
    pub const SHALLOW: TreeStyle = TreeStyle {
        rounds: 2_000.0,
        growth: 0.0,
        // A short fit of such trees is all noise, and a chance peak there would stop it too soon.
        min_rounds: 200,
        rows_per_class: 10_000.0,
        splits: 15,
        sampled_rows: 1_000.0,
        grows_after: None,
        features: 1.0,
        feature_share: 0.4,
        reused_features: 0.0,
        max_levels: super::levels::FEW,
        histogram_bins: 8,
        learning_rate: 0.2,
        ridge: 3.0,
    };
    /// Smaller samples, coarser bins or fewer rounds each lose on clean tables.
    pub const DEEP: TreeStyle = TreeStyle {
        rounds: 8_000.0,
        growth: 0.45,
        min_rounds: 0,
        rows_per_class: 250_000.0,
        splits: 31,
        sampled_rows: 6_000.0,
        grows_after: Some(700.0),
        features: 5.0,
        feature_share: 0.65,
        reused_features: 1.5,
        max_levels: 64,
        histogram_bins: 32,
        learning_rate: 0.25,
        ridge: 0.5,
    };
    pub const MAX_DEPTH: usize = 8;
    /// On a large table trees grow as the rounds do, up to this many times their splits.
    pub const LARGEST_TREE: f64 = 2.0;
    /// A table is large if its rarer class has more rows.
    pub const LARGE_CLASS: f64 = 20_000.0;
    /// After validation by time, the final boosters make this many times the rounds.
    pub const MORE_ROUNDS: f64 = 1.5;
    /// A booster takes no more of the commoner class than about this many times the rarer.
    pub const MAX_IMBALANCE: f64 = 3.0;
    /// Boosters are added until there are this many rounds in all. Twice as many gain 0.0002 AUC.
    pub const BUDGET: f64 = 3_500.0;
}

/// The powers of `effort`.
pub(crate) mod effort {
    /// The most rounds grow as this.
    pub const LONGER: f64 = 0.65;
    /// The samples grow as this, and the learning rate shrinks as much.
    pub const FINER: f64 = 0.15;
}

/// Early stopping.
pub(crate) mod stopping {
    /// These rounds take about as long as setting up a booster does.
    pub const FIRST_CHECKPOINT: usize = 50;
    pub const TOLERANCE: f64 = 0.008;
    /// A learner could still catch up by this many times its last gain.
    pub const CATCHING_UP: f64 = 2.0;
    /// Interactions show late, so no learner is given up sooner.
    pub const PATIENCE: usize = 400;
    /// Nor is one judged, or given up, before its most rounds divided by these.
    pub const FIRST_JUDGED: usize = 64;
    pub const FIRST_GIVEN_UP: usize = 8;
}

pub(crate) mod stacking {
    pub const RIDGE: f64 = 8.0;
    /// A learner with less of the spread of the scores would only add rules.
    pub const MIN_SHARE: f64 = 0.08;
}

pub(crate) mod additive {
    /// With fewer in a class, some fold would hold none.
    pub const MIN_GROUPS: usize = 8;
    /// A stair's width in the log-odds of the rank, and how far out those begin to widen.
    pub const STAIR: (f64, f64) = (0.5, 1.5);
    /// A peak's height, against a ramp's step of 1.
    pub const PEAK: f64 = 3.0;
    /// The penalty on each coefficient. Stopping early shrinks them further.
    pub const RIDGE: f32 = 1.5;
    /// A category's effects are rounded to this many sizes each way.
    pub const LEVEL_CLASSES: f64 = 12.0;
}

pub(crate) mod calibration {
    /// Validation by time is noisy, so it may flatten the probabilities no further.
    pub const LEAST_SLOPE_KEPT: f64 = 0.5;
    /// Noise is taken to explain no more than the rest of the out-of-fold scores' variance.
    pub const LEAST_VARIANCE_KEPT: f64 = 0.5;
}

pub(crate) mod blend {
    /// With many columns, it takes fewer rows.
    pub const CELLS_PER_CLASS: usize = 500_000;
    /// With little data no column's trend is sure, and this share of the best's evidence must do.
    pub const SHARE_OF_BEST: f64 = 0.25;
    /// With fewer rows than this in the rarer class, the differences between columns are mostly
    /// chance, and more so those in rank. The shortfall, to these powers, is then the ridge of the
    /// rank, the rank's log-odds, the value, and the two signs of a gap.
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
pub(crate) mod rules;
