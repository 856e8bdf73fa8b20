//! What every export reads of a model: its columns, its start and its one-condition rules.

use std::collections::{BTreeMap, HashSet};

use super::column::RawColumn;
use crate::error::{Result, ensure};
use crate::model::Parts;
use crate::model::rules::steps;

pub(super) struct Source<'a> {
    pub parts: &'a Parts,
    /// The features that the model uses, by position. The derived ones have private names.
    pub columns: BTreeMap<usize, RawColumn<'a>>,
    /// The name of `init_score`'s column, and its weight.
    pub init: Option<(&'a str, f64)>,
}

impl<'a> Source<'a> {
    pub fn new(parts: &'a Parts, init_score: Option<&'a str>) -> Result<Self> {
        parts.check_init_score(init_score.is_some())?;
        let column = |at| (at, RawColumn::new(parts.name(at), &parts.features[at]));
        let columns = BTreeMap::from_iter(parts.used_inputs().into_iter().map(column));
        for RawColumn { name, is_text, .. } in columns.values() {
            ensure!(
                !is_text || init_score != Some(name),
                "init_score must name a column of numbers, but {name:?} holds text"
            );
        }
        let mut source = Self { parts, columns, init: init_score.zip(parts.init_weight) };
        let private = source.private_prefix("");
        for (at, feature) in parts.features.iter().enumerate().skip(parts.n_inputs()) {
            source.columns.insert(at, RawColumn::new(format!("{private}derived_{at}"), feature));
        }
        Ok(source)
    }

    /// The columns of numbers that are read besides the features: `init_score`, and a policy's amounts.
    pub fn other_columns(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let amounts = self.parts.policy.iter().flat_map(|policy| policy.amount_columns());
        self.init.map(|init| init.0).into_iter().chain(amounts)
    }

    pub fn input_columns(&self) -> impl Iterator<Item = &RawColumn<'a>> {
        self.columns.range(..self.parts.n_inputs()).map(|(_, column)| column)
    }

    /// Each input's name, and whether it is text, for a `format` whose inputs and `outputs` share
    /// one set of names. `init_score` and a policy's amounts come last, unless they are features too.
    pub fn inputs(&self, format: &str, outputs: &[String]) -> Result<Vec<(&str, bool)>> {
        let mut inputs = Vec::from_iter(self.input_columns().map(|it| (&*it.name, it.is_text)));
        ensure!(
            self.parts.policy.as_ref().is_none_or(|policy| policy.count.is_none()),
            "{format} scores each row on its own, so it cannot keep the policy's count. Use \
             to_sql with a table, which can. Or call with_policy again with the same amounts \
             and no count, export that model, and take the rows of the greatest expected_value \
             yourself."
        );
        for name in self.other_columns() {
            inputs.extend(Some((name, false)).filter(|it| !inputs.contains(it)));
        }
        let mut seen = HashSet::new();
        for &(name, _) in &inputs {
            ensure!(
                !name.is_empty() && !name.contains('\0'),
                "{format} cannot name the column {name:?}"
            );
            ensure!(seen.insert(name), "{format} cannot tell two columns named {name:?} apart");
            ensure!(
                outputs.iter().all(|output| output != name),
                "the column {name:?} has the name of an output, which {format} does not allow: \
                 give the outputs a prefix, such as \"model_\""
            );
        }
        Ok(inputs)
    }

    /// What a feature's one-condition rules add in each bin: nothing where a card refuses the value.
    pub fn steps(&self) -> BTreeMap<usize, Vec<Option<i32>>> {
        let known = |(at, sums): (usize, Vec<i32>)| (at, sums.into_iter().map(Some).collect());
        let mut steps: BTreeMap<_, Vec<_>> =
            steps(&self.parts.rules, &self.parts.features).into_iter().map(known).collect();
        for &at in self.columns.keys() {
            let n_bins = self.parts.features[at].shares.len();
            for bin in self.parts.refused_bins(at) {
                steps.entry(at).or_insert_with(|| vec![Some(0); n_bins])[bin as usize] = None;
            }
        }
        steps
    }

    /// The names of the log-odds, of the probability and, for a card, of the points.
    pub fn outputs(&self, prefix: &str) -> Vec<String> {
        let points = self.parts.card.as_ref().map(|_| "points");
        ["score", "probability"]
            .into_iter()
            .chain(points)
            .map(|it| format!("{prefix}{it}"))
            .collect()
    }

    /// A prefix for an export's own names, with which no input or output begins.
    pub fn private_prefix(&self, prefix: &str) -> String {
        let names = self
            .columns
            .values()
            .map(|it| &*it.name)
            .chain(self.other_columns().map(|name| -> &str { name }));
        let underscores = |name: &str| name.bytes().take_while(|&byte| byte == b'_').count();
        "_".repeat(1 + names.chain([prefix]).map(underscores).max().unwrap_or(0))
    }
}
