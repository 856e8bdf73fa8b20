//! Tables from slices and from Arrow, and columns by name.

use exactboost::{Booster, Column, Dataset, Ensembler, Error, Interactions, Metric, Monotone};
use exactboost::{Reason, ScorecardBuilder, Table};

struct Loans {
    debt: Vec<f64>,
    grade: Vec<&'static str>,
    late: Vec<bool>,
}

const GRADES: [&str; 3] = ["low", "fair", "high"];

fn loans() -> Loans {
    let rows = || 0..300usize;
    Loans {
        debt: rows().map(|row| (row * 37 % 101) as f64).collect(),
        grade: rows().map(|row| GRADES[row % 3]).collect(),
        late: rows().map(|row| row * 37 % 101 + 30 * (row % 3) + row * 7 % 40 > 100).collect(),
    }
}

impl Loans {
    fn grade(&self) -> (&str, Column<'_>) {
        ("grade", Column::text(self.grade.iter().copied().map(Some)))
    }

    fn table(&self) -> Table<'_> {
        Table::from_named([("debt", self.debt[..].into()), self.grade()])
    }
}

fn quick() -> Booster {
    Booster::new(Metric::Auc).n_estimators(2).n_rounds(20).n_jobs(1)
}

#[test]
fn a_name_says_what_a_position_does() {
    let loans = loans();
    let data = Dataset::new(loans.table(), &loans.late);
    let by_name =
        quick().ordered_levels("grade", GRADES).monotonic_cst("grade", Monotone::Increasing);
    let by_position = quick().ordered_levels(1, GRADES).monotonic_cst(1, Monotone::Increasing);
    assert_eq!(by_name.fit(&data).unwrap(), by_position.fit(&data).unwrap());
    let misspelt = quick().categorical_feature("dept").fit(&data);
    assert!(lacks(misspelt, "dept"));
}

fn lacks<T>(result: Result<T, Error>, column: &str) -> bool {
    matches!(result, Err(Error::MissingColumn { name }) if name == column)
}

#[test]
fn interactions_go_by_name() {
    let loans = loans();
    let rows = loans.debt.iter().zip(&loans.grade);
    let needs_both = Vec::from_iter(rows.map(|(&debt, &grade)| (debt > 30.0) == (grade == "low")));
    let data = Dataset::new(loans.table(), &needs_both);
    let fit = |allowed| quick().max_features(1.0).interaction_cst(allowed).fit(&data);
    let widest = |allowed| {
        fit(allowed).unwrap().rule_table().iter().map(|rule| rule.n_features).max().unwrap()
    };
    assert_eq!(widest(Interactions::within([["grade", "debt"]])), 2);
    assert_eq!(widest(Interactions::within([["grade"]])), 1);
    assert!(lacks(fit(Interactions::within([["grade", "dept"]])), "dept"));
    assert!(matches!(fit(Interactions::within([[0, 2]])), Err(Error::Parameter { .. })));
}

#[test]
fn an_ensemblers_scores_go_by_name() {
    let loans = loans();
    let table = Table::from_named([loans.grade(), ("debt", loans.debt[..].into())]);
    let data = Dataset::new(table, &loans.late);
    let fit = |score| Ensembler::new(quick()).score_columns([score]).fit(&data);
    assert_eq!(fit("debt").unwrap().blend_weights().to_vec(), [0.0, 1.0]);
    assert!(lacks(fit("dept"), "dept"));
}

#[test]
fn a_cards_columns_go_by_name() {
    let loans = loans();
    let data = Dataset::new(loans.table(), &loans.late);
    let builder = || ScorecardBuilder::new(quick());
    let model = builder().cut_points("debt", [40.0]).drop("grade").fit(&data).unwrap();
    let card = model.scorecard().unwrap();
    let rows = card.table();
    assert!(rows.iter().all(|row| row.feature == 0));
    assert_eq!(rows[1].interval, Some((40.0, f64::INFINITY)));
    assert_eq!(card.find("debt", &rows[1].bin).unwrap(), 1);
    let reason = Reason { code: "D1".into(), text: "Too much debt".into() };
    let worded = card.with_reasons([("debt", None, reason.clone())]).unwrap();
    assert_eq!(worded.scorecard().unwrap().reason_codes()[1], reason);
    assert!(lacks(card.find("dept", "missing"), "dept"));
    assert!(lacks(builder().keep("dept").fit(&data), "dept"));
}

