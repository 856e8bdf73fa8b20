//! How a model finds its columns in a table.

use std::borrow::Cow;

use super::Model;
use crate::data::{Column, Table};
use crate::error::Result;

impl Model {
    /// The table with the fit's columns in the fit's order, if both have names. One that the model
    /// does not use may be absent. Every method that scores a table begins with this.
    pub(crate) fn arranged<'t, 'a>(&self, table: &'t Table<'a>) -> Result<Cow<'t, Table<'a>>> {
        let mut arranged = Cow::Borrowed(table);
        if let (Some(fitted), Some(given)) = (&self.parts.names, &table.names)
            && fitted != given
        {
            table.check()?;
            let needed = self.parts.used_inputs();
            let column = |(at, name): (usize, &String)| match table.position(name) {
                Err(_) if !needed.contains(&at) => Ok(Column::numbers(vec![None; table.n_rows()])),
                found => Ok(table.columns[found?].clone()),
            };
            let columns = fitted.iter().enumerate().map(column).collect::<Result<_>>()?;
            arranged = Cow::Owned(Table { columns, names: Some(fitted.clone()), ..table.clone() });
        }
        if table.n_jobs.is_none() && self.n_jobs.is_some() {
            arranged.to_mut().n_jobs = self.n_jobs;
        }
        Ok(arranged)
    }
}
