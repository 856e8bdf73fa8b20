//! A policy: flags the rows that are worth flagging, up to a capacity.

use std::collections::BTreeMap;
use std::fmt;

use ndarray::{Array1, ArrayView1};
use serde::{Deserialize, Serialize};

use super::Model;
use super::changes::ChangeKind;
use crate::data::{Column, DAY, Table, Time, Zone};
use crate::error::{Error, Result, ensure, require};
use crate::logistic::probability;

/// An amount of money in a [`Policy`]: either one number for all rows, or a column with each row's
/// amount.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Amount {
    /// The same amount for every row. It must be finite and not negative.
    Number(f64),
    /// The name of the column that holds the amounts. The column need not be a feature of the
    /// model.
    Column(String),
}

impl From<f64> for Amount {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Amount {
    fn from(name: &str) -> Self {
        Self::Column(name.into())
    }
}

/// A rule that flags rows by the money at stake, with an optional limit on the number of flags.
///
/// If a row's probability of the event is `p`, the expected value of flagging it is
/// `p × value − cost − (1 − p) × forgone`. The row is flagged if that value is positive.
///
/// ```
/// use exactboost::Policy;
///
/// let five_a_day = Policy::new().value("amount").cost(10.0).count(5).per("day");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) value: Amount,
    pub(crate) cost: Amount,
    pub(crate) forgone: Amount,
    pub(crate) count: Option<u64>,
    pub(crate) per: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { value: 1.0.into(), cost: 0.0.into(), forgone: 0.0.into(), count: None, per: None }
    }
}

impl Policy {
    /// Makes a policy with a value of 1, no costs, and no limit on the number of flags.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the money that is saved by flagging an event, such as the amount of a fraud.
    #[must_use]
    pub fn value(self, value: impl Into<Amount>) -> Self {
        Self { value: value.into(), ..self }
    }

    /// Sets the cost of every flag, such as the cost of a review.
    #[must_use]
    pub fn cost(self, cost: impl Into<Amount>) -> Self {
        Self { cost: cost.into(), ..self }
    }

    /// Sets the money that is lost by flagging a non-event, such as the margin on a good loan.
    #[must_use]
    pub fn forgone(self, forgone: impl Into<Amount>) -> Self {
        Self { forgone: forgone.into(), ..self }
    }

    /// Sets the maximum number of rows to flag in one table. The rows with the highest expected
    /// value are flagged first, and a tie goes to the earlier row.
    #[must_use]
    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Applies [`Policy::count`] separately to each value of this column, such as each day or each
    /// team. Timestamps are grouped by their date.
    #[must_use]
    pub fn per(self, column: impl Into<String>) -> Self {
        Self { per: Some(column.into()), ..self }
    }

