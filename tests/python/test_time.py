"""Rows in time: `time=`, files in time order, and columns that only count it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import log_loss
from synthetic import linear, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler

ROWS = 1_000


def months(shocks, seed=0):
    """The rows of each month but the last, in order, and then those of the last."""
    random = np.random.default_rng(seed)
    month = np.repeat(np.arange(len(shocks)), ROWS)
    X = linear(len(month), seed, 4)[0].assign(month=month)
    odds = X.x0 + X.x1 - 1 + np.asarray(shocks)[month]
    y = (odds + random.logistic(size=len(X)) > 0).to_numpy()
    return X[:-ROWS], y[:-ROWS], X[-ROWS:], y[-ROWS:]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("last", [-2.0, 2.0])
def test_last_months_shock_is_not_carried_into_the_next(timed, last):
    X, y, later, labels = months([0.9, -1.2, 0.3, 1.4, -0.8, 0.2, -1.5, 1.1, -0.4, 0.7, last, 0])
    order = np.random.default_rng(0).permutation(len(y)) if timed else np.arange(len(y))
    X, y = X.iloc[order], y[order]
    model = ExactBoostClassifier(random_state=0).fit(X, y, time=X.month if timed else None)
    base = log_loss(labels, np.full(ROWS, labels.mean()))
    assert log_loss(labels, model.predict_proba(later)) < base - 0.05


@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler])
@pytest.mark.parametrize(
    "shocks", [np.linspace(-1, 1, 11), [0] * 8 + [1.2] * 3], ids=["trend", "break"]
)
def test_probabilities_follow_a_lasting_change(cls, shocks):
    X, y, later, labels = months(shocks)
    rows, later = X.drop(columns="month"), later.drop(columns="month")
    plain, timed = (cls(random_state=0).fit(rows, y, time=it) for it in (None, X.month))
    assert plain.predict_proba(later)[:, 1].mean() < labels.mean() - 0.12
    assert timed.predict_proba(later)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.07)


def test_the_cut_off_follows_the_latest_rows():
    X, y, later, _ = months([0] * 11)
    X, later = (it.assign(x0=it.x0 + 0.15 * it.month) for it in (X, later))
    model = ExactBoostClassifier("precision_at_k", k=0.1, random_state=0)
    model.fit(X.drop(columns="month"), y, time=X.month)
    assert model.flag(later).mean() == pytest.approx(0.1, abs=0.05)


def test_the_model_still_learns_from_the_latest_rows():
    random = np.random.default_rng(0)
    X = linear(12_000, columns=3)[0]
    X["promoted"] = (np.arange(12_000) > 9_000) & (random.random(12_000) < 0.3)
    y = X.x0 + 3 * X.promoted + random.logistic(size=12_000) > 1
    model = ExactBoostClassifier(random_state=0).fit(X, y, time=np.arange(12_000))
    lift = np.diff([model.decision_function(X.assign(promoted=it)).mean() for it in (False, True)])
    assert lift > 1.5


@pytest.mark.parametrize("kind", ["text", "number"])
def test_a_file_sorted_by_shop_keeps_each_shops_effect(kind):
    X, y, _, _ = months([0.9, -1.2, 0.3, 1.4, -0.8, 0.2, -1.5, 1.1, 0])
    X = X.assign(month="shop " + X.month.astype(str)) if kind == "text" else X
    model = ExactBoostClassifier(random_state=0).fit(X, y)
    found = pd.Series(model.predict_proba(X)[:, 1] - y).groupby(X.month).mean()
    assert found.abs().mean() < 0.025


@pytest.mark.parametrize("order", ["a column", "the risk", "one time", "two times"])
def test_a_large_file_sorted_by_risk_fits_as_a_shuffled_one(order):
    def table(seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(15_000, 4))
        return X, 2 * X[:, 0] + X[:, 1] * X[:, 2] - 1.5 + random.logistic(size=len(X)) > 0

    (X, y), (later, labels) = table(0), table(1)
    model = ExactBoostClassifier(derived_features=False, random_state=0)
    shuffled = log_loss(labels, model.fit(X, y).predict_proba(later))
    time = np.arange(len(y)) % (2 if order == "two times" else 1)
    rows = np.lexsort((X[:, 0] + X[:, 3] * (order == "the risk"), time))
    model.fit(X[rows], y[rows], time=time[rows] if "time" in order else None)
    chances = model.predict_proba(later)[:, 1]
    assert chances.mean() == pytest.approx(labels.mean(), abs=0.02)
    assert log_loss(labels, chances) < 1.04 * shuffled


@pytest.mark.parametrize("params", [{"n_estimators": 4}, {"max_samples": 1.0}])
def test_a_shock_is_told_from_a_trend_though_no_run_left_out_the_early_months(params):
    X, y, later, labels = months([*np.repeat([0.6, -0.6] * 5 + [0.9, 0.9], 2), 0.15])
    model = ExactBoostClassifier(random_state=0, **params).fit(X, y, time=X.month)
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.04)


def test_a_file_sorted_by_class_fits_as_a_shuffled_one():
    (X, y), later = linear(3_000), linear(5_000, 1)
    fits = [
        ExactBoostClassifier(random_state=0).fit(X.iloc[it], y[it])
        for it in (np.argsort(y), slice(None))
    ]
    assert fits[0].score(*later) == pytest.approx(fits[1].score(*later), abs=0.01)


def test_only_the_order_of_the_times_matters():
    (X, y), days = linear(600), np.random.default_rng(0).integers(300, size=600)
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    spellings = [
        days / 7,
        dates,
        dates.dt.tz_localize("Asia/Tokyo"),
        dates.dt.to_period("D"),
        dates.dt.strftime("%Y-%m-%d"),
        list(dates.dt.date),
    ]
    expected = quick().fit(X, y, time=days).decision_function(X)
    for time in spellings:
        assert_array_equal(quick().fit(X, y, time=time).decision_function(X), expected)


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (np.arange(599), "599 values for 600 rows"),
        (np.r_[np.arange(599), np.nan], "missing or infinite in row 599"),
        (["01/02/2024"] * 600, "as in 2024-01-31"),
        (np.zeros((600, 2)), "for each row"),
        (pd.Series(range(600))[::-1], "index"),
    ],
)
def test_bad_times_are_named(time, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(*linear(600), time=time)


def test_a_time_that_never_changes_or_that_follows_the_class_is_harmless():
    (X, y), later = linear(2_000), linear(5_000, 1)
    for time in (np.zeros(2_000), y):
        assert ExactBoostClassifier(random_state=0).fit(X, y, time=time).score(*later) > 0.7
