import re
import sqlite3

import numpy as np
import pandas as pd
import psycopg
import pytest
from boundaries import CURVES, around, staircase
from databases import DIALECTS, connect, evaluate, query
from model_files import feature, numeric, random_rules, written_model
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import NotFittedError

from exactboost import ExactBoostClassifier, Scorecard

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)
QUICK = {"n_estimators": 4, "n_rounds": 40, "random_state": 0}


def assert_agrees(model, X, dialect, **options):
    scores = evaluate(model.to_sql(dialect), X, dialect, **options)
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-12)


@every_dialect
@pytest.mark.parametrize("max_depth", [1, 4])
def test_a_fitted_model_with_awkward_names_and_values(dialect, max_depth):
    rng, n = np.random.default_rng(0), 400
    levels = [
        "O'Neil",
        "back\\",
        "'); --",
        "",
        "NULL",
        "naïve",
        "007",
        "a%sb?",
        "${env:HOME}",
        "\n😀",
    ]
    X = pd.DataFrame(
        {
            "a,b": rng.choice([np.nan, -999, np.inf, -np.inf, 0.1, 0.2, 0.3, 7], n),
            'x"y`': rng.normal(size=n).astype(np.float32),
            "select": rng.choice([*levels, None], n),
            "true": pd.array(rng.choice([True, False, None], n), dtype="boolean"),
            "Code": pd.array(rng.choice([1, 5, 70, None], n), dtype="Int64"),
        }
    )
    y = X.rank().fillna(0).sum(axis=1) + rng.normal(0, 50, n) > 850
    model = ExactBoostClassifier(
        max_depth=max_depth, special_values={"a,b": [-999]}, categorical_features=["Code"], **QUICK
    ).fit(X, y)
    assert (model.feature_importances_ > 0).all()
    X.loc[:5, "select"], X.loc[3:8, "Code"], X.loc[7:12, 'x"y`'] = "unseen", 6, np.nan
    assert_agrees(model, X, dialect)
    assert_agrees(model, X, dialect, nan_as_null=False)


@every_dialect
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_rules", [150, 300], ids=["readable", "large"])
def test_any_tree_of_rules_with_any_empty_bins(dialect, seed, n_rules, tmp_path):
    rng = np.random.default_rng(seed)
    features = {
        "number": numeric([-1, 0.1, 2.5], [-9.0, 0.1, 0.2, 99.0], rng),
        "constant": numeric([], [5.0], rng),
        "code": feature("coded", rng, levels=[-3.0, 0.0, 0.7]),
        "text": feature("text", rng, levels=["A", "a", "a "]),
        "identifier": feature("text", rng, levels=[]),
    }
    rules = random_rules(rng, features, n_rules, [1, 2, 3, 6, 16, 16][seed], descend=0.85)
    numbers = [np.nan, np.inf, -np.inf, -0.0, -9, -3, -1, 0.1, 0.15, 0.2, 0.7, 2.5, 5, 99]
    texts = [None, "A", "a", "a ", "b"]
    X = pd.DataFrame(
        {
            name: rng.choice(texts if each["kind"] == "text" else numbers, 200)
            for name, each in features.items()
        }
    )
    model = written_model(tmp_path, features, rules)
    assert_agrees(model, X, dialect, nan_as_null=seed % 2)
    scores = evaluate(model.to_sql(dialect, table="scored"), X, dialect, nan_as_null=seed % 2)
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-12)


@every_dialect
@pytest.mark.parametrize("each", [40, 100], ids=["readable", "large"])
def test_values_on_and_next_to_each_threshold(dialect, each, tmp_path):
    rng, largest = np.random.default_rng(0), np.finfo(float).max
    # SQLite 3.40 reads the first three one bit off.
    chosen = [0.002877, 0.005754, 0.011227, 0, 5e-324, 1e-310, 2.0**53, 1e22, largest, -largest]
    any_size = rng.normal(size=each) * 10.0 ** rng.integers(-300, 300, each)
    cuts = np.unique([*chosen, *any_size, *rng.normal(size=each), *rng.random(each).round(7)])
    X = pd.DataFrame({"x": [*around(cuts), np.nan]})
    assert_agrees(staircase(tmp_path, cuts), X, dialect)


