//! A card as a query: its points, and its reasons.

use std::collections::BTreeMap;

use super::column::SqlColumn;
use super::decision::with_flag;
use super::query::{Output, Query};
use super::{Dialect, columns, output, points, signed, sum};
use crate::error::{Result, require};
use crate::export::source::Source;
use crate::model::Parts;
use crate::model::card::{Card, Reason};

const MAX_REASONS: usize = 100;

/// The columns of `table`, then the points, then the first `count` reasons' codes, and their texts
/// if those differ. There is a flag too.
pub(crate) fn query(
    (parts, card): (&Parts, &Card),
    dialect: Dialect,
    table: &str,
    prefix: &str,
    count: usize,
) -> Result<String> {
    require("reasons", count, count <= MAX_REASONS, &format!("at most {MAX_REASONS}"))?;
    let source = Source::new(parts, None)?;
    let named = |sql: String, name: String| {
        Ok(Output { name: output(&source, dialect, &format!("{prefix}{name}"))?, sql })
    };
    let total = points(parts, card.scaling.unit(parts.event), dialect)?;
    let mut outputs = vec![named(total.clone(), "points".into())];
    let (reasons, of_row) = card.reason_codes(parts);
    let keys = keys(parts, card, &columns(&source, dialect)?, &of_row, reasons.len());
    let refuses = parts.used_features().into_iter().any(|at| !parts.refused_bins(at).is_empty());
    let ranked = |rank: usize, spell: fn(&Reason) -> &str| {
        let arm = |(at, reason): (usize, &Reason)| {
            format!("\nWHEN {} THEN {}", reasons.len() - at, dialect.text(spell(reason)))
        };
        let arms = String::from_iter(reasons.iter().enumerate().map(arm));
        let key = nth_largest(dialect, &keys, rank);
        let reason = format!("CASE {key} % {}{arms} END", reasons.len() + 1);
        if refuses { format!("CASE WHEN {total} IS NOT NULL THEN {reason} END") } else { reason }
    };
    for rank in 1..=count {
        outputs.push(named(ranked(rank, |it| &it.code), format!("reason_{rank}")));
    }
    for rank in (1..=count).filter(|_| reasons.iter().any(|it| it.code != it.text)) {
        outputs.push(named(ranked(rank, |it| &it.text), format!("reason_{rank}_text")));
    }
    let outputs = outputs.into_iter().collect::<Result<Vec<_>>>()?;
    let query = Query { dialect, from: dialect.table(table)?, hidden: Vec::new(), outputs };
    Ok(signed(with_flag(&source, query, prefix)?, parts))
}

/// For each reason, a whole number that orders it by the points lost and then by its place. Its
/// remainder tells the reason, and is negative if nothing was lost.
fn keys(
    parts: &Parts,
    card: &Card,
    columns: &BTreeMap<usize, SqlColumn>,
    of_row: &[usize],
    count: usize,
) -> Vec<String> {
    let mut terms = vec![Vec::new(); count];
    for feature in parts.used_features() {
        let (best, mut lost) = (i64::from(card.reason_baseline(parts, feature)), BTreeMap::new());
        for row in parts.card_rows(feature) {
            let (rule, n_bins) = (&parts.rules[row], parts.features[feature].shares.len());
            let by_bin = lost.entry(of_row[row]).or_insert_with(|| vec![0; n_bins]);
            let units = parts.event.turn(i64::from(rule.value) - best);
            rule.condition.each_bin().for_each(|bin| by_bin[bin] = units);
        }
        for (reason, own) in lost {
            let scored_as = |bin: usize| own[parts.features[feature].stand_in(bin as u32) as usize];
            terms[reason]
                .push(columns[&feature].lookup(&Vec::from_iter((0..own.len()).map(scored_as))));
        }
    }
    let key = |(at, terms)| format!("CAST({} AS BIGINT) * {} - {}", sum(terms), count + 1, at + 1);
    terms.into_iter().enumerate().map(key).collect()
}

/// NULL if there are fewer than `rank`, which counts from 1.
fn nth_largest(dialect: Dialect, keys: &[String], rank: usize) -> String {
    match dialect {
        Dialect::DuckDb => format!("list_sort([{}], 'DESC')[{rank}]", keys.join(",\n")),
        Dialect::Spark => {
            format!("try_element_at(sort_array(array({}), false), {rank})", keys.join(",\n"))
        }
        Dialect::Sqlite | Dialect::PostgreSql => format!(
            "(SELECT column1 FROM (VALUES ({})) AS losses ORDER BY 1 DESC LIMIT 1 OFFSET {})",
            keys.join("),\n("),
            rank - 1
        ),
    }
}
