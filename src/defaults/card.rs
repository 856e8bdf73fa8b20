//! The scorecard's tuned numbers. Rows are independent ones, after weights and groups.

// Bins.

/// Cuts fall between pieces of about this many rows: finer ones only follow the noise.
pub const ROWS_PER_PIECE: f64 = 30.0;
/// The fewest and the most pieces. The search takes time as their square.
pub const PIECES: (usize, usize) = (20, 255);
/// Whatever `min_bin_share` allows, a bin holds this many rows, or this share of a small table.
/// Below that, the outer bins of a trend chase a few lucky rows.
pub const MIN_BIN_ROWS: f64 = 40.0;
pub const SMALL_BIN_SHARE: f64 = 0.03;
/// The log-likelihood that a bin must add, and the share of its column's. Under a trend more bins
/// cost no accuracy, so these only spare the reader the idle ones.
pub const BIN_PENALTY: (f64, f64) = (0.05, 5e-4);
/// An inner interval below this share must add this much more for each e-fold that it is narrower.
/// It could have been in many places, so some lucky one would become the tip of each peak.
pub const NARROW_SHARE: f64 = 0.06;
pub const NARROWNESS: f64 = 3.0;
/// What a peak or a valley must add to rising or falling, likewise. Noise seldom gains this much.
pub const TURN_PENALTY: (f64, f64) = (4.0, 0.03);
/// With this many levels, half of their estimated luck is taken out. The prior sees to the rest.
pub const FEW_LEVELS: f64 = 8.0;
/// The least that levels are taken to differ, as a share of what chance alone gives.
pub const LEAST_EXCESS: f64 = 0.1;

// Noise and copies.

/// A column is tested on this many pieces, and on this many bands of them.
pub const TESTED_PIECES: usize = 100;
pub const TESTED_BANDS: usize = 10;
/// The best of all cuts is about as lucky as the best of this many independent ones.
pub const INDEPENDENT_CUTS: f64 = 15.0;
/// Most real effects show in the plainest test, so it gets this many parts of the allowed error.
pub const PLAIN_TEST_PARTS: f64 = 4.0;
/// The share of noise that is tolerated among the sure columns, and among the doubtful ones.
pub const FALSE_SHARES: [f64; 2] = [0.01, 0.25];
/// A doubtful column's evidence must be this share of all the sure ones'. On a small table weak
/// columns add up to much, and on a large one they do not.
pub const DOUBTFUL_SHARE: f64 = 0.007;
/// Half of the information value below which modellers call a column useless.
pub const MIN_IV: f64 = 0.01;
/// Near copies correlate this much by rank, or this much by weight of evidence. The second is
/// higher, since shared gaps alone can make unlike columns agree.
pub const COPY_CORRELATIONS: [f64; 2] = [0.95, 0.98];
/// A later copy needs this many times the information value: less is the luck of its cuts.
pub const BETTER_COPY: f64 = 1.2;
/// The rows of each class that measure the correlations.
pub const COMPARED_PER_CLASS: usize = 2_500;

// Points.

/// The rows of each class that fit the points. More change them by less than their rounding.
pub const FITTED_PER_CLASS: usize = 50_000;
/// The precision of a prior that pulls a bin's weight of evidence towards 0.
pub const EVIDENCE_PRECISION: f64 = 1.0;
/// The prior's mean and precision for the factor on a feature's weights of evidence.
pub const FACTOR_PRIOR: (f64, f64) = (0.5, 10.0);
/// The precision of a bin's own departure from that: about a tenth in log-odds.
pub const BIN_PRECISION: f64 = 100.0;
/// A missing or special bin of fewer rows has no event rate to speak of, so it keeps no order.
pub const RANKED_ROWS: f64 = 20.0;
/// In log-odds: longer Newton steps overshoot, and a sweep that moves less is the last.
pub const LONGEST_STEP: f64 = 1.0;
pub const SETTLED: f64 = 0.005;
pub const MAX_SWEEPS: usize = 50;
/// The log-likelihood that a feature must be worth on the card, and the share of all features'.
pub const MIN_WORTH: (f64, f64) = (0.1, 1e-3);

// The exact metric.

/// The share of AUC in what the choice of features and the climb maximise. Their moves are few and
/// must be clear, so they need less of a guide than boosting does.
pub const AUC_WEIGHT: f64 = 0.3;
/// Under `max_n_features`: the candidates that are fitted for each place, and the places that are
/// opened again at the end.
pub const TRIED: usize = 6;
pub const REOPENED: usize = 4;
/// A move must gain what this many rows of the rarer class would. For a noisier metric, it must
/// gain this many times the objective's variance, which is measured on this many parts of the rows.
pub const GAIN_ROWS: f64 = 2.5;
pub const GAIN_VARIANCES: f64 = 12.0;
pub const VARIANCE_PARTS: usize = 16;
/// Another feature changes more than a move does, so it must gain this many times as much.
pub const GAIN_PER_FEATURE: f64 = 2.0;
/// The climb counts log-odds in points of the default scaling, and tries these moves of them.
pub const CLIMB_STEP: f64 = std::f64::consts::LN_2 / 20.0;
pub const CLIMB_MOVES: [f64; 5] = [1.0, 2.0, 4.0, 7.0, 12.0];
/// The most fine bins that a cut passes in one move, and the most passes over the features.
pub const CLIMB_REACH: usize = 16;
pub const CLIMB_PASSES: usize = 3;