@every_dialect
@pytest.mark.parametrize(
    ("cuts", "values"),
    [
        ([0.1, 0.3, 0.7], np.array([0.1, 0.3, 0.7, np.nan], np.float32)),
        ([0.5], np.array([0.5, 0.50000006, np.inf, np.nan], np.float32)),
        ([2.0**53], np.array([2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1])),
        ([-0.5, 1e6], np.array([-1, 0, 32767], np.int16)),
        ([0.5], np.array([0, 1, 2])),
        ([0.5], np.array([False, True])),
    ],
)
def test_each_type_of_column_is_read_as_the_model_reads_it(dialect, cuts, values, tmp_path):
    assert_agrees(staircase(tmp_path, cuts), pd.DataFrame({"x": values}), dialect)


@every_dialect
def test_a_decimal_column(dialect, tmp_path):
    X = pd.DataFrame({"x": [0.09, 0.1, 0.11, 0.3, np.nan]})
    assert_agrees(staircase(tmp_path, [0.1, 0.3]), X, dialect, types={"x": "DECIMAL(9, 2)"})


@pytest.mark.parametrize(
    ("dialect", "column"),
    [
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("duckdb", "TEXT COLLATE NOCASE"),
        ("duckdb", "ENUM('own', 'OWN')"),
        pytest.param("spark", "STRING COLLATE UTF8_LCASE", marks=pytest.mark.jvm),
    ],
)
def test_text_is_compared_exactly(dialect, column, tmp_path):
    features = {"home": feature("text", levels=["own", "rent"])}
    model = written_model(tmp_path, features, [[0, 0, [[0, 2]], 1]])
    assert_agrees(model, pd.DataFrame({"home": ["own", "OWN"]}), dialect, types={"home": column})


@every_dialect
def test_curves_and_an_init_score(dialect, tmp_path):
    model = written_model(tmp_path, {"x": numeric([2])}, curves=CURVES, init_weight=-0.7)
    X = pd.DataFrame({"x": [*around([-3, 0, 1, 7.3, 1e12]), -np.inf, np.inf, np.nan, -1, 3, 1e9]})
    start = np.arange(len(X))
    sql = model.to_sql(dialect, init_score="old score")
    scores = evaluate(sql, X.assign(**{"old score": start}), dialect)
    np.testing.assert_allclose(scores, model.decision_function(X, start), rtol=0, atol=1e-12)
    with pytest.raises(ValueError, match="fitted with an init_score"):
        model.to_sql(dialect)
    with pytest.raises(TypeError, match="name of a column"):
        model.to_sql(dialect, init_score=start)


@every_dialect
def test_the_largest_sums_and_the_bushiest_trees(dialect, tmp_path):
    wide = [[0, 0, [[0, 2]], 0], *([1, 0, [[0, 1]], 1] for _ in range(1100))]
    # At every depth, the deeper branch comes after enough others to need brackets.
    deep = [[depth, 0, [[0, 1]], 1] for depth in range(16) for _ in range(35)]
    rules = [*wide, *deep, [0, 0, [[0, 1]], 2**31 - 1 - 1100 - len(deep)]]
    model = written_model(tmp_path, {"x": numeric([2])}, rules)
    assert_agrees(model, pd.DataFrame({"x": [1, 3, np.nan]}), dialect)


@every_dialect
@pytest.mark.slow
def test_thirty_thousand_rules(dialect, tmp_path):
    rng, features = np.random.default_rng(0), {name: numeric([0.1]) for name in "abcde"}
    model = written_model(tmp_path, features, random_rules(rng, features, 30_000, 8), scale=1e-3)
    X = pd.DataFrame(rng.choice([0.1, 1, np.nan], (10, 5)), columns=list(features))
    assert_agrees(model, X, dialect)


@pytest.fixture(scope="module")
def default_model():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return ExactBoostClassifier(random_state=0).fit(X, y), X[::10]


@every_dialect
def test_a_default_model(dialect, default_model):
    assert_agrees(*default_model, dialect)


