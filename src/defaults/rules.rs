//! The tuned numbers of the search for few rules.

// Sizes.

/// Up to this many rules make a policy that a person may adopt. Each is searched for thoroughly, and has
/// few conditions and short lists of levels.
pub const SHORT: usize = 20;
pub const SHORT_CONDITIONS: usize = 3;
pub const MOST_LEVELS: usize = 12;
/// Up to this many may still be read, so their cuts are round. The interval search places the cuts of so
/// many: later rules have effects so faint that it would fit the examples' noise.
pub const READABLE: usize = 100;
/// At most one rule in this many goes to unseen levels and future dates.
pub const RULES_PER_SPARE: usize = 10;

// Examples.

/// The most training rows among them. Half are left out at this many rules, and nearly all beyond it.
pub const TRAINING_ROWS: usize = 8_000;
pub const HALVING_RULES: f64 = 30.0;
/// The mixed rows for each rule, and in all.
pub const MIXED_PER_RULE: usize = 300;
pub const MIXED_ROWS: usize = 12_000;
/// The share of a mixed row's values that come from its second parent.
pub const MIXING: f64 = 0.2;

// The objective.

/// The guide's share. With less, the search stalls on rules that tie.
pub const GUIDE_WEIGHT: f64 = 0.2;
/// The search stays this many standard errors below `max_fpr`, for at most so many negatives.
pub const FPR_ERRORS: f64 = 3.0;
pub const FPR_NEGATIVES: f64 = 10_000.0;
/// What precision@k loses if the nearest cut-off takes no rows, or twice `k`.
pub const MISSED_K: f64 = 0.1;
/// The share of a short rule's gain that one more condition must add. A level costs a part of that, and
/// so does a digit of a cut.
pub const CONDITION_COST: f64 = 0.005;
pub const LEVEL_COST: f64 = 0.25;
pub const DIGIT_COST: f64 = 0.5;

// The search.

/// The teacher's rules in the pool: at least so many, and so many for each rule that is wanted.
pub const POOLED: usize = 3_000;
pub const POOLED_PER_RULE: usize = 32;
/// About how often the whole pool is looked through.
pub const SCANS: usize = 8;
/// The proposals that compete for a place in a short model. A longer one takes the best.
pub const PROPOSALS: usize = 2;
/// A rule's conditions are swapped for those on so many of the teacher's leading features, and so many others.
pub const SWAPPED_FEATURES: (usize, usize) = (8, 12);
/// The search ends after so many refusals in a row, and one more for every ten rules.
pub const PATIENCE: usize = 6;
/// The last revisits, beyond one for each rule of a short model.
pub const REVISITS: usize = 16;
/// In units of the Hessian, of which an example has up to a quarter: for ranking proposals and levels,
/// and for the rules' values.
pub const RANKING_RIDGE: f32 = 3.0;
pub const VALUE_RIDGE: f32 = 0.5;

// Probabilities.

/// The most that a rule gains on the training rows by chance, in log-likelihood. A fitted number gains
/// about 1, and a rule has a value and some searched cuts.
pub const OPTIMISM_PER_RULE: f64 = 4.0;
