"""Exports read values as they are really stored: respelt, blank, rounded or as text."""

import re
import sqlite3
import unicodedata
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate, spark
from model_files import numeric, written_model
from numpy.testing import assert_allclose
from runtimes import RUNTIMES, onnx_session, run
from synthetic import loans, quick, shops

from exactboost import ExactBoostClassifier, Scorecard

each_engine = pytest.mark.parametrize("engine", DIALECTS + RUNTIMES)
LEVELS = {
    "words": ["North End", "São Paulo", "İzmir", "Straße", "ΟΔΟΣ", "it's \\ ${x}", "07", None],
    "apart by case": ["ab", "AB", "cd", None],
    "apart by spacing": ["ab", "ab ", "cd", None],
    "apart by inner spacing": ["a b", "a  b", "cd", None],
}


def check(engine, model, frame):
    if engine in ("onnx", "pmml"):
        found, expected = run(engine, model, frame)["score"], model.decision_function(frame)
    else:
        found = evaluate(model.to_sql(engine), frame, engine)
        expected = getattr(model, "points", model.decision_function)(frame)
    assert_allclose(found, expected, rtol=0, atol=1e-10)


@cache
def fitted(kind, estimator):
    X, y = shops(LEVELS[kind])
    return estimator().fit(X.assign(other=np.arange(len(X)) % 3 + y), y)


@each_engine
@pytest.mark.parametrize("kind", LEVELS)
@pytest.mark.parametrize("estimator", [quick, Scorecard], ids=["boost", "card"])
def test_other_spellings(engine, kind, estimator):
    levels = [level for level in LEVELS[kind] if level]
    typed = [*levels, *map(str.upper, levels), *map(str.lower, levels), "7", "7.0", "", "new", None]
    typed += [unicodedata.normalize("NFD", level) for level in levels]
    if "spacing" not in kind:
        typed += [pad.format(it) for it in levels for pad in ("{} ", " {}", "{}\t", "{}\xa0")]
        typed += [level.replace(" ", space) for level in levels for space in ("\xa0", "  ")]
        typed += [level.replace(" ", "  ", 1) for level in levels]
    if kind == "words" and engine != "onnx":
        typed += [level.replace(" ", " \t    ") for level in levels]
    check(engine, fitted(kind, estimator), pd.DataFrame({"shop": typed, "other": 1.0}))


@pytest.mark.parametrize("dialect", DIALECTS[:3])
@pytest.mark.parametrize("kind", LEVELS)
def test_a_query_matches_any_case_and_spacing_even_if_some_levels_differ_only_so(dialect, kind):
    levels = [level for level in LEVELS[kind] if level and level.isascii()]
    typed = [spell(it) for it in levels for spell in (str, str.upper, str.title, str.swapcase)]
    typed += [it[:-1] + it[-1].upper() for it in levels]
    typed += [f"  {it.replace(' ', '   ')}\t" for it in typed] + [" ", "new", None]
    model, frame = fitted(kind, quick), pd.DataFrame({"shop": typed, "other": 1.0})
    found = evaluate(model.to_sql(dialect, table="scored"), frame, dialect)
    assert_allclose(found, model.decision_function(frame), rtol=0, atol=1e-10)


@each_engine
@pytest.mark.parametrize("estimator", [quick, Scorecard], ids=["boost", "card"])
def test_ordered_levels(engine, estimator):
    grades = ["low", "fair", "unused", "Good", "high", "best"]
    X, y = shops([*(grade for grade in grades if grade != "unused"), None])
    model = estimator().fit(X.astype(pd.CategoricalDtype(grades, ordered=True)), y)
    check(engine, model, pd.DataFrame({"shop": [*grades, "GOOD ", "new", None]}))


@each_engine
def test_a_special_value_that_float32_rounded_in_the_fit(engine):
    X = pd.DataFrame({"x": np.repeat(np.float32([1, 2, 999_999_999, 2e9]), 50)})
    model = quick(special_values=[999_999_999]).fit(X, np.repeat([0, 0, 1, 0], 50))
    later = pd.DataFrame({"x": [999_999_999, 1e9, 1e9 + 1, 2]})
    special, rounded, ordinary, _ = model.decision_function(later.to_dict("records"))
    assert special == rounded == model.decision_function(X)[100] > ordinary
    check(engine, model, later)