@every_dialect
@pytest.mark.parametrize("levels", [[""], ["a|b", "a", "b"], ["a", "|;^~", "[b, 'c']", "NULL"]])
def test_levels_that_hold_the_separators_of_a_list(dialect, levels, tmp_path):
    features = {"text": feature("text", levels=sorted(levels))}
    rules = [[0, 0, [[at, at + 1]], 2**at] for at in range(len(levels) + 2)]
    model = written_model(tmp_path, features, rules)
    X = pd.DataFrame({"text": [*levels, "", "c", "|", None]})
    scores = evaluate(model.to_sql(dialect, table="scored"), X, dialect)
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-12)


def test_duckdb_has_no_expression_to_plan_for_each_rule(default_model):
    model, _ = default_model
    assert len(model.rule_table()["rule"]) > 2_000
    for table in (None, "scored"):
        assert model.to_sql("duckdb", table=table).count("WHEN") < 100


@pytest.mark.parametrize("dialect", DIALECTS[2:3])
def test_postgresql_plans_the_rules_where_it_prepares_them_once(dialect, default_model):
    model, X = default_model
    columns = ", ".join(f'"{name}" float8' for name in X)
    with connect(dialect) as database:
        database.execute(f"CREATE TEMPORARY TABLE scored ({columns})")
        query = f"EXPLAIN {model.to_sql(dialect, table='scored')}"
        plan = [line.strip(" ->") for (line,) in database.execute(query)]
    (at,) = (at for at, line in enumerate(plan) if line.startswith("Values Scan"))
    assert plan[at + 1].startswith("SubPlan")


@pytest.mark.parametrize("dialect", DIALECTS[:3])
@pytest.mark.parametrize("own", ["score", "expected_value"])
@pytest.mark.parametrize("has_policy", [False, True])
def test_a_column_of_the_table_is_never_read_as_an_output(dialect, own, has_policy, default_model):
    model, X = default_model
    model = model.with_policy(value=2, cost=1) if has_policy else model
    sql, X = model.to_sql(dialect, table="scored"), X.assign(**{own: 650.0})
    if has_policy and dialect != "duckdb":
        with pytest.raises((sqlite3.Error, psycopg.Error), match="ambiguous"):
            query(sql, X, dialect)
    else:
        assert query(sql, X, dialect)["flag"].tolist() == model.flag(X).tolist()


@pytest.mark.parametrize("dialect", DIALECTS[:3])
@pytest.mark.parametrize("has_dates", [False, True])
def test_the_query_of_a_few_rules_names_their_levels(dialect, has_dates):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice(["food", "fuel", "games", "travel"], 2_000)})
    y = X["shop"].isin(["games", "fuel"]).to_numpy()
    if has_dates:
        days = rng.integers(1_000, size=2_000)
        X["opened"], y = (np.datetime64("2020-01-01") + days).astype(str), y & (days > 300)
    model = ExactBoostClassifier(max_rules=3, random_state=0).fit(X, y)
    sql = model.to_sql(dialect, table="scored")
    assert re.search(r"IN \(('', )?'(fuel', 'games|food', 'travel)'", sql)
    assert ("opened" in sql) == has_dates
    np.testing.assert_allclose(evaluate(sql, X[:99], dialect), model.decision_function(X[:99]))


