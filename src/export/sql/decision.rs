//! Adds `flag` to a query of scores.

use super::query::Query;
use super::{Dialect, output};
use crate::error::Result;
use crate::export::decision::Decision;
use crate::export::source::Source;
use crate::model::{Amount, Policy};

/// PostgreSQL's `exp` fails beyond about this, where every probability is 0 or 1 already.
const MOST_LOG_ODDS: f64 = 700.0;

/// A cut-off's flag comes before the query's outputs, so that the score is last. A policy's comes after.
///
/// The table may have a column with an output's name, which must never be read in the output's place.
/// PostgreSQL and Spark refuse such a name by themselves, but the other two would take the table's.
pub(super) fn with_flag(source: &Source, mut query: Query, prefix: &str) -> Result<String> {
    let names = Decision::outputs(source.parts, prefix);
    let names = names.iter().map(|name| output(source, query.dialect, name));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    let has_policy = source.parts.policy.is_some();
    if query.dialect == Dialect::Sqlite && has_policy {
        query.refuse_columns(&[query.outputs[0].name.clone(), names[0].clone()]);
    }
    if query.dialect != Dialect::DuckDb {
        return flagged(source, &query, &names);
    }
    let mut all = Vec::from_iter(query.outputs.iter_mut().map(|it| &mut it.name).chain(&mut names));
    all.rotate_right(usize::from(!has_policy));
    let (mut hidden, mut shown) = (Vec::new(), Vec::new());
    for (at, name) in all.into_iter().enumerate() {
        let private = format!("{}eb_output{at}", source.private_prefix(prefix));
        shown.push(format!("{private} AS {name}"));
        hidden.push(private.clone());
        *name = private;
    }
    let (hidden, shown) = (hidden.join(", "), shown.join(", "));
    Ok(format!("SELECT * EXCLUDE ({hidden}), {shown}\nFROM ({})", flagged(source, &query, &names)?))
}

/// `names` are those of the decision's outputs, of which the flag is the last.
fn flagged(source: &Source, query: &Query, names: &[String]) -> Result<String> {
    let (dialect, decision) = (query.dialect, Decision::of(source.parts));
    let flag = &names[names.len() - 1];
    let compared = |sign: &str, cut_off: f64| {
        query.with_first(flag, |total| format!("{total} {sign} {}", dialect.number(cut_off)))
    };
    Ok(match decision {
        Decision::Score { cut_off, is_above: true } => compared(">=", cut_off),
        Decision::Score { cut_off, .. } | Decision::Points(cut_off) => compared("<=", cut_off),
        Decision::Policy { policy, sign } => {
            let add = |sql, name, inner| {
                format!("SELECT *,\n{sql} AS {name}\nFROM ({inner}) AS eb_scored")
            };
            let risk = risk(source, dialect, &query.outputs[0].name, sign);
            let valued = add(expected_value(policy, &risk, dialect)?, &names[0], query.inner());
            add(flag_of(policy, &names[0], dialect)?, flag, valued)
        }
    })
}

/// The log-odds of the event.
fn risk(source: &Source, dialect: Dialect, total: &str, sign: f64) -> String {
    let parts = source.parts;
    let (offset, slope) = match &parts.card {
        Some(card) => (parts.offset, parts.scale * card.scaling.unit(parts.event)),
        None => (0.0, 1.0),
    };
    format!("({} + {} * {total})", dialect.number(sign * offset), dialect.number(sign * slope))
}

/// NULL for a row whose amount is missing, negative or infinite.
fn expected_value(policy: &Policy, risk: &str, dialect: Dialect) -> Result<String> {
    let [value, cost, forgone] = policy.amounts().map(|(_, amount)| match amount {
        &Amount::Number(number) => Ok(dialect.number(number)),
        Amount::Column(name) => dialect.identifier(name).map(|column| {
            let (number, infinity) = (dialect.read_number(&column), dialect.infinity());
            format!("CASE WHEN {number} >= 0 AND {number} < {infinity} THEN {number} END")
        }),
    });
    let [zero, one, most] = [0.0, 1.0, MOST_LOG_ODDS].map(|number| dialect.number(number));
    let chance = format!(
        "CASE WHEN {risk} > {most} THEN {one} WHEN -{risk} > {most} THEN {zero} \
         ELSE {one} / ({one} + exp(-{risk})) END"
    );
    Ok(format!("{chance} * {}\n- {}\n- ({one} - {chance}) * {}", value?, cost?, forgone?))
}

/// NULL for a row that has no expected value, or no period.
fn flag_of(policy: &Policy, value: &str, dialect: Dialect) -> Result<String> {
    let Some(count) = policy.count else { return Ok(format!("{value} > 0")) };
    let (mut is_known, mut partition) = (format!("{value} IS NOT NULL"), String::new());
    if let Some(name) = &policy.per {
        let column = dialect.identifier(name)?;
        is_known += &format!(" AND {column} IS NOT NULL");
        partition = format!("PARTITION BY {} ", without_time(&column, dialect));
    }
    let rank = format!("ROW_NUMBER() OVER ({partition}ORDER BY COALESCE({value}, 0) DESC)");
    Ok(format!("CASE WHEN {is_known} THEN {value} > 0 AND {rank} <= {count} END"))
}

/// The column as text, of which a time keeps only its date. That needs no knowledge of its type.
fn without_time(column: &str, dialect: Dialect) -> String {
    let text =
        format!("CAST({column} AS {})", if dialect == Dialect::Spark { "STRING" } else { "TEXT" });
    format!(
        "CASE WHEN {text} LIKE '____-__-__ __:%' OR {text} LIKE '____-__-__T__:%' \
         THEN substr({text}, 1, 10) ELSE {text} END"
    )
}
