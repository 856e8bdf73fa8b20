//! The tuned numbers of the search for derived columns.

/// The most columns that are chosen.
pub const MOST: usize = 12;
/// The chance that noise passes for a column among all the candidates of one table, about.
pub const FALSE_FIND: f64 = 0.005;
/// The share of a chosen column's effect that leaves the residuals.
pub const RATE: f32 = 0.5;
/// In units of the Hessian: a cell's effect has a standard deviation of about 0.7 in log-odds.
pub const RIDGE: f32 = 2.0;

/// The most useful numbers are paired, and the leading ones each with each.
pub const NUMBERS: usize = 256;
pub const LEADING: usize = 24;
/// The pairs for each of those columns, and in all: a booster's own cost grows with its columns.
pub const PAIRS_PER_COLUMN: usize = 16;
pub const PAIRS: usize = 2_048;
/// The rows that tell which columns move together.
pub const CORRELATED_ROWS: usize = 256;
/// The most useful categories that are screened in pairs. Half as many of many levels are crossed.
pub const CROSSED: usize = 16;
/// Those crosses take four bytes a row, and a longer table has the rows to screen them instead.
pub const CROSSED_ROWS: usize = 250_000;
/// So many of the most useful numbers are each set against as many categories' usual values.
pub const RELATIVE: usize = 3;
/// The best pairs that are tried with a third column.
pub const EXTENDED: usize = 2;
/// A number with fewer cuts is crossed, and takes no part in formulas.
pub const FEWEST_CUTS: usize = 4;
/// A number with more bins is not crossed, and a category with more may get a rate of its own.
pub const MANY_LEVELS: usize = 32;
/// The rows that evaluate the candidates, and those on which every formula competes for the shortlist.
pub const ROWS: usize = 16_000;
pub const FIRST_ROWS: usize = 2_000;
pub const SHORTLIST: usize = 48;
/// A formula is evaluated in this many bands.
pub const BANDS: usize = 16;

/// A chosen formula's cuts part no values that agree in about this many digits, as those of float32 inputs do.
pub const DIGITS: i32 = 5;
