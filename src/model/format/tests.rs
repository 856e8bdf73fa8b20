use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use std::fs;

use serde_json::Value;

use super::*;
use crate::Dialect;
use crate::model::arbitrary::{self, Rows, every_row};
use crate::random::Random;

fn document(model: &Model) -> Value {
    serde_json::from_str(&model.to_json()).unwrap()
}

fn refusal(text: &str) -> String {
    match Model::from_json(text) {
        Err(Error::Format(cause)) => cause,
        other => panic!("expected a format error, got {other:?}"),
    }
}

/// The file with one value replaced, and a checksum to match.
fn resealed(mut document: Value, pointer: &str, value: Value) -> String {
    *document["model"].pointer_mut(pointer).unwrap() = value;
    document["checksum"] = Checksum::deserialize(&document["model"]).unwrap().0.into();
    document.to_string()
}

fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        pointers(child, format!("{path}/{key}"), found);
    }
    for (at, child) in value.as_array().into_iter().flatten().enumerate() {
        pointers(child, format!("{path}/{at}"), found);
    }
    found.push(path);
}

#[test]
fn a_model_survives_saving_and_reformatting() {
    for seed in 0..20 {
        let model = arbitrary::model(seed, 4, 5);
        assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
        let reformatted = format!("{:#}", document(&model)).replace("3.0\n", "3\n");
        assert_eq!(Model::from_json(&reformatted).unwrap(), model);
    }
}

#[test]
fn each_kind_of_wrong_file_has_its_own_message() {
    let text = arbitrary::model(0, 3, 3).to_json();
    assert!(refusal(&text[..text.len() / 2]).contains("truncated"));
    assert!(refusal("age,income\n").contains("not JSON"));
    assert!(refusal("[1, 2]").contains("not an exactboost model"));
    let nested = format!("\"rules\":{}{},\"was\":", "[".repeat(100_000), "]".repeat(100_000));
    assert!(refusal(&text.replace("\"rules\":", &nested)).contains("recursion limit"));
    assert!(refusal(&text.replace("\"version\":4", "\"version\":5")).contains("upgrade"));
    assert!(refusal(&text.replace("\"version\":4", "\"version\":-1")).contains("version number"));
    assert!(refusal(&text.replace("1.5]", "1.5000000000000002]")).contains("edited"));
}

#[test]
fn broken_invariants_are_named() {
    let document = document(&arbitrary::model(0, 3, 3));
    let too_deep = (0..17).map(|depth| json!([depth, 0, [[0, 1]], 1])).collect();
    for (pointer, value, cause) in [
        ("/rules", too_deep, "rule 16: it has too many conditions"),
        ("/rules/0/0", json!(1), "rule 0: it has no parent"),
        ("/rules/2/1", json!(3), "rule 2: its feature does not exist"),
        ("/rules/2/2", json!([[1, 1]]), "ranges do not ascend"),
        ("/rules/2/2", json!([[0, 6]]), "bins do not exist"),
        ("/rules/2/3", json!(i32::MAX), "overflow"),
        ("/features/0/cuts/1", json!(0.5), "cuts do not ascend"),
        ("/features/2/levels/0", json!("c"), "levels do not ascend"),
        ("/features/1/shares", json!([1.0]), "one share for each bin"),
        ("/features/1/shares/0", json!(2.0), "do not sum to 1"),
        ("/curves/0/knots", json!([]), "no knots"),
        ("/curves/0/knots", json!([[-1e308, 0], [1e308, 1]]), "too far apart"),
        ("/curves/0/feature", json!(2), "is text"),
        ("/names", json!(["f0"]), "one name for each feature"),
        ("/scale", json!(0), "scale"),
    ] {
        let message = refusal(&resealed(document.clone(), pointer, value));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_bytes_never_give_another_model() {
    let (model, random) = (arbitrary::model(0, 3, 3), &mut Random::seed_from_u64(0));
    let intact = model.to_json().into_bytes();
    for _ in 0..2000 {
        let (mut bytes, at) = (intact.clone(), random.random_range(0..intact.len()));
        match random.random_range(0..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.random_range(0..8),
            _ => drop(bytes.remove(at)),
        }
        assert!(Model::from_bytes(&bytes).ok().is_none_or(|loaded| loaded == model));
    }
}

#[test]
fn a_resealed_file_is_refused_or_works() {
    let (model, random) = (arbitrary::model(0, 3, 4), &mut Random::seed_from_u64(0));
    let (document, rows) = (document(&model), Rows::new(&model, &every_row(&model)));
    let mut places = Vec::new();
    pointers(&document["model"], String::new(), &mut places);
    let values = json!([
        0,
        1,
        2,
        3,
        5,
        16,
        -1,
        0.5,
        1e308,
        -1e308,
        5e-324,
        i32::MIN,
        u32::MAX,
        u64::MAX,
        null,
        "",
        [],
        [[0, 0]],
        {}
    ]);
    let mut accepted = 0;
    for _ in 0..3000 {
        let value = values.as_array().unwrap().choose(random).unwrap().clone();
        let text = resealed(document.clone(), places.choose(random).unwrap(), value);
        let Ok(loaded) = Model::from_json(&text) else { continue };
        accepted += 1;
        let table = rows.table(&loaded);
        assert!(loaded.decision_function(&table).unwrap().iter().all(|score| score.is_finite()));
        assert!(loaded.explain(&table).unwrap().iter().all(|part| part.is_finite()));
        assert!(loaded.feature_importances().iter().all(|share| share.is_finite()));
        let sql = loaded.to_sql(Dialect::Sqlite, loaded.init_weight().map(|_| "start"));
        assert!(sql.is_ok() || loaded.feature_names().unwrap().contains(&String::new()));
    }
    assert!((300..2700).contains(&accepted), "{accepted} files were accepted");
}

#[test]
fn an_oversized_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(Model::load(file.path()).unwrap_err().to_string().contains("256 MiB"));
}

#[test]
fn saving_replaces_the_whole_file_or_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (path, plain) = (folder.path().join("model.json"), folder.path().join("plain"));
    let (first, second) = (arbitrary::model(0, 5, 3), arbitrary::model(1, 2, 3));
    first.save(&path).unwrap();
    fs::write(&plain, "").unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(&path), permissions(&plain));

    let mut reader = File::open(&path).unwrap();
    second.save(&path).unwrap();
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), first.to_json());

    let broken = Model::new(Parts { scale: f64::NAN, ..first.parts.clone() });
    assert!(broken.save(&path).is_err());
    let occupied = folder.path().join("folder");
    fs::create_dir(&occupied).unwrap();
    assert!(matches!(first.save(&occupied), Err(Error::Io(_))));
    assert_eq!(Model::load(&path).unwrap(), second);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}
