"""Dates, times and durations as columns."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from databases import DIALECTS, evaluate
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import quick

from exactboost import ExactBoostEnsembler, Scorecard

ROWS = 600
rng = np.random.default_rng(0)
SECONDS = rng.integers(0, 400 * 86_400, (3, ROWS))
X = pd.DataFrame(
    {
        "day": (np.datetime64("1969-06") + SECONDS[0].astype("m8[s]")).astype("M8[D]"),
        "seen": pd.to_datetime(SECONDS[1] + 1.7e9, unit="s", utc=True).as_unit("us"),
        "wait": pd.to_timedelta(SECONDS[2] // 1000, unit="ms"),
    }
).mask(rng.random((ROWS, 3)) < 0.05)
y = (SECONDS / SECONDS.max()).sum(axis=0) + rng.normal(0, 0.2, ROWS) > 1.5
MODEL = quick().fit(X, y)
SCORES = MODEL.decision_function(X)


def as_text(frame):
    spelt = {"day": "%Y-%m-%d", "seen": "%Y-%m-%dT%H:%M:%S.%f%z"}
    return frame.assign(**{name: frame[name].dt.strftime(form) for name, form in spelt.items()})


FORMS = {
    "polars": lambda it: pl.from_pandas(it).with_columns(pl.col("day").cast(pl.Date)),
    "arrow": pa.table,
    "arrow dtypes": lambda it: it.convert_dtypes(dtype_backend="pyarrow"),
    "arrow dates": lambda it: it.assign(day=it.day.dt.date.astype(pd.ArrowDtype(pa.date32()))),
    "objects": lambda it: it.astype(object).assign(day=it.day.dt.date),
    "nanoseconds": lambda it: it.astype({"day": "M8[ns]", "wait": "m8[ns]"}),
    "categories": lambda it: it.astype("category"),
    "periods": lambda it: it.assign(day=it.day.dt.to_period("D")),
    "another zone": lambda it: it.assign(seen=it.seen.dt.tz_convert("America/Sao_Paulo")),
    "text": lambda it: as_text(FORMS["another zone"](it)),
    "text as categories": lambda it: as_text(it).astype({"day": "category"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_scores(form):
    table = FORMS[form](X)
    assert_array_equal(MODEL.decision_function(table), SCORES)
    assert_array_equal(quick().fit(table, y).decision_function(X), SCORES)


def test_they_are_learned_in_their_order():
    assert MODEL.score(X, y) > 0.85
    assert_array_equal(pickle.loads(pickle.dumps(MODEL)).decision_function(X), SCORES)


@pytest.mark.parametrize("form", [lambda it: it, as_text])
def test_dicts(form):
    rows = form(X).to_dict("records")
    assert_array_equal(MODEL.decision_function(rows), SCORES)
    assert [MODEL.decision_function(row)[0] for row in rows[:40]] == list(SCORES[:40])


def test_numpy_arrays_and_times_of_day():
    days = X[["day"]].to_numpy("M8[D]")
    assert_array_equal(
        quick().fit(days, y).decision_function(days.astype("M8[ns]")),
        quick().fit(X[["day"]], y).decision_function(X[["day"]]),
    )
    clock = pd.DataFrame({"at": [datetime.time(at % 24, at % 60) for at in range(ROWS)]})
    is_late = np.arange(ROWS) % 24 >= 18
    model = quick().fit(pl.from_pandas(clock), is_late)
    assert_array_equal(model.predict(clock), is_late)
    assert_array_equal(model.predict(clock.astype(str)), is_late)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seen": X.seen.dt.tz_localize(None)}, "held dates with a time zone .* without"),
        ({"day": X.day.dt.tz_localize("UTC")}, "held dates without a time zone .* with"),
        ({"day": 20200131}, "held dates .* now holds numbers"),
        ({"wait": 1.5}, "held durations .* now holds numbers"),
        ({"day": "31/01/2020"}, '"31/01/2020" is not one in ISO 8601. Convert'),
        ({"day": "2021-02-30"}, "is not one in ISO 8601"),
        ({"day": [datetime.date.min, datetime.time()] * 300}, "mixes kinds of time"),
    ],
)
def test_what_is_ambiguous_is_refused(change, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        MODEL.decision_function(X.assign(**change))


def test_iso_text_is_never_taken_for_categories_unless_it_is_listed():
    months = pd.DataFrame({"month": X.day.dt.strftime("%Y-%m")})
    assert quick().fit(months, y).step_table()["bin"][0].startswith("(-inf, 1969-")
    untidy = months.fillna("unknown")
    with pytest.raises(ValueError, match='"unknown" is not one .* categorical_features'):
        quick().fit(untidy, y)
    assert '"1969-06"' in quick(categorical_features=["month"]).fit(untidy, y).step_table()["bin"]
    for codes in (["20200131", "20200201"], ["08:00-12:00", "12:00-18:00"], ["2011-12", "2012-13"]):
        assert f'"{codes[0]}"' in quick().fit([[it] for it in codes * 300], y).step_table()["bin"]


def test_a_date_is_neither_a_category_nor_a_score():
    with pytest.raises(ValueError, match="categorical_features.*day"):
        quick(categorical_features=["day"]).fit(X, y)
    with pytest.raises(ValueError, match="score_columns.*day"):
        ExactBoostEnsembler().fit(X, y)


@pytest.mark.parametrize("dialect", DIALECTS[:3])
def test_a_card_takes_dates(dialect):
    card = Scorecard(cut_points={"day": [datetime.date(1970, 1, 1)]}).fit(X[["day", "seen"]], y)
    assert "(-inf, 1970-01-01]" in card.table()["bin"]
    assert card.derived_features_ == []
    rows = as_text(X)[["day"]].assign(seen=X.seen.map(str, na_action="ignore"))
    assert_allclose(evaluate(card.to_sql(dialect), rows, dialect), card.points(X))
