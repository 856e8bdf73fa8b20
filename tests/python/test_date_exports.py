"""Every engine reads a date as the model does, or else stops."""

import re
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, connect, evaluate
from numpy.testing import assert_allclose
from runtimes import RUNTIMES, run

from exactboost import ExactBoostClassifier, Scorecard

PAGE = (Path(__file__).parents[2] / "docs/deploying.md").read_text(encoding="utf-8")
ZONE, ROWS = "America/Santiago", 1500  # Its clocks change at midnight.
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def seconds(dates):
    """By the recipe that the docs print."""
    namespace = {"pd": pd}
    exec(re.search(r"^def seconds\(.*?\n\n", PAGE, re.MULTILINE | re.DOTALL)[0], namespace)
    return namespace["seconds"](dates)


@cache
def training():
    random = np.random.default_rng(0)

    def moments(unit, count):
        return pd.Series(
            pd.Timestamp("2022") + pd.to_timedelta(random.integers(count, size=ROWS), unit)
        )

    X = pd.DataFrame(
        {
            "paid": moments("min", 10**6).dt.tz_localize("UTC").dt.tz_convert(ZONE),
            "seen": moments("min", 10**6),
            "due": moments("D", 500),
            "signed": moments("D", 500).dt.tz_localize(ZONE, True, "shift_forward"),
        }
    )
    log_odds = 3 * (X.paid.dt.hour < 8) + 3 * (X.seen.dt.day_of_week == 4) - 4.5
    log_odds += 2 * (X.due > "2022-09-11") + 2 * (X.signed > "2022-09-11 12:00Z")
    log_odds += (X.paid > "2023") * 1.0 + (X.seen > "2023")
    return X, random.logistic(size=ROWS) < log_odds


@cache
def fitted(kind):
    if kind == "card":
        cuts = {"due": ["2022-09-11"], "signed": ["2022-09-11T01:00-03:00"]}
        return Scorecard(cut_points=cuts, keep=["paid", "seen"]).fit(*training())
    model = ExactBoostClassifier(max_rules=60, random_state=0).fit(*training())
    assert {"hour(paid)", "weekday(seen)"} <= {it.name for it in model.derived_features_}
    return model


def later_rows():
    """Around both changes of the clocks, and ends of days."""
    starts = ["2022-04-02", "2022-09-10", "2022-09-15", "1965-03-04", "2070-09-06"]
    hours = pd.Series(
        np.concatenate([pd.date_range(start, periods=20, freq="3h") for start in starts])
    )
    clocks = hours - pd.Timedelta("1us")
    zoned = (hours + pd.Timedelta("30min")).dt.tz_localize("UTC").dt.tz_convert(ZONE)
    rows = pd.DataFrame({"paid": zoned, "seen": clocks, "due": clocks, "signed": zoned})
    return rows.mask(np.eye(len(rows), 4, dtype=bool))


def expected(model, rows):
    return getattr(model, "points", model.decision_function)(rows)


def as_text(rows):
    return rows.map(pd.Timestamp.isoformat, na_action="ignore").astype(object)


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("kind", ["boost", "card"])
def test_the_docs_recipe_for_seconds(runtime, kind):
    model, rows = fitted(kind), later_rows()
    found = run(runtime, model, rows.apply(seconds))["score"]
    assert_allclose(found, model.decision_function(rows), rtol=0, atol=1e-10)


@each_dialect
@pytest.mark.parametrize("kind", ["boost", "card"])
@pytest.mark.parametrize("stored_as", ["text", "own types"])
def test_zones_whole_days_and_fractions(dialect, kind, stored_as):
    model, rows, types = fitted(kind), later_rows(), {}
    cells = as_text(rows)
    if stored_as == "text":
        cells = cells.fillna({"paid": "", "seen": " ", "due": ""})
    elif dialect == "sqlite":
        cells = rows.apply(seconds)
    else:
        zoned, naive = (
            ("TIMESTAMP", "TIMESTAMP_NTZ") if dialect == "spark" else ("TIMESTAMPTZ", "TIMESTAMP")
        )
        types = {"paid": zoned, "signed": zoned, "seen": naive, "due": naive}
    for table in (None, "scored"):
        found = evaluate(model.to_sql(dialect, table=table), cells, dialect, types=types)
        assert_allclose(found, expected(model, rows), rtol=0, atol=1e-12)


@each_dialect
def test_each_way_to_write_an_offset_or_a_month(dialect):
    model = fitted("boost")
    offsets = ["Z", "+00", "+0100", "+01", "-03", "-03:30", ".999999999+0530", "-0900"]
    rows = as_text(later_rows()[10:18]).assign(
        paid=[f"2023-07-03 11:59:59{offset}" for offset in offsets], due=["2022-09", "2022-10"] * 4
    )
    found = evaluate(model.to_sql(dialect), rows, dialect)
    assert_allclose(found, model.decision_function(rows), rtol=0, atol=1e-12)


@each_dialect
@pytest.mark.parametrize(
    "change",
    [{"paid": "2023-07-03 11:00:00"}, {"seen": "2023-07-03 11:00:00+02:00"}, {"due": "01/02/2023"}],
    ids=["no zone", "a zone", "slashes"],
)
def test_text_that_the_model_refuses_stops_the_query(dialect, change):
    model, rows = fitted("boost"), as_text(later_rows()[10:12]).assign(**change)
    with pytest.raises(ValueError, match="ISO 8601"):
        model.decision_function(rows)
    with pytest.raises(Exception, match="the model expects dates"):
        evaluate(model.to_sql(dialect), rows, dialect)


@pytest.mark.parametrize("dialect", DIALECTS[1:3])
def test_the_sessions_zone_changes_nothing(dialect):
    model, rows = fitted("boost"), later_rows()[10:11]
    types = {"paid": "timestamptz", "seen": "timestamp", "due": "timestamp", "signed": "text"}

    def score(types):
        cells = [f"'{rows[name].item()}'::{kind} AS {name}" for name, kind in types.items()]
        with connect(dialect) as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            connection.execute(f"CREATE TEMPORARY TABLE t AS SELECT {', '.join(cells)}")
            return connection.execute(model.to_sql(dialect, table="t")).fetchone()[-1]

    assert score(types) == pytest.approx(model.decision_function(rows)[0], abs=1e-12)
    for change in ({"seen": "timestamptz"}, {"paid": "timestamp"}):
        with pytest.raises(Exception, match="the model expects dates"):
            score(types | change)


def test_duckdb_does_not_round_nanoseconds_into_the_next_day():
    model, rows = fitted("boost"), later_rows()
    for name in ("seen", "due"):
        rows[name] = rows[name].dt.as_unit("ns") + pd.Timedelta("999ns")
    with duckdb.connect() as database:
        database.register("scored", rows)
        found = database.execute(f"SELECT {model.to_sql('duckdb')} FROM scored").fetchall()
    assert_allclose(np.ravel(found), model.decision_function(rows), rtol=0, atol=1e-12)


@each_dialect
def test_blank_text_is_a_missing_time_or_duration(dialect):
    X = pd.DataFrame({"clock": ["08:00", "23:59:59.9999999", ""] * 50, "wait": ["P1D", ""] * 75})
    card = Scorecard(keep=["clock", "wait"]).fit(X, np.arange(150) % 6 < 3)
    rows = X[:3].assign(wait="")
    assert_allclose(evaluate(card.to_sql(dialect), rows, dialect), card.points(rows))