#[test]
fn a_model_finds_its_columns_by_name() {
    let loans = loans();
    let model = quick().fit(&Dataset::new(loans.table(), &loans.late)).unwrap();
    let debt = || Column::numbers(loans.debt.iter().copied().map(Some));
    let turned = Table::from_named([loans.grade(), ("other", debt()), ("debt", debt())]);
    assert_eq!(model.flag(&turned).unwrap(), model.flag(&loans.table()).unwrap());
    assert_eq!(model.explain(&turned).unwrap(), model.explain(&loans.table()).unwrap());
    let lacking = model.predict(&Table::from_named([loans.grade()]));
    assert!(lacks(lacking, "debt"));
    let retyped = model.predict(&Table::from_named([("grade", debt()), ("debt", debt())]));
    assert!(matches!(retyped, Err(Error::ColumnKind { fitted: "text", given: "numbers", .. })));
}

#[test]
fn a_fit_returns_its_warnings() {
    let loans = loans();
    let ids = Vec::from_iter((0..300).map(|row| format!("id{row}")));
    let ids = ("id", Column::text(ids.iter().map(|id| Some(&**id))));
    let table = Table::from_named([("debt", loans.debt[..].into()), ids]);
    let model = quick().fit(&Dataset::new(table, &loans.late)).unwrap();
    assert!(model.warnings().iter().any(|it| it.contains("\"id\" is text")));
}

#[cfg(feature = "arrow")]
#[test]
fn arrow_gives_the_same_model() {
    use std::sync::Arc;

    use exactboost::Time;
    use exactboost::arrow_array::{self, ArrayRef, DictionaryArray, RecordBatch, StringArray};
    use exactboost::arrow_schema::{Field, Schema};

    let loans = loans();
    let debt = || loans.debt.iter().map(|&it| Some(it).filter(|&it| it != 7.0));
    let keys = arrow_array::Int8Array::from_iter_values((0..300).map(|row| (row % 3) as i8));
    let arrays: [ArrayRef; 3] = [
        Arc::new(arrow_array::Int32Array::from_iter(debt().map(|it| it.map(|it| it as i32)))),
        Arc::new(DictionaryArray::new(keys, Arc::new(StringArray::from_iter_values(GRADES)))),
        Arc::new(arrow_array::Date32Array::from_iter_values(19_000..19_300)),
    ];
    let field = |(name, array): (&str, &ArrayRef)| {
        Field::new(name, array.data_type().clone(), true).with_dict_is_ordered(true)
    };
    let fields = Vec::from_iter(["debt", "grade", "day"].into_iter().zip(&arrays).map(field));
    let batch = RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays.to_vec()).unwrap();
    let from_arrow = quick().fit(&Dataset::new(Table::try_from(&batch).unwrap(), &loans.late));

    let days = Column::times(Time::Date, (19_000..19_300).map(|day| f64::from(day) * 86_400.0));
    let table =
        Table::from_named([("debt", Column::numbers(debt())), loans.grade(), ("day", days)]);
    let direct = quick().ordered_levels("grade", GRADES).fit(&Dataset::new(table, &loans.late));
    assert_eq!(from_arrow.unwrap(), direct.unwrap());
}

#[test]
fn a_policy_reads_its_columns_by_name_and_the_file_keeps_it() {
    use exactboost::{Booster, Column, Dataset, Metric, Model, Policy, Table, Time};

    let debt = Vec::from_iter((0..200).map(f64::from));
    let defaulted = ndarray::Array1::from_shape_fn(200, |row| row > 120 || row % 10 == 0);
    let table = Table::from_named([("debt", Column::from(&debt[..]))]);
    let model = Booster::new(Metric::Auc).fit(&Dataset::new(table, defaulted.view())).unwrap();
    let policy = Policy::new().value("amount").cost(5.0).count(1).per("at");
    let model = Model::from_json(&model.with_policy(policy).unwrap().to_json()).unwrap();

    let rows = |amounts: [f64; 4]| {
        Table::from_named([
            ("amount", Column::numbers(amounts.map(Some))),
            ("at", Column::times(Time::Date, [0.0, 3_600.0, 90_000.0, 200_000.0])),
            ("debt", Column::numbers([Some(190.0); 4])),
        ])
    };
    let flags = model.flag(&rows([50.0, 80.0, 20.0, 1.0])).unwrap();
    assert_eq!(flags.to_vec(), [false, true, true, false]);
    let refusal = model.flag(&rows([1.0, -1.0, 1.0, 1.0])).unwrap_err();
    assert!(refusal.to_string().contains("negative"));
    assert_eq!(model.changes().len(), 1);
}
