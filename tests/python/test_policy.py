"""A policy, in Python, in the file and in every export. The oracle is plain pandas."""

import json
import pickle
import sqlite3
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from databases import DIALECTS, query
from numpy.testing import assert_allclose, assert_array_equal
from runtimes import run_onnx, run_pmml
from synthetic import loans, quick

import exactboost
from exactboost import ExactBoostEnsembler, Scorecard

FEATURES, y = loans(1_500)
POLICY = {"value": "amount", "cost": 20, "forgone": "margin"}
QUEUE = {**POLICY, "count": 4, "per": "day"}
KINDS = ["classifier", "card", "ensembler", "for the lesser label", "card for the lesser label"]


def applications(rows=600, seed=1):
    X, _ = loans(rows, seed)
    random = np.random.default_rng(seed)
    hours = random.integers(24 * 20, size=rows).astype("m8[h]")
    return X.assign(
        amount=random.lognormal(5, 1, rows).round(2),
        margin=random.uniform(0, 60, rows).round(2),
        day=(np.datetime64("2024-03-01") + hours).astype("M8[us]"),
    )


X = applications()


@cache
def fitted(kind):
    return {
        "classifier": quick(max_rules=30),
        "card": Scorecard(),
        "ensembler": ExactBoostEnsembler(score_columns=["income"], max_rules=30, random_state=0),
        "for the lesser label": quick(max_rules=30, pos_label=0),
        "card for the lesser label": Scorecard(pos_label=0, decimals=1),
    }[kind].fit(FEATURES, y)


def by_hand(model, rows, count=None):
    p = model.predict_proba(rows)[:, 0 if model.pos_label == 0 else 1]
    value = p * rows.amount - 20 - (1 - p) * rows.margin
    rank = value.groupby(rows.day.dt.date).rank(method="first", ascending=False)
    return value.to_numpy(), ((value > 0) & (rank <= (count or np.inf))).to_numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_it_flags_the_most_valuable_of_each_day(kind):
    model = fitted(kind)
    for policy in (POLICY, QUEUE):
        value, flags = by_hand(model, X, policy.get("count"))
        new = model.with_policy(**policy)
        assert_allclose(new.expected_value(X), value, atol=1e-9)
        assert_array_equal(new.flag(X), flags)
        assert 0.05 < flags.mean() < 0.95
    assert model.policy_ is None and new.policy_ == QUEUE
    assert_array_equal(new.decision_function(X), model.decision_function(X))


def test_any_kind_of_table_gives_the_same_flags():
    model = fitted("classifier").with_policy(**QUEUE)
    tables = [pl.from_pandas(X), pl.from_pandas(X).to_arrow(), X.to_dict("records")]
    for table in [*tables, X.assign(day=X.day.astype(str)), X.astype({"amount": "Float64"})]:
        assert_array_equal(model.flag(table), model.flag(X))
    assert model.expected_value(X.iloc[7]) == model.expected_value(X.iloc[7].to_dict())
    assert model.flag(X[:0]).shape == (0,)


def test_of_rows_that_tie_the_earlier_is_taken():
    rows = pd.concat([X[:1]] * 6).assign(team=list("ababab"))
    model = fitted("card")
    assert model.with_policy(count=2, per="team").flag(rows).tolist() == [True] * 4 + [False] * 2
    assert model.with_policy(count=1).flag(rows).tolist() == [True] + [False] * 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": X.amount.where(X.index != 5)}, '"amount" is missing in row 5'),
        ({"margin": -X.margin}, '"margin" is negative'),
        ({"amount": np.inf}, "infinite"),
        ({"amount": "ten"}, "must hold numbers"),
        ({"day": X.day.where(X.index != 3)}, "missing label in row 3"),
    ],
)
def test_a_bad_amount_or_period_is_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted("card").with_policy(**QUEUE).flag(X.assign(**change))