@pytest.mark.parametrize("dialect", DIALECTS[1:])
@pytest.mark.parametrize("estimator", [ExactBoostClassifier, Scorecard])
@pytest.mark.parametrize("width", [np.float32, np.float64])
def test_a_long_special_value_that_is_stored_as_a_float32(dialect, estimator, width):
    X = pd.DataFrame({"x": np.repeat([1, 2, 999_999_999, 2e9], 50)})
    model = estimator(special_values=[999_999_999]).fit(X, np.repeat([0, 0, 1, 0], 50))
    later = pd.DataFrame({"x": np.array([999_999_999, 1e9, 2, np.nan], width)})
    assert model.predict(later)[:3].tolist() == [1, width == np.float32, 0]
    check(dialect, model, later)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_flag_of_one_or_nothing_inside_a_rate(runtime, tmp_path):
    features = {"promo": numeric([]), "rate(promo)": numeric([0.5])}
    derived = [{"kind": "rate", "inputs": [0], "cells": [[0.25, [0]], [0.75, [1]]]}]
    model = written_model(tmp_path, features, [[0, 1, [[1, 2]], 5]], derived=derived)
    assert all("Margin" in it for it in re.findall("<Interval[^>]*>", model.to_pmml()))
    check(runtime, model, pd.DataFrame({"promo": [1, np.nan]}))


@pytest.mark.parametrize("declared", ["REAL", "TEXT", "INTEGER", ""])
def test_sqlite_reads_imported_text(declared):
    X, y = loans()
    X = X[["income"]].assign(owner=X["home"] == "b")
    model = quick().fit(X, y)
    cells = [("", "True"), ("NA", "false"), (" ", ""), ("0.25", "1"), ("-2e0", 0), (2**62 + 1, 1)]
    meant = {"income": [None, None, None, 0.25, -2, 2**62], "owner": [1, 0, None, 1, 0, 1]}
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t (income {declared}, owner {declared})")
        database.executemany("INSERT INTO t VALUES (?, ?)", cells)
        found = database.execute(f"SELECT {model.to_sql()} FROM t").fetchall()
    assert_allclose(np.ravel(found), model.decision_function(pd.DataFrame(meant)), atol=1e-12)


@pytest.mark.parametrize("level", ["a", "None"])
def test_onnx_runtime_reads_a_gap_in_text_as_missing_unless_that_is_a_level(level):
    X, y = shops([level, "b", None])
    X.loc[:200, "shop"] = [f"rare {at}" for at in range(201)]
    model = quick().fit(X, y)
    cells = np.array([[None], [np.nan], [pd.NA]], object)
    (found,) = onnx_session(model.to_onnx()).run(["score"], {"shop": cells})
    meant = [{"shop": it} for it in ("None" if level == "None" else None, None, None)]
    assert_allclose(found, model.decision_function(meant), atol=1e-10)


@pytest.mark.jvm
@pytest.mark.parametrize("kind", ["words", "apart by case"])
@pytest.mark.parametrize("estimator", [quick, Scorecard], ids=["boost", "card"])
def test_sparks_settings_change_nothing(kind, estimator):
    model, (session, _) = fitted(kind, estimator), spark()
    rows = pd.DataFrame({"shop": LEVELS[kind][:-1], "other": 1.0})
    expected = getattr(model, "points", model.decision_function)(rows)
    cells = (
        f"({at}, CAST(X'{it.encode().hex()}' AS STRING), 1)" for at, it in enumerate(rows["shop"])
    )
    table = f"VALUES {', '.join(cells)} AS t(n, shop, other)"
    query = f"SELECT n, {model.to_sql('spark')} AS score FROM {table}"
    session.conf.set("spark.sql.parser.escapedStringLiterals", "true")
    try:
        session.sql(f"CREATE OR REPLACE VIEW collated DEFAULT COLLATION UTF8_LCASE AS {query}")
        for source in (f"({query})", "collated"):
            found = session.sql(f"SELECT score FROM {source} ORDER BY n").collect()
            assert_allclose(np.ravel(found), expected, rtol=0, atol=1e-10)
    finally:
        session.conf.unset("spark.sql.parser.escapedStringLiterals")