    /// Each with the name of its argument.
    pub(crate) fn amounts(&self) -> [(&'static str, &Amount); 3] {
        [("value", &self.value), ("cost", &self.cost), ("forgone", &self.forgone)]
    }

    /// The columns that the amounts name. They may repeat.
    pub(crate) fn amount_columns(&self) -> impl Iterator<Item = &str> {
        self.amounts().into_iter().filter_map(|(_, amount)| match amount {
            Amount::Number(_) => None,
            Amount::Column(name) => Some(&**name),
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        for (name, amount) in self.amounts() {
            if let &Amount::Number(number) = amount {
                require(name, number, is_amount(number), "finite and not negative")?;
            }
        }
        if let Some(count) = self.count {
            require("count", count, (1..1 << 53).contains(&count), "a whole number of at least 1")?;
        }
        ensure!(
            self.per.is_none() || self.count.is_some(),
            "per needs a count. Set count to the maximum number of flags for each value of the per \
             column."
        );
        Ok(())
    }

    /// From each row's log-odds of the event, and a table that has the columns which the policy names.
    pub(crate) fn expected_values(
        &self,
        risks: ArrayView1<f64>,
        named: &Table,
    ) -> Result<Array1<f64>> {
        let [value, cost, forgone] = self.amounts().map(|(argument, amount)| match amount {
            &Amount::Number(number) => Ok(vec![number; risks.len()]),
            Amount::Column(name) => amounts_in(column(named, name, argument, risks.len())?, name),
        });
        let (value, cost, forgone) = (value?, cost?, forgone?);
        Ok(Array1::from_shape_fn(risks.len(), |row| {
            let chance = probability(risks[row]);
            chance * value[row] - cost[row] - (1.0 - chance) * forgone[row]
        }))
    }

    pub(crate) fn flags(&self, values: ArrayView1<f64>, named: &Table) -> Result<Array1<bool>> {
        let mut flags = values.mapv(|value| value > 0.0);
        let Some(count) = self.count else { return Ok(flags) };
        let periods = match &self.per {
            Some(name) => periods_in(column(named, name, "per", values.len())?, name)?,
            None => vec![0; values.len()],
        };
        let mut order = Vec::from_iter((0..values.len()).filter(|&row| flags[row]));
        order.sort_by(|&a, &b| periods[a].cmp(&periods[b]).then(values[b].total_cmp(&values[a])));
        for rows in order.chunk_by(|&a, &b| periods[a] == periods[b]) {
            rows.iter().skip(count as usize).for_each(|&row| flags[row] = false);
        }
        Ok(flags)
    }
}

fn is_amount(number: f64) -> bool {
    number.is_finite() && number >= 0.0
}

fn column<'t>(
    table: &'t Table,
    name: &str,
    argument: &str,
    n_rows: usize,
) -> Result<&'t Column<'t>> {
    let lacking = |_| {
        Error::Data(format!(
            "the policy takes its {argument} argument from the column {name:?}, but X has no such \
             column. Add it to X."
        ))
    };
    let column = &table.columns[table.position(name).map_err(lacking)?];
    ensure!(
        column.len() == n_rows,
        "the column {name:?} has {} values for {n_rows} rows",
        column.len()
    );
    Ok(column)
}

fn amounts_in(column: &Column, name: &str) -> Result<Vec<f64>> {
    ensure!(
        column.levels().is_none() && column.time().is_none(),
        "the policy reads amounts of money from the column {name:?}, so the column must hold \
         numbers. Convert it first."
    );
    let amounts = Vec::from_iter((0..column.len()).map(|row| column.get(row)));
    let Some(row) = amounts.iter().position(|&amount| !is_amount(amount)) else {
        return Ok(amounts);
    };
    let (problem, cure) = match amounts[row] {
        amount if amount.is_nan() => {
            ("missing".into(), "Fill it in, with 0 if nothing is at stake")
        }
        amount if amount < 0.0 => (
            format!("negative, {amount},"),
            "Replace negative amounts, such as refunds, with 0 or drop those rows",
        ),
        _ => ("infinite".into(), "Replace it with a finite amount"),
    };
    Err(Error::Data(format!(
        "the policy needs an amount of 0 or more for every row, but {name:?} is {problem} in row \
         {row}. {cure}."
    )))
}

/// A number for each row, which rows of one day or one team share.
fn periods_in(column: &Column, name: &str) -> Result<Vec<u64>> {
    let values = Vec::from_iter((0..column.len()).map(|row| column.get(row)));
    if let Some(row) = values.iter().position(|value| value.is_nan()) {
        return Err(Error::Data(format!(
            "the policy limits the number of flags per value of the column {name:?}, which is \
             missing in row {row}. Fill in a value for every row."
        )));
    }
    if let Some(levels) = column.levels() {
        let mut numbers = BTreeMap::new();
        let number = |(at, level): (u64, &String)| {
            *numbers.entry(without_time(level).to_owned()).or_insert(at)
        };
        let of_level = Vec::from_iter((0..).zip(levels).map(number));
        return Ok(values.into_iter().map(|code| of_level[code as usize]).collect());
    }
    let zone =
        column.zone().map(Zone::named).transpose().map_err(|it| Error::Data(it.to_string()))?;
    let is_date = column.time().is_some_and(Time::is_date);
    let local = |seconds: f64| seconds + zone.as_ref().map_or(0.0, |zone| zone.offset(seconds));
    let period = |value: f64| if is_date { (local(value) / DAY).floor() } else { value };
    Ok(values.into_iter().map(|value| (period(value) + 0.0).to_bits()).collect())
}

/// The date of a time in ISO 8601. Any other text is itself.
fn without_time(text: &str) -> &str {
    let is_time = matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', ..]
    );
    if is_time { &text[..10] } else { text }
}

impl fmt::Display for Policy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [value, cost, forgone] = self.amounts().map(|(_, amount)| match amount {
            Amount::Number(number) => number.to_string(),
            Amount::Column(name) => format!("{name:?}"),
        });
        write!(out, "Flag where p × {value}")?;
        for (factor, amount) in [("", cost), ("(1 − p) × ", forgone)] {
            if amount != "0" {
                write!(out, " − {factor}{amount}")?;
            }
        }
        write!(out, " is positive")?;
        if let Some(count) = self.count {
            let per = self.per.as_ref().map_or(String::new(), |per| format!(" per {per:?}"));
            write!(out, ", but only the {count} most valuable rows{per}")?;
        }
        Ok(())
    }
}

impl Model {
    /// Returns the model with this policy. [`Model::flag`] then uses the policy instead of the
    /// threshold.
    pub fn with_policy(mut self, policy: Policy) -> Result<Self> {
        policy.check()?;
        self.parts.record(ChangeKind::Policy, policy.to_string());
        self.parts.policy = Some(policy);
        Ok(self)
    }

    /// The policy that [`Model::with_policy`] set. It is `None` if there was none, or if a new
    /// threshold has replaced it.
    pub fn policy(&self) -> Option<&Policy> {
        self.parts.policy.as_ref()
    }

    /// The expected value of flagging each row under the model's policy. The table must have named
    /// columns, including those that the policy uses.
    pub fn expected_value(&self, table: &Table) -> Result<Array1<f64>> {
        let policy = self.required_policy()?;
        let risks = self.decision_function(table)?.mapv_into(|score| self.parts.event.turn(score));
        policy.expected_values(risks.view(), table)
    }

    pub(crate) fn required_policy(&self) -> Result<&Policy> {
        let problem = "the model has no policy. Set one with with_policy first.";
        self.policy().ok_or_else(|| Error::Data(problem.into()))
    }
}
