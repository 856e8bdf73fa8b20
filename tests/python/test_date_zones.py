"""A date falls in the day that its own zone gives it, and a column of whole days stays one."""

import datetime
import pickle
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from model_files import numeric, written_model
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from exactboost import ExactBoostClassifier, Scorecard
from exactboost._inputs.time import encode_time

ROWS = 2000


def weekend_rows(seed, zone="Pacific/Auckland"):
    random = np.random.default_rng(seed)
    minutes = pd.to_timedelta(random.integers(10**6, size=ROWS), "min")
    paid = pd.Series(pd.Timestamp("2022", tz="UTC") + minutes).dt.tz_convert(zone)
    return pd.DataFrame({"paid": paid}), (paid.dt.day_of_week >= 5).to_numpy()


FORMS = {
    "pandas": lambda it: it,
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "arrow dtypes": lambda it: it.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda it: it.astype(object),
    "categories": lambda it: it.astype("category"),
    "text": lambda it: it.map(lambda at: f"{at.isoformat()}[{at.tz}]"),
}


@pytest.mark.parametrize("form", FORMS)
def test_weekdays_are_those_of_the_columns_zone(form):
    (X, y), (later, y_later) = weekend_rows(0), weekend_rows(1)
    model = ExactBoostClassifier(random_state=0).fit(FORMS[form](X), y)
    scores = model.decision_function(later)
    assert roc_auc_score(y_later, scores) == 1
    # One moment has one score, in whatever zone it arrives.
    elsewhere = later.assign(paid=later.paid.dt.tz_convert("America/Lima"))
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(elsewhere), scores)


@pytest.mark.parametrize("form", [lambda it: it, lambda it: it.astype(str)], ids=["dates", "text"])
def test_a_fixed_offset_is_a_zone(form):
    zone = datetime.timezone(-datetime.timedelta(hours=9, minutes=30))
    (X, y), (later, y_later) = weekend_rows(0, zone), weekend_rows(1, zone)
    model = ExactBoostClassifier(random_state=0).fit(form(X), y)
    assert roc_auc_score(y_later, model.decision_function(later)) == 1


@pytest.mark.parametrize(
    "form", [lambda it: it.astype(str), lambda it: it], ids=["text", "dateutil"]
)
def test_dates_whose_zone_has_no_name_take_their_commonest_offset(form):
    (X, y), (later, y_later) = (weekend_rows(seed, "dateutil/Pacific/Auckland") for seed in (0, 1))
    model = ExactBoostClassifier(random_state=0).fit(form(X), y)
    assert np.mean(model.predict(later) == y_later) > 0.99


def test_the_repeated_hour_of_autumn_is_two_moments():
    first = datetime.datetime(2023, 10, 29, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))
    both = [first, first.replace(fold=1)]
    moments = pd.date_range("2023-10-28 20:00", periods=600, freq="min", tz="UTC")
    model = Scorecard().fit(pd.DataFrame({"at": moments}), moments > "2023-10-29 01:00Z")
    for rows in (
        [{"at": it} for it in both],
        pd.DataFrame({"at": pd.Series(both * 500, dtype=object)}),
        np.array(both, object)[:, None],
    ):
        assert model.predict(rows)[:2].tolist() == [False, True]
    assert np.diff(encode_time(both)).tolist() == [3600]


def whole_days():
    random = np.random.default_rng(0)
    opened = pd.Series(pd.Timestamp("2022") + pd.to_timedelta(random.integers(600, size=ROWS), "D"))
    waits = random.integers(4, size=ROWS)
    X = pd.DataFrame({"opened": opened, "used": opened + pd.to_timedelta(waits, "D")})
    y = random.logistic(size=ROWS) < 4 * (waits == 0) + 2 * (opened > "2022-09-01") - 3
    return X, y


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata", "America/New_York"])
@pytest.mark.parametrize("estimator", [ExactBoostClassifier, Scorecard])
def test_a_column_of_whole_days_ignores_the_time_of_day(estimator, zone):
    X, y = whole_days()

    def at(clock):
        return (X + pd.Timedelta(clock)).apply(lambda dates: dates.dt.tz_localize(zone))

    model = estimator(random_state=0).fit(at("0h"), y)
    expected = model.decision_function(at("0h"))
    assert roc_auc_score(y, expected) > 0.6
    for later in (at("15h"), at("23:59:59.999"), at("15h").astype(str).to_dict("records")):
        assert_array_equal(model.decision_function(later), expected)


def test_a_column_with_times_keeps_them():
    moments = pd.DataFrame({"at": pd.date_range("2024", periods=600, freq="min")})
    y = moments["at"].dt.hour >= 5
    assert_array_equal(ExactBoostClassifier(random_state=0).fit(moments, y).predict(moments), y)


def test_a_model_file_holds_its_zones_offsets(tmp_path):
    def written(**zone):
        dates = numeric([0]) | {"time": "instant", "calendar": {"zone": {"name": "Any", **zone}}}
        features = {"at": dates, "hour(at)": numeric(range(23))}
        rules = [[0, 1, [[hour, hour + 1]], hour] for hour in range(24)]
        derived = [{"kind": "hour", "inputs": [0]}]
        return written_model(tmp_path, features, rules, derived=derived, offset=0, scale=1)

    model = written(changes=[7200], offsets=[3600, -3600])
    rows = [{"at": "1970-01-01T01:59:59Z"}, {"at": "1970-01-01T02:00:00Z"}]
    assert model.decision_function(rows).tolist() == [2, 1]
    with pytest.raises(ValueError, match="invalid model file: a zone must have"):
        written(changes=[7200], offsets=[3600])
