"""Rows in time: `time=`, files in the order of a date, and what the future scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from synthetic import linear, quick

from exactboost import ExactBoostClassifier, ExactBoostEnsembler, Scorecard, WoETransformer, load

ROWS = 1_000


def months(shocks, seed=0):
    """The rows of each month but the last, in order, and then those of the last."""
    random = np.random.default_rng(seed)
    month = np.repeat(np.arange(len(shocks)), ROWS)
    X = linear(len(month), seed, 4)[0].assign(month=month)
    odds = X.x0 + X.x1 - 1 + np.asarray(shocks)[month]
    y = (odds + random.logistic(size=len(X)) > 0).to_numpy()
    return X[:-ROWS], y[:-ROWS], X[-ROWS:], y[-ROWS:]


def mean_risk(model, rows):
    return model.predict_proba(rows)[:, 1].mean()


@pytest.mark.parametrize("time", ["values", "name", "parameter", "dates"])
@pytest.mark.parametrize("last", [-2.0, 2.0])
def test_last_months_shock_is_not_carried_into_the_next(time, last):
    X, y, later, labels = months([0.9, -1.2, 0.3, 1.4, -0.8, 0.2, -1.5, 1.1, -0.4, 0.7, last, 0])
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X.iloc[order], y[order]
    if time == "dates":
        X, later = (
            it.assign(month=np.datetime64("2023-01") + it.month.to_numpy()) for it in (X, later)
        )
    model = ExactBoostClassifier(time="month" if time == "parameter" else None, random_state=0)
    model.fit(X, y, time={"values": X.month, "name": "month"}.get(time))
    base = log_loss(labels, np.full(ROWS, labels.mean()))
    assert log_loss(labels, model.predict_proba(later)) < base - 0.05


LASTING = pytest.mark.parametrize(
    "shocks", [np.linspace(-1, 1, 11), [0] * 8 + [1.2] * 3], ids=["trend", "break"]
)


@LASTING
def test_past_its_last_value_the_time_keeps_a_level_that_lasts(shocks):
    X, y, later, labels = months(shocks)
    model = ExactBoostClassifier(time="month", random_state=0).fit(X, y)
    assert mean_risk(model, later) == pytest.approx(labels.mean(), abs=0.07)


@pytest.mark.parametrize("cls", [ExactBoostClassifier, ExactBoostEnsembler, Scorecard])
@LASTING
def test_time_leaves_the_level_to_calibrate(cls, shocks):
    X, y, later, labels = months(shocks)
    rows, later = X.drop(columns="month"), later.drop(columns="month")
    model = cls(random_state=0).fit(rows, y, time=X.month)
    assert mean_risk(model, later) == pytest.approx(y.mean(), abs=0.025)
    latest = model.calibrate(rows[-ROWS:], y[-ROWS:])
    assert mean_risk(latest, later) == pytest.approx(labels.mean(), abs=0.07)


def test_loans_too_young_to_have_defaulted_do_not_set_the_level():
    X, y, later, _ = months([0] * 11)
    y = y & (np.random.default_rng(1).random(len(y)) < (10 - X.month.to_numpy()) / 4)
    model = ExactBoostClassifier(random_state=0).fit(X.drop(columns="month"), y, time=X.month)
    assert mean_risk(model, later) == pytest.approx(y.mean(), abs=0.025)


@pytest.mark.parametrize("n_levels", [15, 300])
def test_nor_do_they_set_it_through_the_rates_of_a_category(n_levels):
    random, n = np.random.default_rng(0), 30_000
    time, shops = np.sort(random.random(n)), random.integers(n_levels, size=(2, n))
    X = pd.DataFrame({"x": random.normal(size=n), "shop": shops[0], "agent": shops[1]})
    risk = X.x + random.normal(0, 0.4, n_levels)[shops].sum(0) - 2
    y = (risk > random.logistic(size=n)) & (random.random(n) < (1 - time) / 0.4)
    model = ExactBoostClassifier(categorical_features=["shop", "agent"], random_state=0)
    later = X.assign(x=random.normal(size=n), shop=random.permutation(X.shop))
    assert mean_risk(model.fit(X, y, time=time), later) == pytest.approx(y.mean(), rel=0.06)


def test_a_rate_that_rises_every_quarter_is_no_clock():
    rates = np.array([2.0, 3.5, 5, 8, 3.5])
    X, y, later, labels = months(0.4 * (rates - 4))
    X, later = (it.assign(jobless=rates[it.month]) for it in (X, later))
    model = ExactBoostClassifier(random_state=0).fit(X.drop(columns="month"), y, time=X.month)
    assert model.time_ is None
    assert mean_risk(model, later) == pytest.approx(labels.mean(), abs=0.05)


def test_a_flag_that_came_later_still_turns_the_ranking():
    random = np.random.default_rng(0)
    year = np.arange(7_000) // 1_400
    X = pd.DataFrame({"x": random.normal(size=7_000), "new_rules": year >= 2})
    y = random.logistic(size=7_000) < np.where(X.new_rules, -2, 2) * X.x
    model = ExactBoostClassifier(random_state=0).fit(X[:5_600], y[:5_600], time=year[:5_600])
    assert model.score(X[5_600:], y[5_600:]) > 0.8


@pytest.mark.parametrize("kind", ["date", "serial number"])
def test_rows_past_the_last_one_get_the_level_of_the_last(kind):
    misses = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        X, day = linear(12_000, seed, 4)[0], np.r_[random.integers(400, size=8_000), [402] * 4_000]
        X["when"] = np.datetime64("2021-06-01") + day if kind == "date" else 1_000 + 7 * day
        chance = expit(X.x0 + X.x1 + day / 130 - 3)
        y = random.random(12_000) < chance
        model = ExactBoostClassifier(random_state=0).fit(X[:8_000], y[:8_000])
        misses.append(mean_risk(model, X[8_000:]) - chance[8_000:].mean())
    assert abs(np.mean(misses)) < 0.05


def dated(rows=1_200):
    X, y = linear(rows, columns=3)
    return X.assign(day=np.datetime64("2024-01-01") + np.arange(rows) // 4), y


@pytest.mark.parametrize("cls", [ExactBoostClassifier, Scorecard])
def test_a_name_a_position_and_the_values_are_one_time(cls, tmp_path):
    X, y = dated()
    X, y = X.sample(frac=1, random_state=0), y[X.sample(frac=1, random_state=0).index]
    by_values = cls(random_state=0).fit(X, y, time=X.day)
    assert by_values.time_ == "day" and cls(random_state=0).fit(X, y).time_ is None
    for model in (
        cls(random_state=0).fit(X, y, time="day"),
        cls(random_state=0, time=3).fit(X, y),
        cls(random_state=0, time="x0").fit(X, y, time="day"),
        cls(random_state=0, time="day").fit(X.astype({"day": str}), y),
    ):
        model.save(tmp_path / "model.json")
        assert load(tmp_path / "model.json").time_ == "day"
        assert_array_equal(model.decision_function(X), by_values.decision_function(X))


def test_time_as_a_parameter_works_in_a_pipeline_and_a_search():
    X, y = dated()
    pipeline = make_pipeline(FunctionTransformer(), quick(time="day"))
    grid = {"exactboostclassifier__max_depth": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X[::-1], y[::-1])
    assert search.best_estimator_[-1].time_ == "day" and search.best_score_ > 0.65
    assert WoETransformer(time="day").fit(X, y).time_ == "day"
    ensembler = ExactBoostEnsembler(time="day", random_state=0).fit(X, y)
    assert ensembler.blend_weights_[-1] == 0 and ensembler.score(X, y) > 0.7


@pytest.mark.parametrize("step", [1, -1])
def test_a_table_in_the_order_of_its_dates_is_in_time_and_says_so(step):
    X, y = dated()
    assert quick().fit(X[::step], y[::step]).time_ == "day"
    assert quick().fit(X.assign(day=np.arange(len(X)))[::step], y[::step]).time_ is None


@pytest.mark.parametrize(
    ("time", "message"),
    [("dya", "no column 'dya'"), ("shop", "holds categories"), ("paid", "missing .* in row 7")],
)
def test_a_column_that_cannot_be_the_time_is_named(time, message):
    X, y = dated()
    X = X.assign(shop=np.where(X.x0 > 0, "a", "b"), paid=X.day.mask(X.index == 7))
    with pytest.raises(ValueError, match=message):
        quick(time=time).fit(X, y)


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


def test_being_later_than_training_is_no_reason():
    rng, n = np.random.default_rng(0), 8_000
    days = np.sort(rng.integers(1_000, size=n))
    X = pd.DataFrame({"applied": np.datetime64("2020-01-01") + days, "debt": rng.normal(size=n)})
    y = rng.logistic(size=n) < X["debt"] + days / 250 - 3
    model = ExactBoostClassifier(time="applied", random_state=0).fit(X, y)
    later = X[:200].assign(applied=np.datetime64("2023-06-01"))
    assert (model.explain(later)[:, 0] > 0.5).all()
    reasons = model.reasons(later, top=1)[:, 0]
    assert reasons.tolist() == ["debt" if it > 0 else None for it in model.explain(later)[:, 1]]
