//! A model as one SQL expression, or as a query.

pub(crate) mod card;
mod column;
mod dates;
mod decision;
mod derived;
mod dialect;
mod duckdb;
mod find;
mod layers;
mod query;
mod spark;

use std::collections::{BTreeMap, HashMap};

use super::column::RawColumn;
use super::source::Source;
use crate::error::{Result, ensure};
use crate::model::rules::Rule;
use crate::model::{Model, Parts};
use column::SqlColumn;
pub use dialect::Dialect;
use layers::Layers;
use query::Output;

/// Terms that are added without brackets. Databases limit an expression's depth to about 1,000.
const TERMS_PER_GROUP: usize = 16;
/// `CASE` inside `CASE` goes no deeper: the stack of SQLite's parser may hold only 100 symbols.
const MAX_NESTING: usize = 4;
/// Up to so many, a rule lists its levels. Beyond, it tests a bit at the number of the row's level.
const FEW_RULES: usize = 60;
/// A model of more rules is written to be planned quickly, rather than to be read.
const READABLE_RULES: usize = 200;

impl Model {
    /// One SQL expression that equals [`Model::decision_function`].
    ///
    /// Columns go by the model's feature names, or else `x0`, `x1` and so on. `init_score` names
    /// the column that holds it, for a model that was fitted with one.
    pub fn to_sql(&self, dialect: Dialect, init_score: Option<&str>) -> Result<String> {
        let source = Source::new(&self.parts, init_score)?;
        let has_lists = dialect == Dialect::DuckDb && is_large(&self.parts);
        if !needs_layers(&source) && !has_lists {
            let columns = columns(&source, dialect)?;
            let score = score(&source, &columns, &rules(&source, &columns, dialect), dialect)?;
            return Ok(signed(score, &self.parts));
        }
        let (layers, score) = layered_score(&source, dialect)?;
        Ok(signed(layers.expression(score), &self.parts))
    }

    /// A whole query, for the columns of `table`, [`Model::flag`] as `flag`, [`Model::decision_function`]
    /// as `score`, and a policy's `expected_value`. Each of those names comes after `prefix`. It works
    /// out each column once, so a database needs less time and memory for it than for
    /// [`Model::to_sql`]. Dots in `table` part a schema's name from the table's.
    pub fn to_sql_query(
        &self,
        dialect: Dialect,
        table: &str,
        init_score: Option<&str>,
        prefix: &str,
    ) -> Result<String> {
        let source = Source::new(&self.parts, init_score)?;
        let name = output(&source, dialect, &format!("{prefix}score"))?;
        let (layers, score) = layered_score(&source, dialect)?;
        let query = layers.query(dialect.table(table)?, Output { name, sql: score });
        Ok(signed(decision::with_flag(&source, query, prefix)?, &self.parts))
    }
}

/// With a comment that names the model.
pub(crate) fn signed(sql: String, parts: &Parts) -> String {
    format!("{sql}\n/* exactboost model, checksum {} */", parts.checksum())
}

/// The quoted name of a query's output, which no column of the fit may have.
fn output(source: &Source, dialect: Dialect, name: &str) -> Result<String> {
    let names = source.parts.names.iter().flatten().map(String::as_str);
    for column in names.chain(source.other_columns()) {
        ensure!(
            dialect.folded(column) != dialect.folded(name),
            "the column {column:?} has the name of an output: give the outputs a prefix, such as \
             \"model_\""
        );
    }
    dialect.identifier(name)
}

fn layered_score(source: &Source, dialect: Dialect) -> Result<(Layers, String)> {
    check_names(source, dialect)?;
    let mut layers = Layers::new(dialect, &source.private_prefix(""));
    // A card and a few rules are there to be read, so they name their columns where they can.
    let is_few = source.parts.rules.len() <= FEW_RULES
        && source.input_columns().all(|column| column.fallbacks().is_empty());
    let columns = match source.parts.card.is_some() || (is_few && !needs_layers(source)) {
        true => columns(source, dialect)?,
        false => derived::layered_columns(source, dialect, !is_few, &mut layers)?,
    };
    let total = match dialect {
        Dialect::DuckDb if is_large(source.parts) => duckdb::rules(source, &columns, &mut layers),
        Dialect::PostgreSql if is_large(source.parts) => {
            not_compiled(&rules(source, &columns, dialect))
        }
        _ => rules(source, &columns, dialect),
    };
    Ok((layers, score(source, &columns, &total, dialect)?))
}

/// Dates and derived columns take too much text to repeat in each rule.
fn needs_layers(source: &Source) -> bool {
    !source.parts.derived.is_empty() || source.input_columns().any(|column| column.time().is_some())
}

fn is_large(parts: &Parts) -> bool {
    parts.card.is_none() && parts.rules.len() > READABLE_RULES
}

/// A card is short, and easier to check as `CASE`s.
fn uses_spark_arrays(parts: &Parts, dialect: Dialect) -> bool {
    dialect == Dialect::Spark && parts.card.is_none()
}

/// On a long table, PostgreSQL's JIT compiler would spend minutes on the rules, but it skips a
/// `VALUES` list. The list needs two rows, or it is optimised away. And a row needs an `IN` with a
/// subquery, or it is prepared anew for each row of the table.
fn not_compiled(sum: &str) -> String {
    let zero = "(0 IN (SELECT 1))::integer";
    format!("(SELECT max(column1) FROM (VALUES ({zero} + {sum}), (NULL)) AS eb_rules)")
}

