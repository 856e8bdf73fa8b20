"""Cut points and special values that are dates or durations: read, shown and saved as such."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from exactboost import ExactBoostClassifier, Scorecard, WoETransformer, load

ROWS = 800
DAYS = pd.Series(pd.date_range("2020-06-01", periods=ROWS))
y = np.random.default_rng(0).random(ROWS) < np.where(DAYS > "2021", 0.6, 0.1)
COLUMNS = {
    "dates": DAYS,
    "text": DAYS.astype(str),
    "zoned days": DAYS.dt.tz_localize("Europe/Paris"),
    "zoned": (DAYS + pd.Timedelta("9h")).dt.tz_localize("Europe/Paris"),
    "durations": DAYS - DAYS[0],
    "clock": pd.Series([datetime.time(at % 24) for at in range(ROWS)]),
    "numbers": pd.Series(range(ROWS)),
}
IN_PARIS = pd.Timestamp("2021", tz="Europe/Paris")


@pytest.mark.parametrize(
    ("column", "cut", "shown", "count"),
    [
        ("dates", "2021-01-01", "2021-01-01", 215),
        ("dates", datetime.date(2021, 1, 1), "2021-01-01", 215),
        ("dates", np.datetime64("2021"), "2021-01-01", 215),
        ("dates", pd.Period("2021Q1"), "2021-01-01", 215),
        ("text", pd.Timestamp("2021"), "2021-01-01", 215),
        ("text", "2021-01", "2021-01-01", 215),
        ("zoned days", IN_PARIS, "2021-01-01", 215),
        ("zoned", IN_PARIS, "2021-01-01 00:00:00+01", 214),
        ("zoned", "2020-12-31T23:00Z", "2021-01-01 00:00:00+01", 214),
        ("durations", "P30D", "30 days", 31),
        ("durations", np.timedelta64(30 * 86_400 * 10**9, "ns"), "30 days", 31),
        ("durations", datetime.timedelta(hours=36), "1.5 days", 2),
        ("clock", datetime.time(0, 30), "00:30:00", 34),
    ],
)
def test_a_cut_point_is_read_shown_and_saved(column, cut, shown, count, tmp_path):
    X = pd.DataFrame({"t": COLUMNS[column]})
    card = Scorecard(cut_points={"t": [cut]}).fit(X, y)
    assert card.table()["bin"][0] == f"(-inf, {shown}]"
    assert card.table()["count"][0] == count
    card.save(tmp_path / "card.json")
    again = clone(load(tmp_path / "card.json")).fit(X, y)
    assert again.table()["bin"][0] == f"(-inf, {shown}]"
    assert_array_equal(again.points(X), card.points(X))


@pytest.mark.parametrize("name", ["cut_points", "special_values"])
@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("dates", 2021, "as in 2024-01-31"),
        ("text", 2021, "as in 2024-01-31"),
        ("dates", "01/02/2021", "as in 2024-01-31"),
        ("dates", IN_PARIS, "without a time zone"),
        ("zoned", "2021-01-01", "with a time zone"),
        ("durations", 30, "as in P2DT3H"),
        ("numbers", datetime.date(2021, 1, 1), "holds no dates"),
    ],
)
def test_a_value_of_another_kind_than_its_column_is_refused(name, column, value, cause):
    with pytest.raises((TypeError, ValueError), match=f"invalid {name}.*'t'.*{cause}"):
        Scorecard(**{name: {"t": [value]}}).fit(pd.DataFrame({"t": COLUMNS[column]}), y)


@pytest.mark.parametrize(
    "form", [lambda it: it, pl.from_pandas, lambda it: it.astype({"ends": str})]
)
def test_one_list_of_special_values_serves_numbers_and_dates(form, tmp_path):
    is_open, has_no_file = np.arange(ROWS) % 4 == 0, np.arange(ROWS) % 5 == 0
    X = pd.DataFrame(
        {
            "ends": DAYS.mask(is_open, pd.Timestamp("9999-12-31")),
            "debt": np.where(has_no_file, -999, np.arange(ROWS)),
        }
    )
    labels, codes = y | is_open | has_no_file, [-999, datetime.date(9999, 12, 31)]
    table = pd.DataFrame(Scorecard(special_values=codes).fit(form(X), labels).table())
    special = table[table.bin.str.startswith("special")]
    assert dict(zip(special.bin, special["count"], strict=True)) == {
        "special 9999-12-31": 200,
        "special -999": 160,
    }
    ExactBoostClassifier(special_values=codes).fit(form(X), labels).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.special_values == [-999, "9999-12-31"]
    assert "special 9999-12-31" in model.step_table("ends")["bin"]


def test_a_refit_and_the_transformer_take_dates():
    X, cuts = pd.DataFrame({"t": COLUMNS["text"]}), {"t": ["2020-09-01", "2021-01-01"]}
    card = Scorecard().fit(X, y).refit(X, y, cut_points=cuts)
    assert card.table()["bin"][1] == "(2020-09-01, 2021-01-01]"
    assert len(np.unique(WoETransformer(cut_points=cuts).fit(X, y).transform(X))) == 3
