//! Values that are worked out once for each row, in nested subqueries, and then used by name.

use super::Dialect;

/// Beyond this many, columns are read where they are used. PostgreSQL selects at most 1,664.
const MOST_READ: usize = 600;

/// A value may use those of the stages before its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Read,
    /// Bins and operands.
    Prepare,
    /// Formulas, parts of dates and keys.
    Derive,
    LookUp,
}

pub(super) struct Layers {
    dialect: Dialect,
    prefix: String,
    /// For each stage, names and their SQL.
    stages: [Vec<(String, String)>; 4],
}

impl Layers {
    /// No column's name may begin with `private`.
    pub fn new(dialect: Dialect, private: &str) -> Self {
        Self { dialect, prefix: format!("{private}eb"), stages: Default::default() }
    }

    /// What stands for this value from the next stage on. Spark's arrays read each just once.
    pub fn bind(&mut self, stage: Stage, sql: String) -> String {
        let is_full = stage == Stage::Read && self.stages[0].len() == MOST_READ;
        if self.dialect == Dialect::Spark || is_full {
            return format!("({sql})");
        }
        let name = format!("{}{}", self.prefix, self.names().count());
        self.stages[stage as usize].push((name.clone(), sql));
        name
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().flatten().map(|(name, _)| &**name)
    }

    /// The subqueries around a table, or else around the row of an enclosing query.
    fn around(&self, table: Option<&str>) -> Option<String> {
        // An offset keeps the planner from copying a value into each of its uses.
        let fence = match self.dialect {
            Dialect::Sqlite => " LIMIT -1 OFFSET 0",
            Dialect::PostgreSql => " OFFSET 0",
            Dialect::DuckDb | Dialect::Spark => "",
        };
        let stages = self.stages.iter().filter(|values| !values.is_empty());
        stages.fold(table.map(str::to_owned), |inner, values| {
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

    /// A query for a table's own columns, and then `sql` as `name`. Both are already quoted.
    pub fn query(&self, table: &str, sql: String, name: &str) -> String {
        let names = Vec::from_iter(self.names()).join(", ");
        match self.around(Some(table)) {
            // It would turn a subquery into a join, which holds every distinct row in memory.
            Some(layers) if self.dialect == Dialect::DuckDb && !names.is_empty() => {
                format!("SELECT * EXCLUDE ({names}),\n{sql} AS {name}\nFROM {layers}")
            }
            _ => format!("SELECT *,\n{} AS {name}\nFROM {table}", self.expression(sql)),
        }
    }
}