def test_a_bad_policy_is_named():
    model = fitted("card")
    for policy, message in [
        ({}, "at least one of"),
        ({"cost": -1}, "invalid cost"),
        ({"value": np.nan}, "invalid value"),
        ({"value": X.amount}, "name of a column"),
        ({"count": 2.5}, "whole number"),
        ({"count": 0}, "invalid count"),
        ({"per": "day"}, "per needs a count"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            model.with_policy(**policy)
    with pytest.raises(ValueError, match="no such column"):
        model.with_policy(**POLICY).flag(FEATURES)
    with pytest.raises(ValueError, match="no policy"):
        model.expected_value(X)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_it_follows_a_calibration_and_gives_way_to_a_cut_off(kind):
    model = fitted(kind).with_policy(**POLICY)
    lower = model.calibrate(X, event_rate=0.05)
    assert_array_equal(lower.flag(X), by_hand(lower, X)[1])
    assert lower.flag(X).sum() < model.flag(X).sum() / 2
    plain = lower.with_threshold(probability=0.1)
    assert plain.policy_ is None
    assert_array_equal(plain.flag(FEATURES), plain.predict_proba(FEATURES)[:, 1] >= 0.1)
    assert plain.changes()["change"].tolist() == ["policy", "calibration", "cut-off"]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_file_and_the_pickle_keep_it_and_the_changes(kind, tmp_path):
    model = fitted(kind).calibrate(X, event_rate=0.3).with_policy(**QUEUE)
    model.save(path := tmp_path / "model.json")
    for copy in (exactboost.load(path), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.flag(X), model.flag(X))
        assert copy.changes()["detail"].tolist() == model.changes()["detail"].tolist()
        assert copy.checksum() == json.loads(path.read_text())["checksum"]


def test_a_refit_keeps_the_decision_and_the_record():
    card, later = fitted("card"), loans(1_500, 2)
    assert card.refit(*later).threshold_ != card.threshold_
    edited = card.with_threshold(points=500).edit({("home", 0): 100}, "audit").rescale(pdo=40)
    again = edited.refit(*later)
    assert again.threshold_ == pytest.approx(edited.threshold_)
    changes = again.changes()
    assert changes["change"].tolist() == ["cut-off", "edit", "rescaling", "refit"]
    assert "to 100 points: audit" in changes["detail"][1]
    assert card.with_policy(**QUEUE).refit(*later).policy_ == QUEUE


def decisions(kind):
    model = fitted(kind)
    at_a_score = model.with_threshold(X, share=0.3)
    return [at_a_score, model.with_policy(**POLICY), model.with_policy(**QUEUE)]


def in_database(model, rows, dialect):
    types = {"day": "TEXT" if dialect == "sqlite" else "TIMESTAMP"}
    rows = rows.assign(day=rows.day.astype(str), place=np.arange(len(rows)))
    found = query(model.to_sql(dialect, table="scored"), rows, dialect, types=types)
    return found.sort_values("place")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_query_gives_the_flags(kind, dialect):
    for model in decisions(kind):
        assert f"checksum {model.checksum()}" in model.to_sql(dialect, table="scored")
        found = in_database(model, X, dialect)
        assert_array_equal(found["flag"].astype(bool), model.flag(X))
        if model.policy_:
            assert_allclose(
                found["expected_value"].astype(float), model.expected_value(X), atol=1e-8
            )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_query_decides_nothing_of_a_row_with_a_bad_amount(dialect):
    model, is_bad = fitted("card").with_policy(**QUEUE), X.index < 100
    rows = X.assign(amount=X.amount.where(~is_bad, np.where(X.index % 2, -1, np.nan)))
    flags = in_database(model, rows, dialect)["flag"]
    assert_array_equal(flags.isna(), is_bad)
    assert_array_equal(flags[~is_bad].astype(bool), model.flag(X[~is_bad]))


def test_a_column_of_the_policy_stays_text_in_the_query():
    name = 'x"` */; DROP TABLE t; --'
    model, rows = (
        fitted("card").with_policy(value=name, cost=20),
        X.rename(columns={"amount": name}),
    )
    with sqlite3.connect(":memory:") as connection:
        rows.to_sql("t", connection, index=False)
        found = pd.read_sql(model.to_sql(table="t"), connection)
    assert_array_equal(found["flag"], model.flag(rows))


@pytest.mark.parametrize("kind", KINDS)
def test_onnx_gives_the_flags_or_says_that_it_cannot(kind):
    *models, queue = decisions(kind)
    for model in models:
        exported = model.to_onnx()
        assert {it.key: it.value for it in exported.metadata_props} == {
            "checksum": str(model.checksum())
        }
        for found in (run_onnx(it, X) for it in (exported, model.to_onnx(packed=True))):
            assert_array_equal(found["flag"], model.flag(X))
    assert_allclose(found["expected_value"], model.expected_value(X), atol=1e-8)
    for export in (queue.to_onnx, queue.to_pmml):
        with pytest.raises(ValueError, match="cannot keep the policy's count"):
            export()


@pytest.mark.jvm
@pytest.mark.parametrize("kind", KINDS)
def test_pmml_gives_the_flags(kind):
    for model in decisions(kind)[:2]:
        assert f"checksum is {model.checksum()}" in model.to_pmml()
        found = run_pmml(model.to_pmml(), X.drop(columns="day"))
        assert_array_equal(found["flag"], model.flag(X))
    assert_allclose(found["expected_value"], model.expected_value(X), atol=1e-8)


@pytest.mark.slow
def test_mlflow_serves_flags_points_and_reasons(tmp_path):
    import mlflow.pyfunc

    from exactboost.mlflow import save_model

    card = fitted("card").with_policy(**QUEUE)
    save_model(card, tmp_path / "model", reasons=2, pip_requirements=["exactboost"])
    served = mlflow.pyfunc.load_model(tmp_path / "model").predict(X)
    assert_array_equal(served.flag, card.flag(X))
    assert_array_equal(served.points, card.points(X))
    reasons = served[["reason_1", "reason_2"]].fillna("").to_numpy()
    assert_array_equal(reasons, pd.DataFrame(card.reasons(X, 2)).fillna("").to_numpy())


def test_a_boosted_model_gives_coded_reasons(tmp_path):
    texts = dict.fromkeys(["income", "debt"], ("R1", "Means")) | {"home": "Housing"}
    fitted("classifier").with_reasons(texts).save(tmp_path / "model.json")
    model = exactboost.load(tmp_path / "model.json")
    effects = model.explain(X)
    joined = pd.DataFrame({"R1": effects[:, :2].sum(axis=1), "Housing": effects[:, 2]})
    expected = joined.idxmax(axis=1).where(joined.max(axis=1) > 0, "")
    assert [it or "" for it in model.reasons(X, 1)[:, 0]] == expected.tolist()
    assert model.reason_codes()["text"].tolist() == ["Means", "Means", "Housing"]
    with pytest.raises(ValueError, match="each reason code has one text"):
        model.with_reasons({"home": ("R1", "Other")})


@pytest.mark.parametrize("kind", ["classifier", "for the lesser label"])
def test_a_boosted_model_has_grades(kind):
    model, (rows, labels) = fitted(kind), loans(3_000, 3)
    event = 0 if model.pos_label == 0 else 1
    chances = model.predict_proba(rows)[:, event]
    table = model.grades(rows, labels, probabilities=[0.1, 0.5], names=["A", "B", "C"])
    grade = np.searchsorted([0.1, 0.5], chances)
    assert_array_equal(table["count"], np.bincount(grade))
    assert_array_equal(table["events"], np.bincount(grade, labels == event))
    bounds = model.grades(rows)["max_probability"][:-1]
    assert_allclose(np.diff(np.log2(bounds / (1 - bounds))), 1)
    with pytest.raises(TypeError, match="only a Scorecard has points"):
        model.grades(rows, points=[600])
