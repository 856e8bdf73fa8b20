//! The scorecard's tuned numbers. Rows are independent ones, after weights and groups.

// Bins.

/// The fewest and the most pieces, between which cuts fall. The search takes time as their square.
pub const PIECES: (usize, usize) = (20, 255);
/// Whatever `min_bin_share` allows, a bin holds this many rows, or this share of a small table.
/// Below that, the outer bins of a trend chase the noise of a few rows.
pub const MIN_BIN_ROWS: f64 = 40.0;
pub const SMALL_BIN_SHARE: f64 = 0.03;
/// The fewest rows of each class in a bin, by default: the textbook's least count for a cell.
pub const MIN_BIN_EVENTS: usize = 5;
/// A bin that has fewer must add this much log-likelihood, or this share of all there is to explain.
/// Chance never does, and a knock-out rule does.
pub const DECISIVE: (f64, f64) = (20.0, 0.2);
/// The log-likelihood that a bin must add, and the share of its column's. Under a trend more bins
/// cost no accuracy, so these only spare the reader the idle ones.
pub const BIN_PENALTY: (f64, f64) = (0.05, 5e-4);
/// The usual least share of a card's bin. Points lost count from a bin that has it.
pub const USUAL_SHARE: f64 = 0.05;
/// An inner interval below that must add this much more for each e-fold that it is narrower.
/// It could have been in many places, so by chance one would become the tip of each peak.
pub const NARROWNESS: f64 = 3.0;
/// With this many levels, half of the spread that chance explains is taken out. The prior sees to the rest.
pub const FEW_LEVELS: f64 = 8.0;
/// The least that levels are taken to differ, as a share of what chance alone gives.
pub const LEAST_EXCESS: f64 = 0.1;

// Held-out rows.

/// The most pieces in a fold of the cross-fit.
pub const FOLD_PIECES: usize = 40;

// Noise and copies.

/// A column is tested on this many pieces, and on this many bands of them.
pub const TESTED_PIECES: usize = 100;
pub const TESTED_BANDS: usize = 10;
/// The best of all cuts is about as optimistic as the best of this many independent ones.
pub const INDEPENDENT_CUTS: f64 = 15.0;
/// Most real effects show in the plainest test, so it gets this many parts of the allowed error.
pub const PLAIN_TEST_PARTS: f64 = 4.0;
/// The share of noise that is tolerated among the sure columns, and among the doubtful ones.
pub const FALSE_SHARES: [f64; 2] = [0.01, 0.25];
/// A doubtful column's evidence must be this share of all the sure ones'. On a small table weak
/// columns add up to much, and on a large one they do not.
pub const DOUBTFUL_SHARE: f64 = 0.007;
/// A column of more levels must be sure. Noise in a few bins costs next to nothing, but hundreds of
/// levels that look a little unusual by chance get points enough to spoil the ranking.
pub const MOST_DOUBTFUL_CELLS: usize = 30;
/// Half of the information value below which modellers call a column useless.
pub const MIN_IV: f64 = 0.01;
/// Near copies correlate this much by rank, or this much by weight of evidence. The second is
/// higher, since shared gaps alone can make unlike columns agree.
pub const COPY_CORRELATIONS: [f64; 2] = [0.95, 0.98];
/// A later copy needs this many times the information value: less is the optimism of its cuts.
pub const BETTER_COPY: f64 = 1.2;

// Points.

/// The rows of each class that fit the points. More change them by less than their rounding.
pub const FITTED_PER_CLASS: usize = 50_000;
/// The precision of a prior that pulls a bin's weight of evidence towards 0.
pub const EVIDENCE_PRECISION: f64 = 1.0;
/// The prior's mean and precision for the coefficient on a feature's weights of evidence.
pub const COEFFICIENT_PRIOR: (f64, f64) = (0.8, 10.0);
/// The precision of a step's own departure from that: about a fifth in log-odds.
pub const STEP_PRECISION: f64 = 30.0;
/// The passes over the features that fit those departures, and the most steps of such a feature.
pub const SWEEPS: usize = 2;
pub const MAX_STEPS: usize = 40;
/// The log-likelihood that a feature must be worth on the card, and the share of all features'.
pub const MIN_WORTH: (f64, f64) = (0.25, 1e-3);

// The exact metric.

/// Under `max_n_features`: the candidates that are fitted for each place.
pub const TRIED: usize = 3;
/// For a metric of the top of the list, every place is tried for this many more candidates than places.
pub const TOP_SPARE: usize = 12;
/// A row at the cut-off then counts about a half, and every row counts at least this.
pub const LEAST_EMPHASIS: f64 = 0.03;
/// The features are chosen on the metric at these multiples of its `k` or `max_fpr`.
pub const TOP_LIMITS: [f64; 4] = [0.5, 1.0, 1.0, 2.0];
/// The cuts and points are then searched at these: the octiles of a limit that is off by about a fifth.
/// A tie that ends just within the limit on the training rows may pass it on new ones.
pub const NEAR_LIMITS: [f64; 8] = [0.74, 0.84, 0.91, 0.97, 1.03, 1.1, 1.19, 1.36];
/// The passes over the features that bin them anew, and then those of that search.
pub const TOP_PASSES: usize = 3;
/// AUC only breaks the ties at these limits.
pub const TOP_AUC_WEIGHT: f64 = 0.05;
/// A row with a teacher's probability counts as this many with a label, against priors and thresholds.
pub const TAUGHT_WEIGHT: f64 = 32.0;
/// A move must gain what this many rows of the rarer class would.
pub const GAIN_ROWS: f64 = 2.5;
/// The search tries these factors on a feature's log-odds.
pub const SEARCH_FACTORS: [f64; 6] = [0.5, 0.7, 0.85, 1.2, 1.4, 2.0];
/// On a small card it also adds these log-odds to each step from one bin to the next riskier one.
pub const STEP_MOVES: [f64; 10] = [-0.8, -0.4, -0.2, -0.1, -0.04, 0.04, 0.1, 0.2, 0.4, 0.8];
/// The most fine bins that a cut passes in one move.
pub const SEARCH_REACH: usize = 32;
