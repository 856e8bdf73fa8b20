//! A model as one SQL expression.

mod column;
mod dialect;

use std::collections::{BTreeMap, HashMap};

use crate::error::{Result, ensure};
use crate::model::rules::{Rule, steps};
use crate::model::{Model, Parts};
pub(crate) use column::SqlColumn;
pub use dialect::Dialect;

/// Terms that are added without brackets. Databases limit an expression's depth to about 1,000.
const TERMS_PER_GROUP: usize = 16;
/// `CASE` inside `CASE` goes no deeper: the stack of SQLite's parser may hold only 100 symbols.
const MAX_NESTING: usize = 4;

impl Model {
    /// One SQL expression that equals [`Model::decision_function`].
    ///
    /// Columns go by the model's feature names, or else `x0`, `x1` and so on. `init_score` names
    /// the column that holds it, for a model that was fitted with one.
    pub fn to_sql(&self, dialect: Dialect, init_score: Option<&str>) -> Result<String> {
        let parts = &self.parts;
        parts.check_init_score(init_score.is_some())?;
        let columns = columns(parts, dialect)?;
        let lookups = steps(&parts.rules, &parts.features).into_iter();
        let mut terms: Vec<_> = lookups.map(|(at, values)| columns[&at].lookup(&values)).collect();
        for tree in subtrees(&parts.rules).filter(|tree| tree.len() > 1) {
            add_terms(tree, &columns, "", 0, &mut terms);
        }
        let mut total = sum(terms);
        let deep = parts.rules.iter().find(|rule| rule.depth > 0);
        if let (Dialect::DuckDb, Some(rule)) = (dialect, deep) {
            // DuckDB's slow search for common subexpressions stops at a `CASE`.
            let always = columns[&(rule.condition.feature as usize)].always();
            total = format!("CASE WHEN {always} THEN\n{total} END");
        }
        let mut start = Vec::new();
        if let Some((name, weight)) = init_score.zip(parts.init_weight) {
            let column = dialect.read_number(&dialect.identifier(name)?);
            start.push(format!("{} * {column}", dialect.number(weight)));
        }
        start.extend(parts.curves.iter().map(|curve| columns[&curve.feature].curve(curve)));

        let [offset, scale] = [parts.offset, parts.scale].map(|value| dialect.number(value));
        let rules = format!("{offset} + {scale} * ({total})");
        Ok(if start.is_empty() {
            format!("({rules})")
        } else {
            format!("({rules}\n+ ({}))", sum(start))
        })
    }
}

/// The features that the model uses, by position.
pub(crate) fn columns(parts: &Parts, dialect: Dialect) -> Result<BTreeMap<usize, SqlColumn<'_>>> {
    let used = parts.used_features();
    let mut seen = HashMap::new();
    for (at, name) in parts.names.iter().flatten().enumerate() {
        if let Some((earlier, other)) = seen.insert(dialect.folded(name), (at, name)) {
            ensure!(
                !used.contains(&at) && !used.contains(&earlier),
                "the database cannot tell the columns {other:?} and {name:?} apart: rename one"
            );
        }
    }
    let column = |at| Ok((at, SqlColumn::new(dialect, &parts.name(at), &parts.features[at])?));
    used.into_iter().map(column).collect()
}

/// The terms added up, in brackets that keep the expression shallow.
pub(crate) fn sum(mut terms: Vec<String>) -> String {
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
