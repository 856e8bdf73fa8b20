"""Which text is dates, which is categories, and which must be converted: wherever it is given."""

import datetime
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, WoETransformer
from exactboost._inputs.time import encode_time

ROWS = 1200
rng = np.random.default_rng(0)
MOMENTS = pd.Series(pd.Timestamp("2022") + pd.to_timedelta(rng.integers(10**6, size=ROWS), "min"))
X = pd.DataFrame({"x": rng.normal(size=ROWS)})
y = rng.logistic(size=ROWS) < X.x.to_numpy()


def classifier(**params):
    return ExactBoostClassifier(random_state=0, **params)


def as_categories(table):
    return table.astype({"opened": "category"})


@pytest.fixture(scope="module")
def model():
    return classifier().fit(X, y)


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y",
        "%d/%m/%y",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d-%b-%Y",
        "%d-%m-%Y",
        "%B %d, %Y",
        "%b-%Y",
        "%m/%Y",
        "%d%b%Y:%H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_dates_in_another_format_are_refused_with_a_cure_that_works(form):
    text = MOMENTS.dt.strftime(form).mask(X.x > 2)
    with pytest.raises(ValueError, match="opened.*holds dates.*categorical_features") as caught:
        classifier().fit(X.assign(opened=text), y)
    advised = re.search('format="(.*?)"', str(caught.value))[1]
    assert pd.to_datetime(text, format=advised).equals(pd.to_datetime(text, format=form))


@pytest.mark.parametrize(
    "container", [pl.from_pandas, pa.table, pd.DataFrame.to_numpy, as_categories]
)
@pytest.mark.parametrize("estimator", [classifier, Scorecard, WoETransformer])
def test_every_estimator_refuses_them_in_every_table(estimator, container):
    table = X.assign(opened=MOMENTS.dt.strftime("%m/%d/%Y").mask(X.x > 2, "never"))
    with pytest.raises(ValueError, match="holds dates"):
        estimator().fit(container(table), y)


def test_dates_in_several_formats_are_refused():
    text = MOMENTS.dt.strftime("%d/%m/%Y").mask(y, MOMENTS.dt.strftime("%d-%b-%Y"))
    with pytest.raises(ValueError, match='holds dates.*format="mixed"'):
        classifier().fit(X.assign(opened=text), y)


def test_the_user_may_say_that_they_are_categories():
    cohorts = MOMENTS.dt.strftime("%b-%Y")
    labels = cohorts.str.startswith("Mar")
    in_order = pd.CategoricalDtype(MOMENTS.sort_values().dt.strftime("%b-%Y").unique(), True)
    for column, listed in [
        (cohorts, ["cohort"]),
        (cohorts.astype("category"), ["cohort"]),
        (cohorts.astype(in_order), None),
    ]:
        table = pd.DataFrame({"cohort": column})
        assert classifier(categorical_features=listed).fit(table, labels).score(table, labels) == 1


CODES = {
    "products": [f"{line}-{size:02}" for line in range(1001, 1009) for size in range(1, 6)],
    "parts": [f"{line}-01-{size:02}" for line in range(7001, 7009) for size in range(1, 6)],
    "fiscal years": [f"{year}-{year % 100 + 1:02}" for year in range(2003, 2018)],
    "fiscal years that could be months": [f"200{year}-0{year + 1}" for year in range(9)],
    "seasons": [f"200{year}/0{year + 1}" for year in range(9)],
    "addresses": [f"192.168.{net}.{host}" for net in range(5) for host in range(8)],
    "versions": [f"{major}.{minor}.1{major}" for major in range(1, 6) for minor in range(1, 8)],
    "verses": [f"{chapter}:{verse}" for chapter in range(8, 16) for verse in range(20, 24)],
    "tenors": ["P1D", "P7D", "P2W", "P1M", "P3M"],
}


@pytest.mark.parametrize("kind", CODES)
def test_codes_that_look_like_dates_or_numbers_are_categories(kind):
    at = np.arange(ROWS) % len(CODES[kind])
    table, labels = pd.DataFrame({"code": np.array(CODES[kind])[at]}), at % 2 == 0
    fitted = classifier().fit(table, labels)
    assert roc_auc_score(labels, fitted.decision_function(table)) == 1
    assert CODES[kind][0] + '"' in " ".join(fitted.step_table("code")["bin"])


