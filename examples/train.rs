//! Boosts KS on generated loans, then judges, explains, saves and exports the model.
//!
//! Run it with `cargo run --release --example train`.

use exactboost::{Booster, Column, Dataset, Dialect, Metric, Model, Monotone, Result, Table};
use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const NAMES: [&str; 3] = ["income", "debt_ratio", "home"];

struct Loans {
    income: Array1<f64>,
    debt_ratio: Array1<f64>,
    home: Vec<&'static str>,
    defaulted: Array1<bool>,
}

impl Loans {
    fn generate(rows: usize, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut income = Array1::from_shape_simple_fn(rows, || random.random_range(15.0..120.0));
        let debt_ratio = Array1::from_shape_simple_fn(rows, || random.random::<f64>());
        let home: Vec<_> = (0..rows).map(|row| ["own", "rent", "other"][row % 3]).collect();
        let defaulted = Array1::from_shape_fn(rows, |row| {
            let renting = f64::from(home[row] == "rent");
            let log_odds: f64 = 3.0 * debt_ratio[row] - income[row] / 25.0 + renting - 1.0;
            random.random_bool(1.0 / (1.0 + (-log_odds).exp()))
        });
        income.iter_mut().step_by(20).for_each(|unknown| *unknown = f64::NAN);
        Self { income, debt_ratio, home, defaulted }
    }

    fn table(&self) -> Table<'_> {
        let home = Column::text(self.home.iter().copied().map(Some));
        Table::new([self.income.view().into(), self.debt_ratio.view().into(), home])
            .with_names(NAMES)
    }
}

fn main() -> Result<()> {
    let (train, test) = (Loans::generate(5000, 0), Loans::generate(5000, 1));
    let model = Booster::new(Metric::Ks)
        .max_depth(1)
        .monotonic_cst(1, Monotone::Increasing)
        .fit(&Dataset::new(train.table(), train.defaulted.view()))?;

    let scores = model.decision_function(&test.table())?;
    println!("test KS: {:.3}", Metric::Ks.evaluate(test.defaulted.view(), scores.view(), None)?);

    println!("the first loan's log-odds, {:+.3}, are the sum of", scores[0]);
    println!("  {:+.3} intercept", model.intercept());
    for (name, contribution) in NAMES.iter().zip(model.explain(&test.table())?.row(0)) {
        println!("  {contribution:+.3} {name}");
    }

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.json");
    model.save(&path)?;
    let sql = Model::load(&path)?.to_sql(Dialect::PostgreSql, None)?;
    println!("as SQL, the saved model takes {} lines", sql.lines().count());
    Ok(())
}
