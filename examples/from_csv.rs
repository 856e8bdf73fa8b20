//! Trains on a CSV file with text and gaps, saves the model, and scores one row.
//!
//! Run it with `cargo run --release --example from_csv`. `loans.csv` is made up.

use std::error::Error;

use exactboost::{Booster, Column, Dataset, Metric, Model, Monotone, Table};

/// Numbers if every cell that is not empty is one, and otherwise text.
fn column(cells: &[&str]) -> Column<'static> {
    let cells = || cells.iter().map(|&cell| Some(cell).filter(|cell| !cell.is_empty()));
    match cells().map(|cell| cell.map(str::parse).transpose()).collect::<Result<Vec<_>, _>>() {
        Ok(numbers) => Column::numbers(numbers),
        Err(_) => Column::text(cells()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut file = csv::Reader::from_reader(&include_bytes!("loans.csv")[..]);
    let header = file.headers()?.clone();
    let rows = file.records().collect::<Result<Vec<_>, _>>()?;
    let cells = |at: usize| Vec::from_iter(rows.iter().map(|row| &row[at]));

    // The first column is the label.
    let defaulted = Vec::from_iter(cells(0).into_iter().map(|cell| cell == "yes"));
    let features = header.iter().enumerate().skip(1).map(|(at, name)| (name, column(&cells(at))));
    let model = Booster::new(Metric::Ks)
        .monotonic_cst("debt_ratio", Monotone::Increasing)
        .ordered_levels("grade", ["A", "B", "C", "D"])
        .fit(&Dataset::new(Table::from_named(features), &defaulted))?;
    model.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.json");
    model.save(&path)?;

    // A service needs only this part, and neither of the features `train` and `export`.
    let applicant = Table::from_named([
        ("home", Column::text([Some("rent")])),
        ("grade", Column::text([Some("C")])),
        ("income", Column::numbers([None])),
        ("debt_ratio", Column::numbers([Some(0.6)])),
    ]);
    println!("chance of default: {:.2}", Model::load(&path)?.predict_proba(&applicant)?[0]);
    Ok(())
}