@pytest.mark.parametrize("form", ["{:,.2f}", "${:,.0f}", "{:_.2f}"])
def test_amounts_as_text_are_still_refused(form):
    amounts = [form.format(it) for it in rng.lognormal(12, 2, ROWS)]
    amounts = [it.replace(".", ",").replace("_", ".") if "_" in form else it for it in amounts]
    with pytest.raises(ValueError, match="numbers as text"):
        classifier().fit(X.assign(amount=amounts), y)


@pytest.mark.parametrize("write", [pd.Timedelta.isoformat, str], ids=["json", "csv"])
def test_durations_as_pandas_writes_them(write):
    waits = pd.DataFrame({"wait": MOMENTS - pd.Timestamp("2022-09-01 00:00:00.25")})
    labels = waits.wait.dt.days.abs() < 90
    text = waits.map(write)
    expected = classifier().fit(waits, labels).decision_function(waits)
    assert_array_equal(classifier().fit(waits, labels).decision_function(text), expected)
    assert_array_equal(classifier().fit(text, labels).decision_function(waits), expected)


def test_the_longest_durations_score_as_the_longest_of_training():
    waits = pd.DataFrame({"wait": pd.to_timedelta(X.x, "D")})
    card = Scorecard().fit(waits, y)
    extremes = [{"wait": sign * datetime.timedelta(days=10**9 - 2, hours=1)} for sign in (-1, 1)]
    assert_array_equal(card.points(extremes), card.points(waits.agg(["min", "max"])))


def test_the_last_microsecond_of_the_calendar_stays_in_its_day():
    table = pd.DataFrame({"ends": MOMENTS.mask(y, pd.Timestamp("9999-12-31 23:59:59"))})
    card = Scorecard(special_values=["9999-12-31T23:59:59"]).fit(table, y)
    last = datetime.datetime.max
    assert_array_equal(card.points([{"ends": last}]), card.points(table[y][:1]))
    assert_array_equal(card.points([{"ends": last.isoformat()}]), card.points(table[y][:1]))


def test_time_as_text_is_in_the_order_of_its_moments():
    text = ["2024-01-01T09:00:00.5+09:00", "2024-01-01T00:00:00.25Z", "2023-12-31T20:00-05:00"]
    assert encode_time(text).argsort().tolist() == [1, 0, 2]
    assert encode_time(pl.Series(text)).argsort().tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        (MOMENTS.dt.strftime("%m%Y"), "time must hold dates.*as in 2024-01-31"),
        (MOMENTS.dt.strftime("%d/%m/%Y"), 'time holds dates.*format="%d/%m/%Y"'),
        (MOMENTS.astype(str).mask(X.index == 7, " "), "missing or infinite in row 7"),
    ],
    ids=["digits", "slashes", "blank"],
)
def test_time_as_other_text_is_refused(time, cause):
    with pytest.raises(ValueError, match=cause):
        classifier().fit(X, y, time=time)


@pytest.mark.parametrize("container", [list, np.array, pl.Series, pa.array, pd.Categorical])
def test_timestamps_as_text_count_by_the_day_on_their_own_clock(model, container):
    moments = pd.date_range("2024-03-25", periods=ROWS, freq="10min", tz="Pacific/Auckland")
    text = container([it.isoformat() for it in moments])
    over_nine_days = model.with_threshold(X, count=10, per=9)
    assert model.with_threshold(X, count=10, per=text).threshold_ == over_nine_days.threshold_
    by_text, by_dates = (model.drift(X, by=it) for it in (text, moments))
    pd.testing.assert_frame_equal(pd.DataFrame(by_text), pd.DataFrame(by_dates))


def test_labels_of_periods_as_text(model):
    months = MOMENTS.dt.strftime("%Y-%m")
    assert set(model.drift(X, by=months)["period"]) == set(months)
    with pytest.raises(ValueError, match="per holds dates"):
        model.with_threshold(X, count=1, per=MOMENTS.dt.strftime("%m/%d/%Y %H:%M"))
    with pytest.raises(ValueError, match="per has a missing label"):
        model.with_threshold(X, count=1, per=months.mask(X.x > 2, ""))


def test_the_ensembler_reads_text_as_the_classifier_does():
    table = X.assign(opened=MOMENTS.dt.strftime("%d.%m.%Y"))
    with pytest.raises(ValueError, match="opened.*holds dates"):
        ExactBoostEnsembler(score_columns=["x"]).fit(table, y)