/// The log-odds, from the `total` of the rules.
fn score(
    source: &Source,
    columns: &BTreeMap<usize, SqlColumn>,
    total: &str,
    dialect: Dialect,
) -> Result<String> {
    let parts = source.parts;
    let mut start = Vec::new();
    if let Some((name, weight)) = source.init {
        let column = dialect.read_number(&dialect.identifier(name)?);
        start.push(format!("{} * {column}", dialect.number(weight)));
    }
    if uses_spark_arrays(parts, dialect) {
        start.extend(spark::curves(&parts.curves, columns));
    } else {
        start.extend(parts.curves.iter().map(|curve| columns[&curve.feature].curve(curve)));
    }

    let [offset, scale] = [parts.offset, parts.scale].map(|value| dialect.number(value));
    let rules = format!("{offset} + {scale} * ({total})");
    Ok(if start.is_empty() {
        format!("({rules})")
    } else {
        format!("({rules}\n+ ({}))", sum(start))
    })
}

/// A card's points, of which one is a sum of `unit` in its rules.
pub(crate) fn points(parts: &Parts, unit: f64, dialect: Dialect) -> Result<String> {
    let source = Source::new(parts, None)?;
    let sum = sum(lookups(&source, &columns(&source, dialect)?, unit.signum() as i32));
    Ok(match unit.abs() {
        1.0 => format!("({sum})"),
        unit => format!("(({sum}) / {})", dialect.number(unit)),
    })
}

/// The sum of the rules.
fn rules(source: &Source, columns: &BTreeMap<usize, SqlColumn>, dialect: Dialect) -> String {
    if uses_spark_arrays(source.parts, dialect) {
        return spark::rules(source, columns);
    }
    let mut terms = lookups(source, columns, 1);
    for tree in subtrees(&source.parts.rules).filter(|tree| tree.len() > 1) {
        add_terms(tree, columns, "", 0, &mut terms);
    }
    sum(terms)
}

/// The features that the model uses, by position.
fn columns<'a>(source: &Source<'a>, dialect: Dialect) -> Result<BTreeMap<usize, SqlColumn<'a>>> {
    check_names(source, dialect)?;
    let column = |raw: &RawColumn<'a>| SqlColumn::new(dialect, raw.clone());
    source.columns.iter().map(|(&at, raw)| Ok((at, column(raw)?))).collect()
}

/// No column that is read may be taken for another of the fit's, even one that is not read.
fn check_names(source: &Source, dialect: Dialect) -> Result<()> {
    let init = source.init.map(|init| init.0);
    let features = source.parts.names.iter().flatten().enumerate();
    let mut names = Vec::from_iter(
        features
            .map(|(at, name)| (&**name, source.columns.contains_key(&at) || init == Some(name))),
    );
    names.extend(init.map(|name| (name, true)).filter(|it| !names.contains(it)));
    let mut seen = HashMap::new();
    for (name, is_read) in names {
        if let Some((other, is_other_read)) = seen.insert(dialect.folded(name), (name, is_read)) {
            ensure!(
                !is_read && !is_other_read,
                "the database cannot tell the columns {other:?} and {name:?} apart: rename one"
            );
        }
    }
    Ok(())
}

/// For each feature, its one-condition rules times `sign`. NULL where a card refuses the value.
fn lookups(source: &Source, columns: &BTreeMap<usize, SqlColumn>, sign: i32) -> Vec<String> {
    let spell = |sum: Option<i32>| sum.map_or("NULL".to_owned(), |sum| (sign * sum).to_string());
    let lookup = |(at, sums): (usize, Vec<_>)| {
        columns[&at].lookup(&Vec::from_iter(sums.into_iter().map(spell)))
    };
    source.steps().into_iter().map(lookup).collect()
}

/// The terms added up, in brackets that keep the expression shallow.
fn sum(mut terms: Vec<String>) -> String {
    while terms.len() > TERMS_PER_GROUP {
        let groups = terms.chunks(TERMS_PER_GROUP);
        terms = groups.map(|group| format!("({})", group.join("\n+ "))).collect();
    }
    if terms.is_empty() { "0".to_owned() } else { terms.join("\n+ ") }
}

/// Each rule at the top of the list, with the rules below it.
fn subtrees(rules: &[Rule]) -> impl Iterator<Item = &[Rule]> {
    let top = rules.first().map_or(0, |rule| rule.depth);
    rules.chunk_by(move |_, next| next.depth > top)
}

/// Writes a tree as terms. `outer` holds the tests above it that no enclosing `CASE` has made.
fn add_terms(
    tree: &[Rule],
    columns: &BTreeMap<usize, SqlColumn>,
    outer: &str,
    nesting: usize,
    terms: &mut Vec<String>,
) {
    let Rule { depth, condition, value } = &tree[0];
    let test = format!("{outer}{}", columns[&(condition.feature as usize)].test(condition));
    // The values of one-condition rules are in their feature's look-up.
    let mut inner = Vec::from_iter((*depth > 0 && *value != 0).then(|| value.to_string()));
    let nests = nesting < MAX_NESTING && inner.len() + subtrees(&tree[1..]).count() > 1;
    for child in subtrees(&tree[1..]) {
        if nests {
            add_terms(child, columns, "", nesting + 1, &mut inner);
        } else {
            add_terms(child, columns, &format!("{test} AND "), nesting, terms);
        }
    }
    if !inner.is_empty() {
        terms.push(format!("CASE WHEN {test} THEN {} ELSE 0 END", sum(inner)));
    }
}
