"""Models with derived columns, written by hand: their scores, files and exports."""

import pickle

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, evaluate
from model_files import feature, numeric, random_rules, written_model
from runtimes import RUNTIMES, run

DAY, ROWS = 86_400, 150
HOMES = ["o'wn <&>", "rent", "with parents"]
rng = np.random.default_rng(0)


def drawn(*values):
    return [values[at] for at in rng.integers(len(values), size=ROWS)]


def moments(*odd):
    """Over several centuries, so that every rule of the leap years is met."""
    usual = np.datetime64("1970") + rng.integers(-4e9, 9e9, 60).astype("m8[s]")
    return np.array(drawn(*usual, *odd, *odd, "NaT"), "M8[us]")


X = pd.DataFrame(
    {
        "debt": drawn(-999, 0, -0.0, 1, 2.5, -3, 7, np.nan, np.inf, 1e200, 1e-200),
        "income": drawn(0, -0.0, 0.5, 2, -4, 9, np.nan, -np.inf, 1e-200),
        "home": drawn(*HOMES, "RENT ", "boat", "", None),
        "branch": drawn(1.0, 2.0, 30.0, 7.0, np.nan),
        "opened": moments("2000-02-29T23:59:59.5", "1900-03-01", "1969-12-31T23:59:59.5"),
        "closed": moments("9999-12-31", "2100-02-28"),
        "seen": pd.DatetimeIndex(moments("2024-12-31T23:30"), tz="UTC").tz_convert("Etc/GMT-2"),
        "wait": pd.to_timedelta(drawn(0, 0.25, 90, -DAY, 40 * DAY, None), unit="s"),
        "clock": pd.Series(moments("2020-01-01")).dt.floor("s").dt.time,
    }
)
INPUTS = {
    "debt": numeric([0.5, 3], [-999]) | {"inexact": True},
    "income": numeric([1]),
    "home": feature("text", levels=HOMES) | {"inexact": True},
    "branch": feature("coded", levels=[1, 2, 30]),
    "opened": numeric([-1, 4e9]) | {"time": "date"},
    "closed": numeric([0]) | {"time": "date"},
    "seen": numeric([1_735_687_800]) | {"time": "instant"},
    "wait": numeric([0.125, DAY]) | {"time": "duration"},
    "clock": numeric([0, 43_200]) | {"time": "time_of_day"},
}
CELLS = [[0.25, [0, 1, 6, 24]], [0.5, [2, 7, 8, 15]], [1.0, [3, 5, 12, 20, 21]]]
TRIPLES = [[5.0, list(range(0, 125, 3))], [20.0, list(range(1, 125, 3))]]
USUAL = [[0.5, [0, 4]], [4.0, [2]]]
DERIVED = {
    "debt - income": ("difference", [0, 1], [-1, 0, 2]),
    "debt / income": ("ratio", [0, 1], [-1, 0, 2]),
    "weekday(opened)": ("weekday", [4], np.arange(1, 7)),
    "rate(home, branch)": ("rate", [2, 3], [0.375, 0.75], CELLS),
    "debt / usual(home)": ("relative", [0, 2], [0, 0.25, 2], USUAL),
    "debt * income": ("product", [0, 1], [-1, 0, 2]),
    "day(opened)": ("day", [4], np.arange(1, 31)),
    "month(closed)": ("month", [5], np.arange(1, 12)),
    "hour(seen)": ("hour", [6], np.arange(23)),
    "closed - opened": ("difference", [5, 4], [-DAY, 0, 1e9]),
    "income / wait": ("ratio", [1, 7], [0, 1]),
    "count(debt, branch, home)": ("count", [0, 3, 2], [10], TRIPLES),
}
FEATURES = INPUTS | {name: numeric(each[2]) for name, each in DERIVED.items()}
DEFINITIONS = [
    dict(zip(("kind", "inputs", "cuts", "cells"), it, strict=False)) for it in DERIVED.values()
]
DEFINITIONS = [{key: it for key, it in each.items() if key != "cuts"} for each in DEFINITIONS]
# Every bin of every feature has a score of its own.
RULES = random_rules(rng, FEATURES, 60, 3) + [
    [0, at, [[place, place + 1]], int(rng.integers(1, 1000))]
    for at, each in enumerate(FEATURES.values())
    for place in range(len(each["shares"]))
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("derived")
    return written_model(folder, FEATURES, RULES, derived=DEFINITIONS, scale=2**-10)


def in_seconds(frame):
    def since_1970(dates):
        return (
            pd.to_datetime(dates, utc=True).dt.floor("s") - pd.Timestamp("1970", tz="UTC")
        ).dt.total_seconds()

    return frame.assign(
        **{name: since_1970(frame[name]) for name in ("opened", "closed", "seen")},
        wait=frame.wait.dt.total_seconds(),
        clock=pd.to_timedelta(frame.clock.astype(str)).dt.total_seconds(),
    )


def by_hand():
    """Each derived column as the docs define it, from pandas' own calendar."""
    seconds = in_seconds(X)
    usable = seconds[["debt", "income", "wait"]].replace(-999, np.nan)
    debt, income, wait = (
        it.mask(it.abs() > 1e100).mask(it.abs() < 1e-100, 0) for _, it in usable.items()
    )
    home = X.home.str.strip().str.lower().map(dict(zip([*HOMES, ""], [0, 1, 2, 4], strict=True)))
    home = home.fillna(3 + X.home.isna())
    branch = X.branch.map({1: 0, 2: 1, 30: 2, 7: 3}).fillna(4)
    band = np.select([X.debt.isna(), X.debt == -999], [4, 3], np.searchsorted([0.5, 3], X.debt))

    def looked_up(keys, cells):
        return keys.map({key: value for value, listed in cells for key in listed})

    columns = [
        debt - income,
        debt / income.mask(income == 0),
        X.opened.dt.day_of_week + 1,
        looked_up(5 * home + branch, CELLS),
        debt / looked_up(home, USUAL),
        debt * income,
        X.opened.dt.day,
        X.closed.dt.month.mask(X.closed.dt.year == 9999),
        X.seen.dt.tz_convert("UTC").dt.hour,
        seconds.closed - seconds.opened,
        income / wait.mask(wait == 0),
        looked_up(25 * band + 5 * branch + home, TRIPLES),
    ]
    return X.assign(**dict(zip(DERIVED, columns, strict=True)))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The same rules, on a table that already has the derived columns."""
    return written_model(tmp_path_factory.mktemp("plain"), FEATURES, RULES, scale=2**-10)


def test_scores_are_those_of_the_columns_worked_out_by_hand(model, plain):
    expected = plain.decision_function(by_hand())
    assert np.array_equal(model.decision_function(X), expected)
    assert np.array_equal(model.decision_function(pd.concat([X] * 40)), np.tile(expected, 40))
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), expected)
    assert [model.decision_function(row)[0] for row in X.to_dict("records")] == list(expected)
    assert model.n_features_in_ == len(INPUTS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"inputs": [0, 9]}, "an input does not exist"),
        ({"inputs": [0, 2]}, "do not suit"),
        ({"inputs": [0, 4]}, "do not suit"),
        ({"inputs": [0]}, "do not suit"),
        ({"kind": "hour", "inputs": [7]}, "do not suit"),
        ({"kind": "rate", "inputs": []}, "do not suit"),
        ({"kind": "rate"}, "cells"),
        ({"cells": CELLS}, "cells"),
        ({"kind": "rate", "cells": CELLS * 2}, "twice"),
        ({"kind": "rate", "cells": [[1, [2**60]]]}, "out of range"),
    ],
)
def test_a_bad_definition_is_refused(tmp_path, change, cause):
    with pytest.raises(ValueError, match=f"derived column 0: .*{cause}"):
        written_model(tmp_path, FEATURES, derived=[DEFINITIONS[0] | change, *DEFINITIONS[1:]])


def as_stored(dialect):
    """The rows as text that the database casts to its own types for time, and those types."""
    names = ["opened", "closed", "seen", "clock", "wait"]
    text = X.assign(**{name: X[name].map(str, na_action="ignore") for name in names})
    seconds = X.wait.dt.total_seconds()
    if dialect == "sqlite":
        return text.assign(wait=seconds), {}
    if dialect == "spark":
        types = ["TIMESTAMP_NTZ", "DATE", "TIMESTAMP", "TEXT", "INTERVAL SECOND"]
        text = text.assign(wait=seconds.map(str, na_action="ignore"))
        return text, dict(zip(names, types, strict=True)) | {"closed": "TEXT"}
    types = ["TIMESTAMP", "TEXT", "TIMESTAMPTZ", "TIME", "INTERVAL"]
    text = text.assign(wait=seconds.map("{} seconds".format, na_action="ignore"))
    return text, dict(zip(names, types, strict=True))


@pytest.mark.parametrize("table", [None, "scored"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_agrees(model, dialect, table):
    rows, types = as_stored(dialect)
    sql = model.to_sql(dialect, table=table)
    scores = evaluate(sql, rows, dialect, types=types, nan_as_null=table is None)
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_onnx_and_pmml_agree(model, runtime):
    scores = run(runtime, model, in_seconds(X))["score"]
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-10)
