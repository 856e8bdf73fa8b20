//! Values that are worked out once for each row, in nested subqueries, and then used by name.

use std::collections::BTreeMap;

use super::Dialect;
use super::query::{Output, Query};

/// Beyond this many, columns are read where they are used. PostgreSQL selects at most 1,664.
const MOST_READ: usize = 600;

/// A value may use those of the stages before its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Read,
    /// Bins and operands.
    Prepare,
    /// Formulas, parts of dates and keys.
    Derive,
    LookUp,
    /// Numbers over the usual values that were looked up.
    Divide,
    /// In DuckDB, a large model's lists, and then its rules that hold at each depth.
    Classify,
    Walk(usize),
}

pub(super) struct Layers {
    dialect: Dialect,
    prefix: String,
    /// For each stage, names and their SQL.
    stages: BTreeMap<Stage, Vec<(String, String)>>,
}

impl Layers {
    /// No column's name may begin with `private`.
    pub fn new(dialect: Dialect, private: &str) -> Self {
        Self { dialect, prefix: format!("{private}eb"), stages: Default::default() }
    }

    /// What stands for this value from the next stage on. Spark's arrays read each just once.
    pub fn bind(&mut self, stage: Stage, sql: String) -> String {
        let n_read = self.stages.get(&Stage::Read).map_or(0, Vec::len);
        let is_full = stage == Stage::Read && n_read == MOST_READ;
        if self.dialect == Dialect::Spark || is_full {
            return format!("({sql})");
        }
        let name = format!("{}{}", self.prefix, self.names().count());
        self.stages.entry(stage).or_default().push((name.clone(), sql));
        name
    }

    /// A name for a variable, which hides no column.
    pub fn variable(&self, name: &str) -> String {
        format!("{}_{name}", self.prefix)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.stages.values().flatten().map(|(name, _)| &**name)
    }

    /// The subqueries around a table, or else around the row of an enclosing query.
    fn around(&self, table: Option<&str>) -> Option<String> {
        let fence = self.dialect.fence();
        self.stages.values().fold(table.map(str::to_owned), |inner, values| {
            let list = Vec::from_iter(values.iter().map(|(name, sql)| format!("{sql} AS {name}")));
            let select = match (list.join(",\n"), inner) {
                (list, Some(inner)) => format!("*,\n{list}\nFROM {inner}"),
                (list, None) => list,
            };
            Some(format!("(SELECT {select}{fence}) AS {}", self.prefix))
        })
    }

    /// One expression for `sql`, which uses the names.
    pub fn expression(&self, sql: String) -> String {
        match self.around(None) {
            Some(layers) => format!("(SELECT {sql}\nFROM {layers})"),
            None => sql,
        }
    }

    /// A query of a `table`, for one output that uses the names.
    pub fn query(&self, table: String, mut output: Output) -> Query {
        let (dialect, hidden) = (self.dialect, Vec::from_iter(self.names().map(String::from)));
        match self.around(Some(&table)) {
            // It would turn a subquery into a join, which holds every distinct row in memory.
            Some(from) if dialect == Dialect::DuckDb => {
                Query { dialect, from, hidden, outputs: vec![output] }
            }
            _ => {
                output.sql = self.expression(output.sql);
                Query { dialect, from: table, hidden: Vec::new(), outputs: vec![output] }
            }
        }
    }
}
