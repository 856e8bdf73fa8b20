//! A query for a table's own columns, and then some outputs.

use super::Dialect;

/// Both are SQL already.
pub(super) struct Output {
    pub name: String,
    pub sql: String,
}

pub(super) struct Query {
    pub dialect: Dialect,
    /// A table, or in DuckDB a subquery, whose `hidden` columns are not the table's.
    pub from: String,
    pub hidden: Vec<String>,
    /// The first is the total: a card's points, or else the score.
    pub outputs: Vec<Output>,
}

impl Query {
    /// With a column before the outputs, which is worked out from the total.
    pub fn with_first(&self, name: &str, of_total: impl Fn(&str) -> String) -> String {
        let (total, from) = (&self.outputs[0], &self.from);
        match self.dialect {
            // It cannot name a value and then leave that out, so it works the total out twice.
            Dialect::Sqlite => {
                format!(
                    "SELECT *,\n{} AS {name},\n{}\nFROM {from}",
                    of_total(&total.sql),
                    self.listed()
                )
            }
            // Its caller puts the outputs in order.
            Dialect::DuckDb => {
                format!("SELECT *, {} AS {name}\nFROM ({})", of_total(&total.name), self.inner())
            }
            Dialect::PostgreSql | Dialect::Spark => {
                let first = of_total(&format!("eb_outputs.{}", total.name));
                format!(
                    "SELECT eb_rows.*, {first} AS {name}, eb_outputs.*\nFROM {}",
                    self.lateral()
                )
            }
        }
    }

    /// Makes the query fail, with an ambiguous name, if the table has one of these columns.
    pub fn refuse_columns(&mut self, names: &[String]) {
        let zeros = Vec::from_iter(names.iter().map(|name| format!("0 AS {name}"))).join(", ");
        let (from, sum) = (&self.from, names.join(" + "));
        self.from =
            format!("(SELECT eb_rows.* FROM {from} AS eb_rows, (SELECT {zeros}) WHERE {sum} = 0)");
    }

    /// For a query around it, which may use each output many times without its being worked out again.
    pub fn inner(&self) -> String {
        let hidden = match &self.hidden[..] {
            [] => String::new(),
            hidden => format!(" EXCLUDE ({})", hidden.join(", ")),
        };
        match self.dialect {
            Dialect::PostgreSql | Dialect::Spark => format!("SELECT *\nFROM {}", self.lateral()),
            dialect => format!(
                "SELECT *{hidden},\n{}\nFROM {}{}",
                self.listed(),
                self.from,
                dialect.fence()
            ),
        }
    }

    /// The table joined to its outputs. A filter on its own columns still reaches it.
    fn lateral(&self) -> String {
        let (from, listed) = (&self.from, self.listed());
        match self.dialect {
            Dialect::Spark => format!(
                "{from} AS eb_rows\nLATERAL VIEW inline(array(struct({listed}))) eb_outputs"
            ),
            dialect => format!(
                "{from} AS eb_rows,\nLATERAL (SELECT {listed}{}) AS eb_outputs",
                dialect.fence()
            ),
        }
    }

    fn listed(&self) -> String {
        Vec::from_iter(self.outputs.iter().map(|it| format!("{} AS {}", it.sql, it.name)))
            .join(",\n")
    }
}