@every_dialect
def test_unnamed_columns_and_a_model_without_rules(dialect, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = ExactBoostClassifier(**QUICK).fit(X, X.sum(axis=1) > 0)
    scores = evaluate(f"-{model.to_sql(dialect)}", pd.DataFrame(X, columns=["x0", "x1"]), dialect)
    np.testing.assert_allclose(-scores, model.decision_function(X), rtol=0, atol=1e-12)
    assert_agrees(written_model(tmp_path, {"x": numeric([])}), pd.DataFrame({"x": [1.0]}), dialect)


@every_dialect
def test_a_card_with_awkward_levels(dialect):
    levels = ["O'Neil", "back\\", "'); --", "", "${env:HOME}", "\\u0041", "A", "a", None]
    rng = np.random.default_rng(0)
    codes = rng.integers(len(levels), size=900)
    X = pd.DataFrame({"`": np.array(levels)[codes]})
    card = Scorecard().fit(X, rng.random(900) < (1 + codes) / 10)
    X = pd.DataFrame({"`": [*levels, "unseen"]})
    assert evaluate(card.to_sql(dialect), X, dialect).tolist() == card.points(X).tolist()


@pytest.mark.jvm
def test_columns_with_the_names_of_sparks_variables(tmp_path):
    rng = np.random.default_rng(0)
    features = {name: numeric([0.5]) for name in ["x", "classes", "edge", "rule0", "sum1"]}
    model = written_model(tmp_path, features, random_rules(rng, features, 50, 3))
    assert_agrees(model, pd.DataFrame(rng.random((20, 5)), columns=list(features)), "spark")


def test_sqlite_does_not_take_a_missing_column_for_text(tmp_path):
    with connect("sqlite") as database, pytest.raises(sqlite3.Error, match="no such column: x"):
        database.execute(f"SELECT {staircase(tmp_path, [1]).to_sql()} FROM (SELECT 1 AS y)")


@pytest.mark.parametrize(
    ("dialect", "names", "level", "cause"),
    [
        ("mysql", ["a", "b"], "", "invalid dialect"),
        ("duckdb", ["age", "Age"], "", "cannot tell"),
        ("postgresql", ["é" * 40 + "1", "é" * 40 + "2"], "", "cannot tell"),
        ("spark", ["Été", "été"], "", "cannot tell"),
        ("spark", ["${env:HOME}", "b"], "", "cannot name"),
        ("sqlite", ["", "b"], "", "cannot name"),
        ("sqlite", ["a", "b"], "nul\0", "cannot spell"),
    ],
)
def test_what_sql_cannot_say_is_refused(dialect, names, level, cause, tmp_path):
    features = dict.fromkeys(names, feature("text", levels=[level]))
    with pytest.raises(ValueError, match=cause):
        written_model(tmp_path, features, [[0, 0, [[0, 1]], 1]]).to_sql(dialect)


@pytest.mark.parametrize("name", ["score", "unused"])
def test_init_score_is_not_taken_for_a_feature(name, tmp_path):
    features = {"score": numeric([0]), "unused": numeric([0])}
    model = written_model(tmp_path, features, [[0, 0, [[0, 1]], 1]], init_weight=1.0)
    assert f'"{name}"' in model.to_sql("duckdb", init_score=name)
    assert f'"{name.title()}"' in model.to_sql("postgresql", init_score=name.title())
    with pytest.raises(ValueError, match="cannot tell"):
        model.to_sql("duckdb", init_score=name.title())


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        ExactBoostClassifier().to_sql()


@pytest.mark.parametrize("dialect", DIALECTS[2:3])
@pytest.mark.parametrize("padded", [True, False])
def test_a_column_of_fixed_width_whether_or_not_the_fit_saw_its_padding(dialect, padded):
    levels = [level and level.ljust(5 * padded) for level in ("a", "bb", "ccccc", None)]
    X = pd.DataFrame({"grade": levels * 50})
    model = ExactBoostClassifier(**QUICK).fit(X, np.tile([1, 0, 0, 1], 50))
    assert_agrees(model, X, dialect, types={"grade": "CHAR(5)"})
    assert_agrees(model, X.assign(grade=[*levels[:3], "a "] * 50), dialect)


@every_dialect
def test_a_boolean_column_under_special_values_meant_for_others(dialect):
    X = pd.DataFrame({"flag": [True, False] * 50, "amount": [-999, 1, 2, 3] * 25})
    assert_agrees(
        ExactBoostClassifier(special_values=[-999], **QUICK).fit(X, X["flag"]), X, dialect
    )


def test_sql_too_long_to_plan_gets_a_warning():
    random = np.random.default_rng(0)
    codes = random.integers(4_000, size=30_000)
    X = pd.DataFrame({"shop": [f"shop {code}" for code in codes], "x": random.random(30_000)})
    model = ExactBoostClassifier(
        n_estimators=40, n_rounds=60, derived_features=False, random_state=0
    )
    model.fit(X, random.random(30_000) < random.random(4_000)[codes])
    with pytest.warns(UserWarning, match="MB long"):
        model.to_sql("postgresql")


@pytest.mark.parametrize("kind", [ExactBoostClassifier, Scorecard])
def test_a_dialect_that_is_not_text(kind):
    model = kind().fit(*load_breast_cancer(return_X_y=True))
    with pytest.raises(TypeError, match="dialect must be a string"):
        model.to_sql(None)
